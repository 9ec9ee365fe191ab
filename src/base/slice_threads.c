/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/slice_threads.h"

#include <sched.h>
#include <time.h>

#include "base/profile.h"
#include "base/util.h"

/* How long an idle worker spins. Runs follow closely, and a wake-up can take as long as a run. */
#define SPIN_NS 300000

/* Claims a slice and runs it. Returns 0 if none was left. */
static int run_next_slice(SliceThreads *slices)
{
    int unclaimed = slices->unclaimed;

    while (unclaimed &&
           !atomic_compare_exchange_weak(&slices->unclaimed, &unclaimed, unclaimed - 1))
        continue;
    if (!unclaimed)
        return 0;
    const int64_t slice = slices->slice_count - unclaimed;

    slices->work(slices->opaque, (int)slice, (int)(slice * slices->count / slices->slice_count),
                 (int)((slice + 1) * slices->count / slices->slice_count));
    slices->unfinished--;
    return 1;
}

static void run_worker(void *opaque, int thread, int64_t job)
{
    SliceThreads *slices = opaque;

    (void)thread;
    (void)job;
    for (int64_t busy = fovea_clock_ns(); fovea_clock_ns() - busy < SPIN_NS; sched_yield())
        if (run_next_slice(slices))
            busy = fovea_clock_ns();
    slices->awake_workers--;
}

int fovea_slice_threads_start(SliceThreads *slices, int threads)
{
    *slices = (SliceThreads){ .threads = threads };
    slices->workers = fovea_workers_start(threads, run_worker, slices);
    return slices->workers != NULL;
}

/* The calling thread runs every slice that no worker has claimed. */
void fovea_slice_threads_run(SliceThreads *slices, SliceFunction work, void *opaque, int count)
{
    slices->work = work;
    slices->opaque = opaque;
    slices->count = count;
    slices->unfinished = slices->slice_count = MIN(slices->threads, count);
    slices->unclaimed = slices->slice_count;
    for (int needed = slices->slice_count - 1 - slices->awake_workers; needed > 0; needed--) {
        slices->awake_workers++;
        fovea_workers_submit(slices->workers);
    }
    while (run_next_slice(slices))
        continue;
    for (const int64_t start = fovea_clock_ns(); slices->unfinished; sched_yield())
        if (fovea_clock_ns() - start > SPIN_NS)
            nanosleep(&(struct timespec){ .tv_nsec = SPIN_NS / 10 }, NULL);
}

void fovea_slice_threads_stop(SliceThreads *slices)
{
    fovea_workers_stop(&slices->workers);
}
