/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/plan.h"

#include "base/numeric.h"
#include "image/hdr/ictcp.h"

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

        if (p->plan->metrics[m].pass == PASS_PUSHED &&
            (params->width < width || params->height < height) && width > min_width) {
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

/* The shorter side becomes the display's, and the longer the nearest even number in proportion. */
FoveaPicture fovea_display_format(int width, int height, int display)
{
    const int shorter = MIN(width, height), longer = MAX(width, height);
    const int side = shorter == display ? longer : (longer * display + shorter) / (2 * shorter) * 2;

    return width < height ? fovea_ictcp_picture(display, side) : fovea_ictcp_picture(side, display);
}

static int plan_ictcp_pass(const Planner *p)
{
    FoveaQualityParams *to = &p->plan->passes[PASS_ICTCP].params;
    const int width = p->params->width, height = p->params->height, display = p->plan->display;
    const FoveaPicture format = fovea_display_format(width, height, display);

    if (MAX(format.width, format.height) > MODEL_MAX_ASPECT * display)
        return FAIL(p->log, FOVEA_ERROR_UNSUPPORTED,
                    "A picture of %dx%d is too narrow for an HDR model, which takes at most %d:1",
                    width, height, MODEL_MAX_ASPECT);
    to->width = format.width;
    to->height = format.height;
    to->depth = format.depth;
    to->layout = format.layout;
    to->log2_chroma_width = format.log2_chroma_width;
    to->log2_chroma_height = format.log2_chroma_height;
    FOVEA_DIAGNOSE(p->plan->diagnostics, FOVEA_DIAGNOSTIC_CONVERTED_TO_ICTCP, FOVEA_ALL_RENDITIONS,
                   FOVEA_WHOLE_VIDEO, to->width, to->height);
    return FOVEA_OK;
}

static int plan_metric(const Planner *p, int index)
{
    Plan *plan = p->plan;
    PlannedMetric *planned = &plan->metrics[index];
    PlannedPass *pass = &plan->passes[planned->pass];
    MetricSetup *setup = &planned->setup;

    setup->width = pass->params.width;
    setup->height = pass->params.height;
    setup->depth = pass->params.depth;
    setup->has_chroma = has_chroma(pass->params.layout);
    setup->log2_chroma_width = pass->params.log2_chroma_width;
    setup->log2_chroma_height = pass->params.log2_chroma_height;
    setup->renditions = pass->params.renditions;
    setup->frame_rate = pass->params.frame_rate;
    setup->transfer = pass->params.like_libvmaf ? 0 : pass->params.transfer;
    setup->cpu = pass->params.cpu;
    setup->may_skip = !pass->params.disable_skipping;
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
    plan->reach = MAX(plan->reach, frames_looked_back(setup));
    pass->metric_count++;
    pass->reach = MAX(pass->reach, frames_looked_back(setup));
    pass->reads |= setup->reads;
    pass->rings |= setup->rings;
    return FOVEA_OK;
}

static int build(Planner *p)
{
    int status = fovea_plan_requests(p->plan, p->params, p->arena, p->log);

    if (status < 0 || (status = check_size(p)) < 0)
        return status;
    for (int i = 0; i < PASSES; i++)
        p->plan->passes[i].params = *p->params;
    if (p->plan->display && (status = plan_ictcp_pass(p)) < 0)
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
