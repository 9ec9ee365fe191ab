/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each decision opens a window on the undecided frames, finds the cheapest path through it
 * (match_path.c), and checks that the pictures confirm the path: they must be alike and move alike.
 * If they do, the first frames are committed. If not, the window is widened by one level. If even
 * the widest confirms nothing, frames stay where their timestamps put them.
 */
#include "sync/matcher.h"

#include <math.h>

enum {
    RUN_FRAMES = 7,            /* frames that are classified together, and the usual look-ahead */
    REFERENCE_LOOK_AHEAD = 11, /* the usual look-ahead in the reference */
    CONFIRMING_FRAMES = 3,     /* matches that must follow an edit */
    DUE_DISTANCE = 6,          /* a frame is decided once its reference frame is this near */
};

#define LOOK_AHEAD_SECONDS 0.7
#define WIDENING           1.6

#define COST_OF_MODE       1.0F /* of a change between time and index */
#define COST_OF_OTHER_RATE 0.4F /* the same, where the nominal rates already disagree */
#define CLEAR_GAIN         20.0F

/* In squared 8-bit steps of a thumbnail. */
#define MIN_MOTION    0.06
#define CODING_ERROR  1.5   /* an ordinary encode differs less from its reference */
#define SAME_MOTION   0.5   /* a correlation */
#define CLOSE_SHARE   0.005 /* of the variance */
#define SUSPECT_SHARE 0.1   /* of the variance: more than a very low bit rate explains */

#define TIMESTAMP_ROUNDING 0.002
#define MAX_CONVERSION_LAG 2.2 /* frames */

void fovea_matcher_init(Matcher *m, FrameQueue *queues, FoveaCpuLevel cpu, const Log *log)
{
    m->finder.log = *log;
    m->finder.dsp = DSP_FOR_LEVEL(fovea_signature_dsp, cpu);
    m->finder.queues = m->queues = queues;
    m->gap_tested = -1;
}

void fovea_matcher_uninit(Matcher *m)
{
    fovea_path_finder_uninit(&m->finder);
}

static QueuedFrame *distorted_frame(const Matcher *m, int64_t number)
{
    return queued(&m->queues[FOVEA_DISTORTED], number);
}

/* ---- The window ---- */

typedef struct View {
    MatchWindow window;
    int is_complete[SIDES]; /* the window includes that video's last frame */
    int is_widest;
    MatchPath *path;
} View;

static const QueuedFrame *frame_of_row(const Matcher *m, const View *v, int row)
{
    return distorted_frame(m, v->window.first[FOVEA_DISTORTED] + row);
}

/* Returns the row's reference frame, or NULL if that lies outside the window. */
static const QueuedFrame *reference_of_row(const Matcher *m, const View *v, int row)
{
    const int column = v->path->rows[row].column;

    if (column < 1 || column > v->window.count[FOVEA_REFERENCE])
        return NULL;
    return queued(&m->queues[FOVEA_REFERENCE], v->window.first[FOVEA_REFERENCE] + column - 1);
}

int fovea_matcher_frame_limit(const Matcher *m, FoveaSide side)
{
    const int frames = m->reach + m->reach / 2 + RUN_FRAMES + 1;

    if (!m->reach)
        return FOVEA_MAX_SEARCH_FRAMES;
    return side == FOVEA_REFERENCE ? frames + m->reach : frames;
}

