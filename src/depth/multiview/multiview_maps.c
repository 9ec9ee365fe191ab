/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is done with a solved map: the check against its neighbours, its measures, and drawing it.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/stats.h"
#include "depth/common/map_samples.h"
#include "depth/multiview/multiview.h"

static int is_valid(const FoveaDepthMap *map, int at)
{
    return map->similarity[at] > FOVEA_GUESSED_SIMILARITY && !isnan(map->depth[at]);
}

/* ---- The check between views ---- */

#define SAME_DEPTH 0.01

enum {
    WITNESSES = 2
};

typedef struct Checker {
    const FoveaViewPlan *plan;
    const FoveaDepthMap *map;
    const float *const *others;
    const FoveaCamera *cameras[FOVEA_MAX_NEIGHBOURS];
    Transfer transfers[FOVEA_MAX_NEIGHBOURS];
} Checker;

static int confirms(const Checker *c, int n, int x, int y, double depth)
{
    const FoveaCamera *other = c->cameras[n];
    double at[3];

    transfer_pixel(at, &c->transfers[n], x, y, 1 / depth);
    const double column = at[0] / at[2] + 0.5, row = at[1] / at[2] + 0.5, expected = at[2] * depth;

    return column >= 0 && row >= 0 && column < other->width && row < other->height &&
           fabs(c->others[n][(int)row * other->width + (int)column] - expected) <=
               SAME_DEPTH * expected;
}

static void check_rows(void *checker, int thread, int begin, int end)
{
    const Checker *c = checker;
    const int width = c->plan->camera.width, count = c->plan->neighbour_count;

    (void)thread;
    for (int at = begin * width; at < end * width; at++) {
        int lacking = CLAMP(count, 1, WITNESSES);

        for (int n = 0; n < count && lacking && is_valid(c->map, at); n++)
            lacking -= confirms(c, n, at % width, at / width, c->map->depth[at]);
        if (lacking)
            c->map->depth[at] = NAN;
    }
}

int fovea_multiview_confirm(FoveaMultiview *mv, int view, const FoveaDepthMap *map,
                            const float *const *others)
{
    Stopwatch watch = stopwatch_start(mv->params.profile);
    Checker c = { fovea_multiview_plan(mv, view), map, .others = others };

    if (fovea_mv_check_map(mv, view, map) < 0)
        return FOVEA_ERROR_INVALID;
    for (int n = 0; n < c.plan->neighbour_count; n++) {
        if (!others || !others[n])
            return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The depths of neighbour %d are missing", n);
        c.cameras[n] = &mv->views[c.plan->neighbours[n]].plan.camera;
        c.transfers[n] = fovea_mv_transfer(&c.plan->camera, c.cameras[n]);
    }
    fovea_slice_threads_run(&mv->slices, check_rows, &c, c.plan->camera.height);
    fovea_mv_add_time(mv, MV_STAGE_CONFIRM, stopwatch_lap(&watch));
    return FOVEA_OK;
}

/* ---- Measures ---- */

enum {
    MAX_SORTED = 1 << 14
}; /* depths, evenly picked, for the percentiles */

int fovea_multiview_measure(FoveaMultiview *mv, int view, const FoveaDepthMap *map, double *valid,
                            FoveaRange *range)
{
    if (fovea_mv_check_map(mv, view, map) < 0)
        return FOVEA_ERROR_INVALID;
    const int pixels = mv->views[view].plan.camera.width * mv->views[view].plan.camera.height,
              interval = pixels / MAX_SORTED + 1;
    double *picked = malloc(MAX_SORTED * sizeof(*picked)), sum = 0, minimum = INFINITY, maximum = 0;
    int count = 0, picked_count = 0;

    if (!picked)
        return FAIL_MEMORY(&mv->log);
    for (int at = 0; at < pixels; at++) {
        if (!is_valid(map, at))
            continue;
        minimum = MIN(minimum, map->depth[at]);
        maximum = MAX(maximum, map->depth[at]);
        sum += map->depth[at];
        if (count++ % interval == 0)
            picked[picked_count++] = map->depth[at];
    }
    fovea_sort(picked, picked_count);
    *valid = (double)count / pixels;
    *range = count ? (FoveaRange){ minimum, maximum, sum / count,
                                   fovea_percentile(picked, picked_count, 1),
                                   fovea_percentile(picked, picked_count, 99) }
                   : (FoveaRange){ NAN, NAN, NAN, NAN, NAN };
    free(picked);
    return FOVEA_OK;
}

/* ---- Drawing ---- */

typedef struct Painter {
    const FoveaMultiviewInfo *info;
    const FoveaCamera *camera;
    const FoveaDepthMap *map;
    FoveaMultiviewDrawing drawing;
    int size;
    atomic_int unfit;
} Painter;

