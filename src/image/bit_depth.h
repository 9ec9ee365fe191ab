/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells from a few rows that a picture's stated bit depth is wrong, as that of raw video can be. */
#ifndef FOVEA_IMAGE_BIT_DEPTH_H
#define FOVEA_IMAGE_BIT_DEPTH_H

#include <fovea/picture.h>

/* Whether many samples of the first plane exceed the depth. A stray one does not count. */
int fovea_picture_has_more_bits(const FoveaPicture *picture);

/* Whether a YUV picture has the values of 8, 10 or 12 bits, and claims at least two more. */
int fovea_picture_has_fewer_bits(const FoveaPicture *picture);

#endif
