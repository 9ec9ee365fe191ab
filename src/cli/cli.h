/* What the subcommands of the fovea program share. */
#ifndef FOVEA_CLI_CLI_H
#define FOVEA_CLI_CLI_H

#include <limits.h>

#include <fovea/common.h>

#include "base/util.h"

enum {
    EXIT_BAD_INPUT = 2 /* or bad usage; 1 is kept for a failed gate */
};

/* The commit that was built, or "unknown". The build makes it. */
extern const char fovea_commit[];

/* Prints one line on standard error and returns EXIT_BAD_INPUT. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns 0, or an exit status after a message. */
int cli_parse_number(int *number, const char *option, const char *text, int least, int most);

/* A FoveaLogCallback that prints on standard error. */
void cli_log(void *unused, FoveaLogLevel level, const char *message);

typedef struct Path {
    char text[PATH_MAX];
} Path;

/* One that is too long is empty, and so cannot be opened. */
Path path_of(const char *folder, const char *format, ...) PRINTF_LIKE(2, 3);

int bench_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int mvdepth_main(int argc, char **argv);

#endif
