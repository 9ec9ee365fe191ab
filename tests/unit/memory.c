/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much the library allocates, when, and what it does if it cannot. The linker sends it here. */
#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "compat.h"
#include "support/edits.h"
#include "support/rig.h"
#include "support/views.h"
#include "unit.h"

static atomic_size_t calls, bytes, failing_call;

static int fails_growth; /* the tests' own helpers grow their memory so */

static int permit(size_t size)
{
    bytes += size;
    return ++calls != failing_call;
}

static void restart_count(size_t call_to_fail)
{
    calls = bytes = 0;
    failing_call = call_to_fail;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker sets these names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void *__real_reallocarray(void *memory, size_t count, size_t size);
void *__wrap_reallocarray(void *memory, size_t count, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t size);

void *__wrap_malloc(size_t size)
{
    return permit(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return permit(count * size) ? __real_calloc(count, size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return permit(size) ? __real_posix_memalign(memory, alignment, size) : ENOMEM;
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return !fails_growth || permit(count * size) ? __real_reallocarray(memory, count, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static void a_thread_needs_little_at_1080p(void **state)
{
    for (int threads = 1; threads <= 7; threads += 6) {
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, 1920, 1080);
        FoveaQuality *quality = NULL;

        params.metrics = "vif+adm+motion";
        params.threads = threads;
        restart_count(0);
        assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
        assert_in_range(bytes / threads, 100000, 2000000);
        fovea_quality_close(&quality);
    }
}

/* Scores one picture again and again, with a log. Returns the first error. */
static int score_repeatedly(const FoveaQualityParams *params, const FoveaPicture *picture,
                            int frames)
{
    const FoveaReportParams log = { FOVEA_REPORT_PARAMS_INIT, .path = "memory.json" };
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = picture,
                                      .distorted = &picture };
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;
    FoveaReport *report = NULL;
    int status = fovea_quality_open(&quality, params);

    if (status >= 0)
        status = fovea_report_open(&report, quality, &log);
    for (int f = 0; f < frames && status >= 0; f++) {
        status = fovea_quality_push(quality, &frame);
        if (f == frames - 1)
            fovea_quality_finish(quality);
        while (status >= 0 && (status = fovea_quality_pull(quality, &scores)) == FOVEA_OK)
            status = fovea_report_write(report, scores);
    }
    const int closed = fovea_report_close(&report);
    fovea_quality_close(&quality);
    return status < 0 ? status : closed;
}

static void frames_allocate_nothing_but_their_history(void **state)
{
    Video video = video_make(&(VideoSpec){ .width = 33, .height = 33, .depth = 8, .frames = 1 });
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 33, 33);

    params.metrics = "vif+adm+motion";
    params.threads = 2;
    restart_count(0);
    assert_int_equal(score_repeatedly(&params, video.pictures, 1), FOVEA_OK);
    const size_t for_one = calls;

    /* The history grows 1024 frames at a time. */
    restart_count(0);
    assert_int_equal(score_repeatedly(&params, video.pictures, 1025), FOVEA_OK);
    assert_int_equal(calls, for_one + 1);
    video_free(&video);
}

/* Under the address sanitizer this also shows that nothing leaks. */
static void fail_each_allocation(FoveaQualityParams params, Video video)
{
    Messages messages;
    int status = FOVEA_ERROR_MEMORY;
    size_t call = 0;

    params.log_opaque = &messages;
    while (status < 0) {
        messages = (Messages){ .errors = 0 };
        restart_count(++call);
        status = score_repeatedly(&params, video.pictures, 2);
        failing_call = 0;
        assert_int_equal(status, calls < call ? FOVEA_OK : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
    }
    assert_true(call > 20);
    video_free(&video);
}

static void each_allocation_can_fail(void **state)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 33, 33);

    write_motion_model("memory_model.json",
                       "\"feature_opts_dicts\": [{\"motion_max_val\": \"9\"}]");
    params.metrics = "vmaf+vif+adm";
    params.gate = "vmaf.mean>0";
    params.with_checks = 1;
    params.map = "vif";
    params.models = (const char *const[]){ "memory_model.json", NULL };
    fail_each_allocation(
        params, video_make(&(VideoSpec){ .width = 33, .height = 33, .depth = 8, .frames = 1 }));
}

/* The frames lie before the range, which spares measuring them at the display's size. */
static void each_allocation_for_hdr_can_fail(void **state)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 8, 8);
    const Video video =
        video_make(&(VideoSpec){ .width = 8, .height = 8, .depth = 8, .frames = 1 });

    write_hdr_model("hdr.json");
    video_set_color(&video, (FoveaColor){ .transfer = 16 });
    params.models = (const char *const[]){ "hdr.json", NULL };
    params.threads = 1;
    params.start_frame = 100;
    fail_each_allocation(params, video);
}

