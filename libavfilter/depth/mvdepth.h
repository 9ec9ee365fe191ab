/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the mvdepth filter. */
#ifndef AVFILTER_FOVEA_DEPTH_MVDEPTH_H
#define AVFILTER_FOVEA_DEPTH_MVDEPTH_H

#include "libavutil/fifo.h"

#include "../api/converter.h"
#include "depth_results.h"

/* The values of the option `output`: those of FoveaMultiviewOutput in order, then "source". */
#define OUTPUT_NAMES  "depth,range,similarity,confidence,color,normal,source"
#define OUTPUT_SOURCE (FOVEA_MULTIVIEW_NORMAL + 1)

typedef struct View {
    int has_arrived, is_solved;
    /* The number of views that still need this photograph and this map. Each is freed at 0. */
    int photo_refs, map_refs;
    FoveaDepthMap map;
} View;

typedef struct MvDepthContext {
    FilterBase base;
    DepthResults results;

    int is_rig; /* scene_path names a calibration, whose cameras take the frames in order */
    char *calib, *scene_path, *output_name, *preset_name;
    int fill;
    double scale;
    FoveaMultiviewParams params;

    int output;
    Converter converter;
    FoveaScene *scene;
    FoveaMultiview *multiview;
    View *views;
    AVFifo *queue; /* input frames whose maps have not been sent yet */
    int64_t frames, unnamed_frames, out_of_range_pixels;
    int64_t first_pts;
} MvDepthContext;

/* The width or height of a map, from that of its photograph. */
static inline int map_size(const MvDepthContext *s, int size)
{
    return FFMAX(size / s->params.downscale, 1);
}

/* ---- mvdepth_views.c ---- */

/* Scales the scene's cameras to the input, and refuses masks. Call it before the solver opens. */
int ff_mvdepth_fit_scene(AVFilterContext *ctx);

/* Allocates the views and counts their references. The solver must be open. */
int ff_mvdepth_init_views(MvDepthContext *s);

/* Finds a frame's view and loads the photograph. `view` is negative if the frame has no pose. */
int ff_mvdepth_add_frame(MvDepthContext *s, const AVFrame *frame, int *view);

/* Whether all the photographs that a view's map depends on have arrived. */
int ff_mvdepth_is_ready(const MvDepthContext *s, int view);

/* Computes a ready view's map, once for each view. The caller frees map->depth, even on failure. */
int ff_mvdepth_solve(MvDepthContext *s, int view, FoveaDepthMap *map);

/* At the end of the input: returns an error unless all views have arrived. */
int ff_mvdepth_check_count(const MvDepthContext *s);

void ff_mvdepth_free_views(MvDepthContext *s);

/* ---- mvdepth_output.c ---- */

/* Call it once the solver is open. */
int ff_mvdepth_open_results(AVFilterContext *ctx);

/* Sends the output for a frame, and takes ownership of it. Its view must be ready or negative. */
int ff_mvdepth_send(AVFilterContext *ctx, AVFrame *in, int view);

/* Closes the log, prints the results and applies the gate. */
int ff_mvdepth_finish(AVFilterContext *ctx);

#endif
