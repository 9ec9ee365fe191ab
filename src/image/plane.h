/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One component of a caller's picture, whatever the layout. */
#ifndef FOVEA_IMAGE_PLANE_H
#define FOVEA_IMAGE_PLANE_H

#include <fovea/picture.h>

#include "base/util.h"

enum {
    PLANES = 3, /* Y, Cb and Cr; or R, G and B */
    MAX_LOG2_CHROMA = 2,
};

typedef struct Plane {
    const char *data;
    ptrdiff_t stride; /* in bytes */
    int step;         /* in samples, from one to the next */
    int width, height;
    int log2_width, log2_height; /* of its subsampling */
    int depth, shift;
    struct RowScaler *scaler; /* if set, it makes the rows, and there is no `data` */
} Plane;

/* A picture as the metrics see it: at the scoring size, even if it is stored smaller. */
typedef struct PictureView {
    FoveaPicture picture; /* for its format and tags */
    Plane planes[PLANES];
} PictureView;

static inline int has_chroma(FoveaLayout layout)
{
    return layout == FOVEA_LAYOUT_PLANAR || layout == FOVEA_LAYOUT_SEMIPLANAR;
}

static inline int is_valid_layout(FoveaLayout layout, int log2_width, int log2_height)
{
    if (has_chroma(layout))
        return (unsigned)log2_width <= MAX_LOG2_CHROMA && (unsigned)log2_height <= MAX_LOG2_CHROMA;
    return layout == FOVEA_LAYOUT_GRAY || layout == FOVEA_LAYOUT_RGB;
}

static inline int plane_count(const FoveaPicture *picture)
{
    return picture->layout == FOVEA_LAYOUT_GRAY ? 1 : PLANES;
}

static inline int sample_bytes(int depth)
{
    return depth > 8 ? 2 : 1;
}

static inline Plane picture_plane(const FoveaPicture *picture, int index)
{
    const int bytes = sample_bytes(picture->depth);
    Plane plane = { .data = picture->data[index],
                    .stride = picture->stride[index],
                    .step = 1,
                    .depth = picture->depth,
                    .shift = picture->shift };

    if (index && has_chroma(picture->layout)) {
        plane.log2_width = picture->log2_chroma_width;
        plane.log2_height = picture->log2_chroma_height;
    }
    if (index && picture->layout == FOVEA_LAYOUT_SEMIPLANAR) {
        plane.data = picture->data[1] ? (const char *)picture->data[1] + (index - 1) * bytes : NULL;
        plane.stride = picture->stride[1];
        plane.step = 2;
    }
    if (picture->layout == FOVEA_LAYOUT_RGB && picture->step)
        plane.step = picture->step / bytes;
    plane.width = ceil_shift(picture->width, plane.log2_width);
    plane.height = ceil_shift(picture->height, plane.log2_height);
    return plane;
}

static inline const char *plane_row(const Plane *plane, int y)
{
    return plane->data + y * plane->stride;
}

/* Returns the bytes from the start of a row's first sample to the end of its last. */
static inline ptrdiff_t plane_row_bytes(const Plane *plane)
{
    return ((ptrdiff_t)(plane->width - 1) * plane->step + 1) * sample_bytes(plane->depth);
}

/*
 * Validates the first `planes` planes. Returns NULL if they can be read, or else the reason, worded
 * to follow "The picture".
 */
const char *fovea_picture_fault(const FoveaPicture *picture, int planes);

#endif
