/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/logs.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "compat/extraction.h"
#include "quality/context.h"

typedef struct LogWriter {
    Arena arena;
    FoveaQualityInfo info;
    FoveaLedger ledger;
    const Series **columns;
} LogWriter;

/* Returns the first index from `from` on that has a value and is selected, or -1. */
static int64_t next_index(const VmafContext *c, const Series *series, int64_t from)
{
    size_t at = from > UINT_MAX ? series->count : compat_series_position(series, (unsigned)from);

    while (at < series->count && !selects_index(c, series->entries[at].index))
        at++;
    return at < series->count ? (int64_t)series->entries[at].index : -1;
}

static int open_ledger(LogWriter *w, const VmafContext *c)
{
    const int has_totals = c->quality && fovea_quality_scored(c->quality, 0);
    int count = 0;

    for (const Series *series = c->series; series; series = series->next)
        count++;
    const char **names = ARENA_NEW(&w->arena, const char *, count);

    w->columns = ARENA_NEW(&w->arena, const Series *, count);
    if (w->arena.failed)
        return FAIL_MEMORY(c->log);
    count = 0;
    for (const Series *series = c->series; series; series = series->next) {
        names[count] = series->name;
        w->columns[count] = series;
        count += next_index(c, series, 0) >= 0;
    }
    w->info = (FoveaQualityInfo){
        .width = (int)c->formats[INPUT_REFERENCE].width,
        .height = (int)c->formats[INPUT_REFERENCE].height,
        .renditions = 1,
        .series_count = count,
        .series = names,
        .aggregate_count = has_totals ? c->quality->info.aggregate_count : 0,
        .aggregates = has_totals ? c->quality->info.aggregates : NULL,
    };
    w->ledger = (FoveaLedger){
        .log = *c->log,
        .info = &w->info,
        .callbacks = has_totals ? &fovea_quality_ledger_callbacks : NULL,
        .owner = c->quality,
        .step = 1,
        .libvmaf_version = vmaf_version(),
        .fps = (double)c->indices.count * CLOCKS_PER_SEC / (double)MAX(clock() - c->opened, 1),
    };
    return fovea_ledger_init(&w->ledger, NULL, NULL, &w->arena);
}

/* Returns the index of the first row from `from` on, or -1. */
static int64_t next_row(const LogWriter *w, const VmafContext *c, int64_t from)
{
    int64_t first = -1;

    for (int s = 0; s < w->info.series_count; s++) {
        const int64_t index = next_index(c, w->columns[s], from);

        if (index >= 0 && (first < 0 || index < first))
            first = index;
    }
    return first;
}

static int fill_ledger(LogWriter *w, const VmafContext *c)
{
    for (int64_t index = -1; (index = next_row(w, c, index + 1)) >= 0;) {
        if (fovea_score_table_reserve(w->ledger.tables, &w->arena) < 0)
            return FAIL_MEMORY(c->log);
        double *row = fovea_score_table_append(w->ledger.tables);

        row[COLUMN_FRAME] = (double)index;
        for (int s = 0; s < w->info.series_count; s++)
            row[COLUMN_SERIES + s] = compat_series_value(w->columns[s], (unsigned)index);
    }
    return FOVEA_OK;
}

/* In a report's path, a percent sign is doubled. */
static const char *escape_path(const char *path, Arena *arena)
{
    char *escaped = ARENA_NEW(arena, char, 2 * strlen(path) + 1);

    for (char *end = escaped; end && *path; path++)
        if ((*end++ = *path) == '%')
            *end++ = '%';
    return escaped;
}

static int write_report(LogWriter *w, FILE *file, const char *path, const char *format)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .file = file,
                                       .path = escape_path(path, &w->arena), .format = format };
    ScoreCursor cursor = { .table = w->ledger.tables };
    FoveaReport *report = NULL;

    if (!params.path)
        return FAIL_MEMORY(&w->ledger.log);
    const int status = fovea_report_open_ledger(&report, &w->ledger, &params);

    if (status < 0)
        return status;
    for (const double *row = NULL; (row = fovea_score_table_next(&cursor));) {
        const double *values = row + COLUMN_SERIES;

        /* A failure is returned when the report is closed. */
        fovea_report_write(report, &(FoveaQualityScores){ .frame = (int64_t)row[COLUMN_FRAME],
                                                          .values = &values });
    }
    return fovea_report_close(&report);
}

int compat_output_open(FoveaOutput **output, const char *path, int is_trial, const Log *log)
{
    struct stat entry;
    const int is_empty = !stat(path, &entry) && !entry.st_size;
    const FoveaOutputParams params = {
        FOVEA_OUTPUT_PARAMS_INIT,   .path = path,
        .type = FOVEA_OUTPUT_OWNED, .is_streamed = is_empty && !is_trial,
        .log = log->callback,       .log_opaque = log->opaque
    };

    return fovea_output_open(output, &params);
}

static int write_ledger(LogWriter *w, const char *path, const char *format)
{
    FoveaOutput *output = NULL;
    int status = compat_output_open(&output, path, 0, &w->ledger.log);

    if (status == FOVEA_OK &&
        (status = write_report(w, fovea_output_file(output), path, format)) == FOVEA_OK)
        status = fovea_output_commit(&output);
    fovea_output_discard(&output);
    return status;
}

int vmaf_write_output(VmafContext *vmaf, const char *output_path, enum VmafOutputFormat fmt)
{
    static const char *const formats[] = {
        [VMAF_OUTPUT_FORMAT_XML] = "xml",
        [VMAF_OUTPUT_FORMAT_JSON] = "json",
        [VMAF_OUTPUT_FORMAT_CSV] = "csv",
        [VMAF_OUTPUT_FORMAT_SUB] = "sub",
    };
    LogWriter writer = { .columns = NULL };

    if (!vmaf || !output_path || (unsigned)fmt >= COUNT_OF(formats) || !formats[fmt])
        return -EINVAL;
    pthread_mutex_lock(&vmaf->lock);
    int status = compat_extraction_wait(vmaf, 0, UINT_MAX);

    if (status == FOVEA_OK && (status = open_ledger(&writer, vmaf)) == FOVEA_OK &&
        (status = fill_ledger(&writer, vmaf)) == FOVEA_OK)
        status = write_ledger(&writer, output_path, formats[fmt]);
    fovea_arena_free(&writer.arena);
    return unlock_with(vmaf, status);
}
