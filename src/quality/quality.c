/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The life cycle of a FoveaQuality: validates the parameters, and runs the queue of frames. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "base/cpu.h"
#include "base/numeric.h"
#include "image/color.h"
#include "quality/context.h"
#include "quality/pictures.h"
#include "results/diagnostics.h"

_Static_assert((int)STAGE_COUNT <= PROFILE_MAX_STAGES, "every stage has a row in the profile");

/* Replaces each default by its value. */
static int resolve_params(FoveaQualityParams *p, const Log *log)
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
        return FAIL(log, FOVEA_ERROR_INVALID, "Cannot score %d renditions: the limit is %d",
                    p->renditions, FOVEA_MAX_RENDITIONS);
    if (p->start_frame < 0 || p->end_frame < 0 || (p->end_frame && p->end_frame <= p->start_frame))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "There are no frames from start_frame %" PRId64 " to end_frame %" PRId64
                    ", which is excluded",
                    p->start_frame, p->end_frame);
    if (p->subsample < 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "subsample is negative: %d", p->subsample);
    if (!(p->frame_rate >= 0))
        return FAIL(log, FOVEA_ERROR_INVALID, "The frame rate is negative or not a number");
    if (p->threads < 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "The number of threads is negative: %d", p->threads);

    const int threads = p->threads ? p->threads : fovea_cpu_count();
    p->threads = MIN(threads, FOVEA_MAX_THREADS);
    p->renditions = MAX(p->renditions, 1);
    return fovea_cpu_resolve(&p->cpu, log);
}

/* Leaves `device` NULL for the CPU, and otherwise points it to the context's copy. */
static int resolve_device(FoveaQuality *q, FoveaQualityParams *p)
{
    if (p->device && !IMPORT_STRUCT(FoveaDevice, &q->device, p->device, vulkan))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "The device lacks its struct_size");
    p->device = q->device.backend == FOVEA_BACKEND_CPU ? NULL : &q->device;
    return FOVEA_OK;
}

/* Spare frames keep the threads busy while the oldest frame holds up the queue. */
static int frames_in_flight(const FoveaQualityParams *p)
{
    if (p->device)
        return gpu_frames_in_flight(p->threads);
    return p->threads > 1 ? p->threads + 1 + p->threads / 2 : 1;
}

/* Failure sets arena->failed. */
static void init_job(Job *job, const FoveaQualityParams *params, const Plan *plan, Arena *arena)
{
    job->pictures = ARENA_NEW(arena, FoveaPicture, 2 * (1 + params->renditions));
    job->scalers = ARENA_NEW(arena, const FoveaScaler *, 1 + params->renditions);
    if (plan->display)
        job->decoded = ARENA_NEW(arena, DecodedPicture, 1 + params->renditions);
    job->sums = ARENA_NEW(arena, char, plan->sums_size);
    if (params->with_checks)
        job->checks = ARENA_NEW(arena, FrameCheck, 1 + params->renditions);
    if (params->map)
        job->maps = ARENA_NEW(arena, FoveaMap, params->renditions);
    for (int r = 0; job->maps && r < params->renditions; r++)
        fovea_map_init(&job->maps[r], arena, params->width, params->height);
}

