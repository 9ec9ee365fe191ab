/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The series of a plan: libvmaf's names in libvmaf's order, and each frame's values. */
#include <math.h>
#include <string.h>

#include "metrics/vmaf/vmaf.h"
#include "quality/plan.h"

/* Each option with a non-default value adds a suffix, whether or not it affects this output. */
const char *fovea_series_name(const Metric *metric, const MetricVariant *variant, int output,
                              Arena *arena)
{
    const char *name = metric->outputs[output].name;

    for (int i = 0; name && i < metric->option_count; i++) {
        const MetricOption *option = &metric->options[i];
        const double value = variant->options[i];

        if (!option->suffix || value == option->fallback)
            continue;
        if (option->type == OPTION_FLAG)
            name = fovea_arena_printf(arena, "%s_%s", name, option->suffix);
        else if (option->type == OPTION_KEYWORD)
            name = fovea_arena_printf(arena, "%s_%s_%s", name, option->suffix,
                                      option->keywords[(int)value]);
        else
            name = fovea_arena_printf(arena, "%s_%s_%g", name, option->suffix, value);
    }
    return name;
}

static int add_series(Plan *plan, const char *name)
{
    plan->series[plan->series_count] = name;
    return plan->series_count++;
}

/* Returns the index of the output's series or aggregate, or -1 if it is omitted. */
static int add_output(Plan *plan, FeatureSource source, Arena *arena)
{
    const Metric *metric = plan->metrics[source.metric].metric;
    const MetricVariant *variant = &plan->metrics[source.metric].setup.variants[source.variant];
    const MetricOutput *output = &metric->outputs[source.output];

    if ((output->costly && !variant->with_costly) || (output->is_debug && !variant->with_debug) ||
        variant->left_out >> source.output & 1)
        return -1;
    const char *name = output->is_bare && variant->is_named
                           ? output->name
                           : fovea_series_name(metric, variant, source.output, arena);
    if (!output->is_aggregate)
        return add_series(plan, name);
    plan->aggregates[plan->aggregate_count] = name;
    plan->aggregate_sources[plan->aggregate_count] = source;
    return plan->aggregate_count++;
}

static OutputTime output_time(const PlannedMetric *planned, int variant, int output)
{
    return planned->setup.variants[variant].is_immediate ? OUTPUT_AT_FIRST_FRAME
                                                         : planned->metric->outputs[output].time;
}

static void add_variant_series(Plan *plan, int metric, int variant, OutputTime time, Arena *arena)
{
    PlannedMetric *planned = &plan->metrics[metric];

    for (int o = 0; o < planned->metric->output_count; o++)
        if (output_time(planned, variant, o) == time)
            planned->series[variant][o] =
                add_output(plan, (FeatureSource){ metric, variant, o }, arena);
}

static void add_metric_series(Plan *plan, OutputTime time, Arena *arena)
{
    for (int rank = 0; rank < plan->variant_count; rank++)
        for (int m = 0; m < plan->metric_count; m++)
            for (int v = 0; v < plan->metrics[m].setup.variant_count; v++)
                if (plan->metrics[m].setup.variants[v].rank == rank)
                    add_variant_series(plan, m, v, time, arena);
}

static int link_inputs(Plan *plan, int model, const Log *log)
{
    PlannedModel *planned = &plan->models[model];

    for (int m = 0; m < planned->model.member_count; m++) {
        for (int f = 0; f < planned->model.members[m].feature_count; f++) {
            const FeatureSource source = planned->sources[m][f];
            const PlannedMetric *from = &plan->metrics[source.metric];

            planned->inputs[m][f] = from->series[source.variant][source.output];
            if (planned->inputs[m][f] < 0 || from->metric->outputs[source.output].is_aggregate)
                return FAIL(
                    log, FOVEA_ERROR_MODEL,
                    "The model '%s' needs the feature '%s', which %s does not give for each "
                    "frame with these options and pictures",
                    plan->model_sources[model], planned->model.members[m].features[f].name,
                    from->metric->name);
        }
    }
    return FOVEA_OK;
}

