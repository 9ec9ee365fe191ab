/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_results.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/stats.h"
#include "cli/bench/bench_options.h"
#include "cli/bench/cell.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/output.h"

enum {
    SCHEMA = 1,
    JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(10),
};

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double bench_ms(const json_t *cell)
{
    return number_at(cell, "ms_per_frame");
}

json_t *bench_summarise(const Timing *runs)
{
    double sorted[BENCH_RUNS];

    for (int i = 0; i < BENCH_RUNS; i++) {
        if (runs[i].reason[0])
            return json_pack("{s:o}", "skipped", json_text(runs[i].reason));
        sorted[i] = runs[i].ms;
    }
    fovea_sort(sorted, BENCH_RUNS);
    if (sorted[BENCH_RUNS / 2] <= 0)
        return json_pack("{s:s}", "skipped",
                         "too fast to separate from the time for reading; use more --frames");
    return json_pack("{s:f, s:[fff], s:f}", "ms_per_frame", sorted[BENCH_RUNS / 2], "runs",
                     runs[0].ms, runs[1].ms, runs[2].ms, "score", runs[0].score);
}

/* Virtual machines hide the CPU's product name, so the family and model numbers are added. */
static json_t *describe_cpu(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256], name[128] = "", family[16] = "", model[16] = "";
    struct utsname system;

    while (file && !name[0] && fgets(line, sizeof(line), file)) {
        sscanf(line, "cpu family : %15s", family);
        sscanf(line, "model : %15s", model);
        sscanf(line, "model name : %127[^\n]", name);
    }
    if (file)
        fclose(file);
    if (name[0] && family[0])
        return json_sprintf("%s (family %s, model %s)", name, family, model);
    return json_string(uname(&system) ? "unknown" : system.machine);
}

static int load_old(BenchResults *results, const char *path)
{
    results->old = json_read_result(path);
    if (!results->old)
        return EXIT_BAD_INPUT;
    if (number_at(results->old, "schema") != SCHEMA ||
        !json_is_array(json_object_get(results->old, "cells")))
        return cli_fail("cannot compare with '%s': it is not a result of fovea bench", path);
    return 0;
}

static int json_goes_to_stdout(const BenchOptions *options)
{
    return options->json && !strcmp(options->json, "-");
}

int bench_results_open(BenchResults *results, const BenchOptions *options)
{
    const char *libvmaf = options->programs[PEER_LIBVMAF],
               *tool = options->programs[PEER_SSIMULACRA2];
    char version[128] = "", tool_version[128] = "", cuda_version[128] = "";
    const char *with_cuda = options->programs[PEER_LIBVMAF_CUDA];

    results->options = options;
    results->table = json_goes_to_stdout(options) ? stderr : stdout;
    if ((options->compare && load_old(results, options->compare)) ||
        output_check(options->json, (char *const *)options->files, options->files[0] ? SIDES : 0) ||
        output_open(&results->output, options->json, FOVEA_OUTPUT_BENCHMARK) ||
        (libvmaf && libvmaf_version(libvmaf, version, sizeof(version))) ||
        (with_cuda && libvmaf_version(with_cuda, cuda_version, sizeof(cuda_version))) ||
        (tool && ssimulacra2_version(tool, tool_version, sizeof(tool_version))))
        return EXIT_BAD_INPUT;

    results->root = json_pack(
        "{s:i, s:s, s:s, s:s, s:o, s:o?, s:o?, s:i, s:o?, s:o?, s:o?, s:[]}", "schema", SCHEMA,
        "version", fovea_version(), "commit", fovea_commit, "compiler", __VERSION__, "cpu",
        describe_cpu(), "source",
        options->files[SIDE_SOURCE] ? json_text(options->files[SIDE_SOURCE]) : NULL, "encode",
        options->files[SIDE_ENCODE] ? json_text(options->files[SIDE_ENCODE]) : NULL, "frames",
        options->frames, "libvmaf", libvmaf ? json_text(version) : NULL, "libvmaf_cuda",
        with_cuda ? json_text(cuda_version) : NULL, "ssimulacra2",
        tool ? json_text(tool_version) : NULL, "cells");
    if (options->model)
        json_object_set_new(results->root, "model", json_text(options->model));
    if (options->drive)
        json_object_set_new(results->root, "drive", json_text(options->drive));
    return results->root ? 0 : cli_fail("out of memory");
}

