/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of a run's diagnostics. */
#include "results/diagnostics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "base/log.h"

enum {
    BUCKETS = 64
};

typedef struct Entry {
    FoveaDiagnostic diagnostic; /* must be first: pointers to it are cast to Entry */
    struct Entry *next, *next_in_bucket;
    FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1];
} Entry;

struct FoveaDiagnostics {
    Arena arena;
    FoveaDiagnosticsParams params;
    Entry *first, **end;
    Entry *buckets[BUCKETS]; /* hashed by code and rendition */
    int status;
};

int fovea_diagnostic_check(const FoveaDiagnostic *d)
{
    const FoveaDiagnosticInfo *info = fovea_diagnostic_info(d->code);
    int count = 0;

    if (!info || !d->values || (d->frames.first >= 0 && d->frames.last < d->frames.first))
        return -1;
    for (; info->values[count]; count++) {
        const FoveaValue *value = &d->values[count];

        if (value->type != FOVEA_VALUE_INTEGER && value->type != FOVEA_VALUE_DOUBLE &&
            (value->type != FOVEA_VALUE_TEXT || !value->text))
            return -1;
    }
    return d->values[count].type == FOVEA_VALUE_NONE ? count : -1;
}

int fovea_diagnostic_value_index(FoveaDiagnosticCode code, const char *name)
{
    const char *const *names = fovea_diagnostic_info(code)->values;

    for (int i = 0; names[i]; i++)
        if (!strcmp(names[i], name))
            return i;
    return -1;
}

int fovea_diagnostics_open(FoveaDiagnostics **list, const FoveaDiagnosticsParams *given)
{
    FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT };

    *list = NULL;
    if (given && !IMPORT_STRUCT(FoveaDiagnosticsParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be trusted either */

    const Log log = { params.log, params.log_opaque };
    FoveaDiagnostics *created = calloc(1, sizeof(*created));
    if (!created)
        return FAIL_MEMORY(&log);
    created->params = params;
    created->end = &created->first;
    *list = created;
    return FOVEA_OK;
}

static int fail(FoveaDiagnostics *list, int status, const char *message)
{
    const Log log = { list->params.log, list->params.log_opaque };

    if (list->status == FOVEA_OK)
        list->status = FAIL(&log, status, "%s", message);
    return status;
}

static int values_equal(const FoveaValue *a, const FoveaValue *b)
{
    if (a->type != b->type)
        return 0;
    if (a->type == FOVEA_VALUE_TEXT)
        return !strcmp(a->text, b->text);
    if (a->type == FOVEA_VALUE_DOUBLE)
        return a->number == b->number || (isnan(a->number) && isnan(b->number));
    return a->integer == b->integer;
}

static int is_repeat(const FoveaDiagnostic *a, const FoveaDiagnostic *b)
{
    if (a->code != b->code || a->rendition != b->rendition)
        return 0;
    for (int i = 0; a->values[i].type != FOVEA_VALUE_NONE; i++)
        if (!values_equal(&a->values[i], &b->values[i]))
            return 0;
    return 1;
}

static FoveaFrameRange join_frames(FoveaFrameRange a, FoveaFrameRange b)
{
    if (a.first < 0 || b.first < 0)
        return FOVEA_WHOLE_VIDEO;
    return FOVEA_FRAMES(MIN(a.first, b.first), MAX(a.last, b.last));
}

static int is_conversion(const FoveaDiagnostic *d)
{
    return fovea_diagnostic_info(d->code)->severity == FOVEA_SEVERITY_INFO;
}

static int count_conversions(const FoveaDiagnostics *list, int rendition)
{
    int count = 0;

    for (const Entry *entry = list->first; entry; entry = entry->next)
        count += entry->diagnostic.rendition == rendition && is_conversion(&entry->diagnostic);
    return count;
}

/* Returns NULL if memory ran out. */
static Entry *copy_to_entry(const FoveaDiagnostic *d, int value_count, Arena *arena)
{
    Entry *entry = ARENA_NEW(arena, Entry, 1);

    if (!entry)
        return NULL;
    entry->diagnostic = *d;
    entry->diagnostic.values = entry->values;
    for (int i = 0; i < value_count; i++) {
        entry->values[i] = d->values[i];
        if (d->values[i].type != FOVEA_VALUE_TEXT)
            continue;
        entry->values[i].text = fovea_arena_printf(arena, "%s", d->values[i].text);
        if (!entry->values[i].text)
            return NULL;
    }
    return entry;
}

int fovea_diagnostics_add(FoveaDiagnostics *list, const FoveaDiagnostic *d)
{
    if (!list)
        return FOVEA_ERROR_MEMORY;
    const int value_count = fovea_diagnostic_check(d);
    if (value_count < 0)
        return fail(list, FOVEA_ERROR_INVALID,
                    "A diagnostic has an invalid code, values or frames");

    Entry **bucket = &list->buckets[((unsigned)d->code + (unsigned)d->rendition) % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next_in_bucket) {
        if (is_repeat(&entry->diagnostic, d)) {
            entry->diagnostic.frames = join_frames(entry->diagnostic.frames, d->frames);
            return FOVEA_OK;
        }
    }
    if (is_conversion(d) && count_conversions(list, d->rendition) == FOVEA_MAX_CONVERSIONS)
        return FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_TOO_MANY_CONVERSIONS, d->rendition, d->frames,
                              FOVEA_MAX_CONVERSIONS);

    Entry *entry = copy_to_entry(d, value_count, &list->arena);
    if (!entry)
        return fail(list, FOVEA_ERROR_MEMORY, "Out of memory");
    entry->next_in_bucket = *bucket;
    *bucket = *list->end = entry;
    list->end = &entry->next;
    if (list->params.added)
        list->params.added(list->params.added_opaque, &entry->diagnostic);
    return FOVEA_OK;
}

int fovea_diagnostics_status(const FoveaDiagnostics *list)
{
    return list ? list->status : FOVEA_ERROR_MEMORY;
}

const FoveaDiagnostic *fovea_diagnostics_next(const FoveaDiagnostics *list,
                                              const FoveaDiagnostic *previous)
{
    if (!list)
        return NULL;
    const Entry *entry = previous ? ((const Entry *)previous)->next : list->first;

    return entry ? &entry->diagnostic : NULL;
}

void fovea_diagnostics_close(FoveaDiagnostics **list)
{
    if (!*list)
        return;
    fovea_arena_free(&(*list)->arena);
    free(*list);
    *list = NULL;
}
