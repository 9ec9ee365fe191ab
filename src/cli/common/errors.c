/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/errors.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/common/progress.h"
#include "cli/common/text.h"

static Text last_error;
static int errors_are_muted;

int cli_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    last_error = printable(text_vformat(format, args).text);
    va_end(args);
    progress_clear();
    if (!errors_are_muted)
        fprintf(stderr, "fovea: %s\n", last_error.text);
    return EXIT_BAD_INPUT;
}

void cli_mute_errors(int is_muted)
{
    errors_are_muted = is_muted;
}

Text cli_last_error(void)
{
    return last_error;
}

void cli_log(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    fprintf(stderr, "%s%s\n", level == FOVEA_LOG_INFO ? "" : "fovea: ", message);
}
