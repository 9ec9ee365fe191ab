/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Model files: what their members do, how users save them, and how they break. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "unit.h"

static const char *const models[] = { "model.json", NULL };

/* One frame, so no motion. */
#define RAW_SCORE (40 * exp(-0.81) + 1)

static double score(void)
{
    Run run = run_spec((FoveaQualityParams){ .models = models, .threads = 1 },
                       &(VideoSpec){ .width = 8, .height = 8, .depth = 8, .frames = 1 });
    const double value = run_value(&run, 0, 0, "vmaf");

    run_free(&run);
    return value;
}

static void transforms_and_clipping(void **state)
{
    const double raw = RAW_SCORE;
    const struct {
        const char *members;
        double score;
    } cases[] = {
        { "", raw },
        { "\"score_clip\": [20, 30]", 20 },
        { "\"score_clip\": [0, 10]", 10 },
        { "\"score_transform\": {\"p0\": 5}", raw },
        { "\"score_transform\": {\"enabled\": true, \"p0\": 5}", 5 },
        { "\"score_transform\": {\"enabled\": true, \"p1\": 2, \"p2\": 0.5}",
          2 * raw + raw * raw / 2 },
        { "\"score_transform\": {\"enabled\": true, \"p0\": 5, \"out_gte_in\": \"true\"}", raw },
        { "\"score_transform\": {\"enabled\": true, \"p0\": 50, \"out_lte_in\": \"true\"}", raw },
        { "\"score_transform\": {\"enabled\": true, \"knots\": [[0,0],[10,30],[20,40]]}",
          raw + 20 },
        { "\"score_transform\": {\"enabled\": true, \"knots\": [[0,0],[1,1],[2,4]]}", 3 * raw - 2 },
        { "\"score_transform\": {\"enabled\": true, \"knots\": [[50,0],[60,5],[70,5]]}",
          raw / 2 - 25 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_motion_model(models[0], cases[i].members);
        assert_near(score(), cases[i].score, 1e-12);
    }
}

/* Rewrites the model with every `from` replaced. */
static void edit_model(const char *from, const char *to)
{
    const char *text = read_file(models[0]);
    FILE *file = fopen(models[0], "wb");

    assert_non_null(file);
    assert_contains(text, from);
    for (const char *at; (at = strstr(text, from)); text = at + strlen(from))
        fprintf(file, "%.*s%s", (int)(at - text), text, to);
    fputs(text, file);
    fclose(file);
}

static void files_as_editors_save_them(void **state)
{
    static const char *const edits[][2] = {
        { "\n", "\r\n" },      { "{\"model_dict", "\xef\xbb\xbf{\"model_dict" },
        { "\n", "  \n\n" },    { "\\n", "\\r\\n" },
        { "\\n", " \\n\\n" },  { "1:9 \\n", "1:9" },
        { "1:9", "\\t1:9e0" },
    };

    for (int i = 0; i < COUNT_OF(edits); i++) {
        write_motion_model(models[0], "");
        edit_model(edits[i][0], edits[i][1]);
        assert_near(score(), RAW_SCORE, 1e-12);
    }
}

static void assert_model_refused(const char *const *list, int status, const char *message)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 64, 64);

    params.models = list;
    assert_refused(params, status, message);
}

static void broken_files(void **state)
{
    static const char *const edits[][3] = {
        { "}}", "", "Broken model file 'model.json': it is not JSON" },
        { "model_dict", "other", "no object 'model_dict'" },
        { "LIBSVMNUSVR", "RANDOMFOREST", "model_type" },
        { "\"none\"", "\"clip\"", "norm_type" },
        { "\"none\"", "\"linear_rescale\"", "must each hold 2 numbers" },
        { "\"none\"", "\"linear_rescale\", \"slopes\": [0,1], \"intercepts\": [0,0]", "slope" },
        { "\"none\"", "\"none\", \"norm_type\": \"none\"", "duplicate" },
        { "\"VMAF_integer_feature_motion2_score\"", "", "feature_names" },
        { "\"VMAF_integer_feature_motion2_score\"", "7", "feature_names" },
        { "VMAF_integer_feature_motion2_score", "sharpness", "needs the feature 'sharpness'" },
        { "\"model\":", "\"other\":", "no string 'model'" },
        { "rbf", "linear", "kernel_type rbf" },
        { "gamma 0.01", "gamma 0,01", "gamma" },
        { "rho -1", "rho nan", "rho" },
        { "total_sv 1", "total_sv 2", "support vector 2 is missing" },
        { "total_sv 1", "total_sv 1e9", "total_sv must be" },
        { "1:9 ", "1:9\\n3 1:1", "more support vectors" },
        { "\\nSV\\n", "\\n", "no line 'SV'" },
        { "40 1:9", "forty 1:9", "bad entry 'forty'" },
        { "1:9", "2:9", "bad entry '2:9'" },
        { "1:9", "0:9", "bad entry '0:9'" },
        { "1:9", "1:9 1:9", "bad entry" },
        { "1:9", "1: 9", "bad entry '1:'" },
        { "1:9", "1:9x", "bad entry" },
        { "1:9", "1:inf", "bad entry" },
    };
    static const char *const members[][2] = {
        { "\"score_clip\": [100, 0]", "score_clip" },
        { "\"score_transform\": {\"p0\": null}", "score_transform" },
        { "\"score_transform\": {\"out_gte_in\": true}", "score_transform" },
        { "\"score_transform\": {\"knots\": [[1,0],[1,1]]}", "knots" },
        { "\"feature_opts_dicts\": [{}, {}]", "feature_opts_dicts" },
        { "\"feature_opts_dicts\": [3]", "feature_opts_dicts" },
        { "\"feature_opts_dicts\": [{\"motion_fps_weight\": 6}]", "from 0 to 5" },
        { "\"feature_opts_dicts\": [{\"motion_fps_weight\": \"much\"}]", "motion_fps_weight" },
    };

    for (int i = 0; i < COUNT_OF(edits); i++) {
        write_motion_model(models[0], "");
        edit_model(edits[i][0], edits[i][1]);
        assert_model_refused(models, FOVEA_ERROR_MODEL, edits[i][2]);
    }
    for (int i = 0; i < COUNT_OF(members); i++) {
        write_motion_model(models[0], members[i][0]);
        assert_model_refused(models, FOVEA_ERROR_MODEL, members[i][1]);
    }
}

