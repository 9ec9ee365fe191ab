/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Translates between FFmpeg's types and libfovea's, for all the filters. */
#ifndef AVFILTER_FOVEA_COMMON_AV_UTILS_H
#define AVFILTER_FOVEA_COMMON_AV_UTILS_H

#include "libavfilter/version_major.h"
#include "libavutil/pixdesc.h"

#include "../api/frames.h"

/* FFmpeg 8 moved a filter's public members into a struct of their own. */
#if LIBAVFILTER_VERSION_MAJOR >= 11
#define FOVEA_FILTER         FFFilter
#define FOVEA_PUBLIC(member) .p.member
#else
#define FOVEA_FILTER         AVFilter
#define FOVEA_PUBLIC(member) .member
/* Of the supported versions, only 7.1 has this rule of style. */
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

#define FOVEA_LINKS_HAVE_SIDE_DATA (LIBAVFILTER_VERSION_MAJOR >= 11)

/* FFmpeg 7 lets go of a software frame while Vulkan may still be reading it. */
#define FOVEA_VULKAN_UPLOADS_ARE_SAFE (LIBAVFILTER_VERSION_MAJOR >= 11)

/* A FoveaLogCallback whose opaque is the AVFilterContext. */
void ff_fovea_log_callback(void *ctx, FoveaLogLevel level, const char *message);

/* The AVERROR for a status, or 0 if it is no error. */
int ff_fovea_error(int status);

/* The best level that -cpuflags allows. */
FoveaCpuLevel ff_fovea_cpu_level(void);

/* The filter's own "threads", or else the graph's, or else one for each core. */
int ff_fovea_threads(AVFilterContext *ctx);

/* The format of the pixels, for hardware frames too. */
enum AVPixelFormat ff_fovea_frame_format(const AVFrame *frame);

/* For a log, but without the count of frames. */
FoveaReportInput ff_fovea_describe_link(const AVFilterLink *link, const char *role);

/* Whether libfovea reads this format in place. */
int ff_fovea_supports_format(enum AVPixelFormat format);

/* The tag, or where that is unspecified another, which may be 0 for unspecified. */
static inline int ff_fovea_tag_or(int tag, int other)
{
    return avfilter_fovea_tag(tag) || !other ? tag : other;
}

#endif
