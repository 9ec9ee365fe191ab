/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic around learned models. tests/programs runs whole models. */
#include <math.h>

#include "base/stats.h"
#include "infer/focal.h"
#include "infer/resize.h"
#include "unit.h"

enum {
    GRID = 24,
    SAMPLES = GRID * GRID
};

static double random_real(uint32_t *seed, double minimum, double maximum)
{
    return minimum + (maximum - minimum) * random_between(seed, 0, 1000000) / 1e6;
}

static double reprojection_error(const PointSample *samples, double focal, double shift)
{
    double sum = 0;

    for (const PointSample *s = samples; s < samples + SAMPLES; s++)
        sum += pow(focal * s->x / (s->z + shift) - s->u, 2) +
               pow(focal * s->y / (s->z + shift) - s->v, 2);
    return sum;
}

/* Depths run from `near` to `far`, and `noise` is relative to them. */
static void make_points(PointSample *samples, uint32_t *seed, FocalFit camera, double near,
                        double far, double noise)
{
    for (int i = 0; i < SAMPLES; i++) {
        const int row = i / GRID;
        const double u = 1.6 * (i % GRID + 0.5) / GRID - 0.8, v = 1.2 * (row + 0.5) / GRID - 0.6;
        const double depth = 1 / random_real(seed, 1 / far, 1 / near);

        samples[i] =
            (PointSample){ (float)(depth * (u + random_real(seed, -noise, noise)) / camera.focal),
                           (float)(depth * (v + random_real(seed, -noise, noise)) / camera.focal),
                           (float)(depth * (1 + random_real(seed, -noise, noise)) - camera.shift),
                           (float)u, (float)v };
    }
}

static void the_focal_fit_finds_the_minimum(void **unused)
{
    PointSample samples[SAMPLES];

    for (uint32_t trial = 0, seed = 1; trial < 200; trial++) {
        const double near = exp(random_real(&seed, -2, 2)), noise = trial % 2 ? 0.01 : 0;
        const FocalFit truth = { exp(random_real(&seed, -1, 2.3)), near * random_real(&seed, -3, 3),
                                 1 };

        make_points(samples, &seed, truth, near, near * exp(random_real(&seed, 0.5, 6)), noise);
        const FocalFit fit = fovea_fit_focal(samples, SAMPLES, 0),
                       known = fovea_fit_focal(samples, SAMPLES, truth.focal);
        const double error = reprojection_error(samples, fit.focal, fit.shift);

        assert_true(fit.is_determined && known.is_determined);
        assert_near(fit.focal / truth.focal, 1, 1e-4 + 3 * noise);
        assert_near(fit.shift / near, truth.shift / near, 1e-4 + 5 * noise);
        assert_near(known.shift / near, truth.shift / near, 1e-4 + noise);
        for (int sign = -1; sign <= 1; sign += 2) {
            assert_true(error <
                        reprojection_error(samples, fit.focal * (1 + sign * 1e-4), fit.shift));
            assert_true(error <
                        reprojection_error(samples, fit.focal, fit.shift + sign * 1e-4 * near));
        }
    }
}

static void a_wall_does_not_determine_the_focal_length(void **unused)
{
    PointSample samples[SAMPLES];

    for (uint32_t trial = 0, seed = 2; trial < 100; trial++) {
        const FocalFit truth = { random_real(&seed, 0.5, 4), random_real(&seed, -3, 5), 1 };

        make_points(samples, &seed, truth, 2, 2, trial % 3 * 0.002);
        const FocalFit fit = fovea_fit_focal(samples, SAMPLES, 0);

        assert_false(fit.is_determined);
        assert_true(fit.focal > 0 && isfinite(fit.focal) && samples->z + fit.shift > 0);
        assert_near(fovea_fit_focal(samples, SAMPLES, truth.focal).shift, truth.shift, 0.01);
    }
    assert_false(fovea_fit_focal(samples, 1, 0).is_determined);
}

static void assert_weights(ResizeFilter filter, int from, int to, int output, int first,
                           const double *weights, int count)
{
    Arena arena = { 0 };
    const Taps taps = fovea_taps_make(&arena, filter, from, to, centred_sampling(from, to));

    assert_int_equal(taps.count, count);
    for (int t = 0; t < count; t++) {
        assert_int_equal(taps.indices[t * taps.pitch + output], first + t);
        assert_near(taps.weights[t * taps.pitch + output], weights[t], 1e-7);
    }
    fovea_arena_free(&arena);
}

static void resizing_has_the_usual_weights(void **unused)
{
    assert_weights(FILTER_BILINEAR, 8, 16, 5, 2, (const double[]){ 0.75, 0.25 }, 2);
    assert_weights(FILTER_BILINEAR, 16, 4, 1, 5, (const double[]){ 0.5, 0.5 }, 2);
    assert_weights(FILTER_BICUBIC, 16, 8, 3, 5,
                   (const double[]){ -0.09375, 0.59375, 0.59375, -0.09375 }, 4);
    assert_weights(FILTER_ANTIALIASED, 16, 8, 3, 5, (const double[]){ 0.125, 0.375, 0.375, 0.125 },
                   4);
}

static void selection_agrees_with_sorting(void **unused)
{
    for (uint32_t trial = 0, seed = 3; trial < 300; trial++) {
        const int count = random_between(&seed, 1, 50), index = random_between(&seed, 0, count - 1);
        double sorted[50];
        float values[50];

        for (int i = 0; i < count; i++)
            sorted[i] = values[i] = (float)random_between(&seed, 0, trial % 2 ? 3 : 1000);
        fovea_sort(sorted, count);
        assert_near(fovea_select(values, count, index), sorted[index], 0);
    }
}

int test_infer(void)
{
    const struct CMUnitTest infer[] = {
        cmocka_unit_test(the_focal_fit_finds_the_minimum),
        cmocka_unit_test(a_wall_does_not_determine_the_focal_length),
        cmocka_unit_test(resizing_has_the_usual_weights),
        cmocka_unit_test(selection_agrees_with_sorting),
    };

    return cmocka_run_group_tests(infer, NULL, NULL);
}