/* libvmaf gives NaN, or overflows, for these. */
static void adm_settings_without_weights(void **state)
{
    static const char *const cases[][2] = {
        { "\"feature_opts_dicts\": [{\"adm_csf_mode\": 1}]", "adm_csf_mode 1" },
        { "\"feature_opts_dicts\": [{\"adm_csf_mode\": 2, \"adm_norm_view_dist\": 4}]",
          "no weights" },
        { "\"feature_opts_dicts\": [{\"adm_norm_view_dist\": 2}]", "must be at least 3240" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_motion_model(models[0], cases[i][0]);
        edit_model("motion2", "adm2");
        assert_model_refused(models, FOVEA_ERROR_MODEL, cases[i][1]);
    }
}

/* However a file is cut or marred, it is read or refused with one error. */
static void marred_files(void **state)
{
    char whole[1024], marred[1024];
    uint32_t seed = 1;
    int refused = 0;

    write_motion_model(models[0], "\"score_transform\": {\"p0\": 1, \"knots\": [[0,0],[1,1]]}");
    const int length = snprintf(whole, sizeof(whole), "%s", read_file(models[0]));
    for (int i = 0; i < 1500; i++) {
        static const char letters[] = " :-.019e\"[]{},\\n";
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, 8, 8);
        FoveaQuality *quality = NULL;

        memcpy(marred, whole, sizeof(whole));
        marred[random_between(&seed, 0, length - 1)] =
            letters[random_next(&seed) % sizeof(letters)];
        write_file(models[0], marred);
        params.models = models;
        const int status = fovea_quality_open(&quality, &params);
        assert_true(status == FOVEA_OK || status == FOVEA_ERROR_MODEL);
        assert_int_equal(messages.errors, status < 0);
        refused += status < 0;
        fovea_quality_close(&quality);
    }
    assert_in_range(refused, 500, 1499);
}

static void names_and_paths(void **state)
{
    const char *many[FOVEA_MAX_MODELS + 2] = { NULL };

    write_motion_model(models[0], "");
    assert_model_refused((const char *const[]){ "vmaf_v9", NULL }, FOVEA_ERROR_MODEL,
                         "Unknown model 'vmaf_v9'");
    assert_model_refused((const char *const[]){ ".", NULL }, FOVEA_ERROR_IO, "Is a directory");
    assert_model_refused((const char *const[]){ "/dev/zero", NULL }, FOVEA_ERROR_MODEL, "16 MiB");
    assert_model_refused((const char *const[]){ NULL }, FOVEA_ERROR_INVALID, "none is named");
    assert_model_refused((const char *const[]){ models[0], models[0], models[0], NULL },
                         FOVEA_ERROR_INVALID, "Two series would be called 'model'");
    for (int i = 0; i <= FOVEA_MAX_MODELS; i++)
        many[i] = models[0];
    assert_model_refused(many, FOVEA_ERROR_UNSUPPORTED, "More than 16 models");
}

static void keys_that_could_change_a_score_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "\"feature_opts_dicts\": [{\"mmxv\": 18, \"debug\": true}]", "no option 'mmxv'" },
        { "\"temporal_pooling\": 3", "the key 'temporal_pooling' of model_dict" },
        { "\"score_transform\": {\"p0\": 1, \"p3\": 1}", "the key 'p3' of score_transform" },
        { "\"conversion_target\": {\"assumed_color_if_untagged\": {}}",
          "the key 'assumed_color_if_untagged' of conversion_target" },
        { "\"conversion_target\": {\"colorspace\": {\"matrix\": \"bt709\"}}",
          "its conversion_target must be PQ ICtCp" },
        { "\"conversion_target\": {\"resolution\": {\"width\": 1920}}",
          "the key 'width' of resolution" },
        { "\"conversion_target\": 1080", "conversion_target: Expected object" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_motion_model(models[0], cases[i][0]);
        assert_model_refused(models, FOVEA_ERROR_MODEL, cases[i][1]);
    }
}

static void keys_that_cannot_are_ignored(void **state)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 8, 8);
    FoveaQuality *quality = NULL;

    write_motion_model(models[0], "\"feature_opts_dicts\": [{\"debug\": true}], "
                                  "\"comment\": \"mine\", \"conversion_target\": null");
    params.models = models;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(messages.warnings, 1);
    assert_contains(messages.text, "the option 'debug', which changes no score");
    fovea_quality_close(&quality);
}

int test_models(void)
{
    const struct CMUnitTest model_files[] = {
        cmocka_unit_test(transforms_and_clipping),
        cmocka_unit_test(files_as_editors_save_them),
        cmocka_unit_test(broken_files),
        cmocka_unit_test(adm_settings_without_weights),
        cmocka_unit_test(marred_files),
        cmocka_unit_test(names_and_paths),
        cmocka_unit_test(keys_that_could_change_a_score_are_refused),
        cmocka_unit_test(keys_that_cannot_are_ignored),
    };

    return cmocka_run_group_tests(model_files, NULL, NULL);
}
