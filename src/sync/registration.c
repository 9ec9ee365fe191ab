/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the geometry, colour tags and deinterlacer from the first frames. Each needs a pair of
 * frames that show the same moment, but finding such a pair needs the geometry. So the search in
 * time (the matcher) and the search in space alternate, while the matcher's window widens.
 */
#include <math.h>
#include <stdlib.h>

#include "sync/context.h"

enum {
    MAX_MISSES = 2, /* neighbouring reference frames without a better fit that end a search */
    MAX_CLIMB = 24, /* the most frames that such a search may move */
    LATE_CHECKS = 10,
    MAX_CUTS = 6,         /* scene cuts in each video that are tried as the end of a leader */
    FRAMES_AFTER_CUT = 4, /* frames that must follow a cut, to confirm a match */
    SWEEP_PAIRS = 12,     /* evenly spaced frames of each video that a sweep tries */
    SWEEP_LEVEL = 4,      /* the window level of the first sweep; the widest gets another */
};

/* Thresholds for Geometry.error. */
#define CLOSE_FIT    0.06 /* a pan or zoom that is out of step seldom fits so well */
#define GOOD_FIT     0.3
#define POOR_FIT     0.6
#define CLEARLY_LESS 0.75

#define MAX_STRETCH 1.55 /* as from 720x576 to 16:9 with no aspect ratio */
#define SMALL_SHIFT 0.01 /* of a side. A larger one may be a pan that is out of step */

/* ---- Pictures ---- */

int fovea_load_picture(const FoveaPairing *p, FoveaSide side, void *frame, FoveaPicture *picture)
{
    *picture = (FoveaPicture){ FOVEA_PICTURE_INIT };
    return p->params.get_picture(p->params.opaque, side, frame, picture);
}

int fovea_load_pair(FoveaPairing *p, const int64_t *numbers, PicturePair *pair)
{
    *pair = (PicturePair){ .thumbnailer = &p->thumbnailer, .scratch = p->scratch };
    for (int side = 0; side < SIDES; side++) {
        const FoveaPairingFrame *given = &frame_of(p, side, numbers[side])->given;
        const int status = fovea_load_picture(p, side, given->frame, &pair->pictures[side]);

        if (status < 0)
            return status;
        pair->sample_aspect_ratios[side] = given->sample_aspect_ratio;
    }
    return FOVEA_OK;
}

Area fovea_common_area(const FoveaPairing *p, FoveaSide side, const FoveaPicture *picture)
{
    const FoveaRect area = p->registration.areas[side], first = p->registration.pictures[side];
    const double x = (double)picture->width / first.width,
                 y = (double)picture->height / first.height;

    return (Area){ area.x * x, area.y * y, area.width * x, area.height * y };
}

int fovea_make_thumbnail(FoveaPairing *p, FoveaSide side, int64_t number)
{
    QueuedFrame *frame = frame_of(p, side, number);
    FoveaPicture picture;
    const int status = fovea_load_picture(p, side, frame->given.frame, &picture);

    if (status < 0)
        return status;
    return fovea_frame_set_thumbnail(frame, &p->thumbnailer, p->scratch, &picture,
                                     fovea_common_area(p, side, &picture));
}

static int set_areas(FoveaPairing *p, const FoveaRect *areas)
{
    if (same_areas(areas, p->registration.areas))
        return FOVEA_OK;
    for (int side = 0; side < SIDES; side++) {
        p->registration.areas[side] = areas[side];
        for (int64_t number = 0; number < p->queues[side].end; number++) {
            const int status = fovea_make_thumbnail(p, side, number);

            if (status < 0)
                return status;
        }
    }
    return FOVEA_OK;
}

/* Geometry is measured only on frames of their videos' first sizes. */
static int can_measure(const FoveaPairing *p, const int64_t *numbers)
{
    for (int side = 0; side < SIDES; side++) {
        const QueuedFrame *frame = frame_of(p, side, numbers[side]);

        if (frame->variance < DETAILED_VARIANCE ||
            frame->given.width != p->registration.pictures[side].width ||
            frame->given.height != p->registration.pictures[side].height)
            return 0;
    }
    return 1;
}

/* ---- Geometry ---- */

static Geometry geometry_of(const FoveaRect *areas)
{
    return (Geometry){ { areas[0], areas[1] }, 1, 0 };
}

static int is_whole(const FoveaPairing *p, const Geometry *g)
{
    return same_areas(g->areas, p->registration.pictures);
}

/*
 * Returns the shift between the pictures as a fraction of a side. It is 0 unless both pictures
 * extend beyond the common area.
 */
