/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the libvmaf filter share. */
#ifndef AVFILTER_FOVEA_QUALITY_LIBVMAF_H
#define AVFILTER_FOVEA_QUALITY_LIBVMAF_H

#include <stdio.h>

#include "scoring.h"

#define MAX_REQUESTS 64

/* What the options `model` and `feature` ask for. */
typedef struct Requests {
    FoveaQualityRequest entries[MAX_REQUESTS];
    const FoveaQualityRequest *list[MAX_REQUESTS + 1];
    AVDictionary *pairs[MAX_REQUESTS]; /* these two own the entries' strings */
    char *settings[MAX_REQUESTS];
    int count;
    const char *heatmaps_path;
} Requests;

/* Either text may be NULL. */
int ff_libvmaf_parse_requests(Requests *requests, Diagnostics *diag, const char *models,
                              const char *feature_list);
void ff_libvmaf_free_requests(Requests *requests);

typedef struct Pool {
    FoveaPool kind;
    double percent; /* unless it is negative, this percentile instead */
} Pool;

int ff_libvmaf_parse_pool(Pool *pool, Diagnostics *diag, const char *text);

/* CAMBI's maps as libvmaf writes them: a file of raw 16-bit frames for each scale. */
typedef struct Heatmaps {
    FILE *files[FOVEA_MAX_MAP_LAYERS];
} Heatmaps;

/* The first call makes the folder and the files. */
int ff_libvmaf_write_heatmaps(Heatmaps *heatmaps, AVFilterContext *ctx, const char *folder,
                              const FoveaMap *map, int64_t frame);
int ff_libvmaf_close_heatmaps(Heatmaps *heatmaps, AVFilterContext *ctx);

#endif
