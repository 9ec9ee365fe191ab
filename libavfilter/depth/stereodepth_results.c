/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stereodepth filter tells of each frame, and at the end. */
#include <inttypes.h>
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
    SERIES
};

#define MAX_OUTSIDE 0.15 /* of a frame's scene; a few probes are always found wrongly */
#define UNMEASURED  0.05 /* of a frame; noise alone matches less */
#define MIN_VALID   0.3  /* of a frame; sound pairs have about 0.8 */
#define MAX_OFFSET  1.0  /* rows; matching fails quickly from here */
#define MAX_ERROR   1.5

int ff_stereodepth_open_results(StereoDepthContext *s)
{
    static const char *const names[SERIES + 1] = { "min",      "max",           "mean",
                                                   "p1",       "p99",           "valid",
                                                   "near_pct", "far_pct",       "vertical_offset",
                                                   "swapped",  "vertical_error" };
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
    const FoveaRange range = s->output == FOVEA_STEREO_DEPTH
                                 ? fovea_stereo_depth_range(s->stereo, &s->rig)
                                 : m->disparity;
    const double values[SERIES] = {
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
    };

    if (m->valid < UNMEASURED && !m->is_blank)
        fovea_count_frame(&s->doubts.unmatched_frames, &s->doubts.unmatched_range, step->number);
    if (m->outside > MAX_OUTSIDE && m->swapped != 1)
        fovea_count_frame(&s->doubts.narrow_frames, &s->doubts.narrow_range, step->number);
    return ff_fovea_depth_add(&s->results, frame, step->number, step->time, values);
}

static void diagnose_doubts(StereoDepthContext *s)
{
    DepthResults *a = &s->results;
    const Doubts *d = &s->doubts;
    const double offset = ff_fovea_depth_pool(a, VERTICAL_OFFSET, FOVEA_POOL_MEDIAN);
    const double error = ff_fovea_depth_pool(a, VERTICAL_ERROR, FOVEA_POOL_MEDIAN);
    const double valid = ff_fovea_depth_pool(a, VALID, FOVEA_POOL_MEDIAN);

    if (ff_fovea_depth_pool(a, SWAPPED, FOVEA_POOL_MEAN) > 0.5)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_VIEWS_SWAPPED, 0, FOVEA_WHOLE_VIDEO, !s->swap);
    if (fabs(offset) > MAX_OFFSET)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_VERTICAL_OFFSET, 0, FOVEA_WHOLE_VIDEO, fabs(offset),
                 offset > 0 ? "lower" : "higher");
    else if (error > MAX_ERROR)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_VERTICAL_ERROR, 0, FOVEA_WHOLE_VIDEO, error);
    if (d->narrow_frames)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_SEARCH_TOO_NARROW, 0, d->narrow_range, d->narrow_frames,
                 a->rows, s->params.min_disparity,
                 s->params.min_disparity + s->params.disparities - 1);
    if (valid >= UNMEASURED && valid < MIN_VALID)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_FEW_MATCHES, 0, FOVEA_WHOLE_VIDEO, 100 * valid);
    if (d->unmatched_frames)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_NO_MATCHES, 0, d->unmatched_range, d->unmatched_frames,
                 a->rows);
    ff_fovea_diagnose_out_of_range(&a->diag, d->out_of_range_pixels, s->drawing.scale);
}

static void print_run(const StereoDepthContext *s)
{
    const FoveaStereoInfo *info = fovea_stereo_info(s->stereo);

    ff_fovea_log_run(&s->results.diag, 0, "Matched", s->results.rows, "pairs", info->backend,
                     info->device, info->cpu, info->threads);
    fovea_stereo_log_profile(s->stereo);
}

int ff_stereodepth_finish(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    DepthResults *a = &s->results;
    const FoveaPairingStats *stats = s->pairing.inputs ? s->pairing.inputs->stats : NULL;

    if (!a->rows && stats && stats->steps) {
        ff_fovea_log(&a->diag, 0, AV_LOG_ERROR,
                     "Nothing was matched: the views have no time in common. The left one starts "
                     "at %.3f s and the right at %.3f s",
                     stats->starts[FOVEA_REFERENCE], stats->starts[FOVEA_DISTORTED]);
        return AVERROR(EINVAL);
    }
    if (a->rows && stats) {
        if (s->layout == LAYOUT_PAIR) {
            ff_fovea_pairing_diagnose(&s->pairing, 0, 1, &a->diag);
            fovea_ledger_count_unmatched(a->ledger, stats->missing, stats->extra);
        }
        a->inputs[0].frames = stats->added[FOVEA_REFERENCE];
        a->inputs[1].frames = stats->added[FOVEA_DISTORTED];
        diagnose_doubts(s);
        print_run(s);
    }
    return ff_fovea_depth_finish(a);
}
