/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The detail loss and additive impairment measures (Li and others), as libvmaf's integer code
 * defines them. Each wavelet coefficient of the distorted picture is split into a part that
 * restores the reference and an additive rest. adm2 is how much restored detail stays visible
 * beside the additive part, and aim the reverse.
 *
 * This file plans the work and turns the totals into scores; adm_rows.c gathers the totals.
 */
#include "metrics/adm/adm.h"

#include <float.h>
#include <math.h>

enum {
    OPT_CSF_DIAGONAL_SCALE,
    OPT_CSF_MODE,
    OPT_CSF_SCALE,
    OPT_DETAIL_WEIGHT,
    OPT_GAIN_LIMIT,
    OPT_MIN,
    OPT_NOISE_WEIGHT,
    OPT_DISTANCE,
    OPT_DISPLAY_HEIGHT,
    OPT_SKIP_AIM,
    OPT_SKIP_SCALE0,
};

/* Except in CSF mode 1, the two CSF scales change only the series' names. */
static const MetricOption options[] = {
    [OPT_CSF_DIAGONAL_SCALE] = REAL_OPTION("adm_csf_diag_scale", "scfd", 1, 0, 50),
    [OPT_CSF_MODE] = INTEGER_OPTION("adm_csf_mode", "csf", 0, 0, 3),
    [OPT_CSF_SCALE] = REAL_OPTION("adm_csf_scale", "scf", 1, 0, 50),
    [OPT_DETAIL_WEIGHT] = REAL_OPTION("adm_dlm_weight", "dlmw", 0.5, 0, 1),
    [OPT_GAIN_LIMIT] = REAL_OPTION("adm_enhn_gain_limit", "egl", 100, 1, 100),
    [OPT_MIN] = REAL_OPTION("adm_min_val", "min", 0, 0, 1),
    [OPT_NOISE_WEIGHT] = REAL_OPTION("adm_noise_weight", "nw", 0.03125, 0, 1500),
    [OPT_DISTANCE] = REAL_OPTION("adm_norm_view_dist", "nvd", 3, 0.75, 24),
    [OPT_DISPLAY_HEIGHT] = INTEGER_OPTION("adm_ref_display_height", "rdh", 1080, 1, 4320),
    [OPT_SKIP_AIM] = FLAG_OPTION("adm_skip_aim", NULL, 0),
    [OPT_SKIP_SCALE0] = FLAG_OPTION("adm_skip_scale0", "ssz", 0),
};

static const MetricOutput outputs[] = {
    [ADM_OUT_ADM2] = { .name = "integer_adm2", .long_name = "VMAF_integer_feature_adm2_score" },
    [ADM_OUT_AIM] = { .name = "integer_aim",
                      .long_name = "VMAF_integer_feature_aim_score",
                      .costly = 1 },
    [ADM_OUT_ADM3] = { .name = "integer_adm3",
                       .long_name = "VMAF_integer_feature_adm3_score",
                       .costly = 1 },
    [ADM_OUT_SCALE0] = { .name = "integer_adm_scale0" },
    [ADM_OUT_SCALE0 + 1] = { .name = "integer_adm_scale1" },
    [ADM_OUT_SCALE0 + 2] = { .name = "integer_adm_scale2" },
    [ADM_OUT_SCALE0 + 3] = { .name = "integer_adm_scale3" },
    [ADM_OUT_FRACTIONS] = FRACTION_OUTPUTS("integer_adm", 0),
};

static int length(AdmRange range)
{
    return range.end - range.begin;
}

/* Plans this scale and the coarser ones. Returns the range that it reads of the previous scale. */
static AdmRange plan_axis(AdmAxis *const *axes, int scale, int input_size)
{
    AdmAxis *axis = axes[scale];
    const int size = (input_size + 1) / 2;
    const int border = MAX(size - 5, 0) / 10;

    axis->input_size = input_size;
    axis->size = size;
    axis->pooled = (AdmRange){ border, size - border };
    axis->weighted = (AdmRange){ MAX(border - 1, 0), MIN(size - border + 1, size) };
    axis->transformed = axis->weighted;
    if (scale + 1 < ADM_SCALES) {
        const AdmRange read = plan_axis(axes, scale + 1, size);
        axis->transformed.begin = MIN(axis->transformed.begin, read.begin);
        axis->transformed.end = MAX(axis->transformed.end, read.end);
    }
    axis->input = (AdmRange){ MAX(2 * axis->transformed.begin - 1, 0),
                              MIN(2 * axis->transformed.end + 1, input_size) };
    return axis->input;
}

