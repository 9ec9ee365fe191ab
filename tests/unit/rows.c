/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exporting rows, and merging segments from them. */
#include <math.h>

#include "unit.h"

#define GATE "psnr_y.p5>=10|integer_motion2.mean<0|frames.scored==12"

static Run run_range(int start, int end)
{
    return run_spec(
        (FoveaQualityParams){
            .metrics = "psnr+motion", .gate = GATE, .start_frame = start, .end_frame = end },
        &(VideoSpec){
            .width = 48, .height = 32, .depth = 8, .frames = 12, .damage = DAMAGE_GRAIN });
}

static FoveaQuality *open_empty(Messages *messages, const char *metrics, const char *gate)
{
    FoveaQualityParams params = logged_params(messages, 48, 32);
    FoveaQuality *quality = NULL;

    params.metrics = metrics;
    params.gate = gate;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    return quality;
}

static void add_segment(FoveaQuality *merged, int start, int end)
{
    Run segment = run_range(start, end);
    FoveaRow row = { 0 };

    while (fovea_quality_next_row(segment.quality, 0, &row) == FOVEA_OK) {
        assert_int_equal(row.frame, start + row.count - 1);
        assert_int_equal(fovea_quality_add_row(merged, 0, row.frame, row.time, row.values),
                         FOVEA_OK);
    }
    assert_int_equal(row.count, end - start);
    assert_int_equal(fovea_quality_add_totals(merged, 0, fovea_quality_totals(segment.quality, 0)),
                     FOVEA_OK);
    run_free(&segment);
}

static void assert_same_verdict(FoveaQuality *merged, FoveaQuality *single)
{
    const FoveaVerdict *got = NULL, *expected = NULL;

    assert_int_equal(fovea_quality_verdict(merged, 0, &got), FOVEA_OK);
    assert_int_equal(fovea_quality_verdict(single, 0, &expected), FOVEA_OK);
    assert_false(got->passed);
    assert_int_equal(got->condition_count, 3);
    for (int i = 0; i < got->condition_count; i++) {
        assert_int_equal(got->conditions[i].passed, i != 1);
        assert_near(got->conditions[i].value, expected->conditions[i].value, 0);
    }
    assert_true(expected->stretch_count > 0);
    assert_int_equal(got->stretch_count, expected->stretch_count);
    assert_memory_equal(got->stretches, expected->stretches,
                        got->stretch_count * sizeof(FoveaStretch));
}

static void merged_rows_give_the_results_of_one_pass(void **state)
{
    Messages messages;
    FoveaQuality *merged = open_empty(&messages, "psnr+motion", GATE);
    Run single = run_range(0, 0);
    double got = 0, expected = 0;

    add_segment(merged, 0, 5);
    add_segment(merged, 5, 12);
    for (int s = 0; s < single.info->series_count; s++) {
        for (FoveaPool pool = 0; fovea_pool_name(pool); pool++) {
            assert_int_equal(fovea_quality_pool(merged, 0, s, pool, &got), FOVEA_OK);
            assert_int_equal(fovea_quality_pool(single.quality, 0, s, pool, &expected), FOVEA_OK);
            assert_near(got, expected, 0);
        }
    }
    assert_true(single.info->aggregate_count > 0);
    for (int a = 0; a < single.info->aggregate_count; a++) {
        assert_int_equal(fovea_quality_aggregate(merged, 0, a, &got), FOVEA_OK);
        assert_int_equal(fovea_quality_aggregate(single.quality, 0, a, &expected), FOVEA_OK);
        assert_near(got, expected, 1e-12);
    }
    assert_same_verdict(merged, single.quality);
    run_free(&single);
    fovea_quality_close(&merged);
}

/* There are enough rows to fill several blocks of the table. */
static void rows_come_back_as_they_were_added(void **state)
{
    Messages messages;
    FoveaQuality *quality = open_empty(&messages, "psnr", NULL);
    FoveaRow row = { 0 };

    assert_int_equal(fovea_quality_info(quality)->series_count, 1);
    for (int i = 0; i < 2500; i++) {
        assert_int_equal(fovea_quality_next_row(quality, 0, &row), FOVEA_END);
        assert_int_equal(fovea_quality_add_row(quality, 0, 2 * i, i / 25.0, &(double){ i / 3.0 }),
                         FOVEA_OK);
        assert_int_equal(fovea_quality_next_row(quality, 0, &row), FOVEA_OK);
        assert_int_equal(row.frame, 2 * i);
        assert_near(row.time, i / 25.0, 0);
        assert_near(row.values[0], i / 3.0, 0);
    }
    fovea_quality_close(&quality);
}

static void bad_rows_are_refused(void **state)
{
    Messages messages;
    FoveaQuality *quality = open_empty(&messages, "psnr", NULL);
    const double value = 40;

    assert_int_equal(fovea_quality_add_row(quality, 1, 0, 0, &value), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_row(quality, 0, -1, 0, &value), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_row(quality, 0, INT64_MAX, 0, &value), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_row(quality, 0, 0, NAN, &value), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_row(quality, 0, 0, 0, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_totals(quality, 1, &value), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_add_totals(quality, 0, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_quality_next_row(quality, -1, &(FoveaRow){ 0 }), FOVEA_ERROR_INVALID);
    assert_null(fovea_quality_totals(quality, 1));
    assert_int_equal(messages.errors, 9);
    assert_int_equal(fovea_quality_scored(quality, 0), 0);
    fovea_quality_close(&quality);
}

static void rows_know_whether_lower_is_better(void **state)
{
    static const char *const metrics[] = { "psnr", "cambi" };

    for (int is_lower = 0; is_lower < COUNT_OF(metrics); is_lower++) {
        Run run = run_spec((FoveaQualityParams){ .metrics = metrics[is_lower] },
                           &(VideoSpec){ .width = 320, .height = 240, .depth = 8, .frames = 1 });

        assert_int_equal(fovea_quality_lower_is_better(run.quality), is_lower);
        assert_int_equal(fovea_series_lower_is_better(run.info->series[0]), is_lower);
        run_free(&run);
    }
}

int test_rows(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_rows_give_the_results_of_one_pass),
        cmocka_unit_test(rows_come_back_as_they_were_added),
        cmocka_unit_test(bad_rows_are_refused),
        cmocka_unit_test(rows_know_whether_lower_is_better),
    };

    return cmocka_run_group_tests_name("rows", tests, NULL, NULL);
}
