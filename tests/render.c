/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the scene as raw video: stereo pairs side by side, a row of views, their true maps, or a
 * rig's depths. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/synthetic/lidar_rig.h"
#include "cli/synthetic/room.h"

#define FRAME_RATE 25.0

static const char usage[] =
    "Usage: render rgb24|grayf32 WIDTH HEIGHT FRAMES GREATEST_DISPARITY\n"
    "       render rgb24|grayf32 WIDTH HEIGHT <CAMERAS\n"
    "       render rig WIDTH HEIGHT FRAMES\n"
    "The first gives pairs or disparities. The second gives views or depths, for\n"
    "lines of 'x y z yaw radial_distortion'. The third gives depths, and writes calib.txt\n"
    "and the scans 0.bin, 1.bin and so on.\n";

/* A true value is factor / depth, or with no factor the depth. */
static void write_row(const SceneCamera *camera, int y, int is_truth, double factor)
{
    for (int x = 0; x < camera->width; x++) {
        const ScenePoint point = scene_point(camera, x, y);
        const float truth = (float)(factor > 0 ? factor / point.depth : point.depth);

        fwrite(is_truth ? (const void *)&truth : point.rgb,
               is_truth ? sizeof(truth) : sizeof(point.rgb), 1, stdout);
    }
}

static void write_pairs(SceneCamera camera, int is_truth, int frames, double disparity)
{
    const double baseline = scene_baseline(camera.width, disparity);

    for (int frame = 0; frame < frames; frame++) {
        camera.time = frame / FRAME_RATE;
        for (int y = 0; y < camera.height; y++) {
            for (int view = 0; view < (is_truth ? 1 : 2); view++) {
                camera.position[0] = view * baseline;
                write_row(&camera, y, is_truth, scene_focal(camera.width) * baseline);
            }
        }
    }
}

static void write_views(SceneCamera c, int is_truth)
{
    while (scanf("%lf %lf %lf %lf %lf", c.position, c.position + 1, c.position + 2, &c.yaw,
                 &c.radial) == 5)
        for (int y = 0; y < c.height; y++)
            write_row(&c, y, is_truth, 0);
}

static int write_calibration(const FoveaLidarCalibration *c)
{
    FILE *file = fopen("calib.txt", "w");

    if (!file)
        return 1;
    fprintf(file, "P2: %.9g 0 %.9g 0 0 %.9g %.9g 0 0 0 1 0\nTr:", c->fx, c->cx, c->fy, c->cy);
    for (int i = 0; i < 12; i++)
        fprintf(file, " %.9g",
                i % 4 < 3 ? c->pose.rotation[i / 4][i % 4] : c->pose.translation[i / 4]);
    fputs("\n", file);
    return fclose(file) != 0;
}

static int write_rig(int width, int height, int frames)
{
    const FoveaLidarCalibration c = rig_calibration(FOVEA_CAMERA_PINHOLE, width, height);
    int failed = write_calibration(&c);

    for (int i = 0; i < frames && !failed; i++) {
        char name[32];
        RigFrame frame;

        snprintf(name, sizeof(name), "%d.bin", i);
        FILE *file = rig_render(&frame, &c, i, width / 2) ? fopen(name, "wb") : NULL;

        for (int p = 0; file && p < frame.scan.count; p++) {
            const float *point = frame.scan.points[p];

            fwrite((const float[]){ point[0], point[1], point[2], 0.5F }, sizeof(float), 4, file);
        }
        failed =
            !file || fclose(file) || !fwrite(frame.depths, sizeof(float) * width, height, stdout);
        rig_free(&frame);
    }
    return failed;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 6) {
        fputs(usage, stderr);
        return 2;
    }
    const int is_truth = !strcmp(argv[1], "grayf32");
    const SceneCamera camera = { .width = (int)strtol(argv[2], NULL, 10),
                                 .height = (int)strtol(argv[3], NULL, 10) };

    if (argc == 5)
        return write_rig(camera.width, camera.height, (int)strtol(argv[4], NULL, 10)) ||
               fclose(stdout);
    if (argc == 6)
        write_pairs(camera, is_truth, (int)strtol(argv[4], NULL, 10), strtod(argv[5], NULL));
    else
        write_views(camera, is_truth);
    return fclose(stdout) != 0;
}