static int agree_on(const json_t *a, const json_t *b, const char *const *keys)
{
    for (; *keys; keys++) {
        const json_t *own = json_object_get(a, *keys), *other = json_object_get(b, *keys);

        if ((own || other) && !json_equal(own, other))
            return 0;
    }
    return 1;
}

static int same_clip(const BenchResults *results)
{
    static const char *const keys[] = { "source", "encode", "frames", "drive", "model", NULL };
    return agree_on(results->root, results->old, keys);
}

static const json_t *find_old(const BenchResults *results, const json_t *cell)
{
    static const char *const keys[] = { "width",  "height",  "depth",       "cpu",
                                        "metric", "threads", "disparities", NULL };
    const json_t *cells = json_object_get(results->old, "cells");

    for (size_t i = 0; i < json_array_size(cells); i++)
        if (agree_on(cell, json_array_get(cells, i), keys))
            return json_array_get(cells, i);
    return NULL;
}

static void print_header(const BenchResults *results)
{
    fprintf(results->table, "fovea %s (%s) on %s\n%d frames, median of %d runs\n", fovea_version(),
            fovea_commit, json_text_at(results->root, "cpu"), results->options->frames, BENCH_RUNS);
    if (results->old && !same_clip(results))
        fputs("The earlier run had another clip or number of frames.\n", results->table);
    if (results->old &&
        strcmp(json_text_at(results->old, "cpu"), json_text_at(results->root, "cpu")) != 0)
        fputs("The earlier run had another processor.\n", results->table);

    fprintf(results->table, "\n%-11s %4s %-13s %-15s %7s %10s %11s", "size", "bits", "on", "metric",
            "threads", "ms/frame", results->options->model ? "% outside" : "score");
    if (results->old)
        fprintf(results->table, " %10s %8s", "earlier ms", "change");
    int has_peer = peer_is_available(results->options, PEER_LIBVMAF_CUDA);
    for (int i = 0; i < results->options->workload_count; i++)
        has_peer |= peer_is_available(results->options, peer_of(results->options->workloads[i],
                                                                &(Place){ .level = FOVEA_CPU_C }));
    if (has_peer)
        fprintf(results->table, " %10s %11s %7s  %s", "peer's ms", "its score", "ratio", "peer");
    fputs("\n", results->table);
}

static void print_timing(const BenchResults *results, const json_t *cell)
{
    const json_t *old = find_old(results, cell),
                 *peer = json_object_get(cell, json_text_at(cell, "peer"));
    const double score = number_at(cell, "score");

    fprintf(results->table, " %10.3f %11.6f", bench_ms(cell), score);
    if (bench_ms(old) > 0)
        fprintf(results->table, " %10.3f %+7.1f%%", bench_ms(old),
                100 * (bench_ms(cell) / bench_ms(old) - 1));
    else if (results->old)
        fprintf(results->table, " %10s %8s", "-", "new");
    if (bench_ms(peer) > 0)
        fprintf(results->table, " %10.3f %11.6f %6.2fx  %s", bench_ms(peer),
                number_at(peer, "score"), number_at(cell, "ratio"), json_text_at(cell, "peer"));
    else if (peer)
        fprintf(results->table, "  (%s)", json_text_at(peer, "skipped"));
    if (old && same_clip(results) && !results->options->model &&
        fabs(number_at(old, "score") - score) > 1e-7)
        fprintf(results->table, "  SCORE WAS %.6f", number_at(old, "score"));
}

int bench_results_add(BenchResults *results, json_t *cell)
{
    json_t *cells = json_object_get(results->root, "cells");
    char size[32];

    if (json_array_append_new(cells, cell))
        return cli_fail("out of memory");
    if (json_array_size(cells) == 1)
        print_header(results);
    snprintf(size, sizeof(size), "%.0fx%.0f", number_at(cell, "width"), number_at(cell, "height"));
    fprintf(results->table, "%-11s %4.0f %-13s %-15s %7.0f", size, number_at(cell, "depth"),
            json_text_at(cell, "cpu"), json_text_at(cell, "metric"), number_at(cell, "threads"));
    if (isnan(bench_ms(cell)))
        fprintf(results->table, "  skipped: %s", json_text_at(cell, "skipped"));
    else
        print_timing(results, cell);
    fputs("\n", results->table);
    fflush(results->table);
    return 0;
}

int bench_results_close(BenchResults *results, int status)
{
    if (status)
        output_discard(&results->output);
    else
        status = output_json(&results->output, results->root, JSON_STYLE);
    json_decref(results->root);
    json_decref(results->old);
    return status;
}
