/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture's signature: a few thousand numbers from a few rows, enough to tell frames apart. */
#ifndef FOVEA_IMAGE_SIGNATURE_H
#define FOVEA_IMAGE_SIGNATURE_H

#include "image/rows.h"
#include "image/signature_dsp.h"

/* Values are in 8-bit code values, or their squares. For RGB, green stands in for luma. */
typedef struct Signature {
    int16_t cells[SIGNATURE_CELLS]; /* luma minus its mean, in quarter code values */
    double mean, variance;          /* of the cells */
    double banding;                 /* see fovea_banding_error() */
    double detail;                  /* the mean squared horizontal gradient */
    double color;                   /* the chroma's mean squared distance from gray; NaN for RGB */
    int16_t steps[SIGNATURE_CELLS]; /* horizontal gradients, in half code values */
    int has_chroma;
    int16_t chroma[2][SIGNATURE_CHROMA_CELLS]; /* Cb and Cr minus gray, in quarter code values */
} Signature;

/* One thread's state for computing signatures. */
typedef struct SignatureContext {
    const RowsDsp *rows_dsp;
    const SignatureDsp *dsp;
    int16_t *rows[2];
} SignatureContext;

/* For pictures up to this width. Sets arena->failed on failure. */
void fovea_signature_context_init(SignatureContext *signature_context, int width, FoveaCpuLevel cpu,
                                  Arena *arena);

void fovea_signature_compute(Signature *signature, const SignatureContext *signature_context,
                             const PictureView *view);

/* The second half of fovea_signature_compute(), for a back end that computes the sums itself. */
void fovea_signature_from_sums(Signature *signature, const SignatureDsp *dsp,
                               const SignatureSums *sums, const FoveaPicture *picture);

/*
 * Estimates the squared error that an encoder's banding can add to these cells. Noise averages out
 * within a cell, but the bands of a smooth gradient do not, and they lag behind its motion.
 */
double fovea_banding_error(const int16_t cells[SIGNATURE_CELLS]);

/* Whether two pictures have planes of the same kinds and sizes. */
int fovea_pictures_alike(const FoveaPicture *a, const FoveaPicture *b);

/* Returns whether all samples are equal. The pictures must have the same size. */
int fovea_pictures_equal(const SignatureContext *signature_context, const PictureView *a,
                         const PictureView *b);

/* The similarity of two signatures, independent of brightness and contrast. */
typedef struct Similarity {
    float correlation;
    float distance; /* logarithmic, so only differences are meaningful */
} Similarity;

Similarity fovea_signature_compare(const SignatureDsp *dsp, const Signature *distorted,
                                   const Signature *reference);

/* Pictures with a lower correlation show different content. */
#define SIGNATURE_RELATED 0.7F

/* An encoder that lets pictures lag can cause differences in distance up to this. */
#define SIGNATURE_DOUBT 0.5F

#endif
