/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <string.h>

#include "libavfilter/video.h"
#include "libavutil/avstring.h"

#include "depth_frames.h"

/*
 * Keeps only geometry and timecodes. The rest describes packed views, colour, film grain or the
 * source's bitstream.
 */
static void drop_stale_side_data(AVFrameSideData ***side_data, int *count)
{
    for (int i = 0; i < *count;) {
        const enum AVFrameSideDataType type = (*side_data)[i]->type;

        if (type == AV_FRAME_DATA_DISPLAYMATRIX || type == AV_FRAME_DATA_SPHERICAL ||
            type == AV_FRAME_DATA_S12M_TIMECODE) {
            i++;
        } else {
            av_frame_side_data_remove(side_data, count, type);
        }
    }
}

void ff_fovea_depth_clean_link(AVFilterLink *link)
{
#if FOVEA_LINKS_HAVE_SIDE_DATA
    drop_stale_side_data(&link->side_data, &link->nb_side_data);
#endif
}

AVFrame *ff_fovea_depth_alloc_frame(AVFilterLink *link, const AVFrame *source, int width,
                                    int height)
{
    AVFrame *frame = ff_get_video_buffer(link, width, height);

    if (!frame || av_frame_copy_props(frame, source) < 0) {
        av_frame_free(&frame);
        return NULL;
    }
    drop_stale_side_data(&frame->side_data, &frame->nb_side_data);
    frame->crop_top = frame->crop_bottom = frame->crop_left = frame->crop_right = 0;
    frame->sample_aspect_ratio = link->sample_aspect_ratio;
    frame->colorspace = link->colorspace;
    frame->color_range = link->color_range;
#if FOVEA_HAS_ALPHA_MODES
    frame->alpha_mode = link->alpha_mode;
#endif
    frame->color_trc = AVCOL_TRC_UNSPECIFIED;
    frame->color_primaries = AVCOL_PRI_UNSPECIFIED;
    frame->chroma_location = AVCHROMA_LOC_UNSPECIFIED;
    return frame;
}

int ff_fovea_check_unsized_calibration(AVFilterContext *ctx, double x, double y)
{
    double across = 1, down = 1;

    for (const AVFilterLink *link = ctx->inputs[0]; link->src->nb_inputs;
         link = link->src->inputs[0]) {
        if (strstr(link->src->filter->name, "scale")) {
            across *= (double)link->w / link->src->inputs[0]->w;
            down *= (double)link->h / link->src->inputs[0]->h;
        }
    }
    if (hypot(x * across - 0.5, y * down - 0.5) >= hypot(x - 0.5, y - 0.5))
        return 0;
    return REJECT(ctx, "The calibration gives no size, and its principal point fits the pictures "
                       "better before they are scaled. Add the calibrated size to the file, as "
                       "image_width and image_height, or do not scale them\n");
}

void ff_fovea_diagnose_out_of_range(Diagnostics *diag, int64_t pixels, double scale)
{
    if (pixels)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_VALUES_OUT_OF_RANGE, 0, FOVEA_WHOLE_VIDEO, pixels, scale,
                 UINT16_MAX / scale);
}

/* Whether two formats differ at most in byte order. */
static int keeps_values(enum AVPixelFormat from, enum AVPixelFormat to)
{
    return to == from || to == av_pix_fmt_swap_endianness(from);
}

/* An explicit scale filter is acceptable for 16-bit maps. Any scale filter damages float maps. */
static void diagnose_scaling(Diagnostics *diag, const AVFilterLink *in, int width, int height,
                             const AVFilterLink *out, int is_for_viewing)
{
    const int is_float = !!(av_pix_fmt_desc_get(in->format)->flags & AV_PIX_FMT_FLAG_FLOAT),
              is_resized = width != out->w || height != out->h;
    const int is_auto_inserted = av_strstart(in->dst->name, "auto_scale", NULL) ||
                                 av_strstart(in->dst->name, "scaler_out", NULL);

    if (is_resized && ((is_float && !is_for_viewing) || is_auto_inserted))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_MAP_SCALED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, width,
                 height, out->w, out->h, is_float, av_get_pix_fmt_name(in->format));
    else if (!is_for_viewing && !keeps_values(in->format, out->format) &&
             (is_float || is_auto_inserted))
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_MAP_CONVERTED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 av_get_pix_fmt_name(in->format), av_get_pix_fmt_name(out->format), is_float);
}

void ff_fovea_diagnose_lossy_output(Diagnostics *diag, const AVFilterLink *link, int width,
                                    int height, int is_for_viewing)
{
    for (unsigned i = 0; i < link->dst->nb_outputs; i++) {
        const AVFilterLink *next = link->dst->outputs[i];
        const int is_scale = !strcmp(link->dst->filter->name, "scale"),
                  keeps_size = !is_scale && next->w == link->w && next->h == link->h;

        if (is_scale)
            diagnose_scaling(diag, link, width, height, next, is_for_viewing);
        if (keeps_values(link->format, next->format))
            ff_fovea_diagnose_lossy_output(diag, next, keeps_size ? width : next->w,
                                           keeps_size ? height : next->h, is_for_viewing);
    }
}
