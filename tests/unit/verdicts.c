/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gates, the choice of frames, and the worst stretches. */
#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "quality/selection.h"
#include "unit.h"

static const FoveaVerdict *verdict_of(const Run *run)
{
    const FoveaVerdict *verdict = NULL;

    assert_int_equal(fovea_quality_verdict(run->quality, 0, &verdict), FOVEA_OK);
    return verdict;
}

/* Identical pictures have a PSNR of exactly 60. */
static void operators_compare_as_written(void **state)
{
    static const struct {
        const char *gate;
        int passed;
    } cases[] = {
        { "psnr_y.mean>=60", 1 },
        { "psnr_y.mean>60", 0 },
        { "psnr_y.min<=60", 1 },
        { "psnr_y.max<60", 0 },
        { "psnr_y.p5==6e1", 1 },
        { "psnr_y.p1=59.9", 0 },
        { "psnr_y.stddev>-1", 1 },
        { "apsnr_y>70|apsnr_y<0", 0 },
        { "frames.scored>=2", 1 },
        { "\xef\xbb\xbf PSNR_Y.Median >= 59.5 \r\n frames.missing = 0 |\n", 1 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Run run = run_spec((FoveaQualityParams){ .metrics = "psnr", .gate = cases[i].gate },
                           &(VideoSpec){ .width = 20, .height = 20, .depth = 8, .frames = 2 });

        if (verdict_of(&run)->passed != cases[i].passed)
            fail_msg("'%s'", cases[i].gate);
        run_free(&run);
    }
}

static void bad_gates_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "", "no condition" },
        { " | ", "no condition" },
        { "psnr_y.mean", "not of the form" },
        { ">=3", "not of the form" },
        { "psnr_y.mean>=", "not of the form" },
        { "psnr_y.mean=>3", "not of the form" },
        { "psnr_y.mean>=40,5", "not of the form" },
        { "psnr_y.mean>=40 dB", "not of the form" },
        { "psnr_y.mean<nan", "not of the form" },
        { "vmaf.mean>=80", "names 'vmaf.mean', which this run does not compute" },
        { "psnr_y>=30", "as in psnr_y.mean" },
        { "ssim.mean>=0.9", "these series: psnr_y" },
        { "psnr_y.perc5>=40", "unknown pool 'perc5'. The pools are: min, max" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, 20, 20);

        params.metrics = "psnr";
        params.gate = cases[i][0];
        assert_refused(params, FOVEA_ERROR_INVALID, cases[i][1]);
    }
}

static void a_series_name_can_have_dots(void **state)
{
    static const char *const models[] = { "vmaf_v0.6.1", "vmaf_v0.6.1neg", NULL };

    need_model(models[0]);
    need_model(models[1]);
    Run run = run_spec((FoveaQualityParams){ .models = models, .gate = "vmaf_v0.6.1neg.max<100" },
                       &(VideoSpec){ 40, 40, 8, 1, PATTERN_SCENE, DAMAGE_SHARPEN, 1 });
    assert_near(verdict_of(&run)->conditions->value, run_value(&run, 0, 0, models[1]), 0);
    run_free(&run);
}

static void no_gate_passes_without_a_frame(void **state)
{
    Run run = run_spec(
        (FoveaQualityParams){ .metrics = "psnr", .gate = "frames.missing==0", .start_frame = 2 },
        &(VideoSpec){ .width = 20, .height = 20, .depth = 8, .frames = 2 });

    assert_int_equal(run.count, 0);
    assert_false(verdict_of(&run)->passed);
    run_free(&run);
}

/* The five-frame window with its moving average reaches furthest. */
static void chosen_frames_score_as_in_a_whole_run(void **state)
{
    FoveaQualityParams params = {
        .metrics = "motion+psnr+ssim",
        .threads = 1,
        .metric_options = "motion.motion_five_frame_window=1|motion.motion_moving_average=1"
    };
    const VideoSpec spec = { 24, 20, 8, 40, PATTERN_SCENE, DAMAGE_GRAIN, 1 };
    Run whole = run_spec(params, &spec);
    const int width = whole.info->series_count;
    uint32_t seed = 9;

    for (int round = 0; round < 60; round++) {
        params.start_frame = round % 3 ? random_between(&seed, 0, 30) : 0;
        params.end_frame = params.start_frame + random_between(&seed, 1, 40);
        params.subsample = round % 2 ? random_between(&seed, 2, 9) : 1;
        params.threads = 1 + round % 4;
        const Selection selection = { params.start_frame, params.end_frame, params.subsample, 0,
                                      0 };
        Run part = run_spec(params, &spec);
        int rows = 0;

        for (int f = 0; f < spec.frames; f++)
            if (fovea_selection_has(&selection, f))
                assert_memory_equal(part.values + width * rows++, whole.values + width * f,
                                    width * sizeof(double));
        assert_int_equal(part.info->scored, rows);
        run_free(&part);
    }
    run_free(&whole);
}