void fovea_adm_plan_axes(AdmScale *scales, int width, int height)
{
    AdmAxis *across[ADM_SCALES], *down[ADM_SCALES];

    for (int s = 0; s < ADM_SCALES; s++) {
        across[s] = &scales[s].x;
        down[s] = &scales[s].y;
    }
    plan_axis(across, 0, width);
    plan_axis(down, 0, height);
}

/* libvmaf's shifts, which keep every sum within 64 bits. */
static void plan_shifts(AdmScale *scale, int s)
{
    static const int vertical_shifts[] = { ADM_PICTURE_SHIFT, 0, 16, 16 };
    static const int horizontal_shifts[] = { ADM_PICTURE_SHIFT, 15, 16, 15 };
    static const int detail_bits[] = { 6, 21, 19, 18 };
    static const int reference_square_shifts[] = { 0, 31, 30, 31 };
    static const struct {
        int bits, square_shift, spare_bits;
    } scale0_excess[ADM_BANDS] = { { 27, 29, 4 }, { 27, 29, 4 }, { 29, 30, 3 } };
    const int pooled_width = length(scale->x.pooled), pooled_height = length(scale->y.pooled);
    AdmCube *cube = &scale->reference_cube;

    scale->vertical_shift = vertical_shifts[s];
    scale->horizontal_shift = horizontal_shifts[s];

    scale->masked_row_shift = ceil_log2(scale->y.size);
    for (int b = 0; b < ADM_BANDS; b++) {
        const int bits = s ? detail_bits[s] + 32 - ADM_WEIGHT_SHIFT : scale0_excess[b].bits;
        const int square_shift = s ? 30 : scale0_excess[b].square_shift;
        const int cube_shift = ceil_log2(scale->x.size) - (s ? 0 : scale0_excess[b].spare_bits);

        scale->masked_cubes[b] =
            (AdmCube){ UINT64_C(1) << (square_shift - 1), square_shift, cube_shift };
        scale->masked_bits[b] = 3 * bits - square_shift - cube_shift - scale->masked_row_shift;
    }

    if (s == 0) {
        scale->reference_row_shift = MAX(ceil_log2((uint64_t)pooled_width * pooled_height) - 20, 0);
    } else { /* the square is rounded down and then raised by one */
        *cube = (AdmCube){ UINT64_C(1) << reference_square_shifts[s], reference_square_shifts[s],
                           ceil_log2(pooled_width) };
        scale->reference_row_shift = ceil_log2(pooled_height);
    }
    scale->reference_bits =
        3 * detail_bits[s] - cube->square_shift - cube->cube_shift - scale->reference_row_shift;
}

