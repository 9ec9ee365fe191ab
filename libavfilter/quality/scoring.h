/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A run of libfovea inside a filter: its engines, the frames that they are reading, and its logs.
 */
#ifndef AVFILTER_FOVEA_QUALITY_SCORING_H
#define AVFILTER_FOVEA_QUALITY_SCORING_H

#include "libavutil/fifo.h"

#include "../common/frame_mapper.h"
#include "../common/life_cycle.h"

/* Scores the renditions that can share the work on the reference. */
typedef struct Engine {
    FoveaQuality *quality;
    int members[FOVEA_MAX_RENDITIONS], nb_members;
    AVFifo *held; /* the AVFrames of each queued frame, and then a NULL */
} Engine;

typedef struct Rendition {
    Engine *engine;
    int index; /* among its engine's members */
    FoveaReport *report;
    FoveaReportInput input;
} Rendition;

typedef struct Scoring {
    LifeCycle life; /* so a filter's context has its Scoring right after the AVClass */
    Diagnostics diag;
    const char *log_path, *log_fmt;
    /* Gets each rendition's share of each frame in turn; NULL where that is not scored. */
    int (*deliver)(AVFilterContext *ctx, int rendition, const FoveaQualityScores *scores,
                   const double *values);
    int tolerates_curves; /* mixed transfer curves are only a warning */

    FrameMapper mapper; /* it must be placed before an engine opens */
    Rendition renditions[FOVEA_MAX_RENDITIONS];
    Engine engines[FOVEA_MAX_RENDITIONS];
    int nb_renditions, nb_engines;
    FoveaReportInput reference; /* kept, since the links are gone by uninit */
    int logs_are_open;
} Scoring;

/* The reference is the last input. */
void ff_fovea_scoring_init(Scoring *s, AVFilterContext *ctx);

/* Adds a rendition to an engine that is not open yet, or with NULL to a new one. Returns it. */
Engine *ff_fovea_scoring_join(Scoring *s, Engine *engine, int rendition);

/* Fills in the renditions, the CPU level, the device and the callback. */
int ff_fovea_scoring_open(Scoring *s, Engine *engine, FoveaQualityParams *params);

/* Gives a frame's picture, and keeps its pixels until the engine is done with the next push. */
int ff_fovea_scoring_take(Scoring *s, Engine *engine, int input, const AVFrame *frame,
                          FoveaPicture *picture);

/* The first push opens the logs: all that is refused before then leaves older ones alone. */
int ff_fovea_scoring_push(Scoring *s, Engine *engine, const FoveaQualityFrame *frame);

/* Logs and delivers the scores that are ready. */
int ff_fovea_scoring_collect(Scoring *s);

/* The same for all that are still queued. No more can be pushed. */
int ff_fovea_scoring_finish(Scoring *s);

/* Gives the verdicts their defects, and completes the logs with the inputs and the notes. */
int ff_fovea_scoring_close_logs(Scoring *s);

/* Makes the gate fail in the logs. */
void ff_fovea_scoring_mark_incomplete(Scoring *s);

void ff_fovea_scoring_uninit(Scoring *s);

static inline const FoveaQualityInfo *rendition_info(const Scoring *s, int rendition)
{
    return fovea_quality_info(s->renditions[rendition].engine->quality);
}

static inline int64_t rendition_scored(const Scoring *s, int rendition)
{
    const Rendition *r = &s->renditions[rendition];
    return r->engine && r->engine->quality ? fovea_quality_scored(r->engine->quality, r->index) : 0;
}

/* ---- scoring_checks.c ---- */

/* Warns of tags that cast doubt on the scores, and refuses those that leave them no meaning. */
int ff_fovea_check_tags(Scoring *s, int rendition, const AVFrame *distorted,
                        const AVFrame *reference, const FoveaRegistration *registration);

/* Says all that the checks have found. */
void ff_fovea_diagnose_findings(Scoring *s, int rendition);

#endif
