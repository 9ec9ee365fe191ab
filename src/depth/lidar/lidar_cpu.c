/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joint histograms on the CPU. Each work item is one frame at one pose. */
#include <string.h>

#include "depth/lidar/lidar.h"

enum {
    OCCLUDED = -1 /* replaces the bin of an occluded point */
};

typedef struct Scratch {
    Projections projections;
    int *visible; /* indices of the blocks that may be in the picture */
    /*
     * The z-buffer: for each pixel, `first` plus the index of its nearest point. Smaller values are
     * left over from earlier poses, which saves clearing the buffer.
     */
    uint32_t *nearest, first;
    int64_t stage_ns[LIDAR_STAGES];
} Scratch;

typedef struct CpuHistograms {
    HistogramBackend backend;
    FoveaLidar *lidar;
    const LidarDsp *dsp;
    Arena arena; /* holds the scratch buffers, which grow with the scans */
    Scratch *scratch;
    int capacity; /* in blocks */

    /* The current call: */
    uint32_t *histograms;
    const int *slots;
    const LidarPose *poses;
    int pose_count;
    Detail detail;
} CpuHistograms;

/* ---- Frustum culling of blocks, for pinhole cameras ---- */

enum {
    SIDES = 4
};

/*
 * Computes the frustum's planes in the LiDAR's frame, with unit normals that point inward. The
 * planes lie one pixel outside the picture.
 */
static void frustum_planes(float sides[SIDES][4], const LidarView *view, const LidarPose *pose)
{
    for (int side = 0; side < SIDES; side++) {
        const int axis = side / 2;
        const float focal = axis ? view->lens.fy : view->lens.fx,
                    centre = axis ? view->lens.cy : view->lens.cx,
                    size = (float)(axis ? view->height : view->width);
        const float across = side % 2 ? -focal : focal,
                    ahead = side % 2 ? size + 1 - centre : centre + 2;

        for (int i = 0; i < 4; i++)
            sides[side][i] = (across * pose->rows[4 * axis + i] + ahead * pose->rows[8 + i]) /
                             hypotf(across, ahead);
    }
}

static int find_visible(int *visible, const PointSet *set, const LidarView *view,
                        const LidarPose *pose)
{
    const float tolerance = 1.01F; /* a rotation may be accurate to only three decimals */
    float sides[SIDES][4];
    int count = 0;

    frustum_planes(sides, view, pose);
    for (int b = 0, end = block_count(set); b < end; b++) {
        const BoundingSphere sphere = set->spheres[b];
        int is_outside = 0;

        for (int side = 0; side < SIDES; side++)
            is_outside |= sides[side][0] * sphere.centre[0] + sides[side][1] * sphere.centre[1] +
                              sides[side][2] * sphere.centre[2] + sides[side][3] <
                          -tolerance * sphere.radius;
        visible[count] = b;
        count += !is_outside || view->model != LENS_PINHOLE;
    }
    return count;
}

/* ---- One histogram ---- */

static void mark_occluded(Scratch *s, int count, size_t pixels)
{
    const Projections l = s->projections;
    uint32_t *nearest = s->nearest;

    if (s->first > UINT32_MAX - FOVEA_MAX_POINTS) {
        memset(nearest, 0, pixels * sizeof(*nearest));
        s->first = 1;
    }
    const uint32_t first = s->first;

    for (int i = 0; i < count; i++) {
        const uint32_t before = nearest[l.pixels[i]];

        if (__builtin_expect(before >= first, 0)) {
            const int is_nearer = l.ranges_squared[i] < l.ranges_squared[before - first];

            l.bins[is_nearer ? before - first : (uint32_t)i] = OCCLUDED;
            if (!is_nearer)
                continue;
        }
        nearest[l.pixels[i]] = first + i;
    }
    s->first += count;
}

