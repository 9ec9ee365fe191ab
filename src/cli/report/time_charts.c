/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's charts of scores and bit rates over time. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/rows.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/media/packets.h"
#include "cli/report/chart.h"
#include "cli/report/sections.h"

/* Each number takes about 7 bytes of the page. */
enum {
    MAX_SCORES = 200000,
    MAX_BIT_RATES = 50000
};

static json_t *add_encode(json_t *chart, const Comparison *c, int encode)
{
    return chart_add_line(chart, video_name(&c->encodes[encode].video).text,
                          chart_encode_key(encode).text, encode);
}

static json_t *defect_marks(const Comparison *c)
{
    json_t *marks = json_array();

    for (int e = 0; e < c->count; e++) {
        const FoveaVerdict *verdict = encode_verdict(&c->encodes[e]);

        for (int i = 0; verdict && i < verdict->defect_count; i++) {
            const FoveaDefect *defect = &verdict->defects[i];

            json_array_append_new(
                marks, json_pack("{s:f, s:s, s:o, s:s}", "time", defect->time, "label",
                                 fovea_diagnostic_info(defect->code)->name, "text",
                                 json_text(defect->message), "key", chart_encode_key(e).text));
        }
    }
    return marks;
}

static json_t *new_chart(const Comparison *c, const char *axis, int keeps_max)
{
    return json_pack("{s:o, s:f, s:s, s:o, s:[], s:[]}", "y", json_text(axis), "end",
                     c->source.seconds, "keeps", keeps_max ? "max" : "min", "marks",
                     defect_marks(c), "times", "series");
}

/* ---- Scores ---- */

/* The source's frames in groups of equal size. Each group with a score is one point of a line. */
typedef struct Groups {
    int64_t first_frame, size, count;
    double *times;  /* of each group's first scored frame, or NaN */
    double *values; /* room for one line */
} Groups;

static int64_t group_of(const Groups *groups, const FoveaRow *row)
{
    return (row->frame - groups->first_frame) / groups->size;
}

/* Returns whether there are scores, and memory for them. The caller frees `times`. */
static int make_groups(Groups *groups, const Comparison *c, int max_count)
{
    int64_t first = INT64_MAX, last = -1;

    for (int e = 0; e < c->count; e++) {
        for (FoveaRow row = { 0 }; encode_next_row(&c->encodes[e], &row);) {
            first = MIN(first, row.frame);
            last = MAX(last, row.frame);
        }
    }
    if (last < first)
        return 0;
    *groups = (Groups){ first, .size = (last - first) / max_count + 1 };
    groups->count = (last - first) / groups->size + 1;
    if (!(groups->times = calloc(2 * groups->count, sizeof(double))))
        return 0;
    groups->values = groups->times + groups->count;
    for (int64_t i = 0; i < groups->count; i++)
        groups->times[i] = NAN;
    for (int e = 0; e < c->count; e++) {
        for (FoveaRow row = { 0 }; encode_next_row(&c->encodes[e], &row);) {
            double *time = &groups->times[group_of(groups, &row)];

            *time = fmin(*time, row.time);
        }
    }
    return 1;
}

static int lower_is_better(const EncodeResult *encode, const char *name)
{
    if (encode_series(encode, name) == encode_info(encode)->lead_series)
        return fovea_quality_lower_is_better(encode->result.quality);
    return fovea_series_lower_is_better(name);
}

/* Takes the worst frame of each group, so that a long video loses no dip. */
static void add_scores(json_t *line, const Groups *groups, const EncodeResult *encode,
                       const char *name)
{
    const int series = encode_series(encode, name), keeps_max = lower_is_better(encode, name);

    for (int64_t i = 0; i < groups->count; i++)
        groups->values[i] = NAN;
    for (FoveaRow row = { 0 }; series >= 0 && encode_next_row(encode, &row);) {
        double *worst = &groups->values[group_of(groups, &row)];

        *worst = (keeps_max ? fmax : fmin)(*worst, row.values[series]);
    }
    for (int64_t i = 0; i < groups->count; i++)
        if (!isnan(groups->times[i]))
            json_array_append_new(line, chart_value(groups->values[i]));
}

