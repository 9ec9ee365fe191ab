/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavfilter/filters.h"

#include "exit_status.h"
#include "life_cycle.h"

typedef struct ContextHead {
    const AVClass *class;
    LifeCycle life;
} ContextHead;

static LifeCycle *life_cycle_of(const AVFilterContext *ctx)
{
    return &((ContextHead *)ctx->priv)->life;
}

static void abort_run(AVFilterContext *ctx)
{
    LifeCycle *life = life_cycle_of(ctx);

    life->has_ended = 1;
    life->callbacks->mark_incomplete(ctx);
    ff_fovea_fail_at_exit(0);
}

int ff_fovea_activate(AVFilterContext *ctx)
{
    const LifeCycle *life = life_cycle_of(ctx);

    if (life->has_ended)
        return FFERROR_NOT_READY;
    const int ret = life->callbacks->advance(ctx);

    if (ret < 0 && ret != FFERROR_NOT_READY)
        abort_run(ctx);
    return ret;
}

void ff_fovea_end_run(AVFilterContext *ctx)
{
    const LifeCycle *life = life_cycle_of(ctx);

    if (life->is_configured && !life->has_ended && life->callbacks->finish(ctx) < 0)
        abort_run(ctx);
}

int ff_fovea_abandon(AVFilterContext *ctx)
{
    if (((const FOVEA_FILTER *)ctx->filter)->activate != ff_fovea_activate)
        return 0;
    const LifeCycle *life = life_cycle_of(ctx);
    const FilterCallbacks *callbacks = life->callbacks;

    if (callbacks->can_restart && callbacks->can_restart(ctx))
        return 0;
    if (life->has_ended)
        return 1;
    abort_run(ctx);
    if (callbacks->flush_log)
        callbacks->flush_log(ctx);
    DIAGNOSE(life->diag, FOVEA_DIAGNOSTIC_RUN_ABANDONED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO);
    return 1;
}

int ff_fovea_pull_frame(AVFilterContext *ctx, int (*take)(AVFilterContext *ctx, AVFrame *frame),
                        int (*end)(AVFilterContext *ctx))
{
    AVFilterLink *inlink = ctx->inputs[0], *outlink = ctx->outputs[0];
    AVFrame *frame = NULL;
    int ret = ff_inlink_consume_frame(inlink, &frame), status = 0;
    int64_t pts = 0;

    if (ret) {
        ff_filter_set_ready(ctx, 100);
        return ret < 0 ? ret : take(ctx, frame);
    }
    if (ff_inlink_acknowledge_status(inlink, &status, &pts)) {
        if ((ret = end(ctx)) >= 0)
            ff_outlink_set_status(outlink, status, pts);
    } else if (ff_outlink_frame_wanted(outlink)) {
        ff_inlink_request_frame(inlink);
    }
    return ret;
}
