/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/output.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/failures.h"

enum {
    SUMMARY_FORMAT = 1
};

/* ---- Rows ---- */

static json_t *pack_checks(const FoveaVerdict *verdict, int has_gate)
{
    json_t *conditions = json_array(), *defects = json_array();
    int failed = 0;

    for (const FoveaCondition *c = verdict->conditions;
         c < verdict->conditions + verdict->condition_count; c++)
        failed |= json_array_append_new(
            conditions, json_pack("{s:o, s:o, s:b}", "condition", json_text(c->text), "value",
                                  json_number_or_null(c->value), "passed", c->passed));
    for (const FoveaDefect *d = verdict->defects; d < verdict->defects + verdict->defect_count; d++)
        failed |= json_array_append_new(
            defects,
            json_pack("{s:s, s:I, s:o, s:b, s:o}", "code", fovea_diagnostic_info(d->code)->name,
                      "frame", (json_int_t)d->frame, "time", json_number_or_null(d->time),
                      "allowed", d->is_allowed, "message", json_text(d->message)));
    return json_pack("{s:s, s:o, s:o}", "verdict",
                     failed ? NULL
                            : (!has_gate ? "no gate" : (verdict->passed ? "passed" : "failed")),
                     "conditions", conditions, "defects", defects);
}

static json_t *pack_means(const Comparison *c, const EncodeResult *encode)
{
    const char *names[MAX_HEADLINES];
    const int count = comparison_headlines(c, names);
    json_t *means = json_object();

    for (int i = 0; i < count; i++)
        json_object_set_new(means, printable(names[i]).text,
                            json_number_or_null(encode_pool(encode, names[i], FOVEA_POOL_MEAN)));
    return means;
}

static int add_encode(json_t *rows, const Comparison *c, const EncodeResult *encode)
{
    const FoveaVerdict *verdict = encode_verdict(encode);
    const Video *video = &encode->video;
    json_t *row =
        json_pack("{s:o, s:o, s:i, s:i, s:s, s:I, s:I, s:o, s:O*}", "source",
                  json_text(c->source.path), "encode", json_text(video_name(video).text), "width",
                  video->width, "height", video->height, "codec", video->codec, "bit_rate",
                  (json_int_t)llround(1000 * video_kbps(video)), "frames_scored",
                  (json_int_t)fovea_quality_scored(encode->result.quality, encode->result.index),
                  "means", pack_means(c, encode), "warnings", encode->notes[FOVEA_REPORT_WARNING]);
    int failed = json_object_update_new(
        row, verdict ? pack_checks(verdict, c->settings[SETTING_GATE] != NULL) : NULL);

    if (encode_matches_nothing(encode))
        failed |= json_object_update_new(
            row, json_pack("{s:s, s:o}", "verdict", "error", "error",
                           json_text(comparison_mismatch_text(c, encode).text)));
    return json_array_append_new(rows, row) || failed ? cli_fail("out of memory") : 0;
}

int summary_add_error(json_t *rows, const char *source, const char *encode, const char *error)
{
    json_t *row = json_pack("{s:o, s:o, s:s, s:o}", "source", json_text(source), "encode",
                            json_text(encode), "verdict", "error", "error", json_text(error));

    return json_array_append_new(rows, row) ? cli_fail("out of memory") : 0;
}

int summary_add(json_t *rows, const Comparison *c)
{
    const EncodeResult *encode = c->encodes;
    int status = 0;

    for (int number = 0; number < c->count + c->failure_count && !status; number++) {
        const Failure *failure = comparison_failure(c, number);

        status = failure ? summary_add_error(rows, c->source.path, failure->name, failure->error)
                         : add_encode(rows, c, encode++);
    }
    return status;
}

static int has_verdict(const json_t *row, const char *verdict)
{
    return !strcmp(json_text_at(row, "verdict"), verdict);
}

int summary_status(const json_t *rows)
{
    int status = 0;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (has_verdict(json_array_get(rows, i), "error"))
            return EXIT_BAD_INPUT;
        if (has_verdict(json_array_get(rows, i), "failed"))
            status = EXIT_GATE_FAILED;
    }
    return status;
}

/* ---- JSON and CSV ---- */

int summary_write_json(Output *output, json_t *rows)
{
    json_t *root = json_pack("{s:i, s:s, s:O}", "fovea_summary", SUMMARY_FORMAT, "version",
                             fovea_version(), "encodes", rows);
    const int status = output_json(output, root, JSON_INDENT(2) | JSON_REAL_PRECISION(10));

    json_decref(root);
    return status;
}

static void put_field(FILE *file, const char *text, Arena *arena)
{
    const char *field = fovea_csv_field(text, arena);

    fprintf(file, "%s,", field ? field : "");
}

