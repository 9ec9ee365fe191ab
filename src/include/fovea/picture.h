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

/* Colour tags. The codes are those of ITU-T H.273, as in FFmpeg, but 0 means unspecified. */
typedef struct FoveaColor {
    int matrix, transfer, primaries;
    int full_range; /* of gray and YUV; RGB always has it */
} FoveaColor;

/* A rectangle in a picture, in luma samples. */
typedef struct FoveaRect {
    int x, y, width, height;
} FoveaRect;

/*
 * A sample is one byte at depth 8, and otherwise a 16-bit integer in the machine's byte order. Rows
 * need only the alignment of a sample, and nothing is read past a row's last sample. The sizes of
 * subsampled chroma planes are rounded up.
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
    /* Optional: the picture before conversion, at the same size, for FOVEA_READS_COLOR metrics. */
    const struct FoveaPicture *original;
    /* For CAMBI: the encoded size and depth, if they were changed after decoding; or else 0. */
    int encoded_width, encoded_height, encoded_depth;

    /*
     * Set if the pixels are on the caller's GPU; they must then be gray or YUV. For CUDA, data[]
     * holds device pointers. For OpenCL it holds each plane's image. For Vulkan, data[0] is the
     * frame that the FoveaVulkan callbacks take.
     */
    int is_on_device;
    /* With is_on_device: the column and row of those planes at which the picture starts. */
    int left, top;

    /*
     * Optional, for FOVEA_READS_DECODED: the picture as it was decoded, with its colour tags, at
     * any size and in any layout. Without it, this picture itself is read.
     */
    const struct FoveaPicture *decoded;
} FoveaPicture;

#define FOVEA_PICTURE_INIT .struct_size = sizeof(FoveaPicture)

/*
 * Crops a picture by changing the struct; no pixel is copied. Chroma starts at the sample that
 * covers the area's corner. `original` and `decoded` are not cropped.
 *
 * @param area Must lie within the picture. That is not checked.
 */
FOVEA_API void fovea_picture_crop(FoveaPicture *picture, const FoveaRect *area);

#ifdef __cplusplus
}
#endif

#endif
