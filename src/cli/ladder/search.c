/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/search.h"

#include <math.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/ladder/estimate.h"
#include "cli/ladder/prediction.h"
#include "cli/ladder/trials.h"

#define NEGLIGIBLE  0.015 /* of the bit rate; a size that might save less is not tried */
#define BELOW_MAX   0.9   /* of --max-bit-rate, where the top rung is aimed */
#define UNREACHABLE 100   /* the cost of a size that cannot reach a score, as a log rate */

enum {
    MAX_ROUNDS = 16,
    MAX_TARGET_ROUNDS = 6,
    MAX_PROPOSALS = MAX_SIZES * MAX_CRFS
};

/* The rungs as the trials so far suggest them, the lowest first. */
typedef struct Plan {
    int count;
    double targets[MAX_RUNGS];
    int sizes[MAX_RUNGS];
    double lowest, highest; /* the scores that can be reached */
} Plan;

typedef struct Round {
    Encoding encodings[MAX_PROPOSALS];
    int count;
    int open_rungs;
} Round;

int search_try(Ladder *ladder, const Coverage *coverage, const Encoding *encodings, int count,
               int needs_packets, Trial **trials)
{
    const int status = trials_run(ladder, coverage, encodings, count, needs_packets, trials);

    for (int i = 0; i < count && !status; i++) {
        const Trial *t = trials[i];

        if (trial_estimate(ladder, trials[i]))
            return EXIT_BAD_INPUT;
        status_print(&ladder->status, "%dx%d, %s: %.0f kbit/s, %s %.*f%s", t->encoding.size.width,
                     t->encoding.size.height,
                     t->encoding.shot_crfs ? "per shot"
                                           : text_format("CRF %g", t->encoding.crf).text,
                     t->kbps, ladder->score.name, ladder->score.decimals, t->score,
                     t->is_new ? "" : " (kept)");
    }
    return status;
}

/* ---- The trials so far ---- */

static int is_ladder(const Ladder *ladder)
{
    return isnan(ladder->target);
}

/* A ladder leaves out the CRFs that cost many bits and gain nothing, unless --crfs names them. */
static double crf_limit(const Ladder *ladder, int is_lower)
{
    const CrfScale *scale = &ladder->settings.profile.crf;
    double limit = is_lower ? scale->best : scale->worst;

    if (!is_ladder(ladder))
        return is_lower ? scale->min : scale->max;
    for (int i = 0; i < ladder->crf_count; i++)
        limit = !i || (ladder->crfs[i] < limit) == is_lower ? ladder->crfs[i] : limit;
    return limit;
}

static int obeys_limits(const Ladder *ladder, const Trial *t)
{
    return (!ladder->max_kbps || t->kbps <= ladder->max_kbps) &&
           (!ladder->cap_ratio ||
            (double)t->encoding.max_rate <= 1000 * ladder->cap_ratio * t->kbps);
}

/* Returns NULL if the size has no trial that could be a rung. */
static const Trial *nearest_trial(const Ladder *ladder, int size, double target)
{
    const Trial *nearest = NULL;

    for (int i = 0; i < ladder->count; i++) {
        const Trial *t = ladder->trials[i];

        if (is_search_trial(t, ladder->sizes[size]) && obeys_limits(ladder, t) &&
            (!nearest || fabs(t->score - target) < fabs(nearest->score - target)))
            nearest = t;
    }
    return nearest;
}

/* ---- Planning ---- */

static double best_score(const Ladder *ladder, int size)
{
    const double best = predict_score_at_crf(ladder, size, crf_limit(ladder, 1));

    return ladder->max_kbps
               ? MIN(best, predict_score_at_rate(ladder, size, BELOW_MAX * ladder->max_kbps))
               : best;
}

static double cost_of(const Ladder *ladder, int size, double target)
{
    const double tolerance = ladder->score.tolerance;
    const double shortfall = target - best_score(ladder, size);
    const double excess = predict_score_at_crf(ladder, size, crf_limit(ladder, 0)) - target;

    if (MAX(shortfall, excess) > tolerance)
        return UNREACHABLE + MAX(shortfall, excess) / tolerance;
    return predict(ladder, size, target).log_rate;
}

static int skips_required_size(const Ladder *ladder, int larger, int smaller)
{
    for (int size = larger + 1; size < smaller; size++)
        if (ladder->is_required[size])
            return 1;
    return 0;
}

/* Finds the cheapest sizes that never shrink as the score rises, and include the required ones. */
static void assign_sizes(const Ladder *ladder, Plan *plan)
{
    const int sizes = ladder->size_count;
    double costs[MAX_RUNGS][MAX_SIZES] = { { 0 } };
    int below[MAX_RUNGS][MAX_SIZES] = { { 0 } }, best = -1;

    for (int r = 0; r < plan->count; r++) {
        for (int s = 0; s < sizes; s++) {
            double least = r || skips_required_size(ladder, s, sizes) ? INFINITY : 0;

            for (int lower = s; r && lower < sizes && !skips_required_size(ladder, s, lower);
                 lower++) {
                below[r][s] = costs[r - 1][lower] < least ? lower : below[r][s];
                least = MIN(least, costs[r - 1][lower]);
            }
            costs[r][s] = least + cost_of(ladder, s, plan->targets[r]);
        }
    }
    for (int s = 0; s < sizes && !skips_required_size(ladder, -1, s); s++)
        best = best < 0 || costs[plan->count - 1][s] < costs[plan->count - 1][best] ? s : best;
    for (int r = plan->count - 1; r >= 0 && best >= 0; best = below[r--][best])
        plan->sizes[r] = best;
}

