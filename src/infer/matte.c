/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The task of foreground masks. Its one map is the probability of the foreground. */
#include <string.h>

#include "infer/infer.h"

typedef struct Matte {
    int has_logits;
} Matte;

/* Exports of one network differ in whether they include the sigmoid, and do not say. */
static int are_probabilities(const float *values, int count)
{
    const float tolerance = 0.01F; /* for quantised models */
    int are_within = 1;

    for (int i = 0; i < count; i++)
        are_within &= (values[i] >= -tolerance) & (values[i] <= 1 + tolerance);
    return are_within;
}

static int postprocess(FoveaInfer *n)
{
    const Tensor *output = n->ports.outputs[0];
    const FoveaActivation activation = n->params.activation;
    Matte *matte = n->state;
    int status =
        fovea_maps_reserve(n, output->dims[output->rank - 1], output->dims[output->rank - 2], 1);

    if (status < 0 || (status = fovea_maps_copy(n, 0, output)) < 0)
        return status;
    float *values = n->maps.planes[0];
    const int count = map_size(&n->maps);

    matte->has_logits = matte->has_logits || activation == FOVEA_ACTIVATION_SIGMOID ||
                        !are_probabilities(values, count);
    if (matte->has_logits && activation == FOVEA_ACTIVATION_NONE)
        return FAIL(&n->log, FOVEA_ERROR_MODEL,
                    "The model '%s' has given values outside 0 to 1, so it needs an activation",
                    n->info.path);
    if (matte->has_logits)
        n->dsp->sigmoid(values, count);
    for (int i = 0; i < count; i++)
        values[i] = CLAMP(values[i], 0, 1);
    n->result.valid = fovea_map_fraction_above(&n->maps, 0, threshold_of(n));
    return FOVEA_OK;
}

static const char *drawing_fault(const FoveaInfer *n, const FoveaInferDrawing *d)
{
    (void)n;
    return d->output >= FOVEA_INFER_MASK && d->output <= FOVEA_INFER_ALPHA ? NULL : OTHER_TASK;
}

static int write_row(const FoveaInfer *n, const FoveaInferDrawing *d, float *const *rows, int y)
{
    const int width = n->maps.picture_width;
    void *out = drawing_row(d, 0, y);

    if (d->output == FOVEA_INFER_SOFT_MASK)
        memset(out, UINT8_MAX, width);
    if (d->output == FOVEA_INFER_MASK)
        n->dsp->store_mask(out, rows[0], (float)threshold_of(n), width);
    else if (d->output == FOVEA_INFER_ALPHA && d->bit_depth > 8)
        n->dsp->store_alpha_16bit(out, rows[0], (float)((1 << d->bit_depth) - 1), width);
    else
        n->dsp->store_alpha_8bit(out, rows[0], width);
    return 0;
}

static int draw(FoveaInfer *n, const FoveaInferDrawing *d)
{
    return fovea_maps_draw(n, d, 0, 1, write_row);
}

const Task fovea_matte_task = { sizeof(Matte), NULL, postprocess, drawing_fault, draw };
