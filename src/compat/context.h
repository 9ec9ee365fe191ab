/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The state behind a VmafContext. A FoveaQuality measures the features, and their values go into
 * series. Models are evaluated from those series when their scores are asked for.
 */
#ifndef FOVEA_COMPAT_CONTEXT_H
#define FOVEA_COMPAT_CONTEXT_H

#include <pthread.h>
#include <time.h>

#include <fovea/libvmaf.h>

#include "compat/features.h"
#include "compat/messages.h"
#include "compat/pictures.h"
#include "compat/series.h"

typedef struct QueuedFrame {
    VmafRef *pictures[INPUTS];
    unsigned index;
} QueuedFrame;

struct VmafContext {
    pthread_mutex_t lock; /* held during each call */
    Arena arena;
    VmafConfiguration config; /* n_subsample is not 0 */
    const Log *log;
    clock_t opened;
    PicturePool *pool;
    VmafFeatureDictionary *adopted;
    VariantRequest *requests;
    int request_count;
    int has_model, display; /* the display of its models, if they are for HDR */
    const char *heatmaps_path;

    Series *series;
    Series indices; /* of the frames that have been read; the values mean nothing */
    PictureFormat formats[INPUTS];
    int is_flushed, has_warned_of_order;
    unsigned last_index;

    /* These belong to extraction.c. */
    FoveaQuality *quality; /* NULL until the first frame, and without requests */
    FoveaHeatmaps *heatmaps;
    Series **measured; /* for each of the quality's series */
    double *row;       /* room for a value of each */
    QueuedFrame *queue;
    int queue_size;
    int64_t queued, pushed, pulled; /* counts of frames */
    int failure;                    /* set once a frame's scores have been lost */
};

static inline int selects_index(const VmafContext *context, unsigned index)
{
    return index % context->config.n_subsample == 0;
}

/* Releases the lock, and returns libvmaf's code for a FoveaStatus. */
static inline int unlock_with(VmafContext *context, int status)
{
    pthread_mutex_unlock(&context->lock);
    return compat_error(status);
}

#endif
