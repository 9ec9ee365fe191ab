/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A Viterbi search over a matrix whose rows are distorted frames and whose columns are reference
 * frames. Each cell has two states: the frame matches that reference frame, or was added after it.
 * An "edit" is a run of lost or added frames.
 */
#include "sync/match_path.h"

#include <math.h>
#include <stdlib.h>

/*
 * Costs are logarithms of squared errors. One clear mismatch pays for an edit, but not for the two
 * that would hide a single damaged frame.
 */
#define COST_MISMATCH      4.0F /* at most */
#define COST_FLAT_MISMATCH 0.5F
#define COST_EDIT          2.5F
#define COST_ADDED         0.02F  /* for each added frame, on top of the edit */
#define COST_SKIPPED       0.002F /* for each lost frame, on top of the edit */
#define COST_NEAREST       0.2F   /* a step to the nearest time, where another was expected */
#define COST_ROUNDING      0.6F   /* or to the frame on the other side of that time */
#define COST_EARLY_EDIT    0.001F /* of two equally good places for an edit, the later wins */

/* A cost difference up to this can come from the encoder, which lets pictures lag. */
#define COST_TOLERANCE 0.6F

#define ROUNDING_ERROR 0.02 /* between two thumbnails of one picture */
#define SAME_MOTION    0.4  /* a squared correlation of two changes that is significant */
#define SAME_TIME      1e-6

enum {
    HISTORY_BAND = 4, /* how far a decided frame's match can be revised */
    FEW_MATCHES = 3,  /* between two edits */
    LAYERS = 2,       /* a frame is matched, or added */
};

typedef struct Search {
    const PathFinder *finder;
    const MatchWindow *window;
    MatchPath *path;
    int rows, columns, past; /* `past` is the column after the window */

    float *products[2];       /* of this row and the one before */
    float *costs;             /* of this row's matches */
    float *totals[2][LAYERS]; /* for this row and the one before */
    uint16_t *origins;        /* [row][layer][column]: 4 * column + 2 * is_edit + layer */
} Search;

static QueuedFrame *frame_at(const Search *s, int row)
{
    return queued(&s->finder->queues[FOVEA_DISTORTED], s->window->first[FOVEA_DISTORTED] + row);
}

static QueuedFrame *reference_at(const Search *s, int column)
{
    return queued(&s->finder->queues[FOVEA_REFERENCE],
                  s->window->first[FOVEA_REFERENCE] + column - 1);
}

static Search search_of(const PathFinder *finder, const MatchWindow *window, MatchPath *path)
{
    const int references = window->count[FOVEA_REFERENCE];

    return (Search){ finder,         window,
                     path,           window->count[FOVEA_DISTORTED],
                     references + 2, .past = references + 1 };
}

/* ---- What the timestamps predict ---- */

static double time_at(const Search *s, int column)
{
    const QueuedFrame *nearest = reference_at(s, CLAMP(column, 1, s->past - 1));

    return nearest->time +
           MAX(nearest->duration, 10 * SAME_TIME) * ((column >= s->past) - (column < 1));
}

/* Returns the column nearest to a time, from `column` on. Among equal times the first wins. */
static int nearest_column(const Search *s, int column, double time)
{
    while (column < s->past &&
           (time_at(s, column + 1) < time - SAME_TIME ||
            fabs(time_at(s, column + 1) - time) < fabs(time_at(s, column) - time) - SAME_TIME))
        column++;
    return column;
}

static int expected_column(const Search *s, int row)
{
    const MatchWindow *w = s->window;
    const int64_t before_window = w->first[FOVEA_REFERENCE] - 1;
    const int previous = row ? s->path->rows[row - 1].expected : 0;
    const double time = frame_at(s, row)->time;

    if (row < w->history)
        return (int)(frame_at(s, row)->match.reference - before_window);
    if (s->path->mode == MATCH_BY_INDEX)
        return (int)CLAMP(row ? previous + 1 : w->next_by_index - before_window, 0, s->past);
    if (row && previous + 1 < s->past && time - frame_at(s, row - 1)->time < SAME_TIME &&
        time_at(s, previous + 1) - time_at(s, previous) < SAME_TIME)
        return previous + 1;
    return nearest_column(s, previous, time + w->shift);
}

MatchPath *fovea_path_expect(PathFinder *finder, const MatchWindow *window, MatchMode mode)
{
    MatchPath *path = &finder->paths[mode];
    const Search s = search_of(finder, window, path);

    path->mode = mode;
    path->cost = path->cost_without_edits = 0;
    for (int row = 0; row < s.rows; row++) {
        const int column = expected_column(&s, row);

        path->rows[row] = (PathRow){ .column = column, .expected = column };
    }
    return path;
}

