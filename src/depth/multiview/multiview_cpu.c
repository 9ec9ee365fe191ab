/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The multi-view solver on the CPU. All threads share each stage. */
#include <string.h>

#include "depth/multiview/multiview.h"
#include "shaders/depth/multiview_levels.h"

typedef struct CpuSolver {
    MvSolver solver;
    FoveaMultiview *mv;
    const MultiviewDsp *dsp;
    MvBlock *blocks; /* for each thread */
    uint8_t *volume;
    uint32_t *choices;
    float *levels, *spare, *steps, *targets, *data_weights, *similarities;

    /* The current job: */
    const MvJob *job;
    int scale, status;
    MvArea area, kept;
    int across, down; /* blocks in `area` */
    Stopwatch watch;
} CpuSolver;

static MvPicture picture_of(const CpuSolver *s, const MvView *view)
{
    const MvLayout *l = &view->layout;

    return (MvPicture){ l->grids[s->scale], (uint16_t *)(view->memory + l->values[s->scale]),
                        s->mv->preset->is_weighted
                            ? (uint32_t *)(view->memory + l->colors[s->scale])
                            : NULL };
}

static MvGrid grid_of(const CpuSolver *s, int scale)
{
    return s->job->ref->layout.grids[scale];
}

static void swap_levels(CpuSolver *s)
{
    float *const done = s->spare;

    s->spare = s->levels;
    s->levels = done;
}

static void begin(MvSolver *solver, const MvJob *job)
{
    CpuSolver *s = (CpuSolver *)solver;

    s->job = job;
    s->status = FOVEA_OK;
    s->watch = stopwatch_start(s->mv->params.profile);
}

static void end_stage(MvSolver *solver, MvStage stage)
{
    solver->stage_ns[stage] += stopwatch_lap(&((CpuSolver *)solver)->watch);
}

/* ---- Shared by the plane sweep and the fine search ---- */

/* Loads a block and returns its area. The plane sweep starts at level 0, with steps of 1. */
static MvArea fill_block(const CpuSolver *s, MvBlock *b, int index)
{
    const MvPicture ref = picture_of(s, s->job->ref);
    const int column = index % s->across, row = index / s->across,
              radius = mv_radius(s->scale, ref.colors != NULL);
    const int left = column * s->area.width / s->across, top = row * s->area.height / s->down;
    const MvArea area = { s->area.x + left, s->area.y + top,
                          (column + 1) * s->area.width / s->across - left,
                          (row + 1) * s->area.height / s->down - top };

    b->width = area.width;
    b->height = area.height;
    b->radius = radius;
    b->scale = s->scale;
    for (int x = 0; x < area.width + 2 * radius; x++)
        b->xs[x] = (float)CLAMP(area.x - radius + x, 0, ref.grid.width - 1);
    for (int y = 0; y < area.height + 2 * radius; y++) {
        b->ys[y] = (float)CLAMP(area.y - radius + y, 0, ref.grid.height - 1);
        for (int x = 0; x < area.width + 2 * radius; x++) {
            const int at = mv_index(ref.grid, area.x - radius + x, area.y - radius + y);

            b->ref[y][x] = ref.values[at] - MV_MID_VALUE;
            b->ref_colors[y][x] = ref.colors ? (int32_t)ref.colors[at] : 0;
            b->levels[y][x] = s->scale == MV_FINE ? s->levels[at] : 0;
            b->steps[y][x] = s->scale == MV_FINE ? s->steps[at] : 1;
        }
    }
    s->dsp->prepare(b, ref.colors != NULL);
    return area;
}

/* Steps are the inner loop, since consecutive ones read mostly the same pixels of a neighbour. */
static void collect_votes(const CpuSolver *s, MvBlock *b, int first_step, int count)
{
    for (int i = 0; i < count; i++)
        memset(b->tallies[i], 0, b->height * sizeof(b->tallies[i][0]));
    for (int n = 0; n < s->job->count; n++) {
        const MvPicture other = picture_of(s, s->job->others[n]);

        for (int i = 0; i < count; i++)
            s->dsp->vote(b, &s->job->warps[s->scale][n], &other, first_step + i, i);
    }
}

