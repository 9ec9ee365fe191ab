/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares each vector kernel with its plain C. `checkasm --bench` times them. */
#ifndef FOVEA_TESTS_CHECKASM_TESTS_H
#define FOVEA_TESTS_CHECKASM_TESTS_H

#include <checkasm/checkasm.h>
#include <checkasm/test.h>
#include <checkasm/utils.h>

#include "image/floats.h"
#include "image/rows.h"
#include "support/video.h"

/* The level under test. */
FoveaCpuLevel tested_level(void);

int random_in(int minimum, int maximum);

/* Every width up to 70 is tried, and then larger ones that cross tiles. The last is for timing. */
enum {
    WIDTH_COUNT = 80,
    MAX_WIDTH = 1920
};
int test_width(int index, int minimum);

/* Fills RING_ROWS rows from the spec's video, with random bits past the margins. */
void fill_ring(RowRing *ring, Arena *arena, const VideoSpec *spec, int frame);

/* A row of up to MAX_WIDTH floats, with room on both sides for what kernels touch. */
typedef struct TestRow {
    _Alignas(FOVEA_ALIGNMENT) float before[FLOAT_MARGIN];
    float at[MAX_WIDTH + FLOAT_SLACK];
} TestRow;

void fill_floats(float *values, size_t count, float minimum, float maximum);
void fill_rows(TestRow *rows, int count, float minimum, float maximum);

/* Compares bit for bit, and reports a mismatch against the current kernel. */
void compare_floats(const float *expected, const float *got, int count);
void compare_rows_of_floats(const TestRow *expected, const TestRow *got, int rows, int count);

/* Returns a synthetic video of this width, with a random bit depth up to `deepest`. */
VideoSpec random_video(int width, int deepest);

void check_adm(void);
void check_cambi(void);
void check_ciede2000(void);
void check_float_adm(void);
void check_float_vif(void);
void check_floats(void);
void check_ictcp(void);
void check_infer(void);
void check_lidar(void);
void check_motion(void);
void check_multiview(void);
void check_psnr(void);
void check_psnr_hvs(void);
void check_resampler(void);
void check_rows(void);
void check_scaler(void);
void check_sgm(void);
void check_signature(void);
void check_speed(void);
void check_ssim(void);
void check_ssimulacra2(void);
void check_stereo(void);
void check_thumbnail(void);
void check_vif(void);
void check_xpsnr(void);

#endif
