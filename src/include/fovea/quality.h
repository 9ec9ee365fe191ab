/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Full-reference video quality: push frames, pull their scores in the same order.
 *
 *     for each frame:
 *         fovea_quality_push(q, &frame);
 *         while (fovea_quality_pull(q, &scores) == FOVEA_OK) ...
 *     fovea_quality_finish(q);
 *     while (fovea_quality_pull(q, &scores) == FOVEA_OK) ...
 *
 * Use a context from one thread at a time. Contexts share nothing.
 */
#ifndef FOVEA_QUALITY_H
#define FOVEA_QUALITY_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>
#include <fovea/device.h>
#include <fovea/diagnostics.h>
#include <fovea/map.h>
#include <fovea/picture.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_RENDITIONS 64
#define FOVEA_MAX_MODELS     16
#define FOVEA_MAX_THREADS    256

typedef struct FoveaQuality FoveaQuality;

/* What metrics read of a picture. */
typedef enum FoveaReads {
    FOVEA_READS_LUMA = 1,   /* so it must be gray or YUV */
    FOVEA_READS_CHROMA = 2, /* so it must be subsampled as the parameters say */
    FOVEA_READS_COLOR = 4,  /* any layout, each picture by its own tags */
} FoveaReads;

/* A model or a metric with settings of its own. */
typedef struct FoveaQualityRequest {
    size_t struct_size;
    const char *model;  /* a built-in name or a path; or NULL, for */
    const char *metric; /* one metric other than vmaf */
    /* As in FoveaQualityParams, but for this request alone. */
    const char *metric_options;
    /* Of a model's series. NULL means "vmaf", or the model's own name if that is taken. */
    const char *name;
    int enable_transform, disable_clip;
    int draws_map; /* `map` takes this request's options */
} FoveaQualityRequest;

#define FOVEA_QUALITY_REQUEST_INIT .struct_size = sizeof(FoveaQualityRequest)

typedef struct FoveaQualityParams {
    size_t struct_size;
    int width, height;
    int depth; /* of the deepest picture; shallower ones are raised to it by a shift */
    /* Names joined by '+', as in "vmaf+psnr+ssim". NULL means "vmaf". */
    const char *metrics;
    /*
     * Built-in names or paths of JSON files, ending in NULL. NULL means vmaf_v0.6.1. The first
     * model's series is called "vmaf", and the others have their own names.
     */
    const char *const *models;
    int renditions; /* distorted pictures for each reference; 0 means 1 */
    int threads;    /* 0 means one for each core; with 1, push does the work itself */
    FoveaCpuLevel cpu;
    int profile; /* time the stages, for fovea_quality_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
    /* For metrics that read chroma: gray if there is none, or else either YUV layout. */
    FoveaLayout layout;
    int log2_chroma_width, log2_chroma_height; /* 0 to 2 */
    /* METRIC.OPTION=VALUE, joined by '|'. They also apply where a model uses that metric. */
    const char *metric_options;
    /* Frames outside this range only feed their neighbours' motion. An end of 0 is the video's. */
    int64_t start_frame, end_frame;
    int subsample; /* scores one frame in each group of so many; 0 means 1 */
    /* Conditions such as "vmaf.p1>=60", joined by '|', for fovea_quality_verdict(). */
    const char *gate;
    /* In place of `metrics` and `models`. It ends in NULL. */
    const FoveaQualityRequest *const *requests;
    /* Models give all the series that libvmaf logs, and subsampling takes each group's first. */
    int like_libvmaf;
    int is_sparse;   /* frames may set `skipped` and `is_unscored` */
    int with_checks; /* for fovea_quality_findings() */
    /* vif, ssim, cambi or ssimulacra2: the scores come with its maps. It joins the metrics. */
    const char *map;

    /*
     * NULL is the CPU. A GPU draws no maps, and scales a picture of another size itself. Once it
     * has failed, each push and pull fails too.
     */
    const FoveaDevice *device;
    /* If set, fovea_quality_open() adds its warnings to this list, and does not log them. */
    FoveaDiagnostics *diagnostics;
    /* Codes of defects that do not fail the gate, joined by '|'; or "all". */
    const char *allow;
} FoveaQualityParams;

#define FOVEA_QUALITY_PARAMS_INIT .struct_size = sizeof(FoveaQualityParams)

typedef struct FoveaQualityFrame {
    size_t struct_size;
    const FoveaPicture *reference;
    /* One for each rendition. NULL is before its start or after its end: motion stops there. */
    const FoveaPicture *const *distorted;
    double time;     /* seconds; only handed back */
    void *opaque;    /* only handed back */
    int64_t skipped; /* frames left out just before: they have numbers, but motion spans them */
    int is_unscored; /* it only feeds its neighbours' motion */
} FoveaQualityFrame;

#define FOVEA_QUALITY_FRAME_INIT .struct_size = sizeof(FoveaQualityFrame)

typedef struct FoveaQualityScores {
    int64_t frame; /* counts pushed and skipped frames from 0 */
    double time;
    void *opaque;
    /* [rendition][series]. NULL if the frame is not scored; and so is a rendition that is not. */
    const double *const *values;
    const FoveaMap *maps; /* [rendition], if `map` is set; valid only until the next push or pull */
} FoveaQualityScores;

/* What a context has settled on. Valid until it is closed. */
typedef struct FoveaQualityInfo {
    int width, height, depth;
    int renditions;
    int threads;
    FoveaCpuLevel cpu;
    int queue_size; /* the most frames that can be pushed and not yet pulled */
    int series_count;
    const char *const *series; /* libvmaf's names, in its order */
    int model_count;
    const char *const *models; /* as they were asked for */
    const int *model_series;   /* the series that holds each model's score */
    int64_t frames;            /* pulled so far */
    int reads;                 /* FoveaReads, combined */
    int aggregate_count;
    const char *const *aggregates; /* values of the whole video, such as apsnr_y */
    int64_t scored;                /* of `frames`: those in which any rendition was */
    int lead_series;               /* the first model's, or else the first */
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
} FoveaQualityInfo;