/* ---- Match costs ---- */

/* The range of columns that a row may match, inclusive. */
typedef struct Band {
    int first, last;
} Band;

static Band band_of(const Search *s, int row)
{
    const int history = s->window->history;
    const int centre = history ? s->path->rows[MIN(row, history - 1)].expected : 0;

    return (Band){ MAX(centre - HISTORY_BAND, !!history),
                   row < history ? MIN(centre + HISTORY_BAND, s->past - 1) : s->past };
}

/* Returns the expected number of reference frames between a row and the previous one. */
static int step_of(const Search *s, int row)
{
    const PathRow *rows = s->path->rows;

    return row && row < s->rows
               ? CLAMP(rows[row].expected - rows[row - 1].expected, 1, MAX_FRAME_STEP)
               : 1;
}

/* Computes a row's covariances with the reference frames, including those the next row needs. */
static void find_products(const Search *s, int row, float *products)
{
    QueuedFrame *frame = frame_at(s, row);
    const int first = band_of(s, row).first - MAX(step_of(s, row), step_of(s, row + 1));
    const int last = MIN(band_of(s, row + 1).last, s->past - 1);

    for (int column = MAX(first, 1); column <= last; column++) {
        const int64_t number = s->window->first[FOVEA_REFERENCE] + column - 1;
        const int slot = (int)(number & (CACHED_PRODUCTS - 1));

        if (frame->products[slot].reference != number) {
            frame->products[slot].reference = number;
            frame->products[slot].value =
                (float)covariance_of(s->finder->dsp, frame, reference_at(s, column));
        }
        products[column] = frame->products[slot].value;
    }
}

static float change_of(const Search *s, QueuedFrame *frame, const QueuedFrame *earlier, int step)
{
    if (frame->changes[step - 1] < 0)
        frame->changes[step - 1] = (float)MAX(frame->variance + earlier->variance -
                                                  2 * covariance_of(s->finder->dsp, frame, earlier),
                                              0);
    return frame->changes[step - 1];
}

/*
 * Returns the squared correlation of the two videos' frame differences. Coding errors and logos
 * mostly persist from frame to frame, so this separates frames that the distance alone cannot.
 */
static double motion_agreement(const Search *s, int row, int column, int step)
{
    if (!row || column <= step)
        return 0;
    const float *now = s->products[row & 1], *before = s->products[~row & 1];
    const double product =
        now[column] - now[column - step] - before[column] + before[column - step];
    const double distorted_change = change_of(s, frame_at(s, row), frame_at(s, row - 1), 1);
    const double reference_change =
        change_of(s, reference_at(s, column), reference_at(s, column - step), step);

    return product > 0 ? MIN(product * product /
                                 ((distorted_change + ROUNDING_ERROR) *
                                  (reference_change + ROUNDING_ERROR)),
                             1)
                       : 0;
}

/* Fills in `costs`. The columns outside the window get the cost of leaving the frame unmatched. */
static void compute_match_costs(const Search *s, int row)
{
    const QueuedFrame *frame = frame_at(s, row);
    const Band band = band_of(s, row);
    const int first = MAX(band.first, 1), last = MIN(band.last, s->past - 1),
              step = step_of(s, row);
    const int expected = s->path->rows[row].expected;
    const float limit = frame->variance < FLAT_VARIANCE ? COST_FLAT_MISMATCH : COST_MISMATCH;
    const double banding = reference_at(s, CLAMP(expected, 1, s->past - 1))->banding;
    int is_related = 0, is_confirmed = 0, best_column = 0;
    float best = INFINITY;

    find_products(s, row, s->products[row & 1]);
    for (int column = first; column <= last; column++) {
        const QueuedFrame *reference = reference_at(s, column);
        const double distance = distance_of(frame, reference, s->products[row & 1][column]);
        const double motion = motion_agreement(s, row, column, step);

        s->costs[column] = logf((float)((distance + ROUNDING_ERROR) * (1.05 - motion) + banding));
        if (s->costs[column] < best) {
            best = s->costs[column];
            best_column = column;
            is_related = !exceeds_share(distance, UNRELATED_SHARE, frame, reference);
            is_confirmed =
                is_related && (motion > SAME_MOTION || distance < 1e-3 * frame->variance);
        }
    }
    for (int column = first; column <= last; column++)
        s->costs[column] =
            is_related ? CLAMP(s->costs[column] - best - COST_TOLERANCE, 0, limit) : 0;
    const float unmoved = expected >= first && expected <= last ? s->costs[expected] : 0;

    s->costs[0] = s->costs[s->past] = is_confirmed ? limit : unmoved;
    if (unmoved > 0 && (best_column == first || best_column == last))
        s->path->rows[row].edge = best_column;
}

