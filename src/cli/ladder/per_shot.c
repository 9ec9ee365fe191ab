/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shots share one CRF, except those that would then score below a floor just under the rung's
 * score: they get the CRF that reaches the floor. The shared CRF rises to pay for them.
 */
#include "cli/ladder/per_shot.h"

#include <math.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/ladder/estimate.h"
#include "cli/ladder/prediction.h"
#include "cli/ladder/search.h"

#define MARGIN    0.015 /* the floor's loss above the rung's, worth about 1.5% in bit rate */
#define SLACK     0.02  /* a shot that is this near to the floor has reached it */
#define MAX_SHIFT 1.5   /* doublings of a shot's bit rate, from that of the rung's CRF */

enum {
    MAX_ROUNDS = 3
};

typedef struct Shot {
    double crf, score, loss; /* in the latest trial */
    double slope;            /* of the loss, per unit of CRF */
} Shot;

typedef struct Refinement {
    Rung *rung;
    Encoding base;
    double goal, floor; /* the score of the title, and the mean that each shot is to come near */
    const Trial *latest;
    Shot *shots;
    int is_done;
} Refinement;

static void note_trial(const Ladder *ladder, Refinement *r, const Trial *trial)
{
    const double typical = predict_slope(ladder, r->rung->trial);

    for (int i = 0; i < ladder->title.shot_count; i++) {
        Shot *shot = &r->shots[i];
        const double crf = trial->encoding.shot_crfs ? trial->encoding.shot_crfs[i] : r->base.crf;
        const double score = trial_shot_score(ladder, trial, i);
        const double loss = score_to_loss(&ladder->score, score);
        double slope = r->latest ? shot->slope : typical;

        if (r->latest && fabs(crf - shot->crf) > 0.15 * ladder->settings.profile.crf.doubling)
            slope = CLAMP((loss - shot->loss) / (crf - shot->crf), typical / 4, 2 * typical);
        *shot = (Shot){ crf, score, loss, slope };
    }
    r->latest = trial;
}

/* Sets the shots' CRFs for a shared one, and predicts the title's score. */
static double apply_crf(const Ladder *ladder, const Refinement *r, double shared, double *crfs,
                        WeightedScore *frames)
{
    const Title *title = &ladder->title;
    const double floor = score_to_loss(&ladder->score, r->floor) + MARGIN;
    const double lowest = r->base.crf - MAX_SHIFT * ladder->settings.profile.crf.doubling;

    for (int i = 0; i < title->shot_count; i++) {
        const Shot *shot = &r->shots[i];
        const double needed = MAX(shot->crf + (floor - shot->loss) / shot->slope, lowest);

        crfs[i] = encoder_round_crf(&ladder->settings, MIN(shared, needed));
        const double loss = shot->loss + (crfs[i] - shot->crf) * shot->slope;
        const double gain = score_from_loss(&ladder->score, loss) - shot->score;

        for (int f = title->shots[i]; f < title->shots[i + 1]; f++)
            frames[f] = (WeightedScore){ r->latest->scores[f] + gain, 1, 0 };
    }
    if (!isnan(ladder->score.percentile))
        scores_sort(frames, title->frames);
    return scores_pool(&ladder->score, frames, title->frames);
}

static int choose_crfs(Ladder *ladder, Refinement *r, WeightedScore *frames, Encoding *encoding)
{
    const double reach = MAX_SHIFT * ladder->settings.profile.crf.doubling;
    double *crfs = ARENA_NEW(&ladder->arena, double, ladder->title.shot_count);
    double low = r->base.crf - reach, high = r->base.crf + reach;

    *encoding = r->base;
    if (!(encoding->shot_crfs = crfs))
        return AVERROR(ENOMEM);
    for (int i = 0; i < 12; i++) {
        const double shared = (low + high) / 2;

        *(apply_crf(ladder, r, shared, crfs, frames) > r->goal ? &low : &high) = shared;
    }
    apply_crf(ladder, r, low, crfs, frames);
    return 0;
}

static int is_too_large(const Ladder *ladder, const Trial *trial)
{
    return ladder->max_kbps && trial->kbps > ladder->max_kbps;
}

/* Another round is of use if the score is off, or if a shot that is well below the floor would
 * move. */
