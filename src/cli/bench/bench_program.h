/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs and times a program. */
#ifndef FOVEA_CLI_BENCH_BENCH_PROGRAM_H
#define FOVEA_CLI_BENCH_BENCH_PROGRAM_H

#include <stdio.h>

#include "cli/bench/cell.h"

typedef struct Command {
    char text[24][64];
    char *argv[26]; /* the program, the arguments in `text`, and NULL */
    int count;
} Command;

#define ADD_ARGUMENT(command, ...)                                                                 \
    do {                                                                                           \
        char *word = (command)->text[(command)->count++];                                          \
        snprintf(word, sizeof((command)->text[0]), __VA_ARGS__);                                   \
        (command)->argv[(command)->count] = word;                                                  \
    } while (0)

typedef struct ProgramResult {
    int status; /* its wait status, or -1 if it could not be started */
    double ms, cpu_ms;
    double value;                     /* see program_run_for() */
    char first_line[REASON_SIZE / 2]; /* of its output; or why it did not start */
} ProgramResult;

ProgramResult program_run(const Command *command);

/* Also sets `value` to the number after the last `label` in the first line that has one, or NaN. */
ProgramResult program_run_for(const Command *command, const char *label);

#endif
