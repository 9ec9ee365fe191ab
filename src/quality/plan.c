#include "quality/plan.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/numeric.h"

typedef struct Planner {
    Plan *plan;
    const FoveaQualityParams *params;
    Arena *arena;
    const Log *log;
} Planner;

static MetricVariant default_variant(const Metric *metric)
{
    MetricVariant variant = { .with_costly = 0 };

    for (int i = 0; i < metric->option_count; i++)
        variant.options[i] = metric->options[i].fallback;
    return variant;
}

static int same_options(const MetricVariant *a, const MetricVariant *b)
{
    for (int i = 0; i < METRIC_MAX_OPTIONS; i++)
        if (a->options[i] != b->options[i])
            return 0;
    return 1;
}

/* Adds a variant, or merges it with one that has the same options, and says where it is. */
static int request(const Planner *p, const Metric *metric, const MetricVariant *variant,
                   FeatureSource *where)
{
    Plan *plan = p->plan;
    int m = 0, v = 0;

    while (m < plan->metric_count && plan->metrics[m].metric != metric)
        m++;
    if (m == plan->metric_count)
        plan->metrics[plan->metric_count++].metric = metric;

    MetricSetup *setup = &plan->metrics[m].setup;
    while (v < setup->variant_count && !same_options(&setup->variants[v], variant))
        v++;
    if (v == METRIC_MAX_VARIANTS)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                    "The models need %s with more than %d sets of options", metric->name,
                    METRIC_MAX_VARIANTS);
    if (v == setup->variant_count)
        setup->variants[setup->variant_count++] = *variant;
    setup->variants[v].with_costly |= variant->with_costly;
    where->metric = m;
    where->variant = v;
    return FOVEA_OK;
}

static const Metric *find_output(const char *name, int *index)
{
    for (int m = 0; m < METRIC_COUNT; m++) {
        for (*index = 0; *index < fovea_metrics[m]->output_count; ++*index) {
            const MetricOutput *output = &fovea_metrics[m]->outputs[*index];
            if (!strcmp(name, output->name) ||
                (output->long_name && !strcmp(name, output->long_name)))
                return fovea_metrics[m];
        }
    }
    return NULL;
}

/* Notes an option that the metric does not have in `unknown`, since libvmaf ignores it. */
static int set_option(const Planner *p, const Metric *metric, MetricVariant *variant,
                      const ModelOption *given, const char *source, const char **unknown)
{
    for (int i = 0; i < metric->option_count; i++) {
        const MetricOption *option = &metric->options[i];
        const double value = given->value;

        if (strcmp(option->name, given->name) != 0)
            continue;
        if (!(value >= option->min && value <= option->max) ||
            (option->type != OPTION_REAL && value != floor(value)))
            return FAIL(p->log, FOVEA_ERROR_MODEL,
                        "Broken model file '%s': %s must be a %snumber from %g to %g", source,
                        option->name, option->type == OPTION_REAL ? "" : "whole ", option->min,
                        option->max);
        variant->options[i] = value;
        return FOVEA_OK;
    }
    *unknown = given->name;
    return FOVEA_OK;
}

static int request_feature(const Planner *p, const ModelFeature *feature, const char *source,
                           FeatureSource *where, const char **unknown)
{
    const Metric *metric = find_output(feature->name, &where->output);

    if (!metric)
        return FAIL(p->log, FOVEA_ERROR_MODEL,
                    "The model '%s' needs the feature '%s', which Fovea does not compute", source,
                    feature->name);
    MetricVariant variant = default_variant(metric);
    variant.with_costly = metric->outputs[where->output].costly;
    for (int i = 0; i < feature->option_count; i++) {
        const int status = set_option(p, metric, &variant, &feature->options[i], source, unknown);
        if (status < 0)
            return status;
    }
    return request(p, metric, &variant, where);
}

static int request_model(const Planner *p, const char *source)
{
    Plan *plan = p->plan;
    const char *unknown = NULL;

    if (plan->model_count == FOVEA_MAX_MODELS)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED, "More than %d models", FOVEA_MAX_MODELS);
    PlannedModel *planned = &plan->models[plan->model_count];
    const Model *model = &planned->model;
    int status = fovea_model_load(&planned->model, source, p->arena, p->log);
    if (status < 0)
        return status;

    plan->model_sources[plan->model_count++] = fovea_arena_printf(p->arena, "%s", source);
    planned->sources = ARENA_NEW(p->arena, FeatureSource *, model->member_count);
    planned->inputs = ARENA_NEW(p->arena, int *, model->member_count);
    for (int m = 0; m < model->member_count && !p->arena->failed; m++) {
        const ModelMember *member = &model->members[m];

        planned->sources[m] = ARENA_NEW(p->arena, FeatureSource, member->feature_count);
        planned->inputs[m] = ARENA_NEW(p->arena, int, member->feature_count);
        for (int f = 0; f < member->feature_count && !p->arena->failed; f++) {
            status =
                request_feature(p, &member->features[f], source, &planned->sources[m][f], &unknown);
            if (status < 0)
                return status;
        }
    }
    if (unknown)
        plan->warnings[plan->warning_count++] = fovea_arena_printf(
            p->arena, "The model '%s' sets the unknown option '%s', which is ignored", source,
            unknown);
    return p->arena->failed ? FAIL_MEMORY(p->log) : FOVEA_OK;
}

