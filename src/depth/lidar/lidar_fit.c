/* The stages of a fit and of a check for drift, and the judgement of what they have found. */
#include "base/stats.h"
#include "depth/lidar/lidar_search.h"

static const Stage finding = { { 4, 0.5, 25 }, .detail = DETAIL_ROUGH, .counts_points = 1 };
/* Before a shift can make up for what counting points has cost. */
static const Stage aiming = { { 4, 0.5, 12 }, .detail = DETAIL_ROUGH };
static const Stage nearing = { { 1, 0.2, 5 }, { 0.2, 0.04, 1 }, PIVOT, .detail = DETAIL_ROUGH };
static const Stage settling = {
    { 0.2, 0.1, 2 }, { 0.05, 0.025, 0.5 }, PIVOT, .detail = DETAIL_FULL
};
static const Stage checking = {
    { 0.4, 0.1, 3 }, { 0.08, 0.02, 0.5 }, PIVOT, .detail = DETAIL_FULL
};
static const Stage following = { { 0.5, 0.05, 10 }, .detail = DETAIL_FULL };

#define OTHER_STARTS 12.0 /* degrees from the given one */

int fovea_lidar_drift(FoveaLidar *l, const int *slots, int count, double *degrees)
{
    Search s = fovea_lidar_search(l, slots, count, count);
    FoveaPose pose = l->calibration.pose;
    double difference[FOVEA_POSE_AXES];
    const double merit = fovea_lidar_climb(&s, &following, &pose);

    pose_difference(difference, &l->calibration.pose, &pose);
    *degrees = merit < 0 ? NAN : length_of(difference);
    return s.status;
}

/* ---- The fit ---- */

static FoveaLidarScore score_of(Search *s, const FoveaPose *pose)
{
    FoveaLidarScore score;

    fovea_lidar_try(s, &score, pose, 1, DETAIL_FULL);
    return score;
}

#define ASKEW      2.0  /* degrees */
#define LEAST_FALL 0.08 /* of the score; a true fit loses 0.15 to 0.4 */

/* Whether the score falls when the pose is askew, about each axis. The ground alone fixes two. */
static int is_peak(Search *s, const FoveaPose *pose)
{
    FoveaLidarScore scores[2 * TURNS + 1];
    FoveaPose poses[2 * TURNS + 1];
    const FoveaLidarScore *own = &scores[2 * TURNS];
    int falls = 0;

    for (int i = 0; i < COUNT_OF(poses); i++) {
        double offsets[FOVEA_POSE_AXES] = { 0 };

        offsets[i / 2] = i == 2 * TURNS ? 0 : (i % 2 ? ASKEW : -ASKEW);
        poses[i] = pose_offset(*pose, offsets, 0);
    }
    fovea_lidar_try(s, scores, poses, COUNT_OF(poses), DETAIL_FULL);
    for (int i = 0; i < 2 * TURNS; i += 2)
        falls += (scores[i].mi + scores[i + 1].mi) / 2 < (1 - LEAST_FALL) * own->mi;
    return falls == TURNS;
}

typedef struct Candidate {
    FoveaPose pose;
    double merit;
    unsigned touched_bounds;
} Candidate;

enum {
    CANDIDATES = 1 + 2 * TURNS
};

/* From the start, and from one each way about each axis. The best comes first. */
static void find_turns(Search *s, Candidate *list)
{
    for (int i = 0; i < CANDIDATES; i++) {
        double offsets[FOVEA_POSE_AXES] = { 0 };

        offsets[i / 2] = i == 2 * TURNS ? 0 : (i % 2 ? OTHER_STARTS : -OTHER_STARTS);
        Candidate own = { .pose = pose_offset(s->lidar->calibration.pose, offsets, 0) };
        int place = i;

        s->touched_bounds = 0;
        own.merit = fovea_lidar_climb(s, &finding, &own.pose);
        own.touched_bounds = s->touched_bounds;
        for (; place && list[place - 1].merit <= own.merit; place--)
            list[place] = list[place - 1];
        list[place] = own;
    }
}

/* Each pivot can follow another ridge: that of the things at its distance. */
static void draw_near(Search *s, FoveaPose *pose)
{
    static const double pivots[] = { PIVOT, 1.6 * PIVOT, 0.6 * PIVOT };
    const double least_gain = 0.005;
    Stage stage = nearing;
    double merit = 0;

    for (int i = 0, idle = 0; i < 4 * COUNT_OF(pivots) && idle < COUNT_OF(pivots) - 1; i++) {
        const double before = merit;

        stage.pivot = pivots[i % COUNT_OF(pivots)];
        merit = fovea_lidar_climb(s, &stage, pose);
        idle = merit > (1 + least_gain) * before ? 0 : idle + 1;
    }
}