typedef enum FoveaPool {
    FOVEA_POOL_MIN,
    FOVEA_POOL_MAX,
    FOVEA_POOL_MEAN,
    FOVEA_POOL_HARMONIC_MEAN, /* libvmaf's: of the values plus one, less one; the minimum, if <= -1
                               */
    FOVEA_POOL_P1,            /* percentiles interpolate linearly between ranks */
    FOVEA_POOL_P5,
    FOVEA_POOL_MEDIAN,
    FOVEA_POOL_STDDEV, /* of the population */
} FoveaPool;

typedef struct FoveaCondition {
    const char *text;
    double value; /* NaN if no frame was scored */
    int passed;
} FoveaCondition;

/* About a second of scored frames. */
typedef struct FoveaStretch {
    int64_t first_frame, last_frame;
    double first_time, last_time;
    double mean;
} FoveaStretch;

typedef struct FoveaDefect {
    FoveaDiagnosticCode code;
    int is_allowed;
    const char *message;
    int64_t frame; /* the first reference frame concerned */
    double time;
} FoveaDefect;

typedef struct FoveaVerdict {
    /* There is no gate; or the run is whole, scored a frame, meets every condition, and has only
     * allowed defects. */
    int passed;
    int condition_count;
    const FoveaCondition *conditions;
    /* These are of the lead series: */
    int stretch_count;
    const FoveaStretch *stretches; /* the worst first; they do not overlap */
    double mean_error; /* the standard error that subsampling gives the mean; NaN if unknown */
    /* One for each code, in the order of their frames: */
    int defect_count;
    const FoveaDefect *defects;
} FoveaVerdict;

/* The key that logs use for a pool; NULL past the last one. */
FOVEA_API const char *fovea_pool_name(FoveaPool pool);

/* The name of a model that is compiled in; NULL past the last one. */
FOVEA_API const char *fovea_builtin_model(int index);

/* The FoveaReads of a list of metrics, before a context exists. "vmaf" counts as luma. */
FOVEA_API int fovea_metrics_read(const char *metrics);

/* Checks everything that can be checked without a frame. Nothing in `params` is kept. */
FOVEA_API int fovea_quality_open(FoveaQuality **quality, const FoveaQualityParams *params);

FOVEA_API const FoveaQualityInfo *fovea_quality_info(const FoveaQuality *quality);

/*
 * Queues a frame, or returns FOVEA_AGAIN if the queue is full. The structs are copied but the
 * pixels are read in place: they must stay unchanged until this frame's scores have been pulled, or
 * the context closed.
 */
FOVEA_API int fovea_quality_push(FoveaQuality *quality, const FoveaQualityFrame *frame);

/* Whether the range and the subsampling choose a frame. If not, no rendition's pixels are read. */
FOVEA_API int fovea_quality_selects(const FoveaQuality *quality, int64_t frame);

/* Marks the end of the video. The last frames need it, as motion looks ahead. */
FOVEA_API void fovea_quality_finish(FoveaQuality *quality);

/*
 * Gives the scores of the oldest frame, valid until the next pull. Waits for them if the queue is
 * full or the video is finished, and otherwise returns FOVEA_AGAIN when they are not ready. Returns
 * FOVEA_END after the last frame.
 */
FOVEA_API int fovea_quality_pull(FoveaQuality *quality, const FoveaQualityScores **scores);

/* How many of a rendition's frames have been scored and pulled. */
FOVEA_API int64_t fovea_quality_scored(const FoveaQuality *quality, int rendition);

/* Pools one series over the frames scored so far. There must be at least one. */
FOVEA_API int fovea_quality_pool(FoveaQuality *quality, int rendition, int series, FoveaPool pool,
                                 double *value);

/* The same for any percentile, from 0 to 100. */
FOVEA_API int fovea_quality_percentile(FoveaQuality *quality, int rendition, int series,
                                       double percent, double *value);

/* One of the info's aggregates, over the frames scored so far. There must be at least one. */
FOVEA_API int fovea_quality_aggregate(FoveaQuality *quality, int rendition, int aggregate,
                                      double *value);

/*
 * For the gate's frames.missing and frames.extra: how many reference frames had no distorted frame
 * of their own, and the reverse. Both start as 0.
 */
FOVEA_API int fovea_quality_count_unmatched(FoveaQuality *quality, int rendition, int64_t missing,
                                            int64_t extra);

/*
 * Makes a diagnostic count in a rendition's verdict, if its severity is that of a defect. What
 * `with_checks` finds counts by itself, once the last frame has been pulled.
 */
FOVEA_API int fovea_quality_add_defect(FoveaQuality *quality, int rendition,
                                       const FoveaDiagnostic *diagnostic);

/* For a run that ends in an error: its gate then fails, whatever the frames so far scored. */
FOVEA_API void fovea_quality_mark_incomplete(FoveaQuality *quality);

/* Judges the frames pulled so far. A failed gate is no error. The result is valid until the next.
 */
FOVEA_API int fovea_quality_verdict(FoveaQuality *quality, int rendition,
                                    const FoveaVerdict **verdict);

/* Sends a table of the stages' times to the log callback, if `profile` was set. */
FOVEA_API void fovea_quality_log_profile(const FoveaQuality *quality);

/* Drops any frames still queued, frees the context and clears the pointer. */
FOVEA_API void fovea_quality_close(FoveaQuality **quality);

#ifdef __cplusplus
}
#endif

#endif