static double shift_of(const FoveaPairing *p, const Geometry *g)
{
    const FoveaRect *whole = p->registration.pictures;
    double across = 1, down = 1;

    for (int side = 0; side < SIDES; side++) {
        across = MIN(across, 1 - (double)g->areas[side].width / whole[side].width);
        down = MIN(down, 1 - (double)g->areas[side].height / whole[side].height);
    }
    return MAX(across, down);
}

/* Returns the geometry's error, with a penalty for a crop and a larger one for a shift. */
static double cost_of(const FoveaPairing *p, const Geometry *g)
{
    return (g->error + 0.003) * (is_whole(p, g) ? 1 : (shift_of(p, g) > 0 ? 1.3 : 1.1));
}

/* Returns whether scaling alone explains the sizes, given that they are rounded to even numbers. */
static int has_same_shape(const FoveaPairing *p)
{
    const FoveaPairingFrame *a = &frame_of(p, FOVEA_DISTORTED, 0)->given,
                            *b = &frame_of(p, FOVEA_REFERENCE, 0)->given;
    const double ratio = a->width * a->sample_aspect_ratio / a->height /
                         (b->width * b->sample_aspect_ratio / b->height);

    if (a->width == b->width && a->height == b->height)
        return 1;
    return fabs(ratio - 1) < (a->width == b->width || a->height == b->height
                                  ? 1e-4
                                  : 1.01 / MIN(a->width, a->height));
}

static int refine_on(FoveaPairing *p, const int64_t *numbers, Geometry *g)
{
    PicturePair pair;
    const int status = fovea_load_pair(p, numbers, &pair);

    if (status < 0)
        return status;
    return fovea_geometry_refine(&pair, g);
}

/*
 * Tries nearby reference frames, since in a pan a frame that is early or late looks like a shift.
 */
static int try_neighbours(FoveaPairing *p, const Probe *probe, int64_t *numbers, Geometry *best)
{
    const int64_t start = numbers[FOVEA_REFERENCE];
    double min_cost = cost_of(p, best) / 1.1;

    for (int direction = -1; direction <= 1; direction += 2) {
        int64_t pair[SIDES] = { numbers[FOVEA_DISTORTED], start + direction };
        Geometry g = *best;

        for (int misses = 0;
             misses < MAX_MISSES && llabs(pair[1] - start) <= MAX_CLIMB && pair[1] >= 0 &&
             pair[1] < probe->ends[FOVEA_REFERENCE] && can_measure(p, pair);
             pair[1] += direction) {
            const int status = refine_on(p, pair, &g);

            if (status < 0)
                return status;
            misses = cost_of(p, &g) < min_cost ? 0 : misses + 1;
            if (misses)
                continue;
            min_cost = cost_of(p, &g);
            *best = g;
            numbers[FOVEA_REFERENCE] = pair[1];
        }
    }
    return FOVEA_OK;
}

/*
 * Rejects extreme stretches, since stripes and gradients fit at many scales. Accepts a large shift
 * only if it is precise, and after a full search in time, which alone can tell it from a pan.
 */
static int is_plausible(const FoveaPairing *p, const Geometry *g)
{
    const FoveaRect distorted = g->areas[FOVEA_DISTORTED], reference = g->areas[FOVEA_REFERENCE];
    const double stretch =
        (double)distorted.width * reference.height / ((double)distorted.height * reference.width);
    const double shown =
        stretch *
        frame_of(p, FOVEA_DISTORTED, p->queues[FOVEA_DISTORTED].end - 1)
            ->given.sample_aspect_ratio /
        frame_of(p, FOVEA_REFERENCE, p->queues[FOVEA_REFERENCE].end - 1)->given.sample_aspect_ratio;

    if (MIN(fabs(log(stretch)), fabs(log(shown))) > log(MAX_STRETCH))
        return 0;
    return shift_of(p, g) < SMALL_SHIFT ||
           (g->is_precise && g->error < GOOD_FIT && !p->matcher.reach && !p->matcher.is_fixed);
}

/*
 * Resets a geometry to the whole pictures unless it fits clearly better. A crop without scaling
 * only has to fit as well.
 */
