/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up videos for the tests. Only integer arithmetic goes into them, so all machines agree. */
#ifndef FOVEA_TESTS_VIDEO_H
#define FOVEA_TESTS_VIDEO_H

#include <stdint.h>

#include <fovea/fovea.h>

typedef enum Pattern {
    PATTERN_SCENE, /* moving ramps and blocks, some flat and some grainy */
    PATTERN_NOISE,
    PATTERN_BLACK_AND_WHITE_NOISE,
    PATTERN_LINES, /* one sample wide, white on black */
    PATTERN_CHEQUER,
    PATTERN_BRIGHT, /* almost flat, where rounding decides what is textured */
    PATTERN_FLASH,  /* black and white frames in turn */
    PATTERN_BANDS,  /* a slow, curved gradient with specks */
    PATTERN_COUNT
} Pattern;

typedef enum Damage {
    DAMAGE_NONE,
    DAMAGE_BLUR,
    DAMAGE_GRAIN,
    DAMAGE_SHARPEN,
    DAMAGE_CONTRAST,
    DAMAGE_INVERT,
    DAMAGE_UNRELATED,
    DAMAGE_COUNT
} Damage;

typedef struct VideoSpec {
    int width, height, depth, frames;
    Pattern pattern;
    Damage damage;
    uint32_t seed;
} VideoSpec;

typedef struct VideoFormat {
    FoveaLayout layout;
    int log2_width, log2_height;
} VideoFormat;

#define VIDEO_GRAY ((VideoFormat){ FOVEA_LAYOUT_GRAY, 0, 0 })
#define VIDEO_420  ((VideoFormat){ FOVEA_LAYOUT_PLANAR, 1, 1 })
#define VIDEO_422  ((VideoFormat){ FOVEA_LAYOUT_PLANAR, 1, 0 })
#define VIDEO_444  ((VideoFormat){ FOVEA_LAYOUT_PLANAR, 0, 0 })
#define VIDEO_NV12 ((VideoFormat){ FOVEA_LAYOUT_SEMIPLANAR, 1, 1 })
#define VIDEO_RGB  ((VideoFormat){ FOVEA_LAYOUT_RGB, 0, 0 })

/* Each plane is allocated alone and has no padding, so sanitizers see any stray read. */
typedef struct Video {
    int frames;
    FoveaPicture *pictures;
} Video;

uint32_t random_next(uint32_t *state);
int random_between(uint32_t *state, int minimum, int maximum);

int video_sample(const VideoSpec *spec, int frame, int x, int y);
/* All samples are 0. */
FoveaPicture picture_new(int width, int height, int depth, VideoFormat format);
Video video_make_as(const VideoSpec *spec, VideoFormat format);
Video video_make(const VideoSpec *spec); /* gray */
void video_set_color(const Video *video, FoveaColor color);
void video_free(Video *video);

#define EVERY_METRIC                                                                               \
    "psnr+xpsnr+ssim+ms_ssim+psnr_hvs+ciede2000+cambi+ssimulacra2+speed_chroma+vif+adm+motion"

/* Every series of a run. The context stays open, for its names and pools. */
typedef struct Run {
    FoveaQuality *quality;
    const FoveaQualityInfo *info;
    double *values; /* [scored frame][rendition][series] */
    size_t count;
} Run;

/* Takes size and layout from the reference, and depth unless it is set. Exits on failure. */
Run run_videos(FoveaQualityParams params, const Video *reference, const Video *distorted);
/* The spec's video against the same without damage. */
Run run_spec_as(FoveaQualityParams params, const VideoSpec *spec, VideoFormat format);
Run run_spec(FoveaQualityParams params, const VideoSpec *spec); /* gray */
/* NaN if there is no such series. */
double run_value(const Run *run, int frame, int rendition, const char *series);
void run_free(Run *run);

#endif
