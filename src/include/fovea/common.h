/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The version, status codes, log messages and CPU levels, and the conventions of all headers.
 *
 * Structs. A struct that the caller fills starts with `struct_size`, so that later releases can add
 * members at its end. Begin its initialiser with its _INIT macro; zero is the default of every
 * other member. In C++ before C++20, zero the struct and set `struct_size` to its size.
 *
 * Errors. A function that can fail returns a FoveaStatus, and errors are negative. Each error also
 * sends one FOVEA_LOG_ERROR message that names the cause to the object's log callback, if it has
 * one. The exception is an _open() function whose `params` is NULL or lacks its struct_size: it
 * returns FOVEA_ERROR_INVALID with no message.
 *
 * Ownership. X_open() allocates an object and stores it in its first argument, or stores NULL on
 * failure. X_close() frees it and sets the pointer to NULL, and does nothing if that is NULL
 * already. Unless a function says otherwise:
 * - Pointer arguments must not be NULL.
 * - Structs and strings that you pass are copied, so you can free them after the call. Callbacks
 *   and their opaque pointers must stay valid until the object is closed.
 * - Pointers that the library returns belong to the library. Do not free them.
 *
 * Threads. Different objects can be used from different threads at once. An object has no lock of
 * its own: use it from one thread at a time, which need not always be the same one. Functions that
 * take no object are thread-safe. Callbacks run on the thread that called into the library.
 */
#ifndef FOVEA_COMMON_H
#define FOVEA_COMMON_H

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_API __attribute__((visibility("default")))

/* The version of these headers. */
#define FOVEA_VERSION "0.1.0"

#define FOVEA_VERSION_MAJOR 0
#define FOVEA_VERSION_MINOR 1
#define FOVEA_VERSION_PATCH 0

/* For comparisons, as in: #if FOVEA_VERSION_INT >= FOVEA_MAKE_VERSION(0, 1, 0) */
#define FOVEA_MAKE_VERSION(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
#define FOVEA_VERSION_INT                                                                          \
    FOVEA_MAKE_VERSION(FOVEA_VERSION_MAJOR, FOVEA_VERSION_MINOR, FOVEA_VERSION_PATCH)

/* Returns the version of the linked library, which can be newer than FOVEA_VERSION. */
FOVEA_API const char *fovea_version(void);

typedef enum FoveaStatus {
    FOVEA_OK = 0,
    FOVEA_AGAIN = 1,              /* nothing was done: the queue is full, or no result is ready */
    FOVEA_END = 2,                /* every result has been returned */
    FOVEA_ERROR_INVALID = -1,     /* a bad argument, or a call out of order */
    FOVEA_ERROR_MEMORY = -2,      /* out of memory or threads */
    FOVEA_ERROR_IO = -3,          /* a file could not be read or written */
    FOVEA_ERROR_MODEL = -4,       /* an unknown or invalid model */
    FOVEA_ERROR_UNSUPPORTED = -5, /* an unsupported size, depth, CPU level or feature */
    FOVEA_ERROR_DEVICE = -6,      /* a GPU is missing, or has failed */
} FoveaStatus;

/* Returns a short static description of a FoveaStatus, or "unknown status". Never NULL. */
FOVEA_API const char *fovea_status_string(int status);

typedef enum FoveaLogLevel {
    FOVEA_LOG_ERROR,
    FOVEA_LOG_WARNING,
    FOVEA_LOG_INFO,
} FoveaLogLevel;

/* Receives one line of text, without a newline. `message` is valid only during the call. */
typedef void (*FoveaLogCallback)(void *opaque, FoveaLogLevel level, const char *message);

/* Statistics of a map's values. p1 and p99 are percentiles. */
typedef struct FoveaRange {
    double min, max, mean, p1, p99;
} FoveaRange;

/* The instruction set that kernels use. Every level gives bit-identical results. */
typedef enum FoveaCpuLevel {
    FOVEA_CPU_AUTO, /* the best that this machine has */
    FOVEA_CPU_C,
    FOVEA_CPU_AVX2,   /* with FMA */
    FOVEA_CPU_AVX512, /* F, BW, DQ, VL and VNNI */
    FOVEA_CPU_NEON,
    FOVEA_CPU_AVX512BW, /* AVX-512 without VNNI, as on Skylake */
    FOVEA_CPU_AVXVNNI,  /* AVX2 with AVX-VNNI, as on Alder Lake */
} FoveaCpuLevel;

/* Returns 1 if both this build and this processor support the level, and otherwise 0. */
FOVEA_API int fovea_cpu_supported(FoveaCpuLevel level);

/* Returns "auto", "c", "avx2", "avx512", "neon", "avx512bw" or "avxvnni"; or NULL past the last. */
FOVEA_API const char *fovea_cpu_name(FoveaCpuLevel level);

#ifdef __cplusplus
}
#endif

#endif