static void put_score_chart(FILE *file, const Comparison *c, const Groups *groups, const char *name)
{
    json_t *chart = new_chart(c, name, lower_is_better(c->encodes, name));
    double time = -INFINITY;
    Text note = { "" };

    for (int64_t i = 0; i < groups->count; i++) {
        if (isnan(groups->times[i]))
            continue;
        time = fmax(time, round(1000 * groups->times[i]) / 1000);
        json_array_append_new(json_object_get(chart, "times"), json_real(time));
    }
    for (int e = 0; e < c->count; e++)
        add_scores(add_encode(chart, c, e), groups, &c->encodes[e], name);
    if (groups->size > 1)
        text_append(&note, "At full zoom, each point is the worst of %" PRId64 " frames.",
                    groups->size);
    chart_put(file, chart, text_format("%s over time", name).text, note.text);
}

/* ---- Bit rates ---- */

/* Raw video has a constant rate, and jumps in the time stamps would misplace the packets. */
static int has_packets(const Video *video)
{
    return !video->is_gone && input_can_reopen(video->path) && !video->has_jumps &&
           video->seconds > 0 && strcmp(video->codec, "rawvideo") != 0;
}

/* A remainder of less than half an interval joins the last one. */
static int interval_count(double seconds, double interval)
{
    return (int)MAX(round(seconds / interval), 1);
}

/* Returns whether the encode could be read. */
static int add_bit_rates(json_t *chart, const Comparison *c, int encode, double interval)
{
    const Video *video = &c->encodes[encode].video;
    const int count = interval_count(video->seconds, interval);
    int64_t *bytes = calloc(count, sizeof(*bytes));

    cli_mute_errors(1);
    const int is_read =
        bytes && !packets_sum_intervals(
                     bytes, count, interval,
                     &(VideoDecoder){ video->path, "encode", video->options, .threads = 1 });
    json_t *line = is_read ? add_encode(chart, c, encode) : NULL;

    cli_mute_errors(0);
    for (int i = 0; is_read && i < count; i++) {
        const double seconds = i + 1 < count ? interval : video->seconds - i * interval;

        json_array_append_new(line, chart_value(8e-3 * (double)bytes[i] / seconds));
    }
    free(bytes);
    return is_read;
}

static void put_bit_rate_chart(FILE *file, const Comparison *c)
{
    json_t *chart = new_chart(c, "kbit/s", 1);
    double seconds = 0;
    int lines = 0;

    for (int e = 0; e < c->count; e++)
        if (has_packets(&c->encodes[e].video))
            seconds = MAX(seconds, c->encodes[e].video.seconds);
    const double interval = MAX(ceil(seconds / MAX_BIT_RATES * (c->count + 1)), 1);

    for (int e = 0; e < c->count; e++)
        lines += has_packets(&c->encodes[e].video) && add_bit_rates(chart, c, e, interval);
    if (!lines) {
        json_decref(chart);
        return;
    }
    for (int i = 0; i < interval_count(seconds, interval); i++)
        json_array_append_new(json_object_get(chart, "times"), json_real(i * interval));
    json_object_set_new(chart, "end", json_real(fmin(seconds, c->source.seconds)));
    json_object_set_new(chart, "steps", json_true());
    json_object_set_new(chart, "zero", json_true());
    chart_put(
        file, chart, "Bit rate over time",
        text_format("Each step is the mean over %g s. Time counts from the encode's own start.%s",
                    interval,
                    lines < c->count ? " Encodes whose packets are not at hand are left out." : "")
            .text);
}

void report_time_charts(FILE *file, const Comparison *c)
{
    const char *names[MAX_HEADLINES];
    const int charts = comparison_headlines(c, names);
    Groups groups = { 0 };

    /* A chart's times take as much room as one more line. */
    if (make_groups(&groups, c, MAX_SCORES / (charts * (c->count + 1))))
        for (int i = 0; i < charts; i++)
            put_score_chart(file, c, &groups, names[i]);
    free(groups.times);
    put_bit_rate_chart(file, c);
}
