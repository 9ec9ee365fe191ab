/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts a picture's samples to linear light, which the metric's definition leaves open. */
#include "metrics/ssimulacra2/ssimulacra2.h"

/* The codes of ITU-T H.273. */
enum {
    UNSPECIFIED = 2,
    MATRIX_BT709 = 1,
    MATRIX_BT601 = 6,
    PRIMARIES_BT709 = 1,
    TRANSFER_BT709 = 1,
    TRANSFER_SRGB = 13,
};

typedef struct LumaWeights {
    double red, blue;
} LumaWeights;

static const LumaWeights matrices[] = {
    [MATRIX_BT709] = { 0.2126, 0.0722 },
    [4] = { 0.30, 0.11 },   /* FCC */
    [5] = { 0.299, 0.114 }, /* BT.470 B and G */
    [MATRIX_BT601] = { 0.299, 0.114 },
    [7] = { 0.212, 0.087 },   /* SMPTE 240M */
    [9] = { 0.2627, 0.0593 }, /* BT.2020, non-constant luminance */
};

/* The knee only keeps the logarithm's argument above 0. */
#define PURE_POWER(power)                                                                          \
    {                                                                                              \
        0x1p-20F, 0, 1, 0, power                                                                   \
    }

/* A camera's transfer curve maps to the EOTF of the matching display, which is BT.1886. */
static const TransferCurve curves[] = {
    [TRANSFER_BT709] = PURE_POWER(2.4F),
    [4] = PURE_POWER(2.2F),  /* BT.470 M */
    [5] = PURE_POWER(2.8F),  /* BT.470 B and G */
    [6] = PURE_POWER(2.4F),  /* BT.601 */
    [7] = PURE_POWER(2.4F),  /* SMPTE 240M */
    [8] = { 1, 1, 1, 0, 1 }, /* linear */
    [11] = PURE_POWER(2.4F), /* xvYCC */
    [12] = PURE_POWER(2.4F), /* BT.1361 */
    [TRANSFER_SRGB] = { 0.04045F, 1 / 12.92F, 1 / 1.055F, 0.055F / 1.055F, 2.4F },
    [14] = PURE_POWER(2.4F), /* BT.2020 */
    [15] = PURE_POWER(2.4F),
};

/* The chromaticities of red, green and blue, for the systems whose white is D65. */
static const double primaries[][PLANES][2] = {
    [PRIMARIES_BT709] = { { 0.640, 0.330 }, { 0.300, 0.600 }, { 0.150, 0.060 } },
    [5] = { { 0.640, 0.330 }, { 0.290, 0.600 }, { 0.150, 0.060 } },  /* BT.470 B and G */
    [6] = { { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } },  /* SMPTE 170M */
    [7] = { { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } },  /* SMPTE 240M */
    [9] = { { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 } },  /* BT.2020 */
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
static void plan_primaries(LightConversion *c, const double (*from)[2])
{
    const double(*to)[2] = primaries[PRIMARIES_BT709];

    c->has_other_primaries = from != to;
    for (int i = 0; i < PLANES; i++)
        for (int j = 0; j < PLANES; j++)
            c->to_bt709[i][j] = (float)(barycentric(from, j, d65) * barycentric(to, i, from[j]) /
                                        barycentric(to, i, d65));
}

static void plan_matrix(LightConversion *c, const FoveaPicture *picture, LumaWeights k)
{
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
        c->offset[i] = (float)((SAMPLE_CENTRE - black) * luma_scale);
        c->to_rgb[i][0] = 0;
        c->to_rgb[i][1] = (float)(from_chroma[i][0] * chroma_scale);
        c->to_rgb[i][2] = (float)(from_chroma[i][1] * chroma_scale);
        c->to_rgb[i][is_rgb ? i : 0] = (float)luma_scale;
    }
    c->log2_chroma_width = has_chroma(picture->layout) ? picture->log2_chroma_width : 0;
}

static unsigned tag_or(int tag, unsigned fallback)
{
    return tag && tag != UNSPECIFIED ? (unsigned)tag : fallback;
}

int fovea_light_conversion(LightConversion *conversion, const FoveaPicture *picture,
                           CurveChoice curve, const char *role, const Log *log)
{
    const FoveaColor *tags = &picture->color;
    const int is_high_definition = picture->width >= 1280 || picture->height > 576;
    const unsigned matrix = tag_or(has_chroma(picture->layout) ? tags->matrix : UNSPECIFIED,
                                   is_high_definition ? MATRIX_BT709 : MATRIX_BT601);
    const unsigned gamut = tag_or(tags->primaries, PRIMARIES_BT709);
    unsigned transfer = tag_or(
        tags->transfer, picture->layout == FOVEA_LAYOUT_RGB ? TRANSFER_SRGB : TRANSFER_BT709);

    if (curve != CURVE_AUTO)
        transfer = curve == CURVE_SRGB ? TRANSFER_SRGB : TRANSFER_BT709;
    if (matrix >= COUNT_OF(matrices) || matrices[matrix].red == 0)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "ssimulacra2 cannot convert the %s picture's matrix (H.273 code %u). It takes "
                    "BT.601, BT.709, BT.2020 with non-constant luminance, FCC, SMPTE 240M and RGB",
                    role, matrix);
    if (transfer >= COUNT_OF(curves) || curves[transfer].power == 0)
        return FAIL(
            log, FOVEA_ERROR_UNSUPPORTED,
            "ssimulacra2 was not fitted to HDR or logarithmic video, such as the %s picture "
            "(H.273 transfer code %u). The metric option ssimulacra2.transfer=bt1886 scores "
            "it as if it were SDR",
            role, transfer);
    if (gamut >= COUNT_OF(primaries) || primaries[gamut][0][0] == 0)
        return FAIL(
            log, FOVEA_ERROR_UNSUPPORTED,
            "ssimulacra2 cannot convert the %s picture's primaries (H.273 code %u). It takes "
            "those with a D65 white; convert the video, or correct its tag",
            role, gamut);
    conversion->curve = curves[transfer];
    plan_matrix(conversion, picture, matrices[matrix]);
    plan_primaries(conversion, primaries[gamut]);
    return FOVEA_OK;
}
