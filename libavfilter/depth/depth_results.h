/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A depth filter's values for each frame: as metadata and SEI, in a log, pooled, and against a
 * gate. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H

#include "../common/options.h"
#include "../common/life_cycle.h"

#define DEPTH_MAX_SERIES 16
#define DEPTH_MAX_INPUTS 2

typedef struct DepthResults {
    LifeCycle life; /* so a filter's context has its DepthResults right after the AVClass */

    /* Options: */
    char *log_path, *log_fmt;
    GateOptions gates;
    int with_sei;

    Diagnostics diag;
    FoveaReportInput inputs[DEPTH_MAX_INPUTS]; /* those that have a role go into the log */
    FoveaLedger *ledger;
    FoveaReport *report;
    char *prefix, *keys[DEPTH_MAX_SERIES]; /* in the metadata */
    int nb_series;
    int64_t rows;
} DepthResults;

/* Call it in the filter's `init`. */
int ff_fovea_depth_init(DepthResults *a, const FilterCallbacks *callbacks);

/* Fills in the gate and the callback. The log is not touched until the first row. */
int ff_fovea_depth_open(DepthResults *a, FoveaLedgerParams *params);

/* Takes off a frame what an earlier run of this filter has left. */
void ff_fovea_depth_clear(const DepthResults *a, AVFrame *frame);

/* Records a row, and labels the frame with those of its values that are not NaN. */
int ff_fovea_depth_add(DepthResults *a, AVFrame *frame, int64_t number, double seconds,
                       const double *values);

/* NaN if the series has no value. */
double ff_fovea_depth_pool(const DepthResults *a, int series, FoveaPool pool);

/* Completes the log, prints each series' pools, and applies the gate. */
int ff_fovea_depth_finish(DepthResults *a);

/* For FilterCallbacks. */
void ff_fovea_depth_mark_incomplete(AVFilterContext *ctx);

void ff_fovea_depth_uninit(DepthResults *a);

#endif