/* ---- The cheapest path ---- */

static uint16_t *origins_of(const Search *s, int row, int layer)
{
    return s->origins + ((size_t)row * LAYERS + layer) * s->columns;
}

static void relax(const Search *s, int row, int layer, int column, float total, int origin)
{
    if (total < s->totals[row & 1][layer][column]) {
        s->totals[row & 1][layer][column] = total;
        origins_of(s, row, layer)[column] = (uint16_t)origin;
    }
}

/* Relaxes the transitions from a column that are not edits. */
static void relax_steps(const Search *s, int row, int from, float total, int layer)
{
    const PathRow *rows = s->path->rows;
    const int origin = 4 * from + layer, step = rows[row].expected - rows[row - 1].expected;
    const int is_expected = from == rows[row - 1].expected;

    if (is_expected)
        relax(s, row, 0, rows[row].expected, total, origin);
    if (!from || from == s->past || s->path->mode == MATCH_BY_INDEX) {
        if (from || layer)
            relax(s, row, 0, MIN(from + 1, s->past), total, origin);
        return;
    }
    /* At a lower frame rate, a frame can be any of the reference frames that it spans. */
    const int jitter =
        (int)ceil(MIN(frame_at(s, row)->duration / (reference_at(s, from)->duration + SAME_TIME),
                      MAX_FRAME_STEP) -
                  1.1);

    if (abs(from - rows[row - 1].expected) <= jitter)
        for (int column = MAX(rows[row].expected - jitter, from + 1);
             column <= MIN(rows[row].expected + jitter, s->past - 1); column++)
            relax(s, row, 0, column, total + COST_ROUNDING, origin);
    const double time = time_at(s, from) + frame_at(s, row)->time - frame_at(s, row - 1)->time;
    const int nearest = nearest_column(s, from, time);
    const double error = time - time_at(s, nearest);
    const int other = nearest + (error > 0 ? 1 : -1);
    const int is_edge = !rows[row - 1].expected || rows[row].expected == s->past;

    relax(s, row, 0, nearest, total + (nearest - from == step || is_edge ? 0 : COST_NEAREST),
          origin);
    if (other >= from && other <= s->past &&
        fabs(error) > 0.1 * fabs(time_at(s, other) - time_at(s, nearest)))
        relax(s, row, 0, other, total + (other - from == step ? 0 : COST_ROUNDING), origin);
}

static void enter_row(const Search *s, int row)
{
    float *const *before = s->totals[~row & 1];
    const Band from = band_of(s, row - 1);
    const float edit = COST_EDIT + COST_EARLY_EDIT * (float)(s->rows - row) / (float)s->rows;
    float skip = INFINITY;
    int skip_origin = 0;

    for (int column = from.first; column <= band_of(s, row).last; column++) {
        relax(s, row, 0, column, skip, skip_origin);
        skip += COST_SKIPPED;
        if (column > from.last)
            continue;
        const int layer = before[1][column] < before[0][column];
        const float total = before[layer][column];

        if (total == INFINITY)
            continue;
        relax_steps(s, row, column, total, layer);
        relax(s, row, 1, column, before[1][column], 4 * column + 3);
        relax(s, row, 1, column, before[0][column] + edit, 4 * column + 2);
        if (total + edit < skip) {
            skip = total + edit;
            skip_origin = 4 * column + 2 + layer;
        }
    }
}

static void enter_first_row(const Search *s)
{
    const int expected = s->path->rows->expected;
    const Band band = band_of(s, 0);

    for (int column = MAX(band.first, !!expected); column <= band.last; column++) {
        const int distance = abs(column - expected);

        relax(s, 0, 0, column, distance ? COST_EDIT + COST_SKIPPED * (float)distance : 0,
              distance ? 2 : 0);
    }
    if (!band.first)
        relax(s, 0, 1, 0, COST_EDIT, 2);
}

static void add_row(const Search *s, int row)
{
    float *const *totals = s->totals[row & 1];
    const Band band = band_of(s, row);

    for (int column = 0; column < s->columns; column++)
        totals[0][column] = totals[1][column] = INFINITY;
    if (row)
        enter_row(s, row);
    else
        enter_first_row(s);
    compute_match_costs(s, row);
    for (int column = band.first; column <= band.last; column++) {
        totals[0][column] += s->costs[column];
        totals[1][column] += MIN(s->costs[column], s->costs[0]) + COST_ADDED;
    }
    s->path->cost_without_edits +=
        s->costs[CLAMP(s->path->rows[row].expected, band.first, band.last)];
}

