/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context's scores at full precision, to be stored and to be put back into another. */
#ifndef FOVEA_QUALITY_ARCHIVE_H
#define FOVEA_QUALITY_ARCHIVE_H

#include "quality/context.h"

/* A row has the columns of ledger.h. */
static inline ScoreCursor archive_rows(const FoveaQuality *q, int rendition)
{
    return (ScoreCursor){ .table = &q->ledger.tables[rendition] };
}

/* The sums that the aggregates are made from. */
static inline double *archive_totals(const FoveaQuality *q, int rendition)
{
    return q->totals + rendition * q->info.aggregate_count;
}

/* Of the lead series. */
static inline int archive_lower_is_better(const FoveaQuality *q)
{
    return q->ledger.lower_is_better;
}

/* Room for the first rendition's next row; or NULL. */
static inline double *archive_add_row(FoveaQuality *q)
{
    return fovea_score_table_reserve(q->ledger.tables, &q->arena) < 0
               ? NULL
               : fovea_score_table_append(q->ledger.tables);
}

#endif
