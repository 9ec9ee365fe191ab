/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output frames for depth maps, disparity maps and the like. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_FRAMES_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_FRAMES_H

#include "../common/diagnostics.h"

/* The values of the option `preset`, in the order of FoveaPreset. */
#define PRESET_NAMES "balanced,fast,accurate"

static inline enum AVPixelFormat depth_format(int is_color, double scale)
{
    if (is_color)
        return AV_PIX_FMT_RGB24;
    return scale > 0 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAYF32;
}

/* Removes the side data that an output link has inherited but that does not apply to a map. */
void ff_fovea_depth_clean_link(AVFilterLink *link);

/* Allocates a map with the timing and metadata of its source frame. Returns NULL on failure. */
AVFrame *ff_fovea_depth_alloc_frame(AVFilterLink *link, const AVFrame *source, int width,
                                    int height);

/*
 * For a calibration that gives no size. Fails if a filter has scaled the first input, and the
 * principal point, given as fractions of the view's size, is nearer the centre without that
 * scaling.
 */
int ff_fovea_check_unsized_calibration(AVFilterContext *ctx, double x, double y);

/* Warns if any pixels had values that do not fit a 16-bit integer. */
void ff_fovea_diagnose_out_of_range(Diagnostics *diag, int64_t pixels, double scale);

/*
 * Warns if a scale filter downstream changes the values of a map of this size. A map that is only
 * for viewing may be converted.
 */
void ff_fovea_diagnose_lossy_output(Diagnostics *diag, const AVFilterLink *link, int width,
                                    int height, int is_for_viewing);

#endif
