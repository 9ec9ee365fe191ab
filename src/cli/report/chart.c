/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report/chart.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/common/json.h"
#include "cli/common/text.h"

json_t *chart_value(double value)
{
    char digits[32];

    snprintf(digits, sizeof(digits), "%.5g", value);
    return json_number_or_null(strtod(digits, NULL));
}

static json_t *add_series(json_t *chart, const char *name, const char *key, int color)
{
    json_t *series =
        json_pack("{s:o, s:s, s:o}", "name", json_text(printable(name).text), "key", key, "color",
                  color == CHART_TEXT_COLOR ? json_null() : json_integer(color));

    return json_array_append_new(json_object_get(chart, "series"), series) ? NULL : series;
}

json_t *chart_add_line(json_t *chart, const char *name, const char *key, int color)
{
    json_t *series = add_series(chart, name, key, color);

    json_object_set_new(series, "values", json_array());
    return json_object_get(series, "values");
}

json_t *chart_add_points(json_t *chart, const char *name, const char *key, int color,
                         const char *style)
{
    json_t *series = add_series(chart, name, key, color);

    json_object_set_new(series, "style", json_string(style));
    json_object_set_new(series, "points", json_array());
    return json_object_get(series, "points");
}

/* Only '<' can end a script element or start a comment in it, and JSON has it only in strings. */
static int put_escaped(const char *json, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++)
        if (json[i] == '<')
            fputs("\\u003c", file);
        else
            fputc(json[i], file);
    return 0;
}

void chart_put(FILE *file, json_t *chart, const char *title, const char *note)
{
    if (!chart)
        return;
    fputs("<h2>", file);
    put_markup(file, title);
    fputs("</h2>\n", file);
    if (*note) {
        fputs("<p class=\"aside\">", file);
        put_markup(file, note);
        fputs("</p>\n", file);
    }
    fputs("<figure class=\"chart\"><script type=\"application/json\">", file);
    json_dump_callback(chart, put_escaped, file, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fputs("</script></figure>\n", file);
    json_decref(chart);
}
