/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/frame_check_gpu.h"

#include "shaders/common/import.h"

void fovea_gpu_record_frame_check(Gpu *gpu, GpuAddress results, const GpuPicture *picture,
                                  const GpuPicture *reference)
{
    const FoveaPicture *tags = &picture->tags;
    const GpuPlane *planes = picture->planes;
    const Grid rows = { SIGNATURE_ROWS + (has_chroma(tags->layout) ? SIGNATURE_CHROMA_ROWS : 0),
                        1 };
    const SignatureArgs args = {
        .luma = planes[tags->layout == FOVEA_LAYOUT_RGB].samples,
        .cb = planes[1].samples,
        .cr = planes[2].samples,
        .sums = results,
        .width = tags->width,
        .height = tags->height,
        .chroma_width = planes[1].width,
        .chroma_height = planes[1].height,
    };

    fovea_gpu_branch(gpu);
    GPU_RUN(gpu, KERNEL_signature_0, rows, args);
    if (!reference || !fovea_pictures_alike(tags, &reference->tags))
        return;
    for (int i = 0; i < plane_count(tags); i++)
        fovea_gpu_add_squared_error(gpu, results + offsetof(FrameCheckResults, error), &planes[i],
                                    &reference->planes[i], planes[i].width, planes[i].height);
}

void fovea_gpu_collect_frame_check(FrameCheck *check, const SignatureDsp *dsp,
                                   const FrameCheckResults *results, const FoveaPicture *picture,
                                   const FoveaPicture *reference)
{
    fovea_signature_from_sums(&check->signature, dsp, &results->sums, picture);
    check->is_identical = reference && fovea_pictures_alike(picture, reference) && !results->error;
}
