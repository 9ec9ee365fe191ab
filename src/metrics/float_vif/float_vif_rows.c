/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives floating-point VIF over a frame. The scales run as a cascade of ring buffers. */
#include <string.h>

#include "metrics/float_vif/float_vif.h"

typedef struct Scale {
    int width, height;
    const Convolution *filter;
    FloatRing *rings;    /* the reference, then each rendition */
    int added, measured; /* rows */
} Scale;

typedef struct Cascade {
    const VifPyramid *pyramid;
    FloatRing *unscaled; /* the prescaler's input, for each picture */
    Scale scales[VIF_SCALES];
    float *low_passed, *even, *odd;
} Cascade;

typedef struct RowSums {
    float info[INFO_KINDS][BLUR_ROWS];
} RowSums;

typedef struct FloatVifWorker {
    BlurMoments moments;
    BlurTile info[INFO_KINDS];
    const MetricSetup *setup;
    const FloatVifPlan *plan;
    const FloatVifDsp *dsp;
    const FloatsDsp *floats;
    Cascade cascades[METRIC_MAX_VARIANTS];
    RowSums *row_sums; /* of the current strip, indexed like the frame's sums */
    const float *(*inputs)[CONVOLUTION_MAX_INPUT_ROWS]; /* of the current strip, for each picture */
    FloatVifSums *sums;
} FloatVifWorker;

static void init_cascade(Cascade *c, const VifPyramid *pyramid, const MetricSetup *setup,
                         Arena *arena)
{
    const int pictures = 1 + setup->renditions;

    c->pyramid = pyramid;
    if (pyramid->prescaler.rows)
        c->unscaled = fovea_float_rings(arena, pictures, setup->width, RESIZE_MAX_TAPS, 0);
    for (int s = 0; s < VIF_SCALES; s++) {
        const Convolution *filter = &pyramid->filters[s];

        c->scales[s] =
            (Scale){ .width = pyramid->width >> s,
                     .height = pyramid->height >> s,
                     .filter = filter,
                     .rings = fovea_float_rings(arena, pictures, pyramid->width >> s,
                                                BLUR_ROWS + 2 * filter->radius, -filter->radius) };
    }
    c->low_passed = fovea_float_row(arena, pyramid->width + CONVOLUTION_MAX_TAPS);
    c->even = fovea_float_row(arena, pyramid->width / 2 + CONVOLUTION_MAX_RADIUS);
    c->odd = fovea_float_row(arena, pyramid->width / 2 + CONVOLUTION_MAX_RADIUS);
}

void *fovea_float_vif_new_worker(const MetricSetup *setup, Arena *arena)
{
    FloatVifWorker *w = ARENA_NEW(arena, FloatVifWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->plan = setup->plan;
    w->dsp = DSP_FOR_LEVEL(fovea_float_vif_dsp, setup->cpu);
    w->floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu);
    w->row_sums = ARENA_NEW(arena, RowSums, setup->renditions * setup->variant_count);
    w->inputs = fovea_arena_alloc(arena, 1 + setup->renditions, sizeof(*w->inputs));
    for (int i = 0; i < w->plan->pyramid_count; i++)
        init_cascade(&w->cascades[i], &w->plan->pyramids[i], setup, arena);
    return w;
}

/* Blurs picture a, or the product of two pictures. */
static void blur(const FloatVifWorker *w, const Scale *scale, BlurTile *tile, BlurTerm term, int a,
                 int b, int x)
{
    w->floats->convolve(tile->rows[0], TILE_STRIDE, term, w->inputs[a], w->inputs[b],
                        x - scale->filter->radius, MIN(scale->width - x, BLUR_COLUMNS),
                        scale->filter);
}

static void measure_tile(FloatVifWorker *w, const Scale *scale, uint32_t variants, int x)
{
    const int count = MIN(scale->width - x, BLUR_COLUMNS);
    BlurMoments *m = &w->moments;

    blur(w, scale, &m->x, BLUR_A, 0, 0, x);
    blur(w, scale, &m->xx, BLUR_A_TIMES_B, 0, 0, x);
    for (int r = 0; r < w->setup->renditions; r++) {
        blur(w, scale, &m->y, BLUR_A, 1 + r, 1 + r, x);
        blur(w, scale, &m->yy, BLUR_A_TIMES_B, 1 + r, 1 + r, x);
        blur(w, scale, &m->xy, BLUR_A_TIMES_B, 0, 1 + r, x);
        for (int v = 0; v < w->setup->variant_count; v++) {
            if (!(variants >> v & 1))
                continue;
            w->dsp->information(w->info, m, count, &w->plan->channels[v]);
            for (int k = 0; k < INFO_KINDS; k++)
                fovea_add_in_order(w->row_sums[r * w->setup->variant_count + v].info[k],
                                   w->info[k].rows[0], TILE_STRIDE, count);
        }
    }
}

