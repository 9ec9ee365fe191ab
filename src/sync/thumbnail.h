/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Downscales an area of a picture with a box filter, on the CPU or on the GPU that holds the
 * picture. Both give the same bits. Registration sees pictures only through these thumbnails.
 */
#ifndef FOVEA_SYNC_THUMBNAIL_H
#define FOVEA_SYNC_THUMBNAIL_H

#include "gpu/gpu.h"
#include "image/rows.h"
#include "sync/thumbnail_dsp.h"

enum {
    THUMBNAIL_MIN_SIDE = 8, /* a cell then has at most 2048 rows, whose sum fits 32 bits */
    THUMBNAIL_MAX_SIDE = 4096,
};

/* A rectangle in luma samples, with fractional coordinates. */
typedef struct Area {
    double x, y, width, height;
} Area;

/* Values are on the 8-bit scale, row by row. Initialise it to zeros; its memory is reused. */
typedef struct Thumbnail {
    int width, height;
    float *values;
    size_t capacity;
} Thumbnail;

typedef struct ThumbnailSpec {
    Area area;
    int width, height; /* of the thumbnail */
    int skips_rows;    /* reads only about six rows of each cell, for speed */
} ThumbnailSpec;

typedef struct Thumbnailer {
    Log log;
    const RowsDsp *rows_dsp;
    const ThumbnailDsp *dsp;
    int16_t row[FOVEA_MAX_SIDE + ROW_SLACK];
    int32_t column_sums[FOVEA_MAX_SIDE + ROW_SLACK];
    Thumbnail rgb[PLANES];

    FoveaDevice device;
    Gpu *gpu; /* opened for the first picture that is on the device */
    GpuBuffer planes[PLANES], sums;
    int64_t batches;
} Thumbnailer;

static inline Area area_of(FoveaRect rect)
{
    return (Area){ rect.x, rect.y, rect.width, rect.height };
}

static inline FoveaRect whole_picture(const FoveaPicture *picture)
{
    return (FoveaRect){ 0, 0, picture->width, picture->height };
}

/* `thumbnailer` must be zeroed. `device` may be NULL. */
void fovea_thumbnailer_init(Thumbnailer *thumbnailer, FoveaCpuLevel cpu, const FoveaDevice *device,
                            const Log *log);
void fovea_thumbnailer_uninit(Thumbnailer *thumbnailer);

/* Makes a thumbnail of each of the first `count` planes. */
int fovea_thumbnail_planes(Thumbnailer *thumbnailer, Thumbnail *planes, int count,
                           const FoveaPicture *picture, const ThumbnailSpec *spec);

/* Makes a thumbnail of the luma. For RGB that is a weighted sum of the planes. */
int fovea_thumbnail_luma(Thumbnailer *thumbnailer, Thumbnail *luma, const FoveaPicture *picture,
                         const ThumbnailSpec *spec);

/* Sets the size. The values are then undefined. */
int fovea_thumbnail_resize(Thumbnail *thumbnail, int width, int height, const Log *log);
void fovea_thumbnail_free(Thumbnail *thumbnail);

/* The least-squares line from one thumbnail's values to those of another of the same size. */
typedef struct LinearFit {
    double gain, bias;
    double variance; /* of the second thumbnail */
    double error;    /* its mean squared distance from the line */
} LinearFit;

LinearFit fovea_thumbnail_fit(const Thumbnail *from, const Thumbnail *to);

#endif
