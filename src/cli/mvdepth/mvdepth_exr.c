/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_exr.h"

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "config.h"

#if HAVE_OPENEXR

#include <math.h>
#include <openexr.h>
#include <stdlib.h>

#define NO_DEPTH (-1.0F)
#define MASKED   (-2.0F)

typedef struct Exr {
    const FoveaCamera *camera;
    int downscale, is_depth;
    float *values;
    exr_context_t context;
} Exr;

static void ignore_error(exr_const_context_t context, exr_result_t code, const char *message)
{
    (void)context;
    (void)code;
    (void)message;
}

/*
 * AliceVision divides P by the downscale factor and ignores pixel centres. So P is the map's own
 * projection, multiplied by that factor.
 */
static exr_result_t describe_camera(const Exr *exr)
{
    const FoveaCamera *c = exr->camera;
    exr_attr_m44d_t projection = { .m[15] = 1 };
    exr_attr_m33d_t inverse;
    double centre[3];

    for (int j = 0; j < 4; j++) {
        const double x = j < 3 ? c->rotation[0][j] : c->translation[0],
                     y = j < 3 ? c->rotation[1][j] : c->translation[1],
                     z = j < 3 ? c->rotation[2][j] : c->translation[2];

        projection.m[j] = exr->downscale * (c->fx * x + c->cx * z);
        projection.m[4 + j] = exr->downscale * (c->fy * y + c->cy * z);
        projection.m[8 + j] = z;
        if (j == 3)
            break;
        inverse.m[3 * j] = x / c->fx;
        inverse.m[3 * j + 1] = y / c->fy;
        inverse.m[3 * j + 2] = z - x * c->cx / c->fx - y * c->cy / c->fy;
        centre[j] = -(x * c->translation[0] + y * c->translation[1] + z * c->translation[2]);
    }
    const exr_attr_v3d_t position = { .x = centre[0], .y = centre[1], .z = centre[2] };
    exr_result_t result = EXR_ERR_SUCCESS;

    if ((result = exr_attr_set_int(exr->context, 0, "AliceVision:downscale", exr->downscale)) ||
        (result = exr_attr_set_m44d(exr->context, 0, "AliceVision:P", &projection)) ||
        (result = exr_attr_set_v3d(exr->context, 0, "AliceVision:CArr", &position)))
        return result;
    return exr_attr_set_m33d(exr->context, 0, "AliceVision:iCamArr", &inverse);
}

static exr_result_t describe_depths(const Exr *exr)
{
    float min_depth = NO_DEPTH, max_depth = NO_DEPTH;
    int count = 0;

    for (int i = 0; i < exr->camera->width * exr->camera->height; i++) {
        if (exr->values[i] > 0)
            min_depth = count++ ? MIN(min_depth, exr->values[i]) : exr->values[i];
        max_depth = MAX(max_depth, exr->values[i]);
    }
    exr_result_t result = exr_attr_set_int(exr->context, 0, "AliceVision:nbDepthValues", count);

    if (result || (result = exr_attr_set_float(exr->context, 0, "AliceVision:minDepth", min_depth)))
        return result;
    return exr_attr_set_float(exr->context, 0, "AliceVision:maxDepth", max_depth);
}

static exr_result_t write_header(const Exr *exr)
{
    const exr_pixel_type_t type = exr->is_depth ? EXR_PIXEL_FLOAT : EXR_PIXEL_HALF;
    exr_result_t result = EXR_ERR_SUCCESS;
    int part = 0;

    if ((result = exr_add_part(exr->context, "", EXR_STORAGE_SCANLINE, &part)) ||
        (result = exr_initialize_required_attr_simple(exr->context, part, exr->camera->width,
                                                      exr->camera->height, EXR_COMPRESSION_NONE)) ||
        (result =
             exr_add_channel(exr->context, part, "Y", type, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1)) ||
        (result = describe_camera(exr)))
        return result;
    if (exr->is_depth && (result = describe_depths(exr)))
        return result;
    return exr_write_header(exr->context);
}

