/* What the parts of the quality filter share. */
#ifndef AVFILTER_FOVEA_QUALITY_H
#define AVFILTER_FOVEA_QUALITY_H

#include "libavutil/fifo.h"

#include "bridge.h"
#include "host.h"
#include "pairing.h"
#include "rolling.h"

enum {
    INPUT_DISTORTED,
    INPUT_REFERENCE,
    NB_INPUTS
};

#define READS_YUV (FOVEA_READS_LUMA | FOVEA_READS_CHROMA)

/* For an RGB input that some metrics take as it is, and others as YUV. */
typedef struct YuvConverter {
    struct SwsContext *sws;
    AVFrame **frames; /* a ring, as long as the library's queue */
    int nb_frames, newest;
    FoveaPicture original;
} YuvConverter;

typedef struct QualityContext {
    const AVClass *class;
    char *metrics;
    char *metric_options;
    char *model;
    char *log_path;
    char *log_fmt;
    int profile;
    int64_t start_frame, end_frame;
    int subsample;
    char *gate;
    double rolling_seconds;
    char *side_data;

    FoveaQuality *quality;
    FoveaReport *report;
    char **keys; /* of each series in the frames' metadata */
    char *rolling_key;
    RollingMean rolling;
    int with_sei;
    Pairing pairing;
    YuvConverter converters[NB_INPUTS];
    AVFifo *pending; /* Pairs, in order, that are being scored or wait behind one that is */
    FoveaReportInput inputs[NB_INPUTS]; /* kept, since the links are gone by uninit */
    int64_t unpaired_run;               /* distorted frames since the last pair */
    int64_t sent_unscored;              /* frames that could not wait for their metadata */
    int concluded;
} QualityContext;

/* Prints a remark on the inputs, and adds it to the log. */
int ff_quality_note(AVFilterContext *ctx, FoveaReportNote kind, const char *format, ...)
    av_printf_format(3, 4);

/* Fills in `inputs`, and the size, depth and layout in `params`. Refuses inputs of two sizes. */
int ff_quality_describe_inputs(AVFilterContext *ctx, FoveaQualityParams *params);

/* Refuses inputs whose scores would mean nothing, now that it is known what the metrics read. */
int ff_quality_check_inputs(AVFilterContext *ctx);

/* Notes what is done to the inputs' pictures, and tags that cast doubt on the scores. */
int ff_quality_note_conversions(AVFilterContext *ctx);

/* The format in which metrics that need YUV see an input. */
enum AVPixelFormat ff_quality_yuv_format(enum AVPixelFormat format);

/* One picture for each input. They are valid for as long as the library's queue can hold them. */
int ff_quality_pictures(AVFilterContext *ctx, const Pair *pair, FoveaPicture *pictures);
void ff_quality_free_converter(YuvConverter *converter);

/* Notes frames that found no partner, completes the log, prints the result and applies the gate. */
int ff_quality_summarize(AVFilterContext *ctx);

#endif
