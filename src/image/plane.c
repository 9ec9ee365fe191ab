/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/plane.h"

#include <stdlib.h>

static const char *plane_fault(const FoveaPicture *picture, int index)
{
    const Plane plane = picture_plane(picture, index);

    if (!picture->data[index && picture->layout == FOVEA_LAYOUT_SEMIPLANAR ? 1 : index])
        return "lacks a plane";
    if (llabs(plane.stride) < plane_row_bytes(&plane) ||
        ((uintptr_t)plane.data | (uintptr_t)plane.stride) % sample_bytes(picture->depth))
        return "has rows that overlap or are misaligned";
    return NULL;
}

const char *fovea_picture_fault(const FoveaPicture *picture, int planes)
{
    const int bytes = sample_bytes(picture->depth);

    if (picture->is_on_device)
        return "is on a device, and this context was not given that device";
    if (MIN(picture->width, picture->height) < 1 ||
        MAX(picture->width, picture->height) > FOVEA_MAX_SIDE)
        return "is empty or too large";
    if (picture->depth < FOVEA_MIN_DEPTH || picture->depth > FOVEA_MAX_DEPTH ||
        picture->shift < 0 || picture->shift > 8 * bytes - picture->depth)
        return "has an invalid bit depth or shift";
    if (planes > 1 &&
        !is_valid_layout(picture->layout, picture->log2_chroma_width, picture->log2_chroma_height))
        return "has an unknown layout or chroma subsampling";
    if (picture->step < 0 || picture->step % bytes)
        return "has a step that is not a multiple of the sample size";
    for (int i = 0; i < MIN(planes, plane_count(picture)); i++) {
        const char *fault = plane_fault(picture, i);

        if (fault)
            return fault;
    }
    return NULL;
}

void fovea_picture_crop(FoveaPicture *picture, const FoveaRect *area)
{
    const FoveaPicture uncropped = *picture;

    picture->width = area->width;
    picture->height = area->height;
    if (uncropped.is_on_device) {
        picture->left += area->x;
        picture->top += area->y;
        return;
    }
    for (int i = 0; i < plane_count(&uncropped); i++) {
        const Plane plane = picture_plane(&uncropped, i);

        if (plane.data)
            picture->data[i] =
                plane_row(&plane, area->y >> plane.log2_height) +
                (ptrdiff_t)(area->x >> plane.log2_width) * plane.step * sample_bytes(plane.depth);
    }
}
