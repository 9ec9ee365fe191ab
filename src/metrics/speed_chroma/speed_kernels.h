/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Models the band's patches as a Gaussian scale mixture. No eigenvalue is ever found: a Cholesky
 * factor gives each block's scale, and a tridiagonal form gives the determinant in its entropy.
 *
 * The hot loops are element by element, so the compiler vectorises them without changing a bit.
 */
#include <stdlib.h>
#include <string.h>

#include "metrics/speed_chroma/speed_dsp.h"
#include "simd/lanes.h"

#define MIN_EIGENVALUE 1e-6

enum {
    BATCH = 8 /* independent sums, taken together */
};

typedef struct Matrix {
    double at[SPEED_AREA][SPEED_AREA];
} Matrix;

typedef struct Band {
    const double *samples;
    int width, height;
    int across, vertical; /* the number of patch positions */
} Band;

static double dot(const double *a, const double *b, int count)
{
    double even = 0, odd = 0;

    for (int i = 0; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (count % 2 ? a[count - 1] * b[count - 1] : 0);
}

/* ---- The covariance ---- */

/* sums[i] += sign * a[i] * b[i]; or sign * a[i], without b. */
static void add_row(double *restrict sums, double sign, const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] += sign * (b ? a[i] * b[i] : a[i]);
}

/* add_row() over many rows. A batch of columns stays in registers; the last batch overlaps. */
static void sum_rows(double *sums, const double *a, const double *b, int stride, int rows,
                     int count)
{
    typedef double Batch
        __attribute__((vector_size(BATCH * sizeof(double)), aligned(sizeof(double))));
    const int is_batched = b && count >= BATCH;

    memset(sums, 0, count * sizeof(*sums));
    for (int y = 0; !is_batched && y < rows; y++)
        add_row(sums, 1, a + y * stride, b ? b + y * stride : NULL, count);
    for (int next = 0; is_batched && next < count; next += BATCH) {
        const int x = MIN(next, count - BATCH);
        Batch sum = { 0 };

        for (int y = 0; y < rows; y++)
            sum += *(const Batch *)(a + y * stride + x) * *(const Batch *)(b + y * stride + x);
        *(Batch *)(sums + x) = sum;
    }
}

/*
 * For each component of a patch, the mean over all patches of its product with the component that
 * lies dx to the right and dy below; or with `alone`, its own mean. Neighbouring components share
 * nearly all their terms, so the sums slide.
 */
static void sliding_means(double *means, const Band *band, int dx, int dy, int alone,
                          double *columns)
{
    const int first = MAX(-dx, 0), count = band->width - abs(dx), width = band->width;
    const double *a = band->samples + first, *b = alone ? NULL : a + dy * width + dx;
    const double patches = (double)band->across * band->vertical;

    sum_rows(columns, a, b, width, band->vertical - 1, count);
    for (int top = 0; top + dy < SPEED_SIDE; top++) {
        const int y = top + band->vertical - 1;

        add_row(columns, 1, a + y * width, b ? b + y * width : NULL, count);
        double sum = 0;
        for (int x = 0; x < band->across - 1; x++)
            sum += columns[x];
        for (int left = 0; left + abs(dx) < SPEED_SIDE; left++) {
            sum += columns[left + band->across - 1];
            means[top * SPEED_SIDE + first + left] = sum / patches;
            sum -= columns[left];
        }
        add_row(columns, -1, a + top * width, b ? b + top * width : NULL, count);
    }
}

static void find_covariance(Matrix *covariance, const Band *band, double *scratch)
{
    double means[SPEED_AREA], products[SPEED_AREA];

    sliding_means(means, band, 0, 0, 1, scratch);
    for (int dy = 0; dy < SPEED_SIDE; dy++) {
        for (int dx = dy ? 1 - SPEED_SIDE : 0; dx < SPEED_SIDE; dx++) {
            sliding_means(products, band, dx, dy, 0, scratch);
            for (int i = 0; i < (SPEED_SIDE - dy) * SPEED_SIDE; i++) {
                const int column = i % SPEED_SIDE + dx, j = i + dy * SPEED_SIDE + dx;

                if (column >= 0 && column < SPEED_SIDE)
                    covariance->at[i][j] = covariance->at[j][i] = products[i] - means[i] * means[j];
            }
        }
    }
}

/* ---- Factorisations of the covariance ---- */

/* The lower factor, with its diagonal inverted. The matrix must be positive definite. */
static void cholesky(Matrix *factor, const Matrix *m)
{
    for (int j = 0; j < SPEED_AREA; j++) {
        factor->at[j][j] = 1 / sqrt(m->at[j][j] - dot(factor->at[j], factor->at[j], j));
        for (int i = j + 1; i < SPEED_AREA; i++)
            factor->at[i][j] =
                (m->at[i][j] - dot(factor->at[i], factor->at[j], j)) * factor->at[j][j];
    }
}