static int confirm(FoveaPairing *p, const int64_t *numbers, Geometry *g)
{
    const FoveaRect *areas = g->areas;
    const int is_plain_crop = areas[0].width == areas[1].width &&
                              areas[0].height == areas[1].height && shift_of(p, g) == 0;
    Geometry whole = geometry_of(p->registration.pictures);
    PicturePair pair;
    int status = FOVEA_OK;

    if (is_whole(p, g))
        return FOVEA_OK;
    if ((status = fovea_load_pair(p, numbers, &pair)) < 0 ||
        (status = fovea_geometry_measure(&pair, &whole)) < 0)
        return status;
    whole.is_precise = g->is_precise;
    if (!is_plausible(p, g) || g->error > POOR_FIT ||
        g->error > whole.error * (is_plain_crop ? 1 : CLEARLY_LESS))
        *g = whole;
    return FOVEA_OK;
}

/* Fits the geometry to the probe's pair, starting from the current one. */
static int fit_probe(FoveaPairing *p, Probe *probe, Geometry *g)
{
    *g = geometry_of(p->registration.areas);
    if (probe->agreement == AGREEMENT_NONE || !can_measure(p, probe->pair))
        return FOVEA_OK;
    int status = refine_on(p, probe->pair, g);

    if (status < 0)
        return status;
    if (!is_whole(p, g) && !p->matcher.is_fixed &&
        (status = try_neighbours(p, probe, probe->pair, g)) < 0)
        return status;
    return confirm(p, probe->pair, g);
}

/* Looks for matches under another geometry, and takes it if they then fit better. */
static int try_geometry(FoveaPairing *p, const Geometry *guess, Probe *probe, Geometry *best)
{
    const Geometry before = geometry_of(p->registration.areas);
    Geometry g;
    Probe other;
    int status = FOVEA_OK;

    if (same_areas(guess->areas, before.areas))
        return FOVEA_OK;
    if ((status = set_areas(p, guess->areas)) < 0 ||
        (status = fovea_matcher_probe(&p->matcher, p->progress.level, &other)) < 0 ||
        (status = fit_probe(p, &other, &g)) < 0)
        return status;
    if (g.error > POOR_FIT || cost_of(p, &g) > cost_of(p, best))
        return set_areas(p, before.areas);
    *best = g;
    *probe = other;
    return FOVEA_OK;
}

static int search_pair(FoveaPairing *p, const int64_t *numbers, Probe *probe, Geometry *best)
{
    int64_t climbed[SIDES] = { numbers[0], numbers[1] };
    PicturePair pair;
    Geometry g;
    int status = FOVEA_OK;

    if ((best->error < CLOSE_FIT && best->is_precise) || !can_measure(p, numbers))
        return FOVEA_OK;
    if ((status = fovea_load_pair(p, numbers, &pair)) < 0 ||
        (status = fovea_geometry_search(&pair, &g)) < 0 || g.error > POOR_FIT)
        return status;
    if (!p->matcher.is_fixed && (status = try_neighbours(p, probe, climbed, &g)) < 0)
        return status;
    return try_geometry(p, &g, probe, best);
}

static int64_t first_detailed(const FoveaPairing *p, FoveaSide side, int64_t end)
{
    int64_t number = 0;

    while (number + 1 < end && frame_of(p, side, number)->variance < DETAILED_VARIANCE)
        number++;
    return number;
}

static int is_swept(const FoveaPairing *p, const Probe *probe)
{
    return probe->is_widest || p->progress.level == SWEEP_LEVEL;
}

/*
 * Pairs the frame after each scene cut with the other video's first, since a leader ends in a cut.
 */
static int search_after_cuts(FoveaPairing *p, const int64_t *heads, Probe *probe, Geometry *best)
{
    RegistrationState *r = &p->progress;
    const int64_t ends[SIDES] = { probe->ends[0], probe->ends[1] };

    for (int side = 0; side < SIDES && !p->matcher.is_fixed; side++) {
        int64_t numbers[SIDES] = { heads[0], heads[1] };

        for (numbers[side] = MAX(r->searched_cuts[side], heads[side]) + 1;
             numbers[side] + FRAMES_AFTER_CUT < ends[side] && r->cuts[side] < MAX_CUTS;
             numbers[side]++) {
            const QueuedFrame *frame = frame_of(p, side, numbers[side]),
                              *before = frame_of(p, side, numbers[side] - 1);

            r->searched_cuts[side] = numbers[side];
            if (!exceeds_share(
                    distance_of(frame, before, covariance_of(p->matcher.finder.dsp, frame, before)),
                    UNRELATED_SHARE, frame, before))
                continue;
            r->cuts[side]++;
            const int status = search_pair(p, numbers, probe, best);

            if (status < 0)
                return status;
        }
    }
    return FOVEA_OK;
}

