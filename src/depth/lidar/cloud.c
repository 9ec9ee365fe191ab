/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/lidar/cloud.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/numeric.h"
#include "config.h"

#if HAVE_LZF
#include <lzf.h>
#endif

enum {
    HEADER_BYTES = 1 << 14,
    LZF_MAX_RATIO = 88, /* 3 compressed bytes expand to at most 264 */
};

static double read_number(const char *bytes, const Coordinate *c, int is_big_endian)
{
    uint64_t bits = 0;
    float single = 0;
    double wide = 0;

    for (int i = 0; i < c->size; i++)
        bits |= (uint64_t)(uint8_t)bytes[is_big_endian ? c->size - 1 - i : i] << 8 * i;
    if (c->type != 'F')
        return (double)bits -
               (c->type == 'I' && bits >> (8 * c->size - 1) ? ldexp(1, 8 * c->size) : 0);
    memcpy(&single, &(uint32_t){ (uint32_t)bits }, sizeof(single));
    memcpy(&wide, &bits, sizeof(wide));
    return c->size == sizeof(single) ? single : wide;
}

/* ---- Headerless .bin files ---- */

/*
 * Detects nuScenes' layout, whose fifth float per point is an integer ring index. KITTI has four
 * floats per point, so when it is read in fives no column holds only integers.
 */
static int has_rings(const CloudFile *file)
{
    const Coordinate single = { 'F', .size = sizeof(float) };
    int has_fraction = 0;

    for (const char *at = file->at; file->end - at >= 5 * single.size; at += 5 * single.size) {
        const double x = read_number(at, &single, 0),
                     ring = read_number(at + 4 * single.size, &single, 0);

        if (!(ring >= 0 && ring <= UINT8_MAX && ring == floor(ring)))
            return 0;
        has_fraction |= x != floor(x);
    }
    return has_fraction;
}

static int guess_bin_layout(const CloudFile *file, Layout *layout)
{
    const int64_t size = file->size;
    const char *extension = strrchr(file->path, '.');

    if (!extension || strcasecmp(extension, ".bin") != 0)
        return BROKEN_SCAN(
            file, "it is neither PCD nor PLY in UTF-8, and its name does not end in %s", ".bin");
    *layout =
        (Layout){ ENCODING_LITTLE, .size = (has_rings(file) ? 5 : 4) * (int64_t)sizeof(float) };
    layout->count = size / layout->size;
    for (int i = 0; i < 3; i++)
        layout->coordinates[i] =
            (Coordinate){ 'F', sizeof(float), .offset = i * (int64_t)sizeof(float) };
    if (!size || size % layout->size)
        return BROKEN_SCAN(file,
                           "it is cut off: it has %" PRId64 " bytes, and a point has %" PRId64,
                           size, layout->size);
    return FOVEA_OK;
}

/* ---- Points ---- */

#define TRUNCATED(file, layout)                                                                    \
    BROKEN_SCAN(file, "its header declares %" PRId64 " points, but the file is cut off",           \
                (layout)->count)

static int read_text(FoveaCloud *cloud, CloudFile *file, const Layout *layout)
{
    for (int i = 0; i < cloud->count; i++) {
        file->at += strspn(file->at, " \t\r\n");
        for (int64_t column = 0; column < layout->columns; column++) {
            char *start = file->at + strspn(file->at, " \t");
            const double value = strtod(start, &file->at);

            if (start == file->end)
                return TRUNCATED(file, layout);
            if (strchr("\r\n", *start) || file->at == start ||
                !strchr(column + 1 < layout->columns ? " \t" : " \t\r\n", *file->at))
                return BROKEN_SCAN(file, "point %d has a missing or invalid number", i + 1);
            for (int axis = 0; axis < 3; axis++)
                if (column == layout->coordinates[axis].column)
                    cloud->points[i][axis] = (float)(value - file->origin[axis]);
        }
        if (!strchr("\r\n", file->at[strspn(file->at, " \t")]))
            return BROKEN_SCAN(file, "point %d has more numbers than the header says", i + 1);
    }
    return FOVEA_OK;
}

/* Decompressed PCD data is planar: it holds one field of all points, then the next field. */
static void read_binary(FoveaCloud *cloud, const char *bytes, const Layout *layout,
                        const double *origin)
{
    const int is_by_field = layout->encoding == ENCODING_LZF;

    for (int axis = 0; axis < 3; axis++) {
        const Coordinate c = layout->coordinates[axis];
        const char *at = bytes + c.offset * (is_by_field ? layout->count : 1);

        for (int i = 0; i < cloud->count; i++)
            cloud->points[i][axis] =
                (float)(read_number(at + i * (is_by_field ? c.size : layout->size), &c,
                                    layout->encoding == ENCODING_BIG) -
                        origin[axis]);
    }
}

static int read_compressed(FoveaCloud *cloud, const CloudFile *file, const Layout *layout)
{
#if HAVE_LZF
    const Coordinate word = { 'U', .size = sizeof(uint32_t) };
    const int64_t capacity = file->end - file->at - 2 * word.size,
                  size = layout->count * layout->size;
    const int64_t packed = capacity < 0 ? 0 : (int64_t)read_number(file->at, &word, 0);

    if (packed > capacity || size > LARGE_FILE_MIB << 20)
        return TRUNCATED(file, layout);
    char *bytes = malloc(size);

    if (!bytes)
        return FAIL_MEMORY(file->log);
    if (!packed ||
        lzf_decompress(file->at + 2 * word.size, (unsigned)packed, bytes, (unsigned)size) != size) {
        free(bytes);
        return BROKEN_SCAN(
            file, "it does not decompress to the %" PRId64 " points that its header declares",
            layout->count);
    }
    read_binary(cloud, bytes, layout, file->origin);
    free(bytes);
    return FOVEA_OK;
#else
    (void)cloud;
    (void)layout;
    return FAIL(file->log, FOVEA_ERROR_UNSUPPORTED,
                "The scan '%s' is compressed, and this build lacks liblzf", file->path);
#endif
}

