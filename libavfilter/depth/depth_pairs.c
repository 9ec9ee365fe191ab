/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth_pairs.h"

static int on_eof(AVFilterContext *ctx, const Pairing *p, int64_t end_pts)
{
    const FilterBase *base = ctx->priv;
    const int is_pair = ctx->nb_inputs > 1;

    if (!p->reference.frames || (is_pair && !p->inputs->input.frames))
        return REJECT(ctx, "Nothing to match: the %s video has no frames\n",
                      base->diag.roles[p->reference.frames ? FOVEA_DISTORTED : FOVEA_REFERENCE]);
    const int ret = base->callbacks->finish(ctx);

    if (ret < 0)
        return ret;
    /* The maps end with the second video if that is shorter. */
    const int ends_early = is_pair && !p->passes_reference && p->inputs->stats->past_end;

    ff_outlink_set_status(ctx->outputs[0], AVERROR_EOF,
                          ends_early ? end_pts : p->reference.end_pts);
    return 0;
}

int ff_fovea_pull_pair(AVFilterContext *ctx, Pairing *pairing,
                       int (*process)(AVFilterContext *ctx, const FoveaPairingStep *step),
                       int64_t end_pts)
{
    const FoveaPairingStep *step = NULL;
    const int ret = ff_fovea_pairing_next(pairing, 0, &step);

    if (ret == AVERROR_EOF)
        return on_eof(ctx, pairing, end_pts);
    if (ret == AVERROR(EAGAIN)) {
        if (ff_outlink_frame_wanted(ctx->outputs[0]))
            ff_fovea_pairing_request(pairing);
        return 0;
    }
    if (ret < 0)
        return ret;
    ff_fovea_pairing_free_first_frames(pairing);
    ff_filter_set_ready(ctx, 100);
    return step->reference ? process(ctx, step) : 0;
}

int ff_fovea_depth_count_pairs(DepthResults *results, const Pairing *pairing)
{
    const FoveaPairingStats *stats = pairing->inputs ? pairing->inputs->stats : NULL;
    Diagnostics *diag = &results->base->diag;

    if (!stats || (!results->nb_frames && !stats->steps))
        return 0;
    if (!results->nb_frames) {
        ff_fovea_log(diag, 0, AV_LOG_ERROR,
                     "Nothing was matched: the views have no time in common. The %s view starts "
                     "at %.3f s and the %s at %.3f s",
                     diag->roles[FOVEA_REFERENCE], stats->starts[FOVEA_REFERENCE],
                     diag->roles[FOVEA_DISTORTED], stats->starts[FOVEA_DISTORTED]);
        return AVERROR(EINVAL);
    }
    if (diag->ctx->nb_inputs > 1) {
        ff_fovea_pairing_diagnose(pairing, 0, 1, diag);
        fovea_ledger_count_unmatched(results->ledger, stats->missing, stats->extra);
    }
    results->inputs[0].frames = stats->added[FOVEA_REFERENCE];
    results->inputs[1].frames = stats->added[FOVEA_DISTORTED];
    return 0;
}
