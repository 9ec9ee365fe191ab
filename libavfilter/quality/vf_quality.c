/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Scores distorted videos against their reference with libfovea, and passes them on with the scores
 * as metadata.
 */
#include <float.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "quality.h"

/* Options are parsed as doubles, which represent integers exactly up to here. */
#define MAX_FRAME (INT64_C(1) << 53)

#define OFFSET(x) offsetof(QualityContext, x)

// clang-format off
static const AVOption quality_options[] = {
    { "metrics",        "metrics to compute, joined by '+', as in vmaf+psnr+ssim",                              OFFSET(metrics),               AV_OPT_TYPE_STRING,   { .str = "vmaf" }, .flags = FLAGS },
    { "model",          "VMAF models joined by '|': auto, names or JSON files (default: by SDR or HDR)",        OFFSET(model),                 AV_OPT_TYPE_STRING,   { .str = NULL }, .flags = FLAGS },
    { "log_path",       "log file for per-frame scores, or - for standard output",                              OFFSET(base.options.log_path), AV_OPT_TYPE_STRING,   { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    { "profile",        "print the time spent in each stage",                                                   OFFSET(profile),               AV_OPT_TYPE_BOOL,     { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "metric_options", "METRIC.OPTION=VALUE joined by '|', as in cambi.full_ref=1",                            OFFSET(metric_options),        AV_OPT_TYPE_STRING,   { .str = NULL }, .flags = FLAGS },
    { "start_frame",    "first reference frame to score",                                                       OFFSET(start_frame),           AV_OPT_TYPE_INT64,    { .i64 = 0 }, 0, MAX_FRAME, .flags = FLAGS },
    { "end_frame",      "first reference frame not to score, or -1 for the end",                                OFFSET(end_frame),             AV_OPT_TYPE_INT64,    { .i64 = -1 }, -1, MAX_FRAME, .flags = FLAGS },
    { "start_time",     "start of the range to score, in seconds from the reference's first frame",             OFFSET(pairing.start_time),    AV_OPT_TYPE_DOUBLE,   { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "end_time",       "end of that range in seconds (exclusive), or 0 for the end",                           OFFSET(pairing.end_time),      AV_OPT_TYPE_DOUBLE,   { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "subsample",      "score every Nth frame",                                                                OFFSET(subsample),             AV_OPT_TYPE_INT,      { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    GATE_OPTIONS("vmaf.p1>=60"),
    { "rolling",        "window of the rolling mean in the metadata, in seconds",                               OFFSET(rolling_seconds),       AV_OPT_TYPE_DOUBLE,   { .dbl = 5 }, 0, 3600, .flags = FLAGS },
    { "side_data",      "side data to attach: none, sei, roi or sei+roi",                                       OFFSET(side_data),             AV_OPT_TYPE_STRING,   { .str = "none" }, .flags = FLAGS },
    { "renditions",     "number of distorted inputs",                                                           OFFSET(nb_renditions),         AV_OPT_TYPE_INT,      { .i64 = 1 }, 1, FOVEA_MAX_RENDITIONS, .flags = FLAGS },
    { "sync",           "how to pair frames: auto (by time from each start), time or index",                    OFFSET(sync),                  AV_OPT_TYPE_STRING,   { .str = "auto" }, .flags = FLAGS },
    { "hold",           "score the previous frame where one is missing (auto: unless the frame rate is lower)", OFFSET(pairing.hold),          AV_OPT_TYPE_BOOL,     { .i64 = PAIRING_AUTO }, PAIRING_AUTO, 1, .flags = FLAGS },
    { "align",          "maximum run of dropped or added frames to follow, or 0 for no registration",           OFFSET(pairing.align),         AV_OPT_TYPE_INT,      { .i64 = PAIRING_AUTO }, PAIRING_AUTO, FOVEA_MAX_ALIGN, .flags = FLAGS, .unit = "align" },
        { "auto",       "register the videos by their content, searching as far as needed",                     0,                             AV_OPT_TYPE_CONST,    { .i64 = PAIRING_AUTO }, .flags = FLAGS, .unit = "align" },
    { "scaler",         "method for scaling to the reference, such as bicubic, lanczos or bilinear",            OFFSET(scaler),                AV_OPT_TYPE_STRING,   { .str = "bicubic" }, .flags = FLAGS },
    { "checks",         "check the pictures for problems that make the scores misleading",                      OFFSET(checks),                AV_OPT_TYPE_BOOL,     { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "output",         "video to pass through: distorted or reference",                                        OFFSET(output),                AV_OPT_TYPE_STRING,   { .str = "distorted" }, .flags = FLAGS },
    { "map",            "add distortion map outputs: none, vif, ssim, cambi or ssimulacra2",                    OFFSET(map),                   AV_OPT_TYPE_STRING,   { .str = "none" }, .flags = FLAGS },
    { "roi_share",      "fraction of the blocks that side_data=roi marks",                                      OFFSET(regions.share),         AV_OPT_TYPE_DOUBLE,   { .dbl = 0.15 }, 0, 1, .flags = FLAGS },
    { "roi_offset",     "quantiser offset of the marked blocks, as a fraction of its range",                    OFFSET(regions.offset),        AV_OPT_TYPE_RATIONAL, { .dbl = -0.1 }, -1, 1, .flags = FLAGS },
    BACKEND_OPTIONS,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(quality, QualityContext);

static int parse_options(AVFilterContext *ctx)
{
    enum {
        SEI = 1,
        REGIONS = 2
    };
    QualityContext *s = ctx->priv;
    const int side_data =
        ff_fovea_parse_enum(ctx, "side_data", s->side_data, "none,sei,roi,sei+roi");
    const int sync = ff_fovea_parse_enum(ctx, "sync", s->sync, SYNC_NAMES);
    const int output = ff_fovea_parse_enum(ctx, "output", s->output, "distorted,reference");
    const int scaler = ff_fovea_parse_enum(ctx, "scaler", s->scaler, CONVERTER_METHODS);
    const int map = ff_fovea_parse_enum(ctx, "map", s->map, "none,vif,ssim,cambi,ssimulacra2");

    if ((side_data | sync | output | scaler | map) < 0)
        return AVERROR(EINVAL);
    s->with_sei = side_data & SEI;
    s->with_regions = side_data & REGIONS;
    s->with_map = map > 0;
    s->map_metric = s->with_map ? s->map : (s->with_regions ? "vif" : NULL);
    s->on_scores = ff_quality_output_scores;
    if (s->pairing.align != PAIRING_AUTO || sync != FOVEA_SYNC_AUTO)
        s->base.diag.advice = ADVICE_LIMITED_ALIGN;
    s->pairing.sync = sync;
    s->pairing.passes_reference = output;
    s->pairing.passes_distorted = !output;
    for (char *c = (char *)s->scaler; *c; c++)
        *c = (char)av_tolower(*c);
    return 0;
}

static int has_number_pattern(const char *path)
{
    while ((path = strchr(path, '%')) && path[1] == '%')
        path += 2;
    return path && path[1] == 'd';
}

static int check_options(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    const char *log_path = s->base.options.log_path;

    if (s->nb_renditions > 1 && log_path && !has_number_pattern(log_path))
        return REJECT(ctx,
                      "Each rendition has its own log, so log_path needs a %%d for its number\n");
    if (s->with_regions && !s->pairing.passes_reference)
        return REJECT(
            ctx,
            "side_data=roi is for a second encode of the reference, and needs output=reference\n");
    if (s->pairing.end_time > 0 && s->pairing.end_time <= s->pairing.start_time)
        return REJECT(ctx, "end_time must be greater than start_time\n");
    if (!s->end_frame)
        return REJECT(ctx, "There are no frames before end_frame 0\n");
    return 0;
}

static int add_pads(AVFilterContext *ctx, int count, const char *name, int is_input)
{
    for (int i = 0; i < count; i++) {
        AVFilterPad pad = { .name = count > 1 ? av_asprintf("%s%d", name, i) : av_strdup(name),
                            .type = AVMEDIA_TYPE_VIDEO,
                            .config_props = is_input ? NULL : ff_quality_config_output };

        if (!pad.name)
            return AVERROR(ENOMEM);
        const int ret =
            is_input ? ff_append_inpad_free_name(ctx, &pad) : ff_append_outpad_free_name(ctx, &pad);

        if (ret < 0)
            return ret;
    }
    return 0;
}

static av_cold int init(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret;

    ff_quality_init(ctx);
    if ((ret = ff_fovea_options_init(ctx, &s->base.options)) < 0 ||
        (ret = parse_options(ctx)) < 0 || (ret = check_options(ctx)) < 0)
        return ret;
    if ((ret = add_pads(ctx, s->nb_renditions, "distorted", 1)) < 0 ||
        (ret = add_pads(ctx, 1, "reference", 1)) < 0 ||
        (ret = add_pads(ctx, s->nb_renditions, "default", 0)) < 0)
        return ret;
    return s->with_map ? add_pads(ctx, s->nb_renditions, "map", 0) : 0;
}

/* Each input gets its own format lists. With shared lists, FFmpeg would convert the reference. */
static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const QualityContext *s = ctx->priv;
    const int count = s->nb_renditions, passes_reference = s->pairing.passes_reference;
    int ret = ff_fovea_accept_all_formats(cfg_in[count], cfg_out, passes_reference ? count : 0);

    if (ret < 0)
        return ret;
    for (int i = 0; i < count; i++) {
        if ((ret = ff_fovea_accept_all_formats(cfg_in[i], &cfg_out[i], !passes_reference)) < 0)
            return ret;
        if (s->with_map && (ret = ff_fovea_set_format(cfg_out[count + i], AV_PIX_FMT_GRAY8)) < 0)
            return ret;
    }
    return 0;
}

const FOVEA_FILTER ff_vf_quality = {
    FOVEA_PUBLIC(name) = "quality",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Score videos against their reference (VMAF and others)."),
    FOVEA_PUBLIC(priv_class) = &quality_class,
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_DYNAMIC_OUTPUTS |
                          AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_METADATA_ONLY,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(QualityContext),
    .init = init,
    .uninit = ff_quality_uninit,
    .activate = ff_fovea_activate,
    FILTER_QUERY_FUNC2(query_formats),
};