static void trace_back(const Search *s)
{
    float *const *totals = s->totals[(s->rows - 1) & 1];
    const Band band = band_of(s, s->rows - 1);
    int column = s->path->rows[s->rows - 1].expected, layer = 0;

    for (int c = band.first; c <= band.last; c++) {
        for (int l = 0; l < LAYERS; l++) {
            if (totals[l][c] < totals[layer][column]) {
                column = c;
                layer = l;
            }
        }
    }
    s->path->cost = totals[layer][column];
    for (int row = s->rows - 1; row >= 0; row--) {
        const int origin = origins_of(s, row, layer)[column];
        PathRow *step = &s->path->rows[row];

        *step = (PathRow){ column, step->expected, layer, origin >> 1 & 1, step->edge };
        column = origin >> 2;
        layer = origin & 1;
    }
}

static int offset_of(const PathRow *row)
{
    return row->column - row->expected;
}

/* Removes edits that soon cancel out. They are a freeze or other damage, to be scored in place. */
static void drop_cancelling_edits(const Search *s)
{
    PathRow *rows = s->path->rows;

    for (int first = 0; first < s->rows; first++) {
        const int offset = first ? offset_of(&rows[first - 1]) : 0;
        int end = first, matches = 0;

        if (!rows[first].is_edit || (first && rows[first - 1].is_added))
            continue;
        for (; end < s->rows && (rows[end].is_added || offset_of(&rows[end]) != offset); end++)
            matches += !rows[end].is_added;
        for (int row = first; end < s->rows && matches <= FEW_MATCHES && row <= end; row++)
            rows[row] = (PathRow){ .column = CLAMP(rows[row].expected + offset, 0, s->past),
                                   .expected = rows[row].expected };
    }
}

static double distance_at(const Search *s, int row, int column)
{
    const QueuedFrame *frame = frame_at(s, row), *reference = reference_at(s, column);

    return distance_of(frame, reference, covariance_of(s->finder->dsp, frame, reference));
}

/*
 * A match and the frames added after it share one reference frame. If an added frame is much closer
 * to it, that frame becomes the match.
 */
static void prefer_closer_frames(const Search *s)
{
    PathRow *rows = s->path->rows;

    for (int row = s->window->history, match = -1; row < s->rows; row++) {
        const int column = rows[row].column;

        if (!rows[row].is_added)
            match = column > 0 && column < s->past ? row : -1;
        if (match < 0 || match == row ||
            2 * distance_at(s, row, column) + ROUNDING_ERROR > distance_at(s, match, column))
            continue;
        rows[match].is_edit = !match || !rows[match - 1].is_added;
        for (int i = match; i < row; i++)
            rows[i] =
                (PathRow){ column - 1, rows[i].expected, 1, i == match && rows[i].is_edit, 0 };
        rows[row].is_added = rows[row].is_edit = 0;
        match = row;
    }
}

static int allocate(PathFinder *finder, Search *s)
{
    enum {
        FLOAT_ROWS = 3 + 2 * LAYERS
    };
    const size_t size =
        s->columns * (FLOAT_ROWS * sizeof(float) + sizeof(uint16_t) * LAYERS * s->rows);

    if (size > finder->capacity) {
        fovea_path_finder_uninit(finder);
        if (!(finder->memory = calloc(2, size)))
            return FAIL_MEMORY(&finder->log);
        finder->capacity = 2 * size;
    }
    float *next = finder->memory;

    for (int i = 0; i < 2; i++) {
        s->products[i] = next;
        next += s->columns;
        for (int layer = 0; layer < LAYERS; layer++, next += s->columns)
            s->totals[i][layer] = next;
    }
    s->costs = next;
    s->origins = (void *)(next + s->columns);
    return FOVEA_OK;
}

int fovea_path_find(PathFinder *finder, const MatchWindow *window, MatchPath *path)
{
    Search s = search_of(finder, window, path);

    if (allocate(finder, &s) < 0)
        return FOVEA_ERROR_MEMORY;
    for (int row = 0; row < s.rows; row++)
        add_row(&s, row);
    trace_back(&s);
    drop_cancelling_edits(&s);
    prefer_closer_frames(&s);
    return FOVEA_OK;
}

void fovea_path_finder_uninit(PathFinder *finder)
{
    free(finder->memory);
    finder->memory = NULL;
    finder->capacity = 0;
}
