/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the requested metrics and models into variants: a metric with one set of options. */
#include <stdio.h>
#include <string.h>

#include "base/abi.h"
#include "base/text.h"
#include "image/color.h"
#include "metrics/vmaf/vmaf.h"
#include "quality/options.h"
#include "quality/plan.h"

typedef struct Planner {
    Plan *plan;
    const FoveaQualityParams *params;
    Arena *arena;
    const Log *log;
    UserOptions user;
    /* The current request: */
    FoveaQualityRequest request;
    UserOptions request_options;
} Planner;

static int same_options(const MetricVariant *a, const MetricVariant *b)
{
    for (int i = 0; i < METRIC_MAX_OPTIONS; i++)
        if (a->options[i] != b->options[i])
            return 0;
    return 1;
}

static int is_map_metric(const Planner *p, const Metric *metric)
{
    return p->params->map && !strcasecmp(p->params->map, metric->name);
}

/* Adds a variant, or merges it with one that has the same options. Stores its index in `where`. */
static int request(const Planner *p, const Metric *metric, PassIndex pass, MetricVariant *variant,
                   FeatureSource *where)
{
    Plan *plan = p->plan;
    int m = 0, v = 0;

    fovea_options_override(&p->user, metric, variant);
    fovea_options_override(&p->request_options, metric, variant);
    while (m < plan->metric_count &&
           (plan->metrics[m].metric != metric || plan->metrics[m].pass != pass))
        m++;
    if (m == PLAN_MAX_METRICS)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED, "More than %d metrics", PLAN_MAX_METRICS);
    plan->metric_count = MAX(plan->metric_count, m + 1);
    plan->metrics[m].metric = metric;
    plan->metrics[m].pass = pass;

    MetricSetup *setup = &plan->metrics[m].setup;
    while (v < setup->variant_count && !same_options(&setup->variants[v], variant))
        v++;
    if (v == METRIC_MAX_VARIANTS)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                    "The models need %s with more than %d sets of options", metric->name,
                    METRIC_MAX_VARIANTS);
    if (v == setup->variant_count) {
        variant->rank = p->params->like_libvmaf ? plan->variant_count : v;
        setup->variants[setup->variant_count++] = *variant;
        plan->variant_count++;
    }
    setup->variants[v].with_costly |= variant->with_costly;
    setup->variants[v].with_debug |= variant->with_debug;
    setup->variants[v].is_named |= variant->is_named;
    if (pass == PASS_PUSHED && p->request.draws_map && is_map_metric(p, metric))
        setup->variants[v].draws_map = 1;
    where->metric = m;
    where->variant = v;
    return FOVEA_OK;
}

const Metric *fovea_find_output(const char *name, int *output)
{
    for (int m = 0; m < METRIC_COUNT; m++) {
        for (*output = 0; *output < fovea_metrics[m]->output_count; ++*output) {
            const MetricOutput *o = &fovea_metrics[m]->outputs[*output];
            if (!strcmp(name, o->name) || (o->long_name && !strcmp(name, o->long_name)))
                return fovea_metrics[m];
        }
    }
    return NULL;
}

/* Some metrics need RGB, and these two need more of the earlier frames than is converted and kept.
 */
static int takes_ictcp(const Metric *metric)
{
    return !(metric->reads & FOVEA_READS_COLOR) &&
           metric != fovea_metrics[METRIC_INDEX_float_motion] &&
           metric != fovea_metrics[METRIC_INDEX_speed_temporal];
}

int fovea_resolve_feature(VariantRequest *request, int *output, const ModelFeature *feature,
                          const char *source, const char **ignored, const Log *log)
{
    const Metric *metric = request->metric = fovea_find_output(feature->name, output);

    if (!metric)
        return FAIL(log, FOVEA_ERROR_MODEL,
                    "The model '%s' needs the feature '%s', which Fovea does not compute", source,
                    feature->name);
    request->variant = fovea_options_default(metric);
    request->variant.with_costly = metric->outputs[*output].costly;
    request->variant.with_debug |= metric->outputs[*output].is_debug;
    const int status =
        fovea_options_of_feature(&request->variant, metric, feature, source, ignored, log);
    if (status < 0)
        return status;
    if (request->display && !takes_ictcp(metric))
        return FAIL(log, FOVEA_ERROR_MODEL,
                    "Cannot score with the model '%s': %s does not take ICtCp", source,
                    metric->name);
    return FOVEA_OK;
}

