/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher on a GPU. Each pair is one batch, and each SGM direction one dispatch. */
#include "depth/sgm/sgm_gpu.h"
#include "depth/stereo/stereo.h"
#include "shaders/depth/stereo.h"

enum {
    LEFT,
    RIGHT,
    VIEWS,
    SAMPLE_CHOICES = 3, /* stereo_path variants for each group size */
};

typedef struct GpuMatcher {
    StereoMatcher matcher;
    const StereoPlan *plan;
    int is_packed;
    Gpu *gpu;
    int64_t batches;
    GpuBuffer planes[PLANES];
    GpuAddress features[VIEWS], guides[VIEWS], totals, probes, levels;
    CleanArgs cells;
} GpuMatcher;

static SgmGrid grid_of(const StereoPlan *plan)
{
    const SgmShape *s = &plan->sgm;
    return (SgmGrid){ s->width, s->height,    s->labels,
                      s->pitch, s->penalties, s->has_down_path ? SGM_DOWN : SGM_UP };
}

static size_t cell_count(const StereoShape *s)
{
    return (size_t)s->rows * s->pitch;
}

static size_t features_size(const StereoShape *s)
{
    return sizeof(uint64_t) * s->width * s->height;
}

/* A packed picture is uploaded once, with the left view. */
static void compute_view_features(GpuMatcher *m, const StereoView *view, int index)
{
    const FoveaPicture *picture = &view->picture;
    const int count = picture->layout == FOVEA_LAYOUT_RGB ? PLANES : 1;
    GpuPlane planes[PLANES];
    FeatureArgs args = {
        .features = m->features[index],
        .guide = m->guides[index],
        .shape = m->plan->shape,
        .plane_pitch = plane_pitch(picture->width),
        .x = view->x,
        .y = view->y,
        .is_rgb = count > 1,
        .is_mirrored = index == RIGHT,
    };

    for (int i = 0; i < count; i++) {
        args.planes[i] = fovea_gpu_reserve(m->gpu, &m->planes[i],
                                           fovea_gpu_plane_size(picture->width, picture->height));
        planes[i] = (GpuPlane){ args.planes[i], picture->width, picture->height };
    }
    if (index == LEFT || !m->is_packed)
        fovea_gpu_import(m->gpu, planes, count, picture, picture->depth);
    GPU_RUN(m->gpu, KERNEL_stereo_features_0,
            grid_of_columns(KERNEL_stereo_features_0, args.shape.columns, args.shape.rows, 1),
            args);
}

static void match_view(const GpuMatcher *m, int view, GpuAddress choices)
{
    const SgmChooseArgs choose = { m->totals, choices, grid_of(m->plan) };
    StereoPathArgs args = {
        m->totals,      m->guides[view], m->features[view],          m->features[!view],
        m->plan->shape, choose.grid,     choose.grid.first_direction
    };

    fovea_sgm_run_on_gpu(m->gpu, KERNEL_stereo_path_0 + floor_log2(args.shape.samples),
                         SAMPLE_CHOICES, &args, sizeof(args), &args.direction, choose);
}

static void clean(const GpuMatcher *m)
{
    const StereoShape *s = &m->plan->shape;

    if (!m->plan->has_both_views)
        fovea_gpu_clear(m->gpu, m->cells.others, cell_count(s) * sizeof(uint32_t));
    for (int step = m->plan->has_both_views ? CLEAN_CHECK : CLEAN_CLAIM; step <= CLEAN_FIND_ROWS;
         step++) {
        const Kernel kernel = KERNEL_stereo_clean_0 + step;

        GPU_RUN(m->gpu, kernel,
                step < CLEAN_FILL ? grid_of_columns(kernel, s->columns, s->rows, 1)
                                  : grid_of_columns(kernel, s->rows, 1, 1),
                m->cells);
    }
}

