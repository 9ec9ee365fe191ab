/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a comparison has found, and the files that it goes to. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include <libavutil/avstring.h>

#include "cli/compare/summary.h"
#include "quality/archive.h"

/* ---- Values ---- */

int encode_series(const EncodeResult *o, const char *name)
{
    int series = encode_info(o)->series_count - 1;

    while (series >= 0 && strcmp(encode_info(o)->series[series], name) != 0)
        series--;
    return series;
}

double encode_pool(const EncodeResult *o, const char *name, FoveaPool pool)
{
    const int series = encode_series(o, name);
    double value = NAN;

    return series >= 0 &&
                   fovea_quality_pool(o->result.quality, o->result.index, series, pool, &value) >= 0
               ? value
               : NAN;
}

const FoveaVerdict *encode_verdict(const EncodeResult *o)
{
    const FoveaVerdict *verdict = NULL;

    fovea_quality_verdict(o->result.quality, o->result.index, &verdict);
    return verdict;
}

int comparison_headlines(const Comparison *c, const char **names)
{
    const FoveaQualityInfo *info = encode_info(c->encodes);
    int count = 0;

    names[count++] = info->series[info->lead_series];
    for (int i = 1; i < info->model_count && count < MAX_HEADLINES; i++)
        names[count++] = info->series[info->model_series[i]];
    for (int s = 0; s < info->series_count && count < MAX_HEADLINES; s++)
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

static int fill_log(FoveaReport *log, const Comparison *c, const EncodeResult *o)
{
    const FoveaReportInput inputs[] = { input_of(&o->video, "distorted"),
                                        input_of(&c->source, "reference") };
    ScoreCursor rows = archive_rows(o->result.quality, o->result.index);
    const double *values[FOVEA_MAX_RENDITIONS];
    int status = FOVEA_OK;

    for (const double *row; status >= 0 && (row = fovea_score_table_next(&rows));) {
        values[o->result.index] = row + COLUMN_SERIES;
        status =
            fovea_report_write(log, &(FoveaQualityScores){ (int64_t)row[COLUMN_FRAME],
                                                           row[COLUMN_TIME], .values = values });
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

static int write_log(const Comparison *c, const EncodeResult *o, Output *output)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT,
                                       "log",
                                       "json",
                                       .rendition = o->result.index,
                                       .file = output->file,
                                       .run_size = c->count + c->failure_count };
    FoveaReport *log = NULL;

    if (!output->file)
        return 0;
    const int status =
        fovea_report_open(&log, o->result.quality, &params) < 0 ? -1 : fill_log(log, c, o);
    const int failed = fovea_report_close(&log) < 0 || status < 0;

    return output_close(output, failed && !ferror(output->file) ? cli_fail("out of memory") : 0);
}

/* An earlier log must not pass for this run's. */
static int replace_log(const Comparison *c, const Failure *failure, Output *output)
{
    if (!output->file || !fovea_output_replaces(output->output))
        return 0;
    json_t *root = json_pack("{s:s, s:[], s:{s:i, s:o, s:{s:b}}}", "version", fovea_version(),
                             "frames", "fovea", "logs_in_run", c->count + c->failure_count, "error",
                             json_text(failure->error), "gate", "passed", 0);
    const int status = output_json(output, root, JSON_INDENT(2));

    json_decref(root);
    return status;
}

static int is_stdout(const char *path)
{
    return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"));
}

static int stdout_count(const Destinations *to)
{
    return is_stdout(to->json) + is_stdout(to->csv) + is_stdout(to->junit) + is_stdout(to->report);
}

static int open_destination(Output *output, const char *path, FoveaOutputType type,
                            char *const *inputs, int count)
{
    return output_check(path, inputs, count) ? EXIT_BAD_INPUT : output_open(output, path, type);
}

int destinations_open(Destinations *to, int logs, FoveaOutputType type, char *const *inputs,
                      int count)
{
    Path path;

    if (stdout_count(to) > 1)
        return cli_fail("two results would go to standard output");
    for (int i = 0; to->json && i < logs; i++) {
        if (!output_name(&path, to->json, i) && logs > 1)
            return cli_fail("each encode has a log of its own, so --json needs a %%d for its "
                            "number. --csv has a row for each");
        if (open_destination(&to->logs[i], path.text, type, inputs, count))
            return EXIT_BAD_INPUT;
    }
    if (logs && to->json && output_name(&path, to->json, logs) && !access(path.text, F_OK))
        fprintf(stderr, "fovea: warning: '%s' is not of this run\n", printable(path.text).text);
    return open_destination(&to->csv_file, to->csv, FOVEA_OUTPUT_SUMMARY, inputs, count) ||
                   open_destination(&to->junit_file, to->junit, FOVEA_OUTPUT_JUNIT, inputs,
                                    count) ||
                   open_destination(&to->report_file, to->report, FOVEA_OUTPUT_REPORT, inputs,
                                    count)
               ? EXIT_BAD_INPUT
               : 0;
}

void destinations_close(Destinations *to)
{
    for (int i = 0; i < COUNT_OF(to->logs); i++)
        output_discard(&to->logs[i]);
    output_discard(&to->csv_file);
    output_discard(&to->junit_file);
    output_discard(&to->report_file);
}

/* ---- The end ---- */

static FoveaFrameRange frame_at(const Comparison *c, double time)
{
    const double number = time * (double)c->source.frames / c->source.seconds;
    const int64_t frame = number > 0 ? llround(fmin(number, (double)c->source.frames)) : 0;

    return FOVEA_FRAMES(frame, frame);
}

static int add_defects(const Comparison *c, EncodeResult *o)
{
    for (int i = 0; i < 2; i++) {
        const Video *v = i ? &c->source : &o->video;

        if (v->errors &&
            encode_diagnose(o, NULL,
                            FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_DECODING_ERRORS, FOVEA_ALL_RENDITIONS,
                                             frame_at(c, v->error_time), i ? "source" : "encoded",
                                             v->errors)))
            return EXIT_BAD_INPUT;
    }
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(o->diagnostics, d));) {
        const int time = fovea_diagnostic_value_index(d->code, "time");
        FoveaDiagnostic defect = *d;

        /* A package is checked before the source's frame rate is known. */
        if (d->frames.first < 0 && time >= 0 && d->values[time].type == FOVEA_VALUE_DOUBLE)
            defect.frames = frame_at(c, d->values[time].number);
        if (fovea_quality_add_defect(o->result.quality, o->result.index, &defect) < 0)
            return cli_fail("out of memory");
    }
    return encode_verdict(o) ? 0 : cli_fail("out of memory");
}

