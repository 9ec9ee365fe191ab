/* The state behind a FoveaQuality. */
#ifndef FOVEA_QUALITY_CONTEXT_H
#define FOVEA_QUALITY_CONTEXT_H

#include "base/profile.h"
#include "quality/backend.h"
#include "quality/history.h"

struct FoveaQuality {
    Arena arena;
    Log log;
    FoveaQualityInfo info;
    Plan plan;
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

#endif
