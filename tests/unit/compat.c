/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The drop-in for libvmaf, called as its known users call it. */
#include "compat.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FRAMES = 7
};

typedef struct Clips {
    Video videos[2]; /* the reference, then the distorted one */
    enum VmafPixelFormat format;
} Clips;

static const VideoSpec usual = { 66, 50, 8, FRAMES, PATTERN_SCENE, DAMAGE_BLUR, 1 };

VmafContext *open_vmaf(unsigned threads, unsigned subsample)
{
    VmafContext *vmaf = NULL;

    assert_ok(
        vmaf_init(&vmaf, (VmafConfiguration){ VMAF_LOG_LEVEL_NONE, threads, subsample, 0, 0 }));
    return vmaf;
}

VmafFeatureDictionary *dictionary_of(const char *key, const char *value)
{
    VmafFeatureDictionary *dictionary = NULL;

    assert_ok(vmaf_feature_dictionary_set(&dictionary, key, value));
    return dictionary;
}

static Clips make_clips(VideoSpec spec, enum VmafPixelFormat format)
{
    const VideoFormat layouts[] = { VIDEO_420, VIDEO_422, VIDEO_444, VIDEO_GRAY };
    Clips clips = { .format = format };

    clips.videos[1] = video_make_as(&spec, layouts[format - VMAF_PIX_FMT_YUV420P]);
    spec.damage = DAMAGE_NONE;
    clips.videos[0] = video_make_as(&spec, layouts[format - VMAF_PIX_FMT_YUV420P]);
    return clips;
}

/* Scores the clips with libfovea's own interface. */
static Run expected_run(const Clips *clips, const char *model, const char *metrics,
                        const char *options)
{
    const FoveaQualityParams params = { .metrics = metrics,
                                        .models = model ? (const char *[]){ model, NULL } : NULL,
                                        .metric_options = options,
                                        .like_libvmaf = 1 };

    return run_videos(params, &clips->videos[0], &clips->videos[1]);
}

static void free_clips(Clips *clips, Run *run)
{
    video_free(&clips->videos[0]);
    video_free(&clips->videos[1]);
    run_free(run);
}

static void copy_samples(const VmafPicture *to, const FoveaPicture *from)
{
    for (int p = 0; p < 3; p++)
        for (unsigned y = 0; y < to->h[p]; y++)
            memcpy((char *)to->data[p] + y * to->stride[p],
                   (const char *)from->data[p] + y * from->stride[p], to->w[p] << (to->bpc > 8));
}

static void give_frame(VmafContext *vmaf, const Clips *clips, int frame, unsigned index)
{
    VmafPicture pictures[2];

    for (int i = 0; i < 2; i++) {
        const FoveaPicture *from = &clips->videos[i].pictures[frame];

        assert_ok(vmaf_picture_alloc(&pictures[i], clips->format, from->depth, from->width,
                                     from->height));
        copy_samples(&pictures[i], from);
    }
    assert_ok(vmaf_read_pictures(vmaf, &pictures[0], &pictures[1], index));
    assert_true(!pictures[0].ref && !pictures[1].data[0]);
}

static void give_all(VmafContext *vmaf, const Clips *clips, unsigned first_index)
{
    for (int f = 0; f < clips->videos->frames; f++)
        give_frame(vmaf, clips, f, first_index + f);
    assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
}

static VmafModel *use_model(VmafContext *vmaf, const char *version, const char *name)
{
    VmafModel *model = NULL;

    assert_ok(vmaf_model_load(&model, &(VmafModelConfig){ name, 0 }, version));
    assert_ok(vmaf_use_features_from_model(vmaf, model));
    return model;
}

static double feature_at(VmafContext *vmaf, const char *name, unsigned index)
{
    double value = NAN;

    assert_ok(vmaf_feature_score_at_index(vmaf, name, &value, index));
    return value;
}

static double score_at(VmafContext *vmaf, VmafModel *model, unsigned index)
{
    double value = NAN;

    assert_ok(vmaf_score_at_index(vmaf, model, &value, index));
    return value;
}

static void assert_all_series(VmafContext *vmaf, const Run *run, int step, unsigned first_index)
{
    for (int f = 0; f < run->info->frames; f += step)
        for (int s = 0; s < run->info->series_count; s++)
            assert_near(feature_at(vmaf, run->info->series[s], first_index + f),
                        run_value(run, f, 0, run->info->series[s]), 0);
}

