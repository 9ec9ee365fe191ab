/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Prints every score of two raw YUV videos in full, so that CPU levels, thread counts and
 * architectures can be compared bit for bit.
 *
 *     score_raw [-n] [-e FRAMES] [-t TRANSFER] CPU THREADS WIDTH HEIGHT DEPTH 420|444 SOURCE ENCODE
 * METRICS [MODEL]...
 *
 * -n disables skipping. -e scores that many edited copies of the first frames: see screen.h.
 * -t tags the videos with that code of H.273.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "image/plane.h"
#include "support/screen.h"
#include "support/video.h"

enum {
    MAX_FRAMES = 1000,
    FIRST_MODEL = 10, /* among the arguments */
};

static int read_picture(const FoveaPicture *picture, FILE *file)
{
    int whole = 1;

    for (int i = 0; i < PLANES; i++)
        whole &= fread((void *)picture->data[i],
                       picture->stride[i] * picture_plane(picture, i).height, 1, file) == 1;
    return whole;
}

static Video read_video(const char *path, int width, int height, int depth, VideoFormat format)
{
    Video video = { 0, calloc(MAX_FRAMES, sizeof(FoveaPicture)) };
    FILE *file = fopen(path, "rb");

    while (file && video.pictures && video.frames < MAX_FRAMES && ungetc(getc(file), file) != EOF) {
        video.pictures[video.frames] = picture_new(width, height, depth, format);
        if (!read_picture(&video.pictures[video.frames++], file)) {
            fprintf(stderr, "%s: the last frame is cut short\n", path);
            exit(1);
        }
    }
    if (!video.frames) {
        fprintf(stderr, "%s: no frames\n", path);
        exit(1);
    }
    fclose(file);
    return video;
}

static void replace_by_edits(Video *reference, Video *distorted, int frames)
{
    Video edited[2];

    screen_make(edited, (Video[]){ *reference, *distorted }, 2, frames, 1);
    video_free(reference);
    video_free(distorted);
    *reference = edited[0];
    *distorted = edited[1];
}

int main(int argc, char **argv)
{
    const char *models[FOVEA_MAX_MODELS + 1] = { NULL };
    FoveaQualityParams params = { .models = NULL };
    int numbers[5], edited_frames = 0;

    for (int option; (option = getopt(argc, argv, "ne:t:")) != -1;) {
        if (option == '?')
            return 2;
        params.disable_skipping |= option == 'n';
        if (option == 't')
            params.transfer = (int)strtol(optarg, NULL, 10);
        if (option == 'e')
            edited_frames = (int)strtol(optarg, NULL, 10);
    }
    argc -= optind - 1;
    argv += optind - 1;
    params.models = argc > FIRST_MODEL ? models : NULL;
    if (argc < FIRST_MODEL || argc > FIRST_MODEL + FOVEA_MAX_MODELS)
        return 2;
    while (fovea_cpu_name(params.cpu) && strcmp(fovea_cpu_name(params.cpu), argv[1]) != 0)
        params.cpu++;
    for (int i = 0; i < 5; i++)
        numbers[i] = (int)strtol(argv[2 + i], NULL, 10);
    params.threads = numbers[0];
    params.metrics = argv[9];
    for (int i = FIRST_MODEL; i < argc; i++)
        models[i - FIRST_MODEL] = argv[i];

    const VideoFormat format = numbers[4] == 444 ? VIDEO_444 : VIDEO_420;
    Video reference = read_video(argv[7], numbers[1], numbers[2], numbers[3], format);
    Video distorted = read_video(argv[8], numbers[1], numbers[2], numbers[3], format);
    Run run = { .count = 0 };
    if (edited_frames > 0)
        replace_by_edits(&reference, &distorted, edited_frames);
    video_set_color(&reference, (FoveaColor){ .transfer = params.transfer });
    video_set_color(&distorted, (FoveaColor){ .transfer = params.transfer });
    if (reference.frames == distorted.frames)
        run = run_videos(params, &reference, &distorted);
    for (size_t i = 0; i < run.count; i++)
        printf("%s %a\n", run.info->series[i % run.info->series_count], run.values[i]);
    run_free(&run);
    video_free(&reference);
    video_free(&distorted);
    return !run.count;
}
