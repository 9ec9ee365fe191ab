/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log formats. They are libvmaf's, except that values that need the whole run come last. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "results/report.h"

enum {
    SCHEMA = 1 /* of the "fovea" object */
};

static int series_count(const FoveaReport *r)
{
    return r->ledger->info->series_count;
}

static int is_libvmaf_log(const FoveaReport *r)
{
    return r->ledger->libvmaf_version != NULL;
}

static const char *version(const FoveaReport *r)
{
    return is_libvmaf_log(r) ? r->ledger->libvmaf_version : FOVEA_VERSION;
}

static int has_value(const FoveaReport *r, const FoveaQualityScores *scores, int series)
{
    return !is_libvmaf_log(r) || !isnan(scores->values[r->rendition][series]);
}

/* As in libvmaf: six decimals, or 16 if the value is just above an integer. */
static void put_number(const FoveaReport *r, double value)
{
    const double fraction = fabs(value) - floor(fabs(value));
    fprintf(r->file, "%.*f", fraction > 0 && fraction < 1e-6 ? 16 : 6, value);
}

static void put_json_number(const FoveaReport *r, double value)
{
    if (isfinite(value))
        put_number(r, value);
    else
        fputs("null", r->file);
}

/* Returns frames per second of the whole process's CPU time, as libvmaf does. */
static double frames_per_second(const FoveaReport *r)
{
    return (double)r->rows * CLOCKS_PER_SEC / (double)MAX(clock() - r->ledger->opened, 1);
}

static int pooled_series_count(const FoveaReport *r)
{
    return r->ledger->tables[r->rendition].frames ? series_count(r) : 0;
}

/* Aggregates have built-in names, which need no escaping. */
static int aggregate_count(const FoveaReport *r)
{
    return r->ledger->tables[r->rendition].frames ? r->ledger->info->aggregate_count : 0;
}

static double aggregate(const FoveaReport *r, int index)
{
    double value = 0;

    r->ledger->callbacks->aggregate(r->ledger->owner, r->rendition, index, &value);
    return value;
}

static void json_head(const FoveaReport *r)
{
    fprintf(r->file, "{\n  \"version\": \"%s\",\n", version(r));
    if (is_libvmaf_log(r))
        fprintf(r->file, "  \"fps\": %.2f,\n", r->ledger->fps);
    fputs("  \"frames\": [", r->file);
}

static void json_row(const FoveaReport *r, const FoveaQualityScores *scores)
{
    fprintf(r->file, "%s\n    {\n      \"frameNum\": %" PRId64, r->rows ? "," : "", scores->frame);
    if (!is_libvmaf_log(r)) {
        fputs(",\n      \"time\": ", r->file);
        put_json_number(r, scores->time);
    }
    fputs(",\n      \"metrics\": {", r->file);
    for (int s = 0, written = 0; s < series_count(r); s++) {
        if (!has_value(r, scores, s))
            continue;
        fprintf(r->file, "%s\n        %s: ", written++ ? "," : "", r->names[s]);
        put_json_number(r, scores->values[r->rendition][s]);
    }
    fputs("\n      }\n    }", r->file);
}

static void json_member(const FoveaReport *r, const char *key, double value)
{
    fprintf(r->file, ", \"%s\": ", key);
    put_json_number(r, value);
}

static void json_lead_series(const FoveaReport *r, const FoveaVerdict *verdict)
{
    fprintf(r->file, ",\n    \"lead_series\": %s,\n    \"subsample\": %d",
            r->names[r->ledger->info->lead_series], r->ledger->step);
    if (!isnan(verdict->mean_error)) {
        fputs(",\n    \"mean_error\": ", r->file);
        put_number(r, verdict->mean_error);
    }
    fputs(",\n    \"worst_stretches\": [", r->file);
    for (int i = 0; i < verdict->stretch_count; i++) {
        const FoveaStretch *stretch = &verdict->stretches[i];

        fprintf(r->file, "\n      { \"first_frame\": %" PRId64 ", \"last_frame\": %" PRId64,
                stretch->first_frame, stretch->last_frame);
        json_member(r, "first_time", stretch->first_time);
        json_member(r, "last_time", stretch->last_time);
        json_member(r, "mean", stretch->mean);
        fputs(i + 1 < verdict->stretch_count ? " }," : " }\n    ", r->file);
    }
    fputs("]", r->file);
}

static const char *json_flag(int flag)
{
    return flag ? "true" : "false";
}

