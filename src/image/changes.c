/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block is read only until it differs, so in camera footage little more than a row of each is. */
#include "image/changes.h"

#include <string.h>

enum {
    MIN_LOG2_BLOCK_WIDTH = 6,
    LOG2_MAX_BLOCKS = 6, /* in a row: the bits of a mask */
};

/* The samples or rows of a stored plane that one block is made of. */
typedef struct Range {
    int begin, end;
} Range;

void fovea_changes_init(Changes *changes, Arena *arena, int width, int height, int picture_count)
{
    const int block_rows = ceil_shift(height, CHANGE_LOG2_BLOCK_HEIGHT);

    *changes = (Changes){
        .blocks = ARENA_NEW(arena, uint64_t, (size_t)picture_count * block_rows),
        .picture_count = picture_count,
        .block_rows = block_rows,
        .log2_block_width = MAX(ceil_log2(width) - LOG2_MAX_BLOCKS, MIN_LOG2_BLOCK_WIDTH),
        .width = width,
        .height = height,
    };
}

static int is_stored_alike(const Plane *a, const Plane *b)
{
    return a->depth == b->depth && a->shift == b->shift && a->step == b->step;
}

/* A repeated frame is often the same buffer, which cannot have been written in between. */
static int is_same_buffer(const Plane *a, const Plane *b)
{
    return a->data == b->data && a->stride == b->stride;
}

/* `axis` is NULL for a plane that is not scaled. */
static Range range_of(int block, int log2_block_size, int size, const ScalerAxis *axis)
{
    Range range = { block << log2_block_size, MIN((block + 1) << log2_block_size, size) };

    if (axis)
        scaler_inputs(axis, &range.begin, &range.end);
    return range;
}

static int differs(const Plane *a, const Plane *b, int y, int begin, int end)
{
    const size_t bytes = sample_bytes(a->depth);

    return memcmp(plane_row(a, y) + begin * bytes, plane_row(b, y) + begin * bytes,
                  (end - begin) * bytes) != 0;
}

/* Returns a mask of the `candidates` that differ in row y. Adjacent ones are compared together. */
static uint64_t compare_row(const Plane *a, const Plane *b, int y, const Range *columns,
                            uint64_t candidates)
{
    uint64_t differing = 0;

    while (candidates) {
        const uint64_t run = candidates & ~(candidates + (candidates & -candidates));
        const int first = __builtin_ctzll(run), last = floor_log2(run);

        candidates ^= run;
        if (!differs(a, b, y, columns[first].begin, columns[last].end))
            continue;
        for (int i = first; i <= last; i++)
            differing |= (uint64_t)differs(a, b, y, columns[i].begin, columns[i].end) << i;
    }
    return differing;
}

/* Adds the blocks that differ to those in `blocks`. */
static void compare_luma(const Changes *changes, uint64_t *blocks, const Plane *a, const Plane *b,
                         const FoveaScaler *scaler)
{
    const uint64_t all = change_columns(changes, 0, changes->width);
    Range columns[1 << LOG2_MAX_BLOCKS] = { { 0, 0 } };

    for (int i = 0; i <= floor_log2(all); i++)
        columns[i] = range_of(i, changes->log2_block_width, changes->width,
                              scaler ? scaler->horizontal : NULL);
    for (int i = 0; i < changes->block_rows; i++) {
        const Range rows = range_of(i, CHANGE_LOG2_BLOCK_HEIGHT, changes->height,
                                    scaler ? scaler->vertical : NULL);

        for (int y = rows.begin; y < rows.end && all & ~blocks[i]; y++)
            blocks[i] |= compare_row(a, b, y, columns, all & ~blocks[i]);
        if (!(all & ~blocks[i]))
            blocks[i] = UINT64_MAX; /* ends changes_in_rows() early */
    }
}

int fovea_changes_find(Changes *changes, FramePictures frame, FramePictures previous, int count)
{
    const size_t size = changes->block_rows * sizeof(*changes->blocks);
    int has_changed = 0;

    memset(changes->blocks, 0xff, changes->picture_count * size);
    for (int p = 0; p < count; p++) {
        const Plane a = picture_plane(&frame.pictures[p], 0);
        const Plane b = picture_plane(&previous.pictures[p], 0);
        uint64_t *blocks = changes->blocks + (ptrdiff_t)p * changes->block_rows;

        if (!is_stored_alike(&a, &b) || frame.scalers[p] != previous.scalers[p])
            continue;
        if (p)
            memcpy(blocks, changes->blocks, size);
        else
            memset(blocks, 0, size);
        if (!is_same_buffer(&a, &b))
            compare_luma(changes, blocks, &a, &b, frame.scalers[p]);
    }
    for (int p = 0; p < changes->picture_count; p++)
        has_changed |= changes_in_rows(changes, p, 0, changes->height) != 0;
    return has_changed;
}

static int is_same_plane(const FoveaPicture *first, const FoveaPicture *second, int index)
{
    const Plane a = picture_plane(first, index), b = picture_plane(second, index);

    if (!is_stored_alike(&a, &b))
        return 0;
    for (int y = 0; y < a.height && !is_same_buffer(&a, &b); y++)
        if (memcmp(plane_row(&a, y), plane_row(&b, y), plane_row_bytes(&a)) != 0)
            return 0;
    return 1;
}

static int has_same_planes(const FoveaPicture *a, const FoveaPicture *b, int first)
{
    if (a->layout != b->layout || a->log2_chroma_width != b->log2_chroma_width ||
        a->log2_chroma_height != b->log2_chroma_height ||
        memcmp(&a->color, &b->color, sizeof(a->color)) != 0)
        return 0;
    for (int i = first; i < plane_count(a); i++)
        if (!is_same_plane(a, b, i))
            return 0;
    return 1;
}

int fovea_same_apart_from_luma(const FoveaPicture *a, const FoveaPicture *b, int reads)
{
    if (a->encoded_width != b->encoded_width || a->encoded_height != b->encoded_height ||
        a->encoded_depth != b->encoded_depth)
        return 0;
    if (reads & FOVEA_READS_COLOR && (a->original || b->original)) {
        if (!a->original || !b->original || !has_same_planes(a->original, b->original, 0))
            return 0;
        reads &= ~FOVEA_READS_COLOR;
    }
    return !(reads & (FOVEA_READS_CHROMA | FOVEA_READS_COLOR)) || has_same_planes(a, b, 1);
}
