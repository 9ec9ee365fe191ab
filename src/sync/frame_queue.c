/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sync/frame_queue.h"

#include <math.h>
#include <stdlib.h>

QueuedFrame *fovea_frame_queue_append(FrameQueue *queue)
{
    if (queue->end - queue->first == queue->capacity) {
        FrameQueue larger = *queue;

        larger.capacity = MAX(2 * queue->capacity, 8);
        larger.frames = calloc(larger.capacity, sizeof(*larger.frames));
        if (!larger.frames)
            return NULL;
        for (int64_t number = queue->first; number < queue->end; number++)
            *queued(&larger, number) = *queued(queue, number);
        free(queue->frames);
        *queue = larger;
    }
    QueuedFrame *frame = queued(queue, queue->end++);

    frame->match = (Match){ .reference = BEFORE_START };
    return frame;
}

void fovea_frame_queue_free(FrameQueue *queue)
{
    free(queue->frames);
    *queue = (FrameQueue){ .frames = NULL };
}

int fovea_frame_set_thumbnail(QueuedFrame *frame, Thumbnailer *thumbnailer, Thumbnail *scratch,
                              const FoveaPicture *picture, Area area)
{
    const ThumbnailSpec spec = { area, SIGNATURE_COLUMNS, SIGNATURE_ROWS, .skips_rows = 1 };
    const int status = fovea_thumbnail_luma(thumbnailer, scratch, picture, &spec);
    int total = 0, squares = 0;

    if (status < 0)
        return status;
    for (int i = 0; i < SIGNATURE_CELLS; i++)
        total += frame->cells[i] = (int16_t)(4 * scratch->values[i] + 0.5F);
    const int mean = (total + SIGNATURE_CELLS / 2) / SIGNATURE_CELLS;

    for (int i = 0; i < SIGNATURE_CELLS; i++) {
        frame->cells[i] = (int16_t)(frame->cells[i] - mean);
        squares += frame->cells[i] * frame->cells[i];
    }
    frame->variance = squares / (16.0 * SIGNATURE_CELLS);
    frame->banding = fovea_banding_error(frame->cells);
    for (int i = 0; i < MAX_FRAME_STEP; i++)
        frame->changes[i] = -1;
    for (int i = 0; i < CACHED_PRODUCTS; i++)
        frame->products[i].reference = BEFORE_START;
    return FOVEA_OK;
}