/* Searches for a geometry when the current one does not match. Either video may have a leader. */
static int search_geometry(FoveaPairing *p, Probe *probe, Geometry *best)
{
    const int64_t ends[SIDES] = { probe->ends[0], probe->ends[1] };
    const int64_t heads[SIDES] = { first_detailed(p, 0, ends[0]), first_detailed(p, 1, ends[1]) };
    const int64_t lasts[SIDES] = { ends[0] - 1, ends[1] - 1 };
    const int is_reshaped = !has_same_shape(p);
    const int steps = p->matcher.is_fixed ? 0 : (is_swept(p, probe) ? SWEEP_PAIRS : is_reshaped);
    PicturePair pair;
    Geometry bars;
    int status = FOVEA_OK;

    if (can_measure(p, lasts) && ((status = fovea_load_pair(p, lasts, &pair)) < 0 ||
                                  (status = fovea_geometry_from_bars(&pair, &bars)) < 0 ||
                                  (status = try_geometry(p, &bars, probe, best)) < 0))
        return status;
    if (!p->progress.has_searched && can_measure(p, heads)) {
        p->progress.has_searched = 1;
        if ((status = search_pair(p, heads, probe, best)) < 0)
            return status;
    }
    if ((status = search_after_cuts(p, heads, probe, best)) < 0)
        return status;
    for (int i = 0; i < SIDES * steps; i++) {
        int64_t numbers[SIDES] = { heads[0], heads[1] };
        const int side = i % SIDES;

        numbers[side] += (lasts[side] - heads[side]) * (i / SIDES + 1) / steps;
        if ((status = search_pair(p, numbers, probe, best)) < 0)
            return status;
    }
    return FOVEA_OK;
}

/* Sets the areas from this window. Sets *is_final if no wider window is needed. */
static int find_geometry(FoveaPairing *p, Probe *probe, int *is_final)
{
    RegistrationState *r = &p->progress;
    Geometry g;
    int status = fit_probe(p, probe, &g);

    if (status < 0)
        return status;
    const double bound = is_swept(p, probe) && !is_whole(p, &g) ? CLOSE_FIT : POOR_FIT;

    if (g.error > bound && (probe->agreement != AGREEMENT_FLAT || r->level) &&
        (status = search_geometry(p, probe, &g)) < 0)
        return status;
    const int is_matched = probe->agreement != AGREEMENT_NONE,
              lacks_detail = !can_measure(p, probe->pair);

    if (is_whole(p, &g))
        *is_final = is_matched && (has_same_shape(p) || (g.is_precise && g.error < POOR_FIT));
    else
        *is_final = (probe->is_confirmed || p->matcher.is_fixed) && g.is_precise &&
                    g.error < (r->level < SWEEP_LEVEL ? CLOSE_FIT : GOOD_FIT) &&
                    shift_of(p, &g) < SMALL_SHIFT;
    r->geometry_checks =
        is_whole(p, &g) && (lacks_detail || !g.is_precise) && is_matched ? LATE_CHECKS : 0;
    if (*is_final || (g.error < POOR_FIT && cost_of(p, &g) < cost_of(p, &r->fallback)))
        r->fallback = g;
    /* A shift must not hide a match in time that lies further off. */
    if (!*is_final && !probe->is_widest && shift_of(p, &r->fallback) >= SMALL_SHIFT)
        return set_areas(p, p->registration.pictures);
    return set_areas(p, r->fallback.areas);
}

/* ---- Registration ---- */

static int has_given_areas(const FoveaPairing *p)
{
    return p->params.areas[0].width > 0 || p->params.areas[1].width > 0;
}

static int only_reference_is_interlaced(const FoveaPairing *p)
{
    return p->params.deinterlace && frame_of(p, FOVEA_REFERENCE, 0)->given.is_interlaced &&
           !frame_of(p, FOVEA_DISTORTED, 0)->given.is_interlaced;
}

/* Returns FOVEA_END if this window was enough, and FOVEA_OK if a wider one is needed. */
static int examine_window(FoveaPairing *p)
{
    FoveaRegistration *result = &p->registration;
    Probe probe;
    int is_final = 1;
    int status = matcher_result(p, fovea_matcher_probe(&p->matcher, p->progress.level, &probe));

    if (status != FOVEA_OK ||
        (!has_given_areas(p) && (status = find_geometry(p, &probe, &is_final)) < 0))
        return status;
    const int is_matched = probe.agreement != AGREEMENT_NONE;

    if (is_matched && p->params.deinterlace && !result->knows_fields &&
        can_measure(p, probe.pair) &&
        !frame_of(p, FOVEA_DISTORTED, probe.pair[FOVEA_DISTORTED])->given.is_interlaced &&
        (status = fovea_find_deinterlacer(p, probe.pair, probe.ends)) < 0)
        return status;
    if (result->fields.deinterlacer)
        return FOVEA_END;
    const int lacks_fields = only_reference_is_interlaced(p) && !result->knows_fields;
    const int is_last = probe.is_widest || (p->matcher.is_fixed && !is_matched);

    if (!is_last && (!is_final || !is_matched || lacks_fields))
        return FOVEA_OK;
    if (lacks_fields)
        result->fields = fovea_guess_deinterlacer(p);
    p->matcher.level = probe.is_confirmed ? p->progress.level : 0;
    if (is_matched && (status = fovea_infer_tags(p, probe.pair)) < 0)
        return status;
    return FOVEA_END;
}

