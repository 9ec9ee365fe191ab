/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The advice that the command appends to libfovea's diagnostics, in terms of its own options. */
#ifndef FOVEA_CLI_COMPARE_ADVICE_H
#define FOVEA_CLI_COMPARE_ADVICE_H

#include <fovea/diagnostics.h>

/*
 * Returns a template for fovea_diagnostic_text(), or NULL. `is_pairing_manual` says that the user
 * gave --align or --sync.
 */
const char *advice_for(FoveaDiagnosticCode code, int is_pairing_manual);

#endif