static void compat_pictures_have_libvmafs_layout(void **state)
{
    struct {
        VmafPicture picture;
        char after[32];
    } caller;
    const VmafPicture *picture = &caller.picture;

    memset(&caller, 'x', sizeof(caller));
    assert_ok(vmaf_picture_alloc(&caller.picture, VMAF_PIX_FMT_YUV420P, 10, 67, 35));
    assert_int_equal(sizeof(*picture), sizeof(void *) == 8 ? 96 : 64);
    assert_memory_equal(picture->w, ((unsigned[]){ 67, 33, 33 }), sizeof(picture->w));
    assert_memory_equal(picture->h, ((unsigned[]){ 35, 17, 17 }), sizeof(picture->h));
    assert_memory_equal(picture->stride, ((ptrdiff_t[]){ 192, 128, 128 }), sizeof(picture->stride));
    for (int p = 0; p < 3; p++)
        for (ptrdiff_t i = 0; i < picture->h[p] * picture->stride[p]; i++)
            assert_int_equal(((char *)picture->data[p])[i], 0);
    assert_ok(vmaf_picture_unref(&caller.picture));
    assert_int_equal(caller.after[0], 'x');
    assert_memory_equal(caller.after, caller.after + 1, sizeof(caller.after) - 1);
}

static void compat_scores_as_ffmpeg_asks(void **state)
{
    static const struct {
        enum VmafPixelFormat format;
        int width, depth;
        unsigned threads, subsample;
    } cases[] = {
        { VMAF_PIX_FMT_YUV420P, 66, 8, 0, 1 },
        { VMAF_PIX_FMT_YUV420P, 65, 10, 1, 0 },
        { VMAF_PIX_FMT_YUV422P, 66, 12, 3, 3 },
        { VMAF_PIX_FMT_YUV444P, 67, 16, 2, 2 },
    };

    need_model("vmaf_v0.6.1");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        VideoSpec spec = usual;

        spec.width = spec.height = cases[i].width;
        spec.depth = cases[i].depth;
        Clips clips = make_clips(spec, cases[i].format);
        Run run = expected_run(&clips, "vmaf_v0.6.1", "vmaf+psnr+ssim", "psnr.enable_mse=1");
        VmafContext *vmaf = open_vmaf(cases[i].threads, cases[i].subsample);
        VmafModel *model = use_model(vmaf, "vmaf_v0.6.1", NULL);
        const int step = (int)MAX(cases[i].subsample, 1);
        double pools[VMAF_POOL_METHOD_NB], sum = 0, inverses = 0, min = 100, max = 0, count = 0;

        assert_ok(vmaf_use_feature(vmaf, "psnr", dictionary_of("enable_mse", "true")));
        assert_ok(vmaf_use_feature(vmaf, "float_ssim", NULL));
        give_all(vmaf, &clips, 0);
        for (int m = VMAF_POOL_METHOD_MIN; m < VMAF_POOL_METHOD_NB; m++)
            assert_ok(vmaf_score_pooled(vmaf, model, m, &pools[m], 0, FRAMES - 1));
        assert_all_series(vmaf, &run, step, 0);
        for (int f = 0; f < FRAMES; f += step, count++) {
            const double score = run_value(&run, f, 0, "vmaf");

            sum += score;
            inverses += 1 / (score + 1);
            min = fmin(min, score);
            max = fmax(max, score);
        }
        assert_near(pools[VMAF_POOL_METHOD_MIN], min, 0);
        assert_near(pools[VMAF_POOL_METHOD_MAX], max, 0);
        assert_near(pools[VMAF_POOL_METHOD_MEAN], sum / count, 1e-12);
        assert_near(pools[VMAF_POOL_METHOD_HARMONIC_MEAN], count / inverses - 1, 1e-12);
        vmaf_model_destroy(model);
        assert_ok(vmaf_close(vmaf));
        free_clips(&clips, &run);
    }
}

