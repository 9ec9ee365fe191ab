/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fusion of depth maps. The points of earlier views are projected into each new one, and the pixels
 * that they cover are skipped. A closer view therefore fills in between the points of a farther
 * one.
 */
#include <fovea/fusion.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "depth/multiview/multiview.h"
#include "depth/multiview/scene.h"

enum {
    BLOCK_SIDE = 256, /* a map is fused in blocks of this many pixels on a side */
    BLOCK_PIXELS = BLOCK_SIDE * BLOCK_SIDE,
    MIN_CLOSE_VIEWS = 2,
};

/* In pixels. With a long lens or a wide baseline, 1% of a depth is many of them. */
#define MAX_REPROJECTION_ERROR 1.0

/* A point in the scratch file, in the frame of its own camera, where floats are precise enough. */
typedef struct StoredPoint {
    float position[3];
    int8_t normal[4];
} StoredPoint;

/* The points that one block has added to the scratch file, and their bounding box. */
typedef struct Block {
    int view, count;
    off_t offset;
    float low[3], high[3];
} Block;

struct FoveaFusion {
    FoveaFusionParams params;
    Arena arena;
    List blocks;
    off_t scratch_size;
    uint8_t *is_skipped;   /* for each pixel of the current map */
    StoredPoint *stored;   /* for each pixel of a block */
    FoveaPlyPoint *points; /* likewise */

    /* The current view and block: */
    int view;
    const FoveaCamera *camera;
    const float *depths;
    const uint8_t *rgb;
    MvNeighbours neighbours;
    MvArea area;
};

static int fail_scratch(const FoveaFusion *f)
{
    return FAIL(&f->params.multiview->log, FOVEA_ERROR_IO,
                "Cannot use the scratch file of the point cloud: %s",
                feof(f->params.scratch) ? "it is cut off" : strerror(errno));
}

/* ---- Covering pixels with earlier points ---- */

static FoveaPose relative_pose(const FoveaCamera *from, const FoveaCamera *to)
{
    FoveaPose first, second;

    memcpy(first.rotation, from->rotation, sizeof(first.rotation));
    memcpy(first.translation, from->translation, sizeof(first.translation));
    memcpy(second.rotation, to->rotation, sizeof(second.rotation));
    memcpy(second.translation, to->translation, sizeof(second.translation));
    first = fovea_pose_inverse(&first);
    return pose_after(&second, &first);
}

/* A box is out of view if all its corners lie outside one side of the frustum. */
static int may_be_in_view(const FoveaCamera *c, const FoveaPose *pose, const Block *block)
{
    int sides = 0;

    for (int i = 0; i < 8; i++) {
        const double corner[] = { (i & 1 ? block->high : block->low)[0],
                                  (i & 2 ? block->high : block->low)[1],
                                  (i & 4 ? block->high : block->low)[2] };
        double p[3];

        move_point(p, pose->rotation, pose->translation, corner);
        const double x = c->fx * p[0] + c->cx * p[2], y = c->fy * p[1] + c->cy * p[2];

        sides |= (x > -p[2]) | (x < c->width * p[2]) << 1 | (y > -p[2]) << 2 |
                 (y < c->height * p[2]) << 3;
    }
    return sides == 0xf;
}

/*
 * Whether the point is on the far side of a thin object. Normals are noisy, so the two cameras must
 * also face each other.
 */
static int is_back_face(const FoveaPose *pose, const StoredPoint *point, const double *in_camera)
{
    double facing = 0, agreement = 0;

    for (int i = 0; i < 3; i++) {
        const double *row = pose->rotation[i];

        agreement += in_camera[i] * (in_camera[i] - pose->translation[i]);
        facing += in_camera[i] * (row[0] * point->normal[0] + row[1] * point->normal[1] +
                                  row[2] * point->normal[2]);
    }
    return agreement < 0 && facing > 0;
}

/* A point covers those of the four pixels around it that have its depth. */
static void cover_pixels(const FoveaFusion *f, const FoveaPose *pose, const StoredPoint *point)
{
    const FoveaCamera *c = f->camera;
    double p[3];

    move_point(p, pose->rotation, pose->translation,
               (const double[]){ point->position[0], point->position[1], point->position[2] });
    const double right = c->fx * p[0] / p[2] + c->cx + 1, below = c->fy * p[1] / p[2] + c->cy + 1;

    if (!(p[2] > 0 && right > 0 && below > 0 && right < c->width + 1 && below < c->height + 1) ||
        is_back_face(pose, point, p))
        return;
    for (int y = MAX((int)below - 1, 0); y <= MIN((int)below, c->height - 1); y++)
        for (int x = MAX((int)right - 1, 0); x <= MIN((int)right, c->width - 1); x++)
            f->is_skipped[y * c->width + x] |=
                fabs(f->depths[y * c->width + x] - p[2]) <= 2 * MV_DEPTH_TOLERANCE * p[2];
}

