/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public interface of the multi-view solver: validates parameters and stores the views. */
#include "depth/multiview/multiview.h"

#include <math.h>
#include <stdlib.h>

#include <fovea/rig.h>

#include "base/abi.h"
#include "depth/common/context.h"
#include "image/plane.h"

enum {
    DEFAULT_TILE = 1024,
    MAX_MEGAPIXELS = 64, /* of a map */
};

static const MvPreset presets[] = {
    [FOVEA_PRESET_FAST] = { 6, 1.5, 48, 0, 30 },
    [FOVEA_PRESET_BALANCED] = { 8, 1, 80, 0, 100 },
    [FOVEA_PRESET_ACCURATE] = { 10, 1, 96, 1, 300 },
};

static const char *params_fault(const FoveaMultiviewParams *p)
{
    if (!p->scene)
        return "The scene is missing";
    if ((unsigned)p->preset >= COUNT_OF(presets))
        return "The preset is unknown";
    if (p->threads < 0)
        return "threads must not be negative";
    if (p->downscale < 0 || p->downscale > FOVEA_MAX_DOWNSCALE)
        return "downscale must be from 1 to 16";
    if (p->neighbours < 0 || p->neighbours > FOVEA_MAX_NEIGHBOURS)
        return "neighbours must be from 1 to 16";
    if (p->tile && (p->tile < FOVEA_MIN_TILE || p->tile > FOVEA_MAX_TILE))
        return "tile must be from 64 to 4096";
    if (!(p->min_depth >= 0 && p->max_depth >= 0 && isfinite(p->min_depth + p->max_depth)) ||
        (p->max_depth > 0 && p->min_depth >= p->max_depth))
        return "min_depth must be below max_depth, and both positive";
    return NULL;
}

/* Replaces each default by its value. */
static int resolve_params(FoveaMultiviewParams *p, const Log *log)
{
    const char *fault = params_fault(p);

    if (fault)
        return FAIL(log, FOVEA_ERROR_INVALID, "%s", fault);
    p->threads = resolve_threads(p->threads);
    p->downscale = MAX(p->downscale, 1);
    p->neighbours = p->neighbours ? p->neighbours : presets[p->preset].neighbours;
    p->tile = p->tile ? p->tile : DEFAULT_TILE;
    return fovea_cpu_resolve(&p->cpu, log);
}

static int size_views(FoveaMultiview *mv)
{
    for (int i = 0; i < mv->view_count; i++) {
        const FoveaSceneView *given = fovea_scene_view(mv->params.scene, i);
        MvView *view = &mv->views[i];
        const FoveaCamera *c = &view->plan.camera;

        view->plan.camera = fovea_mv_downscale_camera(&given->camera, mv->params.downscale);
        view->layout = fovea_mv_layout(c, mv->preset->is_weighted);
        if (given->has_pose && (MIN(c->width, c->height) < MV_MIN_SIDE ||
                                c->width * c->height > MAX_MEGAPIXELS * 1000000))
            return FAIL(&mv->log, FOVEA_ERROR_UNSUPPORTED,
                        "With downscale=%d the map of '%s' would be %dx%d. A map has at least %d "
                        "pixels on a side, and at most %d million",
                        mv->params.downscale, given->name, c->width, c->height, MV_MIN_SIDE,
                        MAX_MEGAPIXELS);
    }
    return FOVEA_OK;
}

static void find_max_sizes(FoveaMultiview *mv)
{
    const int tile = mv->params.tile / 2 + 2 * MV_TILE_OVERLAP;

    for (const MvView *view = mv->views; view < mv->views + mv->view_count; view++) {
        const MvGrid coarse = view->layout.grids[MV_COARSE], fine = view->layout.grids[MV_FINE];

        if (!fovea_scene_view(mv->params.scene, (int)(view - mv->views))->has_pose)
            continue;
        mv->max_pixels = MAX(mv->max_pixels, (size_t)fine.pitch * fine.height);
        mv->max_memory = MAX(mv->max_memory, view->layout.rgb);
        mv->max_volume =
            MAX(mv->max_volume, (size_t)MIN(coarse.width, tile) * MIN(coarse.height, tile) *
                                    volume_stride(view->plan.planes));
    }
}

static int open_context(FoveaMultiview *mv)
{
    FoveaMultiviewParams *p = &mv->params;
    int status = resolve_params(p, &mv->log);

    if (status < 0)
        return status;
    status = import_device(&mv->device, p->device, &mv->log);
    if (status < 0)
        return status;
    mv->preset = &presets[p->preset];
    mv->info =
        (FoveaMultiviewInfo){ p->threads, p->cpu, mv->device.backend, .downscale = p->downscale };
    mv->views = ARENA_NEW(&mv->arena, MvView, fovea_scene_view_count(p->scene));
    if (!mv->views)
        return FAIL_MEMORY(&mv->log);
    mv->view_count = fovea_scene_view_count(p->scene);
    status = size_views(mv);
    if (status < 0)
        return status;
    status = fovea_mv_plan(mv);
    if (status < 0)
        return status;
    find_max_sizes(mv);
    status = start_threads(&mv->slices, p->threads, &mv->log);
    if (status < 0)
        return status;
    return mv->device.backend ? fovea_mv_gpu_open(mv) : fovea_mv_cpu_open(mv);
}

