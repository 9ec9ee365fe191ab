/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The multi-view solver on a GPU. Each tile's plane sweep and SGM form one batch, and all later
 * stages form another.
 */
#include "depth/multiview/multiview.h"
#include "depth/sgm/sgm_gpu.h"
#include "shaders/depth/multiview.h"

_Static_assert(sizeof(MvSource) == MV_SOURCE_WORDS * sizeof(uint32_t),
               "a kernel reads it by words");

enum {
    MAX_SLOTS = 1 + FOVEA_MAX_NEIGHBOURS
};

typedef struct GpuSolver {
    MvSolver solver;
    const FoveaMultiview *mv;
    Gpu *gpu;
    int64_t batches;
    int slot_count;
    size_t slot_size;
    int64_t stamps[MAX_SLOTS]; /* of the view in each slot */
    GpuAddress views, sources[MV_SCALES], volume, totals, choices;
    GpuAddress levels, spare, steps, targets, data_weights, similarities;
    const MvJob *job;
    GpuAddress guide;
} GpuSolver;

static MvGrid grid_of(const GpuSolver *s, int scale)
{
    return s->job->ref->layout.grids[scale];
}

static const MvView *view_of(const MvJob *job, int index)
{
    return index ? job->others[index - 1] : job->ref;
}

static int is_needed(const MvJob *job, int64_t stamp)
{
    int index = 0;

    while (index <= job->count && view_of(job, index)->stamp != stamp)
        index++;
    return index <= job->count;
}

/*
 * Uploads a view unless it is cached, and returns its offset. Most of a view's neighbours are still
 * cached from the previous view.
 */
static size_t upload_view(GpuSolver *s, const MvView *view)
{
    int slot = 0;

    while (slot < s->slot_count && s->stamps[slot] != view->stamp)
        slot++;
    if (slot == s->slot_count) {
        for (slot = 0; is_needed(s->job, s->stamps[slot]);)
            slot++;
        s->stamps[slot] = view->stamp;
        fovea_gpu_write(s->gpu, s->views + slot * s->slot_size, view->memory, view->layout.rgb);
    }
    return slot * s->slot_size;
}

static void begin(MvSolver *solver, const MvJob *job)
{
    GpuSolver *s = (GpuSolver *)solver;
    MvSource sources[MV_SCALES][MAX_SLOTS];

    s->job = job;
    for (int i = 0; i <= job->count; i++) {
        const MvLayout *l = &view_of(job, i)->layout;
        const size_t offset = upload_view(s, view_of(job, i));

        for (int scale = 0; scale < MV_SCALES; scale++)
            sources[scale][i] =
                (MvSource){ i ? job->warps[scale][i - 1] : (MvWarp){ .grid = l->grids[scale] },
                            (uint32_t)((offset + l->values[scale]) / MV_OFFSET_UNIT),
                            (uint32_t)((offset + l->colors[scale]) / MV_OFFSET_UNIT) };
        s->guide = i ? s->guide : s->views + offset + l->guide;
    }
    for (int scale = 0; scale < MV_SCALES; scale++)
        fovea_gpu_write(s->gpu, s->sources[scale], sources[scale],
                        (job->count + 1) * sizeof(MvSource));
    fovea_gpu_mark(s->gpu, MV_STAGE_SWEEP);
}

static void run_batch(GpuSolver *s)
{
    fovea_gpu_submit(s->gpu);
    fovea_gpu_reached(s->gpu, s->batches++, 1, s->solver.stage_ns);
}

static void end_stage(MvSolver *solver, MvStage stage)
{
    GpuSolver *s = (GpuSolver *)solver;

    fovea_gpu_mark(s->gpu, stage);
    if (stage == MV_STAGE_PATHS) {
        run_batch(s);
        fovea_gpu_mark(s->gpu, stage);
    }
}

static void search(const GpuSolver *s, int scale, MvArea area, GpuAddress found, int groups)
{
    const MvSearchArgs args = {
        s->views, s->sources[scale], s->levels, s->steps, s->data_weights, s->similarities, found,
        area,     s->job->count,     groups
    };
    Grid grid = grid_over(area.width, area.height, MV_SQUARE, MV_SQUARE);

    grid.y *= groups;
    GPU_RUN(s->gpu, KERNEL_multiview_search_0 + scale + MV_SCALES * s->mv->preset->is_weighted,
            grid, args);
}

static void sweep(MvSolver *solver, MvArea tile)
{
    const GpuSolver *s = (GpuSolver *)solver;

    search(s, MV_COARSE, tile, s->volume, volume_stride(s->job->planes) / MV_PLANE_GROUP);
}

static MvLevelArgs level_args(const GpuSolver *s, int from_scale, int to_scale)
{
    const MvGrid to = grid_of(s, to_scale);

    return (MvLevelArgs){ s->levels,
                          s->spare,
                          s->steps,
                          s->targets,
                          s->data_weights,
                          grid_of(s, from_scale),
                          { 0, 0, to.width, to.height },
                          .to_pitch = to.pitch,
                          .step = s->job->step };
}

