/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Imports host and device pictures into the format of shaders/common/planes.h, and compares them.
 */
#include <string.h>

#include "gpu/driver.h"
#include "shaders/common/pair.h"

size_t fovea_gpu_plane_size(int width, int height)
{
    return sizeof(uint16_t) * plane_pitch(width) * height + PLANE_SLACK;
}

const char *fovea_gpu_picture_fault(const FoveaDevice *device, const FoveaPicture *picture,
                                    int planes)
{
    FoveaPicture checked = *picture;

    if (picture->is_on_device && picture->layout == FOVEA_LAYOUT_RGB)
        return "is RGB, which cannot be read on the device";
    if (picture->is_on_device && (unsigned)(picture->left | picture->top) >= FOVEA_MAX_SIDE)
        return "starts outside its planes";
    checked.is_on_device = picture->is_on_device && !(device->backend && device->context);
    /* Images have no strides, and a Vulkan picture has a single frame handle. */
    for (int i = 0; picture->is_on_device && device->backend != FOVEA_BACKEND_CUDA && i < PLANES;
         i++) {
        checked.stride[i] = 2 * sizeof(uint16_t) * FOVEA_MAX_SIDE;
        checked.data[i] = picture->data[device->backend == FOVEA_BACKEND_VULKAN ? 0 : i];
    }
    return fovea_picture_fault(&checked, planes);
}

/* A picture component in memory that kernels can read. */
typedef struct Source {
    GpuAddress address;
    ptrdiff_t stride;
} Source;

static Source copy_image(Gpu *gpu, const FoveaPicture *picture, int index, const Plane *plane,
                         ptrdiff_t row_bytes)
{
    const GpuMemory *device = fovea_gpu_scratch(gpu, row_bytes * plane->height, 0);
    Command *command = fovea_gpu_record(gpu, COMMAND_COPY_IMAGE);

    if (!command)
        return (Source){ 0, 0 };
    memcpy(command->image.data, picture->data, sizeof(command->image.data));
    command->image.plane = index;
    command->image.plane_count =
        plane_count(picture) - (picture->layout == FOVEA_LAYOUT_SEMIPLANAR);
    command->image.width = plane->width;
    command->image.height = plane->height;
    command->image.device = device;
    return (Source){ device->address, row_bytes };
}

/* Interleaved chroma is copied once, with its first component. */
static Source import_plane(Gpu *gpu, const FoveaPicture *picture, int index, Source before)
{
    const Plane plane = picture_plane(picture, index);
    const int bytes = sample_bytes(plane.depth);
    const int is_interleaved = index && picture->layout == FOVEA_LAYOUT_SEMIPLANAR;
    const ptrdiff_t row_bytes = plane_row_bytes(&plane) + (is_interleaved ? bytes : 0);

    if (is_interleaved && index == 2)
        return (Source){ before.address + bytes, before.stride };
    if (!picture->is_on_device)
        return (Source){ fovea_gpu_upload_rows(gpu, &plane, row_bytes), row_bytes };
    const int left = picture->left >> plane.log2_width, top = picture->top >> plane.log2_height;
    const ptrdiff_t left_bytes = (ptrdiff_t)left * plane.step * bytes;
    Source source = { (uintptr_t)plane.data, plane.stride };
    Plane uncropped = plane;

    uncropped.width += left;
    uncropped.height += top;
    if (gpu->driver->uses_images)
        source = copy_image(gpu, picture, index, &uncropped, row_bytes + left_bytes);
    source.address += top * source.stride + left_bytes;
    return source;
}

void fovea_gpu_map_picture(Gpu *gpu, SourcePlane *sources, int count, const FoveaPicture *picture)
{
    Source source = { 0, 0 };

    for (int i = 0; i < count; i++) {
        const Plane plane = picture_plane(picture, i);

        source = import_plane(gpu, picture, i, source);
        sources[i] = (SourcePlane){ source.address, plane.width, plane.height, (int)source.stride,
                                    plane.step,     plane.depth, plane.shift };
    }
}

void fovea_gpu_import(Gpu *gpu, const GpuPlane *planes, int count, const FoveaPicture *picture)
{
    SourcePlane sources[PLANES];

    fovea_gpu_map_picture(gpu, sources, count, picture);
    for (int i = 0; i < count; i++) {
        const UnpackArgs args = { planes[i].samples, sources[i] };

        GPU_RUN(gpu, KERNEL_unpack_0,
                grid_over(planes[i].width, planes[i].height, BLOCK_WIDTH, BLOCK_HEIGHT), args);
    }
}

void fovea_gpu_add_squared_error(Gpu *gpu, GpuAddress sum, const GpuPlane *a, const GpuPlane *b,
                                 int width, int height)
{
    const PairArgs args = { a->samples, b->samples, sum, width, height, plane_pitch(a->width) };

    GPU_RUN(gpu, KERNEL_psnr_0, grid_over(width, height, BLOCK_WIDTH, BLOCK_HEIGHT), args);
}
