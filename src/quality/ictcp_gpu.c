/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/ictcp_gpu.h"

typedef struct DeviceAxis {
    GpuBuffer positions, weights;
} DeviceAxis;

typedef struct DeviceResampler {
    DeviceAxis horizontal, vertical;
} DeviceResampler;

/* An input's IctcpPlan. It is uploaded again when the input's format changes. */
typedef struct DevicePlan {
    int64_t id;
    DeviceResampler before[PLANES], after[PLANES];
    GpuBuffer tables;
} DevicePlan;

/* Commands run in order, so the inputs share the buffers for their planes. */
struct IctcpGpu {
    Gpu *gpu;
    DevicePlan *plans;
    GpuBuffer sources[PLANES], working[PLANES], converted[PLANES], between;
};

IctcpGpu *fovea_ictcp_gpu_new(Gpu *gpu, int inputs, Arena *arena)
{
    IctcpGpu *s = ARENA_NEW(arena, IctcpGpu, 1);

    if (s)
        *s = (IctcpGpu){ .gpu = gpu, .plans = ARENA_NEW(arena, DevicePlan, inputs) };
    return s;
}

static void upload(Gpu *gpu, GpuBuffer *buffer, const void *data, size_t size)
{
    fovea_gpu_write(gpu, fovea_gpu_reserve(gpu, buffer, size), data, size);
}

static void upload_axis(Gpu *gpu, DeviceAxis *to, const ResampleAxis *axis)
{
    if (!axis->pairs)
        return;
    upload(gpu, &to->positions, axis->positions, sizeof(int32_t) * axis->stride);
    upload(gpu, &to->weights, axis->weights, sizeof(uint32_t) * axis->stride * axis->pairs);
}

static void upload_plan(Gpu *gpu, DevicePlan *to, const Conversion *conversion)
{
    const IctcpPlan *plan = &conversion->plan;

    to->id = conversion->id;
    for (int i = 0; i < PLANES; i++) {
        upload_axis(gpu, &to->before[i].horizontal, &plan->before[i].horizontal);
        upload_axis(gpu, &to->before[i].vertical, &plan->before[i].vertical);
        upload_axis(gpu, &to->after[i].horizontal, &plan->after[i].horizontal);
        upload_axis(gpu, &to->after[i].vertical, &plan->after[i].vertical);
    }
    if (plan->colors)
        upload(gpu, &to->tables, &plan->colors->tables, sizeof(IctcpTables));
}

static GpuPlane reserve_plane(Gpu *gpu, GpuBuffer *buffer, int width, int height)
{
    return (GpuPlane){ fovea_gpu_reserve(gpu, buffer, fovea_gpu_plane_size(width, height)), width,
                       height };
}

static int is_identity(const ResamplePlan *plan)
{
    return !plan->horizontal.pairs && !plan->vertical.pairs;
}

static void resample_axis(Gpu *gpu, const ResamplePlan *plan, const DeviceResampler *device,
                          int is_vertical, GpuPlane from, GpuPlane to)
{
    const ResampleAxis *axis = is_vertical ? &plan->vertical : &plan->horizontal;
    const DeviceAxis *tables = is_vertical ? &device->vertical : &device->horizontal;
    const Kernel kernel = is_vertical ? KERNEL_resample_1 : KERNEL_resample_0;
    const ResampleArgs args = { .source = from.samples,
                                .plane = to.samples,
                                .positions = tables->positions.address,
                                .weights = tables->weights.address,
                                .source_width = from.width,
                                .source_height = from.height,
                                .width = to.width,
                                .pairs = axis->pairs,
                                .stride = axis->stride,
                                .offset = axis->offset,
                                .depth = plan->depth };

    GPU_RUN(gpu, kernel, grid_of_columns(kernel, to.width, to.height, 1), args);
}

static void resample(IctcpGpu *s, const ResamplePlan *plan, const DeviceResampler *device,
                     GpuPlane from, GpuPlane to)
{
    if (is_identity(plan)) {
        fovea_gpu_copy(s->gpu, to.samples, from.samples, fovea_gpu_plane_size(to.width, to.height));
    } else if (!plan->horizontal.pairs || !plan->vertical.pairs) {
        resample_axis(s->gpu, plan, device, plan->vertical.pairs != 0, from, to);
    } else {
        const GpuPlane between = plan->horizontal_first
                                     ? reserve_plane(s->gpu, &s->between, to.width, from.height)
                                     : reserve_plane(s->gpu, &s->between, from.width, to.height);

        resample_axis(s->gpu, plan, device, !plan->horizontal_first, from, between);
        resample_axis(s->gpu, plan, device, plan->horizontal_first, between, to);
    }
}

static void convert_colors(IctcpGpu *s, const IctcpPlan *plan, const DevicePlan *device,
                           const GpuPlane *sources, const GpuPlane *results)
{
    const int width = plan->before->horizontal.size, height = plan->before->vertical.size;
    IctcpArgs args = { .tables = device->tables.address,
                       .width = width,
                       .is_hlg = plan->colors->is_hlg };
    GpuPlane converted[PLANES];

    for (int i = 0; i < PLANES; i++) {
        GpuPlane working = sources[i];

        if (!is_identity(&plan->before[i])) {
            working = reserve_plane(s->gpu, &s->working[i], width, height);
            resample(s, &plan->before[i], &device->before[i], sources[i], working);
        }
        converted[i] = is_identity(&plan->after[i])
                           ? results[i]
                           : reserve_plane(s->gpu, &s->converted[i], width, height);
        args.sources[i] = working.samples;
        args.planes[i] = converted[i].samples;
    }
    GPU_RUN(s->gpu, KERNEL_ictcp_0, grid_of_columns(KERNEL_ictcp_0, width, height, 1), args);
    for (int i = 0; i < PLANES; i++)
        if (!is_identity(&plan->after[i]))
            resample(s, &plan->after[i], &device->after[i], converted[i], results[i]);
}

void fovea_ictcp_gpu_record(IctcpGpu *s, int input, const DecodedPicture *decoded,
                            const GpuPlane *results)
{
    const FoveaPicture *picture = &decoded->picture;
    const IctcpPlan *plan = &decoded->conversion->plan;
    DevicePlan *device = &s->plans[input];
    GpuPlane planes[PLANES] = { { 0 } }, sources[PLANES];

    if (device->id != decoded->conversion->id)
        upload_plan(s->gpu, device, decoded->conversion);
    for (int i = 0; i < plane_count(picture); i++) {
        const Plane plane = picture_plane(picture, i);

        planes[i] = reserve_plane(s->gpu, &s->sources[i], plane.width, plane.height);
    }
    fovea_gpu_import(s->gpu, planes, plane_count(picture), picture);
    for (int i = 0; i < PLANES; i++)
        sources[i] = planes[ictcp_source_plane(picture, i)];
    if (plan->colors) {
        convert_colors(s, plan, device, sources, results);
        return;
    }
    for (int i = 0; i < PLANES; i++)
        resample(s, &plan->before[i], &device->before[i], sources[i], results[i]);
}
