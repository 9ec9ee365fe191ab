/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/plan.h"

#include "base/numeric.h"

typedef struct Planner {
    Plan *plan;
    const FoveaQualityParams *params;
    Arena *arena;
    const Log *log;
} Planner;

/* Returns a prefix for messages, since users may not know that a model is why a metric runs. */
static const char *owner_of(const Plan *plan, int metric)
{
    for (int i = 0; i < plan->model_count; i++)
        if (model_uses(plan, &plan->models[i], plan->metrics[metric].metric))
            return "vmaf's ";
    return "";
}

/* Names the strictest limit, so that meeting it is enough. */
static int check_size(const Planner *p)
{
    const FoveaQualityParams *params = p->params;
    int strictest = -1, min_width = 0, min_height = 0;

    for (int m = 0; m < p->plan->metric_count; m++) {
        const Metric *metric = p->plan->metrics[m].metric;
        const int chroma = metric->reads & FOVEA_READS_CHROMA;
        const int width = metric->min_side << (chroma ? params->log2_chroma_width : 0);
        const int height = metric->min_side << (chroma ? params->log2_chroma_height : 0);

        if ((params->width < width || params->height < height) && width > min_width) {
            strictest = m;
            min_width = width;
            min_height = height;
        }
    }
    if (strictest < 0)
        return FOVEA_OK;
    return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                "A picture of %dx%d is too small for %s%s, which needs at least %dx%d",
                params->width, params->height, owner_of(p->plan, strictest),
                p->plan->metrics[strictest].metric->name, min_width, min_height);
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
    setup->may_skip = !p->params->disable_skipping;
    setup->diagnostics = plan->diagnostics;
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
    return FOVEA_OK;
}

static int build(Planner *p)
{
    if (fovea_diagnostics_open(&p->plan->diagnostics, NULL) < 0)
        return FAIL_MEMORY(p->log);
    int status = fovea_plan_requests(p->plan, p->params, p->arena, p->log);

    if (status < 0 || (status = check_size(p)) < 0)
        return status;
    for (int m = 0; m < p->plan->metric_count; m++)
        if ((status = plan_metric(p, m)) < 0)
            return status;
    if (fovea_diagnostics_status(p->plan->diagnostics) < 0)
        return FAIL_MEMORY(p->log);
    return fovea_plan_series(p->plan, p->arena, p->log);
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
