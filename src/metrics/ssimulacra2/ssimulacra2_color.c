/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts a picture's samples to linear light, which the metric's definition leaves open. */
#include "metrics/ssimulacra2/ssimulacra2.h"

#include "image/color.h"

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

static void plan_primaries(LightConversion *c, unsigned primaries)
{
    double matrix[PLANES][PLANES];

    fovea_primaries_matrix(matrix, primaries, PRIMARIES_BT709);
    c->has_other_primaries = primaries != PRIMARIES_BT709;
    for (int i = 0; i < PLANES; i++)
        for (int j = 0; j < PLANES; j++)
            c->to_bt709[i][j] = (float)matrix[i][j];
}

static void plan_matrix(LightConversion *c, const FoveaPicture *picture, unsigned matrix)
{
    fovea_rgb_matrix(c->to_rgb, c->offset, picture, matrix);
    c->log2_chroma_width = has_chroma(picture->layout) ? picture->log2_chroma_width : 0;
}

int fovea_light_conversion(LightConversion *conversion, const FoveaPicture *picture,
                           CurveChoice curve, const char *role, const Log *log)
{
    const FoveaColor *tags = &picture->color;
    const unsigned matrix = matrix_of(picture);
    const unsigned gamut = tag_or(tags->primaries, PRIMARIES_BT709);
    unsigned transfer = tag_or(
        tags->transfer, picture->layout == FOVEA_LAYOUT_RGB ? TRANSFER_SRGB : TRANSFER_BT709);

    if (curve != CURVE_AUTO)
        transfer = curve == CURVE_SRGB ? TRANSFER_SRGB : TRANSFER_BT709;
    if (!fovea_knows_matrix(matrix))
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
    if (!fovea_knows_primaries(gamut))
        return FAIL(
            log, FOVEA_ERROR_UNSUPPORTED,
            "ssimulacra2 cannot convert the %s picture's primaries (H.273 code %u). It takes "
            "those with a D65 white; convert the video, or correct its tag",
            role, gamut);
    conversion->curve = curves[transfer];
    plan_matrix(conversion, picture, matrix);
    plan_primaries(conversion, gamut);
    return FOVEA_OK;
}
