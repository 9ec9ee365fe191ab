/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scene files, with synthetic numbers. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "unit.h"

#define CAMERAS "1 PINHOLE 640 480 500 510 320 240\n"
#define IMAGES                                                                                     \
    "7 0.5 0.5 0.5 0.5 1 2 3 1 b/z.jpg\n10 20 4 30 40 -1\n3 1 0 0 0 0 0 0 1 my photo.jpg\n\n"
#define POINTS "4 1 2 3 9 9 9 0.5 7 0 3 0\n"

static int open_colmap(FoveaScene **scene, const char *cameras, const char *images,
                       const char *points, Messages *messages)
{
    *messages = (Messages){ .errors = 0 };
    mkdir("model", 0777);
    write_file("model/cameras.txt", cameras);
    write_file("model/images.txt", images);
    write_file("model/points3D.txt", points);
    return fovea_scene_open(scene, "model", collect_message, messages);
}

static void a_text_model_is_read_as_it_is_saved(void **unused)
{
    static const char *const images[] = {
        IMAGES,
        "\xef\xbb\xbf# two\r\n\r\n7\t0.5 0.5 0.5 0.5 1 2 3 1 b\\z.jpg \r\n10 20 4 \r\n\r\n3 1 0 0 "
        "0 0 0 0 1 my photo.jpg",
    };

    for (int i = 0; i < COUNT_OF(images); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_int_equal(open_colmap(&scene, CAMERAS, images[i], POINTS, &messages), FOVEA_OK);
        const FoveaSceneView *view = fovea_scene_view(scene, 1);

        assert_string_equal(fovea_scene_view(scene, 0)->name, "my photo.jpg");
        assert_string_equal(view->name, "b/z.jpg");
        assert_true(view->id == 7 && view->camera.fy == 510 && view->camera.cx == 319.5 &&
                    view->camera.translation[2] == 3);
        assert_true(view->camera.rotation[1][0] == 1 &&
                    view->camera.rotation[0][2] == 1); /* x goes to y */
        assert_true(view->point_count == 1 && fovea_scene_point(scene, 0)->views[0] == 1);
        assert_int_equal(fovea_scene_find(scene, "/elsewhere/z.jpg"), 1);
        assert_int_equal(fovea_scene_find(scene, "b/zz.jpg"), FOVEA_NO_VIEW);
        fovea_scene_close(&scene);
    }
}

static void folders_distinguish_equal_file_names(void **unused)
{
    FoveaScene *scene = NULL;
    Messages messages;

    assert_int_equal(open_colmap(&scene, CAMERAS,
                                 "1 1 0 0 0 0 0 0 1 cam1/a.jpg\n\n2 1 0 0 0 0 0 0 1 cam0/a.jpg\n\n",
                                 "", &messages),
                     FOVEA_OK);
    assert_int_equal(fovea_scene_find(scene, "images/cam1/a.jpg"), 1);
    assert_int_equal(fovea_scene_find(scene, "a.jpg"), FOVEA_SEVERAL_VIEWS);
    fovea_scene_close(&scene);
}

static void colmaps_lenses_become_opencvs(void **unused)
{
    static const struct {
        const char *text;
        FoveaLens lens;
    } cases[] = {
        { "1 SIMPLE_PINHOLE 640 480 500 320 240", { .is_fisheye = 0 } },
        { "1 RADIAL 640 480 500 320 240 1 2", { .radial = { 1, 2 } } },
        { "1 OPENCV 640 480 500 500 320 240 1 2 3 4", { 0, { 1, 2 }, { 3, 4 } } },
        { "1 FULL_OPENCV 640 480 500 500 320 240 1 2 3 4 5 6 7 8",
          { 0, { 1, 2, 5, 6, 7, 8 }, { 3, 4 } } },
        { "1 OPENCV_FISHEYE 640 480 500 500 320 240 1 2 3 4", { 1, .radial = { 1, 2, 3, 4 } } },
        { "1 SIMPLE_RADIAL_FISHEYE 640 480 500 320 240 1", { 1, .radial = { 1 } } },
        { "1 SIMPLE_FISHEYE 640 480 500 320 240", { .is_fisheye = 1 } },
        { "1 FISHEYE 640 480 400 500 320 240", { .is_fisheye = 1 } },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_int_equal(open_colmap(&scene, cases[i].text, IMAGES, POINTS, &messages), FOVEA_OK);
        const FoveaSceneView *view = fovea_scene_view(scene, 0);

        assert_true(view->lens.is_fisheye == cases[i].lens.is_fisheye && view->camera.fy == 500 &&
                    view->camera.cy == 239.5);
        assert_memory_equal(view->lens.radial, cases[i].lens.radial, sizeof(view->lens.radial));
        assert_memory_equal(view->lens.tangential, cases[i].lens.tangential,
                            sizeof(view->lens.tangential));
        fovea_scene_close(&scene);
    }
}

