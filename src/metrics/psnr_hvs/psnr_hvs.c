/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * PSNR-HVS-M: the PSNR of DCT blocks, weighted by contrast sensitivity and reduced by texture
 * masking. It uses Daala's transform and tables, as libvmaf does.
 */
#include "metrics/psnr_hvs/psnr_hvs.h"

#include "image/floats.h"
#include "metrics/decibels.h"
#include "metrics/psnr_hvs/psnr_hvs_dsp.h"

enum {
    OUT_COMBINED = PLANES
};

static const MetricOutput outputs[] = {
    { .name = "psnr_hvs_y" },
    { .name = "psnr_hvs_cb" },
    { .name = "psnr_hvs_cr" },
    { .name = "psnr_hvs" },
};

/* Each plane's table is symmetric. These are the lower triangles. */
// clang-format off
static const float sensitivities[PLANES][HVS_SIDE * (HVS_SIDE + 1) / 2] = {
    {
        1.61938730F,
        2.29015948F, 1.94321815F,
        2.08509756F, 2.04793073F, 1.34329019F,
        1.48366094F, 1.68731109F, 1.09205636F, 0.77281980F,
        1.00227514F, 1.23056670F, 0.87574880F, 0.60563638F, 0.44899626F,
        0.67829700F, 0.86892034F, 0.67088293F, 0.48309406F, 0.35288927F, 0.27032073F,
        0.46622490F, 0.61280992F, 0.50173193F, 0.38042945F, 0.28300698F, 0.21501774F, 0.16886955F,
        0.32650915F, 0.43640579F, 0.37250425F, 0.29577404F, 0.22695135F, 0.17408067F, 0.13615393F, 0.10908385F,
    },
    {
        1.91113097F,
        2.46074210F, 1.58529308F,
        1.18284185F, 1.21363250F, 0.97871241F,
        1.14982565F, 1.38190029F, 1.02624506F, 0.86131750F,
        1.05017075F, 1.33100190F, 1.03145147F, 0.80182114F, 0.67655543F,
        0.89801882F, 1.17428549F, 0.96006038F, 0.75143759F, 0.60550317F, 0.51467445F,
        0.74725392F, 0.99640434F, 0.84982343F, 0.68539851F, 0.55002014F, 0.45435348F, 0.38923490F,
        0.61510560F, 0.83089043F, 0.73122124F, 0.60869476F, 0.49580454F, 0.40705031F, 0.34235400F, 0.29553061F,
    },
    {
        2.03871979F,
        2.62502345F, 1.69112867F,
        1.26180943F, 1.17180570F, 0.94498193F,
        1.11019790F, 1.33427429F, 0.99087641F, 0.83163293F,
        1.01397751F, 1.28513006F, 0.99590338F, 0.77418706F, 0.65323852F,
        0.86706938F, 1.13381475F, 0.92697273F, 0.72553994F, 0.58463503F, 0.49693664F,
        0.72150046F, 0.96206412F, 0.82053499F, 0.66177684F, 0.53106416F, 0.43869458F, 0.37582026F,
        0.59390651F, 0.80225451F, 0.70602032F, 0.58771662F, 0.47871706F, 0.39302167F, 0.33055506F, 0.28534540F,
    },
};
// clang-format on

typedef struct HvsWorker {
    HvsGroup reference, distorted;
    const MetricSetup *setup;
    const HvsDsp *dsp;
    float *columns[FOVEA_MAX_RENDITIONS][PLANES];
} HvsWorker;

static void plan_weights(HvsWeights *weights, const float *triangle)
{
    const double to_masking = 0.3885746225901003;

    for (int i = 0; i < HVS_AREA; i++) {
        const int row = MAX(i / HVS_SIDE, i % HVS_SIDE), column = MIN(i / HVS_SIDE, i % HVS_SIDE);
        const float sensitivity = triangle[row * (row + 1) / 2 + column];
        const double masking = (to_masking * sensitivity) * (to_masking * sensitivity);

        weights->sensitivity[i] = sensitivity;
        weights->masking[i] = i ? (float)masking : 0;
        weights->maskable[i] = i ? (float)(1 / masking) : 0;
    }
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    HvsWeights *weights = setup->plan = ARENA_NEW(arena, HvsWeights, PLANES);

    if (!weights)
        return FAIL_MEMORY(log);
    if (setup->depth > HVS_MAX_DEPTH)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "A depth of %d bits is too great for psnr_hvs, which takes at most %d",
                    setup->depth, HVS_MAX_DEPTH);
    for (int i = 0; i < PLANES; i++)
        plan_weights(&weights[i], sensitivities[i]);
    setup->sums_size = setup->renditions * sizeof(HvsSums);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    HvsWorker *w = ARENA_NEW(arena, HvsWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->dsp = DSP_FOR_LEVEL(fovea_psnr_hvs_dsp, setup->cpu);
    for (int r = 0; r < setup->renditions; r++)
        for (int i = 0; i < PLANES; i++)
            w->columns[r][i] = fovea_float_row(arena, blocks_in(scored_width(setup, i)));
    return w;
}

static void measure_block_row(HvsWorker *w, const RowRing *rings, int plane, int block_y,
                              HvsSums *sums)
{
    const MetricSetup *setup = w->setup;
    const HvsWeights *weights = (const HvsWeights *)setup->plan + plane;
    const int across = blocks_in(scored_width(setup, plane));
    const int16_t *rows[1 + FOVEA_MAX_RENDITIONS][HVS_SIDE];

    for (int p = 0; p <= setup->renditions; p++)
        ring_rows(&rings[p], block_y * HVS_STEP, HVS_SIDE, rows[p]);
    for (int first = 0; first < across; first += HVS_GROUP) {
        const int x = first * HVS_STEP, count = MIN(across - first, HVS_GROUP);

        w->dsp->analyse(&w->reference, rows[0], x, count, setup->depth, weights);
        for (int r = 0; r < setup->renditions; r++) {
            w->dsp->analyse(&w->distorted, rows[1 + r], x, count, setup->depth, weights);
            w->dsp->compare(w->columns[r][plane] + first, &w->reference, &w->distorted, count,
                            weights);
        }
    }
    if (column_sums_are_due(block_y + 1, blocks_in(scored_height(setup, plane))))
        for (int r = 0; r < setup->renditions; r++)
            sums[r].error[plane] += fovea_flush_column_sums(w->columns[r][plane], across);
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    HvsWorker *w = worker;

    for (int i = 0; i < PLANES; i++)
        for (int y = blocks_in(scored_rows(w->setup, i, begin));
             y < blocks_in(scored_rows(w->setup, i, end)); y++)
            measure_block_row(w, frame->planes[i], i, y, sums);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    static const double plane_weights[PLANES] = { 0.8, 0.1, 0.1 };
    const HvsSums *own = (const HvsSums *)sums[0] + rendition;
    const double peak = (1 << setup->depth) - 1;
    double combined = 0;

    (void)variant;
    for (int i = 0; i < PLANES; i++) {
        const double blocks =
            (double)blocks_in(scored_width(setup, i)) * blocks_in(scored_height(setup, i));
        const double error = own->error[i] / (HVS_AREA * blocks);

        out[i] = capped_decibels(peak * peak, error, DECIBEL_CEILING);
        combined += plane_weights[i] * error;
    }
    out[OUT_COMBINED] = capped_decibels(peak * peak, combined, DECIBEL_CEILING);
}

const Metric fovea_metric_psnr_hvs = {
    .name = "psnr_hvs",
    .reads = FOVEA_READS_LUMA | FOVEA_READS_CHROMA,
    .min_side = HVS_SIDE,
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
