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
 * A rendition is one distorted video; a context can score several against one reference. A series
 * is one per-frame value, such as "vmaf" or "psnr_y". A pool summarises a series over all frames.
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
#include <fovea/scaler.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_RENDITIONS 64
#define FOVEA_MAX_MODELS     16
#define FOVEA_MAX_THREADS    256

/*
 * A scoring context. Use it from one thread at a time. It runs worker threads of its own, which
 * never call the log callback. Contexts share no state.
 */
typedef struct FoveaQuality FoveaQuality;

/* The parts of a picture that metrics read. */
typedef enum FoveaReads {
    FOVEA_READS_LUMA = 1,   /* the picture must be gray or YUV */
    FOVEA_READS_CHROMA = 2, /* it must be subsampled as the parameters say */
    FOVEA_READS_COLOR = 4,  /* any layout; each picture is read by its own colour tags */
    /*
     * An HDR model converts each picture by its own colour tags, and scales it. If nothing else is
     * read, pictures can have any size, depth and layout.
     */
    FOVEA_READS_DECODED = 8,
} FoveaReads;

/* A model or a metric with settings of its own. */
typedef struct FoveaQualityRequest {
    size_t struct_size;
    const char *model;  /* as in FoveaQualityParams. Set either this or `metric` */
    const char *metric; /* one metric other than vmaf */
    /* As in FoveaQualityParams, but for this request alone. */
    const char *metric_options;
    /* The name of a model's series. NULL means "vmaf", or the model's own name if that is taken. */
    const char *name;
    int enable_transform, disable_clip;
    int draws_map; /* the map is drawn with this request's options */
} FoveaQualityRequest;

#define FOVEA_QUALITY_REQUEST_INIT .struct_size = sizeof(FoveaQualityRequest)

typedef struct FoveaQualityParams {
    size_t struct_size;
    int width, height;
    int depth; /* the highest bit depth; pictures with fewer bits are shifted up to it */
    /* Names joined by '+', as in "vmaf+psnr+ssim". NULL means "vmaf". */
    const char *metrics;
    /*
     * Built-in names or paths of JSON files, ending in NULL. The first model's series is called
     * "vmaf", and the others have their own names. NULL means "default", which is vmaf_v0.6.1, or
     * hdr_vmaf_v1.1.8_3d0h if `transfer` is PQ or HLG. "auto" is the v1 or HDR model for the
     * transfer function, size and frame rate.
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
    /*
     * Frames outside [start_frame, end_frame) only feed their neighbours' motion. An end_frame of 0
     * means the end of the video.
     */
    int64_t start_frame, end_frame;
    int subsample; /* scores one frame in each group of this many; 0 means 1 */
    /* Conditions such as "vmaf.p1>=60", joined by '|', for fovea_quality_verdict(). */
    const char *gate;
    /* An alternative to `metrics` and `models`, ending in NULL. */
    const FoveaQualityRequest *const *requests;
    /* Models give all the series that libvmaf logs, and subsampling takes each group's first. */
    int like_libvmaf;
    int is_sparse;   /* frames may set `skipped` and `is_unscored` */
    int with_checks; /* for fovea_quality_findings() */
    /*
     * vif, ssim, cambi or ssimulacra2: the scores come with its maps. It is added to the metrics.
     */
    const char *map;

    /*
     * NULL means the CPU. The device must stay open until the context is closed. A GPU draws no
     * maps, and scales pictures of another size itself. Once it has failed, every push and pull
     * fails too.
     */
    const FoveaDevice *device;
    /* If set, fovea_quality_open() adds its warnings to this list, and does not log them. */
    FoveaDiagnostics *diagnostics;
    /* Codes of defects that do not fail the gate, joined by '|'; or "all". */
    const char *allow;
    /*
     * Makes the CPU measure even the areas that are constant, unchanged or undistorted. The scores
     * are the same; this is for tests and benchmarks.
     */
    int disable_skipping;

    /* Of the reference, or 0 if unknown. Both choose the model, and XPSNR needs the frame rate. */
    int transfer; /* as in FoveaColor */
    double frame_rate;
} FoveaQualityParams;

#define FOVEA_QUALITY_PARAMS_INIT .struct_size = sizeof(FoveaQualityParams)

typedef struct FoveaQualityFrame {
    size_t struct_size;
    const FoveaPicture *reference;
    /*
     * One for each rendition. Use NULL before a rendition's start or after its end; motion is not
     * measured across a NULL.
     */
    const FoveaPicture *const *distorted;
    double time;     /* in seconds; returned with the scores */
    void *opaque;    /* returned with the scores */
    int64_t skipped; /* frames omitted just before this one: numbered, but motion spans them */
    int is_unscored; /* the frame only feeds its neighbours' motion */
    /*
     * Optional: for each rendition NULL, or a scaler from its YUV picture to the
     * context's size. A scaler must stay open until this frame's scores have been pulled.
     */
    const FoveaScaler *const *scalers;
} FoveaQualityFrame;

