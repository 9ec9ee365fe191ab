/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Diagnostics in a segment file. As in the rows, frames count from the segment's first. */
#ifndef FOVEA_CLI_COMPARE_SEGMENT_DIAGNOSTICS_H
#define FOVEA_CLI_COMPARE_SEGMENT_DIAGNOSTICS_H

#include "cli/compare/encode.h"

/*
 * Returns an encode's diagnostics as a JSON array, or NULL if memory ran out. The segment has
 * `frames` source frames, and the filter was given `before` more ahead of them. `is_last` is set
 * for the video's last segment.
 */
json_t *segment_pack_diagnostics(const EncodeResult *encode, int64_t before, int64_t frames,
                                 int is_last);

/*
 * Adds an item of that array to an encode, without a note. The segment starts at `first_frame` of
 * the whole video. Returns 0; an exit status after an error message; or -1, with no message, if the
 * item is malformed.
 */
int segment_merge_diagnostic(EncodeResult *encode, json_t *stored, int segment,
                             int64_t first_frame);

#endif
