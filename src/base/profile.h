/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wall-clock time spent in each stage of a pipeline. */
#ifndef FOVEA_BASE_PROFILE_H
#define FOVEA_BASE_PROFILE_H

#include "base/log.h"

enum {
    PROFILE_MAX_STAGES = 40
};

typedef struct ProfileStage {
    const char *name;
    int64_t calls, total_ns, max_ns;
} ProfileStage;

typedef struct Profile {
    ProfileStage stages[PROFILE_MAX_STAGES];
} Profile;

int64_t fovea_clock_ns(void);

static inline double fovea_clock_seconds(void)
{
    return (double)fovea_clock_ns() * 1e-9;
}

/* Times consecutive steps. A stopwatch that is off never reads the clock. */
typedef struct Stopwatch {
    int on;
    int64_t last_ns;
} Stopwatch;

static inline Stopwatch stopwatch_start(int on)
{
    return (Stopwatch){ on, on ? fovea_clock_ns() : 0 };
}

static inline int64_t stopwatch_lap(Stopwatch *watch)
{
    const int64_t before = watch->last_ns;

    *watch = stopwatch_start(watch->on);
    return watch->last_ns - before;
}

void fovea_profile_add(Profile *profile, int stage, const char *name, int64_t ns);

/* Logs a table, the costliest stage first. */
void fovea_profile_log(const Profile *profile, const Log *log);

#endif
