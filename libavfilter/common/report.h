/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the log file and of the printed summary that all filters share. */
#ifndef AVFILTER_FOVEA_COMMON_REPORT_H
#define AVFILTER_FOVEA_COMMON_REPORT_H

#include "diagnostics.h"

/* Prints a line such as "Matched 5 pairs", with the back end. `device` is NULL on the CPU. */
void ff_fovea_log_run(const Diagnostics *diag, int rendition, const char *verb, int64_t count,
                      const char *noun, FoveaBackend backend, const char *device, FoveaCpuLevel cpu,
                      int threads);

/* Prints a gate's conditions and defects. Returns whether the gate has passed. */
int ff_fovea_log_gate(const Diagnostics *diag, int rendition, const FoveaVerdict *verdict);

/* Prints the log file's path, since filtergraph escaping can change the one that was meant. */
void ff_fovea_log_report_path(const Diagnostics *diag, int rendition, const FoveaReport *report);

/*
 * Adds the inputs and the diagnostics to a log file and closes it. Does nothing if it is not open.
 * `second` may be NULL.
 */
int ff_fovea_close_report(const Diagnostics *diag, int rendition, FoveaReport **report,
                          const FoveaReportInput *first, const FoveaReportInput *second);

#endif
