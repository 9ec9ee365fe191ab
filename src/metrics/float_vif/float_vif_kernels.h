/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of float_vif_dsp.h, written with simd/lanes.h. */
#include "metrics/float_vif/float_vif_dsp.h"
#include "simd/powers.h"

#define MIN_VARIANCE 1e-10F

/* The distorted picture is modelled as the reference times a gain, plus a residual. */
ALWAYS_INLINE lf32 surviving_information(lf32 reference, lf32 distorted, lf32 covariance,
                                         VifChannel channel)
{
    const lf32 slope = l_at_least(covariance, 0) / (reference + MIN_VARIANCE);
    const lf32 residual = l_at_least(distorted - slope * covariance, MIN_VARIANCE);
    const lf32 gain = l_select(l_less(distorted, l_splat(MIN_VARIANCE)), l_splat(0),
                               l_min(slope, l_splat(channel.gain_limit)));

    return l_log2(1 + gain * gain * reference / (residual + channel.noise));
}

static void information(BlurTile *info, const BlurMoments *m, int count, const VifChannel *given)
{
    const VifChannel channel = *given;
    /* A flat position counts as 1, minus this much of its distorted variance. */
    const float flat_loss = channel.noise * channel.noise / (255 * 255);
    const float inverse_noise = 1 / channel.noise;

    for (int row = 0; row < BLUR_ROWS; row++) {
        for (int i = 0; i < count; i += LANES) {
            const lf32 x = l_load(m->x.rows[row] + i), y = l_load(m->y.rows[row] + i);
            const lf32 reference = l_at_least(l_load(m->xx.rows[row] + i) - x * x, 0);
            const lf32 distorted = l_at_least(l_load(m->yy.rows[row] + i) - y * y, 0);
            const lf32 covariance = l_load(m->xy.rows[row] + i) - x * y;
            const lmask is_flat = l_less(reference, l_splat(channel.noise));

            l_store(info[INFO_DISTORTED].rows[row] + i,
                    l_select(is_flat, 1 - distorted * flat_loss,
                             surviving_information(reference, distorted, covariance, channel)));
            l_store(info[INFO_REFERENCE].rows[row] + i,
                    l_select(is_flat, l_splat(1), l_log2(1 + reference * inverse_noise)));
        }
    }
}

const FloatVifDsp SIMD_NAME(fovea_float_vif_dsp) = { information };