static uint32_t sample_at(const Painter *p, int x, int y)
{
    const FoveaCamera *c = p->camera;
    const int at = y * c->width + x;
    const double depth = p->map->depth[at], scale = p->drawing.scale, across = (x - c->cx) / c->fx,
                 down = (y - c->cy) / c->fy;

    switch (p->drawing.output) {
    case FOVEA_MULTIVIEW_RANGE:
        return paint_number(depth * sqrt(1 + across * across + down * down), scale);
    case FOVEA_MULTIVIEW_SIMILARITY:
        return paint_number(isnan(depth) ? NAN : p->map->similarity[at], scale);
    case FOVEA_MULTIVIEW_CONFIDENCE:
        return is_valid(p->map, at) ? paint_number(p->map->similarity[at], scale) : 0;
    case FOVEA_MULTIVIEW_COLOR:
        return isnan(depth) ? 0
                            : paint_color((1 / depth - 1 / p->info->max_depth) /
                                          (1 / p->info->min_depth - 1 / p->info->max_depth));
    default:
        return paint_number(depth, scale);
    }
}

static void draw_rows(void *painter, int thread, int begin, int end)
{
    Painter *p = painter;
    int unfit = 0;

    (void)thread;
    for (int y = begin; y < end; y++)
        for (int x = 0; x < p->camera->width; x++)
            unfit +=
                paint_store((char *)p->drawing.data[0] + y * p->drawing.stride[0] + x * p->size,
                            sample_at(p, x, y), p->size);
    p->unfit += unfit;
}

enum {
    NORMAL_RADIUS = 3
};

#define SAME_SURFACE 30 /* pixels' footprints, as a difference in depth */

/* A plane is linear in inverse depth. Gives the least-squares slope of that, through the pixel and
 * over its own surface. */
static void fit_slope(const Painter *p, int x, int y, double *slope)
{
    const FoveaCamera *c = p->camera;
    const float own = p->map->depth[y * c->width + x], reach = (float)(SAME_SURFACE * own / c->fx);
    float xx = 1e-3F, xy = 0, yy = 1e-3F, xz = 0,
          yz = 0; /* so that a lone pixel faces the camera */

    for (int j = MAX(-NORMAL_RADIUS, -y); j <= MIN(NORMAL_RADIUS, c->height - 1 - y); j++) {
        for (int i = MAX(-NORMAL_RADIUS, -x); i <= MIN(NORMAL_RADIUS, c->width - 1 - x); i++) {
            const float other = p->map->depth[(y + j) * c->width + x + i];

            if (!(fabsf(other - own) <= reach))
                continue;
            const float rise = own / other - 1;

            xx += (float)(i * i);
            xy += (float)(i * j);
            yy += (float)(j * j);
            xz += (float)i * rise;
            yz += (float)j * rise;
        }
    }
    const double determinant = (double)xx * yy - (double)xy * xy;

    slope[0] = ((double)xz * yy - (double)yz * xy) / determinant;
    slope[1] = ((double)yz * xx - (double)xz * xy) / determinant;
}

static void draw_normal_rows(void *painter, int thread, int begin, int end)
{
    const Painter *p = painter;
    const FoveaCamera *c = p->camera;

    (void)thread;
    for (int at = begin * c->width; at < end * c->width; at++) {
        const int x = at % c->width, y = at / c->width;
        double slope[2] = { NAN, NAN };

        if (!isnan(p->map->depth[at]))
            fit_slope(p, x, y, slope);
        const double n[3] = { -slope[0] * c->fx, -slope[1] * c->fy,
                              slope[0] * (x - c->cx) + slope[1] * (y - c->cy) - 1 };
        const double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);

        for (int i = 0; i < 3; i++) {
            const double in_world =
                c->rotation[0][i] * n[0] + c->rotation[1][i] * n[1] + c->rotation[2][i] * n[2];

            ((float *)((char *)p->drawing.data[i] + y * p->drawing.stride[i]))[x] =
                (float)((p->drawing.output == FOVEA_MULTIVIEW_NORMAL ? in_world : n[i]) / length);
        }
    }
}

int fovea_multiview_draw(FoveaMultiview *mv, int view, const FoveaDepthMap *map,
                         const FoveaMultiviewDrawing *given)
{
    Stopwatch watch = stopwatch_start(mv->params.profile);
    Painter p = { &mv->info, .map = map };
    const FoveaMultiviewDrawing *d = &p.drawing;

    if (fovea_mv_check_map(mv, view, map) < 0)
        return FOVEA_ERROR_INVALID;
    if (!IMPORT_STRUCT(FoveaMultiviewDrawing, &p.drawing, given, stride) ||
        (unsigned)d->output > FOVEA_MULTIVIEW_CAMERA_NORMAL || !(d->scale >= 0))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "A drawing lacks its struct_size, or its output or scale is out of range");
    const int is_normal = d->output >= FOVEA_MULTIVIEW_NORMAL;

    p.camera = &mv->views[view].plan.camera;
    p.size = paint_size(d->output == FOVEA_MULTIVIEW_COLOR, is_normal ? 0 : d->scale);
    for (int i = 0; i < (is_normal ? 3 : 1); i++)
        if (!d->data[i] || llabs(d->stride[i]) < (ptrdiff_t)p.camera->width * p.size)
            return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                        "A drawing lacks its data, or its rows overlap");
    fovea_slice_threads_run(&mv->slices, is_normal ? draw_normal_rows : draw_rows, &p,
                            p.camera->height);
    fovea_mv_add_time(mv, MV_STAGE_DRAW, stopwatch_lap(&watch));
    return p.unfit;
}
