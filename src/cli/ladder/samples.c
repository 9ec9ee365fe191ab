/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/samples.h"

#include <math.h>
#include <string.h>

#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/ladder/trials.h"

#define MAX_SHARE  (2.0 / 3) /* of the title; beyond it, samples save too little */
#define SCORE_GOAL 0.5       /* standard errors: in tolerances of the score, and of the bit rate */
#define RATE_GOAL  0.02

enum {
    MIN_SAMPLES = 24,
    MAX_SAMPLES = 96,
    MAX_STRETCHES = 1200, /* that the pilots cover, unless more samples are asked for */
    PILOT_PART = 60,      /* stretches */
    PILOT_SUBSAMPLE = 5,
    MAX_LEAD_OUT = 16, /* frames */
    MAX_PILOT_SIDE = 1080,
    FEATURES = 2 * PILOTS,
    LLOYD_ROUNDS = 10
};

/* In units of the error that is aimed at. */
typedef double Features[FEATURES];

typedef struct Strata {
    Sampling *sampling;
    Features *points, *centres, *spreads; /* a spread is a sum of squares */
    int *sizes, count;
} Strata;

/* ---- Stretches ---- */

/* Lists every `stride`th stretch, if `stretches` is set. Returns the number of all. */
static int list_stretches(const Title *title, int period, int stride, Stretch *stretches)
{
    int count = 0;

    for (int first = 0, end = 1; end <= title->frames; end++) {
        if (end < title->frames && !title_starts_period(title, end, period))
            continue;
        if (stretches) {
            Stretch *stretch = &stretches[count / stride];

            stretch->span = count % stride <= stride / 2 ? (Span){ first, end } : stretch->span;
            stretch->frames += end - first;
            stretch->seconds += title_seconds(title, (Span){ first, end });
        }
        count++;
        first = end;
    }
    return count;
}

/*
 * x264 and x265 spend bits on a GOP's last frames by how well those predict the next GOP, so a
 * sample that ended in a cut would score too low.
 */
static int lead_out_of(const EncoderSettings *settings)
{
    return settings->profile.takes_forced_key_frames ? MIN(settings->gop / 3, MAX_LEAD_OUT) : 0;
}

/* ---- The pilots ---- */

static Size pilot_size(Size size, int divisor)
{
    const double side = MIN(size.width, size.height);
    const double factor = MAX(MIN(MAX_PILOT_SIDE / side, 1) / divisor, MIN(64 / side, 1));

    return (Size){ 2 * (int)lround(size.width * factor / 2),
                   2 * (int)lround(size.height * factor / 2) };
}

/* x264 is quick, and what is hard for it is hard for the others. */
static int choose_pilot_encoder(EncoderSettings *pilot, const EncoderSettings *own)
{
    const AVCodec *x264 = avcodec_find_encoder_by_name("libx264");

    *pilot = *own;
    if (!x264 || !encoder_takes_format(x264, av_get_pix_fmt(own->pixel_format)))
        return 0;
    pilot->extra = NULL;
    return encoder_choose(pilot, "x264", "veryfast", NULL, 0);
}

static void note_pilot(const Ladder *ladder, Sampling *s, int pilot, const Trial *trial)
{
    double last_score = trial->scores[0];
    int at = 0;

    for (int i = 0; isnan(last_score) && i < trial->coverage->frames; i++)
        last_score = trial->scores[i];
    for (Stretch *stretch = s->stretches; stretch < s->stretches + s->count; stretch++) {
        double sum = 0, scored = 0, bytes = 1;

        for (int i = stretch->span.first; i < stretch->span.end; i++, at++) {
            sum += isnan(trial->scores[at]) ? 0 : trial->scores[at];
            scored += !isnan(trial->scores[at]);
            bytes += trial->bytes[at];
        }
        stretch->scores[pilot] = last_score = scored ? sum / scored : last_score;
        stretch->log_rates[pilot] =
            log(8e-3 * bytes / title_seconds(&ladder->title, stretch->span));
    }
}

