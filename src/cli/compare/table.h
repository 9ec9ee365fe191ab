/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A comparison's table of results, for the terminal and the HTML report. */
#ifndef FOVEA_CLI_COMPARE_TABLE_H
#define FOVEA_CLI_COMPARE_TABLE_H

#include <stdio.h>

#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

/*
 * Says which model was chosen for an encode. Returns 0 if none was, or if all encodes share the
 * choice and this is not the first.
 */
int table_chosen_model(const Comparison *c, int index, Text *text);

void table_print(FILE *file, const Comparison *c);

/* Formats one cell. Row -1 is the header. Returns whether the column exists. */
int table_cell(const Comparison *c, int row, int column, Text *cell);

/*
 * Describes item `index` of a gate's conditions and then its defects. The text is empty if the item
 * passed. Returns 0 after the last item.
 */
int table_gate_failure(const EncodeResult *encode, int index, Text *text);

#endif
