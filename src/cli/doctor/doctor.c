/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea doctor`: lists what this machine can score on, and checks each against plain C. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/fovea.h>

#include "base/gpu_tolerance.h"
#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"
#include "cli/doctor/depth_tests.h"
#include "cli/doctor/runtime_tests.h"
#include "cli/synthetic/room.h"

static const char usage[] =
    "Usage: fovea doctor\n"
    "\n"
    "Lists the CPU levels and the GPUs. On each, it scores a built-in picture with every metric,\n"
    "matches a stereo pair with every preset, solves a multi-view scene and scores a LiDAR scan.\n"
    "It also tests the execution providers of ONNX Runtime, and shows which ones were chosen.\n"
    "The exit status is 1 if one of them fails, or differs from plain C beyond its tolerance.\n";

enum {
    SIDE = 336, /* the smallest size at which every metric has something to measure */
    FRAMES = 2,
    MAX_SERIES = 64,
    TRIALS = 4,
    VIEW_WIDTH = 160,
    VIEW_HEIGHT = 48,
    PRESETS = FOVEA_PRESET_ACCURATE + 1,
    EXIT_FAULTY = 1,
};

#define ALL_METRICS                                                                                \
    "vif+adm+motion+psnr+ssim+ms_ssim+psnr_hvs+ciede2000+cambi+ssimulacra2+speed_chroma"

/*
 * Together, these run every variant of the metrics' kernels. A second rendition is the same picture
 * again, and reuses the reference's terms.
 */
static const struct {
    int depth, frames, renditions;
    const char *metrics, *options;
} trials[TRIALS] = {
    { 8, FRAMES, 1, ALL_METRICS, "vif.vif_enhn_gain_limit=1.1|adm.adm_enhn_gain_limit=1.1" },
    { 10, 1, 1, ALL_METRICS, "ssim.scale=2" },
    { 8, 1, 2, "vif+adm", NULL },
    { 10, 1, 2, "vif", NULL },
};

/* 4:2:0, with 8-bit or 16-bit samples according to the depth. */
typedef struct Image {
    uint16_t planes[3][SIDE * SIDE];
} Image;

typedef struct StereoResult {
    uint16_t map[VIEW_HEIGHT][VIEW_WIDTH];
    double valid, vertical_offset;
} StereoResult;

typedef struct TestResult {
    StereoResult stereo[PRESETS];
    DepthResult depth;
    double values[TRIALS][FRAMES][MAX_SERIES];
    char fault[512]; /* the first error */
} TestResult;

/* ---- The picture ---- */

static int noise(unsigned seed)
{
    seed = (seed ^ seed >> 13) * 0x5bd1e995U;
    seed = (seed ^ seed >> 15) * 0x5bd1e995U;
    return (int)(seed >> 24) - 128;
}

/* Returns a 10-bit sample: a dark, banded ramp on the left, and grainy blocks on the right. */
static int sample_at(int plane, int x, int y, int is_distorted)
{
    const unsigned place = (plane * SIDE + y) * 2 * SIDE + x;
    const int blocks = 512 + 2 * noise(place / SIDE / 22 * SIDE + x / 13);

    if (plane == 0 && x < SIDE / 3)
        return (100 + (x + y) / 16) & (is_distorted ? ~3 : ~0);
    return is_distorted ? blocks * 9 / 8 - 64 + noise(place) / 4 + noise(~place) / 8
                        : blocks + noise(place) / 3;
}

static FoveaPicture draw(Image *image, int depth, int frame, int is_distorted)
{
    FoveaPicture picture = { FOVEA_PICTURE_INIT,
                             .width = SIDE,
                             .height = SIDE,
                             .depth = depth,
                             .layout = FOVEA_LAYOUT_PLANAR,
                             .log2_chroma_width = 1,
                             .log2_chroma_height = 1 };

    for (int plane = 0; plane < COUNT_OF(image->planes); plane++) {
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int value = sample_at(plane, i % SIDE + 3 * frame, i / SIDE, is_distorted);

            if (depth == 8)
                ((uint8_t *)image->planes[plane])[i] = (uint8_t)(value >> 2);
            else
                image->planes[plane][i] = (uint16_t)value;
        }
        picture.data[plane] = image->planes[plane];
        picture.stride[plane] = depth == 8 ? SIDE : 2 * SIDE;
    }
    return picture;
}

/* Draws a 10-bit gray ramp that looks the same at any size. */
static FoveaPicture draw_ramp(Image *image, int side)
{
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            image->planes[0][y * side + x] =
                (uint16_t)lround(100 + (500 * (x + 0.5) + 300 * (y + 0.5)) / side);
    return (FoveaPicture){
        FOVEA_PICTURE_INIT,        .width = side,         .height = side, .depth = 10,
        .data = { image->planes }, .stride = { 2 * side }
    };
}

/* ---- Scoring it ---- */

static void keep_error(void *opaque, FoveaLogLevel level, const char *message)
{
    TestResult *result = opaque;

    if (level == FOVEA_LOG_ERROR && !*result->fault)
        snprintf(result->fault, sizeof(result->fault), "%s", message);
}

static void take_scores(TestResult *result, const TestResult *expected, int trial,
                        const FoveaQualityInfo *info, const FoveaQualityScores *scores)
{
    for (int i = 0; i < info->renditions * MIN(info->series_count, MAX_SERIES); i++) {
        const int s = i / info->renditions;
        const double value = result->values[trial][scores->frame][s] =
            scores->values[i % info->renditions][s];
        const double wanted = expected->values[trial][scores->frame][s];

        if (!*result->fault &&
            !(fabs(value - wanted) <= (info->device ? gpu_tolerance(info->series[s]) : 0)))
            snprintf(result->fault, sizeof(result->fault),
                     "%s is %.9g at %d bits, and plain C gives %.9g. Do not trust its scores",
                     info->series[s], value, info->depth, wanted);
    }
}

/* `expected` may be the same object as the result. */
static void run_trial(TestResult *result, const TestResult *expected, int trial, FoveaCpuLevel cpu,
                      const FoveaDevice *device)
{
    static Image images[FRAMES][2];
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = SIDE,
        .height = SIDE,
        .depth = trials[trial].depth,
        .layout = FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
        .metrics = trials[trial].metrics,
        .metric_options = trials[trial].options,
        .renditions = trials[trial].renditions,
        .threads = 1,
        .cpu = cpu,
        .device = device,
        .log = keep_error,
        .log_opaque = result,
    };
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;
    int status = fovea_quality_open(&quality, &params);

    for (int f = 0; f < trials[trial].frames && status >= 0; f++) {
        const FoveaPicture pictures[] = { draw(&images[f][0], params.depth, f, 0),
                                          draw(&images[f][1], params.depth, f, 1) };
        const FoveaPicture *distorted[] = { &pictures[1], &pictures[1] };

        status = fovea_quality_push(quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                                   .reference = pictures,
                                                                   .distorted = distorted });
        if (f == trials[trial].frames - 1)
            fovea_quality_finish(quality);
        while (status == FOVEA_OK && (status = fovea_quality_pull(quality, &scores)) == FOVEA_OK)
            take_scores(result, expected, trial, fovea_quality_info(quality), scores);
    }
    fovea_quality_close(&quality);
}

/*
 * The CPU back end does not scale, so this compares with a known answer: a scaled ramp differs from
 * the original only by rounding.
 */
static void test_scaling_and_checks(TestResult *result, const FoveaDevice *device)
{
    static Image images[2];
    const double min_psnr = 60, max_change = 0.01;
    const FoveaPicture pictures[] = { draw_ramp(&images[0], SIDE),
                                      draw_ramp(&images[1], SIDE * 2 / 3) },
                       *small = &pictures[1];
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT, .width = SIDE,    .height = SIDE,   .depth = 10,
        .metrics = "psnr",         .with_checks = 1, .device = device, .log = keep_error,
        .log_opaque = result
    };
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;

    if (fovea_quality_open(&quality, &params) < 0)
        return;
    fovea_quality_push(quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                      .reference = pictures, .distorted = &small });
    fovea_quality_finish(quality);
    if (fovea_quality_pull(quality, &scores) == FOVEA_OK) {
        const FoveaFindings *found = fovea_quality_findings(quality, 0);

        if (scores->values[0][0] < min_psnr)
            keep_error(result, FOVEA_LOG_ERROR, "it scales a picture wrongly");
        if (found->flat || !(fabs(found->contrast - 1) < max_change))
            keep_error(result, FOVEA_LOG_ERROR, "its checks misread a picture");
    }
    fovea_quality_close(&quality);
}

static void match_pair(TestResult *result, const TestResult *expected, FoveaPreset preset,
                       FoveaCpuLevel cpu, const FoveaDevice *device)
{
    static uint8_t pair[VIEW_HEIGHT][2 * VIEW_WIDTH];
    /* On a GPU, a search of more than 128 has kernels of its own. */
    const int disparities = preset == FOVEA_PRESET_FAST ? 140 : 40;
    const FoveaStereoParams params = { FOVEA_STEREO_PARAMS_INIT,
                                       .width = VIEW_WIDTH,
                                       .height = VIEW_HEIGHT,
                                       .packing = FOVEA_PACKING_LEFT_RIGHT,
                                       .disparities = disparities,
                                       .preset = preset,
                                       .threads = 1,
                                       .cpu = cpu,
                                       .device = device,
                                       .log = keep_error,
                                       .log_opaque = result };
    const FoveaPicture picture = { FOVEA_PICTURE_INIT,    .width = 2 * VIEW_WIDTH,
                                   .height = VIEW_HEIGHT, .depth = 8,
                                   .data = { pair },      .stride = { sizeof(*pair) } };
    const StereoResult *wanted = &expected->stereo[preset];
    StereoResult *got = &result->stereo[preset];
    const FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT, .scale = 256, .data = got->map,
                                         .stride = sizeof(*got->map) };
    const FoveaStereoMeasures *measures = NULL;
    FoveaStereo *stereo = NULL;

    for (int i = 0; i < VIEW_HEIGHT * 2 * VIEW_WIDTH; i++) {
        const int y = i / (2 * VIEW_WIDTH), x = i % (2 * VIEW_WIDTH);
        const SceneCamera camera = { VIEW_WIDTH, VIEW_HEIGHT,
                                     .position = {
                                         x < VIEW_WIDTH ? 0 : scene_baseline(VIEW_WIDTH, 24) } };

        pair[y][x] = scene_point(&camera, x % VIEW_WIDTH, y).gray;
    }
    if (fovea_stereo_open(&stereo, &params) >= 0 &&
        fovea_stereo_match(stereo, &picture, NULL, &measures) >= 0 &&
        fovea_stereo_draw(stereo, &drawing) >= 0) {
        got->valid = measures->valid;
        got->vertical_offset = measures->vertical_offset;
        if (memcmp(got->map, wanted->map, sizeof(got->map)) != 0 || got->valid != wanted->valid ||
            got->vertical_offset != wanted->vertical_offset)
            keep_error(result, FOVEA_LOG_ERROR,
                       "its stereo disparities differ from plain C's. Do not trust its depths");
    }
    fovea_stereo_close(&stereo);
}

/* Completes the printed line, and returns whether a test failed. */
static int self_test(TestResult *result, const TestResult *expected, FoveaCpuLevel cpu,
                     const FoveaDevice *device)
{
    const TestTarget target = { cpu, device, keep_error, result };

    fflush(stdout); /* a driver may take long, or crash */
    for (int trial = 0; trial < TRIALS && !*result->fault; trial++)
        run_trial(result, expected, trial, cpu, device);
    for (int preset = 0; preset < PRESETS && !*result->fault; preset++)
        match_pair(result, expected, preset, cpu, device);
    if (!*result->fault)
        test_multiview(&result->depth, &expected->depth, &target);
    if (!*result->fault)
        test_lidar(&result->depth, &expected->depth, &target);
    if (device && !*result->fault)
        test_scaling_and_checks(result, device);
    if (*result->fault)
        printf("FAILED: %s\n", result->fault);
    else
        puts(result == expected ? "the reference" : "passed");
    return !!*result->fault;
}

static int test_backend(FoveaBackend backend, const TestResult *expected)
{
    FoveaDevice device = { FOVEA_DEVICE_INIT, .backend = backend };
    FoveaDeviceInfo info;
    int failed = 0;

    for (; fovea_device_describe(backend, device.index, &info) == FOVEA_OK; device.index++) {
        printf("%-7s device %d, %s: ", fovea_backend_name(backend), device.index, info.name);
        if (*info.fault)
            printf("cannot be used: %s\n", info.fault);
        else
            failed |= self_test(&(TestResult){ .fault = "" }, expected, FOVEA_CPU_AUTO, &device);
    }
    if (!device.index)
        printf("%-7s no device: %s\n", fovea_backend_name(backend), info.fault);
    return failed;
}

int doctor_main(int argc, char **argv)
{
    const int status = options_parse(argc, argv, &(const Option){ .name = NULL }, usage);
    TestResult expected = { .fault = "" };
    int failed = 0;

    if (status)
        return status;
    if (optind < argc)
        return cli_fail("unexpected argument '%s'; see 'fovea doctor --help'", argv[optind]);
    fovea_runtime_info(); /* before a GPU driver starts its threads */
    printf("fovea %s (%s)\nmodels ", fovea_version(), fovea_commit);
    for (int i = 0; fovea_builtin_model(i); i++)
        printf(" %s", fovea_builtin_model(i));
    puts(fovea_builtin_model(0) ? "" : " none");
    for (FoveaCpuLevel level = FOVEA_CPU_C; fovea_cpu_name(level); level++) {
        if (!fovea_cpu_supported(level))
            continue;
        printf("%-7s %s: ", "cpu", fovea_cpu_name(level));
        failed |= self_test(level == FOVEA_CPU_C ? &expected : &(TestResult){ .fault = "" },
                            &expected, level, NULL);
    }
    for (FoveaBackend backend = FOVEA_BACKEND_CUDA; fovea_backend_name(backend); backend++)
        failed |= test_backend(backend, &expected);
    failed |= test_runtime();
    return failed ? EXIT_FAULTY : 0;
}
