/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a picture's colour tags into the matrices and curves of its conversion to ICtCp. */
#include "image/color.h"
#include "image/hdr/ictcp.h"
#include "image/hdr/ictcp_curves.h"

/* ---- The transfer functions of BT.2100 and BT.1886. Light is in units of 100 cd/m^2. ---- */

#define PQ_M1 (2610.0 / 16384)
#define PQ_M2 (2523.0 / 32)
#define PQ_C1 (3424.0 / 4096)
#define PQ_C2 (2413.0 / 128)
#define PQ_C3 (2392.0 / 128)

static double pq_eotf(double signal)
{
    const double root = pow(signal, 1 / PQ_M2);

    return 100 * pow(fmax(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1);
}

static double hlg_inverse_oetf(double signal)
{
    return signal <= 0.5 ? signal * signal / 3
                         : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

static double bt1886_eotf(double signal)
{
    return pow(signal, 2.4);
}

static double inverse_pq_above_floor(double light)
{
    const double power = pow((light - LIGHT_FLOOR) / 100, PQ_M1);

    return power > 0 ? pow((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2) : 0;
}

/* ---- Polynomials ---- */

typedef struct Interval {
    double start, length;
} Interval;

/*
 * Interpolates a function over `domain`, by a polynomial whose variable runs over `variable`. The
 * nodes are Chebyshev's, but at black one is on the end, which makes black exact.
 */
static void fit_segment(CurveTerms terms, int segment, double (*function)(double), Interval domain,
                        Interval variable, int starts_at_black)
{
    double nodes[CURVE_TERMS], differences[CURVE_TERMS], powers[CURVE_TERMS] = { 0 };

    for (int i = 0; i < CURVE_TERMS; i++) {
        const double share = starts_at_black ? pow((1 - cos(M_PI * i / (CURVE_TERMS - 1))) / 2, 1.5)
                                             : (1 - cos(M_PI * (i + 0.5) / CURVE_TERMS)) / 2;

        nodes[i] = variable.start + share * variable.length;
        differences[i] = function(domain.start + share * domain.length);
    }
    /* Newton's divided differences, and then his form multiplied out. */
    for (int order = 1; order < CURVE_TERMS; order++)
        for (int i = CURVE_TERMS - 1; i >= order; i--)
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int i = CURVE_TERMS - 1; i >= 0; i--)
        for (int k = CURVE_TERMS - 1; k >= 0; k--)
            powers[k] = (k ? powers[k - 1] : differences[i]) - nodes[i] * powers[k];
    for (int k = 0; k < CURVE_TERMS; k++)
        terms[k][segment % CURVE_SEGMENTS] = (float)powers[k];
}

static void plan_eotf(IctcpColors *colors, double (*eotf)(double))
{
    const int length = 1 << EOTF_SEGMENT_BITS;

    for (int i = 0; i < 2 * CURVE_SEGMENTS; i++) {
        const double start = l_from_bits(l_bits(EOTF_SHIFT) + i * length) - EOTF_SHIFT;
        const double end = l_from_bits(l_bits(EOTF_SHIFT) + (i + 1) * length) - EOTF_SHIFT;

        fit_segment(colors->eotf_terms[i / CURVE_SEGMENTS], i, eotf,
                    (Interval){ start, end - start }, (Interval){ 0, length }, 0);
        /* The first is less than a 10-bit code wide. A parabola there never goes below black. */
        for (int k = 0; !i && k < CURVE_TERMS; k++)
            colors->eotf_terms[0][k][0] = k == 2 ? (float)(eotf(end) / length / length) : 0;
    }
    const Curve dark = load_curve(colors->eotf_terms[0]),
                bright = load_curve(colors->eotf_terms[1]);

    for (int i = 0; i < EOTF_ENTRIES; i++) {
        const float signal = (float)i / SIGNAL_STEPS;
        float *entry = &colors->tables.eotf[i];

        *entry = signal + SIGNAL_ROUNDER;
        if (signal < EOTF_CURVE_LIMIT)
            eotf_curve(entry, 1, &dark, &bright);
        else
            *entry = (float)eotf(signal);
    }
}

static void plan_inverse_pq(IctcpColors *colors)
{
    const int octaves = 2 * CURVE_SEGMENTS;

    for (int i = 0; i < octaves; i++) {
        const double start = ldexp(LIGHT_FLOOR, i);

        fit_segment(colors->inverse_pq_terms[i / CURVE_SEGMENTS], i, inverse_pq_above_floor,
                    (Interval){ start, start }, (Interval){ 1, 1 }, i == 0);
    }
    const Curve dark = load_curve(colors->inverse_pq_terms[0]);
    const Curve bright = load_curve(colors->inverse_pq_terms[1]);

    for (int i = 0; i < PQ_ENTRIES; i++) {
        float *entry = &colors->tables.inverse_pq[i];

        *entry = l_from_bits(LIGHT_FLOOR_BITS + (i << LIGHT_DROPPED_BITS));
        if (*entry < ldexpf(LIGHT_FLOOR, octaves))
            inverse_pq_curve(entry, 1, &dark, &bright);
        else
            *entry = (float)inverse_pq_above_floor(*entry);
    }
}

/* ---- Matrices ---- */

static void plan_matrices(IctcpMatrices *m, const FoveaPicture *picture)
{
    static const double to_lms[PLANES][PLANES] = { { 1688, 2146, 262 },
                                                   { 683, 2951, 462 },
                                                   { 99, 309, 3688 } };
    const int first = ictcp_source_plane(picture, 0);
    const int second = (first + 1) % PLANES, third = (first + 2) % PLANES;
    float rgb[PLANES][PLANES], offsets[PLANES];
    double to_bt2020[PLANES][PLANES];

    fovea_rgb_matrix(rgb, offsets, picture,
                     has_chroma(picture->layout) ? picture->color.matrix : MATRIX_BT2020);
    *m = (IctcpMatrices){ .to_red = { rgb[0][first], rgb[0][third] },
                          .to_green = { rgb[1][first], rgb[1][second], rgb[1][third] },
                          .to_blue = { rgb[2][first], rgb[2][second] },
                          .offsets = { offsets[0], offsets[1], offsets[2] } };
    fovea_primaries_matrix(to_bt2020, picture->color.primaries, PRIMARIES_BT2020);
    for (int i = 0; i < PLANES; i++)
        for (int j = 0; j < PLANES; j++)
            m->to_lms[i][j] =
                (float)((to_lms[i][0] * to_bt2020[0][j] + to_lms[i][1] * to_bt2020[1][j] +
                         to_lms[i][2] * to_bt2020[2][j]) /
                        4096);
}

void fovea_ictcp_colors(IctcpColors *colors, const FoveaPicture *picture)
{
    const int transfer = picture->color.transfer;

    colors->is_hlg = transfer == TRANSFER_HLG;
    plan_eotf(colors, transfer == TRANSFER_PQ ? pq_eotf
                                              : (colors->is_hlg ? hlg_inverse_oetf : bt1886_eotf));
    plan_inverse_pq(colors);
    plan_matrices(&colors->tables.matrices, picture);
}
