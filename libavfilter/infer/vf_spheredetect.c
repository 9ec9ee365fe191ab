/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Detects calibration spheres, or other objects, with a learned model.
 */
#include <inttypes.h>
#include <math.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/detection_bbox.h"

#include "infer_filter.h"

typedef struct SphereDetectContext {
    InferContext common;
    char *classes, *json_path, *json_format_name, *scene_path;

    FoveaSphereFormat json_format;
    FoveaSphereFile *json;
    FoveaScene *scene;
    int has_unnamed_frames;
    int64_t missed; /* frames without a detection */
    FoveaFrameRange missed_frames;
} SphereDetectContext;

#define OWN_OFFSET(x) offsetof(SphereDetectContext, x)

// clang-format off
static const AVOption spheredetect_options[] = {
    MODEL_OPTIONS,
    { "classes",        "names or numbers of the classes to detect, joined by '|', or all (default: spheres and balls)", OWN_OFFSET(classes),           AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "threshold",      "score above which a box is kept, or 0 for the model's usual one",                               OFFSET(params.threshold),      AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, 1, .flags = FLAGS },
    { "iou",            "intersection over union above which the weaker of two boxes is dropped",                        OFFSET(params.iou),            AV_OPT_TYPE_DOUBLE, { .dbl = 0.5 }, MIN_THRESHOLD, 1, .flags = FLAGS },
    { "max_detections", "most boxes to keep in a frame, or 0 for the model's usual number",                              OFFSET(params.max_detections), AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_DETECTIONS, .flags = FLAGS },
    { "json",           "file for the best sphere of each frame, as AliceVision's JSON",                                 OWN_OFFSET(json_path),         AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "json_format",    "layout of that file: views or shapes",                                                          OWN_OFFSET(json_format_name),  AV_OPT_TYPE_STRING, { .str = "views" }, .flags = FLAGS },
    { "scene",          "AliceVision .sfm file with the view ids for that file (default: frame numbers)",                OWN_OFFSET(scene_path),        AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("count.min>=1"),
    SIDE_DATA_OPTION,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(spheredetect, InferContext);

enum {
    COUNT,
    SCORE,
    X,
    Y,
    RADIUS,
};

static void get_values(const FoveaInferResult *r, double *values)
{
    const FoveaDetection *best = r->detection_count ? r->detections : NULL;

    values[COUNT] = r->detection_count;
    values[SCORE] = best ? best->score : NAN;
    values[X] = best ? best->x : NAN;
    values[Y] = best ? best->y : NAN;
    values[RADIUS] = best ? best->radius : NAN;
}

/* Replaces any earlier boxes, since FFmpeg's filters read only one such side data. */
static int attach_boxes(const InferContext *s, AVFrame *frame, const FoveaInferResult *result)
{
    const FoveaRect area = avfilter_fovea_visible_area(frame);
    const int precision = 10000;

    av_frame_remove_side_data(frame, AV_FRAME_DATA_DETECTION_BBOXES);
    AVDetectionBBoxHeader *header =
        av_detection_bbox_create_side_data(frame, result->detection_count);

    if (!header)
        return AVERROR(ENOMEM);
    av_strlcpy(header->source, av_basename(fovea_infer_info(s->infer)->path),
               sizeof(header->source));
    for (int i = 0; i < result->detection_count; i++) {
        const FoveaDetection *d = &result->detections[i];
        AVDetectionBBox *box = av_get_detection_bbox(header, i);

        box->x = FFMIN((int)lrint(d->left), area.width - 1);
        box->y = FFMIN((int)lrint(d->top), area.height - 1);
        box->w = FFMAX((int)lrint(d->right) - box->x, 1);
        box->h = FFMAX((int)lrint(d->bottom) - box->y, 1);
        box->detect_confidence = av_make_q((int)lrint(d->score * precision), precision);
        av_strlcpy(box->detect_label, d->label, sizeof(box->detect_label));
    }
    return 0;
}

/* Frames without a file name are taken in the order of the views' names. */
static int find_view_id(AVFilterContext *ctx, const AVFrame *frame, uint32_t *id)
{
    SphereDetectContext *s = ctx->priv;
    const FoveaRect area = avfilter_fovea_visible_area(frame);
    const char *name = ff_fovea_frame_path(frame);
    const int index = name ? fovea_scene_find(s->scene, name) : (int)s->common.results.nb_frames;
    const FoveaSceneView *view = fovea_scene_view(s->scene, index);

    s->has_unnamed_frames |= !name;
    if (!view && name)
        return REJECT(ctx, "The scene '%s' has %s named '%s'\n", s->scene_path,
                      index == FOVEA_NO_VIEW ? "no view" : "several views", name);
    if (!view)
        return REJECT(ctx, "There are more frames than the scene's %d views\n", index);
    if (view->camera.width != area.width || view->camera.height != area.height)
        return REJECT(ctx, "The view '%s' is %dx%d, and its frame is %dx%d\n", view->file_name,
                      view->camera.width, view->camera.height, area.width, area.height);
    *id = view->id;
    return 0;
}

static int on_result(AVFilterContext *ctx, const AVFrame *in, AVFrame *out,
                     const FoveaInferResult *result)
{
    SphereDetectContext *s = ctx->priv;
    const FoveaRect area = avfilter_fovea_visible_area(in);
    uint32_t id = (uint32_t)s->common.results.nb_frames;
    int ret = attach_boxes(&s->common, out, result);

    if (ret < 0 || (s->scene && (ret = find_view_id(ctx, in, &id)) < 0) || !s->json)
        return ret;
    if (result->detection_count)
        return ff_fovea_error(
            fovea_sphere_file_add(s->json, id, area.width, area.height, result->detections));
    fovea_count_frame(&s->missed, &s->missed_frames, s->common.results.nb_frames);
    return 0;
}

static const InferFilter filter = {
    .task = FOVEA_TASK_DETECTION,
    .series = (const char *const[]){ "count", "score", "x", "y", "radius", NULL },
    .get_values = get_values,
    .on_result = on_result,
};

static int start(AVFilterContext *ctx)
{
    SphereDetectContext *s = ctx->priv;
    int status = FOVEA_OK;

    if (s->scene_path && ff_fovea_is_autorotated(ctx))
        return REJECT(ctx, "FFmpeg rotates the photographs upright, but a scene describes them as "
                           "they are stored. Put -noautorotate before the input\n");
    if (s->scene_path)
        status = fovea_scene_open(&s->scene, s->scene_path, ff_fovea_log_callback, ctx);
    if (status == FOVEA_OK && s->json_path)
        status = fovea_sphere_file_open(&s->json, s->json_path, s->json_format,
                                        ff_fovea_log_callback, ctx);
    return status < 0 ? ff_fovea_error(status) : ff_fovea_infer_start(ctx);
}

/* A file without spheres would be of no use, and would replace an earlier one. */
static int finish(AVFilterContext *ctx)
{
    SphereDetectContext *s = ctx->priv;
    const int64_t frames = s->common.results.nb_frames;
    int ret;

    if (s->json && s->missed == frames)
        return REJECT(ctx,
                      "No sphere was detected, so '%s' is not written. Try a lower threshold\n",
                      s->json_path);
    if (s->missed)
        DIAGNOSE(&s->common.base.diag, FOVEA_DIAGNOSTIC_SPHERES_MISSED, 0, s->missed_frames,
                 s->missed, frames);
    if (s->json && (ret = ff_fovea_error(fovea_sphere_file_commit(&s->json))) < 0)
        return ret;
    return ff_fovea_infer_finish(ctx);
}

static int on_eof(AVFilterContext *ctx)
{
    const SphereDetectContext *s = ctx->priv;

    if (s->has_unnamed_frames && s->common.results.nb_frames != fovea_scene_view_count(s->scene))
        return REJECT(ctx,
                      "There are %" PRId64 " frames for the scene's %d views. To match them by "
                      "name, put -export_path_metadata 1 before the input\n",
                      s->common.results.nb_frames, fovea_scene_view_count(s->scene));
    return finish(ctx);
}

static int activate(AVFilterContext *ctx)
{
    const InferContext *s = ctx->priv;
    int ret;

    if (!s->infer && (ret = start(ctx)) < 0)
        return ret;
    return ff_fovea_infer_pull(ctx, on_eof);
}

static int can_restart(AVFilterContext *ctx)
{
    const SphereDetectContext *s = ctx->priv;

    return ff_fovea_infer_can_restart(ctx) && !s->json_path;
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = can_restart,
};

static av_cold int init(AVFilterContext *ctx)
{
    SphereDetectContext *s = ctx->priv;
    const int ret = ff_fovea_infer_init(ctx, &filter, &callbacks, "input");

    if (ret < 0)
        return ret;
    if (s->scene_path && !s->json_path)
        return REJECT(ctx, "scene is set but json is not\n");
    const int format = ff_fovea_parse_enum(ctx, "json_format", s->json_format_name, "views,shapes");

    s->json_format = format;
    s->common.params.classes = s->classes;
    return FFMIN(format, 0);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    SphereDetectContext *s = ctx->priv;

    ff_fovea_infer_uninit(ctx);
    fovea_sphere_file_discard(&s->json);
    fovea_scene_close(&s->scene);
}

static const AVFilterPad spheredetect_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad spheredetect_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = ff_fovea_infer_config_output },
};

const FOVEA_FILTER ff_vf_spheredetect = {
    FOVEA_PUBLIC(name) = "spheredetect",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Detect calibration spheres with a learned model."),
    FOVEA_PUBLIC(priv_class) = &spheredetect_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(SphereDetectContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(spheredetect_inputs),
    FILTER_OUTPUTS(spheredetect_outputs),
    FILTER_QUERY_FUNC2(ff_fovea_infer_query_formats),
};