/* Counts a side's undecided frames in the window of a level. Returns 0 if it needs more frames. */
static int count_ahead(Matcher *m, View *v, FoveaSide side, int level)
{
    const FrameQueue *queue = &m->queues[side];
    const int64_t first = side == FOVEA_REFERENCE ? m->next_reference : m->decided;
    const int limit = fovea_matcher_frame_limit(m, side),
              min_frames = side == FOVEA_REFERENCE ? CONFIRMING_FRAMES + 1 : CONFIRMING_FRAMES - 1;
    const double wanted =
        (side == FOVEA_REFERENCE ? REFERENCE_LOOK_AHEAD : RUN_FRAMES) * pow(WIDENING, level);
    const double max_seconds = level ? FOVEA_MAX_SEARCH_SECONDS : LOOK_AHEAD_SECONDS;
    double seconds = 0, bytes = 0;
    int count = 0, is_full = 0;

    for (; count < wanted && !is_full && first + count < queue->end; count++) {
        const FoveaPairingFrame *given = &queued(queue, first + count)->given;

        seconds += given->duration;
        bytes += (double)given->size;
        is_full =
            count + 1 >= limit || (count + 1 >= min_frames &&
                                   ((seconds >= max_seconds && !(level && m->reach)) ||
                                    bytes + (double)given->size > FOVEA_MAX_SEARCH_MIB * 0x1p20));
    }
    const int is_short = count < wanted && !is_full;

    v->window.count[side] = count;
    v->is_complete[side] = is_short;
    v->is_widest &= is_short || (is_full && level);
    m->wanted[side] = is_short && !queue->has_ended ? queue->end + 1 : 0;
    return !m->wanted[side];
}

static void add_history(const Matcher *m, MatchWindow *w)
{
    const int64_t oldest = m->queues[FOVEA_REFERENCE].first;
    const int64_t end = m->next_reference + w->count[FOVEA_REFERENCE];
    int64_t first = m->decided, first_reference = m->next_reference;

    for (; first > m->history; first--) {
        const int64_t reference = distorted_frame(m, first - 1)->match.reference;

        if (reference < oldest || reference >= end)
            break;
        first_reference = MIN(first_reference, MAX(reference - CONFIRMING_FRAMES - 1, oldest));
    }
    w->history = (int)(m->decided - first);
    w->first[FOVEA_DISTORTED] = first;
    w->first[FOVEA_REFERENCE] = first_reference;
    w->count[FOVEA_DISTORTED] += w->history;
    w->count[FOVEA_REFERENCE] = (int)(end - first_reference);
}

static int open_view(Matcher *m, View *v, int level)
{
    const int64_t latest = m->decided ? distorted_frame(m, m->decided - 1)->match.reference : -1;

    *v = (View){ .window = { .shift = m->shift, .next_by_index = MIN(latest, PAST_END - 2) + 1 },
                 .is_widest = 1 };
    if (!(count_ahead(m, v, FOVEA_DISTORTED, level) & count_ahead(m, v, FOVEA_REFERENCE, level)))
        return FOVEA_AGAIN;
    add_history(m, &v->window);
    return FOVEA_OK;
}

/* ---- Paths ---- */

static int same_expectation(const MatchPath *a, const MatchPath *b, int rows)
{
    while (rows && a->rows[rows - 1].expected == b->rows[rows - 1].expected)
        rows--;
    return !rows;
}

/* Finds the cheaper of the paths by time and by index. */
static int find_path(Matcher *m, View *v, int level)
{
    MatchWindow *w = &v->window;
    MatchPath *current = v->path = fovea_path_expect(&m->finder, w, m->mode);
    int *rows = &w->count[FOVEA_DISTORTED], status = FOVEA_OK;

    /* Leave out frames whose reference frames lie beyond the window: nothing can confirm them. */
    while (!level && !v->is_complete[FOVEA_REFERENCE] && *rows > w->history + 1 &&
           current->rows[*rows - 1].expected > w->count[FOVEA_REFERENCE]) {
        v->is_complete[FOVEA_DISTORTED] = 0;
        --*rows;
    }
    if (m->is_fixed || (status = fovea_path_find(&m->finder, w, current)) < 0)
        return status;
    /* Where the frame rates agree, return to matching by timestamp as soon as possible. */
    const float switch_cost =
        m->rates_differ ? COST_OF_OTHER_RATE : (m->mode == MATCH_BY_TIME ? COST_OF_MODE : -1e-3F);
    if (current->cost <= switch_cost)
        return FOVEA_OK;
    MatchPath *other = fovea_path_expect(&m->finder, w, !m->mode);

    if (switch_cost > 0 && same_expectation(current, other, *rows) && !m->rates_differ)
        return FOVEA_OK;
    if ((status = fovea_path_find(&m->finder, w, other)) < 0)
        return status;
    if (other->cost + switch_cost < current->cost) {
        other->cost_without_edits = current->cost_without_edits;
        v->path = other;
    }
    return FOVEA_OK;
}

