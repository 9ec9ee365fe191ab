/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What pools, verdicts and logs are made from: a FoveaQuality's own scores, or a caller's values.
 */
#ifndef FOVEA_RESULTS_LEDGER_H
#define FOVEA_RESULTS_LEDGER_H

#include <time.h>

#include <fovea/ledger.h>

#include "results/score_table.h"
#include "results/verdict.h"

/* The columns of a history. */
enum {
    COLUMN_FRAME,
    COLUMN_TIME,
    COLUMN_SERIES,
};

struct FoveaLedger {
    Log log;
    const FoveaQualityInfo *info; /* the series and all else that describes the run */
    FoveaQuality *quality;        /* whose it is, for the models, aggregates and checks; or NULL */
    int step;                     /* of the subsampling */
    int lower_is_better;          /* of the lead series */
    ScoreTable tables[FOVEA_MAX_RENDITIONS];
    GateState state;
    clock_t opened;
};

/* Completes one whose members up to the histories are set. Refuses a gate that names what it lacks.
 */
int fovea_ledger_init(FoveaLedger *ledger, const char *gate, const char *allow, Arena *arena);

/* Checks the arguments of a pool. `what` is the kind of thing that `index` counts. */
int fovea_ledger_check(const FoveaLedger *ledger, int rendition, const char *what, int index,
                       int count);

int fovea_ledger_pool_of(const FoveaLedger *ledger, int rendition, int series, FoveaPool pool,
                         double *value);
int fovea_ledger_verdict_of(FoveaLedger *ledger, int rendition, const FoveaVerdict **verdict);

int fovea_ledger_add_defect_of(FoveaLedger *ledger, int rendition,
                               const FoveaDiagnostic *diagnostic);

/* Adds the defects to the verdict that is being made. */
int fovea_ledger_collect_defects(FoveaLedger *ledger, int rendition);

static inline int ledger_has(const FoveaLedger *ledger, int rendition)
{
    return rendition >= 0 && rendition < ledger->info->renditions;
}

#endif
