/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <fovea/rows.h>
#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

enum {
    COLUMN_NAME,
    COLUMN_SIZE,
    COLUMN_CODEC,
    COLUMN_RATE,
    COLUMN_MEAN,
    COLUMN_LOW,
    COLUMN_WORST,
    COLUMN_OTHERS /* the other headline series, and then the verdict */
};

static void print_score(Text *cell, const char *series, double value)
{
    text_append(cell, "%.*f",
                av_strstart(series, "float_", NULL) || av_strstart(series, "integer_", NULL) ? 4
                                                                                             : 2,
                value);
}

/*
 * Lists defects in the order of their codes. Decoding errors are left out, since they are printed
 * with their count.
 */
static void print_defects(Text *cell, const FoveaVerdict *verdict)
{
    const FoveaDiagnosticInfo *info = NULL;

    for (int code = 0; (info = fovea_diagnostic_info(code)); code++)
        for (int i = 0; i < verdict->defect_count; i++)
            if ((int)verdict->defects[i].code == code && code != FOVEA_DIAGNOSTIC_DECODING_ERRORS)
                text_append(cell, ", %s%s", info->name,
                            verdict->defects[i].is_allowed ? " allowed" : "");
}

static void print_verdict(Text *cell, const Comparison *c, const EncodeResult *encode)
{
    const FoveaVerdict *found = encode_verdict(encode),
                       *verdict = c->settings[SETTING_GATE] ? found : NULL;
    const int64_t errors = encode->video.errors + c->source.errors;

    if (encode_matches_nothing(encode))
        text_append(cell, "NO MATCH");
    else
        text_append(cell, "%s", !verdict ? "no gate" : (verdict->passed ? "passed" : "FAILED"));
    if (found && !encode_matches_nothing(encode))
        print_defects(cell, found);
    if (errors)
        text_append(cell, ", %" PRId64 " decoding error%s", errors, errors > 1 ? "s" : "");
}

static void print_cell(Text *cell, const EncodeResult *encode, int column, const char *series)
{
    const FoveaVerdict *verdict = column == COLUMN_WORST ? encode_verdict(encode) : NULL;
    double value = NAN;

    if (column == COLUMN_NAME) {
        *cell = printable(video_name(&encode->video).text);
    } else if (column == COLUMN_SIZE) {
        text_append(cell, "%dx%d", encode->video.width, encode->video.height);
    } else if (column == COLUMN_CODEC) {
        text_append(cell, "%s", encode->video.codec);
    } else if (column == COLUMN_RATE) {
        text_append(cell, "%.0f", video_kbps(&encode->video));
    } else if (column == COLUMN_LOW) {
        fovea_quality_percentile(
            encode->result.quality, encode->result.index, encode_info(encode)->lead_series,
            fovea_quality_lower_is_better(encode->result.quality) ? 99 : 1, &value);
        print_score(cell, series, value);
    } else if (column != COLUMN_WORST) {
        print_score(cell, series, encode_pool(encode, series, FOVEA_POOL_MEAN));
    } else if (verdict && verdict->stretch_count) {
        print_score(cell, series, verdict->stretches->mean);
        text_append(cell, " at %s", clock_text(verdict->stretches->first_time).text);
    }
}

int table_cell(const Comparison *c, int row, int column, Text *cell)
{
    const char *names[MAX_HEADLINES];
    const int last = COLUMN_OTHERS + comparison_headlines(c, names) - 1;
    const char *series =
        names[column >= COLUMN_OTHERS && column < last ? 1 + column - COLUMN_OTHERS : 0];
    const char *const headers[] = {
        "encode",      "size",
        "codec",       "kbit/s",
        series,        fovea_quality_lower_is_better(c->encodes->result.quality) ? "p99" : "p1",
        "worst second"
    };

    *cell->text = 0;
    if (row < 0)
        *cell = printable(column < COLUMN_OTHERS ? headers[column]
                                                 : (column < last ? series : "verdict"));
    else if (column < last)
        print_cell(cell, &c->encodes[row], column, series);
    else if (column == last)
        print_verdict(cell, c, &c->encodes[row]);
    return column <= last;
}

static int utf8_length(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static Text chosen_model(const EncodeResult *encode)
{
    Text text = { "" };

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));)
        if (d->code == FOVEA_DIAGNOSTIC_MODEL_CHOSEN)
            fovea_diagnostic_text(d, NULL, text.text, sizeof(text.text));
    return text;
}

int table_chosen_model(const Comparison *c, int index, Text *text)
{
    const Text own = chosen_model(&c->encodes[index]);
    int is_shared = 1;

    for (int i = 0; i < c->count; i++)
        is_shared &= !strcmp(own.text, chosen_model(&c->encodes[i]).text);
    *text =
        is_shared
            ? printable(own.text)
            : printable(
                  text_format("%s: %s", video_name(&c->encodes[index].video).text, own.text).text);
    return *own.text && !(is_shared && index);
}

void table_print(FILE *file, const Comparison *c)
{
    int widths[COLUMN_OTHERS + MAX_HEADLINES] = { 0 }, columns = 0;
    Text cell;

    for (int row = -1; row < c->count; row++)
        for (columns = 0; table_cell(c, row, columns, &cell); columns++)
            widths[columns] = MAX(widths[columns], utf8_length(cell.text));
    fprintf(file, "%s: %dx%d %s, %" PRId64 " frames\n", printable(c->source.path).text,
            c->source.width, c->source.height, c->source.codec, c->source.frames);
    for (int i = 0; i < c->count; i++)
        if (table_chosen_model(c, i, &cell))
            fprintf(file, "%s\n", cell.text);
    fputs("\n", file);
    for (int row = -1; row < c->count; row++) {
        for (int column = 0; table_cell(c, row, column, &cell); column++) {
            const int padding = widths[column] - utf8_length(cell.text),
                      is_last = column == columns - 1, is_text = column < COLUMN_RATE;

            fprintf(file, "%*s%s%*s", is_text || is_last ? 0 : padding, "", cell.text,
                    is_last ? 0 : 2 + is_text * padding, "");
        }
        fputs("\n", file);
    }
    for (const EncodeResult *encode = c->encodes; encode < c->encodes + c->count; encode++)
        for (int i = 0; table_gate_failure(encode, i, &cell); i++)
            if (*cell.text)
                fprintf(file, "%s FAILED %s\n", printable(video_name(&encode->video).text).text,
                        cell.text);
    for (int i = 0; i < c->failure_count; i++)
        fprintf(file, "%s FAILED: %s\n", printable(c->failures[i].name).text, c->failures[i].error);
}

int table_gate_failure(const EncodeResult *encode, int index, Text *text)
{
    const FoveaVerdict *verdict = encode_verdict(encode);

    *text->text = 0;
    if (!verdict || !verdict->condition_count ||
        index >= verdict->condition_count + verdict->defect_count)
        return 0;
    if (index < verdict->condition_count) {
        if (!verdict->conditions[index].passed)
            text_append(text, "%s, at %f", verdict->conditions[index].text,
                        verdict->conditions[index].value);
        return 1;
    }
    const FoveaDefect *defect = &verdict->defects[index - verdict->condition_count];

    if (!defect->is_allowed)
        text_append(text, "%s at %s: %s", fovea_diagnostic_info(defect->code)->name,
                    clock_text(defect->time).text, defect->message);
    return 1;
}
