/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Bands of rows are processed from the bottom up. For each band, the vertical paths are aggregated
 * by columns, and then each row gets its horizontal paths and its choices. A first pass stores the
 * state of the downward paths where they enter each band, and they are recomputed from there. That
 * is as fast as storing their totals, in a sixteenth of the memory.
 */
#include "depth/sgm/sgm.h"

#include <string.h>

enum {
    CHUNK = 64, /* points whose costs are computed at once, to stay in L1 cache */
    ROWS_PER_THREAD = 8,
    MIN_BAND_ROWS = 16, /* with a downward path */
    MAX_BAND_ROWS = 64,
    MAX_KEPT_SIZE = 24 << 20, /* about a last-level cache */
};

typedef struct Scratch {
    uint8_t *costs, *totals, *p2;
} Scratch;

/* The path costs of a vertical path in each column, and their minima. */
typedef struct PathState {
    uint8_t *paths, *minima;
} PathState;

struct Sgm {
    SgmShape shape;
    const SgmDsp *dsp;
    SliceThreads *slices;
    int stride, band_rows;
    size_t row_size;
    uint8_t p2_by_edge[SGM_MAX + 1];
    PathState upward, *downward; /* `downward` has one for each band */
    uint8_t *band_costs, *band_totals;
    uint8_t *kept_costs; /* of all rows, in place of `band_costs`; or NULL */
    Scratch *scratch;    /* for each thread */

    /* The current run: */
    uint32_t *choices;
    const uint16_t *guide;
    SgmCosts costs;
    const void *opaque;
    int band_top, band_end;
};

static int stride_of(const SgmShape *shape, FoveaCpuLevel cpu)
{
    return ALIGN_UP(shape->labels, DSP_FOR_LEVEL(fovea_sgm_dsp, cpu)->block);
}

/* Threads synchronise twice for each band. */
static int band_rows_of(const SgmShape *shape, int threads)
{
    const int shared = threads > 1 ? MIN(threads * ROWS_PER_THREAD, MAX_BAND_ROWS) : 1;

    return MIN(MAX(shared, shape->has_down_path ? MIN_BAND_ROWS : 1), shape->height);
}

static int downward_count(const SgmShape *shape, int band_rows)
{
    return shape->has_down_path ? (shape->height + band_rows - 1) / band_rows : 0;
}

int64_t fovea_sgm_size(const SgmShape *shape, FoveaCpuLevel cpu, int threads)
{
    const int band_rows = band_rows_of(shape, threads);
    const int64_t rows = downward_count(shape, band_rows) + 1 + 2 * band_rows;

    return (rows * shape->width + (int64_t)threads * 2 * CHUNK) * stride_of(shape, cpu);
}

static PathState new_path_state(const Sgm *s, Arena *arena)
{
    return (PathState){ fovea_arena_reserve(arena, 1, s->row_size),
                        ARENA_NEW(arena, uint8_t, s->shape.width) };
}

Sgm *fovea_sgm_new(const SgmShape *shape, FoveaCpuLevel cpu, SliceThreads *slices, Arena *arena)
{
    const int stride = stride_of(shape, cpu), band_rows = band_rows_of(shape, slices->threads);
    const size_t row_size = (size_t)shape->width * stride;
    Sgm *s = ARENA_NEW(arena, Sgm, 1);

    if (!s)
        return NULL;
    *s = (Sgm){
        .shape = *shape,
        .dsp = DSP_FOR_LEVEL(fovea_sgm_dsp, cpu),
        .slices = slices,
        .stride = stride,
        .band_rows = band_rows,
        .row_size = row_size,
        .downward = ARENA_NEW(arena, PathState, downward_count(shape, band_rows)),
        .band_costs = fovea_arena_reserve(arena, band_rows, row_size),
        .band_totals = fovea_arena_reserve(arena, band_rows, row_size),
        .scratch = ARENA_NEW(arena, Scratch, slices->threads),
    };
    s->upward = new_path_state(s, arena);
    for (int band = 0; band < downward_count(shape, band_rows) && !arena->failed; band++)
        s->downward[band] = new_path_state(s, arena);
    for (int t = 0; t < slices->threads && !arena->failed; t++)
        s->scratch[t] = (Scratch){ ARENA_NEW(arena, uint8_t, CHUNK * stride),
                                   ARENA_NEW(arena, uint8_t, CHUNK * stride),
                                   ARENA_NEW(arena, uint8_t, shape->width + 1) };
    fovea_sgm_set_min_p2(s, 0);
    return s;
}

int64_t fovea_sgm_kept_size(const SgmShape *shape, FoveaCpuLevel cpu)
{
    const int64_t size = (int64_t)shape->width * shape->height * stride_of(shape, cpu);

    return shape->has_down_path && size <= MAX_KEPT_SIZE ? size : 0;
}

void fovea_sgm_keep_costs(Sgm *s, Arena *arena)
{
    if (s->shape.has_down_path && s->shape.height * s->row_size <= MAX_KEPT_SIZE)
        s->kept_costs = fovea_arena_reserve(arena, s->shape.height, s->row_size);
}

void fovea_sgm_set_min_p2(Sgm *s, int min_p2)
{
    for (int edge = 0; edge <= SGM_MAX; edge++)
        s->p2_by_edge[edge] = (uint8_t)MAX(sgm_adaptive_p2(s->shape.penalties, edge), min_p2);
}

