/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the mvdepth filter share. */
#ifndef AVFILTER_FOVEA_DEPTH_MVDEPTH_H
#define AVFILTER_FOVEA_DEPTH_MVDEPTH_H

#include "libavutil/fifo.h"

#include "../api/converter.h"
#include "../common/frame_mapper.h"
#include "depth_results.h"

/* These follow FoveaMultiviewOutput. */
#define OUTPUT_NAMES  "depth,range,similarity,confidence,color,normal,source"
#define OUTPUT_SOURCE (FOVEA_MULTIVIEW_NORMAL + 1)

/* A photograph or a map is kept while it has users. */
typedef struct View {
    int has_come, is_solved;
    int photo_users, map_users;
    FoveaDepthMap map;
} View;

typedef struct MvDepthContext {
    const AVClass *class;
    DepthResults results;

    char *scene_path, *output_name, *preset_name, *side_data_name, *backend_name;
    int fill, device;
    double scale;
    FoveaMultiviewParams params;

    int output, backend;
    FrameMapper mapper;
    Converter readable;
    FoveaScene *scene;
    FoveaMultiview *multiview;
    View *views;
    AVFifo *waiting; /* frames whose maps have not left yet */
    int64_t frames, unnamed_frames, out_of_range_pixels;
    int64_t first_pts;
} MvDepthContext;

/* ---- mvdepth_views.c ---- */

/* Once the solver is open. */
int ff_mvdepth_count_users(MvDepthContext *s);

/* Finds the next frame's view, which is negative if the scene has none for it, and loads it. */
int ff_mvdepth_take(MvDepthContext *s, const AVFrame *frame, int *view);

/* Whether all that its map needs has come. */
int ff_mvdepth_is_ready(const MvDepthContext *s, int view);

/* Gives a ready view's map, whose depths the caller must free. Each view is asked for once. */
int ff_mvdepth_solve(MvDepthContext *s, int view, FoveaDepthMap *map);

/* At the end of the input, an error unless all views have come. */
int ff_mvdepth_check_count(const MvDepthContext *s);

void ff_mvdepth_free_views(MvDepthContext *s);

#endif
