/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Keeps a metric's sums by tile, so that a frame needs to measure only the tiles that have changed.
 *
 * Threads measure frames in any order, and list the new sums of each tile that they measure. The
 * lists are then applied in the order of the frames. No thread waits for another, and since the
 * sums are integers, the totals are those that measuring every tile would give.
 */
#ifndef FOVEA_METRICS_TILE_SUMS_H
#define FOVEA_METRICS_TILE_SUMS_H

#include <string.h>

#include "base/arena.h"

/* How a metric divides a frame. Each rendition has tiles of its own. */
typedef struct TileLayout {
    int count; /* 0 for a metric without tiles */
    int words; /* the 64-bit sums of each tile */
} TileLayout;

/* The tiles that one frame has measured. */
typedef struct TileList {
    struct TileEntry {
        uint32_t tile, offset;
    } * entries;
    uint64_t *sums;
    int words, length;
} TileList;

/* The latest sums of every tile, and their totals. */
typedef struct TileTable {
    uint64_t *tiles, *totals;
} TileTable;

/* Both set arena->failed on failure. `sums_size` is that of the metric's sums for a frame. */
void fovea_tile_list_init(TileList *list, Arena *arena, TileLayout layout);
void fovea_tile_table_init(TileTable *table, Arena *arena, TileLayout layout, size_t sums_size);

/* Lists a tile, at most once in a frame. It counts toward the frame's sums from `offset` bytes on.
 */
static inline void tile_list_add(TileList *list, int tile, size_t offset, const void *sums)
{
    list->entries[list->length] = (struct TileEntry){ tile, (uint32_t)offset };
    memcpy(list->sums + (size_t)list->length++ * list->words, sums,
           list->words * sizeof(*list->sums));
}

/* Replaces the listed tiles, updates the totals, and empties the list. */
void fovea_tile_table_update(TileTable *table, TileList *list);

#endif
