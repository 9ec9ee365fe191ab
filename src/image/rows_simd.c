/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A source row may end at a page boundary, so its last vector overlaps the previous one. */
#include "image/rows_dsp.h"
#include "simd/simd.h"

ALWAYS_INLINE vu32 centre_bytes(const uint8_t *source)
{
    return v_flip_words(v_widen_bytes(source) << 8);
}

static void unpack_8bit(int16_t *row, const uint8_t *source, int width)
{
    const int last = width - WORDS;

    if (last < 0) {
        fovea_rows_dsp_c.unpack_8bit(row, source, width);
        return;
    }
    int x = 0;
    for (; x + FOVEA_ALIGNMENT <= width; x += FOVEA_ALIGNMENT) {
        prefetch(source + x, PREFETCH_BYTES);
        UNROLL
        for (int i = 0; i < FOVEA_ALIGNMENT; i += WORDS)
            v_store(row + x + i, centre_bytes(source + x + i));
    }
    for (; x < last; x += WORDS)
        v_store(row + x, centre_bytes(source + x));
    v_store(row + last, centre_bytes(source + last));
}

ALWAYS_INLINE vu32 centre_words(vu32 words, int depth, int shift)
{
    const int largest = (1 << depth) - 1;
    const vu32 samples = (vu32)((vu16)words >> shift);

    return v_flip_words(v_min_u16(samples, v_splat_pair(largest, largest)) << (16 - depth));
}

static void unpack_16bit(int16_t *row, const uint16_t *source, int width, int depth, int shift)
{
    const int last = width - WORDS;

    if (last < 0) {
        fovea_rows_dsp_c.unpack_16bit(row, source, width, depth, shift);
        return;
    }
    for (int x = 0; x < last; x += WORDS) {
        prefetch(source + x, PREFETCH_BYTES);
        v_store(row + x, centre_words(v_load(source + x), depth, shift));
    }
    v_store(row + last, centre_words(v_load(source + last), depth, shift));
}

/* A vector reads a little past its last sample, so the row's end is left to plain C. */
static void unpack_strided_8bit(int16_t *row, const uint8_t *source, int width, int step)
{
    int x = 0;

    for (; step == 2 && x + WORDS < width; x += WORDS, source += VECTOR_BYTES) {
        prefetch(source, PREFETCH_BYTES);
        v_store(row + x, v_flip_words((vu32)((vu16)v_load(source) << 8)));
    }
    for (; (step == 3 || step == 4) && x + WORDS + 1 < width; x += WORDS, source += WORDS * step) {
        const vu32 words = v_even_words(v_load_bytes_apart(source, step),
                                        v_load_bytes_apart(source + LANES * step, step));
        v_store(row + x, v_flip_words((vu32)((vu16)words << 8)));
    }
    fovea_rows_dsp_c.unpack_strided_8bit(row + x, source, width - x, step);
}

static void unpack_strided_16bit(int16_t *row, const uint16_t *source, int width, int depth,
                                 int shift, int step)
{
    int x = 0;

    for (; step == 2 && x + WORDS < width; x += WORDS, source += 2 * WORDS)
        v_store(row + x,
                centre_words(v_even_words(v_load(source), v_load(source + WORDS)), depth, shift));
    fovea_rows_dsp_c.unpack_strided_16bit(row + x, source, width - x, depth, shift, step);
}

const RowsDsp SIMD_NAME(fovea_rows_dsp) = { unpack_8bit, unpack_16bit, unpack_strided_8bit,
                                            unpack_strided_16bit };
