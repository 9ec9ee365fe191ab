/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Misuse of the drop-in for libvmaf. Under the address sanitizer this shows that nothing leaks. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "compat.h"

typedef struct Format {
    enum VmafPixelFormat layout;
    unsigned depth, width, height;
} Format;

static const Format usual = { VMAF_PIX_FMT_YUV420P, 8, 48, 40 };

static VmafPicture new_picture(Format format)
{
    VmafPicture picture;

    assert_ok(
        vmaf_picture_alloc(&picture, format.layout, format.depth, format.width, format.height));
    return picture;
}

/* Returns the result. After a failure the pictures must still be the caller's. */
static int read_blank(VmafContext *vmaf, Format reference, Format distorted, unsigned index)
{
    VmafPicture pictures[2] = { new_picture(reference), new_picture(distorted) };
    const int error = vmaf_read_pictures(vmaf, &pictures[0], &pictures[1], index);

    for (int i = 0; i < 2; i++)
        assert_int_equal(vmaf_picture_unref(&pictures[i]), error ? 0 : -EINVAL);
    return error;
}

static VmafModel *motion_model(void)
{
    VmafModel *model = NULL;

    write_motion_model("motion.json", "");
    assert_ok(vmaf_model_load_from_path(&model, &(VmafModelConfig){ NULL, 0 }, "motion.json"));
    return model;
}

static void compat_refuses_null_while_setting_up(void **state)
{
    VmafContext *vmaf = open_vmaf(0, 0);
    VmafModel *model = motion_model(), *other = NULL;
    VmafModelCollection *collection = NULL;
    VmafFeatureDictionary *options = dictionary_of("motion_max_val", "3");
    VmafModelConfig config = { NULL, 0 };

    assert_invalid(vmaf_init(NULL, (VmafConfiguration){ .n_threads = 0 }));
    assert_invalid(vmaf_close(NULL));
    assert_invalid(vmaf_feature_dictionary_set(NULL, "a", "b"));
    assert_invalid(vmaf_feature_dictionary_set(&options, NULL, "b"));
    assert_invalid(vmaf_feature_dictionary_set(&options, "a", NULL));
    assert_invalid(vmaf_feature_dictionary_free(NULL));
    for (int i = 0; i < 3; i++) {
        VmafModel **result = i == 0 ? NULL : &other;
        VmafModelConfig *given = i == 1 ? NULL : &config;
        const char *source = i == 2 ? NULL : "motion.json";

        assert_invalid(vmaf_model_load(result, given, source));
        assert_invalid(vmaf_model_load_from_path(result, given, source));
        assert_invalid(vmaf_model_collection_load(result, &collection, given, source));
        assert_invalid(vmaf_model_collection_load_from_path(result, &collection, given, source));
        assert_invalid(vmaf_model_feature_overload(i == 0 ? NULL : model, i == 1 ? NULL : "motion",
                                                   i == 2 ? NULL : options));
    }
    assert_invalid(vmaf_model_collection_load(&other, NULL, &config, "vmaf_b_v0.6.3"));
    assert_invalid(vmaf_model_collection_load_from_path(&other, NULL, &config, "motion.json"));
    assert_invalid(vmaf_model_collection_feature_overload(model, NULL, "motion", options));
    assert_invalid(vmaf_model_collection_feature_overload(model, &collection, "motion", options));
    assert_invalid(vmaf_use_features_from_model(NULL, model));
    assert_invalid(vmaf_use_features_from_model(vmaf, NULL));
    assert_invalid(vmaf_use_features_from_model_collection(vmaf, NULL));
    assert_invalid(vmaf_use_feature(NULL, "psnr", options));
    assert_invalid(vmaf_use_feature(vmaf, NULL, options));
    vmaf_model_destroy(NULL);
    vmaf_model_collection_destroy(NULL);
    vmaf_model_destroy(model);
    assert_ok(vmaf_close(vmaf));
    assert_ok(vmaf_feature_dictionary_free(&options));
    assert_null(options);
    assert_ok(vmaf_feature_dictionary_free(&options));
}