static int split_into_blocks(CpuSolver *s, int scale, MvArea area)
{
    s->scale = scale;
    s->area = area;
    s->across = (area.width + MV_BLOCK_WIDTH - 1) / MV_BLOCK_WIDTH;
    s->down = (area.height + MV_BLOCK_HEIGHT - 1) / MV_BLOCK_HEIGHT;
    return s->across * s->down;
}

/* ---- The plane sweep ---- */

static uint8_t *costs_at(const CpuSolver *s, int x, int y)
{
    return s->volume + ((size_t)y * s->area.width + x) * volume_stride(s->job->planes);
}

/*
 * A work item is one group of planes of one block, so even a small picture occupies many threads.
 */
static void sweep_blocks(void *solver, int thread, int begin, int end)
{
    const CpuSolver *s = solver;
    const int stride = volume_stride(s->job->planes), groups = stride / MV_PLANE_GROUP;
    MvBlock *b = &s->blocks[thread];
    MvArea area = { 0 };

    for (int item = begin; item < end; item++) {
        const int first = item % groups * MV_PLANE_GROUP,
                  count = MIN(s->job->planes - first, MV_PLANE_GROUP);

        if (item == begin || !first)
            area = fill_block(s, b, item / groups);
        collect_votes(s, b, first, count);
        for (int i = 0; i < count; i++)
            s->dsp->cost(b, i);
        for (int y = 0; y < area.height; y++) {
            uint8_t *restrict costs =
                costs_at(s, area.x - s->area.x, area.y - s->area.y + y) + first;

            for (int x = 0; x < area.width; x++, costs += stride)
                for (int i = 0; i < MV_PLANE_GROUP; i++)
                    costs[i] = (uint8_t)b->tallies[i][y][x];
        }
    }
}

static void sweep(MvSolver *solver, MvArea tile)
{
    CpuSolver *s = (CpuSolver *)solver;

    fovea_slice_threads_run(&s->mv->slices, sweep_blocks, s,
                            split_into_blocks(s, MV_COARSE, tile) *
                                (volume_stride(s->job->planes) / MV_PLANE_GROUP));
}

static void copy_costs(const void *solver, uint8_t *costs, int stride, int y, int begin, int end)
{
    const CpuSolver *s = solver;

    for (int x = begin; x < end; x++, costs += stride) {
        memcpy(costs, costs_at(s, x, y), s->job->planes);
        memset(costs + s->job->planes, SGM_MAX, stride - s->job->planes);
    }
}

static void filter_rows(void *solver, int thread, int begin, int end)
{
    const CpuSolver *s = solver;
    const MvGrid tile = { s->area.width, s->area.height, grid_of(s, MV_COARSE).pitch };

    (void)thread;
    for (int y = s->kept.y + begin; y < s->kept.y + end; y++)
        for (int x = s->kept.x; x < s->kept.x + s->kept.width; x++)
            s->levels[y * tile.pitch + x] =
                mv_chosen_level(s->choices, tile, x - s->area.x, y - s->area.y);
}

static void aggregate(MvSolver *solver, MvArea tile, MvArea kept)
{
    CpuSolver *s = (CpuSolver *)solver;
    const SgmShape shape = { tile.width,        tile.height,
                             s->job->planes,    grid_of(s, MV_COARSE).pitch,
                             s->job->penalties, 1 };
    const uint16_t *guide = (const uint16_t *)(s->job->ref->memory + s->job->ref->layout.guide);
    Arena arena = { .blocks = NULL };
    Sgm *sgm = fovea_sgm_new(&shape, s->mv->params.cpu, &s->mv->slices, &arena);

    s->kept = kept;
    if (!arena.failed) {
        fovea_sgm_run(sgm, s->choices, guide + tile.y * shape.pitch + tile.x, copy_costs, s);
        fovea_slice_threads_run(&s->mv->slices, filter_rows, s, kept.height);
    } else if (s->status == FOVEA_OK) {
        s->status = FAIL_MEMORY(&s->mv->log);
    }
    fovea_arena_free(&arena);
}

/* ---- Smoothing, upsampling and refinement ---- */

static void descend_rows(void *solver, int thread, int begin, int end)
{
    const CpuSolver *s = solver;
    const MvGrid grid = grid_of(s, s->scale);

    (void)thread;
    for (int y = begin, at = y * grid.pitch; y < end; y++, at += grid.pitch) {
        const float *const rows[] = { s->levels + mv_index(grid, 0, y - 1), s->levels + at,
                                      s->levels + mv_index(grid, 0, y + 1) };

        s->dsp->descend(s->spare + at, rows, s->scale == MV_FINE ? s->targets + at : NULL,
                        s->data_weights + at, grid.width);
    }
}