#define FOVEA_QUALITY_FRAME_INIT .struct_size = sizeof(FoveaQualityFrame)

typedef struct FoveaQualityScores {
    int64_t frame; /* counts pushed and skipped frames from 0 */
    double time;
    void *opaque;
    /*
     * [rendition][series]. NULL if the frame is not scored; values[r] is NULL if rendition r is
     * not.
     */
    const double *const *values;
    const FoveaMap *maps; /* [rendition], if `map` is set; valid only until the next push or pull */
} FoveaQualityScores;

/* A context's settings, with defaults resolved, and its progress. */
typedef struct FoveaQualityInfo {
    int width, height, depth;
    int renditions;
    int threads;
    FoveaCpuLevel cpu;
    int queue_size; /* the most frames that can be pushed and not yet pulled */
    int series_count;
    const char *const *series; /* libvmaf's names, in its order */
    int model_count;
    const char *const *models; /* the names or paths that were given or chosen */
    const int *model_series;   /* the series that holds each model's score */
    int64_t frames;            /* pulled so far */
    int reads;                 /* FoveaReads, combined */
    int aggregate_count;
    const char *const *aggregates; /* values of the whole video, such as apsnr_y */
    int64_t scored;                /* pulled frames in which any rendition was scored */
    int lead_series;               /* the first model's series, or else series 0 */
    FoveaBackend backend;
    const char *device;                /* the GPU's name; NULL on the CPU */
    int display_width, display_height; /* the size that HDR models scale to; otherwise 0 */
    /* A frame's scores depend on at most this many earlier and later frames. */
    int frames_before, frames_after;
} FoveaQualityInfo;

typedef enum FoveaPool {
    FOVEA_POOL_MIN,
    FOVEA_POOL_MAX,
    FOVEA_POOL_MEAN,
    /* As in libvmaf: n / sum(1 / (x + 1)) - 1. It is the minimum if that is -1 or less. */
    FOVEA_POOL_HARMONIC_MEAN,
    FOVEA_POOL_P1, /* percentiles interpolate linearly between ranks */
    FOVEA_POOL_P5,
    FOVEA_POOL_MEDIAN,
    FOVEA_POOL_STDDEV, /* of the population */
} FoveaPool;

typedef struct FoveaCondition {
    const char *text;
    double value; /* NaN if no frame was scored */
    int passed;
} FoveaCondition;

/* A run of about one second of scored frames, and the lead series' mean over it. */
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
    /*
     * 1 if there is no gate. Otherwise 1 only if the run is complete, scored at least one frame,
     * meets every condition and has only allowed defects.
     */
    int passed;
    int condition_count;
    const FoveaCondition *conditions;
    /* For the lead series: */
    int stretch_count;
    const FoveaStretch *stretches; /* the worst first; they do not overlap */
    double mean_error; /* the standard error that subsampling gives the mean; NaN if unknown */
    /* One for each code, in the order of their frames: */
    int defect_count;
    const FoveaDefect *defects;
} FoveaVerdict;

/* Returns the static name that logs and gates use for a pool, or NULL past the last pool. */
FOVEA_API const char *fovea_pool_name(FoveaPool pool);

/* Returns the static name of a built-in model, counting from 0, or NULL past the last one. */
FOVEA_API const char *fovea_builtin_model(int index);

/*
 * Returns the FoveaReads bits of a list of metrics, so that you can choose a pixel format before
 * opening a context. "vmaf" counts as luma, and so does an unknown name.
 *
 * @param metrics As in FoveaQualityParams. It may be NULL.
 */
FOVEA_API int fovea_metrics_read(const char *metrics);

/*
 * Returns whether any of the metrics, or any that the models use, runs only on the CPU. It reads
 * the model files. Parameters that fovea_quality_open() would reject give 0, without a message.
 */
FOVEA_API int fovea_quality_needs_cpu(const FoveaQualityParams *params);

/*
 * Creates a context, which you free with fovea_quality_close(). It loads the models, and checks
 * everything that can be checked without a frame.
 *
 * @return FOVEA_OK, or:
 * - FOVEA_ERROR_INVALID for a bad parameter, such as an unknown metric, option or gate operand;
 * - FOVEA_ERROR_UNSUPPORTED for a size, depth, layout or CPU level that cannot be scored, or a
 *   limit that is exceeded;
 * - FOVEA_ERROR_MODEL or FOVEA_ERROR_IO for a model that is unknown, invalid or unreadable;
 * - FOVEA_ERROR_DEVICE or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_quality_open(FoveaQuality **quality, const FoveaQualityParams *params);

/* Returns the context's info, which each pull updates. It is valid until the context is closed. */
FOVEA_API const FoveaQualityInfo *fovea_quality_info(const FoveaQuality *quality);

