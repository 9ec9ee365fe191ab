/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Marks the most damaged blocks of a picture as regions of interest, for an encoder to favour. */
#ifndef AVFILTER_FOVEA_QUALITY_REGIONS_H
#define AVFILTER_FOVEA_QUALITY_REGIONS_H

#include "../common/av_utils.h"

typedef struct RegionOptions {
    double share;      /* of the blocks */
    AVRational offset; /* of the quantiser, as a share of its range */
} RegionOptions;

/* The map is of `area`. The frame must have no regions yet. It gets none if nothing is damaged. */
int ff_fovea_mark_regions(AVFrame *frame, const FoveaMap *map, FoveaRect area,
                          const RegionOptions *options);

#endif
