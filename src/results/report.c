/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens, writes and closes a log. Every write is checked and flushed at once. */
#include "results/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/abi.h"
#include "base/text.h"
#include "results/diagnostics.h"

static const ReportFormat *find_format(const char *name)
{
    for (const ReportFormat *format = fovea_report_formats; format->name; format++)
        if (!strcasecmp(name, format->name))
            return format;
    return NULL;
}

static int choose_format(FoveaReport *r, const FoveaReportParams *params)
{
    const char *dot = strrchr(params->path, '.');
    NameList known = { "" };

    r->format = find_format(params->format ? params->format : (dot ? dot + 1 : ""));
    if (!r->format && !params->format)
        r->format = fovea_report_formats;
    if (r->format)
        return FOVEA_OK;
    for (const ReportFormat *format = fovea_report_formats; format->name; format++)
        fovea_name_list_add(&known, format->name);
    return FAIL(&r->ledger->log, FOVEA_ERROR_INVALID,
                "Unknown log format '%s'. The formats are: %s", params->format, known.text);
}

static int expand_path(FoveaReport *r, const char *pattern, int number)
{
    _Static_assert(FOVEA_MAX_RENDITIONS <= 100, "a rendition's number is no longer than %d");
    char *end = ARENA_NEW(&r->arena, char, strlen(pattern) + 1);

    r->path = end;
    if (!end)
        return FAIL_MEMORY(&r->ledger->log);
    for (const char *c = pattern; *c; c++) {
        if (*c != '%')
            *end++ = *c;
        else if (*++c == '%')
            *end++ = '%';
        else if (*c == 'd')
            end += snprintf(end, sizeof("%d"), "%u", (unsigned)number % 100);
        else
            return FAIL(&r->ledger->log, FOVEA_ERROR_INVALID,
                        "The log path '%s' has a stray '%%': write %%%% for a percent sign, or %%d "
                        "for the rendition",
                        pattern);
    }
    return FOVEA_OK;
}

const char *fovea_report_path(const FoveaReport *r)
{
    return r->path;
}

/* Appends to one of the lists. A NULL `json` means that formatting it ran out of memory. */
static int add_item(FoveaReport *r, int list, const char *json)
{
    ReportItem *item = ARENA_NEW(&r->arena, ReportItem, 1);
    ReportItem **end = &r->lists[list];
    const int is_set =
        list == LIST_WARNINGS || list == LIST_CONVERSIONS || list == LIST_DIAGNOSTICS;

    if (!item || !json)
        return FAIL_MEMORY(&r->ledger->log);
    for (; *end; end = &(*end)->next)
        if (is_set && !strcmp((*end)->json, json))
            return FOVEA_OK;
    item->json = json;
    *end = item;
    return FOVEA_OK;
}

int fovea_report_add_note(FoveaReport *r, FoveaReportNote kind, const char *text)
{
    return add_item(r, kind == FOVEA_REPORT_CONVERSION ? LIST_CONVERSIONS : LIST_WARNINGS,
                    fovea_json_string(text, &r->arena));
}

int fovea_report_add_diagnostic(FoveaReport *r, const FoveaDiagnostic *diagnostic)
{
    if (fovea_diagnostic_check(diagnostic) < 0)
        return FAIL(&r->ledger->log, FOVEA_ERROR_INVALID,
                    "A diagnostic has an invalid code, values or frames");
    return add_item(r, LIST_DIAGNOSTICS, fovea_diagnostic_json(diagnostic, &r->arena));
}

int fovea_report_add_with_note(FoveaReport *r, const FoveaDiagnostic *diagnostic)
{
    char text[DIAGNOSTIC_TEXT_SIZE];

    if (fovea_diagnostic_text(diagnostic, NULL, text, sizeof(text)) < 0)
        return FAIL_MEMORY(&r->ledger->log);
    const int is_info = fovea_diagnostic_info(diagnostic->code)->severity == FOVEA_SEVERITY_INFO;
    const int status =
        fovea_report_add_note(r, is_info ? FOVEA_REPORT_CONVERSION : FOVEA_REPORT_WARNING, text);

    if (status < 0)
        return status;
    return fovea_report_add_diagnostic(r, diagnostic);
}

int fovea_report_add_model(FoveaReport *r, const char *series, const char *source)
{
    const char *series_json = fovea_json_string(series, &r->arena);
    const char *source_json = fovea_json_string(source, &r->arena);

    if (!series_json || !source_json)
        return FAIL_MEMORY(&r->ledger->log);
    return add_item(r, LIST_MODELS,
                    fovea_arena_printf(&r->arena, "{ \"series\": %s, \"model\": %s }", series_json,
                                       source_json));
}

int fovea_report_add_metric_option(FoveaReport *r, const char *setting)
{
    return add_item(r, LIST_OPTIONS, fovea_json_string(setting, &r->arena));
}

/* Returns the JSON members that describe an input's file, or NULL if memory ran out. */
static const char *describe_file(FoveaReport *r, const FoveaReportInput *input)
{
    if (!input->name)
        return "";
    const char *name = fovea_json_string(input->name, &r->arena);
    const char *codec = fovea_json_string(input->codec ? input->codec : "", &r->arena);

    if (!name || !codec)
        return NULL;
    return fovea_arena_printf(&r->arena,
                              ", \"name\": %s, \"codec\": %s, \"bit_rate\": %" PRId64
                              ", \"decoding_errors\": %" PRId64,
                              name, codec, input->bit_rate, input->decoding_errors);
}

