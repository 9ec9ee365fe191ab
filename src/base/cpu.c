/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/cpu.h"

#include <sched.h>
#include <unistd.h>

#if HAVE_AVXVNNI
#include <cpuid.h>
#endif

#include "base/util.h"

static const char *const level_names[] = {
    [FOVEA_CPU_AUTO] = "auto",       [FOVEA_CPU_C] = "c",       [FOVEA_CPU_AVX2] = "avx2",
    [FOVEA_CPU_AVX512] = "avx512",   [FOVEA_CPU_NEON] = "neon", [FOVEA_CPU_AVX512BW] = "avx512bw",
    [FOVEA_CPU_AVXVNNI] = "avxvnni",
};

const char *fovea_cpu_name(FoveaCpuLevel level)
{
    return (unsigned)level < COUNT_OF(level_names) ? level_names[level] : NULL;
}

#if HAVE_AVXVNNI
/* clang's __builtin_cpu_supports() learnt of it only long after clang could compile it. */
static int has_avxvnni(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & bit_AVXVNNI;
}
#endif

int fovea_cpu_supported(FoveaCpuLevel level)
{
#if HAVE_X86_SIMD
    const int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const int avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                       __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512vl");

    if (level == FOVEA_CPU_AVX2)
        return avx2;
    if (level == FOVEA_CPU_AVX512BW)
        return avx512;
    if (level == FOVEA_CPU_AVX512)
        return avx512 && __builtin_cpu_supports("avx512vnni");
#endif
#if HAVE_AVXVNNI
    if (level == FOVEA_CPU_AVXVNNI)
        return avx2 && has_avxvnni();
#endif
    return level == FOVEA_CPU_AUTO || level == FOVEA_CPU_C ||
           (HAVE_NEON && level == FOVEA_CPU_NEON);
}

FoveaCpuLevel fovea_cpu_best(void)
{
    static const FoveaCpuLevel best_first[] = { FOVEA_CPU_AVX512, FOVEA_CPU_AVX512BW,
                                                FOVEA_CPU_AVXVNNI, FOVEA_CPU_AVX2, FOVEA_CPU_NEON };

    for (int i = 0; i < COUNT_OF(best_first); i++)
        if (fovea_cpu_supported(best_first[i]))
            return best_first[i];
    return FOVEA_CPU_C;
}

int fovea_cpu_resolve(FoveaCpuLevel *level, const Log *log)
{
    if (!fovea_cpu_supported(*level))
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "This processor or build lacks the CPU level %s",
                    fovea_cpu_name(*level) ? fovea_cpu_name(*level) : "that was requested");
    if (*level == FOVEA_CPU_AUTO)
        *level = fovea_cpu_best();
    return FOVEA_OK;
}

int fovea_cpu_count(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (!sched_getaffinity(0, sizeof(allowed), &allowed))
        return CPU_COUNT(&allowed);
#endif
    return (int)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}
