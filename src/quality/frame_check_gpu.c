#include "quality/frame_check_gpu.h"

#include "shaders/common/import.h"

void fovea_gpu_record_glance(Gpu *gpu, GpuAddress results, const GpuPicture *picture,
                             const GpuPicture *reference)
{
    const FoveaPicture *tags = &picture->tags;
    const GpuPlane *planes = picture->planes;
    const Grid rows = { SKETCH_ROWS + (has_chroma(tags->layout) ? SKETCH_CHROMA_ROWS : 0), 1 };
    const SketchArgs args = {
        .luma = planes[tags->layout == FOVEA_LAYOUT_RGB].samples,
        .cb = planes[1].samples,
        .cr = planes[2].samples,
        .sums = results,
        .width = tags->width,
        .height = tags->height,
        .chroma_width = planes[1].width,
        .chroma_height = planes[1].height,
    };

    GPU_RUN(gpu, KERNEL_signature_0, rows, args);
    if (!reference || !fovea_pictures_alike(tags, &reference->tags))
        return;
    for (int i = 0; i < plane_count(tags); i++)
        fovea_gpu_add_squared_error(gpu, results + offsetof(GlanceResults, error), &planes[i],
                                    &reference->planes[i], planes[i].width, planes[i].height);
}

void fovea_gpu_collect_glance(Glance *glance, const SketchDsp *dsp, const GlanceResults *results,
                              const FoveaPicture *picture, const FoveaPicture *reference)
{
    fovea_sketch_from_sums(&glance->sketch, dsp, &results->sums, picture);
    glance->is_identical = reference && fovea_pictures_alike(picture, reference) && !results->error;
}