int fovea_report_add_input(FoveaReport *r, const FoveaReportInput *given)
{
    FoveaReportInput input;

    if (!IMPORT_STRUCT(FoveaReportInput, &input, given, frames) || !input.role ||
        !input.pixel_format)
        return FAIL(&r->ledger->log, FOVEA_ERROR_INVALID,
                    "An input lacks its struct_size, role or pixel format");
    const char *role = fovea_json_string(input.role, &r->arena);
    const char *format = fovea_json_string(input.pixel_format, &r->arena);
    const char *file = describe_file(r, &input);
    if (!role || !format || !file)
        return FAIL_MEMORY(&r->ledger->log);
    return add_item(r, LIST_INPUTS,
                    fovea_arena_printf(&r->arena,
                                       "{ \"role\": %s, \"width\": %d, \"height\": %d, "
                                       "\"pixel_format\": %s, \"frames\": %" PRId64 "%s }",
                                       role, input.width, input.height, format, input.frames,
                                       file));
}

static int escape_names(FoveaReport *r)
{
    const FoveaQualityInfo *info = r->ledger->info;

    r->names = ARENA_NEW(&r->arena, const char *, info->series_count);
    for (int s = 0; s < info->series_count && !r->arena.failed; s++)
        r->names[s] = r->format->escape(info->series[s], &r->arena);
    for (int i = 0; i < r->ledger->state.gate.count; i++)
        r->conditions[i] = r->format->escape(r->ledger->state.gate.conditions[i].text, &r->arena);
    if (r->ledger->info->device)
        r->device = fovea_json_string(r->ledger->info->device, &r->arena);
    return r->arena.failed ? FAIL_MEMORY(&r->ledger->log) : FOVEA_OK;
}

static int fail_write(FoveaReport *r)
{
    if (r->status == FOVEA_OK)
        r->status = FAIL(&r->ledger->log, FOVEA_ERROR_IO, "Cannot write the log '%s': %s", r->path,
                         strerror(errno));
    return r->status;
}

static int flush(FoveaReport *r)
{
    return fflush(r->file) || ferror(r->file) ? fail_write(r) : r->status;
}

/* Opens the file last, so that a mistake in the arguments leaves an existing log intact. */
static int start(FoveaReport *r, const FoveaReportParams *params)
{
    const FoveaLedger *ledger = r->ledger;
    int status = FOVEA_OK;

    if ((status = choose_format(r, params)) < 0 ||
        (status = expand_path(r, params->path, params->rendition + params->rendition_offset)) < 0 ||
        (status = escape_names(r)) < 0)
        return status;
    if (ledger->callbacks && (status = ledger->callbacks->describe_models(ledger->owner, r)) < 0)
        return status;
    r->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!r->c_locale)
        return FAIL_MEMORY(&r->ledger->log);

    const FoveaOutputParams output = {
        FOVEA_OUTPUT_PARAMS_INIT,    .path = r->path,
        .type = FOVEA_OUTPUT_LOG,    .is_streamed = !r->format->tail,
        .log = ledger->log.callback, .log_opaque = ledger->log.opaque,
    };

    if (!params->file && (status = fovea_output_open(&r->output, &output)) < 0)
        return status;
    r->file = params->file ? params->file : fovea_output_file(r->output);
    r->run_size = params->run_size;
    if (r->format->head) {
        locale_t before = uselocale(r->c_locale);
        r->format->head(r);
        uselocale(before);
    }
    return flush(r);
}

static int destroy(FoveaReport *r)
{
    const int status =
        r->output && r->status == FOVEA_OK ? fovea_output_commit(&r->output) : r->status;

    fovea_output_discard(&r->output);
    if (r->c_locale)
        freelocale(r->c_locale);
    fovea_arena_free(&r->arena);
    free(r);
    return status;
}

int fovea_report_open_ledger(FoveaReport **report, FoveaLedger *ledger,
                             const FoveaReportParams *given)
{
    FoveaReportParams params;

    *report = NULL;
    if (!IMPORT_STRUCT(FoveaReportParams, &params, given, rendition) || !params.path ||
        !ledger_has(ledger, params.rendition) ||
        (unsigned)params.rendition + params.rendition_offset >= FOVEA_MAX_RENDITIONS)
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID,
                    "A log needs its struct_size, a path and a rendition that exists");

    FoveaReport *r = calloc(1, sizeof(*r));
    if (!r)
        return FAIL_MEMORY(&ledger->log);
    r->ledger = ledger;
    r->rendition = params.rendition;
    r->status = start(r, &params);
    if (r->status < 0)
        return destroy(r);
    *report = r;
    return FOVEA_OK;
}

int fovea_report_write(FoveaReport *r, const FoveaQualityScores *scores)
{
    if (r->status < 0 || !scores->values || !scores->values[r->rendition])
        return r->status;
    locale_t before = uselocale(r->c_locale);
    r->format->row(r, scores);
    uselocale(before);
    r->rows++;
    return flush(r);
}

int fovea_report_close(FoveaReport **report)
{
    FoveaReport *r = *report;

    if (!r)
        return FOVEA_OK;
    *report = NULL;
    if (r->status == FOVEA_OK && r->format->tail) {
        locale_t before = uselocale(r->c_locale);
        r->status = r->format->tail(r);
        uselocale(before);
        flush(r);
    }
    return destroy(r);
}
