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

void progress_draw_estimate(const char *label, double fraction, int seconds_left)
{
    if (fovea_clock_seconds() - last_drawn < MIN_INTERVAL)
        return;
    last_drawn = fovea_clock_seconds();
    if (!isatty(STDERR_FILENO))
        return;
    if (start == 0)
        start = last_drawn;
    fprintf(stderr, "\r%s", label);
    if (fraction >= 0) {
        fprintf(stderr, " [%-*.*s] %3.0f%%", BAR_WIDTH, (int)(MIN(fraction, 1) * BAR_WIDTH),
                "##############################", 100 * MIN(fraction, 1));
        if (seconds_left >= 0)
            fprintf(stderr, "  %d:%02d left", seconds_left / 60, seconds_left % 60);
    }
    fputs("\033[K", stderr);
}

void progress_draw(const char *label, double fraction)
{
    const double left =
        fmin((fovea_clock_seconds() - start) * MAX(1 - fraction, 0) / fraction, 1e6);

    progress_draw_estimate(label, fraction, start > 0 ? (int)left : -1);
}

void progress_clear(void)
{
    if (start > 0)
        fputs("\r\033[K", stderr);
    start = last_drawn = 0;
}
