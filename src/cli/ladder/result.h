/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A ladder's result, as JSON and as text. */
#ifndef FOVEA_CLI_LADDER_RESULT_H
#define FOVEA_CLI_LADDER_RESULT_H

#include <stdio.h>

#include "cli/ladder/ladder.h"

/* The object that the manual describes, or NULL if memory ran out. */
json_t *result_pack(const Ladder *ladder);

/* Prints the trials, the rungs, and their commands or what was delivered. */
void result_print(FILE *file, const Ladder *ladder);

#endif
