/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Errors, messages and CPU levels.
 *
 * A struct that the caller fills starts with `struct_size`, so that later releases can add members
 * at its end. Begin with its _INIT macro; zero is the default of every other member.
 */
#ifndef FOVEA_COMMON_H
#define FOVEA_COMMON_H

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_API __attribute__((visibility("default")))

#define FOVEA_VERSION "0.1.0"

/* The version of the library that is linked, which can be newer than FOVEA_VERSION. */
FOVEA_API const char *fovea_version(void);

/* Errors are negative. Each comes with one message of level FOVEA_LOG_ERROR naming the cause. */
typedef enum FoveaStatus {
    FOVEA_OK = 0,
    FOVEA_AGAIN = 1,              /* nothing was done: the queue is full, or no result is ready */
    FOVEA_END = 2,                /* every result has been returned */
    FOVEA_ERROR_INVALID = -1,     /* a bad argument, or a call out of order */
    FOVEA_ERROR_MEMORY = -2,      /* out of memory or threads */
    FOVEA_ERROR_IO = -3,          /* a file could not be read or written */
    FOVEA_ERROR_MODEL = -4,       /* an unknown or broken model */
    FOVEA_ERROR_UNSUPPORTED = -5, /* a size, depth or CPU level that cannot be served */
    FOVEA_ERROR_DEVICE = -6,      /* a GPU is missing, or has failed */
} FoveaStatus;

FOVEA_API const char *fovea_status_string(int status);

typedef enum FoveaLogLevel {
    FOVEA_LOG_ERROR,
    FOVEA_LOG_WARNING,
    FOVEA_LOG_INFO,
} FoveaLogLevel;

/* Takes one line without its newline. Runs only on a thread that is inside a libfovea call. */
typedef void (*FoveaLogCallback)(void *opaque, FoveaLogLevel level, const char *message);

/* Of a map's values. */
typedef struct FoveaRange {
    double min, max, mean, p1, p99;
} FoveaRange;

/* Every level gives the same bits. */
typedef enum FoveaCpuLevel {
    FOVEA_CPU_AUTO, /* the best that this machine has */
    FOVEA_CPU_C,
    FOVEA_CPU_AVX2,   /* with FMA */
    FOVEA_CPU_AVX512, /* F, BW, DQ, VL and VNNI */
    FOVEA_CPU_NEON,
    FOVEA_CPU_AVX512BW, /* AVX-512 without VNNI, as on Skylake */
} FoveaCpuLevel;

/* Whether both this build and this processor have the level. */
FOVEA_API int fovea_cpu_supported(FoveaCpuLevel level);

/* "auto", "c", "avx2", "avx512", "neon" or "avx512bw"; NULL past the last level. */
FOVEA_API const char *fovea_cpu_name(FoveaCpuLevel level);

#ifdef __cplusplus
}
#endif

#endif
