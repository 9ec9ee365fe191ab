/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that several filters have. */
#ifndef AVFILTER_FOVEA_COMMON_OPTIONS_H
#define AVFILTER_FOVEA_COMMON_OPTIONS_H

#include "libavfilter/avfilter.h"
#include "libavutil/opt.h"

typedef struct CommonOptions {
    char *log_path, *log_fmt;
    char *gate, *allow;
    char *backend_name; /* NULL in a filter without BACKEND_OPTIONS */
    int device;

    int backend; /* backend_name as a FoveaBackend, or BACKEND_AUTO */

    /* Unlike other options, a repeated `gate` or `allow` adds to the earlier values. */
    char *earlier_gates, *earlier_allows;
    int is_final;
    int error; /* from collecting the earlier values */
} CommonOptions;

#define FLAGS (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

/* Entries for a filter's AVOption table. They use its OFFSET macro and its FilterBase, `base`. */
// clang-format off
#define LOG_FMT_OPTION \
    { "log_fmt", "log format: json, xml, csv, sub or jsonl (default: by the extension, or json)", OFFSET(base.options.log_fmt), AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS }

#define GATE_OPTIONS(example) \
    { "gate",    "conditions that the run must meet, joined by '|', as in " example, OFFSET(base.options.gate),  AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS }, \
    { "allow",   "defects that do not fail the gate, joined by '|', or all",         OFFSET(base.options.allow), AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS }

#define BACKEND_OPTIONS \
    { "backend", "where to compute: auto (where the frames are), cpu, cuda, vulkan or opencl", OFFSET(base.options.backend_name), AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS }, \
    { "device",  "index of the GPU as 'fovea doctor' lists it, or -1 for any",                 OFFSET(base.options.device),       AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS }
// clang-format on

/* Returns the index of a value in a comma-separated list, or logs and returns an error. */
int ff_fovea_parse_enum(AVFilterContext *ctx, const char *option, const char *value,
                        const char *list);

/* Saves the current values of `gate` and `allow` before libavutil replaces them. */
void ff_fovea_options_collect(CommonOptions *options);

/* Parses and checks the options. Afterwards `gate` and `allow` hold all values, joined by '|'. */
int ff_fovea_options_init(AVFilterContext *ctx, CommonOptions *options);

void ff_fovea_options_uninit(CommonOptions *options);

/*
 * Replaces AVFILTER_DEFINE_CLASS in a filter with GATE_OPTIONS. libavutil has no callback for
 * setting an option, but it asks for the object's children each time, before it replaces the value.
 */
#define DEFINE_CLASS_WITH_GATE(name, Context)                                                      \
    static void *name##_child_next(void *context, void *previous)                                  \
    {                                                                                              \
        ff_fovea_options_collect(&((Context *)context)->base.options);                             \
        return NULL;                                                                               \
    }                                                                                              \
    static const AVClass name##_class = {                                                          \
        .class_name = #name,                                                                       \
        .item_name = av_default_item_name,                                                         \
        .option = name##_options,                                                                  \
        .version = LIBAVUTIL_VERSION_INT,                                                          \
        .category = AV_CLASS_CATEGORY_FILTER,                                                      \
        .child_next = name##_child_next,                                                           \
    }

#endif
