/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the unit tests share. Each file holds one group. */
#ifndef FOVEA_TESTS_UNIT_UNIT_H
#define FOVEA_TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/util.h"
#include "support/video.h"

/* cmocka's own comparison is in binary32. */
#define assert_near(got, expected, tolerance)                                                      \
    check_near(got, expected, tolerance, #got, __FILE__, __LINE__)
void check_near(double got, double expected, double tolerance, const char *what, const char *file,
                int line);

/* A list of them ends with a NULL series. */
typedef struct Expected {
    const char *series;
    double value;
} Expected;

void assert_contains(const char *text, const char *part);

/* Skips the test in a build that could not get the model. */
void need_model(const char *name);

/* Collects what the library logs. */
typedef struct Messages {
    int errors, warnings;
    char text[16384];
} Messages;

/* A FoveaLogCallback whose opaque is the Messages. */
void collect_message(void *opaque, FoveaLogLevel level, const char *message);

FoveaQualityParams logged_params(Messages *messages, int width, int height);

/* Opening must fail with this status and exactly one error, which holds `part`. */
void assert_refused(FoveaQualityParams params, int status, const char *part);

/* The tests run in a folder of their own, which is removed afterwards. */
void write_file(const char *path, const char *text);
/* Valid until the next call. */
const char *read_file(const char *path);

/* A model that scores 40 * exp(-0.01 * (motion2 - 9)^2) + 1, with these members added. */
void write_motion_model(const char *path, const char *more_members);

/* A model for HDR at 1080 lines, of ADM, motion and PSNR's chroma. It needs no built-in one. */
void write_hdr_model(const char *path);

/* Netflix's float models, which not every build can get, differ only in their features' names. */
void write_float_model(const char *path, const char *integer_model);

int test_alignment(void);
int test_calibration_files(void);
int test_clouds(void);
int test_compat(void);
int test_compat_misuse(void);
int test_diagnostics(void);
int test_equality(void);
int test_float_metrics(void);
int test_hdr(void);
int test_ictcp(void);
int test_infer(void);
int test_ladders(void);
int test_lidar(void);
int test_memory(void);
int test_metric_rules(void);
int test_metric_scores(void);
int test_models(void);
int test_multiview(void);
int test_pairing(void);
int test_queue(void);
int test_reals(void);
int test_reports(void);
int test_rigs(void);
int test_rows(void);
int test_scaler(void);
int test_scenes(void);
int test_scores(void);
int test_sgm(void);
int test_skipping(void);
int test_stereo(void);
int test_stereo_geometry(void);
int test_verdicts(void);
int test_xpsnr(void);

#endif