/* ---- Confirming a path ---- */

static double distance_of_row(const Matcher *m, const View *v, int row)
{
    const QueuedFrame *frame = frame_of_row(m, v, row), *reference = reference_of_row(m, v, row);

    return reference ? distance_of(frame, reference, covariance_of(m->finder.dsp, frame, reference))
                     : 0;
}

/* The energy of each video's change over a run of frames, and their product. */
typedef struct Motion {
    double distorted, reference, product;
} Motion;

static Motion motion_of(const Matcher *m, const View *v, const int *rows, int count)
{
    const SignatureDsp *dsp = m->finder.dsp;
    const int lag = (count + 1) / 2, pairs = count - lag;
    Motion sum = { 0, 0, 0 };

    for (int i = 0; i < pairs; i++) {
        const QueuedFrame *d0 = frame_of_row(m, v, rows[i]),
                          *d1 = frame_of_row(m, v, rows[i + lag]);
        const QueuedFrame *r0 = reference_of_row(m, v, rows[i]);
        const QueuedFrame *r1 = reference_of_row(m, v, rows[i + lag]);

        sum.distorted += (d0->variance + d1->variance - 2 * covariance_of(dsp, d0, d1)) / pairs;
        sum.reference += (r0->variance + r1->variance - 2 * covariance_of(dsp, r0, r1)) / pairs;
        sum.product += (covariance_of(dsp, d1, r1) - covariance_of(dsp, d1, r0) -
                        covariance_of(dsp, d0, r1) + covariance_of(dsp, d0, r0)) /
                       pairs;
    }
    return sum;
}

/* Returns the largest distance that coding error explains, based on the recent matches. */
static double usual_distance(const Matcher *m)
{
    double sum = 0;

    for (int64_t number = m->history; number < m->decided; number++)
        sum += distorted_frame(m, number)->match.distance;
    return MAX(CODING_ERROR, 3 * sum / (double)MAX(m->decided - m->history, 1));
}

/* Classifies the last RUN_FRAMES rows before `end`. */
static Agreement classify_matches(const Matcher *m, const View *v, int end)
{
    const double usual = usual_distance(m);
    int rows[RUN_FRAMES], count = 0, flat = 0, unusual = 0, suspect = 0, unrelated = 0;

    for (int row = MAX(end - RUN_FRAMES, 0); row < end; row++) {
        const QueuedFrame *frame = frame_of_row(m, v, row),
                          *reference = reference_of_row(m, v, row);

        if (!reference || v->path->rows[row].is_added)
            continue;
        const double distance = distance_of_row(m, v, row);

        rows[count++] = row;
        flat += MAX(frame->variance, reference->variance) < DETAILED_VARIANCE;
        unusual += distance > usual;
        suspect += exceeds_share(distance, SUSPECT_SHARE, frame, reference);
        unrelated += exceeds_share(distance, UNRELATED_SHARE, frame, reference);
    }
    const Motion motion = motion_of(m, v, rows, count);
    const int moves = MAX(motion.distorted, motion.reference) > MIN_MOTION;
    const double correlation =
        moves ? motion.product / sqrt((motion.distorted + 0.01) * (motion.reference + 0.01)) : 0;

    if (2 * unrelated > count && correlation < 0.9)
        return AGREEMENT_NONE;
    if (2 * flat >= count)
        return AGREEMENT_FLAT;
    if (correlation > (2 * suspect > count ? 0.8 : SAME_MOTION))
        return AGREEMENT_CONFIRMED;
    if (2 * suspect > count || (moves && 2 * unusual > count))
        return AGREEMENT_NONE;
    return moves ? AGREEMENT_UNCLEAR : AGREEMENT_STILL;
}

static int has_edit(const View *v, int end)
{
    while (end && !v->path->rows[end - 1].is_edit)
        end--;
    return end > 0;
}

static int exceeds_reach(const Matcher *m, const View *v, int end)
{
    const PathRow *rows = v->path->rows;

    for (int row = 0, added = 0; m->reach && row < end; row++) {
        const int offset = row ? rows[row - 1].column - rows[row - 1].expected : 0;

        added = rows[row].is_added ? added + 1 : 0;
        if (added > m->reach || rows[row].column - rows[row].expected - offset > m->reach)
            return 1;
    }
    return 0;
}

