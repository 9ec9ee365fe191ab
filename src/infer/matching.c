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

static void measure(FoveaInfer *n)
{
    const Maps *m = &n->maps;
    const FoveaPicture *second = &n->inputs[1].picture;
    const float threshold = (float)threshold_of(n);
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
    n->result.valid = count / map_size(m);
    n->result.certainty = certainty / map_size(m);
    if (count > 0) {
        n->result.flow_x =
            (sums[0] * second->width / 2 - own[0] * m->picture_width / m->width) / count;
        n->result.flow_y =
            (sums[1] * second->height / 2 - own[1] * m->picture_height / m->height) / count;
    }
}

static int postprocess(FoveaInfer *n)
{
    const Tensor *flow = n->ports.outputs[ROMA_FLOW], *logits = n->ports.outputs[ROMA_CERTAINTY];
    int status = fovea_maps_reserve(n, flow->dims[3], flow->dims[2], MAPS);

    if (status < 0 || (status = fovea_maps_copy(n, MAP_X, flow)) < 0 ||
        (status = fovea_maps_copy(n, MAP_LOGITS, logits)) < 0 ||
        (status = fovea_maps_copy(n, MAP_CERTAINTY, logits)) < 0)
        return status;
    n->dsp->sigmoid(n->maps.planes[MAP_CERTAINTY], map_size(&n->maps));
    measure(n);
    return FOVEA_OK;
}

static const char *drawing_fault(const FoveaInfer *n, const FoveaInferDrawing *d)
{
    (void)n;
    return d->output == FOVEA_INFER_DISPARITY || d->output == FOVEA_INFER_CONFIDENCE ||
                   d->output == FOVEA_INFER_WARP || d->output == FOVEA_INFER_FLOW
               ? NULL
               : OTHER_TASK;
}

static int write_certainty(const FoveaInfer *n, const FoveaInferDrawing *d, float *const *rows,
                           int y)
{
    n->dsp->sigmoid(rows[0], n->maps.picture_width);
    return fovea_store_values(n, d, 0, y, rows[0]);
}

static int write_matches(const FoveaInfer *n, const FoveaInferDrawing *d, float *const *rows, int y)
{
    const FoveaPicture *second = &n->inputs[1].picture;
    const float half_width = (float)second->width / 2, half_height = (float)second->height / 2;
    const float own = (float)(d->output == FOVEA_INFER_FLOW);
    const int width = n->maps.picture_width;

    n->dsp->sigmoid(rows[MAP_LOGITS], width);
    if (d->output == FOVEA_INFER_DISPARITY) {
        n->dsp->add_ramp(rows[MAP_X], -half_width, 0.5F - half_width, 1, width);
        n->dsp->drop_uncertain(rows[MAP_X], rows[MAP_LOGITS], (float)threshold_of(n), width);
        return fovea_store_values(n, d, 0, y, rows[MAP_X]);
    }
    n->dsp->add_ramp(rows[MAP_X], half_width, half_width - own * 0.5F, -own, width);
    n->dsp->add_ramp(rows[MAP_Y], half_height, half_height - own * ((float)y + 0.5F), 0, width);
    for (int i = MAP_X; i <= MAP_LOGITS; i++)
        fovea_store_values(n, d, i, y, rows[i]);
    return 0;
}

static int draw(FoveaInfer *n, const FoveaInferDrawing *d)
{
    if (d->output == FOVEA_INFER_CONFIDENCE)
        return fovea_maps_draw(n, d, MAP_LOGITS, 1, write_certainty);
    return fovea_maps_draw(n, d, MAP_X, 3, write_matches);
}

const Task fovea_matching_task = { 0, NULL, postprocess, drawing_fault, draw };
