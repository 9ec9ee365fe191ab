/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libFuzzer targets for each parser. FUZZ_TARGET names one, and run.py gives it its seeds. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <fovea/fovea.h>
#include <libavfilter/fovea/common/sei.h>
#include <libavfilter/fovea/hooks/mpo.h>

#include "cli/common/commands.h"
#include "depth/common/lens.h"
#include "metrics/vmaf/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int errors;

static void count_error(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    errors += level == FOVEA_LOG_ERROR && *message;
}

/* A failure must log exactly one error, and a success none. */
static void check(int status)
{
    if (errors != (status < 0))
        abort();
    errors = 0;
}

static const char *save(const char *path, const char *data, size_t size)
{
    FILE *file = fopen(path, "wb");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        abort();
    return path;
}

/* Splits the input at lines of four dashes, and saves the pieces to these files. */
static void save_pieces(const char *const *paths, const char *data, size_t size)
{
    static const char separator[] = "\n----\n";

    for (const char *end = data + size; *paths; paths++) {
        const char *cut = memmem(data, end - data, separator, strlen(separator));

        save(*paths, data, (cut ? cut : end) - data);
        data = cut ? cut + strlen(separator) : end;
    }
}

/* ---- The targets. Their data is zero-terminated. ---- */

static void fuzz_svm(const char *data, size_t size)
{
    const Log log = { count_error, NULL };
    Arena arena = { .blocks = NULL };
    ModelRegression regression = { 0 };

    check(fovea_model_parse_libsvm(&regression, data, 1 + (int)(size % 8),
                                   &(ModelReader){ "svm", &arena, &log }));
    fovea_arena_free(&arena);
}

static void fuzz_model(const char *data, size_t size)
{
    const Log log = { count_error, NULL };
    Arena arena = { .blocks = NULL };
    Model model = { .name = NULL };

    check(fovea_model_parse_json(&model, data, size, &(ModelReader){ "model", &arena, &log }));
    fovea_arena_free(&arena);
}

static void fuzz_gate(const char *data, size_t size)
{
    static const char *const series[] = { "vmaf", "a.b", NULL };
    const double values[] = { (double)size, 1 };
    const FoveaVerdict *verdict = NULL;
    FoveaLedger *ledger = NULL;

    check(fovea_ledger_open(&ledger, &(FoveaLedgerParams){ FOVEA_LEDGER_PARAMS_INIT, series,
                                                           .gate = data, .log = count_error }));
    if (ledger) {
        check(fovea_ledger_add(ledger, 0, 0, values));
        check(fovea_ledger_verdict(ledger, &verdict));
    }
    fovea_ledger_close(&ledger);
}

static void fuzz_sei(const char *data, size_t size)
{
    AVFrame *frame = av_frame_alloc();
    const AVFrameSideData *message =
        frame ? av_frame_new_side_data(frame, AV_FRAME_DATA_SEI_UNREGISTERED, size) : NULL;

    if (!message)
        abort();
    memcpy(message->data, data, size);
    if (ff_fovea_sei_to_metadata(frame, message) < 0 && frame->metadata)
        abort();
    ff_fovea_sei_remove(frame, "lavfi.quality.");
    av_frame_free(&frame);
}

/* A calibration that parses is also used, on a small frame. */
static void fuzz_calibration(const char *data, size_t size)
{
    FoveaLidarCalibration calibration = { FOVEA_LIDAR_CALIBRATION_INIT, .kitti_camera = 2 };
    FoveaStereoRig rig = { .struct_size = sizeof(rig) };
    float points[][3] = { { 5, 0, 0 }, { 0, 0, 5 }, { -9e5F, 1e-30F, 3 } };
    const float depths[4 * 4] = { 5 };
    const FoveaLidarScore *score = NULL;
    FoveaLidar *lidar = NULL;

    check(fovea_stereo_read_rig(&rig, save("calib", data, size), count_error, NULL));
    check(fovea_lidar_read_calibration(&calibration, "calib", count_error, NULL));
    calibration.width = calibration.height = 4;
    check(fovea_lidar_open(&lidar, &(FoveaLidarParams){ FOVEA_LIDAR_PARAMS_INIT, &calibration,
                                                        .threads = 1, .log = count_error }));
    if (lidar) {
        check(fovea_lidar_set_frame(lidar, 0, depths, sizeof(float[4]),
                                    &(FoveaCloud){ points, COUNT_OF(points) }));
        check(fovea_lidar_score(lidar, (const int[]){ 0 }, 1, NULL, &score));
    }
    fovea_lidar_close(&lidar);
}