/* After N frames it asks for frame N - 2, which is -1 at first. */
static void compat_scores_before_the_flush_as_gstreamer_asks(void **state)
{
    need_model("vmaf_v0.6.1");
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV400P);
    Run run = expected_run(&clips, "vmaf_v0.6.1", "vmaf+psnr", NULL);
    double value = 0;

    for (unsigned threads = 0; threads < 4; threads++) {
        VmafContext *vmaf = open_vmaf(threads, 1);
        VmafModel *model = use_model(vmaf, "vmaf_v0.6.1", "self");

        assert_ok(vmaf_use_feature(vmaf, "psnr", dictionary_of("enable_chroma", "false")));
        give_frame(vmaf, &clips, 0, 0);
        assert_invalid(vmaf_score_at_index(vmaf, model, &value, UINT_MAX));
        for (int f = 1; f < FRAMES; f++) {
            give_frame(vmaf, &clips, f, f);
            assert_near(score_at(vmaf, model, f - 1), run_value(&run, f - 1, 0, "vmaf"), 0);
            /* The newest frame has all that does not need the next one. */
            assert_near(feature_at(vmaf, "psnr_y", f), run_value(&run, f, 0, "psnr_y"), 0);
            assert_invalid(vmaf_score_at_index(vmaf, model, &value, f));
        }
        assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
        assert_near(score_at(vmaf, model, FRAMES - 1), run_value(&run, FRAMES - 1, 0, "vmaf"), 0);
        assert_ok(vmaf_close(vmaf));
        vmaf_model_destroy(model);
    }
    free_clips(&clips, &run);
}

static void compat_gives_no_early_motion_that_could_change(void **state)
{
    static const char *const names[] = { "integer_motion2_mffw", "integer_motion3_mffw", "motion2",
                                         "motion3", "motion" };
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV400P);
    Run run =
        expected_run(&clips, NULL, "motion+float_motion", "motion.motion_five_frame_window=1");
    VmafContext *vmaf = open_vmaf(2, 1);
    int answers = 0;

    assert_ok(vmaf_use_feature(vmaf, "motion", dictionary_of("motion_five_frame_window", "true")));
    assert_ok(vmaf_use_feature(vmaf, "float_motion", NULL));
    for (int f = 0; f < FRAMES; f++) {
        give_frame(vmaf, &clips, f, f);
        for (int asked = MAX(f - 2, 0); asked <= f; asked++) {
            for (int n = 0; n < COUNT_OF(names); n++) {
                double value = 0;

                if (vmaf_feature_score_at_index(vmaf, names[n], &value, asked))
                    continue;
                assert_near(value, run_value(&run, asked, 0, names[n]), 0);
                answers++;
            }
        }
    }
    /* All at N - 2, the float ones at N - 1, the change at N, and frame 0's motion2 at once. */
    assert_int_equal(answers, 5 * (FRAMES - 2) + 3 * (FRAMES - 1) + FRAMES + 3);
    assert_ok(vmaf_close(vmaf));
    free_clips(&clips, &run);
}

static int thread_count(void)
{
    struct stat tasks;

    assert_ok(stat("/proc/self/task", &tasks));
    return (int)tasks.st_nlink - 2;
}

/* One model serves a context for each picture. Older releases do not flush. */
static void compat_scores_single_pictures_as_libaom_asks(void **state)
{
    VideoSpec spec = usual;
    VmafModel *model = NULL;

    write_float_model("float.json", "vmaf_v0.6.1");
    spec.frames = 1;
    Clips clips = make_clips(spec, VMAF_PIX_FMT_YUV420P);
    Run run = expected_run(&clips, "float.json", "vmaf",
                           "float_vif.vif_enhn_gain_limit=1|float_motion.motion_force_zero=1");

    assert_ok(vmaf_model_load_from_path(
        &model, &(VmafModelConfig){ "vmaf", VMAF_MODEL_FLAG_DISABLE_CLIP }, "float.json"));
    for (int flushes = 0; flushes < 2; flushes++) {
        const int threads = thread_count();
        VmafContext *vmaf = open_vmaf(0, 0);

        assert_ok(vmaf_model_feature_overload(model, "float_vif",
                                              dictionary_of("vif_enhn_gain_limit", "1.0")));
        assert_ok(vmaf_model_feature_overload(model, "float_motion",
                                              dictionary_of("motion_force_zero", "true")));
        assert_ok(vmaf_model_feature_overload(model, "adm", dictionary_of("adm_min_val", "1")));
        assert_ok(vmaf_use_features_from_model(vmaf, model));
        give_frame(vmaf, &clips, 0, 0);
        if (flushes)
            assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
        assert_near(score_at(vmaf, model, 0), run_value(&run, 0, 0, "vmaf"), 0);
        assert_near(feature_at(vmaf, "VMAF_feature_adm2_score", 0), run_value(&run, 0, 0, "adm2"),
                    0);
        assert_near(feature_at(vmaf, "vif_scale1_egl_1", 0),
                    run_value(&run, 0, 0, "vif_scale1_egl_1"), 0);
        assert_true(thread_count() <= threads);
        assert_ok(vmaf_close(vmaf));
    }
    vmaf_model_destroy(model);
    free_clips(&clips, &run);
}

