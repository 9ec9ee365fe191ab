/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea merge`: imports the segments' rows into new contexts with the same settings. */
#include "cli/compare/merge.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/rows.h>
#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"
#include "cli/compare/encode.h"
#include "cli/compare/fingerprint.h"
#include "cli/compare/results.h"
#include "cli/compare/segment_diagnostics.h"
#include "cli/compare/segments.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/input.h"

static const char usage[] =
    "Usage: fovea merge [OPTION]... PART...\n"
    "\n"
    "Merges the files that 'fovea compare --segment' wrote, given in any order, into the result\n"
    "of a single pass. The exit status is 1 if a gate fails, and 2 after an error.\n"
    "\n"
    "  --gate LIST    replace the gate that the parts were scored with\n"
    "  --allow LIST   replace the list of defects that do not fail the gate\n"
    "  --csv FILE     write a summary with one row for each encode\n"
    "  --json FILE    write per-frame scores. With several encodes, %d in FILE becomes the\n"
    "                 encode's number, from 0\n"
    "  --report FILE  write an HTML report. It shows the worst scenes only if the videos are\n"
    "                 still at their paths\n"
    "  --junit FILE   write the gate results as JUnit XML, for a CI server\n"
    "  --strict       treat a video with decoding errors as an error (exit status 2)\n";

/* The columns of a stored row. */
enum {
    ROW_FRAME,
    ROW_TIME,
    ROW_VALUES
};

/* A segment file. Each is read twice, so that only one file's rows are in memory at a time. */
typedef struct Part {
    const char *path;
    json_t *header; /* the file's JSON without its rows */
    int number, count;
} Part;

static json_t *encode_of(const json_t *part, int index)
{
    return json_array_get(json_object_get(part, "encodes"), index);
}

/* Index -1 is the source. */
static json_t *video_of(const json_t *part, int index)
{
    return index < 0 ? json_object_get(part, "source")
                     : json_object_get(encode_of(part, index), "video");
}

static int refuse_part(const Part *part, const char *cause)
{
    return cli_fail("'%s' is not a valid result of 'fovea compare --segment': %s", part->path,
                    cause);
}

static int load(const Part *part, json_t **root)
{
    *root = json_read_result(part->path);
    return *root ? 0 : EXIT_BAD_INPUT;
}

/* ---- Checking that the parts belong together ---- */

static int read_header(Part *part)
{
    json_error_t error;
    int format = 0;

    if (load(part, &part->header))
        return EXIT_BAD_INPUT;
    if (json_unpack_ex(part->header, &error, 0, "{s:i, s:i, s:i}", "fovea_segment", &format,
                       "segment", &part->number, "segments", &part->count))
        return refuse_part(part, error.text);
    if (format != SEGMENT_FORMAT)
        return refuse_part(part, "a later release wrote it");
    if (part->number < 1 || part->number > part->count || !encode_of(part->header, 0) ||
        encode_of(part->header, FOVEA_MAX_RENDITIONS))
        return refuse_part(part, "its number or its count of encodes is out of range");
    for (int i = 0; encode_of(part->header, i); i++)
        json_object_del(encode_of(part->header, i), "rows");
    return 0;
}

static int differ(const json_t *a, const json_t *b, const char *key)
{
    return !json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Parts from the first release have no checksum. */
static int videos_differ(const json_t *a, const json_t *b)
{
    return differ(a, b, "fingerprint") ||
           ((json_object_get(a, "checksum") || json_object_get(b, "checksum")) &&
            differ(a, b, "checksum"));
}

static const char *difference_of(const json_t *a, const json_t *b)
{
    for (int i = -1; video_of(a, i); i++) {
        const json_t *own = json_object_get(video_of(a, i), "options");
        const json_t *other = json_object_get(video_of(b, i), "options");

        if ((own || other) && !json_equal(own, other))
            return video_of(b, i) ? "input options" : "encodes";
    }
    if (videos_differ(video_of(a, -1), video_of(b, -1)))
        return "source";
    for (int i = 0; encode_of(a, i) || encode_of(b, i); i++)
        if (videos_differ(video_of(a, i), video_of(b, i)))
            return "encodes";
    if (differ(a, b, "settings") || differ(a, b, "model_files"))
        return "options or models";
    if (differ(a, b, "segments"))
        return "count of segments";
    return differ(a, b, "version") ? "release of Fovea" : NULL;
}

static int by_number(const void *a, const void *b)
{
    return ((const Part *)a)->number - ((const Part *)b)->number;
}

/* Parts from older releases have no "alignment". */
static const char *misalignment_of(const json_t *stored, const json_t *next)
{
    const json_t *own = json_object_get(stored, "alignment"),
                 *other = json_object_get(next, "alignment");

    if (!own && !other)
        return NULL;
    if (differ(own, other, "areas"))
        return "they find different crops in it";
    if (!json_equal(json_object_get(own, "exit"), json_object_get(other, "entry")))
        return "its time stamps or tags needed correcting, and they correct them differently";
    return NULL;
}

/* Each part also decodes the first frame of the next, so both must agree on that frame. */
static int check_boundary(const Part *before, const Part *after)
{
    for (int i = -1; video_of(before->header, i); i++)
        if (!json_equal(json_object_get(video_of(before->header, i), "exit"),
                        json_object_get(video_of(after->header, i), "entry")))
            return cli_fail(
                "'%s' and '%s' do not join: '%s' is damaged there, or gives other "
                "frames after a seek. Score it in one pass",
                before->path, after->path,
                json_string_value(json_object_get(video_of(before->header, i), "name")));
    for (int i = 0; encode_of(before->header, i); i++) {
        const char *cause =
            misalignment_of(encode_of(before->header, i), encode_of(after->header, i));

        if (cause)
            return cli_fail("'%s' and '%s' do not join for '%s': %s. Score it in one pass",
                            before->path, after->path,
                            json_string_value(json_object_get(video_of(before->header, i), "name")),
                            cause);
    }
    return 0;
}

static int check_parts(Part *parts, int count)
{
    for (int i = 1; i < count; i++)
        if (difference_of(parts->header, parts[i].header))
            return cli_fail("'%s' belongs to a different job than '%s': they differ in their %s",
                            parts[i].path, parts->path,
                            difference_of(parts->header, parts[i].header));
    qsort(parts, count, sizeof(*parts), by_number);
    for (int i = 1; i < count; i++)
        if (parts[i].number == parts[i - 1].number)
            return cli_fail("segment %d/%d was given twice: '%s' and '%s'", parts[i].number,
                            parts->count, parts[i - 1].path, parts[i].path);
    for (int i = 0; i < parts->count; i++)
        if (i == count || parts[i].number != i + 1)
            return cli_fail("segment %d/%d is missing%s", i + 1, parts->count,
                            parts->count - count > 1 ? ", and others too" : "");
    for (int i = 1; i < count; i++)
        if (check_boundary(&parts[i - 1], &parts[i]))
            return EXIT_BAD_INPUT;
    return 0;
}

/* ---- Merging ---- */

static int add_video(Video *video, const Part *part, int index)
{
    json_int_t frames = 0, bytes = 0, errors = 0;
    json_error_t error;
    InputOptions *options = &video->options;
    json_t *stored = video_of(part->header, index);
    double seconds = 0;

    if (json_unpack_ex(stored, &error, 0, "{s?{s?s, s?s, s?s, s?s, s?[ii]}}", "options", "stream",
                       &options->stream, "size", &options->size, "pixel_format",
                       &options->pixel_format, "frame_rate", &options->frame_rate, "default_rate",
                       &options->default_rate.num, &options->default_rate.den))
        return refuse_part(part, error.text);
    if (json_unpack_ex(stored, &error, 0, "{s:s, s:s, s:s, s:i, s:i, s:I, s:I, s:I, s:F}", "name",
                       &video->path, "codec", &video->codec, "pixel_format", &video->pixel_format,
                       "width", &video->width, "height", &video->height, "frames", &frames, "bytes",
                       &bytes, "decoding_errors", &errors, "seconds", &seconds))
        return refuse_part(part, error.text);
    video->frames = av_sat_add64(video->frames, frames);
    const json_t *total = json_object_get(stored, "total_bytes");

    video->is_variant = options->stream && json_is_true(json_object_get(stored, "variant"));
    video->bytes = total ? json_integer_value(total) : av_sat_add64(video->bytes, bytes);
    if (!video->errors)
        video->error_time = json_number_value(json_object_get(stored, "error_time"));
    video->errors = av_sat_add64(video->errors, errors);
    video->seconds = MAX(video->seconds, seconds);
    return 0;
}

static int add_alignment(Alignment *alignment, const Part *part, json_t *stored)
{
    FoveaRect *distorted = &alignment->areas[FOVEA_DISTORTED],
              *reference = &alignment->areas[FOVEA_REFERENCE];
    json_int_t compared = 0, unmatched = 0;
    json_error_t error;
    int is_corrected = 0;

    if (json_unpack_ex(stored, &error, 0, "{s?{s:[[iiii][iiii]], s:b, s:I, s:I}}", "alignment",
                       "areas", &distorted->x, &distorted->y, &distorted->width, &distorted->height,
                       &reference->x, &reference->y, &reference->width, &reference->height,
                       "corrected", &is_corrected, "compared", &compared, "unmatched", &unmatched))
        return refuse_part(part, error.text);
    alignment->needs_start |= is_corrected;
    alignment->compared = av_sat_add64(alignment->compared, compared);
    alignment->unmatched = av_sat_add64(alignment->unmatched, unmatched);
    return 0;
}

static void print_error(void *unused, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_ERROR)
        cli_log(unused, level, message);
}

static int open_context(Comparison *c, const Part *part, int index)
{
    FoveaQualityParams p = { FOVEA_QUALITY_PARAMS_INIT, .log = print_error };
    json_error_t error;
    int is_gray = 0;

    if (json_unpack_ex(json_object_get(encode_of(part->header, index), "form"), &error, 0,
                       "{s:i, s:i, s:i, s:b, s:i, s:i, s?i, s?F}", "width", &p.width, "height",
                       &p.height, "depth", &p.depth, "gray", &is_gray, "log2_chroma_width",
                       &p.log2_chroma_width, "log2_chroma_height", &p.log2_chroma_height,
                       "transfer", &p.transfer, "frame_rate", &p.frame_rate))
        return refuse_part(part, error.text);
    p.layout = is_gray ? FOVEA_LAYOUT_GRAY : FOVEA_LAYOUT_PLANAR;
    const int status = comparison_open_context(c, p, &c->contexts[index]);

    c->encodes[index].result.quality = c->contexts[index];
    c->encodes[index].number = index;
    return status;
}

/* Reads a list of exactly `count` numbers, in which null is NaN. Returns whether it is one. */
static int unpack_numbers(double *values, const json_t *list, int count)
{
    if (json_array_size(list) != (size_t)count)
        return 0;
    for (int i = 0; i < count; i++) {
        const json_t *item = json_array_get(list, i);

        if (!json_is_number(item) && !json_is_null(item))
            return 0;
        values[i] = json_is_null(item) ? NAN : json_number_value(item);
    }
    return 1;
}

/* `numbers` is scratch space for one stored row, or for the totals. */
static int add_rows(EncodeResult *encode, const Part *part, const json_t *stored,
                    int64_t first_frame, double *numbers)
{
    const FoveaQualityInfo *info = encode_info(encode);
    const json_t *rows = json_object_get(stored, "rows");

    if (!json_is_array(rows) ||
        !unpack_numbers(numbers, json_object_get(stored, "totals"), info->aggregate_count))
        return refuse_part(part, "it lacks its rows or its totals");
    if (fovea_quality_add_totals(encode->result.quality, 0, numbers) < 0)
        return EXIT_BAD_INPUT;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!unpack_numbers(numbers, json_array_get(rows, i), ROW_VALUES + info->series_count) ||
            !(numbers[ROW_FRAME] >= 0 && numbers[ROW_FRAME] < INT32_MAX) ||
            !(fabs(numbers[ROW_TIME]) < INT32_MAX))
            return refuse_part(part,
                               "a row lacks a number, or its frame or its time is out of range");
        const int64_t frame = av_sat_add64(first_frame, (int64_t)numbers[ROW_FRAME]);

        if (fovea_quality_add_row(encode->result.quality, 0, frame, numbers[ROW_TIME],
                                  numbers + ROW_VALUES) < 0)
            return EXIT_BAD_INPUT;
    }
    return 0;
}

static int add_scores(EncodeResult *encode, const Part *part, const json_t *stored,
                      int64_t first_frame)
{
    const FoveaQualityInfo *info = encode_info(encode);

    for (int s = 0; s < info->series_count; s++) {
        const char *name = json_string_value(json_array_get(json_object_get(stored, "series"), s));

        if (!name || strcmp(name, info->series[s]) != 0)
            return refuse_part(part, "its series do not match its options");
    }
    double *numbers =
        calloc(MAX(ROW_VALUES + info->series_count, info->aggregate_count), sizeof(*numbers));

    if (!numbers)
        return cli_fail("out of memory");
    const int status = add_rows(encode, part, stored, first_frame, numbers);

    free(numbers);
    return status;
}

static int has_warning(const json_t *stored, const char *text)
{
    const json_t *list = json_object_get(stored, "warnings");
    const char *warning = NULL;

    for (size_t i = 0; (warning = json_string_value(json_array_get(list, i))); i++)
        if (!strcmp(warning, text))
            return 1;
    return 0;
}

static int all_parts_warn(const Part *parts, int index, const char *text)
{
    for (const Part *part = parts; part < parts + parts->count; part++)
        if (!has_warning(encode_of(part->header, index), text))
            return 0;
    return 1;
}

/*
 * A warning that counts or numbers frames refers to its own segment, so it gets a prefix that says
 * which.
 */
static int add_notes(Comparison *c, int index, const Part *parts, const Part *part)
{
    static const char *const keys[] = {
        [FOVEA_REPORT_WARNING] = "warnings", [FOVEA_REPORT_CONVERSION] = "conversions"
    };
    int status = 0;

    for (FoveaReportNote kind = 0; (int)kind < COUNT_OF(keys); kind++) {
        const json_t *list = json_object_get(encode_of(part->header, index), keys[kind]);
        const char *text = NULL;

        for (size_t i = 0; !status && (text = json_string_value(json_array_get(list, i))); i++)
            if (kind == FOVEA_REPORT_WARNING && part->count > 1 &&
                (av_isdigit(*text) || !all_parts_warn(parts, index, text)))
                status = encode_note(&c->encodes[index], kind, "In segment %d/%d, from %s: %s",
                                     part->number, part->count, clock_text(c->source.seconds).text,
                                     text);
            else
                status = encode_note(&c->encodes[index], kind, "%s", text);
    }
    return status;
}

/* Parts from older releases have no diagnostics. */
static int add_diagnostics(EncodeResult *encode, const Part *part, const json_t *stored,
                           int64_t first_frame)
{
    const json_t *list = json_object_get(stored, "diagnostics");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const int status =
            segment_merge_diagnostic(encode, json_array_get(list, i), part->number, first_frame);

        if (status)
            return status < 0 ? refuse_part(part, "a diagnostic is malformed") : status;
    }
    return 0;
}

/* Only the merged result can show that the source is blank throughout. */
static int diagnose_blank_source(EncodeResult *encode)
{
    const int64_t scored = fovea_quality_scored(encode->result.quality, 0);
    int64_t flat = 0;

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));)
        if (d->code == FOVEA_DIAGNOSTIC_FLAT_REFERENCE)
            flat = av_sat_add64(flat, d->values[0].integer);
    if (!scored || flat != scored)
        return 0;
    return ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_BLANK_REFERENCE, flat, scored);
}

static int diagnose_unmatched(const Comparison *c, EncodeResult *encode)
{
    if (!encode->result.missing && !encode->result.extra)
        return 0;
    return ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_UNMATCHED_IN_SEGMENTS, encode->result.missing,
                           c->source.frames, encode->result.extra);
}

static int add_part(Comparison *c, const Part *parts, const Part *part)
{
    json_t *root = NULL;
    int status = load(part, &root);

    for (int i = 0; i < c->count && !status; i++) {
        EncodeResult *encode = &c->encodes[i];
        json_t *stored = encode_of(root, i);

        encode->result.missing = av_sat_add64(
            encode->result.missing, json_integer_value(json_object_get(stored, "missing")));
        encode->result.extra = av_sat_add64(encode->result.extra,
                                            json_integer_value(json_object_get(stored, "extra")));
        if (add_video(&encode->video, part, i) || add_alignment(&encode->alignment, part, stored) ||
            add_scores(encode, part, stored, c->source.frames) || add_notes(c, i, parts, part) ||
            add_diagnostics(encode, part, stored, c->source.frames))
            status = EXIT_BAD_INPUT;
        fovea_quality_count_unmatched(encode->result.quality, 0, encode->result.missing,
                                      encode->result.extra);
    }
    json_decref(root);
    if (status)
        return status;
    return add_video(&c->source, part, -1);
}

/* Releases `found`. */
static int equals_stored(json_t *found, const json_t *stored)
{
    const int is_equal = json_equal(found, stored);

    json_decref(found);
    return is_equal;
}

static int join(Comparison *c, const Part *parts, int count)
{
    for (int i = 0; i < STORED_SETTING_COUNT; i++)
        if (!c->settings[i])
            c->settings[i] = json_string_value(
                json_object_get(json_object_get(parts->header, "settings"), setting_names[i]));
    if (!equals_stored(fingerprints_of_models(c->settings[SETTING_MODEL]),
                       json_object_get(parts->header, "model_files")))
        return cli_fail(
            "a model file of '%s' is missing, or is not the one that the parts were scored with",
            c->settings[SETTING_MODEL]);
    while (encode_of(parts->header, c->count))
        if (open_context(c, parts, c->count++))
            return EXIT_BAD_INPUT;
    for (int i = 0; i < count; i++)
        if (add_part(c, parts, &parts[i]))
            return EXIT_BAD_INPUT;
    for (int i = 0; i < c->count && count > 1; i++)
        if (diagnose_blank_source(&c->encodes[i]) || diagnose_unmatched(c, &c->encodes[i]))
            return EXIT_BAD_INPUT;
    for (int i = -1; i < c->count; i++) {
        Video *video = i < 0 ? &c->source : &c->encodes[i].video;

        video->is_gone = !equals_stored(fingerprint_of(video->path),
                                        json_object_get(video_of(parts->header, i), "fingerprint"));
        if (i >= 0 && !fovea_quality_scored(c->encodes[i].result.quality, 0))
            return cli_fail("no frame of '%s' was scored in any segment", video->path);
    }
    return 0;
}

static int merge(Comparison *c, Destinations *to, Part *parts, char **paths, int count,
                 int opens_destinations)
{
    for (int i = 0; i < count; i++) {
        parts[i].path = paths[i];
        if (read_header(&parts[i]))
            return EXIT_BAD_INPUT;
    }
    if (check_parts(parts, count) || join(c, parts, count))
        return EXIT_BAD_INPUT;
    if (opens_destinations && destinations_open(to, c->count, FOVEA_OUTPUT_LOG, paths, count))
        return EXIT_BAD_INPUT;
    ffmpeg_log_capture();
    return comparison_finish(c, to);
}

int merge_segments(Comparison *c, Destinations *to, char **paths, int count, int opens_destinations)
{
    Part *parts = calloc(count, sizeof(*parts));

    if (!parts)
        return cli_fail("out of memory");
    const int status = merge(c, to, parts, paths, count, opens_destinations);

    for (int i = 0; i < COUNT_OF(c->contexts); i++)
        fovea_quality_close(&c->contexts[i]);
    comparison_free(c);
    for (int i = 0; i < count; i++)
        json_decref(parts[i].header);
    free(parts);
    return status;
}

int merge_main(int argc, char **argv)
{
    Comparison c = { .count = 0 };
    Destinations to = { .json = NULL };
    const Option options[] = {
        { "gate", .text = &c.settings[SETTING_GATE], .separator = "|" },
        { "allow", .text = &c.settings[SETTING_ALLOW], .separator = "|" },
        { "json", .text = &to.json },
        { "csv", .text = &to.csv },
        { "report", .text = &to.report },
        { "junit", .text = &to.junit },
        { "strict", .flag = &to.is_strict },
        { .name = NULL },
    };
    int status = options_parse(argc, argv, options, usage);
    const int count = argc - optind;

    if (status)
        return status;
    if (count < 1)
        return cli_fail("give the parts; see 'fovea merge --help'");
    status = merge_segments(&c, &to, argv + optind, count, 1);
    destinations_close(&to);
    return status;
}
