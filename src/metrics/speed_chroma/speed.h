/*
 * What SpEED's parts share: the options and the score (speed.c), the way from a plane to its coarse
 * band (speed_band.c), and the band's entropies (speed_dsp.h).
 */
#ifndef FOVEA_METRICS_SPEED_CHROMA_SPEED_H
#define FOVEA_METRICS_SPEED_CHROMA_SPEED_H

#include "image/reducer.h"
#include "metrics/speed_chroma/speed_dsp.h"

enum {
    SPEED_DECIMATION = 16
};

typedef struct SpeedFilters {
    double kernel_scale, prescale;
    int is_bilinear;
} SpeedFilters;

typedef struct SpeedAxis {
    int input_size;
    int size;     /* of the coarse plane */
    int cropped;  /* of the band: whole blocks */
    Taps *wide;   /* from the input to the coarse plane */
    Taps *narrow; /* the coarse plane's own blur */
} SpeedAxis;

/* Failure shows in the arena. */
void fovea_speed_plan_axis(SpeedAxis *axis, int input_size, const SpeedFilters *filters,
                           Arena *arena);

/* Completes a row of the coarse plane, which has been filtered down the columns. */
void fovea_speed_coarse_row(double *out, const float *row, const SpeedAxis *x);

/* The coarse plane less its blur, cropped. `scratch` holds a row of the coarse plane. */
void fovea_speed_band(double *band, const double *coarse, const SpeedAxis *x, const SpeedAxis *y,
                      double *scratch);

#endif
