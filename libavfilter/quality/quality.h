/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the quality filter share. The libvmaf filter runs on them too. */
#ifndef AVFILTER_FOVEA_QUALITY_QUALITY_H
#define AVFILTER_FOVEA_QUALITY_QUALITY_H

#include "../common/options.h"
#include "../common/pairing.h"
#include "../common/upstream_scale.h"
#include "regions.h"
#include "rolling_mean.h"
#include "scoring.h"

/* The form in which a rendition and the reference are compared. memcmp() compares two. */
typedef struct ScoringFormat {
    int width, height, depth;
    int is_gray; /* either side is */
    int log2_chroma_width, log2_chroma_height;
    enum AVColorSpace matrix; /* unspecified leaves each side its own */
    enum AVColorRange range;  /* likewise */
    FoveaColor color;         /* for sides without tags, if a metric reads each by its own */
    /* What registration has made of the reference: */
    FoveaRect area, picture;
    FoveaTags inferred;
    FoveaFields fields;
} ScoringFormat;

/* How one input gets that form. */
typedef struct Conformer {
    Converter yuv;   /* for the metrics that compare code values */
    Converter color; /* for those that read each picture by its tags: it is only scaled */
    FoveaPicture picture, original;
} Conformer;

/* What belongs to an engine. */
typedef struct Group {
    ScoringFormat common;
    Conformer reference;
    int drops_frames;    /* a reference frame with no partner is not pushed */
    int64_t next_number; /* of the frame after the last that was */
    double time;         /* of the last reference frame */
    int is_finished;     /* the engine takes no more */
    int has_ended;       /* and the pairings give no more */
} Group;

/* What belongs to a rendition. */
typedef struct OutputQueue {
    Conformer conformer;
    SourceFormat origin;
    const FoveaPairingStep *step; /* its next row, which waits for those of the engine's others */
    int has_ended;                /* its pairing */
    AVFifo *waiting; /* frames, in order, that are being scored or wait behind one that is */
    int unscored_rows;
    int64_t end_pts; /* of the last row's reference frame */
    int idle_run;    /* entries since the last row */
    char **keys;     /* of each series in the frames' metadata */
    char *rolling_key;
    RollingMean rolling;
    int64_t damaged[2]; /* by FoveaSide: frames that their decoder has marked */
    FoveaFrameRange damaged_frames[2];
    int64_t sent_unscored; /* frames that could not wait for their metadata */
} OutputQueue;

typedef struct QualityContext {
    const AVClass *class;
    Scoring scoring;

    char *metrics;
    char *metric_options;
    char *model;
    char *log_path;
    char *log_fmt;
    int profile;
    int64_t start_frame, end_frame;
    int subsample;
    GateOptions gates;
    double rolling_seconds;
    char *side_data;
    int renditions;
    char *sync;
    const char *scaler;
    int checks;
    char *output;
    char *map;
    RegionOptions regions;
    char *backend_name;
    int device;

    /* For the libvmaf filter: */
    int like_libvmaf; /* its series and frame numbers, and frames pass at once with no metadata */
    const FoveaQualityRequest *const *requests;
    int threads;
    int ends_with_reference;              /* later distorted frames are not passed on */
    int (*advance)(AVFilterContext *ctx); /* if set, it reads the inputs in place of the pairing */
    int (*print)(AVFilterContext *ctx);   /* the result, in place of the usual summary */

    const char *scored_map; /* that the engines make */
    int is_disabled;        /* by the option `enable`, at the latest row */
    int backend;            /* a FoveaBackend, or BACKEND_AUTO */
    int with_sei, with_regions, with_map;
    int is_closing; /* uninit has begun */
    Pairing pairing;
    Group *groups;
    OutputQueue *output_queues;
} QualityContext;

/* Whether a rendition is through with all frames of a side. */
static inline int input_is_over(const QualityContext *s, int rendition, FoveaSide side)
{
    return s->pairing.inputs[rendition].stats->is_over[side] && !s->output_queues[rendition].step;
}

/* ---- quality_run.c: a filter's callbacks, once its options are read ---- */

int ff_quality_init(AVFilterContext *ctx);
int ff_quality_config_output(AVFilterLink *outlink);
void ff_quality_uninit(AVFilterContext *ctx);

/*
 * For a filter with its own `advance`, which pushes its frames to the pairing: it opens
 * the inputs, and then takes steps until one returns AVERROR(EAGAIN) or AVERROR_EOF.
 */
int ff_quality_open_inputs(AVFilterContext *ctx);
int ff_quality_step(AVFilterContext *ctx);

/* ---- quality_conform.c ---- */

/* The area that is scored. A frame may have another size than its video's first, `picture`. */
FoveaRect ff_quality_area_in(const AVFrame *frame, FoveaRect area, FoveaRect picture);

/* From the first frames. `reads` is of the metrics, before their models are known. */
ScoringFormat ff_quality_scoring_format(const AVFilterContext *ctx, int rendition, int reads);

/* Notes a distorted video that a player would show stretched. */
void ff_quality_check_shape(AVFilterContext *ctx, int rendition);

/* Fills in the conformer's picture, and has the engine hold it. `input` is the filter's. */
int ff_quality_conform(AVFilterContext *ctx, Engine *engine, int input, const AVFrame *frame);

void ff_quality_conformer_uninit(Conformer *conformer);

/* ---- quality_outputs.c ---- */

int ff_quality_output_init(AVFilterContext *ctx, int rendition);

/* Queues what a step adds to a rendition's outputs. It must come before the step's push. */
int ff_quality_output_add(AVFilterContext *ctx, int rendition, const FoveaPairingStep *step);

/* A Scoring's `deliver`. */
int ff_quality_output_deliver(AVFilterContext *ctx, int rendition, const FoveaQualityScores *scores,
                              const double *values);

/* Sends the frames that wait for nothing, and ends the outputs that will have no more. */
int ff_quality_output_flush(AVFilterContext *ctx, int rendition);

void ff_quality_output_uninit(OutputQueue *output_queue);

/* ---- quality_summary.c ---- */

/* Notes frames that found no partner, completes the logs, prints the result and applies the gate.
 */
int ff_quality_summarize(AVFilterContext *ctx);

#endif
