/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Identifies files by their size and a checksum of 1 MB sampled across the file. */
#ifndef FOVEA_CLI_COMPARE_FINGERPRINT_H
#define FOVEA_CLI_COMPARE_FINGERPRINT_H

#include <jansson.h>

/*
 * Returns the fingerprint of a file or an image sequence, or NULL if it cannot be read. It does not
 * depend on the path.
 */
json_t *fingerprint_of(const char *path);

/* Returns an array of fingerprints for the models in a '|'-separated list that are files. */
json_t *fingerprints_of_models(const char *list);

#endif
