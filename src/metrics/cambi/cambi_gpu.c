/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CAMBI on a GPU. shaders/quality/cambi.h describes the sequence of kernels. */
#include <string.h>

#include "metrics/cambi/cambi.h"
#include "metrics/metric_gpu.h"
#include "shaders/quality/cambi.h"

/* A picture's resampling indices. They change only with its encoded size. */
typedef struct ResampleTable {
    GpuBuffer buffer;
    int width, height;
} ResampleTable;

typedef struct CambiStage {
    GpuAddress steps;
    ResampleTable distorted[FOVEA_MAX_RENDITIONS], reference;
    unsigned recorded; /* a bit for each preprocessing of the current reference */
} CambiStage;

/* One thread's state for one variant. */
typedef struct CambiCollector {
    unsigned collected; /* as CambiStage.recorded */
    double reference_scores[CAMBI_PREPROCESSINGS];
} CambiCollector;

/* All analyses use the buffers in turn. */
typedef struct CambiGpu {
    CambiStage stages[METRIC_MAX_VARIANTS];
    GpuBuffer marked, filtered, banding;
    GpuAddress bins;
    int indices[2 * FOVEA_MAX_SIDE];
} CambiGpu;

/* The results of one variant. */
typedef struct CambiResults {
    CambiCutoff distorted[CAMBI_SCALES], reference[CAMBI_SCALES];
} CambiResults;

