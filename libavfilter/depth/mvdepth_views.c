/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frame is which view, and how long each photograph and map is kept. */
#include <inttypes.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "mvdepth.h"

static const FoveaViewPlan *plan_of(const MvDepthContext *s, int view)
{
    return fovea_multiview_plan(s->multiview, view);
}

/* The view itself, and then its neighbours; or -1 past the last. */
static int needed_view(const MvDepthContext *s, int view, int index)
{
    const FoveaViewPlan *plan = plan_of(s, view);

    if (index > plan->neighbour_count)
        return -1;
    return index ? plan->neighbours[index - 1] : view;
}

/* The same for the maps that go into its output. */
static int needed_map(const MvDepthContext *s, int view, int index)
{
    return s->fill && index ? -1 : needed_view(s, view, index);
}

int ff_mvdepth_count_users(MvDepthContext *s)
{
    s->views = av_calloc(fovea_scene_view_count(s->scene), sizeof(*s->views));
    s->results.life.is_configured = s->views != NULL;
    for (int view = 0; s->views && plan_of(s, view); view++) {
        for (int i = 0, other = 0; (other = needed_view(s, view, i)) >= 0; i++)
            s->views[other].photo_users++;
        for (int i = 0, other = 0; (other = needed_map(s, view, i)) >= 0; i++)
            s->views[other].map_users++;
    }
    return s->views ? 0 : AVERROR(ENOMEM);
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

/* The filters that ffmpeg puts in to turn a picture upright have no names of their own. */
static int is_turned_upright(const AVFilterContext *ctx)
{
    for (; ctx->nb_inputs; ctx = ctx->inputs[0]->src)
        if (av_match_name(ctx->name, "hflip,vflip,rotate,transpose"))
            return 1;
    return 0;
}

static void diagnose_doubts(Diagnostics *diag, const FoveaScene *scene, int has_name)
{
    if (!has_name && has_several_folders(scene))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_FRAMES_UNNAMED, 0, FOVEA_WHOLE_VIDEO,
                 fovea_scene_view(scene, 0)->name, fovea_scene_view(scene, 1)->name);
    if (is_turned_upright(diag->ctx))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_PHOTOGRAPHS_ROTATED, 0, FOVEA_WHOLE_VIDEO);
}

static int find_view(MvDepthContext *s, const AVFrame *frame, int *view)
{
    const AVDictionaryEntry *tag =
        av_dict_get(frame->metadata, "lavf.image2dec.source_path", NULL, 0);
    Diagnostics *diag = &s->results.diag;

    tag = tag ? tag : av_dict_get(frame->metadata, "lavf.image2dec.source_basename", NULL, 0);
    *view = tag ? fovea_scene_find(s->scene, tag->value) : (int)s->frames;
    diag->frame = s->frames;
    if (!s->frames++)
        diagnose_doubts(diag, s->scene, tag != NULL);
    s->unnamed_frames += !tag;
    if (*view >= fovea_scene_view_count(s->scene))
        return ff_mvdepth_check_count(s);
    if (tag && *view == FOVEA_NO_VIEW) {
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_VIEW_UNKNOWN, 0, current_frame(diag), tag->value);
    } else if (tag && (*view == FOVEA_SEVERAL_VIEWS || s->views[*view].has_come)) {
        ff_fovea_log(diag, 0, AV_LOG_ERROR, "The scene '%s' has %s named '%s'", s->scene_path,
                     *view < 0 ? "several views" : "one view for two frames", tag->value);
        return AVERROR(EINVAL);
    }
    return 0;
}

static int load(MvDepthContext *s, int view, const AVFrame *frame)
{
    const enum AVPixelFormat format = ff_fovea_frame_format(frame);
    int ret = ff_fovea_mapper_download(&s->mapper, 0, &frame);

    if (ret >= 0 && !(ff_fovea_supports_format(format) &&
                      (avfilter_fovea_is_rgb(format) || avfilter_fovea_is_gray(format)))) {
        const FrameFormat from = { frame->width, frame->height, format, frame->colorspace,
                                   frame->color_range };
        const FrameFormat to = { frame->width, frame->height,
                                 avfilter_fovea_depth(format) > 8 ? AV_PIX_FMT_RGB48
                                                                  : AV_PIX_FMT_RGB24,
                                 AVCOL_SPC_RGB, AVCOL_RANGE_JPEG };

        ret = avfilter_fovea_convert(&s->readable, frame, &from, &to, "bicubic", s->params.threads);
        frame = s->readable.output;
    }
    if (ret < 0)
        return ret;
    const FoveaPicture photo = avfilter_fovea_picture(frame);

    return ff_fovea_error(fovea_multiview_load(s->multiview, view, &photo));
}

