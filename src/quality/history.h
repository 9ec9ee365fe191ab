/* Every score so far, kept because percentiles need them all: eight bytes a value. */
#ifndef FOVEA_QUALITY_HISTORY_H
#define FOVEA_QUALITY_HISTORY_H

#include <fovea/quality.h>

#include "base/arena.h"

typedef struct History {
    int width; /* values in a frame */
    int64_t frames;
    struct HistoryBlock *first, *last;
} History;

/* Room for the next frame's values, or NULL if memory ran out. Only rarely does it allocate. */
double *fovea_history_append(History *history, Arena *arena);

/* A copy, for the caller to free; or NULL if memory ran out. There must be a frame. */
double *fovea_history_column(const History *history, int column);

/* Returns FOVEA_OK or FOVEA_ERROR_MEMORY. There must be a frame, and `pool` must be valid. */
int fovea_history_pool(const History *history, int column, FoveaPool pool, double *value);

#endif