static void find_penalties(const Sgm *s, uint8_t *restrict p2, const uint16_t *guide,
                           const uint16_t *before, int count)
{
    for (int x = 0; x < count; x++)
        p2[x] = (uint8_t)sgm_edge(guide[x], before[x]);
    for (int x = 0; x < count; x++)
        p2[x] = s->p2_by_edge[p2[x]];
}

/* Consecutive points of a row. */
typedef struct Chunk {
    int x, y, count;
    uint8_t *costs, *totals;
} Chunk;

static uint8_t *kept_costs_at(const Sgm *s, int x, int y)
{
    return s->kept_costs + y * s->row_size + (size_t)x * s->stride;
}

static Chunk chunk_in_band(const Sgm *s, int x, int y, int count)
{
    const size_t at = (y - s->band_top) * s->row_size + (size_t)x * s->stride;

    return (Chunk){ x, y, count, s->kept_costs ? kept_costs_at(s, x, y) : s->band_costs + at,
                    s->band_totals + at };
}

static void find_costs(const Sgm *s, Chunk p)
{
    s->costs(s->opaque, p.costs, s->stride, p.y, p.x, p.x + p.count);
}

/*
 * Advances vertical paths by one row, in the direction `step`. With `adds`, their increments are
 * added to the chunk's totals. Otherwise they initialise the totals.
 */
static void advance(const Sgm *s, const Scratch *scratch, PathState state, Chunk p, int step,
                    int adds)
{
    const int before = CLAMP(p.y - step, 0, s->shape.height - 1);
    const SgmRun run = {
        p.totals, p.costs, scratch->p2, s->shape.penalties.p1, p.count, s->stride
    };
    uint8_t *paths = state.paths + (size_t)p.x * s->stride;

    if (before == p.y) {
        memset(paths, 0, (size_t)p.count * s->stride);
        memset(state.minima + p.x, 0, p.count);
    }
    find_penalties(s, scratch->p2, s->guide + p.y * s->shape.pitch + p.x,
                   s->guide + before * s->shape.pitch + p.x, p.count);
    s->dsp->advance(&run, paths, state.minima + p.x, adds ? p.totals : NULL);
}

static void store_band_entries(void *sgm, int thread, int begin, int end)
{
    const Sgm *s = sgm;
    const Scratch *scratch = &s->scratch[thread];

    for (int band = 1; band < downward_count(&s->shape, s->band_rows); band++) {
        const PathState from = s->downward[band - 1], to = s->downward[band];

        for (int x = begin; x < end; x += CHUNK) {
            const size_t at = (size_t)x * s->stride;
            Chunk p = { x, (band - 1) * s->band_rows, MIN(end - x, CHUNK), scratch->costs,
                        scratch->totals };

            memcpy(to.paths + at, from.paths + at, (size_t)p.count * s->stride);
            memcpy(to.minima + x, from.minima + x, p.count);
            for (; p.y < band * s->band_rows; p.y++) {
                p.costs = s->kept_costs ? kept_costs_at(s, x, p.y) : p.costs;
                find_costs(s, p);
                advance(s, scratch, to, p, 1, 0);
            }
        }
    }
}

static void add_vertical_paths(void *sgm, int thread, int begin, int end)
{
    const Sgm *s = sgm;
    const Scratch *scratch = &s->scratch[thread];

    for (int x = begin; x < end; x += CHUNK) {
        const int count = MIN(end - x, CHUNK);

        for (int y = s->band_top; y < s->band_end; y++) {
            const Chunk p = chunk_in_band(s, x, y, count);

            /* The first pass has left out the lowest band. */
            if (!s->kept_costs || s->band_end == s->shape.height)
                find_costs(s, p);
            if (s->shape.has_down_path)
                advance(s, scratch, s->downward[y / s->band_rows], p, 1, 0);
        }
        for (int y = s->band_end - 1; y >= s->band_top; y--)
            advance(s, scratch, s->upward, chunk_in_band(s, x, y, count), -1,
                    s->shape.has_down_path);
    }
}

static void finish_rows(void *sgm, int thread, int begin, int end)
{
    const Sgm *s = sgm;
    const Scratch *scratch = &s->scratch[thread];

    for (int row = begin; row < end; row++) {
        const int first = (s->band_top + row) * s->shape.pitch;
        const SgmRun run = { s->band_totals + row * s->row_size,
                             chunk_in_band(s, 0, s->band_top + row, 0).costs,
                             scratch->p2,
                             s->shape.penalties.p1,
                             s->shape.width,
                             s->stride };

        find_penalties(s, scratch->p2 + 1, s->guide + first + 1, s->guide + first, run.count - 1);
        s->dsp->cross(&run, scratch->costs);
        s->dsp->choose(s->choices + first, &run, s->shape.labels);
    }
}

void fovea_sgm_run(Sgm *s, uint32_t *choices, const uint16_t *guide, SgmCosts costs,
                   const void *opaque)
{
    s->choices = choices;
    s->guide = guide;
    s->costs = costs;
    s->opaque = opaque;
    if (s->shape.has_down_path)
        fovea_slice_threads_run(s->slices, store_band_entries, s, s->shape.width);
    for (s->band_end = s->shape.height; s->band_end > 0; s->band_end = s->band_top) {
        s->band_top = (s->band_end - 1) / s->band_rows * s->band_rows;
        fovea_slice_threads_run(s->slices, add_vertical_paths, s, s->shape.width);
        fovea_slice_threads_run(s->slices, finish_rows, s, s->band_end - s->band_top);
    }
}
