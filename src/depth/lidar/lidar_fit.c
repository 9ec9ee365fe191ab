/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a fit and of the drift check, and the tests that decide a fit's status. */
#include <stdlib.h>

#include "base/stats.h"
#include "depth/lidar/lidar_search.h"

static const Stage find_rotation = { { 4, 0.5, 25 },
                                     .detail = DETAIL_COARSE,
                                     .weights_by_count = 1 };
/* Removes the bias of weighting by point count, before a translation can compensate for it. */
static const Stage refine_rotation = { { 4, 0.5, 12 }, .detail = DETAIL_COARSE };
static const Stage coarse_pose = {
    { 1, 0.2, 5 }, { 0.2, 0.04, 1 }, PIVOT, .detail = DETAIL_COARSE
};
static const Stage fine_pose = {
    { 0.2, 0.1, 2 }, { 0.05, 0.025, 0.5 }, PIVOT, .detail = DETAIL_FULL
};
static const Stage single_frame = {
    { 0.4, 0.1, 3 }, { 0.08, 0.02, 0.5 }, PIVOT, .detail = DETAIL_FULL
};
static const Stage track_drift = { { 0.5, 0.05, 10 }, .detail = DETAIL_FULL };

#define RESTART_ANGLE 12.0 /* degrees from the given pose */

/* In nats. The true pose scores 1 to 3, and a pose that is 10 degrees off still about 1. */
#define MIN_MI 0.2

static FoveaLidarScore score_of(Search *s, const FoveaPose *pose)
{
    FoveaLidarScore score;

    fovea_lidar_score_poses(s, &score, pose, 1, DETAIL_FULL);
    return score;
}

#define TEST_ANGLE 2.0  /* degrees */
#define MIN_SLOPE  0.04 /* of the score, for each degree; a true fit loses 0.08 to 0.2 */

/*
 * A learned model blurs and shifts outlines. That rounds the peak and moves it alike in every
 * frame, so its slope must also hold at this angle.
 */
#define SHARP_ANGLE 0.5

/*
 * Returns whether the score drops when the pose is rotated about each of the three axes. The ground
 * plane alone constrains two of them.
 */
static int is_peak(Search *s, const FoveaPose *pose, double angle)
{
    FoveaLidarScore scores[2 * ROTATION_AXES + 1];
    FoveaPose poses[2 * ROTATION_AXES + 1];
    const FoveaLidarScore *centre = &scores[2 * ROTATION_AXES];
    int drops = 0;

    for (int i = 0; i < COUNT_OF(poses); i++) {
        double offsets[FOVEA_POSE_AXES] = { 0 };

        offsets[i / 2] = i == 2 * ROTATION_AXES ? 0 : (i % 2 ? angle : -angle);
        poses[i] = pose_offset(*pose, offsets, 0);
    }
    fovea_lidar_score_poses(s, scores, poses, COUNT_OF(poses), DETAIL_FULL);
    for (int i = 0; i < 2 * ROTATION_AXES; i += 2)
        drops += (scores[i].mi + scores[i + 1].mi) / 2 < (1 - MIN_SLOPE * angle) * centre->mi;
    return drops == ROTATION_AXES && centre->mi >= MIN_MI;
}

static int is_relative(const Search *s)
{
    return s->lidar->params.objective == FOVEA_OBJECTIVE_RELATIVE;
}

int fovea_lidar_drift(FoveaLidar *l, const int *slots, int count, double *degrees)
{
    Search s = fovea_lidar_start_search(l, slots, count, count);
    FoveaPose pose = l->calibration.pose;
    double difference[FOVEA_POSE_AXES];
    const double merit = fovea_lidar_compass_search(&s, &track_drift, &pose);

    pose_difference(difference, &l->calibration.pose, &pose);
    *degrees = merit < MIN_MI || (is_relative(&s) && !is_peak(&s, &pose, SHARP_ANGLE))
                   ? NAN
                   : length_of(difference);
    return s.status;
}

/* ---- The fit ---- */

typedef struct Candidate {
    FoveaPose pose;
    double merit;
    unsigned touched_bounds;
} Candidate;

enum {
    CANDIDATES = 1 + 2 * ROTATION_AXES
};