static void each_allocation_of_the_other_metrics_can_fail(void **state)
{
    static const struct {
        const char *metrics, *options;
        int width, height;
    } cases[] = {
        { "psnr+xpsnr+ssim+psnr_hvs+ciede2000+ssimulacra2", "ssim.scale=2", 22, 22 },
        { "ms_ssim", NULL, 176, 176 },
        { "cambi", "cambi.full_ref=1|cambi.src_width=320|cambi.src_height=200", 216, 8 },
        { "cambi", "cambi.cambi_high_res_speedup=720", 216, 8 },
        { "speed_chroma", "speed_chroma.speed_prescale=4", 40, 40 },
        { "float_vif+float_motion+float_ansnr+float_moment+speed_temporal",
          "float_vif.vif_prescale=2|float_motion.motion_add_scale1=1", 17, 17 },
        { "float_adm", NULL, 17, 17 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const VideoSpec spec = {
            .width = cases[i].width, .height = cases[i].height, .depth = 8, .frames = 1
        };
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, spec.width, spec.height);

        params.metrics = cases[i].metrics;
        params.metric_options = cases[i].options;
        params.layout = FOVEA_LAYOUT_PLANAR;
        fail_each_allocation(params, video_make_as(&spec, VIDEO_444));
    }
}

static int give_picture(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture)
{
    *picture = *(const FoveaPicture *)frame;
    return FOVEA_OK;
}

/* Registers two pictures. Returns FOVEA_END or the first error. */
static int pair_pictures(const Video *videos, Messages *messages)
{
    const FoveaPairingParams params = { FOVEA_PAIRING_PARAMS_INIT, .get_picture = give_picture,
                                        .log = collect_message, .log_opaque = messages };
    const FoveaPairingStep *step = NULL;
    FoveaPairing *pairing = NULL;
    int status = fovea_pairing_open(&pairing, &params);

    for (FoveaSide side = 0; side < 2 && status >= 0; side++) {
        FoveaPicture *picture = videos[side].pictures;

        status = fovea_pairing_add(pairing, side,
                                   &(FoveaPairingFrame){ FOVEA_PAIRING_FRAME_INIT, picture,
                                                         .width = picture->width,
                                                         .height = picture->height });
        fovea_pairing_end(pairing, side);
    }
    while (status == FOVEA_OK)
        status = fovea_pairing_next(pairing, &step);
    fovea_pairing_close(&pairing);
    return status;
}

