/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes FFmpeg's frames and pixel formats to libfovea. */
#ifndef AVFILTER_FOVEA_API_FRAMES_H
#define AVFILTER_FOVEA_API_FRAMES_H

#include <fovea/fovea.h>

#include "libavfilter/avfilter.h"

/* The software pixel format of a link, even if it carries hardware frames. */
enum AVPixelFormat avfilter_fovea_link_format(const AVFilterLink *link);

/* Palette and XYZ formats count as RGB. A format that is neither RGB nor gray is YUV. */
int avfilter_fovea_is_rgb(enum AVPixelFormat format);
int avfilter_fovea_is_gray(enum AVPixelFormat format);

static inline int avfilter_fovea_is_yuv(enum AVPixelFormat format)
{
    return !avfilter_fovea_is_rgb(format) && !avfilter_fovea_is_gray(format);
}

/* The nearest bit depth to this format's that libfovea supports. */
int avfilter_fovea_depth(enum AVPixelFormat format);

/* Maps an unspecified matrix, transfer or primaries tag to 0. H.273 gives all three one code. */
static inline int avfilter_fovea_tag(int tag)
{
    return tag == AVCOL_SPC_UNSPECIFIED ? 0 : tag;
}

/* The part of a frame that is shown. FFmpeg leaves a hardware frame's crop for its reader to apply.
 */
FoveaRect avfilter_fovea_visible_area(const AVFrame *frame);

/* Rescales an area from `picture`, the size of a video's first frame, to this frame's visible size.
 */
FoveaRect avfilter_fovea_rescale_area(const AVFrame *frame, FoveaRect area, FoveaRect picture);

/* Points a picture at a software frame's pixels. libfovea must support the frame's format. */
FoveaPicture avfilter_fovea_picture(const AVFrame *frame);

static inline int avfilter_fovea_is_hdr(int transfer)
{
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

#endif
