/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Times what libvmaf does for an HDR model: zimg converts the frames to ICtCp, with libvmaf's
 * parameters, and its vmaf program scores the results.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "cli/bench/peers.h"
#include "config.h"

#if HAVE_ZIMG
#include <zimg.h>

enum {
    DISPLAY = 1080
};

static zimg_image_format format_of(const Clip *clip, zimg_matrix_coefficients_e matrix)
{
    zimg_image_format format;

    zimg_image_format_default(&format, ZIMG_API_VERSION);
    format.width = clip->size.width;
    format.height = clip->size.height;
    format.depth = clip->depth;
    format.pixel_type = clip->depth > 8 ? ZIMG_PIXEL_WORD : ZIMG_PIXEL_BYTE;
    format.subsample_w = format.subsample_h = 1;
    format.color_family = ZIMG_COLOR_YUV;
    format.matrix_coefficients = matrix;
    format.transfer_characteristics = ZIMG_TRANSFER_ST2084;
    format.color_primaries = ZIMG_PRIMARIES_BT2020;
    return format;
}

static zimg_filter_graph *build_graph(const Cell *cell, const Clip *to)
{
    const Size size = cell->clip->size;
    const zimg_image_format source = format_of(cell->clip, ZIMG_MATRIX_BT2020_NCL);
    const zimg_image_format target = format_of(to, ZIMG_MATRIX_ICTCP);
    const int enlarges = size.width * size.height < to->size.width * to->size.height;
    zimg_graph_builder_params params;

    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    params.resample_filter = enlarges ? ZIMG_RESIZE_BICUBIC : ZIMG_RESIZE_LANCZOS;
    params.filter_param_a = enlarges ? 0 : 3;
    params.filter_param_b = 0.5;
    params.allow_approximate_gamma = 1;
    params.cpu_type = cell->place.level == FOVEA_CPU_C ? ZIMG_CPU_NONE : ZIMG_CPU_AUTO;
    return zimg_filter_graph_build(&source, &target, &params);
}

static int convert_frame(const zimg_filter_graph *graph, void *scratch, const AVFrame *from,
                         AVFrame *to)
{
    zimg_image_buffer_const source = { .version = ZIMG_API_VERSION };
    zimg_image_buffer target = { .version = ZIMG_API_VERSION };

    for (int i = 0; i < 3; i++) {
        source.plane[i].data = from->data[i];
        source.plane[i].stride = from->linesize[i];
        target.plane[i].data = to->data[i];
        target.plane[i].stride = to->linesize[i];
        source.plane[i].mask = target.plane[i].mask = ZIMG_BUFFER_MAX;
    }
    return !zimg_filter_graph_process(graph, &source, &target, scratch, NULL, NULL, NULL, NULL);
}

static int convert_clip(const zimg_filter_graph *graph, void *scratch, const Clip *from, Clip *to)
{
    for (int i = 0; i < SIDES * from->count; i++)
        if (!convert_frame(graph, scratch, from->frames[i % SIDES][i / SIDES],
                           to->frames[i % SIDES][i / SIDES]))
            return 0;
    return 1;
}

/* Returns the milliseconds for a frame, or a negative number. A first pass touches the memory. */
static double time_conversion(const Cell *cell, Clip *to)
{
    zimg_filter_graph *graph = build_graph(cell, to);
    size_t size = 0;
    void *scratch = NULL;
    double ms = -1;

    if (graph && !zimg_filter_graph_get_tmp_size(graph, &size) &&
        !posix_memalign(&scratch, FOVEA_ALIGNMENT, size) &&
        convert_clip(graph, scratch, cell->clip, to)) {
        const double start = bench_now_ms();

        if (convert_clip(graph, scratch, cell->clip, to))
            ms = (bench_now_ms() - start) / to->count;
    }
    free(scratch);
    zimg_filter_graph_free(graph);
    return ms;
}

void time_zimg_libvmaf(const char *program, const Cell *cell, Timing *timing)
{
    const Size size = cell->clip->size;
    const int shorter = MIN(size.width, size.height), longer = MAX(size.width, size.height);
    const int side = (longer * DISPLAY + shorter) / (2 * shorter) * 2;
    Clip ictcp = { .size =
                       size.width < size.height ? (Size){ DISPLAY, side } : (Size){ side, DISPLAY },
                   .depth = 16,
                   .count = cell->clip->count };
    Cell converted = *cell;

    if (!cell->hdr_model) {
        snprintf(timing->reason, REASON_SIZE, "libvmaf needs the model's file: give --hdr-model");
        return;
    }
    const double ms =
        clip_allocate(&ictcp, AV_PIX_FMT_YUV420P16) ? time_conversion(cell, &ictcp) : -1;

    converted.clip = &ictcp;
    if (ms < 0)
        snprintf(timing->reason, REASON_SIZE, "zimg cannot convert the clip");
    else
        time_libvmaf(program, &converted, timing);
    timing->ms += ms;
    clip_free(&ictcp);
}
#else
void time_zimg_libvmaf(const char *program, const Cell *cell, Timing *timing)
{
    (void)program;
    (void)cell;
    snprintf(timing->reason, REASON_SIZE, "this build has no zimg");
}
#endif
