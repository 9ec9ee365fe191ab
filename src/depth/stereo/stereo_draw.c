/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the result of a match, through a lookup table from levels or confidences to samples. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/abi.h"
#include "depth/common/map_samples.h"
#include "depth/stereo/stereo.h"

enum {
    POINT_SIZE = 3 * sizeof(float)
};

typedef struct DrawContext {
    const FoveaStereo *stereo;
    FoveaStereoDrawing drawing;
    uint32_t unknown;
    int sample_size;
    int restores, leaves_holes; /* points always do both */
    atomic_int overflows;
} DrawContext;

double fovea_stereo_depth(const FoveaStereoRig *rig, double disparity)
{
    return disparity + rig->doffs > 0 ? rig->focal * rig->baseline / (disparity + rig->doffs) : NAN;
}

static uint32_t sample_of(const FoveaStereoDrawing *d, double value)
{
    if (d->output != FOVEA_STEREO_COLOR)
        return value_sample(value, d->scale);
    return isnan(value) ? 0 : color_sample((value - d->color_min) / (d->color_max - d->color_min));
}

static void make_palette(DrawContext *p)
{
    const StereoShape *s = &p->stereo->plan.shape;
    const FoveaStereoDrawing *d = &p->drawing;
    uint32_t *palette = p->stereo->palette;

    if (d->output == FOVEA_STEREO_CONFIDENCE) {
        for (int i = 0; i <= STEREO_MAX_CONFIDENCE; i++)
            palette[i] = i ? sample_of(d, (double)i / STEREO_MAX_CONFIDENCE) : 0;
        return;
    }
    p->unknown = sample_of(d, NAN);
    for (int level = 0; level < level_count(s); level++) {
        const double disparity = disparity_of(s, level);

        palette[level] = sample_of(
            d, d->output == FOVEA_STEREO_DEPTH ? fovea_stereo_depth(d->rig, disparity) : disparity);
    }
}

/* Returns the number of samples that overflowed. */
ALWAYS_INLINE int draw_row(const DrawContext *p, int y, int sample_size)
{
    const FoveaStereo *stereo = p->stereo;
    const uint32_t *palette = stereo->palette,
                   *estimates = stereo->maps.estimates + y / 2 * stereo->plan.shape.pitch;
    const uint16_t *levels = stereo->maps.levels + y * stereo->plan.level_pitch;
    const int is_confidence = p->drawing.output == FOVEA_STEREO_CONFIDENCE;
    /* Unless this is set, either all pixels are known or none is. */
    const int is_per_cell =
        stereo->measures.valid > 0 && (is_confidence || stereo->params.leaves_holes);
    const int everywhere = stereo->measures.valid > 0;
    const uint32_t unknown = p->unknown;
    char *out = (char *)p->drawing.data + y * p->drawing.stride;
    int overflows = 0;

    for (int x = 0, width = stereo->plan.shape.width; x < width; x++, out += sample_size) {
        const int confidence = is_per_cell ? stereo_confidence(estimates[x / 2]) : everywhere;
        const uint32_t sample =
            confidence ? palette[is_confidence ? confidence : levels[x]] : unknown;

        overflows += store_map_sample(out, sample, sample_size);
    }
    return overflows;
}

/* ---- Maps of a raw rig, and points ---- */

/* Returns the confidence of the cell at a pixel of the rectified view, or -1 if it has no value. */
static int confidence_at(const DrawContext *p, int x, int y)
{
    const FoveaStereo *stereo = p->stereo;
    const StereoShape *s = &stereo->plan.shape;

    if (x < 0 || y < 0 || x >= s->width || y >= s->height || stereo->measures.valid == 0)
        return -1;
    const int cell = y / 2 * s->pitch + x / 2;
    const int confidence = stereo_confidence(stereo->maps.estimates[cell]);

    if (stereo->warps.raw && !p->restores && !(stereo->warps.coverage[cell] & STEREO_IN_LEFT))
        return -1;
    return confidence || !p->leaves_holes ? confidence : -1;
}

/* Stores the point at a position of the rectified view, whose depth there is `z`. */
static void store_point(char *out, const FoveaStereo *stereo, double x, double y, double z)
{
    const FoveaCamera *c = &stereo->info.rectified;
    const double at[3] = { z * (x - c->cx) / c->fx, z * (y - c->cy) / c->fy, z };
    float point[3];

    for (int i = 0; i < 3; i++)
        point[i] =
            (float)(stereo->warps.raw ? c->rotation[0][i] * at[0] + c->rotation[1][i] * at[1] +
                                            c->rotation[2][i] * at[2]
                                      : at[i]);
    memcpy(out, point, sizeof(point));
}

/*
 * Draws the value of the nearest rectified pixel, since a mean would invent surfaces at outlines.
 * The position is in mesh units. Returns 1 if the sample overflowed.
 */
ALWAYS_INLINE int draw_pixel(const DrawContext *p, char *out, int u, int v, int sample_size)
{
    const FoveaStereo *stereo = p->stereo;
    const FoveaStereoDrawing *d = &p->drawing;
    const int x = (u + MESH_UNIT / 2) >> MESH_BITS, y = (v + MESH_UNIT / 2) >> MESH_BITS;
    const int confidence = confidence_at(p, x, y);
    const int level = confidence < 0 ? 0 : stereo->maps.levels[y * stereo->plan.level_pitch + x];

    if (sample_size != POINT_SIZE && d->output == FOVEA_STEREO_CONFIDENCE)
        return store_map_sample(out, stereo->palette[MAX(confidence, 0)], sample_size);
    if (sample_size != POINT_SIZE && d->output != FOVEA_STEREO_DEPTH)
        return store_map_sample(out, confidence < 0 ? p->unknown : stereo->palette[level],
                                sample_size);
    double z =
        confidence < 0 ? NAN : fovea_stereo_depth(d->rig, disparity_of(&stereo->plan.shape, level));

    if (sample_size == POINT_SIZE) {
        store_point(out, stereo, (double)u / MESH_UNIT, (double)v / MESH_UNIT, z);
        return 0;
    }
    if (p->restores)
        z *= camera_depth_ratio(stereo, (double)u / MESH_UNIT, (double)v / MESH_UNIT);
    return store_map_sample(out, value_sample(z, d->scale), sample_size);
}

