/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher on the CPU. All threads share each stage. */
#include <string.h>

#include "depth/stereo/stereo.h"
#include "depth/stereo/stereo_dsp.h"
#include "image/rows.h"

enum {
    LEFT,
    RIGHT,
    VIEWS,
    MARGIN = FOVEA_ALIGNMENT / 2, /* before a plane of cells */
};

typedef struct GrayRows {
    RowRing ring;
    int16_t *rows[PLANES];
} GrayRows;

typedef struct CpuMatcher {
    StereoMatcher matcher;
    const StereoPlan *plan;
    const StereoDsp *dsp;
    const RowsDsp *rows_dsp;
    SliceThreads *slices;
    Sgm *sgm;
    int profile;
    const StereoView *views;
    GrayRows *gray_rows; /* for each thread */

    Features features[VIEWS];
    /* Planes of cells: */
    uint16_t *guides[VIEWS], *cell_levels;
    uint32_t *choices, *others, *estimates;
    int *source_rows; /* for each row of cells, the row whose levels it uses */
    uint16_t *levels;
    Probe probes[PROBES];
} CpuMatcher;

/* ---- Features ---- */

static Plane plane_of_view(const CpuMatcher *m, const StereoView *view, int index)
{
    Plane plane = picture_plane(&view->picture, index);

    plane.data =
        plane_row(&plane, view->y) + (ptrdiff_t)view->x * plane.step * sample_bytes(plane.depth);
    plane.width = m->plan->shape.width;
    return plane;
}

static void read_gray(const CpuMatcher *m, const GrayRows *gray_rows, int view, int y)
{
    const int width = m->plan->shape.width,
              is_rgb = m->views[view].picture.layout == FOVEA_LAYOUT_RGB;
    int16_t *restrict out = ring_slot(&gray_rows->ring, y);
    int16_t *restrict gray = gray_rows->rows[0];
    const int16_t *restrict green = gray_rows->rows[1], *restrict blue = gray_rows->rows[2];

    for (int i = 0; i < (is_rgb ? PLANES : 1); i++) {
        const Plane plane = plane_of_view(m, &m->views[view], i);

        fovea_row_read(i ? gray_rows->rows[i] : gray, m->rows_dsp, &plane, y);
    }
    for (int x = 0; is_rgb && x < width; x++)
        gray[x] =
            (int16_t)(stereo_gray(uncentred(gray[x]), uncentred(green[x]), uncentred(blue[x])) -
                      SAMPLE_CENTRE);
    if (view == LEFT)
        memcpy(out, gray, width * sizeof(*out));
    for (int x = 0; view == RIGHT && x < width; x++)
        out[x] = gray[width - 1 - x];
    fovea_row_mirror_margins(out, width);
}

/* Replicates the edge cells as far as the upsampling reads. */
static void extend_row(uint16_t *row, int columns)
{
    row[-2] = row[-1] = row[0];
    row[columns + 1] = row[columns] = row[columns - 1];
}

static void compute_view_features(const CpuMatcher *m, const GrayRows *gray_rows, int view,
                                  int begin, int end)
{
    const StereoShape s = m->plan->shape;
    const Features f = m->features[view];
    const int16_t *rows[2 * STEREO_RADIUS + 1];
    int next = MAX(2 * begin - STEREO_RADIUS, 0);

    for (int row = begin; row < end; row++) {
        uint16_t *guide = m->guides[view] + row * s.pitch;

        for (int y = 2 * row; y < MIN(2 * row + 2, s.height); y++) {
            uint8_t *out = features_at(f, 0, y);

            for (; next < MIN(y + STEREO_RADIUS + 1, s.height); next++)
                read_gray(m, gray_rows, view, next);
            ring_rows(&gray_rows->ring, y - STEREO_RADIUS, COUNT_OF(rows), rows);
            m->dsp->compute_features(out, f.stride, rows, view == LEFT ? 1 : -1, s.width);
            for (int i = 0; i < STEREO_FEATURE_BYTES; i++)
                out[i * f.stride + s.width] = out[i * f.stride + s.width - 1];
        }
        m->dsp->guide(guide, features_at(f, 0, 2 * row),
                      features_at(f, 0, stereo_sample_y(s, row, 1)), f.stride, s.columns);
        extend_row(guide, s.columns);
    }
}