/* Returns whether the rows just before `end` are ordinary matches, clear of the window's edge. */
static int ends_in_matches(const View *v, int end)
{
    const MatchWindow *w = &v->window;
    const int last_column = w->count[FOVEA_REFERENCE] - !v->is_complete[FOVEA_REFERENCE];
    const int is_last =
        (v->is_complete[FOVEA_DISTORTED] && end == w->count[FOVEA_DISTORTED]) ||
        (v->is_complete[FOVEA_REFERENCE] && v->path->rows[end - 1].column == last_column);

    for (int row = end - (is_last ? 1 : CONFIRMING_FRAMES); row < end; row++) {
        const PathRow *step = &v->path->rows[MAX(row, 0)];

        if (row < 0 || step->is_added || step->column < 1 || step->column > last_column ||
            (step->edge && step->edge != step->column))
            return 0;
    }
    return 1;
}

/* Returns whether a recent match is close. In a pan, even misaligned frames move alike. */
static int is_close(const Matcher *m, const View *v, int end)
{
    const double usual = usual_distance(m);

    for (int row = MAX(end - CONFIRMING_FRAMES, 0); row < end; row++)
        if (reference_of_row(m, v, row) &&
            distance_of_row(m, v, row) <
                MAX(usual, CLOSE_SHARE * frame_of_row(m, v, row)->variance))
            return 1;
    return 0;
}

/* Returns the end of the last run of frames that confirms the path, or 0. */
static int find_confirmation(const Matcher *m, const View *v, Agreement *agreement)
{
    const MatchWindow *w = &v->window;
    const int is_last_resort =
        v->is_widest && v->path->cost_without_edits - v->path->cost > CLEAR_GAIN;

    for (int end = w->count[FOVEA_DISTORTED]; end > w->history; end--) {
        if (!ends_in_matches(v, end) || exceeds_reach(m, v, end) ||
            (!v->is_widest && has_edit(v, end) && !is_close(m, v, end)))
            continue;
        *agreement = classify_matches(m, v, end);
        if (*agreement >= (is_last_resort ? AGREEMENT_UNCLEAR : AGREEMENT_STILL) ||
            (*agreement == AGREEMENT_FLAT && end - RUN_FRAMES >= w->history && !has_edit(v, end)))
            return end;
    }
    return 0;
}

/* ---- Deciding ---- */

/* Returns the mean time offset of the matches since the last edit, or 0 if the timestamps hold. */
static double shift_of(const Matcher *m)
{
    const int64_t first = m->mode == MATCH_BY_INDEX ? m->decided - 1 : m->history;
    double sum = 0;
    int count = 0, is_shifted = 0;

    for (int64_t number = first; number < m->decided; number++) {
        const QueuedFrame *frame = distorted_frame(m, number);
        const double difference = frame->match.time - frame->time;

        if (isnan(difference))
            continue;
        sum += difference;
        count++;
        is_shifted |= frame->match.is_moved &&
                      fabs(difference) > frame->match.duration / 2 + TIMESTAMP_ROUNDING;
    }
    if (!count)
        return m->shift;
    return is_shifted ? sum / count : 0;
}

/* ffmpeg's -r keeps frames in their order until they are over a frame late, and then drops one. */
static int could_be_converted(const Matcher *m, const QueuedFrame *frame,
                              const QueuedFrame *reference)
{
    const double lag = frame->time + m->index_shift - reference->time;

    return m->rates_differ && frame->duration > reference->duration &&
           fabs(lag) < MAX_CONVERSION_LAG * frame->duration;
}

