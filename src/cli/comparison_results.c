/* What a comparison has found, and the files that it goes to. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include <libavutil/avstring.h>

#include "cli/comparison.h"
#include "quality/archive.h"

/* ---- Values ---- */

int outcome_series(const Outcome *o, const char *name)
{
    int series = outcome_info(o)->series_count - 1;

    while (series >= 0 && strcmp(outcome_info(o)->series[series], name) != 0)
        series--;
    return series;
}

double outcome_pool(const Outcome *o, const char *name, FoveaPool pool)
{
    const int series = outcome_series(o, name);
    double value = NAN;

    return series >= 0 &&
                   fovea_quality_pool(o->result.quality, o->result.index, series, pool, &value) >= 0
               ? value
               : NAN;
}

const FoveaVerdict *outcome_verdict(const Outcome *o)
{
    const FoveaVerdict *verdict = NULL;

    fovea_quality_verdict(o->result.quality, o->result.index, &verdict);
    return verdict;
}

int comparison_headlines(const Comparison *c, const char **names)
{
    const FoveaQualityInfo *info = outcome_info(c->encodes);
    int count = 0;

    names[count++] = info->series[info->lead_series];
    for (int i = 1; i < info->model_count && count < MOST_HEADLINES; i++)
        names[count++] = info->series[info->model_series[i]];
    for (int s = 0; s < info->series_count && count < MOST_HEADLINES; s++)
        if (s != info->lead_series &&
            av_match_name(info->series[s],
                          "psnr_y,float_ssim,float_ms_ssim,psnr_hvs,ciede2000,cambi,ssimulacra2"))
            names[count++] = info->series[s];
    return count;
}

/* ---- Files ---- */

static FoveaReportInput input_of(const Video *v, const char *role)
{
    return (FoveaReportInput){ FOVEA_REPORT_INPUT_INIT,
                               role,
                               v->pixel_format,
                               v->width,
                               v->height,
                               v->frames,
                               v->path,
                               v->codec,
                               llround(1000 * video_kbps(v)),
                               v->errors };
}

static int fill_log(FoveaReport *log, const Comparison *c, const Outcome *o)
{
    const FoveaReportInput inputs[] = { input_of(&o->video, "distorted"),
                                        input_of(&c->source, "reference") };
    HistoryCursor rows = archive_rows(o->result.quality, o->result.index);
    const double *values[FOVEA_MAX_RENDITIONS];
    int status = FOVEA_OK;

    for (const double *row; status >= 0 && (row = fovea_history_next(&rows));) {
        values[o->result.index] = row + HISTORY_SERIES;
        status =
            fovea_report_write(log, &(FoveaQualityScores){ (int64_t)row[HISTORY_FRAME],
                                                           row[HISTORY_TIME], .values = values });
    }
    for (int kind = 0; kind < 2 && status >= 0; kind++) {
        status = fovea_report_add_input(log, &inputs[kind]);
        for (size_t i = 0; i < json_array_size(o->notes[kind]) && status >= 0; i++)
            status = fovea_report_add_note(log, kind,
                                           json_string_value(json_array_get(o->notes[kind], i)));
    }
    for (const FoveaDiagnostic *d = NULL;
         status >= 0 && (d = fovea_diagnostics_next(o->diagnostics, d));)
        status = fovea_report_add_diagnostic(log, d);
    return status;
}

/* The library opens a log by its name, which must have no percent sign. */
static int write_log(const Comparison *c, int index, const char *pattern)
{
    const Outcome *o = &c->encodes[index];
    FoveaReport *log = NULL;
    Output output;
    Path path;

    output_name(&path, pattern, index);
    if (output_open(&output, path.text, NULL))
        return EXIT_BAD_INPUT;
    const Path open_file = path_of("/proc/self/fd", "%d", fileno(output.file));
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT,
                                       output.file == stdout ? "-" : open_file.text, "json",
                                       .rendition = o->result.index };
    const int status =
        fovea_report_open(&log, o->result.quality, &params) < 0 ? -1 : fill_log(log, c, o);
    const int failed = fovea_report_close(&log) < 0 || status < 0;

    return output_close(&output,
                        failed ? cli_fail("cannot write '%s': %s", path.text, strerror(errno)) : 0);
}

static void put_suite(FILE *file, const Outcome *o, const FoveaVerdict *verdict)
{
    int failures = 0;

    for (int i = 0; i < verdict->condition_count; i++)
        failures += !verdict->conditions[i].passed;
    fputs("  <testsuite name=\"", file);
    put_markup(file, o->video.path);
    fprintf(file, "\" tests=\"%d\" failures=\"%d\" errors=\"0\">\n",
            MAX(verdict->condition_count, 1), failures);
    for (int i = 0; i < MAX(verdict->condition_count, 1); i++) {
        fputs("    <testcase classname=\"", file);
        put_markup(file, o->video.path);
        fputs("\" name=\"", file);
        put_markup(file, verdict->condition_count ? verdict->conditions[i].text : "scored");
        fputs("\">", file);
        if (verdict->condition_count && !verdict->conditions[i].passed)
            fprintf(file, "<failure type=\"gate\" message=\"the value is %f\"/>",
                    verdict->conditions[i].value);
        fputs("</testcase>\n", file);
    }
    fputs("    <system-err>", file);
    for (size_t i = 0; i < json_array_size(o->notes[FOVEA_REPORT_WARNING]); i++) {
        put_markup(file, json_string_value(json_array_get(o->notes[FOVEA_REPORT_WARNING], i)));
        fputs("\n", file);
    }
    fputs("</system-err>\n  </testsuite>\n", file);
}