static int run_pilots(Ladder *ladder, Sampling *s)
{
    EncoderSettings *settings = ARENA_NEW(&ladder->arena, EncoderSettings, 1);
    Coverage *coverage = ARENA_NEW(&ladder->arena, Coverage, 1);
    Span *spans = ARENA_NEW(&ladder->arena, Span, s->count);
    Encoding encodings[PILOTS];
    Trial *trials[PILOTS];

    if (ladder->arena.failed)
        return cli_fail("out of memory");
    if (choose_pilot_encoder(settings, &ladder->settings))
        return EXIT_BAD_INPUT;
    *coverage = (Coverage){
        settings, spans, NULL, s->count, 0, PILOT_PART, PILOT_SUBSAMPLE, lead_out_of(settings)
    };
    for (int i = 0; i < s->count; i++) {
        spans[i] = s->stretches[i].span;
        coverage->frames += spans[i].end - spans[i].first;
    }
    for (int i = 0; i < PILOTS; i++) {
        const Size size = pilot_size(*ladder->sizes, 1 + i);
        const CrfScale *scale = &settings->profile.crf;

        encodings[i] =
            (Encoding){ size, encoder_round_crf(settings, scale->first + i * scale->doubling), NULL,
                        ladder_rate_cap(ladder, size) };
    }
    status_start(&ladder->status, "Measuring complexity", PILOTS * (double)coverage->frames);
    const int status = trials_run(ladder, coverage, encodings, PILOTS, 0, trials);

    for (int i = 0; i < PILOTS && !status; i++)
        note_pilot(ladder, s, i, trials[i]);
    return status;
}

/* ---- Strata, by k-means ---- */

static void set_features(const Ladder *ladder, Strata *t)
{
    const Sampling *s = t->sampling;

    for (int p = 0; p < PILOTS; p++) {
        double mean_rate = 0;

        for (int i = 0; i < s->count; i++)
            mean_rate += exp(s->stretches[i].log_rates[p]) / s->count;
        /* The root gives busy stretches more samples, but not all of them. */
        for (int i = 0; i < s->count; i++) {
            t->points[i][p] = s->stretches[i].scores[p] / (SCORE_GOAL * ladder->score.tolerance);
            t->points[i][PILOTS + p] =
                2 * sqrt(exp(s->stretches[i].log_rates[p]) / mean_rate) / RATE_GOAL;
        }
    }
}

static double distance_of(const double *a, const double *b)
{
    double sum = 0;

    for (int f = 0; f < FEATURES; f++)
        sum += (a[f] - b[f]) * (a[f] - b[f]);
    return sum;
}

static void update_centres(Strata *t)
{
    const Sampling *s = t->sampling;

    memset(t->sizes, 0, t->count * sizeof(*t->sizes));
    memset(t->centres, 0, t->count * sizeof(Features));
    memset(t->spreads, 0, t->count * sizeof(Features));
    for (int i = 0; i < s->count; i++) {
        const int h = s->stretches[i].stratum;

        t->sizes[h]++;
        for (int f = 0; f < FEATURES; f++) {
            const double offset = t->points[i][f] - t->centres[h][f];

            t->centres[h][f] += offset / t->sizes[h];
            t->spreads[h][f] += offset * (t->points[i][f] - t->centres[h][f]);
        }
    }
}

/*
 * Halves the stratum that adds most to the error, along its widest feature. A small spread is
 * assumed besides, for all that the pilots do not show, so that no stratum stays large.
 */
static void split_stratum(Strata *t)
{
    const double unseen = 4 * 4;
    Sampling *s = t->sampling;
    int worst = 0, widest = 0, moved = 0;
    double worst_error = -1;

    for (int h = 0; h < t->count; h++) {
        for (int f = 0; f < FEATURES && t->sizes[h] > 1; f++) {
            const double error = t->sizes[h] * (t->spreads[h][f] + unseen * t->sizes[h]);

            if (error > worst_error) {
                worst_error = error;
                worst = h;
                widest = f;
            }
        }
    }
    const int is_uniform = t->spreads[worst][widest] < 1e-6;

    for (int i = 0; i < s->count; i++) {
        if (s->stretches[i].stratum == worst &&
            (is_uniform ? moved < t->sizes[worst] / 2
                        : t->points[i][widest] > t->centres[worst][widest])) {
            s->stretches[i].stratum = t->count;
            moved++;
        }
    }
    t->count++;
    update_centres(t);
}

/* The standard error of the worst feature, if one sample stood for each stratum. */
static double expected_error(const Strata *t)
{
    double worst = 0;

    for (int f = 0; f < FEATURES; f++) {
        double sum = 0;

        for (int h = 0; h < t->count; h++)
            sum += t->sizes[h] * t->spreads[h][f];
        worst = MAX(worst, sqrt(sum) / t->sampling->count);
    }
    return worst;
}

static void refine_strata(Strata *t)
{
    for (int round = 0; round < LLOYD_ROUNDS; round++) {
        for (int i = 0; i < t->sampling->count; i++) {
            int *own = &t->sampling->stretches[i].stratum;

            for (int h = 0; h < t->count && t->sizes[*own] > 1; h++) {
                if (distance_of(t->points[i], t->centres[h]) <
                    distance_of(t->points[i], t->centres[*own])) {
                    t->sizes[*own]--;
                    t->sizes[ *own = h]++;
                }
            }
        }
        update_centres(t);
    }
}

