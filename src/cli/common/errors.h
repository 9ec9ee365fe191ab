/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exit statuses and error messages. */
#ifndef FOVEA_CLI_COMMON_ERRORS_H
#define FOVEA_CLI_COMMON_ERRORS_H

#include <fovea/common.h>

#include "base/util.h"
#include "cli/common/text.h"

enum {
    EXIT_GATE_FAILED = 1,
    EXIT_BAD_INPUT = 2 /* or bad usage */
};

/* Prints one line on standard error, and returns EXIT_BAD_INPUT. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* While muted, cli_fail() only stores its message for cli_last_error(). */
void cli_mute_errors(int is_muted);

/* Returns the latest message of cli_fail(). */
Text cli_last_error(void);

/* A FoveaLogCallback that prints on standard error. */
void cli_log(void *unused, FoveaLogLevel level, const char *message);

#endif
