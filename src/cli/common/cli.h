/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the subcommands of the fovea program share. */
#ifndef FOVEA_CLI_COMMON_CLI_H
#define FOVEA_CLI_COMMON_CLI_H

#include <jansson.h>
#include <limits.h>

#include <fovea/common.h>

#include "base/util.h"

enum {
    EXIT_GATE_FAILED = 1,
    EXIT_BAD_INPUT = 2 /* or bad usage */
};

/* The commit that was built, or "unknown". The build makes it. */
extern const char fovea_commit[];

/* Prints one line on standard error and returns EXIT_BAD_INPUT. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* While this is set, cli_fail() prints nothing. */
void cli_hold_error(int is_held);

/* Returns 0, or an exit status after a message. */
int cli_parse_number(int *number, const char *option, const char *text, int minimum, int maximum);

/* A FoveaLogCallback that prints on standard error. */
void cli_log(void *unused, FoveaLogLevel level, const char *message);

typedef struct Size {
    int width, height;
} Size;

typedef struct Path {
    char text[PATH_MAX];
} Path;

/* The latest message of cli_fail(). */
Path cli_last_error(void);

/* One that is too long is empty, and so cannot be opened. */
Path path_of(const char *folder, const char *format, ...) PRINTF_LIKE(2, 3);

/* A name as it can be shown anywhere: control characters and what is not UTF-8 become '?'. */
Path printable(const char *text);

/* Silences FFmpeg's libraries, but for readers, who count their errors, and for cli_cause(). */
void cli_listen_to_ffmpeg(void);

/* The first error that they have logged since the last call, or else the text of this AVERROR. */
Path cli_cause(int error);

/* On a terminal, draws a bar for a share from 0 to 1; NaN is unknown. A NULL label takes it away.
 */
void cli_progress(const char *label, double share);

/* After this, the first SIGINT, SIGTERM or SIGHUP only sets a flag, so that results are written. */
void cli_catch_signals(void);
int cli_was_interrupted(void);

/* Reads a JSON file that Fovea wrote. NULL after a message. */
json_t *cli_read_result(const char *path);

/* By a series' name alone, since a stored result tells no more. */
int cli_lower_is_better(const char *series);

/* "K/N", with K from 1 to N. */
int cli_parse_segment(int *number, int *count, const char *text);

int bdrate_main(int argc, char **argv);
int bench_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int ladder_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int mvdepth_main(int argc, char **argv);

#endif
