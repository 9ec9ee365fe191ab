/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Stops Vulkan's drivers from fusing or reordering float arithmetic, as the flags for CUDA and
 * OpenCL do. GLSL's `precise` would reach only the expressions that end in a variable.
 */
#include <stdlib.h>
#include <string.h>

#include "gpu/vulkan.h"

/* From the SPIR-V specification. An instruction's first word is its length << 16 | its opcode. */
enum {
    HEADER_WORDS = 5,
    OP_TYPE_VOID = 19,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_DECORATE = 71,
    OP_F_ADD = 129,
    OP_F_SUB = 131,
    OP_F_MUL = 133,
    DECORATION_NO_CONTRACTION = 42,
};

uint32_t *fovea_spirv_forbid_contraction(const uint32_t *module, size_t *size)
{
    const uint32_t *const end = module + *size / sizeof(*module);
    const uint32_t *types = module + HEADER_WORDS;
    /* A decoration is shorter than the instruction that it decorates. */
    uint32_t *const result = malloc(2 * *size);

    if (!result)
        return NULL;
    while ((uint16_t)*types < OP_TYPE_VOID || (uint16_t)*types > OP_TYPE_FORWARD_POINTER)
        types += *types >> 16;
    uint32_t *out = mempcpy(result, module, (types - module) * sizeof(*module));

    for (const uint32_t *in = types; in < end; in += *in >> 16) {
        const uint16_t opcode = (uint16_t)*in;

        if (opcode != OP_F_ADD && opcode != OP_F_SUB && opcode != OP_F_MUL)
            continue;
        *out++ = 3 << 16 | OP_DECORATE;
        *out++ = in[2];
        *out++ = DECORATION_NO_CONTRACTION;
    }
    out = mempcpy(out, types, (end - types) * sizeof(*module));
    *size = (out - result) * sizeof(*module);
    return result;
}
