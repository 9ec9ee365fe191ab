/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end of the stereo matcher: prepares the gray planes, and has them matched. */
#include "depth/stereo/stereo_cells.h"

typedef struct CpuBackend {
    StereoMatcher matcher;
    FoveaStereo *stereo;
    CellMatcher *cells;
    GrayPlane given[VIEWS], remapped[VIEWS], halves[VIEWS][STEREO_MAX_HALVINGS];
} CpuBackend;

static const GrayPlane *remap_view(const CpuBackend *b, int view, const int32_t *mesh)
{
    if (!mesh)
        return &b->given[view];
    fovea_gray_remap(b->stereo->gray_tools, &b->remapped[view], &b->given[view], mesh);
    return &b->remapped[view];
}

static int load(StereoMatcher *matcher, const StereoView *views, GrayPlane *reduced,
                int64_t *stage_ns)
{
    CpuBackend *b = (CpuBackend *)matcher;
    const FoveaStereo *s = b->stereo;
    Stopwatch watch = stopwatch_start(s->params.profile);

    for (int view = 0; view < VIEWS; view++) {
        fovea_gray_read(s->gray_tools, &b->given[view], &views[view]);
        const GrayPlane *plane = remap_view(b, view, s->warps.rectifying[view]);

        if (view == LEFT)
            fovea_cells_describe(b->cells, LEFT, plane, SAME_EXPOSURE);
        stage_ns[STEREO_STAGE_FEATURES] += stopwatch_lap(&watch);
        for (int i = 0; i < s->plan.halvings; plane = &b->halves[view][i++])
            fovea_gray_halve(s->gray_tools, &b->halves[view][i], plane);
        reduced[view] = *plane;
        stage_ns[STEREO_STAGE_PROBES] += stopwatch_lap(&watch);
    }
    return FOVEA_OK;
}

static int match(StereoMatcher *matcher, StereoMaps *maps, int64_t *stage_ns)
{
    CpuBackend *b = (CpuBackend *)matcher;
    const FoveaStereo *s = b->stereo;
    const StereoWarps *w = &s->warps;
    Stopwatch watch = stopwatch_start(s->params.profile);
    const GrayPlane *right = w->rectifying[RIGHT] && !w->aligning
                                 ? &b->remapped[RIGHT]
                                 : remap_view(b, RIGHT, w->aligning);

    fovea_cells_describe(b->cells, RIGHT, right, s->shot.exposure);
    stage_ns[STEREO_STAGE_FEATURES] += stopwatch_lap(&watch);
    if (!fovea_cells_choose(b->cells, s->findings.priors))
        return FAIL_MEMORY(&s->log);
    stage_ns[STEREO_STAGE_PATHS] += stopwatch_lap(&watch);
    fovea_cells_clean(b->cells, w->coverage, maps);
    stage_ns[STEREO_STAGE_CLEAN] += stopwatch_lap(&watch);
    fovea_cells_blend(b->cells, maps);
    stage_ns[STEREO_STAGE_BLEND] += stopwatch_lap(&watch);
    return FOVEA_OK;
}

static void close_backend(StereoMatcher *matcher)
{
    fovea_cells_close(((CpuBackend *)matcher)->cells);
}

int64_t fovea_stereo_cpu_size(const FoveaStereo *stereo, const StereoPlan *plan)
{
    const size_t plane = fovea_gray_size(plan->shape.width, plan->shape.height);
    size_t halves = 0;

    for (int i = 1; i <= plan->halvings; i++)
        halves += fovea_gray_size(plan->shape.width >> i, plan->shape.height >> i);
    return (int64_t)(VIEWS * (2 * plane + halves)) +
           fovea_cells_size(plan, stereo->params.cpu, stereo->params.threads);
}

int fovea_stereo_cpu_open(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    Arena *arena = &stereo->arena;
    CpuBackend *b = ARENA_NEW(arena, CpuBackend, 1);

    if (!b)
        return FAIL_MEMORY(&stereo->log);
    b->matcher = (StereoMatcher){ load, match, close_backend };
    b->stereo = stereo;
    stereo->matcher = &b->matcher;
    b->cells = fovea_cells_new(&stereo->plan, stereo->params.cpu, &stereo->slices, arena);
    for (int view = 0; view < VIEWS; view++) {
        b->given[view] = fovea_gray_new(s->width, s->height, arena);
        b->remapped[view] = fovea_gray_new(s->width, s->height, arena);
        for (int i = 0; i < stereo->plan.halvings; i++)
            b->halves[view][i] = fovea_gray_new(s->width >> (i + 1), s->height >> (i + 1), arena);
    }
    return arena->failed ? FAIL_MEMORY(&stereo->log) : FOVEA_OK;
}
