/* Threads that share out one job and all finish it. The caller is one of them. */
#ifndef FOVEA_BASE_SLICE_THREADS_H
#define FOVEA_BASE_SLICE_THREADS_H

#include <stdatomic.h>

#include "base/workers.h"

/* Does items `begin` to `end`. No two calls at once have the same `thread`. */
typedef void (*TeamWork)(void *opaque, int thread, int begin, int end);

/* It must not move. */
typedef struct Team {
    Workers *workers;
    int threads;
    atomic_int helpers;             /* workers that are looking for shares, or have been woken to */
    atomic_int untaken, unfinished; /* shares of the run in hand */
    TeamWork work;
    void *opaque;
    int count, shares;
} Team;

/* Returns 0 if the threads cannot be made. */
int fovea_team_start(Team *team, int threads);
void fovea_team_run(Team *team, TeamWork work, void *opaque, int count);
void fovea_team_stop(Team *team);

#endif