static void add_model_series(Plan *plan, Arena *arena)
{
    const char *default_name = "vmaf";

    for (int i = 0; i < plan->model_count; i++)
        if (default_name && plan->models[i].name && !strcmp(plan->models[i].name, default_name))
            default_name = NULL;
    for (int i = 0; i < plan->model_count; i++) {
        const char *name = plan->models[i].name;

        if (!name) {
            name = default_name ? default_name : plan->models[i].model.name;
            default_name = NULL;
        }
        plan->model_series[i] = add_series(plan, name);
    }

    for (int i = 0; i < plan->model_count; i++) {
        PlannedModel *planned = &plan->models[i];
        const char *name = plan->series[plan->model_series[i]];

        planned->extra_series = plan->series_count;
        for (int o = 1; o < fovea_vmaf_output_count(&planned->model); o++)
            add_series(plan, fovea_vmaf_output_name(&planned->model, name, o, arena));
    }
}

int fovea_plan_series(Plan *plan, Arena *arena, const Log *log)
{
    int capacity = plan->metric_count * METRIC_MAX_VARIANTS * METRIC_MAX_OUTPUTS;

    plan->aggregates = ARENA_NEW(arena, const char *, capacity);
    plan->aggregate_sources = ARENA_NEW(arena, FeatureSource, capacity);
    for (int i = 0; i < plan->model_count; i++)
        capacity += fovea_vmaf_output_count(&plan->models[i].model);
    plan->series = ARENA_NEW(arena, const char *, capacity);
    if (arena->failed)
        return FAIL_MEMORY(log);

    for (OutputTime time = OUTPUT_AT_FIRST_FRAME; time <= OUTPUT_AT_END; time++)
        add_metric_series(plan, time, arena);
    add_model_series(plan, arena);
    if (arena->failed)
        return FAIL_MEMORY(log);

    for (int i = 0; i < plan->model_count; i++) {
        const int status = link_inputs(plan, i, log);
        if (status < 0)
            return status;
    }
    for (int i = 0; i < plan->series_count; i++)
        for (int j = 0; j < i; j++)
            if (!strcmp(plan->series[i], plan->series[j]))
                return FAIL(log, FOVEA_ERROR_INVALID,
                            "Two series would be called '%s': name each model once, and give model "
                            "files different names",
                            plan->series[i]);
    return FOVEA_OK;
}

static void score_metric(const PlannedMetric *planned, const char *const *sums, int rendition,
                         double *values, double *totals)
{
    const MetricSetup *setup = &planned->setup;
    const void *window[METRIC_WINDOW] = { NULL };
    const void **metric_sums = window + METRIC_LOOK_BACK;

    for (int i = -2 * setup->reach; i <= setup->reach; i++)
        metric_sums[i] = sums[i] ? sums[i] + planned->sums_offset : NULL;
    for (int v = 0; v < setup->variant_count; v++) {
        double outputs[METRIC_MAX_OUTPUTS];

        planned->metric->score(setup, metric_sums, rendition, v, outputs);
        for (int o = 0; o < planned->metric->output_count; o++) {
            const int index = planned->series[v][o];

            if (index >= 0 && !planned->metric->outputs[o].is_aggregate)
                values[index] = outputs[o];
            else if (index >= 0 && totals)
                totals[index] += outputs[o];
        }
    }
}

void fovea_plan_score(const Plan *plan, const char *const *sums, int rendition, double *values,
                      double *totals)
{
    for (int m = 0; m < plan->metric_count; m++)
        score_metric(&plan->metrics[m], sums, rendition, values, totals);

    for (int i = 0; i < plan->model_count; i++) {
        const PlannedModel *planned = &plan->models[i];
        double outputs[MODEL_MAX_MEMBERS + VMAF_STATISTICS];

        fovea_vmaf_score(&planned->model, values, planned->inputs, outputs);
        values[plan->model_series[i]] = outputs[0];
        memcpy(values + planned->extra_series, outputs + 1,
               (fovea_vmaf_output_count(&planned->model) - 1) * sizeof(*values));
    }
}

void fovea_plan_omit_unknown(const Plan *plan, int64_t earlier, int64_t later, double *values)
{
    const LookAhead unknown = earlier ? LOOKS_AHEAD_AFTER_FIRST_FRAME : LOOKS_AHEAD_ALWAYS;

    for (int m = 0; m < plan->metric_count; m++) {
        const PlannedMetric *planned = &plan->metrics[m];

        for (int v = 0; v < planned->setup.variant_count && later < planned->setup.reach; v++)
            for (int o = 0; o < planned->metric->output_count; o++)
                if (planned->metric->outputs[o].looks_ahead >= unknown &&
                    planned->series[v][o] >= 0)
                    values[planned->series[v][o]] = NAN;
    }
}