static void plan_weights(AdmPlan *p, int variant, double gain_limit, int parts)
{
    for (int s = 0; s < ADM_SCALES; s++) {
        const int32_t *factor = p->csf[variant].factor[s];
        p->weights[variant][s] =
            (AdmWeights){ s, { factor[0], factor[1], factor[2] }, gain_limit, parts };
    }
    p->first_energy[variant] = p->energy_count;
    p->energy_count += parts;
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    AdmPlan *p = setup->plan = ARENA_NEW(arena, AdmPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    fovea_adm_plan_axes(p->scales, setup->width, setup->height);
    for (int s = 0; s < ADM_SCALES; s++) {
        plan_shifts(&p->scales[s], s);
        p->scales[s].first_tile = p->tile_count;
        p->tile_count += length(p->scales[s].y.pooled);
    }

    p->first_scale = 1;
    for (int v = 0; v < setup->variant_count; v++) {
        const double *option = setup->variants[v].options;
        const int with_aim = setup->variants[v].with_costly && option[OPT_SKIP_AIM] == 0;
        const double barten_factors[] = { option[OPT_CSF_SCALE], option[OPT_CSF_DIAGONAL_SCALE] };
        const int status =
            fovea_adm_csf(&p->csf[v], (int)option[OPT_CSF_MODE], (int)option[OPT_DISPLAY_HEIGHT],
                          option[OPT_DISTANCE], barten_factors, log);
        if (status < 0)
            return status;
        plan_weights(p, v, option[OPT_GAIN_LIMIT], with_aim ? ADM_PARTS : 1);
        p->first_scale &= option[OPT_SKIP_SCALE0] != 0;
    }
    p->variant_count = setup->variant_count;
    const int totals = adm_totals_index(p, setup->renditions, 0);
    setup->sums_size = totals * sizeof(AdmTotals);
    setup->tiles = (TileLayout){ totals * p->tile_count, ADM_BANDS };
    return FOVEA_OK;
}

/* Not quite the root: libvmaf rounds the energy and the exponent to single precision. */
static float root(double energy, double norm)
{
    return (float)pow(energy < FLT_MAX ? (float)energy : energy, (float)(1 / norm));
}

/* Sums in single precision, and in this order. */
float fovea_adm_pool(const double *energies, const AdmScale *scale, double noise_weight,
                     double norm)
{
    const float noise =
        root((double)length(scale->x.pooled) * length(scale->y.pooled) * noise_weight, norm);
    float sum = 0;

    for (int b = 0; b < ADM_BANDS; b++)
        sum += root(energies[b], norm) + noise;
    return sum;
}

static float pool_masked(const uint64_t *totals, const AdmScale *scale, double noise_weight)
{
    double energies[ADM_BANDS];

    for (int b = 0; b < ADM_BANDS; b++)
        energies[b] = ldexp((double)totals[b], -scale->masked_bits[b]);
    return fovea_adm_pool(energies, scale, noise_weight, ADM_NORM);
}

static float pool_reference(const uint64_t *totals, const AdmScale *scale, const float *weights,
                            double noise_weight)
{
    double energies[ADM_BANDS];

    for (int b = 0; b < ADM_BANDS; b++) {
        const double weight = weights[b];
        energies[b] = ldexp((double)totals[b], -scale->reference_bits) * (weight * weight * weight);
    }
    return fovea_adm_pool(energies, scale, noise_weight, ADM_NORM);
}

/*
 * The reference can have zero energy only if the noise weight is 0. Nothing is then lost or added.
 */
static double ratio_or(double numerator, double denominator, double if_empty)
{
    return denominator > 0 ? numerator / denominator : if_empty;
}

void fovea_adm_ratios(const MetricSetup *setup, const AdmPooled *pooled, int first_scale,
                      int scale_without_aim, double *out)
{
    const double negligible = 1e-10 * setup->width * setup->height / (1920 * 1080);
    double restored = 0, additive = 0, reference = 0, reference_for_aim = 0;
    double *fractions = out + ADM_OUT_FRACTIONS;

    for (int s = 0; s < ADM_SCALES; s++) {
        const AdmPooled scale = s < first_scale ? (AdmPooled){ .reference = 1e-10F } : pooled[s];

        out[ADM_OUT_SCALE0 + s] = ratio_or(scale.parts[ADM_RESTORED], scale.reference, 1);
        fractions[FRACTION_SCALE0 + 2 * s] = scale.parts[ADM_RESTORED];
        fractions[FRACTION_SCALE0 + 2 * s + 1] = scale.reference;
        restored += scale.parts[ADM_RESTORED];
        reference += scale.reference;
        if (s != scale_without_aim) {
            additive += scale.parts[ADM_ADDITIVE];
            reference_for_aim += scale.reference;
        }
    }
    const int is_empty = reference < negligible;

    fractions[FRACTION_TOTALS] = restored = restored < negligible ? 0 : restored;
    fractions[FRACTION_TOTALS + 1] = reference = is_empty ? 0 : reference;
    fractions[FRACTION_RATIO] = out[ADM_OUT_ADM2] = ratio_or(restored, reference, 1);
    out[ADM_OUT_AIM] = ratio_or(additive, is_empty ? 0 : reference_for_aim, 0);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const AdmPlan *p = setup->plan;
    const double *option = setup->variants[variant].options;
    const double noise = option[OPT_NOISE_WEIGHT];
    const AdmTotals *reference = sums[0];
    const AdmTotals *masked = reference + adm_totals_index(p, rendition, p->first_energy[variant]);
    AdmPooled pooled[ADM_SCALES] = { { .reference = 0 } };

    for (int s = 0; s < ADM_SCALES; s++) {
        const AdmScale *scale = &p->scales[s];

        pooled[s].reference =
            pool_reference(reference->band[s], scale, p->csf[variant].weight[s], noise);
        for (int part = 0; part < p->weights[variant][s].parts; part++)
            pooled[s].parts[part] =
                pool_masked(masked[part].band[s], scale, part == ADM_RESTORED ? noise : 0);
    }
    fovea_adm_ratios(setup, pooled, option[OPT_SKIP_SCALE0] != 0, -1, out);
    out[ADM_OUT_ADM3] = fmax(adm_weighted_mean(out, option[OPT_DETAIL_WEIGHT]), option[OPT_MIN]);
}

const Metric fovea_metric_adm = {
    .name = "adm",
    .reads = FOVEA_READS_LUMA,
    .min_side = (2 << ADM_SCALES) + 1, /* libvmaf reads outside a band shorter than three */
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = fovea_adm_new_worker,
    .measure = fovea_adm_measure,
    .score = score,
};
