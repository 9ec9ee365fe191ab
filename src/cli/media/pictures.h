/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes still pictures with FFmpeg's libraries. */
#ifndef FOVEA_CLI_MEDIA_PICTURES_H
#define FOVEA_CLI_MEDIA_PICTURES_H

#include <stdio.h>

#include <libavutil/frame.h>

/*
 * These read a photograph or a mask as gray or RGB, or only a photograph's size, without applying
 * its rotation. They return 0, or an exit status after an error message.
 */
int picture_read(AVFrame *frame, const char *path);
int picture_read_mask(AVFrame *frame, const char *path);
int picture_read_size(const char *path, int *width, int *height);

/*
 * Writes packed 8-bit RGB as JPEG if `name` has that extension, and otherwise as PNG. Returns 0 or
 * an AVERROR.
 */
int picture_write(FILE *file, const char *name, const uint8_t *rgb, int width, int height);

/*
 * Replaces an HDR frame by an sRGB one of this size. The curve is the same for every picture, so
 * that they can be compared. `transfer` is used if the frame has no tag. Returns 0 or an AVERROR.
 */
int picture_tone_map(AVFrame *frame, enum AVColorTransferCharacteristic transfer, int width,
                     int height);

typedef enum PictureCoding {
    CODING_LOSSLESS,      /* PNG */
    CODING_NEAR_LOSSLESS, /* JPEG with full chroma, and an error of about one level of 255 */
    CODING_PREVIEW        /* a small JPEG */
} PictureCoding;

typedef struct Compressed {
    const char *type; /* the media type */
    char *bytes;      /* the caller frees them, also after an error */
    size_t size;
} Compressed;

/* Compresses an RGB frame, or losslessly one with a palette. Returns 0 or an AVERROR. */
int picture_compress(Compressed *out, const AVFrame *frame, PictureCoding coding);

#endif
