/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The common state and life cycle of every filter that has results. A run ends in one of three
 * ways:
 *
 * - finished: the inputs have ended, or the graph is freed. The logs are completed, the summary is
 *   printed and the gate is applied.
 * - aborted: an error occurred. There is no summary, and no log shows a passed gate.
 * - abandoned: ffmpeg is about to reconfigure the graph. This aborts the run, and logs why.
 */
#ifndef AVFILTER_FOVEA_COMMON_LIFE_CYCLE_H
#define AVFILTER_FOVEA_COMMON_LIFE_CYCLE_H

#include "frame_mapper.h"
#include "options.h"

typedef struct FilterCallbacks {
    /* The filter's part of `activate`. It is called until the run has ended. */
    int (*activate)(AVFilterContext *ctx);
    /* Processes the frames that are still queued, and reports the results. */
    int (*finish)(AVFilterContext *ctx);
    /* Makes the gate fail in the logs. */
    void (*mark_incomplete)(AVFilterContext *ctx);
    /* Optional: whether a new instance could take over in mid-stream with no loss. */
    int (*can_restart)(AVFilterContext *ctx);
    /* Optional: logs the frames that are still queued when the run is abandoned. */
    void (*flush_log)(AVFilterContext *ctx);
} FilterCallbacks;

/* The first member of each such filter's private context. */
typedef struct FilterBase {
    const AVClass *class;
    const FilterCallbacks *callbacks;
    CommonOptions options;
    Diagnostics diag;
    FrameMapper mapper;
    int is_configured; /* 0 in the graph that ffmpeg builds only to count the inputs */
    int has_ended;
} FilterBase;

/* Call it first in `init`. The filter then sets the roles and the action in `diag`. */
void ff_fovea_base_init(AVFilterContext *ctx, const FilterCallbacks *callbacks);

/* Call it in `uninit`, after closing everything that uses the device or the diagnostics. */
void ff_fovea_base_uninit(FilterBase *base);

/* Selects the device that the options and the inputs ask for. The links must be configured. */
static inline int ff_fovea_select_device(FilterBase *base)
{
    return ff_fovea_mapper_select_device(&base->mapper, base->options.backend,
                                         base->options.device);
}

/* The `activate` of each such filter. An error aborts the run. */
int ff_fovea_activate(AVFilterContext *ctx);

/* Call it first in `uninit`: under -frames:v or -shortest, a filter never sees its inputs end. */
void ff_fovea_end_run(AVFilterContext *ctx);

/*
 * Abandons the run if a restart would split its results, and returns whether that is so. Returns 0
 * for FFmpeg's own filters.
 */
int ff_fovea_abandon(AVFilterContext *ctx);

/* If all outputs are closed, closes the inputs too and returns 1. */
int ff_fovea_forward_eof_back(AVFilterContext *ctx);

/*
 * Activates a filter with one input and one output: passes the next frame to `filter_frame`, which
 * takes ownership of it, or calls `on_eof` at the end of the input, or requests a frame.
 */
int ff_fovea_pull_frame(AVFilterContext *ctx,
                        int (*filter_frame)(AVFilterContext *ctx, AVFrame *frame),
                        int (*on_eof)(AVFilterContext *ctx));

int ff_fovea_is_own_filter(const AVFilterContext *ctx);

#endif
