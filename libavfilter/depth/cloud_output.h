/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a point cloud for a frame, coloured from its picture. */
#ifndef AVFILTER_FOVEA_DEPTH_CLOUD_OUTPUT_H
#define AVFILTER_FOVEA_DEPTH_CLOUD_OUTPUT_H

#include "../api/converter.h"
#include "../common/life_cycle.h"

typedef struct CloudOutput {
    char *path; /* the option */
    /* Set by the filter. Stores x, y and z for each pixel, or NaNs, and returns a FoveaStatus. */
    int (*draw)(AVFilterContext *ctx, float *points, ptrdiff_t stride);

    int64_t count; /* of the frames that were offered */
    float *points;
    size_t capacity; /* in points */
    Converter converter;
} CloudOutput;

/* Writes the points of an area of a frame. A path without a number takes only the first frame's. */
int ff_fovea_cloud_write(CloudOutput *cloud, FilterBase *base, const AVFrame *frame, FoveaRect area,
                         int64_t number);

void ff_fovea_cloud_uninit(CloudOutput *cloud);

#endif
