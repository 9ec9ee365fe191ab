/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block is read only until it differs, so in camera footage little more than a row of each is. */
#include "image/changes.h"

#include <string.h>

enum {
    MIN_LOG2_BLOCK_WIDTH = 6,
    LOG2_MAX_BLOCKS = 6, /* in a row: the bits of a mask */
    BLOCK_HEIGHT = 1 << CHANGE_LOG2_BLOCK_HEIGHT,
};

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

/* Returns a mask of the `candidates` that differ in one row. Adjacent ones are compared together.
 */
static uint64_t compare_row(const char *a, const char *b, size_t size, size_t block_size,
                            uint64_t candidates)
{
    uint64_t differing = 0;

    while (candidates) {
        const uint64_t run = candidates & ~(candidates + (candidates & -candidates));
        const int first = __builtin_ctzll(run), last = floor_log2(run);
        const size_t begin = first * block_size, end = MIN((last + 1) * block_size, size);

        candidates ^= run;
        if (!memcmp(a + begin, b + begin, end - begin))
            continue;
        for (size_t at = begin, i = first; at < end; at += block_size, i++)
            differing |= (uint64_t)(memcmp(a + at, b + at, MIN(block_size, end - at)) != 0) << i;
    }
    return differing;
}

/* Adds the blocks that differ to those in `blocks`. */
static void compare_luma(const Changes *changes, uint64_t *blocks, const Plane *a, const Plane *b)
{
    const uint64_t all = change_columns(changes, 0, a->width);
    const size_t block_size = (size_t)sample_bytes(a->depth) << changes->log2_block_width;

    for (int i = 0; i < changes->block_rows; i++) {
        const int end = MIN((i + 1) * BLOCK_HEIGHT, a->height);

        for (int y = i * BLOCK_HEIGHT; y < end && all & ~blocks[i]; y++)
            blocks[i] |= compare_row(plane_row(a, y), plane_row(b, y), plane_row_bytes(a),
                                     block_size, all & ~blocks[i]);
        if (!(all & ~blocks[i]))
            blocks[i] = UINT64_MAX; /* ends changes_in_rows() early */
    }
}

int fovea_changes_find(Changes *changes, const FoveaPicture *pictures, const FoveaPicture *previous,
                       int count)
{
    const size_t size = changes->block_rows * sizeof(*changes->blocks);
    int has_changed = 0;

    memset(changes->blocks, 0xff, changes->picture_count * size);
    for (int p = 0; p < count; p++) {
        const Plane a = picture_plane(&pictures[p], 0), b = picture_plane(&previous[p], 0);
        uint64_t *blocks = changes->blocks + (ptrdiff_t)p * changes->block_rows;

        if (!is_stored_alike(&a, &b))
            continue;
        if (p)
            memcpy(blocks, changes->blocks, size);
        else
            memset(blocks, 0, size);
        if (!is_same_buffer(&a, &b))
            compare_luma(changes, blocks, &a, &b);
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
