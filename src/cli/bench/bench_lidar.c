/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times LiDAR pose scoring and fitting. The score is the mutual information. */
#include <stdio.h>

#include "base/geometry.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/cell.h"
#include "cli/bench/drive.h"
#include "cli/bench/timed_run.h"

enum {
    POSES = 48
};

static int set_frames(FoveaLidar *lidar, const Drive *drive, int *slots)
{
    for (int i = 0; i < drive->count; i++) {
        const int status = fovea_lidar_set_frame(
            lidar, i, drive->frames[i].depths, drive->calibration.width * (ptrdiff_t)sizeof(float),
            &drive->frames[i].scan);

        if (status < 0)
            return status;
        slots[i] = i;
    }
    return FOVEA_OK;
}

/* The timed poses lie within a degree of the true pose, which is scored first and not timed. */
static void time_poses(FoveaLidar *lidar, const Drive *drive, Timing *timing)
{
    const FoveaLidarScore *score = NULL;
    int slots[FOVEA_LIDAR_SLOTS];
    double points = 0;

    if (set_frames(lidar, drive, slots) < 0 ||
        fovea_lidar_score(lidar, slots, drive->count, NULL, &score) < 0)
        return;
    timing->score = score->frames ? score->mi : 0;
    const double start = bench_now_ms();

    for (int i = 0; i < POSES && !*timing->reason; i++) {
        const FoveaPose pose = pose_offset(
            drive->calibration.pose, (const double[FOVEA_POSE_AXES]){ sin(i) / 2, cos(i) / 2 }, 0);

        fovea_lidar_score(lidar, slots, drive->count, &pose, &score);
    }
    for (int i = 0; i < drive->count; i++)
        points += drive->frames[i].scan.count;
    timing->ms = (bench_now_ms() - start) / POSES / (points * 1e-6);
}

static void time_fit(FoveaLidar *lidar, const Drive *drive, Timing *timing)
{
    const double start = bench_now_ms();
    const FoveaLidarFit *fit = NULL;
    int slots[FOVEA_LIDAR_SLOTS];

    if (set_frames(lidar, drive, slots) < 0 ||
        fovea_lidar_solve(lidar, slots, drive->count, drive->count / 5, &fit) < 0)
        return;
    timing->ms = bench_now_ms() - start;
    timing->score = fit->fitted[1].mi;
    if (fit->status != FOVEA_FIT_IMPROVED)
        snprintf(timing->reason, REASON_SIZE, "the fit's status is %s",
                 fovea_fit_status_name(fit->status));
}

void time_lidar(TimedRun *run)
{
    /* The fit starts 10 degrees and 0.25 m from the true pose. */
    static const double start_error[FOVEA_POSE_AXES] = { 6, -7, 4, 0.15, -0.15, 0.13 };
    const Cell *cell = run->cell;
    FoveaLidarCalibration calibration = cell->drive->calibration;
    const FoveaLidarParams params = {
        FOVEA_LIDAR_PARAMS_INIT,   .calibration = &calibration,  .threads = cell->threads,
        .cpu = cell->place.level,  .device = &run->device.fovea, .log = timing_log_callback,
        .log_opaque = run->timing,
    };
    FoveaLidar *lidar = NULL;

    if (cell->workload->is_fit)
        calibration.pose = pose_offset(calibration.pose, start_error, 0);
    if (fovea_lidar_open(&lidar, &params) < 0)
        return;
    const char *device = fovea_lidar_info(lidar)->device;

    snprintf(run->timing->device, sizeof(run->timing->device), "%s", device ? device : "");
    (cell->workload->is_fit ? time_fit : time_poses)(lidar, cell->drive, run->timing);
    fovea_lidar_close(&lidar);
}
