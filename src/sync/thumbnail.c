/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sync/thumbnail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shaders/common/thumbnail.h"

enum {
    ROWS_PER_CELL = 6, /* at least, with skips_rows */
    SAMPLE_STEP = 256, /* an 8-bit step in a row of image/rows.h */
};

void fovea_thumbnailer_init(Thumbnailer *t, FoveaCpuLevel cpu, const FoveaDevice *device,
                            const Log *log)
{
    t->log = *log;
    t->rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, cpu);
    t->dsp = DSP_FOR_LEVEL(fovea_thumbnail_dsp, cpu);
    if (device)
        t->device = *device;
}

void fovea_thumbnailer_uninit(Thumbnailer *t)
{
    for (int i = 0; i < PLANES; i++)
        fovea_thumbnail_free(&t->rgb[i]);
    fovea_gpu_close(&t->gpu);
}

int fovea_thumbnail_resize(Thumbnail *thumbnail, int width, int height, const Log *log)
{
    const size_t count = (size_t)width * height;

    if (count > thumbnail->capacity) {
        fovea_thumbnail_free(thumbnail);
        thumbnail->values = calloc(count, sizeof(*thumbnail->values));
        if (!thumbnail->values)
            return FAIL_MEMORY(log);
        thumbnail->capacity = count;
    }
    thumbnail->width = width;
    thumbnail->height = height;
    return FOVEA_OK;
}

void fovea_thumbnail_free(Thumbnail *thumbnail)
{
    free(thumbnail->values);
    *thumbnail = (Thumbnail){ .values = NULL };
}

/* ---- The cells ---- */

typedef struct Cells {
    ThumbnailAxis across, down;
} Cells;

static ThumbnailAxis axis_of(double start, double length, int log2_subsampling, int size, int cells)
{
    const double scale = SUBPIXELS >> log2_subsampling;
    const int first = (int)CLAMP(lround(start * scale), 0, size * SUBPIXELS - 1);
    const int end = (int)CLAMP(lround((start + length) * scale), first + 1, size * SUBPIXELS);

    return (ThumbnailAxis){ first, end - first, cells, 1 };
}

static Cells cells_of(const Plane *plane, const ThumbnailSpec *spec)
{
    const Area *area = &spec->area;
    Cells cells = {
        axis_of(area->x, area->width, plane->log2_width, plane->width, spec->width),
        axis_of(area->y, area->height, plane->log2_height, plane->height, spec->height),
    };
    const int step = cells.down.size / (SUBPIXELS * ROWS_PER_CELL * spec->height);

    /* An odd step keeps the rows centred, and reads both fields. */
    if (spec->skips_rows && step > 1)
        cells.down.step = (step - 1) | 1;
    return cells;
}

static float cell_mean(uint64_t sum, int width, int height)
{
    return (float)((double)(int64_t)sum / ((double)width * height * SAMPLE_STEP));
}

/* ---- On the CPU ---- */

/* The rows lie too far apart for the CPU's own prefetcher. */
static void prefetch_row(const Plane *plane, int y)
{
    const int size = plane->width * plane->step * sample_bytes(plane->depth);

    for (int x = 0; x < size; x += FOVEA_ALIGNMENT)
        __builtin_prefetch(plane->data + y * plane->stride + x);
}

static void sum_columns(Thumbnailer *t, const Plane *plane, ThumbnailAxis down, int cell)
{
    const int top = cell_start(down, cell), bottom = cell_end(down, cell);
    const int band = SUBPIXELS * down.step;

    memset(t->column_sums, 0, (plane->width + FOVEA_ALIGNMENT) * sizeof(*t->column_sums));
    for (int y = top / band * band; y < bottom; y += band) {
        prefetch_row(plane, group_sample(down, y + band));
        fovea_row_read(t->row, t->rows_dsp, plane, group_sample(down, y));
        t->dsp->add_row(t->column_sums, t->row, overlap(y, band, top, bottom), plane->width);
    }
}

static void shrink_on_cpu(Thumbnailer *t, Thumbnail *out, const Plane *plane, Cells cells)
{
    int edges[THUMBNAIL_MAX_SIDE + 1];
    float *value = out->values;

    for (int i = 0; i <= out->width; i++)
        edges[i] = cell_start(cells.across, i);
    for (int row = 0; row < out->height; row++) {
        const int height = cell_end(cells.down, row) - cell_start(cells.down, row);
        const int32_t *sums = t->column_sums;

        sum_columns(t, plane, cells.down, row);
        for (int i = 0; i < out->width; i++) {
            const int left = edges[i], right = MAX(edges[i + 1], left + 1);
            const int first = left / SUBPIXELS, end = right / SUBPIXELS;
            int64_t sum = 0;

            for (int x = first; x < end; x++)
                sum += sums[x];
            sum = sum * SUBPIXELS - (int64_t)sums[first] * (left % SUBPIXELS) +
                  (int64_t)sums[end] * (right % SUBPIXELS) +
                  (int64_t)SAMPLE_CENTRE * (right - left) * height;
            *value++ = cell_mean(sum, right - left, height);
        }
    }
}

/* ---- On a GPU ---- */

