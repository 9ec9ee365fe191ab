/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds initial geometries for geometry.c to refine. One comes from the black bars. The others come
 * from template matching: the middle of each picture is searched for in the other, at many scales,
 * by normalised cross-correlation.
 */
#include <math.h>
#include <stdlib.h>

#include "sync/geometry.h"

enum {
    BAR_CELLS = 1024, /* across a bar; along it there are BAR_SAMPLES */
    BAR_SAMPLES = 16,
    IMAGE_SIDE = 128,   /* of the thumbnail that is searched */
    TEMPLATE_SIDE = 12, /* of the template */
    MAX_GRID = 160,
    CANDIDATES = 3,
    COARSE_WIDTH = 64, /* the thumbnail width at which candidates are compared */
};

#define TEMPLATE_SHARE 0.8 /* only the middle is used, so that the edges may lie outside */
#define MIN_ZOOM       0.4
#define ZOOM_STEP      1.06
#define BLACK_LEVEL    28.0F
#define BAR_TOLERANCE  2.5F

/* ---- Black bars ---- */

static int is_bar(const Thumbnail *t, int axis, int line, float level)
{
    for (int i = 0; i < BAR_SAMPLES; i++)
        if (fabsf(t->values[axis ? line * BAR_SAMPLES + i : i * t->width + line] - level) >
            BAR_TOLERANCE)
            return 0;
    return level < BLACK_LEVEL;
}

int fovea_find_active_area(Thumbnailer *thumbnailer, Thumbnail *scratch,
                           const FoveaPicture *picture, Area *area)
{
    const Thumbnail *t = scratch;
    double starts[2], lengths[2];

    for (int axis = 0; axis < 2; axis++) {
        const int size = axis ? picture->height : picture->width;
        const int lines = CLAMP(size, THUMBNAIL_MIN_SIDE, BAR_CELLS);
        const ThumbnailSpec spec = { area_of(whole_picture(picture)), axis ? BAR_SAMPLES : lines,
                                     axis ? lines : BAR_SAMPLES, .skips_rows = 1 };
        const int status = fovea_thumbnail_luma(thumbnailer, scratch, picture, &spec);
        int first = 0, end = lines;

        if (status < 0)
            return status;
        while (first < end && is_bar(t, axis, first, t->values[0]))
            first++;
        while (end > first && is_bar(t, axis, end - 1, t->values[lines * BAR_SAMPLES - 1]))
            end--;
        if (end - first < lines / 8) {
            first = 0;
            end = lines;
        }
        starts[axis] = (double)first * size / lines;
        lengths[axis] = (double)(end - first) * size / lines;
    }
    *area = (Area){ starts[0], starts[1], lengths[0], lengths[1] };
    return FOVEA_OK;
}

