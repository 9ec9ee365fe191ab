/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/hdr/ictcp.h"

#include <string.h>

#include "image/color.h"
#include "image/rows.h"

_Static_assert(3 * FOVEA_MAX_SIDE <= RESAMPLE_MAX_PAIRS * ICTCP_MIN_SIDE, "Lanczos fits");

/* ---- Tags ---- */

static int is_bt1886(int transfer)
{
    return transfer == TRANSFER_BT709 || transfer == TRANSFER_BT601 ||
           transfer == TRANSFER_BT2020_10 || transfer == TRANSFER_BT2020_12;
}

#define FAIL_TAG(format, ...)                                                                      \
    FAIL(log, FOVEA_ERROR_UNSUPPORTED, "An HDR model cannot convert the %s picture: " format,      \
         role, __VA_ARGS__)

int fovea_ictcp_resolve_tags(FoveaPicture *picture, const char *role, const Log *log)
{
    FoveaColor *tags = &picture->color;
    const int is_hdr = is_hdr_transfer(tags->transfer), is_yuv = has_chroma(picture->layout);

    /* BT.2100 has only these primaries, and this is its default matrix. */
    tags->primaries = (int)tag_or(tags->primaries, is_hdr ? PRIMARIES_BT2020 : 0);
    tags->matrix = is_yuv ? (int)tag_or(tags->matrix, is_hdr ? MATRIX_BT2020 : 0) : 0;
    if (!tag_or(tags->transfer, 0))
        return FAIL_TAG("it has no tag for its %s. Tag the video as PQ, HLG or BT.709",
                        "transfer function");
    if (!is_hdr && !is_bt1886(tags->transfer))
        return FAIL_TAG("its transfer function (H.273 code %d) is not PQ, HLG or BT.709",
                        tags->transfer);
    if (!tags->primaries || (is_yuv && !tags->matrix))
        return FAIL_TAG("it is SDR, and has no tag for its %s",
                        tags->primaries ? "matrix" : "primaries");
    if (!fovea_knows_primaries(tags->primaries))
        return FAIL_TAG("its primaries (H.273 code %d) do not have a D65 white", tags->primaries);
    if (tags->matrix == MATRIX_ICTCP &&
        (tags->transfer != TRANSFER_PQ || tags->primaries != PRIMARIES_BT2020))
        return FAIL_TAG("%s is supported only with PQ and the primaries of BT.2020", "ICtCp");
    if (is_yuv && tags->matrix != MATRIX_ICTCP && !fovea_knows_matrix(tags->matrix))
        return FAIL_TAG("its matrix (H.273 code %d) is neither ICtCp nor Y'CbCr with non-constant "
                        "luminance",
                        tags->matrix);
    return FOVEA_OK;
}

/* ---- Planning ---- */

static SampleGrid grid_of(const FoveaPicture *picture, int index)
{
    const Plane plane = picture_plane(picture, index);

    return (SampleGrid){ picture->width, picture->height, plane.log2_width, plane.log2_height };
}

int fovea_ictcp_same_format(const FoveaPicture *a, const FoveaPicture *b)
{
    const SampleGrid first = grid_of(a, 1), second = grid_of(b, 1);

    return a->layout == b->layout && a->depth == b->depth &&
           !memcmp(&first, &second, sizeof(first)) &&
           !memcmp(&a->color, &b->color, sizeof(a->color));
}

FoveaPicture fovea_ictcp_picture(int width, int height)
{
    return (FoveaPicture){ FOVEA_PICTURE_INIT,
                           .width = width,
                           .height = height,
                           .depth = ICTCP_DEPTH,
                           .layout = FOVEA_LAYOUT_PLANAR,
                           .log2_chroma_width = 1,
                           .log2_chroma_height = 1,
                           .color = { MATRIX_ICTCP, TRANSFER_PQ, PRIMARIES_BT2020, 0 } };
}

static int sample_count(SampleGrid grid)
{
    return ceil_shift(grid.luma_width, grid.log2_width) *
           ceil_shift(grid.luma_height, grid.log2_height);
}

/* Makes a resampler map a plane from full to limited range. */
static void limit_range(ResampleParams *params, int depth, int is_chroma)
{
    const double peak = ((1 << depth) - 1) << (16 - depth);

    params->gain = (is_chroma ? 224 : 219) * 256 / peak;
    params->offset = is_chroma ? 0 : 16 * 256 + SAMPLE_CENTRE * (params->gain - 1);
}

void fovea_ictcp_plan(IctcpPlan *plan, const FoveaPicture *picture, int width, int height,
                      Arena *arena)
{
    const FoveaPicture result = fovea_ictcp_picture(width, height);
    const SampleGrid working = { MIN(picture->width, width), MIN(picture->height, height), 0, 0 };
    const ResampleFilter luma_filter =
        picture->width * picture->height < width * height ? FILTER_BICUBIC : FILTER_LANCZOS;
    const int is_ictcp = picture->color.matrix == MATRIX_ICTCP;

    for (int i = 0; i < PLANES; i++) {
        ResampleParams before = {
            .from = grid_of(picture, ictcp_source_plane(picture, i)),
            .to = is_ictcp ? grid_of(&result, i) : working,
            .filter = i && has_chroma(picture->layout) ? FILTER_BILINEAR : luma_filter,
            .depth = ICTCP_DEPTH,
        };
        const ResampleParams after = { .from = working,
                                       .to = grid_of(&result, i),
                                       .filter = i ? FILTER_BILINEAR : luma_filter,
                                       .depth = ICTCP_DEPTH };

        /* zimg leaves such a plane at its own depth. Where it uses floats, 16 bits stand in. */
        if (picture->depth > 8 && sample_count(before.from) >= sample_count(before.to) + is_ictcp)
            before.depth = picture->depth;
        if (is_ictcp && picture->color.full_range)
            limit_range(&before, picture->depth, i > 0);
        fovea_resample_plan(&plan->before[i], &before, arena);
        if (!is_ictcp)
            fovea_resample_plan(&plan->after[i], &after, arena);
    }
    plan->colors = is_ictcp ? NULL : ARENA_NEW(arena, IctcpColors, 1);
    if (plan->colors)
        fovea_ictcp_colors(plan->colors, picture);
}

