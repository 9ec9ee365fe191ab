/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The numbers are libvmaf's. Each figure here was measured with libvmaf 3.2.0's scalar code, on the
 * made-up videos of support/video.c. Unless a test says otherwise, it is of frame 1.
 */
#include <math.h>
#include <string.h>

#include "unit.h"

static const Expected blurred_8bit[] = {
    { "integer_adm2", 0.92987028192514865 },
    { "integer_aim", 0.0096778785303724482 },
    { "integer_adm3", 0.96009620169738807 },
    { "integer_adm_scale0", 0.81973827723288373 },
    { "integer_adm_scale1", 0.8715658965536075 },
    { "integer_adm_scale2", 0.96104841784865547 },
    { "integer_adm_scale3", 0.98884488158841755 },
    { "VMAF_integer_feature_motion_sad_score", 4.6787975860017843 },
    { "integer_vif_scale0", 0.56177139282226562 },
    { "integer_vif_scale1", 0.98708772659301758 },
    { "integer_vif_scale2", 0.99457651376724243 },
    { "integer_vif_scale3", 0.99808788299560547 },
    { "integer_adm2_egl_1", 0.92684794162815964 },
    { "integer_vif_scale0_egl_1", 0.56164085865020752 },
    { "integer_vif_scale1_egl_1", 0.98584568500518799 },
    { "integer_vif_scale2_egl_1", 0.99305808544158936 },
    { "integer_vif_scale3_egl_1", 0.99643462896347046 },
    { "integer_motion2", 4.6787975860017843 },
    { "integer_motion3", 4.6787975860017843 },
    { "vmaf", 87.81008949765409 },
    { "vmaf_v0.6.1neg", 86.956489483913643 },
    { NULL, 0 },
};

static const Expected sharpened_10bit[] = {
    { "integer_adm2", 1.0323271274343073 },
    { "integer_aim", 0.041433728550943419 },
    { "integer_adm3", 0.99544669944168196 },
    { "integer_adm_scale0", 1.0799808778073159 },
    { "integer_adm_scale1", 1.0399580585554482 },
    { "integer_adm_scale2", 1.0338237730754563 },
    { "integer_adm_scale3", 1.0119072840869894 },
    { "VMAF_integer_feature_motion_sad_score", 8.7727207281650639 },
    { "integer_vif_scale0", 0.52755522727966309 },
    { "integer_vif_scale1", 0.99213284254074097 },
    { "integer_vif_scale2", 1.0013612508773804 },
    { "integer_vif_scale3", 1.0033130645751953 },
    { "integer_adm2_egl_1", 0.95094895762794862 },
    { "integer_vif_scale0_egl_1", 0.4091055691242218 },
    { "integer_vif_scale1_egl_1", 0.98055917024612427 },
    { "integer_vif_scale2_egl_1", 0.99504572153091431 },
    { "integer_vif_scale3_egl_1", 0.99892622232437134 },
    { "integer_motion2", 8.7727207281650639 },
    { "integer_motion3", 8.7727207281650639 },
    { "vmaf", 100 },
    { "vmaf_v0.6.1neg", 97.030727733116251 },
    { NULL, 0 },
};

static const Expected grainy_bright_16bit[] = {
    { "integer_adm2", 0.93242885993509217 },
    { "integer_aim", 0.18218408649923545 },
    { "integer_adm3", 0.8751223867179283 },
    { "integer_adm_scale0", 0.96442803593084625 },
    { "integer_adm_scale1", 0.91004018368938866 },
    { "integer_adm_scale2", 0.94904595463717956 },
    { "integer_adm_scale3", 0.860875135020015 },
    { "VMAF_integer_feature_motion_sad_score", 0.45587272324306899 },
    { "integer_vif_scale0", 0.58284521102905273 },
    { "integer_vif_scale1", 0.99998724460601807 },
    { "integer_vif_scale2", 0.99998974800109863 },
    { "integer_vif_scale3", 0.99999427795410156 },
    { "integer_adm2_egl_1", 0.91351440995165523 },
    { "integer_vif_scale0_egl_1", 0.58175921440124512 },
    { "integer_vif_scale1_egl_1", 0.99998724460601807 },
    { "integer_vif_scale2_egl_1", 0.99998974800109863 },
    { "integer_vif_scale3_egl_1", 0.99999427795410156 },
    { "integer_motion2", 0.45587272324306899 },
    { "integer_motion3", 0.45587272324306899 },
    { "vmaf", 83.677822491114625 },
    { "vmaf_v0.6.1neg", 79.651939512149369 },
    { NULL, 0 },
};

