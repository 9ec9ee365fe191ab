/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/stereo/stereo_cells.h"

#include <string.h>

enum {
    MARGIN = FOVEA_ALIGNMENT / 2, /* before a plane of cells */
};

struct CellMatcher {
    const StereoPlan *plan;
    FoveaCpuLevel cpu;
    const StereoDsp *dsp;
    SliceThreads *slices;
    RowRing *rings; /* for each thread */
    Arena sgm_arena;
    Sgm *sgm;
    int sgm_labels;

    Features features[VIEWS];
    /* Planes of cells: */
    uint16_t *guides[VIEWS], *cell_levels;
    uint32_t *choices, *others, *estimates;
    const uint16_t *coverage;
    int *source_rows; /* for each row of cells, the row whose levels it uses */
    uint16_t *levels;
};

/* ---- Features ---- */

typedef struct FeatureJob {
    const CellMatcher *matcher;
    int view;
    const GrayPlane *gray;
    Exposure exposure;
} FeatureJob;

static void read_gray(const FeatureJob *job, const RowRing *ring, int y)
{
    const int width = ring->width;
    const int16_t *restrict gray = gray_row(job->gray, y);
    int16_t *restrict out = ring_slot(ring, y);

    if (job->view == LEFT)
        memcpy(out, gray, width * sizeof(*out));
    else
        job->matcher->dsp->mirror(out, gray, &job->exposure, width);
    fovea_row_mirror_margins(out, width);
}

/* Replicates the edge cells as far as the upsampling reads. */
static void extend_row(uint16_t *row, int columns)
{
    row[-2] = row[-1] = row[0];
    row[columns + 1] = row[columns] = row[columns - 1];
}

static void compute_feature_rows(void *opaque, int thread, int begin, int end)
{
    const FeatureJob *job = opaque;
    const CellMatcher *m = job->matcher;
    const RowRing *ring = &m->rings[thread];
    const int view = job->view;
    const StereoShape s = m->plan->shape;
    const Features f = m->features[view];
    const int16_t *rows[2 * STEREO_RADIUS + 1];
    int next = MAX(2 * begin - STEREO_RADIUS, 0);

    for (int row = begin; row < end; row++) {
        uint16_t *guide = m->guides[view] + row * s.pitch;

        for (int y = 2 * row; y < MIN(2 * row + 2, s.height); y++) {
            uint8_t *out = features_at(f, 0, y);

            for (; next < MIN(y + STEREO_RADIUS + 1, s.height); next++)
                read_gray(job, ring, next);
            ring_rows(ring, y - STEREO_RADIUS, COUNT_OF(rows), rows);
            m->dsp->compute_features(out, f.stride, rows, view == LEFT ? 1 : -1, s.width);
            for (int i = 0; i < STEREO_FEATURE_BYTES; i++)
                out[i * f.stride + s.width] = out[i * f.stride + s.width - 1];
        }
        m->dsp->guide(guide, features_at(f, 0, 2 * row),
                      features_at(f, 0, stereo_sample_y(s, row, 1)), f.stride, s.columns);
        extend_row(guide, s.columns);
    }
}

Features fovea_cells_describe(CellMatcher *m, int view, const GrayPlane *gray, Exposure exposure)
{
    fovea_slice_threads_run(m->slices, compute_feature_rows,
                            &(FeatureJob){ m, view, gray, exposure }, m->plan->shape.rows);
    return m->features[view];
}

/* ---- Left-right check, speckle removal and hole filling ---- */

static void claim_row(const CellMatcher *m, int row)
{
    const StereoShape s = m->plan->shape;
    const uint32_t *choices = m->choices + row * s.pitch;
    uint32_t *claims = m->others + row * s.pitch;

    memset(claims, 0, s.columns * sizeof(*claims));
    for (int x = 0; x < s.columns; x++) {
        const unsigned target = stereo_target(s, x, choices[x]);

        if (target < (unsigned)s.width)
            claims[target / 2] = MAX(claims[target / 2], stereo_claim(choices[x]));
    }
}