static int request_models(const Planner *p)
{
    static const char *const fallback[] = { "vmaf_v0.6.1", NULL };
    const char *const *sources = p->params->models ? p->params->models : fallback;
    int status = FOVEA_OK;

    if (!*sources)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "The metric vmaf needs a model, and none is named");
    for (; *sources && status == FOVEA_OK; sources++)
        status = request_model(p, *sources);
    return status;
}

static int is_named(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && !strncasecmp(word, name, length);
}

/* Lists the metrics in the order named. VMAF is not a row of the table, so it is noted apart. */
static int parse_metrics(const Planner *p, const Metric **list, int *count, int *with_vmaf)
{
    for (const char *word = p->params->metrics ? p->params->metrics : "vmaf";; word++) {
        const size_t length = strcspn(word, "+");
        NameList known = { "vmaf" };
        int found = is_named(word, length, "vmaf");

        *with_vmaf |= found;
        for (int m = 0; m < METRIC_COUNT; m++) {
            fovea_name_list_add(&known, fovea_metrics[m]->name);
            if (!is_named(word, length, fovea_metrics[m]->name))
                continue;
            int place = 0;
            while (place < *count && list[place] != fovea_metrics[m])
                place++;
            list[place] = fovea_metrics[m];
            *count = MAX(*count, place + 1);
            found = 1;
        }
        if (!found)
            return FAIL(p->log, FOVEA_ERROR_INVALID,
                        "Unknown metric '%.*s'. The metrics, joined by '+', are: %s", (int)length,
                        word, known.text);
        word += length;
        if (!*word)
            return FOVEA_OK;
    }
}

/* The models' metrics come first, as in libvmaf's logs. */
static int request_all(const Planner *p)
{
    const Metric *list[METRIC_COUNT];
    int count = 0, with_vmaf = 0;
    int status = parse_metrics(p, list, &count, &with_vmaf);

    if (status == FOVEA_OK && with_vmaf)
        status = request_models(p);
    else if (status == FOVEA_OK && p->params->models)
        status =
            FAIL(p->log, FOVEA_ERROR_INVALID,
                 "A model is named, but vmaf is not among the metrics '%s'", p->params->metrics);
    for (int i = 0; i < count && status == FOVEA_OK; i++) {
        MetricVariant variant = default_variant(list[i]);
        FeatureSource where;

        variant.with_costly = 1;
        status = request(p, list[i], &variant, &where);
    }
    return status;
}

/* Names the strictest limit, so that meeting it is enough. */
static int check_size(const Planner *p)
{
    const Metric *strictest = p->plan->metrics[0].metric;

    for (int m = 1; m < p->plan->metric_count; m++)
        if (p->plan->metrics[m].metric->min_side > strictest->min_side)
            strictest = p->plan->metrics[m].metric;
    if (MIN(p->params->width, p->params->height) >= strictest->min_side)
        return FOVEA_OK;
    return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                "A picture of %dx%d is too small for %s%s, which needs at least %dx%d",
                p->params->width, p->params->height, p->plan->model_count ? "vmaf's " : "",
                strictest->name, strictest->min_side, strictest->min_side);
}

static int plan_metric(const Planner *p, PlannedMetric *planned)
{
    MetricSetup *setup = &planned->setup;

    setup->width = p->params->width;
    setup->height = p->params->height;
    setup->depth = p->params->depth;
    setup->renditions = p->params->renditions;
    setup->cpu = p->params->cpu;
    const int status = planned->metric->plan(setup, p->arena, p->log);

    planned->sums_offset = p->plan->sums_size;
    p->plan->sums_size += ALIGN_UP(setup->sums_size, FOVEA_ALIGNMENT);
    p->plan->reach = MAX(p->plan->reach, setup->reach);
    return status;
}

int fovea_plan_build(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    const Planner planner = { plan, params, arena, log };
    int status = request_all(&planner);

    if (status == FOVEA_OK)
        status = check_size(&planner);
    for (int m = 0; m < plan->metric_count && status == FOVEA_OK; m++)
        status = plan_metric(&planner, &plan->metrics[m]);
    if (status < 0)
        return status;

    locale_t locale = c_locale_enter();
    if (!locale)
        return FAIL_MEMORY(log);
    status = fovea_plan_series(plan, arena, log);
    c_locale_leave(locale);
    return status;
}
