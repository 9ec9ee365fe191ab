/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every factor is at most 255 in magnitude, so a lane holds the sum of the widest band. */
#include "metrics/psnr/psnr_dsp.h"
#include "simd/simd.h"

ALWAYS_INLINE vdot add_products(vdot dot, vu16 a, vu16 b)
{
    return v_dot_add(dot, (vu32)a, (vu32)b);
}

ALWAYS_INLINE uint64_t total(vdot dot)
{
    return v_sum_u32(v_dot_end(dot));
}

static uint64_t sse_8bit(const uint8_t *a, ptrdiff_t a_stride, const uint8_t *b, ptrdiff_t b_stride,
                         int width, int height)
{
    const int bytes_ahead = 1024, vector_width = ALIGN_DOWN(width, VECTOR_BYTES);
    vdot even = v_dot_start(v_splat(0)), odd = even;

    for (int y = 0; y < height; y++) {
        for (int x = 0; x < vector_width; x += VECTOR_BYTES) {
            const uint8_t *from_a = a + y * a_stride + x, *from_b = b + y * b_stride + x;
            const vu16 first = (vu16)v_load(from_a), second = (vu16)v_load(from_b);
            const vu16 low = (first & 255) - (second & 255), high = (first >> 8) - (second >> 8);

            prefetch(from_a, bytes_ahead);
            prefetch(from_b, bytes_ahead);
            even = add_products(even, low, low);
            odd = add_products(odd, high, high);
        }
    }
    return v_sum_u32(v_dot_end(even) + v_dot_end(odd)) +
           fovea_psnr_dsp_c.sse_8bit(a + vector_width, a_stride, b + vector_width, b_stride,
                                     width - vector_width, height);
}

/* A difference has 17 bits. Its magnitude is squared as two bytes. */
static uint64_t sse_16bit(const int16_t *a, const int16_t *b, int width)
{
    vdot highs = v_dot_start(v_splat(0)), mixed = highs, lows = highs;
    int x = 0;

    for (; x + WORDS <= width; x += WORDS) {
        const vu16 first = (vu16)v_load(a + x), second = (vu16)v_load(b + x);
        const vu16 sign = (vu16)((vi16)first < (vi16)second);
        const vu16 magnitude = ((first - second) ^ sign) - sign;
        const vu16 high = magnitude >> 8, low = magnitude & 255;

        highs = add_products(highs, high, high);
        mixed = add_products(mixed, high, low);
        lows = add_products(lows, low, low);
    }
    return (total(highs) << 16) + (total(mixed) << 9) + total(lows) +
           fovea_psnr_dsp_c.sse_16bit(a + x, b + x, width - x);
}

const PsnrDsp SIMD_NAME(fovea_psnr_dsp) = { sse_8bit, sse_16bit };
