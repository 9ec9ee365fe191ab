/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds an offset of any length. It keeps thumbnails of a few distinct frames from the start of
 * each video, and the best match of each in the other video so far. The offset is found when
 * CHAIN_LENGTH consecutive ones have matches with about the same spacing.
 */
#include <math.h>
#include <stdlib.h>

#include "base/abi.h"
#include "sync/geometry.h"
#include "sync/match_path.h"

enum {
    MAX_KEY_FRAMES = 48,
    CHAIN_LENGTH = 5,
};

#define SPACING       0.4  /* seconds between key frames, at least */
#define MATCHED_SHARE 0.05 /* of the variance */
#define RATE_RATIO    1.4  /* the largest factor by which a nominal rate may be wrong */
#define OFFSET_MARGIN 1.0  /* seconds that are left for the pairing to find */

typedef struct KeyFrame {
    QueuedFrame frame;
    double distance, time; /* of its best match */
} KeyFrame;

struct FoveaLocator {
    const SignatureDsp *dsp;
    Thumbnailer thumbnailer;
    Thumbnail scratch;
    QueuedFrame latest;
    KeyFrame keys[SIDES][MAX_KEY_FRAMES];
    int counts[SIDES];
};

int fovea_locator_open(FoveaLocator **locator, FoveaLogCallback callback, void *log_opaque)
{
    const Log log = { callback, log_opaque };
    FoveaCpuLevel cpu = FOVEA_CPU_AUTO;
    FoveaLocator *l = *locator = calloc(1, sizeof(*l));

    if (!l)
        return FAIL_MEMORY(&log);
    fovea_cpu_resolve(&cpu, &log);
    l->dsp = DSP_FOR_LEVEL(fovea_signature_dsp, cpu);
    fovea_thumbnailer_init(&l->thumbnailer, cpu, NULL, &log);
    return FOVEA_OK;
}

static double distance_to_latest(const FoveaLocator *l, const QueuedFrame *frame)
{
    return distance_of(frame, &l->latest, covariance_of(l->dsp, frame, &l->latest));
}

static void keep_if_distinct(FoveaLocator *l, FoveaSide side)
{
    const int count = l->counts[side];
    const QueuedFrame *before = count ? &l->keys[side][count - 1].frame : NULL;

    if (count < MAX_KEY_FRAMES && l->latest.variance > DETAILED_VARIANCE &&
        (!before || (l->latest.time - before->time >= SPACING &&
                     distance_to_latest(l, before) > FLAT_VARIANCE)))
        l->keys[side][l->counts[side]++] = (KeyFrame){ l->latest, INFINITY, 0 };
}

/* Returns the first key frame of a chain of consistent matches, or NULL. */
static const KeyFrame *find_chain(const KeyFrame *keys, int count)
{
    for (int i = 0, length = 0; i < count; i++) {
        const KeyFrame *key = &keys[i];
        const double ratio =
            length ? (key->time - key[-1].time) / (key->frame.time - key[-1].frame.time) : 1;

        if (exceeds_share(key->distance, MATCHED_SHARE, &key->frame, &key->frame))
            length = 0;
        else
            length = ratio < RATE_RATIO && ratio > 1 / RATE_RATIO ? length + 1 : 1;
        if (length == CHAIN_LENGTH)
            return key + 1 - CHAIN_LENGTH;
    }
    return NULL;
}

int fovea_locator_add(FoveaLocator *l, FoveaSide side, const FoveaPicture *given, double time,
                      double *offset)
{
    KeyFrame *keys = l->keys[side != FOVEA_REFERENCE];
    const int count = l->counts[side != FOVEA_REFERENCE];
    FoveaPicture picture;
    Area area;

    if (!IMPORT_STRUCT(FoveaPicture, &picture, given, stride))
        return FAIL(&l->thumbnailer.log, FOVEA_ERROR_INVALID,
                    "A picture is missing, or lacks its struct_size");
    int status = fovea_find_active_area(&l->thumbnailer, &l->scratch, &picture, &area);

    if (status < 0 || (status = fovea_frame_set_thumbnail(&l->latest, &l->thumbnailer, &l->scratch,
                                                          &picture, area)) < 0)
        return status;
    l->latest.time = time;
    for (KeyFrame *key = keys; key < keys + count; key++) {
        const double distance = distance_to_latest(l, &key->frame);

        key->time = distance < key->distance ? time : key->time;
        key->distance = MIN(distance, key->distance);
    }
    keep_if_distinct(l, side == FOVEA_REFERENCE);
    const KeyFrame *first = find_chain(keys, count);

    if (!first)
        return FOVEA_AGAIN;
    const double leader = MAX(first->time - first->frame.time - OFFSET_MARGIN, 0);

    *offset = side == FOVEA_REFERENCE ? leader : -leader;
    return FOVEA_OK;
}

void fovea_locator_close(FoveaLocator **locator)
{
    if (*locator) {
        fovea_thumbnailer_uninit(&(*locator)->thumbnailer);
        fovea_thumbnail_free(&(*locator)->scratch);
    }
    free(*locator);
    *locator = NULL;
}
