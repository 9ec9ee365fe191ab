/* The public interface to what the frames pulled so far come to. */
#include "quality/context.h"

int64_t fovea_quality_scored(const FoveaQuality *q, int rendition)
{
    return has_rendition(q, rendition) ? q->histories[rendition].frames : 0;
}

/* `what` is the kind of thing that `index` counts, of which there are `count`. */
static int check(const FoveaQuality *q, int rendition, const char *what, int index, int count)
{
    if (!has_rendition(q, rendition) || index < 0 || index >= count)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no %s %d of rendition %d", what, index,
                    rendition);
    if (!fovea_quality_scored(q, rendition))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There are no scores to pool");
    return FOVEA_OK;
}

int fovea_quality_pool(FoveaQuality *q, int rendition, int series, FoveaPool pool, double *value)
{
    if (!fovea_pool_name(pool))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no pool %d", (int)pool);
    if (check(q, rendition, "series", series, q->info.series_count) < 0)
        return FOVEA_ERROR_INVALID;
    if (fovea_history_pool(&q->histories[rendition], HISTORY_SERIES + series, pool, value) < 0)
        return FAIL_MEMORY(&q->log);
    return FOVEA_OK;
}

int fovea_quality_percentile(FoveaQuality *q, int rendition, int series, double percent,
                             double *value)
{
    if (!(percent >= 0 && percent <= 100))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A percentile lies from 0 to 100");
    if (check(q, rendition, "series", series, q->info.series_count) < 0)
        return FOVEA_ERROR_INVALID;
    if (fovea_history_percentile(&q->histories[rendition], HISTORY_SERIES + series, percent,
                                 value) < 0)
        return FAIL_MEMORY(&q->log);
    return FOVEA_OK;
}

int fovea_quality_aggregate(FoveaQuality *q, int rendition, int aggregate, double *value)
{
    if (check(q, rendition, "aggregate", aggregate, q->info.aggregate_count) < 0)
        return FOVEA_ERROR_INVALID;

    const FeatureSource source = q->plan.aggregate_sources[aggregate];
    const PlannedMetric *planned = &q->plan.metrics[source.metric];
    *value = planned->metric->aggregate(&planned->setup, source.variant, source.output,
                                        q->totals[rendition * q->info.aggregate_count + aggregate],
                                        fovea_quality_scored(q, rendition));
    return FOVEA_OK;
}

const FoveaFindings *fovea_quality_findings(FoveaQuality *q, int rendition)
{
    if (!q->inspector || !has_rendition(q, rendition))
        return NULL;
    return fovea_inspector_findings(q->inspector, rendition,
                                    q->finished && q->info.frames == q->pushed);
}
