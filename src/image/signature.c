/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/signature.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP = 256,    /* one 8-bit code value, in the units of a row */
    CELL_STEP = 4, /* the same, in the units of a cell */
    ENERGY_STEP = STEP >> SIGNATURE_DROPPED_BITS,
};

/* Rounding alone causes about this much squared error between two copies of a picture. */
#define MIN_ERROR 0.02

void fovea_signature_context_init(SignatureContext *signature_context, int width, FoveaCpuLevel cpu,
                                  Arena *arena)
{
    signature_context->rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, cpu);
    signature_context->dsp = DSP_FOR_LEVEL(fovea_signature_dsp, cpu);
    for (int i = 0; i < COUNT_OF(signature_context->rows); i++)
        signature_context->rows[i] = ARENA_NEW(arena, int16_t, width + ROW_SLACK);
}

/* Each cell samples two adjacent rows, since the second is then cheap to fetch from memory. */
static void sum_luma(SignatureSums *sums, const SignatureContext *s, const Plane *luma)
{
    for (int i = 0; i < SIGNATURE_ROWS; i++) {
        const int y = signature_row(i, SIGNATURE_ROWS, luma->height);

        fovea_row_read(s->rows[0], s->rows_dsp, luma, MAX(y - 1, 0));
        fovea_row_read(s->rows[1], s->rows_dsp, luma, y);
        s->dsp->sum_cells(sums->cells + i * SIGNATURE_COLUMNS, s->rows[0], s->rows[1], luma->width);
        sums->detail += s->dsp->energy(s->rows[1], s->rows[1] + 1, luma->width - 1);
        for (int cell = 0; cell < SIGNATURE_COLUMNS; cell++) {
            const int16_t *at = s->rows[1] + signature_step_position(i, cell, luma->width);

            sums->steps[i * SIGNATURE_COLUMNS + cell] =
                (at[luma->width > 1] >> SIGNATURE_DROPPED_BITS) - (*at >> SIGNATURE_DROPPED_BITS);
        }
    }
}

static void sum_chroma(SignatureSums *sums, int *cells, const SignatureContext *s,
                       const Plane *plane)
{
    int16_t *gray = s->rows[1];

    memset(gray, 0, plane->width * sizeof(*gray));
    for (int i = 0; i < SIGNATURE_CHROMA_ROWS; i++) {
        fovea_row_read(s->rows[0], s->rows_dsp, plane,
                       signature_row(i, SIGNATURE_CHROMA_ROWS, plane->height));
        sums->color += s->dsp->energy(s->rows[0], gray, plane->width);
        s->dsp->sum_cells(cells + i * SIGNATURE_COLUMNS, s->rows[0], s->rows[0], plane->width);
    }
}

void fovea_signature_compute(Signature *signature, const SignatureContext *s,
                             const PictureView *view)
{
    const FoveaLayout layout = view->picture.layout;
    SignatureSums sums;

    sums.detail = sums.color = 0;
    sum_luma(&sums, s, &view->planes[layout == FOVEA_LAYOUT_RGB]);
    for (int c = 1; has_chroma(layout) && c < PLANES; c++)
        sum_chroma(&sums, sums.chroma + (c - 1) * SIGNATURE_CHROMA_CELLS, s, &view->planes[c]);
    fovea_signature_from_sums(signature, s->dsp, &sums, &view->picture);
}

static void average_cells(int16_t *cells, const int *sums, int rows, int width)
{
    float scales[SIGNATURE_COLUMNS];

    for (int i = 0; i < SIGNATURE_COLUMNS; i++) {
        const int samples = 2 * (signature_edge(i + 1, width) - signature_edge(i, width));

        /* Biased upward, so that a constant cell truncates to its value at any width. */
        scales[i] = samples ? 1.000001F * CELL_STEP / STEP / (float)samples : 0;
    }
    for (int row = 0; row < rows; row++, cells += SIGNATURE_COLUMNS, sums += SIGNATURE_COLUMNS) {
        for (int i = 0; i < SIGNATURE_COLUMNS; i++)
            cells[i] = (int16_t)((float)sums[i] * scales[i]);
        for (int i = SIGNATURE_COLUMNS - 2; width < SIGNATURE_COLUMNS && i >= 0; i--)
            if (scales[i] == 0) /* an empty cell lies within the next one's sample */
                cells[i] = cells[i + 1];
    }
}