/*
 * Searches for the rotation from the starting pose, and from an offset in each direction about each
 * axis. Sorts the results, best first.
 */
static void find_rotations(Search *s, Candidate *list)
{
    for (int i = 0; i < CANDIDATES; i++) {
        double offsets[FOVEA_POSE_AXES] = { 0 };

        offsets[i / 2] = i == 2 * ROTATION_AXES ? 0 : (i % 2 ? RESTART_ANGLE : -RESTART_ANGLE);
        Candidate candidate = { .pose = pose_offset(s->lidar->calibration.pose, offsets, 0) };
        int position = i;

        s->touched_bounds = 0;
        candidate.merit = fovea_lidar_compass_search(s, &find_rotation, &candidate.pose);
        candidate.touched_bounds = s->touched_bounds;
        for (; position && list[position - 1].merit <= candidate.merit; position--)
            list[position] = list[position - 1];
        list[position] = candidate;
    }
}

/* Cycles through several pivots, since each follows the ridge of the objects at its distance. */
static void refine_with_pivots(Search *s, FoveaPose *pose)
{
    static const double pivots[] = { PIVOT, 1.6 * PIVOT, 0.6 * PIVOT };
    const double min_gain = 0.005;
    Stage stage = coarse_pose;
    double merit = 0;

    for (int i = 0, idle = 0; i < 4 * COUNT_OF(pivots) && idle < COUNT_OF(pivots) - 1; i++) {
        const double before = merit;

        stage.pivot = pivots[i % COUNT_OF(pivots)];
        merit = fovea_lidar_compass_search(s, &stage, pose);
        idle = merit > (1 + min_gain) * before ? 0 : idle + 1;
    }
}

/*
 * Refines the candidates in turn, and returns whether one reaches a peak. The fit takes that
 * candidate, or else the first.
 */
static int find_peak(Search *s, FoveaLidarFit *fit)
{
    Candidate list[CANDIDATES];
    int found = 0;

    find_rotations(s, list);
    for (Candidate *c = list; c < list + CANDIDATES && !found; c++) {
        s->touched_bounds = c->touched_bounds;
        fovea_lidar_compass_search(s, &refine_rotation, &c->pose);
        refine_with_pivots(s, &c->pose);
        fovea_lidar_compass_search(s, &fine_pose, &c->pose);
        found = is_peak(s, &c->pose, TEST_ANGLE);
        if (found || c == list) {
            fit->pose = c->pose;
            fit->touched_bounds = s->touched_bounds;
        }
    }
    return found;
}

/* ---- Few distinct scenes, as from a parked vehicle, whose frames agree at any pose ---- */

enum {
    FEW_SCENES = 4
};

static int is_same_scene(const FoveaLidar *l, const Frame *a, const Frame *b)
{
    const int stride = 7;
    int known = 0, same = 0;

    for (int at = 0; at < l->view.width * l->view.height; at += stride) {
        const int is_known = MAX(a->bins[at], b->bins[at]) < LIDAR_BINS;

        known += is_known;
        same += is_known && abs(a->bins[at] - b->bins[at]) <= 1;
    }
    return same >= 0.85 * known;
}

static int has_depths(const FoveaLidar *l, const Frame *f)
{
    for (int at = 0; at < l->view.width * l->view.height; at++)
        if (f->bins[at] < LIDAR_BINS)
            return 1;
    return 0;
}

/* Lists one slot for each distinct scene, and returns their number. */
static int find_scenes(const Search *s, int *scenes)
{
    const Frame *frames = s->lidar->frames;
    int count = 0;

    for (int f = 0; f < s->frames; f++) {
        int is_new = has_depths(s->lidar, &frames[s->slots[f]]);

        for (int i = 0; i < count && is_new; i++)
            is_new = !is_same_scene(s->lidar, &frames[s->slots[f]], &frames[scenes[i]]);
        scenes[count] = s->slots[f];
        count += is_new;
    }
    return count;
}

/*
 * Restarts the search from an offset in each direction along each axis, and keeps the best pose.
 * `spread` receives, for each axis, the largest distance to a pose that scores about as well.
 */
