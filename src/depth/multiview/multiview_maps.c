/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works on solved depth maps: the consistency check between views, statistics and drawing. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/stats.h"
#include "depth/common/map_samples.h"
#include "depth/multiview/multiview.h"

/* ---- Check against the sparse points ---- */

enum {
    MIN_CHECKED_POINTS = 20
};

/* Correct maps agree with three quarters of the points or more, and random ones with a tenth. */
#define POINT_TOLERANCE    0.05
#define MIN_AGREEING_SHARE 0.25

/* Only tracked points are used, since others may be occluded. */
int fovea_mv_check_points(FoveaMultiview *mv, int index, const FoveaDepthMap *map, int warns)
{
    const FoveaSceneView *view = fovea_scene_view(mv->params.scene, index);
    const FoveaViewPlan *plan = &mv->views[index].plan;
    const FoveaCamera *c = &plan->camera;
    int checked = 0, agreeing = 0, contradicted = 0, tracked = 0;

    for (int i = 0; i < view->point_count; i++) {
        double p[3];

        to_camera(p, c, fovea_scene_point(mv->params.scene, view->points[i])->position);
        const double x = c->fx * p[0] / p[2] + c->cx + 0.5, y = c->fy * p[1] / p[2] + c->cy + 0.5;

        if (!(p[2] >= plan->min_depth && p[2] <= plan->max_depth && x >= 0 && y >= 0 &&
              x < c->width && y < c->height))
            continue;
        const int at = (int)y * c->width + (int)x;

        checked += is_measured(map, at);
        agreeing += is_measured(map, at) && fabs(map->depth[at] - p[2]) <= POINT_TOLERANCE * p[2];
    }
    mv->views[index].is_contradicted =
        checked >= MIN_CHECKED_POINTS && agreeing < MIN_AGREEING_SHARE * checked;
    if (!mv->views[index].is_contradicted)
        return FOVEA_OK;
    for (int i = 0; i < mv->view_count; i++) {
        contradicted += mv->views[i].is_contradicted;
        tracked += fovea_scene_view(mv->params.scene, i)->point_count > 0;
    }
    if (2 * contradicted > tracked)
        return FAIL(
            &mv->log, FOVEA_ERROR_INVALID,
            "The depths of most views contradict the scene's sparse points. The photographs "
            "may have been renamed, reordered, turned or mirrored since calibration, or an extra "
            "frame may have shifted them");
    if (warns)
        fovea_log(&mv->log, FOVEA_LOG_WARNING,
                  "The depths of '%s' agree with only %d of %d sparse points. Check that it is the "
                  "photograph that was calibrated",
                  view->name, agreeing, checked);
    return FOVEA_OK;
}

/* ---- Geometric consistency check ---- */

typedef struct ConsistencyCheck {
    const FoveaViewPlan *plan;
    const FoveaDepthMap *map;
    MvNeighbours neighbours;
} ConsistencyCheck;

int fovea_mv_neighbours(MvNeighbours *neighbours, const FoveaMultiview *mv, int view,
                        const float *const *depths)
{
    const FoveaViewPlan *plan = &mv->views[view].plan;

    neighbours->count = plan->neighbour_count;
    neighbours->depths = depths;
    for (int n = 0; n < plan->neighbour_count; n++) {
        if (!depths || !depths[n])
            return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The depths of neighbour %d are missing", n);
        neighbours->cameras[n] = &mv->views[plan->neighbours[n]].plan.camera;
        neighbours->transfers[n] = fovea_mv_transfer(&plan->camera, neighbours->cameras[n]);
    }
    return FOVEA_OK;
}

int fovea_mv_confirms(const MvNeighbours *neighbours, int n, int x, int y, double depth)
{
    const FoveaCamera *other = neighbours->cameras[n];
    double at[3];

    transfer_pixel(at, &neighbours->transfers[n], x, y, 1 / depth);
    const double column = at[0] / at[2] + 0.5, row = at[1] / at[2] + 0.5, expected = at[2] * depth;

    return column >= 0 && row >= 0 && column < other->width && row < other->height &&
           fabs(neighbours->depths[n][(int)row * other->width + (int)column] - expected) <=
               MV_DEPTH_TOLERANCE * expected;
}

static void check_rows(void *check, int thread, int begin, int end)
{
    const ConsistencyCheck *c = check;
    const int width = c->plan->camera.width, count = c->plan->neighbour_count;

    (void)thread;
    for (int at = begin * width; at < end * width; at++) {
        int needed = votes_needed(c->plan);

        for (int n = 0; n < count && needed && is_measured(c->map, at); n++)
            needed -=
                fovea_mv_confirms(&c->neighbours, n, at % width, at / width, c->map->depth[at]);
        if (needed)
            c->map->depth[at] = NAN;
    }
}

