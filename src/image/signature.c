#include "image/signature.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP = 256,    /* an 8-bit step in a row */
    CELL_STEP = 4, /* and in a cell */
    ENERGY_STEP = STEP >> SKETCH_DROPPED_BITS,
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

/* A cell's two rows lie side by side, as the memory then gives the second for less. */
static void sum_luma(SketchSums *sums, const Sketcher *s, const Plane *luma)
{
    for (int i = 0; i < SKETCH_ROWS; i++) {
        const int y = sketch_row(i, SKETCH_ROWS, luma->height);

        fovea_row_read(s->rows[0], s->rows_dsp, luma, MAX(y - 1, 0));
        fovea_row_read(s->rows[1], s->rows_dsp, luma, y);
        s->dsp->sum_cells(sums->cells + i * SKETCH_COLUMNS, s->rows[0], s->rows[1], luma->width);
        sums->detail += s->dsp->energy(s->rows[1], s->rows[1] + 1, luma->width - 1);
        for (int cell = 0; cell < SKETCH_COLUMNS; cell++) {
            const int16_t *at = s->rows[1] + sketch_step_position(i, cell, luma->width);

            sums->steps[i * SKETCH_COLUMNS + cell] =
                (at[luma->width > 1] >> SKETCH_DROPPED_BITS) - (*at >> SKETCH_DROPPED_BITS);
        }
    }
}

static void sum_chroma(SketchSums *sums, int *cells, const Sketcher *s, const Plane *plane)
{
    int16_t *gray = s->rows[1];

    memset(gray, 0, plane->width * sizeof(*gray));
    for (int i = 0; i < SKETCH_CHROMA_ROWS; i++) {
        fovea_row_read(s->rows[0], s->rows_dsp, plane,
                       sketch_row(i, SKETCH_CHROMA_ROWS, plane->height));
        sums->color += s->dsp->energy(s->rows[0], gray, plane->width);
        s->dsp->sum_cells(cells + i * SKETCH_COLUMNS, s->rows[0], s->rows[0], plane->width);
    }
}

void fovea_sketch(Sketch *sketch, const Sketcher *s, const FoveaPicture *picture)
{
    const Plane luma = picture_plane(picture, picture->layout == FOVEA_LAYOUT_RGB);
    SketchSums sums;

    sums.detail = sums.color = 0;
    sum_luma(&sums, s, &luma);
    for (int c = 1; has_chroma(picture->layout) && c < PLANES; c++) {
        const Plane plane = picture_plane(picture, c);

        sum_chroma(&sums, sums.chroma + (c - 1) * SKETCH_CHROMA_CELLS, s, &plane);
    }
    fovea_sketch_from_sums(sketch, s->dsp, &sums, picture);
}

static void average_cells(int16_t *cells, const int *sums, int rows, int width)
{
    float scales[SKETCH_COLUMNS];

    for (int i = 0; i < SKETCH_COLUMNS; i++) {
        const int samples = 2 * (sketch_edge(i + 1, width) - sketch_edge(i, width));

        /* A little high, so that equal samples give their value in a cell of any width. */
        scales[i] = samples ? 1.000001F * CELL_STEP / STEP / (float)samples : 0;
    }
    for (int row = 0; row < rows; row++, cells += SKETCH_COLUMNS, sums += SKETCH_COLUMNS) {
        for (int i = 0; i < SKETCH_COLUMNS; i++)
            cells[i] = (int16_t)((float)sums[i] * scales[i]);
        for (int i = SKETCH_COLUMNS - 2; width < SKETCH_COLUMNS && i >= 0; i--)
            if (scales[i] == 0) /* an empty cell lies within the next one's sample */
                cells[i] = cells[i + 1];
    }
}

double fovea_banding_error(const int16_t cells[SKETCH_CELLS])
{
    const double max_error = 4;
    int sum = 0;

    for (int i = SKETCH_COLUMNS; i < SKETCH_CELLS - SKETCH_COLUMNS; i++)
        sum += abs(cells[i - SKETCH_COLUMNS] - 2 * cells[i] + cells[i + SKETCH_COLUMNS]);
    /* In 8-bit steps. A gradient has about 0.3, and a camera's picture 5 or more. */
    const double curvature = (double)sum / (SKETCH_CELLS * CELL_STEP);

    return max_error / (1 + pow(curvature / 0.7, 6));
}

void fovea_sketch_from_sums(Sketch *sketch, const SketchDsp *dsp, const SketchSums *sums,
                            const FoveaPicture *picture)
{
    const double energy_unit = ENERGY_STEP * ENERGY_STEP;
    int total = 0;

    average_cells(sketch->cells, sums->cells, SKETCH_ROWS, picture->width);
    for (int i = 0; i < SKETCH_CELLS; i++) {
        total += sketch->cells[i];
        sketch->steps[i] = (int16_t)sums->steps[i];
    }
    const int16_t mean = (int16_t)lround((double)total / SKETCH_CELLS);
    for (int i = 0; i < SKETCH_CELLS; i++)
        sketch->cells[i] = (int16_t)(sketch->cells[i] - mean);

    sketch->mean = (double)total / (SKETCH_CELLS * CELL_STEP);
    sketch->variance = (double)dsp->dot(sketch->cells, sketch->cells, SKETCH_CELLS) /
                       (SKETCH_CELLS * CELL_STEP * CELL_STEP);
    sketch->banding = fovea_banding_error(sketch->cells);
    sketch->detail = (double)sums->detail / (SKETCH_ROWS * energy_unit) / picture->width;
    sketch->color = picture->layout == FOVEA_LAYOUT_RGB ? NAN : 0;
    sketch->has_chroma = has_chroma(picture->layout);
    if (!sketch->has_chroma)
        return;
    const int chroma_width = picture_plane(picture, 1).width;

    sketch->color = (double)sums->color / (SKETCH_CHROMA_ROWS * energy_unit) / chroma_width;
    for (int c = 0; c < 2; c++)
        average_cells(sketch->chroma[c], sums->chroma + c * SKETCH_CHROMA_CELLS, SKETCH_CHROMA_ROWS,
                      chroma_width);
}

int fovea_pictures_alike(const FoveaPicture *a, const FoveaPicture *b)
{
    const Plane first = picture_plane(a, plane_count(a) - 1);
    const Plane second = picture_plane(b, plane_count(b) - 1);

    return plane_count(a) == plane_count(b) && has_chroma(a->layout) == has_chroma(b->layout) &&
           first.width == second.width && first.height == second.height;
}

int fovea_pictures_equal(const Sketcher *s, const FoveaPicture *a, const FoveaPicture *b)
{
    if (!fovea_pictures_alike(a, b))
        return 0;
    for (int i = 0; i < plane_count(a); i++) {
        const Plane first = picture_plane(a, i), second = picture_plane(b, i);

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

    const double error = 2 * distorted->variance * (1 - correlation) + reference->banding;

    return (Likeness){ (float)correlation, logf((float)(error + LEAST_ERROR)) };
}