/* The format is detected from the content. A rig that parses also has its lenses used. */
static void fuzz_rig(const char *data, size_t size)
{
    const char *paths = memmem(data, size, "\n----\n", 6) ? "first|second" : "first";
    FoveaLidarCalibration calibration = { FOVEA_LIDAR_CALIBRATION_INIT };
    FoveaRig rig = { FOVEA_RIG_INIT };

    save_pieces((const char *const[]){ "first", "second", NULL }, data, size);
    check(fovea_rig_read(&rig,
                         &(FoveaRigParams){ FOVEA_RIG_PARAMS_INIT, paths, .log = count_error }));
    check(fovea_lidar_read_calibration(&calibration, paths, count_error, NULL));
    for (int i = 0; i < rig.camera_count; i++) {
        double ray[3];

        check(fovea_camera_resize(&rig.cameras[i], 64, 48, count_error, NULL));
        fovea_lens_unproject(ray, &rig.cameras[i], &rig.lenses[i],
                             fovea_lens_max_angle(&rig.lenses[i]), (const double[]){ 0, 0 });
    }
}

/* The format is detected from the content. */
static void fuzz_cloud(const char *data, size_t size)
{
    FoveaCloud cloud;

    check(fovea_cloud_read(&cloud, save("scan.bin", data, size), count_error, NULL));
    fovea_cloud_free(&cloud);
}

/* A scene that parses is also planned. */
static void open_scene(const char *path)
{
    FoveaMultiview *multiview = NULL;
    FoveaScene *scene = NULL;

    check(fovea_scene_open(&scene, path, count_error, NULL));
    if (scene)
        check(fovea_multiview_open(
            &multiview, &(FoveaMultiviewParams){ FOVEA_MULTIVIEW_PARAMS_INIT, .scene = scene,
                                                 .threads = 1, .log = count_error }));
    fovea_multiview_close(&multiview);
    fovea_scene_close(&scene);
}

static void fuzz_colmap(const char *data, size_t size)
{
    static const char *const text[] = { "text/cameras.txt", "text/images.txt", "text/points3D.txt",
                                        NULL };
    static const char *const binary[] = { "binary/cameras.bin", "binary/images.bin",
                                          "binary/points3D.bin", NULL };
    const char *folder = *data == '#' ? "text" : "binary";

    mkdir(folder, 0777);
    save_pieces(*data == '#' ? text : binary, data, size);
    open_scene(folder);
}

static void fuzz_sfm(const char *data, size_t size)
{
    open_scene(save("scene.sfm", data, size));
}

static void fuzz_nerfstudio(const char *data, size_t size)
{
    save_pieces((const char *const[]){ "transforms.json", "sparse_pc.ply", NULL }, data, size);
    open_scene("transforms.json");
}

static void fuzz_segments(const char *data, size_t size)
{
    char *words[] = { "merge",
                      "--json=/dev/null",
                      "--junit=/dev/null",
                      "--report=/dev/null",
                      "first.json",
                      "second.json",
                      NULL };

    save_pieces((const char *const *)words + 4, data, size);
    optind = 0;
    merge_main(COUNT_OF(words) - 1, words);
}

static void fuzz_mpo(const char *data, size_t size)
{
    const JpegBytes file = { (const uint8_t *)data, size };
    JpegBytes views[2];

    for (int i = 0; i < 2 && mpo_find_views(views, file) > 0; i++)
        if (views[i].data < file.data || views[i].data + views[i].size > file.data + size)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(const char *data, size_t size);
    } targets[] = {
        { "svm", fuzz_svm },
        { "model", fuzz_model },
        { "gate", fuzz_gate },
        { "sei", fuzz_sei },
        { "calibration", fuzz_calibration },
        { "rig_yaml", fuzz_rig },
        { "rig_xml", fuzz_rig },
        { "rig_zed", fuzz_rig },
        { "mpo", fuzz_mpo },
        { "pcd", fuzz_cloud },
        { "ply", fuzz_cloud },
        { "colmap", fuzz_colmap },
        { "sfm", fuzz_sfm },
        { "nerfstudio", fuzz_nerfstudio },
        { "segments", fuzz_segments },
    };
    const char *name = getenv("FUZZ_TARGET");
    char *copy = calloc(size + 1, 1);
    int target = 0;

    while (name && target < COUNT_OF(targets) && strcmp(name, targets[target].name) != 0)
        target++;
    if (!copy || !name || target == COUNT_OF(targets))
        abort();
    targets[target].run(memcpy(copy, data, size), size);
    free(copy);
    return 0;
}
