/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The task of dense matching. Positions in the maps run from -1 to 1 across the second picture. */
#include <math.h>

#include "infer/infer.h"

enum {
    MAP_X,
    MAP_Y,
    MAP_LOGITS,
    MAP_CERTAINTY, /* only for the statistics; drawings resize the logits */
    MAPS
};

static void measure(FoveaInfer *infer)
{
    const Maps *m = &infer->maps;
    const FoveaPicture *second = &infer->inputs[1].picture;
    const float threshold = (float)threshold_of(infer);
    double certainty = 0, sums[2] = { 0 }, own[2] = { 0 }, count = 0;

    for (int y = 0, at = 0; y < m->height; y++) {
        for (int x = 0; x < m->width; x++, at++) {
            const double is_certain = m->planes[MAP_CERTAINTY][at] > threshold;

            certainty += m->planes[MAP_CERTAINTY][at];
            count += is_certain;
            sums[0] += is_certain * (m->planes[MAP_X][at] + 1);
            sums[1] += is_certain * (m->planes[MAP_Y][at] + 1);
            own[0] += is_certain * (x + 0.5);
            own[1] += is_certain * (y + 0.5);
        }
    }
    infer->result.valid = count / map_size(m);
    infer->result.certainty = certainty / map_size(m);
    if (count > 0) {
        infer->result.flow_x =
            (sums[0] * second->width / 2 - own[0] * m->picture_width / m->width) / count;
        infer->result.flow_y =
            (sums[1] * second->height / 2 - own[1] * m->picture_height / m->height) / count;
    }
}

static int postprocess(FoveaInfer *infer)
{
    const Tensor *flow = infer->ports.outputs[ROMA_FLOW],
                 *logits = infer->ports.outputs[ROMA_CERTAINTY];
    int status = fovea_maps_reserve(infer, flow->dims[3], flow->dims[2], MAPS);

    if (status < 0 || (status = fovea_maps_copy(infer, MAP_X, flow)) < 0 ||
        (status = fovea_maps_copy(infer, MAP_LOGITS, logits)) < 0 ||
        (status = fovea_maps_copy(infer, MAP_CERTAINTY, logits)) < 0)
        return status;
    infer->dsp->sigmoid(infer->maps.planes[MAP_CERTAINTY], map_size(&infer->maps));
    measure(infer);
    return FOVEA_OK;
}

static const char *drawing_fault(const FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    (void)infer;
    return drawing->output == FOVEA_INFER_DISPARITY || drawing->output == FOVEA_INFER_CONFIDENCE ||
                   drawing->output == FOVEA_INFER_WARP || drawing->output == FOVEA_INFER_FLOW
               ? NULL
               : OTHER_TASK;
}

static int write_certainty(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                           float *const *rows, int y)
{
    infer->dsp->sigmoid(rows[0], infer->maps.picture_width);
    return fovea_store_values(infer, drawing, 0, y, rows[0]);
}

static int write_matches(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                         float *const *rows, int y)
{
    const FoveaPicture *second = &infer->inputs[1].picture;
    const float half_width = (float)second->width / 2, half_height = (float)second->height / 2;
    const float own = (float)(drawing->output == FOVEA_INFER_FLOW);
    const int width = infer->maps.picture_width;

    infer->dsp->sigmoid(rows[MAP_LOGITS], width);
    if (drawing->output == FOVEA_INFER_DISPARITY) {
        infer->dsp->add_ramp(rows[MAP_X], -half_width, 0.5F - half_width, 1, width);
        infer->dsp->drop_uncertain(rows[MAP_X], rows[MAP_LOGITS], (float)threshold_of(infer),
                                   width);
        return fovea_store_values(infer, drawing, 0, y, rows[MAP_X]);
    }
    infer->dsp->add_ramp(rows[MAP_X], half_width, half_width - own * 0.5F, -own, width);
    infer->dsp->add_ramp(rows[MAP_Y], half_height, half_height - own * ((float)y + 0.5F), 0, width);
    for (int i = MAP_X; i <= MAP_LOGITS; i++)
        fovea_store_values(infer, drawing, i, y, rows[i]);
    return 0;
}

static int draw(FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    if (drawing->output == FOVEA_INFER_CONFIDENCE)
        return fovea_maps_draw(infer, drawing, MAP_LOGITS, 1, write_certainty);
    return fovea_maps_draw(infer, drawing, MAP_X, 3, write_matches);
}

const Task fovea_matching_task = { 0, NULL, postprocess, drawing_fault, draw };