/* VIF and motion match to the bit. libvmaf's last bit of ADM depends on its C library's powf(). */
static void check(const Run *run, int frame, const Expected *expected)
{
    for (; expected->series; expected++) {
        const int is_exact = strstr(expected->series, "vif") || strstr(expected->series, "motion");
        const double tolerance = strncmp(expected->series, "vmaf", 4) != 0 ? 2e-7 : 2e-5;

        check_near(run_value(run, frame, 0, expected->series), expected->value,
                   is_exact ? 0 : tolerance, expected->series, __FILE__, __LINE__);
    }
}

static void check_at_every_level(const VideoSpec *spec, const char *const *models,
                                 const Expected *expected)
{
    for (const char *const *model = models; *model; model++)
        need_model(*model);
    for (FoveaCpuLevel cpu = FOVEA_CPU_C; fovea_cpu_name(cpu); cpu++) {
        if (!fovea_cpu_supported(cpu))
            continue;
        Run run = run_spec(
            (FoveaQualityParams){ .metrics = "vmaf+adm", .models = models, .cpu = cpu }, spec);
        check(&run, 1, expected);
        run_free(&run);
    }
}

static const VideoSpec blurred = { 131, 77, 8, 3, PATTERN_SCENE, DAMAGE_BLUR, 1 };

static void default_and_neg_models(void **state)
{
    static const char *const models[] = { "vmaf_v0.6.1", "vmaf_v0.6.1neg", NULL };

    check_at_every_level(&blurred, models, blurred_8bit);
    check_at_every_level(&(VideoSpec){ 96, 65, 10, 3, PATTERN_SCENE, DAMAGE_SHARPEN, 2 }, models,
                         sharpened_10bit);
    check_at_every_level(&(VideoSpec){ 33, 47, 16, 3, PATTERN_BRIGHT, DAMAGE_GRAIN, 3 }, models,
                         grainy_bright_16bit);
}

static void model_for_4k(void **state)
{
    check_at_every_level(&blurred, (const char *const[]){ "vmaf_4k_v0.6.1", NULL },
                         (const Expected[]){ { "vmaf", 90.318288170319917 }, { NULL, 0 } });
}

static void neg_model_for_4k(void **state)
{
    check_at_every_level(&blurred, (const char *const[]){ "vmaf_4k_v0.6.1neg", NULL },
                         (const Expected[]){ { "vmaf", 89.652759395335366 }, { NULL, 0 } });
}

static void bootstrap_model(void **state)
{
    static const Expected expected[] = {
        { "vmaf", 86.241449508389607 },           { "vmaf_0001", 87.607259875796956 },
        { "vmaf_0020", 86.869105504937536 },      { "vmaf_bagging", 85.800274194535703 },
        { "vmaf_stddev", 2.7409802627432458 },    { "vmaf_ci_p95_lo", 79.96317494370453 },
        { "vmaf_ci_p95_hi", 90.417154084874781 }, { NULL, 0 },
    };

    check_at_every_level(&blurred, (const char *const[]){ "vmaf_b_v0.6.3", NULL }, expected);
}

/* Netflix's published curve, applied to the default model's score. */
static void phone_model(void **state)
{
    const double plain = 87.81008949765409;
    const Expected expected[] = {
        { "vmaf", plain },
        { "vmaf_v0.6.1_phone", 1.70674692 + 1.72643844 * plain - 0.00705305 * plain * plain },
        { NULL, 0 },
    };

    check_at_every_level(
        &blurred, (const char *const[]){ "vmaf_v0.6.1", "vmaf_v0.6.1_phone", NULL }, expected);
}

