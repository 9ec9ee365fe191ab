/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library shares about diagnostics beyond the public interface. */
#ifndef FOVEA_RESULTS_DIAGNOSTICS_H
#define FOVEA_RESULTS_DIAGNOSTICS_H

#include <fovea/diagnostics.h>

#include "base/arena.h"

enum {
    MAX_DIAGNOSTIC_CODES = 128,
    DIAGNOSTIC_TEXT_SIZE = 8192 /* room for the longest path and what is said about it */
};

/* The number of its values; or -1 if its code is unknown or its values or frames are invalid. */
int fovea_diagnostic_check(const FoveaDiagnostic *diagnostic);

/* The index of the value with this name, or -1. The code must be known. */
int fovea_diagnostic_value_index(FoveaDiagnosticCode code, const char *name);

/* A valid diagnostic as a JSON object on one line. NULL if memory ran out. */
const char *fovea_diagnostic_json(const FoveaDiagnostic *diagnostic, Arena *arena);

#endif