static exr_result_t write_row(const Exr *exr, int y)
{
    exr_encode_pipeline_t pipeline = EXR_ENCODE_PIPELINE_INITIALIZER;
    exr_chunk_info_t chunk;
    exr_result_t result = exr_write_scanline_chunk_info(exr->context, 0, y, &chunk);

    if (result || (result = exr_encoding_initialize(exr->context, 0, &chunk, &pipeline)))
        return result;
    pipeline.channels->encode_from_ptr = (const uint8_t *)(exr->values + y * exr->camera->width);
    pipeline.channels->user_data_type = EXR_PIXEL_FLOAT;
    pipeline.channels->user_bytes_per_element = sizeof(float);
    pipeline.channels->user_pixel_stride = sizeof(float);
    pipeline.channels->user_line_stride = exr->camera->width * (int)sizeof(float);
    result = exr_encoding_choose_default_routines(exr->context, 0, &pipeline);
    if (!result)
        result = exr_encoding_run(exr->context, 0, &pipeline);
    exr_encoding_destroy(exr->context, &pipeline);
    return result;
}

static int64_t write_bytes(exr_const_context_t context, void *file, const void *bytes,
                           uint64_t size, uint64_t offset, exr_stream_error_func_ptr_t report)
{
    (void)context;
    (void)report;
    if (ftello(file) != (off_t)offset && fseeko(file, (off_t)offset, SEEK_SET))
        return -1;
    return (int64_t)fwrite(bytes, 1, size, file);
}

static int write_file(const Job *job, int view, Exr *exr)
{
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    Output output;

    if (workspace_output(
            &output, job,
            view_path(job, view, exr->is_depth ? FILE_EXR_DEPTH : FILE_EXR_SIMILARITY)))
        return EXIT_BAD_INPUT;
    setup.error_handler_fn = ignore_error;
    setup.write_fn = write_bytes;
    setup.user_data = output.file;
    exr_result_t result =
        exr_start_write(&exr->context, output.path.text, EXR_WRITE_FILE_DIRECTLY, &setup);

    if (!result)
        result = write_header(exr);
    for (int y = 0; y < exr->camera->height && !result; y++)
        result = write_row(exr, y);
    const exr_result_t finished = exr_finish(&exr->context);

    if (result || finished)
        return output_close(&output,
                            cli_fail("cannot write '%s': %s", output.path.text,
                                     exr_get_default_error_message(result ? result : finished)));
    return output_close(&output, 0);
}

/*
 * To AliceVision, -1 is the best similarity, and 1 or more marks weak support. Its filter subtracts
 * 2 from a weak one that other views confirm, so a guess is written as its own score plus 2.
 */
static float similarity_of(const FoveaDepthMap *map, size_t at)
{
    if (isnan(map->depth[at]))
        return 1;
    return (map->similarity[at] > FOVEA_GUESSED_SIMILARITY ? 0.0F : 2.0F) - map->similarity[at];
}

int exr_write_maps(const Job *job, int view, const FoveaDepthMap *map)
{
    /* In a solved map, only the pixels that are masked or outside the photograph are unknown. */
    const float unknown = plan_of(job, view)->fault ? NO_DEPTH : MASKED;
    const size_t pixels = pixels_of(job, view);
    Exr exr = { &plan_of(job, view)->camera, fovea_multiview_info(job->multiview)->downscale, 1,
                .values = calloc(pixels, sizeof(float)) };
    const FoveaMultiviewDrawing drawing = {
        FOVEA_MULTIVIEW_DRAWING_INIT, FOVEA_MULTIVIEW_RANGE, .data = { exr.values },
        .stride = { exr.camera->width * (ptrdiff_t)sizeof(float) }
    };

    if (!exr.values)
        return cli_fail("out of memory");
    int status = EXIT_BAD_INPUT;

    if (fovea_multiview_draw(job->multiview, view, map, &drawing) < 0)
        goto end;

    for (size_t i = 0; i < pixels; i++)
        exr.values[i] = isnan(exr.values[i]) ? unknown : exr.values[i];
    if (write_file(job, view, &exr))
        goto end;
    for (size_t i = 0; i < pixels; i++)
        exr.values[i] = similarity_of(map, i);
    exr.is_depth = 0;
    status = write_file(job, view, &exr);
end:
    free(exr.values);
    return status;
}

#else

int exr_write_maps(const Job *job, int view, const FoveaDepthMap *map)
{
    (void)job;
    (void)view;
    (void)map;
    return 0;
}

#endif
