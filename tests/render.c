/* Writes the scene as raw video: a stereo pair side by side, or a row of views; or their true maps.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/scene.h"

#define FRAME_RATE 25.0

static const char usage[] =
    "Usage: render rgb24|grayf32 WIDTH HEIGHT FRAMES GREATEST_DISPARITY\n"
    "       render rgb24|grayf32 WIDTH HEIGHT <CAMERAS\n"
    "The first gives pairs or disparities. The second gives views or depths, for\n"
    "lines of 'x y z yaw radial_distortion'.\n";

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

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 6) {
        fputs(usage, stderr);
        return 2;
    }
    const int is_truth = !strcmp(argv[1], "grayf32");
    const SceneCamera camera = { .width = (int)strtol(argv[2], NULL, 10),
                                 .height = (int)strtol(argv[3], NULL, 10) };

    if (argc == 6)
        write_pairs(camera, is_truth, (int)strtol(argv[4], NULL, 10), strtod(argv[5], NULL));
    else
        write_views(camera, is_truth);
    return fclose(stdout) != 0;
}
