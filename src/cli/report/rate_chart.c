/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's chart of each encode's mean score against its bit rate. */
#include <math.h>
#include <stdio.h>

#include "base/util.h"
#include "cli/common/curves.h"
#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/report/chart.h"
#include "cli/report/sections.h"

static json_t *make_point(const RatePoint *point, double sign, const Video *video)
{
    return json_pack("{s:o, s:o, s:s}", "x", chart_value(point->kbps), "y",
                     chart_value(sign * point->quality), "text",
                     text_format("%dx%d", video->width, video->height).text);
}

void report_rate_chart(FILE *file, const Comparison *c)
{
    const double sign = fovea_quality_lower_is_better(c->encodes->result.quality) ? -1 : 1;
    const char *names[MAX_HEADLINES];
    RatePoint points[FOVEA_MAX_RENDITIONS];
    int count = 0;

    comparison_headlines(c, names);
    for (int e = 0; e < c->count; e++) {
        points[count] =
            (RatePoint){ video_kbps(&c->encodes[e].video),
                         sign * encode_pool(&c->encodes[e], *names, FOVEA_POOL_MEAN), e };
        count += points[count].kbps > 0 && isfinite(points[count].quality);
    }
    if (count < 2)
        return;
    json_t *chart =
        json_pack("{s:o, s:[]}", "y", json_text(text_format("mean %s", *names).text), "series");
    json_t *hull = chart_add_points(chart, "convex hull", "hull", CHART_TEXT_COLOR, "hull");

    for (const RatePoint *point = points; point < points + count; point++) {
        const Video *video = &c->encodes[point->index].video;

        json_array_append_new(chart_add_points(chart, video_name(video).text,
                                               chart_encode_key(point->index).text, point->index,
                                               "dots"),
                              make_point(point, sign, video));
    }
    count = curve_hull(points, count);
    for (const RatePoint *point = points; point < points + count; point++)
        json_array_append_new(hull, make_point(point, sign, &c->encodes[point->index].video));
    chart_put(file, chart, text_format("Mean %s against bit rate", *names).text, "");
}
