/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The report's charts. Lines are SVG in the data's units, so that they stretch with the page.
 * Labels are HTML, so that they do not.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <fovea/rows.h>

#include "base/util.h"
#include "cli/common/curves.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/report_parts.h"

enum {
    TICKS = 5, /* the most on an axis */
    MAX_POINTS_PER_LINE = 1500,
    MAX_POINTS_PER_REPORT = 80000
};

typedef struct Axis {
    double low, high;
    enum {
        AXIS_PLAIN,
        AXIS_TIME,
        AXIS_LOG
    } kind;
} Axis;

/* ---- Axes ---- */

static const Axis no_values = { INFINITY, -INFINITY, AXIS_PLAIN };

static void extend_axis(Axis *axis, double value)
{
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

static void add_margin(Axis *axis, double fraction)
{
    const double margin = axis->high > axis->low ? fraction * (axis->high - axis->low) : 0.5;

    axis->low -= margin;
    axis->high += margin;
}

static double percent_of(Axis axis, double value)
{
    return 100 * (value - axis.low) / (axis.high - axis.low);
}

static double round_step(Axis axis)
{
    static const double clock_steps[] = { 15, 30, 60, 120, 300, 600, 900, 1800, 3600 };
    const double min_step =
        MAX((axis.high - axis.low) / TICKS, axis.kind == AXIS_TIME ? 0.1 : 1e-9);
    const double unit = axis.kind == AXIS_TIME && min_step > 3600 ? 3600 : 1;
    const double power = unit * pow(10, floor(log10(min_step / unit)));

    for (int i = 0; axis.kind == AXIS_TIME && min_step > 10 && i < COUNT_OF(clock_steps); i++)
        if (clock_steps[i] >= min_step)
            return clock_steps[i];
    return power *
           (min_step <= power ? 1 : (min_step <= 2 * power ? 2 : (min_step <= 5 * power ? 5 : 10)));
}

static void put_ticks(FILE *file, Axis axis, const char *class)
{
    const double step = round_step(axis);

    for (int i = 0; i <= TICKS; i++) {
        const double even = (ceil(axis.low / step) + i) * step;
        /*
         * On a logarithmic axis, each evenly spaced tick moves to the nearest number with two
         * significant digits.
         */
        const double unit = pow(10, floor(even) - 1),
                     number = axis.kind == AXIS_LOG ? unit * round(pow(10, even) / unit) : even;
        Text label = clock_text(number);

        if (axis.kind != AXIS_TIME)
            label = text_format("%.8g", number + 0.0);
        else if (step >= 1)
            label.text[strcspn(label.text, ".")] = 0;
        if (even <= axis.high)
            fprintf(file, "<i class=\"%s\" style=\"--at:%.2f%%\"><b>%s</b></i>", class,
                    percent_of(axis, axis.kind == AXIS_LOG ? log10(number) : number), label.text);
    }
}

static void start_chart(FILE *file, const char *class, Axis x, Axis y)
{
    fprintf(file, "<div class=\"chart %s\">", class);
    put_ticks(file, x, "x");
    put_ticks(file, y, "y");
    fprintf(file, "\n<svg viewBox=\"%.9g %.9g %.9g %.9g\" preserveAspectRatio=\"none\">\n", x.low,
            -y.high, x.high - x.low, y.high - y.low);
}

static void put_legend(FILE *file, const Comparison *c)
{
    fputs("<p class=\"legend\">", file);
    for (int e = 0; e < c->count; e++)
        report_name(file, c, e);
    fputs("</p>\n", file);
}

/* ---- Over time ---- */

static int lower_is_better(const EncodeResult *encode, int series)
{
    if (series == encode_info(encode)->lead_series)
        return fovea_quality_lower_is_better(encode->result.quality);
    return fovea_series_lower_is_better(encode_info(encode)->series[series]);
}

/*
 * Plots the worst frame of each `group` frames at its own time, so that a long video loses no dip.
 */
static void put_line(FILE *file, const EncodeResult *encode, int series, int64_t group)
{
    const int64_t frames = fovea_quality_scored(encode->result.quality, encode->result.index);
    const double sign = lower_is_better(encode, series) ? -1 : 1;
    FoveaRow worst = { 0 };

    for (FoveaRow row = { 0 }; encode_next_row(encode, &row);) {
        const double value = row.values[series];

        if (isfinite(value) && (!worst.values || sign * value < sign * worst.values[series]))
            worst = row;
        if (!worst.values || (row.count % group && row.count < frames))
            continue;
        for (int i = 0; i <= (frames == 1); i++) /* a line needs two points */
            fprintf(file, "%.3f,%.5g ", worst.time, worst.values[series]);
        worst.values = NULL;
    }
}

static void put_time_chart(FILE *file, const Comparison *c, const char *name, int64_t group)
{
    Axis x = { 0, MAX(c->source.seconds, 0.1), AXIS_TIME }, y = no_values;

    for (int e = 0; e < c->count; e++) {
        extend_axis(&y, encode_pool(&c->encodes[e], name, FOVEA_POOL_MIN));
        extend_axis(&y, encode_pool(&c->encodes[e], name, FOVEA_POOL_MAX));
    }
    add_margin(&y, 0.04);
    fputs("<h2>", file);
    put_markup(file, name);
    fputs(" over time</h2>\n", file);
    if (group > 1)
        fprintf(file, "<p class=\"aside\">Each point is the worst of %" PRId64 " frames.</p>\n",
                group);
    start_chart(file, "time", x, y);
    for (int e = 0; e < c->count; e++) {
        const int series = encode_series(&c->encodes[e], name);

        fprintf(file, "<polyline style=\"--n:%d\" points=\"", e);
        if (series >= 0)
            put_line(file, &c->encodes[e], series, group);
        fputs("\"/>\n", file);
    }
    fputs("</svg></div>\n", file);
    put_legend(file, c);
}

void report_time_charts(FILE *file, const Comparison *c)
{
    const char *names[MAX_HEADLINES];
    const int charts = comparison_headlines(c, names),
              points = MIN(MAX_POINTS_PER_REPORT / (charts * c->count), MAX_POINTS_PER_LINE);
    int64_t frames = 1;

    for (int e = 0; e < c->count; e++)
        frames = MAX(
            frames, fovea_quality_scored(c->encodes[e].result.quality, c->encodes[e].result.index));
    for (int i = 0; i < charts; i++)
        put_time_chart(file, c, names[i], (frames + points - 1) / points);
}

/* ---- Against the rate ---- */

void report_rate_chart(FILE *file, const Comparison *c)
{
    const char *names[MAX_HEADLINES];
    const double sign = fovea_quality_lower_is_better(c->encodes->result.quality) ? -1 : 1;
    RatePoint points[FOVEA_MAX_RENDITIONS], hull[FOVEA_MAX_RENDITIONS];
    Axis x = { INFINITY, -INFINITY, AXIS_LOG }, y = no_values;

    comparison_headlines(c, names);
    for (int e = 0; e < c->count; e++) {
        const double mean = encode_pool(&c->encodes[e], *names, FOVEA_POOL_MEAN);

        hull[e] = points[e] =
            (RatePoint){ MAX(video_kbps(&c->encodes[e].video), 1e-3), sign * mean, e };
        extend_axis(&x, log10(points[e].kbps));
        extend_axis(&y, mean);
    }
    add_margin(&x, 0.08);
    add_margin(&y, 0.1);
    fputs("<h2>Mean ", file);
    put_markup(file, *names);
    fputs(" against kbit/s</h2>\n<p class=\"aside\">The line is the convex hull.</p>\n", file);
    start_chart(file, "rate", x, y);
    fputs("<polyline points=\"", file);
    for (int i = 0, count = curve_hull(hull, c->count); i < count; i++)
        fprintf(file, "%.5f,%.7g ", log10(hull[i].kbps), sign * hull[i].quality);
    fputs("\"/></svg>\n", file);
    for (int e = 0; e < c->count; e++) {
        fprintf(file, "<u style=\"--n:%d;left:%.2f%%;bottom:%.2f%%\" title=\"", e,
                percent_of(x, log10(points[e].kbps)), percent_of(y, sign * points[e].quality));
        put_markup(file, c->encodes[e].video.path);
        fprintf(file, ": %.5g at %.0f kbit/s\"></u>\n", sign * points[e].quality, points[e].kbps);
    }
    fputs("</div>\n", file);
    put_legend(file, c);
}