/* It pools over the whole clip, whatever frames were asked for, and then writes the log. */
static void compat_takes_any_first_index_as_vapoursynth_asks(void **state)
{
    need_model("vmaf_b_v0.6.3");
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV420P);
    Run run = expected_run(&clips, "vmaf_b_v0.6.3", "vmaf", NULL);
    const unsigned first = UINT_MAX - FRAMES + 1;
    VmafContext *vmaf = open_vmaf(4, 1);
    VmafModelConfig config = { NULL, 0 };
    VmafModelCollection *collection = NULL;
    VmafModelCollectionScore interval;
    VmafModel *model = NULL;
    double value = 0;

    assert_invalid(vmaf_model_load(&model, &config, "vmaf_b_v0.6.3"));
    assert_ok(vmaf_model_collection_load(&model, &collection, &config, "vmaf_b_v0.6.3"));
    assert_ok(vmaf_use_features_from_model_collection(vmaf, collection));
    give_all(vmaf, &clips, first);
    assert_invalid(vmaf_score_pooled(vmaf, model, VMAF_POOL_METHOD_MEAN, &value, 0, UINT_MAX));
    assert_ok(vmaf_score_pooled_model_collection(vmaf, collection, VMAF_POOL_METHOD_MEAN, &interval,
                                                 first, UINT_MAX));
    assert_ok(vmaf_feature_score_pooled(vmaf, "vmaf_stddev", VMAF_POOL_METHOD_MEAN, &value, first,
                                        UINT_MAX));
    assert_near(interval.bootstrap.stddev, value, 0);
    assert_all_series(vmaf, &run, 1, first);

    assert_ok(vmaf_score_at_index_model_collection(vmaf, collection, &interval, first + 2));
    assert_int_equal(interval.type, VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP);
    assert_near(interval.bootstrap.bagging_score, run_value(&run, 2, 0, "vmaf_bagging"), 0);
    assert_near(interval.bootstrap.ci.p95.lo, run_value(&run, 2, 0, "vmaf_ci_p95_lo"), 0);
    assert_near(interval.bootstrap.ci.p95.hi, run_value(&run, 2, 0, "vmaf_ci_p95_hi"), 0);
    assert_ok(vmaf_write_output(vmaf, "late.csv", VMAF_OUTPUT_FORMAT_CSV));
    assert_contains(read_file("late.csv"), "vmaf_ci_p95_hi,\n4294967289,");
    assert_contains(read_file("late.csv"), ",\n4294967295,");
    vmaf_model_destroy(model);
    vmaf_model_collection_destroy(collection);
    assert_ok(vmaf_close(vmaf));
    free_clips(&clips, &run);
}

static void compat_indices_only_label_the_frames(void **state)
{
    static const unsigned indices[FRAMES] = { 9, 3, 4, 100, 0, 2, 1 };
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV400P);
    Run run = expected_run(&clips, NULL, "motion", NULL);
    VmafContext *vmaf = open_vmaf(2, 1);

    assert_ok(vmaf_use_feature(vmaf, "motion", NULL));
    for (int f = 0; f < FRAMES; f++)
        give_frame(vmaf, &clips, f, indices[f]);
    assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    for (int f = 0; f < FRAMES; f++)
        assert_near(feature_at(vmaf, "VMAF_integer_feature_motion2_score", indices[f]),
                    run_value(&run, f, 0, "integer_motion2"), 0);
    assert_ok(vmaf_close(vmaf));
    free_clips(&clips, &run);
}

