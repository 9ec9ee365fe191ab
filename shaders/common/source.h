/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a caller's plane, for kernels whose arguments have a SourcePlane named `source`. */
#ifndef FOVEA_SHADERS_COMMON_SOURCE_H
#define FOVEA_SHADERS_COMMON_SOURCE_H

ALWAYS_INLINE GpuAddress source_row(Context k, int y)
{
    return args.source.samples + U64(I64(y) * I64(args.source.stride));
}

/* Returns the sample scaled to 16 bits, clamped if it exceeds the bit depth. */
ALWAYS_INLINE uint32_t source_sample(Context k, GpuAddress row, int x)
{
    const int depth = args.source.depth;

    if (depth == 8)
        return load_u8(row, x * args.source.step) << 8;
    const uint32_t value = load_u16(row, x * args.source.step) >> args.source.shift;
    return MIN(value, (1U << depth) - 1U) << (16 - depth);
}

#endif
