/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Embeds the compiled kernels for each API. */
#include "base/embed.h"
#include "config.h"
#include "gpu/driver.h"

#if HAVE_CUDA
#define EMBED_CUDA(name, variant, ...)                                                             \
    EMBED(cuda_##name##_##variant, "build/kernels/" #name "." #variant ".ptx")                     \
    EMBED(fatbin_##name##_##variant, "build/kernels/" #name "." #variant ".fatbin")
KERNEL_TABLE(EMBED_CUDA)
#define CUDA_CODE(kernel)                                                                          \
    .cuda = { cuda_##kernel, cuda_##kernel##_end },                                                \
    .fatbin = { fatbin_##kernel, fatbin_##kernel##_end },
#else
#define CUDA_CODE(kernel)
#endif

#if HAVE_VULKAN
#define EMBED_VULKAN(name, variant, ...)                                                           \
    EMBED(vulkan_##name##_##variant, "build/kernels/" #name "." #variant ".spv")
KERNEL_TABLE(EMBED_VULKAN)
#define VULKAN_CODE(kernel) .vulkan = { vulkan_##kernel, vulkan_##kernel##_end },
#else
#define VULKAN_CODE(kernel)
#endif

#if HAVE_OPENCL
#define EMBED_OPENCL(name, variant, ...)                                                           \
    EMBED(opencl_##name##_##variant, "build/kernels/" #name "." #variant ".cl")
KERNEL_TABLE(EMBED_OPENCL)
#define OPENCL_CODE(kernel) .opencl = { opencl_##kernel, opencl_##kernel##_end },
#else
#define OPENCL_CODE(kernel)
#endif

#define DESCRIBE(file, variant, thread_count, buffer_count)                                        \
    { .name = #file "_" #variant,                                                                  \
      .threads = (thread_count),                                                                   \
      .buffers = (buffer_count),                                                                   \
      CUDA_CODE(file##_##variant) VULKAN_CODE(file##_##variant) OPENCL_CODE(file##_##variant) },

const KernelInfo fovea_kernels[KERNEL_COUNT] = { KERNEL_TABLE(DESCRIBE) };

int fovea_gpu_threads(Kernel kernel)
{
    return fovea_kernels[kernel].threads;
}
