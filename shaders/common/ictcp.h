/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the conversion of a pixel to ICtCp depends on, and the arguments of its kernel. */
#ifndef FOVEA_SHADERS_COMMON_ICTCP_H
#define FOVEA_SHADERS_COMMON_ICTCP_H

#include "shaders/common/kernel_c.h"

/*
 * Both transfer functions are tables, whose inputs are rounded as in zimg.
 *
 * A signal is rounded to a multiple of 2^-15 and clamped to 0 to 1.5. Adding SIGNAL_ROUNDER does
 * the first, and leaves the index in the sum's low bits.
 */
#define SIGNAL_ROUNDER 256.0F
#define SIGNAL_MAX     1.5F
ENUM(SIGNAL_ROUNDER_BITS = 0x43800000, SIGNAL_STEPS = 1 << 15, EOTF_ENTRIES = 3 * (1 << 14) + 1);

/*
 * Light is in units of 100 cd/m^2, and is rounded to the 11 significant bits of a half float.
 * LIGHT_FLOOR is added to it first, so that black has an exponent too.
 */
#define LIGHT_FLOOR (1.0F / 33554432.0F)
#define LIGHT_MAX   65504.0F
ENUM(LIGHT_FLOOR_BITS = 0x33000000, LIGHT_DROPPED_BITS = 13, PQ_ENTRIES = 41 << 10);

STRUCT(IctcpMatrices)
{
    /* From centred samples. RGB is taken in the order G, B, R, so that R and B need two planes. */
    float to_red[2], to_green[3], to_blue[2], offsets[3];
    float to_lms[3][3];
};

/* The offsets of the members of IctcpTables, in floats. */
ENUM(TABLES_PQ = EOTF_ENTRIES, TABLES_MATRICES = EOTF_ENTRIES + PQ_ENTRIES);

#ifndef IN_KERNEL
typedef struct IctcpTables {
    float eotf[EOTF_ENTRIES]; /* for HLG, to scene light */
    float inverse_pq[PQ_ENTRIES];
    IctcpMatrices matrices;
} IctcpTables;
#endif

STRUCT(IctcpArgs)
{
    GpuAddress sources[3], planes[3], tables;
    int width, is_hlg;
};

#endif