static void compute_feature_rows(void *matcher, int thread, int begin, int end)
{
    const CpuMatcher *m = matcher;

    for (int view = 0; view < VIEWS; view++)
        compute_view_features(m, &m->gray_rows[thread], view, begin, end);
}

/* ---- Probes ---- */

/* Returns the cost and position, packed as by StereoDsp.search. */
static uint32_t search_row(const CpuMatcher *m, int probe, int dy, int first_shift, int count)
{
    const StereoShape s = m->plan->shape;
    const uint8_t *ref[PROBE_SAMPLES], *other[PROBE_SAMPLES];

    for (int i = 0; i < PROBE_SAMPLES; i++) {
        ref[i] = features_at(m->features[LEFT], probe_x(s, probe, i), probe_y(s, probe, i, 0));
        other[i] = features_at(m->features[RIGHT], probe_match(s, probe, i, first_shift),
                               probe_y(s, probe, i, dy));
    }
    return m->dsp->search(ref, other, m->features[LEFT].stride, PROBE_SAMPLES, count);
}

static void find_probes(void *matcher, int thread, int begin, int end)
{
    CpuMatcher *m = matcher;
    const StereoShape s = m->plan->shape;

    (void)thread;
    for (int p = begin; p < end; p++) {
        Probe *probe = &m->probes[p];
        uint32_t best = 0;

        for (int dy = -probe_max_dy(s); dy <= probe_max_dy(s); dy++) {
            const int first = probe_first_shift(s, p, dy);
            const uint32_t found =
                search_row(m, p, dy, first, probe_last_shift(s, p, dy) + 1 - first);

            best = MAX(best, probe_rank((int)(found >> 16), dy, first + (int)(found & 0xffff)));
        }
        probe->dy = probe_dy(best);
        probe->shift = probe_shift(best);
        for (int i = 0; i < PROBE_COSTS; i++)
            probe->costs[i] = (int)(search_row(m, p, probe->dy + probe_around_dy[i],
                                               probe->shift + probe_around_shift[i], 1) >>
                                    16);
    }
}

/* ---- Left-right check, speckle removal and hole filling ---- */

static void claim_row(const CpuMatcher *m, int row)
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
    const CpuMatcher *m = matcher;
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
                stereo_passes_lr_check(s, m->others, has_both_views, x, row, choices[x]));
    }
}

/* A cell connected to one that was kept is not a speckle, so few cells need a flood fill. */
static void clean_rows(void *matcher, int thread, int begin, int end)
{
    const CpuMatcher *m = matcher;
    const StereoShape s = m->plan->shape;

    (void)thread;
    for (int row = begin; row < end; row++) {
        const uint32_t *checked = m->choices + row * s.pitch;
        uint32_t *estimates = m->estimates + row * s.pitch, before = 0;

        for (int x = 0; x < s.columns; x++) {
            const uint32_t estimate = checked[x];
            const int is_kept =
                !stereo_confidence(estimate) || stereo_is_connected(estimate, before) ||
                (row > begin && stereo_is_connected(estimate, estimates[x - s.pitch])) ||
                !stereo_is_speckle(s, m->choices, x, row);

            before = estimates[x] = is_kept ? estimate : (uint32_t)sgm_level(estimate);
        }
        stereo_fill_row(s, m->cell_levels, m->estimates, row);
        extend_row(m->cell_levels + row * s.pitch, s.columns);
    }
}

