/* Every score so far, kept because percentiles need them all: eight bytes a value. */
#ifndef FOVEA_RESULTS_SCORE_TABLE_H
#define FOVEA_RESULTS_SCORE_TABLE_H

#include <fovea/quality.h>

#include "base/arena.h"

typedef struct History {
    int width; /* values in a frame */
    int64_t frames, room;
    struct HistoryBlock *first, *last;
} History;

/* For one more frame. Only rarely does it allocate. Returns FOVEA_OK or FOVEA_ERROR_MEMORY. */
int fovea_history_make_room(History *history, Arena *arena);

/* Where the next frame's values go. There must be room. */
double *fovea_history_append(History *history);

typedef struct HistoryCursor {
    const History *history;
    const struct HistoryBlock *block;
    int64_t index;
} HistoryCursor;

/* Each frame's values in turn, and then NULL. A cursor starts with only its history. */
const double *fovea_history_next(HistoryCursor *cursor);

/* A copy, for the caller to free; or NULL if memory ran out. There must be a frame. */
double *fovea_history_column(const History *history, int column);

/* Returns FOVEA_OK or FOVEA_ERROR_MEMORY. There must be a frame, and `pool` must be valid. */
int fovea_history_pool(const History *history, int column, FoveaPool pool, double *value);
int fovea_history_percentile(const History *history, int column, double percent, double *value);

#endif
