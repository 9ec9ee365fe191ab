/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Visual information fidelity as libvmaf's floating-point code defines it. It has more options than
 * the integer version, and shares no intermediate value with it.
 *
 * This file plans the work and turns the sums into scores; float_vif_rows.c gathers the sums.
 */
#include "metrics/float_vif/float_vif.h"

#include <math.h>

#include "metrics/vif/vif.h"

enum {
    OPT_GAIN_LIMIT,
    OPT_KERNEL_SCALE,
    OPT_PRESCALE,
    OPT_METHOD,
    OPT_MIN, /* of scales 1 to 3 */
    OPT_NOISE = OPT_MIN + VIF_SCALES - 1,
    OPT_SKIP_SCALE0,
};

static const MetricOption options[] = {
    [OPT_GAIN_LIMIT] = REAL_OPTION("vif_enhn_gain_limit", "egl", 100, 1, 100),
    [OPT_KERNEL_SCALE] = REAL_OPTION("vif_kernelscale", "ks", 1, 0.1, 4),
    [OPT_PRESCALE] = REAL_OPTION("vif_prescale", "ps", 1, 0.1, 4),
    [OPT_METHOD] = KEYWORD_OPTION("vif_prescale_method", "pm", fovea_resize_methods),
    [OPT_MIN] = REAL_OPTION("vif_scale1_min_val", "s1miv", 0, 0, 1),
    [OPT_MIN + 1] = REAL_OPTION("vif_scale2_min_val", "s2miv", 0, 0, 1),
    [OPT_MIN + 2] = REAL_OPTION("vif_scale3_min_val", "s3miv", 0, 0, 1),
    [OPT_NOISE] = REAL_OPTION("vif_sigma_nsq", "snsq", 2, 1e-6, 5), /* it is a divisor */
    [OPT_SKIP_SCALE0] = FLAG_OPTION("vif_skip_scale0", "ssclz", 0),
};

static const MetricOutput outputs[] = {
    { .name = "vif_scale0", .long_name = "VMAF_feature_vif_scale0_score" },
    { .name = "vif_scale1", .long_name = "VMAF_feature_vif_scale1_score" },
    { .name = "vif_scale2", .long_name = "VMAF_feature_vif_scale2_score" },
    { .name = "vif_scale3", .long_name = "VMAF_feature_vif_scale3_score" },
    FRACTION_OUTPUTS("vif", 0),
};

/*
 * A Gaussian of five deviations in all. A variance is the small difference of two filtered values,
 * so the taps must be libvmaf's to the last bit, and are scaled and rounded in its steps.
 */
static Convolution gaussian(int scale, float kernel_scale)
{
    const int min_taps = (int)ceilf((float)((16 >> scale) + 1) * kernel_scale);
    Convolution filter = { .radius = MAX(min_taps / 2, 1) };
    const int count = 2 * filter.radius + 1;
    const double deviation = (float)count / 5;
    const float density = (float)(1 / (deviation * sqrt(2 * M_PI)));
    float sum = 0;

    for (int i = 0; i < count; i++) {
        const double offset = (i - filter.radius) / deviation;

        filter.taps[i] = (float)exp(-offset * offset / 2) / density;
        sum += filter.taps[i];
    }
    for (int i = 0; i < count; i++)
        filter.taps[i] /= sum;
    return filter;
}

static int plan_pyramid(VifPyramid *pyramid, const MetricSetup *setup, const double *option,
                        Arena *arena, const Log *log)
{
    int min_side = 0;

    pyramid->width = resized_side(setup->width, option[OPT_PRESCALE]);
    pyramid->height = resized_side(setup->height, option[OPT_PRESCALE]);
    pyramid->first_scale = 1;
    for (int s = 0; s < VIF_SCALES; s++) {
        pyramid->filters[s] = gaussian(s, (float)option[OPT_KERNEL_SCALE]);
        min_side = MAX(min_side, (pyramid->filters[s].radius + 1) << s);
    }
    if (MIN(pyramid->width, pyramid->height) < min_side)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "A picture of %dx%d is too small for float_vif, which needs at least %dx%d "
                    "after vif_prescale %g, with vif_kernelscale %g",
                    setup->width, setup->height, min_side, min_side, option[OPT_PRESCALE],
                    option[OPT_KERNEL_SCALE]);
    if (pyramid->width != setup->width || pyramid->height != setup->height)
        fovea_resizer_init(&pyramid->prescaler, arena, (ResizeMethod)option[OPT_METHOD],
                           setup->width, setup->height, option[OPT_PRESCALE]);
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

static int shares_pyramid(const VifPyramid *pyramid, const MetricSetup *setup, const double *option)
{
    const double *other = setup->variants[floor_log2(pyramid->variants)].options;

    return option[OPT_KERNEL_SCALE] == other[OPT_KERNEL_SCALE] &&
           option[OPT_PRESCALE] == other[OPT_PRESCALE] && option[OPT_METHOD] == other[OPT_METHOD];
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    FloatVifPlan *p = setup->plan = ARENA_NEW(arena, FloatVifPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    for (int v = 0; v < setup->variant_count; v++) {
        const double *option = setup->variants[v].options;
        VifPyramid *pyramid = p->pyramids;

        while (pyramid->variants && !shares_pyramid(pyramid, setup, option))
            pyramid++;
        if (!pyramid->variants) {
            const int status = plan_pyramid(pyramid, setup, option, arena, log);

            if (status < 0)
                return status;
            p->pyramid_count++;
        }
        pyramid->variants |= 1U << v;
        if (option[OPT_SKIP_SCALE0] == 0)
            pyramid->first_scale = 0;
        p->channels[v] = (VifChannel){ (float)option[OPT_NOISE], (float)option[OPT_GAIN_LIMIT] };
    }
    setup->sums_size = sizeof(FloatVifSums) * setup->renditions * setup->variant_count;
    return FOVEA_OK;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const FloatVifSums *own =
        (const FloatVifSums *)sums[0] + rendition * setup->variant_count + variant;
    const double *option = setup->variants[variant].options;
    const int first_scale = option[OPT_SKIP_SCALE0] != 0;
    VifInformation scales[VIF_SCALES];

    for (int s = 0; s < VIF_SCALES; s++) {
        scales[s] = (VifInformation){ own->info[s][INFO_DISTORTED], own->info[s][INFO_REFERENCE] };
        out[s] = s < first_scale ? 0 : (double)scales[s].distorted / scales[s].reference;
        if (s > 0)
            out[s] = fmax(out[s], option[OPT_MIN + s - 1]);
    }
    fovea_vif_fractions(scales, first_scale, out + VIF_SCALES);
}

const Metric fovea_metric_float_vif = {
    .name = "float_vif",
    .reads = FOVEA_READS_LUMA,
    .min_side = 2 << (VIF_SCALES - 1), /* some options raise it */
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = fovea_float_vif_new_worker,
    .measure = fovea_float_vif_measure,
    .score = score,
};