static void a_broken_model_is_one_error_with_its_place(void **unused)
{
    static const char *const cases[][4] = {
        { "# one\n1 PINHOLE 640 480 500 510 320", IMAGES, POINTS,
          "cameras.txt', line 2: the file is cut off" },
        { "1 PINHOLE 640 480 500 510 320 240 9\n", IMAGES, POINTS,
          "line 1: '9' is one value too many" },
        { "1 PINHOLE 640 480 500,5 510 320 240\n", IMAGES, POINTS,
          "line 1: '500,5' is not a number" },
        { "1 PINHOLE 640 480 0 510 320 240\n", IMAGES, POINTS, "focal length must be positive" },
        { "1 PINHOLE 99999999999 480 5 5 3 2\n", IMAGES, POINTS,
          "width and height must be from 1 to 16384" },
        { CAMERAS CAMERAS, IMAGES, POINTS, "camera 1 is defined twice" },
        { "1 FOV 640 480 500 510 320 240 1\n", IMAGES, POINTS, "camera model FOV" },
        { "1 DOME 640 480\n", IMAGES, POINTS, "camera model DOME" },
        { CAMERAS, "", POINTS, "images.txt': it has no views" },
        { CAMERAS, "7 1 0 0 0 0 0 0 2 a.jpg\n\n", "",
          "images.txt', line 1: the cameras file has no camera 2" },
        { CAMERAS, "7 0 0 0 0 0 0 0 1 a.jpg\n\n", "", "not a unit quaternion" },
        { CAMERAS, "7 1 0 0 0 0 nan 0 1 a.jpg\n\n", "", "not finite" },
        { CAMERAS, "7 1 0 0 0 0 0 0 1 a.jpg\n1 2\n", "", "line 2: a value is missing" },
        { CAMERAS, "7 1 0 0 0 0 0 0 1 a.jpg\n\n1.5 2 3\n", "",
          "The blank line after the previous image" },
        { CAMERAS, IMAGES "7 1 0 0 0 0 0 0 1 c.jpg\n\n", POINTS, "two views have the id 7" },
        { CAMERAS, IMAGES, POINTS "5 1 2 3 9 9 9 0.5 8 0\n",
          "points3D.txt', line 2: the images file has no image 8" },
        { CAMERAS, IMAGES "8 1 0 0 0 0 0 0 1 c.jpg\n1 1 5 1 1 6\n", POINTS, "seems cut off" },
        { CAMERAS, IMAGES, "", "points3D.txt', line 1: the file seems cut off" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_true(open_colmap(&scene, cases[i][0], cases[i][1], cases[i][2], &messages) < 0 &&
                    !scene);
        assert_contains(messages.text, cases[i][3]);
        assert_int_equal(messages.errors, 1);
    }
}

/* Single quotes in the text become double quotes in the file. */
static int open_json(FoveaScene **scene, char *text, Messages *messages)
{
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    *messages = (Messages){ .errors = 0 };
    write_file("scene.sfm", text);
    return fovea_scene_open(scene, "scene.sfm", collect_message, messages);
}

static int open_sfm(FoveaScene **scene, const char *version, const char *intrinsics,
                    Messages *messages)
{
    char text[1024];

    snprintf(
        text, sizeof(text),
        "{'version':[%s],'views':[{'viewId':'5','poseId':'6','intrinsicId':'7','path':'C:\\/"
        "a.jpg','width':'400','height':'200'},"
        "{'viewId':'8','poseId':'9','intrinsicId':'7','path':'b.jpg','width':'400','height':'200'}]"
        ","
        "'intrinsics':[{'intrinsicId':'7','width':'400','height':'200','sensorWidth':'40',%s}],"
        "'poses':[{'poseId':'6','pose':{'transform':{'rotation':['0','1','0','0','0','1','1','0','"
        "0'],'center':['1','2','3']}}},{'poseId':'9','pose':{'rotationOnly':'true','transform':{'"
        "rotation':[1,0,0,0,1,0,0,0,1],'center':[0,0,0]}}}],'structure':''}",
        version, intrinsics);
    return open_json(scene, text, messages);
}

#define PINHOLE "'type':'pinhole','principalPoint':['10','-5'],"

static void each_version_of_sfm_gives_the_same_camera(void **unused)
{
    static const char *const cases[][2] = {
        { "'1','2','0'", "'type':'radial3','distortionParams':['0','0','0'],'pxFocalLength':['100',"
                         "'200'],'principalPoint':['210','95']" },
        { "'1','2','1'", PINHOLE "'pxFocalLength':['100','200']" },
        { "'1','2','4'", PINHOLE "'focalLength':'10','pixelRatio':'0.5'" },
        { "'1','2','10'", PINHOLE "'distortionType':'none','focalLength':'10','pixelRatio':'2'" },
        { "1,2,11", PINHOLE "'distortionType':'none','focalLength':20,'pixelRatio':2" },
        { "1,2,14", PINHOLE "'distortionType':'none','focalLength':20,'pixelRatio':2" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_int_equal(open_sfm(&scene, cases[i][0], cases[i][1], &messages), FOVEA_OK);
        const FoveaCamera *c = &fovea_scene_view(scene, 0)->camera;

        assert_true(c->fx == 100 && c->fy == 200 && c->cx == 210 && c->cy == 95);
        assert_true(c->rotation[1][0] == 1 && c->translation[1] == -1 &&
                    !fovea_scene_view(scene, 1)->has_pose);
        fovea_scene_close(&scene);
    }
}

static void a_broken_sfm_is_one_error_with_its_place(void **unused)
{
    static const char *const cases[][3] = {
        { "'1','2','15'", "'a':1", "has version 1.2.15" },
        { "", "'a':1", "it has no version" },
        { "'1','2','4'", "'a", "scene.sfm', line 1, column " },
        { "'1','2','4'", PINHOLE "'focalLength':'1,5'",
          "intrinsics[0].focalLength: it is missing, or not a number" },
        { "'1','2','4'", "'type':'radial3','distortionParams':['1']",
          "intrinsics[0].distortionParams" },
        { "'1','2','4'", "'type':'fisheye1'", "the lens model 'fisheye1'" },
        { "'1','2','8'", "'type':'equidistant','distortionType':'none'",
          "the camera type 'equidistant'" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_true(open_sfm(&scene, cases[i][0], cases[i][1], &messages) < 0);
        assert_contains(messages.text, cases[i][2]);
        assert_int_equal(messages.errors, 1);
    }
}

#define SIZE   "'w':400,'h':200.0,"
#define CAMERA SIZE "'fl_x':100,'fl_y':200,'cx':210.5,'cy':95.5,"
#define MATRIX "'transform_matrix':[[1,0,0,1],[0,0,-1,2],[0,1,0,3],[0,0,0,1]]"

static int open_nerfstudio(FoveaScene **scene, const char *top, const char *frame,
                           Messages *messages)
{
    char text[1024];

    snprintf(text, sizeof(text), "{%s'frames':[{'file_path':'./images/a.png',%s}]}", top, frame);
    return open_json(scene, text, messages);
}

static void each_form_of_transforms_gives_the_same_camera(void **unused)
{
    static const char *const cases[][2] = {
        { CAMERA "'k1':1,'k3':3,'p2':5,'k4':0,'camera_model':'OPENCV',", MATRIX },
        { "", CAMERA "'distortion_params':[1,0,3,0,0,5]," MATRIX },
        { "'fl_x':7,'k1':9,'k3':3,'p2':5,'is_fisheye':false,'rolling_shutter':[0,0,0],",
          CAMERA "'k1':1,'mask_path':null," MATRIX },
        { SIZE "'camera_angle_x':2.214297435588181,'camera_angle_y':0.9272952180016122,'cx':210.5,'"
               "cy':95.5,'k1':1,'k3':3,'p2':5,",
          "'transform_matrix':[[1,0,0,1],[0,0,-1,2],[0,1,0,3]]" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_int_equal(open_nerfstudio(&scene, cases[i][0], cases[i][1], &messages), FOVEA_OK);
        const FoveaSceneView *view = fovea_scene_view(scene, 0);
        const FoveaCamera *c = &view->camera;

        assert_string_equal(view->name, "images/a.png");
        assert_near(c->fx, 100, 1e-9);
        assert_near(c->fy, 200, 1e-9);
        assert_true(c->cx == 210 && c->cy == 95 && !view->mask_path && !view->lens.is_fisheye);
        assert_true(view->lens.radial[0] == 1 && view->lens.radial[2] == 3 &&
                    view->lens.tangential[1] == 5);
        /* The camera looks along y, with z up. */
        assert_true(c->rotation[2][1] == 1 && c->rotation[1][2] == -1 && c->translation[1] == 3);
        assert_int_equal(fovea_scene_resize_view(scene, 0, 200, 200), FOVEA_ERROR_INVALID);
        assert_int_equal(fovea_scene_resize_view(scene, 0, 200, 100), FOVEA_OK);
        assert_true(c->cx == 104.75 && c->width == 200);
        fovea_scene_close(&scene);
    }
}

static void a_key_of_transforms_is_used_or_refused(void **unused)
{
    static const char *const cases[][3] = {
        { CAMERA "'camera_model':'EQUIRECTANGULAR',", MATRIX, "camera model 'EQUIRECTANGULAR'" },
        { CAMERA "'k4':0.1,", MATRIX, "a perspective lens with 'k4'" },
        { CAMERA "'camera_model':'OPENCV_FISHEYE','p1':1,", MATRIX, "a fisheye lens with 'p1'" },
        { CAMERA "'is_fisheye':true,", "'p2':1," MATRIX, "a fisheye lens with 'p2'" },
        { CAMERA "'rolling_shutter':[0,0,1],", MATRIX, "the key 'rolling_shutter'" },
        { CAMERA "'fisheye_crop_radius':90,", MATRIX, "the key 'fisheye_crop_radius'" },
        { CAMERA "'k1':1,'distortion_params':[2,0,0,0,0,0],", MATRIX, "k1: it contradicts" },
        { CAMERA "'k1':'0,1',", MATRIX, "frames[0].k1: it is missing, or not a number" },
        { CAMERA "'w':300,", MATRIX, "duplicate object key" },
        { CAMERA "'ply_file_path':'none.ply',", MATRIX, "remove ply_file_path" },
        { SIZE, MATRIX, "frames[0].fl_x: it is missing" },
        { CAMERA, "'a':1", "three or four rows" },
        { CAMERA, "'transform_matrix':[[2,0,0,0],[0,2,0,0],[0,0,2,0]]", "not a rotation" },
        { CAMERA, "'transform_matrix':[[1,0,0,0],[0,1,0,0],[0,0,1,0],[1,2,3,1]]", "transposed" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaScene *scene = NULL;
        Messages messages;

        assert_true(open_nerfstudio(&scene, cases[i][0], cases[i][1], &messages) < 0);
        assert_contains(messages.text, cases[i][2]);
        assert_int_equal(messages.errors, 1);
    }
}

static void a_rounded_rotation_does_not_move_a_distant_camera(void **unused)
{
    FoveaScene *scene = NULL;
    Messages messages;

    assert_int_equal(
        open_nerfstudio(&scene, CAMERA,
                        "'transform_matrix':[[0.866,-0.5,0,5e5],[0.5,0.866,0,5e6],[0,0,1,0]]",
                        &messages),
        FOVEA_OK);
    const FoveaCamera *c = &fovea_scene_view(scene, 0)->camera;

    assert_near(-c->rotation[0][1] * c->translation[0] - c->rotation[1][1] * c->translation[1], 5e6,
                1e-6);
    fovea_scene_close(&scene);
}

int test_scenes(void)
{
    const struct CMUnitTest scenes[] = {
        cmocka_unit_test(a_text_model_is_read_as_it_is_saved),
        cmocka_unit_test(folders_distinguish_equal_file_names),
        cmocka_unit_test(colmaps_lenses_become_opencvs),
        cmocka_unit_test(a_broken_model_is_one_error_with_its_place),
        cmocka_unit_test(each_version_of_sfm_gives_the_same_camera),
        cmocka_unit_test(a_broken_sfm_is_one_error_with_its_place),
        cmocka_unit_test(each_form_of_transforms_gives_the_same_camera),
        cmocka_unit_test(a_key_of_transforms_is_used_or_refused),
        cmocka_unit_test(a_rounded_rotation_does_not_move_a_distant_camera),
    };

    return cmocka_run_group_tests(scenes, NULL, NULL);
}