static void count_items(void *backend, int thread, int begin, int end)
{
    const CpuHistograms *c = backend;
    const LidarView *view = &c->lidar->view;
    Scratch *s = &c->scratch[thread];
    const Projections l = s->projections;
    Stopwatch watch = stopwatch_start(c->lidar->params.profile);

    for (int item = begin; item < end; item++) {
        const Frame *f = &c->lidar->frames[c->slots[item / c->pose_count]];
        const PointSet *set = &f->sets[c->detail];
        const LidarPose *pose = &c->poses[item % c->pose_count];
        const uint8_t *rows = f->bins;
        uint32_t *restrict histogram = c->histograms + (size_t)item * LIDAR_HISTOGRAM;
        const int count = c->dsp->project(&l, view, pose, set->blocks, s->visible,
                                          find_visible(s->visible, set, view, pose), set->count);

        s->stage_ns[LIDAR_STAGE_PROJECTION] += stopwatch_lap(&watch);
        if (c->detail == DETAIL_FULL)
            mark_occluded(s, count, (size_t)view->width * view->height);
        s->stage_ns[LIDAR_STAGE_VISIBILITY] += stopwatch_lap(&watch);
        memset(histogram, 0, LIDAR_PROJECTED * sizeof(*histogram));
        for (int i = 0; i < count; i++)
            if (l.bins[i] != OCCLUDED)
                histogram[rows[l.pixels[i]] * LIDAR_COLUMNS + l.bins[i]]++;
        histogram[LIDAR_PROJECTED] = count;
        s->stage_ns[LIDAR_STAGE_HISTOGRAM] += stopwatch_lap(&watch);
    }
}

/* ---- The back end ---- */

static int reserve(CpuHistograms *c, int blocks)
{
    const FoveaLidar *l = c->lidar;

    if (blocks < c->capacity)
        return FOVEA_OK;
    const int capacity = 2 * blocks + 1;
    const size_t points = (size_t)capacity * LIDAR_BLOCK;

    fovea_arena_free(&c->arena);
    c->arena.failed = 0;
    for (int t = 0; t < l->slices.threads; t++)
        c->scratch[t] =
            (Scratch){ { fovea_arena_reserve(&c->arena, points, sizeof(int32_t)),
                         fovea_arena_reserve(&c->arena, points, sizeof(int32_t)),
                         fovea_arena_reserve(&c->arena, points, sizeof(float)) },
                       ARENA_NEW(&c->arena, int, capacity),
                       fovea_arena_reserve(&c->arena, (size_t)l->view.width * l->view.height,
                                           sizeof(uint32_t)),
                       .first = 1 };
    c->capacity = c->arena.failed ? 0 : capacity;
    return c->arena.failed ? FAIL_MEMORY(&l->log) : FOVEA_OK;
}

static int count(HistogramBackend *backend, uint32_t *histograms, const int *slots, int frames,
                 const LidarPose *poses, int pose_count, Detail detail, int64_t *stage_ns)
{
    CpuHistograms *c = (CpuHistograms *)backend;

    for (int f = 0; f < frames; f++)
        if (reserve(c, block_count(&c->lidar->frames[slots[f]].sets[DETAIL_FULL])) < 0)
            return FOVEA_ERROR_MEMORY;
    c->histograms = histograms;
    c->slots = slots;
    c->poses = poses;
    c->pose_count = pose_count;
    c->detail = detail;
    fovea_slice_threads_run(&c->lidar->slices, count_items, c, frames * pose_count);
    for (int i = 0; i < c->lidar->slices.threads * LIDAR_STAGES; i++) {
        stage_ns[i % LIDAR_STAGES] += c->scratch[i / LIDAR_STAGES].stage_ns[i % LIDAR_STAGES];
        c->scratch[i / LIDAR_STAGES].stage_ns[i % LIDAR_STAGES] = 0;
    }
    return FOVEA_OK;
}

static void close_backend(HistogramBackend *backend)
{
    fovea_arena_free(&((CpuHistograms *)backend)->arena);
}

int fovea_lidar_cpu_open(FoveaLidar *l)
{
    CpuHistograms *c = ARENA_NEW(&l->arena, CpuHistograms, 1);

    if (!c)
        return FAIL_MEMORY(&l->log);
    *c = (CpuHistograms){ { count, close_backend },
                          l,
                          DSP_FOR_LEVEL(fovea_lidar_dsp, l->params.cpu),
                          .scratch = ARENA_NEW(&l->arena, Scratch, l->slices.threads) };
    l->backend = &c->backend;
    return c->scratch ? FOVEA_OK : FAIL_MEMORY(&l->log);
}
