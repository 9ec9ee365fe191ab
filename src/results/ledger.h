/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Holds the per-frame values from which pools, verdicts and logs are made. A ledger is either part
 * of a FoveaQuality, or stands alone and holds the caller's values.
 */
#ifndef FOVEA_RESULTS_LEDGER_H
#define FOVEA_RESULTS_LEDGER_H

#include <time.h>

#include <fovea/checks.h>
#include <fovea/ledger.h>
#include <fovea/report.h>

#include "results/score_table.h"
#include "results/verdict.h"

/* The columns of a ScoreTable. Series i is in column COLUMN_SERIES + i. */
enum {
    COLUMN_FRAME,
    COLUMN_TIME,
    COLUMN_SERIES,
};

/* What a ledger asks of the object that contains it. All callbacks must be set. */
typedef struct LedgerCallbacks {
    /* Computes one of the info's aggregates. */
    int (*aggregate)(void *owner, int rendition, int index, double *value);
    /* Returns the findings of the picture checks, or NULL if there are no checks. */
    const FoveaFindings *(*findings)(void *owner, int rendition);
    /* Adds the defects that the checks found, with fovea_ledger_add_defect_of(). */
    int (*add_defects)(void *owner, int rendition);
    /* Adds the models, metric options and setup warnings to a new report. */
    int (*describe_models)(void *owner, FoveaReport *report);
} LedgerCallbacks;

struct FoveaLedger {
    Log log;
    const FoveaQualityInfo *info;
    const LedgerCallbacks *callbacks; /* NULL for a standalone ledger, which has no aggregates */
    void *owner;                      /* passed to the callbacks */
    int step;                         /* subsampling interval */
    int lower_is_better;              /* for the lead series */
    /*
     * If this is set, logs have that version and only libvmaf's keys, in its order. They start with
     * `fps`, and leave out NaNs.
     */
    const char *libvmaf_version;
    double fps;
    ScoreTable tables[FOVEA_MAX_RENDITIONS];
    GateState state;
    clock_t opened;
};

/*
 * Completes a ledger whose members before `tables` are set. Fails if the gate names a series that
 * the ledger lacks.
 */
int fovea_ledger_init(FoveaLedger *ledger, const char *gate, const char *allow, Arena *arena);

/*
 * Checks that the rendition has scores and that 0 <= index < count. `what` names the index in the
 * error message.
 */
int fovea_ledger_check(const FoveaLedger *ledger, int rendition, const char *what, int index,
                       int count);

int fovea_ledger_pool_of(const FoveaLedger *ledger, int rendition, int series, FoveaPool pool,
                         double *value);
int fovea_ledger_verdict_of(FoveaLedger *ledger, int rendition, const FoveaVerdict **verdict);

int fovea_ledger_add_defect_of(FoveaLedger *ledger, int rendition,
                               const FoveaDiagnostic *diagnostic);

/* Adds the rendition's defects to `state.verdict`. */
int fovea_ledger_collect_defects(FoveaLedger *ledger, int rendition);

static inline int ledger_has(const FoveaLedger *ledger, int rendition)
{
    return rendition >= 0 && rendition < ledger->info->renditions;
}

#endif
