#include "quality/plan.h"

#include <string.h>

#include "base/numeric.h"
#include "quality/options.h"

typedef struct Planner {
    Plan *plan;
    const FoveaQualityParams *params;
    Arena *arena;
    const Log *log;
    UserOptions user;
} Planner;

static int same_options(const MetricVariant *a, const MetricVariant *b)
{
    for (int i = 0; i < METRIC_MAX_OPTIONS; i++)
        if (a->options[i] != b->options[i])
            return 0;
    return 1;
}

/* Adds a variant, or merges it with one that has the same options, and says where it is. */
static int request(const Planner *p, const Metric *metric, MetricVariant *variant,
                   FeatureSource *where)
{
    Plan *plan = p->plan;
    int m = 0, v = 0;

    fovea_options_override(&p->user, metric, variant);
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
    setup->variants[v].is_named |= variant->is_named;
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

static int request_feature(const Planner *p, const ModelFeature *feature, const char *source,
                           FeatureSource *where, const char **unknown)
{
    const Metric *metric = find_output(feature->name, &where->output);

    if (!metric)
        return FAIL(p->log, FOVEA_ERROR_MODEL,
                    "The model '%s' needs the feature '%s', which Fovea does not compute", source,
                    feature->name);
    MetricVariant variant = fovea_options_default(metric);
    variant.with_costly = metric->outputs[where->output].costly;
    const int status = fovea_options_of_feature(&variant, metric, feature, source, unknown, p->log);
    return status < 0 ? status : request(p, metric, &variant, where);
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

/* Lists the metrics in the order named. VMAF is not a row of the table, so it is noted apart. */
static int parse_metrics(const char *text, const Metric **list, int *count, int *with_vmaf,
                         const Log *log)
{
    for (const char *word = text ? text : "vmaf";; word++) {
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
            return FAIL(log, FOVEA_ERROR_INVALID,
                        "Unknown metric '%.*s'. The metrics, joined by '+', are: %s", (int)length,
                        word, known.text);
        word += length;
        if (!*word)
            return FOVEA_OK;
    }
}

int fovea_metrics_read(const char *metrics)
{
    const Metric *list[METRIC_COUNT];
    int count = 0, with_vmaf = 0;

    /* A list with a fault is refused when a context is opened. */
    const int status = parse_metrics(metrics, list, &count, &with_vmaf, &(Log){ NULL, NULL });
    int reads = with_vmaf || status < 0 ? FOVEA_READS_LUMA : 0;
    while (count--)
        reads |= list[count]->reads;
    return reads;
}

/* The models' metrics come first, as in libvmaf's logs. */
static int request_all(const Planner *p)
{
    const Metric *list[METRIC_COUNT];
    int count = 0, with_vmaf = 0;
    int status = parse_metrics(p->params->metrics, list, &count, &with_vmaf, p->log);

    if (status == FOVEA_OK && with_vmaf)
        status = request_models(p);
    else if (status == FOVEA_OK && p->params->models)
        status =
            FAIL(p->log, FOVEA_ERROR_INVALID,
                 "A model is named, but vmaf is not among the metrics '%s'", p->params->metrics);
    for (int i = 0; i < count && status == FOVEA_OK; i++) {
        MetricVariant variant = fovea_options_default(list[i]);
        FeatureSource where;

        variant.with_costly = variant.is_named = 1;
        status = request(p, list[i], &variant, &where);
    }
    return status;
}

static int check_user_options(const Planner *p)
{
    for (int m = 0; m < METRIC_COUNT; m++) {
        int used = 0;

        for (int i = 0; i < p->plan->metric_count; i++)
            used |= p->plan->metrics[i].metric == fovea_metrics[m];
        if (p->user.given[m] && !used)
            return FAIL(p->log, FOVEA_ERROR_INVALID,
                        "An option of %s is set, but neither the metrics nor the models use it",
                        fovea_metrics[m]->name);
    }
    return FOVEA_OK;
}

/* For messages: users may not know that a model is why a metric runs. */
static const char *owner_of(const Plan *plan, int metric)
{
    for (int i = 0; i < plan->model_count; i++)
        for (int f = 0; f < plan->models[i].model.members[0].feature_count; f++)
            if (plan->models[i].sources[0][f].metric == metric)
                return "vmaf's ";
    return "";
}

/* Names the strictest limit, so that meeting it is enough. */
static int check_size(const Planner *p)
{
    const FoveaQualityParams *params = p->params;
    int strictest = -1, least_width = 0, least_height = 0;

    for (int m = 0; m < p->plan->metric_count; m++) {
        const Metric *metric = p->plan->metrics[m].metric;
        const int chroma = metric->reads & FOVEA_READS_CHROMA;
        const int width = metric->min_side << (chroma ? params->log2_chroma_width : 0);
        const int height = metric->min_side << (chroma ? params->log2_chroma_height : 0);

        if ((params->width < width || params->height < height) && width > least_width) {
            strictest = m;
            least_width = width;
            least_height = height;
        }
    }
    if (strictest < 0)
        return FOVEA_OK;
    return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                "A picture of %dx%d is too small for %s%s, which needs at least %dx%d",
                params->width, params->height, owner_of(p->plan, strictest),
                p->plan->metrics[strictest].metric->name, least_width, least_height);
}

static int plan_metric(const Planner *p, int index)
{
    Plan *plan = p->plan;
    PlannedMetric *planned = &plan->metrics[index];
    MetricSetup *setup = &planned->setup;

    setup->width = p->params->width;
    setup->height = p->params->height;
    setup->depth = p->params->depth;
    setup->has_chroma = has_chroma(p->params->layout);
    setup->log2_chroma_width = p->params->log2_chroma_width;
    setup->log2_chroma_height = p->params->log2_chroma_height;
    setup->renditions = p->params->renditions;
    setup->cpu = p->params->cpu;
    setup->reads = setup->rings = planned->metric->reads;
    const int status = planned->metric->plan(setup, p->arena, p->log);
    if (status < 0)
        return status;
    if (setup->reads & FOVEA_READS_CHROMA && !setup->has_chroma)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                    "A gray picture cannot be scored by %s%s, which needs chroma",
                    owner_of(plan, index), planned->metric->name);

    planned->sums_offset = plan->sums_size;
    plan->sums_size += ALIGN_UP(setup->sums_size, FOVEA_ALIGNMENT);
    plan->reach = MAX(plan->reach, setup->reach);
    plan->reads |= setup->reads;
    plan->rings |= setup->rings;
    if (setup->warning)
        plan->warnings[plan->warning_count++] = setup->warning;
    return FOVEA_OK;
}

static int build(Planner *p)
{
    int status = fovea_options_parse(&p->user, p->params->metric_options, p->arena, p->log);

    p->plan->settings = p->user.settings;
    p->plan->setting_count = p->user.setting_count;
    if (status == FOVEA_OK)
        status = request_all(p);
    if (status == FOVEA_OK)
        status = check_user_options(p);
    if (status == FOVEA_OK)
        status = check_size(p);
    for (int m = 0; m < p->plan->metric_count && status == FOVEA_OK; m++)
        status = plan_metric(p, m);
    return status < 0 ? status : fovea_plan_series(p->plan, p->arena, p->log);
}

int fovea_plan_build(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    const int status =
        build(&(Planner){ .plan = plan, .params = params, .arena = arena, .log = log });
    c_locale_leave(locale);
    return status;
}
