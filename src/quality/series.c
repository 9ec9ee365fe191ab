/* The series of a plan: libvmaf's names in libvmaf's order, and each frame's values. */
#include <string.h>

#include "metrics/vmaf/vmaf.h"
#include "quality/plan.h"

/* Each option that is not at its default adds a piece, whether or not it affects this output. */
static const char *output_name(const Metric *metric, const MetricVariant *variant, int output,
                               Arena *arena)
{
    const char *name = metric->outputs[output].name;

    for (int i = 0; name && i < metric->option_count; i++) {
        const MetricOption *option = &metric->options[i];
        const double value = variant->options[i];

        if (!option->suffix || value == option->fallback)
            continue;
        name = option->type == OPTION_FLAG
                   ? fovea_arena_printf(arena, "%s_%s", name, option->suffix)
                   : fovea_arena_printf(arena, "%s_%s_%g", name, option->suffix, value);
    }
    return name;
}

static int add_series(Plan *plan, const char *name)
{
    plan->series[plan->series_count] = name;
    return plan->series_count++;
}

static void add_metric_series(Plan *plan, int late, Arena *arena)
{
    for (int v = 0; v < METRIC_MAX_VARIANTS; v++) {
        for (int m = 0; m < plan->metric_count; m++) {
            PlannedMetric *planned = &plan->metrics[m];
            const MetricVariant *variant = &planned->setup.variants[v];

            for (int o = 0; v < planned->setup.variant_count && o < planned->metric->output_count;
                 o++) {
                const MetricOutput *output = &planned->metric->outputs[o];
                if (output->late != late)
                    continue;
                planned->series[v][o] =
                    output->costly && !variant->with_costly
                        ? -1
                        : add_series(plan, output_name(planned->metric, variant, o, arena));
            }
        }
    }
}

static void link_inputs(const Plan *plan, PlannedModel *planned)
{
    for (int m = 0; m < planned->model.member_count; m++) {
        for (int f = 0; f < planned->model.members[m].feature_count; f++) {
            const FeatureSource source = planned->sources[m][f];
            planned->inputs[m][f] =
                plan->metrics[source.metric].series[source.variant][source.output];
        }
    }
}

static void add_model_series(Plan *plan, Arena *arena)
{
    for (int i = 0; i < plan->model_count; i++)
        plan->model_series[i] = add_series(plan, i ? plan->models[i].model.name : "vmaf");

    for (int i = 0; i < plan->model_count; i++) {
        PlannedModel *planned = &plan->models[i];
        const char *name = plan->series[plan->model_series[i]];

        planned->extra_series = plan->series_count;
        for (int o = 1; o < fovea_vmaf_output_count(&planned->model); o++)
            add_series(plan, fovea_vmaf_output_name(&planned->model, name, o, arena));
        link_inputs(plan, planned);
    }
}

int fovea_plan_series(Plan *plan, Arena *arena, const Log *log)
{
    int most = METRIC_COUNT * METRIC_MAX_VARIANTS * METRIC_MAX_OUTPUTS;

    for (int i = 0; i < plan->model_count; i++)
        most += fovea_vmaf_output_count(&plan->models[i].model);
    plan->series = ARENA_NEW(arena, const char *, most);
    if (!plan->series)
        return FAIL_MEMORY(log);

    add_metric_series(plan, 0, arena);
    add_metric_series(plan, 1, arena);
    add_model_series(plan, arena);
    if (arena->failed)
        return FAIL_MEMORY(log);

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
                         double *values)
{
    const MetricSetup *setup = &planned->setup;
    const void *window[2 * METRIC_MAX_REACH + 1] = { NULL };
    const void **own = window + METRIC_MAX_REACH;

    for (int i = -setup->reach; i <= setup->reach; i++)
        own[i] = sums[i] ? sums[i] + planned->sums_offset : NULL;
    for (int v = 0; v < setup->variant_count; v++) {
        double outputs[METRIC_MAX_OUTPUTS];

        planned->metric->score(setup, own, rendition, v, outputs);
        for (int o = 0; o < planned->metric->output_count; o++)
            if (planned->series[v][o] >= 0)
                values[planned->series[v][o]] = outputs[o];
    }
}

void fovea_plan_score(const Plan *plan, const char *const *sums, int rendition, double *values)
{
    for (int m = 0; m < plan->metric_count; m++)
        score_metric(&plan->metrics[m], sums, rendition, values);

    for (int i = 0; i < plan->model_count; i++) {
        const PlannedModel *planned = &plan->models[i];
        double outputs[MODEL_MAX_MEMBERS + VMAF_STATISTICS];

        fovea_vmaf_score(&planned->model, values, planned->inputs, outputs);
        values[plan->model_series[i]] = outputs[0];
        memcpy(values + planned->extra_series, outputs + 1,
               (fovea_vmaf_output_count(&planned->model) - 1) * sizeof(*values));
    }
}