/* Applies the left-right check, replacing the choices with estimates. */
static void check_rows(void *matcher, int thread, int begin, int end)
{
    const CellMatcher *m = matcher;
    const StereoShape s = m->plan->shape;
    const int has_both_views = m->plan->has_both_views;

    (void)thread;
    for (int row = begin; row < end; row++) {
        const uint16_t *guide = m->guides[LEFT] + row * s.pitch;
        uint32_t *choices = m->choices + row * s.pitch;

        if (!has_both_views)
            claim_row(m, row);
        for (int x = 0; x < s.columns; x++)
            choices[x] = stereo_estimate(
                choices[x], guide[x],
                stereo_passes_lr_check(s, m->others, has_both_views, x, row, choices[x]) &&
                    (!m->coverage ||
                     stereo_is_covered(s, (Buffer)m->coverage, x, row, choices[x])));
    }
}

/* A cell connected to one that was kept is not a speckle, and one connected to a speckle is. So few
 * cells need a flood fill. */
static void clean_rows(void *matcher, int thread, int begin, int end)
{
    const CellMatcher *m = matcher;
    const StereoShape s = m->plan->shape;

    (void)thread;
    for (int row = begin; row < end; row++) {
        const uint32_t *checked = m->choices + row * s.pitch;
        uint32_t *estimates = m->estimates + row * s.pitch;

        for (int x = 0; x < s.columns; x++) {
            const uint32_t estimate = checked[x];
            int is_kept;

            if (!stereo_confidence(estimate))
                is_kept = 0;
            else if (x && stereo_is_connected(estimate, checked[x - 1]))
                is_kept = stereo_confidence(estimates[x - 1]);
            else if (row > begin && stereo_is_connected(estimate, checked[x - s.pitch]))
                is_kept = stereo_confidence(estimates[x - s.pitch]);
            else
                is_kept = !stereo_is_speckle(s, m->choices, x, row);
            estimates[x] = is_kept ? estimate : (uint32_t)sgm_level(estimate);
        }
    }
}

static void fill_rows(void *matcher, int thread, int begin, int end)
{
    const CellMatcher *m = matcher;
    const StereoShape s = m->plan->shape;

    (void)thread;
    for (int row = begin; row < end; row++) {
        stereo_fill_row(s, m->cell_levels, m->estimates, row);
        extend_row(m->cell_levels + row * s.pitch, s.columns);
    }
}

static void blend_rows(void *matcher, int thread, int begin, int end)
{
    const CellMatcher *m = matcher;
    const StereoShape s = m->plan->shape;
    const ptrdiff_t to_lumas = STEREO_LUMA * m->features[LEFT].stride;
    CellRows cells = { .radius = m->plan->blend_radius };

    (void)thread;
    for (int row = begin; row < end; row++) {
        uint16_t *const out[] = { m->levels + 2 * row * m->plan->level_pitch,
                                  m->levels + (2 * row + 1) * m->plan->level_pitch };
        const uint8_t *const lumas[] = {
            features_at(m->features[LEFT], 0, 2 * row) + to_lumas,
            features_at(m->features[LEFT], 0, stereo_sample_y(s, row, 1)) + to_lumas
        };

        for (int i = 0; i <= 2 * cells.radius; i++) {
            const int other = CLAMP(row - cells.radius + i, 0, s.rows - 1);

            cells.levels[i] = m->cell_levels + m->source_rows[other] * s.pitch;
            cells.guides[i] = m->guides[LEFT] + other * s.pitch;
        }
        m->dsp->blend(out, lumas, &cells, s.columns);
    }
}

/* ---- Matching a pair ---- */

static void match_view(const CellMatcher *m, int view, uint32_t *choices, Priors priors)
{
    const StereoMatch match = { m->plan->shape, m->features[view], m->features[!view], priors };

    fovea_sgm_run(m->sgm, choices, m->guides[view], m->dsp->costs, &match);
}

static int prepare_sgm(CellMatcher *m)
{
    if (m->sgm_labels == m->plan->sgm.labels)
        return 1;
    fovea_cells_close(m);
    m->sgm = fovea_sgm_new(&m->plan->sgm, m->cpu, m->slices, &m->sgm_arena);
    if (!m->sgm_arena.failed)
        fovea_sgm_keep_costs(m->sgm, &m->sgm_arena);
    if (m->sgm_arena.failed)
        return 0;
    fovea_sgm_set_min_p2(m->sgm, m->plan->min_p2);
    m->sgm_labels = m->plan->sgm.labels;
    return 1;
}