static int request_resolved(const Planner *p, VariantRequest resolved, FeatureSource *where)
{
    resolved.variant.with_costly |= !!p->params->like_libvmaf;
    return request(p, resolved.metric, resolved.display ? PASS_ICTCP : PASS_PUSHED,
                   &resolved.variant, where);
}

static int request_feature(const Planner *p, const ModelFeature *feature, const char *source,
                           FeatureSource *where, const char **ignored)
{
    VariantRequest resolved = { .display = p->plan->display };
    const int status =
        fovea_resolve_feature(&resolved, &where->output, feature, source, ignored, p->log);

    return status < 0 ? status : request_resolved(p, resolved, where);
}

static int request_given(const Planner *p)
{
    int status = FOVEA_OK;

    for (int i = 0; i < p->plan->given_count && status == FOVEA_OK; i++) {
        p->plan->display = MAX(p->plan->display, p->plan->given[i].display);
        status = request_resolved(p, p->plan->given[i], &(FeatureSource){ 0 });
    }
    return status;
}

static void adjust_model(const Planner *p, PlannedModel *planned)
{
    if (p->request.name)
        planned->name = fovea_arena_printf(p->arena, "%s", p->request.name);
    for (int m = 0; m < planned->model.member_count; m++)
        fovea_model_adjust(&planned->model.members[m], p->request.enable_transform,
                           p->request.disable_clip);
}

static void warn_of_unused_options(const Planner *p, const PlannedModel *planned)
{
    for (int m = 0; m < METRIC_COUNT; m++) {
        if (p->request_options.given[m] && !model_uses(p->plan, planned, fovea_metrics[m])) {
            FOVEA_DIAGNOSE(p->plan->diagnostics, FOVEA_DIAGNOSTIC_MODEL_OPTIONS_UNUSED,
                           FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, p->request.model,
                           fovea_metrics[m]->name);
            return;
        }
    }
}

/* Resolves "default" and "auto". Only the usual default goes without saying. */
static const char *choose_model(const Planner *p)
{
    const FoveaQualityParams *params = p->params;
    const ModelVideo video = { params->transfer, params->width, params->height,
                               params->frame_rate };
    const char *chosen = fovea_model_choose(p->request.model, &video);
    const char *kind = video.transfer == TRANSFER_PQ    ? "HDR (PQ)"
                       : video.transfer == TRANSFER_HLG ? "HDR (HLG)"
                                                        : "SDR";
    char text[96];

    if (!chosen)
        return p->request.model;
    p->plan->has_chosen_model = 1;
    if (strcasecmp(p->request.model, "auto") != 0)
        snprintf(text, sizeof(text), "%s", is_hdr_transfer(video.transfer) ? kind : "");
    else if (video.frame_rate > 0)
        snprintf(text, sizeof(text), "%s, %dx%d at %.4g fps", kind, video.width, video.height,
                 video.frame_rate);
    else
        snprintf(text, sizeof(text), "%s, %dx%d at an unknown frame rate", kind, video.width,
                 video.height);
    if (*text)
        FOVEA_DIAGNOSE(p->plan->diagnostics, FOVEA_DIAGNOSTIC_MODEL_CHOSEN, FOVEA_ALL_RENDITIONS,
                       FOVEA_WHOLE_VIDEO, chosen, text);
    return chosen;
}

