/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An encode's JSON log of per-frame scores. Functions do nothing if the output is not open, and
 * return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_COMPARE_JSON_LOG_H
#define FOVEA_CLI_COMPARE_JSON_LOG_H

#include "cli/common/output.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

int json_log_write(const Comparison *c, const EncodeResult *encode, Output *output);

/*
 * Replaces an existing log with one that records the failure, so that old scores cannot be mistaken
 * for this run's. Does not create a new file.
 */
int json_log_write_failure(const Comparison *c, const Failure *failure, Output *output);

#endif
