/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shared by SSIMULACRA 2's plan and score (ssimulacra2.c), the conversion to linear light
 * (ssimulacra2_color.c) and the row processing (ssimulacra2_rows.c).
 */
#ifndef FOVEA_METRICS_SSIMULACRA2_SSIMULACRA2_H
#define FOVEA_METRICS_SSIMULACRA2_SSIMULACRA2_H

#include "metrics/metric.h"
#include "metrics/ssimulacra2/ssimulacra2_dsp.h"

enum {
    SSIMULACRA_SCALES = 6
};

/* The values of the option `transfer`. */
typedef enum CurveChoice {
    CURVE_AUTO,
    CURVE_SRGB,
    CURVE_BT1886,
} CurveChoice;

typedef struct SsimulacraPlan {
    CurveChoice curve;
    int scale_count;
    const double *weights[SSIMULACRA_SCALES][PLANES]; /* MAP_SUMS each */
} SsimulacraPlan;

/* The sums of one rendition. */
typedef struct SsimulacraSums {
    double maps[SSIMULACRA_SCALES][PLANES][MAP_SUMS];
} SsimulacraSums;

/* Fails for unsupported colour tags. `role` names the picture in the error message. */
int fovea_light_conversion(LightConversion *conversion, const FoveaPicture *picture,
                           CurveChoice curve, const char *role, const Log *log);

void *fovea_ssimulacra2_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_ssimulacra2_measure(void *worker, const FrameRows *frame, int begin, int end,
                               void *sums);

/* Turns a channel's MAP_SUMS weights into MAPS weights that give the values of a damage map. */
void fovea_ssimulacra2_map_weights(float *map_weights, const double *weights);
void fovea_ssimulacra2_add_map_layers(FoveaMap *map, const MetricSetup *setup);

#endif
