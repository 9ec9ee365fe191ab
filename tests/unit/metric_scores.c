/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The numbers of VMAF v1, of the float models and of the metrics that stand alone. Each figure is
 * of the middle frame of a made-up video. Unless a test says otherwise, it was measured with
 * libvmaf 3.2.0's scalar code.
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
        if (!strstr(*models, ".json"))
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

static void float_vif(void **state)
{
    check_case(
        &(Case){ "float_vif", "", { 131, 77, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        1e-6,
        (const Expected[]){ { "vif_scale0", 0.5738988787 },
                            { "vif_scale1", 0.9871425299 },
                            { "vif_scale2", 0.9943852573 },
                            { "vif_scale3", 0.9974432503 },
                            { NULL, 0 } });
    check_case(
        &(Case){ "float_vif", "", { 120, 40, 10, 1, PATTERN_BRIGHT, DAMAGE_GRAIN, 2 }, VIDEO_420 },
        1e-6,
        (const Expected[]){ { "vif_scale0", 0.5262623961 },
                            { "vif_scale1", 0.9999868774 },
                            { "vif_scale2", 0.9999943034 },
                            { "vif_scale3", 0.9999971517 },
                            { NULL, 0 } });
    check_case(&(Case){ "float_vif",
                        "float_vif.vif_enhn_gain_limit=1.2|float_vif.vif_kernelscale=1.5|"
                        "float_vif.vif_sigma_nsq=0.5",
                        { 70, 45, 16, 1, PATTERN_SCENE, DAMAGE_SHARPEN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "vif_scale0_egl_1.2_ks_1.5_snsq_0.5", 0.5273858904 },
                                   { "vif_scale3_egl_1.2_ks_1.5_snsq_0.5", 1.001785046 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_vif",
                        "float_vif.vif_skip_scale0=true|float_vif.vif_scale1_min_val=0.99",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "vif_scale0_s1miv_0.99_ssclz", 0 },
                                   { "vif_scale1_s1miv_0.99_ssclz", 0.99 },
                                   { "vif_scale2_s1miv_0.99_ssclz", 0.9887134229 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_vif",
                        "float_vif.vif_prescale=0.6",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 4 },
                        VIDEO_420 },
               1e-6, (const Expected[]){ { "vif_scale1_ps_0.6", 0.896640648 }, { NULL, 0 } });
    check_case(
        &(Case){ "float_vif",
                 "float_vif.vif_prescale=1.5|float_vif.vif_prescale_method=bilinear",
                 { 41, 35, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 4 },
                 VIDEO_420 },
        1e-6, (const Expected[]){ { "vif_scale1_ps_1.5_pm_bilinear", 0.8788008302 }, { NULL, 0 } });
    check_case(&(Case){ "float_vif",
                        "float_vif.vif_prescale=0.7|float_vif.vif_prescale_method=bicubic",
                        { 41, 35, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 4 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "vif_scale1_ps_0.7_pm_bicubic", 0.9884313499 }, { NULL, 0 } });
    check_case(&(Case){ "float_vif",
                        "float_vif.vif_prescale=2|float_vif.vif_prescale_method=lanczos4",
                        { 41, 35, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 4 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "vif_scale1_ps_2_pm_lanczos4", 0.8112145576 }, { NULL, 0 } });
}

static void float_adm(void **state)
{
    check_case(
        &(Case){ "float_adm", "", { 131, 77, 8, 1, PATTERN_SCENE, DAMAGE_SHARPEN, 1 }, VIDEO_420 },
        1e-6,
        (const Expected[]){ { "adm2", 1.046320785 },
                            { "aim", 0.02702085682 },
                            { "adm3", 1.009649964 },
                            { "adm_scale0", 1.080515317 },
                            { "adm_scale1", 1.086672053 },
                            { "adm_scale2", 1.043825291 },
                            { "adm_scale3", 1.012477979 },
                            { NULL, 0 } });
    check_case(&(Case){ "float_adm",
                        "float_adm.adm_enhn_gain_limit=1.1",
                        { 17, 19, 10, 1, PATTERN_SCENE, DAMAGE_CONTRAST, 2 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "adm2_egl_1.1", 1.001701795 },
                                   { "aim_egl_1.1", 0 },
                                   { "adm_scale3_egl_1.1", 0.9941673682 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_adm",
                        "float_adm.adm_csf_mode=1|float_adm.adm_csf_scale=0.01|"
                        "float_adm.adm_csf_diag_scale=0.02|float_adm.adm_norm_view_dist=2",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "adm2_scfd_0.02_csf_1_scf_0.01_nvd_2", 0.9840770983 },
                                   { "aim_scfd_0.02_csf_1_scf_0.01_nvd_2", 0.0372694165 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_adm",
                        "float_adm.adm_csf_mode=2|float_adm.adm_ref_display_height=720|"
                        "float_adm.adm_f1s1=0.05|float_adm.adm_f2s3=0.1",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "adm2_csf_2_f1s1_0.05_f2s3_0.1_rdf_720", 0.9916040255 },
                                   { "aim_csf_2_f1s1_0.05_f2s3_0.1_rdf_720", 0.01219340165 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_adm",
                        "float_adm.adm_bypass_cm=1|float_adm.adm_p_norm=2.5|"
                        "float_adm.adm_adm3_apply_hm=true|float_adm.adm_noise_weight=1",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "adm2_aah_bcm_1_nw_1_apn_2.5", 0.9966936484 },
                                   { "adm3_aah_bcm_1_nw_1_apn_2.5", 0.07828303296 },
                                   { NULL, 0 } });
    check_case(&(Case){ "float_adm",
                        "float_adm.adm_skip_scale0=true|float_adm.adm_skip_aim_scale=2|"
                        "float_adm.adm_dlm_weight=0.2",
                        { 70, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 },
                        VIDEO_420 },
               1e-6,
               (const Expected[]){ { "adm3_dlmw_0.2_sasc_2_ssz", 0.9738031805 },
                                   { "adm_scale0_dlmw_0.2_sasc_2_ssz", 0 },
                                   { NULL, 0 } });
}

static void float_motion(void **state)
{
    check_case(
        &(Case){ "float_motion", "", { 131, 45, 8, 3, PATTERN_SCENE, DAMAGE_NONE, 1 }, VIDEO_420 },
        1e-7,
        (const Expected[]){ { "motion2", 4.581800938 },
                            { "motion", 4.581800938 },
                            { "motion3", 4.581800938 },
                            { NULL, 0 } });
    check_case(&(Case){ "float_motion",
                        "float_motion.motion_add_uv=true|float_motion.motion_filter_size=3",
                        { 71, 45, 10, 3, PATTERN_SCENE, DAMAGE_NONE, 2 },
                        VIDEO_420 },
               1e-7, (const Expected[]){ { "motion2_mau_mfs_3", 21.33232117 }, { NULL, 0 } });
    check_case(&(Case){ "float_motion",
                        "float_motion.motion_add_scale1=true|float_motion.motion_filter_size=1",
                        { 71, 45, 8, 3, PATTERN_SCENE, DAMAGE_NONE, 2 },
                        VIDEO_420 },
               1e-7, (const Expected[]){ { "motion2_mdc_mfs_1", 24.12594795 }, { NULL, 0 } });
    check_case(&(Case){ "float_motion",
                        "float_motion.motion_fps_weight=2|float_motion.motion_blend_factor=0.25|"
                        "float_motion.motion_blend_offset=5|float_motion.motion_max_val=50",
                        { 40, 30, 8, 3, PATTERN_NOISE, DAMAGE_NONE, 2 },
                        VIDEO_420 },
               1e-7,
               (const Expected[]){ { "motion2_mbf_0.25_mbo_5_mfw_2_mmxv_50", 48.80949402 },
                                   { "motion3_mbf_0.25_mbo_5_mfw_2_mmxv_50", 15.9523735 },
                                   { NULL, 0 } });
}

static void float_sums(void **state)
{
    check_case(
        &(Case){ "float_psnr", "", { 71, 45, 10, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        1e-7, (const Expected[]){ { "float_psnr", 41.95441041 }, { NULL, 0 } });
    check_case(
        &(Case){ "float_ansnr", "", { 71, 45, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 1 }, VIDEO_420 },
        1e-7,
        (const Expected[]){
            { "float_ansnr", 23.7691304 }, { "float_anpsnr", 45.64495525 }, { NULL, 0 } });
    check_case(
        &(Case){
            "float_ansnr", "", { 3, 3, 12, 1, PATTERN_NOISE, DAMAGE_UNRELATED, 1 }, VIDEO_420 },
        1e-7,
        (const Expected[]){
            { "float_ansnr", -3.280272675 }, { "float_anpsnr", 13.66905541 }, { NULL, 0 } });
    check_case(
        &(Case){
            "float_moment", "", { 71, 45, 10, 1, PATTERN_SCENE, DAMAGE_CONTRAST, 1 }, VIDEO_420 },
        1e-5,
        (const Expected[]){ { "float_moment_ref1st", 129.9581377 },
                            { "float_moment_dis1st", 130.478169 },
                            { "float_moment_ref2nd", 17325.43519 },
                            { "float_moment_dis2nd", 17706.23527 },
                            { NULL, 0 } });
}

static void speed_temporal(void **state)
{
    check_case(
        &(Case){
            "speed_temporal", "", { 331, 250, 8, 2, PATTERN_NOISE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        1e-3, (const Expected[]){ { "speed_temporal", 6.922906399 }, { NULL, 0 } });
    check_case(&(Case){ "speed_temporal",
                        "speed_temporal.speed_use_ref_diff=true|speed_temporal.speed_prescale=0.9|"
                        "speed_temporal.speed_prescale_method=bicubic",
                        { 331, 250, 10, 2, PATTERN_NOISE, DAMAGE_CONTRAST, 1 },
                        VIDEO_420 },
               1e-3,
               (const Expected[]){ { "speed_temporal_ps_0.9_psm_bicubic_urd", 7.648638248 },
                                   { NULL, 0 } });
}

static void float_models(void **state)
{
    write_float_model("vmaf_float.json", "vmaf_v0.6.1");
    write_float_model("vmaf_float_neg.json", "vmaf_v0.6.1neg");
    check_case(
        &(Case){
            "vmaf_float.json", "", { 131, 77, 8, 3, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_420 },
        1e-4, (const Expected[]){ { "vmaf", 87.79207584 }, { NULL, 0 } });
    check_case(&(Case){ "vmaf_float_neg.json",
                        "",
                        { 131, 77, 10, 3, PATTERN_SCENE, DAMAGE_SHARPEN, 1 },
                        VIDEO_420 },
               1e-4, (const Expected[]){ { "vmaf", 95.68309702 }, { NULL, 0 } });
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
        cmocka_unit_test(float_vif),
        cmocka_unit_test(float_adm),
        cmocka_unit_test(float_motion),
        cmocka_unit_test(float_sums),
        cmocka_unit_test(speed_temporal),
        cmocka_unit_test(float_models),
    };

    return cmocka_run_group_tests(metric_scores, NULL, NULL);
}
