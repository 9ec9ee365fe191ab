/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The life cycle of every filter that has results. A run ends in one of three ways:
 *
 * - finished: the inputs have ended, or the graph is freed. The logs are completed, the summary is
 *   printed and the gate is applied.
 * - aborted: an error occurred. There is no summary, and no log shows a passed gate.
 * - abandoned: ffmpeg is about to reconfigure the graph. This aborts the run, and logs why.
 */
#ifndef AVFILTER_FOVEA_COMMON_LIFE_CYCLE_H
#define AVFILTER_FOVEA_COMMON_LIFE_CYCLE_H

#include "diagnostics.h"

typedef struct FilterCallbacks {
    /* The filter's part of `activate`. It is called until the run has ended. */
    int (*advance)(AVFilterContext *ctx);
    /* Processes the frames that are still queued, and reports. */
    int (*finish)(AVFilterContext *ctx);
    /* Makes the gate fail in the logs. */
    void (*mark_incomplete)(AVFilterContext *ctx);
    /* Optional: whether a new instance could take over in mid-stream with no loss. */
    int (*can_restart)(AVFilterContext *ctx);
    /* Optional: logs the rows that are still queued when the run is abandoned. */
    void (*flush_log)(AVFilterContext *ctx);
} FilterCallbacks;

/* A filter's private context starts with its AVClass pointer, followed by this. */
typedef struct LifeCycle {
    const FilterCallbacks *callbacks;
    Diagnostics *diag;
    int is_configured; /* 0 in the graph that ffmpeg builds only to count the inputs */
    int has_ended;
} LifeCycle;

/* The `activate` of each such filter. An error aborts the run. */
int ff_fovea_activate(AVFilterContext *ctx);

/* Call it first in `uninit`: under -frames:v or -shortest, a filter never sees its inputs end. */
void ff_fovea_end_run(AVFilterContext *ctx);

/* Takes any filter. Returns whether it is one of ours whose results a restart would split. */
int ff_fovea_abandon(AVFilterContext *ctx);

/*
 * An `advance` for a filter with one input and one output. It passes the next frame to `take`,
 * calls `end` at the end of the input, or requests a frame.
 */
int ff_fovea_pull_frame(AVFilterContext *ctx, int (*take)(AVFilterContext *ctx, AVFrame *frame),
                        int (*end)(AVFilterContext *ctx));

#endif
