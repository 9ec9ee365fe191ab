/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * SSIMULACRA 2.1 (Sneyers): three error maps in an opponent colour space at six scales, weighted to
 * fit opinion scores. This file plans the work and turns the maps' sums into a score.
 */
#include "metrics/ssimulacra2/ssimulacra2.h"

#include <math.h>

enum {
    MIN_SIDE = 8 /* of a scale that is halved again */
};

static const char *const curve_names[] = {
    [CURVE_AUTO] = "auto", [CURVE_SRGB] = "srgb", [CURVE_BT1886] = "bt1886", NULL
};

static const MetricOption options[] = { KEYWORD_OPTION("transfer", NULL, curve_names) };

static const MetricOutput outputs[] = { { .name = "ssimulacra2" } };

/* The authors' fit: for each channel, a line for each scale. */
// clang-format off
static const double weights[PLANES * SSIMULACRA_SCALES][MAP_SUMS] = {
    /* X */
    { 0, 0.0007376606707, 0, 0, 0.0007793481683, 0 },
    { 0, 0.000437115573, 0, 1.104172643, 0.0006628483413, 0.0001523163278 },
    { 0, 0.001640643746, 0, 1.842245552, 11.4411726, 0 },
    { 0.0007989109436, 0.0001768164381, 0, 1.878759498, 10.94906991, 0 },
    { 0.0007289346992, 0.9677937081, 0, 0.0001400342429, 0.9981766978, 0.0003194975593 },
    { 0.0004550992114, 0, 0, 0.001364876616, 0, 0 },
    /* Y */
    { 0, 0, 0, 7.466890328, 0, 17.44583398 },
    { 0.0006235601634, 0, 0, 6.683678146, 0.0003772440798, 1.027889938 },
    { 225.205153, 0, 0, 19.21323819, 0.001140152459, 0.001237755636 },
    { 176.393176, 0, 0, 24.43301, 0.2852080261, 0.0004485436924 },
    { 0, 0, 0, 34.77906344, 44.83562533, 0 },
    { 0, 0, 0, 0, 0, 0 },
    /* B */
    { 0, 0.0008680556573, 0, 0, 0, 0 },
    { 0, 0.0005313191874, 0, 0.0001653381416, 0, 0 },
    { 0, 0, 0, 0.0004179171803, 0.001729082823, 0 },
    { 0.002082700585, 0, 0, 8.826982765, 23.19243344, 0 },
    { 95.10804988, 0.9863978034, 0.9834382792, 0.001228640505, 171.2667256, 0.9807858872 },
    { 0, 0, 0, 0.0005130064589, 0, 0.0001085405786 },
};
// clang-format on

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    SsimulacraPlan *p = setup->plan = ARENA_NEW(arena, SsimulacraPlan, 1);
    const int side = MIN(setup->width, setup->height);

    if (!p)
        return FAIL_MEMORY(log);
    if (setup->variant_count > 1)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "ssimulacra2 takes one transfer curve at a time");
    p->curve = (CurveChoice)setup->variants[0].options[0];
    p->scale_count = 1;
    while (p->scale_count < SSIMULACRA_SCALES && ceil_shift(side, p->scale_count - 1) >= MIN_SIDE)
        p->scale_count++;
    /*
     * With fewer scales, the reference tool still takes consecutive rows of the table, whichever
     * scale they were fitted for.
     */
    for (int s = 0; s < p->scale_count; s++)
        for (int c = 0; c < PLANES; c++)
            p->weights[s][c] = weights[c * p->scale_count + s];
    setup->sums_size = setup->renditions * sizeof(SsimulacraSums);
    return FOVEA_OK;
}

static int accept(const MetricSetup *setup, const FoveaPicture *picture, const char *role,
                  const Log *log)
{
    const SsimulacraPlan *p = setup->plan;
    LightConversion conversion;

    return fovea_light_conversion(&conversion, picture, p->curve, role, log);
}

static double to_score(double weighted_error)
{
    const double x = 0.9562382616834844 * weighted_error;
    const double bent =
        x * (2.326765642916932 + x * (-0.020884521182843837 + x * 6.248496625763138e-5));

    return 100 - 10 * pow(bent, 0.6276336467831387);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const SsimulacraPlan *p = setup->plan;
    const SsimulacraSums *own = (const SsimulacraSums *)sums[0] + rendition;
    double error = 0;

    (void)variant;
    for (int s = 0; s < p->scale_count; s++) {
        const double area = (double)ceil_shift(setup->width, s) * ceil_shift(setup->height, s);

        for (int c = 0; c < PLANES; c++) {
            for (int i = 0; i < MAP_SUMS; i++) {
                const double mean = own->maps[s][c][i] / area;
                error += p->weights[s][c][i] * (i < MAPS ? mean : sqrt(sqrt(mean)));
            }
        }
    }
    *out = to_score(error);
}

const Metric fovea_metric_ssimulacra2 = {
    .name = "ssimulacra2",
    .reads = FOVEA_READS_COLOR,
    .min_side = MIN_SIDE,
    .has_map = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .accept = accept,
    .new_worker = fovea_ssimulacra2_new_worker,
    .measure = fovea_ssimulacra2_measure,
    .score = score,
};
