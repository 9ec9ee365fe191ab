/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The summary of one or more comparisons, with one row for each encode, and its JSON, CSV and JUnit
 * files. The rows are a JSON array of the objects that the manual describes. Functions return 0, or
 * an exit status after an error message.
 */
#ifndef FOVEA_CLI_COMPARE_SUMMARY_H
#define FOVEA_CLI_COMPARE_SUMMARY_H

#include "cli/common/output.h"
#include "cli/compare/comparison.h"

int summary_add(json_t *rows, const Comparison *c);

/* Adds a row for an encode that could not be scored. Either name may be empty. */
int summary_add_error(json_t *rows, const char *source, const char *encode, const char *error);

/*
 * Returns EXIT_BAD_INPUT if a row has an error, EXIT_GATE_FAILED if a gate failed, and otherwise 0.
 */
int summary_status(const json_t *rows);

/* These close the output, and do nothing if it is not open. */
int summary_write_json(Output *output, json_t *rows);
int summary_write_csv(Output *output, const json_t *rows);
int summary_write_junit(Output *output, const json_t *rows);

#endif
