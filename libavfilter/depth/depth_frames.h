/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps of depth and the like, as frames that an output can keep. */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_FRAMES_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_FRAMES_H

#include "../common/diagnostics.h"

/* In the order of FoveaPreset. */
#define PRESET_NAMES "balanced,fast,accurate"

static inline enum AVPixelFormat depth_format(int is_color, double scale)
{
    if (is_color)
        return AV_PIX_FMT_RGB24;
    return scale > 0 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAYF32;
}

/* Takes off an output the side data that it has inherited, but which is not true of a map. */
void ff_fovea_depth_clean_link(AVFilterLink *link);

/* An empty map, with the timing and metadata of the frame that it is of; or NULL. */
AVFrame *ff_fovea_depth_alloc_frame(AVFilterLink *link, const AVFrame *source, int width, int height);

/* Warns of values that did not fit a word, if there were any. */
void ff_fovea_diagnose_out_of_range(Diagnostics *diag, int64_t pixels, double scale);

/* Warns if a scale filter further on spoils a map of this size. One for looking at may be
 * converted. */
void ff_fovea_diagnose_lossy_output(Diagnostics *diag, const AVFilterLink *link, int width,
                                    int height, int is_for_looking);

#endif