/* Defect codes need no escaping. The messages are listed under "diagnostics". */
static void json_defects(const FoveaReport *r, const FoveaVerdict *verdict)
{
    fputs(",\n    \"defects\": [", r->file);
    for (int i = 0; i < verdict->defect_count; i++) {
        const FoveaDefect *defect = &verdict->defects[i];

        fprintf(r->file, "\n      { \"code\": \"%s\", \"frame\": %" PRId64,
                fovea_diagnostic_info(defect->code)->name, defect->frame);
        json_member(r, "time", defect->time);
        fprintf(r->file, ", \"allowed\": %s }%s", json_flag(defect->is_allowed),
                i + 1 < verdict->defect_count ? "," : "\n    ");
    }
    fputs("]", r->file);
}

static void json_gate(const FoveaReport *r, const FoveaVerdict *verdict)
{
    if (!verdict->condition_count)
        return;
    fprintf(r->file, ",\n    \"gate\": { \"passed\": %s, \"conditions\": [",
            json_flag(verdict->passed));
    for (int i = 0; i < verdict->condition_count; i++) {
        fprintf(r->file, "%s\n      { \"condition\": %s", i ? "," : "", r->conditions[i]);
        json_member(r, "value", verdict->conditions[i].value);
        fprintf(r->file, ", \"passed\": %s }", json_flag(verdict->conditions[i].passed));
    }
    fputs("\n    ] }", r->file);
}

static void json_fovea_object(const FoveaReport *r, const FoveaVerdict *verdict)
{
    static const char *const keys[LIST_COUNT] = {
        [LIST_MODELS] = "models",     [LIST_OPTIONS] = "metric_options",
        [LIST_INPUTS] = "inputs",     [LIST_CONVERSIONS] = "conversions",
        [LIST_WARNINGS] = "warnings", [LIST_DIAGNOSTICS] = "diagnostics",
    };
    const int64_t *counts = r->ledger->state.counts[r->rendition];
    const FoveaFindings *findings =
        r->ledger->callbacks ? r->ledger->callbacks->findings(r->ledger->owner, r->rendition)
                             : NULL;

    fprintf(r->file,
            "  \"fovea\": {\n    \"schema\": %d,\n    \"backend\": \"%s\",\n"
            "    \"frames_scored\": %" PRId64,
            SCHEMA, fovea_backend_name(r->ledger->info->backend), r->rows);
    if (r->device)
        fprintf(r->file, ",\n    \"device\": %s", r->device);
    fprintf(r->file, ",\n    \"frames_missing\": %" PRId64 ",\n    \"frames_extra\": %" PRId64,
            counts[COUNT_MISSING], counts[COUNT_EXTRA]);
    if (r->run_size)
        fprintf(r->file, ",\n    \"logs_in_run\": %d", r->run_size);
    if (findings)
        fprintf(r->file, ",\n    \"frames_identical\": %" PRId64, findings->identical);
    for (int i = 0; i < LIST_COUNT; i++) {
        fprintf(r->file, ",\n    \"%s\": [", keys[i]);
        for (const ReportItem *item = r->lists[i]; item; item = item->next)
            fprintf(r->file, "\n      %s%s", item->json, item->next ? "," : "\n    ");
        fputs("]", r->file);
    }
    json_lead_series(r, verdict);
    json_defects(r, verdict);
    json_gate(r, verdict);
    fputs("\n  }\n", r->file);
}

static int json_tail(const FoveaReport *r)
{
    const FoveaVerdict *verdict = NULL;
    const FoveaPool last_pool = is_libvmaf_log(r) ? FOVEA_POOL_HARMONIC_MEAN : FOVEA_POOL_STDDEV;
    const int verdict_status =
        is_libvmaf_log(r) ? FOVEA_OK : fovea_ledger_verdict_of(r->ledger, r->rendition, &verdict);

    if (verdict_status < 0)
        return verdict_status;
    fputs("\n  ],\n", r->file);
    if (!is_libvmaf_log(r))
        fprintf(r->file, "  \"fps\": %.2f,\n", frames_per_second(r));
    fputs("  \"pooled_metrics\": {", r->file);
    for (int s = 0; s < pooled_series_count(r); s++) {
        fprintf(r->file, "%s\n    %s: {", s ? "," : "", r->names[s]);
        for (FoveaPool pool = 0; pool <= last_pool; pool++) {
            double value = 0;
            const int status = fovea_ledger_pool_of(r->ledger, r->rendition, s, pool, &value);
            if (status < 0)
                return status;
            fprintf(r->file, "%s\n      \"%s\": ", pool ? "," : "", fovea_pool_name(pool));
            put_json_number(r, value);
        }
        fputs("\n    }", r->file);
    }
    fputs("\n  },\n  \"aggregate_metrics\": {", r->file);
    for (int a = 0; a < aggregate_count(r); a++) {
        fprintf(r->file, "%s\n    \"%s\": ", a ? "," : "", r->ledger->info->aggregates[a]);
        put_json_number(r, aggregate(r, a));
    }
    fputs(verdict ? "\n  },\n" : "\n  }\n", r->file);
    if (verdict)
        json_fovea_object(r, verdict);
    fputs("}\n", r->file);
    return FOVEA_OK;
}

