/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The numbers of VMAF v1 and of the metrics that stand alone. Each figure is of the middle frame of
 * a made-up video. Unless a test says otherwise, it was measured with libvmaf 3.2.0's scalar code.
 */
#include <string.h>

#include "unit.h"

typedef struct Case {
    const char *metric_or_model, *options;
    VideoSpec spec;
    VideoFormat format;
} Case;

static void check_case(const Case *c, double tolerance, const Expected *expected)
{
    const char *const models[] = { c->metric_or_model, NULL };
    FoveaQualityParams params = { .metric_options = c->options };

    if (strncmp(*models, "vmaf_", 5) != 0) {
        params.metrics = c->metric_or_model;
    } else {
        need_model(*models);
        params.models = models;
    }
    Run run = run_spec_as(params, &c->spec, c->format);
    for (; expected->series; expected++)
        check_near(run_value(&run, c->spec.frames / 2, 0, expected->series), expected->value,
                   tolerance, expected->series, __FILE__, __LINE__);
    run_free(&run);
}

static void psnr(void **state)
{
    check_case(&(Case){ "psnr",
                        "psnr.enable_mse=true",
                        { 71, 45, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 },
                        VIDEO_420 },
               1e-7,
               (const Expected[]){ { "psnr_y", 41.8554783 },
                                   { "mse_y", 4.241627543 },
                                   { "psnr_cb", 28.643182 },
                                   { "mse_cb", 88.87142857 },
                                   { "psnr_cr", 26.58403503 },
                                   { "mse_cr", 142.7831169 },
                                   { NULL, 0 } });
    check_case(&(Case){ "psnr",
                        "psnr.reduced_hbd_peak=true",
                        { 70, 45, 10, 1, PATTERN_SCENE, DAMAGE_GRAIN, 2 },
                        VIDEO_422 },
               1e-7,
               (const Expected[]){ { "psnr_y", 36.65487454 },
                                   { "psnr_cb", 36.73898683 },
                                   { "psnr_cr", 36.63344538 },
                                   { NULL, 0 } });
    check_case(&(Case){ "psnr",
                        "psnr.min_sse=0.5|psnr.enable_chroma=false",
                        { 70, 45, 16, 1, PATTERN_SCENE, DAMAGE_NONE, 2 },
                        VIDEO_444 },
               0, (const Expected[]){ { "psnr_y", 135 }, { NULL, 0 } });
}

static void ssim(void **state)
{
    check_case(&(Case){ "ssim",
                        "ssim.enable_lcs=true",
                        { 131, 77, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 },
                        VIDEO_420 },
               5e-6,
               (const Expected[]){ { "float_ssim", 0.9520211816 },
                                   { "float_ssim_l", 0.9999952912 },
                                   { "float_ssim_c", 0.9848538637 },
                                   { "float_ssim_s", 0.9634560943 },
                                   { NULL, 0 } });
    check_case(
        &(Case){ "ssim", "", { 401, 385, 10, 1, PATTERN_SCENE, DAMAGE_GRAIN, 2 }, VIDEO_420 }, 5e-6,
        (const Expected[]){ { "float_ssim", 0.9815151691 }, { NULL, 0 } });
    check_case(&(Case){ "ssim",
                        "ssim.scale=5|ssim.enable_db=true",
                        { 135, 75, 16, 1, PATTERN_SCENE, DAMAGE_CONTRAST, 3 },
                        VIDEO_420 },
               1e-3, (const Expected[]){ { "float_ssim", 15.97644007 }, { NULL, 0 } });
    check_case(&(Case){ "ssim",
                        "ssim.enable_db=true|ssim.clip_db=true",
                        { 40, 30, 8, 1, PATTERN_SCENE, DAMAGE_NONE, 3 },
                        VIDEO_420 },
               0, (const Expected[]){ { "float_ssim", 82 }, { NULL, 0 } });
}

