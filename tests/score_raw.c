/*
 * Prints every score of two raw gray videos in full, so that CPU levels, thread counts and
 * architectures can be compared bit for bit.
 *
 *     score_raw CPU THREADS WIDTH HEIGHT DEPTH SOURCE ENCODE
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/video.h"

enum {
    MAX_FRAMES = 1000
};

static Video read_video(const char *path, int width, int height, int depth)
{
    const ptrdiff_t stride = (ptrdiff_t)width * (depth > 8 ? 2 : 1);
    Video video = { 0, calloc(MAX_FRAMES, sizeof(FoveaPicture)) };
    FILE *file = fopen(path, "rb");

    while (file && video.pictures && video.frames < MAX_FRAMES) {
        void *data = calloc(height, stride);
        if (!data || fread(data, stride * height, 1, file) != 1) {
            free(data);
            break;
        }
        video.pictures[video.frames++] =
            (FoveaPicture){ FOVEA_PICTURE_INIT, .width = width,   .height = height,
                            .depth = depth,     .data = { data }, .stride = { stride } };
    }
    if (!video.frames) {
        fprintf(stderr, "%s: no frames\n", path);
        exit(1);
    }
    fclose(file);
    return video;
}

int main(int argc, char **argv)
{
    static const char *const models[] = { "vmaf_v0.6.1", "vmaf_v0.6.1neg", NULL };
    FoveaQualityParams params = { .metrics = "vmaf+adm", .models = models };
    int numbers[4];

    if (argc != 8)
        return 2;
    while (fovea_cpu_name(params.cpu) && strcmp(fovea_cpu_name(params.cpu), argv[1]) != 0)
        params.cpu++;
    for (int i = 0; i < 4; i++)
        numbers[i] = (int)strtol(argv[2 + i], NULL, 10);
    params.threads = numbers[0];

    Video reference = read_video(argv[6], numbers[1], numbers[2], numbers[3]);
    Video distorted = read_video(argv[7], numbers[1], numbers[2], numbers[3]);
    Run run = { .count = 0 };
    if (reference.frames == distorted.frames)
        run = run_videos(params, &reference, &distorted);
    for (size_t i = 0; i < run.count; i++)
        printf("%s %a\n", run.info->series[i % run.info->series_count], run.values[i]);
    run_free(&run);
    video_free(&reference);
    video_free(&distorted);
    return !run.count;
}