static void each_allocation_of_pairing_can_fail(void **state)
{
    const Clip whole = plain_clip(1, 1);
    Clip part = whole;
    int status = FOVEA_ERROR_MEMORY;
    size_t call = 0;

    part.framing = (Framing){ 200, 120, { 90, 10, 200, 120 }, { 0, 0, 200, 120 } };
    Video videos[2] = { clip_picture(&part, 0), clip_picture(&whole, 0) };

    while (status < 0) {
        Messages messages = { .errors = 0 };

        restart_count(++call);
        status = pair_pictures(videos, &messages);
        failing_call = 0;
        assert_int_equal(status, calls < call ? FOVEA_END : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
    }
    assert_true(call > 8);
    video_free(&videos[0]);
    video_free(&videos[1]);
}

static void stereo_takes_the_memory_that_it_states(void **state)
{
    for (FoveaPreset preset = 0; preset <= FOVEA_PRESET_ACCURATE; preset++) {
        const FoveaStereoParams params = { FOVEA_STEREO_PARAMS_INIT,
                                           3840,
                                           2160,
                                           .disparities = 256,
                                           .preset = preset,
                                           .temporal = preset % 2,
                                           .threads = 4 * (int)preset + 1,
                                           .max_memory = 1000 };
        FoveaStereo *stereo = NULL;

        restart_count(0);
        assert_int_equal(fovea_stereo_open(&stereo, &params), FOVEA_OK);
        assert_near((double)bytes / (double)fovea_stereo_info(stereo)->memory, 1, 0.01);
        fovea_stereo_close(&stereo);
    }
}

static void each_allocation_of_stereo_can_fail(void **state)
{
    Messages messages;
    const FoveaStereoParams params = {
        FOVEA_STEREO_PARAMS_INIT, 200, 20, .temporal = 1, .threads = 2, .log = collect_message,
        .log_opaque = &messages
    };
    FoveaStereo *stereo = NULL;
    size_t call = 0;

    while (!stereo) {
        messages = (Messages){ .errors = 0 };
        restart_count(++call);
        const int status = fovea_stereo_open(&stereo, &params);

        failing_call = 0;
        assert_int_equal(status, calls < call ? FOVEA_OK : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
    }
    assert_true(call > 20);
    fovea_stereo_close(&stereo);
}

static void each_allocation_of_multiview_can_fail(void **state)
{
    Views views = views_render(2, 16, 16, 0);
    Messages messages;
    const FoveaMultiviewParams params = {
        .preset = FOVEA_PRESET_FAST, .threads = 1, .log = collect_message, .log_opaque = &messages
    };
    size_t call = 0;

    for (int status = FOVEA_ERROR_MEMORY; status < 0;) {
        messages = (Messages){ .errors = 0 };
        restart_count(++call);
        Solved s = solve_view(params, &views, 0);

        status = s.status;
        failing_call = 0;
        assert_int_equal(status, calls < call ? FOVEA_OK : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
        solved_free(&s);
    }
    assert_true(call > 20);
    views_free(&views);
}

/* Runs a picture through a model, and draws each map. Returns the first error. */
static int run_and_draw(FoveaInfer *infer, const FoveaPicture *picture)
{
    static float maps[3][9][3 * 17];
    const FoveaInferResult *result = NULL;
    int status = fovea_infer_run(infer, picture, NULL, &result);

    for (int output = 0; output <= FOVEA_INFER_POINTS && status >= 0; output++)
        if (output != FOVEA_INFER_CONFIDENCE)
            status = fovea_infer_draw(
                infer, &(FoveaInferDrawing){
                           FOVEA_INFER_DRAWING_INIT, output, .data = { maps[0], maps[1], maps[2] },
                           .stride = { sizeof(**maps), sizeof(**maps), sizeof(**maps) } });
    return status;
}

static void a_model_allocates_only_for_its_first_frame(void **state)
{
    /* ONNX for the mean of the three channels, at any size. */
    static const char model[] =
        "\010\010B\002\020\015:e\022\004test"
        "Z\035\012\001x\022\030\012\026\010\001\022\022\012\002\010\001\012\002\010\003\012\003\022"
        "\001h\012\003\022\001w"
        "\012\037\012\001x\022\001y\042\012ReduceMean*\013\012\004axes@\001\240\001\007"
        "b\035\012\001y\022\030\012\026\010\001\022\022\012\002\010\001\012\002\010\001\012\003\022"
        "\001h\012\003\022\001w";
    static uint8_t samples[9][17] = { { 50, 100, 200 } };
    const FoveaPicture picture = { FOVEA_PICTURE_INIT,  .width = 17,
                                   .height = 9,         .depth = 8,
                                   .data = { samples }, .stride = { sizeof(*samples) } };
    Messages messages;
    const FoveaInferParams params = { FOVEA_INFER_PARAMS_INIT,
                                      FOVEA_TASK_DEPTH,
                                      "mean.onnx",
                                      "cpu",
                                      .normalization = FOVEA_NORMALIZE_UNIT,
                                      .input_width = 21,
                                      .input_height = 5,
                                      .threads = 2,
                                      .log = collect_message,
                                      .log_opaque = &messages,
                                      .depth_type = FOVEA_DEPTH_RELATIVE,
                                      .fov = 60,
                                      .temporal = 1 };
    const int at_best = fovea_runtime_info()->fault ? FOVEA_ERROR_UNSUPPORTED : FOVEA_OK;
    size_t call = 0;

    write_file(params.model, model);
    for (int status = FOVEA_ERROR_MEMORY; status == FOVEA_ERROR_MEMORY;) {
        FoveaInfer *infer = NULL;

        messages = (Messages){ .errors = 0 };
        restart_count(++call);
        if ((status = fovea_infer_open(&infer, &params)) == FOVEA_OK)
            status = run_and_draw(infer, &picture);
        assert_int_equal(status, calls < call ? at_best : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
        restart_count(0);
        if (status == FOVEA_OK)
            assert_int_equal(run_and_draw(infer, &picture), FOVEA_OK);
        assert_int_equal(calls, 0);
        fovea_infer_close(&infer);
    }
}

static void each_allocation_of_lidar_can_fail(void **state)
{
    Rig rig = rig_make(FOVEA_CAMERA_PINHOLE, 16, 16, 2, 4);
    Messages messages;
    const FoveaLidarParams params = { .threads = 1,
                                      .log = collect_message,
                                      .log_opaque = &messages };
    size_t call = 0;

    for (int status = FOVEA_ERROR_MEMORY; status < 0;) {
        const FoveaLidarFit *fit = NULL;
        FoveaLidar *lidar = NULL;

        messages = (Messages){ .errors = 0 };
        restart_count(++call);
        if ((status = rig_open(&lidar, params, &rig, NULL)) == FOVEA_OK)
            status = fovea_lidar_solve(lidar, rig.slots, rig.count, 1, &fit);
        failing_call = 0;
        assert_int_equal(status, calls < call ? FOVEA_OK : FOVEA_ERROR_MEMORY);
        assert_int_equal(messages.errors, status < 0);
        fovea_lidar_close(&lidar);
    }
    assert_true(call > 10);
    rig_destroy(&rig);
}

/* Each returns its first error. */
static int use_scene(const char *path, Messages *messages)
{
    FoveaScene *scene = NULL;
    const int status = fovea_scene_open(&scene, path, collect_message, messages);

    fovea_scene_close(&scene);
    return status;
}

static int use_cloud(const char *path, Messages *messages)
{
    FoveaCloud cloud;
    const int status = fovea_cloud_read(&cloud, path, collect_message, messages);

    fovea_cloud_free(&cloud);
    return status;
}

static int use_calibration(const char *path, Messages *messages)
{
    return fovea_lidar_read_calibration(&(FoveaLidarCalibration){ FOVEA_LIDAR_CALIBRATION_INIT },
                                        path, collect_message, messages);
}

static int use_rig(const char *path, Messages *messages)
{
    return fovea_stereo_read_rig(&(FoveaStereoRig){ .struct_size = sizeof(FoveaStereoRig) }, path,
                                 collect_message, messages);
}

static int use_ledger(const char *path, Messages *messages)
{
    const FoveaLedgerParams params = { FOVEA_LEDGER_PARAMS_INIT, (const char *[]){ "a", NULL },
                                       .gate = "a.p1>0", .log = collect_message,
                                       .log_opaque = messages };
    FoveaLedger *ledger = NULL;
    FoveaReport *report = NULL;
    int status = fovea_ledger_open(&ledger, &params);

    if (status >= 0 && (status = fovea_ledger_add(ledger, 0, 0, (double[]){ 1 })) >= 0 &&
        (status = fovea_report_open_ledger(
             &report, ledger, &(FoveaReportParams){ FOVEA_REPORT_PARAMS_INIT, .path = path })) >=
            0 &&
        (status = fovea_report_add_note(report, FOVEA_REPORT_WARNING, "a note")) >= 0 &&
        (status = fovea_report_add_diagnostic(
             report, FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_RATES_DIFFER, 0, FOVEA_FRAMES(0, 1), "a",
                                      1.5, "b", 2))) >= 0)
        status =
            fovea_report_add_input(report, &(FoveaReportInput){ FOVEA_REPORT_INPUT_INIT, "depth",
                                                                "gray", .name = "a name" });
    const int closed = fovea_report_close(&report);

    fovea_ledger_close(&ledger);
    return status < 0 ? status : closed;
}

static int use_diagnostics(const char *path, Messages *messages)
{
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT, .log = collect_message,
                                            .log_opaque = messages };
    FoveaDiagnostics *list = NULL;

    fovea_diagnostics_open(&list, &params);
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_RUN_ABANDONED, 0, FOVEA_WHOLE_VIDEO);
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_CONVERTED, 0, FOVEA_FRAMES(0, 0), "a", "b", "c");
    const int status = fovea_diagnostics_status(list);
    const size_t before_repeat = calls;

    if (status == FOVEA_OK)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_CONVERTED, 0, FOVEA_FRAMES(1, 1), "a", "b", "c");
    assert_int_equal(calls, before_repeat);
    fovea_diagnostics_close(&list);
    return status;
}

