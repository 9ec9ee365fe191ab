/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exports and imports a context's scores. */
#include <math.h>
#include <string.h>

#include <fovea/rows.h>

#include "quality/context.h"

#define MAX_FRAME (INT64_C(1) << 53) /* a table stores frame numbers as doubles */

static int check_rendition(const FoveaQuality *q, int rendition)
{
    if (!ledger_has(&q->ledger, rendition))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no rendition %d", rendition);
    return FOVEA_OK;
}

int fovea_quality_next_row(const FoveaQuality *q, int rendition, FoveaRow *row)
{
    if (check_rendition(q, rendition) < 0)
        return FOVEA_ERROR_INVALID;
    ScoreCursor cursor = { &q->ledger.tables[rendition], row->position, row->count };
    const double *columns = fovea_score_table_next(&cursor);

    if (!columns)
        return FOVEA_END;
    *row = (FoveaRow){ (int64_t)columns[COLUMN_FRAME], columns[COLUMN_TIME],
                       columns + COLUMN_SERIES, cursor.index, cursor.block };
    return FOVEA_OK;
}

int fovea_quality_add_row(FoveaQuality *q, int rendition, int64_t frame, double time,
                          const double *values)
{
    if (check_rendition(q, rendition) < 0)
        return FOVEA_ERROR_INVALID;
    if (!values)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "The row has no values");
    if (frame < 0 || frame > MAX_FRAME || !(fabs(time) < INT32_MAX))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "The row's frame number or time is out of range");
    ScoreTable *table = &q->ledger.tables[rendition];

    if (fovea_score_table_reserve(table, &q->arena) < 0)
        return FAIL_MEMORY(&q->log);
    double *columns = fovea_score_table_append(table);

    columns[COLUMN_FRAME] = (double)frame;
    columns[COLUMN_TIME] = time;
    memcpy(columns + COLUMN_SERIES, values, q->info.series_count * sizeof(*values));
    return FOVEA_OK;
}

const double *fovea_quality_totals(const FoveaQuality *q, int rendition)
{
    if (check_rendition(q, rendition) < 0)
        return NULL;
    return q->totals + rendition * q->info.aggregate_count;
}

int fovea_quality_add_totals(FoveaQuality *q, int rendition, const double *totals)
{
    if (check_rendition(q, rendition) < 0)
        return FOVEA_ERROR_INVALID;
    if (!totals)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "The totals are missing");
    for (int i = 0; i < q->info.aggregate_count; i++)
        q->totals[rendition * q->info.aggregate_count + i] += totals[i];
    return FOVEA_OK;
}

int fovea_quality_lower_is_better(const FoveaQuality *q)
{
    return q->ledger.lower_is_better;
}

int fovea_series_lower_is_better(const char *series)
{
    static const char *const prefixes[] = { "cambi", "speed_", "mse_" };

    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (!strncmp(series, prefixes[i], strlen(prefixes[i])))
            return 1;
    return 0;
}
