/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/profile.h"
#include "base/util.h"

#define MIN_INTERVAL 0.2 /* seconds between redraws */

enum {
    BAR_WIDTH = 30
};

static double start, last_drawn; /* in seconds; 0 while there is no bar */

void progress_draw(const char *label, double fraction)
{
    const double now = (double)fovea_clock_ns() * 1e-9;

    if (now - last_drawn < MIN_INTERVAL)
        return;
    last_drawn = now;
    if (!isatty(STDERR_FILENO))
        return;
    if (start == 0)
        start = now;
    fprintf(stderr, "\r%s", label);
    if (fraction >= 0) {
        const int done = (int)(MIN(fraction, 1) * BAR_WIDTH);
        const int left = (int)fmin((now - start) * MAX(1 - fraction, 0) / fraction, 1e6);

        fprintf(stderr, " [%-*.*s] %3.0f%%", BAR_WIDTH, done, "##############################",
                100 * MIN(fraction, 1));
        if (now > start)
            fprintf(stderr, "  %d:%02d left", left / 60, left % 60);
    }
    fputs("\033[K", stderr);
}

void progress_clear(void)
{
    if (start > 0)
        fputs("\r\033[K", stderr);
    start = last_drawn = 0;
}
