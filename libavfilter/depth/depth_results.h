/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A depth filter's per-frame results: metadata, SEI, the log file, the summary and the gate. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H

#include "../common/life_cycle.h"
#include "../common/report.h"

#define DEPTH_MAX_SERIES 16
#define DEPTH_MAX_INPUTS 2

/* A depth filter's private context starts with a FilterBase, followed by this. */
typedef struct DepthResults {
    FilterBase *base;
    char *side_data; /* the option */
    int with_sei;

    FoveaReportInput inputs[DEPTH_MAX_INPUTS]; /* only those with a role are logged */
    FoveaLedger *ledger;
    FoveaReport *report;
    char *prefix, *keys[DEPTH_MAX_SERIES]; /* the metadata keys of the series */
    int nb_series;
    int64_t nb_frames; /* added so far */
} DepthResults;

/* An entry for the AVOption table, like those in options.h. */
// clang-format off
#define SIDE_DATA_OPTION \
    { "side_data", "side data to attach: none or sei", OFFSET(results.side_data), AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS }
// clang-format on

/* Sets the members that the parameters of all of libfovea's depth solvers have in common. */
#define SET_SOLVER_PARAMS(params, base)                                                            \
    do {                                                                                           \
        (params)->struct_size = sizeof(*(params));                                                 \
        (params)->threads = ff_fovea_threads((base)->diag.ctx);                                    \
        (params)->cpu = ff_fovea_cpu_level();                                                      \
        (params)->device = mapper_device(&(base)->mapper);                                         \
        (params)->log = ff_fovea_log_callback;                                                     \
        (params)->log_opaque = (base)->diag.ctx;                                                   \
    } while (0)

/*
 * Call it first in `init`. Initialises the FilterBase and parses the common options. Messages call
 * the input `role`, and say that frames are `action`, as in "scored".
 */
int ff_fovea_depth_init(AVFilterContext *ctx, const FilterCallbacks *callbacks, const char *role,
                        const char *action);

/* Opens the ledger, with the gate added to `params`. The first frame opens the log file. */
int ff_fovea_depth_open(DepthResults *results, FoveaLedgerParams *params);

/* Removes the metadata and SEI that an earlier run of this filter has left on a frame. */
void ff_fovea_depth_clear(const DepthResults *results, AVFrame *frame);

/* Records one value for each series, and attaches those that are not NaN to the frame. */
int ff_fovea_depth_add(DepthResults *results, AVFrame *frame, int64_t number, double seconds,
                       const double *values);

/* Returns a series' pooled value, or NaN if it has no values. */
double ff_fovea_depth_pool(const DepthResults *results, int series, FoveaPool pool);

/* Closes the log file, prints each series' pooled values, and applies the gate. */
int ff_fovea_depth_finish(DepthResults *results);

/* For FilterCallbacks. */
void ff_fovea_depth_mark_incomplete(AVFilterContext *ctx);

/* Call it first in `uninit`. Ends the run if it is still going, and frees the results. */
void ff_fovea_depth_uninit(AVFilterContext *ctx);

#endif