static void descend(MvSolver *solver, int scale, int rounds)
{
    CpuSolver *s = (CpuSolver *)solver;

    s->scale = scale;
    for (int round = 0; round < rounds; round++) {
        fovea_slice_threads_run(&s->mv->slices, descend_rows, s, grid_of(s, scale).height);
        swap_levels(s);
    }
}

static void upscale_rows(void *solver, int thread, int begin, int end)
{
    const CpuSolver *s = solver;
    const MvGrid coarse = grid_of(s, MV_COARSE), fine = grid_of(s, MV_FINE);

    (void)thread;
    for (int y = begin; y < end; y++) {
        float *steps = s->steps + y * fine.pitch;

        for (int x = 0; x < fine.width; x++) {
            s->spare[y * fine.pitch + x] = mv_upscaled_level(s->levels, coarse, x, y);
            steps[x] =
                x % 2 ? steps[x - 1] : mv_thickness(s->levels, coarse, x / 2, y / 2) * s->job->step;
        }
    }
}

static void upscale(MvSolver *solver)
{
    CpuSolver *s = (CpuSolver *)solver;

    fovea_slice_threads_run(&s->mv->slices, upscale_rows, s, grid_of(s, MV_FINE).height);
    swap_levels(s);
}

static void refine_blocks(void *solver, int thread, int begin, int end)
{
    const CpuSolver *s = solver;
    float *const planes[] = { s->targets, s->data_weights, s->similarities };
    float rows[COUNT_OF(planes)][MV_BLOCK_PITCH];
    MvBlock *b = &s->blocks[thread];

    for (int index = begin; index < end; index++) {
        const MvArea area = fill_block(s, b, index);

        collect_votes(s, b, -MV_SEARCH_RADIUS, MV_STEPS);
        for (int y = 0; y < area.height; y++) {
            s->dsp->peak(rows, b, y);
            for (int i = 0; i < COUNT_OF(planes); i++)
                memcpy(planes[i] + mv_index(grid_of(s, MV_FINE), area.x, area.y + y), rows[i],
                       area.width * sizeof(float));
        }
    }
}

static void refine(MvSolver *solver)
{
    CpuSolver *s = (CpuSolver *)solver;
    const MvGrid grid = grid_of(s, MV_FINE);

    fovea_slice_threads_run(
        &s->mv->slices, refine_blocks, s,
        split_into_blocks(s, MV_FINE, (MvArea){ 0, 0, grid.width, grid.height }));
}

static int finish(MvSolver *solver, const float **levels, const float **similarities)
{
    const CpuSolver *s = (CpuSolver *)solver;

    *levels = s->levels;
    *similarities = s->similarities;
    return s->status;
}

int fovea_mv_cpu_open(FoveaMultiview *mv)
{
    CpuSolver *s = ARENA_NEW(&mv->arena, CpuSolver, 1);

    if (!s)
        return FAIL_MEMORY(&mv->log);
    *s = (CpuSolver){
        .solver = { begin, sweep, aggregate, descend, upscale, refine, end_stage,
                    .finish = finish },
        .mv = mv,
        .dsp = DSP_FOR_LEVEL(fovea_multiview_dsp, mv->params.cpu),
        .blocks = fovea_arena_reserve(&mv->arena, mv->slices.threads, sizeof(MvBlock)),
        .volume = fovea_arena_reserve(&mv->arena, mv->max_volume, 1),
        .choices = fovea_arena_reserve(&mv->arena, mv->max_pixels, sizeof(uint32_t)),
    };
    float **const planes[] = { &s->levels,  &s->spare,        &s->steps,
                               &s->targets, &s->data_weights, &s->similarities };

    mv->solver = &s->solver;
    for (int i = 0; i < COUNT_OF(planes); i++) {
        float *floats =
            fovea_arena_reserve(&mv->arena, mv->max_pixels + 2 * MV_PADDING, sizeof(float));

        *planes[i] = floats ? floats + MV_PADDING : NULL;
    }
    return mv->arena.failed ? FAIL_MEMORY(&mv->log) : FOVEA_OK;
}
