/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matches frames to the scene's views, and keeps each photograph and map while it is needed. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "mvdepth.h"

static const FoveaViewPlan *view_plan(const MvDepthContext *s, int view)
{
    return fovea_multiview_plan(s->multiview, view);
}

/* Iterates over the photographs that a view's solve needs: its own, its neighbours', then -1. */
static int needed_photo(const MvDepthContext *s, int view, int index)
{
    const FoveaViewPlan *plan = view_plan(s, view);

    if (index > plan->neighbour_count)
        return -1;
    return index ? plan->neighbours[index - 1] : view;
}

/* Iterates over the maps that a view's output needs. Only fill=0 needs the neighbours'. */
static int needed_map(const MvDepthContext *s, int view, int index)
{
    return s->fill && index ? -1 : needed_photo(s, view, index);
}

/* Returns the camera that a picture is a resized copy of. Returns NULL if one has its very size. */
static const FoveaCamera *find_resized_camera(const FoveaScene *scene, int width, int height)
{
    const FoveaSceneView *view = NULL;
    const FoveaCamera *found = NULL;

    for (int i = 0; (view = fovea_scene_view(scene, i)); i++) {
        FoveaCamera resized = view->camera;

        if (resized.width == width && resized.height == height)
            return NULL;
        if (!found && view->has_pose &&
            fovea_camera_resize(&resized, width, height, NULL, NULL) >= 0)
            found = &view->camera;
    }
    return found;
}

/*
 * Only the first frame's size is known, so every view is scaled as it is. A later frame that was
 * scaled otherwise is refused when it is loaded.
 */
int ff_mvdepth_fit_scene(AVFilterContext *ctx)
{
    const MvDepthContext *s = ctx->priv;
    const FoveaRect size = ff_fovea_visible_size(ctx->inputs[0]);
    const int width = size.width, height = size.height;
    const FoveaCamera *first = find_resized_camera(s->scene, width, height);
    const double longer =
                     first ? (double)FFMAX(width, height) / FFMAX(first->width, first->height) : 1,
                 shorter =
                     first ? (double)FFMIN(width, height) / FFMIN(first->width, first->height) : 1;
    const FoveaSceneView *view = NULL;

    if (first)
        av_log(ctx, AV_LOG_INFO, "Scaling the cameras from %dx%d to %dx%d\n", first->width,
               first->height, width, height);
    for (int i = 0; (view = fovea_scene_view(s->scene, i)); i++) {
        const int w = view->camera.width, h = view->camera.height;

        if (view->mask_path)
            return REJECT(ctx,
                          "The scene '%s' has a mask_path, and this filter reads no masks. Use "
                          "fovea mvdepth, or remove that key\n",
                          s->scene_path);
        if (first)
            fovea_scene_resize_view(s->scene, i, (int)lrint(w * (w >= h ? longer : shorter)),
                                    (int)lrint(h * (w >= h ? shorter : longer)));
    }
    return 0;
}

int ff_mvdepth_init_views(MvDepthContext *s)
{
    s->views = av_calloc(fovea_scene_view_count(s->scene), sizeof(*s->views));
    if (!s->views)
        return AVERROR(ENOMEM);
    for (int view = 0; view_plan(s, view); view++) {
        for (int i = 0, other = 0; (other = needed_photo(s, view, i)) >= 0; i++)
            s->views[other].photo_refs++;
        for (int i = 0, other = 0; (other = needed_map(s, view, i)) >= 0; i++)
            s->views[other].map_refs++;
    }
    return 0;
}

/* ---- Frames ---- */

static int has_several_folders(const FoveaScene *scene)
{
    const FoveaSceneView *first = fovea_scene_view(scene, 0), *view = NULL;
    const ptrdiff_t length = first->file_name - first->name;

    for (int i = 1; (view = fovea_scene_view(scene, i)); i++)
        if (view->file_name - view->name != length || memcmp(view->name, first->name, length) != 0)
            return 1;
    return 0;
}

static void diagnose_input(Diagnostics *diag, const FoveaScene *scene, int has_name)
{
    if (!has_name && has_several_folders(scene))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_FRAMES_UNNAMED, 0, FOVEA_WHOLE_VIDEO,
                 fovea_scene_view(scene, 0)->name, fovea_scene_view(scene, 1)->name);
    if (ff_fovea_is_autorotated(diag->ctx))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_PHOTOGRAPHS_ROTATED, 0, FOVEA_WHOLE_VIDEO);
}

static int find_view(MvDepthContext *s, const AVFrame *frame, int *view)
{
    const char *name = s->is_rig ? NULL : ff_fovea_frame_path(frame);
    Diagnostics *diag = &s->base.diag;

    *view = name ? fovea_scene_find(s->scene, name) : (int)s->frames;
    diag->frame = s->frames;
    if (!s->frames++)
        diagnose_input(diag, s->scene, name != NULL);
    s->unnamed_frames += !name;
    if (*view >= fovea_scene_view_count(s->scene))
        return ff_mvdepth_check_count(s);
    if (name && *view == FOVEA_NO_VIEW) {
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_VIEW_UNKNOWN, 0, current_frame(diag), name);
    } else if (name && (*view == FOVEA_SEVERAL_VIEWS || s->views[*view].has_arrived)) {
        ff_fovea_log(diag, 0, AV_LOG_ERROR, "The scene '%s' has %s named '%s'", s->scene_path,
                     *view < 0 ? "several views" : "one view for two frames", name);
        return AVERROR(EINVAL);
    }
    return 0;
}