int fovea_multiview_confirm(FoveaMultiview *mv, int view, const FoveaDepthMap *map,
                            const float *const *others)
{
    Stopwatch watch = stopwatch_start(mv->params.profile);
    ConsistencyCheck c = { fovea_multiview_plan(mv, view), .map = map };

    if (fovea_mv_check_map(mv, view, map) < 0 ||
        fovea_mv_neighbours(&c.neighbours, mv, view, others) < 0)
        return FOVEA_ERROR_INVALID;
    /* The maps may have been solved by other processes, each of which saw only a few. */
    if (fovea_mv_check_points(mv, view, map, 0) < 0)
        return FOVEA_ERROR_INVALID;
    fovea_slice_threads_run(&mv->slices, check_rows, &c, c.plan->camera.height);
    fovea_mv_add_time(mv, MV_STAGE_CONFIRM, stopwatch_lap(&watch));
    return FOVEA_OK;
}

/* ---- Statistics ---- */

enum {
    MAX_SORTED = 1 << 14 /* evenly sampled depths from which percentiles are taken */
};

int fovea_multiview_measure(FoveaMultiview *mv, int view, const FoveaDepthMap *map, double *valid,
                            FoveaRange *range)
{
    if (fovea_mv_check_map(mv, view, map) < 0)
        return FOVEA_ERROR_INVALID;
    const int pixels = mv->views[view].plan.camera.width * mv->views[view].plan.camera.height,
              interval = pixels / MAX_SORTED + 1;
    double *sampled = malloc(MAX_SORTED * sizeof(*sampled)), sum = 0, low = INFINITY, high = 0;
    int count = 0, sampled_count = 0;

    if (!sampled)
        return FAIL_MEMORY(&mv->log);
    for (int at = 0; at < pixels; at++) {
        if (!is_measured(map, at))
            continue;
        low = MIN(low, map->depth[at]);
        high = MAX(high, map->depth[at]);
        sum += map->depth[at];
        if (count++ % interval == 0)
            sampled[sampled_count++] = map->depth[at];
    }
    fovea_sort(sampled, sampled_count);
    *valid = (double)count / pixels;
    *range =
        count ? (FoveaRange){ low, high, sum / count, fovea_percentile(sampled, sampled_count, 1),
                              fovea_percentile(sampled, sampled_count, 99) }
              : (FoveaRange){ NAN, NAN, NAN, NAN, NAN };
    free(sampled);
    return FOVEA_OK;
}

/* ---- Drawing ---- */

typedef struct DrawContext {
    const FoveaMultiviewInfo *info;
    const FoveaCamera *camera;
    const FoveaDepthMap *map;
    FoveaMultiviewDrawing drawing;
    int size;
    atomic_int overflows;
} DrawContext;

static uint32_t sample_at(const DrawContext *p, int x, int y)
{
    const FoveaCamera *c = p->camera;
    const int at = y * c->width + x;
    const double depth = p->map->depth[at], scale = p->drawing.scale, across = (x - c->cx) / c->fx,
                 down = (y - c->cy) / c->fy;

    switch (p->drawing.output) {
    case FOVEA_MULTIVIEW_RANGE:
        return value_sample(depth * sqrt(1 + across * across + down * down), scale);
    case FOVEA_MULTIVIEW_SIMILARITY:
        return value_sample(isnan(depth) ? NAN : p->map->similarity[at], scale);
    case FOVEA_MULTIVIEW_CONFIDENCE:
        return is_measured(p->map, at) ? value_sample(p->map->similarity[at], scale) : 0;
    case FOVEA_MULTIVIEW_COLOR:
        return isnan(depth) ? 0
                            : color_sample((1 / depth - 1 / p->info->max_depth) /
                                           (1 / p->info->min_depth - 1 / p->info->max_depth));
    default:
        return value_sample(depth, scale);
    }
}

static void draw_rows(void *context, int thread, int begin, int end)
{
    DrawContext *p = context;
    int overflows = 0;

    (void)thread;
    for (int y = begin; y < end; y++)
        for (int x = 0; x < p->camera->width; x++)
            overflows += store_map_sample((char *)p->drawing.data[0] + y * p->drawing.stride[0] +
                                              x * p->size,
                                          sample_at(p, x, y), p->size);
    p->overflows += overflows;
}

enum {
    NORMAL_RADIUS = 3
};

