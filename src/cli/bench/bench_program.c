/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_program.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/bench/cell.h"

/*
 * Runs the command with stdout and stderr going to `output`. Returns its wait status, or -1 with
 * errno set.
 */
static int run(const Command *command, FILE *output)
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
        waitpid(child, &status, 0);
    return status;
}

ProgramResult program_run(const Command *command)
{
    FILE *output = tmpfile();
    const double start = bench_now_ms();
    ProgramResult result = { .status = output ? run(command, output) : -1 };
    char *line = result.first_line;

    result.ms = bench_now_ms() - start;
    if (result.status < 0)
        snprintf(line, sizeof(result.first_line), "%s", strerror(errno));
    else if (fseek(output, 0, SEEK_SET) || !fgets(line, sizeof(result.first_line), output))
        snprintf(line, sizeof(result.first_line), "no message");
    line[strcspn(line, "\r\n")] = '\0';
    if (output)
        fclose(output);
    return result;
}