Path encode_mismatch(const Comparison *c, const EncodeResult *o)
{
    const FoveaDiagnostic *d = fovea_diagnostics_next(o->diagnostics, NULL);
    Path text = { "most of its frames match nothing in the source" };

    while (d && d->code != FOVEA_DIAGNOSTIC_NO_MATCH)
        d = fovea_diagnostics_next(o->diagnostics, d);
    if (d)
        fovea_diagnostic_text(d, comparison_advice(c, d->code), text.text, sizeof(text.text));
    return text;
}

static int is_correction(FoveaDiagnosticCode code)
{
    return av_match_name(
        fovea_diagnostic_info(code)->name,
        "aligned,rate_converted,retimed,time_stamps_ignored,cropped,tag_inferred,deinterlaced");
}

/* An encode that matches nothing gets only that error, since the rest follows from it. */
static void print_notes(const Comparison *c, const EncodeResult *o)
{
    const Path name = printable(video_name(&o->video).text);
    Path text;

    if (encode_matches_nothing(o)) {
        cli_fail("%s: %s", name.text, encode_mismatch(c, o).text);
        return;
    }
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(o->diagnostics, d));)
        if (is_correction(d->code) &&
            fovea_diagnostic_text(d, NULL, text.text, sizeof(text.text)) >= 0)
            fprintf(stderr, "fovea: note: %s: %s\n", name.text, text.text);
    for (size_t i = 0; i < json_array_size(o->notes[FOVEA_REPORT_WARNING]); i++)
        fprintf(
            stderr, "fovea: warning: %s: %s\n", name.text,
            printable(json_string_value(json_array_get(o->notes[FOVEA_REPORT_WARNING], i))).text);
}

static int refuse_damage(Comparison *c)
{
    for (int i = -1; i < c->count; i++) {
        const Video *v = i < 0 ? &c->source : &c->encodes[i].video;

        if (!v->errors)
            continue;
        cli_hold_error(i >= 0);
        cli_fail("'%s' is damaged: it has %" PRId64 " decoding error%s", v->path, v->errors,
                 v->errors > 1 ? "s" : "");
        cli_hold_error(0);
        if (i < 0 ? comparison_fail_all(c) : comparison_fail_encode(c, i--))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

int comparison_print(Comparison *c, const Destinations *to)
{
    int status = to->is_strict && c->count ? refuse_damage(c) : 0, has_match = 0;

    for (EncodeResult *o = c->encodes; o < c->encodes + c->count && !status; o++) {
        has_match |= !encode_matches_nothing(o);
        if (!(status = add_defects(c, o)))
            print_notes(c, o);
    }
    if (!status && has_match)
        comparison_print_table(stdout_count(to) ? stderr : stdout, c);
    return status;
}

/* One file that cannot be written does not cost the others. */
int comparison_finish(Comparison *c, Destinations *to)
{
    json_t *rows = json_array();
    int status = comparison_print(c, to);

    if (status || (status = summary_add(rows, c)))
        goto end;
    for (const EncodeResult *o = c->encodes; o < c->encodes + c->count; o++)
        status |= write_log(c, o, &to->logs[o->number]);
    for (const Failure *f = c->failures; f < c->failures + c->failure_count; f++)
        status |= replace_log(c, f, &to->logs[f->number]);
    status |= summary_write_csv(&to->csv_file, rows);
    status |= summary_write_junit(&to->junit_file, rows);
    status |= to->report ? report_write(c, &to->report_file) : 0;
    status = status ? status : summary_status(rows);
end:
    json_decref(rows);
    return status;
}
