/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "depth/lidar/lidar_dsp.h"
#include "tests.h"

enum {
    BLOCKS = 8,
    CAPACITY = (BLOCKS + 1) * LIDAR_BLOCK
};

typedef struct Buffers {
    int32_t pixels[CAPACITY], bins[CAPACITY];
    float ranges[CAPACITY];
} Buffers;

static void check_model(int model)
{
    static const int indices[] = { 0, 2, 3, 4, 5, 6, 7 };
    static const LidarPose pose = { { 0.02F, -1, 0, 0.1F, 0, 0.03F, -1, 0.2F, 1, 0.02F, 0,
                                      -0.3F } };
    static PointBlock blocks[BLOCKS];
    static Buffers expected, got;
    const Projections first = { expected.pixels, expected.bins, expected.ranges },
                      second = { got.pixels, got.bins, got.ranges };
    LidarView view = { { 300, 310, 400, 300, 0.4F, 0.6F, -0.1F, 0.02F, 0.003F, -0.004F, 0.7F, 0.01F,
                         0.05F },
                       model,
                       801,
                       603,
                       .low = 0.02F };
    checkasm_declare(int, const Projections *, const LidarView *, const LidarPose *,
                     const PointBlock *, const int *, int, int);

    if (!checkasm_check_func(DSP_FOR_LEVEL(fovea_lidar_dsp, tested_level())->project,
                             "lidar_project_%d", model))
        return;
    for (int left_out = LIDAR_BLOCK - 1; left_out >= 0; left_out--) {
        const int points = BLOCKS * LIDAR_BLOCK - left_out;

        view.is_classic = left_out % 2;
        view.scale = view.is_classic ? 1.5F : 270;
        for (PointBlock *b = blocks; b < blocks + BLOCKS; b++) {
            fill_floats(b->x, LIDAR_BLOCK, -10, 60);
            fill_floats(b->y, LIDAR_BLOCK, -30, 30);
            fill_floats(b->z, LIDAR_BLOCK, -20, 20);
        }
        const int count =
            checkasm_call_ref(&first, &view, &pose, blocks, indices, COUNT_OF(indices), points);
        const int got_count =
            checkasm_call_new(&second, &view, &pose, blocks, indices, COUNT_OF(indices), points);

        if (count < LIDAR_BLOCK || got_count != count ||
            memcmp(expected.pixels, got.pixels, count * sizeof(int32_t)) != 0 ||
            memcmp(expected.bins, got.bins, count * sizeof(int32_t)) != 0)
            checkasm_fail_func("%d points", points);
        compare_floats(expected.ranges, got.ranges, count);
    }
    checkasm_bench_new(&second, &view, &pose, blocks, indices, COUNT_OF(indices),
                       BLOCKS * LIDAR_BLOCK);
}

void check_lidar(void)
{
    for (int model = LENS_PINHOLE; model <= LENS_RATIONAL; model++)
        check_model(model);
    checkasm_report("project");
}
