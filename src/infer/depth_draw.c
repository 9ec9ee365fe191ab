/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <math.h>
#include <string.h>

#include "infer/depth.h"

static int has_own_normals(const FoveaInfer *infer)
{
    return family_of(infer) == FAMILY_MOGE && infer->ports.outputs[MOGE_NORMAL];
}

static const char *geometry_fault(const FoveaInfer *infer)
{
    if (is_inverse(infer))
        return "its inverse depth has an unknown offset, which would bend every surface";
    if (family_of(infer) != FAMILY_MOGE && infer->params.focal == 0 && infer->params.fov == 0)
        return "it needs the camera's focal or fov";
    return NULL;
}

const char *fovea_depth_drawing_fault(const FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    if ((unsigned)drawing->output > FOVEA_INFER_POINTS)
        return OTHER_TASK;
    if (drawing->output == FOVEA_INFER_CONFIDENCE && family_of(infer) != FAMILY_MOGE)
        return "only MoGe-2 gives a confidence";
    if (drawing->baseline > 0 && infer->info.depth_type != FOVEA_DEPTH_METRIC)
        return "a baseline needs metric depth";
    return drawing->baseline > 0 || drawing->output >= FOVEA_INFER_NORMAL ? geometry_fault(infer)
                                                                          : NULL;
}

/* ---- Depth, disparity and colours ---- */

static double disparity_gain(const FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    return drawing->baseline > 0 ? ((const Depth *)infer->state)->focal * drawing->baseline : 1;
}

/* An inverse depth of 0, as of the sky, is a valid disparity but has no depth. */
static void finish_row(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                       float *const *rows)
{
    const int wants_depth =
        drawing->output == FOVEA_INFER_DEPTH || drawing->output == FOVEA_INFER_POINTS;
    const DepthTransform transform = { is_inverse(infer) && !wants_depth ? -FLT_MAX : FLT_MIN,
                                       wants_depth ? 1 : (float)disparity_gain(infer, drawing),
                                       .inverts = wants_depth == is_inverse(infer) };

    infer->dsp->finish_depth(rows[MAP_VALUE], rows[MAP_VALID], &transform,
                             infer->maps.picture_width);
}

static int write_values(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                        float *const *rows, int y)
{
    if (drawing->output != FOVEA_INFER_CONFIDENCE)
        finish_row(infer, drawing, rows);
    return fovea_store_values(infer, drawing, 0, y, rows[0]);
}

static int write_colors(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                        float *const *rows, int y)
{
    const uint32_t *palette = ((const Depth *)infer->state)->palette;
    const float gain = (float)((PALETTE_SIZE - 1) / (drawing->color_max - drawing->color_min));
    const int width = infer->maps.picture_width;
    uint8_t *out = drawing_row(drawing, 0, y);
    const float *positions = rows[MAP_VALUE];

    finish_row(infer, drawing, rows);
    infer->dsp->add_ramp(rows[MAP_VALUE], gain, 0.5F - gain * (float)drawing->color_min, 0, width);
    for (int x = 0; x < width; x++, out += 3) {
        const int index =
            isnan(positions[x]) ? PALETTE_SIZE : (int)CLAMP(positions[x], 0, PALETTE_SIZE - 1);

        memcpy(out, &palette[index], 3);
    }
    return 0;
}

static int draw_colors(FoveaInfer *infer, FoveaInferDrawing drawing)
{
    const Depth *depth = infer->state;

    if (drawing.color_min == drawing.color_max)
        drawing.color_min = drawing.color_max = NAN;
    drawing.color_min =
        isnan(drawing.color_min) ? depth->far * disparity_gain(infer, &drawing) : drawing.color_min;
    drawing.color_max = isnan(drawing.color_max) ? depth->near * disparity_gain(infer, &drawing)
                                                 : drawing.color_max;
    drawing.color_max += drawing.color_min == drawing.color_max;
    return fovea_maps_draw(infer, &drawing, MAP_VALUE, 2, write_colors);
}

