/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fovea's drop-in for libvmaf 3.2. Open a context, name its features, give it the pictures, flush
 * it, and ask for scores.
 *
 * Functions return 0, -ENOMEM, or -EINVAL for any other failure. Messages go to standard error. Any
 * thread may call a function on a context until vmaf_close() is called.
 */
#ifndef FOVEA_COMPAT_LIBVMAF_LIBVMAF_H
#define FOVEA_COMPAT_LIBVMAF_LIBVMAF_H

#include <stdint.h>
#include <stdio.h>

#include "feature.h"
#include "model.h"
#include "picture.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct VmafContext VmafContext;

enum VmafLogLevel {
    VMAF_LOG_LEVEL_NONE,
    VMAF_LOG_LEVEL_ERROR,
    VMAF_LOG_LEVEL_WARNING,
    VMAF_LOG_LEVEL_INFO,
    VMAF_LOG_LEVEL_DEBUG,
};

enum VmafOutputFormat {
    VMAF_OUTPUT_FORMAT_NONE,
    VMAF_OUTPUT_FORMAT_XML,
    VMAF_OUTPUT_FORMAT_JSON,
    VMAF_OUTPUT_FORMAT_CSV,
    VMAF_OUTPUT_FORMAT_SUB,
};

enum VmafPoolingMethod {
    VMAF_POOL_METHOD_UNKNOWN,
    VMAF_POOL_METHOD_MIN,
    VMAF_POOL_METHOD_MAX,
    VMAF_POOL_METHOD_MEAN,
    VMAF_POOL_METHOD_HARMONIC_MEAN,
    VMAF_POOL_METHOD_NB,
};

typedef struct VmafConfiguration {
    enum VmafLogLevel log_level; /* the latest context's level also applies to loading models */
    unsigned n_threads;          /* 0 means one for each core */
    unsigned n_subsample;        /* scores the indices that are multiples of this; 0 means 1 */
    uint64_t cpumask;            /* forbids AVX2 with 8, AVX-512 with 16, and NEON with 1 */
    uint64_t gpumask;            /* ignored */
} VmafConfiguration;

typedef struct VmafPictureConfiguration {
    struct {
        unsigned w, h;
        unsigned bpc;
        enum VmafPixelFormat pix_fmt;
    } pic_params;
    unsigned pic_cnt; /* not 0. The pool grows as it is needed, whatever the number */
} VmafPictureConfiguration;

/* Returns libvmaf's version followed by Fovea's, as in "3.2.0+fovea.1.0.0". */
const char *vmaf_version(void);

int vmaf_init(VmafContext **vmaf, VmafConfiguration cfg);
int vmaf_close(VmafContext *vmaf);

/* ---- What to measure. After the first picture, nothing can be added. ---- */

int vmaf_use_features_from_model(VmafContext *vmaf, VmafModel *model);
int vmaf_use_features_from_model_collection(VmafContext *vmaf,
                                            VmafModelCollection *model_collection);

/*
 * Adds a feature such as "psnr". The dictionary may be NULL. On success it is taken over. After a
 * failure, free it before you close the context.
 */
int vmaf_use_feature(VmafContext *vmaf, const char *feature_name, VmafFeatureDictionary *opts_dict);

/* ---- Input ---- */

/* Gives the context a pool of pictures, which are reused without being cleared. */
int vmaf_preallocate_pictures(VmafContext *vmaf, VmafPictureConfiguration cfg);

/* Takes a picture from that pool. It never waits, and the picture may outlive the context. */
int vmaf_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic);

/*
 * Takes over two pictures and clears their structs. After a failure they are still yours. All
 * pictures must have one size and format. Each call needs a new index, which only labels the frame:
 * motion is measured from one call to the next.
 *
 * Two NULLs flush the context. That completes the last frames' scores, and ends the input.
 */
int vmaf_read_pictures(VmafContext *vmaf, VmafPicture *ref, VmafPicture *dist, unsigned index);

/* Stores a value of your own, for logs, pools and models. It cannot replace one, or be NaN. */
int vmaf_import_feature_score(VmafContext *vmaf, const char *feature_name, double value,
                              unsigned index);

/*
 * ---- Scores ----
 *
 * These wait for the frames that they need. A score that uses motion also needs the next frame (two
 * with an hfr model) or the flush. A model's scores enter the log when they are asked for.
 */

int vmaf_score_at_index(VmafContext *vmaf, VmafModel *model, double *score, unsigned index);
int vmaf_score_at_index_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                         VmafModelCollectionScore *score, unsigned index);

/* `feature_name` is a name from a log or from a model file. */
int vmaf_feature_score_at_index(VmafContext *vmaf, const char *feature_name, double *score,
                                unsigned index);

/* A range includes both ends. Each index in it that n_subsample selects must have a score. */
int vmaf_score_pooled(VmafContext *vmaf, VmafModel *model, enum VmafPoolingMethod pool_method,
                      double *score, unsigned index_low, unsigned index_high);
int vmaf_score_pooled_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                       enum VmafPoolingMethod pool_method,
                                       VmafModelCollectionScore *score, unsigned index_low,
                                       unsigned index_high);
int vmaf_feature_score_pooled(VmafContext *vmaf, const char *feature_name,
                              enum VmafPoolingMethod pool_method, double *score, unsigned index_low,
                              unsigned index_high);

/* Writes a log of the scores so far. Any file at that path is replaced. */
int vmaf_write_output(VmafContext *vmaf, const char *output_path, enum VmafOutputFormat fmt);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
