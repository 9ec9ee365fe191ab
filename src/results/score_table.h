/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every score so far, kept because percentiles need them all: eight bytes a value. */
#ifndef FOVEA_RESULTS_SCORE_TABLE_H
#define FOVEA_RESULTS_SCORE_TABLE_H

#include <fovea/quality.h>

#include "base/arena.h"

typedef struct ScoreTable {
    int width; /* values in a frame */
    int64_t frames, capacity;
    struct ScoreBlock *first, *last;
} ScoreTable;

/* For one more frame. Only rarely does it allocate. Returns FOVEA_OK or FOVEA_ERROR_MEMORY. */
int fovea_score_table_reserve(ScoreTable *table, Arena *arena);

/* Where the next frame's values go. There must be room. */
double *fovea_score_table_append(ScoreTable *table);

typedef struct ScoreCursor {
    const ScoreTable *table;
    const struct ScoreBlock *block;
    int64_t index;
} ScoreCursor;

/* Each frame's values in turn, and then NULL. A cursor starts with only its history. */
const double *fovea_score_table_next(ScoreCursor *cursor);

/* A copy, for the caller to free; or NULL if memory ran out. There must be a frame. */
double *fovea_score_table_column(const ScoreTable *table, int column);

/* Returns FOVEA_OK or FOVEA_ERROR_MEMORY. There must be a frame, and `pool` must be valid. */
int fovea_score_table_pool(const ScoreTable *table, int column, FoveaPool pool, double *value);
int fovea_score_table_percentile(const ScoreTable *table, int column, double percent,
                                 double *value);

#endif
