/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes one rendition's scores to a log file, in libvmaf's layouts, row by row. */
#ifndef FOVEA_REPORT_H
#define FOVEA_REPORT_H

#include <fovea/ledger.h>
#include <fovea/output.h>
#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FoveaReport FoveaReport;

typedef struct FoveaReportParams {
    size_t struct_size;
    /* "-" is standard output. "%d" stands for the rendition, and "%%" for a percent sign. */
    const char *path;
    /* json, xml, csv, sub or jsonl. NULL goes by the path's extension, and failing that is json. */
    const char *format;
    int rendition;
    int rendition_offset; /* added to it for "%d", where a ladder is spread over several contexts */
    FILE *file;   /* if set, the log goes there, and it stays open. `path` then only names it */
    int run_size; /* if not 0, the JSON log says that its run wrote so many logs */
} FoveaReportParams;

#define FOVEA_REPORT_PARAMS_INIT .struct_size = sizeof(FoveaReportParams)

/* An input video, as the JSON log describes it. */
typedef struct FoveaReportInput {
    size_t struct_size;
    const char *role; /* "distorted" or "reference" */
    const char *pixel_format;
    int width, height;
    int64_t frames;
    /* Of its file, and only logged with a name: */
    const char *name, *codec;
    int64_t bit_rate, decoding_errors;
} FoveaReportInput;

#define FOVEA_REPORT_INPUT_INIT .struct_size = sizeof(FoveaReportInput)

typedef enum FoveaReportNote {
    FOVEA_REPORT_WARNING,
    FOVEA_REPORT_CONVERSION,
} FoveaReportNote;

/*
 * Opens the file by the rules of output.h, so that a log that cannot be written fails before any
 * scoring. JSON and XML appear when the report is closed, and the other formats row by row.
 * `quality` must outlive the report, whose messages go to the same callback.
 */
FOVEA_API int fovea_report_open(FoveaReport **report, FoveaQuality *quality,
                                const FoveaReportParams *params);

/* The same for a ledger, which is like a context with one rendition. */
FOVEA_API int fovea_report_open_ledger(FoveaReport **report, FoveaLedger *ledger,
                                       const FoveaReportParams *params);

/* With "%d" and "%%" replaced. It is valid until the report is closed. */
FOVEA_API const char *fovea_report_path(const FoveaReport *report);

/* Writes one row and hands it to the operating system. A frame that is not scored has none. */
FOVEA_API int fovea_report_write(FoveaReport *report, const FoveaQualityScores *scores);

/* These add to the "fovea" object at the end of a JSON log. */
FOVEA_API int fovea_report_add_input(FoveaReport *report, const FoveaReportInput *input);
FOVEA_API int fovea_report_add_note(FoveaReport *report, FoveaReportNote kind, const char *text);

/*
 * Copies a diagnostic into "diagnostics" in that object, unless the same is there. It adds no note.
 * The warnings of fovea_quality_open() are in both places already. Returns FOVEA_OK,
 * FOVEA_ERROR_INVALID or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_add_diagnostic(FoveaReport *report, const FoveaDiagnostic *diagnostic);

/* Writes the pools, closes the file and clears the pointer. Fails if any write has failed. */
FOVEA_API int fovea_report_close(FoveaReport **report);

#ifdef __cplusplus
}
#endif

#endif
