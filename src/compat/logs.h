/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a context's series with libfovea's log writers, by way of a ledger. */
#ifndef FOVEA_COMPAT_LOGS_H
#define FOVEA_COMPAT_LOGS_H

#include <fovea/output.h>

#include "base/log.h"

/*
 * Opens a log that replaces any file, which Netflix's Python library relies on. An empty file is
 * written in place, for callers that hold a temporary file open.
 * With `is_trial`, the file is left as it is.
 */
int compat_output_open(FoveaOutput **output, const char *path, int is_trial, const Log *log);

#endif
