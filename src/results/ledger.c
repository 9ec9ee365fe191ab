/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/abi.h"

/* A ledger from fovea_ledger_open(), which owns its info and its memory. */
typedef struct StandaloneLedger {
    FoveaLedger ledger;
    FoveaQualityInfo info;
    Arena arena;
} StandaloneLedger;

int fovea_ledger_init(FoveaLedger *ledger, const char *gate, const char *allow, Arena *arena)
{
    for (int r = 0; r < ledger->info->renditions; r++)
        ledger->tables[r].width = COLUMN_SERIES + ledger->info->series_count;
    ledger->opened = clock();
    const int status =
        fovea_gate_state_init(&ledger->state, gate, ledger->info, arena, &ledger->log);

    if (status < 0)
        return status;
    return fovea_gate_state_allow(&ledger->state, allow, &ledger->log);
}

int fovea_ledger_check(const FoveaLedger *ledger, int rendition, const char *what, int index,
                       int count)
{
    if (!ledger_has(ledger, rendition) || index < 0 || index >= count)
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID, "There is no %s %d of rendition %d", what,
                    index, rendition);
    if (!ledger->tables[rendition].frames)
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID, "There are no scores to pool");
    return FOVEA_OK;
}

int fovea_ledger_pool_of(const FoveaLedger *ledger, int rendition, int series, FoveaPool pool,
                         double *value)
{
    if (!fovea_pool_name(pool))
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID, "There is no pool %d", (int)pool);
    if (fovea_ledger_check(ledger, rendition, "series", series, ledger->info->series_count) < 0)
        return FOVEA_ERROR_INVALID;
    if (fovea_score_table_pool(&ledger->tables[rendition], COLUMN_SERIES + series, pool, value) < 0)
        return FAIL_MEMORY(&ledger->log);
    return FOVEA_OK;
}

/* ---- The public interface ---- */

static int init_standalone(StandaloneLedger *standalone, const FoveaLedgerParams *p)
{
    int count = 0;

    while (p->series && p->series[count])
        count++;
    if (p->lead_series < 0 || p->lead_series >= count || !fovea_backend_name(p->backend))
        return FAIL(&standalone->ledger.log, FOVEA_ERROR_INVALID,
                    "The ledger's lead_series is not one of its series, or its backend is unknown");
    const char **series = ARENA_NEW(&standalone->arena, const char *, count);

    for (int i = 0; series && i < count; i++)
        series[i] = fovea_arena_printf(&standalone->arena, "%s", p->series[i]);
    standalone->info = (FoveaQualityInfo){
        .width = p->width,
        .height = p->height,
        .renditions = 1,
        .series_count = count,
        .series = series,
        .lead_series = p->lead_series,
        .backend = p->backend,
        .device = p->device ? fovea_arena_printf(&standalone->arena, "%s", p->device) : NULL,
    };
    if (standalone->arena.failed)
        return FAIL_MEMORY(&standalone->ledger.log);
    return fovea_ledger_init(&standalone->ledger, p->gate, p->allow, &standalone->arena);
}

int fovea_ledger_open(FoveaLedger **ledger, const FoveaLedgerParams *given)
{
    FoveaLedgerParams params;

    *ledger = NULL;
    if (!IMPORT_STRUCT(FoveaLedgerParams, &params, given, device))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be trusted either */

    const Log log = { params.log, params.log_opaque };
    StandaloneLedger *standalone = calloc(1, sizeof(*standalone));
    if (!standalone)
        return FAIL_MEMORY(&log);
    standalone->ledger = (FoveaLedger){ .log = log, .info = &standalone->info, .step = 1 };
    *ledger = &standalone->ledger;
    const int status = init_standalone(standalone, &params);
    if (status < 0)
        fovea_ledger_close(ledger);
    return status;
}

int fovea_ledger_add(FoveaLedger *ledger, int64_t frame, double time, const double *values)
{
    if (fovea_score_table_reserve(ledger->tables, &((StandaloneLedger *)ledger)->arena) < 0)
        return FAIL_MEMORY(&ledger->log);
    double *row = fovea_score_table_append(ledger->tables);

    row[COLUMN_FRAME] = (double)frame;
    row[COLUMN_TIME] = time;
    memcpy(row + COLUMN_SERIES, values, ledger->info->series_count * sizeof(*values));
    return FOVEA_OK;
}

int fovea_ledger_pool(FoveaLedger *ledger, int series, FoveaPool pool, double *value)
{
    return fovea_ledger_pool_of(ledger, 0, series, pool, value);
}

void fovea_ledger_count_unmatched(FoveaLedger *ledger, int64_t missing, int64_t extra)
{
    ledger->state.counts[0][COUNT_MISSING] = missing;
    ledger->state.counts[0][COUNT_EXTRA] = extra;
}

void fovea_ledger_mark_incomplete(FoveaLedger *ledger)
{
    ledger->state.is_incomplete = 1;
}

int fovea_ledger_verdict(FoveaLedger *ledger, const FoveaVerdict **verdict)
{
    return fovea_ledger_verdict_of(ledger, 0, verdict);
}

void fovea_ledger_close(FoveaLedger **ledger)
{
    StandaloneLedger *standalone = (StandaloneLedger *)*ledger;

    if (standalone)
        fovea_arena_free(&standalone->arena);
    free(standalone);
    *ledger = NULL;
}
