/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores every score of a run, at eight bytes each, because percentiles need them all. */
#ifndef FOVEA_RESULTS_SCORE_TABLE_H
#define FOVEA_RESULTS_SCORE_TABLE_H

#include <fovea/quality.h>

#include "base/arena.h"

typedef struct ScoreTable {
    int width; /* values in each row */
    int64_t frames, capacity;
    struct ScoreBlock *first, *last;
} ScoreTable;

/* Makes sure that one more row fits. Allocates rarely. Returns FOVEA_OK or FOVEA_ERROR_MEMORY. */
int fovea_score_table_reserve(ScoreTable *table, Arena *arena);

/* Adds a row and returns it for the caller to fill. Call fovea_score_table_reserve() first. */
double *fovea_score_table_append(ScoreTable *table);

typedef struct ScoreCursor {
    const ScoreTable *table;
    const struct ScoreBlock *block;
    int64_t index;
} ScoreCursor;

/* Returns the next row, or NULL after the last. Start a cursor with only `table` set. */
const double *fovea_score_table_next(ScoreCursor *cursor);

/* Copies a column of a non-empty table. The caller frees it. Returns NULL if memory ran out. */
double *fovea_score_table_column(const ScoreTable *table, int column);

/* Pools one or more values, and may sort them. `pool` must be valid. */
double fovea_pool_values(double *values, size_t count, FoveaPool pool);

/*
 * These return FOVEA_OK or FOVEA_ERROR_MEMORY. The table must have a row, and `pool` must be valid.
 * NaNs are ignored.
 */
int fovea_score_table_pool(const ScoreTable *table, int column, FoveaPool pool, double *value);
int fovea_score_table_percentile(const ScoreTable *table, int column, double percent,
                                 double *value);

#endif