/* Whatever the length of a GOP, its first frame is chosen about as often as any other. */
static void subsampling_does_not_lock_to_a_period(void **state)
{
    for (int step = 2; step <= 8; step++) {
        for (int period = 2; period <= 16; period++) {
            const int frames = 2000 * step * period;
            int chosen = 0, key_frames = 0;

            for (int f = 0; f < frames; f++) {
                const int is_chosen = fovea_selection_has(&(Selection){ 0, frames, step, 0, 0 }, f);

                chosen += is_chosen;
                key_frames += is_chosen && f % period == 0;
            }
            assert_int_equal(chosen, frames / step);
            assert_in_range(key_frames, 1800, 2200);
        }
    }
}

/* Each seed gives a video whose frames differ at random. Two errors should cover about 95 in 100.
 */
static void the_error_bar_covers_the_true_mean(void **state)
{
    int within_one = 0, within_two = 0;

    for (uint32_t seed = 0; seed < 100; seed++) {
        const VideoSpec spec = { 4, 4, 8, 160, PATTERN_NOISE, DAMAGE_GRAIN, 1000 * seed };
        Run whole = run_spec((FoveaQualityParams){ .metrics = "psnr", .threads = 1 }, &spec);
        Run part = run_spec((FoveaQualityParams){ .metrics = "psnr", .threads = 1, .subsample = 4 },
                            &spec);
        const double miss =
            fabs(fovea_mean(part.values, part.count) - fovea_mean(whole.values, whole.count));

        assert_near(verdict_of(&whole)->mean_error, 0, 0);
        within_one += miss < verdict_of(&part)->mean_error;
        within_two += miss < 2 * verdict_of(&part)->mean_error;
        run_free(&whole);
        run_free(&part);
    }
    assert_in_range(within_one, 55, 80);
    assert_in_range(within_two, 88, 100);
}

/* Without times a stretch is one frame. */
static void the_worst_comes_first_in_either_direction(void **state)
{
    const VideoSpec spec = { 300, 100, 8, 7, PATTERN_BANDS, DAMAGE_CONTRAST, 1 };

    for (int is_cambi = 0; is_cambi < 2; is_cambi++) {
        Run run = run_spec((FoveaQualityParams){ .metrics = is_cambi ? "cambi" : "ssim" }, &spec);
        const FoveaVerdict *verdict = verdict_of(&run);
        double sorted[7];

        memcpy(sorted, run.values, sizeof(sorted));
        fovea_sort(sorted, COUNT_OF(sorted));
        assert_true(sorted[0] < sorted[6]);
        assert_int_equal(verdict->stretch_count, 5);
        for (int i = 0; i < verdict->stretch_count; i++) {
            assert_near(verdict->stretches[i].mean, sorted[is_cambi ? 6 - i : i], 0);
            assert_near(run.values[verdict->stretches[i].first_frame], verdict->stretches[i].mean,
                        0);
        }
        run_free(&run);
    }
}

int test_verdicts(void)
{
    const struct CMUnitTest verdicts[] = {
        cmocka_unit_test(operators_compare_as_written),
        cmocka_unit_test(bad_gates_are_refused),
        cmocka_unit_test(a_series_name_can_have_dots),
        cmocka_unit_test(no_gate_passes_without_a_frame),
        cmocka_unit_test(chosen_frames_score_as_in_a_whole_run),
        cmocka_unit_test(subsampling_does_not_lock_to_a_period),
        cmocka_unit_test(the_error_bar_covers_the_true_mean),
        cmocka_unit_test(the_worst_comes_first_in_either_direction),
    };

    return cmocka_run_group_tests(verdicts, NULL, NULL);
}
