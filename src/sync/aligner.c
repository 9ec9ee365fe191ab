/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Implements fovea/align.h: the matcher alone, for callers that keep and pair frames themselves. */
#include <fovea/align.h>

#include <math.h>
#include <stdlib.h>

#include "base/abi.h"
#include "sync/matcher.h"

struct FoveaAligner {
    FrameQueue queues[SIDES];
    Matcher matcher;
    Thumbnailer thumbnailer;
    Thumbnail scratch;
    int64_t placed;
    double shift;
};

int fovea_aligner_open(FoveaAligner **aligner, const FoveaAlignerParams *given)
{
    FoveaAlignerParams params;

    *aligner = NULL;
    if (!IMPORT_STRUCT(FoveaAlignerParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };
    if (params.reach < 1 || params.reach > FOVEA_MAX_ALIGN)
        return FAIL(&log, FOVEA_ERROR_INVALID,
                    "The alignment range must be from 1 to %d frames, not %d", FOVEA_MAX_ALIGN,
                    params.reach);
    const int status = fovea_cpu_resolve(&params.cpu, &log);
    if (status < 0)
        return status;

    FoveaAligner *a = *aligner = calloc(1, sizeof(*a));
    if (!a)
        return FAIL_MEMORY(&log);
    fovea_thumbnailer_init(&a->thumbnailer, params.cpu, NULL, &log);
    fovea_matcher_init(&a->matcher, a->queues, params.cpu, &log);
    a->matcher.reach = params.reach;
    return FOVEA_OK;
}

int fovea_aligner_queue_size(const FoveaAligner *a, FoveaSide side)
{
    return fovea_matcher_frame_limit(&a->matcher, side);
}

int fovea_aligner_add(FoveaAligner *a, FoveaSide side, const FoveaPicture *given, double time)
{
    const int is_reference = side == FOVEA_REFERENCE;
    FrameQueue *queue = &a->queues[is_reference];
    const double step = queue->end ? time - queued(queue, queue->end - 1)->time : 0;
    FoveaPicture picture;

    if (!IMPORT_STRUCT(FoveaPicture, &picture, given, stride))
        return FAIL(&a->thumbnailer.log, FOVEA_ERROR_INVALID,
                    "A picture that is to be aligned is missing, or lacks its struct_size");
    if (queue->end - (is_reference ? a->matcher.next_reference : a->placed) >=
        fovea_aligner_queue_size(a, side))
        return FOVEA_AGAIN;
    QueuedFrame *frame = fovea_frame_queue_append(queue);

    if (!frame)
        return FAIL_MEMORY(&a->thumbnailer.log);
    frame->given = (FoveaPairingFrame){ FOVEA_PAIRING_FRAME_INIT };
    frame->time = time;
    frame->duration = MAX(step, 0);
    if (queue->end == 2)
        queued(queue, 0)->duration = frame->duration;
    const int status = fovea_frame_set_thumbnail(frame, &a->thumbnailer, &a->scratch, &picture,
                                                 area_of(whole_picture(&picture)));

    queue->end -= status < 0;
    return status;
}

void fovea_aligner_drop_reference(FoveaAligner *a)
{
    a->matcher.next_reference += a->matcher.next_reference < a->queues[FOVEA_REFERENCE].end;
}

double fovea_aligner_shift(const FoveaAligner *a)
{
    return a->shift;
}

int fovea_aligner_place(FoveaAligner *a)
{
    Matcher *m = &a->matcher;
    const FrameQueue *frames = &a->queues[FOVEA_DISTORTED];

    if (a->placed == frames->end)
        return 0;
    fovea_matcher_trim(m, a->placed);
    /* The caller has filled the queues as far as it can. */
    a->queues[FOVEA_DISTORTED].has_ended = a->queues[FOVEA_REFERENCE].has_ended = 1;
    if (a->placed == m->decided && (m->next_reference == a->queues[FOVEA_REFERENCE].end ||
                                    fovea_matcher_decide(m) != FOVEA_OK))
        m->history = m->decided = a->placed + 1;
    const QueuedFrame *frame = queued(frames, a->placed++);
    const Match *match = &frame->match;

    if (!match->is_moved || match->reference == PAST_END)
        return 0;
    if (match->is_added || match->reference < m->next_reference) {
        a->shift -= a->placed < frames->end ? queued(frames, a->placed)->time - frame->time : 0;
        return -1;
    }
    if (match->reference > m->next_reference)
        a->shift = match->time - frame->time;
    return (int)(match->reference - m->next_reference);
}

void fovea_aligner_close(FoveaAligner **aligner)
{
    FoveaAligner *a = *aligner;

    if (!a)
        return;
    for (int side = 0; side < SIDES; side++)
        fovea_frame_queue_free(&a->queues[side]);
    fovea_matcher_uninit(&a->matcher);
    fovea_thumbnailer_uninit(&a->thumbnailer);
    fovea_thumbnail_free(&a->scratch);
    free(a);
    *aligner = NULL;
}
