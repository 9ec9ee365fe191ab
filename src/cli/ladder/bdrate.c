/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea bdrate`: the Bjontegaard deltas between two sets of results. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <fovea/rows.h>
#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/curves.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/common/text.h"

static const char usage[] =
    "Usage: fovea bdrate [OPTION]... ANCHOR TEST\n"
    "\n"
    "Prints how much more bit rate TEST needs than ANCHOR for the same quality (BD-rate), and\n"
    "how much more quality it has at the same bit rate. Each is the --json file of\n"
    "'fovea ladder', or the --json pattern of 'fovea compare' with its %d. If a set has several\n"
    "picture sizes, its convex hull is used.\n"
    "\n"
    "  --series NAME  the score to compare, such as psnr_y [vmaf]\n"
    "  --json FILE    also write the result as JSON; - is standard output\n";

#define MIN_OVERLAP 0.5 /* of the curves' joint range; with less, the result is unreliable */

typedef struct Set {
    const char *path, *series;
    RatePoint points[MAX_POINTS];
    int count;
    json_int_t width, height;
    int has_sizes;       /* it has more than one picture size */
    int is_ladder;       /* its trials can be so close that noise decides their order */
    const char *result;  /* the path of --json, which must not be an input */
    json_int_t run_size; /* the number of logs in the first log's run; 0 if unknown */
    Text source, model;  /* empty if unknown */
} Set;

/* ---- Reading ---- */

static double sign_of(const char *series)
{
    return fovea_series_lower_is_better(series) ? -1 : 1;
}

static int add_point(Set *set, const char *path, const json_t *video, const json_t *mean)
{
    const json_int_t width = json_integer_value(json_object_get(video, "width")),
                     height = json_integer_value(json_object_get(video, "height"));
    const double kbps = json_number_value(json_object_get(video, "bit_rate")) / 1000;

    if (!(kbps > 0))
        return cli_fail(
            "'%s' has no bit rates. Give the --json of 'fovea ladder' or 'fovea compare'", path);
    if (!json_is_number(mean))
        return cli_fail("'%s' has no mean of the series '%s'; see --series", path, set->series);
    if (set->count == MAX_POINTS)
        return cli_fail("'%s' has more than %d points", set->path, MAX_POINTS);
    set->has_sizes |= set->count && (width != set->width || height != set->height);
    set->width = width;
    set->height = height;
    set->points[set->count++] =
        (RatePoint){ kbps, .quality = sign_of(set->series) * json_number_value(mean) };
    return 0;
}

/*
 * Checks that a file belongs with the earlier ones, since a pattern can also match logs from an
 * older run.
 */
static int check_origin(Set *set, const char *path, const json_t *root)
{
    const json_t *fovea = json_object_get(root, "fovea");
    const Text source =
        printable(fovea ? json_text_at(json_array_get(json_object_get(fovea, "inputs"), 1), "name")
                        : json_text_at(root, "source"));
    const Text model = printable(
        json_text_at(fovea ? json_array_get(json_object_get(fovea, "models"), 0) : root, "model"));

    if (set->count &&
        (strcmp(source.text, set->source.text) != 0 || strcmp(model.text, set->model.text) != 0))
        return cli_fail("'%s' has a different source or model from the logs before it", path);
    const json_int_t run_size = json_integer_value(json_object_get(fovea, "logs_in_run"));

    if (json_is_string(json_object_get(fovea, "error")))
        return cli_fail("'%s' is the log of an encode that could not be scored", path);
    if (set->count && MAX(run_size, 1) != MAX(set->run_size, 1))
        return cli_fail("'%s' comes from a different run than the logs before it", path);
    set->run_size = run_size;
    set->source = source;
    set->model = model;
    return output_check(set->result, (char *[]){ (char *)path }, 1);
}

static int read_file(Set *set, const char *path)
{
    json_t *root = json_read_result(path);
    const json_t *points = json_object_get(root, "points"), *point = NULL;
    int status = root ? check_origin(set, path, root) : EXIT_BAD_INPUT;

    set->is_ladder = json_object_get(root, "fovea_ladder") != NULL;
    /* With --per-shot, the rungs are the curve, and the other trials only led to them. */
    if (json_is_true(
            json_object_get(json_array_get(json_object_get(root, "rungs"), 0), "is_per_shot")))
        points = json_object_get(root, "rungs");
    for (size_t i = 0; !status && (point = json_array_get(points, i)); i++)
        status = add_point(set, path, point,
                           json_object_get(json_object_get(point, "means"), set->series));
    if (!status && !points)
        status = add_point(
            set, path, json_array_get(json_object_get(json_object_get(root, "fovea"), "inputs"), 0),
            json_object_get(json_object_get(json_object_get(root, "pooled_metrics"), set->series),
                            "mean"));
    json_decref(root);
    return status;
}

/* The points must be sorted. */
static void drop_beaten_points(Set *set)
{
    int kept = 0;

    for (int i = 0; i < set->count; i++)
        if (!kept || set->points[i].quality > set->points[kept - 1].quality)
            set->points[kept++] = set->points[i];
    set->count = kept;
}

static int read_set(Set *set)
{
    Path path;
    const int is_pattern = access(set->path, F_OK) && path_from_pattern(&path, set->path, 0);
    if (read_file(set, is_pattern ? path.text : set->path))
        return EXIT_BAD_INPUT;

    /* Without a run size, each log came from a separate run, so read until one is missing. */
    for (int i = 1; is_pattern && path_from_pattern(&path, set->path, i) &&
                    (set->run_size > 1 ? i < set->run_size : !access(path.text, F_OK));
         i++)
        if (read_file(set, path.text))
            return EXIT_BAD_INPUT;
    curve_sort(set->points, set->count);
    if (set->is_ladder)
        drop_beaten_points(set);
    if (set->has_sizes)
        set->count = curve_hull(set->points, set->count);
    if (set->count < 2)
        return cli_fail("'%s' gives %d point%s, and a curve needs at least 2. For the logs of "
                        "'fovea compare', give their pattern with its %%d",
                        set->path, set->count, set->count == 1 ? "" : "s");
    for (const RatePoint *p = set->points + 1; p < set->points + set->count; p++)
        if (p->kbps == p[-1].kbps || p->quality <= p[-1].quality)
            return cli_fail("in '%s', %s does not get better from %g to %g kbit/s, so it is not "
                            "the curve of one encoder",
                            set->path, set->series, p[-1].kbps, p->kbps);
    if (set->count < 4)
        fprintf(stderr,
                "fovea: warning: '%s' has only %d points, and the method needs 4 to be reliable\n",
                printable(set->path).text, set->count);
    return 0;
}

/* ---- The difference ---- */

/*
 * Returns the test's mean minus the anchor's, over the range that both curves cover. `overlap` is
 * that range as a fraction of their joint range.
 */
static double difference_of(const Set *sets, int is_over_quality, double *overlap)
{
    double from[2], to[2], means[2];
    Cubic cubics[2];

    for (int s = 0; s < 2; s++) {
        Cubic *c = &cubics[s];

        for (c->count = 0; c->count < sets[s].count; c->count++) {
            (is_over_quality ? c->x : c->y)[c->count] = sets[s].points[c->count].quality;
            (is_over_quality ? c->y : c->x)[c->count] = log(sets[s].points[c->count].kbps);
        }
        from[s] = c->x[0];
        to[s] = c->x[c->count - 1];
    }
    const double low = MAX(from[0], from[1]), high = MIN(to[0], to[1]);

    *overlap = MAX(high - low, 0) / (MAX(to[0], to[1]) - MIN(from[0], from[1]));
    for (int s = 0; s < 2; s++)
        means[s] = low < high ? cubic_mean(&cubics[s], low, high) : NAN;
    return means[1] - means[0];
}

static int report(const Set *sets, const char *json, Output *output)
{
    const char *series = sets->series;
    const double sign = sign_of(series);
    double overlaps[2];
    const double rate = 100 * expm1(difference_of(sets, 1, &overlaps[0])),
                 quality = sign * difference_of(sets, 0, &overlaps[1]);
    FILE *file = json && !strcmp(json, "-") ? stderr : stdout;

    if (!strcmp(series, "vmaf") && *sets[0].model.text && *sets[1].model.text &&
        av_strcasecmp(sets[0].model.text, sets[1].model.text))
        return cli_fail("the sets were scored with different models: '%s' and '%s'",
                        sets[0].model.text, sets[1].model.text);
    if (isnan(rate))
        return cli_fail("the curves do not overlap: %s goes from %g to %g in '%s', and from %g to "
                        "%g in '%s'. Add points until they do",
                        series, sign * sets[0].points->quality,
                        sign * sets[0].points[sets[0].count - 1].quality, sets[0].path,
                        sign * sets[1].points->quality,
                        sign * sets[1].points[sets[1].count - 1].quality, sets[1].path);
    if (strcmp(av_basename(sets[0].source.text), av_basename(sets[1].source.text)) != 0)
        fprintf(stderr, "fovea: warning: the sets have different sources: '%s' and '%s'\n",
                sets[0].source.text, sets[1].source.text);
    if (overlaps[0] < MIN_OVERLAP)
        fprintf(stderr, "fovea: warning: the curves share only %.0f%% of their range of quality\n",
                100 * overlaps[0]);
    fprintf(file, "BD-rate: %+.2f%% at the same %s, from %d and %d points\n", rate, series,
            sets[0].count, sets[1].count);
    if (isnan(quality))
        fputs("BD-quality: none, since the curves' bit rates do not overlap\n", file);
    else
        fprintf(file, "BD-quality: %+.4f %s at the same bit rate\n", quality, series);
    json_t *root =
        json_pack("{s:o, s:f, s:o, s:f, s:f}", "series", json_text(series), "bd_rate_percent", rate,
                  "bd_quality", isnan(quality) ? json_null() : json_real(quality),
                  "quality_overlap", overlaps[0], "rate_overlap", overlaps[1]);
    const int status = output_json(output, root, JSON_INDENT(2));

    json_decref(root);
    return status;
}

int bdrate_main(int argc, char **argv)
{
    const char *series = "vmaf", *json = NULL;
    const Option options[] = { { "series", .text = &series },
                               { "json", .text = &json },
                               { .name = NULL } };
    const int status = options_parse(argc, argv, options, usage);

    if (status)
        return status;
    if (argc - optind != 2)
        return cli_fail("give two sets of results; see 'fovea bdrate --help'");
    Set sets[2] = { { argv[optind], .series = series, .result = json },
                    { argv[optind + 1], .series = series, .result = json } };

    Output output;

    if (read_set(&sets[0]) || read_set(&sets[1]) || output_open(&output, json, FOVEA_OUTPUT_BDRATE))
        return EXIT_BAD_INPUT;
    return output_close(&output, report(sets, json, &output));
}
