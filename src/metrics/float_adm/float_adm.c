/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM as libvmaf's floating-point code defines it. It has the geometry and the pooling of the
 * integer version, and more options.
 *
 * This file plans the work and turns the sums into scores; float_adm_rows.c gathers the sums.
 */
#include "metrics/float_adm/float_adm.h"

#include <math.h>

enum {
    OPT_HARMONIC_MEAN,
    OPT_BYPASS_MASKING,
    OPT_CSF_DIAGONAL_SCALE,
    OPT_CSF_MODE,
    OPT_CSF_SCALE,
    OPT_DETAIL_WEIGHT,
    OPT_GAIN_LIMIT,
    OPT_WEIGHTS, /* of each scale, then of each scale's diagonal band. They replace the CSF's */
    OPT_MIN = OPT_WEIGHTS + 2 * ADM_SCALES,
    OPT_NOISE_WEIGHT,
    OPT_DISTANCE,
    OPT_NORM,
    OPT_DISPLAY_HEIGHT,
    OPT_SCALE_WITHOUT_AIM,
    OPT_SKIP_SCALE0,
};

static const MetricOption options[] = {
    [OPT_HARMONIC_MEAN] = FLAG_OPTION("adm_adm3_apply_hm", "aah", 0),
    [OPT_BYPASS_MASKING] = INTEGER_OPTION("adm_bypass_cm", "bcm", 0, 0, 1),
    [OPT_CSF_DIAGONAL_SCALE] = REAL_OPTION("adm_csf_diag_scale", "scfd", 1, 0, 50),
    [OPT_CSF_MODE] = INTEGER_OPTION("adm_csf_mode", "csf", 0, 0, 9),
    [OPT_CSF_SCALE] = REAL_OPTION("adm_csf_scale", "scf", 1, 0, 50),
    [OPT_DETAIL_WEIGHT] = REAL_OPTION("adm_dlm_weight", "dlmw", 0.5, 0, 1),
    [OPT_GAIN_LIMIT] = REAL_OPTION("adm_enhn_gain_limit", "egl", 100, 1, 100),
    [OPT_WEIGHTS] = REAL_OPTION("adm_f1s0", "f1s0", -1, -1, 10),
    [OPT_WEIGHTS + 1] = REAL_OPTION("adm_f1s1", "f1s1", -1, -1, 10),
    [OPT_WEIGHTS + 2] = REAL_OPTION("adm_f1s2", "f1s2", -1, -1, 10),
    [OPT_WEIGHTS + 3] = REAL_OPTION("adm_f1s3", "f1s3", -1, -1, 10),
    [OPT_WEIGHTS + 4] = REAL_OPTION("adm_f2s0", "f2s0", -1, -1, 10),
    [OPT_WEIGHTS + 5] = REAL_OPTION("adm_f2s1", "f2s1", -1, -1, 10),
    [OPT_WEIGHTS + 6] = REAL_OPTION("adm_f2s2", "f2s2", -1, -1, 10),
    [OPT_WEIGHTS + 7] = REAL_OPTION("adm_f2s3", "f2s3", -1, -1, 10),
    [OPT_MIN] = REAL_OPTION("adm_min_val", "min", 0, 0, 1),
    [OPT_NOISE_WEIGHT] = REAL_OPTION("adm_noise_weight", "nw", 0.03125, 0, 1500),
    [OPT_DISTANCE] = REAL_OPTION("adm_norm_view_dist", "nvd", 3, 0.75, 24),
    [OPT_NORM] = REAL_OPTION("adm_p_norm", "apn", ADM_NORM, 1, 20),
    [OPT_DISPLAY_HEIGHT] = INTEGER_OPTION("adm_ref_display_height", "rdf", 1080, 1, 4320),
    [OPT_SCALE_WITHOUT_AIM] = INTEGER_OPTION("adm_skip_aim_scale", "sasc", -1, 0, 3),
    [OPT_SKIP_SCALE0] = FLAG_OPTION("adm_skip_scale0", "ssz", 0),
};

_Static_assert(COUNT_OF(options) <= METRIC_MAX_OPTIONS, "a variant has room for each option");

