/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * XPSNR (Helmrich and others): a PSNR whose squared errors are weighted, block by block, by how
 * visible they are.
 */
#include "metrics/xpsnr/xpsnr.h"

#include <string.h>

#include "metrics/decibels.h"
#include "metrics/xpsnr/xpsnr_dsp.h"

/* Each plane has these. */
enum {
    OUT_XPSNR,
    OUT_AGGREGATE,
    PLANE_OUTPUTS
};

static const MetricOutput outputs[PLANES * PLANE_OUTPUTS] = {
    { .name = "xpsnr_y" },  { .name = "axpsnr_y", .is_aggregate = 1 },
    { .name = "xpsnr_cb" }, { .name = "axpsnr_cb", .is_aggregate = 1 },
    { .name = "xpsnr_cr" }, { .name = "axpsnr_cr", .is_aggregate = 1 },
};

enum {
    UHD_PIXELS = 3840 * 2160,
    UHD_BLOCK = 128,
    BLOCK_STEP = 4,
    MAX_HD_PIXELS = 2048 * 1152,
    MIN_SECOND_ORDER_RATE = 32,
    /* Strips end this far above the rows that have been read, and so between rows of chroma. */
    LAG = 4,
};

_Static_assert(ROW_BAND + LAG <= XPSNR_MAX_STRIP, "the last strip fits");

typedef struct XpsnrWorker {
    const MetricSetup *setup;
    const XpsnrDsp *dsp;
    XpsnrActivity *activity;
    uint64_t *errors; /* [rendition][plane][block] */
    double *weights;
    int16_t *zeros; /* a row of the frames before the first */
} XpsnrWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    XpsnrPlan *p = setup->plan = ARENA_NEW(arena, XpsnrPlan, 1);
    const double scale = sqrt((double)setup->width * setup->height / UHD_PIXELS);
    const int block = BLOCK_STEP * (int)(scale * UHD_BLOCK / BLOCK_STEP + 0.5);

    if (!p)
        return FAIL_MEMORY(log);
    *p = (XpsnrPlan){
        .block = block ? block : UHD_BLOCK,
        .planes = setup->has_chroma ? PLANES : 1,
        .cell = setup->width * setup->height > MAX_HD_PIXELS ? 2 : 1,
        .order = setup->frame_rate >= MIN_SECOND_ORDER_RATE ? 2 : 1,
        .is_weighted = block > 0,
        .gain = block ? sqrt(ldexp(1, 2 * setup->depth - 5) / scale) : 1,
    };
    p->columns = (setup->width + p->block - 1) / p->block;
    p->rows = (setup->height + p->block - 1) / p->block;
    setup->variants->left_out = UINT32_MAX << p->planes * PLANE_OUTPUTS;
    setup->reads = setup->rings = FOVEA_READS_LUMA | (setup->has_chroma ? FOVEA_READS_CHROMA : 0);
    setup->history = p->order;
    setup->sums_size = setup->renditions * sizeof(XpsnrSums);
    return FOVEA_OK;
}

static size_t error_count(const MetricSetup *setup, int renditions)
{
    const XpsnrPlan *p = setup->plan;

    return (size_t)renditions * p->planes * xpsnr_blocks(p);
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    XpsnrWorker *w = ARENA_NEW(arena, XpsnrWorker, 1);

    if (!w)
        return NULL;
    *w = (XpsnrWorker){ setup,
                        VNNI_DSP_FOR_LEVEL(fovea_xpsnr_dsp, setup->cpu),
                        ARENA_NEW(arena, XpsnrActivity, xpsnr_blocks(setup->plan)),
                        ARENA_NEW(arena, uint64_t, error_count(setup, setup->renditions)),
                        ARENA_NEW(arena, double, xpsnr_blocks(setup->plan)),
                        ARENA_NEW(arena, int16_t, setup->width + ROW_SLACK) };
    for (int x = 0; w->zeros && x < setup->width + ROW_SLACK; x++)
        w->zeros[x] = -SAMPLE_CENTRE;
    return w;
}