static int open_context(FoveaQuality *q, FoveaQualityParams *params)
{
    const Plan *plan = &q->plan;
    int status = resolve_params(params, &q->log);

    if (status < 0 || (status = resolve_device(q, params)) < 0 ||
        (status = fovea_plan_build(&q->plan, params, &q->arena, &q->log)) < 0)
        return status;

    if (params->device && fovea_gpu_backend_lacks(plan))
        return FAIL(&q->log, FOVEA_ERROR_UNSUPPORTED,
                    "A GPU does not compute %s: use the cpu back end",
                    fovea_gpu_backend_lacks(plan)->name);
    if (params->device)
        params->threads = fovea_gpu_backend_threads(plan, params->threads);
    q->info = (FoveaQualityInfo){
        .width = params->width,
        .height = params->height,
        .depth = params->depth,
        .renditions = params->renditions,
        .threads = params->threads,
        .cpu = params->cpu,
        .queue_size = frames_in_flight(params) + plan->reach,
        .series_count = plan->series_count,
        .series = plan->series,
        .model_count = plan->model_count,
        .models = plan->model_sources,
        .model_series = plan->model_series,
        .reads = plan->passes[PASS_PUSHED].reads | (plan->display ? FOVEA_READS_DECODED : 0),
        .aggregate_count = plan->aggregate_count,
        .aggregates = plan->aggregates,
        .lead_series = plan->model_count ? plan->model_series[0] : 0,
        .backend = q->device.backend,
        .display_width = plan->display ? plan->passes[PASS_ICTCP].params.width : 0,
        .display_height = plan->display ? plan->passes[PASS_ICTCP].params.height : 0,
        .frames_before = 2 * plan->reach,
        .frames_after = plan->reach,
    };
    q->selection = (Selection){ .start = params->start_frame,
                                .end = params->end_frame ? params->end_frame : INT64_MAX,
                                .step = MAX(params->subsample, 1),
                                .takes_first = params->like_libvmaf,
                                .is_sparse = params->is_sparse };
    q->totals = ARENA_NEW(&q->arena, double, params->renditions * plan->aggregate_count);
    q->profiling = params->profile;
    q->ledger = (FoveaLedger){
        .log = q->log,
        .info = &q->info,
        .callbacks = &fovea_quality_ledger_callbacks,
        .owner = q,
        .step = q->selection.step,
        .lower_is_better = !plan->model_count && plan->metrics[0].metric->lower_is_better,
    };
    if ((status = fovea_ledger_init(&q->ledger, params->gate, params->allow, &q->arena)) < 0)
        return status;
    if (params->with_checks)
        q->checker = fovea_checker_new(params->renditions,
                                       q->info.reads & (FOVEA_READS_LUMA | FOVEA_READS_DECODED),
                                       params->cpu, &q->arena);

    /* A job stays in the ring after it is pulled, because later frames look back at it. */
    q->queue.size = q->info.queue_size + 2 * plan->reach;
    q->queue.jobs = ARENA_NEW(&q->arena, Job, q->queue.size);
    for (int i = 0; i < q->queue.size && !q->arena.failed; i++)
        init_job(&q->queue.jobs[i], params, plan, &q->arena);
    if (q->arena.failed)
        return FAIL_MEMORY(&q->log);
    if (params->device)
        return fovea_gpu_backend_open(&q->backend, plan, &q->queue, params, &q->arena, &q->log);
    return fovea_cpu_backend_open(&q->backend, plan, &q->queue, params, &q->arena, &q->log);
}

/* Passes the plan's diagnostics to the caller's list, or without one to the log callback. */
static int report_plan_diagnostics(const FoveaQuality *q, FoveaDiagnostics *list)
{
    char text[DIAGNOSTIC_TEXT_SIZE];

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(q->plan.diagnostics, d));) {
        if (list) {
            if (fovea_diagnostics_add(list, d) < 0)
                return FAIL_MEMORY(&q->log);
            continue;
        }
        if (fovea_diagnostic_text(d, NULL, text, sizeof(text)) < 0)
            return FAIL_MEMORY(&q->log);
        fovea_log(&q->log,
                  fovea_diagnostic_info(d->code)->severity == FOVEA_SEVERITY_INFO
                      ? FOVEA_LOG_INFO
                      : FOVEA_LOG_WARNING,
                  "%s", text);
    }
    return FOVEA_OK;
}

int fovea_quality_needs_cpu(const FoveaQualityParams *given)
{
    Arena arena = { .blocks = NULL };
    Plan *plan = ARENA_NEW(&arena, Plan, 1);
    locale_t locale = c_locale_enter();
    FoveaQualityParams params;
    int needs_cpu = 0;

    if (plan && locale && IMPORT_STRUCT(FoveaQualityParams, &params, given, log_opaque)) {
        needs_cpu = fovea_plan_requests(plan, &params, &arena, &(Log){ NULL, NULL }) == FOVEA_OK &&
                    fovea_gpu_backend_lacks(plan);
        fovea_diagnostics_close(&plan->diagnostics);
    }
    if (locale)
        c_locale_leave(locale);
    fovea_arena_free(&arena);
    return needs_cpu;
}

int fovea_quality_open(FoveaQuality **quality, const FoveaQualityParams *params)
{
    return fovea_quality_open_variants(quality, params, NULL, 0);
}

