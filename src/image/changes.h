/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the blocks of each picture's luma that differ from the previous frame. */
#ifndef FOVEA_IMAGE_CHANGES_H
#define FOVEA_IMAGE_CHANGES_H

#include <fovea/quality.h>

#include "base/arena.h"
#include "image/scaler.h"

enum {
    CHANGE_LOG2_BLOCK_HEIGHT = 4
};

/*
 * Picture 0 is the reference, and each rendition follows. A rendition's changed blocks include the
 * reference's. They are the blocks where its sums from the previous frame no longer hold.
 */
typedef struct Changes {
    uint64_t *blocks; /* [picture][block row]: a bit for each block, set if it has changed */
    int picture_count, block_rows;
    int log2_block_width;
    int width, height;
} Changes;

/* Sets arena->failed on failure. */
void fovea_changes_init(Changes *changes, Arena *arena, int width, int height, int picture_count);

/*
 * Compares the first `count` pictures with those of the previous frame. The others count as wholly
 * changed. Returns whether any block has changed.
 */
int fovea_changes_find(Changes *changes, FramePictures frame, FramePictures previous, int count);

/* Whether two pictures agree in all else that metrics with these FoveaReads depend on. */
int fovea_same_apart_from_luma(const FoveaPicture *a, const FoveaPicture *b, int reads);

/* Returns a mask of the blocks in columns `begin` to `end`, which must overlap the picture. */
static inline uint64_t change_columns(const Changes *changes, int begin, int end)
{
    const int first = MAX(begin, 0) >> changes->log2_block_width;
    const int last = (MIN(end, changes->width) - 1) >> changes->log2_block_width;

    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

/* Returns a mask of the block columns that have a change in rows `begin` to `end`. */
static inline uint64_t changes_in_rows(const Changes *changes, int picture, int begin, int end)
{
    const uint64_t *blocks = changes->blocks + (ptrdiff_t)picture * changes->block_rows;
    const int last = (MIN(end, changes->height) - 1) >> CHANGE_LOG2_BLOCK_HEIGHT;
    uint64_t columns = 0;

    for (int i = MAX(begin, 0) >> CHANGE_LOG2_BLOCK_HEIGHT; i <= last && ~columns; i++)
        columns |= blocks[i];
    return columns;
}

#endif
