/* A file that is written under another name, and moved into place when it is whole and on the disk.
 */
#ifndef FOVEA_CLI_OUTPUT_H
#define FOVEA_CLI_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "cli/cli.h"

/* Standard output, which is "-", a pipe or a device is written as it comes. */
typedef struct Output {
    Path path, partial; /* the second is what is open */
    FILE *file;
    int is_direct;
} Output;

/* These return 0, or an exit status after a message. */

/* Before any work: whether it could be written, and is none of these files. NULL is no file. */
int output_check(const char *path, char *const *inputs, int count);

/* Until it is whole it lies in `folder`, or with NULL beside its place. */
int output_open(Output *output, const char *path, const char *folder);

/* With a failed status it is thrown away. */
int output_close(Output *output, int status);

/* A NULL root is memory that ran out. */
int output_json(const char *path, const json_t *root, size_t style);

/* With "%d" replaced by the number and "%%" by a percent sign. Returns whether it had the first. */
int output_name(Path *path, const char *pattern, int number);

int is_same_file(const char *a, const char *b);

/* Text for XML or HTML, in an element or between double quotes. */
void put_markup(FILE *file, const char *text);

/* A JSON string, even of text that is not UTF-8. */
json_t *json_text(const char *text);

#endif