/* Every frame, since the five-frame window has rules of its own at both ends. */
static void options_from_a_model_file(void **state)
{
    static const double expected[][3] = {
        { 0, 10.051452323717948, 37.57919258105764 },
        { 0, 10.051452323717948, 37.579008875490452 },
        { 23.302669270833334, 11.351393479567307, 36.407739367592725 },
        { 18.102904647435896, 11.351393479567307, 36.407428324794317 },
        { 27.052820137219552, 12.288931196163862, 34.830573213360829 },
    };
    static const char *const models[] = { "options.json", NULL };

    write_file(
        models[0],
        "{\"model_dict\": {\"model_type\": \"LIBSVMNUSVR\", \"norm_type\": \"none\","
        "\"feature_names\": [\"VMAF_integer_feature_adm3_score\","
        "\"VMAF_integer_feature_motion3_score\", \"VMAF_integer_feature_vif_scale1_score\"],"
        "\"feature_opts_dicts\": [{\"adm_csf_mode\": 2, \"adm_dlm_weight\": 0.7,"
        "\"adm_enhn_gain_limit\": 1.2, \"adm_noise_weight\": 0.02, \"adm_norm_view_dist\": 5},"
        "{\"motion_five_frame_window\": true, \"motion_moving_average\": \"true\","
        "\"motion_blend_factor\": 0.5, \"motion_blend_offset\": \"2\"},"
        "{\"vif_enhn_gain_limit\": 1.23456789}],"
        "\"model\": \"svm_type nu_svr\\nkernel_type rbf\\ngamma 0.01\\nnr_class 2\\n"
        "total_sv 2\\nrho -1\\nSV\\n40 1:1 2:9 3:1 \\n-5 2:3 \\n\"}}");
    Run run = run_spec((FoveaQualityParams){ .models = models },
                       &(VideoSpec){ 96, 65, 10, 5, PATTERN_SCENE, DAMAGE_SHARPEN, 2 });

    check(&run, 1,
          (const Expected[]){
              { "integer_adm3_csf_2_dlmw_0.7_egl_1.2_nw_0.02_nvd_5", 1.0022916911070867 },
              { "integer_vif_scale1_egl_1.23457", 0.99213284254074097 },
              { NULL, 0 } });
    for (int f = 0; f < COUNT_OF(expected); f++)
        check(&run, f,
              (const Expected[]){ { "integer_motion2_mbf_0.5_mbo_2_mffw_mma", expected[f][0] },
                                  { "integer_motion3_mbf_0.5_mbo_2_mffw_mma", expected[f][1] },
                                  { "vmaf", expected[f][2] },
                                  { NULL, 0 } });
    run_free(&run);
}

/* The first frame has no motion, the last only the change into it, and a cut is as large as can be.
 */
static void motion_at_the_ends(void **state)
{
    Run run = run_spec((FoveaQualityParams){ .metrics = "motion" },
                       &(VideoSpec){ 3, 3, 16, 2, PATTERN_FLASH, DAMAGE_NONE, 0 });

    assert_near(run_value(&run, 0, 0, "integer_motion2"), 0, 0);
    assert_near(run_value(&run, 0, 0, "integer_motion3"), 65535 / 256.0, 0);
    assert_near(run_value(&run, 1, 0, "integer_motion2"), 65535 / 256.0, 0);
    run_free(&run);

    run = run_spec((FoveaQualityParams){ .metrics = "motion" },
                   &(VideoSpec){ 40, 40, 8, 1, PATTERN_NOISE, DAMAGE_NONE, 0 });
    assert_near(run_value(&run, 0, 0, "integer_motion3"), 0, 0);
    run_free(&run);
}

static void series_have_libvmafs_order(void **state)
{
    static const char *const expected[] = {
        "integer_adm2",
        "integer_aim",
        "integer_adm3",
        "integer_adm_scale0",
        "integer_adm_scale1",
        "integer_adm_scale2",
        "integer_adm_scale3",
        "VMAF_integer_feature_motion_sad_score",
        "integer_vif_scale0",
        "integer_vif_scale1",
        "integer_vif_scale2",
        "integer_vif_scale3",
        "integer_motion2",
        "integer_motion3",
        "vmaf",
    };

    need_model("vmaf_v0.6.1");
    Run run = run_spec((FoveaQualityParams){ .metrics = "ADM+Vmaf" }, &blurred);
    assert_int_equal(run.info->series_count, COUNT_OF(expected));
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(run.info->series[i], expected[i]);
    run_free(&run);

    /* The model alone does not need the additive measure, which is costly. */
    run = run_spec((FoveaQualityParams){ .metrics = NULL }, &blurred);
    assert_int_equal(run.info->series_count, COUNT_OF(expected) - 2);
    assert_true(isnan(run_value(&run, 0, 0, "integer_aim")));
    run_free(&run);
}

int test_scores(void)
{
    const struct CMUnitTest scores[] = {
        cmocka_unit_test(default_and_neg_models),
        cmocka_unit_test(model_for_4k),
        cmocka_unit_test(neg_model_for_4k),
        cmocka_unit_test(bootstrap_model),
        cmocka_unit_test(phone_model),
        cmocka_unit_test(options_from_a_model_file),
        cmocka_unit_test(motion_at_the_ends),
        cmocka_unit_test(series_have_libvmafs_order),
    };

    return cmocka_run_group_tests(scores, NULL, NULL);
}
