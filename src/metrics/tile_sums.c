/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/tile_sums.h"

void fovea_tile_list_init(TileList *list, Arena *arena, TileLayout layout)
{
    *list = (TileList){
        .entries = ARENA_NEW(arena, struct TileEntry, layout.count),
        .sums = ARENA_NEW(arena, uint64_t, (size_t)layout.count * layout.words),
        .words = layout.words,
    };
}

void fovea_tile_table_init(TileTable *table, Arena *arena, TileLayout layout, size_t sums_size)
{
    table->tiles = ARENA_NEW(arena, uint64_t, (size_t)layout.count * layout.words);
    table->totals = fovea_arena_alloc(arena, 1, sums_size);
}

void fovea_tile_table_update(TileTable *table, TileList *list)
{
    const int words = list->words;
    const uint64_t *sums = list->sums;

    for (int i = 0; i < list->length; i++, sums += words) {
        uint64_t *tile = table->tiles + (size_t)list->entries[i].tile * words;
        uint64_t *totals = table->totals + list->entries[i].offset / sizeof(*totals);

        for (int w = 0; w < words; w++) {
            totals[w] += sums[w] - tile[w];
            tile[w] = sums[w];
        }
    }
    list->length = 0;
}
