/* The kernels of psnr_hvs_dsp.h, over lanes.h. */
#include "metrics/psnr_hvs/psnr_hvs_dsp.h"
#include "simd/lanes.h"

/* ---- An 8-point DCT by integer lifting. Its roundings are part of the metric. ---- */

enum {
    SHEAR_BITS = 15
};

/* Three steps that together rotate a pair. A negative factor subtracts the rounded product. */
typedef struct Rotation {
    int factors[3];
} Rotation;

static const Rotation rotate_0_4 = { { -13573, 23170, -13573 } };
static const Rotation rotate_6_2 = { { -21895, 30274, -21895 } };
static const Rotation rotate_odd = { { 19195, 23170, -29956 } };
static const Rotation rotate_7_1 = { { 3227, -6393, 3227 } };
static const Rotation rotate_5_3 = { { 9940, -18205, 9940 } };

ALWAYS_INLINE li32 shear(li32 a, li32 b, int factor)
{
    const li32 product =
        (b * (factor < 0 ? -factor : factor) + (1 << (SHEAR_BITS - 1))) >> SHEAR_BITS;
    return factor < 0 ? a - product : a + product;
}

ALWAYS_INLINE void rotate(li32 *first, li32 *second, li32 a, li32 b, Rotation rotation)
{
    a = shear(a, b, rotation.factors[0]);
    *second = shear(b, a, rotation.factors[1]);
    *first = shear(a, *second, rotation.factors[2]);
}

/* Toward zero. */
ALWAYS_INLINE li32 half(li32 a)
{
    return (a - (a >> 31)) >> 1;
}

ALWAYS_INLINE void transform(li32 *out, const li32 *x)
{
    const li32 d0 = x[0] - x[7], s1 = x[1] + x[6], d2 = x[2] - x[5], s3 = x[3] + x[4];
    const li32 outer = x[0] - half(d0) + half(s3), inner = half(s1) - x[2] + half(d2);
    li32 alpha, beta;

    rotate(&out[0], &out[4], outer, inner - s1, rotate_0_4);
    rotate(&out[6], &out[2], outer - s3, inner, rotate_6_2);

    rotate(&alpha, &beta, d2, x[6] - half(s1), rotate_odd);
    const li32 gamma = half(beta) - half(s3) + x[4], delta = half(d0) - alpha;
    rotate(&out[7], &out[1], gamma, d0 - delta, rotate_7_1);
    rotate(&out[5], &out[3], beta - gamma, delta, rotate_5_3);
}

/* ---- Masking ---- */

enum {
    QUARTERS = 4,
    QUARTER_AREA = HVS_AREA / QUARTERS,
};

/* Of centred samples, which keeps all that follows within 31 bits. */
typedef struct Quarter {
    li32 sum, squares;
} Quarter;

/* The variance within the quarters, as a share of the block's. An edge has little, and masks
 * little. */
ALWAYS_INLINE lf32 texture_share(const Quarter *quarters)
{
    const float unbiased = (QUARTER_AREA / (QUARTER_AREA - 1.0F)) / (HVS_AREA / (HVS_AREA - 1.0F));
    const li32 sum = quarters[0].sum + quarters[1].sum + quarters[2].sum + quarters[3].sum;
    lf32 within = l_splat(0), between = within; /* both times QUARTER_AREA */

    UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        const Quarter q = quarters[i];
        const lf32 offset = l_to_f32(q.sum * QUARTERS - sum) * (1.0F / QUARTERS);

        within += l_to_f32(q.squares * QUARTER_AREA - q.sum * q.sum);
        between = l_fma(offset, offset, between);
    }
    /* A block that is not flat has far more variance than this. */
    return within * unbiased / l_at_least(within + between, 0x1p-10F);
}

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
    l_store(group->masking + lane, l_sqrt(energy * texture_share(quarters)) * (1.0F / 32));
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
                const lf32 difference = l_abs(l_load(reference->coefficients[i] + lane) -
                                              l_load(distorted->coefficients[i] + lane));
                const lf32 unmasked = l_scale_add(-masking, weights->maskable[i], difference);
                const lf32 error = l_at_least(unmasked, 0) * weights->sensitivity[i];

                row_sum = l_fma(error, error, row_sum);
            }
            sum += row_sum;
        }
        l_add_to(columns + lane, sum);
    }
}

const HvsDsp SIMD_NAME(fovea_psnr_hvs_dsp) = { analyse, compare };
