/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Marks the most distorted blocks of a picture as regions of interest, for an encoder to favour. */
#ifndef AVFILTER_FOVEA_QUALITY_REGIONS_H
#define AVFILTER_FOVEA_QUALITY_REGIONS_H

#include "../common/av_utils.h"

typedef struct RegionOptions {
    double share;      /* the fraction of the blocks to mark */
    AVRational offset; /* AVRegionOfInterest.qoffset */
} RegionOptions;

/* The map covers `area`. The frame must have no regions yet. Undistorted blocks are not marked. */
int ff_fovea_mark_regions(AVFrame *frame, const FoveaMap *map, FoveaRect area,
                          const RegionOptions *options);

#endif
