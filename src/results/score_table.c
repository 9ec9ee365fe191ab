#include "results/score_table.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

enum {
    BLOCK_FRAMES = 1024
};

typedef struct HistoryBlock {
    struct HistoryBlock *next;
    double values[];
} HistoryBlock;

const char *fovea_pool_name(FoveaPool pool)
{
    static const char *const names[] = {
        [FOVEA_POOL_MIN] = "min",       [FOVEA_POOL_MAX] = "max",
        [FOVEA_POOL_MEAN] = "mean",     [FOVEA_POOL_HARMONIC_MEAN] = "harmonic_mean",
        [FOVEA_POOL_P1] = "p1",         [FOVEA_POOL_P5] = "p5",
        [FOVEA_POOL_MEDIAN] = "median", [FOVEA_POOL_STDDEV] = "stddev",
    };

    return (unsigned)pool < COUNT_OF(names) ? names[pool] : NULL;
}

int fovea_history_make_room(History *history, Arena *arena)
{
    if (history->frames < history->room)
        return FOVEA_OK;
    HistoryBlock *block = fovea_arena_alloc(
        arena, 1, sizeof(*block) + sizeof(double) * BLOCK_FRAMES * history->width);
    if (!block)
        return FOVEA_ERROR_MEMORY;
    *(history->last ? &history->last->next : &history->first) = block;
    history->last = block;
    history->room += BLOCK_FRAMES;
    return FOVEA_OK;
}

double *fovea_history_append(History *history)
{
    return history->last->values + history->frames++ % BLOCK_FRAMES * history->width;
}

/* It falls to -1 as any value does, and has no meaning below. From there it is the least value. */
static double harmonic_mean(const double *values, size_t count)
{
    double reciprocals = 0, least = values[0];

    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        reciprocals += 1 / (values[i] + 1);
    }
    return least > -1 ? (double)count / reciprocals - 1 : least;
}

const double *fovea_history_next(HistoryCursor *c)
{
    if (c->index == c->history->frames)
        return NULL;
    if (c->index % BLOCK_FRAMES == 0)
        c->block = c->index ? c->block->next : c->history->first;
    return c->block->values + c->index++ % BLOCK_FRAMES * c->history->width;
}

double *fovea_history_column(const History *history, int column)
{
    HistoryCursor cursor = { .history = history };
    double *values = calloc(history->frames, sizeof(*values));

    for (int64_t i = 0; values && i < history->frames; i++)
        values[i] = fovea_history_next(&cursor)[column];
    return values;
}

/* A column's values that are not NaN, as fovea_history_column() gives them. */
static double *known_values(const History *history, int column, size_t *count)
{
    double *values = fovea_history_column(history, column);

    *count = 0;
    for (int64_t i = 0; values && i < history->frames; i++)
        if (!isnan(values[i]))
            values[(*count)++] = values[i];
    return values;
}

int fovea_history_percentile(const History *history, int column, double percent, double *value)
{
    size_t count = 0;
    double *values = known_values(history, column, &count);

    if (!values)
        return FOVEA_ERROR_MEMORY;
    fovea_sort(values, count);
    *value = count ? fovea_percentile(values, count, percent) : NAN;
    free(values);
    return FOVEA_OK;
}

int fovea_history_pool(const History *history, int column, FoveaPool pool, double *value)
{
    static const struct {
        double (*function)(const double *values, size_t count);
        double percent; /* if there is no function */
    } pools[] = {
        [FOVEA_POOL_MIN] = { NULL, 0 },
        [FOVEA_POOL_MAX] = { NULL, 100 },
        [FOVEA_POOL_MEAN] = { fovea_mean, 0 },
        [FOVEA_POOL_HARMONIC_MEAN] = { harmonic_mean, 0 },
        [FOVEA_POOL_P1] = { NULL, 1 },
        [FOVEA_POOL_P5] = { NULL, 5 },
        [FOVEA_POOL_MEDIAN] = { NULL, 50 },
        [FOVEA_POOL_STDDEV] = { fovea_standard_deviation, 0 },
    };

    if (!pools[pool].function)
        return fovea_history_percentile(history, column, pools[pool].percent, value);
    size_t count = 0;
    double *values = known_values(history, column, &count);
    if (!values)
        return FOVEA_ERROR_MEMORY;
    *value = count ? pools[pool].function(values, count) : NAN;
    free(values);
    return FOVEA_OK;
}