static void search_around(Search *s, FoveaPose *pose, double *spread)
{
    const double distance = 0.5, tolerance = 0.01;
    Candidate list[CANDIDATES], *best = list;

    for (int i = 0; i < CANDIDATES; i++) {
        double offsets[FOVEA_POSE_AXES] = { 0 };

        if (i < 2 * ROTATION_AXES)
            offsets[ROTATION_AXES + i / 2] = (i % 2 ? distance : -distance) * s->scale;
        list[i].pose = pose_offset(*pose, offsets, 0);
        fovea_lidar_compass_search(s, &refine_rotation, &list[i].pose);
        refine_with_pivots(s, &list[i].pose);
        list[i].merit = fovea_lidar_compass_search(s, &fine_pose, &list[i].pose);
        best = list[i].merit > best->merit ? &list[i] : best;
    }
    for (const Candidate *c = list; c < list + CANDIDATES; c++) {
        double difference[FOVEA_POSE_AXES];

        pose_difference(difference, &best->pose, &c->pose);
        for (int axis = 0; axis < FOVEA_POSE_AXES && c->merit >= (1 - tolerance) * best->merit;
             axis++)
            spread[axis] = MAX(spread[axis], fabs(difference[axis]));
    }
    *pose = best->pose;
}

/* ---- The fit's status ---- */

/* Degrees allowed between the joint fit and a single frame's fit. Those scatter by about 0.2. */
#define MAX_DISAGREEMENT 0.6

/*
 * A change below both limits (degrees and metres) is within the method's precision, and a relative
 * gain below SAME_GAIN is found even on a correctly calibrated rig.
 */
#define SAME_ROTATION    0.3
#define SAME_TRANSLATION 0.15
#define SAME_GAIN        0.03

/*
 * Fits each frame alone. Returns the median rotation from `pose`, in degrees. `errors`, unless
 * NULL, receives the standard error on each axis.
 */
static double refit_frames(Search *s, const FoveaPose *pose, double *errors)
{
    double axes[FOVEA_POSE_AXES][FOVEA_LIDAR_SLOTS], angles[FOVEA_LIDAR_SLOTS];
    int count = 0;

    for (int f = 0; f < s->frames; f++) {
        Search alone = { s->lidar, s->slots + f, 1, s->status, .scale = s->scale };
        double difference[FOVEA_POSE_AXES];
        FoveaPose refitted = *pose;
        const double merit = fovea_lidar_compass_search(&alone, &single_frame, &refitted);

        s->status = alone.status;
        pose_difference(difference, pose, &refitted);
        for (int axis = 0; axis < FOVEA_POSE_AXES; axis++)
            axes[axis][count] = difference[axis];
        angles[count] = length_of(difference);
        count += merit >= 0;
    }
    for (int axis = 0; errors && axis < FOVEA_POSE_AXES; axis++) {
        const double resolution =
            (axis < ROTATION_AXES ? single_frame.rotation.smallest
                                  : single_frame.translation.smallest * s->scale) /
            2;

        errors[axis] =
            hypot(count > 1 ? fovea_standard_deviation(axes[axis], count) / sqrt(count - 1) : 0,
                  resolution);
    }
    fovea_sort(angles, count);
    return count ? fovea_percentile(angles, count, 50) : NAN;
}

/*
 * A move along the camera's axis mimics radial distortion, so a camera that wrongly has none still
 * gives a consistent fit. This refits with a lens that moves the corners by 8%, in and then out.
 */
static int favours_distortion(Search *s, const FoveaLidarFit *fit)
{
    const double corner_shift = 0.08, min_gain = 0.01;
    FoveaLidar *l = s->lidar;
    FoveaLidarCalibration c = l->calibration;
    const double corner = hypot(c.width / c.fx, c.height / c.fy) / 2;
    int is_better = 0;

    if (l->view.model != LENS_PINHOLE)
        return 0;
    for (int sign = -1; sign <= 1 && !is_better; sign += 2) {
        FoveaPose pose = fit->pose;

        c.k1 = sign * corner_shift / (corner * corner);
        fovea_lidar_set_lens(l, &c);
        fovea_lidar_compass_search(s, &coarse_pose, &pose);
        is_better =
            fovea_lidar_compass_search(s, &fine_pose, &pose) > (1 + min_gain) * fit->fitted[1].mi;
    }
    fovea_lidar_set_lens(l, &l->calibration);
    return is_better;
}

