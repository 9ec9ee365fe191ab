/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prepares a photograph for matching: undistorts it, downscales it, and builds both scales. */
#include <math.h>
#include <string.h>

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
    float linear[256]; /* linear light for each sRGB byte */
    const FoveaDepthMap *map;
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

static int is_distorted(const FoveaLens *lens)
{
    int has_terms = lens->tangential[0] != 0 || lens->tangential[1] != 0;

    for (int i = 0; i < COUNT_OF(lens->radial); i++)
        has_terms |= lens->radial[i] != 0;
    return has_terms || lens->is_fisheye;
}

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

static void mask_rows(void *preprocessor, int thread, int begin, int end)
{
    const Preprocessor *pre = preprocessor;
    const FoveaCamera *full = &pre->source->camera;
    const int width = pre->view->plan.camera.width;

    (void)thread;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < width; x++) {
            double at[] = { (x + 0.5) * pre->factor - 0.5, (y + 0.5) * pre->factor - 0.5 };

            distort(pre->source, at);
            if (at[0] >= -0.5 && at[1] >= -0.5 && at[0] <= full->width - 0.5 &&
                at[1] <= full->height - 0.5)
                continue;
            pre->map->depth[y * width + x] = NAN;
            pre->map->similarity[y * width + x] = 0;
        }
    }
}

void fovea_mv_mask(FoveaMultiview *mv, int view, const FoveaDepthMap *map)
{
    Preprocessor pre = { fovea_scene_view(mv->params.scene, view), &mv->views[view],
                         mv->params.downscale, .map = map };

    if (is_distorted(&pre.source->lens))
        fovea_slice_threads_run(&mv->slices, mask_rows, &pre, pre.view->plan.camera.height);
}

/* ---- The fine scale ---- */

ALWAYS_INLINE void add_pixel(float *rgb, const Preprocessor *pre, int x, int y, float weight)
{
    for (int c = 0; c < PLANES; c++) {
        const Plane *p = &pre->planes[c];
        const void *row = plane_row(p, y);

        rgb[c] += weight * (float)(p->depth > 8 ? ((const uint16_t *)row)[x * p->step] >> p->shift
                                                : ((const uint8_t *)row)[x * p->step]);
    }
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

    pre.is_distorted = is_distorted(&pre.source->lens);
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