/* ---- Points and normals ---- */

/* The direction of a pixel of a map of this size is (first + step * (x, y), 1). */
typedef struct Rays {
    float first[2], step[2];
} Rays;

static Rays rays_of(const FoveaInfer *infer, int width, int height)
{
    const double focal = ((const Depth *)infer->state)->focal;
    const double across = infer->maps.picture_width / (focal * width),
                 down = infer->maps.picture_height / (focal * infer->params.pixel_aspect * height);

    return (Rays){ { (float)(across * (1 - width) / 2), (float)(down * (1 - height) / 2) },
                   { (float)across, (float)down } };
}

static int write_points(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                        float *const *rows, int y)
{
    const Rays rays = rays_of(infer, infer->maps.picture_width, infer->maps.picture_height);
    const float *restrict depths = rows[MAP_VALUE];
    float *restrict out = drawing_row(drawing, 0, y);

    finish_row(infer, drawing, rows);
    for (int x = 0, width = infer->maps.picture_width; x < width; x++, out += 3) {
        out[0] = depths[x] * (rays.first[0] + rays.step[0] * (float)x);
        out[1] = depths[x] * (rays.first[1] + rays.step[1] * (float)y);
        out[2] = depths[x];
    }
    return 0;
}

/* The change of 1 / depth for each pixel, from the valid ones among the two neighbours. */
static float slope_at(const float *depths, ptrdiff_t step, int position, int size)
{
    const int before = position > 0 && depths[-step] > 0,
              after = position + 1 < size && depths[step] > 0;

    if (!before && !after)
        return 0;
    return (1 / depths[after * step] - 1 / depths[-before * step]) / (float)(before + after);
}

/* On a plane, 1 / depth is a linear function of the ray, and its coefficients are the normal. */
static void derive_normals(FoveaInfer *infer)
{
    const Maps *m = &infer->maps;
    const Rays rays = rays_of(infer, m->width, m->height);

    for (int y = 0, at = 0; y < m->height; y++) {
        for (int x = 0; x < m->width; x++, at++) {
            const float *depth = m->planes[MAP_VALUE] + at;
            float normal[3] = { 0 }, length = 1;

            if (*depth > 0) {
                normal[0] = slope_at(depth, 1, x, m->width) / rays.step[0];
                normal[1] = slope_at(depth, m->width, y, m->height) / rays.step[1];
                normal[2] = 1 / *depth - normal[0] * (rays.first[0] + rays.step[0] * (float)x) -
                            normal[1] * (rays.first[1] + rays.step[1] * (float)y);
                length =
                    sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
            }
            for (int i = 0; i < 3; i++)
                m->planes[MAP_NORMAL + i][at] = -normal[i] / length;
        }
    }
}

static int write_normals(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                         float *const *rows, int y)
{
    infer->dsp->finish_normals(rows + 1, rows[0], infer->maps.picture_width);
    for (int i = 0; i < 3; i++)
        fovea_store_values(infer, drawing, i, y, rows[1 + i]);
    return 0;
}

int fovea_depth_draw(FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    switch (drawing->output) {
    case FOVEA_INFER_CONFIDENCE:
        return fovea_maps_draw(infer, drawing, MAP_CONFIDENCE, 1, write_values);
    case FOVEA_INFER_COLOR:
        return draw_colors(infer, *drawing);
    case FOVEA_INFER_POINTS:
        return fovea_maps_draw(infer, drawing, MAP_VALUE, 2, write_points);
    case FOVEA_INFER_NORMAL:
        if (!has_own_normals(infer))
            derive_normals(infer);
        return fovea_maps_draw(infer, drawing, MAP_VALID, 4, write_normals);
    default:
        return fovea_maps_draw(infer, drawing, MAP_VALUE, 2, write_values);
    }
}
