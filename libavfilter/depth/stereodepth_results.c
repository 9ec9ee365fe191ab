/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The per-frame values and the final warnings of the stereodepth filter. */
#include <math.h>

#include "depth_frames.h"
#include "stereodepth.h"

enum {
    MIN,
    MAX,
    MEAN,
    P1,
    P99,
    VALID,
    NEAR_PCT,
    FAR_PCT,
    VERTICAL_OFFSET,
    SWAPPED,
    VERTICAL_ERROR,
    ROLL,
    ZOOM,
    SEARCH_MIN,
    SEARCH_MAX,
    NB_SERIES
};

/* Thresholds for the warnings. The first two are fractions of a frame. */
#define NOISE_VALID 0.05 /* valid pixels; pure noise gives fewer */
#define MIN_VALID   0.3  /* valid pixels; good pairs have about 0.8 */
#define MAX_OFFSET  1.0  /* vertical offset in rows */
#define MAX_ERROR   1.5  /* vertical error in rows */

int ff_stereodepth_open_results(StereoDepthContext *s)
{
    static const char *const names[NB_SERIES + 1] = { "min",
                                                      "max",
                                                      "mean",
                                                      "p1",
                                                      "p99",
                                                      "valid",
                                                      "near_pct",
                                                      "far_pct",
                                                      "vertical_offset",
                                                      "swapped",
                                                      "vertical_error",
                                                      "roll",
                                                      "zoom",
                                                      "search_min",
                                                      "search_max" };
    const FoveaStereoInfo *info = fovea_stereo_info(s->stereo);
    FoveaLedgerParams params = { FOVEA_LEDGER_PARAMS_INIT,   .series = names,
                                 .lead_series = VALID,       .width = s->params.width,
                                 .height = s->params.height, .backend = info->backend,
                                 .device = info->device };

    return ff_fovea_depth_open(&s->results, &params);
}

int ff_stereodepth_record(StereoDepthContext *s, AVFrame *frame, const FoveaPairingStep *step,
                          const FoveaStereoMeasures *m)
{
    const FoveaRange range =
        s->output == FOVEA_STEREO_DEPTH ? fovea_stereo_depth_range(s->stereo, NULL) : m->disparity;
    const int last = m->min_disparity + m->disparities - 1;
    const double values[NB_SERIES] = {
        [MIN] = range.min,
        [MAX] = range.max,
        [MEAN] = range.mean,
        [P1] = range.p1,
        [P99] = range.p99,
        [VALID] = m->valid,
        [NEAR_PCT] = 100 * m->disparity.p99 / s->params.width,
        [FAR_PCT] = 100 * m->disparity.p1 / s->params.width,
        [VERTICAL_OFFSET] = m->vertical_offset,
        [SWAPPED] = m->swapped,
        [VERTICAL_ERROR] = m->vertical_error,
        [ROLL] = m->roll,
        [ZOOM] = m->zoom,
        [SEARCH_MIN] = m->valid > 0 ? (double)m->min_disparity : NAN,
        [SEARCH_MAX] = m->valid > 0 ? (double)last : NAN,
    };

    if (m->valid < NOISE_VALID && !m->is_blank)
        fovea_count_frame(&s->counts.unmatched_frames, &s->counts.unmatched_range, step->number);
    if (m->is_too_narrow && m->swapped != 1) {
        fovea_count_frame(&s->counts.narrow_frames, &s->counts.narrow_range, step->number);
        s->counts.narrow_min = m->min_disparity;
        s->counts.narrow_max = last;
    }
    return ff_fovea_depth_add(&s->results, frame, step->number, step->time, values);
}

static void diagnose_matching(StereoDepthContext *s)
{
    DepthResults *results = &s->results;
    const WarningCounts *counts = &s->counts;
    const double offset = ff_fovea_depth_pool(results, VERTICAL_OFFSET, FOVEA_POOL_MEDIAN);
    const double error = ff_fovea_depth_pool(results, VERTICAL_ERROR, FOVEA_POOL_MEDIAN);
    const double valid = ff_fovea_depth_pool(results, VALID, FOVEA_POOL_MEDIAN);
    const double swapped = ff_fovea_depth_pool(results, SWAPPED, FOVEA_POOL_MEAN);

    /* The pictures come first, since a filter that reorders the views leaves the side data. */
    if (isnan(swapped) ? s->ignores_tagged_order : swapped > 0.5)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_VIEWS_SWAPPED, 0, FOVEA_WHOLE_VIDEO, !s->swap);
    if (fabs(offset) > MAX_OFFSET)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_VERTICAL_OFFSET, 0, FOVEA_WHOLE_VIDEO,
                 fabs(offset), offset > 0 ? "lower" : "higher");
    else if (error > MAX_ERROR)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_VERTICAL_ERROR, 0, FOVEA_WHOLE_VIDEO, error);
    if (counts->narrow_frames)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_SEARCH_TOO_NARROW, 0, counts->narrow_range,
                 counts->narrow_frames, results->nb_frames, counts->narrow_min, counts->narrow_max);
    if (valid >= NOISE_VALID && valid < MIN_VALID)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_FEW_MATCHES, 0, FOVEA_WHOLE_VIDEO, 100 * valid);
    if (counts->unmatched_frames)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_NO_MATCHES, 0, counts->unmatched_range,
                 counts->unmatched_frames, results->nb_frames);
    ff_fovea_diagnose_out_of_range(&s->base.diag, counts->out_of_range_pixels, s->drawing.scale);
}

static void print_run(const StereoDepthContext *s)
{
    const FoveaStereoInfo *info = fovea_stereo_info(s->stereo);

    ff_fovea_log_run(&s->base.diag, 0, "Matched", s->results.nb_frames, "pairs", info->backend,
                     info->device, info->cpu, info->threads);
    fovea_stereo_log_profile(s->stereo);
}

int ff_stereodepth_finish(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    DepthResults *results = &s->results;
    const int ret = ff_fovea_depth_count_pairs(results, &s->pairing);

    if (ret < 0)
        return ret;
    if (results->nb_frames) {
        diagnose_matching(s);
        print_run(s);
    }
    return ff_fovea_depth_finish(results);
}
