/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers requests for scores. A score at one index is a pool over that index alone. */
#include <math.h>
#include <stdlib.h>

#include "compat/extraction.h"
#include "compat/models.h"
#include "metrics/vmaf/vmaf.h"
#include "results/score_table.h"

typedef struct Query {
    VmafContext *context;
    FoveaPool pool;
    unsigned low, high;
    unsigned step; /* only multiples of it count */
    /* The values found so far, as a row of `capacity` for each of the results. */
    double *values;
    size_t count, capacity;
} Query;

/* Where a model's inputs are, and where its outputs go. */
typedef struct Prediction {
    const VmafModel *model;
    const Series *inputs[MODEL_MAX_FEATURES];
    int first_output; /* a collection leaves its first member's score to the model */
} Prediction;

static Query at_index(VmafContext *context, unsigned index)
{
    return (Query){ context, FOVEA_POOL_MIN, index, index, .step = 1 };
}

/* A bad argument gives a query without a context. */
static Query pooled(VmafContext *context, enum VmafPoolingMethod method, unsigned low,
                    unsigned high)
{
    static const FoveaPool pools[VMAF_POOL_METHOD_NB] = {
        [VMAF_POOL_METHOD_MIN] = FOVEA_POOL_MIN,
        [VMAF_POOL_METHOD_MAX] = FOVEA_POOL_MAX,
        [VMAF_POOL_METHOD_MEAN] = FOVEA_POOL_MEAN,
        [VMAF_POOL_METHOD_HARMONIC_MEAN] = FOVEA_POOL_HARMONIC_MEAN,
    };

    if (!context || !method || (unsigned)method >= VMAF_POOL_METHOD_NB || low > high)
        return (Query){ .context = NULL };
    return (Query){ context, pools[method], low, high, .step = context->config.n_subsample };
}

static uint64_t selected_count(const Query *q)
{
    return (uint64_t)q->high / q->step + 1 - ((uint64_t)q->low + q->step - 1) / q->step;
}

/* Returns a series' entries in the range, and makes room for as many values of each result. */
static const SeriesEntry *start(Query *q, const Series *series, int results)
{
    const size_t first = compat_series_position(series, q->low);

    while (first + q->capacity < series->count &&
           series->entries[first + q->capacity].index <= q->high)
        q->capacity++;
    q->values = q->capacity ? calloc(q->capacity * results, sizeof(*q->values)) : NULL;
    return q->values ? series->entries + first : NULL;
}

static int finish(const Query *q, const char *name, double *results, int count)
{
    const Log *log = q->context->log;

    if (q->capacity && !q->values)
        return FAIL_MEMORY(log);
    if (!q->count && q->low == q->high)
        return FAIL(log, FOVEA_ERROR_INVALID, "Frame %u has no score for '%s'", q->low, name);
    if (!q->count || q->count < selected_count(q))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "Cannot pool '%s' over frames %u to %u: only %zu of them have a score", name,
                    q->low, q->high, q->count);
    for (int r = 0; r < count; r++) {
        double *values = q->values + r * q->capacity;

        results[r] = q->count > 1 ? fovea_pool_values(values, q->count, q->pool) : *values;
    }
    return FOVEA_OK;
}

static int pool_series(Query *q, const char *name, double *result)
{
    const Series *series = compat_series_find(q->context->series, name);
    const SeriesEntry *entries = series ? start(q, series, 1) : NULL;

    for (size_t i = 0; entries && i < q->capacity; i++)
        if (entries[i].index % q->step == 0)
            q->values[q->count++] = entries[i].value;
    if (!q->capacity && q->low == q->high)
        return FOVEA_ERROR_INVALID; /* no message, as callers poll for a frame's value */
    return finish(q, name, result, 1);
}

/* Two models can have the same name. Each gets its own scores, and the log gets the first's. */
static int store_output(VmafContext *c, const char *name, unsigned index, double value)
{
    Series *series = compat_series_get(&c->series, name, &c->arena);

    if (!series || compat_series_add(series, index, value) < 0)
        return FAIL_MEMORY(c->log);
    if (compat_series_value(series, index) != value && !series->has_two_models) {
        fovea_log(c->log, FOVEA_LOG_WARNING,
                  "Two scores are called '%s', and the log has only the first. Give each model its "
                  "own name",
                  name);
        series->has_two_models = 1;
    }
    return FOVEA_OK;
}

/* Adds a frame's last outputs to the query's values, if the frame has all the inputs. */
static int predict(Query *q, const Prediction *p, unsigned index, int result_count)
{
    const VmafModel *model = p->model;
    double inputs[MODEL_MAX_FEATURES], outputs[MODEL_MAX_MEMBERS + VMAF_STATISTICS];
    int status = FOVEA_OK;

    for (int i = 0; i < model->input_count; i++)
        if (isnan(inputs[i] = compat_series_value(p->inputs[i], index)))
            return FOVEA_OK;
    fovea_vmaf_score(&model->model, inputs, model->member_inputs, outputs);
    for (int o = p->first_output; o < model->output_count && status == FOVEA_OK; o++)
        status = store_output(q->context, model->outputs[o], index, outputs[o]);
    for (int r = 0; r < result_count; r++)
        q->values[r * q->capacity + q->count] = outputs[model->output_count - result_count + r];
    q->count++;
    return status;
}

