/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Imports and validates the pictures of a pushed frame. */
#ifndef FOVEA_QUALITY_PICTURES_H
#define FOVEA_QUALITY_PICTURES_H

#include "quality/context.h"

/* Copies the structs to a job's, and checks all that the plan will read. */
int fovea_import_pictures(Job *job, const FoveaQualityFrame *frame, FoveaQuality *quality);

#endif
