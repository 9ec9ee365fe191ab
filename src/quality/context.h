/* The state behind a FoveaQuality. */
#ifndef FOVEA_QUALITY_CONTEXT_H
#define FOVEA_QUALITY_CONTEXT_H

#include "base/profile.h"
#include "quality/backend.h"
#include "quality/history.h"
#include "quality/verdict.h"

/* The columns of the history. */
enum {
    HISTORY_FRAME,
    HISTORY_TIME,
    HISTORY_SERIES, /* those of each rendition */
};

struct FoveaQuality {
    Arena arena;
    Log log;
    FoveaQualityInfo info;
    Plan plan;
    Selection selection;
    Judge judge;
    JobQueue queue;
    Backend *backend;
    int64_t pushed;
    int finished;
    History history;
    double *totals; /* [rendition][aggregate] */
    FoveaQualityScores scores;
    const double *rendition_values[FOVEA_MAX_RENDITIONS];
    int profiling;
    Profile profile;
};

static inline int history_column_of(const FoveaQuality *q, int rendition, int series)
{
    return HISTORY_SERIES + rendition * q->plan.series_count + series;
}

#endif
