/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prepares a photograph for matching: undistorts it, downscales it, and builds both scales. */
#include <math.h>
#include <string.h>

#include "depth/common/lens.h"
#include "depth/multiview/multiview.h"
#include "image/plane.h"

enum {
    VALUE_UNIT = 1 << (MV_VALUE_BITS - 8),
    HIGH_PASS_RADIUS = 3, /* of the local mean that the coarse scale subtracts */
    HIGH_PASS_SIDE = 2 * HIGH_PASS_RADIUS + 1,
    EDGE_CONTRAST = 8 * VALUE_UNIT, /* a larger difference counts less and less in that mean */
};

typedef struct Preprocessor {
    const FoveaSceneView *source;
    const MvView *view;
    int factor, is_distorted, is_weighted;
    Plane planes[PLANES];
    float linear[256];                     /* linear light for each sRGB byte */
    int16_t influence[2 << MV_VALUE_BITS]; /* of each difference between two values */
} Preprocessor;

MvLayout fovea_mv_layout(const FoveaCamera *camera, int is_weighted)
{
    MvLayout l = { .size = 0 };
    size_t counts[MV_SCALES], used = 0;

    for (int scale = 0; scale < MV_SCALES; scale++) {
        const int width = ceil_shift(camera->width, scale == MV_COARSE),
                  height = ceil_shift(camera->height, scale == MV_COARSE);

        l.grids[scale] = (MvGrid){ width, height, ALIGN_UP(width + 1, MV_PADDING) };
        counts[scale] = (size_t)l.grids[scale].pitch * (height + 1);
        l.values[scale] = used;
        l.colors[scale] = used + counts[scale] * sizeof(uint16_t);
        used = l.colors[scale] + (is_weighted ? counts[scale] * sizeof(uint32_t) : 0);
    }
    l.guide = used;
    l.rgb = l.guide + counts[MV_COARSE] * sizeof(uint16_t);
    l.size = l.rgb + (size_t)camera->width * camera->height * PLANES;
    return l;
}

/* ---- Lens distortion ---- */

/* Maps a pixel of the undistorted camera to its position in the photograph. */
static void distort(const FoveaSceneView *view, double *at)
{
    const FoveaCamera *c = &view->camera;
    const double *k = view->lens.radial, *p = view->lens.tangential;
    const double x = (at[0] - c->cx) / c->fx, y = (at[1] - c->cy) / c->fy, r2 = x * x + y * y;
    double factor =
        (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) / (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));

    if (view->lens.is_fisheye) {
        const double angle = atan(sqrt(r2)), a2 = angle * angle;

        factor = r2 > 0
                     ? angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / sqrt(r2)
                     : 1;
    }
    at[0] = c->cx + c->fx * (x * factor + 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x));
    at[1] = c->cy + c->fy * (y * factor + 2 * p[1] * x * y + p[0] * (r2 + 2 * y * y));
}

/* ---- Masks ---- */

typedef struct Masker {
    const FoveaSceneView *source;
    const FoveaCamera *camera; /* of the map */
    const FoveaDepthMap *map;
    double max_angle;
    int plane_count; /* 0 without a mask */
    Plane planes[PLANES];
} Masker;

ALWAYS_INLINE int sample_of(const Plane *p, int x, int y)
{
    const void *row = plane_row(p, y);

    return p->depth > 8 ? ((const uint16_t *)row)[x * p->step] >> p->shift
                        : ((const uint8_t *)row)[x * p->step];
}

static int is_masked(const Masker *m, int x, int y)
{
    const FoveaCamera *c = m->camera, *full = &m->source->camera;
    const double ray[] = { (x - c->cx) / c->fx, (y - c->cy) / c->fy, 1 };
    double at[2];

    fovea_lens_project(at, full, &m->source->lens, m->max_angle, ray);
    const double across = (at[0] + 0.5) / full->width, down = (at[1] + 0.5) / full->height;

    if (!(across >= 0 && down >= 0 && across < 1 && down < 1))
        return 1;
    for (const Plane *p = m->planes; p < m->planes + m->plane_count; p++)
        if (sample_of(p, (int)(across * p->width), (int)(down * p->height)))
            return 0;
    return m->plane_count > 0;
}

static void mask_rows(void *masker, int thread, int begin, int end)
{
    const Masker *m = masker;
    const int width = m->camera->width;

    (void)thread;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < width; x++) {
            if (!is_masked(m, x, y))
                continue;
            m->map->depth[y * width + x] = NAN;
            m->map->similarity[y * width + x] = 0;
        }
    }
}

