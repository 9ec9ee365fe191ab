/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A view of pixels that the caller owns. */
#ifndef FOVEA_PICTURE_H
#define FOVEA_PICTURE_H

#include <stddef.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_SIDE  16384
#define FOVEA_MIN_DEPTH 8
#define FOVEA_MAX_DEPTH 16

typedef enum FoveaLayout {
    FOVEA_LAYOUT_GRAY,       /* Y */
    FOVEA_LAYOUT_PLANAR,     /* Y, U, V */
    FOVEA_LAYOUT_SEMIPLANAR, /* Y, then U and V interleaved: NV12, P010 */
    FOVEA_LAYOUT_RGB,        /* data[] points to the first R, G and B; see `step` */
} FoveaLayout;

/* What the samples mean. The codes are those of ITU-T H.273, as FFmpeg's are; 0 is unspecified. */
typedef struct FoveaColor {
    int matrix, transfer, primaries;
    int full_range; /* of gray and YUV; RGB always has it */
} FoveaColor;

/* A part of a picture, in luma samples. */
typedef struct FoveaRect {
    int x, y, width, height;
} FoveaRect;

/*
 * A sample is one byte at depth 8, and otherwise a 16-bit word in the machine's byte order.
 * Rows need no alignment beyond their samples', and nothing is read past a row's last sample.
 * A subsampled chroma side is rounded up.
 */
typedef struct FoveaPicture {
    size_t struct_size;
    int width, height;
    int depth; /* significant bits */
    int shift; /* unused bits below them: 6 for P010 */
    FoveaLayout layout;
    int log2_chroma_width, log2_chroma_height; /* 1 and 1 for 4:2:0 */
    const void *data[4];
    ptrdiff_t stride[4]; /* in bytes; may be negative */
    int step;            /* bytes from one pixel of packed RGB to the next; 0 for planes */
    FoveaColor color;
    /* What this one was converted from, at the same size, for metrics with FOVEA_READS_COLOR. */
    const struct FoveaPicture *original;
    /* Of a distorted picture that was scaled or deepened after decoding, for CAMBI; or else 0. */
    int encoded_width, encoded_height, encoded_depth;

    /*
     * The pixels are gray or YUV in the caller's device. For CUDA, data[] has device pointers. For
     * OpenCL it has each plane's image, and for Vulkan data[0] is the frame that FoveaVulkan takes.
     */
    int is_on_device;
    /* With is_on_device: the column and row of those planes at which the picture starts. */
    int left, top;
} FoveaPicture;

#define FOVEA_PICTURE_INIT .struct_size = sizeof(FoveaPicture)

/* Narrows a picture to an area within it, with no copy. Chroma starts at the sample that covers it.
 */
FOVEA_API void fovea_picture_crop(FoveaPicture *picture, const FoveaRect *area);

#ifdef __cplusplus
}
#endif

#endif
