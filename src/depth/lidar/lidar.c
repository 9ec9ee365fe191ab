/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The public interface of LiDAR calibration: validates parameters, stores frames, draws overlays.
 */
#include "depth/lidar/lidar.h"

#include <stdlib.h>
#include <string.h>

#include <fovea/picture.h>

#include "base/abi.h"
#include "depth/common/context.h"
#include "depth/common/lens.h"
#include "depth/common/map_samples.h"

enum {
    COARSE_STEP = 4
};

#define MAX_RANGE 1e6F /* metres; squares of smaller ranges stay finite */

FoveaPose fovea_pose_inverse(const FoveaPose *pose)
{
    FoveaPose inverse = { .translation = { 0 } };

    for (int i = 0; i < 9; i++) {
        inverse.rotation[i / 3][i % 3] = pose->rotation[i % 3][i / 3];
        inverse.translation[i / 3] -= pose->rotation[i % 3][i / 3] * pose->translation[i % 3];
    }
    return inverse;
}

/* ---- Opening ---- */

/* Returns why a pose is invalid, or NULL. The rotation need only be accurate to three decimals. */
static const char *pose_fault(const FoveaPose *pose)
{
    const FoveaPose inverse = fovea_pose_inverse(pose), both = pose_after(pose, &inverse);
    const double(*r)[3] = pose->rotation;
    double determinant = 0;

    for (int i = 0; i < 9; i++)
        if (!(fabs(both.rotation[i / 3][i % 3] - (i / 3 == i % 3)) < 0.005))
            return "The pose is not a rotation: its rows are not orthonormal";
    for (int i = 0; i < 3; i++)
        determinant += r[0][i] * (r[1][(i + 1) % 3] * r[2][(i + 2) % 3] -
                                  r[1][(i + 2) % 3] * r[2][(i + 1) % 3]);
    if (determinant < 0)
        return "The pose is a reflection, not a rotation";
    if (!(length_of(pose->translation) < MAX_RANGE))
        return "The pose's translation is out of range";
    return NULL;
}

static const char *params_fault(const FoveaLidarParams *p, const FoveaLidarCalibration *c)
{
    if ((unsigned)p->objective > FOVEA_OBJECTIVE_RELATIVE)
        return "The objective is unknown";
    if ((unsigned)c->model > FOVEA_CAMERA_FISHEYE)
        return "The camera model is unknown";
    if (p->threads < 0)
        return "threads must not be negative";
    if (MIN(c->width, c->height) < 1 || MAX(c->width, c->height) > FOVEA_MAX_SIDE)
        return "A depth map's width and height must be from 1 to 16384";
    if (!(c->fx > 0 && c->fy > 0 &&
          isfinite(c->fx + c->fy + c->cx + c->cy + c->xi + c->k1 + c->k2 + c->k3 + c->k4 + c->k5 +
                   c->k6 + c->p1 + c->p2)))
        return "The camera's focal lengths must be positive, and all its parameters finite";
    if (c->model == FOVEA_CAMERA_DOUBLE_SPHERE &&
        !(c->alpha > 0 && c->alpha < 1 && fabs(c->xi) <= 1))
        return "A double sphere camera's alpha must be between 0 and 1, and its xi from -1 to 1";
    if (!(p->min_depth >= 0 && p->min_depth < p->max_depth && isfinite(p->max_depth)) &&
        (p->min_depth != 0 || p->max_depth != 0))
        return "min_depth must be below max_depth";
    if (!c->has_pose)
        return "There is no pose to start from: the calibration has none, so set pose";
    return pose_fault(&c->pose);
}

static FoveaLens distortion_of(const FoveaLidarCalibration *c)
{
    if (c->model == FOVEA_CAMERA_FISHEYE)
        return (FoveaLens){ 1, .radial = { c->k1, c->k2, c->k3, c->k4 } };
    if (c->model == FOVEA_CAMERA_PINHOLE)
        return (FoveaLens){ 0, { c->k1, c->k2, c->k3, c->k4, c->k5, c->k6 }, { c->p1, c->p2 } };
    return (FoveaLens){ 0, { c->k1, c->k2 }, { c->p1, c->p2 } };
}