/* As in libvmaf. The features of such models would have the same names and different values. */
static int check_display(const Planner *p, const Model *model, const char *source)
{
    if (p->plan->model_count && model->members->display != p->plan->display)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                    "The models '%s' and '%s' cannot share a run, since %s",
                    p->plan->model_sources[0], source,
                    model->members->display && p->plan->display
                        ? "they scale the pictures to different sizes"
                        : "only one of them is for HDR");
    p->plan->display = model->members->display;
    return FOVEA_OK;
}

static int request_model(const Planner *p)
{
    Plan *plan = p->plan;
    const char *source = choose_model(p);
    const char *ignored = NULL;

    if (plan->model_count == FOVEA_MAX_MODELS)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED, "More than %d models", FOVEA_MAX_MODELS);
    PlannedModel *planned = &plan->models[plan->model_count];
    const Model *model = &planned->model;
    int status = fovea_model_load(&planned->model, source, p->arena, p->log);
    if (status < 0 || (status = check_display(p, model, source)) < 0)
        return status;

    adjust_model(p, planned);
    plan->model_sources[plan->model_count++] = fovea_arena_printf(p->arena, "%s", source);
    planned->sources = ARENA_NEW(p->arena, FeatureSource *, model->member_count);
    planned->inputs = ARENA_NEW(p->arena, int *, model->member_count);
    for (int m = 0; m < model->member_count && !p->arena->failed; m++) {
        const ModelMember *member = &model->members[m];

        planned->sources[m] = ARENA_NEW(p->arena, FeatureSource, member->feature_count);
        planned->inputs[m] = ARENA_NEW(p->arena, int, member->feature_count);
        for (int f = 0; f < member->feature_count && !p->arena->failed; f++) {
            status =
                request_feature(p, &member->features[f], source, &planned->sources[m][f], &ignored);
            if (status < 0)
                return status;
        }
    }
    if (!p->arena->failed)
        warn_of_unused_options(p, planned);
    if (ignored)
        FOVEA_DIAGNOSE(plan->diagnostics, FOVEA_DIAGNOSTIC_MODEL_OPTION_UNKNOWN,
                       FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, source, ignored);
    return p->arena->failed ? FAIL_MEMORY(p->log) : FOVEA_OK;
}

static int request_models(Planner *p)
{
    static const char *const fallback[] = { "default", NULL };
    const char *const *sources = p->params->models ? p->params->models : fallback;

    if (!*sources)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "The metric vmaf needs a model, and none is named");
    for (; *sources; sources++) {
        p->request.model = *sources;
        const int status = request_model(p);

        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

/* Lists the metrics in the order given. VMAF is not in fovea_metrics[], so it has a flag. */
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

    /* An invalid list counts as luma here. fovea_quality_open() rejects it. */
    const int status = parse_metrics(metrics, list, &count, &with_vmaf, &(Log){ NULL, NULL });
    int reads = with_vmaf || status < 0 ? FOVEA_READS_LUMA : 0;
    while (count--)
        reads |= list[count]->reads;
    return reads;
}

static int request_metric(const Planner *p, const Metric *metric)
{
    MetricVariant variant = fovea_options_default(metric);
    FeatureSource where;

    variant.with_costly = variant.is_named = 1;
    return request(p, metric, PASS_PUSHED, &variant, &where);
}

/* The models' metrics come first, as in libvmaf's logs. */
static int request_by_names(Planner *p, const char *metrics, const char *const *models)
{
    const Metric *list[METRIC_COUNT];
    int count = 0, with_vmaf = 0;
    int status = parse_metrics(metrics, list, &count, &with_vmaf, p->log);

    if (status < 0)
        return status;
    if (!with_vmaf && models)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "A model is named, but vmaf is not among the metrics '%s'", metrics);
    if (with_vmaf && (status = request_models(p)) < 0)
        return status;
    for (int i = 0; i < count; i++)
        if ((status = request_metric(p, list[i])) < 0)
            return status;
    return FOVEA_OK;
}