static FoveaFitStatus fit_status(Search *s, Search *held, const FoveaLidarFit *fit, int has_peak)
{
    const FoveaLidarScore *before = &fit->fitted[0], *after = &fit->fitted[1];
    const double gain = after->mi / before->mi - 1;

    if (2 * after->frames <= before->frames || 2 * after->pairs < before->pairs)
        return FOVEA_FIT_LOST;
    if (!has_peak || !(fit->disagreement <= MAX_DISAGREEMENT))
        return FOVEA_FIT_INCONSISTENT;
    if (fit->held_out[1].mi < (1 - SAME_GAIN) * fit->held_out[0].mi ||
        refit_frames(held, &fit->pose, NULL) > 2 * MAX_DISAGREEMENT)
        return FOVEA_FIT_CONTRADICTED;
    if (favours_distortion(s, fit))
        return FOVEA_FIT_DISTORTED;
    return fit->turn < SAME_ROTATION && fit->shift < SAME_TRANSLATION * s->scale && gain < SAME_GAIN
               ? FOVEA_FIT_UNCHANGED
               : FOVEA_FIT_IMPROVED;
}

int fovea_lidar_solve(FoveaLidar *l, const int *slots, int count, int held_out,
                      const FoveaLidarFit **result)
{
    const FoveaPose *start = &l->calibration.pose;
    Search s = fovea_lidar_start_search(l, slots, count, count - held_out);
    FoveaLidarFit *fit = &l->fit;
    double difference[FOVEA_POSE_AXES];

    *result = NULL;
    if (s.status < 0)
        return s.status;
    *fit = (FoveaLidarFit){ .evaluations = 0 };
    double spread[FOVEA_POSE_AXES] = { 0 };
    int scenes[FOVEA_LIDAR_SLOTS] = { 0 }, has_peak = find_peak(&s, fit);
    Search distinct = { l, scenes, fit->scenes = find_scenes(&s, scenes), s.status,
                        .scale = s.scale };

    if (has_peak && fit->scenes <= FEW_SCENES)
        search_around(&distinct, &fit->pose, spread);
    s.status = distinct.status;
    if (has_peak)
        fovea_lidar_centre_on_peak(&s, &fit->pose);
    /* A learned model's errors differ from scene to scene, and cancel only over several. */
    if (has_peak && is_relative(&s))
        has_peak = fit->scenes > FEW_SCENES && is_peak(&s, &fit->pose, SHARP_ANGLE);
    has_peak &= length_of(spread) < 2 * SAME_ROTATION &&
                length_of(spread + ROTATION_AXES) < 2 * SAME_TRANSLATION * s.scale;
    fit->evaluations = s.evaluations + distinct.evaluations;
    fit->disagreement = refit_frames(&distinct, &fit->pose, fit->uncertainty);
    s.status = MIN(s.status, distinct.status);
    for (int axis = 0; axis < FOVEA_POSE_AXES; axis++)
        fit->uncertainty[axis] = MAX(fit->uncertainty[axis], spread[axis]);
    pose_difference(difference, start, &fit->pose);
    fit->turn = length_of(difference);
    fit->shift = length_of(difference + ROTATION_AXES);
    Search held = { l, slots + s.frames, held_out, s.status, .scale = s.scale };

    for (int i = 0; i < 2; i++) {
        fit->fitted[i] = score_of(&s, i ? &fit->pose : start);
        fit->held_out[i] = score_of(&held, i ? &fit->pose : start);
    }
    fit->status = fit_status(&s, &held, fit, has_peak);
    if (fit->status == FOVEA_FIT_UNCHANGED)
        fit->pose = *start;
    if (s.status < 0 || held.status < 0)
        return MIN(s.status, held.status);
    *result = fit;
    return FOVEA_OK;
}

const char *fovea_fit_status_name(FoveaFitStatus status)
{
    static const char *const names[] = { "improved",     "unchanged",    "lost",
                                         "contradicted", "inconsistent", "distorted" };
    return (unsigned)status < COUNT_OF(names) ? names[status] : NULL;
}