static Plan make_plan(const Ladder *ladder)
{
    Plan plan = { ladder->wanted_rungs, .lowest = INFINITY, .highest = -INFINITY };

    for (int s = 0; s < ladder->size_count && !is_ladder(ladder); s++) {
        plan.count = s + 1;
        plan.targets[s] = ladder->target;
        plan.sizes[s] = s;
    }
    if (!is_ladder(ladder))
        return plan;
    for (int s = 0; s < ladder->size_count; s++) {
        const double worst = predict_score_at_crf(ladder, s, crf_limit(ladder, 0));

        plan.lowest = MIN(plan.lowest, worst);
        /* The top rung is at least as large as any required size. */
        if (isfinite(predict(ladder, s, worst).doubt) && !skips_required_size(ladder, -1, s))
            plan.highest = MAX(plan.highest, best_score(ladder, s));
    }
    const double top = MIN(ladder->ceiling, plan.highest);
    const double bottom = MIN(MAX(ladder->floor, plan.lowest), top);

    for (int r = 0; r < plan.count; r++)
        plan.targets[r] = top - (top - bottom) * (plan.count - 1 - r) / MAX(plan.count - 1, 1);
    assign_sizes(ladder, &plan);
    return plan;
}

/* ---- Choosing trials ---- */

/*
 * Two sizes' curves cross once, with the smaller one ahead below that score. So a trial that lost
 * on its own side of the target shows that its size loses at the target too.
 */
static int has_lost(const Ladder *ladder, int rival, int size, double target)
{
    for (int i = 0; i < ladder->count; i++) {
        const Trial *t = ladder->trials[i];

        if (!is_search_trial(t, ladder->sizes[rival]) || (t->score < target) != (rival > size))
            continue;
        const Prediction own = predict(ladder, size, t->score);

        if (log(t->kbps) > own.log_rate + own.doubt - NEGLIGIBLE)
            return 1;
    }
    return 0;
}

/* Returns the size whose trial would tell best whether a neighbouring size is cheaper, or -1. */
static int find_doubt(const Ladder *ladder, const Plan *plan, int rung)
{
    const int size = plan->sizes[rung];
    const double target = plan->targets[rung];
    const Prediction own = predict(ladder, size, target);
    const int has_twin = (rung && plan->sizes[rung - 1] == size) ||
                         (rung + 1 < plan->count && plan->sizes[rung + 1] == size);

    for (int step = -1; step <= 1 && (has_twin || !ladder->is_required[size]); step += 2) {
        const int rival = size + step, neighbour = rung - step;

        /* Where the next rung has the same size, a rival must win there first. */
        if (rival < 0 || rival >= ladder->size_count ||
            (neighbour >= 0 && neighbour < plan->count && plan->sizes[neighbour] == size))
            continue;
        const Prediction other = predict(ladder, rival, target);

        if (other.least < own.log_rate + own.doubt - NEGLIGIBLE &&
            !has_lost(ladder, rival, size, target))
            return own.doubt > other.doubt / 2 ? size : rival;
    }
    return -1;
}

static Encoding encoding_for(const Ladder *ladder, int size, double target)
{
    const Prediction p = predict(ladder, size, MIN(target, best_score(ladder, size)));
    const double crf = CLAMP(p.crf, crf_limit(ladder, 1), crf_limit(ladder, 0));
    const int64_t cap = ladder_rate_cap(ladder, ladder->sizes[size]);
    Encoding e = { ladder->sizes[size], encoder_round_crf(&ladder->settings, crf), NULL, cap };

    if (!ladder->cap_ratio)
        return e;
    const double kbps =
        exp(predict(ladder, size, predict_score_at_crf(ladder, size, e.crf)).log_rate);

    e.max_rate = 1000 * (int64_t)CLAMP(0.94 * ladder->cap_ratio * kbps, 1, 1e6);
    e.max_rate = ladder->max_kbps ? MIN(e.max_rate, cap) : e.max_rate;
    return e;
}

static int was_tried(const Ladder *ladder, const Encoding *e)
{
    for (int i = 0; i < ladder->count; i++) {
        const Trial *t = ladder->trials[i];

        if (is_search_trial(t, e->size) && t->encoding.crf == e->crf &&
            (t->encoding.max_rate == e->max_rate || obeys_limits(ladder, t)))
            return 1;
    }
    return 0;
}

