/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fovea/ply.h>

#include <inttypes.h>
#include <string.h>

#include "base/util.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they are stored");

enum {
    BATCH = 256, /* points in one write */
    MAX_DIGITS = 20,
};

/* A comment pads the header, since not every reader allows blanks after the count. */
void fovea_ply_write_header(FILE *file, int flags, uint64_t count)
{
    const char *type = flags & FOVEA_PLY_DOUBLE ? "double" : "float";

    fprintf(file,
            "ply\nformat binary_little_endian 1.0\ncomment Written by Fovea%*s\n"
            "element vertex %" PRIu64 "\nproperty %s x\nproperty %s y\nproperty %s z\n%s"
            "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
            MAX_DIGITS - snprintf(NULL, 0, "%" PRIu64, count), "", count, type, type, type,
            flags & FOVEA_PLY_NORMALS ? "property float nx\nproperty float ny\nproperty float nz\n"
                                      : "");
}

static char *put(char *out, const void *values, size_t size)
{
    return (char *)memcpy(out, values, size) + size;
}

void fovea_ply_write_points(FILE *file, int flags, const FoveaPlyPoint *points, size_t count)
{
    char bytes[BATCH * sizeof(*points)];

    for (size_t first = 0; first < count; first += BATCH) {
        char *out = bytes;

        for (const FoveaPlyPoint *p = points + first; p < points + MIN(first + BATCH, count); p++) {
            const float single[] = { (float)p->position[0], (float)p->position[1],
                                     (float)p->position[2] };

            out = flags & FOVEA_PLY_DOUBLE ? put(out, p->position, sizeof(p->position))
                                           : put(out, single, sizeof(single));
            if (flags & FOVEA_PLY_NORMALS)
                out = put(out, p->normal, sizeof(p->normal));
            out = put(out, p->rgb, sizeof(p->rgb));
        }
        fwrite(bytes, 1, out - bytes, file);
    }
}
