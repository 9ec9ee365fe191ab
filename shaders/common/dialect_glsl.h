/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The dialect for Vulkan. The C preprocessor runs first, and prologue.glsl goes before its output.
 * Buffers are reached by their addresses in push constants, so there are no descriptors.
 */
#ifndef FOVEA_SHADERS_COMMON_DIALECT_GLSL_H
#define FOVEA_SHADERS_COMMON_DIALECT_GLSL_H

// clang-format off
#define uint32_t   uint
#define GpuAddress uint64_t

#define ENUM(...)    const int __VA_ARGS__
#define STRUCT(name) struct name
#define TABLE        const
#define OUT          out

#define I32(x) int(x)
#define U32(x) uint(x)
#define I64(x) int64_t(x)
#define U64(x) uint64_t(x)
#define F32(x) float(x)

#define ALWAYS_INLINE
#define RARE
#define UNROLL [[unroll]]
#define ROLLED [[dont_unroll]]

#define OPAQUE_U32(x)
#define OPAQUE_U64(x)

#define THREAD    int(gl_LocalInvocationID.x)
#define GROUP_X   int(gl_WorkGroupID.x)
#define GROUP_Y   int(gl_WorkGroupID.y)
#define BARRIER() barrier()
#define BUFFER_BARRIER() memoryBarrierBuffer(); barrier()

#define ARRAY_OF(name, type, size) \
    layout(buffer_reference, std430, buffer_reference_align = size) buffer name { type at[]; }
ARRAY_OF(ArrayU8, uint8_t, 1);
ARRAY_OF(ArrayU16, uint16_t, 2);
ARRAY_OF(ArrayU32, uint, 4);
ARRAY_OF(ArrayU64, uint64_t, 8);
ARRAY_OF(ArrayF32, float, 4);

#define load_u8(address, i)          uint(ArrayU8(address).at[i])
#define load_u16(address, i)         uint(ArrayU16(address).at[i])
#define load_u32(address, i)         ArrayU32(address).at[i]
#define load_u64(address, i)         ArrayU64(address).at[i]
#define load_f32(address, i)         ArrayF32(address).at[i]
#define store_u16(address, i, value) (ArrayU16(address).at[i] = uint16_t(value))
#define store_u32(address, i, value) (ArrayU32(address).at[i] = (value))
#define store_u64(address, i, value) (ArrayU64(address).at[i] = (value))
#define store_f32(address, i, value) (ArrayF32(address).at[i] = (value))

#define atomic_add_u32(address, i, value) atomicAdd(ArrayU32(address).at[i], value)
#define shared_add(place, value)          atomicAdd(place, value)
#define atomic_max_u32(address, i, value) atomicMax(ArrayU32(address).at[i], value)
#define shared_max(place, value)          atomicMax(place, value)

/*
 * Sums in 24-bit pieces, since 64-bit subgroup arithmetic is an extension. A subgroup has at most
 * 128 threads.
 */
uint64_t subgroup_sum(uint64_t value)
{
    const uvec3 sums = subgroupAdd(uvec3(value, value >> 24, value >> 48) & 0xffffffU);
    return U64(sums.x) + (U64(sums.y) << 24) + (U64(sums.z) << 48);
}

#define IS_SUBGROUP_LEADER subgroupElect()

#define fast_reciprocal(x) (1.0F / (x))
#define float_bits(value)   floatBitsToUint(value)
#define float_of_bits(bits) uintBitsToFloat(bits)
#define count_bits(x)       bitCount(x)
#define floor_log2_u32(x)   findMSB(U32(x))

/* ---- For kernel.h ---- */

#define DECLARE_CONTEXT \
    layout(local_size_x = THREADS) in; \
    layout(push_constant, std430) uniform Arguments { ARGS args; }; \
    shared Shared group; \
    struct Context { int unused; }

#define DEFINE_ENTRY(start) void main() { start(Context(0)); }
// clang-format on

#endif
