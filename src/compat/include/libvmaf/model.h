/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fovea's drop-in for libvmaf: models. libvmaf.h states the conventions. */
#ifndef FOVEA_COMPAT_LIBVMAF_MODEL_H
#define FOVEA_COMPAT_LIBVMAF_MODEL_H

#include <stdint.h>

#include "feature.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Any number of contexts and threads can share a model, while none overloads or destroys it. */
typedef struct VmafModel VmafModel;

/* The members of a bootstrap model that give its confidence interval. */
typedef struct VmafModelCollection VmafModelCollection;

enum VmafModelFlags {
    VMAF_MODEL_FLAGS_DEFAULT = 0,
    VMAF_MODEL_FLAG_DISABLE_CLIP = 1,
    VMAF_MODEL_FLAG_ENABLE_TRANSFORM = 2,
    VMAF_MODEL_FLAG_DISABLE_TRANSFORM = 4, /* has no effect, as in libvmaf */
};

typedef struct VmafModelConfig {
    const char *name; /* of the score in logs; NULL means "vmaf" */
    uint64_t flags;
} VmafModelConfig;

enum VmafModelCollectionScoreType {
    VMAF_MODEL_COLLECTION_SCORE_UNKNOWN,
    VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
};

typedef struct VmafModelCollectionScore {
    enum VmafModelCollectionScoreType type;
    struct {
        double bagging_score;
        double stddev;
        struct {
            struct {
                double lo, hi;
            } p95;
        } ci;
    } bootstrap;
} VmafModelCollectionScore;

/* These load a built-in model, such as "vmaf_v0.6.1", or a JSON file. They refuse a collection. */
int vmaf_model_load(VmafModel **model, VmafModelConfig *cfg, const char *version);
int vmaf_model_load_from_path(VmafModel **model, VmafModelConfig *cfg, const char *path);

/* These load only a collection. Its first member becomes *model. Destroy both. */
int vmaf_model_collection_load(VmafModel **model, VmafModelCollection **model_collection,
                               VmafModelConfig *cfg, const char *version);
int vmaf_model_collection_load_from_path(VmafModel **model, VmafModelCollection **model_collection,
                                         VmafModelConfig *cfg, const char *path);

/*
 * These set options of a feature such as "vif", if the model uses it. On success they take over the
 * dictionary. A bad value is logged here, and makes a later use of the model fail.
 */
int vmaf_model_feature_overload(VmafModel *model, const char *feature_name,
                                VmafFeatureDictionary *opts_dict);
int vmaf_model_collection_feature_overload(VmafModel *model, VmafModelCollection **model_collection,
                                           const char *feature_name,
                                           VmafFeatureDictionary *opts_dict);

/* These accept NULL. A context that has used the model can stay open. */
void vmaf_model_destroy(VmafModel *model);
void vmaf_model_collection_destroy(VmafModelCollection *model_collection);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
