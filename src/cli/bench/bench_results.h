/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's results: a table printed as cells finish, and a JSON file at the end. */
#ifndef FOVEA_CLI_BENCH_BENCH_RESULTS_H
#define FOVEA_CLI_BENCH_BENCH_RESULTS_H

#include <jansson.h>
#include <stdio.h>

#include "cli/bench/bench_options.h"
#include "cli/bench/cell.h"
#include "cli/common/output.h"

typedef struct BenchResults {
    const BenchOptions *options;
    json_t *root, *old;
    FILE *table;
    Output output;
} BenchResults;

/*
 * These return 0, or an exit status after an error message. Opening checks the files and programs,
 * so that a long run does not fail at its end.
 */
int bench_results_open(BenchResults *results, const BenchOptions *options);
int bench_results_add(BenchResults *results, json_t *cell);
/* Writes the file if `status` is 0. Otherwise discards it and returns `status`. */
int bench_results_close(BenchResults *results, int status);

/* Returns NaN for a cell that was skipped. */
double bench_ms(const json_t *cell);

/* Returns the members of a cell for its BENCH_RUNS runs: their median, or why it was skipped. */
json_t *bench_summarise(const Timing *runs);

#endif