/* libvmaf's program asks for fewer pictures than our queue holds. */
static void compat_pool_grows_and_outlives_the_context(void **state)
{
    const VmafPictureConfiguration config = { { 66, 50, 8, VMAF_PIX_FMT_YUV420P }, 2 };
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV420P);
    Run run = expected_run(&clips, NULL, "motion+psnr", NULL);
    VmafContext *vmaf = open_vmaf(3, 1);
    VmafPicture pictures[2];

    assert_ok(vmaf_preallocate_pictures(vmaf, config));
    assert_ok(vmaf_use_feature(vmaf, "motion", NULL));
    assert_ok(vmaf_use_feature(vmaf, "psnr", NULL));
    for (int f = 0; f < FRAMES; f++) {
        for (int i = 0; i < 2; i++) {
            assert_ok(vmaf_fetch_preallocated_picture(vmaf, &pictures[i]));
            copy_samples(&pictures[i], &clips.videos[i].pictures[f]);
        }
        assert_ok(vmaf_read_pictures(vmaf, &pictures[0], &pictures[1], f));
    }
    assert_ok(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    assert_all_series(vmaf, &run, 1, 0);

    assert_ok(vmaf_fetch_preallocated_picture(vmaf, pictures));
    const void *samples = pictures->data[0];

    assert_ok(vmaf_picture_unref(pictures));
    assert_ok(vmaf_fetch_preallocated_picture(vmaf, pictures));
    assert_ptr_equal(pictures->data[0], samples);
    assert_ok(vmaf_close(vmaf));
    copy_samples(pictures, clips.videos->pictures);
    assert_ok(vmaf_picture_unref(pictures));
    free_clips(&clips, &run);
}

static void compat_models_of_one_name_keep_their_own_scores(void **state)
{
    VmafContext *vmaf = open_vmaf(0, 0);
    VmafModel *models[2];
    const uint64_t flags[2] = { VMAF_MODEL_FLAG_ENABLE_TRANSFORM, VMAF_MODEL_FLAG_DISABLE_CLIP };

    write_motion_model("own.json", "\"score_clip\": [0, 30], \"score_transform\": {\"p1\": 0.5}");
    assert_ok(vmaf_import_feature_score(vmaf, "VMAF_integer_feature_motion2_score", 9, 5));
    for (int i = 0; i < 2; i++) {
        assert_ok(vmaf_model_load_from_path(&models[i], &(VmafModelConfig){ NULL, flags[i] },
                                            "own.json"));
        assert_near(score_at(vmaf, models[i], 5), i ? 41 : 20.5, 1e-12);
        vmaf_model_destroy(models[i]);
    }
    assert_near(feature_at(vmaf, "vmaf", 5), 20.5, 1e-12);
    assert_ok(vmaf_close(vmaf));
}

/* The expected values are libvmaf 3.2.0's, for these pictures. */
static void compat_debug_adds_the_terms_of_each_ratio(void **state)
{
    static const char *const features[] = { "vif", "adm", "motion", "float_vif", "float_adm" };
    static const Expected expected[] = {
        { "integer_vif", 0.740572 },
        { "integer_vif_num", 10849.496811 },
        { "integer_vif_den_scale2", 607.732910 },
        { "integer_adm", 0.951343 },
        { "integer_adm_den", 52.504535 },
        { "integer_adm_num_scale3", 19.446569 },
        { "integer_motion", 3.172128 },
        { "vif", 0.739909 },
        { "vif_den", 14644.471893 },
        { "vif_num_scale1", 2463.332031 },
        { "adm_num", 49.945563 },
        { "adm_den_scale0", 10.129689 },
    };
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV420P);
    VmafContext *vmaf = open_vmaf(0, 0);

    for (int i = 0; i < COUNT_OF(features); i++)
        assert_ok(vmaf_use_feature(vmaf, features[i], dictionary_of("debug", "true")));
    give_all(vmaf, &clips, 0);
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_near(feature_at(vmaf, expected[i].series, 1), expected[i].value,
                    2e-6 * fmax(expected[i].value, 1));
    assert_ok(vmaf_close(vmaf));
    free_clips(&clips, &(Run){ .count = 0 });
}

/* Returns a log without its version and its speed. */
static const char *written_log(VmafContext *vmaf, enum VmafOutputFormat format, const char *from)
{
    write_file("100%.log", "anything, as libvmaf's callers may have left there");
    assert_ok(vmaf_write_output(vmaf, "100%.log", format));
    const char *text = strstr(read_file("100%.log"), from);

    assert_non_null(text);
    return text;
}

