/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Runs learned models from ONNX files: depth from one picture, foreground masks, object detection
 * and dense matching. Open a context, pass each picture to fovea_infer_run(), and get the maps that
 * you need with fovea_infer_draw().
 *
 * ONNX Runtime is loaded on first use, and stays loaded. Loading it sets ORT_DISABLE_TELEMETRY in
 * the environment, so make the first call while no other thread uses the environment.
 *
 * Coordinates are in pixels of the picture, whose top left corner is (0, 0). The centre of the
 * first pixel is therefore (0.5, 0.5). A network's results vary a little with the runtime and
 * provider.
 *
 * Thread safety: use a context from one thread at a time. Different contexts are independent.
 */
#ifndef FOVEA_INFER_H
#define FOVEA_INFER_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/picture.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_INPUT_SIDE 4096 /* of a network's input */
#define FOVEA_MAX_DETECTIONS 1000
#define FOVEA_MIN_TOKENS     1200
#define FOVEA_MAX_TOKENS     3600

typedef struct FoveaInfer FoveaInfer;

typedef enum FoveaTask {
    FOVEA_TASK_AUTO, /* that of the model, which must be recognised */
    FOVEA_TASK_DEPTH,
    FOVEA_TASK_MATTE,
    FOVEA_TASK_DETECTION,
    FOVEA_TASK_MATCHING,
} FoveaTask;

typedef enum FoveaNormalization {
    FOVEA_NORMALIZE_AUTO,      /* that of the model, which must be recognised */
    FOVEA_NORMALIZE_UNIT,      /* RGB from 0 to 1 */
    FOVEA_NORMALIZE_IMAGENET,  /* with ImageNet's mean and standard deviation */
    FOVEA_NORMALIZE_SYMMETRIC, /* from -1 to 1 */
} FoveaNormalization;

/* What a depth network's values mean. */
typedef enum FoveaDepthType {
    FOVEA_DEPTH_AUTO,
    FOVEA_DEPTH_METRIC,   /* depth in metres */
    FOVEA_DEPTH_RELATIVE, /* depth with an unknown scale */
    FOVEA_DEPTH_INVERSE,  /* 1 / depth, with an unknown scale and offset */
} FoveaDepthType;

/* What turns a mask network's values into probabilities. */
typedef enum FoveaActivation {
    FOVEA_ACTIVATION_AUTO, /* the sigmoid, once a value has been outside 0 to 1 */
    FOVEA_ACTIVATION_NONE,
    FOVEA_ACTIVATION_SIGMOID,
} FoveaActivation;

typedef struct FoveaInferParams {
    size_t struct_size;
    FoveaTask task;
    const char *model;    /* a file or a known model's name; NULL for the task's default */
    const char *provider; /* as in FoveaRuntimeInfo; NULL or "auto" for the fastest */
    int device;           /* the GPU's index, for the providers "cuda" and "tensorrt" */
    FoveaNormalization normalization;
    int input_width, input_height; /* for a network that takes any size; 0 for the usual one */
    double pixel_aspect;           /* a pixel's width over its height; 0 means 1 */
    int threads;                   /* 0 means one for each core; at most 64 are used */
    FoveaCpuLevel cpu;             /* of the steps around the network */
    FoveaLogCallback log;
    void *log_opaque;

    /*
     * The probability above which a pixel is foreground, a box is kept or a match is certain. 0
     * means 0.5, except that Mask R-CNN then keeps any box.
     */
    double threshold;

    /* For depth: */
    FoveaDepthType depth_type;
    double depth_unit; /* metres for each unit of the network's values; implies metric depth */
    double focal, fov; /* optional: in pixels, or as the horizontal field of view in degrees */
    int tokens;        /* for MoGe-2; 0 means FOVEA_MAX_TOKENS */
    double temporal;   /* strength of temporal smoothing, from 0 (off) to 1 */

    /* For masks: */
    FoveaActivation activation;

    /* For detection: */
    const char *classes; /* names or numbers joined by '|', or "all"; NULL for the spheres */
    double iou;          /* the overlap above which the weaker box is dropped; 0 means 0.5 */
    int max_detections;  /* 0 means 100, or 1 for Mask R-CNN without a threshold */
} FoveaInferParams;

#define FOVEA_INFER_PARAMS_INIT .struct_size = sizeof(FoveaInferParams)

/* The settings that a context uses, with the defaults resolved. */
typedef struct FoveaInferInfo {
    FoveaTask task;
    const char *path;     /* of the model */
    const char *contract; /* the kind of model that was recognised, such as "MoGe-2" */
    const char *provider; /* an automatic choice is made in the first run */
    FoveaNormalization normalization;
    FoveaDepthType depth_type;
    int input_width, input_height; /* in the latest run */
    int threads;
    FoveaCpuLevel cpu;
    int64_t network_ns, other_ns; /* the time so far in the network, and in the steps around it */
} FoveaInferInfo;

typedef struct FoveaDetection {
    double left, top, right, bottom; /* within the picture */
    double x, y, radius;             /* the sphere in the box; the radius is in rows */
    double score;
    const char *label;
} FoveaDetection;

/* A value that is unknown, or belongs to another task, is NaN. */
typedef struct FoveaInferResult {
    double valid; /* the fraction of the picture that has a depth, is foreground, or is matched */

    FoveaRange depth;
    double focal, fov; /* as in the parameters */
    int is_metric;     /* also 0 if the scene does not determine MoGe-2's focal length */

    double certainty;      /* the mean over the picture */
    double flow_x, flow_y; /* the mean displacement of the certain matches */

    const FoveaDetection *detections; /* the highest score first */
    int detection_count;
} FoveaInferResult;

