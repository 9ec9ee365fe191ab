/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VIF's kernels in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/vif/vif_dsp.h"

/* Rows of scratch memory, each with margins. */
enum {
    SUMS,
    COLUMNS,
    REFERENCE_MEAN,
    REFERENCE_VARIANCE,
    MEAN,
    VARIANCE,
    COVARIANCE,
    SCRATCH_ROWS
};

enum {
    SCRATCH_STRIDE = VIF_TILE_COLUMNS + 2 * ROW_MARGIN
};

static size_t scratch_size(int picture_count)
{
    (void)picture_count;
    return sizeof(uint64_t) * SCRATCH_ROWS * SCRATCH_STRIDE;
}

static void *scratch_row(const VifTile *tile, int which)
{
    return (uint64_t *)tile->scratch + (ptrdiff_t)which * SCRATCH_STRIDE + ROW_MARGIN;
}

ALWAYS_INLINE uint64_t sample(const VifPicture *a, const VifPicture *b, int row, int x)
{
    const uint64_t value = uncentred(a->rows[row][x]);
    return b ? value * uncentred(b->rows[row][x]) : value;
}

/*
 * Blurs row y of picture `a`, or of the product of `a` and `b`. Columns come first and are rounded;
 * the sums along the row are not. Another order gives other bits.
 */
ALWAYS_INLINE const uint64_t *blur_with(const VifTile *tile, const Window *window,
                                        const VifPicture *a, const VifPicture *b, int y)
{
    const int radius = window->radius, width = tile->width, row = ROW_MARGIN + y;
    uint64_t *columns = scratch_row(tile, COLUMNS), *sums = scratch_row(tile, SUMS);

    for (int x = tile->x - radius; x < tile->x + width + radius; x++) {
        uint64_t sum = window->taps[0] * sample(a, b, row, x);
        for (int i = 1; i <= radius; i++)
            sum += window->taps[i] * (sample(a, b, row - i, x) + sample(a, b, row + i, x));
        columns[x - tile->x] = round_shift_unsigned(sum, WINDOW_BITS);
    }
    for (int x = 0; x < width; x++) {
        uint64_t sum = window->taps[0] * columns[x];
        for (int i = 1; i <= radius; i++)
            sum += window->taps[i] * (columns[x - i] + columns[x + i]);
        sums[x] = sum;
    }
    return sums;
}

/* Scale 0 is most of the work, and runs faster with its taps as constants. */
static const uint64_t *blur(const VifTile *tile, const Window *window, const VifPicture *a,
                            const VifPicture *b, int y)
{
    return window == vif_windows ? blur_with(tile, vif_windows, a, b, y)
                                 : blur_with(tile, window, a, b, y);
}

static void find_mean(const VifTile *tile, const VifPicture *picture, int y, uint32_t *out)
{
    const uint64_t *blurred = blur(tile, &vif_windows[tile->scale], picture, NULL, y);

    for (int x = 0; x < tile->width; x++)
        out[x] = (uint32_t)blurred[x];
}

/* Computes the local covariance of two pictures, or the variance if they are the same. */
static void covary(const VifTile *tile, const VifPicture *a, const uint32_t *mean_a,
                   const VifPicture *b, const uint32_t *mean_b, int y, int32_t *out)
{
    const uint64_t *blurred = blur(tile, &vif_windows[tile->scale], a, b, y);

    for (int x = 0; x < tile->width; x++)
        out[x] = (int32_t)(round_shift_unsigned(blurred[x], WINDOW_BITS) -
                           round_shift_unsigned((uint64_t)mean_a[x] * mean_b[x], 32));
}

/* Downscaling to a scale uses that scale's window. */
static void halve(const VifTile *tile, const VifPicture *picture)
{
    for (int y = 0; y < VIF_STRIP_ROWS; y += 2) {
        const uint64_t *blurred = blur(tile, &vif_windows[tile->scale + 1], picture, NULL, y);
        for (int x = 0; x + 1 < tile->width; x += 2)
            picture->halved[y / 2][(tile->x + x) / 2] =
                (int16_t)(round_shift_unsigned(blurred[x], WINDOW_BITS) - SAMPLE_CENTRE);
    }
}

