/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Prints the VMAF of each frame of two raw 8-bit gray videos, and their mean.
 *
 *     cc score.c $(pkg-config --cflags --libs fovea) -o score
 *     ./score WIDTH HEIGHT source.gray encode.gray
 */
#include <stdio.h>
#include <stdlib.h>

#include <fovea/fovea.h>

static void print_message(void *opaque, FoveaLogLevel level, const char *message)
{
    (void)opaque;
    fprintf(stderr, "%s%s\n", level == FOVEA_LOG_ERROR ? "error: " : "", message);
}

/* Fovea reads pixels in place, so a frame's buffer is free only once its scores are pulled. */
static int print_ready_scores(FoveaQuality *quality)
{
    const int vmaf = fovea_quality_info(quality)->model_series[0];
    const FoveaQualityScores *scores;
    int status;

    while ((status = fovea_quality_pull(quality, &scores)) == FOVEA_OK)
        printf("frame %lld: %f\n", (long long)scores->frame, scores->values[0][vmaf]);
    return status < 0 ? status : FOVEA_OK;
}

/* `buffers` has space for queue_size pairs of frames, the most that are ever in use at once. */
static int score_frames(FoveaQuality *quality, FILE *source, FILE *encode, unsigned char *buffers)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const size_t size = (size_t)info->width * info->height;
    double mean;
    int status;

    for (size_t n = 0;; n++) {
        unsigned char *pixels = buffers + 2 * size * (n % info->queue_size);
        const FoveaPicture reference = {
            FOVEA_PICTURE_INIT, .width = info->width, .height = info->height,
            .depth = 8,         .data = { pixels },   .stride = { info->width },
        };
        FoveaPicture distorted = reference;
        const FoveaPicture *renditions[] = { &distorted };
        const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = &reference,
                                          .distorted = renditions };

        distorted.data[0] = pixels + size;
        if (fread(pixels, size, 1, source) != 1 || fread(pixels + size, size, 1, encode) != 1)
            break;
        if ((status = fovea_quality_push(quality, &frame)) < 0)
            return status;
        if ((status = print_ready_scores(quality)) < 0)
            return status;
    }

    fovea_quality_finish(quality);
    if ((status = print_ready_scores(quality)) < 0)
        return status;
    status = fovea_quality_pool(quality, 0, info->model_series[0], FOVEA_POOL_MEAN, &mean);
    if (status < 0)
        return status;
    printf("mean: %f\n", mean);
    return FOVEA_OK;
}

static int score(const FoveaQualityParams *params, FILE *source, FILE *encode)
{
    FoveaQuality *quality;
    int status = fovea_quality_open(&quality, params);

    if (status < 0)
        return status;
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    unsigned char *buffers = malloc((size_t)2 * info->width * info->height * info->queue_size);

    status = buffers ? score_frames(quality, source, encode, buffers) : FOVEA_ERROR_MEMORY;
    fovea_quality_close(&quality); /* first, since its threads may still be reading pixels */
    free(buffers);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "Usage: %s WIDTH HEIGHT SOURCE ENCODE\n", argv[0]);
        return 2;
    }
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = (int)strtol(argv[1], NULL, 10),
        .height = (int)strtol(argv[2], NULL, 10),
        .depth = 8,
        .log = print_message,
    };
    FILE *source = fopen(argv[3], "rb");
    FILE *encode = source ? fopen(argv[4], "rb") : NULL;
    int status = FOVEA_ERROR_IO;

    if (!encode)
        perror(source ? argv[4] : argv[3]);
    else
        status = score(&params, source, encode);
    if (source)
        fclose(source);
    if (encode)
        fclose(encode);
    return status == FOVEA_OK ? 0 : 1;
}
