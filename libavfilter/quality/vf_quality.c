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

/* Options are parsed as doubles, which hold whole numbers up to here. */
#define MAX_FRAME (INT64_C(1) << 53)

#define OFFSET(x) offsetof(QualityContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption quality_options[] = {
    { "metrics",        "metrics joined by '+', as in vmaf+psnr+ssim",                          OFFSET(metrics),        AV_OPT_TYPE_STRING, { .str = "vmaf" }, .flags = FLAGS },
    { "model",          "VMAF models joined by '|': names or JSON files (default vmaf_v0.6.1)", OFFSET(model),          AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "log_path",       "file for each frame's scores, or - for standard output",               OFFSET(log_path),       AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "log_fmt",        "json, xml, csv, sub or jsonl (default: by the extension, or json)",    OFFSET(log_fmt),        AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "profile",        "print the time spent in each stage",                                   OFFSET(profile),        AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "metric_options", "METRIC.OPTION=VALUE joined by '|', as in cambi.full_ref=1",            OFFSET(metric_options), AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "start_frame",    "first reference frame to score",                                       OFFSET(start_frame),    AV_OPT_TYPE_INT64,  { .i64 = 0 }, 0, MAX_FRAME, .flags = FLAGS },
    { "end_frame",      "first reference frame not to score, or -1 for the end",                OFFSET(end_frame),      AV_OPT_TYPE_INT64,  { .i64 = -1 }, -1, MAX_FRAME, .flags = FLAGS },
    { "start_time",     "score the reference from this many seconds after its first frame",     OFFSET(pairing.start_time), AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "end_time",       "and up to this many, excluded; or 0 for the end",                      OFFSET(pairing.end_time), AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "subsample",      "score one frame in so many",                                           OFFSET(subsample),      AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "gate",           "conditions joined by '|' that fail the run, as in vmaf.p1>=60",        OFFSET(gates.gate),           AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "allow",          "defects that do not fail the gate, joined by '|'; or all",             OFFSET(gates.allow),           AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "rolling",        "seconds in the metadata's rolling mean",                               OFFSET(rolling_seconds), AV_OPT_TYPE_DOUBLE, { .dbl = 5 }, 0, 3600, .flags = FLAGS },
    { "side_data",      "none; or sei, roi or sei+roi to attach those",                         OFFSET(side_data),      AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "renditions",     "number of distorted inputs",                                           OFFSET(renditions),     AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, FOVEA_MAX_RENDITIONS, .flags = FLAGS },
    { "sync",           "pair frames by: auto (time from each start), time or index",           OFFSET(sync),           AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "hold",           "score the frame still on screen in a gap; auto: not at a lower rate",  OFFSET(pairing.hold),   AV_OPT_TYPE_BOOL,   { .i64 = PAIRING_AUTO }, PAIRING_AUTO, 1, .flags = FLAGS },
    { "align",          "follow up to so many lost or added frames in a row; 0: no registration", OFFSET(pairing.align), AV_OPT_TYPE_INT,  { .i64 = PAIRING_AUTO }, PAIRING_AUTO, FOVEA_MAX_ALIGN, .flags = FLAGS, .unit = "align" },
        { "auto",       "register the videos by their pictures, searching as far as is needed", 0,                      AV_OPT_TYPE_CONST,  { .i64 = PAIRING_AUTO }, .flags = FLAGS, .unit = "align" },
    { "scaler",         "how to scale to the reference: bicubic, lanczos, bilinear and others", OFFSET(scaler),         AV_OPT_TYPE_STRING, { .str = "bicubic" }, .flags = FLAGS },
    { "checks",         "look at the pictures for signs that the scores mislead",               OFFSET(checks),         AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "output",         "the video that passes through: distorted or reference",                OFFSET(output),         AV_OPT_TYPE_STRING, { .str = "distorted" }, .flags = FLAGS },
    { "map",            "none; or vif, ssim, cambi or ssimulacra2 for outputs of its damage",   OFFSET(map),            AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "roi_share",      "share of the blocks that side_data=roi marks",                         OFFSET(regions.share),  AV_OPT_TYPE_DOUBLE, { .dbl = 0.15 }, 0, 1, .flags = FLAGS },
    { "roi_offset",     "their quantiser's offset, as a share of its range",                    OFFSET(regions.offset), AV_OPT_TYPE_RATIONAL, { .dbl = -0.1 }, -1, 1, .flags = FLAGS },
    { "backend",        "auto (where the frames are), cpu, cuda, vulkan or opencl",             OFFSET(backend_name),   AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "device",         "the back end's device, as 'fovea doctor' numbers them, or -1 for any", OFFSET(device),         AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(quality, QualityContext, gates);

/* ---- Setting up ---- */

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
    const int backend = ff_fovea_parse_enum(ctx, "backend", s->backend_name, BACKEND_NAMES);

    if ((side_data | sync | output | scaler | map | backend) < 0)
        return AVERROR(EINVAL);
    s->with_sei = side_data & SEI;
    s->with_regions = side_data & REGIONS;
    s->with_map = map > 0;
    s->scored_map = s->with_map ? s->map : (s->with_regions ? "vif" : NULL);
    s->scoring.deliver = ff_quality_output_deliver;
    if (s->pairing.align != PAIRING_AUTO || sync != FOVEA_SYNC_AUTO)
        s->scoring.diag.advice = ADVICE_LIMITED_ALIGN;
    s->backend = BACKEND_AUTO + backend;
    s->pairing.sync = sync;
    s->pairing.passes_reference = output;
    s->pairing.passes_distorted = !output;
    for (char *c = (char *)s->scaler; *c; c++)
        *c = (char)av_tolower(*c);
    return 0;
}

