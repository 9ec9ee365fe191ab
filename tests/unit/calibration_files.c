/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calibration files of raw rigs, and their lenses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/rig.h>

#include "base/geometry.h"
#include "depth/common/lens.h"
#include "unit.h"

static const FoveaPose identity = { .rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

static int read_rig(FoveaRig *rig, const char *paths, int width, int height, Messages *messages)
{
    *rig = (FoveaRig){ FOVEA_RIG_INIT };
    *messages = (Messages){ .errors = 0 };
    return fovea_rig_read(rig, &(FoveaRigParams){ FOVEA_RIG_PARAMS_INIT, paths, width, height,
                                                  .log = collect_message, .log_opaque = messages });
}

/* ---- A random pair, written in each form ---- */

typedef struct Pair {
    double k[2][9], d[2][8];
    int terms, is_fisheye;
    FoveaPose pose;   /* from the left camera to the right */
    FoveaPose common; /* from the left camera to a body, or to the rectified left camera */
} Pair;

static double random_real(uint32_t *seed, double limit)
{
    return limit * random_between(seed, -10000, 10000) / 10000;
}

static FoveaPose random_pose(uint32_t *seed, double degrees, double metres)
{
    double offsets[FOVEA_POSE_AXES];

    for (int i = 0; i < FOVEA_POSE_AXES; i++)
        offsets[i] = random_real(seed, i < 3 ? degrees : metres);
    return pose_offset(identity, offsets, 0);
}

static Pair random_pair(uint32_t seed, int kind)
{
    Pair p = { .terms = (const int[]){ 4, 5, 8, 4 }[kind], .is_fisheye = kind == 3 };

    for (int side = 0; side < 2; side++) {
        p.k[side][0] = 700 + random_real(&seed, 100);
        p.k[side][2] = 640 + random_real(&seed, 40);
        p.k[side][4] = 700 + random_real(&seed, 100);
        p.k[side][5] = 360 + random_real(&seed, 40);
        p.k[side][8] = 1;
        for (int i = 0; i < p.terms; i++)
            p.d[side][i] = random_real(&seed, i ? 0.01 : 0.2);
    }
    p.pose = random_pose(&seed, 8, 0.02);
    p.pose.translation[0] -= 0.1;
    p.common = random_pose(&seed, 60, 0.5);
    return p;
}

static FoveaLens lens_of(const Pair *p, int side)
{
    const double *d = p->d[side];

    if (p->is_fisheye)
        return (FoveaLens){ 1, .radial = { d[0], d[1], d[2], d[3] } };
    return (FoveaLens){ 0, { d[0], d[1], d[4], d[5], d[6], d[7] }, { d[2], d[3] } };
}

static void put_numbers(FILE *f, const void *numbers, int count, const char *separator)
{
    for (int i = 0; i < count; i++) {
        double number = 0;

        memcpy(&number, (const char *)numbers + i * sizeof(number), sizeof(number));
        fprintf(f, "%s%.17g", i ? separator : "", number);
    }
}

typedef enum Syntax {
    OPENCV_YAML,
    OPENCV_XML,
    PLAIN_YAML
} Syntax;

static void put_matrix(FILE *f, Syntax syntax, const char *key, const void *numbers, int rows,
                       int cols)
{
    if (syntax == OPENCV_XML) {
        fprintf(f, "<%s type_id=\"opencv-matrix\"><rows>%d</rows><cols>%d</cols><dt>d</dt><data>\n",
                key, rows, cols);
        put_numbers(f, numbers, rows * cols, "\r\n ");
        fprintf(f, "</data></%s>\n", key);
        return;
    }
    fprintf(f, "%s:%s\n   rows: %d\n   cols: %d\n   data: [ ", key,
            syntax == OPENCV_YAML ? " !!opencv-matrix" : "", rows, cols);
    put_numbers(f, numbers, rows * cols, ",\n       ");
    fputs(" ]\n", f);
}

static void put_transform(FILE *f, const char *key, FoveaPose pose)
{
    fprintf(f, "  %s:\n", key);
    for (int i = 0; i < 3; i++) {
        fputs("  - [", f);
        put_numbers(f, pose.rotation[i], 3, ", ");
        fprintf(f, ", %.17g]\n", pose.translation[i]);
    }
    fputs("  - [0.0, 0.0, 0.0, 1.0]\n", f);
}

static const char *model_of(const Pair *p)
{
    return p->is_fisheye ? "equidistant" : p->terms == 8 ? "rational_polynomial" : "plumb_bob";
}

static void write_opencv_yaml(FILE *const *f, const Pair *p)
{
    for (int side = 0; side < 2; side++) {
        fputs("%YAML:1.0\n---\n", f[side]);
        put_matrix(f[0], OPENCV_YAML, side ? "M2" : "M1", p->k[side], 3, 3);
        put_matrix(f[0], OPENCV_YAML, side ? "D2" : "D1", p->d[side], 1, p->terms);
    }
    put_matrix(f[1], OPENCV_YAML, "R", p->pose.rotation, 3, 3);
    put_matrix(f[1], OPENCV_YAML, "T", p->pose.translation, 3, 1);
    fprintf(f[1], "imageSize: [ 1280.0, 720. ]\nfisheye_model: %d\n", p->is_fisheye);
}

static void write_opencv_xml(FILE *const *f, const Pair *p)
{
    const double *t = p->pose.translation;

    fputs("\xef\xbb\xbf<?xml version=\"1.0\"?>\n<opencv_storage><!-- caf\xe9 -->\n", f[0]);
    for (int side = 0; side < 2; side++) {
        put_matrix(f[0], OPENCV_XML, side ? "cameraMatrixR" : "cameraMatrixL", p->k[side], 3, 3);
        put_matrix(f[0], OPENCV_XML, side ? "right_dist" : "left_dist", p->d[side], p->terms, 1);
    }
    put_matrix(f[0], OPENCV_XML, "R", p->pose.rotation, 3, 3);
    put_matrix(f[0], OPENCV_XML, "T", (const double[]){ 1e3 * t[0], 1e3 * t[1], 1e3 * t[2] }, 3, 1);
    fprintf(f[0],
            "<unit>mm</unit><size><_>1280</_><_>720</_></size>\n<distortion_model>\"%s\"</"
            "distortion_model></opencv_storage>\n",
            model_of(p));
}

/* The rectified cameras are parallel, and P holds the translation between them. */
static void write_ros(FILE *const *f, const Pair *p)
{
    FoveaPose turn = p->common;

    memset(turn.translation, 0, sizeof(turn.translation));
    for (int side = 0; side < 2; side++) {
        const FoveaPose to_left = side ? fovea_pose_inverse(&p->pose) : identity;
        const FoveaPose rectify = pose_after(&turn, &to_left);
        const double *c = rectify.translation;
        const double projection[] = { 650, 0,   600, -650 * c[0] - 600 * c[2],
                                      0,   650, 350, -650 * c[1] - 350 * c[2],
                                      0,   0,   1,   -c[2] };

        fprintf(f[side], "image_width: 1280\r\nimage_height: 720\r\ndistortion_model: %s\r\n",
                model_of(p));
        put_matrix(f[side], PLAIN_YAML, "camera_matrix", p->k[side], 3, 3);
        put_matrix(f[side], PLAIN_YAML, "distortion_coefficients", p->d[side], 1, p->terms);
        put_matrix(f[side], PLAIN_YAML, "rectification_matrix", rectify.rotation, 3, 3);
        put_matrix(f[side], PLAIN_YAML, "projection_matrix", projection, 3, 4);
    }
}

static void put_kalibr_camera(FILE *f, const Pair *p, int side, const char *coefficients,
                              const char *size)
{
    const double *k = p->k[side];

    fprintf(f, "  camera_model: pinhole\n  distortion_model: %s\n  resolution: %s\n  intrinsics: [",
            model_of(p), size);
    put_numbers(f, (const double[]){ k[0], k[4], k[2], k[5] }, 4, ", ");
    fprintf(f, "] #fu, fv, cu, cv\n  %s: [", coefficients);
    put_numbers(f, p->d[side], p->terms, ", ");
    fputs("]\n", f);
}

static void write_kalibr(FILE *const *f, const Pair *p)
{
    fputs("cam0:\n", f[0]);
    put_kalibr_camera(f[0], p, 0, "distortion_coeffs", "&id001 [1280, 720]");
    put_transform(f[0], "T_cam_imu", p->common);
    fputs("cam1:\n", f[0]);
    put_kalibr_camera(f[0], p, 1, "distortion_coeffs", "*id001");
    put_transform(f[0], "T_cn_cnm1", p->pose);
}

static void write_euroc(FILE *const *f, const Pair *p)
{
    for (int side = 0; side < 2; side++) {
        const FoveaPose to_left = side ? fovea_pose_inverse(&p->pose) : identity;

        put_kalibr_camera(f[side], p, side, "distortion_coefficients", "[1280, 720]");
        put_transform(f[side], "T_BS", pose_after(&p->common, &to_left));
    }
}

static void write_zed(FILE *const *f, const Pair *p)
{
    static const char *const names[2][8] = { { "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6" },
                                             { "k1", "k2", "k3", "k4" } };
    const double *t = p->pose.translation;
    double v[FOVEA_POSE_AXES];

    for (int side = 0; side < 2; side++) {
        const char *name = side ? "RIGHT" : "LEFT";
        const double *k = p->k[side];

        fprintf(f[0],
                "[%s_CAM_2K]\nfx=1\n\n[%s_CAM_HD] \r\nfx=%.17g\ncx=%.17g\nfy = %.17g\ncy=%.17g \n",
                name, name, k[0], k[2], k[4], k[5]);
        if (p->terms == 8)
            fprintf(f[0], "k1=0.5\n[%s_DISTO]\n", name);
        for (int i = 0; i < p->terms; i++)
            fprintf(f[0], "%s=%.17g\n", names[p->is_fisheye][i], p->d[side][i]);
    }
    pose_difference(v, &identity, &p->pose);
    fprintf(f[0],
            "[STEREO]\nBaseline=%.17g\nTY=%.17g\nTZ_HD=%.17g\nCV_2K=1\nRX_HD=%.17g\nCV_HD=%."
            "17g\nRZ_HD=%.17g",
            -1e3 * t[0], 1e3 * t[1], 1e3 * t[2], v[0] * DEGREE, v[1] * DEGREE, v[2] * DEGREE);
}

static void assert_pair(const FoveaRig *rig, const Pair *p)
{
    assert_int_equal(rig->camera_count, 2);
    assert_true(rig->has_poses && !rig->lacks_unit && !rig->is_rectified);
    for (int side = 0; side < 2; side++) {
        const FoveaCamera *c = &rig->cameras[side];
        const FoveaPose *pose = side ? &p->pose : &identity;
        const FoveaLens lens = lens_of(p, side);
        const double *k = p->k[side];

        assert_true(c->width == 1280 && c->height == 720);
        assert_true(c->fx == k[0] && c->cx == k[2] && c->fy == k[4] && c->cy == k[5]);
        assert_int_equal(rig->lenses[side].is_fisheye, lens.is_fisheye);
        assert_memory_equal(rig->lenses[side].radial, lens.radial, sizeof(lens.radial));
        assert_memory_equal(rig->lenses[side].tangential, lens.tangential, sizeof(lens.tangential));
        for (int i = 0; i < 9; i++) {
            assert_near(c->rotation[i / 3][i % 3], pose->rotation[i / 3][i % 3], 1e-12);
            assert_near(c->translation[i / 3], pose->translation[i / 3], 1e-12);
        }
    }
}

static void a_random_rig_is_the_same_in_every_form(void **unused)
{
    static const struct {
        void (*write)(FILE *const *files, const Pair *pair);
        const char *paths;
    } forms[] = { { write_opencv_yaml, "a|b" },
                  { write_opencv_yaml, "b|a" },
                  { write_opencv_xml, "a" },
                  { write_ros, "a|b" },
                  { write_kalibr, "a" },
                  { write_euroc, "a|b" },
                  { write_zed, "a" } };

    for (int round = 0; round < 40 * COUNT_OF(forms); round++) {
        const Pair pair = random_pair(round + 1, round / COUNT_OF(forms) % 4);
        FILE *const files[] = { fopen("a", "w"), fopen("b", "w") };
        Messages messages;
        FoveaRig rig;

        assert_true(files[0] && files[1]);
        forms[round % COUNT_OF(forms)].write(files, &pair);
        assert_int_equal(fclose(files[0]) | fclose(files[1]), 0);
        read_rig(&rig, forms[round % COUNT_OF(forms)].paths, 1280, 720, &messages);
        assert_string_equal(messages.text, "");
        assert_pair(&rig, &pair);
    }
}

/* ---- Single cases ---- */

#define K       "[500, 0, 320, 0, 500, 240, 0, 0, 1]\n"
#define MONO    "K: " K "D: [0, 0, 0, 0, 0]\n"
#define STEREO  "K1: " K "K2: " K "D1: []\nD2: []\n"
#define NO_TURN "R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n"
#define ROS(tx) MONO NO_TURN "P: [500, 0, 320, " #tx ", 0, 500, 240, 0, 0, 0, 1, 0]\n"
#define KALIBR  "{intrinsics: [500, 500, 320, 240], distortion_model: none"
#define ZED_EYE "_CAM_HD]\nfx=700\nfy=700\ncx=640\ncy=360\nk1=0\n"
#define ZED     "[STEREO]\nBaseline=120\nCV_HD=0\n[LEFT" ZED_EYE "[RIGHT" ZED_EYE

static FoveaRig rig_of(const char *first, const char *second)
{
    Messages messages;
    FoveaRig rig;

    write_file("a", first);
    write_file("b", second ? second : "");
    assert_int_equal(read_rig(&rig, second ? "a|b" : "a", 0, 0, &messages), FOVEA_OK);
    return rig;
}

static void a_rig_tells_what_its_files_lack(void **unused)
{
    assert_false(rig_of(STEREO, NULL).has_poses);
    assert_false(rig_of("{\n\t// OpenCV's comment\n\t\"D\": [], \"K\": " K "}", NULL).has_poses);
    assert_false(rig_of(ROS(0), ROS(0)).has_poses);
    assert_false(rig_of("cam0: " KALIBR "}\ncam1: " KALIBR "}", NULL).has_poses);
    assert_true(rig_of(STEREO NO_TURN "T: [-60, 0, 0]", NULL).lacks_unit);
    assert_false(rig_of(ROS(0), ROS(-2000)).lacks_unit);
    assert_near(rig_of(STEREO, "R: [0, 0, 0]\nT: [-6, 0, 0]\nunit: cm").cameras[1].translation[0],
                -0.06, 1e-15);
}

static void a_region_and_binning_change_the_camera(void **unused)
{
    const FoveaCamera c = rig_of(ROS(0) "width: 640\nheight: 480\nbinning_x: 2\nbinning_y: 4\nroi: "
                                        "{x_offset: 20, y_offset: 40, width: 400, height: 200}",
                                 NULL)
                              .cameras[0];

    assert_true(c.width == 200 && c.height == 50 && c.fx == 250 && c.fy == 125 && c.cx == 150 &&
                c.cy == 50);
}

static void assert_refused_rig(const char *paths, const char *part)
{
    Messages messages;
    FoveaRig rig;

    assert_true(read_rig(&rig, paths, 1280, 720, &messages) < 0);
    assert_contains(messages.text, part);
    assert_int_equal(messages.errors, 1);
    assert_int_equal(rig.camera_count, 0);
}

static void a_doubtful_rig_is_one_error(void **unused)
{
    static const char *const cases[][3] = {
        { "fits two lens models", "K: " K "D: [0.1, 0, 0, 0]" },
        { "no distortion coefficients", "K: " K "Dee: [0.1, 0, 0, 0, 0]" },
        { "thin prism", "K: " K "D: [0, 0, 0, 0, 0, 0, 0, 0, 0.1, 0, 0, 0]" },
        { "D has 6 numbers", "K: " K "D: [0, 0, 0, 0, 0, 0]" },
        { "more coefficients than", "K: " K "D: [0, 0, 0, 0, 1]\ndistortion_model: fisheye" },
        { "contradicts", MONO "distortion_model: radtan\nfisheye_model: 1" },
        { "model is 'fov'", MONO "distortion_model: fov" },
        { "xi is not part", MONO "xi: 1.2" },
        { "k1 is not part", MONO "k1: 0.2" },
        { "transposed", "K: [500, 0, 0, 0, 500, 0, 320, 240, 1]" },
        { "skew of 2", "K: [500, 2, 320, 0, 500, 240, 0, 0, 1]" },
        { "not calibrated", "K: [0, 0, 0, 0, 0, 0, 0, 0, 0]" },
        { "K has 10 numbers", "K: [500,5, 0, 320, 0, 500, 240, 0, 0, 1]" },
        { "'.nan', which is not a number", "K: [.nan]" },
        { "twice, and differ", MONO "camera_matrix: [1]" },
        { "not the second's", "K1: " K "D1: []" },
        { "R, but no T", STEREO NO_TURN },
        { "does not hold a rotation", STEREO "R: [1, 0, 0, 0, 1, 0, 0, 0, -1]\nT: [1, 0, 0]" },
        { "relate two cameras", MONO NO_TURN "T: [1, 0, 0]" },
        { "intrinsics.yml|extrinsics.yml", NO_TURN "T: [1, 0, 0]" },
        { "differs from the one in", STEREO NO_TURN "T: [1, 0, 0]", "T: [2, 0, 0]" },
        { "left camera's file first", ROS(-50), ROS(0) },
        { "nothing else to add", ROS(0), "" },
        { "not their camera matrix", MONO, "unit: m\nD: [0.1, 0, 0, 0, 0]" },
        { "has another format", MONO, ZED },
        { "only lidarcalib",
          "cam0: {camera_model: ds, intrinsics: [0, 0.5, 9, 9, 5, 5], distortion_model: none}" },
        { "model is 'eucm'", "cam0: {camera_model: eucm}" },
        { "cam2, but no cam1", "cam0: " KALIBR "}\ncam2: " KALIBR "}" },
        { "not camera", "sensor_type: imu" },
        { "for views of 672x376, but these are 1280x720", "[LEFT_CAM_VGA]" },
        { "s1 is not known", ZED "s1=0.1" },
        { "'0,5', which is not a number", ZED "k2=0,5" },
        { "fits neither a fisheye", ZED "k4=1\np1=0" },
        { "Indent with spaces", "K:\n\trows: 3" },
        { "merge keys", "a: &a {b: 1}\n<<: *a" },
        { "no complete anchor", "K: &a [*a]" },
        { "not valid XML", "<a><K>1 2" },
        { "not valid XML", "<a><K>&b;</K></a>" },
        { "DOCTYPE", "<!DOCTYPE a [<!ENTITY b SYSTEM \"b\">]><a><K>&b;</K></a>" },
        { "DOCTYPE", "<!DOCTYPE a SYSTEM \"b\"><a/>" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_file("a", cases[i][1]);
        write_file("b", cases[i][2] ? cases[i][2] : "");
        assert_refused_rig(cases[i][2] ? "a|b" : "a", cases[i][0]);
    }
}

static void a_rig_file_past_a_limit_is_refused(void **unused)
{
    static const struct {
        const char *message, *start, *piece;
        int count;
    } cases[] = {
        { "nested more than 32", "K: ", "[", 500000 },
        { "nested more than 32", "", "<a>", 300000 },
        { "more than 200000 values", "K: [", "0,", 200001 },
        { "more than 200000 values", "<a>", "<b/>", 200001 },
        { "more than 200000 values", "[LEFT_CAM_HD]\n", "a=\n", 200001 },
        { "more than 200000 values", "a: &a []\n", "a: &a [*a, *a, *a, *a]\n", 30 },
        { "more than 256 anchors", "", "a: &a 1\n", 257 },
        { "more than 2000 attributes", "<a", " b=''", 2001 },
        { "larger than 1 MiB", "", "# a\n", 300000 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FILE *file = fopen("a", "w");

        assert_non_null(file);
        fputs(cases[i].start, file);
        for (int n = 0; n < cases[i].count; n++)
            fputs(cases[i].piece, file);
        assert_int_equal(fclose(file), 0);
        assert_refused_rig("a", cases[i].message);
    }
    write_file("a", STEREO);
    assert_refused_rig("a|a|a|a|a|a|a|a|a", "at most 16 cameras");
    assert_refused_rig("a|a|a|a|a|a|a|a|a|a|a|a|a|a|a|a|a", "at most 16 files");
}

/* ---- Cameras and lenses ---- */

static void a_camera_is_scaled_or_refused(void **unused)
{
    const FoveaCamera known = { 640, 480, 500, 500, 319.5, .cy = 249.5 },
                      unknown = { 0, 0, 500, 500, 319.5, .cy = 249.5 };
    FoveaCamera c = known;

    assert_int_equal(fovea_camera_resize(&c, 640, 360, NULL, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_camera_resize(&c, 320, 240, NULL, NULL), FOVEA_OK);
    assert_true(c.width == 320 && c.fx == 250 && c.cx == 159.5 && c.cy == 124.5);
    c = unknown;
    assert_int_equal(fovea_camera_resize(&c, 320, 240, NULL, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_camera_resize(&c, 1280, 960, NULL, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_camera_resize(&c, 640, 480, NULL, NULL), FOVEA_OK);
    assert_true(c.height == 480 && c.fx == 500);
}

/* The expected pixels are from OpenCV 4.6's projectPoints() and fisheye::projectPoints(). */
static void lenses_project_as_opencv_does(void **unused)
{
    const FoveaCamera camera = { 640, 480, 500, 510, 320, .cy = 240 };
    const FoveaLens lenses[] = { { 0, { -0.3, 0.1, 0.02, 0.05, -0.01, 0.003 }, { 0.002, -0.001 } },
                                 { 1, .radial = { -0.03, 0.01, 0.002, -0.001 } } };
    const double expected[][2] = { { 574.9819416, 66.9658797 }, { 577.2907098, 65.0423174 } };

    for (int i = 0; i < COUNT_OF(lenses); i++) {
        double pixel[2];

        assert_true(fovea_lens_project(pixel, &camera, &lenses[i], fovea_lens_max_angle(&lenses[i]),
                                       (const double[]){ 1.2, -0.8, 2 }));
        assert_near(pixel[0], expected[i][0], 1e-6);
        assert_near(pixel[1], expected[i][1], 1e-6);
    }
    /* r - r^3 / 3 has its peak at r = 1. */
    assert_near(fovea_lens_max_angle(&(FoveaLens){ .radial = { -1.0 / 3 } }), M_PI / 4, 1e-3);
}

static void unprojecting_undoes_projecting(void **unused)
{
    const FoveaCamera camera = { 640, 480, 500, 510, 320, .cy = 240 };

    for (uint32_t round = 1, seed = 1; round <= 200; round++) {
        const Pair pair = random_pair(round, (int)round % 4);
        const FoveaLens lens = lens_of(&pair, 0);
        const double limit = fovea_lens_max_angle(&lens), around = random_real(&seed, M_PI);
        const double angle = random_real(&seed, MIN(0.8 * limit, lens.is_fisheye ? 1.8 : 0.9));
        const double point[] = { sin(angle) * cos(around), sin(angle) * sin(around), cos(angle) };
        double pixel[2], ray[3];

        assert_true(fovea_lens_project(pixel, &camera, &lens, limit, point));
        assert_true(fovea_lens_unproject(ray, &camera, &lens, limit, pixel));
        for (int i = 0; i < 3; i++)
            assert_near(ray[i], point[i], 1e-9);
    }
}

int test_calibration_files(void)
{
    const struct CMUnitTest files[] = {
        cmocka_unit_test(a_random_rig_is_the_same_in_every_form),
        cmocka_unit_test(a_rig_tells_what_its_files_lack),
        cmocka_unit_test(a_region_and_binning_change_the_camera),
        cmocka_unit_test(a_doubtful_rig_is_one_error),
        cmocka_unit_test(a_rig_file_past_a_limit_is_refused),
        cmocka_unit_test(a_camera_is_scaled_or_refused),
        cmocka_unit_test(lenses_project_as_opencv_does),
        cmocka_unit_test(unprojecting_undoes_projecting),
    };

    return cmocka_run_group_tests(files, NULL, NULL);
}