static int use_aligner(const char *path, Messages *messages)
{
    FoveaAligner *aligner = NULL;
    const int status = fovea_aligner_open(
        &aligner, &(FoveaAlignerParams){ FOVEA_ALIGNER_PARAMS_INIT, 3, .log = collect_message,
                                         .log_opaque = messages });

    fovea_aligner_close(&aligner);
    return status;
}

/* Jansson does not always tell memory from bad text, so any one error will do. */
static void each_allocation_of_the_rest_can_fail(void **state)
{
    static const struct {
        int (*use)(const char *path, Messages *messages);
        const char *path, *text;
    } cases[] = {
        { use_scene, ".", NULL },
        { use_scene, "a.sfm",
          "{\"version\": [1, 0, 0], \"views\": [{\"viewId\": 1, \"path\": \"a.png\", \"width\": 9, "
          "\"height\": 9}]}" },
        { use_cloud, "a.pcd",
          "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 1\nDATA ascii\n1 2 3\n" },
        { use_calibration, "a.json", "{\"camera\": {\"fx\": 1, \"fy\": 1, \"cx\": 1, \"cy\": 1}}" },
        { use_calibration, "a.yml", "K: [9, 0, 5, 0, 9, 4, 0, 0, 1]\nD: []" },
        { use_calibration, "a.xml", "<a><K>9 0 5 0 9 4 0 0 1</K><D/></a>" },
        { use_rig, "a.txt", "cam0=[9 0 5; 0 9 4; 0 0 1]\nbaseline=100\ndoffs=0\n" },
        { use_ledger, "ledger.json", NULL },
        { use_diagnostics, NULL, NULL },
        { use_aligner, NULL, NULL },
    };

    write_file("cameras.txt", "1 PINHOLE 64 48 50 50 32 24\n");
    write_file("images.txt", "1 1 0 0 0 0 0 0 1 a.png\n1 1 1\n");
    write_file("points3D.txt", "1 0 0 1 9 9 9 0 1 0\n");
    json_set_alloc_funcs(__wrap_malloc, free);
    fails_growth = 1;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        size_t call = 0;

        if (cases[i].text)
            write_file(cases[i].path, cases[i].text);
        for (int has_failed = 1; has_failed;) {
            Messages messages = { .errors = 0 };

            restart_count(++call);
            const int status = cases[i].use(cases[i].path, &messages);

            failing_call = 0;
            has_failed = calls >= call;
            assert_int_equal(messages.errors, status < 0);
            assert_true(has_failed || status == FOVEA_OK);
        }
        assert_true(call > 1);
    }
    fails_growth = 0;
    json_set_alloc_funcs(__real_malloc, free);
}

