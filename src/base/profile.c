/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

int64_t fovea_clock_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void fovea_profile_add(Profile *profile, int stage, const char *name, int64_t ns)
{
    ProfileStage *s = &profile->stages[stage];

    s->name = name;
    s->calls++;
    s->total_ns += ns;
    s->max_ns = MAX(s->max_ns, ns);
}

static int costlier_first(const void *a, const void *b)
{
    const ProfileStage *x = a, *y = b;
    return (x->total_ns < y->total_ns) - (x->total_ns > y->total_ns);
}

void fovea_profile_log(const Profile *profile, const Log *log)
{
    const double ms = 1e-6;
    Profile sorted = *profile;
    int64_t all_ns = 0;

    qsort(sorted.stages, PROFILE_MAX_STAGES, sizeof(ProfileStage), costlier_first);
    for (int i = 0; i < PROFILE_MAX_STAGES; i++)
        all_ns += sorted.stages[i].total_ns;

    fovea_log(log, FOVEA_LOG_INFO, "%-12s %8s %12s %9s %9s %7s", "stage", "calls", "total ms",
              "mean ms", "max ms", "share");
    for (int i = 0; i < PROFILE_MAX_STAGES; i++) {
        const ProfileStage *s = &sorted.stages[i];
        if (!s->calls)
            continue;
        const double total = (double)s->total_ns;
        fovea_log(log, FOVEA_LOG_INFO, "%-12s %8" PRId64 " %12.3f %9.3f %9.3f %6.1f%%", s->name,
                  s->calls, total * ms, total * ms / (double)s->calls, (double)s->max_ns * ms,
                  100 * total / (double)MAX(all_ns, 1));
    }
}
