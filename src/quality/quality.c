/* The public interface: checks what the caller gives, and keeps the queue of frames in order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "base/cpu.h"
#include "quality/context.h"
#include "quality/pictures.h"

_Static_assert((int)STAGE_COUNT <= PROFILE_MAX_STAGES, "every stage has a row in the profile");

/* Replaces each default by its value. */
static int settle_params(FoveaQualityParams *p, const Log *log)
{
    if (p->width < 1 || p->height < 1)
        return FAIL(log, FOVEA_ERROR_INVALID, "A picture of %dx%d is empty", p->width, p->height);
    if (MAX(p->width, p->height) > FOVEA_MAX_SIDE)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "A picture of %dx%d is too large: the limit is %d on a side", p->width,
                    p->height, FOVEA_MAX_SIDE);
    if (p->depth < FOVEA_MIN_DEPTH || p->depth > FOVEA_MAX_DEPTH)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "A depth of %d bits is outside %d to %d",
                    p->depth, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH);
    if (!is_valid_layout(p->layout, p->log2_chroma_width, p->log2_chroma_height))
        return FAIL(log, FOVEA_ERROR_INVALID, "The layout or its chroma subsampling is unknown");
    if (!has_chroma(p->layout))
        p->log2_chroma_width = p->log2_chroma_height = 0;
    if (p->renditions < 0 || p->renditions > FOVEA_MAX_RENDITIONS)
        return FAIL(log, FOVEA_ERROR_INVALID, "%d renditions: the limit is %d", p->renditions,
                    FOVEA_MAX_RENDITIONS);
    if (p->start_frame < 0 || p->end_frame < 0 || (p->end_frame && p->end_frame <= p->start_frame))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "There are no frames from start_frame %" PRId64 " to end_frame %" PRId64
                    ", which is excluded",
                    p->start_frame, p->end_frame);
    if (p->subsample < 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "subsample is negative: %d", p->subsample);
    if (p->threads < 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "The number of threads is negative: %d", p->threads);
    if (!fovea_cpu_supported(p->cpu))
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "This processor or build lacks the CPU level %s",
                    fovea_cpu_name(p->cpu) ? fovea_cpu_name(p->cpu) : "asked for");

    const int threads = p->threads ? p->threads : fovea_cpu_count();
    p->threads = MIN(threads, FOVEA_MAX_THREADS);
    p->renditions = MAX(p->renditions, 1);
    p->cpu = p->cpu == FOVEA_CPU_AUTO ? fovea_cpu_best() : p->cpu;
    return FOVEA_OK;
}

static int open_context(FoveaQuality *q, FoveaQualityParams *params)
{
    const Plan *plan = &q->plan;
    int status = settle_params(params, &q->log);

    if (status == FOVEA_OK)
        status = fovea_plan_build(&q->plan, params, &q->arena, &q->log);
    if (status == FOVEA_OK)
        status = fovea_judge_init(&q->judge, params->gate, plan, &q->arena, &q->log);
    if (status < 0)
        return status;

    /* Spare frames keep the threads busy while the oldest frame holds up the queue. */
    const int spare = params->threads > 1 ? 1 + params->threads / 2 : 0;
    q->info = (FoveaQualityInfo){
        .width = params->width,
        .height = params->height,
        .depth = params->depth,
        .renditions = params->renditions,
        .threads = params->threads,
        .cpu = params->cpu,
        .queue_size = params->threads + spare + plan->reach,
        .series_count = plan->series_count,
        .series = plan->series,
        .model_count = plan->model_count,
        .models = plan->model_sources,
        .model_series = plan->model_series,
        .reads = plan->reads,
        .aggregate_count = plan->aggregate_count,
        .aggregates = plan->aggregates,
        .lead_series = plan->model_count ? plan->model_series[0] : 0,
    };
    q->selection =
        (Selection){ params->start_frame, params->end_frame ? params->end_frame : INT64_MAX,
                     MAX(params->subsample, 1) };
    q->totals = ARENA_NEW(&q->arena, double, params->renditions * plan->aggregate_count);
    q->profiling = params->profile;
    q->history.width = history_column_of(q, params->renditions, 0);

    /* A frame's sums outlast its place in the queue, for the frames that look back at it. */
    q->queue.size = q->info.queue_size + plan->reach;
    q->queue.jobs = ARENA_NEW(&q->arena, Job, q->queue.size);
    for (int i = 0; i < q->queue.size && !q->arena.failed; i++) {
        q->queue.jobs[i].pictures =
            ARENA_NEW(&q->arena, FoveaPicture, 2 * (1 + params->renditions));
        q->queue.jobs[i].sums = ARENA_NEW(&q->arena, char, plan->sums_size);
    }
    if (q->arena.failed)
        return FAIL_MEMORY(&q->log);
    return fovea_cpu_backend_open(&q->backend, plan, &q->queue, params, &q->arena, &q->log);
}

