/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/score_table.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

enum {
    BLOCK_FRAMES = 1024
};

typedef struct ScoreBlock {
    struct ScoreBlock *next;
    double values[];
} ScoreBlock;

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

int fovea_score_table_reserve(ScoreTable *table, Arena *arena)
{
    if (table->frames < table->capacity)
        return FOVEA_OK;
    ScoreBlock *block =
        fovea_arena_alloc(arena, 1, sizeof(*block) + sizeof(double) * BLOCK_FRAMES * table->width);
    if (!block)
        return FOVEA_ERROR_MEMORY;
    *(table->last ? &table->last->next : &table->first) = block;
    table->last = block;
    table->capacity += BLOCK_FRAMES;
    return FOVEA_OK;
}

double *fovea_score_table_append(ScoreTable *table)
{
    return table->last->values + table->frames++ % BLOCK_FRAMES * table->width;
}

/* libvmaf's harmonic mean. It is undefined if a value is -1 or less; the minimum is used then. */
static double harmonic_mean(const double *values, size_t count)
{
    double reciprocals = 0, minimum = values[0];

    for (size_t i = 0; i < count; i++) {
        minimum = MIN(minimum, values[i]);
        reciprocals += 1 / (values[i] + 1);
    }
    return minimum > -1 ? (double)count / reciprocals - 1 : minimum;
}

const double *fovea_score_table_next(ScoreCursor *c)
{
    if (c->index == c->table->frames)
        return NULL;
    if (c->index % BLOCK_FRAMES == 0)
        c->block = c->index ? c->block->next : c->table->first;
    return c->block->values + c->index++ % BLOCK_FRAMES * c->table->width;
}

double *fovea_score_table_column(const ScoreTable *table, int column)
{
    ScoreCursor cursor = { .table = table };
    double *values = calloc(table->frames, sizeof(*values));

    for (int64_t i = 0; values && i < table->frames; i++)
        values[i] = fovea_score_table_next(&cursor)[column];
    return values;
}

/* Returns a column without its NaNs, for the caller to free, or NULL if memory ran out. */
static double *known_values(const ScoreTable *table, int column, size_t *count)
{
    double *values = fovea_score_table_column(table, column);

    *count = 0;
    for (int64_t i = 0; values && i < table->frames; i++)
        if (!isnan(values[i]))
            values[(*count)++] = values[i];
    return values;
}

int fovea_score_table_percentile(const ScoreTable *table, int column, double percent, double *value)
{
    size_t count = 0;
    double *values = known_values(table, column, &count);

    if (!values)
        return FOVEA_ERROR_MEMORY;
    fovea_sort(values, count);
    *value = count ? fovea_percentile(values, count, percent) : NAN;
    free(values);
    return FOVEA_OK;
}

double fovea_pool_values(double *values, size_t count, FoveaPool pool)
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

    if (pools[pool].function)
        return pools[pool].function(values, count);
    fovea_sort(values, count);
    return fovea_percentile(values, count, pools[pool].percent);
}

int fovea_score_table_pool(const ScoreTable *table, int column, FoveaPool pool, double *value)
{
    size_t count = 0;
    double *values = known_values(table, column, &count);

    if (!values)
        return FOVEA_ERROR_MEMORY;
    *value = count ? fovea_pool_values(values, count, pool) : NAN;
    free(values);
    return FOVEA_OK;
}