int fovea_multiview_open(FoveaMultiview **multiview, const FoveaMultiviewParams *given)
{
    FoveaMultiviewParams params;

    *multiview = NULL;
    if (!IMPORT_STRUCT(FoveaMultiviewParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be read either */

    const Log log = { params.log, params.log_opaque };
    FoveaMultiview *mv = calloc(1, sizeof(*mv));
    if (!mv)
        return FAIL_MEMORY(&log);
    mv->log = log;
    mv->params = params;
    const int status = open_context(mv);
    if (status < 0)
        fovea_multiview_close(&mv);
    *multiview = mv;
    return status;
}

const FoveaMultiviewInfo *fovea_multiview_info(const FoveaMultiview *mv)
{
    return &mv->info;
}

const FoveaViewPlan *fovea_multiview_plan(const FoveaMultiview *mv, int view)
{
    return view >= 0 && view < mv->view_count ? &mv->views[view].plan : NULL;
}

int fovea_mv_check_map(const FoveaMultiview *mv, int view, const FoveaDepthMap *map)
{
    if (!fovea_multiview_plan(mv, view))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "There is no view %d", view);
    if (!map || !map->depth || !map->similarity)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "The map of view %d needs both a depth and a similarity buffer", view);
    return FOVEA_OK;
}

void fovea_mv_add_time(FoveaMultiview *mv, MvStage stage, int64_t ns)
{
    static const char *const names[MV_STAGES] = { "load",    "sweep",  "paths",    "smooth",
                                                  "upscale", "refine", "optimise", "confirm",
                                                  "draw",    "fuse" };

    if (mv->params.profile)
        fovea_profile_add(&mv->profile, stage, names[stage], ns);
}

static const char *picture_fault(const FoveaPicture *picture)
{
    if (picture->is_on_device || has_chroma(picture->layout))
        return "must be gray or RGB, and in host memory";
    return fovea_picture_fault(picture, plane_count(picture));
}

static int check_photo(const FoveaMultiview *mv, const FoveaSceneView *view,
                       const FoveaPicture *photo)
{
    const FoveaCamera *c = &view->camera;
    const char *fault = picture_fault(photo);

    if (photo->width != c->width || photo->height != c->height)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "The photograph '%s' is %dx%d, and the scene has it as %dx%d%s", view->name,
                    photo->width, photo->height, c->width, c->height,
                    (photo->width > photo->height) != (c->width > c->height)
                        ? ". It may have been rotated since calibration. If ffmpeg loads it, pass "
                          "-noautorotate"
                        : "");
    if (fault)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The photograph '%s' %s", view->name, fault);
    return FOVEA_OK;
}

int fovea_multiview_load(FoveaMultiview *mv, int index, const FoveaPicture *given)
{
    const FoveaSceneView *view = fovea_scene_view(mv->params.scene, index);
    Stopwatch watch = stopwatch_start(mv->params.profile);
    FoveaPicture photo;

    if (!view || !view->has_pose)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "There is no view %d with a pose", index);
    if (!IMPORT_STRUCT(FoveaPicture, &photo, given, stride))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "The picture of view %d or its struct_size is missing", index);
    if (check_photo(mv, view, &photo) < 0)
        return FOVEA_ERROR_INVALID;
    fovea_multiview_unload(mv, index);
    mv->views[index].memory = calloc(1, mv->views[index].layout.size);
    if (!mv->views[index].memory)
        return FAIL_MEMORY(&mv->log);
    mv->views[index].stamp = ++mv->loads;
    fovea_mv_preprocess(mv, index, &photo);
    fovea_mv_add_time(mv, MV_STAGE_LOAD, stopwatch_lap(&watch));
    return FOVEA_OK;
}

int fovea_multiview_mask(FoveaMultiview *mv, int index, const FoveaDepthMap *map,
                         const FoveaPicture *given)
{
    FoveaPicture mask;

    if (fovea_mv_check_map(mv, index, map) < 0)
        return FOVEA_ERROR_INVALID;
    const FoveaSceneView *view = fovea_scene_view(mv->params.scene, index);
    FoveaCamera camera = view->camera;

    if (!view->has_pose || !IMPORT_STRUCT(FoveaPicture, &mask, given, stride))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "View %d has no pose, or its mask or the mask's struct_size is missing", index);
    if (fovea_camera_resize(&camera, mask.width, mask.height, NULL, NULL) < 0)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "The mask of '%s' is %dx%d, which is not the shape of that photograph, %dx%d",
                    view->name, mask.width, mask.height, camera.width, camera.height);
    if (picture_fault(&mask))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The mask of '%s' %s", view->name,
                    picture_fault(&mask));
    fovea_mv_mask(mv, index, map, &mask);
    return FOVEA_OK;
}

void fovea_multiview_unload(FoveaMultiview *mv, int view)
{
    if (!fovea_multiview_plan(mv, view))
        return;
    free(mv->views[view].memory);
    mv->views[view].memory = NULL;
}

const uint8_t *fovea_multiview_picture(const FoveaMultiview *mv, int view)
{
    if (!fovea_multiview_plan(mv, view) || !mv->views[view].memory)
        return NULL;
    return (const uint8_t *)mv->views[view].memory + mv->views[view].layout.rgb;
}

void fovea_multiview_log_profile(const FoveaMultiview *mv)
{
    if (mv->params.profile)
        fovea_profile_log(&mv->profile, &mv->log);
}

void fovea_multiview_close(FoveaMultiview **multiview)
{
    FoveaMultiview *mv = *multiview;

    if (!mv)
        return;
    if (mv->solver && mv->solver->close)
        mv->solver->close(mv->solver);
    for (int i = 0; i < mv->view_count; i++)
        fovea_multiview_unload(mv, i);
    fovea_slice_threads_stop(&mv->slices);
    fovea_arena_free(&mv->arena);
    free(mv);
    *multiview = NULL;
}
