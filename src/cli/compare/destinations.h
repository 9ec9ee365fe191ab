/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The result files of `fovea compare` and `fovea merge`. */
#ifndef FOVEA_CLI_COMPARE_DESTINATIONS_H
#define FOVEA_CLI_COMPARE_DESTINATIONS_H

#include <fovea/quality.h>

#include "cli/common/output.h"

typedef struct Destinations {
    const char *json, *csv, *junit, *report; /* paths from the options, or NULL */
    int is_strict;
    Output logs[FOVEA_MAX_RENDITIONS], csv_file, junit_file, report_file;
} Destinations;

/*
 * Opens the files before any work is done: `logs` files of `type` for the pattern `json`, and the
 * other three. None may be one of `inputs`. Returns 0, or an exit status after an error message.
 */
int destinations_open(Destinations *to, int logs, FoveaOutputType type, char *const *inputs,
                      int count);

/* Returns the number of results that go to standard output. */
int destinations_on_stdout(const Destinations *to);

/* Discards the files that were not written. */
void destinations_close(Destinations *to);

#endif
