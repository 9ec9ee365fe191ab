/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/ictcp_frames.h"

#include <pthread.h>

typedef struct Slot {
    FoveaPicture *pictures; /* the reference, then each rendition */
    const void *luma;
    int64_t converted; /* the number of the last frame whose reference is here, plus 1 */
} Slot;

typedef struct ThreadPictures {
    IctcpConverter converter;
    FoveaPicture *pictures; /* the reference has no luma */
} ThreadPictures;

struct IctcpFrames {
    int picture_count, slot_count, reach;
    Slot *slots;
    ThreadPictures *threads;
    const FoveaScaler **no_scalers;
    pthread_mutex_t lock;
    pthread_cond_t has_converted;
};

static FoveaPicture new_picture(const FoveaQualityParams *params, int first, int end, Arena *arena)
{
    FoveaPicture picture = fovea_ictcp_picture(params->width, params->height);

    for (int i = 0; i < PLANES; i++) {
        const Plane plane = picture_plane(&picture, i);

        picture.stride[i] = ALIGN_UP(plane.width, RESAMPLE_SLACK) * (ptrdiff_t)sizeof(uint16_t);
        if (i >= first && i < end)
            picture.data[i] = fovea_arena_reserve(arena, plane.height, picture.stride[i]);
    }
    return picture;
}

IctcpFrames *fovea_ictcp_frames_new(const Plan *plan, int queue_size, Arena *arena)
{
    const FoveaQualityParams *params = &plan->passes[PASS_ICTCP].params;
    const int count = 1 + params->renditions;
    IctcpFrames *f = ARENA_NEW(arena, IctcpFrames, 1);

    if (!f)
        return NULL;
    *f = (IctcpFrames){ .picture_count = count,
                        .slot_count = queue_size,
                        .reach = plan->passes[PASS_ICTCP].reach,
                        .slots = ARENA_NEW(arena, Slot, queue_size),
                        .threads = ARENA_NEW(arena, ThreadPictures, params->threads),
                        .no_scalers = ARENA_NEW(arena, const FoveaScaler *, count),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_converted = PTHREAD_COND_INITIALIZER };
    for (int i = 0; i < queue_size && !arena->failed; i++) {
        f->slots[i].pictures = ARENA_NEW(arena, FoveaPicture, count);
        f->slots[i].luma = new_picture(params, 0, 1, arena).data[0];
    }
    for (int t = 0; t < params->threads && !arena->failed; t++) {
        ThreadPictures *thread = &f->threads[t];

        fovea_ictcp_converter_init(&thread->converter, arena, params->width, params->cpu);
        thread->pictures = ARENA_NEW(arena, FoveaPicture, count);
        for (int p = 0; p < count && !arena->failed; p++)
            thread->pictures[p] = new_picture(params, !p, PLANES, arena);
    }
    return f;
}

static Slot *slot_at(const IctcpFrames *f, int64_t number)
{
    return &f->slots[number % f->slot_count];
}

static void convert(ThreadPictures *thread, const Job *job, const Slot *slot, int p)
{
    if (needs_conversion(job, p))
        fovea_ictcp_convert(&thread->converter, &job->decoded[p].conversion->plan,
                            &job->decoded[p].picture, &slot->pictures[p]);
}

void fovea_ictcp_frames_convert(IctcpFrames *f, int thread_index, const Job *job, int64_t number)
{
    ThreadPictures *thread = &f->threads[thread_index];
    Slot *slot = slot_at(f, number);

    for (int p = 0; p < f->picture_count; p++)
        slot->pictures[p] = thread->pictures[p];
    slot->pictures->data[0] = slot->luma;
    convert(thread, job, slot, 0);
    pthread_mutex_lock(&f->lock);
    slot->converted = number + 1;
    pthread_cond_broadcast(&f->has_converted);
    pthread_mutex_unlock(&f->lock);

    for (int p = 1; p < f->picture_count; p++)
        convert(thread, job, slot, p);
    pthread_mutex_lock(&f->lock);
    for (int64_t earlier = MAX(number - f->reach, 0); earlier < number; earlier++)
        while (slot_at(f, earlier)->converted <= earlier)
            pthread_cond_wait(&f->has_converted, &f->lock);
    pthread_mutex_unlock(&f->lock);
}

FramePictures fovea_ictcp_frames_at(const IctcpFrames *f, int64_t number)
{
    return (FramePictures){ slot_at(f, number)->pictures, f->no_scalers };
}
