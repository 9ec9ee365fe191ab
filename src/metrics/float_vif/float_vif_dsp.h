/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of floating-point VIF. Its filters are those of image/floats_dsp.h. */
#ifndef FOVEA_METRICS_FLOAT_VIF_FLOAT_VIF_DSP_H
#define FOVEA_METRICS_FLOAT_VIF_FLOAT_VIF_DSP_H

#include "image/floats_dsp.h"

enum {
    INFO_DISTORTED,
    INFO_REFERENCE,
    INFO_KINDS
};

typedef struct VifChannel {
    float noise; /* the variance that the eye adds */
    float gain_limit;
} VifChannel;

typedef struct FloatVifDsp {
    /* Fills `count` columns of INFO_KINDS tiles with the information at each position, in bits. */
    void (*information)(BlurTile *info, const BlurMoments *moments, int count,
                        const VifChannel *channel);
} FloatVifDsp;

DECLARE_DSP(FloatVifDsp, fovea_float_vif_dsp);

#endif