static void put_csv_row(FILE *file, const json_t *row, json_t *series, Arena *arena)
{
    const json_t *defects = json_object_get(row, "defects");
    const char *codes = "", *name = NULL;
    json_t *unused = NULL;

    for (size_t i = 0; i < json_array_size(defects) && codes; i++)
        codes = fovea_arena_printf(arena, "%s%s%s", codes, i ? " " : "",
                                   json_text_at(json_array_get(defects, i), "code"));
    put_field(file, json_text_at(row, "source"), arena);
    put_field(file, json_text_at(row, "encode"), arena);
    put_field(file, json_text_at(row, "verdict"), arena);
    put_field(file, codes ? codes : "", arena);
    put_field(file, json_text_at(row, "error"), arena);
    fputs(json_text_at(row, "codec"), file);
    for (const char *const *key =
             (const char *const[]){ "width", "height", "bit_rate", "frames_scored", NULL };
         *key; key++)
        fprintf(file, json_object_get(row, *key) ? ",%.0f" : ",",
                json_number_value(json_object_get(row, *key)));
    json_object_foreach (series, name, unused) {
        const json_t *mean = json_object_get(json_object_get(row, "means"), name);

        fprintf(file, json_is_number(mean) ? ",%f" : ",", json_number_value(mean));
    }
    fputs("\n", file);
}

int summary_write_csv(Output *output, const json_t *rows)
{
    json_t *series = NULL, *unused = NULL;
    Arena arena = { .blocks = NULL };
    const char *name = NULL;

    if (!output->file)
        return 0;
    for (size_t i = 0; i < json_array_size(rows) && !series; i++)
        series = json_object_get(json_array_get(rows, i), "means");
    fputs("source,encode,verdict,defects,error,codec,width,height,bit_rate,frames_scored",
          output->file);
    json_object_foreach (series, name, unused) {
        const char *field = fovea_csv_field(name, &arena);

        fprintf(output->file, ",%s", field ? field : "");
    }
    fputs("\n", output->file);
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_csv_row(output->file, json_array_get(rows, i), series, &arena);
    const int status = arena.failed ? cli_fail("out of memory") : 0;

    fovea_arena_free(&arena);
    return output_close(output, status);
}

/* ---- JUnit ---- */

/* `type` is the kind of failure, "error", or NULL if the case passed. */
static void put_case(FILE *file, const char *suite, const char *name, const char *type,
                     const char *message)
{
    fputs("    <testcase classname=\"", file);
    put_markup(file, suite);
    fputs("\" name=\"", file);
    put_markup(file, name);
    fputs("\">", file);
    if (type) {
        fprintf(file, "<%s type=\"%s\" message=\"",
                strcmp(type, "error") != 0 ? "failure" : "error", type);
        put_markup(file, message);
        fputs("\"/>", file);
    }
    fputs("</testcase>\n", file);
}

static int fails_gate(const json_t *row, const json_t *defect)
{
    return json_array_size(json_object_get(row, "conditions")) &&
           !json_is_true(json_object_get(defect, "allowed"));
}

static void put_cases(FILE *file, const json_t *row, const char *suite)
{
    const json_t *conditions = json_object_get(row, "conditions"),
                 *defects = json_object_get(row, "defects"), *item = NULL;
    const int has_error = has_verdict(row, "error");

    if (has_error || !json_array_size(conditions))
        put_case(file, suite, "scored", has_error ? "error" : NULL, json_text_at(row, "error"));
    for (size_t i = 0; (item = json_array_get(conditions, i)); i++) {
        const Text message =
            text_format("the value is %f", json_number_value(json_object_get(item, "value")));

        put_case(file, suite, json_text_at(item, "condition"),
                 json_is_true(json_object_get(item, "passed")) ? NULL : "gate", message.text);
    }
    for (size_t i = 0; (item = json_array_get(defects, i)); i++) {
        const Text message = text_format(
            "at %s: %s", clock_text(json_number_value(json_object_get(item, "time"))).text,
            json_text_at(item, "message"));

        if (fails_gate(row, item))
            put_case(file, suite, json_text_at(item, "code"), "defect", message.text);
    }
}

static void put_suite(FILE *file, const json_t *row)
{
    const json_t *conditions = json_object_get(row, "conditions"),
                 *defects = json_object_get(row, "defects"), *item = NULL;
    const json_t *warnings = json_object_get(row, "warnings");
    const char *suite = json_text_at(row, *json_text_at(row, "encode") ? "encode" : "source");
    const int errors = has_verdict(row, "error"), count = (int)json_array_size(conditions);
    int failures = 0, defect_cases = 0;

    for (size_t i = 0; (item = json_array_get(conditions, i)); i++)
        failures += !json_is_true(json_object_get(item, "passed"));
    for (size_t i = 0; (item = json_array_get(defects, i)); i++)
        defect_cases += fails_gate(row, item);
    fputs("  <testsuite name=\"", file);
    put_markup(file, suite);
    fprintf(file, "\" tests=\"%d\" failures=\"%d\" errors=\"%d\">\n",
            (errors || !count) + count + defect_cases, failures + defect_cases, errors);
    put_cases(file, row, suite);
    fputs("    <system-err>", file);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        put_markup(file, json_string_value(json_array_get(warnings, i)));
        fputs("\n", file);
    }
    fputs("</system-err>\n  </testsuite>\n", file);
}

int summary_write_junit(Output *output, const json_t *rows)
{
    if (!output->file)
        return 0;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fovea\">\n",
          output->file);
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_suite(output->file, json_array_get(rows, i));
    fputs("</testsuites>\n", output->file);
    return output_close(output, 0);
}
