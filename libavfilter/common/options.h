/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options `gate` and `allow`. Unlike other options, a repeated one adds to the earlier. */
#ifndef AVFILTER_FOVEA_COMMON_OPTIONS_H
#define AVFILTER_FOVEA_COMMON_OPTIONS_H

#include "libavutil/opt.h"

typedef struct GateOptions {
    char *gate, *allow; /* the options themselves */
    char *earlier[2];
    int is_final, error;
} GateOptions;

/* Sets aside the values that the options have so far. */
void ff_fovea_gate_options_collect(GateOptions *options);

/* In a filter's init: leaves all values in the options, joined by '|'. */
int ff_fovea_gate_options_finish(GateOptions *options);

/* For a filter that is freed before its init. */
void ff_fovea_gate_options_uninit(GateOptions *options);

/*
 * In place of AVFILTER_DEFINE_CLASS. libavutil has no callback for setting an option, but it asks
 * for the object's children each time, before it replaces the value.
 */
#define DEFINE_CLASS_WITH_GATE(name, Context, member)                                              \
    static void *name##_child_next(void *context, void *previous)                                  \
    {                                                                                              \
        ff_fovea_gate_options_collect(&((Context *)context)->member);                              \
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
