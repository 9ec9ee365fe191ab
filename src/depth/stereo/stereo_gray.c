/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/stereo/stereo_gray.h"

#include "shaders/common/planes.h"

/* Two rows that can hold samples or positions. */
typedef struct Scratch {
    void *rows[2];
} Scratch;

struct GrayTools {
    const StereoDsp *dsp;
    const RowsDsp *rows_dsp;
    SliceThreads *slices;
    Scratch *scratch; /* for each thread */
};

typedef struct GrayJob {
    const GrayTools *tools;
    const GrayPlane *out, *in;
    const StereoView *view;
    const int32_t *mesh;
} GrayJob;

GrayTools *fovea_gray_tools_new(int width, FoveaCpuLevel cpu, SliceThreads *slices, Arena *arena)
{
    GrayTools *t = ARENA_NEW(arena, GrayTools, 1);

    if (!t)
        return NULL;
    *t = (GrayTools){ DSP_FOR_LEVEL(fovea_stereo_dsp, cpu), DSP_FOR_LEVEL(fovea_rows_dsp, cpu),
                      slices, ARENA_NEW(arena, Scratch, slices->threads) };
    for (int i = 0; i < 2 * slices->threads && !arena->failed; i++)
        t->scratch[i / 2].rows[i % 2] = ARENA_NEW(arena, int32_t, width + STEREO_PADDING);
    return t;
}

size_t fovea_gray_size(int width, int height)
{
    return sizeof(int16_t) * ((size_t)plane_pitch(width) * height + STEREO_PADDING);
}

GrayPlane fovea_gray_new(int width, int height, Arena *arena)
{
    return (GrayPlane){ fovea_arena_reserve(arena, fovea_gray_size(width, height), 1), width,
                        height, plane_pitch(width) };
}

static void read_row(const GrayJob *job, int16_t *out, int index, int y)
{
    const StereoView *view = job->view;
    Plane plane = picture_plane(&view->picture, index);

    plane.data =
        plane_row(&plane, view->y) + (ptrdiff_t)view->x * plane.step * sample_bytes(plane.depth);
    plane.width = job->out->width;
    fovea_row_read(out, job->tools->rows_dsp, &plane, y);
}

static void read_rows(void *opaque, int thread, int begin, int end)
{
    const GrayJob *job = opaque;
    int16_t *green = job->tools->scratch[thread].rows[0],
            *blue = job->tools->scratch[thread].rows[1];

    for (int y = begin; y < end; y++) {
        int16_t *gray = gray_row(job->out, y);

        read_row(job, gray, 0, y);
        if (job->view->picture.layout != FOVEA_LAYOUT_RGB)
            continue;
        read_row(job, green, 1, y);
        read_row(job, blue, 2, y);
        for (int x = 0, width = job->out->width; x < width; x++)
            gray[x] =
                (int16_t)(stereo_gray(uncentred(gray[x]), uncentred(green[x]), uncentred(blue[x])) -
                          SAMPLE_CENTRE);
    }
}

void fovea_gray_read(const GrayTools *tools, const GrayPlane *out, const StereoView *view)
{
    fovea_slice_threads_run(tools->slices, read_rows, &(GrayJob){ tools, out, .view = view },
                            out->height);
}

static void remap_rows(void *opaque, int thread, int begin, int end)
{
    const GrayJob *job = opaque;
    const int width = job->out->width;
    void *const *columns = job->tools->scratch[thread].rows;

    for (int y = begin; y < end; y++) {
        for (int axis = 0; axis < 2; axis++)
            for (int i = 0; i < mesh_nodes(width); i++)
                ((int32_t *)columns[axis])[i] = mesh_column((Buffer)job->mesh, width, i, y, axis);
        job->tools->dsp->remap(gray_row(job->out, y), job->in, columns[0], columns[1]);
    }
}

void fovea_gray_remap(const GrayTools *tools, const GrayPlane *out, const GrayPlane *in,
                      const int32_t *mesh)
{
    fovea_slice_threads_run(tools->slices, remap_rows, &(GrayJob){ tools, out, in, .mesh = mesh },
                            out->height);
}

static void halve_rows(void *opaque, int thread, int begin, int end)
{
    const GrayJob *job = opaque;

    (void)thread;
    for (int y = begin; y < end; y++)
        job->tools->dsp->halve(gray_row(job->out, y), gray_row(job->in, 2 * y), job->in->pitch,
                               job->out->width);
}

void fovea_gray_halve(const GrayTools *tools, const GrayPlane *out, const GrayPlane *in)
{
    fovea_slice_threads_run(tools->slices, halve_rows, &(GrayJob){ tools, out, .in = in },
                            out->height);
}
