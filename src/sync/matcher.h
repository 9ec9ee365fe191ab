/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decides which reference frame each distorted frame shows. It looks a few frames ahead, and
 * widens its window only while the pictures do not confirm what it would decide.
 */
#ifndef FOVEA_SYNC_MATCHER_H
#define FOVEA_SYNC_MATCHER_H

#include "sync/match_path.h"

enum {
    MATCH_HISTORY = 16,         /* decided frames whose evidence still counts */
    MATCH_PAST_REFERENCES = 24, /* and how many reference frames back they may lie */
    /* A result of fovea_matcher_decide(): the next frame's time lies far ahead. */
    MATCH_NOT_DUE = FOVEA_END + 1,
};

typedef struct Matcher {
    PathFinder finder;
    FrameQueue *queues; /* by FoveaSide */
    int is_fixed;       /* frames stay where their times put them */
    int reach;          /* the longest edit in frames, or 0 for any */
    int rates_differ;

    int64_t next_reference; /* the caller is done with those before it */
    int64_t decided;        /* the distorted frames before it have their Match */
    int64_t history;        /* the first decided frame that the next decision looks back at */
    MatchMode mode;
    double shift;       /* from a distorted frame's time to its reference frame's */
    double index_shift; /* the shift when matching by index began */
    int level;          /* how many times the window has been widened */
    int64_t gap_tested;
    int64_t wanted[SIDES]; /* after FOVEA_AGAIN: the queues must reach these numbers */

    int has_matched; /* a frame with detail has been matched */
    int lost_start;  /* a search failed before any such match */
} Matcher;

/* How well the pictures confirm a run of matches, from worst to best. */
typedef enum Agreement {
    AGREEMENT_NONE,
    AGREEMENT_FLAT,
    AGREEMENT_UNCLEAR, /* they are alike, but do not change alike */
    AGREEMENT_STILL,
    AGREEMENT_CONFIRMED,
} Agreement;

/* The result of fovea_matcher_probe(): a window's extent, and its best run of matches. */
typedef struct Probe {
    int64_t ends[SIDES];
    int is_widest;
    int is_confirmed; /* a decision at this level would not need a wider window */
    Agreement agreement;
    int64_t pair[SIDES]; /* the frame numbers of one match from that run */
} Probe;

/* `matcher` must be zeroed. */
void fovea_matcher_init(Matcher *matcher, FrameQueue *queues, FoveaCpuLevel cpu, const Log *log);
void fovea_matcher_uninit(Matcher *matcher);

/*
 * Decides at least one more frame; there must be an undecided one. Returns FOVEA_OK, FOVEA_AGAIN,
 * MATCH_NOT_DUE or an error.
 */
int fovea_matcher_decide(Matcher *matcher);

/* Examines the window of a level without deciding anything. Can return FOVEA_AGAIN. */
int fovea_matcher_probe(Matcher *matcher, int level, Probe *probe);

/* Returns the most undecided frames of a side that the widest window holds. */
int fovea_matcher_frame_limit(const Matcher *matcher, FoveaSide side);

/* Drops the frames that no decision will need, but no distorted frame from `kept` on. */
void fovea_matcher_trim(Matcher *matcher, int64_t kept);

#endif
