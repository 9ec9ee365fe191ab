/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that converts pixels to ICtCp. */
#ifndef FOVEA_IMAGE_ICTCP_DSP_H
#define FOVEA_IMAGE_ICTCP_DSP_H

#include "base/cpu.h"
#include "image/plane.h"
#include "image/prefetch.h"
#include "shaders/common/ictcp.h"

enum {
    CURVE_SEGMENTS = 16,
    CURVE_TERMS = 6,
    ICTCP_TILE = 128, /* pixels */
};

/* A polynomial for each segment of a curve: [power][segment]. */
typedef float CurveTerms[CURVE_TERMS][CURVE_SEGMENTS];

/*
 * The tables define the transfer functions. Up to a signal of 0.996, just below the peak,
 * their entries are the values of the polynomials. AVX-512 evaluates those from registers, which is
 * faster than gathering the entries, and gives the same bits.
 */
typedef struct IctcpColors {
    CurveTerms eotf_terms[2], inverse_pq_terms[2]; /* the dark segments, then the bright ones */
    IctcpTables tables;
    int is_hlg;
} IctcpColors;

typedef struct IctcpDsp {
    /*
     * Both sides have three rows in the format of rows.h, and may be overrun by two vectors. Calls
     * prefetch_step() twice for each tile.
     */
    void (*convert)(int16_t *const *out, const int16_t *const *in, const IctcpColors *colors,
                    int width, Prefetcher *prefetcher);
} IctcpDsp;

DECLARE_DSP(IctcpDsp, fovea_ictcp_dsp);

#endif