/* Takes the first candidate that leads to a peak, or else the first. Returns whether one does. */
static int find_peak(Search *s, FoveaLidarFit *fit)
{
    Candidate list[CANDIDATES];
    int found = 0;

    find_turns(s, list);
    for (Candidate *c = list; c < list + CANDIDATES && !found; c++) {
        s->touched_bounds = c->touched_bounds;
        fovea_lidar_climb(s, &aiming, &c->pose);
        draw_near(s, &c->pose);
        fovea_lidar_climb(s, &settling, &c->pose);
        found = is_peak(s, &c->pose);
        if (found || c == list) {
            fit->pose = c->pose;
            fit->touched_bounds = s->touched_bounds;
        }
    }
    if (found)
        fovea_lidar_centre(s, &fit->pose);
    return found;
}

/* Degrees between the fit and a frame's own, which scatter by about 0.2. */
#define AGREED_TURN 0.6

/* What lies within both is as near as the method can tell, and a gain below this is what it finds
 * in any rig. */
#define SAME_TURN  0.3
#define SAME_SHIFT 0.15
#define SAME_GAIN  0.03

/* Fits each frame by itself. Gives the median turn that those take, and the standard error on each
 * axis. */
static double refit_frames(Search *s, const FoveaPose *pose, double *errors)
{
    double axes[FOVEA_POSE_AXES][FOVEA_LIDAR_SLOTS], turns[FOVEA_LIDAR_SLOTS];
    int count = 0;

    for (int f = 0; f < s->frames; f++) {
        Search alone = { s->lidar, s->slots + f, 1, s->status, .scale = s->scale };
        double difference[FOVEA_POSE_AXES];
        FoveaPose own = *pose;
        const double merit = fovea_lidar_climb(&alone, &checking, &own);

        s->status = alone.status;
        pose_difference(difference, pose, &own);
        for (int axis = 0; axis < FOVEA_POSE_AXES; axis++)
            axes[axis][count] = difference[axis];
        turns[count] = length_of(difference);
        count += merit >= 0;
    }
    for (int axis = 0; errors && axis < FOVEA_POSE_AXES; axis++) {
        const double resolution =
            (axis < TURNS ? checking.turn.least : checking.shift.least * s->scale) / 2;

        errors[axis] =
            count > 1
                ? hypot(fovea_standard_deviation(axes[axis], count) / sqrt(count - 1), resolution)
                : NAN;
    }
    fovea_sort(turns, count);
    return count ? fovea_percentile(turns, count, 50) : NAN;
}

static FoveaFitStatus judge(const Search *s, Search *held, const FoveaLidarFit *fit, int has_peak)
{
    const FoveaLidarScore *before = &fit->fitted[0], *after = &fit->fitted[1];
    const double gain = after->mi / before->mi - 1;

    if (2 * after->frames <= s->frames || 2 * after->pairs < before->pairs)
        return FOVEA_FIT_LOST;
    if (!has_peak || !(fit->disagreement <= AGREED_TURN))
        return FOVEA_FIT_INCONSISTENT;
    if (fit->held_out[1].mi < (1 - SAME_GAIN) * fit->held_out[0].mi ||
        refit_frames(held, &fit->pose, NULL) > 2 * AGREED_TURN)
        return FOVEA_FIT_CONTRADICTED;
    return fit->turn < SAME_TURN && fit->shift < SAME_SHIFT * s->scale && gain < SAME_GAIN
               ? FOVEA_FIT_UNCHANGED
               : FOVEA_FIT_IMPROVED;
}

int fovea_lidar_solve(FoveaLidar *l, const int *slots, int count, int held_out,
                      const FoveaLidarFit **result)
{
    const FoveaPose *start = &l->calibration.pose;
    Search s = fovea_lidar_search(l, slots, count, count - held_out);
    FoveaLidarFit *fit = &l->fit;
    double difference[FOVEA_POSE_AXES];

    *result = NULL;
    if (s.status < 0)
        return s.status;
    *fit = (FoveaLidarFit){ .evaluations = 0 };
    const int has_peak = find_peak(&s, fit);

    fit->evaluations = s.evaluations;
    fit->disagreement = refit_frames(&s, &fit->pose, fit->uncertainty);
    pose_difference(difference, start, &fit->pose);
    fit->turn = length_of(difference);
    fit->shift = length_of(difference + TURNS);
    Search held = { l, slots + s.frames, held_out, s.status, .scale = s.scale };

    for (int i = 0; i < 2; i++) {
        fit->fitted[i] = score_of(&s, i ? &fit->pose : start);
        fit->held_out[i] = score_of(&held, i ? &fit->pose : start);
    }
    fit->status = judge(&s, &held, fit, has_peak);
    fit->pose = fit->status == FOVEA_FIT_UNCHANGED ? *start : fit->pose;
    *result = s.status < 0 || held.status < 0 ? NULL : fit;
    return MIN(s.status, held.status);
}

const char *fovea_fit_status_name(FoveaFitStatus status)
{
    static const char *const names[] = { "improved", "unchanged", "lost", "contradicted",
                                         "inconsistent" };
    return (unsigned)status < COUNT_OF(names) ? names[status] : NULL;
}
