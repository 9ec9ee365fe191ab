/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the lidarcalib filter share. */
#ifndef AVFILTER_FOVEA_DEPTH_LIDARCALIB_H
#define AVFILTER_FOVEA_DEPTH_LIDARCALIB_H

#include "libavutil/bprint.h"

#include "../common/frame_mapper.h"
#include "depth_results.h"

#define MODE_NAMES "score,monitor,solve"

typedef enum Mode {
    MODE_SCORE,
    MODE_MONITOR,
    MODE_SOLVE
} Mode;

#define MAX_KEPT (FOVEA_LIDAR_SLOTS - 1) /* one slot is for the frame that comes */

typedef struct LidarCalibContext {
    const AVClass *class;
    DepthResults results;

    char *scans, *calib, *pose_words, *holdout_name, *result_path;
    FoveaOutput *result; /* of mode=solve */
    char *mode_name, *objective_name, *side_data_name, *backend_name;
    int overlay, start_number, window, max_frames, device;
    double depth_scale, max_drift;
    FoveaLidarCalibration calibration;
    FoveaLidarParams params;

    Mode mode;
    int holdout, backend;
    FrameMapper mapper;
    FoveaLidar *lidar;
    float *depths;
    int64_t first_pts, skipped, alarms, first_alarm;
    FoveaFrameRange skipped_frames;
    int is_pose_checked;

    /* The first `kept` are of the window or the fit, oldest first. The next is for a new frame. */
    int slots[FOVEA_LIDAR_SLOTS], kept;
    int64_t spacing; /* of the fit's frames */
} LidarCalibContext;

/* ---- lidarcalib_frames.c ---- */

int ff_lidarcalib_check_input(AVFilterContext *ctx);

/* Puts a frame and its scan into the next slot, and scores them. */
int ff_lidarcalib_take(LidarCalibContext *s, const AVFrame *frame, FoveaLidarScore *score);

/* Keeps the frame that was taken last, if the mode has a use for it, and perhaps drops others. */
void ff_lidarcalib_keep(LidarCalibContext *s);

/* ---- lidarcalib_fit.c ---- */

/* As the option `pose` takes it. */
void ff_lidarcalib_print_pose(AVBPrint *line, const FoveaPose *pose);

/* Fits the frames that were kept, and reports. */
int ff_lidarcalib_fit(LidarCalibContext *s);

#endif