/* Stores the matches of the rows before `end`, which become decided. */
static void commit(Matcher *m, const View *v, int end, int is_unconfirmed)
{
    const MatchWindow *w = &v->window;
    const double share = m->is_fixed || m->reach ? UNRELATED_SHARE : SUSPECT_SHARE;
    const int is_shifted = m->shift != 0 || v->path->mode != MATCH_BY_TIME;

    if (v->path->mode != m->mode) {
        m->history = m->decided;
        m->index_shift = m->shift;
    }
    m->mode = v->path->mode;
    for (int row = 0; row < end; row++) {
        const PathRow *step = &v->path->rows[row];
        const int64_t number = w->first[FOVEA_DISTORTED] + row;
        const QueuedFrame *reference = reference_of_row(m, v, row);
        QueuedFrame *frame = distorted_frame(m, number);
        /* Where two rates drift apart, the frame before a move lies midway between two others. */
        const int is_moved = step->is_added || step->column != step->expected ||
                             (m->rates_differ && row + 1 < w->count[FOVEA_DISTORTED] &&
                              step[1].column != step[1].expected);

        if (step->is_edit)
            m->history = MAX(m->history, number + (step->is_added && row + 1 < end));
        if (row < w->history && !is_moved)
            continue;
        frame->match = (Match){ step->column ? PAST_END : BEFORE_START,
                                step->is_added,
                                is_moved || is_shifted,
                                .is_edit = step->is_edit,
                                .is_by_index = m->mode == MATCH_BY_INDEX,
                                .time = NAN };
        if (!reference)
            continue;
        frame->match.reference = w->first[FOVEA_REFERENCE] + step->column - 1;
        frame->match.time = reference->time;
        frame->match.is_by_index &= !could_be_converted(m, frame, reference);
        frame->match.duration = reference->duration;
        frame->match.distance = (float)distance_of_row(m, v, row);
        m->has_matched |= !is_unconfirmed && frame->variance > DETAILED_VARIANCE;
        frame->match.is_unmatched = is_unconfirmed && reference->variance > DETAILED_VARIANCE &&
                                    exceeds_share(frame->match.distance, share, frame, reference);
    }
    m->decided = w->first[FOVEA_DISTORTED] + end;
    m->history = MAX(m->history, m->decided - MATCH_HISTORY);
    m->shift = shift_of(m);
    m->level = 0;
}

static int is_due(Matcher *m, const View *v)
{
    const MatchWindow *w = &v->window;
    const int expected = fovea_path_expect(&m->finder, w, m->mode)->rows[w->history].expected;

    return expected <= w->count[FOVEA_REFERENCE]
               ? w->first[FOVEA_REFERENCE] + expected - 1 <= m->next_reference + DUE_DISTANCE
               : v->is_complete[FOVEA_REFERENCE] &&
                     w->count[FOVEA_REFERENCE] <=
                         m->next_reference - w->first[FOVEA_REFERENCE] + DUE_DISTANCE;
}

/* Trusts a jump in the timestamps, unless the pictures clearly continue without a gap. */
static int bridge_gap(Matcher *m, View *v)
{
    const MatchWindow *w = &v->window;

    if (m->is_fixed || !w->history || m->gap_tested == m->decided)
        return MATCH_NOT_DUE;
    m->gap_tested = m->decided;
    v->path = fovea_path_expect(&m->finder, w, MATCH_BY_INDEX);
    if (fovea_path_find(&m->finder, w, v->path) < 0)
        return FOVEA_ERROR_MEMORY;
    const int end = w->count[FOVEA_DISTORTED];

    if (end - w->history < 2 || has_edit(v, end) ||
        classify_matches(m, v, end) != AGREEMENT_CONFIRMED)
        return MATCH_NOT_DUE;
    commit(m, v, w->history + 1, 0);
    return FOVEA_OK;
}

/*
 * Commits frames at their expected positions. After a wide search, half of the window stays
 * undecided, so that the next search overlaps it.
 */
static void keep_expected_matches(Matcher *m, View *v)
{
    const MatchWindow *w = &v->window;
    const int ahead = w->count[FOVEA_DISTORTED] - w->history;
    int end = w->history + (m->level ? (ahead + 1) / 2 : 1);

    v->path = fovea_path_expect(&m->finder, w, m->mode);
    while (end > w->history + 1 && v->path->rows[end - 1].expected > w->count[FOVEA_REFERENCE])
        end--;
    m->lost_start |= m->level && !m->has_matched && !(v->is_complete[0] && v->is_complete[1]);
    commit(m, v, end, 1);
}

