/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the HTML report. An encode's colour comes from its number, as the style `--n`. */
#ifndef FOVEA_CLI_COMPARE_REPORT_H
#define FOVEA_CLI_COMPARE_REPORT_H

#include "cli/compare/comparison.h"

/* One for each headline series. */
void report_time_charts(FILE *file, const Comparison *c);
void report_rate_chart(FILE *file, const Comparison *c);

/* A scene that cannot be read again is left out, with a line that says so. */
void report_scenes(FILE *file, const Comparison *c);

/* Its name, after a dot of its colour. */
void report_name(FILE *file, const Comparison *c, int encode);

#endif
