/* PSNR's kernels: a row's sum of squared differences. Only `width` samples are read. */
#ifndef FOVEA_METRICS_PSNR_PSNR_DSP_H
#define FOVEA_METRICS_PSNR_PSNR_DSP_H

#include <stdint.h>

#include "base/cpu.h"

typedef struct PsnrDsp {
    uint64_t (*error_of_bytes)(const uint8_t *a, const uint8_t *b, int width);
    uint64_t (*error_of_words)(const int16_t *a, const int16_t *b, int width);
} PsnrDsp;

DECLARE_DSP(PsnrDsp, fovea_psnr_dsp);

#endif
