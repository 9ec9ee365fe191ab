/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The compiler built-ins that dialect_cuda.h needs, for clang. */
#ifndef FOVEA_SHADERS_COMMON_CLANG_CUDA_BUILTINS_H
#define FOVEA_SHADERS_COMMON_CLANG_CUDA_BUILTINS_H

#define DEVICE       __attribute__((device))
#define SHARED_SPACE __attribute__((shared))
#define GLOBAL       __attribute__((address_space(1)))
#define ENTRY        extern "C" __attribute__((global, launch_bounds(THREADS))) void KERNEL

#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

#define OPAQUE_U32(x) __asm__ volatile("" : "+r"(x))
#define OPAQUE_U64(x) __asm__ volatile("" : "+l"(x))

#define THREAD    __nvvm_read_ptx_sreg_tid_x()
#define GROUP_X   __nvvm_read_ptx_sreg_ctaid_x()
#define GROUP_Y   __nvvm_read_ptx_sreg_ctaid_y()
#define BARRIER() __syncthreads()

#define cuda_atomic_add(place, value)                                                              \
    ((unsigned)__nvvm_atom_add_gen_i((int *)(place), (int)(value)))
#define cuda_atomic_max(place, value) __nvvm_atom_max_gen_ui(place, value)
/* A butterfly shuffle: reads the value of the lane whose index differs in these bits. */
#define cuda_exchange(value, bits)                                                                 \
    ((unsigned)__nvvm_shfl_sync_bfly_i32(~0U, (int)(value), bits, 31))

#define fast_reciprocal(x) __nvvm_div_approx_ftz_f(1.0F, x)
#define exp2(x)            __nvvm_ex2_approx_f(x)
#define log2(x)            __nvvm_lg2_approx_f(x)

#endif
