/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* File paths. */
#ifndef FOVEA_CLI_COMMON_PATH_H
#define FOVEA_CLI_COMMON_PATH_H

#include <limits.h>

#include "base/util.h"

typedef struct Path {
    char text[PATH_MAX];
} Path;

/* Joins a folder and a formatted name. A path that is too long is empty, so opening it fails. */
Path path_of(const char *folder, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces "%d" in `pattern` with `number`, and "%%" with '%'. Returns whether there was a "%d". */
int path_from_pattern(Path *path, const char *pattern, int number);

int is_same_file(const char *a, const char *b);
int is_folder(const char *path);

#endif
