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

/*
 * A report reads the FoveaQuality or FoveaLedger that it was opened on, and uses its log callback.
 * Use that object and all its reports from one thread at a time.
 */
typedef struct FoveaReport FoveaReport;

typedef struct FoveaReportParams {
    size_t struct_size;
    /* "-" is standard output. "%d" stands for the rendition, and "%%" for a percent sign. */
    const char *path;
    /*
     * json, xml, csv, sub or jsonl. NULL chooses by the path's extension, with json as the default.
     */
    const char *format;
    int rendition;
    int rendition_offset; /* added to `rendition` for "%d", if a ladder spans several contexts */
    FILE *file;   /* optional stream to write to, which you close; `path` then only names it */
    int run_size; /* if not 0, the number of logs that this run writes, for the JSON log */
} FoveaReportParams;

#define FOVEA_REPORT_PARAMS_INIT .struct_size = sizeof(FoveaReportParams)

/* An input video, as the JSON log describes it. */
typedef struct FoveaReportInput {
    size_t struct_size;
    const char *role; /* "distorted" or "reference" */
    const char *pixel_format;
    int width, height;
    int64_t frames;
    /* The input's file. These are logged only if `name` is set. */
    const char *name, *codec;
    int64_t bit_rate, decoding_errors;
} FoveaReportInput;

#define FOVEA_REPORT_INPUT_INIT .struct_size = sizeof(FoveaReportInput)

typedef enum FoveaReportNote {
    FOVEA_REPORT_WARNING,
    FOVEA_REPORT_CONVERSION,
} FoveaReportNote;

/*
 * Opens a log by the rules of output.h, so that one that cannot be written fails before any
 * scoring. JSON and XML files appear when the report is closed; the other formats appear row by
 * row.
 *
 * @param quality Must outlive the report, as must `params->file`.
 * @return FOVEA_OK; FOVEA_ERROR_INVALID for a bad path, format or rendition; FOVEA_ERROR_IO; or
 *     FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_open(FoveaReport **report, FoveaQuality *quality,
                                const FoveaReportParams *params);

/* As fovea_report_open(), for a ledger. Its only rendition is number 0. */
FOVEA_API int fovea_report_open_ledger(FoveaReport **report, FoveaLedger *ledger,
                                       const FoveaReportParams *params);

/* Returns the path with "%d" and "%%" expanded. It is valid until the report is closed. */
FOVEA_API const char *fovea_report_path(const FoveaReport *report);

/*
 * Writes a frame's row and flushes it. Writes nothing if the rendition was not scored in that
 * frame.
 *
 * @param scores From fovea_quality_pull(). For a ledger, fill in `frame`, `time` and values[0].
 * @return FOVEA_OK or FOVEA_ERROR_IO. After a failed write, later writes and the close fail too,
 *     with no further message.
 */
FOVEA_API int fovea_report_write(FoveaReport *report, const FoveaQualityScores *scores);

/*
 * Adds an entry to "inputs" in the "fovea" object that ends a JSON log. Other formats omit it.
 *
 * @return FOVEA_OK; FOVEA_ERROR_INVALID if the struct_size, role or pixel format is missing; or
 *     FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_add_input(FoveaReport *report, const FoveaReportInput *input);

/*
 * Adds a text to "warnings" or "conversions" in that object. A repeated warning is listed once.
 *
 * @return FOVEA_OK or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_add_note(FoveaReport *report, FoveaReportNote kind, const char *text);

/*
 * Adds a diagnostic to "diagnostics" in that object, unless an equal one is there. It adds no note.
 * The warnings of fovea_quality_open() are already in both lists.
 *
 * @return FOVEA_OK, FOVEA_ERROR_INVALID for an invalid diagnostic, or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_add_diagnostic(FoveaReport *report, const FoveaDiagnostic *diagnostic);

/*
 * Writes the pooled scores and, in JSON, the verdict, and commits the file. Frees the report and
 * sets *report to NULL, even on failure.
 *
 * @return FOVEA_OK; FOVEA_ERROR_IO if any write has failed; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_report_close(FoveaReport **report);

#ifdef __cplusplus
}
#endif

#endif
