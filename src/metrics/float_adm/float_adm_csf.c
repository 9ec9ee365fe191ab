/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The contrast sensitivity functions of floating-point ADM. Frequencies are in cycles per degree.
 */
#include <math.h>

#include "metrics/float_adm/float_adm.h"

enum {
    MODE_BARTEN = 1,
    MODE_DETAIL_LOSS = 2, /* libvmaf takes all other modes for Watson's */
};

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

/* The function in the paper on detail loss, by Li and others. */
static double detail_loss(double frequency)
{
    return (0.31 + 0.69 * frequency) * exp(-0.29 * frequency);
}

float fovea_float_adm_weight(int mode, int scale, int is_diagonal, double viewing, double factor)
{
    const double frequency = viewing * M_PI / 180 / (2 << scale);

    if (mode == MODE_BARTEN)
        return (float)(barten(frequency) * factor);
    if (mode == MODE_DETAIL_LOSS)
        return (float)detail_loss(is_diagonal ? frequency / 0.7 : frequency);
    return fovea_adm_watson_weight(scale, is_diagonal, viewing);
}
