/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the LiDAR's poses and its fit. The score is the mutual information. */
#include <stdlib.h>
#include <unistd.h>

#include <libavutil/intreadwrite.h>

#include "base/geometry.h"
#include "cli/bench/bench.h"
#include "cli/media/decoder.h"

/* The rendered drive is like eight of KITTI's frames. */
enum {
    FRAMES = 8,
    WIDTH = 1242,
    HEIGHT = 375,
    POINTS_A_BEAM = 1000,
    POSES = 48,
    WORDS_A_METRE = 256
};

/* ---- The frames ---- */

static int read_depths(Drive *d, RigFrame *f, const char *path)
{
    FoveaLidarCalibration *c = &d->calibration;
    VideoDecoder reader = { path, "depth map", .is_picture = 1, .refuses_damage = 1 };
    int status = decoder_open(&reader);
    const AVFrame *frame = reader.first;

    if (status) {
        decoder_close(&reader);
        return status;
    }
    c->width = c->width ? c->width : frame->width;
    c->height = c->height ? c->height : frame->height;
    if ((frame->format != AV_PIX_FMT_GRAY16BE || frame->width != c->width ||
         frame->height != c->height))
        status = cli_fail("'%s' is not a 16-bit gray picture of %dx%d", path, c->width, c->height);
    if (!status && !(f->depths = calloc((size_t)c->width * c->height, sizeof(float))))
        status = cli_fail("out of memory");
    for (int at = 0; f->depths && at < c->width * c->height; at++)
        f->depths[at] = (float)AV_RB16(frame->data[0] + at / c->width * frame->linesize[0] +
                                       at % c->width * 2) /
                        WORDS_A_METRE;
    decoder_close(&reader);
    return status;
}

static int read_drive(Drive *d, const char *folder)
{
    d->calibration = (FoveaLidarCalibration){ FOVEA_LIDAR_CALIBRATION_INIT, .kitti_camera = 2 };
    if (fovea_lidar_read_calibration(&d->calibration, path_of(folder, "calib.txt").text, cli_log,
                                     NULL) < 0)
        return EXIT_BAD_INPUT;
    for (int i = 0; i < COUNT_OF(d->frames); i++) {
        const Path depths = path_of(folder, "depth/%06d.png", i);

        if (i && access(depths.text, F_OK))
            break;
        d->count++;
        if (read_depths(d, &d->frames[i], depths.text) ||
            fovea_cloud_read(&d->frames[i].scan, path_of(folder, "velodyne/%06d.bin", i).text,
                             cli_log, NULL) < 0)
            return EXIT_BAD_INPUT;
    }
    return 0;
}

int drive_load(Drive *d, const char *folder)
{
    if (folder)
        return read_drive(d, folder);
    d->calibration = rig_calibration(FOVEA_CAMERA_PINHOLE, WIDTH, HEIGHT);
    for (d->count = 1;
         rig_render(&d->frames[d->count - 1], &d->calibration, d->count, POINTS_A_BEAM); d->count++)
        if (d->count == FRAMES)
            return 0;
    return cli_fail("out of memory");
}

void drive_free(Drive *d)
{
    for (int i = 0; i < d->count; i++)
        rig_free(&d->frames[i]);
}

/* ---- The cells ---- */

static int take_frames(FoveaLidar *lidar, const Drive *d, int *slots)
{
    int status = FOVEA_OK;

    for (int i = 0; i < d->count && status == FOVEA_OK; i++) {
        slots[i] = i;
        status = fovea_lidar_set_frame(lidar, i, d->frames[i].depths,
                                       d->calibration.width * (ptrdiff_t)sizeof(float),
                                       &d->frames[i].scan);
    }
    return status;
}

/* They lie within a degree of the true one, which is scored first and not timed. */
static void time_poses(FoveaLidar *lidar, const Drive *d, Timing *timing)
{
    const FoveaLidarScore *score = NULL;
    int slots[FOVEA_LIDAR_SLOTS];
    double points = 0;

    if (take_frames(lidar, d, slots) < 0 ||
        fovea_lidar_score(lidar, slots, d->count, NULL, &score) < 0)
        return;
    timing->score = score->frames ? score->mi : 0;
    const double start = bench_now_ms();

    for (int i = 0; i < POSES && !*timing->reason; i++) {
        const FoveaPose pose = pose_offset(
            d->calibration.pose, (const double[FOVEA_POSE_AXES]){ sin(i) / 2, cos(i) / 2 }, 0);

        fovea_lidar_score(lidar, slots, d->count, &pose, &score);
    }
    for (int i = 0; i < d->count; i++)
        points += d->frames[i].scan.count;
    timing->ms = (bench_now_ms() - start) / POSES / (points * 1e-6);
}

static void time_fit(FoveaLidar *lidar, const Drive *d, Timing *timing)
{
    const double start = bench_now_ms();
    const FoveaLidarFit *fit = NULL;
    int slots[FOVEA_LIDAR_SLOTS];

    if (take_frames(lidar, d, slots) < 0 ||
        fovea_lidar_solve(lidar, slots, d->count, d->count / 5, &fit) < 0)
        return;
    timing->ms = bench_now_ms() - start;
    timing->score = fit->fitted[1].mi;
    if (fit->status != FOVEA_FIT_IMPROVED)
        snprintf(timing->reason, REASON_SIZE, "the fit's status is %s",
                 fovea_fit_status_name(fit->status));
}

void time_lidar(Runner *r)
{
    static const double askew[FOVEA_POSE_AXES] = {
        6, -7, 4, 0.15, -0.15, 0.13
    }; /* 10 degrees, 0.25 m */
    const Cell *cell = r->cell;
    FoveaLidarCalibration calibration = cell->drive->calibration;
    const FoveaLidarParams params = {
        FOVEA_LIDAR_PARAMS_INIT,  .calibration = &calibration, .threads = cell->threads,
        .cpu = cell->place.level, .device = &r->device.fovea,  .log = runner_keep_error,
        .log_opaque = r->timing,
    };
    FoveaLidar *lidar = NULL;

    if (cell->workload->is_fit)
        calibration.pose = pose_offset(calibration.pose, askew, 0);
    if (fovea_lidar_open(&lidar, &params) < 0)
        return;
    const char *device = fovea_lidar_info(lidar)->device;

    snprintf(r->timing->device, sizeof(r->timing->device), "%s", device ? device : "");
    (cell->workload->is_fit ? time_fit : time_poses)(lidar, cell->drive, r->timing);
    fovea_lidar_close(&lidar);
}
