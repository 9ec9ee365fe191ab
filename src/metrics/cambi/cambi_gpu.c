/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CAMBI on a GPU. shaders/quality/cambi.h tells how its kernels follow each other. */
#include <string.h>

#include "metrics/cambi/cambi.h"
#include "metrics/metric_gpu.h"
#include "shaders/quality/cambi.h"

/* Where a picture is resampled. They change only with the size of its encode. */
typedef struct Picks {
    GpuBuffer buffer;
    int width, height;
} Picks;

typedef struct CambiStage {
    GpuAddress steps;
    Picks distorted[FOVEA_MAX_RENDITIONS], reference;
    unsigned recorded; /* the manners in which the frame in hand has had its reference taken */
} CambiStage;

/* A thread has one for each variant. */
typedef struct CambiCollector {
    unsigned collected; /* likewise */
    double reference_scores[MANNERS];
} CambiCollector;

/* All analyses use the buffers in turn. */
typedef struct CambiGpu {
    CambiStage stages[METRIC_MAX_VARIANTS];
    GpuBuffer marked, filtered, banding;
    GpuAddress bins;
    int picks[2 * FOVEA_MAX_SIDE];
} CambiGpu;

/* There is one for each variant. */
typedef struct CambiResults {
    CambiCut distorted[CAMBI_SCALES], reference[CAMBI_SCALES];
} CambiResults;

static GpuAddress upload_steps(Gpu *gpu, const CambiSteps *steps)
{
    struct {
        uint32_t admitted[CAMBI_LARGEST_CODE + 1];
        float weights[CAMBI_MAX_STEPS];
    } table = { .admitted = { 0 } };

    for (int code = 0; code <= CAMBI_LARGEST_CODE; code++)
        for (int i = 0; i < steps->count; i++)
            table.admitted[code] |= steps->admitted[code * steps->count + i] & 1U << i;
    memcpy(table.weights, steps->weights, sizeof(table.weights));
    return fovea_gpu_table(gpu, &table, sizeof(table));
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    const CambiPlan *plans = m->setup->plan;
    CambiGpu *c = m->state;

    (void)arena;
    c->bins = fovea_gpu_alloc(m->gpu, sizeof(uint32_t[CAMBI_SCALES][CAMBI_BINS]));
    for (int v = 0; v < m->setup->variant_count; v++)
        c->stages[v].steps = upload_steps(m->gpu, &plans[v].visibility.steps);
    return m->setup->variant_count * sizeof(CambiResults);
}

/* ---- One picture ---- */

static GpuAddress update_picks(const GpuMetric *m, Picks *picks, const CambiAnalysis *a)
{
    const size_t size = sizeof(int) * (a->width + a->height);
    int *list = ((CambiGpu *)m->state)->picks;

    if (picks->width != a->width || picks->height != a->height) {
        picks->width = a->width;
        picks->height = a->height;
        fovea_cambi_plan_picks(list, a->input_width, a->width);
        fovea_cambi_plan_picks(list + a->width, a->input_height, a->height);
        fovea_gpu_write(m->gpu, fovea_gpu_reserve(m->gpu, &picks->buffer, size), list, size);
    }
    return picks->buffer.address;
}

static CambiStack stack_of(const CambiAnalysis *a)
{
    CambiStack stack = { ceil_shift(a->width, a->halved), ceil_shift(a->height, a->halved), { 0 } };

    for (int s = 0; s < CAMBI_SCALES; s++)
        stack.first_strips[s + 1] =
            stack.first_strips[s] + (ceil_shift(stack.height, s) + CAMBI_STRIP - 1) / CAMBI_STRIP;
    return stack;
}

static size_t samples_before(const CambiStack *stack, int scale)
{
    return (size_t)stack->first_strips[scale] * CAMBI_STRIP * plane_pitch(stack->width);
}

static Grid grid_of_stack(Kernel kernel, const CambiStack *stack)
{
    return grid_of_columns(kernel, stack->width, stack->first_strips[CAMBI_SCALES], 1);
}

static GpuAddress mark_flat_areas(const GpuMetric *m, const CambiAnalysis *a, const GpuPlane *luma,
                                  Picks *picks)
{
    const size_t size =
        fovea_gpu_plane_size(ceil_shift(a->width, a->halved), ceil_shift(a->height, a->halved));
    const CambiFlatArgs args = {
        .luma = luma->samples,
        .marked = fovea_gpu_reserve(m->gpu, &((CambiGpu *)m->state)->marked, size),
        .picks = update_picks(m, picks, a),
        .luma_pitch = plane_pitch(luma->width),
        .width = a->width,
        .height = a->height,
        .halved = a->halved,
        .smooths = a->smooths,
        .threshold = cambi_flat_threshold(a),
    };

    GPU_RUN(m->gpu, KERNEL_cambi_flat_0,
            grid_over(a->width, a->height, CAMBI_FLAT_WIDTH, CAMBI_FLAT_HEIGHT), args);
    return args.marked;
}

static GpuAddress filter_scales(const GpuMetric *m, const CambiStack *stack, GpuAddress marked)
{
    const GpuAddress filtered =
        fovea_gpu_reserve(m->gpu, &((CambiGpu *)m->state)->filtered,
                          sizeof(uint16_t) * samples_before(stack, CAMBI_SCALES));
    CambiVoteArgs args = { .before = marked, .pitch = plane_pitch(stack->width) };

    for (int s = 0; s < CAMBI_SCALES; s++) {
        args.filtered = filtered + sizeof(uint16_t) * samples_before(stack, s);
        args.width = ceil_shift(stack->width, s);
        args.height = ceil_shift(stack->height, s);
        args.halves = s > 0;
        GPU_RUN(m->gpu, KERNEL_cambi_vote_0,
                grid_of_columns(KERNEL_cambi_vote_0, args.width, args.height, CAMBI_VOTE_HEIGHT),
                args);
        args.before = args.filtered;
    }
    return filtered;
}

