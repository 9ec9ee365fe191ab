/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of a log, shared by report.c and the writers in report_formats.c. */
#ifndef FOVEA_RESULTS_REPORT_H
#define FOVEA_RESULTS_REPORT_H

#include <locale.h>
#include <stdio.h>

#include <fovea/report.h>

#include "results/ledger.h"

/* The lists in the "fovea" object of a JSON log. */
enum {
    LIST_MODELS,
    LIST_OPTIONS,
    LIST_INPUTS,
    LIST_CONVERSIONS,
    LIST_WARNINGS,
    LIST_DIAGNOSTICS,
    LIST_COUNT
};

typedef struct ReportItem {
    struct ReportItem *next;
    const char *json;
} ReportItem;

/* The writers run in the C locale. They do not check for errors; the caller checks the stream. */
typedef struct ReportFormat {
    const char *name;
    const char *(*escape)(const char *text, Arena *arena);
    void (*head)(const FoveaReport *report);
    void (*row)(const FoveaReport *report, const FoveaQualityScores *scores);
    int (*tail)(const FoveaReport *report);
} ReportFormat;

/* Ends with a NULL name. The first is the default. */
extern const ReportFormat fovea_report_formats[];

struct FoveaReport {
    Arena arena;
    FoveaLedger *ledger;
    int rendition;
    const ReportFormat *format;
    const char *path;
    FoveaOutput *output; /* NULL if the file is the caller's */
    FILE *file;
    int run_size;
    locale_t c_locale;
    const char **names;                          /* series names, escaped for the format */
    const char *conditions[GATE_MAX_CONDITIONS]; /* gate conditions, escaped too */
    const char *device;                          /* a GPU's name, as JSON */
    ReportItem *lists[LIST_COUNT];
    int64_t rows;
    int status; /* the first failure, which is logged once and then returned by every call */
};

/* ---- For LedgerCallbacks.describe_models ---- */

int fovea_report_add_model(FoveaReport *report, const char *series, const char *source);
int fovea_report_add_metric_option(FoveaReport *report, const char *setting);

/* Lists the diagnostic under "diagnostics", and its text under "warnings" or "conversions". */
int fovea_report_add_with_note(FoveaReport *report, const FoveaDiagnostic *diagnostic);

#endif