static int load_photo(MvDepthContext *s, int view, const AVFrame *frame)
{
    const enum AVPixelFormat format = ff_fovea_frame_format(frame);
    int ret = ff_fovea_mapper_download(&s->base.mapper, 0, &frame);

    if (ret < 0)
        return ret;
    if (!ff_fovea_supports_format(format) || avfilter_fovea_is_yuv(format)) {
        const FrameFormat from = { frame->width, frame->height, format, frame->colorspace,
                                   frame->color_range };
        const FrameFormat to = { frame->width, frame->height,
                                 avfilter_fovea_depth(format) > 8 ? AV_PIX_FMT_RGB48
                                                                  : AV_PIX_FMT_RGB24,
                                 AVCOL_SPC_RGB, AVCOL_RANGE_JPEG };

        ret =
            avfilter_fovea_convert(&s->converter, frame, &from, &to, "bicubic", s->params.threads);
        if (ret < 0)
            return ret;
        frame = s->converter.output;
    }
    const FoveaPicture photo = avfilter_fovea_picture(frame);

    return ff_fovea_error(fovea_multiview_load(s->multiview, view, &photo));
}

int ff_mvdepth_add_frame(MvDepthContext *s, const AVFrame *frame, int *view)
{
    const int ret = find_view(s, frame, view);
    const FoveaSceneView *scene_view = fovea_scene_view(s->scene, *view);

    if (ret < 0 || !scene_view)
        return ret;
    s->views[*view].has_arrived = 1;
    if (view_plan(s, *view)->fault)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_VIEW_UNSOLVABLE, 0, current_frame(&s->base.diag),
                 scene_view->name, view_plan(s, *view)->fault);
    if (!scene_view->has_pose) {
        *view = FOVEA_NO_VIEW;
        return 0;
    }
    return load_photo(s, *view, frame);
}

int ff_mvdepth_check_count(const MvDepthContext *s)
{
    const int count = fovea_scene_view_count(s->scene);
    const Diagnostics *diag = &s->base.diag;

    if (s->is_rig && s->frames != count)
        return REJECT(diag->ctx,
                      "The rig has %d cameras, and the input has %s%" PRId64
                      " frames. Give one photograph from each camera, in their order\n",
                      count, s->frames > count ? "at least " : "", s->frames);
    if (s->unnamed_frames && s->frames != count) {
        ff_fovea_log(diag, 0, AV_LOG_ERROR,
                     "The scene '%s' has %d views, and the video has %s%" PRId64
                     " frames. To match photographs by file name, put -export_path_metadata 1 "
                     "before the input",
                     s->scene_path, count, s->frames > count ? "at least " : "", s->frames);
        return AVERROR(EINVAL);
    }
    for (int view = 0; view < count; view++) {
        const FoveaSceneView *scene_view = fovea_scene_view(s->scene, view);

        if (scene_view->has_pose && !s->views[view].has_arrived) {
            ff_fovea_log(diag, 0, AV_LOG_ERROR,
                         "The scene '%s' has %d views, and '%s' is not among the %" PRId64
                         " frames",
                         s->scene_path, count, scene_view->name, s->frames);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

/* ---- Maps ---- */

int ff_mvdepth_is_ready(const MvDepthContext *s, int view)
{
    for (int i = 0, solved = 0; (solved = needed_map(s, view, i)) >= 0; i++)
        for (int j = 0, other = 0; (other = needed_photo(s, solved, j)) >= 0; j++)
            if (!s->views[other].has_arrived)
                return 0;
    return 1;
}

static size_t map_pixels(const MvDepthContext *s, int view)
{
    return (size_t)view_plan(s, view)->camera.width * view_plan(s, view)->camera.height;
}

/* One allocation holds both planes. */
static int alloc_map(const MvDepthContext *s, int view, FoveaDepthMap *map)
{
    map->depth = av_malloc_array(map_pixels(s, view), sizeof(float[2]));
    if (!map->depth)
        return AVERROR(ENOMEM);
    map->similarity = map->depth + map_pixels(s, view);
    return 0;
}

static int solve_once(MvDepthContext *s, int view)
{
    View *v = &s->views[view];
    int ret;

    if (v->is_solved)
        return 0;
    v->is_solved = 1;
    if ((ret = alloc_map(s, view, &v->map)) < 0 ||
        (ret = ff_fovea_error(fovea_multiview_solve(s->multiview, view, &v->map))) < 0)
        return ret;
    for (int i = 0, other = 0; (other = needed_photo(s, view, i)) >= 0; i++)
        if (!--s->views[other].photo_refs)
            fovea_multiview_unload(s->multiview, other);
    return 0;
}

int ff_mvdepth_solve(MvDepthContext *s, int view, FoveaDepthMap *map)
{
    const float *depths[1 + FOVEA_MAX_NEIGHBOURS];
    int ret = alloc_map(s, view, map);

    if (ret < 0)
        return ret;
    for (int i = 0, other = 0; (other = needed_map(s, view, i)) >= 0; i++) {
        if ((ret = solve_once(s, other)) < 0)
            return ret;
        depths[i] = s->views[other].map.depth;
    }
    memcpy(map->depth, s->views[view].map.depth, map_pixels(s, view) * sizeof(float[2]));
    if (!s->fill)
        ret = ff_fovea_error(fovea_multiview_confirm(s->multiview, view, map, depths + 1));
    for (int i = 0, other = 0; (other = needed_map(s, view, i)) >= 0; i++)
        if (!--s->views[other].map_refs)
            av_freep(&s->views[other].map.depth);
    return ret;
}

void ff_mvdepth_free_views(MvDepthContext *s)
{
    for (int view = 0; s->views && view_plan(s, view); view++)
        av_free(s->views[view].map.depth);
    av_freep(&s->views);
}