static int would_improve(const Ladder *ladder, const Refinement *r, const Encoding *next)
{
    const double floor = score_to_loss(&ladder->score, r->floor) + MARGIN;
    int moves = 0, lifts = 0;

    for (int i = 0; i < ladder->title.shot_count; i++) {
        moves |= next->shot_crfs[i] != r->shots[i].crf;
        lifts |= next->shot_crfs[i] < r->shots[i].crf && r->shots[i].loss > floor + SLACK;
    }
    return !r->latest->encoding.shot_crfs || lifts ||
           (moves && fabs(r->latest->score - r->goal) > ladder->score.tolerance) ||
           is_too_large(ladder, r->latest);
}

static int run_round(Ladder *ladder, Refinement *all, WeightedScore *frames, int *count)
{
    Refinement *open[MAX_RUNGS];
    Encoding encodings[MAX_RUNGS];
    Trial **trials = ladder->trials + ladder->count;

    *count = 0;
    for (Refinement *r = all; r < all + ladder->rung_count; r++) {
        if (r->is_done)
            continue;
        if (choose_crfs(ladder, r, frames, &encodings[*count]) < 0)
            return cli_fail("out of memory");
        if (!(r->is_done = !would_improve(ladder, r, &encodings[*count])))
            open[(*count)++] = r;
    }
    const int status = search_try(ladder, &ladder->whole, encodings, *count, 0, trials);

    for (int i = 0; i < *count && !status; i++) {
        Refinement *r = open[i];

        note_trial(ladder, r, trials[i]);
        ladder->count++;
        if (!is_too_large(ladder, trials[i]))
            continue;
        const double lower = score_to_loss(&ladder->score, trials[i]->score) +
                             log(trials[i]->kbps / (0.97 * ladder->max_kbps));

        r->floor += score_from_loss(&ladder->score, lower) - r->goal;
        r->goal = score_from_loss(&ladder->score, lower);
    }
    return status;
}

static int start(Ladder *ladder, Refinement *all)
{
    Encoding encodings[MAX_RUNGS];
    Trial *trials[MAX_RUNGS] = { NULL };
    int status = 0;

    for (int i = 0; i < ladder->rung_count; i++)
        encodings[i] = ladder->rungs[i].trial->encoding;
    if (ladder->sampling &&
        (status = search_try(ladder, &ladder->whole, encodings, ladder->rung_count, 0, trials)))
        return status;
    for (int i = 0; i < ladder->rung_count; i++) {
        Rung *rung = &ladder->rungs[i];
        const Trial *base = trials[i] ? trials[i] : rung->trial;
        const int was_reached = fabs(rung->trial->score - rung->target) <= ladder->score.tolerance;
        const double goal = was_reached ? rung->target : rung->trial->score;

        all[i] = (Refinement){ rung, encodings[i], goal, goal,
                               .shots = ARENA_NEW(&ladder->arena, Shot, ladder->title.shot_count) };
        if (!all[i].shots)
            return cli_fail("out of memory");
        note_trial(ladder, &all[i], base);
        /* Shots are compared by their means, which lie above a low percentile. */
        all[i].floor -= base->score;
        for (int f = 0; f < ladder->title.frames; f++)
            all[i].floor += base->scores[f] / ladder->title.frames;
    }
    return 0;
}

int per_shot_refine(Ladder *ladder)
{
    WeightedScore *frames = ARENA_NEW(&ladder->arena, WeightedScore, ladder->title.frames);
    Refinement all[MAX_RUNGS] = { { .rung = NULL } };

    if (!frames)
        return cli_fail("out of memory");
    status_start(&ladder->status, "Choosing each shot's CRF",
                 (ladder->sampling ? 3.5 : 2.5) * ladder->rung_count * ladder->title.frames);
    int status = start(ladder, all);

    for (int round = 0, count = 1; round < MAX_ROUNDS && count && !status; round++)
        status = run_round(ladder, all, frames, &count);
    for (int i = 0; i < MAX_RUNGS && all[i].latest && !status; i++) {
        if (is_too_large(ladder, all[i].latest))
            return cli_fail(
                "with --per-shot, the rung of %.0f kbit/s does not keep to --max-bit-rate",
                all[i].latest->kbps);
        ladder->rungs[i].trial = all[i].latest;
    }
    return status;
}
