/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which steps between two codes a viewer can see. Codes are always read as limited range. */
#include <math.h>

#include "metrics/cambi/cambi.h"

enum {
    BLACK = 64,
    WHITE = 940,
    TOP_CODE = 1023,
};

/* In cd/m^2. The BT.1886 display runs from 0.01 to 300. */
static double luminance(const CambiDisplay *display, int code)
{
    const double signal = (double)(CLAMP(code, BLACK, WHITE) - BLACK) / (WHITE - BLACK);

    if (display->is_pq) {
        const double root = pow(signal, 1 / 78.84375);
        return 10000 *
               pow(fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
    }
    const double black = pow(0.01, 1 / 2.4), white = pow(300, 1 / 2.4);
    return pow((white - black) * signal + black, 2.4);
}

static int is_visible(const CambiDisplay *display, int code, int step)
{
    const double base = luminance(display, code);
    return luminance(display, code + step) - base > display->min_contrast * base;
}

/* Returns the brightest code at which a step is visible. */
static int bright_limit(const CambiDisplay *display, int step)
{
    int code = BLACK;

    if (!is_visible(display, BLACK, step))
        return 0;
    if (is_visible(display, WHITE - step - 1, step) && is_visible(display, WHITE - step, step))
        return TOP_CODE;
    while (is_visible(display, code + 1, step))
        code++;
    return code;
}

/* The darkest code that counts, or 0 if black does. */
static int dark_limit(const CambiDisplay *display)
{
    int code = BLACK;

    while (code < WHITE && luminance(display, code) < display->min_luminance)
        code++;
    return code > BLACK ? code : 0;
}

static float weight_of(int step)
{
    static const int first_steps[] = { 1, 2, 3, 4, 6, 8, 12, 16, 23 }; /* of the weights 1 to 9 */
    int weight = 1;

    while (weight < COUNT_OF(first_steps) && first_steps[weight] <= step)
        weight++;
    return (float)weight;
}

void fovea_cambi_visibility(CambiVisibility *visibility, const CambiDisplay *display,
                            int step_count, Arena *arena)
{
    uint32_t *visible = ARENA_NEW(arena, uint32_t, (CAMBI_LARGEST_CODE + 1) * step_count);
    const int dark = dark_limit(display);

    *visibility =
        (CambiVisibility){ { .count = step_count, .visible = visible }, CAMBI_LARGEST_CODE, 0 };
    for (int step = 1; visible && step <= step_count; step++) {
        /* libvmaf compares the dark limit with a code that it has raised by the number of steps. */
        const int first = MAX(dark + 1 - step - step_count, 0), last = bright_limit(display, step);

        visibility->steps.weights[step - 1] = weight_of(step);
        for (int code = first; code <= last; code++)
            visible[code * step_count + step - 1] = UINT32_MAX;
        if (first <= last) {
            visibility->min_code = MIN(visibility->min_code, MAX(first - step, 0));
            visibility->max_code = MAX(visibility->max_code, MIN(last + step, CAMBI_LARGEST_CODE));
        }
    }
}