static int find_active_areas(const PicturePair *pair, Area *areas)
{
    for (int side = 0; side < SIDES; side++) {
        const int status = fovea_find_active_area(pair->thumbnailer, pair->scratch,
                                                  &pair->pictures[side], &areas[side]);

        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

int fovea_geometry_from_bars(const PicturePair *pair, Geometry *g)
{
    Area areas[SIDES];
    const int status = find_active_areas(pair, areas);

    *g = (Geometry){ .error = 1 };
    if (status < 0)
        return status;
    for (int side = 0; side < SIDES; side++)
        g->areas[side] =
            (FoveaRect){ (int)areas[side].x, (int)areas[side].y, MAX((int)areas[side].width, 1),
                         MAX((int)areas[side].height, 1) };
    return FOVEA_OK;
}

/* ---- Template matching ---- */

typedef struct Candidate {
    Transform transform;
    double correlation;
} Candidate;

typedef struct TemplateSearch {
    FoveaSide inner; /* the side that gives the template */
    Area part;       /* the template's area in that picture */
    const FoveaPicture *outer;
    float template[TEMPLATE_SIDE][TEMPLATE_SIDE]; /* with mean 0 and norm 1 */
    double integral[IMAGE_SIDE + 1][IMAGE_SIDE + 1];
    /* The outer picture, averaged over cells of the template's size that are half a cell apart. */
    float grid[MAX_GRID][MAX_GRID];
} TemplateSearch;

/* Samples the integral image at a point, with bilinear interpolation. */
static double integral_at(const TemplateSearch *s, double x, double y)
{
    const int column = MIN((int)x, IMAGE_SIDE - 1), row = MIN((int)y, IMAGE_SIDE - 1);
    const double *upper = &s->integral[row][column], *lower = &s->integral[row + 1][column];
    const double u = x - column, v = y - row;

    return (upper[0] * (1 - u) + upper[1] * u) * (1 - v) + (lower[0] * (1 - u) + lower[1] * u) * v;
}

static float correlation_at(const TemplateSearch *s, int x, int y)
{
    const float offset = s->grid[y][x];
    float sum = 0, squares = 0, product = 0;

    for (int row = 0; row < TEMPLATE_SIDE; row++) {
        for (int column = 0; column < TEMPLATE_SIDE; column++) {
            const float value = s->grid[y + 2 * row][x + 2 * column] - offset;

            sum += value;
            squares += value * value;
            product += value * s->template[row][column];
        }
    }
    return product / sqrtf(MAX(squares - sum * sum / (TEMPLATE_SIDE * TEMPLATE_SIDE), 0) + 1);
}

/* Tries each position of a template whose size is these fractions of the outer picture. */
static void try_size(TemplateSearch *s, double width, double height, Candidate *best)
{
    const double step_x = width * IMAGE_SIDE / (2 * TEMPLATE_SIDE);
    const double step_y = height * IMAGE_SIDE / (2 * TEMPLATE_SIDE);
    const int columns = (int)(IMAGE_SIDE / step_x) - 1, rows = (int)(IMAGE_SIDE / step_y) - 1;

    if (MAX(columns, rows) > MAX_GRID)
        return;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x++) {
            const double left = x * step_x, right = left + 2 * step_x;
            const double top = y * step_y, bottom = top + 2 * step_y;

            s->grid[y][x] = (float)((integral_at(s, right, bottom) - integral_at(s, left, bottom) -
                                     integral_at(s, right, top) + integral_at(s, left, top)) /
                                    (4 * step_x * step_y));
        }
    }
    for (int y = 0; y + 2 * (TEMPLATE_SIDE - 1) < rows; y++) {
        for (int x = 0; x + 2 * (TEMPLATE_SIDE - 1) < columns; x++) {
            const double correlation = correlation_at(s, x, y);

            if (correlation <= best->correlation)
                continue;
            Area areas[SIDES];

            areas[s->inner] = s->part;
            areas[!s->inner] = (Area){ x * step_x * s->outer->width / IMAGE_SIDE,
                                       y * step_y * s->outer->height / IMAGE_SIDE,
                                       width * s->outer->width, height * s->outer->height };
            *best = (Candidate){
                fovea_transform_between(areas[FOVEA_DISTORTED], areas[FOVEA_REFERENCE]), correlation
            };
        }
    }
}

static int prepare(TemplateSearch *s, const PicturePair *pair)
{
    const ThumbnailSpec whole = { area_of(whole_picture(s->outer)), IMAGE_SIDE, IMAGE_SIDE, 1 };
    const ThumbnailSpec part = { s->part, TEMPLATE_SIDE, TEMPLATE_SIDE, 0 };
    Thumbnail *image = &pair->scratch[0], *template = &pair->scratch[1];
    int status = fovea_thumbnail_luma(pair->thumbnailer, image, s->outer, &whole);

    if (status < 0 || (status = fovea_thumbnail_luma(pair->thumbnailer, template,
                                                     &pair->pictures[s->inner], &part)) < 0)
        return status;
    for (int y = 0; y < IMAGE_SIDE; y++)
        for (int x = 0; x < IMAGE_SIDE; x++)
            s->integral[y + 1][x + 1] = image->values[y * IMAGE_SIDE + x] + s->integral[y][x + 1] +
                                        s->integral[y + 1][x] - s->integral[y][x];
    const int count = TEMPLATE_SIDE * TEMPLATE_SIDE;
    const double norm = sqrt(fovea_thumbnail_fit(template, template).variance * count + 1);
    double mean = 0;

    for (int i = 0; i < count; i++)
        mean += (double)template->values[i] / count;
    for (int i = 0; i < count; i++)
        s->template[i / TEMPLATE_SIDE][i % TEMPLATE_SIDE] =
            (float)((template->values[i] - mean) / norm);
    return FOVEA_OK;
}