int fovea_cells_choose(CellMatcher *m, Priors priors)
{
    if (!prepare_sgm(m))
        return 0;
    match_view(m, LEFT, m->choices, priors);
    if (m->plan->has_both_views)
        match_view(m, RIGHT, m->others, NO_PRIORS);
    return 1;
}

void fovea_cells_clean(CellMatcher *m, const uint16_t *coverage, StereoMaps *maps)
{
    m->coverage = coverage;
    fovea_slice_threads_run(m->slices, check_rows, m, m->plan->shape.rows);
    fovea_slice_threads_run(m->slices, clean_rows, m, m->plan->shape.rows);
    *maps = (StereoMaps){ NULL, m->estimates, m->guides[LEFT] };
}

void fovea_cells_blend(CellMatcher *m, StereoMaps *maps)
{
    const StereoShape s = m->plan->shape;

    fovea_slice_threads_run(m->slices, fill_rows, m, s.rows);
    for (int row = 0; row < s.rows; row++)
        m->source_rows[row] = stereo_row_with_levels(s, m->cell_levels, row);
    fovea_slice_threads_run(m->slices, blend_rows, m, s.rows);
    maps->levels = m->levels;
}

/* ---- Memory ---- */

static ptrdiff_t feature_stride(const StereoShape *s)
{
    return ALIGN_UP(s->width + STEREO_PADDING, FOVEA_ALIGNMENT) | FOVEA_ALIGNMENT;
}

/* Includes padding at both ends for matches that fall outside the picture. */
static size_t features_size(const StereoShape *s)
{
    return (STEREO_FEATURE_BYTES * (size_t)s->height + 3) * feature_stride(s);
}

static size_t cell_count(const StereoShape *s)
{
    return MARGIN + (size_t)s->rows * s->pitch;
}

int64_t fovea_cells_size(const StereoPlan *plan, FoveaCpuLevel cpu, int threads)
{
    const StereoShape *s = &plan->shape;
    const size_t per_cell = sizeof(uint16_t[VIEWS + 1 + 4]) + sizeof(uint32_t[3]);
    const size_t per_thread = RING_ROWS * sizeof(int16_t) * feature_stride(s);

    return (int64_t)(VIEWS * features_size(s) + cell_count(s) * per_cell + threads * per_thread) +
           fovea_sgm_size(&plan->sgm, cpu, threads) + fovea_sgm_kept_size(&plan->sgm, cpu);
}

static void *new_cells(Arena *arena, const StereoShape *s, size_t size)
{
    char *cells = fovea_arena_reserve(arena, cell_count(s), size);
    return cells ? cells + MARGIN * size : NULL;
}

CellMatcher *fovea_cells_new(const StereoPlan *plan, FoveaCpuLevel cpu, SliceThreads *slices,
                             Arena *arena)
{
    const StereoShape *s = &plan->shape;
    CellMatcher *m = ARENA_NEW(arena, CellMatcher, 1);

    if (!m)
        return NULL;
    *m = (CellMatcher){
        .plan = plan,
        .cpu = cpu,
        .dsp = DSP_FOR_LEVEL(fovea_stereo_dsp, cpu),
        .slices = slices,
        .rings = ARENA_NEW(arena, RowRing, slices->threads),
        .cell_levels = new_cells(arena, s, sizeof(uint16_t)),
        .choices = new_cells(arena, s, sizeof(uint32_t)),
        .others = new_cells(arena, s, sizeof(uint32_t)),
        .estimates = new_cells(arena, s, sizeof(uint32_t)),
        .source_rows = ARENA_NEW(arena, int, s->rows),
        .levels = new_cells(arena, s, sizeof(uint16_t[4])),
    };
    for (int view = 0; view < VIEWS; view++) {
        uint8_t *bytes = fovea_arena_reserve(arena, features_size(s), 1);

        m->features[view] =
            (Features){ bytes ? bytes + feature_stride(s) : NULL, feature_stride(s) };
        m->guides[view] = new_cells(arena, s, sizeof(uint16_t));
    }
    for (int t = 0; t < slices->threads && !arena->failed; t++)
        fovea_ring_init(&m->rings[t], arena, s->width, s->height);
    arena->failed = arena->failed || !prepare_sgm(m);
    return m;
}

void fovea_cells_close(CellMatcher *m)
{
    if (!m)
        return;
    fovea_arena_free(&m->sgm_arena);
    m->sgm_arena.failed = m->sgm_labels = 0;
}
