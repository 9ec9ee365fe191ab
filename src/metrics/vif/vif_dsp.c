/* VIF's kernels in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/vif/vif_dsp.h"

#include <math.h>

/* Rows of scratch memory, each with margins. */
enum {
    COLUMNS,
    REFERENCE_MEAN,
    REFERENCE_VARIANCE,
    MEAN,
    VARIANCE,
    COVARIANCE,
    SCRATCH_ROWS
};

static size_t scratch_size(int width, int picture_count)
{
    (void)picture_count;
    return sizeof(int64_t) * SCRATCH_ROWS * (width + 2 * ROW_MARGIN);
}

static int64_t *scratch_row(const VifStrip *strip, int which)
{
    return (int64_t *)strip->scratch + (ptrdiff_t)which * (strip->width + 2 * ROW_MARGIN) +
           ROW_MARGIN;
}

/*
 * Blurs row y of picture `a`, or of the product of `a` and `b`. Columns come first and are rounded;
 * the sums along the row are not. Another order gives other bits.
 */
static void blur(const VifStrip *strip, const Window *window, const VifPicture *a,
                 const VifPicture *b, int y, int64_t *out)
{
    const int radius = window->radius, end = strip->width + radius;
    int64_t *columns = scratch_row(strip, COLUMNS);

    for (int x = -radius; x < end; x++)
        columns[x] = 0;
    for (int i = -radius; i <= radius; i++) {
        const int64_t tap = window_tap(window, i);
        const int row = ROW_MARGIN + y + i;
        for (int x = -radius; x < end; x++)
            columns[x] += tap * (uncentred(a->rows[row][x]) * (b ? uncentred(b->rows[row][x]) : 1));
    }
    for (int x = -radius; x < end; x++)
        columns[x] = round_shift(columns[x], WINDOW_BITS);
    for (int x = 0; x < strip->width; x++)
        out[x] = window_along(window, columns + x);
}

/* The local covariance of two pictures; the variance if they are one. */
static void covary(const VifStrip *strip, const VifPicture *a, const int64_t *mean_a,
                   const VifPicture *b, const int64_t *mean_b, int y, int64_t *out)
{
    blur(strip, &vif_windows[strip->scale], a, b, y, out);
    for (int x = 0; x < strip->width; x++) {
        const uint64_t means = (uint64_t)mean_a[x] * (uint64_t)mean_b[x];
        out[x] = round_shift(out[x], WINDOW_BITS) - (int64_t)round_shift_unsigned(means, 32);
    }
}

/* The blur that makes a scale is that scale's own window. */
static void halve(const VifStrip *strip, const VifPicture *picture)
{
    int64_t *blurred = scratch_row(strip, MEAN);

    for (int y = 0; y < VIF_STRIP_ROWS; y += 2) {
        blur(strip, &vif_windows[strip->scale + 1], picture, NULL, y, blurred);
        for (int x = 0; x + 1 < strip->width; x += 2)
            picture->halved[y / 2][x / 2] =
                (int16_t)(round_shift(blurred[x], WINDOW_BITS) - SAMPLE_CENTRE);
    }
}

/* Extends a rendition's lists, which have `count` entries, by row y. */
static void compare_row(const VifStrip *strip, VifPicture *picture, int y, int count)
{
    const int64_t *reference_variance = scratch_row(strip, REFERENCE_VARIANCE);
    int64_t *mean = scratch_row(strip, MEAN);
    int64_t *variance = scratch_row(strip, VARIANCE);
    int64_t *covariance = scratch_row(strip, COVARIANCE);

    blur(strip, &vif_windows[strip->scale], picture, NULL, y, mean);
    covary(strip, picture, mean, picture, mean, y, variance);
    covary(strip, strip->pictures, scratch_row(strip, REFERENCE_MEAN), picture, mean, y,
           covariance);
    for (int x = 0; x < strip->width; x++) {
        const int64_t positive = MAX(variance[x], 0); /* rounding can take it below zero */
        if (reference_variance[x] < VIF_NOISE) {
            picture->flat_variance += positive;
        } else {
            picture->variance[count] = (int32_t)positive;
            picture->covariance[count++] = (int32_t)covariance[x];
        }
    }
}

static int moments(const VifStrip *strip)
{
    VifPicture *reference = strip->pictures;
    int64_t *mean = scratch_row(strip, REFERENCE_MEAN);
    int64_t *variance = scratch_row(strip, REFERENCE_VARIANCE);
    int count = 0;

    for (int p = 0; p < strip->picture_count; p++) {
        strip->pictures[p].flat_variance = 0;
        if (strip->scale + 1 < VIF_SCALES)
            halve(strip, &strip->pictures[p]);
    }
    for (int y = 0; y < strip->height; y++) {
        blur(strip, &vif_windows[strip->scale], reference, NULL, y, mean);
        covary(strip, reference, mean, reference, mean, y, variance);
        for (int p = 1; p < strip->picture_count; p++)
            compare_row(strip, &strip->pictures[p], y, count);
        for (int x = 0; x < strip->width; x++)
            if (variance[x] >= VIF_NOISE)
                reference->variance[count++] = (int32_t)variance[x];
    }
    return count;
}

/* libvmaf's logarithm sees only 16 leading bits, and is rounded to binary32 on its way. */
static int64_t fixed_log2(int64_t n)
{
    const int dropped = floor_log2(n) - 15;
    const double leading = (float)log2((double)(n >> dropped));

    return (int64_t)floor(VIF_LOG_ONE * (leading + dropped) + 0.5);
}

static int64_t held(int32_t *reference_variance, int count)
{
    int64_t sum = 0;

    for (int i = 0; i < count; i++)
        sum +=
            fixed_log2(VIF_NOISE + reference_variance[i]) - (int64_t)VIF_NOISE_BITS * VIF_LOG_ONE;
    return sum;
}

/* The distortion is modelled as a gain on the reference, plus noise. */
static void passed(int32_t *reference_variance, int32_t *variance, int32_t *covariance, int count,
                   const double *gain_limits, int gain_count, int64_t *sums)
{
    for (int i = 0; i < count; i++) {
        if (covariance[i] <= 0 || variance[i] == 0)
            continue;
        const double gain = covariance[i] / (reference_variance[i] + VIF_EPSILON);
        const int64_t noise = VIF_NOISE + MAX((int64_t)(variance[i] - gain * covariance[i]), 0);
        const int64_t noise_log = fixed_log2(noise);

        for (int g = 0; g < gain_count; g++) {
            const double limited = MIN(gain, gain_limits[g]);
            const int64_t signal = (int64_t)(limited * limited * reference_variance[i]);
            sums[g] += fixed_log2(noise + signal) - noise_log;
        }
    }
}

const VifDsp fovea_vif_dsp_c = { scratch_size, moments, held, passed };
