#include "checks/sketch.h"

#include <math.h>
#include <string.h>

enum {
    STEP = 256,    /* an 8-bit step in a row */
    CELL_STEP = 4, /* and in a cell */
    ENERGY_STEP = STEP >> SKETCH_DROPPED_BITS,
    CHROMA_ROWS = 6,
};

/* Rounding alone leaves about this much between two copies of a picture. */
#define LEAST_ERROR 0.02

void fovea_sketcher_init(Sketcher *sketcher, int width, FoveaCpuLevel cpu, Arena *arena)
{
    sketcher->rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, cpu);
    sketcher->dsp = DSP_FOR_LEVEL(fovea_sketch_dsp, cpu);
    for (int i = 0; i < COUNT_OF(sketcher->rows); i++)
        sketcher->rows[i] = ARENA_NEW(arena, int16_t, width + ROW_SLACK);
}

/* The middle row of band i of `count`. */
static int middle_row(const Plane *plane, int i, int count)
{
    return (2 * i + 1) * plane->height / (2 * count);
}

/* A cell's two rows lie side by side, as the memory then gives the second for less. */
static uint64_t sketch_row(const Sketcher *s, const Plane *luma, int index, int16_t *cells,
                           const float *scales)
{
    const int y = middle_row(luma, index, SKETCH_ROWS);
    int32_t sums[SKETCH_COLUMNS];

    fovea_row_read(s->rows[0], s->rows_dsp, luma, MAX(y - 1, 0));
    fovea_row_read(s->rows[1], s->rows_dsp, luma, y);
    s->dsp->sum_cells(sums, s->rows[0], s->rows[1], luma->width);
    for (int i = 0; i < SKETCH_COLUMNS; i++)
        cells[i] = (int16_t)((float)sums[i] * scales[i]);
    for (int i = SKETCH_COLUMNS - 2; luma->width < SKETCH_COLUMNS && i >= 0; i--)
        if (scales[i] == 0) /* an empty cell lies within the next one's sample */
            cells[i] = cells[i + 1];
    return s->dsp->energy(s->rows[1], s->rows[1] + 1, luma->width - 1);
}

static double mean_color(const Sketcher *s, const FoveaPicture *picture)
{
    int16_t *gray = s->rows[1];
    double sum = 0;

    if (!has_chroma(picture->layout))
        return NAN;
    memset(gray, 0, picture->width * sizeof(*gray));
    for (int c = 1; c < PLANES; c++) {
        const Plane plane = picture_plane(picture, c);

        for (int i = 0; i < CHROMA_ROWS; i++) {
            fovea_row_read(s->rows[0], s->rows_dsp, &plane, middle_row(&plane, i, CHROMA_ROWS));
            sum += (double)s->dsp->energy(s->rows[0], gray, plane.width) / plane.width;
        }
    }
    return sum / (CHROMA_ROWS * ENERGY_STEP * ENERGY_STEP);
}

void fovea_sketch(Sketch *sketch, const Sketcher *s, const FoveaPicture *picture)
{
    const Plane luma = picture_plane(picture, picture->layout == FOVEA_LAYOUT_RGB);
    float scales[SKETCH_COLUMNS];
    uint64_t energy = 0;
    int total = 0;

    for (int i = 0; i < SKETCH_COLUMNS; i++) {
        const int samples = 2 * (sketch_edge(i + 1, luma.width) - sketch_edge(i, luma.width));
        /* A little high, so that equal samples give their value in a cell of any width. */
        scales[i] = samples ? 1.000001F * CELL_STEP / STEP / (float)samples : 0;
    }
    for (int i = 0; i < SKETCH_ROWS; i++)
        energy += sketch_row(s, &luma, i, sketch->cells + i * SKETCH_COLUMNS, scales);
    for (int i = 0; i < SKETCH_CELLS; i++)
        total += sketch->cells[i];
    const int16_t mean = (int16_t)lround((double)total / SKETCH_CELLS);
    for (int i = 0; i < SKETCH_CELLS; i++)
        sketch->cells[i] = (int16_t)(sketch->cells[i] - mean);

    sketch->mean = (double)total / (SKETCH_CELLS * CELL_STEP);
    sketch->variance = (double)s->dsp->dot(sketch->cells, sketch->cells, SKETCH_CELLS) /
                       (SKETCH_CELLS * CELL_STEP * CELL_STEP);
    sketch->detail = (double)energy / (SKETCH_ROWS * ENERGY_STEP * ENERGY_STEP) / luma.width;
    sketch->color = mean_color(s, picture);
}

int fovea_pictures_equal(const Sketcher *s, const FoveaPicture *a, const FoveaPicture *b)
{
    if (plane_count(a) != plane_count(b) || has_chroma(a->layout) != has_chroma(b->layout))
        return 0;
    for (int i = 0; i < plane_count(a); i++) {
        const Plane first = picture_plane(a, i), second = picture_plane(b, i);

        if (first.width != second.width || first.height != second.height)
            return 0;
        for (int y = 0; y < first.height; y++) {
            fovea_row_read(s->rows[0], s->rows_dsp, &first, y);
            fovea_row_read(s->rows[1], s->rows_dsp, &second, y);
            if (memcmp(s->rows[0], s->rows[1], first.width * sizeof(int16_t)) != 0)
                return 0;
        }
    }
    return 1;
}

Likeness fovea_sketch_compare(const SketchDsp *dsp, const Sketch *distorted,
                              const Sketch *reference)
{
    const double spreads = sqrt(distorted->variance * reference->variance);
    const double covariance = (double)dsp->dot(distorted->cells, reference->cells, SKETCH_CELLS) /
                              (SKETCH_CELLS * CELL_STEP * CELL_STEP);
    /* One flat picture is like any other. */
    const double correlation =
        spreads > 0 ? MIN(covariance / spreads, 1) : distorted->variance == reference->variance;

    return (Likeness){ (float)correlation,
                       logf((float)(2 * distorted->variance * (1 - correlation) + LEAST_ERROR)) };
}
