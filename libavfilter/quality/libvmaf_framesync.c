/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* With ts_sync_mode, the libvmaf filter pairs frames by timestamp, with FFmpeg's framesync. */
#include <math.h>

#include "libvmaf.h"

/*
 * Counts the pairs whose frames are over half a frame apart. Rounded timestamps, different start
 * times and different lengths all cause this.
 */
static void count_pair(LibvmafContext *s, const AVFrame *reference)
{
    AVFilterLink *link = s->fs.parent->inputs[INPUT_REFERENCE];
    const AVRational rate = ff_filter_link(link)->frame_rate;
    const double distance =
        fabs((double)s->fs.in[INPUT_DISTORTED].pts - (double)s->fs.in[INPUT_REFERENCE].pts) *
        av_q2d(s->fs.time_base);
    const double duration = reference->duration > 0
                                ? (double)reference->duration * av_q2d(link->time_base)
                                : (rate.num > 0 ? av_q2d(av_inv_q(rate)) : 0);

    if (distance > duration * 0.51)
        fovea_count_frame(&s->nb_mistimed, &s->mistimed_range, s->nb_pairs);
    s->nb_pairs++;
}

/* Two NULLs end the videos. */
static int score_pair(AVFilterContext *ctx, const AVFrame *distorted, const AVFrame *reference)
{
    LibvmafContext *s = ctx->priv;
    int ret = ff_fovea_pairing_push(&s->quality.pairing, distorted, reference);

    while (ret >= 0)
        ret = ff_quality_step(ctx);
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

static int process_frame(FFFrameSync *fs)
{
    AVFilterContext *ctx = fs->parent;
    AVFrame *distorted = NULL, *reference = NULL;
    int ret;

    if ((ret = ff_framesync_dualinput_get(fs, &distorted, &reference)) < 0)
        goto fail;
    /* That call omits the reference where `enable` is off, but the motion feature needs it. */
    if ((ret = ff_framesync_get_frame(fs, INPUT_REFERENCE, &reference, 0)) < 0)
        goto fail;
    if (reference) {
        const int64_t pts = reference->pts;

        count_pair(ctx->priv, reference);
        reference->pts =
            av_rescale_q(fs->pts, fs->time_base, ctx->inputs[INPUT_REFERENCE]->time_base);
        ret = score_pair(ctx, distorted, reference);
        reference->pts = pts;
        if (ret < 0)
            goto fail;
    }
    return ff_filter_frame(ctx->outputs[0], distorted);

fail:
    av_frame_free(&distorted);
    return ret;
}

static int activate(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    const int ret = ff_framesync_activate(&s->fs);

    if (ret < 0 || !s->fs.eof)
        return ret;
    return score_pair(ctx, NULL, NULL);
}

int ff_libvmaf_configure_framesync(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    const int ret = ff_framesync_init_dualinput(&s->fs, ctx);

    if (ret < 0)
        return ret;
    s->fs.on_event = process_frame;
    s->quality.activate = activate;
    return ff_framesync_configure(&s->fs);
}