static void pool(const GpuMetric *m, const CambiAnalysis *a, const CambiStack *stack,
                 GpuAddress cuts)
{
    const CambiGpu *c = m->state;
    const Grid scales = { CAMBI_SCALES, 1 };
    CambiPoolArgs args = {
        .banding = c->banding.address, .cuts = cuts, .bins = c->bins, .stack = *stack
    };

    for (int s = 0; s < CAMBI_SCALES; s++)
        args.wanted[s] = (int)cambi_wanted(a, s);
    for (int digit = CAMBI_DIGITS - 1; digit >= 0; digit--) {
        args.shift = digit * CAMBI_DIGIT_BITS;
        GPU_RUN(m->gpu, KERNEL_cambi_tally_0, grid_of_stack(KERNEL_cambi_tally_0, stack), args);
        GPU_RUN(m->gpu, KERNEL_cambi_pick_0, scales, args);
    }
    GPU_RUN(m->gpu, KERNEL_cambi_tally_1, grid_of_stack(KERNEL_cambi_tally_1, stack), args);
}

static void record_picture(const GpuMetric *m, const CambiStage *stage, const CambiAnalysis *a,
                           const GpuPicture *picture, Picks *picks, GpuAddress cuts)
{
    const CambiStack stack = stack_of(a);
    const GpuAddress filtered =
        filter_scales(m, &stack, mark_flat_areas(m, a, picture->planes, picks));
    const CambiCountArgs args = {
        .filtered = filtered,
        .banding = fovea_gpu_reserve(m->gpu, &((CambiGpu *)m->state)->banding,
                                     sizeof(float) * samples_before(&stack, CAMBI_SCALES)),
        .steps = stage->steps,
        .stack = stack,
        .radius = a->radius,
        .step_count = a->visibility->steps.count,
    };

    GPU_RUN(m->gpu, KERNEL_cambi_count_0, grid_of_stack(KERNEL_cambi_count_0, &stack), args);
    pool(m, a, &stack, cuts);
}

/* Values that equal the cut make up the wanted number. */
static double score_picture(const CambiAnalysis *a, const CambiCut *cuts)
{
    double sums[CAMBI_SCALES];

    for (int s = 0; s < CAMBI_SCALES; s++) {
        const uint32_t bits = cuts[s].key ? (uint32_t)cuts[s].key + CAMBI_KEY_BASE : 0;
        const uint64_t ties = cambi_wanted(a, s) - cuts[s].above;
        CambiTally one;
        float minimum = 0;

        memcpy(&minimum, &bits, sizeof(minimum));
        fovea_cambi_pool_dsp_c.tally(&one, &minimum, 1, 0);
        sums[s] =
            cambi_tally_value((CambiTally){ .whole = cuts[s].whole + ties * one.whole,
                                            .fraction = cuts[s].fraction + ties * one.fraction });
    }
    return fovea_cambi_combine(a, sums);
}

/* ---- A pair ---- */

/* Whether the reference is yet to be taken in this encode's manner. */
static int reference_is_due(const GpuMetric *m, int v, const CambiAnalysis *encode, int is_first,
                            unsigned *taken)
{
    const unsigned before = is_first ? 0 : *taken;

    *taken = before | 1U << cambi_manner(encode);
    return ((const CambiPlan *)m->setup->plan)[v].with_reference && *taken != before;
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    for (int v = 0; v < m->setup->variant_count; v++) {
        CambiStage *stage = &((CambiGpu *)m->state)->stages[v];
        const CambiAnalysis own = fovea_cambi_analysis(m->setup, v, &pair->distorted->tags);
        const CambiAnalysis source = fovea_cambi_source_analysis(m->setup, v, &own);
        const GpuAddress results = pair->results + v * sizeof(CambiResults);

        record_picture(m, stage, &own, pair->distorted, &stage->distorted[pair->rendition],
                       results);
        if (reference_is_due(m, v, &own, pair->is_first, &stage->recorded))
            record_picture(m, stage, &source, pair->reference, &stage->reference,
                           results + offsetof(CambiResults, reference));
    }
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    return ARENA_NEW(arena, CambiCollector, setup->variant_count);
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    for (int v = 0; v < m->setup->variant_count; v++) {
        CambiCollector *collector = (CambiCollector *)results->worker + v;
        const CambiAnalysis own = fovea_cambi_analysis(m->setup, v, results->distorted);
        const CambiAnalysis source = fovea_cambi_source_analysis(m->setup, v, &own);
        const CambiResults *found = (const CambiResults *)results->data + v;
        double *reference = &collector->reference_scores[cambi_manner(&own)];

        if (reference_is_due(m, v, &own, results->is_first, &collector->collected))
            *reference = score_picture(&source, found->reference);
        ((CambiSums *)sums)[v * m->setup->renditions + results->rendition] =
            (CambiSums){ score_picture(&own, found->distorted), *reference };
    }
}

const GpuPlan fovea_gpu_plan_cambi = {
    .state_size = sizeof(CambiGpu),
    .open = open_plan,
    .record = record,
    .collect = collect,
    .new_worker = new_worker,
};
