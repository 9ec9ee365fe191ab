/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects each view's neighbours and depth planes from the sparse points. */
#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "depth/multiview/multiview.h"

enum {
    MIN_POINTS = 5,
    ENOUGH_VOTES = 20,
    MAX_UNTRACKED = 500, /* points used in each view of a scene without tracks */
    MAX_TRIED = 50000,   /* points among which those are found */
    GRID_SIDE = 6,       /* of the synthetic grid that replaces missing points */
};

/*
 * Triangulation angles between two views' rays to a point. Small angles give little depth
 * information, and at large ones the point looks too different.
 */
#define MIN_ANGLE  (1 * DEGREE)
#define GOOD_ANGLE (5 * DEGREE)
#define WIDE_ANGLE (20 * DEGREE)
#define MAX_ANGLE  (70 * DEGREE)

/*
 * The search extends past the sparse points by the larger of these: a fraction of their range of
 * inverse depth, and a fraction of the nearest one's inverse depth.
 */
#define RANGE_MARGIN     0.35
#define MIN_RANGE_MARGIN 0.1

typedef struct Candidate {
    double centre[3], weight;
    int votes;
} Candidate;

typedef struct Planner {
    FoveaMultiview *mv;
    const FoveaScene *scene;
    int point_count, has_tracks;
    Candidate *candidates; /* for each view */
    double *inverse_depths;
    int view, count; /* the current view, and its number of inverse depths */
} Planner;

/* ---- Geometry ---- */

FoveaCamera fovea_mv_downscale_camera(const FoveaCamera *camera, int factor)
{
    FoveaCamera c = *camera;

    c.width = MAX(c.width / factor, 1);
    c.height = MAX(c.height / factor, 1);
    c.fx /= factor;
    c.fy /= factor;
    c.cx = (c.cx + 0.5) / factor - 0.5;
    c.cy = (c.cy + 0.5) / factor - 0.5;
    return c;
}

/* Projects a point from one camera's frame to homogeneous pixel coordinates in another. */
static void reproject(double *out, const FoveaCamera *ref, const FoveaCamera *other,
                      const double *in_camera)
{
    double world[3];

    to_world(world, ref, in_camera);
    to_camera(out, other, world);
    out[0] = other->fx * out[0] + other->cx * out[2];
    out[1] = other->fy * out[1] + other->cy * out[2];
}

Transfer fovea_mv_transfer(const FoveaCamera *ref, const FoveaCamera *other)
{
    const double columns[3][3] = { { 1 / ref->fx, 0, 0 },
                                   { 0, 1 / ref->fy, 0 },
                                   { -ref->cx / ref->fx, -ref->cy / ref->fy, 1 } };
    FoveaCamera from = *ref, to = *other;
    Transfer t;

    reproject(t.shift, ref, other, (const double[3]){ 0 });
    memset(from.translation, 0, sizeof(from.translation));
    memset(to.translation, 0, sizeof(to.translation));
    for (int j = 0; j < 3; j++) {
        double column[3];

        reproject(column, &from, &to, columns[j]);
        for (int i = 0; i < 3; i++)
            t.matrix[i][j] = column[i];
    }
    return t;
}

static int is_in_view(const FoveaCamera *c, const double *point)
{
    double in_camera[3];

    to_camera(in_camera, c, point);
    return in_camera[2] > 0 &&
           fabs(c->fx * in_camera[0] / in_camera[2] + c->cx - c->width / 2.0) < c->width / 2.0 &&
           fabs(c->fy * in_camera[1] / in_camera[2] + c->cy - c->height / 2.0) < c->height / 2.0;
}

/* ---- Neighbour selection ---- */

static double angle_at(const double *point, const double *a, const double *b)
{
    double product = 0, a_square = 0, b_square = 0;

    for (int i = 0; i < 3; i++) {
        product += (a[i] - point[i]) * (b[i] - point[i]);
        a_square += (a[i] - point[i]) * (a[i] - point[i]);
        b_square += (b[i] - point[i]) * (b[i] - point[i]);
    }
    return acos(fmin(product / sqrt(a_square * b_square), 1));
}

static void vote(Planner *p, const double *point, int other)
{
    Candidate *c = &p->candidates[other];
    const double angle = angle_at(point, p->candidates[p->view].centre, c->centre);
    const double weight = fmin(fmin((angle - MIN_ANGLE) / (GOOD_ANGLE - MIN_ANGLE), 1),
                               (MAX_ANGLE - angle) / (MAX_ANGLE - WIDE_ANGLE));

    if (weight > 0 && fovea_scene_view(p->scene, other)->has_pose) {
        c->votes++;
        c->weight += weight;
    }
}

