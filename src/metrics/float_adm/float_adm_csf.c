/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The contrast sensitivity functions of floating-point ADM. Frequencies are in cycles per degree.
 */
#include <math.h>

#include "metrics/float_adm/float_adm.h"

enum {
    MODE_BARTEN = 1,
    MODE_DETAIL_LOSS = 2, /* libvmaf takes all other modes for Watson's */
};

/* The function in the paper on detail loss, by Li and others. */
static double detail_loss(double frequency)
{
    return (0.31 + 0.69 * frequency) * exp(-0.29 * frequency);
}

float fovea_float_adm_weight(int mode, int scale, int is_diagonal, double viewing, double factor)
{
    const double frequency = viewing * M_PI / 180 / (2 << scale);

    if (mode == MODE_BARTEN)
        return fovea_adm_barten_weight(scale, viewing, factor);
    if (mode == MODE_DETAIL_LOSS)
        return (float)detail_loss(is_diagonal ? frequency / 0.7 : frequency);
    return fovea_adm_watson_weight(scale, is_diagonal, viewing);
}
