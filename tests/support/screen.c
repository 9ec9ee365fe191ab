/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/screen.h"

#include <stdlib.h>
#include <string.h>

#include "image/plane.h"

enum {
    BLOCK = 16, /* the edges of all tiles and blocks are multiples of this, or of its half */
    MARGIN = 24,
};

static FoveaPicture copy_picture(const FoveaPicture *from)
{
    const FoveaPicture to = picture_new(
        from->width, from->height, from->depth,
        (VideoFormat){ from->layout, from->log2_chroma_width, from->log2_chroma_height });

    for (int i = 0; i < plane_count(from); i++)
        memcpy((void *)to.data[i], from->data[i], to.stride[i] * picture_plane(&to, i).height);
    return to;
}

/* Mostly at the edge of a block, or within a margin of the edge of one of VIF's tiles. */
static int random_edge(uint32_t *seed, int size)
{
    const int anywhere = random_between(seed, 0, size);
    const int choices[] = {
        anywhere,
        anywhere / BLOCK * BLOCK + random_between(seed, -1, 1),
        anywhere / BLOCK * BLOCK + random_between(seed, -1, 1),
        (anywhere + 192) / 384 * 384 + random_between(seed, -MARGIN, MARGIN),
    };
    const int edge = choices[random_next(seed) % COUNT_OF(choices)];

    return CLAMP(edge, 0, size);
}

/* One sample, all of them, or a stretch. */
static void random_span(uint32_t *seed, int size, int *begin, int *count)
{
    const int a = random_edge(seed, size), b = random_edge(seed, size);
    const int kind = random_between(seed, 0, 3);

    *begin = kind == 0 ? 0 : MIN(kind == 1 ? MIN(a, b) : a, size - 1);
    *count = kind == 0 ? size : kind == 1 ? abs(a - b) : 1;
}

/* Fills a box with `value`, or from `source` unless that is NULL. */
static void draw_box(const Plane *plane, const Plane *source, FoveaRect box, int value)
{
    const size_t bytes = sample_bytes(plane->depth);

    for (int y = box.y; y < box.y + box.height; y++) {
        char *row = (char *)plane_row(plane, y) + box.x * bytes;

        if (source)
            memcpy(row, plane_row(source, y) + box.x * bytes, box.width * bytes);
        else if (bytes == 1)
            memset(row, value, box.width);
        for (int x = 0; !source && bytes == 2 && x < box.width; x++)
            ((uint16_t *)row)[x] = (uint16_t)value;
    }
}

static void edit_frame(const Video *videos, int count, int frame, uint32_t *seed)
{
    const FoveaPicture *first = &videos->pictures[frame];
    const int index =
        random_between(seed, 0, 3) ? 0 : random_between(seed, 0, plane_count(first) - 1);
    const Plane reference = picture_plane(first, index);
    const int is_copy = !random_between(seed, 0, 3);
    const int only = random_between(seed, -count, count - 1); /* negative for every video */
    const int white = (1 << first->depth) - 1;
    FoveaRect box;

    random_span(seed, reference.width, &box.x, &box.width);
    random_span(seed, reference.height, &box.y, &box.height);
    for (int v = is_copy; v < count; v++) {
        const Plane plane = picture_plane(&videos[v].pictures[frame], index);
        const int values[] = { 0, white, random_between(seed, 0, white) };

        if (only < 0 || v == only)
            draw_box(&plane, is_copy ? &reference : NULL, box,
                     values[random_next(seed) % COUNT_OF(values)]);
    }
}

void screen_make(Video *videos, const Video *starts, int count, int frames, uint32_t seed)
{
    for (int v = 0; v < count; v++) {
        videos[v] = (Video){ frames, calloc(frames, sizeof(FoveaPicture)) };
        if (!videos[v].pictures)
            abort();
    }
    for (int f = 0; f < frames; f++) {
        for (int v = 0; v < count; v++)
            videos[v].pictures[f] =
                copy_picture(f ? &videos[v].pictures[f - 1] : starts[v].pictures);
        for (int edits = f ? random_between(&seed, 0, 2) : 4; edits > 0; edits--)
            edit_frame(videos, count, f, &seed);
    }
}