/* Extends a rendition's lists, which have `count` entries, by row y. */
static void compare_row(const VifTile *tile, VifPicture *picture, int y, int count)
{
    const int32_t *reference_variance = scratch_row(tile, REFERENCE_VARIANCE);
    uint32_t *mean = scratch_row(tile, MEAN);
    int32_t *variance = scratch_row(tile, VARIANCE);
    int32_t *covariance = scratch_row(tile, COVARIANCE);

    find_mean(tile, picture, y, mean);
    covary(tile, picture, mean, picture, mean, y, variance);
    covary(tile, tile->pictures, scratch_row(tile, REFERENCE_MEAN), picture, mean, y, covariance);
    for (int x = 0; x < tile->width; x++) {
        const int32_t positive = MAX(variance[x], 0); /* rounding can take it below zero */
        if (reference_variance[x] < VIF_NOISE) {
            picture->flat_variance += positive;
        } else {
            picture->variance[count] = positive;
            picture->covariance[count++] = covariance[x];
        }
    }
}

static int is_measured(const VifTile *tile, int picture)
{
    return !picture || tile->renditions >> (picture - 1) & 1;
}

static int moments(const VifTile *tile)
{
    const int picture_count = tile->renditions ? 2 + floor_log2(tile->renditions) : 1;
    VifPicture *reference = tile->pictures;
    uint32_t *mean = scratch_row(tile, REFERENCE_MEAN);
    int32_t *variance = scratch_row(tile, REFERENCE_VARIANCE);
    int count = 0;

    for (int p = 0; p < picture_count; p++) {
        tile->pictures[p].flat_variance = 0;
        if (is_measured(tile, p) && tile->scale + 1 < VIF_SCALES)
            halve(tile, &tile->pictures[p]);
    }
    for (int y = 0; y < tile->height; y++) {
        find_mean(tile, reference, y, mean);
        covary(tile, reference, mean, reference, mean, y, variance);
        for (int p = 1; p < picture_count; p++)
            if (is_measured(tile, p))
                compare_row(tile, &tile->pictures[p], y, count);
        for (int x = 0; x < tile->width; x++) {
            if (variance[x] < VIF_NOISE) {
                reference->flat_variance += MAX(variance[x], 0);
                continue;
            }
            if (tile->positions)
                tile->positions[count] = y * VIF_TILE_COLUMNS + x;
            reference->variance[count++] = variance[x];
        }
    }
    return count;
}

static int64_t reference_info(int32_t *reference_variance, int count)
{
    int64_t sum = 0;

    for (int i = 0; i < count; i++)
        sum += vif_log2(VIF_NOISE + reference_variance[i]) - (int64_t)VIF_NOISE_BITS * VIF_LOG_ONE;
    return sum;
}

/* The distortion is modelled as a gain on the reference, plus noise. */
static void distorted_info(int32_t *reference_variance, int32_t *variance, int32_t *covariance,
                           int count, const double *gain_limits, int gain_count, int64_t *sums)
{
    for (int i = 0; i < count; i++) {
        if (covariance[i] <= 0 || variance[i] == 0)
            continue;
        const double gain = covariance[i] / (reference_variance[i] + VIF_EPSILON);
        const int64_t noise = VIF_NOISE + MAX((int64_t)(variance[i] - gain * covariance[i]), 0);
        const int64_t noise_log = vif_log2(noise);

        for (int g = 0; g < gain_count; g++) {
            const double limited = MIN(gain, gain_limits[g]);
            const int64_t signal = (int64_t)(limited * limited * reference_variance[i]);
            sums[g] += vif_log2(noise + signal) - noise_log;
        }
    }
}

static void lost_info(int32_t *out, const int32_t *reference_variance, const int32_t *variance,
                      const int32_t *covariance, int count, double gain_limit)
{
    for (int i = 0; i < count; i++) {
        int32_t one[] = { reference_variance[i], variance[i], covariance[i] };
        int64_t kept = 0;

        distorted_info(&one[0], &one[1], &one[2], 1, &gain_limit, 1, &kept);
        out[i] = (int32_t)(reference_info(one, 1) - kept);
    }
}

const VifDsp fovea_vif_dsp_c = { scratch_size,   moments,        halve,
                                 reference_info, distorted_info, lost_info };