static void compat_refuses_bad_requests_for_scores(void **state)
{
    const enum VmafPoolingMethod mean = VMAF_POOL_METHOD_MEAN;
    VmafContext *vmaf = open_vmaf(0, 2);
    VmafModel *model = motion_model();
    VmafModelCollectionScore interval;
    double value = -5;

    assert_invalid(vmaf_score_at_index(vmaf, model, &value, 0));
    assert_invalid(vmaf_score_pooled(vmaf, model, mean, &value, 0, UINT_MAX));
    assert_ok(vmaf_import_feature_score(vmaf, "integer_motion2", 9, 0));
    assert_invalid(vmaf_import_feature_score(vmaf, "integer_motion2", 8, 0));
    assert_invalid(vmaf_import_feature_score(vmaf, "integer_motion2", NAN, 1));
    assert_invalid(vmaf_import_feature_score(vmaf, NULL, 1, 1));
    assert_invalid(vmaf_import_feature_score(NULL, "a", 1, 1));
    for (int i = 0; i < 3; i++) {
        VmafContext *context = i == 0 ? NULL : vmaf;
        const char *name = i == 1 ? NULL : "integer_motion2";
        double *result = i == 2 ? NULL : &value;

        assert_invalid(vmaf_score_at_index(context, name ? model : NULL, result, 0));
        assert_invalid(vmaf_score_pooled(context, name ? model : NULL, mean, result, 0, 0));
        assert_invalid(vmaf_feature_score_at_index(context, name, result, 0));
        assert_invalid(vmaf_feature_score_pooled(context, name, mean, result, 0, 0));
    }
    assert_invalid(vmaf_score_at_index_model_collection(vmaf, NULL, &interval, 0));
    assert_invalid(vmaf_score_pooled_model_collection(vmaf, NULL, mean, &interval, 0, 0));
    assert_invalid(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_UNKNOWN, &value, 0, 0));
    assert_invalid(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_NB, &value, 0, 0));
    assert_invalid(vmaf_score_pooled(vmaf, model, mean, &value, 1, 0));
    assert_invalid(vmaf_score_pooled(vmaf, model, mean, &value, 1, 1));
    assert_invalid(vmaf_score_pooled(vmaf, model, mean, &value, 0, 2));
    assert_invalid(vmaf_feature_score_at_index(vmaf, "psnr_y", &value, 0));
    assert_near(value, -5, 0);
    assert_ok(vmaf_score_pooled(vmaf, model, mean, &value, 0, 1));
    assert_near(value, 41, 1e-12);

    assert_invalid(vmaf_write_output(NULL, "log", VMAF_OUTPUT_FORMAT_XML));
    assert_invalid(vmaf_write_output(vmaf, NULL, VMAF_OUTPUT_FORMAT_XML));
    assert_invalid(vmaf_write_output(vmaf, "log", VMAF_OUTPUT_FORMAT_NONE));
    assert_invalid(vmaf_write_output(vmaf, "log", VMAF_OUTPUT_FORMAT_SUB + 1));
    assert_invalid(vmaf_write_output(vmaf, "no/folder", VMAF_OUTPUT_FORMAT_XML));
    assert_invalid(vmaf_write_output(vmaf, "/dev/full", VMAF_OUTPUT_FORMAT_XML));
    vmaf_model_destroy(model);
    assert_ok(vmaf_close(vmaf));
}