static GpuAddress upload_steps(Gpu *gpu, const CambiSteps *steps)
{
    struct {
        uint32_t visible[CAMBI_LARGEST_CODE + 1];
        float weights[CAMBI_MAX_STEPS];
    } table = { .visible = { 0 } };

    for (int code = 0; code <= CAMBI_LARGEST_CODE; code++)
        for (int i = 0; i < steps->count; i++)
            table.visible[code] |= steps->visible[code * steps->count + i] & 1U << i;
    memcpy(table.weights, steps->weights, sizeof(table.weights));
    return fovea_gpu_upload_table(gpu, &table, sizeof(table));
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

static GpuAddress update_indices(const GpuMetric *m, ResampleTable *indices, const CambiAnalysis *a)
{
    const size_t size = sizeof(int) * (a->width + a->height);
    int *list = ((CambiGpu *)m->state)->indices;

    if (indices->width != a->width || indices->height != a->height) {
        indices->width = a->width;
        indices->height = a->height;
        fovea_cambi_resample_indices(list, a->input_width, a->width);
        fovea_cambi_resample_indices(list + a->width, a->input_height, a->height);
        fovea_gpu_write(m->gpu, fovea_gpu_reserve(m->gpu, &indices->buffer, size), list, size);
    }
    return indices->buffer.address;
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
                                  ResampleTable *indices)
{
    const size_t size =
        fovea_gpu_plane_size(ceil_shift(a->width, a->halved), ceil_shift(a->height, a->halved));
    const CambiFlatArgs args = {
        .luma = luma->samples,
        .marked = fovea_gpu_reserve(m->gpu, &((CambiGpu *)m->state)->marked, size),
        .indices = update_indices(m, indices, a),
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
    CambiModeArgs args = { .before = marked, .pitch = plane_pitch(stack->width) };

    for (int s = 0; s < CAMBI_SCALES; s++) {
        args.filtered = filtered + sizeof(uint16_t) * samples_before(stack, s);
        args.width = ceil_shift(stack->width, s);
        args.height = ceil_shift(stack->height, s);
        args.halves = s > 0;
        GPU_RUN(m->gpu, KERNEL_cambi_mode_0,
                grid_of_columns(KERNEL_cambi_mode_0, args.width, args.height, CAMBI_MODE_HEIGHT),
                args);
        args.before = args.filtered;
    }
    return filtered;
}

static void pool(const GpuMetric *m, const CambiAnalysis *a, const CambiStack *stack,
                 GpuAddress cutoffs)
{
    const CambiGpu *c = m->state;
    const Grid scales = { CAMBI_SCALES, 1 };
    CambiPoolArgs args = {
        .banding = c->banding.address, .cutoffs = cutoffs, .bins = c->bins, .stack = *stack
    };

    for (int s = 0; s < CAMBI_SCALES; s++)
        args.top_k[s] = (int)cambi_top_k(a, s);
    for (int digit = CAMBI_DIGITS - 1; digit >= 0; digit--) {
        args.shift = digit * CAMBI_DIGIT_BITS;
        GPU_RUN(m->gpu, KERNEL_cambi_histogram_0, grid_of_stack(KERNEL_cambi_histogram_0, stack),
                args);
        GPU_RUN(m->gpu, KERNEL_cambi_select_0, scales, args);
    }
    GPU_RUN(m->gpu, KERNEL_cambi_histogram_1, grid_of_stack(KERNEL_cambi_histogram_1, stack), args);
}

/* `map` may be 0. */
static void record_picture(const GpuMetric *m, const CambiStage *stage, const CambiAnalysis *a,
                           const GpuPicture *picture, ResampleTable *indices, GpuAddress cutoffs,
                           GpuAddress map)
{
    const CambiStack stack = stack_of(a);
    const GpuAddress filtered =
        filter_scales(m, &stack, mark_flat_areas(m, a, picture->planes, indices));
    const CambiCountArgs args = {
        .filtered = filtered,
        .banding = fovea_gpu_reserve(m->gpu, &((CambiGpu *)m->state)->banding,
                                     sizeof(float) * samples_before(&stack, CAMBI_SCALES)),
        .steps = stage->steps,
        .map = map,
        .stack = stack,
        .radius = a->radius,
        .step_count = a->visibility->steps.count,
        .map_full_scale = map ? fovea_cambi_map_full_scale(a) : 0,
    };

    GPU_RUN(m->gpu, KERNEL_cambi_count_0, grid_of_stack(KERNEL_cambi_count_0, &stack), args);
    pool(m, a, &stack, cutoffs);
}

/* Values equal to the cutoff make up the rest of the top k. */
static double score_picture(const CambiAnalysis *a, const CambiCutoff *cutoffs)
{
    double sums[CAMBI_SCALES];

    for (int s = 0; s < CAMBI_SCALES; s++) {
        const uint32_t bits = cutoffs[s].key ? (uint32_t)cutoffs[s].key + CAMBI_KEY_BASE : 0;
        const uint64_t ties = cambi_top_k(a, s) - cutoffs[s].above;
        CambiTotal one;
        float cutoff_value = 0;

        memcpy(&cutoff_value, &bits, sizeof(cutoff_value));
        fovea_cambi_pool_dsp_c.sum_above(&one, &cutoff_value, 1, 0);
        sums[s] = cambi_total_value(
            (CambiTotal){ .integer = cutoffs[s].integer + ties * one.integer,
                          .fraction = cutoffs[s].fraction + ties * one.fraction });
    }
    return fovea_cambi_combine(a, sums);
}

/* ---- A pair ---- */

/* Returns whether the reference still has to be scored with this encode's preprocessing. */
static int reference_is_due(const GpuMetric *m, int v, const CambiAnalysis *encode, int is_first,
                            unsigned *taken)
{
    const unsigned before = is_first ? 0 : *taken;

    *taken = before | 1U << cambi_preprocessing(encode);
    return ((const CambiPlan *)m->setup->plan)[v].with_reference && *taken != before;
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    for (int v = 0; v < m->setup->variant_count; v++) {
        CambiStage *stage = &((CambiGpu *)m->state)->stages[v];
        const CambiAnalysis own = fovea_cambi_analysis(m->setup, v, &pair->distorted->tags);
        const CambiAnalysis source = fovea_cambi_source_analysis(m->setup, v, &own);
        const GpuAddress results = pair->results + v * sizeof(CambiResults);

        record_picture(m, stage, &own, pair->distorted, &stage->distorted[pair->rendition], results,
                       m->setup->variants[v].draws_map ? pair->map : 0);
        if (reference_is_due(m, v, &own, pair->is_first, &stage->recorded))
            record_picture(m, stage, &source, pair->reference, &stage->reference,
                           results + offsetof(CambiResults, reference), 0);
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
        double *reference = &collector->reference_scores[cambi_preprocessing(&own)];

        if (m->setup->variants[v].draws_map)
            fovea_cambi_add_map_layers(results->map, &own);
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
