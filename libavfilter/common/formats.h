/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Format negotiation, for the filters' query_formats callbacks. */
#ifndef AVFILTER_FOVEA_COMMON_FORMATS_H
#define AVFILTER_FOVEA_COMMON_FORMATS_H

#include "av_utils.h"

/* Accepts any pixel format, matrix and range on an input. The given outputs get the same ones. */
int ff_fovea_accept_all_formats(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs,
                                int nb_outs);

/* The same, but only for the pixel formats that pass a test. */
int ff_fovea_accept_formats_if(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs, int nb_outs,
                               int (*accepts)(enum AVPixelFormat format));

/* Sets the pixel format of an output whose frames the filter draws itself. */
int ff_fovea_set_format(AVFilterFormatsConfig *out, enum AVPixelFormat format);

/* Has FFmpeg convert a link's premultiplied alpha, in the releases that know of it. */
int ff_fovea_require_straight_alpha(AVFilterFormatsConfig *config);

#endif
