/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/color.h"

#include "image/rows_dsp.h"

typedef struct LumaWeights {
    double red, blue;
} LumaWeights;

static const LumaWeights matrices[] = {
    [MATRIX_BT709] = { 0.2126, 0.0722 },
    [4] = { 0.30, 0.11 },   /* FCC */
    [5] = { 0.299, 0.114 }, /* BT.470 B and G */
    [MATRIX_BT601] = { 0.299, 0.114 },
    [7] = { 0.212, 0.087 }, /* SMPTE 240M */
    [MATRIX_BT2020] = { 0.2627, 0.0593 },
};

/* The chromaticities of red, green and blue, for the systems whose white is D65. */
static const double chromaticities[][PLANES][2] = {
    [PRIMARIES_BT709] = { { 0.640, 0.330 }, { 0.300, 0.600 }, { 0.150, 0.060 } },
    [5] = { { 0.640, 0.330 }, { 0.290, 0.600 }, { 0.150, 0.060 } }, /* BT.470 B and G */
    [6] = { { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } }, /* SMPTE 170M */
    [7] = { { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } }, /* SMPTE 240M */
    [PRIMARIES_BT2020] = { { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 } },
    [12] = { { 0.680, 0.320 }, { 0.265, 0.690 }, { 0.150, 0.060 } }, /* Display P3 */
    [22] = { { 0.630, 0.340 }, { 0.295, 0.605 }, { 0.155, 0.077 } }, /* EBU 3213 */
};
static const double d65[2] = { 0.3127, 0.3290 };

/* Twice the signed area of a triangle of chromaticities. */
static double area(const double *a, const double *b, const double *c)
{
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* How much of primary i is in a colour whose X, Y and Z add up to 1. */
static double barycentric(const double (*corners)[2], int i, const double *color)
{
    const double *b = corners[(i + 1) % PLANES], *c = corners[(i + 2) % PLANES];
    return area(color, b, c) / area(corners[i], b, c);
}

/* In either system, a value of 1 is as much of a primary as white holds. */
void fovea_primaries_matrix(double weights[PLANES][PLANES], unsigned from, unsigned to)
{
    const double(*in)[2] = chromaticities[from], (*out)[2] = chromaticities[to];

    for (int i = 0; i < PLANES; i++)
        for (int j = 0; j < PLANES; j++)
            weights[i][j] =
                barycentric(in, j, d65) * barycentric(out, i, in[j]) / barycentric(out, i, d65);
}

int fovea_knows_primaries(unsigned primaries)
{
    return primaries < COUNT_OF(chromaticities) && chromaticities[primaries][0][0] != 0;
}

int fovea_knows_matrix(unsigned matrix)
{
    return matrix < COUNT_OF(matrices) && matrices[matrix].red != 0;
}

void fovea_rgb_matrix(float weights[PLANES][PLANES], float offsets[PLANES],
                      const FoveaPicture *picture, unsigned matrix)
{
    const LumaWeights k = matrices[matrix];
    const int is_rgb = picture->layout == FOVEA_LAYOUT_RGB;
    const int is_full = is_rgb || picture->color.full_range;
    const double peak = ((1 << picture->depth) - 1) << (16 - picture->depth);
    const double luma_scale = 1 / (is_full ? peak : 219 * 256), black = is_full ? 0 : 16 * 256;
    const double chroma_scale = has_chroma(picture->layout) ? 1 / (is_full ? peak : 224 * 256) : 0;
    const double red = 2 * (1 - k.red), blue = 2 * (1 - k.blue), green = 1 - k.red - k.blue;
    const double from_chroma[PLANES][2] = { { 0, red },
                                            { -k.blue * blue / green, -k.red * red / green },
                                            { blue, 0 } };

    for (int i = 0; i < PLANES; i++) {
        offsets[i] = (float)((SAMPLE_CENTRE - black) * luma_scale);
        weights[i][0] = 0;
        weights[i][1] = (float)(from_chroma[i][0] * chroma_scale);
        weights[i][2] = (float)(from_chroma[i][1] * chroma_scale);
        weights[i][is_rgb ? i : 0] = (float)luma_scale;
    }
}
