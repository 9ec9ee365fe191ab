/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context's values by name and frame index. Indices can have gaps, and come in any order. */
#ifndef FOVEA_COMPAT_SERIES_H
#define FOVEA_COMPAT_SERIES_H

#include "base/arena.h"

typedef struct SeriesEntry {
    unsigned index;
    double value;
} SeriesEntry;

typedef struct Series {
    struct Series *next; /* in the order of the logs */
    const char *name;
    SeriesEntry *entries; /* sorted by index */
    size_t count, capacity;
    int is_measured;
    int has_two_models; /* set once a model has given another value than the one stored */
} Series;

/* Returns NULL if the list has no such series. */
Series *compat_series_find(Series *list, const char *name);

/* Finds a series, or appends an empty one. Returns NULL if memory ran out. */
Series *compat_series_get(Series **list, const char *name, Arena *arena);

/* Returns the position of the first entry with this index or a higher one. */
size_t compat_series_position(const Series *series, unsigned index);

/* Returns NaN if there is no value. `series` may be NULL. */
double compat_series_value(const Series *series, unsigned index);

/* Makes sure that the next addition cannot fail. */
int compat_series_reserve(Series *series);

/* Does nothing if the value is NaN, or the index has one. Fails only for lack of memory. */
int compat_series_add(Series *series, unsigned index, double value);

/* Frees the entries of a list. The rest is in its arena. */
void compat_series_free(Series *list);

#endif
