/* Writes the scene as raw video: the left and the right view side by side, or the left view's
 * disparities. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/scene.h"

#define FRAME_RATE 25.0

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("Usage: render rgb24|grayf32 WIDTH HEIGHT FRAMES GREATEST_DISPARITY\n", stderr);
        return 2;
    }
    const int is_truth = !strcmp(argv[1], "grayf32"), frames = (int)strtol(argv[4], NULL, 10);
    SceneCamera camera = { .width = (int)strtol(argv[2], NULL, 10),
                           .height = (int)strtol(argv[3], NULL, 10) };
    const double baseline = scene_baseline(camera.width, strtod(argv[5], NULL));

    for (int row = 0; row < frames * camera.height; row++) {
        const int frame = row / camera.height;

        for (int x = 0; x < (is_truth ? 1 : 2) * camera.width; x++) {
            camera.time = frame / FRAME_RATE;
            camera.position[0] = x < camera.width ? 0 : baseline;
            const ScenePoint point = scene_point(&camera, x % camera.width, row % camera.height);
            const float disparity = (float)(scene_focal(camera.width) * baseline / point.depth);

            fwrite(is_truth ? (const void *)&disparity : point.rgb,
                   is_truth ? sizeof(disparity) : sizeof(point.rgb), 1, stdout);
        }
    }
    return fclose(stdout) != 0;
}
