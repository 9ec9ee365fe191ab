/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/video.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image/plane.h"

enum {
    WHITE = 65535
};

static uint32_t scramble(uint32_t x)
{
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

uint32_t random_next(uint32_t *state)
{
    return scramble(*state += 0x9e3779b9U);
}

int random_between(uint32_t *state, int minimum, int maximum)
{
    return minimum + (int)(random_next(state) % (uint32_t)(maximum - minimum + 1));
}

/* 0 to WHITE. */
static int noise(uint32_t seed, int frame, int x, int y)
{
    return (int)(scramble(scramble(scramble(seed + frame) + x) + y) & WHITE);
}

static int scene(uint32_t seed, int frame, int x, int y)
{
    const int u = x + 3 * frame + frame * frame, v = y + frame;
    const int block = noise(seed, 0, u / 23, v / 17);
    const int ramp = abs((u * 97 + v * 61) % 32768 - 16384);
    const int grain = block % 3 ? 0 : (noise(seed, 1, u, v) - 32768) / (4 << block % 5);

    return 12000 + block / 3 + ramp + grain;
}

static int bands(uint32_t seed, int frame, int x, int y)
{
    const int u = x + 5 * frame - 40, v = y - 30, slope = 1 + (int)(seed % 7);
    const int speck = noise(seed, frame, x, y) % 23 ? 0 : noise(seed, frame, y, x) % 600 - 300;

    return 3500 + abs(((u * u / 40 + v * v / 25 + 9 * u) * slope + 36000) % 72000 - 36000) + speck;
}

static int clean(const VideoSpec *s, int frame, int x, int y)
{
    switch (s->pattern) {
    case PATTERN_NOISE:
        return noise(s->seed, frame, x, y);
    case PATTERN_BLACK_AND_WHITE_NOISE:
        return noise(s->seed, frame, x, y) & 1 ? WHITE : 0;
    case PATTERN_LINES:
        return (x + frame + 8) % 8 == 0 || (s->seed & 1 && (y + 16) % 16 == 0) ? WHITE : 0;
    case PATTERN_CHEQUER:
        return ((x >> s->seed % 5) + (y >> s->seed % 5) + frame) & 1 ? WHITE : 0;
    case PATTERN_BRIGHT:
        return WHITE - noise(s->seed, frame, x, y) / 52;
    case PATTERN_FLASH:
        return frame & 1 ? WHITE : 0;
    case PATTERN_BANDS:
        return bands(s->seed, frame, x, y);
    default:
        return scene(s->seed, frame, x, y);
    }
}

static int damaged(const VideoSpec *s, int frame, int x, int y)
{
    const int value = clean(s, frame, x, y);

    if (s->damage == DAMAGE_BLUR || s->damage == DAMAGE_SHARPEN) {
        const int around = clean(s, frame, x - 1, y) + clean(s, frame, x + 1, y) +
                           clean(s, frame, x, y - 1) + clean(s, frame, x, y + 1);
        return s->damage == DAMAGE_BLUR ? (value + around) / 5 : 2 * value - around / 4;
    }
    switch (s->damage) {
    case DAMAGE_GRAIN:
        return value + (noise(~s->seed, frame, x, y) - 32768) / 20;
    case DAMAGE_CONTRAST:
        return 32768 + (value - 32768) * 5 / 4;
    case DAMAGE_INVERT:
        return WHITE - value;
    case DAMAGE_UNRELATED:
        return clean(s, frame + 7, y, x);
    default:
        return value;
    }
}

int video_sample(const VideoSpec *spec, int frame, int x, int y)
{
    const int value = damaged(spec, frame, x, y);
    return CLAMP(value, 0, WHITE) >> (16 - spec->depth);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        abort();
    return memory;
}

/* Each plane shows the pattern with a seed of its own. */
static void fill_plane(const FoveaPicture *picture, int index, VideoSpec spec, int frame)
{
    const Plane plane = picture_plane(picture, index);

    spec.seed += 1000 * index;
    for (int y = 0; y < plane.height; y++) {
        void *row = (void *)plane_row(&plane, y);

        for (int x = 0; x < plane.width; x++) {
            if (plane.depth == 8)
                ((uint8_t *)row)[x * plane.step] = (uint8_t)video_sample(&spec, frame, x, y);
            else
                ((uint16_t *)row)[x * plane.step] = (uint16_t)video_sample(&spec, frame, x, y);
        }
    }
}

FoveaPicture picture_new(int width, int height, int depth, VideoFormat format)
{
    FoveaPicture picture = { FOVEA_PICTURE_INIT,
                             .width = width,
                             .height = height,
                             .depth = depth,
                             .layout = format.layout,
                             .log2_chroma_width = format.log2_width,
                             .log2_chroma_height = format.log2_height };

    for (int i = 0; i < (format.layout == FOVEA_LAYOUT_SEMIPLANAR ? 2 : plane_count(&picture));
         i++) {
        const Plane plane = picture_plane(&picture, i);
        const int samples =
            i && format.layout == FOVEA_LAYOUT_SEMIPLANAR ? 2 * plane.width : plane.width;

        picture.stride[i] = (ptrdiff_t)samples * sample_bytes(depth);
        picture.data[i] = allocate(plane.height, picture.stride[i]);
    }
    return picture;
}

Video video_make_as(const VideoSpec *spec, VideoFormat format)
{
    const Video video = { spec->frames, allocate(spec->frames, sizeof(FoveaPicture)) };

    for (int f = 0; f < spec->frames; f++) {
        video.pictures[f] = picture_new(spec->width, spec->height, spec->depth, format);
        for (int i = 0; i < plane_count(&video.pictures[f]); i++)
            fill_plane(&video.pictures[f], i, *spec, f);
    }
    return video;
}

Video video_make(const VideoSpec *spec)
{
    return video_make_as(spec, VIDEO_GRAY);
}

void video_set_color(const Video *video, FoveaColor color)
{
    for (int f = 0; f < video->frames; f++)
        video->pictures[f].color = color;
}

void video_free(Video *video)
{
    for (int f = 0; f < video->frames; f++)
        for (int i = 0; i < PLANES; i++)
            free((void *)video->pictures[f].data[i]);
    free(video->pictures);
}

static void stop_on_error(void *opaque, FoveaLogLevel level, const char *message)
{
    (void)opaque;
    if (level == FOVEA_LOG_ERROR) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

Run run_videos(FoveaQualityParams params, const Video *reference, const Video *distorted)
{
    const int renditions = MAX(params.renditions, 1);
    Run run = { .count = 0 };

    params.struct_size = sizeof(params);
    params.width = reference->pictures->width;
    params.height = reference->pictures->height;
    params.depth = params.depth ? params.depth : reference->pictures->depth;
    params.layout = reference->pictures->layout;
    params.log2_chroma_width = reference->pictures->log2_chroma_width;
    params.log2_chroma_height = reference->pictures->log2_chroma_height;
    params.log = stop_on_error;
    fovea_quality_open(&run.quality, &params);
    run.info = fovea_quality_info(run.quality);
    run.values = allocate((size_t)reference->frames * run.info->renditions,
                          run.info->series_count * sizeof(double));

    for (int f = 0; f < reference->frames; f++) {
        const FoveaPicture *pictures[FOVEA_MAX_RENDITIONS];
        const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT,
                                          .reference = &reference->pictures[f],
                                          .distorted = pictures };
        const FoveaQualityScores *scores = NULL;

        for (int r = 0; r < renditions; r++)
            pictures[r] = &distorted[r].pictures[f];
        if (fovea_quality_push(run.quality, &frame) != FOVEA_OK)
            abort();
        if (f == reference->frames - 1)
            fovea_quality_finish(run.quality);
        while (fovea_quality_pull(run.quality, &scores) == FOVEA_OK)
            for (int r = 0; scores->values && r < run.info->renditions; r++)
                for (int s = 0; s < run.info->series_count; s++)
                    run.values[run.count++] = scores->values[r][s];
    }
    if (run.info->frames != reference->frames)
        abort();
    return run;
}

Run run_spec_as(FoveaQualityParams params, const VideoSpec *spec, VideoFormat format)
{
    VideoSpec undamaged = *spec;

    undamaged.damage = DAMAGE_NONE;
    params.renditions = 1;
    Video reference = video_make_as(&undamaged, format), distorted = video_make_as(spec, format);
    const Run run = run_videos(params, &reference, &distorted);
    video_free(&reference);
    video_free(&distorted);
    return run;
}

Run run_spec(FoveaQualityParams params, const VideoSpec *spec)
{
    return run_spec_as(params, spec, VIDEO_GRAY);
}

double run_value(const Run *run, int frame, int rendition, const char *series)
{
    for (int s = 0; s < run->info->series_count; s++)
        if (!strcmp(run->info->series[s], series))
            return run
                ->values[(frame * run->info->renditions + rendition) * run->info->series_count + s];
    return NAN;
}

void run_free(Run *run)
{
    fovea_quality_close(&run->quality);
    free(run->values);
}
