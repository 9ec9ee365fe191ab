/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/float_vif/float_vif_dsp.h"
#include "tests.h"

static void fill_tile(BlurTile *tile, float minimum, float maximum)
{
    for (int y = 0; y < BLUR_ROWS; y++)
        fill_floats(tile->rows[y], TILE_STRIDE, minimum, maximum);
}

void check_float_vif(void)
{
    static BlurMoments m;
    static BlurTile expected[INFO_KINDS], got[INFO_KINDS];
    const FloatVifDsp *dsp = DSP_FOR_LEVEL(fovea_float_vif_dsp, tested_level());
    checkasm_declare(void, BlurTile *, const BlurMoments *, int, const VifChannel *);

    if (!checkasm_check_func(dsp->information, "information"))
        return;
    for (int count = 1; count <= BLUR_COLUMNS; count += 3) {
        const VifChannel channel = { (float)random_in(1, 50) / 10, count % 2 ? 100 : 1 };
        /* Variances and covariances fall on both sides of 0, and of the noise. */
        const float mean = (float)(1 << count % 8);

        fill_tile(&m.x, -mean, mean);
        fill_tile(&m.y, -mean, mean);
        fill_tile(&m.xx, 0, 2 * mean * mean);
        fill_tile(&m.yy, 0, 2 * mean * mean);
        fill_tile(&m.xy, -mean * mean, 2 * mean * mean);
        checkasm_call_ref(expected, &m, count, &channel);
        checkasm_call_new(got, &m, count, &channel);
        for (int k = 0; k < INFO_KINDS; k++)
            for (int y = 0; y < BLUR_ROWS; y++)
                compare_floats(expected[k].rows[y], got[k].rows[y], count);
    }
    checkasm_bench_new(got, &m, BLUR_COLUMNS, &(VifChannel){ 2, 100 });
    checkasm_report("information");
}