static void add_activity(const XpsnrWorker *w, const FrameRows *frame, XpsnrSpan span, int first)
{
    const XpsnrPlan *p = w->setup->plan;
    const XpsnrSpan whole = xpsnr_block(span.begin / p->block, p->block, w->setup->height);
    const XpsnrSpan inside = xpsnr_inside(whole, p->cell, w->setup->height);
    const int top = MAX(span.begin, inside.begin), bottom = MIN(span.end, inside.end);
    const int16_t *rows[XPSNR_FRAMES][XPSNR_MAX_STRIP + 2 * XPSNR_MAX_CELL];
    XpsnrStrip strip = { w->setup->width, ALIGN_UP(span.end - span.begin, p->cell),
                         p->block,        w->setup->depth,
                         p->cell,         p->order };

    for (int t = 0; t <= p->order; t++) {
        const RowRing *ring = t ? frame->earlier[t - 1] : frame->planes[0];

        if (!t || ring) {
            ring_rows(ring, span.begin, strip.rows, rows[t]);
            continue;
        }
        for (int y = 0; y < strip.rows; y++)
            rows[t][y] = w->zeros;
    }
    w->dsp->temporal(w->activity + first,
                     (const int16_t *const *const[]){ rows[0], rows[1], rows[2] }, &strip);
    if (bottom <= top)
        return;
    strip.rows = ALIGN_UP(bottom - top, p->cell);
    ring_rows(frame->planes[0], top - p->cell, strip.rows + 2 * p->cell, rows[0]);
    w->dsp->spatial(w->activity + first, rows[0], &strip);
}

static void add_errors(const XpsnrWorker *w, const FrameRows *frame, XpsnrSpan span, int first)
{
    const MetricSetup *setup = w->setup;
    const XpsnrPlan *p = setup->plan;

    for (int i = 0; i < p->planes; i++) {
        const RowRing *rings = frame->planes[i];
        const int log2_height = i ? setup->log2_chroma_height : 0, top = span.begin >> log2_height;
        const XpsnrStrip strip = { rings->width, ceil_shift(span.end, log2_height) - top,
                                   p->block >> (i ? setup->log2_chroma_width : 0),
                                   .depth = setup->depth };
        const int16_t *rows[2][XPSNR_MAX_STRIP];

        ring_rows(rings, top, strip.rows, rows[0]);
        for (int r = 0; r < setup->renditions; r++) {
            ring_rows(&rings[1 + r], top, strip.rows, rows[1]);
            prefetch_step(frame->prefetcher);
            w->dsp->error(w->errors + error_count(setup, r) + i * xpsnr_blocks(p) + first, rows[0],
                          rows[1], &strip);
        }
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const XpsnrWorker *w = worker;
    const MetricSetup *setup = w->setup;
    const XpsnrPlan *p = setup->plan;
    const int last = end == setup->height ? end : end - LAG;

    if (!begin) {
        memset(w->activity, 0, xpsnr_blocks(p) * sizeof(*w->activity));
        memset(w->errors, 0, error_count(setup, setup->renditions) * sizeof(*w->errors));
    }
    for (XpsnrSpan span = { MAX(begin - LAG, 0), 0 }; span.begin < last; span.begin = span.end) {
        const int row = span.begin / p->block;

        span.end = MIN((row + 1) * p->block, last);
        add_activity(w, frame, span, row * p->columns);
        add_errors(w, frame, span, row * p->columns);
    }
    if (end < setup->height)
        return;
    fovea_xpsnr_weights(w->weights, w->activity, setup);
    for (int r = 0; r < setup->renditions; r++)
        ((XpsnrSums *)sums)[r] =
            fovea_xpsnr_weigh(w->errors + error_count(setup, r), w->weights, setup);
}

/* As in FFmpeg, an error below 1 counts as none. */
static double decibels_of(const MetricSetup *setup, int plane, double error)
{
    const double peak = (1 << setup->depth) - 1;
    const int width = ceil_shift(setup->width, plane ? setup->log2_chroma_width : 0);
    const int height = ceil_shift(setup->height, plane ? setup->log2_chroma_height : 0);

    return capped_decibels(peak * peak * width * height, error < 1 ? 0 : error, DECIBEL_CEILING);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const XpsnrSums *own = (const XpsnrSums *)sums[0] + rendition;

    (void)variant;
    for (int i = 0; i < PLANES; i++, out += PLANE_OUTPUTS) {
        out[OUT_XPSNR] = decibels_of(setup, i, own->error[i]);
        out[OUT_AGGREGATE] = sqrt(own->error[i]);
    }
}

/* The square of the mean root of the frames' errors. */
static double aggregate(const MetricSetup *setup, int variant, int output, double total,
                        int64_t frames)
{
    const double root = total / (double)frames;

    (void)variant;
    return decibels_of(setup, output / PLANE_OUTPUTS, root * root);
}

const Metric fovea_metric_xpsnr = {
    .name = "xpsnr",
    .reads = FOVEA_READS_LUMA | FOVEA_READS_CHROMA,
    .min_side = 1,
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
    .aggregate = aggregate,
};
