/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stereo calibration files, with synthetic numbers. */
#include <math.h>

#include "unit.h"

#define GRAY_PAIR                                                                                  \
    "P0: 700 0 600 0 0 700 180 0 0 0 1 0\nP1: 7.0e+02 0 600 -3.5e+02 0 700 180 0 0 0 1 0\n"
#define COLOR_PAIR                                                                                 \
    "P2: 700 0 600 42 0 700 180 0.1 0 0 1 0\nP3: 700 0 603 -336 0 700 180 2 0 0 1 0\n"
#define CAMERA "cam0=[1000 0 300.5; 0 1000 250; 0 0 1]"

static int read_text(FoveaStereoRig *rig, const char *text, int camera, Messages *messages)
{
    *rig = (FoveaStereoRig){ FOVEA_STEREO_RIG_INIT, .first_camera = camera };
    *messages = (Messages){ .errors = 0 };
    write_file("calib.txt", text);
    return fovea_stereo_read_rig(rig, "calib.txt", collect_message, messages);
}

static void files_are_read_as_they_are_saved(void **unused)
{
    static const struct {
        const char *text;
        int camera;
        double focal, baseline, doffs;
        int width;
    } cases[] = {
        { GRAY_PAIR COLOR_PAIR "Tr: 1 2 3\n", 0, 700, 0.5, 0, 0 },
        { GRAY_PAIR COLOR_PAIR "\n\n", 2, 700, 0.54, 3, 0 },
        { GRAY_PAIR, 2, 700, 0.5, 0, 0 },
        { "calib_time: 09-Jan-2012 13:57:47\r\nS_rect_02: 1.2e+03 3.7e+02\r\n"
          "P_rect_02: 700 0 600 42 0 700 180 0 0 0 1 0\r\n\r\nP_rect_03:\t700 0 600 -336 0 700 180 "
          "0 0 0 1 0 ",
          2, 700, 0.54, 0, 1200 },
        { CAMERA "\ndoffs=20\nbaseline=193\nwidth=640\nheight=480\nndisp=64\n", 0, 1000, 0.193, 20,
          640 },
        { "\xef\xbb\xbf" CAMERA
          "\r\r  baseline = 193 # mm\rcam1=[1000, 0, 310.5; 0, 1000, 250; 0, 0, 1]",
          0, 1000, 0.193, 10, 0 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaStereoRig rig;
        Messages messages;

        assert_int_equal(read_text(&rig, cases[i].text, cases[i].camera, &messages), FOVEA_OK);
        assert_near(rig.focal, cases[i].focal, 0);
        assert_near(rig.baseline, cases[i].baseline, 1e-12);
        assert_near(rig.doffs, cases[i].doffs, 0);
        assert_int_equal(rig.width, cases[i].width);
    }
}

static void a_broken_file_is_one_error(void **unused)
{
    static const char *const cases[][2] = {
        { "", "KITTI's P2 or P_rect_02, nor Middlebury's cam0" },
        { "P2: 700 0 600 42 0 700 180 0 0 0 1 0\n", "it has no P3" },
        { "P2: 700 0 600 42 0 700 180 0 0 0 1 0\nP3: 700 0 6", "P3 has 3 numbers, not 12" },
        { "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nP3: 700 0 600 9 0 700 180 0 0 0 1 0",
          "must be positive" },
        { "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nP3: 750 0 600 -9 0 700 180 0 0 0 1 0",
          "not rectified" },
        { CAMERA "\ndoffs=20\n", "it has no baseline" },
        { CAMERA "\ndoffs=20\nbaseline=193,5\n", "'193,5', which is not a number" },
        { CAMERA "\ndoffs=nan\nbaseline=193\n", "'nan', which is not a number" },
        { CAMERA "\ndoffs=20\nbaseline=193\nbaseline=80\n", "baseline appears twice" },
        { CAMERA "\ndoffs=20\nbaseline=193\nwidth=0\nheight=9\n", "picture size is out of range" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaStereoRig rig;
        Messages messages;

        assert_int_equal(read_text(&rig, cases[i][0], 2, &messages), FOVEA_ERROR_INVALID);
        assert_contains(messages.text, cases[i][1]);
        assert_contains(messages.text, "calib.txt");
        assert_int_equal(messages.errors, 1);
    }
}

static void depth_ends_at_infinity(void **unused)
{
    const FoveaStereoRig rig = { .focal = 1000, .baseline = 0.2, .doffs = 10 };

    assert_near(fovea_stereo_depth(&rig, 40), 4, 1e-12);
    assert_true(isnan(fovea_stereo_depth(&rig, -10)) && isnan(fovea_stereo_depth(&rig, -11)));
}

int test_rigs(void)
{
    const struct CMUnitTest rigs[] = {
        cmocka_unit_test(files_are_read_as_they_are_saved),
        cmocka_unit_test(a_broken_file_is_one_error),
        cmocka_unit_test(depth_ends_at_infinity),
    };

    return cmocka_run_group_tests(rigs, NULL, NULL);
}