/* What a caller of the drop-in for libvmaf holds. */
typedef struct DropIn {
    VmafContext *vmaf;
    VmafModel *model;
    VmafModelCollection *collection;
    VmafFeatureDictionary *options;
    VmafPicture pictures[2];
} DropIn;

static int set_up_drop_in(DropIn *d)
{
    const VmafPictureConfiguration pool = { { 216, 16, 8, VMAF_PIX_FMT_YUV400P }, 1 };
    int error = 0;

    if ((error = vmaf_init(&d->vmaf, (VmafConfiguration){ .n_threads = 2 })) ||
        (error = vmaf_preallocate_pictures(d->vmaf, pool)) ||
        (error = vmaf_model_collection_load_from_path(
             &d->model, &d->collection, &(VmafModelConfig){ NULL, 0 }, "both.json")) ||
        (error = vmaf_feature_dictionary_set(&d->options, "motion_max_val", "5")) ||
        (error = vmaf_model_collection_feature_overload(d->model, &d->collection, "motion",
                                                        d->options)))
        return error;
    d->options = NULL;
    if ((error = vmaf_use_features_from_model_collection(d->vmaf, d->collection)) ||
        (error = vmaf_use_feature(d->vmaf, "psnr", NULL)) ||
        (error = vmaf_feature_dictionary_set(&d->options, "heatmaps_path", "heat")) ||
        (error = vmaf_use_feature(d->vmaf, "cambi", d->options)))
        return error;
    d->options = NULL;
    return 0;
}

