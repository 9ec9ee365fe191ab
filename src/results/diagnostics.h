/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The internal interface of diagnostics. */
#ifndef FOVEA_RESULTS_DIAGNOSTICS_H
#define FOVEA_RESULTS_DIAGNOSTICS_H

#include <fovea/diagnostics.h>

#include "base/arena.h"

enum {
    MAX_DIAGNOSTIC_CODES = 128,
    DIAGNOSTIC_TEXT_SIZE = 8192 /* enough for the longest path and a sentence about it */
};

/* Returns the number of values, or -1 if the code, the values or the frames are invalid. */
int fovea_diagnostic_check(const FoveaDiagnostic *diagnostic);

/* Returns the index of the value with this name, or -1. The code must be valid. */
int fovea_diagnostic_value_index(FoveaDiagnosticCode code, const char *name);

/* Formats a valid diagnostic as a one-line JSON object. Returns NULL if memory ran out. */
const char *fovea_diagnostic_json(const FoveaDiagnostic *diagnostic, Arena *arena);

#endif