static double fov_limit(const FoveaLidarCalibration *c, const FoveaLens *distortion)
{
    /* A depth map holds z, so it has nothing behind the camera's plane. */
    if (c->model != FOVEA_CAMERA_DOUBLE_SPHERE)
        return -cos(MIN(fovea_lens_max_angle(distortion), M_PI / 2));
    const double w = MIN(c->alpha, 1 - c->alpha) / MAX(c->alpha, 1 - c->alpha);

    return (w + c->xi) / sqrt(1 + 2 * w * c->xi + c->xi * c->xi);
}

static LidarView view_of(const FoveaLidarCalibration *c, int is_classic)
{
    const FoveaLens d = distortion_of(c);
    const int is_rational = c->model == FOVEA_CAMERA_PINHOLE && fovea_lens_is_distorted(&d);
    const Lens lens = { .fx = (float)c->fx,
                        .fy = (float)c->fy,
                        .cx = (float)c->cx,
                        .cy = (float)c->cy,
                        .xi_or_k5 = (float)(is_rational ? c->k5 : c->xi),
                        .alpha_or_k6 = (float)(is_rational ? c->k6 : c->alpha),
                        .k1 = (float)d.radial[0],
                        .k2 = (float)d.radial[1],
                        .k3 = (float)d.radial[2],
                        .k4 = (float)d.radial[3],
                        .p1 = (float)d.tangential[0],
                        .p2 = (float)d.tangential[1],
                        .fov_limit = (float)fov_limit(c, &d) };

    return (LidarView){ lens, is_rational ? LENS_RATIONAL : (int)c->model, c->width, c->height,
                        .is_classic = is_classic };
}

void fovea_lidar_set_lens(FoveaLidar *l, const FoveaLidarCalibration *calibration)
{
    const LidarView view = view_of(calibration, l->view.is_classic);

    l->view.lens = view.lens;
    l->view.model = view.model;
}

static int open_context(FoveaLidar *l)
{
    FoveaLidarParams *p = &l->params;

    if (!IMPORT_STRUCT(FoveaLidarCalibration, &l->calibration, p->calibration, kitti_camera))
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "The calibration or its struct_size is missing");
    int status = import_device(&l->device, p->device, &l->log);

    if (status < 0)
        return status;
    if (p->objective != FOVEA_OBJECTIVE_CLASSIC) {
        p->min_depth = p->min_depth == 0 ? 4 : p->min_depth;
        p->max_depth = p->max_depth == 0 ? 80 : p->max_depth;
    }
    const char *fault = params_fault(p, &l->calibration);

    if (fault)
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "%s", fault);
    status = fovea_cpu_resolve(&p->cpu, &l->log);
    if (status < 0)
        return status;
    p->threads = resolve_threads(p->threads);
    l->info = (FoveaLidarInfo){ p->threads, p->cpu, l->device.backend, NULL };
    l->view = view_of(&l->calibration, p->objective == FOVEA_OBJECTIVE_CLASSIC);
    status = start_threads(&l->slices, p->threads, &l->log);
    if (status < 0)
        return status;
    fovea_lidar_init_scoring(l);
    if (l->arena.failed)
        return FAIL_MEMORY(&l->log);
    return l->device.backend ? fovea_lidar_gpu_open(l) : fovea_lidar_cpu_open(l);
}