#define SAME_SURFACE 30 /* the largest depth difference, in pixel footprints */

/*
 * Inverse depth is linear over a plane. Gives its least-squares slope through the pixel, using only
 * the pixels on the same surface.
 */
static void fit_slope(const FoveaCamera *c, const float *depths, int x, int y, double *slope)
{
    const float centre = depths[y * c->width + x],
                max_difference = (float)(SAME_SURFACE * centre / c->fx);
    /* The small initial sums make an isolated pixel face the camera. */
    float xx = 1e-3F, xy = 0, yy = 1e-3F, xz = 0, yz = 0;

    for (int j = MAX(-NORMAL_RADIUS, -y); j <= MIN(NORMAL_RADIUS, c->height - 1 - y); j++) {
        const float *row = depths + (y + j) * c->width + x;
        int count = 0, sum = 0, squares = 0;
        float changes = 0, moment = 0;

        UNROLL
        for (int i = -NORMAL_RADIUS; i <= NORMAL_RADIUS; i++) {
            if ((unsigned)(x + i) >= (unsigned)c->width ||
                !(fabsf(row[i] - centre) <= max_difference))
                continue;
            const float change = centre / row[i] - 1;

            count++;
            sum += i;
            squares += i * i;
            changes += change;
            moment += (float)i * change;
        }
        xx += (float)squares;
        xy += (float)(j * sum);
        yy += (float)(j * j * count);
        xz += moment;
        yz += (float)j * changes;
    }
    const double determinant = (double)xx * yy - (double)xy * xy;

    slope[0] = ((double)xz * yy - (double)yz * xy) / determinant;
    slope[1] = ((double)yz * xx - (double)xz * xy) / determinant;
}

void fovea_mv_normal(double normal[3], const FoveaCamera *c, const float *depths, int x, int y)
{
    double slope[2] = { NAN, NAN };

    if (!isnan(depths[y * c->width + x]))
        fit_slope(c, depths, x, y, slope);
    const double n[3] = { -slope[0] * c->fx, -slope[1] * c->fy,
                          slope[0] * (x - c->cx) + slope[1] * (y - c->cy) - 1 };
    const double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);

    for (int i = 0; i < 3; i++)
        normal[i] = n[i] / length;
}

static void draw_normal_rows(void *context, int thread, int begin, int end)
{
    const DrawContext *p = context;
    const FoveaCamera *c = p->camera;

    (void)thread;
    for (int at = begin * c->width; at < end * c->width; at++) {
        const int x = at % c->width, y = at / c->width;
        double n[3];

        fovea_mv_normal(n, c, p->map->depth, x, y);
        for (int i = 0; i < 3; i++) {
            const double in_world =
                c->rotation[0][i] * n[0] + c->rotation[1][i] * n[1] + c->rotation[2][i] * n[2];

            ((float *)((char *)p->drawing.data[i] + y * p->drawing.stride[i]))[x] =
                (float)(p->drawing.output == FOVEA_MULTIVIEW_NORMAL ? in_world : n[i]);
        }
    }
}

int fovea_multiview_draw(FoveaMultiview *mv, int view, const FoveaDepthMap *map,
                         const FoveaMultiviewDrawing *given)
{
    Stopwatch watch = stopwatch_start(mv->params.profile);
    DrawContext p = { &mv->info, .map = map };
    const FoveaMultiviewDrawing *d = &p.drawing;

    if (fovea_mv_check_map(mv, view, map) < 0)
        return FOVEA_ERROR_INVALID;
    if (!IMPORT_STRUCT(FoveaMultiviewDrawing, &p.drawing, given, stride))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The drawing or its struct_size is missing");
    if ((unsigned)d->output > FOVEA_MULTIVIEW_CAMERA_NORMAL || !(d->scale >= 0))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The drawing's output or scale is out of range");
    const int is_normal = d->output >= FOVEA_MULTIVIEW_NORMAL;

    p.camera = &mv->views[view].plan.camera;
    p.size = bytes_per_sample(d->output == FOVEA_MULTIVIEW_COLOR, is_normal ? 0 : d->scale);
    for (int i = 0; i < (is_normal ? 3 : 1); i++)
        if (!d->data[i] || llabs(d->stride[i]) < (ptrdiff_t)p.camera->width * p.size)
            return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                        "The drawing's data is missing, or its stride is too small");
    fovea_slice_threads_run(&mv->slices, is_normal ? draw_normal_rows : draw_rows, &p,
                            p.camera->height);
    fovea_mv_add_time(mv, MV_STAGE_DRAW, stopwatch_lap(&watch));
    return p.overflows;
}
