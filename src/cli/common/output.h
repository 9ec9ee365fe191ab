/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The command's result files, on top of fovea/output.h. Functions return 0, or an exit status after
 * an error message.
 */
#ifndef FOVEA_CLI_COMMON_OUTPUT_H
#define FOVEA_CLI_COMMON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include <fovea/output.h>

#include "cli/common/path.h"

typedef struct Output {
    FoveaOutput *handle;
    FILE *file; /* NULL unless the output is open */
    Path path;
} Output;

/* Refuses a path that names one of the input files. A NULL path is accepted. */
int output_check(const char *path, char *const *inputs, int count);

/* Call this before the work starts, to fail early. With a NULL path the output stays closed. */
int output_open(Output *output, const char *path, FoveaOutputType type);

/*
 * Commits the file if `status` is 0. Otherwise discards it and returns `status`. The output need
 * not be open.
 */
int output_close(Output *output, int status);

/* Writes `root` and closes the output. A NULL root is reported as a lack of memory. */
int output_json(Output *output, const json_t *root, size_t style);

/* Closes the output, and leaves an existing file at its path unchanged. */
void output_discard(Output *output);

#endif
