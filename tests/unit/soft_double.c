/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels' integer stand-ins for binary64, against the real thing. */
#include "metrics/adm/adm_dsp.h"
#include "shaders/quality/adm.h"
#include "shaders/quality/vif.h"
#include "unit.h"

enum {
    TRIALS = 300000
};

/* Of any size up to so many bits, and positive. */
static uint32_t of_any_size(uint32_t *state, int bits)
{
    const int dropped = 32 - random_between(state, 1, bits);
    const uint32_t value = random_next(state) >> dropped;

    return MAX(value, 1);
}

static double value_of(SoftDouble real)
{
    return ldexp((double)real.mantissa, real.exponent);
}

static void products_and_quotients_round_alike(void **unused)
{
    uint32_t state = 1;

    for (int i = 0; i < TRIALS; i++) {
        const uint32_t a = of_any_size(&state, 32), b = of_any_size(&state, 32),
                       c = of_any_size(&state, 32);
        const SoftDouble quotient = soft_quotient(soft_of(a), soft_of(b));

        assert_near(value_of(quotient), (double)a / b, 0);
        assert_near(value_of(soft_product(quotient, soft_of(c))), (double)a / b * c, 0);
    }
}

static void gain_limits_round_alike(void **unused)
{
    static const double limits[] = { 1, 1.1, 1.2, 1.25, 1.21, 1.7, 99.9, 100, 10000 };
    uint32_t state = 2;

    for (int i = 0; i < TRIALS; i++) {
        const double limit = limits[i % COUNT_OF(limits)];
        const uint32_t n = of_any_size(&state, 24) * (i % 2 ? 100 : 1),
                       maximum = of_any_size(&state, 31);

        assert_int_equal(times_up_to(n, factor_of(limit), maximum),
                         (uint32_t)fmin(n * limit, maximum));
    }
}

/* Every second case divides nearly evenly, which is where the estimate is in doubt. */
static void vif_fits_alike(void **unused)
{
    uint32_t state = 3;

    for (int i = 0; i < 4 * TRIALS; i++) {
        const uint32_t root = (uint32_t)random_between(&state, 363, 32000);
        const uint32_t reference = i % 2 ? root * root : VIF_NOISE + of_any_size(&state, 30);
        const uint32_t other = (uint32_t)random_between(&state, 1, 32000),
                       off = (uint32_t)random_between(&state, 0, 1);
        const uint32_t distorted = i % 2 ? other * other + off : of_any_size(&state, 30);
        const uint32_t maximum = (uint32_t)sqrt((double)reference * distorted);
        const uint32_t covariance =
            i % 2 ? root * other + (i % 3 == 0) : 1 + random_next(&state) % maximum;
        const double gain = covariance / (reference + VIF_EPSILON);
        const VifChannel fast = vif_fit(reference, distorted, covariance);
        const VifChannel exact = vif_fit_exactly(reference, distorted, covariance);

        assert_int_equal(exact.signal, (int64_t)(gain * gain * reference));
        assert_int_equal(exact.noise, MAX((int64_t)(distorted - gain * covariance), 0));
        assert_int_equal(fast.signal, exact.signal);
        assert_int_equal(fast.noise, exact.noise);
    }
}

static void angles_near_a_degree_are_judged_alike(void **unused)
{
    const double degree = acos(sqrt(ADM_COS2_LIMIT));
    uint32_t state = 4;
    int aligned = 0;

    for (int i = 0; i < TRIALS; i++) {
        const double angle = random_next(&state),
                     turn = degree * (1 + random_between(&state, -100, 100) * 1e-5);
        const double first = of_any_size(&state, 30) - 1, second = of_any_size(&state, 30) - 1;
        int32_t v[] = { (int32_t)(first * cos(angle)), (int32_t)(first * sin(angle)),
                        (int32_t)(second * cos(angle + turn)),
                        (int32_t)(second * sin(angle + turn)) };
        const int expected = adm_is_aligned(v[0], v[1], v[2], v[3]);

        assert_int_equal(adm_is_within_a_degree(v[0], v[1], v[2], v[3]), expected);
        aligned += expected;
    }
    assert_in_range(aligned, TRIALS / 4, 3 * TRIALS / 4);
}

int test_reals(void)
{
    const struct CMUnitTest reals[] = {
        cmocka_unit_test(products_and_quotients_round_alike),
        cmocka_unit_test(gain_limits_round_alike),
        cmocka_unit_test(vif_fits_alike),
        cmocka_unit_test(angles_near_a_degree_are_judged_alike),
    };

    return cmocka_run_group_tests(reals, NULL, NULL);
}
