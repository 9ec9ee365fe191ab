/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of psnr_hvs_dsp.h, written with simd/lanes.h. */
#include "metrics/psnr_hvs/psnr_hvs_dsp.h"
#include "shaders/quality/psnr_hvs_math.h"

ALWAYS_INLINE void analyse_lanes(HvsGroup *group, int lane, const int16_t *const *rows, int x,
                                 int depth, const HvsWeights *weights)
{
    li32 block[HVS_SIDE][HVS_SIDE];
    Quarter quarters[QUARTERS];
    lf32 energy = l_splat(0);

    for (int top = 0; top < 2; top++) {
        Quarter pair[2] = { 0 };

        for (int y = top * HVS_SIDE / 2; y < (top + 1) * HVS_SIDE / 2; y++) {
            li32 samples[HVS_SIDE];

            l_load_spread_words(samples, rows[y] + x, HVS_STEP * sizeof(int16_t));
            UNROLL
            for (int i = 0; i < HVS_SIDE; i++) {
                const li32 centred = samples[i] >> (16 - depth);

                pair[i / 4].sum += centred;
                pair[i / 4].squares += centred * centred;
                block[i][y] = centred + (1 << (depth - 1));
            }
        }
        quarters[2 * top] = pair[0];
        quarters[2 * top + 1] = pair[1];
    }

    for (int i = 0; i < HVS_SIDE; i++) {
        li32 column[HVS_SIDE];

        transform(column, block[i]);
        UNROLL
        for (int u = 0; u < HVS_SIDE; u++)
            block[i][u] = column[u];
    }
    for (int u = 0; u < HVS_SIDE; u++) {
        li32 row[HVS_SIDE], frequencies[HVS_SIDE];
        lf32 row_energy = l_splat(0);

        UNROLL
        for (int i = 0; i < HVS_SIDE; i++)
            row[i] = block[i][u];
        transform(frequencies, row);
        UNROLL
        for (int v = 0; v < HVS_SIDE; v++) {
            const lf32 value = l_to_f32(frequencies[v]);

            l_store(group->coefficients[u * HVS_SIDE + v] + lane, value);
            row_energy = l_scale_add(value * value, weights->masking[u * HVS_SIDE + v], row_energy);
        }
        energy += row_energy;
    }
    l_store(group->masking + lane, masking_of(energy, quarters));
}

static void analyse(HvsGroup *group, const int16_t *const *rows, int x, int count, int depth,
                    const HvsWeights *weights)
{
    for (int lane = 0; lane < count; lane += LANES)
        analyse_lanes(group, lane, rows, x + lane * HVS_STEP, depth, weights);
}

static void compare(float *columns, const HvsGroup *reference, const HvsGroup *distorted, int count,
                    const HvsWeights *weights)
{
    for (int lane = 0; lane < count; lane += LANES) {
        const lf32 masking =
            l_max(l_load(reference->masking + lane), l_load(distorted->masking + lane));
        lf32 sum = l_splat(0);

        for (int first = 0; first < HVS_AREA; first += HVS_SIDE) {
            lf32 row_sum = l_splat(0);

            UNROLL
            for (int v = 0; v < HVS_SIDE; v++) {
                const int i = first + v;
                const lf32 change = l_load(reference->coefficients[i] + lane) -
                                    l_load(distorted->coefficients[i] + lane);
                const lf32 error =
                    visible_error(change, masking, weights->maskable[i], weights->sensitivity[i]);

                row_sum = l_fma(error, error, row_sum);
            }
            sum += row_sum;
        }
        l_add_to(columns + lane, sum);
    }
}

const HvsDsp SIMD_NAME(fovea_psnr_hvs_dsp) = { analyse, compare };