static int cover_map(const FoveaFusion *f)
{
    const Block *blocks = f->blocks.items;
    FoveaPose pose = { .translation = { 0 } };

    for (int at = 0; at < f->camera->width * f->camera->height; at++)
        f->is_skipped[at] = !(f->depths[at] > 0);
    for (int b = 0; b < f->blocks.count; b++) {
        if (!b || blocks[b].view != blocks[b - 1].view)
            pose =
                relative_pose(&f->params.multiview->views[blocks[b].view].plan.camera, f->camera);
        if (!may_be_in_view(f->camera, &pose, &blocks[b]))
            continue;
        if (fseeko(f->params.scratch, blocks[b].offset, SEEK_SET) ||
            fread(f->stored, blocks[b].count * sizeof(*f->stored), 1, f->params.scratch) != 1)
            return fail_scratch(f);
        for (int i = 0; i < blocks[b].count; i++)
            cover_pixels(f, &pose, &f->stored[i]);
    }
    return FOVEA_OK;
}

/* ---- Making points ---- */

/*
 * Returns a neighbour's depth as a multiple of the point's depth in that view. Returns NaN if that
 * is unknown, or at an edge, where interpolation would give the depth of neither surface.
 */
static double depth_ratio(const MvNeighbours *neighbours, int n, int x, int y, double depth)
{
    const FoveaCamera *other = neighbours->cameras[n];
    double at[3];

    transfer_pixel(at, &neighbours->transfers[n], x, y, 1 / depth);
    const double u = at[0] / at[2], v = at[1] / at[2];

    if (!(u >= 0 && v >= 0 && u < other->width - 1 && v < other->height - 1))
        return NAN;
    const float *top = neighbours->depths[n] + (int)v * other->width + (int)u,
                *bottom = top + other->width;
    const double right = u - (int)u, upper = top[0] + right * (top[1] - top[0]),
                 lower = bottom[0] + right * (bottom[1] - bottom[0]);
    const double expected = at[2] * depth,
                 ratio = (upper + (v - (int)v) * (lower - upper)) / expected;
    const float nearest = MIN(MIN(top[0], top[1]), MIN(bottom[0], bottom[1]));

    return ratio > 1 + MV_DEPTH_TOLERANCE && nearest <= expected * (1 + MV_DEPTH_TOLERANCE) ? NAN
                                                                                            : ratio;
}

/* Whether a pixel projects to nearly the same place in a neighbour at both depths. */
static int is_close(const Transfer *transfer, int x, int y, double depth, double other_depth)
{
    double a[3], b[3];

    transfer_pixel(a, transfer, x, y, 1 / depth);
    transfer_pixel(b, transfer, x, y, 1 / other_depth);
    const double across = a[0] / a[2] - b[0] / b[2], down = a[1] / a[2] - b[1] / b[2];

    return across * across + down * down <= MAX_REPROJECTION_ERROR * MAX_REPROJECTION_ERROR;
}

/* Returns NaN if too few neighbours agree closely, or more see through the point than agree. */
static double mean_depth(const FoveaFusion *f, int x, int y)
{
    const double depth = f->depths[y * f->camera->width + x];
    double sum = 1;
    int count = 0, conflicts = 0, close = 0;

    for (int n = 0; n < f->neighbours.count; n++) {
        const double ratio = depth_ratio(&f->neighbours, n, x, y, depth);

        if (fabs(ratio - 1) <= MV_DEPTH_TOLERANCE) {
            sum += ratio;
            count++;
            close += close < MIN_CLOSE_VIEWS &&
                     is_close(&f->neighbours.transfers[n], x, y, depth, depth * ratio);
        }
        conflicts += ratio > 1 + MV_DEPTH_TOLERANCE;
    }
    return close < MIN(count, MIN_CLOSE_VIEWS) || conflicts > count ? NAN
                                                                    : depth * sum / (count + 1);
}

static void make_point(const FoveaFusion *f, int x, int y, int index)
{
    const FoveaCamera *c = f->camera;
    const double z = mean_depth(f, x, y),
                 in_camera[] = { z * (x - c->cx) / c->fx, z * (y - c->cy) / c->fy, z };
    FoveaPlyPoint *point = &f->points[index];
    double normal[3];

    if (isnan(z)) {
        f->is_skipped[y * c->width + x] = 1;
        return;
    }
    fovea_mv_normal(normal, c, f->depths, x, y);
    to_world(point->position, c, in_camera);
    memcpy(point->rgb, f->rgb + sizeof(point->rgb) * (y * c->width + x), sizeof(point->rgb));
    for (int i = 0; i < 3; i++) {
        point->normal[i] = (float)(c->rotation[0][i] * normal[0] + c->rotation[1][i] * normal[1] +
                                   c->rotation[2][i] * normal[2]);
        f->stored[index].position[i] = (float)in_camera[i];
        f->stored[index].normal[i] = (int8_t)lrint(normal[i] * INT8_MAX);
    }
}

static int is_new(const FoveaFusion *f, int column, int row)
{
    return !f->is_skipped[(f->area.y + row) * f->camera->width + f->area.x + column];
}

