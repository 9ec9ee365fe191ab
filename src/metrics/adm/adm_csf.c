/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's contrast sensitivity function: a weight for each band, display and viewing distance. */
#include <math.h>

#include "metrics/adm/adm.h"

enum {
    MODE_WATSON = 0,
    MODE_BARTEN = 1,
    /* Distance in picture heights times the display's height: 1080 lines at three heights. */
    STANDARD_VIEWING = 3 * 1080,
};

/* Modes 2 and 3 are tables in libvmaf, with no formula behind them. */
static const struct {
    int mode, display_height;
    double distance;
    float straight[ADM_SCALES], diagonal[ADM_SCALES];
} tables[] = {
    // clang-format off
    { 2, 1080, 3, { 0.01183F,  0.025026F, 0.04295F,  0.058621F }, { 0.004302F, 0.011778F, 0.023918F, 0.035901F } },
    { 2, 1080, 5, { 0.004212F, 0.014809F, 0.029642F, 0.047464F }, { 0.000984F, 0.005852F, 0.0146F,   0.027574F } },
    { 2, 2160, 3, { 0.00226F,  0.01183F,  0.025026F, 0.04295F  }, { 0.000479F, 0.004302F, 0.011778F, 0.023918F } },
    { 2, 2160, 5, { 0.000092F, 0.004212F, 0.014809F, 0.029642F }, { 0.00005F,  0.000984F, 0.005852F, 0.0146F   } },
    { 2,  720, 5, { 0.010144F, 0.022561F, 0.040309F, 0.05672F  }, { 0.003463F, 0.010282F, 0.021839F, 0.034641F } },
    { 3, 1080, 3, { 0.011249F, 0.022606F, 0.03593F,  0.045673F }, { 0.004097F, 0.010921F, 0.02143F,  0.031313F } },
    { 3, 1080, 5, { 0.004052F, 0.013939F, 0.026298F, 0.038833F }, { 0.000927F, 0.005544F, 0.013415F, 0.024515F } },
    { 3, 2160, 3, { 0.002166F, 0.011249F, 0.022606F, 0.03593F  }, { 0.000447F, 0.004097F, 0.010921F, 0.02143F  } },
    { 3, 2160, 5, { 0.000077F, 0.004052F, 0.013939F, 0.026298F }, { 0.000045F, 0.000927F, 0.005544F, 0.013415F } },
    { 3,  720, 5, { 0.009689F, 0.020577F, 0.034162F, 0.044523F }, { 0.003302F, 0.009579F, 0.019661F, 0.030318F } },
    // clang-format on
};

/* The reciprocal of the visible quantisation step in Watson and others' model of 1997. */
float fovea_adm_watson_weight(int scale, int is_diagonal, double viewing)
{
    static const float amplitudes[2][ADM_SCALES] = { { 0.67234F, 0.41317F, 0.22727F, 0.11792F },
                                                     { 0.72709F, 0.49428F, 0.28688F, 0.15214F } };
    const float min_threshold = 0.495F, curvature = 0.466F, best_frequency = 0.401F;
    const float orientation = is_diagonal ? 0.534F : 1;
    const float pixels_per_degree = (float)(viewing * M_PI / 180);
    const float decades =
        (float)log10((double)(2 << scale) * best_frequency * orientation / pixels_per_degree);
    const float step = (float)(2.0 * min_threshold * pow(10, curvature * decades * decades) /
                               amplitudes[is_diagonal][scale]);

    return 1 / step;
}

