/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The private context of the quality filter. The libvmaf filter is built on it too. */
#ifndef AVFILTER_FOVEA_QUALITY_QUALITY_H
#define AVFILTER_FOVEA_QUALITY_QUALITY_H

#include "../common/life_cycle.h"
#include "../common/pairing.h"
#include "../common/upstream_scale.h"
#include "regions.h"
#include "rolling_mean.h"
#include "upscaler.h"

/* The format in which a rendition is compared with the reference. memcmp() can compare two. */
typedef struct ScoringFormat {
    int width, height, depth;
    int is_gray; /* either input is gray */
    int log2_chroma_width, log2_chroma_height;
    enum AVColorSpace matrix; /* if unspecified, each input keeps its own */
    enum AVColorRange range;  /* likewise */
    FoveaColor color;         /* defaults for untagged inputs, for the colour metrics and HDR */
    int transfer;             /* the reference's, as tagged or inferred; or 0 */
    AVRational frame_rate;    /* of the scored frames, or 0/1 */
    /* The reference's registration: */
    FoveaRect area, picture;
    FoveaTags inferred;
    FoveaFields fields;
} ScoringFormat;

/* One input's latest frame in the scoring format, and the converters that produce it. */
typedef struct InputPicture {
    FoveaPicture picture;  /* for the metrics that compare code values */
    FoveaPicture original; /* only scaled, for the colour metrics, which go by its tags */
    FoveaPicture decoded;  /* at its own size, for an HDR model, which also goes by its tags */
    Converter converter, original_converter, decoded_converter;
    Upscaler upscaler;
    const FoveaScaler *scaler; /* set if `picture` is left for libfovea to scale */
} InputPicture;

typedef struct Rendition Rendition;

/* One FoveaQuality. It scores all the renditions that can share the work on the reference. */
typedef struct Engine {
    FoveaQuality *quality;
    Rendition *renditions[FOVEA_MAX_RENDITIONS];
    int nb_renditions;
    ScoringFormat format;
    InputPicture reference;
    AVFifo *held_frames; /* the AVFrames that libfovea is reading; a NULL follows each push's */

    int drops_frames;    /* unmatched reference frames are not pushed */
    int64_t next_number; /* the last pushed frame's number plus 1 */
    double time;         /* of the last reference frame, in seconds */
    int is_finished;     /* fovea_quality_finish() has been called */
    int has_ended;       /* all its renditions' pairings have ended */
} Engine;

/* One distorted input, from its pairing to its output and its log. */
struct Rendition {
    int index; /* of its input, and of its output */

    DistortedInput *input;
    const FoveaPairingStep *step; /* its next step, held until the engine's others have theirs */
    int has_ended;                /* its pairing has returned AVERROR_EOF */
    SourceFormat source;
    int64_t nb_corrupt[2]; /* frames with decoding errors, by FoveaSide */
    FoveaFrameRange corrupt_range[2];

    Engine *engine; /* NULL until the filter has started */
    int slot;       /* its index among the engine's renditions */
    InputPicture distorted;

    FoveaReport *report;
    FoveaRect visible_reference; /* in its first frame */
    FoveaReportInput report_input;

    AVFifo *output_queue;  /* frames that are being scored, or that wait behind one that is */
    int nb_pending;        /* queue entries that wait for a score */
    int nb_since_pair;     /* entries queued since the last pair */
    int64_t nb_sent_early; /* frames that were sent before their scores were ready */
    int64_t end_pts;       /* the end of the last pair's reference frame */
    char **keys;           /* each series' metadata key, then NULL */
    char *rolling_key;
    RollingMean rolling;
};

typedef struct QualityContext {
    FilterBase base;

    /* Options: */
    char *metrics;
    char *metric_options;
    char *model;
    int profile;
    int64_t start_frame, end_frame;
    int subsample;
    double rolling_seconds;
    char *side_data;
    int nb_renditions; /* also the index of the reference input */
    char *sync;
    const char *scaler;
    int checks;
    char *output;
    char *map;
    RegionOptions regions;

    /* Derived from the options: */
    const char *map_metric; /* the metric whose map the engines compute, or NULL */
    int with_sei, with_regions, with_map;
    /* Optional. Receives each frame's scores in order. `values` is NULL if it was not scored. */
    int (*on_scores)(AVFilterContext *ctx, Rendition *r, const FoveaQualityScores *scores,
                     const double *values);

    /*
     * Set only by the libvmaf filter. With `like_libvmaf`, series and frame numbers are libvmaf's,
     * frames pass at once with no metadata, and an SDR model takes incompatible transfer functions.
     */
    int like_libvmaf;
    const FoveaQualityRequest *const *requests;
    int threads;
    int ends_with_reference;               /* later distorted frames are not passed through */
    int (*activate)(AVFilterContext *ctx); /* if set, reads the inputs in place of the pairing */
    int (*print_result)(AVFilterContext *ctx); /* replaces the usual summary */

    Pairing pairing;
    Rendition renditions[FOVEA_MAX_RENDITIONS];
    Engine engines[FOVEA_MAX_RENDITIONS];
    int nb_engines;
    FoveaReportInput reference_input; /* a copy, since the links are gone by uninit */
    int logs_are_open;
    int is_disabled; /* the timeline option `enable` is off at the latest reference frame */
    int is_closing;  /* uninit has begun */
} QualityContext;

