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

static int postprocess(FoveaInfer *infer)
{
    const Tensor *output = infer->ports.outputs[0];
    const FoveaActivation activation = infer->params.activation;
    Matte *matte = infer->state;
    int status = fovea_maps_reserve(infer, output->dims[output->rank - 1],
                                    output->dims[output->rank - 2], 1);

    if (status < 0 || (status = fovea_maps_copy(infer, 0, output)) < 0)
        return status;
    float *values = infer->maps.planes[0];
    const int count = map_size(&infer->maps);

    matte->has_logits = matte->has_logits || activation == FOVEA_ACTIVATION_SIGMOID ||
                        !are_probabilities(values, count);
    if (matte->has_logits && activation == FOVEA_ACTIVATION_NONE)
        return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                    "The model '%s' has given values outside 0 to 1, so it needs an activation",
                    infer->info.path);
    if (matte->has_logits)
        infer->dsp->sigmoid(values, count);
    for (int i = 0; i < count; i++)
        values[i] = CLAMP(values[i], 0, 1);
    infer->result.valid = fovea_map_fraction_above(&infer->maps, 0, threshold_of(infer));
    return FOVEA_OK;
}

static const char *drawing_fault(const FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    (void)infer;
    return drawing->output >= FOVEA_INFER_MASK && drawing->output <= FOVEA_INFER_ALPHA ? NULL
                                                                                       : OTHER_TASK;
}

static int write_row(const FoveaInfer *infer, const FoveaInferDrawing *drawing, float *const *rows,
                     int y)
{
    const int width = infer->maps.picture_width;
    void *out = drawing_row(drawing, 0, y);

    if (drawing->output == FOVEA_INFER_SOFT_MASK)
        memset(out, UINT8_MAX, width);
    if (drawing->output == FOVEA_INFER_MASK)
        infer->dsp->store_mask(out, rows[0], (float)threshold_of(infer), width);
    else if (drawing->output == FOVEA_INFER_ALPHA && drawing->bit_depth > 8)
        infer->dsp->store_alpha_16bit(out, rows[0], (float)((1 << drawing->bit_depth) - 1), width);
    else
        infer->dsp->store_alpha_8bit(out, rows[0], width);
    return 0;
}

static int draw(FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    return fovea_maps_draw(infer, drawing, 0, 1, write_row);
}

const Task fovea_matte_task = { sizeof(Matte), NULL, postprocess, drawing_fault, draw };
