/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the cheapest way to match a window of distorted frames with reference frames, by dynamic
 * programming as in an edit distance. A step that the timestamps predict is free. A lost or added
 * frame has a cost, and so has a match that is clearly worse than that frame's best.
 */
#ifndef FOVEA_SYNC_MATCH_PATH_H
#define FOVEA_SYNC_MATCH_PATH_H

#include "sync/frame_queue.h"

/* What predicts the next reference frame. */
typedef enum MatchMode {
    MATCH_BY_TIME,
    MATCH_BY_INDEX,
} MatchMode;

/* Rows are distorted frames, and columns reference frames. */
typedef struct MatchWindow {
    int64_t first[SIDES];
    int count[SIDES];
    int history;  /* the number of leading rows that are already decided */
    double shift; /* as in a Matcher */
                  /* With MATCH_BY_INDEX and no history: the first row's reference frame. */
    int64_t next_by_index;
} MatchWindow;

/* Column 0 lies before the window, and the one after its last reference frame lies past it. */
typedef struct PathRow {
    int column;
    int expected; /* the column if there is no edit */
    int is_added, is_edit;
    int edge; /* the window's first or last column, if a still better match may lie beyond that */
} PathRow;

typedef struct MatchPath {
    MatchMode mode;
    float cost, cost_without_edits;
    PathRow rows[FOVEA_MAX_SEARCH_FRAMES + 64];
} MatchPath;

typedef struct PathFinder {
    Log log;
    const SignatureDsp *dsp;
    const FrameQueue *queues;
    void *memory;
    size_t capacity;
    MatchPath paths[2]; /* by MatchMode */
} PathFinder;

/* Fills in the `expected` columns of the mode's path, and sets the path to them. */
MatchPath *fovea_path_expect(PathFinder *finder, const MatchWindow *window, MatchMode mode);

/* Replaces a path from fovea_path_expect() by the cheapest. */
int fovea_path_find(PathFinder *finder, const MatchWindow *window, MatchPath *path);

void fovea_path_finder_uninit(PathFinder *finder);

/* Returns the covariance of two thumbnails, in squared 8-bit steps. */
static inline double covariance_of(const SignatureDsp *dsp, const QueuedFrame *a,
                                   const QueuedFrame *b)
{
    return dsp->dot(a->cells, b->cells, SIGNATURE_CELLS) / (16.0 * SIGNATURE_CELLS);
}

/* Returns the mean squared difference, ignoring brightness and small changes of contrast. */
static inline double distance_of(const QueuedFrame *distorted, const QueuedFrame *reference,
                                 double covariance)
{
    const double gain = CLAMP(covariance / (reference->variance + 1e-9), 0.8, 1.25);

    return MAX(distorted->variance + gain * (gain * reference->variance - 2 * covariance), 0);
}

/* Returns whether a distance exceeds this fraction of the larger of the frames' variances. */
static inline int exceeds_share(double distance, double share, const QueuedFrame *a,
                                const QueuedFrame *b)
{
    return distance > share * MAX(a->variance, b->variance) + FLAT_VARIANCE;
}

/* Pictures whose distance exceeds this fraction of their variance show different things. */
#define UNRELATED_SHARE 0.4

#endif