/* Maps have the size of the picture. Unless stated, they are one plane of floats. */
typedef enum FoveaInferOutput {
    FOVEA_INFER_DEPTH,      /* along the optical axis */
    FOVEA_INFER_DISPARITY,  /* of depth, 1 / depth; of matching, x minus the match's x */
    FOVEA_INFER_CONFIDENCE, /* from 0 to 1; of MoGe-2 or of matching */
    FOVEA_INFER_COLOR,      /* depth as packed 8-bit RGB; black where unknown */
    FOVEA_INFER_NORMAL,     /* three planes: x right, y down and z forward, facing the camera */
    FOVEA_INFER_POINTS,     /* x, y and z in one plane, interleaved */
    FOVEA_INFER_MASK,       /* bytes: 255 for the foreground, and otherwise 0 */
    FOVEA_INFER_SOFT_MASK,  /* bytes: the probability of the foreground */
    FOVEA_INFER_ALPHA,      /* lowers the samples of an alpha plane to that probability */
    FOVEA_INFER_WARP,       /* three planes: x and y in the second picture, and the certainty */
    FOVEA_INFER_FLOW,       /* the same, less the pixel's own x and y */
} FoveaInferOutput;

typedef struct FoveaInferDrawing {
    size_t struct_size;
    FoveaInferOutput output;
    /*
     * For maps of one plane of floats, which have NaN for unknown: a positive scale gives 16-bit
     * unsigned integers of value * scale instead, with 0 for unknown.
     */
    double scale;
    double baseline; /* in metres; if positive, disparities of metric depth are in pixels */
    /* The disparities at the ends of the palette. NaN or equal values mean the picture's range. */
    double color_min, color_max;
    int bit_depth; /* of the alpha plane; 0 means 8 */
    void *data[3];
    ptrdiff_t stride[3]; /* in bytes */
} FoveaInferDrawing;

#define FOVEA_INFER_DRAWING_INIT .struct_size = sizeof(FoveaInferDrawing)

/*
 * Loads and checks a model. The caller frees *infer with fovea_infer_close().
 *
 * Returns FOVEA_OK; FOVEA_ERROR_UNSUPPORTED if ONNX Runtime or the provider is missing;
 * FOVEA_ERROR_IO if the file cannot be read; FOVEA_ERROR_MODEL if it is damaged or has other inputs
 * or outputs than the task needs; FOVEA_ERROR_INVALID for a parameter that is out of range or that
 * the model needs; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_infer_open(FoveaInfer **infer, const FoveaInferParams *params);

/* Returns the context's settings. The context owns them, and they are valid until it is closed. */
FOVEA_API const FoveaInferInfo *fovea_infer_info(const FoveaInfer *infer);

/*
 * Runs the model on a picture of any size, layout and bit depth. `second` is the picture to match
 * it with, and is ignored by the other tasks. Fovea allocates memory only when a size changes.
 *
 * *result belongs to the context and is valid until the next run. On failure it is NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a missing or invalid picture; FOVEA_ERROR_UNSUPPORTED
 * for one that is too large, is PQ or has an unknown matrix; FOVEA_ERROR_MODEL if the network fails
 * or breaks its contract; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_infer_run(FoveaInfer *infer, const FoveaPicture *picture,
                              const FoveaPicture *second, const FoveaInferResult **result);

/*
 * Returns FOVEA_OK if this model and these parameters can give such a map, or else
 * FOVEA_ERROR_INVALID. It needs no run, and ignores the drawing's data.
 */
FOVEA_API int fovea_infer_check_drawing(const FoveaInfer *infer, const FoveaInferDrawing *drawing);

/*
 * Writes a map of the last run. It may be called several times for one run.
 *
 * Returns the number of pixels whose value does not fit in a 16-bit sample and was written as 0; or
 * FOVEA_ERROR_INVALID if the drawing is invalid or there is no result to draw.
 */
FOVEA_API int fovea_infer_draw(FoveaInfer *infer, const FoveaInferDrawing *drawing);

/* Logs a table of the time spent in each stage, at FOVEA_LOG_INFO. */
FOVEA_API void fovea_infer_log_profile(const FoveaInfer *infer);

/* Frees the context and sets *infer to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_infer_close(FoveaInfer **infer);

/* ---- ONNX Runtime ---- */

typedef struct FoveaRuntimeInfo {
    const char *fault; /* why it cannot be loaded; if not NULL, the other members are empty */
    const char *path, *version;
    /* Those of "cpu", "cuda", "tensorrt", "openvino", "dnnl" and "xnnpack" that it was built with.
     */
    const char *const *providers; /* ends in NULL */
} FoveaRuntimeInfo;

/* Loads ONNX Runtime if that has not been tried yet. The result is static, and never NULL. */
FOVEA_API const FoveaRuntimeInfo *fovea_runtime_info(void);

/*
 * Runs a small built-in graph with an execution provider, and checks the result. `log` may be NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_UNSUPPORTED if the provider cannot be used on this machine; or
 * FOVEA_ERROR_MODEL if it fails or gives a wrong result.
 */
FOVEA_API int fovea_runtime_test(const char *provider, FoveaLogCallback log, void *log_opaque);

/* ---- Known models. The library never downloads one. ---- */

typedef struct FoveaKnownModel {
    const char *name, *description;
    FoveaTask task;
    const char *url, *licence;
    const char *sha256; /* NULL if none is known */
} FoveaKnownModel;

/* Returns a static description, or NULL past the last. The first of each task is its default. */
FOVEA_API const FoveaKnownModel *fovea_known_model(int index);

/* Writes the path at which a known model is kept. Returns 0 if there is no cache folder. */
FOVEA_API int fovea_known_model_path(char *path, size_t size, const FoveaKnownModel *model);

#ifdef __cplusplus
}
#endif

#endif
