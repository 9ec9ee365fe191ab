/* What the parts of the quality filter share. */
#ifndef AVFILTER_FOVEA_QUALITY_H
#define AVFILTER_FOVEA_QUALITY_H

#include "libavutil/fifo.h"

#include "bridge.h"
#include "pairing.h"

enum {
    INPUT_DISTORTED,
    INPUT_REFERENCE,
    NB_INPUTS
};

typedef struct QualityContext {
    const AVClass *class;
    char *metrics;
    char *model;
    char *log_path;
    char *log_fmt;
    int profile;

    FoveaQuality *quality;
    FoveaReport *report;
    char **keys; /* of each series in the frames' metadata */
    Pairing pairing;
    AVFifo *pending; /* Pairs, in order, that are being scored or wait behind one that is */
    FoveaReportInput inputs[NB_INPUTS]; /* kept, since the links are gone by uninit */
    int64_t unpaired_run;               /* distorted frames since the last pair */
    int64_t sent_unscored;              /* frames that could not wait for their metadata */
    int concluded;
} QualityContext;

/* Prints a remark on the inputs, and adds it to the log. */
int ff_quality_note(AVFilterContext *ctx, FoveaReportNote kind, const char *format, ...)
    av_printf_format(3, 4);

/* Refuses inputs whose scores would mean nothing, and fills in `inputs`. */
int ff_quality_check_inputs(AVFilterContext *ctx);

/* Notes what is done to the inputs' pictures, and tags that cast doubt on the scores. */
int ff_quality_note_conversions(AVFilterContext *ctx);

/* Notes frames that found no partner, prints the result and completes the log. */
int ff_quality_summarize(AVFilterContext *ctx);

#endif
