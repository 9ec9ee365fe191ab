/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libvmaf's features: their names, and the dictionaries that set their options. */
#ifndef FOVEA_COMPAT_FEATURES_H
#define FOVEA_COMPAT_FEATURES_H

#include "compat/include/libvmaf/feature.h"
#include "quality/plan.h"

struct VmafFeatureDictionary {
    Arena arena;
    struct DictionaryEntry *entries;
    /* Once it is adopted, the list's owner frees it, and the caller's free has no effect. */
    int is_adopted;
    VmafFeatureDictionary *next_adopted;
};

typedef struct Feature {
    VariantRequest request;
    const char *heatmaps_path; /* of CAMBI; or NULL */
} Feature;

/* Sets a feature to libvmaf's defaults. Logs an unknown name at `level`. */
int compat_feature_init(Feature *feature, const char *name, FoveaLogLevel level, const Log *log);

/* Gives a feature from a model file libvmaf's defaults where the file has left Fovea's. */
int compat_feature_set_defaults(Feature *feature, const Log *log);

/*
 * Applies a dictionary, which may be NULL, and keeps its strings in the arena. An unknown option is
 * a warning. A bad value is logged and becomes NaN, but is no failure.
 */
int compat_feature_set_options(Feature *feature, const VmafFeatureDictionary *options, Arena *arena,
                               const Log *log);

int compat_feature_has_bad_value(const Feature *feature);

/* Whether the series of two requests would have the same names. */
int compat_requests_collide(const VariantRequest *a, const VariantRequest *b);

/* Returns a series' name in logs. Model files have longer names for some. */
const char *compat_logged_name(const char *name);

void compat_dictionary_adopt(VmafFeatureDictionary **list, VmafFeatureDictionary *dictionary);
void compat_dictionary_free_adopted(VmafFeatureDictionary **list);

#endif