ALWAYS_INLINE int draw_row_by_position(const DrawContext *p, int y, int sample_size)
{
    const int width = p->stereo->plan.shape.width;
    int32_t *mesh = p->restores ? p->stereo->warps.restoring : NULL;
    char *out = (char *)p->drawing.data + y * p->drawing.stride;
    int overflows = 0;

    for (int node = 0; node * MESH_STEP < width; node++) {
        const int is_known = !mesh || mesh_is_known(mesh, width, node, y / MESH_STEP);
        int ends[2][2];

        for (int i = 0; i < 4; i++)
            ends[i / 2][i % 2] =
                mesh ? mesh_column(mesh, width, node + i % 2, y, i / 2)
                     : (i / 2 ? y : (node + i % 2) * MESH_STEP) * MESH_UNIT * MESH_STEP;
        for (int i = 0; i < MIN(MESH_STEP, width - node * MESH_STEP); i++, out += sample_size)
            overflows +=
                draw_pixel(p, out, is_known ? mesh_between(ends[0][0], ends[0][1], i) : -MESH_LIMIT,
                           mesh_between(ends[1][0], ends[1][1], i), sample_size);
    }
    return overflows;
}

/* ---- Drawing a map ---- */

ALWAYS_INLINE int draw_any_row(const DrawContext *p, int y, int sample_size)
{
    return p->stereo->warps.raw ? draw_row_by_position(p, y, sample_size)
                                : draw_row(p, y, sample_size);
}

static void draw_rows(void *context, int thread, int begin, int end)
{
    DrawContext *p = context;

    (void)thread;
    for (int y = begin; y < end; y++) {
        if (p->sample_size == 2)
            p->overflows += draw_any_row(p, y, 2);
        else if (p->sample_size == 3)
            p->overflows += draw_any_row(p, y, 3);
        else if (p->sample_size == 4)
            p->overflows += draw_any_row(p, y, 4);
        else
            draw_row_by_position(p, y, POINT_SIZE);
    }
}

static const char *drawing_fault(const DrawContext *p)
{
    const FoveaStereoDrawing *d = &p->drawing;

    if (!p->stereo->maps.levels)
        return "no pair has been matched";
    if ((unsigned)d->output > FOVEA_STEREO_POINTS || !(d->scale >= 0) ||
        !isfinite(d->scale + d->color_min + d->color_max))
        return "its output is unknown, or a number is out of range";
    if (d->output == FOVEA_STEREO_POINTS && !(p->stereo->info.rig.baseline > 0))
        return "points need a rig with a baseline in the context's parameters";
    if (d->output == FOVEA_STEREO_DEPTH &&
        !(d->rig && d->rig->focal > 0 && d->rig->baseline > 0 &&
          isfinite(d->rig->focal + d->rig->baseline + d->rig->doffs)))
        return "depth needs a rig with a focal length and a baseline";
    if (!d->data || llabs(d->stride) < (ptrdiff_t)p->stereo->plan.shape.width * p->sample_size)
        return "its data is missing, or its stride is too small";
    return NULL;
}

int fovea_stereo_draw(FoveaStereo *stereo, const FoveaStereoDrawing *given)
{
    const StereoShape *s = &stereo->plan.shape;
    Stopwatch watch = stopwatch_start(stereo->params.profile);
    DrawContext p = { .stereo = stereo };
    FoveaStereoDrawing *d = &p.drawing;

    if (!IMPORT_STRUCT(FoveaStereoDrawing, d, given, stride))
        return FAIL(&stereo->log, FOVEA_ERROR_INVALID, "The drawing or its struct_size is missing");
    p.sample_size = d->output == FOVEA_STEREO_POINTS
                        ? POINT_SIZE
                        : bytes_per_sample(d->output == FOVEA_STEREO_COLOR, d->scale);
    p.restores = p.sample_size == POINT_SIZE ? stereo->warps.raw != NULL : restores_maps(stereo);
    p.leaves_holes = p.sample_size == POINT_SIZE || stereo->params.leaves_holes;
    d->rig = stereo->info.rig.focal > 0 ? &stereo->info.rig : d->rig;
    if (d->color_min == d->color_max)
        d->color_min = d->color_max = NAN;
    d->color_min = isnan(d->color_min) ? s->min_disparity : d->color_min;
    d->color_max = isnan(d->color_max) ? s->min_disparity + s->labels : d->color_max;
    d->color_max += d->color_min == d->color_max;
    const char *fault = drawing_fault(&p);

    if (fault)
        return FAIL(&stereo->log, FOVEA_ERROR_INVALID, "Cannot make a drawing: %s", fault);
    make_palette(&p);
    fovea_slice_threads_run(&stereo->slices, draw_rows, &p, s->height);
    fovea_stereo_add_time(stereo, STEREO_STAGE_DRAW, stopwatch_lap(&watch));
    return p.overflows;
}
