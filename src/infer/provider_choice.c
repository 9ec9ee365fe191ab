/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Chooses the fastest execution provider for a model. Each choice is kept as a JSON file in the
 * cache, named by a hash of all that it depends on.
 */
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <fovea/output.h>

#include "base/file.h"
#include "base/profile.h"
#include "base/text.h"
#include "infer/session.h"

enum {
    TIMED_RUNS = 3
};

#define MAX_TIMING_MS 1000 /* after which a provider gets no further run */

/* Relative to the CPU's outputs. Half-precision arithmetic usually stays within it. */
#define MAX_DIFFERENCE 0.01

/* TensorRT would build its engine again in every run, which can take minutes. */
static int is_candidate(const Runtime *runtime, Provider provider)
{
    return runtime->has_provider[provider] && provider != PROVIDER_TENSORRT;
}

/* ---- The cache ---- */

typedef struct Entry {
    char model[PATH_MAX], path[PATH_MAX]; /* `path` is empty if there is no cache */
    char size[48];
} Entry;

static void find_entry(Entry *entry, const SessionParams *p, const Tensor *image)
{
    struct utsname system;
    struct stat file;
    char key[3 * PATH_MAX], name[48];

    snprintf(entry->size, sizeof(entry->size), "%" PRId64 "x%" PRId64, image->dims[3],
             image->dims[2]);
    *entry->path = 0;
    if (!realpath(p->path, entry->model) || stat(p->path, &file) || uname(&system))
        return;
    snprintf(key, sizeof(key), "%s %jd %jd %s %d %d %s %s %s", entry->model, (intmax_t)file.st_size,
             (intmax_t)file.st_mtime, entry->size, p->threads, p->device, p->runtime->info.path,
             p->runtime->info.version, system.nodename);
    snprintf(name, sizeof(name), "providers/%016" PRIx64 ".json", fovea_hash_text(key));
    fovea_cache_path(entry->path, sizeof(entry->path), name);
}

/* Returns a Provider, or a negative number. */
static int recall(const Entry *entry, const Runtime *runtime)
{
    json_t *root = json_load_file(entry->path, 0, NULL);
    const char *name = json_string_value(json_object_get(root, "provider"));
    const int provider = name ? fovea_provider_find(runtime, name, &(Log){ NULL, NULL }) : -1;

    json_decref(root);
    return provider;
}

/* The cache only saves time, so a failure to write it is not an error. */
static void remember(const Entry *entry, const SessionParams *chosen, json_t *times)
{
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, .path = entry->path,
                                       .type = FOVEA_OUTPUT_OWNED };
    json_t *root = json_pack("{s:o?, s:s, s:i, s:s, s:O}", "model", json_string(entry->model),
                             "size", entry->size, "threads", chosen->threads, "provider",
                             fovea_provider_name(chosen->provider), "ms", times);
    FoveaOutput *output = NULL;

    fovea_make_parent_folders(entry->path);
    if (root && *entry->path && fovea_output_open(&output, &params) == FOVEA_OK &&
        !json_dumpf(root, fovea_output_file(output), JSON_REAL_PRECISION(4)))
        fovea_output_commit(&output);
    fovea_output_discard(&output);
    json_decref(root);
}

/* ---- Timing ---- */

/* The first run is not timed, since it allocates memory and compiles kernels. */
static int time_runs(Session *session, Bindings *bindings, double *best_ms)
{
    int status = fovea_session_run(session, bindings);
    Stopwatch watch = stopwatch_start(1);
    double total = 0;

    *best_ms = INFINITY;
    for (int i = 0; i < TIMED_RUNS && total < MAX_TIMING_MS && status == FOVEA_OK; i++) {
        status = fovea_session_run(session, bindings);
        const double ms = (double)stopwatch_lap(&watch) * 1e-6;

        *best_ms = MIN(*best_ms, ms);
        total += ms;
    }
    return status;
}