void fovea_mv_mask(FoveaMultiview *mv, int view, const FoveaDepthMap *map, const FoveaPicture *mask)
{
    Masker m = { fovea_scene_view(mv->params.scene, view), &mv->views[view].plan.camera, map,
                 .plane_count = mask ? plane_count(mask) : 0 };

    if (!mask && !fovea_lens_is_distorted(&m.source->lens))
        return;
    m.max_angle = fovea_lens_max_angle(&m.source->lens);
    for (int i = 0; i < m.plane_count; i++)
        m.planes[i] = picture_plane(mask, i);
    fovea_slice_threads_run(&mv->slices, mask_rows, &m, m.camera->height);
}

/* ---- The fine scale ---- */

ALWAYS_INLINE void add_pixel(float *rgb, const Preprocessor *pre, int x, int y, float weight)
{
    for (int c = 0; c < PLANES; c++)
        rgb[c] += weight * (float)sample_of(&pre->planes[c], x, y);
}

static void add_undistorted(float *rgb, const Preprocessor *pre, int x, int y)
{
    const int width = pre->planes->width, height = pre->planes->height;
    double at[] = { x, y };

    distort(pre->source, at);
    const double u = at[0] > 0 ? MIN(at[0], width - 1) : 0,
                 v = at[1] > 0 ? MIN(at[1], height - 1) : 0;
    const int left = MIN((int)u, width - 2), top = MIN((int)v, height - 2);
    const float right = (float)(u - left), down = (float)(v - top);

    for (int i = 0; i < 4; i++)
        add_pixel(rgb, pre, left + i % 2, top + i / 2,
                  (i % 2 ? right : 1 - right) * (i / 2 ? down : 1 - down));
}

static float lab_curve(float ratio)
{
    return ratio > 0.008856F ? cbrtf(ratio) : 7.787F * ratio + 16.0F / 116;
}

/* Returns CIE L*a*b* under D65, scaled by 2.55, with 128 added to a* and b*. */
static uint32_t color_of(const Preprocessor *pre, const uint8_t *rgb)
{
    const float r = pre->linear[rgb[0]], g = pre->linear[rgb[1]], b = pre->linear[rgb[2]];
    const float x = lab_curve(0.4339F * r + 0.3762F * g + 0.1899F * b),
                y = lab_curve(0.2126F * r + 0.7152F * g + 0.0722F * b),
                z = lab_curve(0.0177F * r + 0.1095F * g + 0.8728F * b);
    const float lab[] = { 2.55F * (116 * y - 16), 128 + 2.55F * 500 * (x - y),
                          128 + 2.55F * 200 * (y - z) };
    uint32_t color = 0;

    for (int c = 0; c < COUNT_OF(lab); c++)
        color |= (uint32_t)CLAMP(lab[c] + 0.5F, 0, UINT8_MAX) << 8 * c;
    return color;
}

static void downscale_rows(void *preprocessor, int thread, int begin, int end)
{
    const Preprocessor *pre = preprocessor;
    const MvLayout *l = &pre->view->layout;
    const MvGrid grid = l->grids[MV_FINE];
    const float to_byte =
        255.0F / (float)((1 << pre->planes->depth) - 1) / (float)(pre->factor * pre->factor);
    uint16_t *values = (uint16_t *)(pre->view->memory + l->values[MV_FINE]);
    uint32_t *colors = (uint32_t *)(pre->view->memory + l->colors[MV_FINE]);

    (void)thread;
    for (int y = begin; y < end; y++) {
        uint8_t *bytes = (uint8_t *)pre->view->memory + l->rgb + (size_t)y * grid.width * PLANES;

        for (int x = 0; x < grid.width; x++, bytes += PLANES) {
            float rgb[PLANES] = { 0 };

            for (int row = y * pre->factor; row < (y + 1) * pre->factor; row++)
                for (int column = x * pre->factor; column < (x + 1) * pre->factor; column++)
                    pre->is_distorted ? add_undistorted(rgb, pre, column, row)
                                      : add_pixel(rgb, pre, column, row, 1);
            for (int c = 0; c < PLANES; c++) {
                rgb[c] = MIN(rgb[c] * to_byte, UINT8_MAX);
                // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative
                bytes[c] = (uint8_t)(rgb[c] + 0.5F);
            }
            values[y * grid.pitch + x] =
                // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative
                (uint16_t)((0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2]) * VALUE_UNIT +
                           0.5F);
            if (pre->is_weighted)
                colors[y * grid.pitch + x] = color_of(pre, bytes);
        }
    }
}

/* ---- The coarse scale. The 2x2 means are kept in the guide's buffer. ---- */