static void measure_strip(FloatVifWorker *w, const Cascade *c, int s)
{
    const Scale *scale = &c->scales[s];
    const int radius = scale->filter->radius,
              rows = MIN(scale->height - scale->measured, BLUR_ROWS);
    const int sum_count = w->setup->renditions * w->setup->variant_count;

    for (int p = 0; p <= w->setup->renditions; p++)
        fovea_float_ring_rows(&scale->rings[p], scale->height, scale->measured - radius,
                              BLUR_ROWS + 2 * radius, w->inputs[p]);
    memset(w->row_sums, 0, sum_count * sizeof(*w->row_sums));
    for (int x = 0; x < scale->width; x += BLUR_COLUMNS)
        measure_tile(w, scale, c->pyramid->variants, x);
    for (int i = 0; i < sum_count; i++)
        for (int k = 0; k < INFO_KINDS; k++)
            for (int y = 0; y < rows; y++)
                w->sums[i].info[s][k] += w->row_sums[i].info[k][y];
}

/* Makes the next row of the scale after `from`, with that scale's filter. */
static void halve(const FloatVifWorker *w, const Cascade *c, const Scale *from)
{
    const Scale *to = from + 1;
    const int radius = to->filter->radius, count = 2 * radius + 1;
    const float *rows[CONVOLUTION_MAX_TAPS], *shifted[CONVOLUTION_MAX_TAPS];

    for (int k = 0; k < count; k++)
        shifted[k] = (k % 2 ? c->odd : c->even) + k / 2;
    for (int p = 0; p <= w->setup->renditions; p++) {
        /* Reads from the left margin, where the rows are aligned. */
        const int margin = from->filter->radius;

        fovea_float_ring_rows(&from->rings[p], from->height, 2 * to->added - radius, count, rows);
        for (int k = 0; k < count; k++)
            rows[k] -= margin;
        w->floats->weigh_rows(c->low_passed, rows, to->filter->taps, count,
                              margin + from->width + radius);
        w->floats->deinterleave(c->even, c->odd, c->low_passed + margin - radius,
                                to->width + radius);
        w->floats->weigh_rows(float_slot(&to->rings[p], to->added), shifted, to->filter->taps,
                              count, to->width);
    }
}

/* Processes the row just written to a scale's rings, and all that it completes. */
static void add_row(FloatVifWorker *w, Cascade *c, int s)
{
    Scale *scale = &c->scales[s];
    const int radius = scale->filter->radius;

    for (int p = 0; p <= w->setup->renditions; p++)
        fovea_float_row_reflect(float_slot(&scale->rings[p], scale->added), scale->width, radius);
    scale->added++;
    while (s >= c->pyramid->first_scale &&
           strip_is_ready(scale->measured, radius, scale->added, scale->height)) {
        measure_strip(w, c, s);
        scale->measured += BLUR_ROWS;
    }
    while (s + 1 < VIF_SCALES && scale[1].added < scale[1].height &&
           MIN(2 * scale[1].added + scale[1].filter->radius + 1, scale->height) <= scale->added) {
        halve(w, c, scale);
        add_row(w, c, s + 1);
    }
}

static void add_picture_row(FloatVifWorker *w, Cascade *c, const RowRing *pictures, int y)
{
    const Resizer *prescaler = &c->pyramid->prescaler;
    const Scale *first = c->scales;

    for (int p = 0; p <= w->setup->renditions; p++)
        w->floats->convert(float_slot(c->unscaled ? &c->unscaled[p] : &first->rings[p], y),
                           ring_slot(&pictures[p], y), w->setup->width);
    if (!c->unscaled)
        add_row(w, c, 0);
    while (c->unscaled && fovea_resizer_is_ready(prescaler, first->added, y + 1)) {
        for (int p = 0; p <= w->setup->renditions; p++)
            fovea_resize_row(float_slot(&first->rings[p], first->added), prescaler, &c->unscaled[p],
                             first->added);
        add_row(w, c, 0);
    }
}

void fovea_float_vif_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    FloatVifWorker *w = worker;

    w->sums = sums;
    for (Cascade *c = w->cascades; c < w->cascades + w->plan->pyramid_count; c++) {
        for (int s = 0; begin == 0 && s < VIF_SCALES; s++)
            c->scales[s].added = c->scales[s].measured = 0;
        for (int y = begin; y < end; y++)
            add_picture_row(w, c, frame->planes[0], y);
    }
}