int fovea_quality_open_variants(FoveaQuality **quality, const FoveaQualityParams *given,
                                const VariantRequest *requests, int count)
{
    FoveaQualityParams params;

    *quality = NULL;
    if (!IMPORT_STRUCT(FoveaQualityParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be trusted either */

    const Log log = { params.log, params.log_opaque };
    FoveaQuality *q = calloc(1, sizeof(*q));
    if (!q)
        return FAIL_MEMORY(&log);
    q->log = log;
    q->plan.given = requests;
    q->plan.given_count = count;
    int status = open_context(q, &params);
    if (status < 0 || (status = report_plan_diagnostics(q, params.diagnostics)) < 0) {
        fovea_quality_close(&q);
        return status;
    }
    q->info.device = q->backend->device;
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

int fovea_quality_selects(const FoveaQuality *q, int64_t frame)
{
    return fovea_selection_has(&q->selection, frame);
}

static void start_job(const FoveaQuality *q, Job *job, const FoveaQualityFrame *frame)
{
    job->number = q->next_number + frame->skipped;
    job->time = frame->time;
    job->opaque = frame->opaque;
    job->present = 0;
    for (int r = 0; r < q->info.renditions; r++) {
        job->present |= (uint64_t) !!frame->distorted[r] << r;
        if (job->maps)
            job->maps[r].layer_count = 0;
    }
    if (!job->present)
        job->work = WORK_NONE;
    else if (frame->is_unscored || !fovea_quality_selects(q, job->number))
        job->work = fovea_selection_context(&q->selection, job->number, q->plan.reach);
    else
        job->work = WORK_SCORE;
    job->is_looked_back_at =
        fovea_selection_context(&q->selection, job->number, 2 * q->plan.reach) != WORK_NONE;
    memset(job->sums, 0, q->plan.sums_size);
    memset(job->stage_ns, 0, sizeof(job->stage_ns));
}

/* An SDR model scores HDR pictures only if the caller named it, and that is a defect. */
static int check_transfer(FoveaQuality *q, const Job *job)
{
    const int transfer = job->pictures->color.transfer;

    if (!q->plan.model_count || q->plan.display || !is_hdr_transfer(transfer) ||
        job->work != WORK_SCORE || q->hdr_transfer)
        return FOVEA_OK;
    if (q->plan.has_chosen_model)
        return FAIL(&q->log, FOVEA_ERROR_UNSUPPORTED,
                    "Frame %" PRId64 " of the reference is HDR, but the video %s, so an SDR model "
                    "was chosen. Name an HDR model, such as hdr_vmaf_v1.1.8_3d0h",
                    job->number, q->pushed ? "began as SDR" : "was not declared as HDR");
    q->hdr_transfer = transfer;
    q->hdr_frame = job->number;
    return FOVEA_OK;
}

/* A backend that has failed has lost frames, so no gate can pass. */
static int record_failure(FoveaQuality *q, int status)
{
    if (status < 0) {
        q->failure = status;
        fovea_quality_mark_incomplete(q);
    }
    return status;
}

int fovea_quality_push(FoveaQuality *q, const FoveaQualityFrame *given)
{
    Job *job = job_at(&q->queue, q->pushed);
    FoveaQualityFrame frame;

    if (q->failure < 0)
        return q->failure;
    if (q->finished)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A frame was pushed after the end of the video");
    if (!IMPORT_STRUCT(FoveaQualityFrame, &frame, given, opaque) || !frame.distorted)
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A frame lacks its struct_size or its pictures");
    if (frame.skipped < 0 || frame.skipped > INT32_MAX)
        return FAIL(&q->log, FOVEA_ERROR_INVALID,
                    "A frame's count of skipped frames is out of range");
    if (!q->selection.is_sparse && (frame.skipped || frame.is_unscored))
        return FAIL(
            &q->log, FOVEA_ERROR_INVALID,
            "A frame sets skipped or is_unscored, but the context was opened without is_sparse");
    if (queue_is_full(q))
        return FOVEA_AGAIN;

    start_job(q, job, &frame);
    int status = fovea_import_pictures(job, &frame, q);
    if (status < 0 || (status = check_transfer(q, job)) < 0)
        return status;

    q->next_number = job->number + 1;
    q->pushed++;
    return record_failure(q, q->backend->submit(q->backend));
}

void fovea_quality_finish(FoveaQuality *q)
{
    q->finished = 1;
}

static void add_to_profile(FoveaQuality *q, const Job *job)
{
    fovea_profile_add(&q->profile, STAGE_READ, "read", job->stage_ns[STAGE_READ]);
    if (q->plan.display)
        fovea_profile_add(&q->profile, STAGE_CONVERT, "ictcp", job->stage_ns[STAGE_CONVERT]);
    fovea_profile_add(&q->profile, STAGE_SCORE, "score", job->stage_ns[STAGE_SCORE]);
    if (q->checker)
        fovea_profile_add(&q->profile, STAGE_CHECKS, "checks", job->stage_ns[STAGE_CHECKS]);
    for (int m = 0; m < q->plan.metric_count; m++)
        fovea_profile_add(&q->profile, STAGE_METRICS + m, q->plan.metrics[m].metric->name,
                          job->stage_ns[STAGE_METRICS + m]);
}

/* Returns a frame's sums, or NULL if the rendition has no picture there. */
static const char *sums_at(const FoveaQuality *q, int64_t frame, int rendition)
{
    const Job *job = frame >= 0 && frame < q->pushed ? job_at(&q->queue, frame) : NULL;
    return job && job->present >> rendition & 1 ? job->sums : NULL;
}

static void score_sums(const FoveaQuality *q, int64_t frame, int rendition, double *values,
                       double *totals)
{
    const char *window[METRIC_WINDOW] = { NULL };
    const char **sums = window + METRIC_LOOK_BACK;

    for (int i = 0; i <= q->plan.reach && (!i || sums[i - 1]); i++)
        sums[i] = sums_at(q, frame + i, rendition);
    for (int i = -1; i >= -2 * q->plan.reach && sums[i + 1]; i--)
        sums[i] = sums_at(q, frame + i, rendition);
    fovea_plan_score(&q->plan, sums, rendition, values, totals);
}

static void score_rendition(FoveaQuality *q, int64_t frame, int rendition, double *row)
{
    const Job *job = job_at(&q->queue, frame);

    row[COLUMN_FRAME] = (double)job->number;
    row[COLUMN_TIME] = job->time;
    score_sums(q, frame, rendition, row + COLUMN_SERIES,
               q->totals + rendition * q->plan.aggregate_count);
    q->rendition_values[rendition] = row + COLUMN_SERIES;
}

static int score_frame(FoveaQuality *q, int64_t frame)
{
    Job *job = job_at(&q->queue, frame);
    Stopwatch watch = stopwatch_start(q->profiling);

    /* Reserve all rows first, so that a failure leaves no frame half recorded. */
    for (int r = 0; r < q->info.renditions; r++)
        if (fovea_score_table_reserve(&q->ledger.tables[r], &q->arena) < 0)
            return FAIL_MEMORY(&q->log);
    for (int r = 0; r < q->info.renditions; r++) {
        q->rendition_values[r] = NULL;
        if (job->present >> r & 1)
            score_rendition(q, frame, r, fovea_score_table_append(&q->ledger.tables[r]));
    }
    job->stage_ns[STAGE_SCORE] += stopwatch_lap(&watch);
    q->scores.values = q->rendition_values;
    q->scores.maps = job->maps;
    q->info.scored++;
    return FOVEA_OK;
}

static void check_frame(FoveaQuality *q, Job *job)
{
    Stopwatch watch = stopwatch_start(q->profiling);

    fovea_checker_add(q->checker, job->number, job->time, job->checks, scored_renditions(job));
    job->stage_ns[STAGE_CHECKS] += stopwatch_lap(&watch);
}

int fovea_quality_pull(FoveaQuality *q, const FoveaQualityScores **scores)
{
    const int64_t frame = q->info.frames;
    /* Later frames up to this one contribute sums to this frame, and read its pixels. */
    const int64_t last_needed = frame + q->plan.reach;

    *scores = NULL;
    if (q->failure < 0)
        return q->failure;
    if (q->finished && frame == q->pushed)
        return FOVEA_END;
    if (!q->finished && last_needed >= q->pushed)
        return FOVEA_AGAIN;
    const int is_reached = q->backend->reached(q->backend, MIN(last_needed, q->pushed - 1),
                                               q->finished || queue_is_full(q));
    if (is_reached < 0)
        return record_failure(q, is_reached);
    if (!is_reached)
        return FOVEA_AGAIN;

    Job *job = job_at(&q->queue, frame);
    q->scores = (FoveaQualityScores){ job->number, job->time, job->opaque, NULL, NULL };
    if (job->work == WORK_SCORE && score_frame(q, frame) < 0)
        return FOVEA_ERROR_MEMORY;
    if (q->checker)
        check_frame(q, job);
    if (q->profiling && job->work == WORK_SCORE)
        add_to_profile(q, job);
    q->info.frames++;
    *scores = &q->scores;
    return FOVEA_OK;
}

int fovea_quality_peek(FoveaQuality *q, int64_t frame, double *values)
{
    const int64_t later = MIN(q->plan.reach, q->pushed - 1 - frame);

    if (job_at(&q->queue, frame)->work != WORK_SCORE)
        return FOVEA_AGAIN;
    const int status = record_failure(q, q->backend->reached(q->backend, frame + later, 1));

    if (status < 0)
        return status;
    score_sums(q, frame, 0, values, NULL);
    fovea_plan_omit_unknown(&q->plan, frame, later, values);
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
    fovea_diagnostics_close(&q->plan.diagnostics);
    fovea_conversions_free(&q->conversions);
    fovea_arena_free(&q->arena);
    free(q);
    *quality = NULL;
}
