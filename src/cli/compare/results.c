/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>

#include "cli/common/errors.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"
#include "cli/compare/encode.h"
#include "cli/compare/failures.h"
#include "cli/compare/json_log.h"
#include "cli/compare/summary.h"
#include "cli/compare/table.h"
#include "cli/report/report.h"

static FoveaFrameRange frame_at(const Comparison *c, double time)
{
    const double number = time * (double)c->source.frames / c->source.seconds;
    const int64_t frame = number > 0 ? llround(fmin(number, (double)c->source.frames)) : 0;

    return FOVEA_FRAMES(frame, frame);
}

static int add_defects(const Comparison *c, EncodeResult *encode)
{
    for (int i = 0; i < 2; i++) {
        const Video *video = i ? &c->source : &encode->video;

        if (video->errors &&
            encode_diagnose(encode,
                            FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_DECODING_ERRORS, FOVEA_ALL_RENDITIONS,
                                             frame_at(c, video->error_time),
                                             i ? "source" : "encoded", video->errors),
                            0))
            return EXIT_BAD_INPUT;
    }
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));) {
        const int time = diagnostic_value_index(d->code, "time");
        FoveaDiagnostic defect = *d;

        /* A package is checked before the source's frame rate is known. */
        if (d->frames.first < 0 && time >= 0 && d->values[time].type == FOVEA_VALUE_DOUBLE)
            defect.frames = frame_at(c, d->values[time].number);
        if (fovea_quality_add_defect(encode->result.quality, encode->result.index, &defect) < 0)
            return cli_fail("out of memory");
    }
    return encode_verdict(encode) ? 0 : cli_fail("out of memory");
}

int comparison_add_defects(Comparison *c)
{
    for (int i = 0; i < c->count; i++)
        if (add_defects(c, &c->encodes[i]))
            return EXIT_BAD_INPUT;
    return 0;
}

static int is_correction(FoveaDiagnosticCode code)
{
    return av_match_name(
        fovea_diagnostic_info(code)->name,
        "aligned,rate_converted,retimed,time_stamps_ignored,cropped,tag_inferred,deinterlaced");
}

/* An encode that matches nothing gets only that error, since its other warnings follow from it. */
static void print_notes(const Comparison *c, const EncodeResult *encode)
{
    const Text name = printable(video_name(&encode->video).text);
    Text text;

    if (encode_matches_nothing(encode)) {
        cli_fail("%s: %s", name.text, comparison_mismatch_text(c, encode).text);
        return;
    }
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));)
        if (is_correction(d->code) &&
            fovea_diagnostic_text(d, NULL, text.text, sizeof(text.text)) >= 0)
            fprintf(stderr, "fovea: note: %s: %s\n", name.text, text.text);
    for (size_t i = 0; i < json_array_size(encode->notes[FOVEA_REPORT_WARNING]); i++)
        fprintf(stderr, "fovea: warning: %s: %s\n", name.text,
                printable(json_string_value(json_array_get(encode->notes[FOVEA_REPORT_WARNING], i)))
                    .text);
}

static int fail_damaged_videos(Comparison *c)
{
    for (int i = -1; i < c->count; i++) {
        const Video *video = i < 0 ? &c->source : &c->encodes[i].video;

        if (!video->errors)
            continue;
        cli_mute_errors(i >= 0);
        cli_fail("'%s' is damaged: it has %" PRId64 " decoding error%s", video->path, video->errors,
                 video->errors > 1 ? "s" : "");
        cli_mute_errors(0);
        if (i < 0 ? comparison_fail_all(c) : comparison_fail_encode(c, i--))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

int comparison_print(Comparison *c, const Destinations *to)
{
    int has_match = 0;

    if ((to->is_strict && c->count && fail_damaged_videos(c)) || comparison_add_defects(c))
        return EXIT_BAD_INPUT;
    for (EncodeResult *encode = c->encodes; encode < c->encodes + c->count; encode++) {
        has_match |= !encode_matches_nothing(encode);
        print_notes(c, encode);
    }
    if (has_match)
        table_print(destinations_on_stdout(to) ? stderr : stdout, c);
    return 0;
}

/* If one file cannot be written, the others still are. */
int comparison_finish(Comparison *c, Destinations *to)
{
    json_t *rows = json_array();
    int status = comparison_print(c, to);

    if (status || (status = summary_add(rows, c)))
        goto end;
    for (const EncodeResult *encode = c->encodes; encode < c->encodes + c->count; encode++)
        status |= json_log_write(c, encode, &to->logs[encode->number]);
    for (const Failure *failure = c->failures; failure < c->failures + c->failure_count; failure++)
        status |= json_log_write_failure(c, failure, &to->logs[failure->number]);
    status |= summary_write_csv(&to->csv_file, rows);
    status |= summary_write_junit(&to->junit_file, rows);
    if (to->report)
        status |= report_write(c, NULL, &to->report_file);
    if (!status)
        status = summary_status(rows);
end:
    json_decref(rows);
    return status;
}