static int names_the_rendition(const char *path)
{
    while ((path = strchr(path, '%')) && path[1] == '%')
        path += 2;
    return path && path[1] == 'd';
}

static const char *conflict_of(const QualityContext *s)
{
    if (s->log_fmt && !s->log_path)
        return "log_fmt is set but log_path is not";
    if (s->renditions > 1 && s->log_path && !names_the_rendition(s->log_path))
        return "Each rendition has a log of its own, so log_path needs a %d for its number";
    if (s->with_regions && !s->pairing.passes_reference)
        return "side_data=roi is for a second encode of the reference, and needs output=reference";
    if (s->device >= 0 && s->backend <= FOVEA_BACKEND_CPU)
        return "device is set, but backend does not name a GPU's";
    if (s->pairing.end_time > 0 && s->pairing.end_time <= s->pairing.start_time)
        return "end_time must lie after start_time";
    return s->end_frame ? NULL : "There are no frames before end_frame 0";
}

static int add_pads(AVFilterContext *ctx, int count, const char *name, int is_input)
{
    int ret = 0;

    for (int i = 0; i < count && ret >= 0; i++) {
        AVFilterPad pad = { .name = count > 1 ? av_asprintf("%s%d", name, i) : av_strdup(name),
                            .type = AVMEDIA_TYPE_VIDEO,
                            .config_props = is_input ? NULL : ff_quality_config_output };

        if (!pad.name)
            return AVERROR(ENOMEM);
        ret =
            is_input ? ff_append_inpad_free_name(ctx, &pad) : ff_append_outpad_free_name(ctx, &pad);
    }
    return ret;
}

static av_cold int init(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret = parse_options(ctx);

    if (ret < 0)
        return ret;
    if (conflict_of(s)) {
        av_log(ctx, AV_LOG_ERROR, "%s\n", conflict_of(s));
        return AVERROR(EINVAL);
    }
    if ((ret = ff_quality_init(ctx)) < 0 ||
        (ret = add_pads(ctx, s->renditions, "distorted", 1)) < 0 ||
        (ret = add_pads(ctx, 1, "reference", 1)) < 0 ||
        (ret = add_pads(ctx, s->renditions, "default", 0)) < 0)
        return ret;
    return add_pads(ctx, s->with_map ? s->renditions : 0, "map", 0);
}

/* Each input has lists of its own. With common ones, FFmpeg would convert the reference. */
static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const QualityContext *s = ctx->priv;
    const int passes_reference = s->pairing.passes_reference;
    int ret = ff_fovea_accept_all_formats(cfg_in[s->renditions], cfg_out,
                                          passes_reference ? s->renditions : 0);

    for (int r = 0; r < s->renditions && ret >= 0; r++) {
        ret = ff_fovea_accept_all_formats(cfg_in[r], &cfg_out[r], !passes_reference);
        if (ret >= 0 && s->with_map)
            ret = ff_fovea_set_format(cfg_out[s->renditions + r], AV_PIX_FMT_GRAY8);
    }
    return ret;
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
