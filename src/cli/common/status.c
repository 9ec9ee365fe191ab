/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/status.h"

#include <math.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/profile.h"
#include "cli/common/progress.h"
#include "cli/common/text.h"

#define FIRST_LINE    2 /* seconds */
#define LINE_INTERVAL 10

static void write_log(const Status *status, const char *line)
{
    if (!status->log)
        return;
    fprintf(status->log, "%s\n", line);
    fflush(status->log);
}

void status_start(Status *status, const char *stage, double total)
{
    progress_clear();
    *status = (Status){ status->log, .total = total, .start = fovea_clock_seconds() };
    status->last_line = status->start + FIRST_LINE - LINE_INTERVAL;
    snprintf(status->stage, sizeof(status->stage), "%s", stage);
}

void status_advance(Status *status, double work)
{
    const double time = fovea_clock_seconds();
    const double fraction =
        status->total > 0 ? MIN((status->done + work) / status->total, 0.99) : NAN;
    const int left = (int)fmin((time - status->start) * (1 - fraction) / fraction, 1e6);
    const int is_due = time - status->last_line >= LINE_INTERVAL;

    status->done += work;
    progress_draw_estimate(status->stage, fraction, time > status->start + 1 ? left : -1);
    if (!is_due)
        return;
    Text line = text_format("%s: %s so far", status->stage, clock_text(time - status->start).text);

    if (fraction > 0)
        line = text_format("%s: %.0f%%, about %d:%02d left", status->stage, 100 * fraction,
                           left / 60, left % 60);
    status->last_line = time;
    write_log(status, line.text);
    if (!isatty(STDERR_FILENO))
        fprintf(stderr, "%s\n", line.text);
}

void status_print(Status *status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const Text line = printable(text_vformat(format, args).text);

    va_end(args);
    progress_clear();
    fprintf(stderr, "%s\n", line.text);
    write_log(status, line.text);
}
