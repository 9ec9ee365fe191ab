/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A row for each encode, of one comparison or of many, and the files that are made of those rows.
 * The rows are a JSON array, whose objects doc/command.md describes. Functions return 0, or an exit
 * status after a message.
 */
#ifndef FOVEA_CLI_COMPARE_SUMMARY_H
#define FOVEA_CLI_COMPARE_SUMMARY_H

#include "cli/common/output.h"
#include "cli/compare/comparison.h"

int summary_add(json_t *rows, const Comparison *c);

/* For an encode that has no result. Either name may be empty. */
int summary_add_error(json_t *rows, const char *source, const char *encode, const char *error);

/* EXIT_BAD_INPUT if a row has an error, or else EXIT_GATE_FAILED if one has failed, or else 0. */
int summary_status(const json_t *rows);

/* These close the output, and do nothing if it is not open. */
int summary_write_json(Output *output, json_t *rows);
int summary_write_csv(Output *output, const json_t *rows);
int summary_write_junit(Output *output, const json_t *rows);

#endif
