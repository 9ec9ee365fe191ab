/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What writing a segment (segments.c) and merging them (merge.c) share. doc/cluster.md has the
 * format. */
#ifndef FOVEA_CLI_COMPARE_SEGMENTS_H
#define FOVEA_CLI_COMPARE_SEGMENTS_H

#include "cli/compare/comparison.h"

enum {
    SEGMENT_FORMAT = 1,
    SETTINGS_OF_A_JOB = SETTING_ALIGN + 1 /* the first so many */
};

/* The same wherever the file lies; or NULL if it cannot be read. */
json_t *fingerprint_of(const char *path);

/* Of those of the models that are files. */
json_t *fingerprints_of_models(const char *list);

/*
 * An encode's diagnostics as a JSON array; or NULL if memory ran out. The segment has `frames`
 * source frames, and the filter was given `before` others ahead of them.
 */
json_t *segment_pack_diagnostics(const EncodeResult *o, int64_t before, int64_t frames);

/*
 * Adds an item of that array, for a segment that starts at `first_frame` of the whole video. It
 * adds no note. Returns 0, an exit status after a message, or -1 without one if the item is
 * malformed.
 */
int segment_merge_diagnostic(EncodeResult *o, json_t *stored, int segment, int64_t first_frame);

#endif
