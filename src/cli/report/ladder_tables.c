/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's section on a ladder: how it was made, its rungs, their commands and the trials. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/report/ladder_values.h"
#include "cli/report/sections.h"

/* Unlike put_markup(), this takes any length, such as that of a command with many shots. */
static void put_string(FILE *file, const json_t *string)
{
    for (const char *at = json_string_value(string); at && *at; at++)
        if (strchr("<>&", *at))
            fprintf(file, "&#%d;", *at);
        else
            fputc(*at, file);
}

static void put_member(FILE *file, const char *before, const json_t *object, const char *key)
{
    if (!*json_text_at(object, key))
        return;
    fputs(before, file);
    put_string(file, json_object_get(object, key));
}

static void put_method(FILE *file, const json_t *ladder)
{
    const size_t samples = json_array_size(json_object_get(ladder, "samples"));
    const size_t shots = json_array_size(json_object_get(ladder, "shots"));

    put_member(file, "<p class=\"aside\">A ladder for ", ladder, "encoder");
    put_member(file, ", preset ", ladder, "preset");
    fprintf(file, ", with a GOP of %.4g s", number_at(ladder, "gop"));
    put_member(file, ", built on ", ladder, "score");
    put_member(file, " with ", ladder, "model");
    fprintf(file, ". The title lasts %s", clock_text(number_at(ladder, "seconds")).text);
    if (shots > 1)
        fprintf(file, " and has %zu shots", shots);
    if (samples)
        fprintf(file,
                ". Trials encode %.0f of its %.0f frames, in %zu sample%s. &plusmn; gives the "
                "95%% interval for the whole title.</p>\n",
                number_at(ladder, "frames"), number_at(ladder, "title_frames"), samples,
                samples > 1 ? "s" : "");
    else
        fputs(". Trials encode all of it.</p>\n", file);
}

static void put_warnings(FILE *file, const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs(i ? "<li>" : "<h2>Warnings about the ladder</h2>\n<ul>\n<li>", file);
        put_string(file, json_array_get(warnings, i));
        fputs(i + 1 < json_array_size(warnings) ? "\n" : "\n</ul>\n", file);
    }
}

/* ---- Cells. A missing number leaves its cell empty. ---- */

static void put_number(FILE *file, int decimals, double value)
{
    fputs("<td>", file);
    if (isfinite(value))
        fprintf(file, "%.*f", decimals, value);
}

static void put_difference(FILE *file, int decimals, double value, const char *unit)
{
    fputs("<td>", file);
    if (isfinite(value))
        fprintf(file, "%+.*f%s", decimals, value, unit);
}

static void put_kbps(FILE *file, const json_t *point, const char *key)
{
    put_number(file, 0, number_at(point, key) / 1000);
}

static void put_crf(FILE *file, const json_t *point)
{
    fputs("<td>", file);
    if (isfinite(number_at(point, "crf")))
        fprintf(file, "%.4g", number_at(point, "crf"));
    if (flag_at(point, "is_per_shot"))
        fputs(" <small>per shot</small>", file);
}

static void put_estimated_score(FILE *file, const json_t *point)
{
    put_number(file, 2, number_at(point, "score"));
    if (number_at(point, "score_error") > 0)
        fprintf(file, " <small>&plusmn;%.2f</small>", number_at(point, "score_error"));
}

static void put_estimated_rate(FILE *file, const json_t *point)
{
    put_kbps(file, point, "bit_rate");
    if (number_at(point, "bit_rate_error") > 0)
        fprintf(file, " <small>&plusmn;%.1f%%</small>", 100 * number_at(point, "bit_rate_error"));
}

/* ---- Tables ---- */

static int any_has(const json_t *points, const char *key)
{
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *value = json_object_get(json_array_get(points, i), key);

        if (value && !json_is_null(value))
            return 1;
    }
    return 0;
}

static void put_rung_name(FILE *file, const json_t *rung, size_t index)
{
    fprintf(file, "<span class=\"name\" style=\"--n:%zu\">%s</span>", index, size_text(rung).text);
}

