/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last step of a comparison or a merge: prints the results and writes their files. */
#ifndef FOVEA_CLI_COMPARE_RESULTS_H
#define FOVEA_CLI_COMPARE_RESULTS_H

#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"

/* Adds the defects to the verdicts. Returns 0, or an exit status after an error message. */
int comparison_add_defects(Comparison *c);

/*
 * Does that too, and prints the warnings and the table. Returns 0, or an exit
 * status after an error message.
 */
int comparison_print(Comparison *c, const Destinations *to);

/* Calls comparison_print() and writes all result files. Returns the command's exit status. */
int comparison_finish(Comparison *c, Destinations *to);

#endif
