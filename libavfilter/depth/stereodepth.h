/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the stereodepth filter. */
#ifndef AVFILTER_FOVEA_DEPTH_STEREODEPTH_H
#define AVFILTER_FOVEA_DEPTH_STEREODEPTH_H

#include "cloud_output.h"
#include "depth_pairs.h"

#define LAYOUT_NAMES "pair,sbs,tb,sbs_half,tb_half,auto"

typedef enum Layout {
    LAYOUT_PAIR,
    LAYOUT_SBS,
    LAYOUT_TB,
    LAYOUT_SBS_HALF,
    LAYOUT_TB_HALF,
    LAYOUT_AUTO
} Layout;

/* The values of the option `output`: those of FoveaStereoOutput up to the colours, then "source".
 */
#define OUTPUT_NAMES  "disparity,depth,confidence,color,source"
#define OUTPUT_SOURCE (FOVEA_STEREO_COLOR + 1)

#define CAMERAS_NAMES "auto,gray,color"

typedef enum Cameras {
    CAMERAS_AUTO,
    CAMERAS_GRAY,
    CAMERAS_COLOR
} Cameras;

/* The values of the option `view`, in the order of FoveaStereoView. */
#define VIEW_NAMES "camera,rectified"

/* The default of the option `min_disparity`. */
#define AUTO_DISPARITY INT_MIN

/* Counts for the warnings at the end. */
typedef struct WarningCounts {
    int64_t unmatched_frames;   /* with almost no valid pixels */
    int64_t narrow_frames;      /* with a part of the scene outside the disparity range */
    int narrow_min, narrow_max; /* the search in the last of those */
    int64_t out_of_range_pixels;
    FoveaFrameRange unmatched_range, narrow_range;
} WarningCounts;

typedef struct StereoDepthContext {
    FilterBase base;
    DepthResults results;

    char *layout_name, *preset_name, *output_name, *cameras_name, *sync_name, *view_name;
    char *calib;
    double focal, doffs;
    int min_disparity, fill, swap;

    /* Some options are stored directly in these. */
    FoveaStereoParams params;
    FoveaStereoDrawing drawing;
    Pairing pairing;
    CloudOutput cloud;

    Layout layout;            /* LAYOUT_AUTO is resolved when the links are configured */
    int ignores_tagged_order; /* the side data has the right view first, and the options do not */
    Cameras cameras;
    int output;
    FoveaRig rig;
    Converter converters[2]; /* for pixel formats that libfovea cannot read */
    FoveaStereo *stereo;
    WarningCounts counts;
    int64_t end_pts; /* the end of the last output frame */
} StereoDepthContext;

static inline int has_rig(const StereoDepthContext *s)
{
    return s->calib || s->focal > 0;
}

static inline int needs_depth(const StereoDepthContext *s)
{
    return s->output == FOVEA_STEREO_DEPTH || s->cloud.path;
}

/* ---- stereodepth_views.c ---- */

/* Determines the packing, and a view's size and sample aspect ratio, from the input links. */
int ff_stereodepth_find_views(AVFilterContext *ctx, AVRational *sample_aspect_ratio);

/* ---- stereodepth_rig.c ---- */

/* Reads the calibration, if any, and scales it to the views' size, which must be known. */
int ff_stereodepth_find_rig(AVFilterContext *ctx);

/* Prints the rectified rig. Call it once the matcher is open. */
void ff_stereodepth_log_rig(AVFilterContext *ctx);

/* ---- stereodepth_results.c ---- */

/* Call it once the matcher is open. */
int ff_stereodepth_open_results(StereoDepthContext *s);

/* Records the latest match's measures, and attaches them to its output frame. */
int ff_stereodepth_record(StereoDepthContext *s, AVFrame *frame, const FoveaPairingStep *step,
                          const FoveaStereoMeasures *measures);

/* Adds the final warnings, closes the log, prints the results and applies the gate. */
int ff_stereodepth_finish(AVFilterContext *ctx);

#endif