int fovea_pairing_register(FoveaPairing *p, const FoveaRegistration **registration)
{
    RegistrationState *r = &p->progress;
    int status = FOVEA_OK;

    *registration = r->is_done ? &p->registration : NULL;
    if (r->is_done)
        return FOVEA_OK;
    p->wants[FOVEA_DISTORTED] = p->wants[FOVEA_REFERENCE] = 0;
    if (!r->has_started) {
        request_frame(p, FOVEA_DISTORTED, 0);
        request_frame(p, FOVEA_REFERENCE, 0);
        if ((status = fovea_compare_frame_rates(p)) != FOVEA_OK)
            return status;
        r->has_started = 1;
        r->fallback = geometry_of(p->registration.areas);
    }
    if (uses_pictures(p) && p->queues[FOVEA_DISTORTED].end && p->queues[FOVEA_REFERENCE].end) {
        while ((status = examine_window(p)) == FOVEA_OK)
            r->level++;
        if (status != FOVEA_END)
            return status;
    }
    r->is_done = 1;
    *registration = &p->registration;
    return FOVEA_OK;
}

/*
 * Checks the geometry after pairing has begun. It is too late to change it, so a crop is stored in
 * `late_areas` and the step fails.
 */
static int check_geometry(FoveaPairing *p, const int64_t *numbers)
{
    Geometry g = geometry_of(p->registration.areas);
    PicturePair pair;
    int status = fovea_load_pair(p, numbers, &pair);

    if (status < 0 || (status = fovea_geometry_refine(&pair, &g)) < 0 ||
        (g.error > GOOD_FIT && (status = fovea_geometry_search(&pair, &g)) < 0) ||
        (status = confirm(p, numbers, &g)) < 0)
        return status;
    g.is_precise &= g.error < GOOD_FIT;
    p->progress.geometry_checks = g.is_precise ? 0 : p->progress.geometry_checks - 1;
    if (is_whole(p, &g) || !g.is_precise || shift_of(p, &g) >= SMALL_SHIFT)
        return FOVEA_OK;
    p->stats.late_areas[FOVEA_DISTORTED] = g.areas[FOVEA_DISTORTED];
    p->stats.late_areas[FOVEA_REFERENCE] = g.areas[FOVEA_REFERENCE];
    return FOVEA_ERROR_UNSUPPORTED;
}

int fovea_registration_recheck(FoveaPairing *p, const int64_t *numbers)
{
    RegistrationState *r = &p->progress;
    const double second = floor(frame_of(p, FOVEA_REFERENCE, numbers[FOVEA_REFERENCE])->given.time);
    const int is_first_detail = r->geometry_checks == LATE_CHECKS;
    const int is_unmatched =
        frame_of(p, FOVEA_DISTORTED, numbers[FOVEA_DISTORTED])->match.is_unmatched;
    const double variance = frame_of(p, FOVEA_REFERENCE, numbers[FOVEA_REFERENCE])->variance;
    const int is_due = second != r->checked_second;
    const int is_fading_in = variance > 1.5 * r->checked_variance + FLAT_VARIANCE;
    int status = FOVEA_OK;

    r->checked_second = second;
    r->checked_variance = is_fading_in ? variance : r->checked_variance;
    if (p->step.is_in_range && (is_due || !p->stats.compared) &&
        (status = fovea_check_crop(p, numbers[FOVEA_REFERENCE])) < 0)
        return status;
    if (r->geometry_checks && (is_due || is_first_detail) && can_measure(p, numbers) &&
        (status = check_geometry(p, numbers)) < 0)
        return status;
    /* A tone map can change the pictures so much that they do not match. */
    for (int side = 0; side < SIDES && is_unmatched && !r->is_transfer_confirmed; side++)
        p->registration.tags[side].transfer = 0;
    if ((is_due || is_fading_in) && !is_unmatched)
        return fovea_infer_tags(p, numbers);
    return FOVEA_OK;
}
