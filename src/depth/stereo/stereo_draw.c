/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the result of a match, through a lookup table from levels or confidences to samples. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/abi.h"
#include "depth/common/map_samples.h"
#include "depth/stereo/stereo.h"

typedef struct DrawContext {
    const FoveaStereo *stereo;
    FoveaStereoDrawing drawing;
    uint32_t unknown;
    int sample_size;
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

static void draw_rows(void *context, int thread, int begin, int end)
{
    DrawContext *p = context;

    (void)thread;
    for (int y = begin; y < end; y++)
        p->overflows += p->sample_size == 2
                            ? draw_row(p, y, 2)
                            : (p->sample_size == 3 ? draw_row(p, y, 3) : draw_row(p, y, 4));
}

static const char *drawing_fault(const DrawContext *p)
{
    const FoveaStereoDrawing *d = &p->drawing;

    if (!p->stereo->maps.levels)
        return "no pair has been matched";
    if ((unsigned)d->output > FOVEA_STEREO_COLOR || !(d->scale >= 0) ||
        !isfinite(d->scale + d->color_min + d->color_max))
        return "its output is unknown, or a number is out of range";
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
    p.sample_size = bytes_per_sample(d->output == FOVEA_STEREO_COLOR, d->scale);
    const char *fault = drawing_fault(&p);

    if (fault)
        return FAIL(&stereo->log, FOVEA_ERROR_INVALID, "Cannot make a drawing: %s", fault);
    if (d->color_min == d->color_max) {
        d->color_min = s->min_disparity;
        d->color_max = s->min_disparity + s->labels;
    }
    make_palette(&p);
    fovea_slice_threads_run(&stereo->slices, draw_rows, &p, s->height);
    fovea_stereo_add_time(stereo, STEREO_STAGE_DRAW, stopwatch_lap(&watch));
    return p.overflows;
}