static const MetricOutput outputs[] = {
    [ADM_OUT_ADM2] = { .name = "adm2", .long_name = "VMAF_feature_adm2_score" },
    [ADM_OUT_AIM] = { .name = "aim", .long_name = "VMAF_feature_aim_score", .costly = 1 },
    [ADM_OUT_ADM3] = { .name = "adm3", .long_name = "VMAF_feature_adm3_score", .costly = 1 },
    [ADM_OUT_SCALE0] = { .name = "adm_scale0", .long_name = "VMAF_feature_adm_scale0_score" },
    [ADM_OUT_SCALE0 + 1] = { .name = "adm_scale1", .long_name = "VMAF_feature_adm_scale1_score" },
    [ADM_OUT_SCALE0 + 2] = { .name = "adm_scale2", .long_name = "VMAF_feature_adm_scale2_score" },
    [ADM_OUT_SCALE0 + 3] = { .name = "adm_scale3", .long_name = "VMAF_feature_adm_scale3_score" },
    [ADM_OUT_FRACTIONS] = FRACTION_OUTPUTS("adm", 1),
};

static float weight_of(const double *option, int scale, int is_diagonal)
{
    const double given = option[OPT_WEIGHTS + is_diagonal * ADM_SCALES + scale];

    if (given >= 0)
        return (float)given;
    return fovea_float_adm_weight((int)option[OPT_CSF_MODE], scale, is_diagonal,
                                  option[OPT_DISTANCE] * option[OPT_DISPLAY_HEIGHT],
                                  option[is_diagonal ? OPT_CSF_DIAGONAL_SCALE : OPT_CSF_SCALE]);
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    FloatAdmPlan *p = setup->plan = ARENA_NEW(arena, FloatAdmPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    fovea_adm_plan_axes(p->scales, setup->width, setup->height);
    for (int v = 0; v < setup->variant_count; v++) {
        const double *option = setup->variants[v].options;

        p->variants[v] = (FloatAdmVariant){
            .norm = option[OPT_NORM],
            .is_masked = option[OPT_BYPASS_MASKING] == 0,
            .first_scale = option[OPT_SKIP_SCALE0] != 0,
            .parts = setup->variants[v].with_costly ? ADM_PARTS : 1,
        };
        for (int s = 0; s < ADM_SCALES; s++)
            p->variants[v].weights[s] =
                (FloatAdmWeights){ { weight_of(option, s, 0), weight_of(option, s, 0),
                                     weight_of(option, s, 1) },
                                   (float)option[OPT_GAIN_LIMIT] };
    }
    setup->sums_size = sizeof(FloatAdmSums) * setup->renditions * setup->variant_count;
    return FOVEA_OK;
}

static double harmonic_mean(double a, double b)
{
    return a + b > 0 ? 2 * a * b / (a + b) : 0;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const FloatAdmPlan *p = setup->plan;
    const double *option = setup->variants[variant].options;
    const double noise = option[OPT_NOISE_WEIGHT], norm = option[OPT_NORM];
    const FloatAdmSums *first = (const FloatAdmSums *)sums[0] + variant;
    const FloatAdmSums *own = first + rendition * setup->variant_count;
    AdmPooled pooled[ADM_SCALES];

    for (int s = 0; s < ADM_SCALES; s++)
        pooled[s] = (AdmPooled){
            fovea_adm_pool(first->reference[s], &p->scales[s], noise, norm),
            { fovea_adm_pool(own->parts[ADM_RESTORED][s], &p->scales[s], noise, norm),
              fovea_adm_pool(own->parts[ADM_ADDITIVE][s], &p->scales[s], 0, norm) },
        };
    fovea_adm_ratios(setup, pooled, p->variants[variant].first_scale,
                     (int)option[OPT_SCALE_WITHOUT_AIM], out);
    out[ADM_OUT_AIM] = fmin(out[ADM_OUT_AIM], 1);
    out[ADM_OUT_ADM3] =
        fmax(option[OPT_HARMONIC_MEAN] != 0 ? harmonic_mean(out[ADM_OUT_ADM2], out[ADM_OUT_AIM])
                                            : adm_weighted_mean(out, option[OPT_DETAIL_WEIGHT]),
             option[OPT_MIN]);
}

const Metric fovea_metric_float_adm = {
    .name = "float_adm",
    .reads = FOVEA_READS_LUMA,
    .min_side = (1 << ADM_SCALES) + 1, /* the last scale needs two samples to mirror */
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = fovea_float_adm_new_worker,
    .measure = fovea_float_adm_measure,
    .score = score,
};
