/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/abi.h"

/* A caller's. */
typedef struct OwnLedger {
    FoveaLedger ledger;
    FoveaQualityInfo info;
    Arena arena;
} OwnLedger;

int fovea_ledger_init(FoveaLedger *l, const char *gate, const char *allow, Arena *arena)
{
    for (int r = 0; r < l->info->renditions; r++)
        l->tables[r].width = COLUMN_SERIES + l->info->series_count;
    l->opened = clock();
    const int status = fovea_gate_state_init(&l->state, gate, l->info, arena, &l->log);

    return status < 0 ? status : fovea_gate_state_allow(&l->state, allow, &l->log);
}

int fovea_ledger_check(const FoveaLedger *l, int rendition, const char *what, int index, int count)
{
    if (!ledger_has(l, rendition) || index < 0 || index >= count)
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "There is no %s %d of rendition %d", what, index,
                    rendition);
    if (!l->tables[rendition].frames)
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "There are no scores to pool");
    return FOVEA_OK;
}

int fovea_ledger_pool_of(const FoveaLedger *l, int rendition, int series, FoveaPool pool,
                         double *value)
{
    if (!fovea_pool_name(pool))
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "There is no pool %d", (int)pool);
    if (fovea_ledger_check(l, rendition, "series", series, l->info->series_count) < 0)
        return FOVEA_ERROR_INVALID;
    if (fovea_score_table_pool(&l->tables[rendition], COLUMN_SERIES + series, pool, value) < 0)
        return FAIL_MEMORY(&l->log);
    return FOVEA_OK;
}

/* ---- The public interface ---- */

static int describe(OwnLedger *own, const FoveaLedgerParams *p)
{
    int count = 0;

    while (p->series && p->series[count])
        count++;
    if (p->lead_series < 0 || p->lead_series >= count || !fovea_backend_name(p->backend))
        return FAIL(&own->ledger.log, FOVEA_ERROR_INVALID,
                    "A ledger lacks its lead series, or its back end is unknown");
    const char **series = ARENA_NEW(&own->arena, const char *, count);

    for (int i = 0; series && i < count; i++)
        series[i] = fovea_arena_printf(&own->arena, "%s", p->series[i]);
    own->info = (FoveaQualityInfo){
        .width = p->width,
        .height = p->height,
        .renditions = 1,
        .series_count = count,
        .series = series,
        .lead_series = p->lead_series,
        .backend = p->backend,
        .device = p->device ? fovea_arena_printf(&own->arena, "%s", p->device) : NULL,
    };
    return own->arena.failed ? FAIL_MEMORY(&own->ledger.log)
                             : fovea_ledger_init(&own->ledger, p->gate, p->allow, &own->arena);
}

int fovea_ledger_open(FoveaLedger **ledger, const FoveaLedgerParams *given)
{
    FoveaLedgerParams params;

    *ledger = NULL;
    if (!IMPORT_STRUCT(FoveaLedgerParams, &params, given, device))
        return FOVEA_ERROR_INVALID; /* not even the callback can be trusted */

    const Log log = { params.log, params.log_opaque };
    OwnLedger *own = calloc(1, sizeof(*own));
    if (!own)
        return FAIL_MEMORY(&log);
    own->ledger = (FoveaLedger){ .log = log, .info = &own->info, .step = 1 };
    *ledger = &own->ledger;
    const int status = describe(own, &params);
    if (status < 0)
        fovea_ledger_close(ledger);
    return status;
}

int fovea_ledger_add(FoveaLedger *l, int64_t frame, double time, const double *values)
{
    if (fovea_score_table_reserve(l->tables, &((OwnLedger *)l)->arena) < 0)
        return FAIL_MEMORY(&l->log);
    double *row = fovea_score_table_append(l->tables);

    row[COLUMN_FRAME] = (double)frame;
    row[COLUMN_TIME] = time;
    memcpy(row + COLUMN_SERIES, values, l->info->series_count * sizeof(*values));
    return FOVEA_OK;
}

int fovea_ledger_pool(FoveaLedger *l, int series, FoveaPool pool, double *value)
{
    return fovea_ledger_pool_of(l, 0, series, pool, value);
}

void fovea_ledger_count_unmatched(FoveaLedger *l, int64_t missing, int64_t extra)
{
    l->state.counts[0][COUNT_MISSING] = missing;
    l->state.counts[0][COUNT_EXTRA] = extra;
}

void fovea_ledger_mark_incomplete(FoveaLedger *l)
{
    l->state.is_incomplete = 1;
}

int fovea_ledger_verdict(FoveaLedger *l, const FoveaVerdict **verdict)
{
    return fovea_ledger_verdict_of(l, 0, verdict);
}

void fovea_ledger_close(FoveaLedger **ledger)
{
    OwnLedger *own = (OwnLedger *)*ledger;

    if (own)
        fovea_arena_free(&own->arena);
    free(own);
    *ledger = NULL;
}
