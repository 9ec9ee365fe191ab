/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the multi-view stages in order, on the CPU or the GPU solver. */
#include <math.h>

#include "depth/multiview/multiview.h"

enum {
    SMOOTHING_ROUNDS = 10
};

/*
 * The fine search's step in coarse pixels, however close the planes are, and its limit in planes.
 */
#define FINE_STEP 0.5
#define MAX_STEP  4.0

static const SgmPenalties penalties = { 6, 75 };

static double plane_step(const FoveaViewPlan *plan)
{
    return (1 / plan->min_depth - 1 / plan->max_depth) / (plan->planes - 1);
}

static MvWarp warp_of(const MvView *ref, const MvView *other, int scale)
{
    const int factor = scale == MV_COARSE ? 2 : 1;
    const FoveaCamera from = fovea_mv_downscale_camera(&ref->plan.camera, factor),
                      to = fovea_mv_downscale_camera(&other->plan.camera, factor);
    const Transfer t = fovea_mv_transfer(&from, &to);
    MvWarp warp = { .grid = other->layout.grids[scale] };

    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            warp.matrix[3 * i + j] =
                (float)(t.matrix[i][j] + (j == 2 ? t.shift[i] / ref->plan.max_depth : 0));
        warp.shift[i] = (float)(t.shift[i] * plane_step(&ref->plan));
    }
    return warp;
}

static int make_job(const FoveaMultiview *mv, int view, MvJob *job)
{
    const FoveaViewPlan *plan = &mv->views[view].plan;

    *job = (MvJob){ &mv->views[view], .count = plan->neighbour_count, .planes = plan->planes,
                    .penalties = penalties };
    job->step = (float)CLAMP(FINE_STEP / job->ref->spacing, FINE_STEP, MAX_STEP);
    for (int n = -1; n < job->count; n++) {
        const int needed = n < 0 ? view : plan->neighbours[n];

        if (!mv->views[needed].memory)
            return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The view '%s' must be loaded first",
                        fovea_scene_view(mv->params.scene, needed)->name);
    }
    for (int n = 0; n < job->count; n++) {
        job->others[n] = &mv->views[plan->neighbours[n]];
        for (int scale = 0; scale < MV_SCALES; scale++)
            job->warps[scale][n] = warp_of(job->ref, job->others[n], scale);
    }
    return FOVEA_OK;
}

/*
 * Tiles leave no seams: they share their planes and neighbours, and all later stages work on the
 * whole picture.
 */
static void sweep_tiles(MvSolver *s, MvGrid grid, int side)
{
    const int across = (grid.width + side - 1) / side, down = (grid.height + side - 1) / side;

    for (int i = 0; i < across * down; i++) {
        const int left = i % across * grid.width / across,
                  right = (i % across + 1) * grid.width / across;
        const int top = i / across * grid.height / down,
                  bottom = (i / across + 1) * grid.height / down;
        MvArea tile = { .x = MAX(left - MV_TILE_OVERLAP, 0), .y = MAX(top - MV_TILE_OVERLAP, 0) };

        tile.width = MIN(right + MV_TILE_OVERLAP, grid.width) - tile.x;
        tile.height = MIN(bottom + MV_TILE_OVERLAP, grid.height) - tile.y;
        s->sweep(s, tile);
        s->end_stage(s, MV_STAGE_SWEEP);
        s->aggregate(s, tile, (MvArea){ left, top, right - left, bottom - top });
        s->end_stage(s, MV_STAGE_PATHS);
    }
}

static void run_stages(const FoveaMultiview *mv, const MvJob *job)
{
    MvSolver *s = mv->solver;

    s->begin(s, job);
    sweep_tiles(s, job->ref->layout.grids[MV_COARSE], mv->params.tile / 2);
    s->descend(s, MV_COARSE, SMOOTHING_ROUNDS);
    s->end_stage(s, MV_STAGE_SMOOTH);
    s->upscale(s);
    s->end_stage(s, MV_STAGE_UPSCALE);
    s->refine(s);
    s->end_stage(s, MV_STAGE_REFINE);
    s->descend(s, MV_FINE, mv->preset->rounds);
    s->end_stage(s, MV_STAGE_OPTIMISE);
}

static void fill_map(const FoveaDepthMap *map, const MvView *view, const float *levels,
                     const float *similarities)
{
    const MvGrid grid = view->layout.grids[MV_FINE];
    const float farthest = (float)(1 / view->plan.max_depth), step = (float)plane_step(&view->plan),
                last = (float)(view->plan.planes - 1);

    for (int y = 0; y < grid.height; y++) {
        for (int x = 0; x < grid.width; x++) {
            map->depth[y * grid.width + x] =
                1 / (farthest + step * CLAMP(levels[y * grid.pitch + x], 0, last));
            map->similarity[y * grid.width + x] = similarities[y * grid.pitch + x];
        }
    }
}

int fovea_multiview_solve(FoveaMultiview *mv, int index, const FoveaDepthMap *map)
{
    const float *levels = NULL, *similarities = NULL;
    int status = fovea_mv_check_map(mv, index, map);
    MvJob job;

    if (status < 0)
        return status;
    const MvView *view = &mv->views[index];

    if (view->plan.fault) {
        for (int i = 0; i < view->plan.camera.width * view->plan.camera.height; i++) {
            map->depth[i] = NAN;
            map->similarity[i] = 0;
        }
        return FOVEA_OK;
    }
    status = make_job(mv, index, &job);
    if (status < 0)
        return status;
    run_stages(mv, &job);
    status = mv->solver->finish(mv->solver, &levels, &similarities);
    if (status < 0)
        return status;
    fill_map(map, view, levels, similarities);
    fovea_mv_mask(mv, index, map, NULL);
    for (MvStage stage = MV_STAGE_SWEEP; stage <= MV_STAGE_OPTIMISE; stage++) {
        fovea_mv_add_time(mv, stage, mv->solver->stage_ns[stage]);
        mv->solver->stage_ns[stage] = 0;
    }
    if (mv->agreement.best_share < FOVEA_MIN_CONFIRMED_SHARE)
        fovea_mv_track_agreement(mv, index, map);
    return fovea_mv_check_points(mv, index, map, 1);
}
