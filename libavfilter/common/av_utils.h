/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Translates between FFmpeg's types and libfovea's, for all the filters. */
#ifndef AVFILTER_FOVEA_COMMON_AV_UTILS_H
#define AVFILTER_FOVEA_COMMON_AV_UTILS_H

#include "libavfilter/version.h"
#include "libavutil/bprint.h"
#include "libavutil/pixdesc.h"

#include "../api/frames.h"

/* FFmpeg 8 moved a filter's public members into a struct of their own. */
#if LIBAVFILTER_VERSION_MAJOR >= 11
#define FOVEA_FILTER         FFFilter
#define FOVEA_PUBLIC(member) .p.member
#else
#define FOVEA_FILTER         AVFilter
#define FOVEA_PUBLIC(member) .member
/* Of the supported versions, only 7.1 enables this warning. */
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

#define FOVEA_LINKS_HAVE_SIDE_DATA (LIBAVFILTER_VERSION_MAJOR >= 11)

#define FOVEA_HAS_ALPHA_MODES (LIBAVFILTER_VERSION_INT >= AV_VERSION_INT(11, 8, 100))

/* FFmpeg 7 releases a software frame while Vulkan may still be reading it. */
#define FOVEA_VULKAN_UPLOADS_ARE_SAFE (LIBAVFILTER_VERSION_MAJOR >= 11)

/* Logs an error message, and evaluates to AVERROR(EINVAL). */
#define REJECT(ctx, ...) (av_log(ctx, AV_LOG_ERROR, __VA_ARGS__), AVERROR(EINVAL))

/* A FoveaLogCallback whose opaque is the AVFilterContext. */
void ff_fovea_log_callback(void *ctx, FoveaLogLevel level, const char *message);

/* Converts a FoveaStatus to an AVERROR, or to 0 if it is not an error. */
int ff_fovea_error(int status);

/* The highest SIMD level that the CPU has and -cpuflags allows. */
FoveaCpuLevel ff_fovea_cpu_level(void);

/* The thread count: the filter's `threads` option, or else the graph's, or else one per core. */
int ff_fovea_threads(AVFilterContext *ctx);

/* Builds and configures a graph from its description. The caller frees it, even on failure. */
int ff_fovea_graph_open(AVFilterGraph **graph, const char *description, int threads);

/* Gives an output the hardware frames context, if any, of the input that it passes through. */
int ff_fovea_copy_hw_frames_ctx(AVFilterLink *outlink, AVFilterLink *inlink);

/* The software pixel format of a frame, even if it is a hardware frame. */
enum AVPixelFormat ff_fovea_frame_format(const AVFrame *frame);

/* The file that image2 has read a frame from, with -export_path_metadata; or else NULL. */
const char *ff_fovea_frame_path(const AVFrame *frame);

/* Whether ffmpeg turns a filter's first input upright. */
int ff_fovea_is_autorotated(const AVFilterContext *ctx);

/* The size that a link's frames show. `crop` leaves hardware frames, and so their link, whole. */
FoveaRect ff_fovea_visible_size(const AVFilterLink *link);

/* Describes an input for the log file. The frame count is left at 0. */
FoveaReportInput ff_fovea_describe_link(const AVFilterLink *link, const char *role);

/*
 * Expands a pattern as image2 does: %d, with an optional width, is the number, and %% is a percent
 * sign. Returns whether the pattern has a number.
 */
int ff_fovea_expand_pattern(AVBPrint *path, const char *pattern, int64_t number);

/* Whether libfovea can read this pixel format without conversion. */
int ff_fovea_supports_format(enum AVPixelFormat format);

/* Returns `fallback` if the colour tag is unspecified and `fallback` is not 0, or else the tag. */
static inline int ff_fovea_tag_or(int tag, int fallback)
{
    return avfilter_fovea_tag(tag) || !fallback ? tag : fallback;
}

#endif
