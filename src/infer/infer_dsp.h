/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels around a network. They may touch INFER_SLACK samples past the end of a row of floats,
 * but the `store` kernels write exactly `width` samples.
 */
#ifndef FOVEA_INFER_INFER_DSP_H
#define FOVEA_INFER_INFER_DSP_H

#include "base/cpu.h"
#include "infer/resize.h"

/* Three samples become R'G'B' from 0 to 1, which is clipped, and then normalised. */
typedef struct ColorTransform {
    float weights[3][3], offsets[3];
    int is_linear; /* linear light, as in EXR files, first gets the curve of sRGB */
    float gains[3], biases[3];
} ColorTransform;

typedef struct DepthTransform {
    float floor; /* values that are not above it are unknown */
    float gain;
    int inverts; /* the result is gain / value, instead of gain * value */
} DepthTransform;

typedef struct InferDsp {
    /* Adds a weighted row to `sums`, or with `is_first` replaces them. */
    void (*add_row)(float *sums, const int16_t *row, float weight, int is_first, int width);
    void (*resize_row)(float *out, const float *in, const Taps *taps);
    void (*to_rgb)(float *const *rows, const ColorTransform *transform, int width);

    /* Interpolates from `a` at a weight of 0 to `b` at 1. */
    void (*blend_rows)(float *out, const float *a, const float *b, float weight, int width);
    void (*sigmoid)(float *values, int count);
    /* Where `scores` is above `best`, copies it there and sets `labels`. Reads exactly `count`. */
    void (*keep_best)(float *best, float *labels, const float *scores, float label, int count);
    /* Divides by the weights of the valid pixels, and transforms. NaN is unknown. */
    void (*finish_depth)(float *values, const float *weights, const DepthTransform *transform,
                         int width);
    /* Scales vectors to unit length. They become NaN where `weights` is not above 0.5. */
    void (*finish_normals)(float *const *rows, const float *weights, int width);
    /* Sets values[x] = gain * values[x] + first + step * x. */
    void (*add_ramp)(float *values, float gain, float first, float step, int width);
    /* Sets the values to NaN where `certainties` is not above the threshold. */
    void (*drop_uncertain)(float *values, const float *certainties, float threshold, int width);

    void (*store_mask)(uint8_t *out, const float *values, float threshold, int width);
    /* These two lower each sample to value * peak, for values from 0 to 1. */
    void (*store_alpha_8bit)(uint8_t *out, const float *values, int width);
    void (*store_alpha_16bit)(uint16_t *out, const float *values, float peak, int width);
    /* As value_sample() of map_samples.h. Returns the number of samples that overflowed. */
    int (*store_scaled)(uint16_t *out, const float *values, float scale, int width);
} InferDsp;

DECLARE_DSP(InferDsp, fovea_infer_dsp);

#endif