/* Returns whether the trial is yet to be made. Near another of its size, it waits for that one. */
static int propose(const Ladder *ladder, Round *round, int size, double target)
{
    const Encoding e = encoding_for(ladder, size, target);
    const int is_rough = predict(ladder, size, target).doubt > 0.05;

    if (was_tried(ladder, &e))
        return 0;
    for (const Encoding *other = round->encodings; other < round->encodings + round->count; other++)
        if (is_same_size(other->size, e.size) && (is_rough || other->crf == e.crf))
            return 1;
    round->encodings[round->count++] = e;
    return 1;
}

static void plan_round(const Ladder *ladder, const Plan *plan, Round *round)
{
    for (int r = plan->count - 1; r >= 0; r--) {
        const double target = plan->targets[r];
        const Trial *nearest = nearest_trial(ladder, plan->sizes[r], target);
        const int doubted = is_ladder(ladder) ? find_doubt(ladder, plan, r) : -1;

        round->open_rungs +=
            (doubted >= 0 && propose(ladder, round, doubted, target)) ||
            ((!nearest || fabs(nearest->score - target) > ladder->score.tolerance) &&
             propose(ladder, round, plan->sizes[r], target));
    }
}

/* The grid of --crfs; or else one trial at each size that is likely to be of use. */
static void plan_first_round(const Ladder *ladder, Round *round)
{
    const CrfScale *scale = &ladder->settings.profile.crf;

    for (int s = 0; s < ladder->size_count; s++) {
        const Size size = ladder->sizes[s];
        const double crf = scale->first + (s && is_ladder(ladder) ? scale->doubling / 2 : 0);
        Encoding e = { size, encoder_round_crf(&ladder->settings, crf), NULL,
                       ladder_rate_cap(ladder, size) };

        for (int i = 0; i < ladder->crf_count; i++) {
            e.crf = ladder->crfs[i];
            round->encodings[round->count++] = e;
        }
        if (!ladder->crf_count && (!is_ladder(ladder) || ladder->is_required[s] ||
                                   3 * size.height >= ladder->sizes->height))
            round->encodings[round->count++] = e;
    }
    round->open_rungs = is_ladder(ladder) ? ladder->wanted_rungs : ladder->size_count;
}

/* ---- The search ---- */

/* About one more trial follows for each rung that is still open, and two after the first round. */
static int run_round(Ladder *ladder, const Round *round)
{
    const double expected = round->count + round->open_rungs * (ladder->count ? 0.5 : 2);

    ladder->status.total = ladder->status.done + expected * ladder->searched->frames;
    const int status = search_try(ladder, ladder->searched, round->encodings, round->count, 0,
                                  ladder->trials + ladder->count);

    ladder->count += status ? 0 : round->count;
    return status;
}

static int set_rungs(Ladder *ladder, const Plan *plan)
{
    const double tolerance = ladder->score.tolerance;

    for (int r = 0; r < plan->count; r++) {
        const Trial *trial = nearest_trial(ladder, plan->sizes[r], plan->targets[r]);
        const Size size = ladder->sizes[plan->sizes[r]];

        if (!trial)
            return cli_fail("no trial at %dx%d keeps to %s", size.width, size.height,
                            ladder->max_kbps ? "--max-bit-rate" : "--cap-ratio");
        if (ladder->rung_count && trial == ladder->rungs[ladder->rung_count - 1].trial)
            continue;
        ladder->rungs[ladder->rung_count++] = (Rung){ .target = plan->targets[r], .trial = trial };
        if (ladder->is_required[plan->sizes[r]] &&
            fabs(trial->score - plan->targets[r]) > 2 * tolerance &&
            encode_note(&ladder->warnings, FOVEA_REPORT_WARNING,
                        "The required size %dx%d scores %.*f, where its rung should have %.*f",
                        size.width, size.height, ladder->score.decimals, trial->score,
                        ladder->score.decimals, plan->targets[r]))
            return EXIT_BAD_INPUT;
    }
    const double bottom = plan->targets[0], top = plan->targets[plan->count - 1];

    if (!is_ladder(ladder) || (top >= ladder->ceiling - tolerance &&
                               (plan->count == 1 || bottom <= ladder->floor + tolerance)))
        return 0;
    double lowest = INFINITY, highest = -INFINITY;

    for (int i = 0; i < ladder->count; i++) {
        lowest = MIN(lowest, ladder->trials[i]->score);
        highest = MAX(highest, ladder->trials[i]->score);
    }
    return ENCODE_DIAGNOSE(&ladder->warnings, FOVEA_DIAGNOSTIC_LADDER_RANGE_LIMITED, lowest,
                           highest, ladder->rungs->trial->score,
                           ladder->rungs[ladder->rung_count - 1].trial->score);
}

int search_rungs(Ladder *ladder)
{
    Round round = { .count = 0 };
    Plan plan = { .count = 0 };

    status_start(&ladder->status, "Searching", NAN);
    plan_first_round(ladder, &round);
    for (int i = 0; round.count && i < (is_ladder(ladder) ? MAX_ROUNDS : MAX_TARGET_ROUNDS); i++) {
        const int status = run_round(ladder, &round);

        if (status)
            return status;
        plan = make_plan(ladder);
        round.count = round.open_rungs = 0;
        plan_round(ladder, &plan, &round);
    }
    return set_rungs(ladder, &plan);
}