/* Returns whether the next frame can stay at its expected position without confirmation. */
static int stays_in_place(const Matcher *m, const View *v)
{
    const MatchWindow *w = &v->window;
    int end = w->history + 1;

    /* Frames past the reference's end are no evidence about this one. */
    while (end < w->count[FOVEA_DISTORTED] &&
           (reference_of_row(m, v, end) || !reference_of_row(m, v, w->history)))
        end++;
    const int is_repeated =
        w->history + 1 < w->count[FOVEA_DISTORTED] && v->path->rows[w->history + 1].is_added;

    return !has_edit(v, w->history + 1) && !is_repeated &&
           classify_matches(m, v, end) != AGREEMENT_NONE;
}

/*
 * Returns how many rows to commit. The confirming frames stay undecided, but the last committed row
 * must be a match, for the next decision to continue from.
 */
static int end_of_decision(const View *v, int confirmed_end)
{
    int end = MAX(confirmed_end - CONFIRMING_FRAMES, v->window.history) + 1;

    while (end < confirmed_end && v->path->rows[end - 1].is_added)
        end++;
    return end;
}

int fovea_matcher_decide(Matcher *m)
{
    for (;; m->level++) {
        Agreement agreement = AGREEMENT_NONE;
        View v;
        int status = open_view(m, &v, m->level);

        if (status != FOVEA_OK)
            return status;
        if (!m->level && !is_due(m, &v))
            return bridge_gap(m, &v);
        if ((status = find_path(m, &v, m->level)) < 0)
            return status;
        const int next = v.window.history + 1;
        const int stays = !m->level && stays_in_place(m, &v);
        const int end = stays || m->is_fixed ? 0 : find_confirmation(m, &v, &agreement);

        if (stays || end)
            commit(m, &v, stays ? next : end_of_decision(&v, end), 0);
        else if (v.is_widest || m->is_fixed)
            keep_expected_matches(m, &v);
        else
            continue;
        return FOVEA_OK;
    }
}

int fovea_matcher_probe(Matcher *m, int level, Probe *probe)
{
    View v;
    int status = open_view(m, &v, level);

    if (status != FOVEA_OK || (status = find_path(m, &v, level)) < 0)
        return status;
    const MatchWindow *w = &v.window;

    *probe = (Probe){ .is_widest = v.is_widest };
    for (int side = 0; side < SIDES; side++)
        probe->ends[side] = w->first[side] + w->count[side];
    int end = m->is_fixed ? 0 : find_confirmation(m, &v, &probe->agreement);

    if (!end) {
        const int is_open =
            !m->is_fixed && !v.is_widest && has_edit(&v, w->count[FOVEA_DISTORTED] / 2);

        v.path = fovea_path_expect(&m->finder, w, m->mode);
        for (end = w->count[FOVEA_DISTORTED]; end > 1 && !reference_of_row(m, &v, end - 1);)
            end--;
        probe->agreement = is_open ? AGREEMENT_NONE : classify_matches(m, &v, end);
    } else {
        probe->is_confirmed = 1;
    }
    /* Prefer the last detailed match before the final row, so that it has frames on both sides. */
    for (int row = MAX(end - RUN_FRAMES, 0), found = 0; row < end && !(found && row == end - 1);
         row++) {
        if (!reference_of_row(m, &v, row) || v.path->rows[row].is_added ||
            (found && frame_of_row(m, &v, row)->variance < DETAILED_VARIANCE))
            continue;
        probe->pair[FOVEA_DISTORTED] = w->first[FOVEA_DISTORTED] + row;
        probe->pair[FOVEA_REFERENCE] = w->first[FOVEA_REFERENCE] + v.path->rows[row].column - 1;
        found = 1;
    }
    return FOVEA_OK;
}

void fovea_matcher_trim(Matcher *m, int64_t kept)
{
    FrameQueue *distorted = &m->queues[FOVEA_DISTORTED], *reference = &m->queues[FOVEA_REFERENCE];

    reference->first = MAX(reference->first, m->next_reference - MATCH_PAST_REFERENCES);
    while (m->history < m->decided &&
           distorted_frame(m, m->history)->match.reference < reference->first)
        m->history++;
    distorted->first = MAX(distorted->first, MIN(kept, m->history - 1));
}
