/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture in a few thousand numbers, from a few of its rows: enough to tell it from the next. */
#ifndef FOVEA_IMAGE_SIGNATURE_H
#define FOVEA_IMAGE_SIGNATURE_H

#include "image/rows.h"
#include "image/signature_dsp.h"

/* The numbers are in 8-bit steps, or their squares. RGB's green stands for the luma. */
typedef struct Signature {
    int16_t cells[SIGNATURE_CELLS]; /* the luma less its mean, in quarters of a step */
    double mean, variance;          /* of the cells */
    double banding;                 /* see fovea_banding_error() */
    double detail;                  /* the mean squared step from a sample to the next */
    double color;                   /* the chroma's mean squared distance from gray; NaN for RGB */
    int16_t steps[SIGNATURE_CELLS]; /* from a sample to the next, in halves of a step */
    int has_chroma;
    int16_t chroma[2][SIGNATURE_CHROMA_CELLS]; /* Cb and Cr less gray, in quarters of a step */
} Signature;

/* One thread's means of making them. */
typedef struct SignatureContext {
    const RowsDsp *rows_dsp;
    const SignatureDsp *dsp;
    int16_t *rows[2];
} SignatureContext;

/* For pictures up to this width. Failure shows in the arena. */
void fovea_signature_context_init(SignatureContext *signature_context, int width, FoveaCpuLevel cpu,
                                  Arena *arena);

void fovea_signature_compute(Signature *signature, const SignatureContext *signature_context,
                             const FoveaPicture *picture);

/* Its second half, for a back end that has gathered the sums itself. */
void fovea_signature_from_sums(Signature *signature, const SignatureDsp *dsp,
                               const SignatureSums *sums, const FoveaPicture *picture);

/*
 * The squared error that an encoder's banding can put into these cells. Noise averages out within
 * a cell, but the bands of a smooth gradient do not, and they lag behind its motion.
 */
double fovea_banding_error(const int16_t cells[SIGNATURE_CELLS]);

/* Whether two pictures have planes of the same kinds and sizes. */
int fovea_pictures_alike(const FoveaPicture *a, const FoveaPicture *b);

/* Whether all samples are the same. They must be of one size. */
int fovea_pictures_equal(const SignatureContext *signature_context, const FoveaPicture *a,
                         const FoveaPicture *b);

/* How two sketches differ, whatever their brightness and contrast. */
typedef struct Similarity {
    float correlation;
    float distance; /* a logarithm, so only differences count */
} Similarity;

Similarity fovea_signature_compare(const SignatureDsp *dsp, const Signature *distorted,
                                   const Signature *reference);

/* Pictures that correlate less show different things. */
#define SIGNATURE_RELATED 0.7F

/* So much of a difference in distance can be the encoder's doing, which lets pictures lag. */
#define SIGNATURE_DOUBT 0.5F

#endif