int fovea_lidar_open(FoveaLidar **lidar, const FoveaLidarParams *given)
{
    FoveaLidarParams params;

    *lidar = NULL;
    if (!IMPORT_STRUCT(FoveaLidarParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be read either */

    const Log log = { params.log, params.log_opaque };
    FoveaLidar *l = calloc(1, sizeof(*l));
    if (!l)
        return FAIL_MEMORY(&log);
    l->log = log;
    l->params = params;
    const int status = open_context(l);
    if (status < 0)
        fovea_lidar_close(&l);
    *lidar = l;
    return status;
}

const FoveaLidarInfo *fovea_lidar_info(const FoveaLidar *l)
{
    return &l->info;
}

/* ---- Frames ---- */

static void widen(Interval *interval, double value)
{
    *interval = (Interval){ MIN(interval->low, value), MAX(interval->high, value) };
}

static void add_point(PointSet *set, const float *point)
{
    PointBlock *block = &set->blocks[set->count / LIDAR_BLOCK];
    const int i = set->count++ % LIDAR_BLOCK;

    block->x[i] = point[0];
    block->y[i] = point[1];
    block->z[i] = point[2];
}

static BoundingSphere bounding_sphere(const PointBlock *block, int count)
{
    const float *const axes[] = { block->x, block->y, block->z };
    float square = 0;
    BoundingSphere sphere;

    for (int axis = 0; axis < COUNT_OF(axes); axis++) {
        float low = axes[axis][0], high = low;

        for (int i = 1; i < count; i++) {
            low = MIN(low, axes[axis][i]);
            high = MAX(high, axes[axis][i]);
        }
        sphere.centre[axis] = (low + high) / 2;
        square += (high - low) * (high - low) / 4;
    }
    sphere.radius = sqrtf(square);
    return sphere;
}

/* Skips NaN points and points at the origin, which sensors write for beams with no return. */
static void copy_scan(Frame *f, const FoveaCloud *scan)
{
    for (int i = 0; i < scan->count; i++) {
        const float *p = scan->points[i],
                    range = sqrtf(fmaf(p[0], p[0], fmaf(p[1], p[1], p[2] * p[2])));

        if (!(range > 0 && range < MAX_RANGE))
            continue;
        widen(&f->ranges, range);
        if (f->sets[DETAIL_FULL].count % COARSE_STEP == 0)
            add_point(&f->sets[DETAIL_COARSE], p);
        add_point(&f->sets[DETAIL_FULL], p);
    }
    for (PointSet *set = f->sets; set < f->sets + DETAILS; set++)
        for (int b = 0; b < block_count(set); b++)
            set->spheres[b] =
                bounding_sphere(&set->blocks[b], MIN(set->count - b * LIDAR_BLOCK, LIDAR_BLOCK));
}

static void copy_depths(Frame *f, const LidarView *view, const float *depths, ptrdiff_t stride)
{
    for (int y = 0; y < view->height; y++) {
        const float *row = (const float *)((const char *)depths + y * stride);

        for (int x = 0; x < view->width; x++) {
            const int is_known = row[x] > 0 && isfinite(row[x]);

            f->depths[y * view->width + x] = is_known ? row[x] : 0;
            if (is_known && view->is_classic)
                widen(&f->values, row[x]);
        }
    }
}

int fovea_lidar_set_frame(FoveaLidar *l, int slot, const float *depths, ptrdiff_t stride,
                          const FoveaCloud *scan)
{
    const size_t pixels = (size_t)l->view.width * l->view.height;
    Stopwatch watch = stopwatch_start(l->params.profile);

    if (slot < 0 || slot >= FOVEA_LIDAR_SLOTS)
        return FAIL(&l->log, FOVEA_ERROR_INVALID, "There is no slot %d", slot);
    if (!depths || llabs(stride) < l->view.width * (ptrdiff_t)sizeof(float))
        return FAIL(&l->log, FOVEA_ERROR_INVALID,
                    "The depth map for slot %d is missing, or its stride is too small", slot);
    if (!scan || scan->count < 0 || scan->count > FOVEA_MAX_POINTS)
        return FAIL(&l->log, FOVEA_ERROR_INVALID,
                    "The scan for slot %d is missing, or its point count is out of range", slot);
    Frame *f = &l->frames[slot];

    fovea_arena_free(&f->arena);
    *f = (Frame){ .values = { INFINITY, 0 }, .ranges = { INFINITY, 0 } };
    for (int detail = 0; detail < DETAILS; detail++) {
        const int blocks =
            scan->count / (detail == DETAIL_COARSE ? COARSE_STEP : 1) / LIDAR_BLOCK + 1;

        f->sets[detail] = (PointSet){ ARENA_NEW(&f->arena, PointBlock, blocks),
                                      ARENA_NEW(&f->arena, BoundingSphere, blocks), 0 };
    }
    f->bins = ARENA_NEW(&f->arena, uint8_t, ALIGN_UP(pixels, sizeof(uint32_t)));
    f->depths = f->arena.failed ? NULL : ARENA_NEW(&f->arena, float, pixels);
    if (!f->depths)
        return FAIL_MEMORY(&l->log);
    copy_scan(f, scan);
    copy_depths(f, &l->view, depths, stride);
    fovea_lidar_add_time(l, LIDAR_STAGE_INITIALISATION, stopwatch_lap(&watch));
    return FOVEA_OK;
}

/* ---- The overlay ---- */

static void draw_pixel(uint8_t *out, int bin, int is_dim)
{
    const uint32_t color = bin < LIDAR_BINS ? color_sample((bin + 0.5) / LIDAR_BINS)
                                            : (bin == LIDAR_OUTSIDE ? 0x80808080U : 0);
    const uint32_t shown = is_dim ? color >> 1 & 0x7f7f7f7f : color;

    memcpy(out, &shown, 3);
}

static void draw_point(uint8_t *out, int bin, int beneath)
{
    if (MAX(bin, beneath) < LIDAR_BINS && abs(bin - beneath) > AGREEING_BINS)
        memset(out, UINT8_MAX, 3);
    else
        draw_pixel(out, bin, 0);
}

static int draw(FoveaLidar *l, int slot, uint8_t *rgb, ptrdiff_t stride, int draws_depths)
{
    const int status = fovea_lidar_prepare(l, &slot, 1, 1), width = l->view.width;
    const LidarPose pose = pose_to_float(&l->calibration.pose);
    int32_t pixels[2 * LIDAR_BLOCK], bins[2 * LIDAR_BLOCK];
    float ranges[2 * LIDAR_BLOCK];

    if (status < 0)
        return status;
    const Frame *f = &l->frames[slot];
    const PointSet *set = &f->sets[DETAIL_FULL];
    const int can_disagree = l->params.objective != FOVEA_OBJECTIVE_RELATIVE;

    for (int at = 0; draws_depths && at < width * l->view.height; at++)
        draw_pixel(rgb + at / width * stride + 3 * (at % width), f->bins[at], 1);
    for (int b = 0; b < block_count(set); b++) {
        const int count = DSP_FOR_LEVEL(fovea_lidar_dsp, l->params.cpu)
                              ->project(&(Projections){ pixels, bins, ranges }, &l->view, &pose,
                                        set->blocks, &b, 1, set->count);

        for (int i = 0; i < count; i++)
            for (int x = pixels[i] % width; x < MIN(pixels[i] % width + 2, width); x++)
                draw_point(rgb + pixels[i] / width * stride + 3 * x, bins[i],
                           can_disagree ? f->bins[pixels[i]] : LIDAR_NO_DEPTH);
    }
    return FOVEA_OK;
}

int fovea_lidar_draw(FoveaLidar *l, int slot, uint8_t *rgb, ptrdiff_t stride)
{
    return draw(l, slot, rgb, stride, 1);
}

int fovea_lidar_draw_points(FoveaLidar *l, int slot, uint8_t *rgb, ptrdiff_t stride)
{
    return draw(l, slot, rgb, stride, 0);
}

void fovea_lidar_add_time(FoveaLidar *l, LidarStage stage, int64_t ns)
{
    static const char *const names[LIDAR_STAGES] = { "initialisation", "projection", "visibility",
                                                     "histogram" };

    if (l->params.profile)
        fovea_profile_add(&l->profile, stage, names[stage], ns);
}

void fovea_lidar_log_profile(const FoveaLidar *l)
{
    if (l->params.profile)
        fovea_profile_log(&l->profile, &l->log);
}

void fovea_lidar_close(FoveaLidar **lidar)
{
    FoveaLidar *l = *lidar;

    if (!l)
        return;
    if (l->backend)
        l->backend->close(l->backend);
    for (int slot = 0; slot < FOVEA_LIDAR_SLOTS; slot++)
        fovea_arena_free(&l->frames[slot].arena);
    fovea_slice_threads_stop(&l->slices);
    fovea_arena_free(&l->arena);
    free(l);
    *lidar = NULL;
}
