/* Compares each vector kernel with its plain C. `checkasm --bench` times them. */
#ifndef FOVEA_TESTS_CHECKASM_TESTS_H
#define FOVEA_TESTS_CHECKASM_TESTS_H

#include <checkasm/checkasm.h>
#include <checkasm/test.h>
#include <checkasm/utils.h>

#include "image/rows.h"
#include "support/video.h"

/* The level under test. */
FoveaCpuLevel tested_level(void);

int random_in(int least, int most);

/* Every width up to 70 is tried, and then larger ones that cross tiles. The last is for timing. */
enum {
    WIDTH_COUNT = 80,
    MAX_WIDTH = 1920
};
int test_width(int index, int least);

/* RING_ROWS rows of the spec's video. Past the margins they hold random bits. */
void fill_ring(RowRing *ring, Arena *arena, const VideoSpec *spec, int frame);

void check_adm(void);
void check_motion(void);
void check_rows(void);
void check_vif(void);

#endif
