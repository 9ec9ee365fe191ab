/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the CUDA and OpenCL C dialects. GLOBAL is the address space of buffers. */
#ifndef FOVEA_SHADERS_COMMON_DIALECT_C_H
#define FOVEA_SHADERS_COMMON_DIALECT_C_H

typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef uint64_t GpuAddress;

#define ENUM(...)                                                                                  \
    enum {                                                                                         \
        __VA_ARGS__                                                                                \
    }
#define STRUCT(name)                                                                               \
    typedef struct name name;                                                                      \
    struct name
#define OUT

#define I32(x) ((int)(x))
#define U32(x) ((uint32_t)(x))
#define I64(x) ((int64_t)(x))
#define U64(x) ((uint64_t)(x))
#define F32(x) ((float)(x))

#define ELEMENT(type, address, i) (((GLOBAL type *)(address))[i])

#define load_u8(address, i)          U32(ELEMENT(unsigned char, address, i))
#define load_u16(address, i)         U32(ELEMENT(unsigned short, address, i))
#define load_u32(address, i)         ELEMENT(uint32_t, address, i)
#define load_u64(address, i)         ELEMENT(uint64_t, address, i)
#define load_f32(address, i)         ELEMENT(float, address, i)
#define store_u16(address, i, value) (ELEMENT(unsigned short, address, i) = (unsigned short)(value))
#define store_u32(address, i, value) (ELEMENT(uint32_t, address, i) = (value))
#define store_u64(address, i, value) (ELEMENT(uint64_t, address, i) = (value))
#define store_f32(address, i, value) (ELEMENT(float, address, i) = (value))

#endif
