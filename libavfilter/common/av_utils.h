/* Translates between FFmpeg's types and libfovea's, for all the filters. */
#ifndef AVFILTER_FOVEA_COMMON_AV_UTILS_H
#define AVFILTER_FOVEA_COMMON_AV_UTILS_H

#include <fovea/fovea.h>

#include "libavfilter/avfilter.h"
#include "libavfilter/version_major.h"
#include "libavutil/pixdesc.h"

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
enum AVPixelFormat ff_fovea_link_format(const AVFilterLink *link);

/* For a log, but without the count of frames. */
FoveaReportInput ff_fovea_describe_link(const AVFilterLink *link, const char *role);

/* Palettes and XYZ count as RGB. What is neither that nor gray is YUV. */
int ff_fovea_is_rgb(enum AVPixelFormat format);
int ff_fovea_is_gray(enum AVPixelFormat format);

/* The nearest that libfovea takes. */
int ff_fovea_depth(enum AVPixelFormat format);

/* Whether libfovea reads this format in place. */
int ff_fovea_reads_format(enum AVPixelFormat format);

/* A matrix, transfer curve or primaries, with 0 for unspecified: H.273 has one code for all. */
static inline int ff_fovea_tag(int tag)
{
    return tag == AVCOL_SPC_UNSPECIFIED ? 0 : tag;
}

/* The tag, or where that is unspecified another, which may be 0 for unspecified. */
static inline int ff_fovea_tag_or(int tag, int other)
{
    return ff_fovea_tag(tag) || !other ? tag : other;
}

/* The frame's format must be one that libfovea reads. */
FoveaPicture ff_fovea_picture(const AVFrame *frame);

#endif
