/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The filter fovea.Score, which decides how each request is served.
 *
 * Requests that come in order share one run, which reads ahead to keep the library's threads busy,
 * and measures each frame once. Any other request gets a run of its own on VapourSynth's thread,
 * over just the frame and its neighbours. So does a request that the shared run cannot serve, for
 * whatever reason. The scores are the same either way.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "vapoursynth/error.h"
#include "vapoursynth/run.h"

enum {
    NO_POSITION = -1,
    MIN_RECENT = 4,
};

typedef struct Filter {
    Settings s;

    pthread_mutex_t recent_lock;
    int recent[MIN_RECENT + FOVEA_MAX_THREADS]; /* a ring of the last frames requested */
    int recent_count, oldest;

    pthread_mutex_t run_lock;
    Run *run;            /* the shared one, or NULL */
    atomic_int position; /* its run_position(), for threads that lack the lock */
    int read_ahead;      /* the frames that it needs after the one to take */
    int slack;           /* by how many frames requests can overtake each other */
} Filter;

typedef struct Request {
    Range frames;
    int is_shared;
} Request;

/* The shared run's errors are dropped: the frame at fault gives its own when it is requested. */
static const Log no_log = { NULL, NULL };

/* Whether the recent requests have advanced by about one frame each. */
static int note_request(Filter *f, int number)
{
    pthread_mutex_lock(&f->recent_lock);
    const int64_t advance = (int64_t)number - f->recent[f->oldest];

    f->recent[f->oldest] = number;
    f->oldest = (f->oldest + 1) % f->recent_count;
    pthread_mutex_unlock(&f->recent_lock);
    return 2 * llabs(advance - f->recent_count) < f->recent_count;
}

static int is_near_run(const Filter *f, int position, int number)
{
    return position != NO_POSITION && position - number <= f->read_ahead + f->slack &&
           number - position <= f->slack;
}

static Request plan_request(Filter *f, int number)
{
    const int position = f->position;
    Request request = { run_neighbours(&f->s, number), note_request(f, number) };

    if (request.is_shared) {
        request.frames.last = number + MIN(f->read_ahead, f->s.frame_count - 1 - number);
        if (is_near_run(f, position, number))
            request.frames.first = position;
    }
    return request;
}

static const VSFrame *score_shared(Filter *f, int number, Range ready, VSFrameContext *context)
{
    const Range rest = { number, f->s.frame_count - 1 };

    pthread_mutex_lock(&f->run_lock);
    if (!is_near_run(f, f->position, number) &&
        ready.first <= run_neighbours(&f->s, number).first) {
        run_close(&f->run);
        f->run = run_open(&f->s, rest, f->s.threads, f->slack, &no_log);
    }
    const VSFrame *frame = f->run ? run_take(&f->run, number, ready, context) : NULL;

    f->position = f->run ? run_position(f->run) : NO_POSITION;
    pthread_mutex_unlock(&f->run_lock);
    return frame;
}

static const VSFrame *score_alone(const Filter *f, int number, Range ready, VSFrameContext *context)
{
    ErrorText error = { "" };
    const Log log = error_log(&error);
    Run *run = run_open(&f->s, (Range){ number, number }, 1, 1, &log);
    const VSFrame *frame = run ? run_take(&run, number, ready, context) : NULL;

    run_close(&run);
    if (!frame)
        f->s.vs->setFilterError(error.text, context);
    return frame;
}

/* Returns whether there was anything to request. */
static int request_frames(const Filter *f, Range frames, VSFrameContext *context)
{
    for (int number = frames.first; number <= frames.last; number++)
        for (int i = 0; i < CLIPS; i++)
            f->s.vs->requestFrameFilter(number, f->s.clips[i], context);
    return frames.first <= frames.last;
}

static const VSFrame *get_frame(int number, int reason, void *instance, void **state,
                                VSFrameContext *context, VSCore *core, const VSAPI *vs)
{
    Filter *f = instance;
    Request *request = *state;
    const VSFrame *frame = NULL;

    (void)core;
    if (reason == arInitial) {
        if (!(*state = request = malloc(sizeof(*request)))) {
            vs->setFilterError("fovea.Score: Out of memory", context);
            return NULL;
        }
        *request = plan_request(f, number);
        if (request_frames(f, request->frames, context))
            return NULL;
    }
    if (reason != arError && !request->is_shared) {
        frame = score_alone(f, number, request->frames, context);
    } else if (reason != arError && !(frame = score_shared(f, number, request->frames, context))) {
        *request = (Request){ run_neighbours(&f->s, number), .is_shared = 0 };
        request_frames(f, request->frames, context);
        return NULL;
    }
    free(request);
    *state = NULL;
    return frame;
}

static void free_filter(void *instance, VSCore *core, const VSAPI *vs)
{
    Filter *f = instance;

    (void)core;
    (void)vs;
    run_close(&f->run);
    settings_free(&f->s);
    free(f);
}

static void create_filter(const VSMap *in, VSMap *out, void *unused, VSCore *core, const VSAPI *vs)
{
    ErrorText error = { "fovea.Score: Out of memory" };
    const Log log = error_log(&error);
    Filter *f = malloc(sizeof(*f));

    (void)unused;
    if (!f) {
        vs->mapSetError(out, error.text);
        return;
    }
    *f = (Filter){ .recent_lock = PTHREAD_MUTEX_INITIALIZER,
                   .run_lock = PTHREAD_MUTEX_INITIALIZER,
                   .position = NO_POSITION };
    if (settings_init(&f->s, in, core, vs, &log) < 0) {
        vs->mapSetError(out, error.text);
        free_filter(f, core, vs);
        return;
    }
    f->read_ahead = f->s.queue_size - 1;
    f->recent_count = MIN_RECENT + f->s.threads;
    f->slack = 2 * f->recent_count;
    /* Reading from frame 0 counts as being in order at once. */
    for (int i = 0; i < f->recent_count; i++)
        f->recent[i] = i - f->recent_count;

    const VSFilterDependency inputs[CLIPS] = { { f->s.clips[REFERENCE], rpGeneral },
                                               { f->s.clips[DISTORTED], rpGeneral } };

    vs->createVideoFilter(out, "Score", vs->getVideoInfo(f->s.clips[DISTORTED]), get_frame,
                          free_filter, fmParallel, inputs, CLIPS, f, core);
}

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin *plugin, const VSPLUGINAPI *api);

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin *plugin, const VSPLUGINAPI *api)
{
    api->configPlugin("fovea.video", "fovea", "Fovea: VMAF and other quality metrics",
                      VS_MAKE_VERSION(FOVEA_VERSION_MAJOR, FOVEA_VERSION_MINOR),
                      VAPOURSYNTH_API_VERSION, 0, plugin);
    api->registerFunction("Score",
                          "reference:vnode;distorted:vnode;metrics:data[]:opt:empty;"
                          "model:data[]:opt:empty;metric_options:data[]:opt:empty;",
                          "clip:vnode;", create_filter, NULL, plugin);
}
