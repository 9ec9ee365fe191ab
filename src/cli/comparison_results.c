/* A comparison's table, its logs and its JUnit file. */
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

/* ---- The table ---- */

Path clock_text(double seconds)
{
    const int64_t tenths = llround(10 * MAX(seconds, 0));
    Path clock = { "" };

    if (tenths >= 36000)
        av_strlcatf(clock.text, sizeof(clock.text), "%" PRId64 ":", tenths / 36000);
    av_strlcatf(clock.text, sizeof(clock.text), "%0*d:%02d.%d", tenths >= 36000 ? 2 : 1,
                (int)(tenths / 600 % 60), (int)(tenths / 10 % 60), (int)(tenths % 10));
    return clock;
}

enum {
    COLUMN_NAME,
    COLUMN_SIZE,
    COLUMN_CODEC,
    COLUMN_RATE,
    COLUMN_MEAN,
    COLUMN_LOW,
    COLUMN_WORST,
    COLUMN_OTHERS /* and after those the verdict */
};

#define PRINT(cell, ...) av_strlcatf((cell)->text, sizeof((cell)->text), __VA_ARGS__)

static void print_score(Path *cell, const char *series, double value)
{
    PRINT(cell, "%.*f",
          av_strstart(series, "float_", NULL) || av_strstart(series, "integer_", NULL) ? 4 : 2,
          value);
}

static void print_verdict(Path *cell, const Comparison *c, const Outcome *o)
{
    const FoveaVerdict *verdict = c->settings[SETTING_GATE] ? outcome_verdict(o) : NULL;
    const int64_t errors = o->video.errors + c->source.errors;

    PRINT(cell, "%s", !verdict ? "no gate" : (verdict->passed ? "passed" : "FAILED"));
    if (errors)
        PRINT(cell, ", %" PRId64 " decoding error%s", errors, errors > 1 ? "s" : "");
}

static void print_cell(Path *cell, const Outcome *o, int column, const char *series)
{
    const FoveaVerdict *verdict = column == COLUMN_WORST ? outcome_verdict(o) : NULL;
    double value = NAN;

    if (column == COLUMN_NAME) {
        *cell = printable(o->video.path);
    } else if (column == COLUMN_SIZE) {
        PRINT(cell, "%dx%d", o->video.width, o->video.height);
    } else if (column == COLUMN_CODEC) {
        PRINT(cell, "%s", o->video.codec);
    } else if (column == COLUMN_RATE) {
        PRINT(cell, "%.0f", video_kbps(&o->video));
    } else if (column == COLUMN_LOW) {
        fovea_quality_percentile(o->result.quality, o->result.index, outcome_info(o)->lead_series,
                                 archive_lower_is_better(o->result.quality) ? 99 : 1, &value);
        print_score(cell, series, value);
    } else if (column != COLUMN_WORST) {
        print_score(cell, series, outcome_pool(o, series, FOVEA_POOL_MEAN));
    } else if (verdict && verdict->stretch_count) {
        print_score(cell, series, verdict->stretches->mean);
        PRINT(cell, " at %s", clock_text(verdict->stretches->first_time).text);
    }
}

int comparison_cell(const Comparison *c, int row, int column, Path *cell)
{
    const char *names[MOST_HEADLINES];
    const int last = COLUMN_OTHERS + comparison_headlines(c, names) - 1;
    const char *series =
        names[column >= COLUMN_OTHERS && column < last ? 1 + column - COLUMN_OTHERS : 0];
    const char *const heads[] = {
        "encode",      "size", "codec",
        "kbit/s",      series, archive_lower_is_better(c->encodes->result.quality) ? "p99" : "p1",
        "worst second"
    };

    *cell->text = 0;
    if (row < 0)
        *cell = printable(column < COLUMN_OTHERS ? heads[column]
                                                 : (column < last ? series : "verdict"));
    else if (column < last)
        print_cell(cell, &c->encodes[row], column, series);
    else if (column == last)
        print_verdict(cell, c, &c->encodes[row]);
    return column <= last;
}

static int characters_of(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void print_table(FILE *file, const Comparison *c)
{
    int widths[COLUMN_OTHERS + MOST_HEADLINES] = { 0 }, columns = 0;
    Path cell;

    for (int row = -1; row < c->count; row++)
        for (columns = 0; comparison_cell(c, row, columns, &cell); columns++)
            widths[columns] = MAX(widths[columns], characters_of(cell.text));
    fprintf(file, "%s: %dx%d %s, %" PRId64 " frames\n\n", printable(c->source.path).text,
            c->source.width, c->source.height, c->source.codec, c->source.frames);
    for (int row = -1; row < c->count; row++) {
        for (int column = 0; comparison_cell(c, row, column, &cell); column++) {
            const int room = widths[column] - characters_of(cell.text),
                      is_last = column == columns - 1, is_text = column < COLUMN_RATE;

            fprintf(file, "%*s%s%*s", is_text || is_last ? 0 : room, "", cell.text,
                    is_last ? 0 : 2 + is_text * room, "");
        }
        fputs("\n", file);
    }
    for (const Outcome *o = c->encodes; o < c->encodes + c->count; o++) {
        const FoveaVerdict *verdict = outcome_verdict(o);

        for (int i = 0; verdict && i < verdict->condition_count; i++)
            if (!verdict->conditions[i].passed)
                fprintf(file, "%s FAILED %s, at %f\n", printable(o->video.path).text,
                        verdict->conditions[i].text, verdict->conditions[i].value);
    }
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

        if (v->errors &&
            outcome_note(o, FOVEA_REPORT_WARNING,
                         "The %s has %" PRId64 " decoding error%s. Its frames are scored as this "
                         "decoder mends them, or are missing",
                         i ? "source" : "encode", v->errors, v->errors > 1 ? "s" : ""))
            return EXIT_BAD_INPUT;
    }
    for (size_t i = 0; i < json_array_size(o->notes[FOVEA_REPORT_WARNING]); i++)
        fprintf(
            stderr, "fovea: warning: %s: %s\n", printable(o->video.path).text,
            printable(json_string_value(json_array_get(o->notes[FOVEA_REPORT_WARNING], i))).text);
    return 0;
}

static int is_stdout(const char *path)
{
    return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"));
}

int comparison_conclude(Comparison *c, const Destinations *to)
{
    int status = 0, passed = 1;

    for (int i = -1; i < c->count && to->is_strict; i++) {
        const Video *v = i < 0 ? &c->source : &c->encodes[i].video;

        if (v->errors)
            return cli_fail("'%s' is damaged: it has %" PRId64 " decoding error%s", v->path,
                            v->errors, v->errors > 1 ? "s" : "");
    }
    for (int i = 0; i < c->count && !status; i++) {
        const FoveaVerdict *verdict = outcome_verdict(&c->encodes[i]);

        passed &= verdict && verdict->passed;
        status = verdict ? tell_notes(c, &c->encodes[i]) : cli_fail("out of memory");
    }
    if (!status)
        print_table(is_stdout(to->json) || is_stdout(to->junit) || is_stdout(to->report) ? stderr
                                                                                         : stdout,
                    c);
    for (int i = 0; i < c->count && to->json && !status; i++)
        status = write_log(c, i, to->json);
    status = status || !to->junit ? status : write_junit(c, to->junit);
    status = status || !to->report ? status : report_write(c, to->report);
    return status || passed ? status : EXIT_GATE_FAILED;
}