static void run_level(const GpuSolver *s, int variant, MvLevelArgs args)
{
    const Kernel kernel = KERNEL_multiview_level_0 + variant;

    GPU_RUN(s->gpu, kernel, grid_of_columns(kernel, args.area.width, args.area.height, 1), args);
}

static void aggregate(MvSolver *solver, MvArea tile, MvArea kept)
{
    const GpuSolver *s = (GpuSolver *)solver;
    const SgmGrid grid = { tile.width,        tile.height,
                           s->job->planes,    grid_of(s, MV_COARSE).pitch,
                           s->job->penalties, SGM_DOWN };
    MvPathArgs paths = { s->totals, s->guide + (tile.y * grid.pitch + tile.x) * sizeof(uint16_t),
                         s->volume, grid,
                         SGM_DOWN,  volume_stride(grid.labels) };
    MvLevelArgs keep = level_args(s, MV_COARSE, MV_COARSE);

    fovea_sgm_run_on_gpu(s->gpu, KERNEL_multiview_path_0, 1, &paths, sizeof(paths),
                         &paths.direction, (SgmChooseArgs){ s->totals, s->choices, grid });
    keep.from = s->choices;
    keep.to = s->levels;
    keep.from_grid = (MvGrid){ tile.width, tile.height, grid.pitch };
    keep.from_x = tile.x;
    keep.from_y = tile.y;
    keep.area = kept;
    run_level(s, MV_MEDIAN, keep);
}

static void replace_levels(GpuSolver *s, int variant, int from_scale, int to_scale)
{
    const MvLevelArgs args = level_args(s, from_scale, to_scale);

    run_level(s, variant, args);
    s->levels = args.to;
    s->spare = args.from;
}

static void descend(MvSolver *solver, int scale, int rounds)
{
    for (int round = 0; round < rounds; round++)
        replace_levels((GpuSolver *)solver, scale == MV_FINE ? MV_DESCEND : MV_SMOOTH, scale,
                       scale);
}

static void upscale(MvSolver *solver)
{
    replace_levels((GpuSolver *)solver, MV_UPSCALE, MV_COARSE, MV_FINE);
}

/*
 * A pixel takes about 125,000 instructions, so a strip takes about 100 ms on an integrated GPU.
 * Each is a batch, since a display's watchdog resets the GPU after a few seconds.
 */
static void refine(MvSolver *solver)
{
    enum {
        STRIP_PIXELS = 400000
    };
    GpuSolver *s = (GpuSolver *)solver;
    const MvGrid grid = grid_of(s, MV_FINE);
    const int rows = ALIGN_UP(STRIP_PIXELS / grid.width, MV_SQUARE);

    for (int y = 0; y < grid.height; y += rows) {
        if (y) {
            fovea_gpu_mark(s->gpu, MV_STAGE_REFINE);
            run_batch(s);
            fovea_gpu_mark(s->gpu, MV_STAGE_REFINE);
        }
        search(s, MV_FINE, (MvArea){ 0, y, grid.width, MIN(rows, grid.height - y) }, s->targets, 1);
    }
}

static int finish(MvSolver *solver, const float **levels, const float **similarities)
{
    GpuSolver *s = (GpuSolver *)solver;
    const size_t size = sizeof(float) * grid_of(s, MV_FINE).pitch * grid_of(s, MV_FINE).height;

    *levels = fovea_gpu_download(s->gpu, s->levels, size);
    *similarities = fovea_gpu_download(s->gpu, s->similarities, size);
    run_batch(s);
    return fovea_gpu_status(s->gpu);
}

static void close_solver(MvSolver *solver)
{
    fovea_gpu_close(&((GpuSolver *)solver)->gpu);
}

int fovea_mv_gpu_open(FoveaMultiview *mv)
{
    GpuSolver *s = ARENA_NEW(&mv->arena, GpuSolver, 1);

    if (!s)
        return FAIL_MEMORY(&mv->log);
    *s = (GpuSolver){
        .solver = { begin, sweep, aggregate, descend, upscale, refine, end_stage, finish,
                    .close = close_solver },
        .mv = mv,
        .slot_count = MIN(1 + mv->params.neighbours, mv->view_count),
        .slot_size = mv->max_memory,
    };
    GpuAddress *const planes[] = { &s->choices, &s->levels,       &s->spare,       &s->steps,
                                   &s->targets, &s->data_weights, &s->similarities };

    mv->solver = &s->solver;
    const int status = fovea_gpu_open(&s->gpu, &mv->device, 1, mv->params.profile, &mv->log);

    if (status < 0)
        return status;
    mv->info.device = fovea_gpu_name(s->gpu);
    s->views = fovea_gpu_alloc(s->gpu, s->slot_count * s->slot_size);
    s->volume = fovea_gpu_alloc(s->gpu, mv->max_volume);
    s->totals = fovea_gpu_alloc(s->gpu, mv->max_volume);
    for (int scale = 0; scale < MV_SCALES; scale++)
        s->sources[scale] = fovea_gpu_alloc(s->gpu, MAX_SLOTS * sizeof(MvSource));
    for (int i = 0; i < COUNT_OF(planes); i++)
        *planes[i] = fovea_gpu_alloc(s->gpu, mv->max_pixels * sizeof(float));
    return fovea_gpu_status(s->gpu);
}
