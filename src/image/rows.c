#include "image/rows.h"

void fovea_ring_init(RowRing *ring, Arena *arena, int width, int height)
{
    const int line = FOVEA_ALIGNMENT / sizeof(int16_t);
    /* An odd number of cache lines, so that the rows of a column fall in different sets. */
    const int stride = ALIGN_UP(width + 2 * ROW_MARGIN + ROW_SLACK, line) | line;
    int16_t *samples = ARENA_NEW(arena, int16_t, (size_t)RING_ROWS * stride);

    *ring = (RowRing){ samples ? samples + ROW_MARGIN : NULL, stride, width, height };
}

void fovea_row_mirror_margins(int16_t *row, int width)
{
    /* In a row shorter than the margin, each sample copied here was itself copied just before. */
    for (int i = 1; i <= ROW_MARGIN; i++) {
        row[-i] = row[i];
        row[width - 1 + i] = row[width - 1 - i];
    }
}

void fovea_ring_read_luma(const RowRing *ring, const RowsDsp *dsp, const FoveaPicture *picture,
                          int begin, int end)
{
    const int bytes = ring->width * (picture->depth > 8 ? 2 : 1);

    for (int y = begin; y < end; y++) {
        const void *source = (const char *)picture->data[0] + y * picture->stride[0];
        int16_t *row = ring_slot(ring, y);

        /* Frames are rarely in a near cache. This keeps more of their lines on the way at once. */
        for (int x = 0; y + ROW_BAND < ring->height && x < bytes; x += FOVEA_ALIGNMENT)
            __builtin_prefetch((const char *)source + ROW_BAND * picture->stride[0] + x, 0, 2);
        if (picture->depth == 8)
            dsp->unpack_bytes(row, source, ring->width);
        else
            dsp->unpack_words(row, source, ring->width, picture->depth, picture->shift);
        fovea_row_mirror_margins(row, ring->width);
    }
}
