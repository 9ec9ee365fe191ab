/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The doctor's tests of multi-view depth and LiDAR calibration, which agree apart from rounding. */
#ifndef FOVEA_CLI_DOCTOR_DEPTH_TESTS_H
#define FOVEA_CLI_DOCTOR_DEPTH_TESTS_H

#include <fovea/fovea.h>

enum {
    PHOTO_WIDTH = 32,
    PHOTO_HEIGHT = 20,
};

typedef struct DepthResult {
    float depths[PHOTO_HEIGHT * PHOTO_WIDTH];
    double lidar_pairs, lidar_mi;
} DepthResult;

/* Where a test runs. It reports a failure as an error to `log`. */
typedef struct TestTarget {
    FoveaCpuLevel cpu;
    const FoveaDevice *device;
    FoveaLogCallback log;
    void *log_opaque;
} TestTarget;

/* `expected` may be the same object as the result. */
void test_multiview(DepthResult *result, const DepthResult *expected, const TestTarget *target);
void test_lidar(DepthResult *result, const DepthResult *expected, const TestTarget *target);

#endif