#define TOO_MANY(log, path)                                                                        \
    FAIL(log, FOVEA_ERROR_UNSUPPORTED, "The scan '%s' has more than %d points", path,              \
         FOVEA_MAX_POINTS)

static int check_layout(const CloudFile *file, const Layout *layout)
{
    const int64_t capacity =
        (file->end - file->at) * (layout->encoding == ENCODING_LZF ? LZF_MAX_RATIO : 1);

    for (int axis = 0; axis < 3; axis++)
        if (!layout->coordinates[axis].type)
            return BROKEN_SCAN(file, "its points have no %c", 'x' + axis);
    if (!layout->encoding || layout->count < 0)
        return BROKEN_SCAN(file, "its header has no valid %s",
                           layout->encoding ? "point count" : "encoding");
    if (layout->count >
        capacity / (layout->encoding == ENCODING_TEXT ? layout->columns : layout->size))
        return TRUNCATED(file, layout);
    if (layout->count > FOVEA_MAX_POINTS)
        return TOO_MANY(file->log, file->path);
    return FOVEA_OK;
}

/* Detects the format and reads the header, leaving `file` at the first point. */
static int read_header(CloudFile *file, Layout *layout)
{
    char *text = fovea_skip_byte_order_mark(file->at);

    text += strspn(text, " \t\r\n");
    const int is_ply = !strncmp(text, "ply", 3) && text[3] && strchr(" \t\r\n", text[3]);
    const int is_pcd = !strncmp(text, "VERSION", 7) || !strncmp(text, "FIELDS", 6) ||
                       (*text == '#' && strstr(text, "\nFIELDS"));

    if (!is_ply && !is_pcd)
        return guess_bin_layout(file, layout);
    file->at = text;
    return (is_ply ? fovea_read_ply_header : fovea_read_pcd_header)(file, layout);
}

/* Checks only the start of a large file, to save the time and memory of reading all of it. */
static int has_too_many_points(const char *path)
{
    char start[HEADER_BYTES + 1] = "";
    struct stat entry;
    Layout layout = { .count = 0 };
    FILE *stream =
        !stat(path, &entry) && entry.st_size > FOVEA_MAX_POINTS ? fopen(path, "rbe") : NULL;

    if (!stream)
        return 0;
    CloudFile file = { path,          &(Log){ NULL, NULL },
                       start,         start + fread(start, 1, HEADER_BYTES, stream),
                       entry.st_size, NULL };

    fclose(stream);
    read_header(&file, &layout); /* other errors are reported by the full read */
    return layout.count > FOVEA_MAX_POINTS;
}

static int read_cloud(FoveaCloud *cloud, CloudFile *file)
{
    Layout layout = { .count = 0 };
    int status = read_header(file, &layout);

    if (status < 0)
        return status;
    status = check_layout(file, &layout);
    if (status < 0 || !layout.count)
        return status;
    *cloud = (FoveaCloud){ calloc(layout.count, sizeof(*cloud->points)), (int)layout.count };
    if (!cloud->points)
        return FAIL_MEMORY(file->log);
    if (layout.encoding == ENCODING_TEXT)
        return read_text(cloud, file, &layout);
    if (layout.encoding == ENCODING_LZF)
        return read_compressed(cloud, file, &layout);
    read_binary(cloud, file->at, &layout, file->origin);
    return FOVEA_OK;
}

static int read_file(FoveaCloud *cloud, const char *path, const double *origin, Arena *arena,
                     const Log *log)
{
    const FileKind kind = { "scan", LARGE_FILE_MIB, .refusal = FOVEA_ERROR_UNSUPPORTED };
    FileData data;

    if (has_too_many_points(path))
        return TOO_MANY(log, path);
    const int status = fovea_file_read(&data, path, kind, arena, log);

    if (status < 0)
        return status;
    return read_cloud(cloud, &(CloudFile){ path, log, data.bytes, data.bytes + data.size,
                                           (int64_t)data.size, origin });
}

int fovea_cloud_read_relative(FoveaCloud *cloud, const char *path, const double origin[3],
                              const Log *log)
{
    Arena arena = { .blocks = NULL };

    *cloud = (FoveaCloud){ NULL, 0 };
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    const int status = read_file(cloud, path, origin, &arena, log);

    c_locale_leave(locale);
    fovea_arena_free(&arena);
    if (status < 0)
        fovea_cloud_free(cloud);
    return status;
}

int fovea_cloud_read(FoveaCloud *cloud, const char *path, FoveaLogCallback callback,
                     void *log_opaque)
{
    return fovea_cloud_read_relative(cloud, path, (const double[3]){ 0 },
                                     &(Log){ callback, log_opaque });
}

void fovea_cloud_free(FoveaCloud *cloud)
{
    free(cloud->points);
    *cloud = (FoveaCloud){ NULL, 0 };
}
