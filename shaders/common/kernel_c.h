/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The C definitions for headers that GPU kernels also include. Kernels compile as CUDA, OpenCL C
 * and GLSL, and GLSL has no typedef, enum, cast or pointer. In kernels, shaders/common/dialect.h
 * defines these names.
 */
#ifndef FOVEA_SHADERS_COMMON_KERNEL_C_H
#define FOVEA_SHADERS_COMMON_KERNEL_C_H
#ifndef IN_KERNEL

#include <stdbool.h>

#include "base/util.h"

/* Each constant needs a value. */
#define ENUM(...)                                                                                  \
    enum {                                                                                         \
        __VA_ARGS__                                                                                \
    }
#define STRUCT(name)                                                                               \
    typedef struct name name;                                                                      \
    struct name
#define TABLE static const
#define OUT   /* marks an array parameter that is filled in */

#define I32(x) ((int32_t)(x))
#define U32(x) ((uint32_t)(x))
#define I64(x) ((int64_t)(x))
#define U64(x) ((uint64_t)(x))
#define F32(x) ((float)(x))

/* A byte address in GPU memory. */
typedef uint64_t GpuAddress;

/* An array that such a header reads or writes. In a kernel it is a GpuAddress. */
typedef void *Buffer;

#define load_u16(buffer, i)         U32(((const uint16_t *)(buffer))[i])
#define load_u32(buffer, i)         (((const uint32_t *)(buffer))[i])
#define load_f32(buffer, i)         (((const float *)(buffer))[i])
#define store_f32(buffer, i, value) (((float *)(buffer))[i] = (value))
#define store_u16(buffer, i, value) (((uint16_t *)(buffer))[i] = (uint16_t)(value))
#define fast_reciprocal(x)          (1.0F / (x))
#define count_bits(x)               __builtin_popcount(x)

#endif
#endif