int fovea_quality_open(FoveaQuality **quality, const FoveaQualityParams *given)
{
    FoveaQualityParams params;

    *quality = NULL;
    if (!IMPORT_STRUCT(FoveaQualityParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* not even the callback can be trusted */

    const Log log = { params.log, params.log_opaque };
    FoveaQuality *q = calloc(1, sizeof(*q));
    if (!q)
        return FAIL_MEMORY(&log);
    q->log = log;
    const int status = open_context(q, &params);
    if (status < 0) {
        fovea_quality_close(&q);
        return status;
    }
    for (int i = 0; i < q->plan.warning_count; i++)
        fovea_log(&log, FOVEA_LOG_WARNING, "%s", q->plan.warnings[i]);
    *quality = q;
    return FOVEA_OK;
}

const FoveaQualityInfo *fovea_quality_info(const FoveaQuality *q)
{
    return &q->info;
}

static int queue_is_full(const FoveaQuality *q)
{
    return q->pushed - q->info.frames == q->info.queue_size;
}

int fovea_quality_push(FoveaQuality *q, const FoveaQualityFrame *given)
{
    Job *job = job_at(&q->queue, q->pushed);
    FoveaQualityFrame frame;

    if (q->finished)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A frame was pushed after the end of the video");
    if (!IMPORT_STRUCT(FoveaQualityFrame, &frame, given, opaque) || !frame.distorted)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A frame lacks its struct_size or its pictures");
    if (queue_is_full(q))
        return FOVEA_AGAIN;

    const int status = fovea_import_pictures(job->pictures, &frame, q);
    if (status < 0)
        return status;

    job->work = fovea_selection_work(&q->selection, q->pushed, q->plan.reach);
    job->time = frame.time;
    job->opaque = frame.opaque;
    memset(job->sums, 0, q->plan.sums_size);
    memset(job->stage_ns, 0, sizeof(job->stage_ns));
    q->pushed++;
    q->backend->submit(q->backend);
    return FOVEA_OK;
}

void fovea_quality_finish(FoveaQuality *q)
{
    q->finished = 1;
}

static void add_to_profile(FoveaQuality *q, const Job *job)
{
    fovea_profile_add(&q->profile, STAGE_READ, "read", job->stage_ns[STAGE_READ]);
    fovea_profile_add(&q->profile, STAGE_SCORE, "score", job->stage_ns[STAGE_SCORE]);
    for (int m = 0; m < q->plan.metric_count; m++)
        fovea_profile_add(&q->profile, STAGE_METRICS + m, q->plan.metrics[m].metric->name,
                          job->stage_ns[STAGE_METRICS + m]);
}

static void score_frame(FoveaQuality *q, int64_t frame, double *values)
{
    const char *window[2 * METRIC_MAX_REACH + 1] = { NULL };
    const char **sums = window + METRIC_MAX_REACH;
    Job *job = job_at(&q->queue, frame);
    Stopwatch watch = stopwatch_start(q->profiling);

    for (int i = -q->plan.reach; i <= q->plan.reach; i++)
        if (frame + i >= 0 && frame + i < q->pushed)
            sums[i] = job_at(&q->queue, frame + i)->sums;
    for (int r = 0; r < q->info.renditions; r++, values += q->plan.series_count) {
        fovea_plan_score(&q->plan, sums, r, values, q->totals + r * q->plan.aggregate_count);
        q->rendition_values[r] = values;
    }
    job->stage_ns[STAGE_SCORE] = stopwatch_lap(&watch);
    if (q->profiling)
        add_to_profile(q, job);
}

int fovea_quality_pull(FoveaQuality *q, const FoveaQualityScores **scores)
{
    const int64_t frame = q->info.frames;
    /* These later frames give it their sums, and are also the last to read its pixels. */
    const int64_t last_needed = frame + q->plan.reach;

    *scores = NULL;
    if (q->finished && frame == q->pushed)
        return FOVEA_END;
    if (!q->finished && last_needed >= q->pushed)
        return FOVEA_AGAIN;
    if (!q->backend->reached(q->backend, MIN(last_needed, q->pushed - 1),
                             q->finished || queue_is_full(q)))
        return FOVEA_AGAIN;

    const Job *job = job_at(&q->queue, frame);
    q->scores = (FoveaQualityScores){ frame, job->time, job->opaque, NULL };
    if (job->work == WORK_SCORE) {
        double *row = fovea_history_append(&q->history, &q->arena);

        if (!row)
            return FAIL_MEMORY(&q->log);
        row[HISTORY_FRAME] = (double)frame;
        row[HISTORY_TIME] = job->time;
        score_frame(q, frame, row + HISTORY_SERIES);
        q->scores.values = q->rendition_values;
        q->info.scored++;
    }
    q->info.frames++;
    *scores = &q->scores;
    return FOVEA_OK;
}

int fovea_quality_pool(FoveaQuality *q, int rendition, int series, FoveaPool pool, double *value)
{
    if (rendition < 0 || rendition >= q->info.renditions || series < 0 ||
        series >= q->info.series_count || !fovea_pool_name(pool))
        return FAIL(&q->log, FOVEA_ERROR_INVALID,
                    "There is no pool %d of series %d of rendition %d", (int)pool, series,
                    rendition);
    if (!q->info.scored)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There are no scores to pool");
    if (fovea_history_pool(&q->history, history_column_of(q, rendition, series), pool, value) < 0)
        return FAIL_MEMORY(&q->log);
    return FOVEA_OK;
}

int fovea_quality_aggregate(FoveaQuality *q, int rendition, int aggregate, double *value)
{
    if (rendition < 0 || rendition >= q->info.renditions || aggregate < 0 ||
        aggregate >= q->info.aggregate_count)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no aggregate %d of rendition %d",
                    aggregate, rendition);
    if (!q->info.scored)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There are no scores to pool");

    const FeatureSource source = q->plan.aggregate_sources[aggregate];
    const PlannedMetric *planned = &q->plan.metrics[source.metric];
    *value = planned->metric->aggregate(&planned->setup, source.variant, source.output,
                                        q->totals[rendition * q->info.aggregate_count + aggregate],
                                        q->info.scored);
    return FOVEA_OK;
}

void fovea_quality_log_profile(const FoveaQuality *q)
{
    if (q->profiling)
        fovea_profile_log(&q->profile, &q->log);
}

void fovea_quality_close(FoveaQuality **quality)
{
    FoveaQuality *q = *quality;

    if (!q)
        return;
    if (q->backend)
        q->backend->stop(q->backend);
    fovea_arena_free(&q->arena);
    free(q);
    *quality = NULL;
}