int ff_mvdepth_take(MvDepthContext *s, const AVFrame *frame, int *view)
{
    const int ret = find_view(s, frame, view);
    const FoveaSceneView *given = fovea_scene_view(s->scene, *view);

    if (ret < 0 || !given)
        return ret;
    s->views[*view].has_come = 1;
    if (plan_of(s, *view)->fault)
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_VIEW_UNSOLVABLE, 0,
                 current_frame(&s->results.diag), given->name, plan_of(s, *view)->fault);
    if (!given->has_pose)
        *view = FOVEA_NO_VIEW;
    return given->has_pose ? load(s, *view, frame) : 0;
}

int ff_mvdepth_check_count(const MvDepthContext *s)
{
    const int count = fovea_scene_view_count(s->scene);
    const Diagnostics *diag = &s->results.diag;

    if (s->unnamed_frames && s->frames != count) {
        ff_fovea_log(diag, 0, AV_LOG_ERROR,
                     "The scene '%s' has %d views, and the video has %s%" PRId64
                     " frames. For photographs to be found by name, give -export_path_metadata 1 "
                     "before the input",
                     s->scene_path, count, s->frames > count ? "at least " : "", s->frames);
        return AVERROR(EINVAL);
    }
    for (int view = 0; view < count; view++) {
        const FoveaSceneView *given = fovea_scene_view(s->scene, view);

        if (given->has_pose && !s->views[view].has_come) {
            ff_fovea_log(diag, 0, AV_LOG_ERROR,
                         "The scene '%s' has %d views, and '%s' is not among the %" PRId64
                         " frames",
                         s->scene_path, count, given->name, s->frames);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

/* ---- Maps ---- */

int ff_mvdepth_is_ready(const MvDepthContext *s, int view)
{
    for (int i = 0, solved = 0; (solved = needed_map(s, view, i)) >= 0; i++)
        for (int j = 0, other = 0; (other = needed_view(s, solved, j)) >= 0; j++)
            if (!s->views[other].has_come)
                return 0;
    return 1;
}

static size_t pixels_of(const MvDepthContext *s, int view)
{
    return (size_t)plan_of(s, view)->camera.width * plan_of(s, view)->camera.height;
}

/* One block holds both planes. */
static int new_map(const MvDepthContext *s, int view, FoveaDepthMap *map)
{
    map->depth = av_malloc_array(pixels_of(s, view), sizeof(float[2]));
    map->similarity = map->depth ? map->depth + pixels_of(s, view) : NULL;
    return map->depth ? 0 : AVERROR(ENOMEM);
}

static int solve_once(MvDepthContext *s, int view)
{
    View *own = &s->views[view];

    if (own->is_solved)
        return 0;
    own->is_solved = 1;
    int ret = new_map(s, view, &own->map);

    if (ret >= 0)
        ret = ff_fovea_error(fovea_multiview_solve(s->multiview, view, &own->map));
    for (int i = 0, other = 0; (other = needed_view(s, view, i)) >= 0; i++)
        if (!--s->views[other].photo_users)
            fovea_multiview_unload(s->multiview, other);
    return ret;
}

int ff_mvdepth_solve(MvDepthContext *s, int view, FoveaDepthMap *map)
{
    const float *depths[1 + FOVEA_MAX_NEIGHBOURS];
    int ret = new_map(s, view, map);

    for (int i = 0, other = 0; ret >= 0 && (other = needed_map(s, view, i)) >= 0; i++) {
        ret = solve_once(s, other);
        depths[i] = s->views[other].map.depth;
    }
    if (ret < 0)
        return ret;
    memcpy(map->depth, s->views[view].map.depth, pixels_of(s, view) * sizeof(float[2]));
    if (!s->fill)
        ret = ff_fovea_error(fovea_multiview_confirm(s->multiview, view, map, depths + 1));
    for (int i = 0, other = 0; (other = needed_map(s, view, i)) >= 0; i++)
        if (!--s->views[other].map_users)
            av_freep(&s->views[other].map.depth);
    return ret;
}

void ff_mvdepth_free_views(MvDepthContext *s)
{
    for (int view = 0; s->views && plan_of(s, view); view++)
        av_free(s->views[view].map.depth);
    av_freep(&s->views);
}
