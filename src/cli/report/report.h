/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HTML report, a single self-contained page. */
#ifndef FOVEA_CLI_REPORT_REPORT_H
#define FOVEA_CLI_REPORT_REPORT_H

#include <jansson.h>

#include "cli/common/output.h"
#include "cli/compare/comparison.h"

/*
 * Writes the report and closes the output. `ladder` is the JSON result of `fovea ladder`, or NULL.
 * A comparison without encodes needs only its source's path. Returns 0, or an exit status after an
 * error message.
 */
int report_write(const Comparison *c, const json_t *ladder, Output *output);

#endif
