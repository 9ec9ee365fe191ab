/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/pictures.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "compat/messages.h"

_Static_assert(sizeof(void *) != 8 || sizeof(VmafPicture) == 96, "callers allocate the struct");

enum {
    ROW_ALIGNMENT = 32 /* in samples. It is libvmaf's, so that the strides are too */
};

struct PicturePool {
    pthread_mutex_t lock;
    PictureFormat format;
    VmafRef *idle;
    size_t users; /* the context, and each picture that is not idle */
};

static int is_valid(PictureFormat format)
{
    return format.layout >= VMAF_PIX_FMT_YUV420P && format.layout <= VMAF_PIX_FMT_YUV400P &&
           format.depth >= FOVEA_MIN_DEPTH && format.depth <= FOVEA_MAX_DEPTH &&
           MIN(format.width, format.height) >= 1 &&
           MAX(format.width, format.height) <= FOVEA_MAX_SIDE;
}

FormatText compat_format_text(PictureFormat format)
{
    static const char *const layouts[] = {
        [VMAF_PIX_FMT_YUV420P] = "4:2:0",
        [VMAF_PIX_FMT_YUV422P] = "4:2:2",
        [VMAF_PIX_FMT_YUV444P] = "4:4:4",
        [VMAF_PIX_FMT_YUV400P] = "4:0:0",
    };
    FormatText result;

    snprintf(result.text, sizeof(result.text), "%ux%u %s of %u bits", format.width, format.height,
             layouts[format.layout], format.depth);
    return result;
}

static int plane_count(enum VmafPixelFormat layout)
{
    return layout == VMAF_PIX_FMT_YUV400P ? 1 : 3;
}

static VmafRef *allocate(PictureFormat format)
{
    VmafPicture picture = { .pix_fmt = format.layout, .bpc = format.depth };
    size_t offsets[3], size = ALIGN_UP(sizeof(VmafRef), FOVEA_ALIGNMENT);
    void *memory = NULL;

    for (int p = 0; p < plane_count(format.layout); p++) {
        const int x_shift = p && log2_chroma_width(format.layout);
        const int y_shift = p && log2_chroma_height(format.layout);

        picture.w[p] = format.width >> x_shift;
        picture.h[p] = format.height >> y_shift;
        picture.stride[p] = ALIGN_UP(ceil_shift((int)format.width, x_shift), ROW_ALIGNMENT)
                            << (format.depth > 8);
        offsets[p] = size;
        size += picture.stride[p] * ceil_shift((int)format.height, y_shift);
    }
    if (posix_memalign(&memory, FOVEA_ALIGNMENT, size))
        return NULL;
    picture.priv = picture.ref = memset(memory, 0, size);
    for (int p = 0; p < plane_count(format.layout); p++)
        picture.data[p] = (char *)memory + offsets[p];
    picture.ref->picture = picture;
    return picture.ref;
}

int compat_picture_is_intact(const VmafPicture *picture)
{
    return picture->ref && picture->ref == picture->priv &&
           !memcmp(picture, &picture->ref->picture, sizeof(*picture));
}

static void repeat_last_chroma(const VmafPicture *picture, int plane)
{
    const size_t sample = picture->bpc > 8 ? 2 : 1, length = picture->w[plane] * sample;
    const ptrdiff_t stride = picture->stride[plane];
    const int lacks_column = length && picture->w[0] & log2_chroma_width(picture->pix_fmt);
    char *row = picture->data[plane];

    for (unsigned y = 0; lacks_column && y < picture->h[plane]; y++)
        memcpy(row + y * stride + length, row + y * stride + length - sample, sample);
    row += picture->h[plane] * stride;
    if (picture->h[plane] && picture->h[0] & log2_chroma_height(picture->pix_fmt))
        memcpy(row, row - stride, stride);
}

FoveaPicture compat_picture_view(VmafRef *buffer)
{
    const VmafPicture *picture = &buffer->picture;
    FoveaPicture view = {
        FOVEA_PICTURE_INIT,
        .width = (int)picture->w[0],
        .height = (int)picture->h[0],
        .depth = (int)picture->bpc,
        .layout = plane_count(picture->pix_fmt) > 1 ? FOVEA_LAYOUT_PLANAR : FOVEA_LAYOUT_GRAY,
        .log2_chroma_width = log2_chroma_width(picture->pix_fmt),
        .log2_chroma_height = log2_chroma_height(picture->pix_fmt),
        .color = buffer->color,
    };

    for (int p = 0; p < plane_count(picture->pix_fmt); p++) {
        if (p && !buffer->has_last_chroma)
            repeat_last_chroma(picture, p);
        view.data[p] = picture->data[p];
        view.stride[p] = picture->stride[p];
    }
    return view;
}

/* Ends one use of a pool. `buffer` may be NULL. */
static void leave_pool(PicturePool *pool, VmafRef *buffer)
{
    pthread_mutex_lock(&pool->lock);
    if (buffer) {
        buffer->next_idle = pool->idle;
        pool->idle = buffer;
    }
    const size_t users = --pool->users;

    pthread_mutex_unlock(&pool->lock);
    if (users)
        return;
    while ((buffer = pool->idle)) {
        pool->idle = buffer->next_idle;
        free(buffer);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void compat_picture_release(VmafRef *buffer)
{
    if (buffer->pool)
        leave_pool(buffer->pool, buffer);
    else
        free(buffer);
}

int compat_pool_open(PicturePool **pool, PictureFormat format)
{
    if (!is_valid(format))
        return FOVEA_ERROR_INVALID;
    *pool = malloc(sizeof(**pool));
    if (!*pool)
        return FOVEA_ERROR_MEMORY;
    **pool = (PicturePool){ .lock = PTHREAD_MUTEX_INITIALIZER, .format = format, .users = 1 };
    return FOVEA_OK;
}

int compat_pool_fetch(PicturePool *pool, VmafPicture *picture)
{
    pthread_mutex_lock(&pool->lock);
    VmafRef *buffer = pool->idle ? pool->idle : allocate(pool->format);

    if (buffer) {
        pool->idle = buffer->next_idle;
        pool->users++;
        buffer->pool = pool;
        *picture = buffer->picture;
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer ? FOVEA_OK : FOVEA_ERROR_MEMORY;
}

void compat_pool_close(PicturePool **pool)
{
    if (*pool)
        leave_pool(*pool, NULL);
    *pool = NULL;
}

/* A failure clears the struct, since callers release their pictures after any error. */
int vmaf_picture_alloc(VmafPicture *pic, enum VmafPixelFormat pix_fmt, unsigned bpc, unsigned w,
                       unsigned h)
{
    const PictureFormat format = { pix_fmt, bpc, w, h };

    if (!pic)
        return -EINVAL;
    *pic = (VmafPicture){ .ref = NULL };
    if (!is_valid(format))
        return -EINVAL;
    const VmafRef *buffer = allocate(format);

    if (!buffer)
        return -ENOMEM;
    *pic = buffer->picture;
    return 0;
}

int vmaf_picture_unref(VmafPicture *pic)
{
    if (!pic || !pic->ref || pic->ref != pic->priv)
        return -EINVAL;
    compat_picture_release(pic->ref);
    *pic = (VmafPicture){ .ref = NULL };
    return 0;
}
