/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fovea's drop-in for libvmaf: a feature's options. libvmaf.h states the conventions. */
#ifndef FOVEA_COMPAT_LIBVMAF_FEATURE_H
#define FOVEA_COMPAT_LIBVMAF_FEATURE_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct VmafFeatureDictionary VmafFeatureDictionary;

/* Copies an option into *dict, which starts as NULL. A later value replaces an earlier one. */
int vmaf_feature_dictionary_set(VmafFeatureDictionary **dict, const char *key, const char *val);

/* For a dictionary that no other function has taken over. Sets *dict to NULL. */
int vmaf_feature_dictionary_free(VmafFeatureDictionary **dict);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
