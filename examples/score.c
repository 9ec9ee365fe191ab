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

/* Fovea reads pixels in place, so a frame's buffer is free only once its scores are out. */
static int print_ready_scores(FoveaQuality *quality)
{
    const int vmaf = fovea_quality_info(quality)->model_series[0];
    const FoveaQualityScores *scores;
    int status;

    while ((status = fovea_quality_pull(quality, &scores)) == FOVEA_OK)
        printf("frame %lld: %f\n", (long long)scores->frame, scores->values[0][vmaf]);
    return status < 0 ? status : FOVEA_OK;
}

static int score(FoveaQuality *quality, FILE *source, FILE *encode)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const size_t size = (size_t)info->width * info->height;
    /* No more frames than queue_size are ever in use, so that many buffers can take turns. */
    unsigned char *buffers = malloc(2 * size * info->queue_size);
    int status = buffers ? FOVEA_OK : FOVEA_ERROR_MEMORY;

    for (size_t n = 0; status == FOVEA_OK; n++) {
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
        status = fovea_quality_push(quality, &frame);
        if (status == FOVEA_OK)
            status = print_ready_scores(quality);
    }

    fovea_quality_finish(quality);
    if (status == FOVEA_OK)
        status = print_ready_scores(quality);

    double mean;
    if (status == FOVEA_OK)
        status = fovea_quality_pool(quality, 0, info->model_series[0], FOVEA_POOL_MEAN, &mean);
    if (status == FOVEA_OK)
        printf("mean: %f\n", mean);

    fovea_quality_close(&quality); /* before the pixels go */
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
    FoveaQuality *quality;
    int status = FOVEA_ERROR_IO;

    if (!encode)
        perror(source ? argv[4] : argv[3]);
    else if ((status = fovea_quality_open(&quality, &params)) == FOVEA_OK)
        status = score(quality, source, encode);
    if (source)
        fclose(source);
    if (encode)
        fclose(encode);
    return status == FOVEA_OK ? 0 : 1;
}