/* Finds three candidates: a crop with the same aspect ratio, at full width, and at full height. */
static int match_template(TemplateSearch *s, const PicturePair *pair, Area active, Candidate *found)
{
    const double margin = (1 - TEMPLATE_SHARE) / 2;
    const double shape =
        active.width * pair->sample_aspect_ratios[s->inner] / active.height /
        (s->outer->width * pair->sample_aspect_ratios[!s->inner] / s->outer->height);

    s->part = (Area){ active.x + margin * active.width, active.y + margin * active.height,
                      TEMPLATE_SHARE * active.width, TEMPLATE_SHARE * active.height };
    const int status = prepare(s, pair);

    if (status < 0)
        return status;
    for (int i = -1; pow(ZOOM_STEP, -i) > MIN_ZOOM; i++) {
        const double size = TEMPLATE_SHARE * pow(ZOOM_STEP, -i);

        try_size(s, size * MIN(shape, 1), size * MIN(1 / shape, 1), &found[0]);
        try_size(s, TEMPLATE_SHARE, size, &found[1]);
        try_size(s, size, TEMPLATE_SHARE, &found[2]);
    }
    return FOVEA_OK;
}

static int by_correlation(const void *a, const void *b)
{
    const double first = ((const Candidate *)a)->correlation,
                 second = ((const Candidate *)b)->correlation;

    return (first < second) - (first > second);
}

/* The first candidate comes from the black bars. The others follow, best first. */
static int find_candidates(const PicturePair *pair, Candidate *candidates, int count)
{
    TemplateSearch *s = calloc(1, sizeof(*s));
    Area active[SIDES];

    if (!s)
        return FAIL_MEMORY(&pair->thumbnailer->log);
    int status = find_active_areas(pair, active);

    for (int side = 0; side < SIDES && status >= 0; side++) {
        s->inner = side;
        s->outer = &pair->pictures[!side];
        status = match_template(s, pair, active[side], candidates + 1 + 3 * side);
    }
    free(s);
    if (status < 0)
        return status;
    candidates[0] = (Candidate){ fovea_transform_between(active[0], active[1]), 1 };
    qsort(candidates + 1, count - 1, sizeof(*candidates), by_correlation);
    return FOVEA_OK;
}

int fovea_geometry_search(const PicturePair *pair, Geometry *best)
{
    Candidate candidates[1 + 3 * SIDES] = { { .correlation = 0 } };
    int status = find_candidates(pair, candidates, COUNT_OF(candidates));

    *best = (Geometry){ { whole_picture(&pair->pictures[0]), whole_picture(&pair->pictures[1]) },
                        1,
                        0 };
    for (int i = 0; i <= CANDIDATES && status >= 0 && candidates[i].correlation > 0.7; i++) {
        Geometry fitted;

        status = fovea_geometry_fit(pair, candidates[i].transform, COARSE_WIDTH, &fitted);
        if (status >= 0 && fitted.error < best->error)
            *best = fitted;
    }
    if (status < 0 || best->error > 0.4) {
        best->error = 1;
        return status;
    }
    return fovea_geometry_fit(
        pair, fovea_transform_between(area_of(best->areas[0]), area_of(best->areas[1])),
        FOVEA_MAX_SIDE, best);
}
