/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Visual information fidelity (Sheikh and Bovik), as libvmaf's integer code defines it: the share
 * of the reference's local variation that survives in the distorted picture, at four scales.
 *
 * This file plans the work and turns the sums into scores; vif_tiles.c gathers the sums.
 */
#include "metrics/vif/vif.h"

enum {
    OPT_GAIN_LIMIT,
    OPT_SKIP_SCALE0,
};

static const MetricOption options[] = {
    [OPT_GAIN_LIMIT] = REAL_OPTION("vif_enhn_gain_limit", "egl", 100, 1, 100),
    [OPT_SKIP_SCALE0] = FLAG_OPTION("vif_skip_scale0", "ssclz", 0),
};

static const MetricOutput outputs[] = {
    { .name = "integer_vif_scale0", .long_name = "VMAF_integer_feature_vif_scale0_score" },
    { .name = "integer_vif_scale1", .long_name = "VMAF_integer_feature_vif_scale1_score" },
    { .name = "integer_vif_scale2", .long_name = "VMAF_integer_feature_vif_scale2_score" },
    { .name = "integer_vif_scale3", .long_name = "VMAF_integer_feature_vif_scale3_score" },
    FRACTION_OUTPUTS("integer_vif", 0),
};

_Static_assert((int)VIF_MAX_GAINS >= METRIC_MAX_VARIANTS, "each variant can have its own limit");

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    VifPlan *p = setup->plan = ARENA_NEW(arena, VifPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    for (int v = 0; v < setup->variant_count; v++) {
        const double limit = setup->variants[v].options[OPT_GAIN_LIMIT];

        p->gain_of_variant[v] = distinct_index(p->gain_limits, &p->gain_count, limit);
        if (setup->variants[v].draws_map)
            p->map_gain_limit = limit;
    }
    setup->sums_size = setup->renditions * sizeof(VifSums);

    for (int s = 0; s < VIF_SCALES; s++) {
        const int strips = ((setup->height >> s) + VIF_STRIP_ROWS - 1) / VIF_STRIP_ROWS;

        p->first_tile[s] = p->tile_count;
        p->tiles_across[s] = ((setup->width >> s) + VIF_TILE_COLUMNS - 1) / VIF_TILE_COLUMNS;
        p->tile_count += strips * p->tiles_across[s];
    }
    setup->tiles.count = setup->renditions * p->tile_count;
    setup->tiles.words = offsetof(VifScaleSums, distorted_info) / sizeof(uint64_t) + p->gain_count;
    return FOVEA_OK;
}

/* The roundings to single precision are libvmaf's, and show in the sixth decimal. */
static VifInformation information_of(const VifScaleSums *sum, int gain)
{
    /* A flat position counts as 1, minus its distorted variance over the largest possible. */
    const double flat = (double)sum->flat_count;
    const double flat_loss = (double)sum->flat_variance / 16384 / (255 * 255);
    const float distorted_info =
        (float)((double)sum->distorted_info[gain] / VIF_LOG_ONE + (flat - flat_loss));
    const float reference_info = (float)((double)sum->reference_info / VIF_LOG_ONE + flat);

    return (VifInformation){ distorted_info, reference_info };
}

void fovea_vif_fractions(const VifInformation *scales, int first_scale, double *out)
{
    double distorted = 0, reference = 0;

    for (int s = 0; s < VIF_SCALES; s++) {
        const VifInformation scale = s < first_scale ? (VifInformation){ 0, -1 } : scales[s];

        out[FRACTION_SCALE0 + 2 * s] = scale.distorted;
        out[FRACTION_SCALE0 + 2 * s + 1] = scale.reference;
        distorted += scale.distorted;
        reference += s < first_scale ? 0 : scale.reference;
    }
    out[FRACTION_RATIO] = reference == 0 ? 1 : distorted / reference;
    out[FRACTION_TOTALS] = distorted;
    out[FRACTION_TOTALS + 1] = reference;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const VifPlan *p = setup->plan;
    const VifSums *sum = (const VifSums *)sums[0] + rendition;
    const int first_scale = setup->variants[variant].options[OPT_SKIP_SCALE0] != 0;
    VifInformation scales[VIF_SCALES];

    for (int s = 0; s < VIF_SCALES; s++) {
        scales[s] = information_of(&sum->scales[s], p->gain_of_variant[variant]);
        out[s] = s < first_scale ? 0 : scales[s].distorted / scales[s].reference;
    }
    fovea_vif_fractions(scales, first_scale, out + VIF_SCALES);
}

const Metric fovea_metric_vif = {
    .name = "vif",
    .reads = FOVEA_READS_LUMA,
    .min_side = 2 << (VIF_SCALES - 1), /* the last scale needs two samples to mirror */
    .has_map = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = fovea_vif_new_worker,
    .measure = fovea_vif_measure,
    .score = score,
};
