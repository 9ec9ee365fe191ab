/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's charts of a ladder. */
#include <stdio.h>

#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/report/chart.h"
#include "cli/report/ladder_values.h"
#include "cli/report/sections.h"

/* ---- Against the bit rate ---- */

static Text curve_name(const json_t *point)
{
    return text_format("%s%s", size_text(point).text,
                       flag_at(point, "is_per_shot") ? " per shot" : "");
}

/* For a rung's promise or delivery, `rung` gives the size. It is NULL for a trial. */
static json_t *make_point(const json_t *point, const json_t *rung)
{
    const double kbps = number_at(point, "bit_rate") / 1000;
    Text text = rung ? text_format("%s, ", curve_name(rung).text) : (Text){ "" };

    text_append(&text, "CRF %.4g", number_at(point, "crf"));
    json_t *json = json_pack("{s:o, s:o, s:s}", "x", chart_value(kbps), "y",
                             chart_value(number_at(point, "score")), "text", text.text);

    if (point == rung) {
        json_object_set_new(json, "dx", chart_value(kbps * number_at(point, "bit_rate_error")));
        json_object_set_new(json, "dy", chart_value(number_at(point, "score_error")));
    }
    return json;
}

/* Adds a line for each size. Per-shot trials lie on a curve of their own. */
static void add_trials(json_t *chart, const json_t *trials, int first_color)
{
    json_t *lines = json_object();

    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        const Text name = curve_name(trial);

        if (!json_object_get(lines, name.text))
            json_object_set(lines, name.text,
                            chart_add_points(chart, name.text, name.text,
                                             first_color + (int)json_object_size(lines), "line"));
        json_array_append_new(json_object_get(lines, name.text), make_point(trial, NULL));
    }
    json_decref(lines);
}

static void add_rungs(json_t *chart, const json_t *rungs)
{
    json_t *promised = chart_add_points(chart, "promised", "promised", CHART_TEXT_COLOR, "rings");
    json_t *delivered =
        chart_add_points(chart, "delivered", "delivered", CHART_TEXT_COLOR, "diamonds");

    for (size_t i = 0; i < json_array_size(rungs); i++) {
        const json_t *rung = json_array_get(rungs, i), *result = json_object_get(rung, "delivered");

        json_array_append_new(promised, make_point(rung, rung));
        if (json_is_object(result))
            json_array_append_new(delivered, make_point(result, rung));
    }
}

void report_ladder_chart(FILE *file, const json_t *ladder)
{
    const json_t *trials = json_object_get(ladder, "points");
    const json_t *rungs = json_object_get(ladder, "rungs");

    if (!json_array_size(trials))
        return;
    json_t *chart = json_pack("{s:s, s:[]}", "y", json_text_at(ladder, "score"), "series");
    json_t *hull = chart_add_points(chart, "convex hull", "trial hull", CHART_TEXT_COLOR, "hull");

    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);

        if (flag_at(trial, "on_hull"))
            json_array_append_new(hull, make_point(trial, NULL));
    }
    add_trials(chart, trials, (int)json_array_size(rungs)); /* the rungs have the first colours */
    add_rungs(chart, rungs);
    chart_put(file, chart, "Trials, hull and rungs", "");
}

/* ---- By shot ---- */

/* `key` names the rungs' arrays with a number for each shot. */
static void put_shot_chart(FILE *file, const json_t *ladder, const char *key, const char *axis,
                           const char *keeps)
{
    const json_t *shots = json_object_get(ladder, "shots"),
                 *rungs = json_object_get(ladder, "rungs");
    json_t *chart = json_pack("{s:s, s:o, s:s, s:b, s:[], s:[], s:[]}", "y", axis, "end",
                              json_number_or_null(number_at(ladder, "seconds")), "keeps", keeps,
                              "steps", 1, "marks", "times", "series");

    for (size_t i = 0; i < json_array_size(shots); i++)
        json_array_append(json_object_get(chart, "times"),
                          json_object_get(json_array_get(shots, i), "time"));
    for (size_t i = 0; i < json_array_size(rungs); i++) {
        const json_t *rung = json_array_get(rungs, i), *values = json_object_get(rung, key);

        if (!json_array_size(values))
            continue;
        json_t *line = chart_add_line(
            chart,
            text_format("%s, %.0f kbit/s", size_text(rung).text, number_at(rung, "bit_rate") / 1000)
                .text,
            text_format("rung %zu", i).text, (int)i);

        for (size_t shot = 0; shot < json_array_size(values); shot++) {
            const json_t *value = json_array_get(values, shot);

            json_array_append_new(
                line, json_is_number(value) ? chart_value(json_number_value(value)) : json_null());
        }
    }
    if (json_array_size(shots) && json_array_size(json_object_get(chart, "series")))
        chart_put(file, chart, text_format("%s by shot", axis).text, "");
    else
        json_decref(chart);
}

void report_shot_charts(FILE *file, const json_t *ladder)
{
    put_shot_chart(file, ladder, "shot_crfs", "CRF", "max");
    put_shot_chart(file, ladder, "shot_scores", json_text_at(ladder, "score"), "min");
}