/* Whether a rendition has processed all the frames of a side. */
static inline int side_is_over(const Rendition *r, FoveaSide side)
{
    return r->input->stats->is_over[side] && !r->step;
}

static inline const FoveaQualityInfo *rendition_info(const Rendition *r)
{
    return fovea_quality_info(r->engine->quality);
}

static inline int64_t scored_frames(const Rendition *r)
{
    return r->engine && r->engine->quality ? fovea_quality_scored(r->engine->quality, r->slot) : 0;
}

/* ---- quality_run.c: the life cycle ---- */

/* Call it in `init`, once `nb_renditions` is set. */
void ff_quality_init(AVFilterContext *ctx);
void ff_quality_uninit(AVFilterContext *ctx);

/*
 * Processes one pairing step. A filter with its own `activate` pushes frames to the pairing, and
 * then calls this until it returns AVERROR(EAGAIN) or AVERROR_EOF.
 */
int ff_quality_step(AVFilterContext *ctx);

/* ---- quality_setup.c ---- */

int ff_quality_config_output(AVFilterLink *outlink);

/* Selects the device and opens the pairing. ff_quality_start() does so if the filter has not. */
int ff_quality_open_inputs(AVFilterContext *ctx);

/* Opens the engines. Returns AVERROR(EAGAIN) until all inputs are registered. */
int ff_quality_start(AVFilterContext *ctx);

/* ---- quality_format.c ---- */

/* The format of a family such as "gbrp" with at least this depth, or AV_PIX_FMT_NONE. */
enum AVPixelFormat ff_quality_find_format(const char *family, int depth);

/* The planar YUV format with this subsampling, or 4:4:4 if FFmpeg has none. */
enum AVPixelFormat ff_quality_yuv_format(int log2_width, int log2_height, int depth);

/* The format of a frame's area. `inferred` fills in missing tags. RGB and gray get no tags. */
FrameFormat ff_quality_tagged_format(const AVFrame *frame, const AVFilterLink *link, FoveaRect area,
                                     FoveaTags inferred);

/* Chooses the format from the first frames. `reads` is fovea_metrics_read() of the metrics. */
ScoringFormat ff_quality_scoring_format(const AVFilterContext *ctx, const Rendition *r, int reads);

/* Applies the reference's tags that registration has inferred since the format was chosen. */
void ff_quality_update_format(ScoringFormat *format, FoveaTags inferred);

/* Returns the first of two colour tags that is specified, or 0. */
static inline int first_tag(int preferred, int fallback)
{
    return avfilter_fovea_tag(preferred) ? preferred : avfilter_fovea_tag(fallback);
}

/* ---- quality_convert.c ---- */

/* Converts a frame of a filter input into its InputPicture, for the engine's next push. */
int ff_quality_convert(AVFilterContext *ctx, Engine *engine, int input, const AVFrame *frame);

void ff_quality_picture_uninit(InputPicture *picture);

/* ---- quality_checks.c ---- */

/* Warns if a rendition's display aspect ratio differs from the reference's. */
void ff_quality_check_aspect_ratio(QualityContext *s, const Rendition *r);

/* Warns of tags that make the scores doubtful, and rejects those that make them meaningless. */
int ff_quality_check_tags(QualityContext *s, const Rendition *r, const AVFrame *distorted,
                          const AVFrame *reference);

/* ---- quality_engine.c ---- */

/* Whether the metrics or models include one that no GPU computes. */
int ff_quality_needs_cpu(const QualityContext *s);

/* Opens an engine, once its format and its renditions are set. */
int ff_quality_engine_open(AVFilterContext *ctx, Engine *engine);

/* Maps a frame to a picture, and holds a reference to it until the next push has been scored. */
int ff_quality_engine_map(QualityContext *s, Engine *engine, int input, const AVFrame *frame,
                          FoveaPicture *picture);

/* Holds a reference to any buffer in the same way. */
int ff_quality_engine_hold(Engine *engine, const AVBufferRef *buffer);

/* The first push opens the logs, so an error before it leaves existing log files untouched. */
int ff_quality_engine_push(AVFilterContext *ctx, Engine *engine, const FoveaQualityFrame *frame);

/* Logs the scores that are ready in any engine, and passes them to `on_scores`. */
int ff_quality_collect_scores(AVFilterContext *ctx);

void ff_quality_engine_uninit(Engine *engine);

/* ---- quality_logs.c ---- */

int ff_quality_open_logs(QualityContext *s);

/* Adds the defects to the verdicts, and closes all logs. Returns the first error. */
int ff_quality_close_logs(QualityContext *s);

/* ---- quality_outputs.c ---- */

int ff_quality_output_init(Rendition *r);

/* Queues a step's output frame. Call it before the step is pushed to the engine. */
int ff_quality_output_add(const QualityContext *s, Rendition *r, const FoveaPairingStep *step);

/* The quality filter's `on_scores`: attaches the scores to their frame and sends it. */
int ff_quality_output_scores(AVFilterContext *ctx, Rendition *r, const FoveaQualityScores *scores,
                             const double *values);

/* Sends the frames that need no score, and closes the outputs that will get no more frames. */
int ff_quality_output_flush(AVFilterContext *ctx, Rendition *r);

void ff_quality_output_uninit(Rendition *r);

/* ---- quality_summary.c ---- */

/* Adds the final diagnostics, closes the logs, prints the results and applies the gate. */
int ff_quality_summarize(AVFilterContext *ctx);

#endif