static int request_each(Planner *p, const FoveaQualityRequest *const *requests)
{
    const FoveaQualityRequest *request = &p->request;

    if (!*requests || p->params->metrics || p->params->models)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "A list of requests needs an entry, and excludes metrics and models");
    for (; *requests; requests++) {
        if (!IMPORT_STRUCT(FoveaQualityRequest, &p->request, *requests, draws_map) ||
            !request->model == !request->metric)
            return FAIL(p->log, FOVEA_ERROR_INVALID,
                        "A request needs its struct_size, and either a model or a metric");
        p->request_options = (UserOptions){ .setting_count = 0 };
        int status =
            fovea_options_parse(&p->request_options, request->metric_options, p->arena, p->log);

        if (status < 0)
            return status;
        status = request->model ? request_model(p) : request_by_names(p, request->metric, NULL);
        if (status < 0)
            return status;
    }
    p->request_options = (UserOptions){ .setting_count = 0 };
    return FOVEA_OK;
}

static MetricSetup *setup_of(Plan *plan, const Metric *metric, PassIndex pass)
{
    for (int m = 0; m < plan->metric_count; m++)
        if (plan->metrics[m].metric == metric && plan->metrics[m].pass == pass)
            return &plan->metrics[m].setup;
    return NULL;
}

/* Chooses the one variant that draws the map: the first with `draws_map`, or else the first. */
static int request_map(const Planner *p)
{
    NameList known = { "" };

    for (int m = 0; m < METRIC_COUNT; m++) {
        const Metric *metric = fovea_metrics[m];

        if (!metric->has_map)
            continue;
        fovea_name_list_add(&known, metric->name);
        if (!is_map_metric(p, metric))
            continue;
        const int status =
            setup_of(p->plan, metric, PASS_PUSHED) ? FOVEA_OK : request_metric(p, metric);

        if (status < 0)
            return status;
        MetricSetup *setup = setup_of(p->plan, metric, PASS_PUSHED);
        int chosen = 0;

        for (int v = setup->variant_count - 1; v >= 0; v--) {
            chosen = setup->variants[v].draws_map ? v : chosen;
            setup->variants[v].draws_map = 0;
        }
        setup->variants[chosen].draws_map = 1;
        return FOVEA_OK;
    }
    return FAIL(p->log, FOVEA_ERROR_INVALID, "Unknown map '%s'. These metrics have one: %s",
                p->params->map, known.text);
}

static int check_user_options(const Planner *p)
{
    for (int m = 0; m < METRIC_COUNT; m++)
        if (p->user.given[m] && !setup_of(p->plan, fovea_metrics[m], PASS_PUSHED) &&
            !setup_of(p->plan, fovea_metrics[m], PASS_ICTCP))
            return FAIL(p->log, FOVEA_ERROR_INVALID,
                        "An option of %s is set, but neither the metrics nor the models use it",
                        fovea_metrics[m]->name);
    return FOVEA_OK;
}

static int collect(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    Planner p = { .plan = plan, .params = params, .arena = arena, .log = log };

    if (fovea_diagnostics_open(&plan->diagnostics, NULL) < 0)
        return FAIL_MEMORY(log);
    int status = fovea_options_parse(&p.user, params->metric_options, arena, log);

    if (status < 0)
        return status;
    plan->settings = p.user.settings;
    plan->setting_count = p.user.setting_count;
    status = plan->given        ? request_given(&p)
             : params->requests ? request_each(&p, params->requests)
                                : request_by_names(&p, params->metrics, params->models);
    if (status < 0)
        return status;
    if (params->map && (status = request_map(&p)) < 0)
        return status;
    return check_user_options(&p);
}

/* Keeps memory only for the metrics that are requested. */
int fovea_plan_requests(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    PlannedMetric requested[PLAN_MAX_METRICS] = { { .metric = NULL } };

    plan->metrics = requested;
    const int status = collect(plan, params, arena, log);

    plan->metrics = status < 0 ? NULL : ARENA_NEW(arena, PlannedMetric, plan->metric_count);
    if (!plan->metrics)
        return status < 0 ? status : FAIL_MEMORY(log);
    memcpy(plan->metrics, requested, plan->metric_count * sizeof(*requested));
    return FOVEA_OK;
}
