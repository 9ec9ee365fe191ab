/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher on a GPU. One batch loads a pair, and another matches it. */
#include "depth/sgm/sgm_gpu.h"
#include "depth/stereo/stereo.h"
#include "shaders/depth/stereo.h"

enum {
    SAMPLE_CHOICES = 3, /* stereo_path variants for each group size */
};

typedef struct GpuMatcher {
    StereoMatcher matcher;
    const StereoPlan *plan;
    const FoveaStereo *stereo;
    Gpu *gpu;
    int64_t batches;
    int warps_version; /* of `aligning` and the coverage */
    GpuBuffer planes[PLANES], totals, priors;
    GpuAddress given[VIEWS], remapped[VIEWS], halves[VIEWS][STEREO_MAX_HALVINGS];
    GpuAddress rectifying[VIEWS], aligning;
    GpuAddress features[VIEWS], guides[VIEWS], levels;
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

static void run_gray(const GpuMatcher *m, int variant, GrayArgs args)
{
    const Kernel kernel = KERNEL_stereo_gray_0 + variant;

    GPU_RUN(m->gpu, kernel, grid_of_columns(kernel, args.width, args.height, 1), args);
}

/* A packed picture is uploaded once, with the left view. */
static void read_view(GpuMatcher *m, const StereoView *view, int index)
{
    const FoveaPicture *picture = &view->picture;
    const int count = picture->layout == FOVEA_LAYOUT_RGB ? PLANES : 1;
    GpuPlane planes[PLANES];
    GrayArgs args = {
        .gray = m->given[index],
        .width = m->plan->shape.width,
        .height = m->plan->shape.height,
        .source_pitch = plane_pitch(picture->width),
        .x = view->x,
        .y = view->y,
        .is_rgb = count > 1,
    };

    for (int i = 0; i < count; i++) {
        args.planes[i] = fovea_gpu_reserve(m->gpu, &m->planes[i],
                                           fovea_gpu_plane_size(picture->width, picture->height));
        planes[i] = (GpuPlane){ args.planes[i], picture->width, picture->height };
    }
    if (index == LEFT || !m->stereo->params.packing)
        fovea_gpu_import(m->gpu, planes, count, picture);
    run_gray(m, GRAY_READ, args);
}

static GpuAddress remap_view(const GpuMatcher *m, int view, GpuAddress mesh)
{
    const StereoShape *s = &m->plan->shape;

    if (!mesh)
        return m->given[view];
    run_gray(m, GRAY_REMAP,
             (GrayArgs){ m->remapped[view],
                         mesh,
                         { m->given[view] },
                         s->width,
                         s->height,
                         .source_pitch = plane_pitch(s->width) });
    return m->remapped[view];
}

static GrayPlane download_reduced(const GpuMatcher *m, int view, GpuAddress plane)
{
    int width = m->plan->shape.width, height = m->plan->shape.height;

    for (int i = 0; i < m->plan->halvings; i++, width /= 2, height /= 2) {
        run_gray(m, GRAY_HALVE,
                 (GrayArgs){ m->halves[view][i],
                             0,
                             { plane },
                             width / 2,
                             height / 2,
                             .source_pitch = plane_pitch(width) });
        plane = m->halves[view][i];
    }
    return (GrayPlane){ (int16_t *)fovea_gpu_download(m->gpu, plane,
                                                      fovea_gpu_plane_size(width, height)),
                        width, height, plane_pitch(width) };
}

static void compute_features(const GpuMatcher *m, int view, GpuAddress gray, Exposure exposure)
{
    const FeatureArgs args = { m->features[view], m->guides[view], gray,
                               m->plan->shape,    exposure,        view == RIGHT };

    GPU_RUN(m->gpu, KERNEL_stereo_features_0,
            grid_of_columns(KERNEL_stereo_features_0, args.shape.columns, args.shape.rows, 1),
            args);
}

static int run_batch(GpuMatcher *m, int64_t *stage_ns)
{
    fovea_gpu_submit(m->gpu);
    fovea_gpu_reached(m->gpu, m->batches++, 1, stage_ns);
    return fovea_gpu_status(m->gpu);
}

static int load(StereoMatcher *matcher, const StereoView *views, GrayPlane *reduced,
                int64_t *stage_ns)
{
    GpuMatcher *m = (GpuMatcher *)matcher;

    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    for (int view = 0; view < VIEWS; view++) {
        read_view(m, &views[view], view);
        const GpuAddress plane = remap_view(m, view, m->rectifying[view]);

        if (view == LEFT)
            compute_features(m, LEFT, plane, SAME_EXPOSURE);
        reduced[view] = download_reduced(m, view, plane);
    }
    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    return run_batch(m, stage_ns);
}

static void upload_warps(GpuMatcher *m)
{
    const StereoShape *s = &m->plan->shape;
    const StereoWarps *w = &m->stereo->warps;

    if (m->warps_version == w->version)
        return;
    m->warps_version = w->version;
    m->cells.has_coverage = w->coverage != NULL;
    if (w->aligning)
        fovea_gpu_write(m->gpu, m->aligning, w->aligning, mesh_size(s->width, s->height));
    if (w->coverage)
        fovea_gpu_write(m->gpu, m->cells.coverage, w->coverage, cell_count(s) * sizeof(uint16_t));
}

static void match_view(const GpuMatcher *m, int view, GpuAddress choices)
{
    const SgmChooseArgs choose = { m->totals.address, choices, grid_of(m->plan) };
    StereoPathArgs args = { m->totals.address,
                            m->guides[view],
                            m->features[view],
                            m->features[!view],
                            m->priors.address,
                            m->plan->shape,
                            m->stereo->findings.priors.shape,
                            choose.grid,
                            choose.grid.first_direction };

    args.prior.cost = view == LEFT ? args.prior.cost : 0;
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
}

static int match(StereoMatcher *matcher, StereoMaps *maps, int64_t *stage_ns)
{
    GpuMatcher *m = (GpuMatcher *)matcher;
    const int is_aligned = m->stereo->warps.aligning != NULL;
    const Priors *priors = &m->stereo->findings.priors;
    const size_t priors_size = sizeof(uint32_t) * priors->shape.columns * priors->shape.rows;

    m->cells.shape = m->plan->shape;
    fovea_gpu_reserve(m->gpu, &m->totals, sgm_offset(grid_of(m->plan), 0, m->plan->shape.rows));
    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    upload_warps(m);
    fovea_gpu_write(m->gpu, fovea_gpu_reserve(m->gpu, &m->priors, priors_size), priors->ranges,
                    priors_size);
    compute_features(m, RIGHT,
                     m->rectifying[RIGHT] && !is_aligned
                         ? m->remapped[RIGHT]
                         : remap_view(m, RIGHT, is_aligned ? m->aligning : 0),
                     m->stereo->shot.exposure);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_FEATURES);
    match_view(m, LEFT, m->cells.choices);
    if (m->plan->has_both_views)
        match_view(m, RIGHT, m->cells.others);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_PATHS);
    clean(m);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_CLEAN);
    blend(m, maps);
    fovea_gpu_mark(m->gpu, STEREO_STAGE_BLEND);
    return run_batch(m, stage_ns);
}

