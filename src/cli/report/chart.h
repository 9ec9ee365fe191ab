/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Describes charts in JSON, for charts.js to draw. Every chart has:
 *   y        the title of its vertical axis
 *   series   each with a `name`, a `color` (an index, or null for the text's colour) and a `key`.
 *            Series with the same key are hidden together in all charts.
 *
 * A chart over time also has:
 *   times    in seconds, in rising order. Each series has one of its `values`, or null, for each.
 *   end      of its data; the time axis runs to the latest end of all charts
 *   keeps    "min" or "max": the value that stands for several where they do not all fit
 *   steps    true if a value holds until the next time
 *   zero     true if the vertical axis must include 0
 *   marks    each with a `time`, a short `label`, a `text` and the `key` of its series
 *
 * In a chart against bit rate, each series has a `style` ("dots", "line", "hull", "rings" or
 * "diamonds") and `points`. A point has `x` in kbit/s, `y` and `text`, and can have the error bars
 * `dx` and `dy`.
 */
#ifndef FOVEA_CLI_REPORT_CHART_H
#define FOVEA_CLI_REPORT_CHART_H

#include <jansson.h>
#include <stdio.h>

#include "cli/common/text.h"

enum {
    CHART_TEXT_COLOR = -1
};

static inline Text chart_encode_key(int encode)
{
    return text_format("encode %d", encode);
}

/* Returns a number of five significant digits, or null for NaN and infinity. */
json_t *chart_value(double value);

/* Adds a series to a chart, and returns its array of values or of points, which the chart owns. */
json_t *chart_add_line(json_t *chart, const char *name, const char *key, int color);
json_t *chart_add_points(json_t *chart, const char *name, const char *key, int color,
                         const char *style);

/* Writes a chart under its title and its note, which can be empty, and frees it. */
void chart_put(FILE *file, json_t *chart, const char *title, const char *note);

#endif
