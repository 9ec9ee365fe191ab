/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/encode.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include <fovea/rows.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/text.h"
#include "cli/compare/advice.h"

Text video_name(const Video *video)
{
    if (video->name)
        return text_format("%s", video->name);
    if (video->is_variant)
        return text_format("%s#%s", video->path, video->options.stream);
    return text_format("%s", video->path);
}

/* ---- Scores ---- */

int encode_series(const EncodeResult *encode, const char *name)
{
    const FoveaQualityInfo *info = encode_info(encode);

    for (int series = 0; series < info->series_count; series++)
        if (!strcmp(info->series[series], name))
            return series;
    return -1;
}

double encode_pool(const EncodeResult *encode, const char *name, FoveaPool pool)
{
    const int series = encode_series(encode, name);
    double value = NAN;

    if (series < 0 ||
        fovea_quality_pool(encode->result.quality, encode->result.index, series, pool, &value) < 0)
        return NAN;
    return value;
}

int encode_next_row(const EncodeResult *encode, FoveaRow *row)
{
    return fovea_quality_next_row(encode->result.quality, encode->result.index, row) == FOVEA_OK;
}

const FoveaVerdict *encode_verdict(const EncodeResult *encode)
{
    const FoveaVerdict *verdict = NULL;

    fovea_quality_verdict(encode->result.quality, encode->result.index, &verdict);
    return verdict;
}

/* ---- Notes and diagnostics ---- */

int encode_note(EncodeResult *encode, FoveaReportNote kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_t *text = json_text(text_vformat(format, args).text);

    va_end(args);
    if (!encode->notes[kind])
        encode->notes[kind] = json_array();
    for (size_t i = 0; i < json_array_size(encode->notes[kind]); i++) {
        if (json_equal(text, json_array_get(encode->notes[kind], i))) {
            json_decref(text);
            return 0;
        }
    }
    return json_array_append_new(encode->notes[kind], text) ? cli_fail("out of memory") : 0;
}

int encode_add_diagnostic(EncodeResult *encode, const FoveaDiagnostic *diagnostic)
{
    if ((!encode->diagnostics && fovea_diagnostics_open(&encode->diagnostics, NULL) < 0) ||
        fovea_diagnostics_add(encode->diagnostics, diagnostic) < 0)
        return cli_fail("out of memory");
    return 0;
}

int encode_diagnose(EncodeResult *encode, const FoveaDiagnostic *diagnostic, int is_pairing_manual)
{
    const int is_warning = fovea_diagnostic_info(diagnostic->code)->severity != FOVEA_SEVERITY_INFO;
    Text message;
    const int status =
        fovea_diagnostic_text(diagnostic, advice_for(diagnostic->code, is_pairing_manual),
                              message.text, sizeof(message.text));

    if (status < 0)
        return cli_fail("cannot format a diagnostic: %s", fovea_status_string(status));
    if (encode_add_diagnostic(encode, diagnostic))
        return EXIT_BAD_INPUT;
    return encode_note(encode, is_warning ? FOVEA_REPORT_WARNING : FOVEA_REPORT_CONVERSION, "%s",
                       message.text);
}

void encode_free_notes(EncodeResult *encode)
{
    for (int kind = 0; kind < COUNT_OF(encode->notes); kind++)
        json_decref(encode->notes[kind]);
    fovea_diagnostics_close(&encode->diagnostics);
}

int diagnostic_value_index(FoveaDiagnosticCode code, const char *name)
{
    const char *const *names = fovea_diagnostic_info(code)->values;

    for (int i = 0; names[i]; i++)
        if (!strcmp(names[i], name))
            return i;
    return -1;
}