static int shrink_on_gpu(Thumbnailer *t, Thumbnail *out, int count, const FoveaPicture *picture,
                         const ThumbnailSpec *spec)
{
    const size_t size = sizeof(uint64_t) * spec->width * spec->height;
    int64_t stage_ns[GPU_MAX_MARKS] = { 0 };
    GpuPlane planes[PLANES];
    Cells cells[PLANES];
    int status = t->gpu ? FOVEA_OK : fovea_gpu_open(&t->gpu, &t->device, 1, 0, &t->log);

    if (status < 0)
        return status;
    for (int i = 0; i < count; i++) {
        const Plane plane = picture_plane(picture, i);
        const size_t bytes = fovea_gpu_plane_size(plane.width, plane.height);

        planes[i] = (GpuPlane){ fovea_gpu_reserve(t->gpu, &t->planes[i], bytes), plane.width,
                                plane.height };
        cells[i] = cells_of(&plane, spec);
    }
    const GpuAddress sums = fovea_gpu_reserve(t->gpu, &t->sums, count * size);

    fovea_gpu_import(t->gpu, planes, count, picture);
    for (int i = 0; i < count; i++) {
        const ThumbnailAxis across = cells[i].across, down = cells[i].down;
        const ThumbnailArgs args = { planes[i].samples, sums + i * size, planes[i].width,
                                     across.start,      across.size,     across.cells,
                                     down.start,        down.size,       down.cells,
                                     down.step };

        GPU_RUN(t->gpu, KERNEL_thumbnail_0,
                grid_of_columns(KERNEL_thumbnail_0, spec->width, spec->height, 1), args);
    }
    const uint64_t *sum = fovea_gpu_download(t->gpu, sums, count * size);

    if ((status = fovea_gpu_submit(t->gpu)) < 0 ||
        (status = fovea_gpu_reached(t->gpu, t->batches++, 1, stage_ns)) < 0)
        return status;
    for (int i = 0; i < count; i++)
        for (int y = 0; y < spec->height; y++)
            for (int x = 0; x < spec->width; x++)
                out[i].values[y * spec->width + x] =
                    cell_mean(*sum++, cell_end(cells[i].across, x) - cell_start(cells[i].across, x),
                              cell_end(cells[i].down, y) - cell_start(cells[i].down, y));
    return FOVEA_OK;
}

/* ---- Entry points ---- */

int fovea_thumbnail_planes(Thumbnailer *t, Thumbnail *planes, int count,
                           const FoveaPicture *picture, const ThumbnailSpec *spec)
{
    const char *fault = fovea_gpu_picture_fault(&t->device, picture, count);
    ThumbnailSpec clamped = *spec;

    if (fault)
        return FAIL(&t->log, FOVEA_ERROR_INVALID, "A picture that is to be aligned %s", fault);
    clamped.width = CLAMP(spec->width, THUMBNAIL_MIN_SIDE, THUMBNAIL_MAX_SIDE);
    clamped.height = CLAMP(spec->height, THUMBNAIL_MIN_SIDE, THUMBNAIL_MAX_SIDE);
    for (int i = 0; i < count; i++)
        if (fovea_thumbnail_resize(&planes[i], clamped.width, clamped.height, &t->log) < 0)
            return FOVEA_ERROR_MEMORY;
    if (picture->is_on_device)
        return shrink_on_gpu(t, planes, count, picture, &clamped);
    for (int i = 0; i < count; i++) {
        const Plane plane = picture_plane(picture, i);

        shrink_on_cpu(t, &planes[i], &plane, cells_of(&plane, &clamped));
    }
    return FOVEA_OK;
}

int fovea_thumbnail_luma(Thumbnailer *t, Thumbnail *luma, const FoveaPicture *picture,
                         const ThumbnailSpec *spec)
{
    if (picture->layout != FOVEA_LAYOUT_RGB)
        return fovea_thumbnail_planes(t, luma, 1, picture, spec);
    int status = fovea_thumbnail_planes(t, t->rgb, PLANES, picture, spec);

    if (status < 0 ||
        (status = fovea_thumbnail_resize(luma, t->rgb->width, t->rgb->height, &t->log)) < 0)
        return status;
    /* Limited range, and midway between BT.601 and BT.709. */
    for (int i = 0; i < luma->width * luma->height; i++)
        luma->values[i] = 16 + 0.22F * t->rgb[0].values[i] + 0.56F * t->rgb[1].values[i] +
                          0.08F * t->rgb[2].values[i];
    return FOVEA_OK;
}

LinearFit fovea_thumbnail_fit(const Thumbnail *from, const Thumbnail *to)
{
    const int count = from->width * from->height;
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;

    for (int i = 0; i < count; i++) {
        const double a = from->values[i], b = to->values[i];

        x += a;
        y += b;
        xx += a * a;
        xy += a * b;
        yy += b * b;
    }
    const double spread = xx - x * x / count, covariance = xy - x * y / count;
    const double gain = spread > 1e-4 * count ? covariance / spread : 0;
    const double variance = MAX(yy - y * y / count, 0) / count;

    return (LinearFit){ gain, (y - gain * x) / count, variance,
                        MAX(variance - gain * covariance / count, 0) };
}
