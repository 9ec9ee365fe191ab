/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the lidarcalib filter. */
#ifndef AVFILTER_FOVEA_DEPTH_LIDARCALIB_H
#define AVFILTER_FOVEA_DEPTH_LIDARCALIB_H

#include "libavutil/bprint.h"

#include "depth_results.h"

#define MODE_NAMES "score,monitor,solve"

typedef enum Mode {
    MODE_SCORE,
    MODE_MONITOR,
    MODE_SOLVE
} Mode;

/* The value "auto" of the option `objective`, until the input is known. */
#define OBJECTIVE_AUTO (FOVEA_OBJECTIVE_RELATIVE + 1)

#define DEFAULT_KITTI_CAMERA 2

#define MAX_KEPT (FOVEA_LIDAR_SLOTS - 1) /* one slot is reserved for the incoming frame */

typedef struct LidarCalibContext {
    FilterBase base;
    DepthResults results;

    char *scans, *calib, *pose_text, *holdout_name, *mode_name, *objective_name;
    int overlay, photo, start_number, window, max_frames;
    double depth_scale, max_drift;
    FoveaLidarCalibration calibration;
    FoveaLidarParams params;

    Mode mode;
    int holdout;
    char *result_path; /* with mode=solve, log_path names the file for the pose */
    FoveaOutput *result;
    FoveaLidar *lidar;
    float *depths;
    char **scan_paths; /* from a folder or a glob; otherwise NULL */
    int nb_scans;
    int photo_status;
    int64_t first_pts, alarms;
    int64_t skipped; /* frames that could not be measured */
    FoveaFrameRange skipped_frames;
    int is_pose_checked;

    /*
     * The first `nb_kept` slots hold the frames of the monitor's window or of the fit, oldest
     * first. The next slot is for the incoming frame.
     */
    int slots[FOVEA_LIDAR_SLOTS], nb_kept;
    int64_t spacing; /* the fit keeps one frame in this many */
} LidarCalibContext;

/* ---- lidarcalib_input.c ---- */

/* These two log and return an error unless a pixel format, or the input link, is depth. The second
 * also resolves objective=auto. */
int ff_lidarcalib_check_format(AVFilterContext *ctx, enum AVPixelFormat format);
int ff_lidarcalib_check_input(AVFilterContext *ctx);

/* Reads the option `calib`. The option `pose`, if set, replaces the file's pose. */
int ff_lidarcalib_read_calibration(AVFilterContext *ctx);

/* ---- lidarcalib_scans.c ---- */

/* Lists the scans, if the option `scans` is a folder or a glob. */
int ff_lidarcalib_list_scans(AVFilterContext *ctx);
void ff_lidarcalib_free_scans(LidarCalibContext *s);

/* Reads the scan of the current frame. */
int ff_lidarcalib_read_scan(LidarCalibContext *s, FoveaCloud *scan);

/* ---- lidarcalib_frames.c ---- */

/* Loads a frame and its scan into the next slot, and scores them. */
int ff_lidarcalib_load(LidarCalibContext *s, const AVFrame *frame, FoveaLidarScore *score);

/* Keeps the last loaded frame if the mode needs it, and drops older frames to make room. */
void ff_lidarcalib_keep(LidarCalibContext *s);

/* ---- lidarcalib_fit.c ---- */

/* Formats a pose in the syntax of the option `pose`. */
void ff_lidarcalib_print_pose(AVBPrint *line, const FoveaPose *pose);

/* Fits the pose to the kept frames, prints it and writes the result file. */
int ff_lidarcalib_fit(LidarCalibContext *s);

#endif
