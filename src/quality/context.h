/* The state behind a FoveaQuality. */
#ifndef FOVEA_QUALITY_CONTEXT_H
#define FOVEA_QUALITY_CONTEXT_H

#include "base/profile.h"
#include "quality/backend.h"
#include "quality/history.h"
#include "quality/verdict.h"

/* The columns of a history. */
enum {
    HISTORY_FRAME,
    HISTORY_TIME,
    HISTORY_SERIES,
};

struct FoveaQuality {
    Arena arena;
    Log log;
    FoveaQualityInfo info;
    Plan plan;
    Selection selection;
    Judge judge;
    JobQueue queue;
    FoveaDevice device;
    Backend *backend;
    int failure; /* the back end's */
    int64_t pushed, next_number;
    int finished;
    History histories[FOVEA_MAX_RENDITIONS];
    Inspector *inspector; /* NULL without checks */
    double *totals;       /* [rendition][aggregate] */
    FoveaQualityScores scores;
    const double *rendition_values[FOVEA_MAX_RENDITIONS];
    int profiling;
    Profile profile;
};

static inline int has_rendition(const FoveaQuality *q, int rendition)
{
    return rendition >= 0 && rendition < q->info.renditions;
}

#endif