double fovea_banding_error(const int16_t cells[SIGNATURE_CELLS])
{
    const double max_error = 4;
    int sum = 0;

    for (int i = SIGNATURE_COLUMNS; i < SIGNATURE_CELLS - SIGNATURE_COLUMNS; i++)
        sum += abs(cells[i - SIGNATURE_COLUMNS] - 2 * cells[i] + cells[i + SIGNATURE_COLUMNS]);
    /* In 8-bit code values. A gradient has about 0.3, and camera footage 5 or more. */
    const double curvature = (double)sum / (SIGNATURE_CELLS * CELL_STEP);

    return max_error / (1 + pow(curvature / 0.7, 6));
}

void fovea_signature_from_sums(Signature *signature, const SignatureDsp *dsp,
                               const SignatureSums *sums, const FoveaPicture *picture)
{
    const double energy_unit = ENERGY_STEP * ENERGY_STEP;
    int total = 0;

    average_cells(signature->cells, sums->cells, SIGNATURE_ROWS, picture->width);
    for (int i = 0; i < SIGNATURE_CELLS; i++) {
        total += signature->cells[i];
        signature->steps[i] = (int16_t)sums->steps[i];
    }
    const int16_t mean = (int16_t)lround((double)total / SIGNATURE_CELLS);
    for (int i = 0; i < SIGNATURE_CELLS; i++)
        signature->cells[i] = (int16_t)(signature->cells[i] - mean);

    signature->mean = (double)total / (SIGNATURE_CELLS * CELL_STEP);
    signature->variance = (double)dsp->dot(signature->cells, signature->cells, SIGNATURE_CELLS) /
                          (SIGNATURE_CELLS * CELL_STEP * CELL_STEP);
    signature->banding = fovea_banding_error(signature->cells);
    signature->detail = (double)sums->detail / (SIGNATURE_ROWS * energy_unit) / picture->width;
    signature->color = picture->layout == FOVEA_LAYOUT_RGB ? NAN : 0;
    signature->has_chroma = has_chroma(picture->layout);
    if (!signature->has_chroma)
        return;
    const int chroma_width = picture_plane(picture, 1).width;

    signature->color = (double)sums->color / (SIGNATURE_CHROMA_ROWS * energy_unit) / chroma_width;
    for (int c = 0; c < 2; c++)
        average_cells(signature->chroma[c], sums->chroma + c * SIGNATURE_CHROMA_CELLS,
                      SIGNATURE_CHROMA_ROWS, chroma_width);
}

int fovea_pictures_alike(const FoveaPicture *a, const FoveaPicture *b)
{
    const Plane first = picture_plane(a, plane_count(a) - 1);
    const Plane second = picture_plane(b, plane_count(b) - 1);

    return plane_count(a) == plane_count(b) && has_chroma(a->layout) == has_chroma(b->layout) &&
           first.width == second.width && first.height == second.height;
}

int fovea_pictures_equal(const SignatureContext *s, const PictureView *a, const PictureView *b)
{
    if (!fovea_pictures_alike(&a->picture, &b->picture))
        return 0;
    for (int i = 0; i < plane_count(&a->picture); i++) {
        const Plane first = a->planes[i], second = b->planes[i];

        for (int y = 0; y < first.height; y++) {
            fovea_row_read(s->rows[0], s->rows_dsp, &first, y);
            fovea_row_read(s->rows[1], s->rows_dsp, &second, y);
            if (memcmp(s->rows[0], s->rows[1], first.width * sizeof(int16_t)) != 0)
                return 0;
        }
    }
    return 1;
}

Similarity fovea_signature_compare(const SignatureDsp *dsp, const Signature *distorted,
                                   const Signature *reference)
{
    const double deviations = sqrt(distorted->variance * reference->variance);
    const double covariance =
        (double)dsp->dot(distorted->cells, reference->cells, SIGNATURE_CELLS) /
        (SIGNATURE_CELLS * CELL_STEP * CELL_STEP);
    /* All flat pictures count as fully correlated with each other. */
    const double correlation = deviations > 0 ? MIN(covariance / deviations, 1)
                                              : distorted->variance == reference->variance;

    const double error = 2 * distorted->variance * (1 - correlation) + reference->banding;

    return (Similarity){ (float)correlation, logf((float)(error + MIN_ERROR)) };
}
