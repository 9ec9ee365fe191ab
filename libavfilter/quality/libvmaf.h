/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the libvmaf filter. */
#ifndef AVFILTER_FOVEA_QUALITY_LIBVMAF_H
#define AVFILTER_FOVEA_QUALITY_LIBVMAF_H

#include <fovea/libvmaf.h>

#include "libavfilter/framesync.h"

#include "quality.h"

#define MAX_REQUESTS 64

enum {
    INPUT_DISTORTED,
    INPUT_REFERENCE
};

/* The parsed options `model` and `feature`. */
typedef struct Requests {
    FoveaQualityRequest entries[MAX_REQUESTS];
    const FoveaQualityRequest *list[MAX_REQUESTS + 1]; /* the entries, then NULL */
    AVDictionary *dicts[MAX_REQUESTS];                 /* these two own the entries' strings */
    char *metric_options[MAX_REQUESTS];
    int count;
    const char *heatmaps_path;
} Requests;

/* The parsed option `pool`. */
typedef struct Pool {
    FoveaPool method;
    double percentile; /* replaces the method unless it is negative */
} Pool;

typedef struct LibvmafContext {
    QualityContext quality;

    char *log_path;
    char *pool_name;
    char *models;
    char *features;

    FFFrameSync fs; /* holds the framesync options, and pairs the frames if ts_sync_mode is set */
    Requests requests;
    Pool pool;
    FoveaHeatmaps *heatmaps;
    int64_t nb_pairs, nb_mistimed; /* of the pairs that `fs` has made */
    FoveaFrameRange mistimed_range;
} LibvmafContext;

/* ---- libvmaf_options.c ---- */

/* `models` and `features` may be NULL. */
int ff_libvmaf_parse_requests(Requests *requests, Diagnostics *diag, const char *models,
                              const char *features);
void ff_libvmaf_free_requests(Requests *requests);

int ff_libvmaf_parse_pool(Pool *pool, Diagnostics *diag, const char *text);

/* ---- libvmaf_framesync.c ---- */

/* Makes FFmpeg's framesync pair the frames. The pairing must be open, with `is_pushed`. */
int ff_libvmaf_configure_framesync(AVFilterContext *ctx);

#endif