static void close_matcher(StereoMatcher *matcher)
{
    fovea_gpu_close(&((GpuMatcher *)matcher)->gpu);
}

/* Includes pinned host memory, and assumes 16-bit gray or YUV views. */
int64_t fovea_stereo_gpu_size(const FoveaStereo *stereo, const StereoPlan *plan)
{
    const StereoShape *s = &plan->shape;
    const size_t on_device = sizeof(uint16_t[VIEWS + 1 + 4]) + sizeof(uint32_t[3]),
                 downloaded = sizeof(uint16_t[1 + 4]) + sizeof(uint32_t);
    const size_t arriving = fovea_gpu_plane_size(s->width, s->height) * 6 * VIEWS;

    (void)stereo;
    return (int64_t)(sgm_offset(grid_of(plan), 0, s->rows) + VIEWS * features_size(s) +
                     cell_count(s) * (on_device + downloaded) + arriving);
}

int fovea_stereo_gpu_open(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const size_t words = cell_count(s) * sizeof(uint16_t);
    GpuMatcher *m = ARENA_NEW(&stereo->arena, GpuMatcher, 1);

    if (!m)
        return FAIL_MEMORY(&stereo->log);
    *m = (GpuMatcher){ { load, match, close_matcher }, &stereo->plan, .stereo = stereo };
    stereo->matcher = &m->matcher;
    const int status =
        fovea_gpu_open(&m->gpu, &stereo->device, 1, stereo->params.profile, &stereo->log);

    if (status < 0)
        return status;
    stereo->info.device = fovea_gpu_name(m->gpu);
    for (int view = 0; view < VIEWS; view++) {
        m->features[view] = fovea_gpu_alloc(m->gpu, features_size(s));
        m->guides[view] = fovea_gpu_alloc(m->gpu, words);
        m->given[view] = fovea_gpu_alloc(m->gpu, fovea_gpu_plane_size(s->width, s->height));
        m->remapped[view] = fovea_gpu_alloc(m->gpu, fovea_gpu_plane_size(s->width, s->height));
        for (int i = 0; i < stereo->plan.halvings; i++)
            m->halves[view][i] = fovea_gpu_alloc(
                m->gpu, fovea_gpu_plane_size(s->width >> (i + 1), s->height >> (i + 1)));
        if (stereo->warps.raw)
            m->rectifying[view] = fovea_gpu_upload_table(m->gpu, stereo->warps.rectifying[view],
                                                         mesh_size(s->width, s->height));
    }
    m->aligning = fovea_gpu_alloc(m->gpu, mesh_size(s->width, s->height));
    m->levels = fovea_gpu_alloc(m->gpu, 4 * words);
    m->cells =
        (CleanArgs){ .guide = m->guides[LEFT], .has_both_views = stereo->plan.has_both_views };
    m->cells.choices = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.others = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.estimates = fovea_gpu_alloc(m->gpu, 2 * words);
    m->cells.coverage = fovea_gpu_alloc(m->gpu, words);
    m->cells.cell_levels = fovea_gpu_alloc(m->gpu, words);
    m->cells.source_rows = fovea_gpu_alloc(m->gpu, s->rows * sizeof(uint32_t));
    return fovea_gpu_status(m->gpu);
}
