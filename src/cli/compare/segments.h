/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The segment files that `fovea compare --segment` writes and `fovea merge` reads. They hold scores
 * at full precision. The manual describes the format.
 */
#ifndef FOVEA_CLI_COMPARE_SEGMENTS_H
#define FOVEA_CLI_COMPARE_SEGMENTS_H

#include "cli/common/output.h"
#include "cli/compare/comparison.h"

enum {
    SEGMENT_FORMAT = 1,
    STORED_SETTING_COUNT = SETTING_ALIGN + 1 /* a segment file stores the settings up to this one */
};

/*
 * Writes all encodes to one output, or each to its own. Returns 0, or an exit status after an error
 * message.
 */
int segment_write(const Comparison *c, Output *outputs, int count);

#endif
