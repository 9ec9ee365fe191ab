/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/segment_diagnostics.h"

#include <math.h>

#include <libavutil/common.h>

#include "base/util.h"
#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/compare/encode.h"

static void shift_frame_value(FoveaDiagnosticCode code, FoveaValue *values, int64_t offset)
{
    const int index = diagnostic_value_index(code, "frame");

    if (index >= 0 && values[index].type == FOVEA_VALUE_INTEGER)
        values[index].integer = av_sat_add64(values[index].integer, offset);
}

/* Returns NULL if memory ran out. */
static json_t *pack_value(const FoveaValue *value)
{
    if (value->type == FOVEA_VALUE_TEXT)
        return json_text(value->text);
    if (value->type == FOVEA_VALUE_INTEGER)
        return json_integer(value->integer);
    return json_number_or_null(value->number);
}

/* The object has the same keys as a diagnostic in a JSON log. Returns NULL if memory ran out. */
static json_t *pack_diagnostic(const FoveaDiagnostic *d)
{
    static const char *const severities[] = { "info", "warning", "defect" };
    const FoveaDiagnosticInfo *info = fovea_diagnostic_info(d->code);
    const int has_frames = d->frames.first >= 0;
    Text message;

    if (fovea_diagnostic_text(d, NULL, message.text, sizeof(message.text)) < 0)
        return NULL;
    json_t *values = json_object();

    for (int i = 0; info->values[i]; i++) {
        if (json_object_set_new(values, info->values[i], pack_value(&d->values[i]))) {
            json_decref(values);
            return NULL;
        }
    }
    return json_pack(has_frames ? "{s:s, s:s, s:o, s:o, s:I, s:I}" : "{s:s, s:s, s:o, s:o}", "code",
                     info->name, "severity", severities[info->severity], "message",
                     json_text(message.text), "values", values, "first_frame",
                     (json_int_t)d->frames.first, "last_frame", (json_int_t)d->frames.last);
}

static json_t *pack_for_segment(FoveaDiagnostic d, int64_t before, int64_t frames, int64_t last)
{
    FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1] = { { .type = FOVEA_VALUE_NONE } };

    for (int i = 0; d.values[i].type != FOVEA_VALUE_NONE; i++)
        values[i] = d.values[i];
    d.values = values;
    shift_frame_value(d.code, values, -before);
    if (d.frames.first >= 0)
        d.frames = FOVEA_FRAMES(MAX(d.frames.first - before, 0), MIN(d.frames.last - before, last));
    else if (diagnostic_value_index(d.code, "count") >= 0 && frames)
        d.frames = FOVEA_FRAMES(0, frames - 1);
    return pack_diagnostic(&d);
}

json_t *segment_pack_diagnostics(const EncodeResult *encode, int64_t before, int64_t frames,
                                 int is_last)
{
    /* An encode that outlasts the source is reported at the frame after the source's last. */
    const int64_t last = is_last ? frames : frames - 1;
    json_t *list = json_array();

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));) {
        /* Frames that were read only as context belong to another segment. */
        if (d->frames.first >= 0 &&
            MAX(d->frames.first, before) > MIN(d->frames.last, before + last))
            continue;
        if (json_array_append_new(list, pack_for_segment(*d, before, frames, last))) {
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
    return (FoveaValue){ .type = FOVEA_VALUE_NONE };
}

int segment_merge_diagnostic(EncodeResult *encode, json_t *stored, int segment, int64_t first_frame)
{
    FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1] = { { .type = FOVEA_VALUE_NONE } };
    Text message;
    json_int_t first = -1, last = -1;
    const char *name = NULL;
    json_t *members = NULL;

    if (json_unpack(stored, "{s:s, s:o, s?I, s?I}", "code", &name, "values", &members,
                    "first_frame", &first, "last_frame", &last))
        return -1;
    const int code = fovea_diagnostic_find(name);
    if (code < 0)
        return 0; /* from a later release; only its note is kept */

    const char *const *names = fovea_diagnostic_info(code)->values;
    /* A count covers one segment, so equal counts from two segments must stay separate. */
    FoveaDiagnostic d = { code, diagnostic_value_index(code, "count") >= 0 ? segment : 0,
                          FOVEA_WHOLE_VIDEO, values };

    for (int i = 0; names[i]; i++)
        values[i] = unpack_value(json_object_get(members, names[i]));
    shift_frame_value(code, values, first_frame);
    if (first >= 0)
        d.frames = FOVEA_FRAMES(av_sat_add64(first, first_frame), av_sat_add64(last, first_frame));
    if (last < first ||
        fovea_diagnostic_text(&d, NULL, message.text, sizeof(message.text)) == FOVEA_ERROR_INVALID)
        return -1;
    return encode_add_diagnostic(encode, &d);
}
