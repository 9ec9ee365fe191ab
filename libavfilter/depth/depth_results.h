/* A depth filter's values for each frame: as metadata and SEI, in a log, pooled, and against a
 * gate. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H

#include "../common/diagnostics.h"
#include "../common/gate_options.h"

#define DEPTH_MAX_SERIES 16
#define DEPTH_MAX_INPUTS 2

typedef struct DepthResults {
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
    int is_finished;
} DepthResults;

/* The filters' contexts start so, for what the program asks of them: see host.h. */
typedef struct DepthContext {
    const AVClass *class;
    DepthResults results;
} DepthContext;

/* Fills in the gate and the callback. The log is not touched until the first row. */
int ff_fovea_depth_open(DepthResults *a, FoveaLedgerParams *params);

/* Takes off a frame what an earlier run of this filter has left. */
void ff_fovea_depth_clear(const DepthResults *a, AVFrame *frame);

/* Records a row, and labels the frame with those of its values that are not NaN. */
int ff_fovea_depth_add(DepthResults *a, AVFrame *frame, int64_t number, double seconds,
                       const double *values);

/* NaN if the series has no value. */
double ff_fovea_depth_pool(const DepthResults *a, int series, FoveaPool pool);

/* Prints a line such as "Matched 5 pairs", and where that was done. `device` is NULL on the CPU. */
void ff_fovea_depth_log_run(const DepthResults *a, const char *verb, const char *things,
                            FoveaBackend backend, const char *device, FoveaCpuLevel cpu,
                            int threads);

/* Completes the log, prints each series' pools, and applies the gate. */
int ff_fovea_depth_finish(DepthResults *a);

/* For a run that has failed: it gets no summary, and its log no passed gate. */
void ff_fovea_depth_abort(DepthResults *a);

/* A filter's `activate`: it calls `advance` until the account is concluded, and gives up after an
 * error. */
int ff_fovea_depth_activate(AVFilterContext *ctx, int (*advance)(AVFilterContext *ctx));

/* For a filter with one input and one output: hands on the next frame, asks for one, or concludes.
 */
int ff_fovea_depth_pull(AVFilterContext *ctx, int (*take)(AVFilterContext *ctx, AVFrame *frame),
                        int (*end)(AVFilterContext *ctx));

void ff_fovea_depth_uninit(DepthResults *a);

#endif
