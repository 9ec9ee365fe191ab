/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/json_log.h"

#include <math.h>

#include <fovea/rows.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/output.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

static FoveaReportInput input_of(const Video *video, const char *role)
{
    return (FoveaReportInput){ FOVEA_REPORT_INPUT_INIT,
                               role,
                               video->pixel_format,
                               video->width,
                               video->height,
                               video->frames,
                               video->path,
                               video->codec,
                               llround(1000 * video_kbps(video)),
                               video->errors };
}

/* Returns a FoveaStatus. */
static int fill_log(FoveaReport *log, const Comparison *c, const EncodeResult *encode)
{
    const FoveaReportInput inputs[] = { input_of(&encode->video, "distorted"),
                                        input_of(&c->source, "reference") };
    const double *values[FOVEA_MAX_RENDITIONS];
    int status = FOVEA_OK;

    for (FoveaRow row = { 0 }; encode_next_row(encode, &row);) {
        const FoveaQualityScores scores = { row.frame, row.time, .values = values };

        values[encode->result.index] = row.values;
        if ((status = fovea_report_write(log, &scores)) < 0)
            return status;
    }
    for (int i = 0; i < COUNT_OF(inputs); i++)
        if ((status = fovea_report_add_input(log, &inputs[i])) < 0)
            return status;
    for (int kind = 0; kind < COUNT_OF(encode->notes); kind++) {
        for (size_t i = 0; i < json_array_size(encode->notes[kind]); i++) {
            const char *note = json_string_value(json_array_get(encode->notes[kind], i));

            if ((status = fovea_report_add_note(log, kind, note)) < 0)
                return status;
        }
    }
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(encode->diagnostics, d));)
        if ((status = fovea_report_add_diagnostic(log, d)) < 0)
            return status;
    return FOVEA_OK;
}

int json_log_write(const Comparison *c, const EncodeResult *encode, Output *output)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT,
                                       "log",
                                       "json",
                                       .rendition = encode->result.index,
                                       .file = output->file,
                                       .run_size = c->count + c->failure_count };
    FoveaReport *log = NULL;

    if (!output->file)
        return 0;
    int failed = fovea_report_open(&log, encode->result.quality, &params) < 0 ||
                 fill_log(log, c, encode) < 0;

    failed |= fovea_report_close(&log) < 0;

    return output_close(output, failed && !ferror(output->file) ? cli_fail("out of memory") : 0);
}

int json_log_write_failure(const Comparison *c, const Failure *failure, Output *output)
{
    if (!output->file || !fovea_output_replaces(output->handle))
        return 0;
    json_t *root = json_pack("{s:s, s:[], s:{s:i, s:o, s:{s:b}}}", "version", fovea_version(),
                             "frames", "fovea", "logs_in_run", c->count + c->failure_count, "error",
                             json_text(failure->error), "gate", "passed", 0);
    const int status = output_json(output, root, JSON_INDENT(2));

    json_decref(root);
    return status;
}
