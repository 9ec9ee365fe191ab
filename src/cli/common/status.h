/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reports a long job's progress and its time left: as a bar on a terminal, and otherwise as lines
 * on standard error. A log file gets the lines in either case.
 */
#ifndef FOVEA_CLI_COMMON_STATUS_H
#define FOVEA_CLI_COMMON_STATUS_H

#include <stdio.h>

#include "base/util.h"

typedef struct Status {
    FILE *log; /* or NULL */
    char stage[64];
    double done, total; /* the stage's work, in any unit; `total` may be revised, or NaN */
    double start, last_line;
} Status;

void status_start(Status *status, const char *stage, double total);
void status_advance(Status *status, double work);

/* Prints a line that stays. */
void status_print(Status *status, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