static void compat_refuses_bad_pictures(void **state)
{
    static const Format bad[] = {
        { VMAF_PIX_FMT_UNKNOWN, 8, 48, 40 }, { VMAF_PIX_FMT_YUV400P + 1, 8, 48, 40 },
        { VMAF_PIX_FMT_YUV420P, 7, 48, 40 }, { VMAF_PIX_FMT_YUV420P, 17, 48, 40 },
        { VMAF_PIX_FMT_YUV420P, 8, 0, 40 },  { VMAF_PIX_FMT_YUV420P, 8, 48, UINT_MAX },
    };
    VmafContext *vmaf = open_vmaf(0, 0);
    VmafPicture good = new_picture(usual), other = new_picture(usual), changed = other, cleared;

    for (int i = 0; i < COUNT_OF(bad); i++) {
        const Format f = bad[i];

        memset(&cleared, 1, sizeof(cleared));
        assert_invalid(vmaf_picture_alloc(&cleared, f.layout, f.depth, f.width, f.height));
        assert_invalid(vmaf_picture_unref(&cleared));
        assert_invalid(vmaf_preallocate_pictures(
            vmaf, (VmafPictureConfiguration){ { f.width, f.height, f.depth, f.layout }, 1 }));
    }
    assert_invalid(vmaf_picture_alloc(NULL, VMAF_PIX_FMT_YUV420P, 8, 48, 40));
    assert_invalid(vmaf_picture_unref(NULL));
    assert_invalid(vmaf_preallocate_pictures(NULL, (VmafPictureConfiguration){ .pic_cnt = 1 }));
    assert_invalid(vmaf_fetch_preallocated_picture(vmaf, &cleared));
    assert_invalid(vmaf_fetch_preallocated_picture(vmaf, NULL));
    assert_invalid(vmaf_fetch_preallocated_picture(NULL, &cleared));

    changed.h[0] *= 2;
    assert_ok(vmaf_use_feature(vmaf, "psnr", NULL));
    assert_invalid(vmaf_read_pictures(NULL, &good, &other, 0));
    assert_invalid(vmaf_read_pictures(vmaf, &good, NULL, 0));
    assert_invalid(vmaf_read_pictures(vmaf, NULL, &good, 0));
    assert_invalid(vmaf_read_pictures(vmaf, &good, &good, 0));
    assert_invalid(vmaf_read_pictures(vmaf, &good, &cleared, 0));
    assert_invalid(vmaf_read_pictures(vmaf, &good, &changed, 0));
    assert_ok(vmaf_read_pictures(vmaf, &good, &other, 0));
    assert_invalid(vmaf_read_pictures(vmaf, &good, &other, 1));
    assert_ok(vmaf_close(vmaf));
}

static void compat_refuses_a_change_of_format_and_carries_on(void **state)
{
    static const Format others[] = {
        { VMAF_PIX_FMT_YUV420P, 8, 50, 40 },
        { VMAF_PIX_FMT_YUV420P, 8, 48, 38 },
        { VMAF_PIX_FMT_YUV420P, 10, 48, 40 },
        { VMAF_PIX_FMT_YUV444P, 8, 48, 40 },
    };
    const Format tiny = { VMAF_PIX_FMT_YUV420P, 8, 1, 1 };
    VmafContext *vmaf = open_vmaf(2, 0);
    double value = 0;

    assert_ok(vmaf_use_feature(vmaf, "adm", NULL));
    assert_invalid(read_blank(vmaf, tiny, tiny, 0));
    for (int i = 0; i < COUNT_OF(others); i++) {
        assert_invalid(read_blank(vmaf, usual, others[i], i));
        assert_ok(read_blank(vmaf, usual, usual, i));
        assert_invalid(read_blank(vmaf, others[i], others[i], i + 1));
        assert_invalid(read_blank(vmaf, usual, usual, i));
    }
    assert_ok(vmaf_feature_score_pooled(vmaf, "integer_adm2", VMAF_POOL_METHOD_MIN, &value, 0, 3));
    assert_near(value, 1, 1e-6);
    assert_ok(vmaf_close(vmaf));
}