static void jsonl_row(const FoveaReport *r, const FoveaQualityScores *scores)
{
    fprintf(r->file, "{\"frameNum\": %" PRId64 ", \"time\": ", scores->frame);
    put_json_number(r, scores->time);
    fputs(", \"metrics\": {", r->file);
    for (int s = 0; s < series_count(r); s++) {
        fprintf(r->file, "%s%s: ", s ? ", " : "", r->names[s]);
        put_json_number(r, scores->values[r->rendition][s]);
    }
    fputs("}}\n", r->file);
}

static void put_attribute(const FoveaReport *r, const char *name, double value)
{
    fprintf(r->file, " %s=\"", name);
    put_number(r, value);
    fputs("\"", r->file);
}

static void xml_head(const FoveaReport *r)
{
    fprintf(r->file,
            "<VMAF version=\"%s\">\n  <params qualityWidth=\"%d\" qualityHeight=\"%d\" />\n",
            version(r), r->ledger->info->width, r->ledger->info->height);
    if (is_libvmaf_log(r))
        fprintf(r->file, "  <fyi fps=\"%.2f\" />\n", r->ledger->fps);
    fputs("  <frames>\n", r->file);
}

static void xml_row(const FoveaReport *r, const FoveaQualityScores *scores)
{
    fprintf(r->file, "    <frame frameNum=\"%" PRId64 "\"", scores->frame);
    for (int s = 0; s < series_count(r); s++)
        if (has_value(r, scores, s))
            put_attribute(r, r->names[s], scores->values[r->rendition][s]);
    fputs(" />\n", r->file);
}

static int xml_tail(const FoveaReport *r)
{
    fputs("  </frames>\n", r->file);
    if (!is_libvmaf_log(r))
        fprintf(r->file, "  <fyi fps=\"%.2f\" />\n", frames_per_second(r));
    fputs("  <pooled_metrics>\n", r->file);
    for (int s = 0; s < pooled_series_count(r); s++) {
        fprintf(r->file, "    <metric name=\"%s\"", r->names[s]);
        for (FoveaPool pool = 0; pool <= FOVEA_POOL_HARMONIC_MEAN; pool++) {
            double value = 0;
            const int status = fovea_ledger_pool_of(r->ledger, r->rendition, s, pool, &value);
            if (status < 0)
                return status;
            put_attribute(r, fovea_pool_name(pool), value);
        }
        fputs(" />\n", r->file);
    }
    fputs("  </pooled_metrics>\n  <aggregate_metrics", r->file);
    for (int a = 0; a < aggregate_count(r); a++)
        put_attribute(r, r->ledger->info->aggregates[a], aggregate(r, a));
    fputs(" />\n</VMAF>\n", r->file);
    return FOVEA_OK;
}

static void csv_head(const FoveaReport *r)
{
    fputs("Frame,", r->file);
    for (int s = 0; s < series_count(r); s++)
        fprintf(r->file, "%s,", r->names[s]);
    fputs("\n", r->file);
}

static void csv_row(const FoveaReport *r, const FoveaQualityScores *scores)
{
    fprintf(r->file, "%" PRId64 ",", scores->frame);
    for (int s = 0; s < series_count(r); s++) {
        if (has_value(r, scores, s))
            put_number(r, scores->values[r->rendition][s]);
        fputs(",", r->file);
    }
    fputs("\n", r->file);
}

static void subtitle_row(const FoveaReport *r, const FoveaQualityScores *scores)
{
    fprintf(r->file, "{%" PRId64 "}{%" PRId64 "}frame: %" PRId64 "|", scores->frame,
            scores->frame + 1, scores->frame);
    for (int s = 0; s < series_count(r); s++) {
        if (!has_value(r, scores, s))
            continue;
        fprintf(r->file, "%s: ", r->names[s]);
        put_number(r, scores->values[r->rendition][s]);
        fputs("|", r->file);
    }
    fputs("\n", r->file);
}

const ReportFormat fovea_report_formats[] = {
    { "json", fovea_json_string, json_head, json_row, json_tail },
    { "xml", fovea_xml_name, xml_head, xml_row, xml_tail },
    { "csv", fovea_csv_field, csv_head, csv_row, NULL },
    { "sub", fovea_subtitle_text, NULL, subtitle_row, NULL },
    { "jsonl", fovea_json_string, NULL, jsonl_row, NULL },
    { NULL, NULL, NULL, NULL, NULL },
};