/* ---- Samples ---- */

static int shot_of(const Title *title, Span span)
{
    int shot = 0;

    while (title->shots[shot + 1] <= (span.first + span.end) / 2)
        shot++;
    return shot;
}

/* Takes the most typical stretch. It prefers a whole one, in a shot that has no sample yet. */
static int pick_sample(const Title *title, const Strata *t, int stratum, uint8_t *has_sample)
{
    const Sampling *s = t->sampling;
    double least = INFINITY;
    int best = 0;

    for (int i = 0; i < s->count; i++) {
        if (s->stretches[i].stratum != stratum)
            continue;
        const Span span = s->stretches[i].span;
        const double distance = (1 + distance_of(t->points[i], t->centres[stratum])) *
                                (has_sample[shot_of(title, span)] ? 2 : 1) *
                                (span.end == title->frames ? 4 : 1);

        best = distance < least ? i : best;
        least = MIN(least, distance);
    }
    has_sample[shot_of(title, s->stretches[best].span)] = 1;
    return best;
}

static int pick_samples(Ladder *ladder, const Strata *t)
{
    Arena *arena = &ladder->arena;
    Sampling *s = t->sampling;
    Coverage *c = &s->coverage;
    uint8_t *has_sample = ARENA_NEW(arena, uint8_t, ladder->title.shot_count);
    int *picked = ARENA_NEW(arena, int, t->count), *ranks = ARENA_NEW(arena, int, t->count);

    *c = (Coverage){ &ladder->settings,
                     ARENA_NEW(arena, Span, t->count),
                     ARENA_NEW(arena, double, t->count),
                     0,
                     0,
                     t->count,
                     1,
                     lead_out_of(&ladder->settings) };
    s->samples = ARENA_NEW(arena, int, t->count);
    if (arena->failed)
        return cli_fail("out of memory");
    for (int h = 0; h < t->count; h++)
        picked[h] = pick_sample(&ladder->title, t, h, has_sample);
    for (int i = 0; i < s->count; i++) {
        if (picked[s->stretches[i].stratum] != i)
            continue;
        ranks[s->stretches[i].stratum] = c->count;
        s->samples[c->count] = i;
        c->spans[c->count++] = s->stretches[i].span;
        c->frames += s->stretches[i].span.end - s->stretches[i].span.first;
    }
    for (Stretch *stretch = s->stretches; stretch < s->stretches + s->count; stretch++) {
        const int h = stretch->stratum = ranks[stretch->stratum];

        c->weights[h] += stretch->frames / (c->spans[h].end - c->spans[h].first);
    }
    return 0;
}

static int stratify(Ladder *ladder, Sampling *s, int wanted)
{
    Arena *arena = &ladder->arena;
    const int most = wanted > 0 ? wanted : MIN(MAX_SAMPLES, (int)(MAX_SHARE * s->count));
    Strata t = { s,
                 ARENA_NEW(arena, Features, s->count),
                 ARENA_NEW(arena, Features, most),
                 ARENA_NEW(arena, Features, most),
                 ARENA_NEW(arena, int, most),
                 1 };

    if (arena->failed)
        return cli_fail("out of memory");
    set_features(ladder, &t);
    update_centres(&t);
    while (t.count < most && (wanted > 0 || t.count < MIN_SAMPLES || expected_error(&t) > 1))
        split_stratum(&t);
    refine_strata(&t);
    return pick_samples(ladder, &t);
}

int samples_choose(Ladder *ladder, int count, double seconds)
{
    const Title *title = &ladder->title;
    const int gop = MAX(ladder->settings.gop, 1);
    const int period = gop * MAX((int)lround(seconds * av_q2d(title->rate) / gop), 1);
    const int all = list_stretches(title, period, 1, NULL);
    const int stride = 1 + (all - 1) / MAX(MAX_STRETCHES, 4 * count);

    if (!count || (count > 0 ? count : MIN_SAMPLES) > MAX_SHARE * all) {
        ladder->searched = &ladder->whole;
        return 0;
    }
    Sampling *s = ARENA_NEW(&ladder->arena, Sampling, 1);
    Stretch *stretches = ARENA_NEW(&ladder->arena, Stretch, all / stride + 1);

    if (!s || !stretches)
        return cli_fail("out of memory");
    *s = (Sampling){ stretches, (all + stride - 1) / stride, .share = 1.0 / stride };
    list_stretches(title, period, stride, stretches);
    const int status = run_pilots(ladder, s);

    if (status)
        return status;
    ladder->sampling = s;
    ladder->searched = &s->coverage;
    return stratify(ladder, s, count);
}
