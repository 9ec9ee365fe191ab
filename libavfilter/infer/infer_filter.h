/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the filters that run a learned model share: options, the model, frames and results. */
#ifndef AVFILTER_FOVEA_INFER_INFER_FILTER_H
#define AVFILTER_FOVEA_INFER_INFER_FILTER_H

#include "../api/converter.h"
#include "../depth/depth_results.h"

/* In place of a FoveaInferOutput: the first input is passed through. */
#define OUTPUT_SOURCE (-1)

/* What a filter supplies. */
typedef struct InferFilter {
    FoveaTask task;
    const char *output_names;  /* the values of the option `output`; NULL if there is none */
    const int *outputs;        /* a FoveaInferOutput or OUTPUT_SOURCE for each */
    const char *const *series; /* ends in NULL */
    int lead_series;
    void (*get_values)(const FoveaInferResult *result, double *values);
    /* Optional: uses the result of `in`, whose output frame is `out`. */
    int (*on_result)(AVFilterContext *ctx, const AVFrame *in, AVFrame *out,
                     const FoveaInferResult *result);
} InferFilter;

/* The start of each such filter's private context. */
typedef struct InferContext {
    FilterBase base;
    DepthResults results;
    const InferFilter *filter;

    char *model, *provider, *normalize_name, *output_name;
    int profile;
    /* Some options are stored directly in these. */
    FoveaInferParams params;
    FoveaInferDrawing drawing;

    int output;
    FoveaInfer *infer;
    Converter converters[DEPTH_MAX_INPUTS]; /* for pixel formats that libfovea cannot read */
    int64_t first_pts, out_of_range_pixels;
} InferContext;

#define OFFSET(x) offsetof(InferContext, x)

/* Entries for the AVOption table, like those in options.h. */
// clang-format off
#define MODEL_OPTIONS \
    { "model",     "ONNX file, or the name of a model from 'fovea models fetch'",                             OFFSET(model),              AV_OPT_TYPE_STRING,     { .str = NULL }, .flags = FLAGS }, \
    { "normalize", "input range of the model: auto (if it is recognised), unit, imagenet or symmetric",       OFFSET(normalize_name),     AV_OPT_TYPE_STRING,     { .str = "auto" }, .flags = FLAGS }, \
    { "size",      "input size, for a model that takes any (default: the usual one for its kind)",            OFFSET(params.input_width), AV_OPT_TYPE_IMAGE_SIZE, { .str = NULL }, .flags = FLAGS }, \
    { "provider",  "execution provider: auto (the fastest), cpu, cuda, tensorrt, openvino, dnnl or xnnpack",  OFFSET(provider),           AV_OPT_TYPE_STRING,     { .str = "auto" }, .flags = FLAGS }, \
    { "device",    "index of the GPU, for the providers cuda and tensorrt",                                   OFFSET(params.device),      AV_OPT_TYPE_INT,        { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS }, \
    { "log_path",  "log file for per-frame values, or - for standard output",                                 OFFSET(base.options.log_path), AV_OPT_TYPE_STRING,  { .str = NULL }, .flags = FLAGS }, \
    { "profile",   "print the time spent in each stage",                                                      OFFSET(profile),            AV_OPT_TYPE_BOOL,       { .i64 = 0 }, 0, 1, .flags = FLAGS }
// clang-format on

/* The lowest value of an option for which libfovea takes 0 as the default. */
#define MIN_THRESHOLD 1e-6

/* Call it first in `init`. Messages call the first input `role`. */
int ff_fovea_infer_init(AVFilterContext *ctx, const InferFilter *filter,
                        const FilterCallbacks *callbacks, const char *role);

int ff_fovea_infer_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                                 AVFilterFormatsConfig **cfg_out);
int ff_fovea_infer_config_output(AVFilterLink *outlink);

/* Loads the model. Call it before any frame is requested, so that invalid settings fail at once. */
int ff_fovea_infer_start(AVFilterContext *ctx);

/* Runs the model, and sends the output frame. `second` is NULL for a filter with one input. */
int ff_fovea_infer_process(AVFilterContext *ctx, const AVFrame *in, const AVFrame *second,
                           int64_t number, double seconds);

/* For a filter with one input, once it has started. `on_eof` must finish the run. */
int ff_fovea_infer_pull(AVFilterContext *ctx, int (*on_eof)(AVFilterContext *ctx));

/* For FilterCallbacks. */
int ff_fovea_infer_finish(AVFilterContext *ctx);
int ff_fovea_infer_can_restart(AVFilterContext *ctx);

void ff_fovea_infer_uninit(AVFilterContext *ctx);

#endif
