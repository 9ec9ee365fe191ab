/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times a learned model with each execution provider, from pictures to the filter's usual output.
 */
#ifndef FOVEA_CLI_BENCH_BENCH_MODEL_H
#define FOVEA_CLI_BENCH_BENCH_MODEL_H

#include "cli/bench/bench_results.h"

/* Adds the cells of --model. Returns 0, or an exit status after an error message. */
int bench_model(const BenchOptions *options, BenchResults *results);

#endif
