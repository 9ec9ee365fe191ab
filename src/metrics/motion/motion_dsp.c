/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Motion's kernel in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/motion/motion_dsp.h"

#include <stdlib.h>

enum {
    TAPS = 2 * MOTION_RADIUS + 1,
    CHUNK = 256, /* columns at a time, so that they fit on the stack */
};

static int64_t blur(const int64_t *centre)
{
    int64_t sum = 0;

    for (int i = -MOTION_RADIUS; i <= MOTION_RADIUS; i++)
        sum += window_tap(&motion_window, i) * centre[i];
    return round_shift(sum, WINDOW_BITS);
}

/* Ties round upward, so the sign of the difference matters, as does taking it before the blur. */
static int64_t blur_column(const int16_t *const *earlier, const int16_t *const *later, int x)
{
    int64_t column[TAPS];

    for (int i = 0; i < TAPS; i++)
        column[i] = earlier[i][x] - later[i][x];
    return blur(column + MOTION_RADIUS);
}

static uint64_t difference(const int16_t *const *earlier, const int16_t *const *later, int width,
                           int height)
{
    uint64_t sum = 0;

    for (int y = 0; y < height; y++) {
        for (int begin = 0; begin < width; begin += CHUNK) {
            const int count = MIN(width - begin, CHUNK);
            int64_t with_margins[CHUNK + 2 * MOTION_RADIUS];
            int64_t *columns = with_margins + MOTION_RADIUS;

            for (int x = -MOTION_RADIUS; x < count + MOTION_RADIUS; x++)
                columns[x] = blur_column(earlier + y, later + y, begin + x);
            for (int x = 0; x < count; x++)
                sum += llabs(blur(columns + x));
        }
    }
    return sum;
}

const MotionDsp fovea_motion_dsp_c = { difference };
