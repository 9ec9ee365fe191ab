/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An encode's diagnostics: their text in the command's terms, and their form in a segment's file.
 */
#include <math.h>

#include <libavutil/common.h>

#include "cli/compare/segments.h"
#include "results/diagnostics.h"

/* Adds it without a note. */
static int add_to_list(EncodeResult *o, const FoveaDiagnostic *d)
{
    if ((!o->diagnostics && fovea_diagnostics_open(&o->diagnostics, NULL) < 0) ||
        fovea_diagnostics_add(o->diagnostics, d) < 0)
        return cli_fail("out of memory");
    return 0;
}

int encode_diagnose(EncodeResult *o, const Comparison *c, const FoveaDiagnostic *d)
{
    const int is_warning = fovea_diagnostic_info(d->code)->severity != FOVEA_SEVERITY_INFO;
    char text[DIAGNOSTIC_TEXT_SIZE];
    const int status = fovea_diagnostic_text(d, comparison_advice(c, d->code), text, sizeof(text));

    if (status < 0)
        return cli_fail("cannot format a diagnostic: %s", fovea_status_string(status));
    if (add_to_list(o, d))
        return EXIT_BAD_INPUT;
    return encode_note(o, is_warning ? FOVEA_REPORT_WARNING : FOVEA_REPORT_CONVERSION, "%s", text);
}

void encode_free_notes(EncodeResult *o)
{
    for (int kind = 0; kind < COUNT_OF(o->notes); kind++)
        json_decref(o->notes[kind]);
    fovea_diagnostics_close(&o->diagnostics);
}

/* ---- In a segment's file, where frames count from the segment's first, as in its rows ---- */

static void shift_frame_value(FoveaDiagnosticCode code, FoveaValue *values, int64_t offset)
{
    const int index = fovea_diagnostic_value_index(code, "frame");

    if (index >= 0 && values[index].type == FOVEA_VALUE_INTEGER)
        values[index].integer = av_sat_add64(values[index].integer, offset);
}

/* NULL if memory ran out. */
static json_t *pack_diagnostic(FoveaDiagnostic d, int64_t before, int64_t frames)
{
    FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1] = { { FOVEA_VALUE_NONE } };
    Arena arena = { NULL };

    for (int i = 0; d.values[i].type != FOVEA_VALUE_NONE; i++)
        values[i] = d.values[i];
    d.values = values;
    shift_frame_value(d.code, values, -before);
    if (d.frames.first >= 0)
        d.frames =
            FOVEA_FRAMES(MAX(d.frames.first - before, 0), MIN(d.frames.last - before, frames - 1));
    else if (fovea_diagnostic_value_index(d.code, "count") >= 0 && frames)
        d.frames = FOVEA_FRAMES(0, frames - 1);

    const char *text = fovea_diagnostic_json(&d, &arena);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;

    fovea_arena_free(&arena);
    return json;
}

json_t *segment_pack_diagnostics(const EncodeResult *o, int64_t before, int64_t frames)
{
    json_t *list = json_array();

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(o->diagnostics, d));) {
        /* Frames that were read only as context belong to another segment. */
        if (d->frames.first >= 0 &&
            MAX(d->frames.first, before) > MIN(d->frames.last, before + frames - 1))
            continue;
        if (json_array_append_new(list, pack_diagnostic(*d, before, frames))) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static FoveaValue unpack_value(const json_t *json)
{
    if (json_is_string(json))
        return fovea_text_value(json_string_value(json));
    if (json_is_integer(json))
        return fovea_integer_value(json_integer_value(json));
    if (json_is_real(json) || json_is_null(json))
        return fovea_double_value(json_is_null(json) ? NAN : json_real_value(json));
    return (FoveaValue){ FOVEA_VALUE_NONE };
}

int segment_merge_diagnostic(EncodeResult *o, json_t *stored, int segment, int64_t first_frame)
{
    FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1] = { { FOVEA_VALUE_NONE } };
    char text[DIAGNOSTIC_TEXT_SIZE];
    json_int_t first = -1, last = -1;
    const char *name = NULL;
    json_t *members = NULL;

    if (json_unpack(stored, "{s:s, s:o, s?I, s?I}", "code", &name, "values", &members,
                    "first_frame", &first, "last_frame", &last))
        return -1;
    const int code = fovea_diagnostic_find(name);
    if (code < 0)
        return 0; /* a later release wrote it; its note is kept */

    const char *const *names = fovea_diagnostic_info(code)->values;
    /* A count is of its own segment, so equal counts of two segments stay separate. */
    FoveaDiagnostic d = { code, fovea_diagnostic_value_index(code, "count") >= 0 ? segment : 0,
                          FOVEA_WHOLE_VIDEO, values };

    for (int i = 0; names[i]; i++)
        values[i] = unpack_value(json_object_get(members, names[i]));
    shift_frame_value(code, values, first_frame);
    if (first >= 0)
        d.frames = FOVEA_FRAMES(av_sat_add64(first, first_frame), av_sat_add64(last, first_frame));
    if (last < first || fovea_diagnostic_text(&d, NULL, text, sizeof(text)) == FOVEA_ERROR_INVALID)
        return -1;
    return add_to_list(o, &d);
}