static int agrees(const Tensor *got, const Tensor *expected)
{
    const float *a = got->data, *b = expected->data;
    const size_t count = element_count(expected);
    double difference = 0, size = 0;

    if (got->type != ONNX_FLOAT || expected->type != ONNX_FLOAT || element_count(got) != count)
        return 0;
    for (size_t i = 0; i < count; i++) {
        difference += isfinite(b[i]) ? fabsf(a[i] - b[i]) : 0;
        size += isfinite(b[i]) ? MAX(fabsf(b[i]), MAX_DIFFERENCE) : 0;
    }
    return difference <= MAX_DIFFERENCE * size;
}

/* A provider that cannot load or run the model is passed over without a message. */
static int open_quietly(Session *session, const Session *cpu, Provider provider)
{
    SessionParams params = cpu->params;

    params.provider = provider;
    params.log = (Log){ NULL, NULL };
    return fovea_session_open(session, &params);
}

/* Returns the time of a session that is open, or NaN if it fails or its results are wrong. */
static double time_rival(Session *session, const Bindings *expected)
{
    Bindings bindings = *expected;
    double ms = NAN;

    if (time_runs(session, &bindings, &ms) < 0)
        return NAN;
    for (int i = 0; i < bindings.output_count; i++)
        if (!agrees(&bindings.outputs[i], &expected->outputs[i]))
            return NAN;
    return ms;
}

static void replace(Session *cpu, const Session *other)
{
    const Log log = cpu->params.log;

    fovea_session_close(cpu);
    *cpu = *other;
    cpu->params.log = log;
}

static void add_time(json_t *times, NameList *list, Provider provider, double ms)
{
    const char *name = fovea_provider_name(provider);
    char text[64];

    if (isnan(ms))
        snprintf(text, sizeof(text), "%s fails or differs from the CPU", name);
    else
        snprintf(text, sizeof(text), "%s %.1f ms", name, ms);
    fovea_name_list_add(list, text);
    json_object_set_new(times, name, isnan(ms) ? json_null() : json_real(ms));
}

/* If no other provider starts, nothing is timed or kept: the user may yet install its driver. */
static int time_providers(Session *cpu, Bindings expected, const Entry *entry)
{
    json_t *times = json_object();
    Session best = { .handle = NULL };
    NameList list = { "" };
    double best_ms = 0;
    int status = FOVEA_OK;

    for (Provider p = PROVIDER_CPU + 1; p < PROVIDERS && status == FOVEA_OK; p++) {
        Session rival;

        if (!is_candidate(cpu->params.runtime, p) ||
            open_quietly(&rival, cpu, p) == FOVEA_ERROR_UNSUPPORTED)
            continue;
        if (!*list.text && (status = time_runs(cpu, &expected, &best_ms)) == FOVEA_OK)
            add_time(times, &list, PROVIDER_CPU, best_ms);
        const double ms = status < 0 || !rival.handle ? NAN : time_rival(&rival, &expected);

        add_time(times, &list, p, ms);
        fovea_session_close(ms < best_ms ? &best : &rival);
        if (ms < best_ms) {
            best = rival;
            best_ms = ms;
        }
    }
    if (best.handle)
        replace(cpu, &best);
    if (*list.text && status == FOVEA_OK) {
        fovea_log(&cpu->params.log, FOVEA_LOG_INFO, "Timed the execution providers: %s", list.text);
        remember(entry, &cpu->params, times);
    }
    json_decref(times);
    return status;
}

int fovea_choose_provider(Session *session, const Bindings *bindings)
{
    const Runtime *runtime = session->params.runtime;
    int candidates = 0;
    Entry entry;

    for (Provider p = 0; p < PROVIDERS; p++)
        candidates += is_candidate(runtime, p);
    if (candidates < 2)
        return FOVEA_OK;
    find_entry(&entry, &session->params, &bindings->inputs[0]);
    const int earlier = recall(&entry, runtime);
    Session other = { .handle = NULL };

    if (earlier == PROVIDER_CPU)
        return FOVEA_OK;
    if (earlier >= 0 && open_quietly(&other, session, earlier) == FOVEA_OK) {
        replace(session, &other);
        return FOVEA_OK;
    }
    return time_providers(session, *bindings, &entry);
}
