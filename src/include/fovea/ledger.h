/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A ledger stores your own per-frame values, and gives them the pools, gates and logs that a
 * FoveaQuality has. Use NaN for an unknown value; pools ignore it.
 */
#ifndef FOVEA_LEDGER_H
#define FOVEA_LEDGER_H

#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Use a ledger, together with any reports opened on it, from one thread at a time. */
typedef struct FoveaLedger FoveaLedger;

typedef struct FoveaLedgerParams {
    size_t struct_size;
    const char *const *series; /* the series' names, ending in NULL */
    int lead_series;           /* an index; the worst stretches are where it is lowest */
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

/*
 * Creates an empty ledger, which you free with fovea_ledger_close().
 *
 * @return FOVEA_OK; FOVEA_ERROR_INVALID for a bad lead series, backend, gate or `allow`;
 *     FOVEA_ERROR_UNSUPPORTED for a gate of over 64 conditions; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_ledger_open(FoveaLedger **ledger, const FoveaLedgerParams *params);

/*
 * Appends a frame's values. Add frames in order. This writes to no report.
 *
 * @param frame The frame's number.
 * @param time The frame's time in seconds.
 * @param values One value for each series. They are copied.
 * @return FOVEA_OK or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_ledger_add(FoveaLedger *ledger, int64_t frame, double time,
                               const double *values);

/* As fovea_quality_pool(). *value is NaN if all of the series' values are. */
FOVEA_API int fovea_ledger_pool(FoveaLedger *ledger, int series, FoveaPool pool, double *value);

/* As fovea_quality_count_unmatched(), but it cannot fail. */
FOVEA_API void fovea_ledger_count_unmatched(FoveaLedger *ledger, int64_t missing, int64_t extra);

/* As fovea_quality_add_defect(). */
FOVEA_API int fovea_ledger_add_defect(FoveaLedger *ledger, const FoveaDiagnostic *diagnostic);

/* As fovea_quality_mark_incomplete(). */
FOVEA_API void fovea_ledger_mark_incomplete(FoveaLedger *ledger);

/* As fovea_quality_verdict(). */
FOVEA_API int fovea_ledger_verdict(FoveaLedger *ledger, const FoveaVerdict **verdict);

/* Frees the ledger and sets *ledger to NULL. Close its reports first. */
FOVEA_API void fovea_ledger_close(FoveaLedger **ledger);

#ifdef __cplusplus
}
#endif

#endif
