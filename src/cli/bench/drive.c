/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/drive.h"

#include <stdlib.h>
#include <unistd.h>

#include <libavutil/intreadwrite.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/path.h"
#include "cli/media/decoder.h"
#include "cli/synthetic/lidar_rig.h"

/* The rendered drive is the size of eight KITTI frames. */
enum {
    FRAMES = 8,
    WIDTH = 1242,
    HEIGHT = 375,
    POINTS_PER_BEAM = 1000
};

enum {
    UNITS_PER_METRE = 256 /* in a 16-bit depth map */
};

static int convert_depths(FoveaLidarCalibration *c, RigFrame *rig_frame, const AVFrame *frame,
                          const char *path)
{
    c->width = c->width ? c->width : frame->width;
    c->height = c->height ? c->height : frame->height;
    if (frame->format != AV_PIX_FMT_GRAY16BE || frame->width != c->width ||
        frame->height != c->height)
        return cli_fail("'%s' is not a 16-bit gray picture of %dx%d", path, c->width, c->height);
    if (!(rig_frame->depths = calloc((size_t)c->width * c->height, sizeof(float))))
        return cli_fail("out of memory");
    for (int y = 0; y < c->height; y++) {
        const uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];

        for (int x = 0; x < c->width; x++)
            rig_frame->depths[y * c->width + x] = (float)AV_RB16(row + 2 * x) / UNITS_PER_METRE;
    }
    return 0;
}

static int read_depths(Drive *drive, RigFrame *rig_frame, const char *path)
{
    VideoDecoder decoder = { path, "depth map", .is_picture = 1, .refuses_damage = 1 };
    int status = decoder_open(&decoder);

    if (!status)
        status = convert_depths(&drive->calibration, rig_frame, decoder.first, path);
    decoder_close(&decoder);
    return status;
}

static int read_drive(Drive *drive, const char *folder)
{
    drive->calibration = (FoveaLidarCalibration){ FOVEA_LIDAR_CALIBRATION_INIT, .kitti_camera = 2 };
    if (fovea_lidar_read_calibration(&drive->calibration, path_of(folder, "calib.txt").text,
                                     cli_log, NULL) < 0)
        return EXIT_BAD_INPUT;
    for (int i = 0; i < COUNT_OF(drive->frames); i++) {
        const Path depths = path_of(folder, "depth/%06d.png", i);

        if (i && access(depths.text, F_OK))
            break;
        drive->count++;
        if (read_depths(drive, &drive->frames[i], depths.text) ||
            fovea_cloud_read(&drive->frames[i].scan, path_of(folder, "velodyne/%06d.bin", i).text,
                             cli_log, NULL) < 0)
            return EXIT_BAD_INPUT;
    }
    return 0;
}

int drive_load(Drive *drive, const char *folder)
{
    if (folder)
        return read_drive(drive, folder);
    drive->calibration = rig_calibration(FOVEA_CAMERA_PINHOLE, WIDTH, HEIGHT);
    for (int i = 0; i < FRAMES; i++) {
        drive->count++;
        if (!rig_render(&drive->frames[i], &drive->calibration, i + 1, POINTS_PER_BEAM))
            return cli_fail("out of memory");
    }
    return 0;
}

void drive_free(Drive *drive)
{
    for (int i = 0; i < drive->count; i++)
        rig_free(&drive->frames[i]);
}
