/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory behind a VmafPicture, and pools that reuse it. */
#ifndef FOVEA_COMPAT_PICTURES_H
#define FOVEA_COMPAT_PICTURES_H

#include <fovea/picture.h>

#include "compat/include/libvmaf/picture.h"

enum {
    INPUT_REFERENCE,
    INPUT_DISTORTED,
    INPUTS
};

typedef struct PictureFormat {
    enum VmafPixelFormat layout;
    unsigned depth, width, height;
} PictureFormat;

typedef struct PicturePool PicturePool;

/* The samples follow it in the same allocation. It has one owner at a time. */
struct VmafRef {
    VmafPicture picture; /* as its owner got it */
    /* The planes have room for an odd picture's last chroma samples, which libvmaf leaves out. */
    int has_last_chroma;
    FoveaColor color; /* libvmaf 3.2 has no tags, so only our own program sets these two */
    PicturePool *pool;
    VmafRef *next_idle;
};

static inline PictureFormat format_of(const VmafPicture *picture)
{
    return (PictureFormat){ picture->pix_fmt, picture->bpc, picture->w[0], picture->h[0] };
}

static inline int same_format(PictureFormat a, PictureFormat b)
{
    return a.layout == b.layout && a.depth == b.depth && a.width == b.width && a.height == b.height;
}

static inline int log2_chroma_width(enum VmafPixelFormat layout)
{
    return layout == VMAF_PIX_FMT_YUV420P || layout == VMAF_PIX_FMT_YUV422P;
}

static inline int log2_chroma_height(enum VmafPixelFormat layout)
{
    return layout == VMAF_PIX_FMT_YUV420P;
}

/* Text such as "1920x1080 4:2:0 of 8 bits", for messages. */
typedef struct FormatText {
    char text[64];
} FormatText;

FormatText compat_format_text(PictureFormat format);

/* Whether the library made this picture, and the caller has left its members alone. */
int compat_picture_is_intact(const VmafPicture *picture);

/* Describes the samples for libfovea, after filling in any last chroma samples by repetition. */
FoveaPicture compat_picture_view(VmafRef *buffer);

void compat_picture_release(VmafRef *buffer);

/* These return a FoveaStatus. A pool lives until it is closed and all its pictures are released. */
int compat_pool_open(PicturePool **pool, PictureFormat format);
int compat_pool_fetch(PicturePool *pool, VmafPicture *picture);
void compat_pool_close(PicturePool **pool);

#endif