static void compat_refuses_calls_out_of_order(void **state)
{
    VmafModel *model = motion_model();
    VmafContext *vmaf = open_vmaf(3, 0);
    double value = 0;

    assert_ok(vmaf_use_features_from_model(vmaf, model));
    assert_ok(read_blank(vmaf, usual, usual, 0));
    assert_invalid(vmaf_use_feature(vmaf, "psnr", dictionary_of("enable_mse", "true")));
    assert_ok(vmaf_use_features_from_model(vmaf, model));
    assert_invalid(vmaf_import_feature_score(vmaf, "integer_motion2", 1, 0));
    assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    assert_invalid(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    assert_invalid(read_blank(vmaf, usual, usual, 1));
    assert_ok(vmaf_score_at_index(vmaf, model, &value, 0));
    assert_near(value, 40 * exp(-0.81) + 1, 1e-12);
    assert_ok(vmaf_close(vmaf));

    /* A context can be closed at any point, with or without features. */
    for (unsigned frames = 0; frames < 8; frames++) {
        vmaf = open_vmaf(3, 0);
        assert_ok(frames % 4 == 3 ? vmaf_use_feature(vmaf, "null", NULL)
                                  : vmaf_use_features_from_model(vmaf, model));
        for (unsigned f = 0; f < frames; f++)
            assert_ok(read_blank(vmaf, usual, usual, f));
        assert_ok(vmaf_close(vmaf));
    }
    vmaf_model_destroy(model);
}

static void compat_refuses_bad_features_and_models(void **state)
{
    VmafContext *vmaf = open_vmaf(0, 0);
    VmafFeatureDictionary *options = dictionary_of("min_sse", "-1");
    VmafModel *model = motion_model(), *other = model;
    VmafModelCollection *collection = NULL;
    VmafModelConfig config = { NULL, 0 };

    /* Callers differ in whether they free a dictionary after a bad value. */
    assert_invalid(vmaf_use_feature(vmaf, "ssim", options));
    assert_invalid(vmaf_use_feature(vmaf, "psnr", options));
    assert_ok(vmaf_feature_dictionary_free(&options));
    assert_invalid(vmaf_use_feature(vmaf, "psnr", dictionary_of("enable_mse", "maybe")));
    assert_ok(vmaf_use_feature(vmaf, "psnr", dictionary_of("no_such_option", "1")));

    assert_ok(vmaf_model_feature_overload(model, "no_such_feature", dictionary_of("a", "1")));
    assert_ok(vmaf_model_feature_overload(model, "motion", dictionary_of("motion_max_val", "x")));
    assert_invalid(vmaf_use_features_from_model(vmaf, model));
    vmaf_model_destroy(model);

    write_file("broken.json", "{\"model_dict\": {}}");
    assert_invalid(vmaf_model_load_from_path(&other, &config, "broken.json"));
    assert_invalid(vmaf_model_load_from_path(&other, &config, "vmaf_v0.6.1"));
    assert_invalid(vmaf_model_load(&other, &config, "motion.json"));
    assert_invalid(
        vmaf_model_collection_load_from_path(&other, &collection, &config, "motion.json"));
    assert_true(!other && !collection);

    /* Pictures have no colour tags, so an HDR model could only guess. */
    write_hdr_model("hdr.json");
    assert_ok(vmaf_close(vmaf));
    vmaf = open_vmaf(0, 0);
    assert_ok(vmaf_model_load_from_path(&model, &config, "hdr.json"));
    assert_ok(vmaf_use_features_from_model(vmaf, model));
    assert_invalid(read_blank(vmaf, usual, usual, 0));
    vmaf_model_destroy(model);
    assert_ok(vmaf_close(vmaf));
}

int test_compat_misuse(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compat_refuses_null_while_setting_up),
        cmocka_unit_test(compat_refuses_bad_requests_for_scores),
        cmocka_unit_test(compat_refuses_bad_pictures),
        cmocka_unit_test(compat_refuses_a_change_of_format_and_carries_on),
        cmocka_unit_test(compat_refuses_calls_out_of_order),
        cmocka_unit_test(compat_refuses_bad_features_and_models),
    };

    return cmocka_run_group_tests_name("misuse of the drop-in", tests, NULL, NULL);
}
