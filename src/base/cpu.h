/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CPU detection, and selection of a module's kernels. */
#ifndef FOVEA_BASE_CPU_H
#define FOVEA_BASE_CPU_H

#include <fovea/common.h>

#include "base/log.h"
#include "config.h"

FoveaCpuLevel fovea_cpu_best(void);

/* Replaces FOVEA_CPU_AUTO by the best level. Fails if the level is not supported. */
int fovea_cpu_resolve(FoveaCpuLevel *level, const Log *log);

/* Returns the number of cores that this process may run on. */
int fovea_cpu_count(void);

/*
 * A module has one table of kernels for each level: NAME_c in its _dsp.c, and NAME_avx2 and so on
 * from the builds of its _simd.c. DSP_FOR_LEVEL gives a pointer to one of them.
 */
#define DECLARE_DSP(type, name)                                                                    \
    extern const type name##_c, name##_avx2, name##_avxvnni, name##_avx512bw, name##_avx512,       \
        name##_neon

#if HAVE_X86_SIMD
#define DSP_FOR_LEVEL(name, level)                                                                 \
    ((level) == FOVEA_CPU_AVX512 || (level) == FOVEA_CPU_AVX512BW ? &name##_avx512bw               \
     : (level) == FOVEA_CPU_AVXVNNI || (level) == FOVEA_CPU_AVX2  ? &name##_avx2                   \
                                                                  : &name##_c)
#elif HAVE_NEON
#define DSP_FOR_LEVEL(name, level) ((level) == FOVEA_CPU_NEON ? &name##_neon : &name##_c)
#else
#define DSP_FOR_LEVEL(name, level) ((void)(level), &name##_c)
#endif

/* The same for the modules that gain from VNNI. Only they are built for it: see the Makefile. */
#if HAVE_AVXVNNI
#define VNNI_DSP_FOR_LEVEL(name, level)                                                            \
    ((level) == FOVEA_CPU_AVX512    ? &name##_avx512                                               \
     : (level) == FOVEA_CPU_AVXVNNI ? &name##_avxvnni                                              \
                                    : DSP_FOR_LEVEL(name, level))
#elif HAVE_X86_SIMD
#define VNNI_DSP_FOR_LEVEL(name, level)                                                            \
    ((level) == FOVEA_CPU_AVX512 ? &name##_avx512 : DSP_FOR_LEVEL(name, level))
#else
#define VNNI_DSP_FOR_LEVEL DSP_FOR_LEVEL
#endif

#endif
