/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM on a GPU: for each variant, one dispatch for each scale, and one for the totals. */
#include "metrics/adm/adm.h"
#include "metrics/metric_gpu.h"
#include "shaders/quality/adm.h"

typedef struct AdmGpu {
    GpuAddress approx_bands[2];   /* the scales use them in turn */
    GpuAddress terms[ADM_SCALES]; /* 0 if no second dispatch would reuse them */
    AdmTotalArgs total;
} AdmGpu;

/* The results of one variant. */
typedef struct AdmResults {
    uint64_t totals[ADM_SCALES][ADM_REFERENCE + 1][ADM_BANDS];
} AdmResults;

#define ROW_SIZE sizeof(uint64_t[ADM_ROW_SUMS])

/* Returns the bytes of one picture's band. */
static size_t band_size(const AdmScale *scale)
{
    return sizeof(int32_t) * plane_pitch(scale->x.size) * scale->y.size;
}

static int first_column(const AdmScale *scale)
{
    return scale->x.transformed.begin & ~1;
}

static Grid patches_of(const AdmScale *scale)
{
    return grid_over(scale->x.transformed.end - first_column(scale),
                     scale->y.transformed.end - scale->y.transformed.begin, ADM_INNER_WIDTH,
                     ADM_INNER_HEIGHT);
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    const AdmPlan *plan = m->setup->plan;
    AdmGpu *a = m->state;

    (void)arena;
    for (int i = 0; i < COUNT_OF(a->approx_bands); i++)
        a->approx_bands[i] = fovea_gpu_alloc(m->gpu, 2 * band_size(&plan->scales[i]) + PLANE_SLACK);
    for (int s = 0; s < ADM_SCALES; s++) {
        const Grid patches = patches_of(&plan->scales[s]);

        if (m->setup->renditions > 1 || plan->variant_count > 1)
            a->terms[s] = fovea_gpu_alloc(
                m->gpu, sizeof(uint64_t[ADM_PATCH_HEIGHT][ADM_PATCH_WIDTH][ADM_BANDS]) * patches.x *
                            patches.y);
        a->total.first_rows[s + 1] = a->total.first_rows[s] + plan->scales[s].y.size;
        a->total.masked_shifts[s] = plan->scales[s].masked_row_shift;
        a->total.reference_shifts[s] = plan->scales[s].reference_row_shift;
    }
    a->total.rows = fovea_gpu_alloc(m->gpu, a->total.first_rows[ADM_SCALES] * ROW_SIZE);
    return plan->variant_count * sizeof(AdmResults);
}

static void record_scale(const GpuMetric *m, const GpuPair *pair, const AdmWeights *weights,
                         int reuses)
{
    const AdmGpu *a = m->state;
    const int s = weights->scale;
    const AdmScale *scale = &((const AdmPlan *)m->setup->plan)->scales[s];
    const GpuAddress before = a->approx_bands[(s + 1) % 2];
    AdmArgs args = {
        .reference = s ? before : pair->reference->planes[0].samples,
        .distorted = s ? before + band_size(scale - 1) : pair->distorted->planes[0].samples,
        .approx_bands = a->approx_bands[s % 2],
        .rows = a->total.rows + a->total.first_rows[s] * ROW_SIZE,
        .terms = a->terms[s],
        .gain_limit = factor_of(weights->gain_limit),
        .input_width = scale->x.input_size,
        .input_height = scale->y.input_size,
        .left = first_column(scale),
        .right = scale->x.transformed.end,
        .top = scale->y.transformed.begin,
        .bottom = scale->y.transformed.end,
        .border_x = scale->x.pooled.begin,
        .border_y = scale->y.pooled.begin,
        .shifts = scale->vertical_shift << 8 | scale->horizontal_shift,
        .stores_terms = a->terms[s] != 0,
        .parts = weights->parts,
        .reference_cube = adm_pack_cube(scale->reference_cube),
    };

    for (int b = 0; b < ADM_BANDS; b++) {
        args.factors[b] = weights->factor[b];
        args.cubes[b] = adm_pack_cube(scale->masked_cubes[b]);
    }
    GPU_RUN(m->gpu, KERNEL_adm_0 + (s > 0) + reuses * ADM_REUSE_VARIANTS, patches_of(scale), args);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const AdmPlan *plan = m->setup->plan;
    const Grid scales = { ADM_SCALES, 1 };
    AdmGpu *a = m->state;

    for (int v = 0; v < plan->variant_count; v++) {
        for (int s = 0; s < ADM_SCALES; s++)
            record_scale(m, pair, &plan->weights[v][s], !pair->is_first || v > 0);
        a->total.totals = pair->results + v * sizeof(AdmResults);
        GPU_RUN(m->gpu, KERNEL_adm_total_0, scales, a->total);
    }
}

static void copy_totals(AdmTotals *totals, const AdmResults *found, int part)
{
    for (int s = 0; s < ADM_SCALES; s++)
        for (int b = 0; b < ADM_BANDS; b++)
            totals->band[s][b] = found->totals[s][part][b];
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const AdmPlan *plan = m->setup->plan;
    const AdmResults *found = results->data;
    AdmTotals *totals = sums;

    if (results->is_first)
        copy_totals(totals, found, ADM_REFERENCE);
    for (int v = 0; v < plan->variant_count; v++)
        for (int part = 0; part < plan->weights[v]->parts; part++)
            copy_totals(
                &totals[adm_totals_index(plan, results->rendition, plan->first_energy[v] + part)],
                &found[v], part);
}

const GpuPlan fovea_gpu_plan_adm = {
    .state_size = sizeof(AdmGpu),
    .open = open_plan,
    .record = record,
    .collect = collect,
};
