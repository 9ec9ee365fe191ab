/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Manages a comparison's list of encodes, so that an unreadable encode fails without stopping the
 * others. Functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_COMPARE_FAILURES_H
#define FOVEA_CLI_COMPARE_FAILURES_H

#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

int comparison_add_encode(Comparison *c, const Video *video);

/*
 * Calls comparison_run(), and retries without any encode that fails. An error that is returned is
 * not the fault of a video.
 */
int comparison_run_each(Comparison *c);

/* Prints the last muted error, and moves an encode to the failures. */
int comparison_fail_encode(Comparison *c, int index);

/* Moves all encodes to the failures, with the error that was printed last. */
int comparison_fail_all(Comparison *c);

/* Returns the failure with this encode number, or NULL. */
const Failure *comparison_failure(const Comparison *c, int number);

#endif
