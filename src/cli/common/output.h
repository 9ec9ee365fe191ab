/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command's result files, over fovea/output.h, and the text that goes into them. */
#ifndef FOVEA_CLI_COMMON_OUTPUT_H
#define FOVEA_CLI_COMMON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include <fovea/output.h>

#include "cli/common/cli.h"

/* `file` is NULL unless it is open. */
typedef struct Output {
    FoveaOutput *output;
    FILE *file;
    Path path;
} Output;

/* These return 0, or an exit status after a message. */

/* Refuses a path that is one of these files. NULL is no path. */
int output_check(const char *path, char *const *inputs, int count);

/* Open it before the work starts. With a NULL path it stays closed. */
int output_open(Output *output, const char *path, FoveaOutputType type);

/* With a failed status it is thrown away. It need not be open. */
int output_close(Output *output, int status);

/* Writes and closes it. A NULL root is memory that ran out. */
int output_json(Output *output, const json_t *root, size_t style);

/* Leaves an earlier file as it was. */
void output_discard(Output *output);

/* With "%d" replaced by the number and "%%" by a percent sign. Returns whether it had the first. */
int output_name(Path *path, const char *pattern, int number);

int is_same_file(const char *a, const char *b);

/* Text for XML or HTML, in an element or between double quotes. */
void put_markup(FILE *file, const char *text);

/* A JSON string, even of text that is not UTF-8. */
json_t *json_text(const char *text);

#endif
