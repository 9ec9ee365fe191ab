/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/slice_threads.h"

#include <sched.h>
#include <time.h>

#include "base/profile.h"
#include "base/util.h"

/* Runs follow each other closely, and to wake a thread can take as long as one of them. */
#define LINGER_NS 300000

/* Returns whether there was one. */
static int do_a_share(SliceThreads *t)
{
    int untaken = t->untaken;

    while (untaken && !atomic_compare_exchange_weak(&t->untaken, &untaken, untaken - 1))
        continue;
    if (!untaken)
        return 0;
    const int64_t share = t->shares - untaken;

    t->work(t->opaque, (int)share, (int)(share * t->count / t->shares),
            (int)((share + 1) * t->count / t->shares));
    t->unfinished--;
    return 1;
}

static void help(void *slices, int thread, int64_t job)
{
    SliceThreads *t = slices;

    (void)thread;
    (void)job;
    for (int64_t busy = fovea_clock_ns(); fovea_clock_ns() - busy < LINGER_NS; sched_yield())
        if (do_a_share(t))
            busy = fovea_clock_ns();
    t->helpers--;
}

int fovea_slice_threads_start(SliceThreads *slices, int threads)
{
    *slices = (SliceThreads){ .threads = threads };
    slices->workers = fovea_workers_start(threads, help, slices);
    return slices->workers != NULL;
}

/* The caller takes the shares that no helper has come for. */
void fovea_slice_threads_run(SliceThreads *slices, TeamWork work, void *opaque, int count)
{
    slices->work = work;
    slices->opaque = opaque;
    slices->count = count;
    slices->unfinished = slices->shares = MIN(slices->threads, count);
    slices->untaken = slices->shares;
    for (int lacking = slices->shares - 1 - slices->helpers; lacking > 0; lacking--) {
        slices->helpers++;
        fovea_workers_submit(slices->workers);
    }
    while (do_a_share(slices))
        continue;
    for (const int64_t start = fovea_clock_ns(); slices->unfinished; sched_yield())
        if (fovea_clock_ns() - start > LINGER_NS)
            nanosleep(&(struct timespec){ .tv_nsec = LINGER_NS / 10 }, NULL);
}

void fovea_slice_threads_stop(SliceThreads *slices)
{
    fovea_workers_stop(&slices->workers);
}
