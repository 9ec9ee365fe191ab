#include "base/slice_threads.h"

#include <sched.h>
#include <time.h>

#include "base/profile.h"
#include "base/util.h"

/* Runs follow each other closely, and to wake a thread can take as long as one of them. */
#define LINGER_NS 300000

/* Returns whether there was one. */
static int do_a_share(Team *t)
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

static void help(void *team, int thread, int64_t job)
{
    Team *t = team;

    (void)thread;
    (void)job;
    for (int64_t busy = fovea_clock_ns(); fovea_clock_ns() - busy < LINGER_NS; sched_yield())
        if (do_a_share(t))
            busy = fovea_clock_ns();
    t->helpers--;
}

int fovea_team_start(Team *team, int threads)
{
    *team = (Team){ .threads = threads };
    team->workers = fovea_workers_start(threads, help, team);
    return team->workers != NULL;
}

/* The caller takes the shares that no helper has come for. */
void fovea_team_run(Team *team, TeamWork work, void *opaque, int count)
{
    team->work = work;
    team->opaque = opaque;
    team->count = count;
    team->unfinished = team->shares = MIN(team->threads, count);
    team->untaken = team->shares;
    for (int lacking = team->shares - 1 - team->helpers; lacking > 0; lacking--) {
        team->helpers++;
        fovea_workers_submit(team->workers);
    }
    while (do_a_share(team))
        continue;
    for (const int64_t start = fovea_clock_ns(); team->unfinished; sched_yield())
        if (fovea_clock_ns() - start > LINGER_NS)
            nanosleep(&(struct timespec){ .tv_nsec = LINGER_NS / 10 }, NULL);
}

void fovea_team_stop(Team *team)
{
    fovea_workers_stop(&team->workers);
}