/* Barten's model as HDR-VDP 2.2.1 fits it (Mantiuk and others), at 100 cd/m^2. */
static double barten(double frequency)
{
    static const double at_20[] = { 0.334278, 3.79542, 1.07327, 6.4635 };
    static const double at_150[] = { 0.394533, 2.7755, 1.16577, 7.45665 };
    static const struct {
        double amplitude, decay;
    } optics[] = { { 0.424838596301290, 0.028 },
                   { 0.572435103936480, 0.37 },
                   { 0.000167576239164937, 37 },
                   { 0.00255872352306433, 360 } };
    const double luminance = 100, between = log(luminance / 20) / log(150.0 / 20);
    const double receptors = 30.162 * pow(pow(4.0627 / luminance, 1.6596) + 1, -0.2712);
    double fit[COUNT_OF(at_20)], transfer = 0;

    for (int i = 0; i < COUNT_OF(fit); i++)
        fit[i] = at_20[i] + between * (at_150[i] - at_20[i]);
    for (int i = 0; i < COUNT_OF(optics); i++)
        transfer += optics[i].amplitude * exp(-optics[i].decay * frequency);
    const double low_cut = pow(-expm1(-frequency * frequency / 49), fit[2]);

    return receptors * transfer * fit[3] * sqrt(low_cut / (1 + pow(fit[0] * frequency, fit[1])));
}

float fovea_adm_barten_weight(int scale, double viewing, double factor)
{
    return (float)(barten(viewing * M_PI / 180 / (2 << scale)) * factor);
}

static int find_table(int mode, int display_height, double distance)
{
    if (display_height == 2160 && distance == 1.5)
        return find_table(mode, 1080, 3);
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (tables[i].mode == mode && tables[i].display_height == display_height &&
            tables[i].distance == distance)
            return i;
    return -1;
}

int fovea_adm_csf(AdmCsf *csf, int mode, int display_height, double distance,
                  const double *barten_factors, const Log *log)
{
    /* The integer arithmetic is exact up to these. Only Barten's weights can be larger. */
    static const float max_barten_weights[ADM_SCALES] = { 0.0058F, 0.025F, 0.043F, 0.08F };
    static const int scale0_bits[ADM_BANDS] = { 21, 21, 23 };
    /* libvmaf has these as constants, a little above what the weights give. */
    static const int32_t standard_scale0_factors[ADM_BANDS] = { 36453, 36453, 49417 };
    const double viewing = distance * display_height;
    const int table = find_table(mode, display_height, distance);

    if (viewing < STANDARD_VIEWING)
        return FAIL(
            log, FOVEA_ERROR_MODEL,
            "adm_norm_view_dist times adm_ref_display_height is %g, but must be at least %d",
            viewing, STANDARD_VIEWING);
    if (mode > MODE_BARTEN && table < 0)
        return FAIL(log, FOVEA_ERROR_MODEL,
                    "adm_csf_mode %d has no weights for a display of %d lines at %g heights", mode,
                    display_height, distance);

    for (int s = 0; s < ADM_SCALES; s++) {
        for (int b = 0; b < ADM_BANDS; b++) {
            if (mode == MODE_WATSON)
                csf->weight[s][b] = fovea_adm_watson_weight(s, b == ADM_D, viewing);
            else if (mode == MODE_BARTEN)
                csf->weight[s][b] = fovea_adm_barten_weight(s, viewing, barten_factors[b == ADM_D]);
            else
                csf->weight[s][b] =
                    (b == ADM_D ? tables[table].diagonal : tables[table].straight)[s];
            if (mode == MODE_BARTEN && csf->weight[s][b] > max_barten_weights[s])
                return FAIL(log, FOVEA_ERROR_MODEL,
                            "adm_csf_mode 1 overflows adm's integers. Use float_adm, or lower "
                            "adm_csf_scale and adm_csf_diag_scale to 0.0029 or less");
            csf->factor[s][b] = (int32_t)ldexp(csf->weight[s][b], s ? 32 : scale0_bits[b]);
        }
    }
    if (mode == MODE_WATSON && viewing - STANDARD_VIEWING < 1e-8)
        for (int b = 0; b < ADM_BANDS; b++)
            csf->factor[0][b] = standard_scale0_factors[b];
    return FOVEA_OK;
}