/* ---- Converting ---- */

enum {
    MAX_PREFETCHED_ROWS = 4, /* of one plane, during one row's conversion */
};

void fovea_ictcp_converter_init(IctcpConverter *c, Arena *arena, int width, FoveaCpuLevel cpu)
{
    c->dsp = DSP_FOR_LEVEL(fovea_ictcp_dsp, cpu);
    c->rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, cpu);
    for (int i = 0; i < PLANES; i++) {
        fovea_resampler_init(&c->before[i], arena, FOVEA_MAX_SIDE, cpu);
        fovea_resampler_init(&c->after[i], arena, width, cpu);
    }
    c->prefetcher.rows = ARENA_NEW(arena, PrefetchRow, 2 * PLANES * MAX_PREFETCHED_ROWS);
}

static const int16_t *read_row(const IctcpConverter *c, Resampler *r, const Plane *plane, int y)
{
    while (resampler_needs_input(r, y)) {
        fovea_row_read(resampler_input(r), c->rows_dsp, plane, r->pushed);
        fovea_resampler_push(r);
    }
    return fovea_resampler_output(r, y);
}

static void store_row(const Resampler *r, const Plane *plane, int y, const int16_t *row)
{
    r->dsp->store((uint16_t *)plane_row(plane, y), row, plane->width);
}

/* Returns the first row from y on that needs more than `pushed` inputs. */
static int completed_rows(const ResamplePlan *plan, int y, int pushed)
{
    while (y < plan->vertical.size && resample_last_input(plan, y) < pushed)
        y++;
    return y;
}

static int prefetch_rows(Prefetcher *p, const Plane *plane, int begin, int end)
{
    const int count = MIN(end - begin, MAX_PREFETCHED_ROWS), size = (int)plane_row_bytes(plane);

    for (int i = 0; i < count; i++)
        p->rows[p->count++] = (PrefetchRow){ plane_row(plane, begin + i), size };
    return count * size;
}

static void convert_colors(IctcpConverter *c, const IctcpPlan *plan, const Plane *sources,
                           const Plane *results)
{
    const int width = plan->before->horizontal.size, height = plan->before->vertical.size;
    const int tiles = (width + ICTCP_TILE - 1) / ICTCP_TILE;
    Prefetcher *prefetcher = &c->prefetcher;
    int stored[PLANES] = { 0 };

    for (int y = 0; y < height; y++) {
        const int16_t *in[PLANES];
        int16_t *out[PLANES];
        int completed[PLANES], bytes = 0;

        /* While the kernel computes, fetch the rows that are stored and read after it. */
        *prefetcher = (Prefetcher){ .rows = prefetcher->rows };
        for (int i = 0; i < PLANES; i++) {
            const int next_end = resample_last_input(&plan->before[i], MIN(y + 1, height - 1)) + 1;

            in[i] = read_row(c, &c->before[i], &sources[i], y);
            out[i] = resampler_input(&c->after[i]);
            completed[i] = completed_rows(&plan->after[i], stored[i], y + 1);
            bytes += prefetch_rows(prefetcher, &results[i], stored[i], completed[i]);
            bytes += prefetch_rows(prefetcher, &sources[i], c->before[i].pushed, next_end);
        }
        prefetcher->step_bytes = ALIGN_UP(bytes / (2 * tiles) + 1, FOVEA_ALIGNMENT);
        c->dsp->convert(out, in, plan->colors, width, prefetcher);
        for (int i = 0; i < PLANES; i++) {
            Resampler *r = &c->after[i];

            fovea_resampler_push(r);
            for (; stored[i] < completed[i]; stored[i]++)
                store_row(r, &results[i], stored[i], fovea_resampler_output(r, stored[i]));
        }
    }
}

void fovea_ictcp_convert(IctcpConverter *c, const IctcpPlan *plan, const FoveaPicture *picture,
                         const FoveaPicture *result)
{
    Plane sources[PLANES], results[PLANES];

    for (int i = 0; i < PLANES; i++) {
        sources[i] = picture_plane(picture, ictcp_source_plane(picture, i));
        results[i] = picture_plane(result, i);
        fovea_resampler_start(&c->before[i], &plan->before[i]);
        if (plan->colors)
            fovea_resampler_start(&c->after[i], &plan->after[i]);
    }
    if (plan->colors) {
        convert_colors(c, plan, sources, results);
        return;
    }
    for (int i = 0; i < PLANES; i++)
        for (int y = 0; y < results[i].height; y++)
            store_row(&c->before[i], &results[i], y, read_row(c, &c->before[i], &sources[i], y));
}
