/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colour tags, and the matrices that they stand for. */
#ifndef FOVEA_IMAGE_COLOR_H
#define FOVEA_IMAGE_COLOR_H

#include "image/plane.h"

/* The codes of ITU-T H.273. */
enum {
    TAG_UNSPECIFIED = 2,
    MATRIX_BT709 = 1,
    MATRIX_BT601 = 6,
    MATRIX_BT2020 = 9, /* non-constant luminance */
    MATRIX_ICTCP = 14,
    PRIMARIES_BT709 = 1,
    PRIMARIES_BT2020 = 9,
    TRANSFER_BT709 = 1,
    TRANSFER_BT601 = 6,
    TRANSFER_LINEAR = 8,
    TRANSFER_SRGB = 13,
    TRANSFER_BT2020_10 = 14,
    TRANSFER_BT2020_12 = 15,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

static inline unsigned tag_or(int tag, unsigned fallback)
{
    return tag && tag != TAG_UNSPECIFIED ? (unsigned)tag : fallback;
}

/* The picture's matrix or, without a tag, the one that players assume for its size. */
static inline unsigned matrix_of(const FoveaPicture *picture)
{
    const int is_high_definition = picture->width >= 1280 || picture->height > 576;

    return tag_or(has_chroma(picture->layout) ? picture->color.matrix : 0,
                  is_high_definition ? MATRIX_BT709 : MATRIX_BT601);
}

static inline int is_hdr_transfer(int transfer)
{
    return transfer == TRANSFER_PQ || transfer == TRANSFER_HLG;
}

/* Whether it is a Y'CbCr matrix with non-constant luminance. */
int fovea_knows_matrix(unsigned matrix);

/* Whether they are primaries with a D65 white. */
int fovea_knows_primaries(unsigned primaries);

/*
 * Gets the map from a picture's samples, in the format of rows.h, to R'G'B' from 0 to 1. `matrix`
 * must be known, even for gray and RGB.
 */
void fovea_rgb_matrix(float weights[PLANES][PLANES], float offsets[PLANES],
                      const FoveaPicture *picture, unsigned matrix);

/* Gets the map of linear RGB between two sets of known primaries. */
void fovea_primaries_matrix(double weights[PLANES][PLANES], unsigned from, unsigned to);

#endif