static int score_with_drop_in(DropIn *d)
{
    VmafModelCollectionScore interval;
    double score = 0;
    int error = set_up_drop_in(d);

    for (unsigned f = 0; f < 3 && !error; f++)
        if (!(error = vmaf_fetch_preallocated_picture(d->vmaf, &d->pictures[0])) &&
            !(error = vmaf_picture_alloc(&d->pictures[1], VMAF_PIX_FMT_YUV400P, 8, 216, 16)))
            error = vmaf_read_pictures(d->vmaf, &d->pictures[0], &d->pictures[1], f);
    if (error || (error = vmaf_score_at_index(d->vmaf, d->model, &score, 1)) ||
        (error = vmaf_import_feature_score(d->vmaf, "own", 1, 0)) ||
        (error = vmaf_read_pictures(d->vmaf, NULL, NULL, 0)) ||
        (error = vmaf_score_pooled_model_collection(d->vmaf, d->collection, VMAF_POOL_METHOD_MEAN,
                                                    &interval, 0, 2)))
        return error;
    return vmaf_write_output(d->vmaf, "memory.xml", VMAF_OUTPUT_FORMAT_XML);
}

static void each_allocation_of_compat_can_fail(void **state)
{
    char collection[4096];
    size_t call = 0;

    write_motion_model("member.json", "");
    const char *member = read_file("member.json");

    snprintf(collection, sizeof(collection), "{\"0\": %s, \"1\": %s}", member, member);
    write_file("both.json", collection);
    fails_growth = 1;
    for (int error = -ENOMEM; error;) {
        DropIn d = { .vmaf = NULL };

        restart_count(++call);
        error = score_with_drop_in(&d);
        failing_call = 0;
        assert_int_equal(error, calls < call ? 0 : -ENOMEM);
        vmaf_feature_dictionary_free(&d.options);
        vmaf_close(d.vmaf);
        vmaf_picture_unref(&d.pictures[0]);
        vmaf_picture_unref(&d.pictures[1]);
        vmaf_model_destroy(d.model);
        vmaf_model_collection_destroy(d.collection);
    }
    fails_growth = 0;
    assert_true(call > 100);
}

int test_memory(void)
{
    const struct CMUnitTest memory[] = {
        cmocka_unit_test(a_thread_needs_little_at_1080p),
        cmocka_unit_test(frames_allocate_nothing_but_their_history),
        cmocka_unit_test(each_allocation_can_fail),
        cmocka_unit_test(each_allocation_for_hdr_can_fail),
        cmocka_unit_test(each_allocation_of_the_other_metrics_can_fail),
        cmocka_unit_test(each_allocation_of_pairing_can_fail),
        cmocka_unit_test(stereo_takes_the_memory_that_it_states),
        cmocka_unit_test(each_allocation_of_stereo_can_fail),
        cmocka_unit_test(each_allocation_of_multiview_can_fail),
        cmocka_unit_test(each_allocation_of_lidar_can_fail),
        cmocka_unit_test(a_model_allocates_only_for_its_first_frame),
        cmocka_unit_test(each_allocation_of_the_rest_can_fail),
        cmocka_unit_test(each_allocation_of_compat_can_fail),
    };

    return cmocka_run_group_tests(memory, NULL, NULL);
}
