/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the stereodepth filter share. */
#ifndef AVFILTER_FOVEA_DEPTH_STEREODEPTH_H
#define AVFILTER_FOVEA_DEPTH_STEREODEPTH_H

#include "../common/frame_mapper.h"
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

/* These follow FoveaStereoOutput. */
#define OUTPUT_NAMES  "disparity,depth,confidence,color,source"
#define OUTPUT_SOURCE (FOVEA_STEREO_COLOR + 1)

#define CAMERAS_NAMES "auto,gray,color"

typedef enum Cameras {
    CAMERAS_AUTO,
    CAMERAS_GRAY,
    CAMERAS_COLOR
} Cameras;

/* Counts for the warnings at the end. */
typedef struct Doubts {
    int64_t unmatched_frames, narrow_frames, out_of_range_pixels;
    FoveaFrameRange unmatched_range, narrow_range;
} Doubts;

typedef struct StereoDepthContext {
    const AVClass *class;
    DepthResults results;

    char *layout_name, *preset_name, *output_name, *cameras_name, *side_data_name, *sync_name,
        *backend_name;
    char *calib;
    int fill, swap, device;

    /* Options go straight into these too. */
    FoveaStereoParams params;
    FoveaStereoRig rig;
    FoveaStereoDrawing drawing;
    Pairing pairing;

    Layout layout; /* LAYOUT_AUTO is settled with the links */
    Cameras cameras;
    int output, backend;
    FrameMapper mapper;
    Converter readable[2];
    FoveaStereo *stereo;
    Doubts doubts;
    int64_t end_pts; /* of the last frame that has left */
} StereoDepthContext;

/* ---- stereodepth_views.c ---- */

/* Settles the packing and a view's size from the input links, and gives its pixels' shape. */
int ff_stereodepth_find_views(AVFilterContext *ctx, AVRational *sample_aspect_ratio);

/* Then settles the rig, if there is one, in the pixels that a view is stored in. */
int ff_stereodepth_find_rig(AVFilterContext *ctx);

/* ---- stereodepth_results.c ---- */

/* Once the matcher is open. */
int ff_stereodepth_open_results(StereoDepthContext *s);

/* Records the latest match, and labels the frame that leaves for it. */
int ff_stereodepth_record(StereoDepthContext *s, AVFrame *frame, const FoveaPairingStep *step,
                          const FoveaStereoMeasures *measures);

/* Warns, completes the log, prints the result and applies the gate. */
int ff_stereodepth_finish(AVFilterContext *ctx);

#endif