static void compat_logs_leave_out_missing_values_and_escape_names(void **state)
{
    VmafContext *vmaf = open_vmaf(0, 2);

    assert_string_equal(written_log(vmaf, VMAF_OUTPUT_FORMAT_CSV, "Frame"), "Frame,\n");
    assert_ok(vmaf_import_feature_score(vmaf, "a", 3, 4));
    assert_ok(vmaf_import_feature_score(vmaf, "a", 1, 2));
    assert_ok(vmaf_import_feature_score(vmaf, "a", 50, 3));
    assert_ok(vmaf_import_feature_score(vmaf, "b\"<", 7, 4));
    assert_string_equal(written_log(vmaf, VMAF_OUTPUT_FORMAT_CSV, "Frame"),
                        "Frame,a,\"b\"\"<\",\n2,1.000000,,\n4,3.000000,7.000000,\n");
    assert_string_equal(
        written_log(vmaf, VMAF_OUTPUT_FORMAT_SUB, "{"),
        "{2}{3}frame: 2|a: 1.000000|\n{4}{5}frame: 4|a: 3.000000|b\"<: 7.000000|\n");
    assert_string_equal(
        written_log(vmaf, VMAF_OUTPUT_FORMAT_XML, "\" />\n  <frames>"),
        "\" />\n  <frames>\n"
        "    <frame frameNum=\"2\" a=\"1.000000\" />\n"
        "    <frame frameNum=\"4\" a=\"3.000000\" b__=\"7.000000\" />\n"
        "  </frames>\n  <pooled_metrics>\n"
        "    <metric name=\"a\" min=\"1.000000\" max=\"3.000000\" mean=\"2.000000\" "
        "harmonic_mean=\"1.666667\" />\n"
        "    <metric name=\"b__\" min=\"7.000000\" max=\"7.000000\" mean=\"7.000000\" "
        "harmonic_mean=\"7.000000\" />\n"
        "  </pooled_metrics>\n  <aggregate_metrics />\n</VMAF>\n");
    const char *json =
        written_log(vmaf, VMAF_OUTPUT_FORMAT_JSON, "{\n  \"version\": \"3.2.0+fovea.");

    assert_contains(json,
                    "\"frameNum\": 2,\n      \"metrics\": {\n        \"a\": 1.000000\n      }");
    assert_contains(json, "\"b\\\"<\": 7.000000");
    assert_contains(json, "7.000000\n    }\n  },\n  \"aggregate_metrics\": {\n  }\n}\n");
    assert_ok(vmaf_close(vmaf));
}

typedef struct Watcher {
    VmafContext *vmaf;
    double values[FRAMES];
} Watcher;

static void *watch_scores(void *opaque)
{
    Watcher *w = opaque;

    for (int f = 0; f < FRAMES; f++)
        while (vmaf_feature_score_at_index(w->vmaf, "integer_motion2", &w->values[f], f))
            sched_yield();
    return NULL;
}

static void compat_answers_another_thread_during_the_run(void **state)
{
    Clips clips = make_clips(usual, VMAF_PIX_FMT_YUV400P);
    Run run = expected_run(&clips, NULL, "motion", NULL);
    Watcher watcher = { .vmaf = open_vmaf(2, 1) };
    pthread_t thread;

    assert_ok(vmaf_use_feature(watcher.vmaf, "motion", NULL));
    assert_ok(pthread_create(&thread, NULL, watch_scores, &watcher));
    give_all(watcher.vmaf, &clips, 0);
    assert_ok(pthread_join(thread, NULL));
    for (int f = 0; f < FRAMES; f++)
        assert_near(watcher.values[f], run_value(&run, f, 0, "integer_motion2"), 0);
    assert_ok(vmaf_close(watcher.vmaf));
    free_clips(&clips, &run);
}

int test_compat(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compat_pictures_have_libvmafs_layout),
        cmocka_unit_test(compat_scores_as_ffmpeg_asks),
        cmocka_unit_test(compat_scores_before_the_flush_as_gstreamer_asks),
        cmocka_unit_test(compat_gives_no_early_motion_that_could_change),
        cmocka_unit_test(compat_scores_single_pictures_as_libaom_asks),
        cmocka_unit_test(compat_takes_any_first_index_as_vapoursynth_asks),
        cmocka_unit_test(compat_indices_only_label_the_frames),
        cmocka_unit_test(compat_pool_grows_and_outlives_the_context),
        cmocka_unit_test(compat_models_of_one_name_keep_their_own_scores),
        cmocka_unit_test(compat_debug_adds_the_terms_of_each_ratio),
        cmocka_unit_test(compat_logs_leave_out_missing_values_and_escape_names),
        cmocka_unit_test(compat_answers_another_thread_during_the_run),
    };

    return cmocka_run_group_tests_name("drop-in", tests, NULL, NULL);
}
