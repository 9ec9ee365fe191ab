/*
 * What SpEED's parts share: the options and the score (speed.c), the way from a plane to its coarse
 * band (speed_band.c), and the band's entropies (speed_entropy.c).
 */
#ifndef FOVEA_METRICS_SPEED_CHROMA_SPEED_H
#define FOVEA_METRICS_SPEED_CHROMA_SPEED_H

#include "image/reducer.h"

enum {
    SPEED_DECIMATION = 16,
    SPEED_SIDE = 5, /* of a patch, and of a block */
    SPEED_AREA = SPEED_SIDE * SPEED_SIDE,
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

typedef struct SpeedBlock {
    double scale; /* its energy, relative to that of the band's patches */
    double entropy;
} SpeedBlock;

/*
 * Fills in the blocks in raster order, or returns 0 if the patches' covariance is singular.
 * `scratch` holds a row of the band.
 */
int fovea_speed_entropies(SpeedBlock *blocks, const double *band, int width, int height,
                          double noise, double *scratch);

/* The entropy of a block whose components all have this variance. */
double fovea_speed_entropy_of(double variance);

#endif
