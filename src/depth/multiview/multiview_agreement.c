/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Tells whether the views agree at all, without keeping their maps. Samples of a few solved views
 * wait to be confirmed by their neighbours' maps, until those of one view have been.
 */
#include "depth/multiview/multiview.h"

static int all_neighbours(const FoveaMultiview *mv, int view)
{
    return (1 << mv->views[view].plan.neighbour_count) - 1;
}

static void sample_view(MvSampledView *s, const FoveaMultiview *mv, int view,
                        const FoveaDepthMap *map)
{
    const int pixels = mv->views[view].plan.camera.width * mv->views[view].plan.camera.height;
    int valid = 0;

    *s = (MvSampledView){ .view = view };
    for (int at = 0; at < pixels; at++)
        valid += is_measured(map, at);
    for (int at = 0, seen = 0; at < pixels; at++) {
        if (is_measured(map, at) && (int64_t)seen++ * MV_SAMPLES >= (int64_t)s->count * valid) {
            s->pixels[s->count] = at;
            s->depths[s->count++] = map->depth[at];
        }
    }
}

/* Returns the share of the samples that are confirmed so far. */
static double confirm_samples(MvSampledView *s, const FoveaMultiview *mv, int other,
                              const float *depths)
{
    const FoveaViewPlan *plan = &mv->views[s->view].plan;
    const FoveaCamera *camera = &mv->views[other].plan.camera;
    int confirmed = 0;

    for (int n = 0; n < plan->neighbour_count; n++) {
        if (plan->neighbours[n] != other || s->compared & 1 << n)
            continue;
        const MvNeighbours one = {
            1, &depths, { camera }, { fovea_mv_transfer(&plan->camera, camera) }
        };

        s->compared |= 1 << n;
        for (int i = 0; i < s->count; i++) {
            s->votes[i] += fovea_mv_confirms(&one, 0, s->pixels[i] % plan->camera.width,
                                             s->pixels[i] / plan->camera.width, s->depths[i]);
            confirmed += s->votes[i] >= votes_needed(plan);
        }
    }
    return (double)confirmed / s->count;
}

void fovea_mv_track_agreement(FoveaMultiview *mv, int view, const FoveaDepthMap *map)
{
    MvAgreement *a = &mv->agreement;
    MvSampledView *unused = NULL;

    for (MvSampledView *s = a->views; s < a->views + COUNT_OF(a->views); s++) {
        if (s->count)
            a->best_share = fmax(a->best_share, confirm_samples(s, mv, view, map->depth));
        if (s->count && s->compared == all_neighbours(mv, s->view)) {
            a->has_complete_view = 1;
            s->count = 0;
        }
        unused = s->count ? unused : s;
    }
    if (unused)
        sample_view(unused, mv, view, map);
}

int fovea_multiview_check_agreement(const FoveaMultiview *mv)
{
    if (mv->agreement.best_share >= FOVEA_MIN_CONFIRMED_SHARE || !mv->agreement.has_complete_view)
        return FOVEA_OK;
    return FAIL(
        &mv->log, FOVEA_ERROR_INVALID,
        "The views do not agree, so their maps are wrong: at most %.1f%% of a view's depths "
        "are confirmed. Check the depth range, the poses and their axes, and that these are "
        "the calibrated photographs",
        100 * mv->agreement.best_share);
}