static void halve_rows(void *preprocessor, int thread, int begin, int end)
{
    const Preprocessor *pre = preprocessor;
    const MvLayout *l = &pre->view->layout;
    const MvGrid fine = l->grids[MV_FINE], coarse = l->grids[MV_COARSE];
    char *memory = pre->view->memory;

    (void)thread;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < coarse.width; x++) {
            int sum = 2;
            uint32_t even = 0x20002, odd = 0x200; /* colour bytes, spaced to allow carries */

            for (int i = 0; i < 4; i++) {
                const int at = MIN(2 * y + i / 2, fine.height - 1) * fine.pitch +
                               MIN(2 * x + i % 2, fine.width - 1);
                const uint32_t color =
                    pre->is_weighted ? load_u32(memory + l->colors[MV_FINE], at) : 0;

                sum += (int)load_u16(memory + l->values[MV_FINE], at);
                even += color & 0xff00ff;
                odd += color & 0xff00;
            }
            store_u16(memory + l->guide, y * coarse.pitch + x, sum / 4);
            if (pre->is_weighted)
                ((uint32_t *)(memory + l->colors[MV_COARSE]))[y * coarse.pitch + x] =
                    (even / 4 & 0xff00ff) | (odd / 4 & 0xff00);
        }
    }
}

/*
 * Subtracts the local mean. Shading and vignetting make ramps on textureless surfaces, and any two
 * ramps correlate. The mean is bilateral: otherwise a strong edge would outweigh the faint texture
 * beside it, and a near object would spread over its background.
 */
static void high_pass_rows(void *preprocessor, int thread, int begin, int end)
{
    const Preprocessor *pre = preprocessor;
    const MvLayout *l = &pre->view->layout;
    const MvGrid grid = l->grids[MV_COARSE];
    const uint16_t *means = (const uint16_t *)(pre->view->memory + l->guide);
    const int area = HIGH_PASS_SIDE * HIGH_PASS_SIDE;

    (void)thread;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < grid.width; x++) {
            const int16_t *influence =
                pre->influence + (1 << MV_VALUE_BITS) - means[y * grid.pitch + x];
            int sum = MV_MID_VALUE * area + area / 2, columns[HIGH_PASS_SIDE];

            for (int i = 0; i < HIGH_PASS_SIDE; i++)
                columns[i] = CLAMP(x - HIGH_PASS_RADIUS + i, 0, grid.width - 1);
            for (int j = y - HIGH_PASS_RADIUS; j <= y + HIGH_PASS_RADIUS; j++) {
                const uint16_t *row = means + CLAMP(j, 0, grid.height - 1) * grid.pitch;

                UNROLL
                for (int i = 0; i < HIGH_PASS_SIDE; i++)
                    sum -= influence[row[columns[i]]];
            }
            store_u16(pre->view->memory + l->values[MV_COARSE], y * grid.pitch + x, sum / area);
        }
    }
}

void fovea_mv_preprocess(FoveaMultiview *mv, int index, const FoveaPicture *photo)
{
    Preprocessor pre = { fovea_scene_view(mv->params.scene, index), &mv->views[index],
                         mv->params.downscale, .is_weighted = mv->preset->is_weighted };
    const MvLayout *l = &pre.view->layout;
    const MvGrid coarse = l->grids[MV_COARSE];
    uint16_t *guide = (uint16_t *)(pre.view->memory + l->guide);

    pre.is_distorted = fovea_lens_is_distorted(&pre.source->lens);
    for (int c = 0; c < PLANES; c++)
        pre.planes[c] = picture_plane(photo, c % plane_count(photo));
    for (int i = 0; i < COUNT_OF(pre.linear); i++)
        pre.linear[i] =
            (float)(i <= 10 ? i / 255.0 / 12.92 : pow((i / 255.0 + 0.055) / 1.055, 2.4));
    for (int i = 0; i < COUNT_OF(pre.influence); i++) {
        const double ratio = (double)(i - (1 << MV_VALUE_BITS)) / EDGE_CONTRAST;

        pre.influence[i] = (int16_t)lrint(2 * MV_MAX_DETAIL * ratio / (1 + ratio * ratio));
    }
    fovea_slice_threads_run(&mv->slices, downscale_rows, &pre, l->grids[MV_FINE].height);
    fovea_slice_threads_run(&mv->slices, halve_rows, &pre, coarse.height);
    fovea_slice_threads_run(&mv->slices, high_pass_rows, &pre, coarse.height);
    for (int i = 0; i < coarse.pitch * coarse.height; i++)
        guide[i] /= VALUE_UNIT;
}
