/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the filters share in reading their options and offering their formats. */
#ifndef AVFILTER_FOVEA_COMMON_FORMATS_H
#define AVFILTER_FOVEA_COMMON_FORMATS_H

#include "av_utils.h"

/* The word's place in a list joined by commas; or an error, after a message. */
int ff_fovea_parse_enum(AVFilterContext *ctx, const char *option, const char *name,
                        const char *list);

/* Lets an input have any format and tags, which these outputs then share. */
int ff_fovea_accept_all_formats(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs,
                                int nb_outs);

/* The same for the formats that pass a test. */
int ff_fovea_accept_formats_if(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs, int nb_outs,
                               int (*takes)(enum AVPixelFormat format));

/* For an output of the filter's own making. */
int ff_fovea_set_format(AVFilterFormatsConfig *out, enum AVPixelFormat format);

#endif