/* A point without a track is assumed to be visible in every view whose frustum contains it. */
static void add_point(Planner *p, const FoveaScenePoint *point)
{
    const FoveaCamera *ref = &p->mv->views[p->view].plan.camera;
    double in_camera[3];

    to_camera(in_camera, ref, point->position);
    if (!(in_camera[2] > 0 && isnormal(1 / in_camera[2])) ||
        (!point->view_count && !is_in_view(ref, point->position)))
        return;
    p->inverse_depths[p->count++] = 1 / in_camera[2];
    for (int i = 0; i < point->view_count; i++)
        vote(p, point->position, point->views[i]);
    for (int other = 0; !point->view_count && other < p->mv->view_count; other++)
        if (is_in_view(&p->mv->views[other].plan.camera, point->position))
            vote(p, point->position, other);
}

/* The depths are spaced geometrically, so that other views see some however wide the range is. */
static void add_grid_points(Planner *p)
{
    const FoveaCamera *c = &p->mv->views[p->view].plan.camera;
    const double farthest = p->mv->params.max_depth, nearest = p->mv->params.min_depth;

    for (int i = 0; i < GRID_SIDE * GRID_SIDE * GRID_SIDE; i++) {
        const int steps[3] = { i % GRID_SIDE, i / GRID_SIDE % GRID_SIDE,
                               i / GRID_SIDE / GRID_SIDE };
        const double z = nearest * pow(farthest / nearest, (steps[2] + 0.5) / GRID_SIDE);
        const double in_camera[3] = { z * (c->width * (steps[0] + 0.5) / GRID_SIDE - c->cx) / c->fx,
                                      z * (c->height * (steps[1] + 0.5) / GRID_SIDE - c->cy) /
                                          c->fy,
                                      z };
        FoveaScenePoint point = { .view_count = 0 };

        to_world(point.position, c, in_camera);
        add_point(p, &point);
    }
}

/* A view of a large scene sees few of its points, so they are counted before they are sampled. */
static void add_untracked_points(Planner *p)
{
    const FoveaCamera *c = &p->mv->views[p->view].plan.camera;
    const int interval = p->point_count / MAX_TRIED + 1;
    int visible = 0;

    for (int i = 0; i < p->point_count; i += interval)
        visible += is_in_view(c, fovea_scene_point(p->scene, i)->position);
    for (int i = 0, seen = 0; i < p->point_count; i += interval) {
        const FoveaScenePoint *point = fovea_scene_point(p->scene, i);

        if (is_in_view(c, point->position) && seen++ % (visible / MAX_UNTRACKED + 1) == 0)
            add_point(p, point);
    }
}

static void add_points(Planner *p)
{
    const FoveaSceneView *view = fovea_scene_view(p->scene, p->view);

    p->count = 0;
    for (int i = 0; i < p->mv->view_count; i++)
        p->candidates[i].weight = p->candidates[i].votes = 0;
    for (int i = 0; i < view->point_count; i++)
        add_point(p, fovea_scene_point(p->scene, view->points[i]));
    if (!p->has_tracks)
        add_untracked_points(p);
    if (p->count < MIN_POINTS && p->mv->params.min_depth > 0 && p->mv->params.max_depth > 0)
        add_grid_points(p);
}

static void choose_neighbours(Planner *p, FoveaViewPlan *plan)
{
    const int min_votes = CLAMP(p->count / 10, MIN_POINTS, ENOUGH_VOTES);

    while (plan->neighbour_count < p->mv->params.neighbours) {
        int best = -1;

        for (int i = 0; i < p->mv->view_count; i++)
            if (p->candidates[i].votes >= min_votes &&
                (best < 0 || p->candidates[i].weight > p->candidates[best].weight))
                best = i;
        if (best < 0)
            return;
        plan->neighbours[plan->neighbour_count++] = best;
        p->candidates[best].votes = 0;
    }
}

/* ---- Depth planes ---- */

static void choose_depths(const Planner *p, FoveaViewPlan *plan)
{
    const FoveaMultiviewParams *params = &p->mv->params;

    fovea_sort(p->inverse_depths, p->count);
    const double low = fovea_percentile(p->inverse_depths, p->count, 1),
                 high = fovea_percentile(p->inverse_depths, p->count, 99);
    const double margin = MAX(RANGE_MARGIN * (high - low), MIN_RANGE_MARGIN * high);

    plan->min_depth = params->min_depth > 0 ? params->min_depth : 1 / (high + margin);
    plan->max_depth = params->max_depth > 0 ? params->max_depth : 1 / MAX(low - margin, low / 2);
}