static void put_rung_header(FILE *file, const json_t *ladder, int is_delivered, int has_caps)
{
    const char *delivered = is_delivered ? "<th>delivered<th>difference" : "";

    fprintf(file, "<tr class=\"groups\"><td><th colspan=\"%d\">", 2 + 2 * is_delivered);
    put_member(file, "", ladder, "score");
    fprintf(file, "<th colspan=\"%d\">kbit/s<th colspan=\"%d\">CRF%s\n",
            1 + 3 * is_delivered + has_caps, 1 + is_delivered, is_delivered ? "<td>" : "");
    fprintf(file, "<tr><th>rung<th>target<th>promised%s<th>promised%s%s%s<th>promised%s\n",
            delivered, delivered, is_delivered ? "<th>peak" : "", has_caps ? "<th>cap" : "",
            is_delivered ? "<th>delivered<th>encodes" : "");
}

static void put_rung(FILE *file, const json_t *rung, int is_delivered, int has_caps)
{
    const json_t *delivered = json_object_get(rung, "delivered");

    put_number(file, 2, number_at(rung, "target"));
    put_estimated_score(file, rung);
    if (is_delivered) {
        put_number(file, 2, number_at(delivered, "score"));
        put_difference(file, 2, number_at(delivered, "score") - number_at(rung, "score"), "");
    }
    put_estimated_rate(file, rung);
    if (is_delivered) {
        put_kbps(file, delivered, "bit_rate");
        put_difference(file, 1,
                       100 * (number_at(delivered, "bit_rate") / number_at(rung, "bit_rate") - 1),
                       "%");
        put_kbps(file, delivered, "peak_bit_rate");
    }
    if (has_caps)
        put_kbps(file, rung, "max_bit_rate");
    put_crf(file, rung);
    if (is_delivered) {
        put_crf(file, delivered);
        put_number(file, 0, number_at(delivered, "encodes"));
    }
    fputs("\n", file);
}

static void put_rungs(FILE *file, const json_t *ladder, const json_t *rungs)
{
    const int is_delivered = any_has(rungs, "delivered"), has_caps = any_has(rungs, "max_bit_rate");

    if (!json_array_size(rungs)) {
        fputs("<p>The ladder has no rungs.</p>\n", file);
        return;
    }
    fputs("<div class=\"wide\"><table class=\"rungs\">\n", file);
    put_rung_header(file, ladder, is_delivered, has_caps);
    for (size_t i = 0; i < json_array_size(rungs); i++) {
        fputs("<tr><td>", file);
        put_rung_name(file, json_array_get(rungs, i), i);
        put_rung(file, json_array_get(rungs, i), is_delivered, has_caps);
    }
    fputs("</table></div>\n", file);
}

static void put_commands(FILE *file, const json_t *rungs)
{
    if (any_has(rungs, "command"))
        fputs("<h2>Commands</h2>\n", file);
    for (size_t i = 0; i < json_array_size(rungs); i++) {
        const json_t *rung = json_array_get(rungs, i);

        if (!*json_text_at(rung, "command"))
            continue;
        fputs("<h3>", file);
        put_rung_name(file, rung, i);
        fprintf(file, " <span class=\"aside\">%.0f kbit/s", number_at(rung, "bit_rate") / 1000);
        put_member(file, ", delivered as ", json_object_get(rung, "delivered"), "playlist");
        put_member(file, "</span></h3>\n<pre>", rung, "command");
        fputs("</pre>\n", file);
    }
}

static void put_trials(FILE *file, const json_t *ladder, const json_t *points)
{
    const int has_caps = any_has(points, "max_bit_rate");

    fprintf(file,
            "<details><summary>All trials (%zu)</summary>\n<div class=\"wide\"><table "
            "class=\"trials\">\n<tr><th>size<th>CRF<th>kbit/s%s<th>",
            json_array_size(points), has_caps ? "<th>cap" : "");
    put_member(file, "", ladder, "score");
    fputs("<th>on the hull\n", file);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);

        fprintf(file, "<tr><td>%s", size_text(point).text);
        put_crf(file, point);
        put_estimated_rate(file, point);
        if (has_caps)
            put_kbps(file, point, "max_bit_rate");
        put_estimated_score(file, point);
        fprintf(file, "<td>%s\n", flag_at(point, "on_hull") ? "yes" : "");
    }
    fputs("</table></div></details>\n", file);
}

void report_ladder(FILE *file, const json_t *ladder, int has_charts)
{
    const json_t *rungs = json_object_get(ladder, "rungs");

    put_method(file, ladder);
    put_rungs(file, ladder, rungs);
    put_warnings(file, json_object_get(ladder, "warnings"));
    if (has_charts)
        report_ladder_chart(file, ladder);
    put_trials(file, ladder, json_object_get(ladder, "points"));
    if (has_charts)
        report_shot_charts(file, ladder);
    put_commands(file, rungs);
}
