/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/common.h>

Series *compat_series_find(Series *list, const char *name)
{
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

Series *compat_series_get(Series **list, const char *name, Arena *arena)
{
    Series *series = compat_series_find(*list, name);

    if (series)
        return series;
    series = ARENA_NEW(arena, Series, 1);
    if (!series || !(series->name = fovea_arena_printf(arena, "%s", name)))
        return NULL;
    while (*list)
        list = &(*list)->next;
    return *list = series;
}

size_t compat_series_position(const Series *series, unsigned index)
{
    size_t low = 0, high = series->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (series->entries[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double compat_series_value(const Series *series, unsigned index)
{
    if (!series)
        return NAN;
    const size_t at = compat_series_position(series, index);

    return at < series->count && series->entries[at].index == index ? series->entries[at].value
                                                                    : NAN;
}

int compat_series_reserve(Series *series)
{
    if (series->count < series->capacity)
        return FOVEA_OK;
    const size_t capacity = series->capacity + series->capacity / 2 + 8;
    SeriesEntry *entries = reallocarray(series->entries, capacity, sizeof(*entries));

    if (!entries)
        return FOVEA_ERROR_MEMORY;
    series->entries = entries;
    series->capacity = capacity;
    return FOVEA_OK;
}

int compat_series_add(Series *series, unsigned index, double value)
{
    const size_t at = compat_series_position(series, index);

    if (isnan(value) || (at < series->count && series->entries[at].index == index))
        return FOVEA_OK;
    if (compat_series_reserve(series) < 0)
        return FOVEA_ERROR_MEMORY;
    memmove(series->entries + at + 1, series->entries + at,
            (series->count++ - at) * sizeof(*series->entries));
    series->entries[at] = (SeriesEntry){ index, value };
    return FOVEA_OK;
}

void compat_series_free(Series *list)
{
    for (; list; list = list->next)
        free(list->entries);
}
