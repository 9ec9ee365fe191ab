/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HTML report, a single self-contained page. */
#ifndef FOVEA_CLI_COMPARE_REPORT_H
#define FOVEA_CLI_COMPARE_REPORT_H

#include "cli/common/output.h"
#include "cli/compare/comparison.h"

/* Writes the report and closes the output. Returns 0, or an exit status after an error message. */
int report_write(const Comparison *c, Output *output);

#endif
