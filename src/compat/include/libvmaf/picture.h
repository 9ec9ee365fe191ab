/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fovea's drop-in for libvmaf: pictures. libvmaf.h states the conventions. */
#ifndef FOVEA_COMPAT_LIBVMAF_PICTURE_H
#define FOVEA_COMPAT_LIBVMAF_PICTURE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum VmafPixelFormat {
    VMAF_PIX_FMT_UNKNOWN,
    VMAF_PIX_FMT_YUV420P,
    VMAF_PIX_FMT_YUV422P,
    VMAF_PIX_FMT_YUV444P,
    VMAF_PIX_FMT_YUV400P,
};

typedef struct VmafRef VmafRef;

/* You own the struct, and the library fills it in. Write the samples, and change no member. */
typedef struct VmafPicture {
    enum VmafPixelFormat pix_fmt;
    unsigned bpc;        /* 8 to 16. Above 8, a sample is a uint16_t */
    unsigned w[3], h[3]; /* of each plane; subsampled sides are rounded down */
    ptrdiff_t stride[3]; /* in bytes */
    void *data[3];       /* 4:0:0 has only the first */
    VmafRef *ref;
    void *priv;
} VmafPicture;

/* Allocates a picture of zeros, with sides from 1 to 16384. */
int vmaf_picture_alloc(VmafPicture *pic, enum VmafPixelFormat pix_fmt, unsigned bpc, unsigned w,
                       unsigned h);

/* Releases the samples and clears the struct. A cleared struct gives -EINVAL. */
int vmaf_picture_unref(VmafPicture *pic);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
