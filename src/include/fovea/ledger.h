/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Keeps series of per-frame values of the caller's own, for the pools, gates and logs that a
 * FoveaQuality has. A value may be NaN where it is unknown; pools leave those out.
 */
#ifndef FOVEA_LEDGER_H
#define FOVEA_LEDGER_H

#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FoveaLedger FoveaLedger;

typedef struct FoveaLedgerParams {
    size_t struct_size;
    const char *const *series; /* their names, ending in NULL */
    int lead_series;           /* the worst stretches are where this one is least */
    const char *gate;          /* as in FoveaQualityParams */
    FoveaLogCallback log;
    void *log_opaque;
    /* For the logs: */
    int width, height;
    FoveaBackend backend;
    const char *device;
    const char *allow; /* as in FoveaQualityParams */
} FoveaLedgerParams;

#define FOVEA_LEDGER_PARAMS_INIT .struct_size = sizeof(FoveaLedgerParams)

/* Nothing in `params` is kept. */
FOVEA_API int fovea_ledger_open(FoveaLedger **ledger, const FoveaLedgerParams *params);

/* Takes a value for each series. */
FOVEA_API int fovea_ledger_add(FoveaLedger *ledger, int64_t frame, double time,
                               const double *values);

/* These are as the functions of quality.h that have the same names. */
FOVEA_API int fovea_ledger_pool(FoveaLedger *ledger, int series, FoveaPool pool, double *value);
FOVEA_API void fovea_ledger_count_unmatched(FoveaLedger *ledger, int64_t missing, int64_t extra);
FOVEA_API int fovea_ledger_add_defect(FoveaLedger *ledger, const FoveaDiagnostic *diagnostic);
FOVEA_API void fovea_ledger_mark_incomplete(FoveaLedger *ledger);
FOVEA_API int fovea_ledger_verdict(FoveaLedger *ledger, const FoveaVerdict **verdict);
FOVEA_API void fovea_ledger_close(FoveaLedger **ledger);

#ifdef __cplusplus
}
#endif

#endif
