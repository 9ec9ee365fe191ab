/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds a run's maps, and resizes them bilinearly to the picture, a row at a time. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "infer/infer.h"

/* The two latest rows of each map, resized across. A row's slot is its number modulo 2. */
typedef struct MapScratch {
    float *widened[2][MAX_DRAWN_MAPS], *rows[MAX_DRAWN_MAPS];
    int numbers[2];
} MapScratch;

typedef struct Job {
    const FoveaInfer *infer;
    const FoveaInferDrawing *drawing;
    int first, count;
    RowWriter write;
    atomic_int overflows;
} Job;

/* Depth Anything's own code aligns the corners. */
static Taps make_taps(FoveaInfer *infer, int from, int to)
{
    const Sampling corners = { 0, (from - 1.0) / MAX(to - 1, 1) };

    return fovea_taps_make(&infer->maps.arena, FILTER_BILINEAR, from, to,
                           family_of(infer) == FAMILY_DEPTH_ANYTHING ? corners
                                                                     : centred_sampling(from, to));
}

int fovea_maps_reserve(FoveaInfer *infer, int64_t width, int64_t height, int count)
{
    const FoveaPicture *picture = &infer->inputs->picture;
    Maps *m = &infer->maps;

    if (MIN(width, height) < 1 || MAX(width, height) > FOVEA_MAX_INPUT_SIDE)
        return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                    "The model '%s' has given a map of %" PRId64 "x%" PRId64
                    ", but a side must be from 1 to %d",
                    infer->info.path, width, height, FOVEA_MAX_INPUT_SIDE);
    if (!m->arena.failed && m->width == width && m->height == height &&
        m->picture_width == picture->width && m->picture_height == picture->height)
        return 0;
    fovea_arena_free(&m->arena);
    *m = (Maps){ .width = (int)width, (int)height, picture->width, picture->height };
    for (int i = 0; i < count; i++)
        m->planes[i] = fovea_arena_reserve(&m->arena, map_size(m) + INFER_SLACK, sizeof(float));
    m->columns = make_taps(infer, m->width, picture->width);
    m->rows = make_taps(infer, m->height, picture->height);
    m->scratch = ARENA_NEW(&m->arena, MapScratch, infer->slices.threads);
    for (int t = 0; t < infer->slices.threads && m->scratch; t++) {
        MapScratch *s = &m->scratch[t];

        for (int i = 0; i < MIN(count, MAX_DRAWN_MAPS); i++) {
            s->widened[0][i] = ARENA_NEW(&m->arena, float, m->columns.pitch);
            s->widened[1][i] = ARENA_NEW(&m->arena, float, m->columns.pitch);
            s->rows[i] = ARENA_NEW(&m->arena, float, m->columns.pitch);
        }
    }
    return m->arena.failed ? FAIL_MEMORY(&infer->log) : 1;
}

int fovea_maps_copy(FoveaInfer *infer, int first, const Tensor *output)
{
    const size_t size = map_size(&infer->maps), count = element_count(output);
    const float *values = output->data;
    int is_finite = 1;

    if (output->dims[output->rank - 1] != infer->maps.width ||
        output->dims[output->rank - 2] != infer->maps.height)
        return FAIL(&infer->log, FOVEA_ERROR_MODEL, "The outputs of the model '%s' differ in size",
                    infer->info.path);
    for (size_t i = 0; i < count; i++)
        is_finite &= fabsf(values[i]) < INFINITY;
    if (!is_finite)
        return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                    "The model '%s' has given NaN or infinity in '%s'", infer->info.path,
                    output->name);
    for (size_t i = 0; i * size < count; i++)
        memcpy(infer->maps.planes[first + i], values + i * size, size * sizeof(*values));
    return FOVEA_OK;
}

double fovea_map_fraction_above(const Maps *maps, int index, double threshold)
{
    const float *values = maps->planes[index], limit = (float)threshold;
    int count = 0;

    for (int i = 0, size = map_size(maps); i < size; i++)
        count += values[i] > limit;
    return (double)count / map_size(maps);
}

static float *const *widen(const Job *job, MapScratch *s, int y)
{
    const Maps *m = &job->infer->maps;

    for (int i = 0; i < job->count && s->numbers[y % 2] != y; i++)
        job->infer->dsp->resize_row(s->widened[y % 2][i],
                                    m->planes[job->first + i] + (size_t)y * m->width, &m->columns);
    s->numbers[y % 2] = y;
    return s->widened[y % 2];
}

static void draw_rows(void *opaque, int thread, int begin, int end)
{
    Job *job = opaque;
    const Maps *m = &job->infer->maps;
    MapScratch *s = &m->scratch[thread];
    int overflows = 0;

    s->numbers[0] = s->numbers[1] = -1;
    for (int y = begin; y < end; y++) {
        float *const *above = widen(job, s, m->rows.indices[y]);
        float *const *below = widen(job, s, m->rows.indices[m->rows.pitch + y]);

        for (int i = 0; i < job->count; i++)
            job->infer->dsp->blend_rows(s->rows[i], above[i], below[i],
                                        m->rows.weights[m->rows.pitch + y], m->picture_width);
        overflows += job->write(job->infer, job->drawing, s->rows, y);
    }
    job->overflows += overflows;
}

int fovea_maps_draw(FoveaInfer *infer, const FoveaInferDrawing *drawing, int first, int count,
                    RowWriter write)
{
    Job job = { infer, drawing, first, count, write, 0 };

    fovea_slice_threads_run(&infer->slices, draw_rows, &job, infer->maps.picture_height);
    return job.overflows;
}

int fovea_store_values(const FoveaInfer *infer, const FoveaInferDrawing *drawing, int plane, int y,
                       const float *values)
{
    if (drawing->scale > 0)
        return infer->dsp->store_scaled(drawing_row(drawing, plane, y), values,
                                        (float)drawing->scale, infer->maps.picture_width);
    memcpy(drawing_row(drawing, plane, y), values, infer->maps.picture_width * sizeof(*values));
    return 0;
}
