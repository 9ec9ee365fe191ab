/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/embed.h"
#include "cli/common/output.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/table.h"
#include "cli/report/sections.h"

EMBED(report_style, "src/cli/report/report.css")
EMBED(report_charts_script, "src/cli/report/charts.js")
EMBED(report_scenes_script, "src/cli/report/scenes.js")
EMBED(report_dygraphs, "build/dygraphs/dygraph.js") /* empty if configure did not find it */

static void put_head(FILE *file, const Comparison *c)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          file);
    put_markup(file, c->source.path);
    fprintf(file, " - Fovea</title>\n<style>\n%s</style>\n<h1>", report_style);
    put_markup(file, c->source.path);
    fputs("</h1>\n", file);
}

static int shares_models(const Comparison *c)
{
    const FoveaQualityInfo *first = encode_info(c->encodes);

    for (int e = 1; e < c->count; e++)
        for (int i = 0; i < first->model_count; i++)
            if (strcmp(first->models[i], encode_info(&c->encodes[e])->models[i]) != 0)
                return 0;
    return 1;
}

static void put_run(FILE *file, const Comparison *c)
{
    const FoveaQualityInfo *info = encode_info(c->encodes);

    fprintf(file, "<p class=\"aside\">%dx%d, %" PRId64 " frames, %s. Scored by Fovea %s",
            c->source.width, c->source.height, c->source.frames, clock_text(c->source.seconds).text,
            fovea_version());
    for (int i = 0; i < info->model_count && shares_models(c); i++) {
        fputs(i ? ", " : " with ", file);
        put_markup(file, info->models[i]);
    }
    fputs(".</p>\n", file);
    for (int i = 0; i < c->count; i++) {
        Text choice;

        if (!table_chosen_model(c, i, &choice))
            continue;
        fputs("<p class=\"aside\">", file);
        put_markup(file, choice.text);
        fputs(".</p>\n", file);
    }
}

static void put_table(FILE *file, const Comparison *c)
{
    Text cell;

    fputs("<div class=\"wide\"><table class=\"results\">\n", file);
    for (int row = -1; row < c->count; row++) {
        const FoveaVerdict *verdict =
            row < 0 || !c->settings[SETTING_GATE] ? NULL : encode_verdict(&c->encodes[row]);

        fprintf(file, "<tr%s>",
                !verdict ? "" : (verdict->passed ? " class=\"passed\"" : " class=\"failed\""));
        for (int column = 0; table_cell(c, row, column, &cell); column++) {
            fputs(row < 0 ? "<th>" : "<td>", file);
            if (row >= 0 && !column)
                report_name(file, c, row);
            else
                put_markup(file, cell.text);
        }
        fputs("\n", file);
    }
    fputs("</table></div>\n", file);
}

static void start_item(FILE *file, const Comparison *c, int encode, const char *title, int *count)
{
    if (!(*count)++)
        fprintf(file, "<h2>%s</h2>\n<ul>\n", title);
    fputs("<li>", file);
    report_name(file, c, encode);
    fputs(": ", file);
}

static void put_failed_gates(FILE *file, const Comparison *c)
{
    int count = 0;
    Text text;

    for (int e = 0; e < c->count; e++) {
        for (int i = 0; table_gate_failure(&c->encodes[e], i, &text); i++) {
            if (!*text.text)
                continue;
            start_item(file, c, e, "Failed gates", &count);
            put_markup(file, text.text);
            fputs("\n", file);
        }
    }
    fputs(count ? "</ul>\n" : "", file);
}

static void put_failed_encodes(FILE *file, const Comparison *c)
{
    for (int i = 0; i < c->failure_count; i++) {
        fputs(i ? "<li>" : "<h2>FAILED, with no result</h2>\n<ul>\n<li>", file);
        put_markup(file, c->failures[i].name);
        fputs(": ", file);
        put_markup(file, c->failures[i].error);
        fputs(i + 1 < c->failure_count ? "\n" : "\n</ul>\n", file);
    }
}

static void put_notes(FILE *file, const Comparison *c, FoveaReportNote kind, const char *title)
{
    int count = 0;

    for (int e = 0; e < c->count; e++) {
        for (size_t i = 0; i < json_array_size(c->encodes[e].notes[kind]); i++) {
            start_item(file, c, e, title, &count);
            put_markup(file, json_string_value(json_array_get(c->encodes[e].notes[kind], i)));
            fputs("\n", file);
        }
    }
    fputs(count ? "</ul>\n" : "", file);
}

static void put_comparison(FILE *file, const Comparison *c, int has_charts, int numbers_shots)
{
    put_run(file, c);
    put_table(file, c);
    put_failed_gates(file, c);
    put_notes(file, c, FOVEA_REPORT_WARNING, "Warnings");
    if (has_charts) {
        report_time_charts(file, c);
        report_rate_chart(file, c);
    }
    report_scenes(file, c, numbers_shots);
    put_notes(file, c, FOVEA_REPORT_CONVERSION, "Conversions");
}

int report_write(const Comparison *c, const json_t *ladder, Output *output)
{
    const int has_charts = *report_dygraphs != 0;
    FILE *file = output->file;

    put_head(file, c);
    if (!has_charts)
        fputs("<p class=\"aside\">This build of Fovea has no charts, since it was made without "
              "dygraphs.</p>\n",
              file);
    if (ladder)
        report_ladder(file, ladder, has_charts);
    if (ladder && c->count)
        fputs("<h2 class=\"part\">The delivered rungs against the source</h2>\n", file);
    put_failed_encodes(file, c);
    if (c->count) {
        /* A ladder has numbered its shots by a closer look at the pictures. */
        put_comparison(file, c, has_charts, !ladder);
        fprintf(file, "<script>\n%s</script>\n", report_scenes_script);
    }
    if (has_charts && (ladder || c->count))
        fprintf(file, "<script>\n%s</script>\n<script>\n%s</script>\n", report_dygraphs,
                report_charts_script);
    fputs("</html>\n", file);
    return output_close(output, 0);
}
