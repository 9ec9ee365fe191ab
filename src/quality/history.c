#include "quality/history.h"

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

double *fovea_history_append(History *history, Arena *arena)
{
    const size_t place = history->frames % BLOCK_FRAMES;

    if (place == 0) {
        HistoryBlock *block = fovea_arena_alloc(
            arena, 1, sizeof(*block) + sizeof(double) * BLOCK_FRAMES * history->width);
        if (!block)
            return NULL;
        *(history->last ? &history->last->next : &history->first) = block;
        history->last = block;
    }
    history->frames++;
    return history->last->values + place * history->width;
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

/* May change the values. */
static double pool_values(double *values, size_t count, FoveaPool pool)
{
    static const double percents[] = {
        [FOVEA_POOL_MIN] = 0,     [FOVEA_POOL_P1] = 1,    [FOVEA_POOL_P5] = 5,
        [FOVEA_POOL_MEDIAN] = 50, [FOVEA_POOL_MAX] = 100,
    };

    switch (pool) {
    case FOVEA_POOL_MEAN:
        return fovea_mean(values, count);
    case FOVEA_POOL_STDDEV:
        return fovea_standard_deviation(values, count);
    case FOVEA_POOL_HARMONIC_MEAN:
        return harmonic_mean(values, count);
    default:
        fovea_sort(values, count);
        return fovea_percentile(values, count, percents[pool]);
    }
}

double *fovea_history_column(const History *history, int column)
{
    const HistoryBlock *block = history->first;
    double *values = calloc(history->frames, sizeof(*values));

    for (int64_t i = 0; values && i < history->frames; i++) {
        if (i && i % BLOCK_FRAMES == 0)
            block = block->next;
        values[i] = block->values[i % BLOCK_FRAMES * history->width + column];
    }
    return values;
}

int fovea_history_pool(const History *history, int column, FoveaPool pool, double *value)
{
    double *values = fovea_history_column(history, column);

    if (!values)
        return FOVEA_ERROR_MEMORY;
    *value = pool_values(values, history->frames, pool);
    free(values);
    return FOVEA_OK;
}
