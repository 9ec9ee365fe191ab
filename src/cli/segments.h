/* What writing a segment (segments.c) and merging them (merge.c) share. doc/cluster.md has the
 * format. */
#ifndef FOVEA_CLI_SEGMENTS_H
#define FOVEA_CLI_SEGMENTS_H

#include "cli/comparison.h"

enum {
    SEGMENT_FORMAT = 1,
    SETTINGS_OF_A_JOB = SETTING_SYNC + 1 /* the first so many */
};

/* The same wherever the file lies; or NULL if it cannot be read. */
json_t *fingerprint_of(const char *path);

/* Of those of the models that are files. */
json_t *fingerprints_of_models(const char *list);

#endif
