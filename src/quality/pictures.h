/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes in the pictures of a frame from the caller. */
#ifndef FOVEA_QUALITY_PICTURES_H
#define FOVEA_QUALITY_PICTURES_H

#include "quality/context.h"

/* Copies the structs to a job's `pictures`, and checks all that the plan will read. */
int fovea_import_pictures(FoveaPicture *pictures, const FoveaQualityFrame *frame,
                          const FoveaQuality *quality);

#endif