static int write_junit(const Comparison *c, const char *path)
{
    Output output;
    int status = output_open(&output, path, NULL);

    if (status)
        return status;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fovea\">\n", output.file);
    for (int i = 0; i < c->count && !status; i++) {
        const FoveaVerdict *verdict = outcome_verdict(&c->encodes[i]);

        if (verdict)
            put_suite(output.file, &c->encodes[i], verdict);
        else
            status = cli_fail("out of memory");
    }
    fputs("</testsuites>\n", output.file);
    return output_close(&output, status);
}

/* `other` is another result, or NULL. */
static int check_destination(const char *path, const char *other, const char *models,
                             char *const *inputs, int count)
{
    if (path && other && !strcmp(path, other) && !av_strstart(path, "/dev/", NULL))
        return cli_fail("two results would go to '%s'", path);
    for (const char *at = models; path && at && *at; at += strcspn(at, "|") + !!strchr(at, '|')) {
        Path model;

        snprintf(model.text, sizeof(model.text), "%.*s", (int)strcspn(at, "|"), at);
        if (output_check(path, (char *[]){ model.text }, 1))
            return EXIT_BAD_INPUT;
    }
    return output_check(path, inputs, count);
}

int destinations_check(const Destinations *to, const Comparison *c, int encodes, int needs_numbers,
                       char *const *inputs, int count)
{
    const char *models = c->settings[SETTING_MODEL];
    Path path;

    for (int i = 0; to->json && i < encodes; i++) {
        if (!output_name(&path, to->json, i) && needs_numbers && encodes > 1)
            return cli_fail(
                "each encode has a log of its own, so --json needs a %%d for its number");
        if (check_destination(path.text, to->junit, models, inputs, count) ||
            check_destination(to->report, path.text, NULL, inputs, 0))
            return EXIT_BAD_INPUT;
    }
    return check_destination(to->junit, to->report, models, inputs, count) ||
                   check_destination(to->report, NULL, models, inputs, count)
               ? EXIT_BAD_INPUT
               : 0;
}

/* ---- The end ---- */

static int tell_notes(const Comparison *c, Outcome *o)
{
    for (int i = 0; i < 2; i++) {
        const Video *v = i ? &c->source : &o->video;

        if (v->errors && OUTCOME_DIAGNOSE(o, FOVEA_DIAGNOSTIC_DECODING_ERRORS,
                                          i ? "source" : "encode", v->errors))
            return EXIT_BAD_INPUT;
    }
    /* The other warnings follow from that error. */
    for (size_t i = 0;
         !outcome_matches_nothing(o) && i < json_array_size(o->notes[FOVEA_REPORT_WARNING]); i++)
        fprintf(
            stderr, "fovea: warning: %s: %s\n", printable(o->video.path).text,
            printable(json_string_value(json_array_get(o->notes[FOVEA_REPORT_WARNING], i))).text);
    return 0;
}

static int fail_unmatched(const Comparison *c, const Outcome *o)
{
    const FoveaDiagnostic *d = fovea_diagnostics_next(o->diagnostics, NULL);
    Path text = { "most of its frames match nothing in the source" };

    while (d && d->code != FOVEA_DIAGNOSTIC_NO_MATCH)
        d = fovea_diagnostics_next(o->diagnostics, d);
    if (d)
        fovea_diagnostic_text(d, comparison_advice(c, d->code), text.text, sizeof(text.text));
    return cli_fail("%s: %s", o->video.path, text.text);
}

static int is_stdout(const char *path)
{
    return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"));
}

int comparison_conclude(Comparison *c, const Destinations *to)
{
    int status = 0, passed = 1, has_match = 0;

    for (int i = -1; i < c->count && to->is_strict; i++) {
        const Video *v = i < 0 ? &c->source : &c->encodes[i].video;

        if (v->errors)
            return cli_fail("'%s' is damaged: it has %" PRId64 " decoding error%s", v->path,
                            v->errors, v->errors > 1 ? "s" : "");
    }
    for (int i = 0; i < c->count && !status; i++) {
        const FoveaVerdict *verdict = outcome_verdict(&c->encodes[i]);

        passed &= verdict && verdict->passed;
        has_match |= !outcome_matches_nothing(&c->encodes[i]);
        status = verdict ? tell_notes(c, &c->encodes[i]) : cli_fail("out of memory");
    }
    if (!status && has_match)
        comparison_print_table(
            is_stdout(to->json) || is_stdout(to->junit) || is_stdout(to->report) ? stderr : stdout,
            c);
    for (int i = 0; i < c->count && to->json && !status; i++)
        status = write_log(c, i, to->json);
    status = status || !to->junit ? status : write_junit(c, to->junit);
    status = status || !to->report ? status : report_write(c, to->report);
    for (int i = 0, has_failed = status; i < c->count && !has_failed; i++)
        if (outcome_matches_nothing(&c->encodes[i]))
            status = fail_unmatched(c, &c->encodes[i]);
    return status || passed ? status : EXIT_GATE_FAILED;
}
