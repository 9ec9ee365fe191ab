/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vapoursynth/run.h"

#include <stdlib.h>

typedef struct Output {
    int number;
    const VSFrame *frame; /* or NULL */
} Output;

struct Run {
    const Settings *s;
    const Log *log;
    FoveaQuality *quality;
    Range scored, needed;
    int pushed, pulled; /* the number of the next frame for each */
    /* Rings, by frame number: */
    Pair *queue;
    Output *outputs;
    int queue_size, output_count;
};

Range run_neighbours(const Settings *s, int number)
{
    return (Range){ MAX(number - s->frames_before, 0),
                    number + MIN(s->frames_after, s->frame_count - 1 - number) };
}

static int open_context(Run *run, int threads, int kept)
{
    const Settings *s = run->s;
    FoveaQualityParams params = s->params;

    params.threads = threads;
    params.log = run->log->callback;
    params.log_opaque = run->log->opaque;
    const int status = fovea_quality_open(&run->quality, &params);

    if (status < 0)
        return status;
    const FoveaQualityInfo *info = fovea_quality_info(run->quality);

    if (info->series_count != s->series_count || info->frames_after != s->frames_after)
        return FAIL(run->log, FOVEA_ERROR_MODEL, "A model file has changed");
    run->queue = calloc(info->queue_size, sizeof(*run->queue));
    run->outputs = calloc(kept, sizeof(*run->outputs));
    if (!run->queue || !run->outputs)
        return FAIL_MEMORY(run->log);
    run->queue_size = info->queue_size;
    run->output_count = kept;
    return FOVEA_OK;
}

Run *run_open(const Settings *s, Range scored, int threads, int kept, const Log *log)
{
    const Range needed = { run_neighbours(s, scored.first).first,
                           run_neighbours(s, scored.last).last };
    Run *run = malloc(sizeof(*run));

    if (!run) {
        (void)FAIL_MEMORY(log);
        return NULL;
    }
    *run = (Run){ s, log, NULL, scored, needed, .pushed = needed.first, .pulled = needed.first };
    if (open_context(run, threads, kept) < 0)
        run_close(&run);
    return run;
}

int run_position(const Run *run)
{
    return run->pushed;
}

static int push(Run *run, VSFrameContext *context)
{
    const VSAPI *vs = run->s->vs;
    const int number = run->pushed++;
    Pair *pair = &run->queue[number % run->queue_size];
    const FoveaQualityFrame frame = {
        FOVEA_QUALITY_FRAME_INIT,
        .skipped = number == run->needed.first ? number : 0,
        .is_unscored = number < run->scored.first || number > run->scored.last,
    };

    pair->number = number;
    for (int i = 0; i < CLIPS; i++)
        pair->frames[i] = vs->getFrameFilter(number, run->s->clips[i], context);
    const int status = pair_push(pair, vs, run->quality, frame, run->log);

    if (number == run->needed.last)
        fovea_quality_finish(run->quality);
    return status;
}

/* The queue must be full or the run finished, so that the library waits for the scores. */
static int pull(Run *run)
{
    const Settings *s = run->s;
    const int number = run->pulled++;
    Pair *pair = &run->queue[number % run->queue_size];
    Output *output = &run->outputs[number % run->output_count];
    const FoveaQualityScores *scores = NULL;
    const int status = fovea_quality_pull(run->quality, &scores);

    if (status != FOVEA_OK)
        return status;
    if (scores->values) {
        VSFrame *frame = s->vs->copyFrame(pair->frames[DISTORTED], s->core);
        VSMap *properties = s->vs->getFramePropertiesRW(frame);

        for (int i = 0; i < s->series_count; i++)
            s->vs->mapSetFloat(properties, s->properties[i], scores->values[0][i], maReplace);
        s->vs->freeFrame(output->frame);
        *output = (Output){ number, frame };
    }
    pair_clear(pair, s->vs);
    return FOVEA_OK;
}

const VSFrame *run_take(Run **owner, int number, Range ready, VSFrameContext *context)
{
    Run *run = *owner;
    Output *output = &run->outputs[number % run->output_count];

    while (run->pulled <= number) {
        const int has_room =
            run->pushed <= run->needed.last && run->pushed - run->pulled < run->queue_size;

        if (has_room && (run->pushed < ready.first || run->pushed > ready.last))
            return NULL;
        if ((has_room ? push(run, context) : pull(run)) != FOVEA_OK) {
            run_close(owner);
            return NULL;
        }
    }
    if (output->number != number)
        return NULL;
    const VSFrame *frame = output->frame;

    output->frame = NULL;
    return frame;
}

void run_close(Run **owner)
{
    Run *run = *owner;

    if (!run)
        return;
    fovea_quality_close(&run->quality);
    for (int i = 0; i < run->queue_size; i++)
        pair_clear(&run->queue[i], run->s->vs);
    for (int i = 0; i < run->output_count; i++)
        run->s->vs->freeFrame(run->outputs[i].frame);
    free(run->queue);
    free(run->outputs);
    free(run);
    *owner = NULL;
}