static void blend_rows(void *matcher, int thread, int begin, int end)
{
    const CpuMatcher *m = matcher;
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

static void match_view(const CpuMatcher *m, int view, uint32_t *choices)
{
    const StereoMatch match = { m->plan->shape, m->features[view], m->features[!view] };

    fovea_sgm_run(m->sgm, choices, m->guides[view], m->dsp->costs, &match);
}

static int match(StereoMatcher *matcher, const StereoView *views, StereoMaps *maps,
                 int64_t *stage_ns)
{
    CpuMatcher *m = (CpuMatcher *)matcher;
    const StereoShape s = m->plan->shape;
    Stopwatch watch = stopwatch_start(m->profile);

    m->views = views;
    fovea_slice_threads_run(m->slices, compute_feature_rows, m, s.rows);
    stage_ns[STEREO_STAGE_FEATURES] += stopwatch_lap(&watch);
    fovea_slice_threads_run(m->slices, find_probes, m, PROBES);
    stage_ns[STEREO_STAGE_PROBES] += stopwatch_lap(&watch);
    match_view(m, LEFT, m->choices);
    if (m->plan->has_both_views)
        match_view(m, RIGHT, m->others);
    stage_ns[STEREO_STAGE_PATHS] += stopwatch_lap(&watch);
    fovea_slice_threads_run(m->slices, check_rows, m, s.rows);
    fovea_slice_threads_run(m->slices, clean_rows, m, s.rows);
    for (int row = 0; row < s.rows; row++)
        m->source_rows[row] = stereo_row_with_levels(s, m->cell_levels, row);
    stage_ns[STEREO_STAGE_CLEAN] += stopwatch_lap(&watch);
    fovea_slice_threads_run(m->slices, blend_rows, m, s.rows);
    stage_ns[STEREO_STAGE_BLEND] += stopwatch_lap(&watch);
    *maps = (StereoMaps){ m->levels, m->estimates, m->guides[LEFT], m->probes };
    return FOVEA_OK;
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

int64_t fovea_stereo_cpu_size(const FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const size_t per_cell = sizeof(uint16_t[VIEWS + 1 + 4]) + sizeof(uint32_t[3]);
    const size_t per_thread = (RING_ROWS + PLANES) * sizeof(int16_t) * feature_stride(s);

    return (int64_t)(VIEWS * features_size(s) + cell_count(s) * per_cell +
                     stereo->params.threads * per_thread) +
           fovea_sgm_size(&stereo->plan.sgm, stereo->params.cpu, stereo->params.threads);
}

static void *new_cells(Arena *arena, const StereoShape *s, size_t size)
{
    char *cells = fovea_arena_reserve(arena, cell_count(s), size);
    return cells ? cells + MARGIN * size : NULL;
}

int fovea_stereo_cpu_open(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    Arena *arena = &stereo->arena;
    CpuMatcher *m = ARENA_NEW(arena, CpuMatcher, 1);

    if (!m)
        return FAIL_MEMORY(&stereo->log);
    *m = (CpuMatcher){
        .matcher.match = match,
        .plan = &stereo->plan,
        .dsp = DSP_FOR_LEVEL(fovea_stereo_dsp, stereo->params.cpu),
        .rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, stereo->params.cpu),
        .slices = &stereo->slices,
        .sgm = fovea_sgm_new(&stereo->plan.sgm, stereo->params.cpu, &stereo->slices, arena),
        .profile = stereo->params.profile,
        .gray_rows = ARENA_NEW(arena, GrayRows, stereo->slices.threads),
        .cell_levels = new_cells(arena, s, sizeof(uint16_t)),
        .choices = new_cells(arena, s, sizeof(uint32_t)),
        .others = new_cells(arena, s, sizeof(uint32_t)),
        .estimates = new_cells(arena, s, sizeof(uint32_t)),
        .source_rows = ARENA_NEW(arena, int, s->rows),
        .levels = new_cells(arena, s, sizeof(uint16_t[4])),
    };
    stereo->matcher = &m->matcher;
    for (int view = 0; view < VIEWS; view++) {
        uint8_t *bytes = fovea_arena_reserve(arena, features_size(s), 1);

        m->features[view] =
            (Features){ bytes ? bytes + feature_stride(s) : NULL, feature_stride(s) };
        m->guides[view] = new_cells(arena, s, sizeof(uint16_t));
    }
    for (int t = 0; t < stereo->slices.threads && !arena->failed; t++) {
        fovea_ring_init(&m->gray_rows[t].ring, arena, s->width, s->height);
        for (int i = 0; i < PLANES; i++)
            m->gray_rows[t].rows[i] = ARENA_NEW(arena, int16_t, s->width);
    }
    return arena->failed ? FAIL_MEMORY(&stereo->log) : FOVEA_OK;
}
