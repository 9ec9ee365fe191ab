/* A depth filter's values for each frame: as metadata and SEI, in a log, pooled, and against a
 * gate. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_RESULTS_H

#include "../common/gate_options.h"
#include "../common/diagnostics.h"

#define ACCOUNT_MAX_SERIES 16
#define ACCOUNT_MAX_INPUTS 2

typedef struct Account {
    /* Options: */
    char *log_path, *log_fmt;
    GateOptions gates;
    int with_sei;

    Notes notes;
    FoveaReportInput inputs[ACCOUNT_MAX_INPUTS]; /* those that have a role go into the log */
    FoveaLedger *ledger;
    FoveaReport *report;
    char *prefix, *keys[ACCOUNT_MAX_SERIES]; /* in the metadata */
    int nb_series;
    int64_t rows;
    int is_concluded;
} Account;

/* The filters' contexts start so, for what the program asks of them: see host.h. */
typedef struct AccountContext {
    const AVClass *class;
    Account account;
} AccountContext;

/* Fills in the gate and the callback. The log is not touched until the first row. */
int ff_fovea_account_open(Account *a, FoveaLedgerParams *params);

/* Takes off a frame what an earlier run of this filter has left. */
void ff_fovea_account_clear(const Account *a, AVFrame *frame);

/* Records a row, and labels the frame with those of its values that are not NaN. */
int ff_fovea_account_add(Account *a, AVFrame *frame, int64_t number, double seconds,
                         const double *values);

/* NaN if the series has no value. */
double ff_fovea_account_pool(const Account *a, int series, FoveaPool pool);

/* Prints a line such as "Matched 5 pairs", and where that was done. `device` is NULL on the CPU. */
void ff_fovea_account_say_run(const Account *a, const char *verb, const char *things,
                              FoveaBackend backend, const char *device, FoveaCpuLevel cpu,
                              int threads);

/* Completes the log, prints each series' pools, and applies the gate. */
int ff_fovea_account_conclude(Account *a);

/* For a run that has failed: it gets no summary, and its log no passed gate. */
void ff_fovea_account_give_up(Account *a);

/* A filter's `activate`: it calls `advance` until the account is concluded, and gives up after an
 * error. */
int ff_fovea_account_activate(AVFilterContext *ctx, int (*advance)(AVFilterContext *ctx));

/* For a filter with one input and one output: hands on the next frame, asks for one, or concludes.
 */
int ff_fovea_account_pull(AVFilterContext *ctx, int (*take)(AVFilterContext *ctx, AVFrame *frame),
                          int (*end)(AVFilterContext *ctx));

void ff_fovea_account_uninit(Account *a);

#endif