static void make_rows(void *fusion, int thread, int begin, int end)
{
    const FoveaFusion *f = fusion;

    (void)thread;
    for (int row = begin; row < end; row++)
        for (int column = 0; column < f->area.width; column++)
            if (is_new(f, column, row))
                make_point(f, f->area.x + column, f->area.y + row, row * BLOCK_SIDE + column);
}

/* Moves the block's new points to the start of their arrays. */
static Block gather_points(const FoveaFusion *f)
{
    Block block = { f->view,
                    0,
                    f->scratch_size,
                    { INFINITY, INFINITY, INFINITY },
                    { -INFINITY, -INFINITY, -INFINITY } };

    for (int row = 0; row < f->area.height; row++) {
        for (int column = 0; column < f->area.width; column++) {
            const StoredPoint *point = &f->stored[row * BLOCK_SIDE + column];

            if (!is_new(f, column, row))
                continue;
            for (int i = 0; i < 3; i++) {
                block.low[i] = MIN(block.low[i], point->position[i]);
                block.high[i] = MAX(block.high[i], point->position[i]);
            }
            f->stored[block.count] = *point;
            f->points[block.count++] = f->points[row * BLOCK_SIDE + column];
        }
    }
    return block;
}

/* Returns the number of points written, or an error. */
static int add_block(FoveaFusion *f, int x, int y)
{
    f->area = (MvArea){ x, y, MIN(f->camera->width - x, BLOCK_SIDE),
                        MIN(f->camera->height - y, BLOCK_SIDE) };
    fovea_slice_threads_run(&f->params.multiview->slices, make_rows, f, f->area.height);
    const Block block = gather_points(f);
    const size_t size = block.count * sizeof(*f->stored);

    if (!block.count)
        return 0;
    if (fseeko(f->params.scratch, block.offset, SEEK_SET) ||
        fwrite(f->stored, size, 1, f->params.scratch) != 1)
        return fail_scratch(f);
    Block *entry = fovea_list_add(&f->blocks, sizeof(*entry));

    if (!entry)
        return FAIL_MEMORY(&f->params.multiview->log);
    *entry = block;
    f->scratch_size += (off_t)size;
    fovea_ply_write_points(f->params.cloud, f->params.ply_flags, f->points, block.count);
    return block.count;
}

/* ---- The public interface ---- */

int fovea_fusion_open(FoveaFusion **fusion, const FoveaFusionParams *given)
{
    FoveaFusionParams params;

    *fusion = NULL;
    if (!IMPORT_STRUCT(FoveaFusionParams, &params, given, scratch) || !params.multiview ||
        !params.cloud || !params.scratch)
        return FOVEA_ERROR_INVALID;
    FoveaFusion *f = calloc(1, sizeof(*f));

    if (!f)
        return FAIL_MEMORY(&params.multiview->log);
    f->params = params;
    f->is_skipped = fovea_arena_reserve(&f->arena, params.multiview->max_pixels, 1);
    f->stored = ARENA_NEW(&f->arena, StoredPoint, BLOCK_PIXELS);
    f->points = ARENA_NEW(&f->arena, FoveaPlyPoint, BLOCK_PIXELS);
    if (f->arena.failed) {
        fovea_fusion_close(&f);
        return FAIL_MEMORY(&params.multiview->log);
    }
    *fusion = f;
    return FOVEA_OK;
}

int fovea_fusion_add(FoveaFusion *f, int view, const FoveaDepthMap *map, const uint8_t *rgb,
                     const float *const *others)
{
    FoveaMultiview *mv = f->params.multiview;
    Stopwatch watch = stopwatch_start(mv->params.profile);
    int total = 0;

    if (fovea_mv_check_map(mv, view, map) < 0 ||
        fovea_mv_neighbours(&f->neighbours, mv, view, others) < 0)
        return FOVEA_ERROR_INVALID;
    if (!rgb)
        return FAIL(&mv->log, FOVEA_ERROR_INVALID, "The picture of view %d is missing", view);
    if (mv->views[view].plan.fault)
        return 0;
    f->view = view;
    f->camera = &mv->views[view].plan.camera;
    f->depths = map->depth;
    f->rgb = rgb;
    if (cover_map(f) < 0)
        return FOVEA_ERROR_IO;
    for (int y = 0; y < f->camera->height; y += BLOCK_SIDE) {
        for (int x = 0; x < f->camera->width; x += BLOCK_SIDE) {
            const int count = add_block(f, x, y);

            if (count < 0)
                return count;
            total += count;
        }
    }
    fovea_mv_add_time(mv, MV_STAGE_FUSE, stopwatch_lap(&watch));
    return total;
}

void fovea_fusion_close(FoveaFusion **fusion)
{
    if (!*fusion)
        return;
    free((*fusion)->blocks.items);
    fovea_arena_free(&(*fusion)->arena);
    free(*fusion);
    *fusion = NULL;
}