/*
 * Gives a model's score, or a collection's statistics. Even if some frames are missing, the others'
 * scores enter the log.
 */
static int pool_model(Query *q, const VmafModel *model, double *results)
{
    const int is_collection = model->output_count > 1;
    const int count = is_collection ? VMAF_STATISTICS : 1;
    Prediction p = { model, .first_output = is_collection };

    for (int i = 0; i < model->input_count; i++) {
        if (compat_feature_has_bad_value(&model->inputs[i].feature))
            return FOVEA_ERROR_INVALID;
        p.inputs[i] = compat_series_find(q->context->series, model->inputs[i].series);
        if (p.inputs[i])
            continue;
        if (!is_collection && compat_series_find(q->context->series, *model->outputs))
            return pool_series(q, *model->outputs, results); /* the caller has imported them */
        return FAIL(q->context->log, FOVEA_ERROR_INVALID,
                    "The model '%s' needs the feature '%s', which has not been measured",
                    model->source, model->inputs[i].series);
    }
    const SeriesEntry *entries = p.inputs[0] ? start(q, p.inputs[0], count) : NULL;

    for (size_t i = 0; entries && i < q->capacity; i++) {
        const int status =
            entries[i].index % q->step ? FOVEA_OK : predict(q, &p, entries[i].index, count);

        if (status < 0)
            return status;
    }
    return finish(q, *model->outputs, results, count);
}

/* Pools a model if one is given, and otherwise the series with that name. */
static int answer(Query q, const VmafModel *model, const char *name, double *results)
{
    if (!q.context || (!model && !name) || !results)
        return -EINVAL;
    pthread_mutex_lock(&q.context->lock);
    int status = compat_extraction_wait(q.context, q.low, q.high);

    if (status == FOVEA_OK)
        status = model ? pool_model(&q, model, results)
                       : pool_series(&q, compat_logged_name(name), results);
    free(q.values);
    return unlock_with(q.context, status);
}

static int answer_collection(Query q, const VmafModelCollection *collection,
                             VmafModelCollectionScore *score)
{
    double statistics[VMAF_STATISTICS] = { 0 };
    const int error =
        collection && score ? answer(q, &collection->members, NULL, statistics) : -EINVAL;

    if (error)
        return error;
    score->type = VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP;
    score->bootstrap.bagging_score = statistics[VMAF_BAGGING];
    score->bootstrap.stddev = statistics[VMAF_STDDEV];
    score->bootstrap.ci.p95.lo = statistics[VMAF_CI_LOW];
    score->bootstrap.ci.p95.hi = statistics[VMAF_CI_HIGH];
    return 0;
}

int vmaf_score_at_index(VmafContext *vmaf, VmafModel *model, double *score, unsigned index)
{
    return answer(at_index(vmaf, index), model, NULL, score);
}

int vmaf_score_at_index_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                         VmafModelCollectionScore *score, unsigned index)
{
    return answer_collection(at_index(vmaf, index), model_collection, score);
}

int vmaf_feature_score_at_index(VmafContext *vmaf, const char *feature_name, double *score,
                                unsigned index)
{
    return answer(at_index(vmaf, index), NULL, feature_name, score);
}

int vmaf_score_pooled(VmafContext *vmaf, VmafModel *model, enum VmafPoolingMethod pool_method,
                      double *score, unsigned index_low, unsigned index_high)
{
    return answer(pooled(vmaf, pool_method, index_low, index_high), model, NULL, score);
}

int vmaf_score_pooled_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                       enum VmafPoolingMethod pool_method,
                                       VmafModelCollectionScore *score, unsigned index_low,
                                       unsigned index_high)
{
    return answer_collection(pooled(vmaf, pool_method, index_low, index_high), model_collection,
                             score);
}

int vmaf_feature_score_pooled(VmafContext *vmaf, const char *feature_name,
                              enum VmafPoolingMethod pool_method, double *score, unsigned index_low,
                              unsigned index_high)
{
    return answer(pooled(vmaf, pool_method, index_low, index_high), NULL, feature_name, score);
}

static int import_score(VmafContext *c, const char *name, double value, unsigned index)
{
    Series *series = compat_series_get(&c->series, name, &c->arena);

    if (!series)
        return FAIL_MEMORY(c->log);
    const int status = series->is_measured ? compat_extraction_wait(c, index, index) : FOVEA_OK;

    if (status < 0)
        return status;
    if (!isnan(compat_series_value(series, index)))
        return FAIL(c->log, FOVEA_ERROR_INVALID, "Frame %u already has a value for '%s'", index,
                    name);
    return compat_series_add(series, index, value) < 0 ? FAIL_MEMORY(c->log) : FOVEA_OK;
}

int vmaf_import_feature_score(VmafContext *vmaf, const char *feature_name, double value,
                              unsigned index)
{
    if (!vmaf || !feature_name || isnan(value))
        return -EINVAL;
    pthread_mutex_lock(&vmaf->lock);
    return unlock_with(vmaf, import_score(vmaf, compat_logged_name(feature_name), value, index));
}
