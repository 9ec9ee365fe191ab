/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turns a picture into a network's input. Each plane is resized as it is stored, down and then
 * across, so only the rows that count are read, and only the tensor's pixels are converted to RGB.
 */
#include <string.h>

#include "base/abi.h"
#include "image/color.h"
#include "image/rows.h"
#include "infer/infer.h"

#define PADDING (114.0F / 255) /* Ultralytics' gray */

typedef struct InputScratch {
    int16_t *samples;
    float *sums, *rows[PLANES];
} InputScratch;

typedef struct Job {
    const FoveaInfer *infer;
    const Input *input;
} Job;

static void set_normalization(ColorTransform *t, FoveaNormalization normalization)
{
    static const struct {
        double means[PLANES], deviations[PLANES];
    } table[] = {
        [FOVEA_NORMALIZE_UNIT] = { { 0, 0, 0 }, { 1, 1, 1 } },
        [FOVEA_NORMALIZE_IMAGENET] = { { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 } },
        [FOVEA_NORMALIZE_SYMMETRIC] = { { 0.5, 0.5, 0.5 }, { 0.5, 0.5, 0.5 } },
    };

    for (int i = 0; i < PLANES; i++) {
        t->gains[i] = (float)(1 / table[normalization].deviations[i]);
        t->biases[i] = (float)(-table[normalization].means[i] / table[normalization].deviations[i]);
    }
}

/* Chroma is centred in JPEG, which has the full range, and in video lies on the left column. */
static void make_taps(Input *in, ResizeFilter filter, int index)
{
    const Plane plane = picture_plane(&in->picture, index);
    const double across = 1.0 / (1 << plane.log2_width), down = 1.0 / (1 << plane.log2_height);
    Sampling columns = centred_sampling(in->picture.width * across, in->area.width);

    columns.first += in->picture.color.full_range ? 0 : (1 - across) / 2;
    in->columns[index] = fovea_taps_make(&in->arena, filter, plane.width, in->area.width, columns);
    in->rows[index] = fovea_taps_make(&in->arena, filter, plane.height, in->area.height,
                                      centred_sampling(in->picture.height * down, in->area.height));
}

static int allocate(const FoveaInfer *infer, int index, Input *in)
{
    const int samples = in->picture.width + INFER_SLACK;
    Arena *arena = &in->arena;

    fovea_arena_free(arena);
    arena->failed = 0;
    fovea_choose_input_size(infer, index, in);
    const size_t pixels = (size_t)in->width * in->height;

    for (int i = 0; i < plane_count(&in->picture); i++)
        make_taps(in, infer->ports.contract->filter, i);
    in->scratch = ARENA_NEW(arena, InputScratch, infer->slices.threads);
    for (int t = 0; t < infer->slices.threads && in->scratch; t++) {
        in->scratch[t].samples = ARENA_NEW(arena, int16_t, samples);
        in->scratch[t].sums = ARENA_NEW(arena, float, samples);
        for (int i = 0; i < PLANES; i++)
            in->scratch[t].rows[i] = ARENA_NEW(arena, float, in->width + INFER_SLACK);
    }
    in->tensor = arena->failed ? NULL : ARENA_NEW(arena, float, pixels *PLANES);
    if (!in->tensor)
        return FAIL_MEMORY(&infer->log);
    set_normalization(&in->transform, infer->info.normalization);
    for (int i = 0; i < PLANES; i++)
        for (size_t at = 0; at < pixels; at++)
            in->tensor[i * pixels + at] =
                PADDING * in->transform.gains[i] + in->transform.biases[i];
    return FOVEA_OK;
}

static void resize_row(const FoveaInfer *infer, const Input *in, const InputScratch *s, int index,
                       int y)
{
    const RowsDsp *rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, infer->info.cpu);
    const Plane plane = picture_plane(&in->picture, index);
    const Taps *taps = &in->rows[index];

    for (int t = 0, at = y, added = 0; t < taps->count; t++, at += taps->pitch) {
        if (taps->weights[at] == 0)
            continue;
        fovea_row_read(s->samples, rows_dsp, &plane, taps->indices[at]);
        infer->dsp->add_row(s->sums, s->samples, taps->weights[at], !added++, plane.width);
    }
    infer->dsp->resize_row(s->rows[index], s->sums, &in->columns[index]);
}

static void convert_rows(void *opaque, int thread, int begin, int end)
{
    const Job *job = opaque;
    const Input *in = job->input;
    const InputScratch *s = &in->scratch[thread];
    const FoveaRect area = in->area;

    for (int y = begin; y < end; y++) {
        for (int i = 0; i < plane_count(&in->picture); i++)
            resize_row(job->infer, in, s, i, y);
        job->infer->dsp->to_rgb(s->rows, &in->transform, area.width);
        for (size_t i = 0; i < PLANES; i++)
            memcpy(in->tensor + (i * in->height + area.y + y) * in->width + area.x, s->rows[i],
                   area.width * sizeof(float));
    }
}

static int check_picture(const FoveaPicture *p, const Log *log)
{
    if (MAX(p->width, p->height) > FOVEA_MAX_SIDE)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "The picture is %dx%d, and the limit is %d pixels a side", p->width, p->height,
                    FOVEA_MAX_SIDE);
    const char *fault = fovea_picture_fault(p, PLANES);

    if (fault)
        return FAIL(log, FOVEA_ERROR_INVALID, "The picture %s", fault);
    if (!fovea_knows_matrix(matrix_of(p)))
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "Cannot convert the picture's matrix (H.273 code %u). Convert it to RGB first",
                    matrix_of(p));
    if (p->color.transfer == TRANSFER_PQ)
        return FAIL(
            log, FOVEA_ERROR_UNSUPPORTED,
            "The picture is HDR (PQ), and the models were trained on SDR. Tone-map it first");
    return FOVEA_OK;
}

static int has_same_geometry(const FoveaPicture *a, const FoveaPicture *b)
{
    return a->width == b->width && a->height == b->height && a->layout == b->layout &&
           a->log2_chroma_width == b->log2_chroma_width &&
           a->log2_chroma_height == b->log2_chroma_height &&
           a->color.full_range == b->color.full_range;
}

int fovea_preprocess(FoveaInfer *infer, int index, const FoveaPicture *given)
{
    Input *in = &infer->inputs[index];
    FoveaPicture picture;

    if (!IMPORT_STRUCT(FoveaPicture, &picture, given, stride))
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "A picture or its struct_size is missing");
    int status = check_picture(&picture, &infer->log);

    if (status < 0)
        return status;
    const int is_ready = in->tensor && has_same_geometry(&in->picture, &picture);

    in->picture = picture;
    if (!is_ready) {
        /* The second input's size can follow the first's. */
        infer->inputs[1].tensor = NULL;
        if ((status = allocate(infer, index, in)) < 0)
            return status;
    }
    fovea_rgb_matrix(in->transform.weights, in->transform.offsets, &picture, matrix_of(&picture));
    in->transform.is_linear = picture.color.transfer == TRANSFER_LINEAR;
    fovea_slice_threads_run(&infer->slices, convert_rows, &(Job){ infer, in }, in->area.height);
    Tensor *tensor = &infer->ports.bindings.inputs[index];

    *tensor =
        (Tensor){ tensor->name, ONNX_FLOAT, 4, { 1, PLANES, in->height, in->width }, in->tensor };
    return FOVEA_OK;
}
