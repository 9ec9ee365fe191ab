/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavfilter/filters.h"

#include "exit_status.h"
#include "life_cycle.h"

void ff_fovea_base_init(AVFilterContext *ctx, const FilterCallbacks *callbacks)
{
    FilterBase *base = ctx->priv;

    base->callbacks = callbacks;
    base->diag.ctx = ctx;
    base->mapper.diag = &base->diag;
}

void ff_fovea_base_uninit(FilterBase *base)
{
    ff_fovea_mapper_uninit(&base->mapper);
    ff_fovea_diagnostics_uninit(&base->diag);
    ff_fovea_options_uninit(&base->options);
}

static void abort_run(AVFilterContext *ctx)
{
    FilterBase *base = ctx->priv;

    base->has_ended = 1;
    base->callbacks->mark_incomplete(ctx);
    ff_fovea_fail_at_exit(0);
}

int ff_fovea_activate(AVFilterContext *ctx)
{
    const FilterBase *base = ctx->priv;

    if (base->has_ended)
        return FFERROR_NOT_READY;
    const int ret = base->callbacks->activate(ctx);

    if (ret < 0 && ret != FFERROR_NOT_READY)
        abort_run(ctx);
    return ret;
}

void ff_fovea_end_run(AVFilterContext *ctx)
{
    const FilterBase *base = ctx->priv;

    if (base->is_configured && !base->has_ended && base->callbacks->finish(ctx) < 0)
        abort_run(ctx);
}

int ff_fovea_is_own_filter(const AVFilterContext *ctx)
{
    return ((const FOVEA_FILTER *)ctx->filter)->activate == ff_fovea_activate;
}

int ff_fovea_abandon(AVFilterContext *ctx)
{
    if (!ff_fovea_is_own_filter(ctx))
        return 0;
    FilterBase *base = ctx->priv;
    const FilterCallbacks *callbacks = base->callbacks;

    if (callbacks->can_restart && callbacks->can_restart(ctx))
        return 0;
    if (base->has_ended)
        return 1;
    abort_run(ctx);
    if (callbacks->flush_log)
        callbacks->flush_log(ctx);
    DIAGNOSE(&base->diag, FOVEA_DIAGNOSTIC_RUN_ABANDONED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO);
    return 1;
}

int ff_fovea_forward_eof_back(AVFilterContext *ctx)
{
    for (unsigned i = 0; i < ctx->nb_outputs; i++)
        if (!ff_outlink_get_status(ctx->outputs[i]))
            return 0;
    for (unsigned i = 0; i < ctx->nb_inputs; i++)
        ff_inlink_set_status(ctx->inputs[i], AVERROR_EOF);
    return 1;
}

int ff_fovea_pull_frame(AVFilterContext *ctx,
                        int (*filter_frame)(AVFilterContext *ctx, AVFrame *frame),
                        int (*on_eof)(AVFilterContext *ctx))
{
    AVFilterLink *inlink = ctx->inputs[0], *outlink = ctx->outputs[0];
    AVFrame *frame = NULL;
    int ret = ff_inlink_consume_frame(inlink, &frame), status = 0;
    int64_t pts = 0;

    if (ret < 0)
        return ret;
    if (ret > 0) {
        ff_filter_set_ready(ctx, 100);
        return filter_frame(ctx, frame);
    }
    if (ff_inlink_acknowledge_status(inlink, &status, &pts)) {
        if ((ret = on_eof(ctx)) < 0)
            return ret;
        ff_outlink_set_status(outlink, status, pts);
    } else if (ff_outlink_frame_wanted(outlink)) {
        ff_inlink_request_frame(inlink);
    }
    return 0;
}