static void blend(const GpuMatcher *m, StereoMaps *maps)
{
    const StereoShape *s = &m->plan->shape;
    const BlendArgs args = {
        m->levels, m->features[LEFT],   m->guides[LEFT], m->cells.cell_levels, m->cells.source_rows,
        *s,        m->plan->level_pitch
    };
    const Kernel kernel = KERNEL_stereo_blend_0 + m->plan->blend_radius - 1;

    GPU_RUN(m->gpu, kernel, grid_of_columns(kernel, s->width, s->height, 1), args);
    maps->levels =
        (uint16_t *)fovea_gpu_download(m->gpu, m->levels, cell_count(s) * sizeof(uint16_t[4]));
    maps->estimates =
        fovea_gpu_download(m->gpu, m->cells.estimates, cell_count(s) * sizeof(uint32_t));
    maps->guide = fovea_gpu_download(m->gpu, m->guides[LEFT], cell_count(s) * sizeof(uint16_t));
    maps->probes = fovea_gpu_download(m->gpu, m->probes, PROBES * sizeof(Probe));
}

static int match(StereoMatcher *matcher, const StereoView *views, StereoMaps *maps,
                 int64_t *stage_ns)
{
    GpuMatcher *m = (GpuMatcher *)matcher;
    const ProbeArgs probes = { m->features[LEFT], m->features[RIGHT], m->probes, m->plan->shape };
    const Grid each_probe = { PROBES, 1 };

    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    for (int view = 0; view < VIEWS; view++)
        compute_view_features(m, &views[view], view);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    GPU_RUN(m->gpu, KERNEL_stereo_probe_0, each_probe, probes);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_PROBES);
    match_view(m, LEFT, m->cells.choices);
    if (m->plan->has_both_views)
        match_view(m, RIGHT, m->cells.others);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_PATHS);
    clean(m);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_CLEAN);
    blend(m, maps);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_BLEND);
    fovea_gpu_submit(m->gpu);
    fovea_gpu_reached(m->gpu, m->batches++, 1, stage_ns);
    return fovea_gpu_status(m->gpu);
}

static void close_matcher(StereoMatcher *matcher)
{
    fovea_gpu_close(&((GpuMatcher *)matcher)->gpu);
}

/* Includes pinned host memory, and assumes 16-bit gray or YUV views. */
int64_t fovea_stereo_gpu_size(const FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const size_t on_device = sizeof(uint16_t[VIEWS + 1 + 4]) + sizeof(uint32_t[3]),
                 downloaded = sizeof(uint16_t[1 + 4]) + sizeof(uint32_t);
    const size_t arriving = fovea_gpu_plane_size(s->width, s->height) * 3 * VIEWS;

    return (int64_t)(sgm_offset(grid_of(&stereo->plan), 0, s->rows) + VIEWS * features_size(s) +
                     cell_count(s) * (on_device + downloaded) + arriving);
}

int fovea_stereo_gpu_open(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const size_t words = cell_count(s) * sizeof(uint16_t);
    GpuMatcher *m = ARENA_NEW(&stereo->arena, GpuMatcher, 1);

    if (!m)
        return FAIL_MEMORY(&stereo->log);
    *m = (GpuMatcher){ { match, close_matcher },
                       &stereo->plan,
                       .is_packed = stereo->params.packing != FOVEA_PACKING_NONE };
    stereo->matcher = &m->matcher;
    const int status =
        fovea_gpu_open(&m->gpu, &stereo->device, 1, stereo->params.profile, &stereo->log);

    if (status < 0)
        return status;
    stereo->info.device = fovea_gpu_name(m->gpu);
    for (int view = 0; view < VIEWS; view++) {
        m->features[view] = fovea_gpu_alloc(m->gpu, features_size(s));
        m->guides[view] = fovea_gpu_alloc(m->gpu, words);
    }
    m->totals = fovea_gpu_alloc(m->gpu, sgm_offset(grid_of(&stereo->plan), 0, s->rows));
    m->probes = fovea_gpu_alloc(m->gpu, PROBES * sizeof(Probe));
    m->levels = fovea_gpu_alloc(m->gpu, 4 * words);
    m->cells = (CleanArgs){ .guide = m->guides[LEFT],
                            .shape = *s,
                            .has_both_views = stereo->plan.has_both_views };
    m->cells.choices = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.others = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.estimates = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.cell_levels = fovea_gpu_alloc(m->gpu, words);
    m->cells.source_rows = fovea_gpu_alloc(m->gpu, s->rows * sizeof(uint32_t));
    return fovea_gpu_status(m->gpu);
}
