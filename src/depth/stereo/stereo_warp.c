/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the meshes that rectify and align the views. */
#include "depth/stereo/stereo_warp.h"

#include <math.h>

static void store_node(int32_t *node, const double position[2])
{
    const int is_known = MAX(fabs(position[0]), fabs(position[1])) * MESH_UNIT < MESH_LIMIT - 1 &&
                         !isnan(position[0] + position[1]);

    for (int axis = 0; axis < 2; axis++)
        node[axis] = is_known ? (int32_t)lrint(position[axis] * MESH_UNIT) : -MESH_LIMIT;
}

/* With `raw`, one resampling both rectifies and aligns. */
static void fill_mesh(int32_t *mesh, const StereoShape *s, const Rectification *raw, int view,
                      const Alignment *a, double aspect)
{
    for (int row = 0; row < mesh_nodes(s->height); row++) {
        for (int column = 0; column < mesh_nodes(s->width); column++, mesh += 2) {
            const double x = column * MESH_STEP - (s->width - 1) / 2.0,
                         y = row * MESH_STEP - (s->height - 1) / 2.0;
            double at[2] = { column * MESH_STEP + a->zoom * x - a->roll * y / (aspect * aspect),
                             row * MESH_STEP + a->offset + a->roll * x + a->zoom * y };

            if (raw)
                fovea_rectified_to_raw(at, raw, view, at);
            store_node(mesh, at);
        }
    }
}

void fovea_alignment_mesh(int32_t *mesh, const StereoShape *shape, const Alignment *alignment,
                          double pixel_aspect)
{
    fill_mesh(mesh, shape, NULL, RIGHT, alignment, pixel_aspect);
}

static void fill_restoring_mesh(int32_t *mesh, const StereoShape *s, const Rectification *raw)
{
    for (int row = 0; row < mesh_nodes(s->height); row++) {
        for (int column = 0; column < mesh_nodes(s->width); column++, mesh += 2) {
            double at[2] = { column * MESH_STEP, row * MESH_STEP };

            fovea_raw_to_rectified(at, raw, LEFT, at);
            store_node(mesh, at);
        }
    }
}

static int is_inside(const StereoShape *s, int x, int y)
{
    return x >= -MESH_UNIT && x <= s->width * MESH_UNIT && y >= -MESH_UNIT &&
           y <= s->height * MESH_UNIT;
}

/* Clears `flag` for the cells that the mesh takes from outside the picture. Returns their count. */
static int uncover(uint16_t *coverage, const StereoShape *s, const int32_t *mesh, int flag)
{
    const int pitch = 2 * mesh_nodes(s->width);
    int count = 0;

    for (int top = 0; top < s->height; top += MESH_STEP) {
        for (int left = 0; left < s->width; left += MESH_STEP) {
            const int32_t *first = mesh + top / MESH_STEP * pitch + left / MESH_STEP * 2;
            const int is_known = mesh_is_known(mesh, s->width, left / MESH_STEP, top / MESH_STEP);
            int inside = 0;

            for (int i = 0; i < 4; i++) {
                const int32_t *node = first + i / 2 * pitch + i % 2 * 2;

                inside += is_inside(s, node[0], node[1]);
            }
            for (int y = top; inside < 4 && y < MIN(top + MESH_STEP, s->height); y += 2) {
                for (int x = left; x < MIN(left + MESH_STEP, s->width); x += 2) {
                    if (is_known && is_inside(s, mesh_position((Buffer)mesh, s->width, x, y, 0),
                                              mesh_position((Buffer)mesh, s->width, x, y, 1)))
                        continue;
                    coverage[y / 2 * s->pitch + x / 2] &= ~flag;
                    count++;
                }
            }
        }
    }
    return count;
}

static void find_coverage(StereoWarps *w, const StereoShape *s)
{
    const int32_t *right = w->aligning ? w->aligning : w->rectifying[RIGHT];
    uint16_t *coverage = w->coverage_storage;

    w->version++;
    w->covered_cells = s->rows * s->columns;
    w->coverage = right ? coverage : NULL;
    if (!right)
        return;
    for (int i = 0, count = s->rows * s->pitch; i < count; i++)
        coverage[i] = STEREO_IN_LEFT | STEREO_IN_RIGHT;
    uncover(coverage, s, right, STEREO_IN_RIGHT);
    if (w->rectifying[LEFT])
        w->covered_cells -= uncover(coverage, s, w->rectifying[LEFT], STEREO_IN_LEFT);
}

int64_t fovea_warps_size(const StereoWarps *w, const StereoShape *s)
{
    return (int64_t)(mesh_size(s->width, s->height) * (w->raw ? 2 + VIEWS : 1) +
                     sizeof(uint16_t) * s->rows * s->pitch);
}

void fovea_warps_init(StereoWarps *w, const StereoShape *s, Arena *arena)
{
    const size_t size = mesh_size(s->width, s->height);

    w->aligning_storage = fovea_arena_reserve(arena, size, 1);
    w->coverage_storage = fovea_arena_reserve(arena, (size_t)s->rows * s->pitch, sizeof(uint16_t));
    for (int view = 0; w->raw && view < VIEWS; view++)
        w->rectifying[view] = fovea_arena_reserve(arena, size, 1);
    w->restoring = w->raw ? fovea_arena_reserve(arena, size, 1) : NULL;
    if (arena->failed)
        return;
    for (int view = 0; w->raw && view < VIEWS; view++)
        fill_mesh(w->rectifying[view], s, w->raw, view, &w->alignment, w->pixel_aspect);
    if (w->raw)
        fill_restoring_mesh(w->restoring, s, w->raw);
    find_coverage(w, s);
}

void fovea_warps_align(StereoWarps *w, const StereoShape *s, const Alignment *a)
{
    if (a->offset == w->alignment.offset && a->roll == w->alignment.roll &&
        a->zoom == w->alignment.zoom)
        return;
    w->alignment = *a;
    w->aligning = is_misaligned(a) ? w->aligning_storage : NULL;
    if (w->aligning)
        fill_mesh(w->aligning_storage, s, w->raw, RIGHT, a, w->pixel_aspect);
    find_coverage(w, s);
}