/*
 * Queues a frame for scoring.
 *
 * @param frame The structs are copied, but the pixels are read in place. They must stay valid and
 *     unchanged until this frame's scores have been pulled, or the context is closed.
 * @return FOVEA_OK, or:
 * - FOVEA_AGAIN if the queue is full: pull a frame, then push this one again;
 * - FOVEA_ERROR_INVALID for a frame that does not fit the parameters, or whose samples show that
 *   its depth is wrong; or after the finish;
 * - FOVEA_ERROR_UNSUPPORTED if a metric cannot handle a picture's colour tags, or if the reference
 *   is HDR and its model was chosen for SDR;
 * - FOVEA_ERROR_DEVICE or FOVEA_ERROR_MEMORY if the GPU backend has failed.
 */
FOVEA_API int fovea_quality_push(FoveaQuality *quality, const FoveaQualityFrame *frame);

/*
 * Returns whether the frame range and the subsampling select the frame with this number. If they do
 * not, only speed_temporal reads that frame's distorted pixels.
 */
FOVEA_API int fovea_quality_selects(const FoveaQuality *quality, int64_t frame);

/* Marks the end of the video. The last frames cannot be pulled before it, as motion looks ahead. */
FOVEA_API void fovea_quality_finish(FoveaQuality *quality);

/*
 * Returns the scores of the oldest queued frame. It waits for them if the queue is full or the
 * video is finished.
 *
 * @param scores Receives a struct that is valid until the next pull; or NULL without FOVEA_OK.
 * @return FOVEA_OK; FOVEA_AGAIN if no scores are ready; FOVEA_END after the last frame;
 *     FOVEA_ERROR_DEVICE; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_quality_pull(FoveaQuality *quality, const FoveaQualityScores **scores);

/* Returns how many of a rendition's frames have been scored and pulled; 0 if it does not exist. */
FOVEA_API int64_t fovea_quality_scored(const FoveaQuality *quality, int rendition);

/*
 * Pools one series over the frames pulled so far, and stores the result in *value.
 *
 * @param series An index into FoveaQualityInfo.series.
 * @return FOVEA_OK; FOVEA_ERROR_INVALID if the rendition, series or pool does not exist, or no
 *     frame has been scored; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_quality_pool(FoveaQuality *quality, int rendition, int series, FoveaPool pool,
                                 double *value);

/* As fovea_quality_pool(), for any percentile. A `percent` outside 0 to 100 is invalid. */
FOVEA_API int fovea_quality_percentile(FoveaQuality *quality, int rendition, int series,
                                       double percent, double *value);

/*
 * Computes an aggregate over the frames pulled so far, and stores it in *value.
 *
 * @param aggregate An index into FoveaQualityInfo.aggregates.
 * @return FOVEA_OK, or FOVEA_ERROR_INVALID if the rendition or aggregate does not exist, or no
 *     frame has been scored.
 */
FOVEA_API int fovea_quality_aggregate(FoveaQuality *quality, int rendition, int aggregate,
                                      double *value);

/*
 * Sets the gate's frames.missing and frames.extra, which both start as 0.
 *
 * @param missing The number of reference frames that had no distorted frame of their own.
 * @param extra The number of distorted frames that had no reference frame.
 * @return FOVEA_OK, or FOVEA_ERROR_INVALID if the rendition does not exist.
 */
FOVEA_API int fovea_quality_count_unmatched(FoveaQuality *quality, int rendition, int64_t missing,
                                            int64_t extra);

/*
 * Makes a diagnostic count in a rendition's verdict. It is ignored unless its severity is
 * FOVEA_SEVERITY_DEFECT. The defects that `with_checks` finds count automatically, once the last
 * frame has been pulled.
 *
 * @return FOVEA_OK; FOVEA_ERROR_INVALID for an invalid diagnostic or rendition; or
 *     FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_quality_add_defect(FoveaQuality *quality, int rendition,
                                       const FoveaDiagnostic *diagnostic);

/* Marks a run that ended in an error. Its gate then fails, whatever the scores so far. */
FOVEA_API void fovea_quality_mark_incomplete(FoveaQuality *quality);

/*
 * Evaluates the gate, the defects and the worst stretches over the frames pulled so far. A failed
 * gate is not an error: see FoveaVerdict.passed.
 *
 * @param verdict Receives the result, or NULL on failure. It is valid until the next verdict for
 *     any rendition, or until the context or one of its JSON reports is closed.
 * @return FOVEA_OK; FOVEA_ERROR_INVALID if the rendition does not exist; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_quality_verdict(FoveaQuality *quality, int rendition,
                                    const FoveaVerdict **verdict);

/* Sends a table of the stages' times to the log callback, if `profile` was set. */
FOVEA_API void fovea_quality_log_profile(const FoveaQuality *quality);

/*
 * Waits for the worker threads, drops any queued frames, frees the context and sets *quality to
 * NULL. Close its reports first. No pixels are read after it returns.
 */
FOVEA_API void fovea_quality_close(FoveaQuality **quality);

#ifdef __cplusplus
}
#endif

#endif
