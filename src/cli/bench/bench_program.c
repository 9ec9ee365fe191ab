/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_program.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/bench/cell.h"

/*
 * Runs the command with stdout and stderr going to `output`. Returns its wait status, or -1 with
 * errno set.
 */
static int run(const Command *command, FILE *output, struct rusage *usage)
{
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = -1;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
    const int error =
        posix_spawnp(&child, command->argv[0], &actions, NULL, command->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        errno = error;
    else
        wait4(child, &status, 0, usage);
    return status;
}

static double milliseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec * 1e-3;
}

static double find_value(FILE *output, const char *label)
{
    char line[1024];

    rewind(output);
    while (fgets(line, sizeof(line), output)) {
        const char *last = NULL;

        for (const char *at = line; (at = strstr(at, label)); at++)
            last = at;
        if (last)
            return strtod(last + strlen(label), NULL);
    }
    return NAN;
}

ProgramResult program_run_for(const Command *command, const char *label)
{
    struct rusage usage = { .ru_maxrss = 0 };
    FILE *output = tmpfile();
    const double start = bench_now_ms();
    ProgramResult result = { .status = output ? run(command, output, &usage) : -1 };
    char *line = result.first_line;

    result.ms = bench_now_ms() - start;
    result.cpu_ms = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
    if (result.status < 0)
        snprintf(line, sizeof(result.first_line), "%s", strerror(errno));
    else if (fseek(output, 0, SEEK_SET) || !fgets(line, sizeof(result.first_line), output))
        snprintf(line, sizeof(result.first_line), "no message");
    line[strcspn(line, "\r\n")] = '\0';
    result.value = output && label ? find_value(output, label) : NAN;
    if (output)
        fclose(output);
    return result;
}

ProgramResult program_run(const Command *command)
{
    return program_run_for(command, NULL);
}