/*
 * Returns the largest displacement in any neighbour, in pixels per unit of inverse depth, at the
 * given inverse depth.
 */
static double max_parallax_rate(const FoveaMultiview *mv, const FoveaViewPlan *plan,
                                double inverse_depth)
{
    double rate = 0;

    for (int n = 0; n < plan->neighbour_count; n++) {
        const Transfer t =
            fovea_mv_transfer(&plan->camera, &mv->views[plan->neighbours[n]].plan.camera);

        for (int quarter = 0; quarter < 4; quarter++) {
            double at[3];

            transfer_pixel(at, &t, plan->camera.width * (quarter % 2 ? 0.75 : 0.25),
                           plan->camera.height * (quarter / 2 ? 0.75 : 0.25), inverse_depth);
            if (at[2] > 0.1)
                rate = fmax(rate, hypot(t.shift[0] * at[2] - t.shift[2] * at[0],
                                        t.shift[1] * at[2] - t.shift[2] * at[1]) /
                                      (at[2] * at[2]));
        }
    }
    return rate;
}

static const char *plan_view(Planner *p, FoveaViewPlan *plan)
{
    if (!fovea_scene_view(p->scene, p->view)->has_pose)
        return "has no pose";
    add_points(p);
    if (p->count < MIN_POINTS)
        return "sees too few of the sparse points. Set min_depth and max_depth";
    choose_depths(p, plan);
    if (!(plan->min_depth < plan->max_depth))
        return "has all its sparse points outside the range from min_depth to max_depth";
    choose_neighbours(p, plan);
    if (!plan->neighbour_count)
        return "has no neighbour that sees the same points at an angle of 1 to 70 degrees";
    const double nearest = 1 / plan->min_depth, farthest = 1 / plan->max_depth;
    const double coarse_pixels =
        max_parallax_rate(p->mv, plan, (nearest + farthest) / 2) * (nearest - farthest) / 2;

    plan->planes = (int)fmax(fmin(ceil(coarse_pixels / p->mv->preset->spacing) + 1, SGM_MAX_LABELS),
                             p->mv->preset->min_planes);
    p->mv->views[p->view].spacing = coarse_pixels / (plan->planes - 1);
    return NULL;
}

static double median_depth(const Planner *p, int is_far)
{
    int count = 0;

    for (const MvView *view = p->mv->views; view < p->mv->views + p->mv->view_count; view++)
        if (!view->plan.fault)
            p->inverse_depths[count++] = is_far ? view->plan.max_depth : view->plan.min_depth;
    fovea_sort(p->inverse_depths, count);
    return count ? fovea_percentile(p->inverse_depths, count, 50) : NAN;
}

static int plan_views(Planner *p)
{
    FoveaMultiview *mv = p->mv;
    int example = 0;

    for (int i = 0; i < mv->view_count; i++)
        to_world(p->candidates[i].centre, &mv->views[i].plan.camera, (const double[3]){ 0 });
    for (p->view = 0; p->view < mv->view_count; p->view++) {
        mv->views[p->view].plan.fault = plan_view(p, &mv->views[p->view].plan);
        example = fovea_scene_view(p->scene, example)->has_pose ? example : p->view;
    }
    mv->info.min_depth = median_depth(p, 0);
    mv->info.max_depth = median_depth(p, 1);
    if (isnan(mv->info.min_depth))
        return FAIL(&mv->log, FOVEA_ERROR_INVALID,
                    "No view of the scene can have a depth map. For example, '%s' %s",
                    fovea_scene_view(p->scene, example)->name, mv->views[example].plan.fault);
    return FOVEA_OK;
}

int fovea_mv_plan(FoveaMultiview *mv)
{
    Arena arena = { .blocks = NULL };
    Planner p = { mv, .scene = mv->params.scene };
    int max_points = 0;

    while (fovea_scene_point(p.scene, p.point_count))
        p.point_count++;
    for (int i = 0; i < mv->view_count; i++)
        max_points = MAX(max_points, fovea_scene_view(p.scene, i)->point_count);
    p.has_tracks = max_points > 0;
    p.candidates = ARENA_NEW(&arena, Candidate, mv->view_count);
    p.inverse_depths = ARENA_NEW(&arena, double,
                                 (size_t)max_points + mv->view_count + MAX_UNTRACKED +
                                     GRID_SIDE * GRID_SIDE * GRID_SIDE);
    const int status = arena.failed ? FAIL_MEMORY(&mv->log) : plan_views(&p);

    fovea_arena_free(&arena);
    return status;
}