/* A tridiagonal matrix with the same eigenvalues as the covariance. */
typedef struct Tridiagonal {
    double diagonal[SPEED_AREA];
    double coupling[SPEED_AREA]; /* the square of the entry left of the diagonal */
} Tridiagonal;

/* Householder's method: each reflection clears a row, but for its last two entries. */
static void tridiagonalise(Tridiagonal *out, Matrix m)
{
    for (int n = SPEED_AREA - 1; n >= 0; n--) {
        double *normal = m.at[n], image[SPEED_AREA] = { 0 };

        out->diagonal[n] = normal[n];
        out->coupling[n] = dot(normal, normal, n);
        if (n < 2 || out->coupling[n] == 0)
            continue;
        normal[n - 1] += copysign(sqrt(out->coupling[n]), normal[n - 1]);
        const double weight = 2 / dot(normal, normal, n);
        /* The matrix is symmetric, so its rows serve as its columns. */
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                image[j] += weight * normal[i] * m.at[i][j];
        const double horizontal = weight / 2 * dot(image, normal, n);
        for (int i = 0; i < n; i++)
            image[i] -= horizontal * normal[i];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                m.at[i][j] -= normal[i] * image[j] + image[i] * normal[j];
    }
}

/* The number of eigenvalues below x equals the number of negative pivots of the matrix minus x. */
static int is_singular(const Tridiagonal *t)
{
    double pivot = 1;

    for (int i = 0; i < SPEED_AREA && pivot > 0; i++)
        pivot = t->diagonal[i] - MIN_EIGENVALUE - t->coupling[i] / pivot;
    return !(pivot > 0);
}

/* ---- The blocks. They are batched, so that their dependency chains overlap. ---- */

static void find_scales(double *scales, double (*vectors)[BATCH], const Matrix *factor)
{
    memset(scales, 0, BATCH * sizeof(*scales));
    for (int i = 0; i < SPEED_AREA; i++) {
        double rest[BATCH];

        memcpy(rest, vectors[i], sizeof(rest));
        for (int j = 0; j < i; j++) {
            UNROLL
            for (int b = 0; b < BATCH; b++)
                rest[b] -= factor->at[i][j] * vectors[j][b];
        }
        for (int b = 0; b < BATCH; b++) {
            vectors[i][b] = rest[b] * factor->at[i][i];
            scales[b] += vectors[i][b] * vectors[i][b] * (1.0 / SPEED_AREA);
        }
    }
}

/* Takes the determinant of scale * covariance + noise as the product of its pivots. */
static void find_entropies(double *entropies, const double *scales, const Tridiagonal *t,
                           double noise)
{
    const int half = SPEED_AREA / 2; /* the product of all could overflow */
    const double at_unit_variance = speed_entropy_of(1);
    double pivots[BATCH], products[2][BATCH];

    for (int b = 0; b < BATCH; b++)
        pivots[b] = products[0][b] = products[1][b] = 1;
    for (int i = 0; i < SPEED_AREA; i++) {
        for (int b = 0; b < BATCH; b++) {
            pivots[b] =
                scales[b] * (t->diagonal[i] - scales[b] * t->coupling[i] / pivots[b]) + noise;
            products[i > half][b] *= pivots[b];
        }
    }
    for (int b = 0; b < BATCH; b++)
        entropies[b] = at_unit_variance + (log(products[0][b]) + log(products[1][b])) / M_LN2;
}

static int describe(SpeedBlock *blocks, const double *band, int width, int height, double noise,
                    double *scratch)
{
    const int across = width / SPEED_SIDE, count = across * (height / SPEED_SIDE);
    Matrix covariance, factor;
    Tridiagonal tridiagonal;

    find_covariance(&covariance,
                    &(Band){ band, width, height, width - SPEED_SIDE + 1, height - SPEED_SIDE + 1 },
                    scratch);
    tridiagonalise(&tridiagonal, covariance);
    if (is_singular(&tridiagonal))
        return 0;
    cholesky(&factor, &covariance);

    for (int first = 0; first < count; first += BATCH) {
        double vectors[SPEED_AREA][BATCH], scales[BATCH], entropies[BATCH];

        for (int b = 0; b < BATCH; b++) {
            const int block = MIN(first + b, count - 1);
            const double *corner = band + (block / across * width + block % across) * SPEED_SIDE;

            for (int i = 0; i < SPEED_AREA; i++)
                vectors[i][b] = corner[i / SPEED_SIDE * width + i % SPEED_SIDE];
        }
        find_scales(scales, vectors, &factor);
        find_entropies(entropies, scales, &tridiagonal, noise);
        for (int b = 0; b < BATCH && first + b < count; b++)
            blocks[first + b] = (SpeedBlock){ scales[b], entropies[b] };
    }
    return 1;
}

const SpeedDsp SIMD_NAME(fovea_speed_dsp) = { describe };
