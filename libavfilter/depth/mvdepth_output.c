/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the mvdepth filter's output frames, and records their values. */
#include <math.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/bswap.h"
#include "libavutil/mem.h"

#include "depth_frames.h"
#include "mvdepth.h"

enum {
    MIN,
    MAX,
    MEAN,
    P1,
    P99,
    VALID,
    NB_SERIES
};

int ff_mvdepth_open_results(AVFilterContext *ctx)
{
    static const char *const names[NB_SERIES + 1] = { "min", "max", "mean", "p1", "p99", "valid" };
    MvDepthContext *s = ctx->priv;
    const FoveaMultiviewInfo *info = fovea_multiview_info(s->multiview);
    FoveaLedgerParams params = { FOVEA_LEDGER_PARAMS_INIT,     .series = names,
                                 .lead_series = VALID,         .width = ctx->outputs[0]->w,
                                 .height = ctx->outputs[0]->h, .backend = info->backend,
                                 .device = info->device };

    s->results.inputs[0] = ff_fovea_describe_link(ctx->inputs[0], "input");
    return ff_fovea_depth_open(&s->results, &params);
}

/* Marks all pixels as unknown: NaN in floats other than confidence, and otherwise 0. */
static void draw_unknown(const MvDepthContext *s, const AVFrame *frame)
{
    const int use_nan = av_pix_fmt_desc_get(frame->format)->flags & AV_PIX_FMT_FLAG_FLOAT &&
                        s->output != FOVEA_MULTIVIEW_CONFIDENCE;

    for (int i = 0; frame->data[i]; i++) {
        memset(frame->data[i], 0, (size_t)frame->height * frame->linesize[i]);
        for (int y = 0; use_nan && y < frame->height; y++)
            for (int x = 0; x < frame->width; x++)
                ((float *)(frame->data[i] + y * frame->linesize[i]))[x] = NAN;
    }
}

static void swap_bytes(const AVFrame *frame)
{
    for (int y = 0; y < frame->height; y++) {
        uint16_t *row = (uint16_t *)(frame->data[0] + y * frame->linesize[0]);

        for (int x = 0; x < frame->width; x++)
            row[x] = av_bswap16(row[x]);
    }
}

static int draw_map(MvDepthContext *s, int view, const FoveaDepthMap *map, const AVFrame *frame)
{
    const AVComponentDescriptor *components = av_pix_fmt_desc_get(frame->format)->comp;
    FoveaMultiviewDrawing drawing = { FOVEA_MULTIVIEW_DRAWING_INIT, .output = s->output,
                                      .scale = s->scale };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(drawing.data); i++) {
        drawing.data[i] = frame->data[components[i].plane];
        drawing.stride[i] = frame->linesize[components[i].plane];
    }
    const int out_of_range = fovea_multiview_draw(s->multiview, view, map, &drawing);

    if (out_of_range < 0)
        return ff_fovea_error(out_of_range);
    if (frame->format == av_pix_fmt_swap_endianness(AV_PIX_FMT_GRAY16))
        swap_bytes(frame);
    s->out_of_range_pixels += out_of_range;
    return 0;
}

/* Computes and measures a view's map, and draws it unless the output is the source. */
static int process_view(MvDepthContext *s, int view, const AVFrame *frame, double *valid,
                        FoveaRange *range)
{
    FoveaDepthMap map = { NULL, NULL };
    int ret;

    if ((ret = ff_mvdepth_solve(s, view, &map)) < 0)
        goto end;
    if ((ret = ff_fovea_error(fovea_multiview_measure(s->multiview, view, &map, valid, range))) < 0)
        goto end;
    if (s->output != OUTPUT_SOURCE)
        ret = draw_map(s, view, &map, frame);

end:
    av_free(map.depth);
    return ret;
}

static int fill_frame(AVFilterContext *ctx, int view, AVFrame *frame)
{
    MvDepthContext *s = ctx->priv;
    const double seconds =
        ((double)frame->pts - (double)s->first_pts) * av_q2d(ctx->inputs[0]->time_base);
    FoveaRange range = { NAN, NAN, NAN, NAN, NAN };
    double valid = 0;
    int ret;

    if (s->output != OUTPUT_SOURCE) {
        const int is_for_viewing =
            s->output > FOVEA_MULTIVIEW_RANGE && s->output != FOVEA_MULTIVIEW_NORMAL;

        ff_fovea_diagnose_lossy_output(&s->base.diag, ctx->outputs[0], frame->width, frame->height,
                                       is_for_viewing);
        if (view < 0)
            draw_unknown(s, frame);
    }
    if (view >= 0 && (ret = process_view(s, view, frame, &valid, &range)) < 0)
        return ret;
    const double values[NB_SERIES] = {
        range.min, range.max, range.mean, range.p1, range.p99, valid
    };

    return ff_fovea_depth_add(&s->results, frame, s->results.nb_frames, seconds, values);
}

int ff_mvdepth_send(AVFilterContext *ctx, AVFrame *in, int view)
{
    const MvDepthContext *s = ctx->priv;
    AVFrame *out = in;

    if (s->output != OUTPUT_SOURCE) {
        out = ff_fovea_depth_alloc_frame(ctx->outputs[0], in, map_size(s, in->width),
                                         map_size(s, in->height));
        av_frame_free(&in);
        if (!out)
            return AVERROR(ENOMEM);
    }
    const int ret = fill_frame(ctx, view, out);

    if (ret < 0) {
        av_frame_free(&out);
        return ret;
    }
    return ff_filter_frame(ctx->outputs[0], out);
}

int ff_mvdepth_finish(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;

    if (s->results.nb_frames) {
        const FoveaMultiviewInfo *info = fovea_multiview_info(s->multiview);

        s->results.inputs[0].frames = s->frames;
        ff_fovea_diagnose_out_of_range(&s->base.diag, s->out_of_range_pixels, s->scale);
        ff_fovea_log_run(&s->base.diag, 0, "Made", s->results.nb_frames, "maps", info->backend,
                         info->device, info->cpu, info->threads);
        fovea_multiview_log_profile(s->multiview);
    }
    return ff_fovea_depth_finish(&s->results);
}
