/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the stereodepth filter. */
#ifndef AVFILTER_FOVEA_DEPTH_STEREODEPTH_H
#define AVFILTER_FOVEA_DEPTH_STEREODEPTH_H

#include "../common/pairing.h"
#include "depth_results.h"

#define LAYOUT_NAMES "pair,sbs,tb,sbs_half,tb_half,auto"

typedef enum Layout {
    LAYOUT_PAIR,
    LAYOUT_SBS,
    LAYOUT_TB,
    LAYOUT_SBS_HALF,
    LAYOUT_TB_HALF,
    LAYOUT_AUTO
} Layout;

/* The values of the option `output`: those of FoveaStereoOutput in order, then "source". */
#define OUTPUT_NAMES  "disparity,depth,confidence,color,source"
#define OUTPUT_SOURCE (FOVEA_STEREO_COLOR + 1)

#define CAMERAS_NAMES "auto,gray,color"

typedef enum Cameras {
    CAMERAS_AUTO,
    CAMERAS_GRAY,
    CAMERAS_COLOR
} Cameras;

/* Counts for the warnings at the end. */
typedef struct WarningCounts {
    int64_t unmatched_frames; /* with almost no valid pixels */
    int64_t narrow_frames;    /* with much of the scene outside the disparity range */
    int64_t out_of_range_pixels;
    FoveaFrameRange unmatched_range, narrow_range;
} WarningCounts;

typedef struct StereoDepthContext {
    FilterBase base;
    DepthResults results;

    char *layout_name, *preset_name, *output_name, *cameras_name, *sync_name;
    char *calib;
    int fill, swap;

    /* Some options are stored directly in these. */
    FoveaStereoParams params;
    FoveaStereoRig rig;
    FoveaStereoDrawing drawing;
    Pairing pairing;

    Layout layout; /* LAYOUT_AUTO is resolved when the links are configured */
    Cameras cameras;
    int output;
    Converter converters[2]; /* for pixel formats that libfovea cannot read */
    FoveaStereo *stereo;
    WarningCounts counts;
    int64_t end_pts; /* the end of the last output frame */
} StereoDepthContext;

/* ---- stereodepth_views.c ---- */

/* Determines the packing, and a view's size and sample aspect ratio, from the input links. */
int ff_stereodepth_find_views(AVFilterContext *ctx, AVRational *sample_aspect_ratio);

/* ---- stereodepth_rig.c ---- */

/* Reads the calibration, if any, and scales it to the views' size, which must be known. */
int ff_stereodepth_find_rig(AVFilterContext *ctx);

/* ---- stereodepth_results.c ---- */

/* Call it once the matcher is open. */
int ff_stereodepth_open_results(StereoDepthContext *s);

/* Records the latest match's measures, and attaches them to its output frame. */
int ff_stereodepth_record(StereoDepthContext *s, AVFrame *frame, const FoveaPairingStep *step,
                          const FoveaStereoMeasures *measures);

/* Adds the final warnings, closes the log, prints the results and applies the gate. */
int ff_stereodepth_finish(AVFilterContext *ctx);

#endif