static void ms_ssim(void **state)
{
    check_case(&(Case){ "ms_ssim",
                        "ms_ssim.enable_lcs=true",
                        { 203, 177, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 },
                        VIDEO_420 },
               1e-5,
               (const Expected[]){ { "float_ms_ssim", 0.9901366651 },
                                   { "float_ms_ssim_l_scale0", 0.9999896884 },
                                   { "float_ms_ssim_l_scale4", 1 },
                                   { "float_ms_ssim_c_scale0", 0.9613614082 },
                                   { "float_ms_ssim_c_scale4", 0.9999941587 },
                                   { "float_ms_ssim_s_scale0", 0.9108029008 },
                                   { "float_ms_ssim_s_scale4", 0.9999951124 },
                                   { NULL, 0 } });
    check_case(
        &(Case){ "ms_ssim", "", { 176, 260, 12, 1, PATTERN_SCENE, DAMAGE_GRAIN, 2 }, VIDEO_420 },
        5e-6, (const Expected[]){ { "float_ms_ssim", 0.9887693136 }, { NULL, 0 } });
}

static void psnr_hvs(void **state)
{
    check_case(
        &(Case){ "psnr_hvs", "", { 131, 77, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        1e-4,
        (const Expected[]){ { "psnr_hvs_y", 47.97231994 },
                            { "psnr_hvs_cb", 40.68233487 },
                            { "psnr_hvs_cr", 41.55642494 },
                            { "psnr_hvs", 45.48300117 },
                            { NULL, 0 } });
    check_case(&(Case){ "psnr_hvs",
                        "",
                        { 120, 23, 12, 1, PATTERN_BLACK_AND_WHITE_NOISE, DAMAGE_GRAIN, 2 },
                        VIDEO_444 },
               1e-4,
               (const Expected[]){ { "psnr_hvs_y", 54.3757875 },
                                   { "psnr_hvs_cb", 53.53247345 },
                                   { "psnr_hvs_cr", 51.80612966 },
                                   { "psnr_hvs", 53.95344078 },
                                   { NULL, 0 } });
}

static void ciede2000(void **state)
{
    check_case(
        &(Case){ "ciede2000", "", { 300, 70, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        2e-5, (const Expected[]){ { "ciede2000", 32.9758812 }, { NULL, 0 } });
    check_case(
        &(Case){
            "ciede2000", "", { 77, 41, 16, 1, PATTERN_NOISE, DAMAGE_UNRELATED, 2 }, VIDEO_444 },
        2e-5, (const Expected[]){ { "ciede2000", 11.06516392 }, { NULL, 0 } });
    check_case(
        &(Case){ "ciede2000", "", { 77, 41, 10, 1, PATTERN_NOISE, DAMAGE_GRAIN, 2 }, VIDEO_444 },
        2e-5, (const Expected[]){ { "ciede2000", 39.40365333 }, { NULL, 0 } });
}

static void cambi(void **state)
{
    check_case(&(Case){ "cambi", "", { 577, 323, 8, 1, PATTERN_BANDS, DAMAGE_NONE, 1 }, VIDEO_420 },
               1e-6, (const Expected[]){ { "cambi", 19.29827863 }, { NULL, 0 } });
    check_case(
        &(Case){ "cambi",
                 "cambi.full_ref=true|cambi.enc_width=426|cambi.enc_height=240|cambi.enc_bitdepth="
                 "8|cambi.src_width=320|cambi.src_height=200",
                 { 640, 360, 10, 1, PATTERN_BANDS, DAMAGE_NONE, 2 },
                 VIDEO_420 },
        1e-6,
        (const Expected[]){ { "cambi_encbd_8_ench_240_encw_426_srch_200_srcw_320", 0.1766981219 },
                            { "cambi_source", 0.01904013502 },
                            { "cambi_full_reference", 0.1576579869 },
                            { NULL, 0 } });
    check_case(&(Case){ "cambi",
                        "cambi.eotf=pq|cambi.max_log_contrast=4|cambi.topk=0.1|cambi.window_size="
                        "127|cambi.cambi_vis_lum_threshold=0.06",
                        { 400, 225, 16, 1, PATTERN_BANDS, DAMAGE_NONE, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "cambi_vlt_0.06_eotf_pq_mlc_4_topk_0.1_ws_127", 0.5361808473 },
                                   { NULL, 0 } });
    check_case(&(Case){ "cambi",
                        "cambi.cambi_high_res_speedup=1080",
                        { 1921, 1081, 8, 1, PATTERN_BANDS, DAMAGE_NONE, 7 },
                        VIDEO_420 },
               1e-6, (const Expected[]){ { "cambi_hrs_1080", 3.446300675 }, { NULL, 0 } });
}

static void speed_chroma(void **state)
{
    check_case(
        &(Case){
            "speed_chroma", "", { 331, 250, 8, 1, PATTERN_SCENE, DAMAGE_CONTRAST, 1 }, VIDEO_444 },
        1e-3,
        (const Expected[]){ { "speed_chroma_u", 15.00709057 },
                            { "speed_chroma_v", 15.07056904 },
                            { "speed_chroma_uv", 15.0388298 },
                            { NULL, 0 } });
    check_case(&(Case){ "speed_chroma",
                        "speed_chroma.speed_weight_var_mode=3|speed_chroma.speed_kernelscale=2|"
                        "speed_chroma.speed_prescale=1.5",
                        { 401, 333, 10, 1, PATTERN_SCENE, DAMAGE_GRAIN, 2 },
                        VIDEO_420 },
               1e-3,
               (const Expected[]){ { "speed_chroma_u_ks_2_ps_1.5_wvm_3", 0.4092848003 },
                                   { "speed_chroma_v_ks_2_ps_1.5_wvm_3", 0.6337738037 },
                                   { "speed_chroma_uv_ks_2_ps_1.5_wvm_3", 0.5215293169 },
                                   { NULL, 0 } });
}

static void v1_models(void **state)
{
    check_case(
        &(Case){ "vmaf_v1.0.16_3d0h",
                 "",
                 { 260, 250, 8, 3, PATTERN_SCENE, DAMAGE_BLUR, 11 },
                 VIDEO_444 },
        1e-3,
        (const Expected[]){ { "cambi_hrs_1080_cmxv_17_vlt_0.06", 0 },
                            { "speed_chroma_uv_mxv_45_nnf_0.1_snn_0.19_wvm_5", 0.3868687749 },
                            { "integer_aim_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02", 0.00658117064 },
                            { "integer_adm3_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02", 0.9518477676 },
                            { "integer_motion3_mmxv_18", 7.453675541 },
                            { "vmaf", 91.7586386 },
                            { NULL, 0 } });
    check_case(
        &(Case){ "vmaf_v1.0.16_5d0h",
                 "",
                 { 410, 400, 10, 1, PATTERN_SCENE, DAMAGE_GRAIN, 11 },
                 VIDEO_444 },
        1e-3,
        (const Expected[]){
            { "cambi_hrs_1080_cmxv_17_vlt_0.06", 0 },
            { "speed_chroma_uv_mxv_45_nnf_0.1_ps_0.6_psm_bilinear_snn_0.19_wvm_5", 0.4575068355 },
            { "integer_aim_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02_nvd_5", 0.01175663547 },
            { "integer_adm3_csf_2_dlmw_0.7_egl_1_min_0.5_nw_0.02_nvd_5", 0.9830441342 },
            { "integer_motion3_mmxv_18", 0 },
            { "vmaf", 95.34161689 },
            { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_1d5h_2160",
                        "",
                        { 352, 288, 8, 1, PATTERN_BANDS, DAMAGE_BLUR, 12 },
                        VIDEO_420 },
               1e-3, (const Expected[]){ { "vmaf", 97.38977159 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_3d0h_2160",
                        "",
                        { 480, 480, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 12 },
                        VIDEO_444 },
               1e-3, (const Expected[]){ { "vmaf", 97.44291499 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_hfr_3d0h",
                        "",
                        { 216, 80, 8, 5, PATTERN_SCENE, DAMAGE_BLUR, 12 },
                        VIDEO_444 },
               1e-3, (const Expected[]){ { "vmaf", 93.83769309 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_hfr_5d0h",
                        "",
                        { 216, 134, 8, 5, PATTERN_SCENE, DAMAGE_BLUR, 12 },
                        VIDEO_444 },
               1e-3, (const Expected[]){ { "vmaf", 98.14000404 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_hfr_1d5h_2160",
                        "",
                        { 216, 80, 8, 5, PATTERN_SCENE, DAMAGE_GRAIN, 12 },
                        VIDEO_444 },
               1e-3, (const Expected[]){ { "vmaf", 100 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_v1.0.16_hfr_3d0h_2160",
                        "",
                        { 216, 160, 8, 5, PATTERN_SCENE, DAMAGE_BLUR, 12 },
                        VIDEO_444 },
               1e-3, (const Expected[]){ { "vmaf", 106.8687758 }, { NULL, 0 } });
}

/* From the reference tool 2.1. The second picture has only three scales. */
static void ssimulacra2_of_rgb(void **state)
{
    check_case(
        &(Case){ "ssimulacra2", "", { 131, 117, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_RGB },
        0.01, (const Expected[]){ { "ssimulacra2", 68.26835772 }, { NULL, 0 } });
    check_case(
        &(Case){ "ssimulacra2", "", { 15, 33, 16, 1, PATTERN_SCENE, DAMAGE_GRAIN, 1 }, VIDEO_RGB },
        0.01, (const Expected[]){ { "ssimulacra2", 86.95018917 }, { NULL, 0 } });
}

/* Evaluated separately in binary64, from the metric's definition and doc/reference/metrics.md. */
static void ssimulacra2_of_yuv(void **state)
{
    static const struct {
        int depth;
        FoveaColor color;
        const char *options;
        double score;
    } cases[] = {
        { 8, { 0, 0, 0, 0 }, "", 41.911222 },
        { 8, { 1, 13, 1, 0 }, "", 45.813599 },
        { 8, { 1, 1, 2, 0 }, "ssimulacra2.transfer=sRGB", 45.813599 },
        { 10, { 9, 14, 9, 1 }, "", 43.767100 },
        { 10, { 9, 16, 9, 1 }, "ssimulacra2.transfer=bt1886", 43.767100 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Video videos[2];

        for (int v = 0; v < 2; v++) {
            videos[v] = video_make_as(&(VideoSpec){ 131, 117, cases[i].depth, 1, PATTERN_SCENE,
                                                    v ? DAMAGE_BLUR : DAMAGE_NONE, 1 },
                                      VIDEO_420);
            videos[v].pictures->color = cases[i].color;
        }
        Run run = run_videos(
            (FoveaQualityParams){ .metrics = "ssimulacra2", .metric_options = cases[i].options },
            &videos[0], &videos[1]);
        assert_near(run.values[0], cases[i].score, 1e-3);
        run_free(&run);
        video_free(&videos[0]);
        video_free(&videos[1]);
    }
}

int test_metric_scores(void)
{
    const struct CMUnitTest metric_scores[] = {
        cmocka_unit_test(psnr),
        cmocka_unit_test(ssim),
        cmocka_unit_test(ms_ssim),
        cmocka_unit_test(psnr_hvs),
        cmocka_unit_test(ciede2000),
        cmocka_unit_test(cambi),
        cmocka_unit_test(speed_chroma),
        cmocka_unit_test(v1_models),
        cmocka_unit_test(ssimulacra2_of_rgb),
        cmocka_unit_test(ssimulacra2_of_yuv),
    };

    return cmocka_run_group_tests(metric_scores, NULL, NULL);
}
