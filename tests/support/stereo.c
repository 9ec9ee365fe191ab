/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/stereo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/synthetic/room.h"
#include "image/plane.h"

static SceneCamera camera_of(const PairSpec *spec, int is_right)
{
    return (SceneCamera){ spec->width,
                          spec->height,
                          { is_right * scene_baseline(spec->width, spec->nearest) },
                          .time = spec->time,
                          .yaw = is_right ? -spec->yaw : spec->yaw,
                          .radial = spec->radial };
}

/* Roll and zoom are about the centre of the view. */
static double sample_view(const PairSpec *spec, int is_right, int channel, int column, int row)
{
    const SceneCamera camera = camera_of(spec, is_right);
    const double angle = is_right * spec->roll * M_PI / 180, zoom = 1 + is_right * spec->zoom / 100;
    const double cx = (spec->width - 1) / 2.0, cy = (spec->height - 1) / 2.0;
    const double u = column - cx, v = row - is_right * spec->drop - cy;
    const double x = cx + (u * cos(angle) + v * sin(angle)) / zoom - is_right * spec->shift,
                 y = cy + (v * cos(angle) - u * sin(angle)) / zoom;
    double sum = 0;

    for (int i = 0; i < 4; i++) {
        const int at_x = (int)floor(x) + i % 2, at_y = (int)floor(y) + i / 2;
        const double weight = (1 - fabs(x - at_x)) * (1 - fabs(y - at_y));

        if (weight > 0) {
            const ScenePoint point = scene_point(&camera, at_x, at_y);

            sum += weight * (channel < 0 ? point.gray : point.rgb[channel]);
        }
    }
    return sum * (1 - is_right * spec->darkening);
}

static void draw_plane(const FoveaPicture *picture, int index, const PairSpec *spec, int is_right)
{
    const int channel = picture->layout == FOVEA_LAYOUT_RGB ? index : -1;
    const Plane plane = picture_plane(picture, index);
    uint32_t state = 2 * spec->seed + is_right + 1;

    for (int y = 0; y < plane.height; y++) {
        void *row = (void *)plane_row(&plane, y);

        for (int x = 0; x < plane.width; x++) {
            const int noisy = (int)lround(sample_view(spec, is_right, channel, x, y)) +
                              random_between(&state, -spec->noise, spec->noise);

            if (plane.depth == 8)
                ((uint8_t *)row)[x * plane.step] = (uint8_t)CLAMP(noisy, 0, 255);
            else
                ((uint16_t *)row)[x * plane.step] =
                    (uint16_t)(CLAMP(noisy, 0, 255) << (plane.depth - 8));
        }
    }
}

Video pair_render(const PairSpec *spec)
{
    const VideoSpec blank = { spec->width, spec->height, MAX(spec->depth, 8), 2,
                              .pattern = PATTERN_FLASH };
    const Video pair = video_make_as(&blank, spec->format);

    for (int view = 0; view < 2; view++)
        for (int i = 0; i < (spec->format.layout == FOVEA_LAYOUT_RGB ? PLANES : 1); i++)
            draw_plane(&pair.pictures[view], i, spec, view);
    return pair;
}

double pair_depth(const PairSpec *spec, int x, int y)
{
    const SceneCamera camera = camera_of(spec, 0);
    return scene_point(&camera, x, y).depth;
}

double pair_disparity(const PairSpec *spec, int x, int y)
{
    return spec->nearest * SCENE_NEAREST / pair_depth(spec, x, y) - spec->shift;
}

FoveaRig pair_rig(const PairSpec *spec)
{
    const double focal = scene_focal(spec->width), yaw = spec->yaw;
    FoveaRig rig = { FOVEA_RIG_INIT, .camera_count = 2, .has_poses = 1, .kitti_camera = -1 };

    for (int i = 0; i < 2; i++) {
        const double c = cos(2 * i * yaw), s = sin(2 * i * yaw);
        const double baseline = i * scene_baseline(spec->width, spec->nearest);

        rig.cameras[i] = (FoveaCamera){ spec->width,
                                        spec->height,
                                        focal,
                                        focal,
                                        (spec->width - 1) / 2.0,
                                        (spec->height - 1) / 2.0,
                                        { { c, 0, s }, { 0, 1, 0 }, { -s, 0, c } },
                                        { -baseline * cos(yaw), 0, baseline * sin(yaw) } };
        rig.lenses[i].radial[0] = spec->radial;
    }
    return rig;
}

Match match_with(FoveaStereo *stereo, const FoveaPicture *left, const FoveaPicture *right,
                 int width, int height)
{
    const FoveaStereoMeasures *measures = NULL;
    Match m = { fovea_stereo_match(stereo, left, right, &measures), .count = width * height };
    FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT,
                                   .stride = width * (ptrdiff_t)sizeof(float) };

    if (m.status < 0)
        return m;
    m.measures = *measures;
    drawing.data = m.disparities = malloc(m.count * sizeof(float));
    m.status = fovea_stereo_draw(stereo, &drawing);
    drawing.output = FOVEA_STEREO_CONFIDENCE;
    drawing.data = m.confidences = malloc(m.count * sizeof(float));
    m.status |= fovea_stereo_draw(stereo, &drawing);
    return m;
}

Match match_pair(FoveaStereoParams params, const Video *pair)
{
    FoveaStereo *stereo = NULL;

    params.struct_size = sizeof(params);
    params.width = pair->pictures->width;
    params.height = pair->pictures->height;
    Match m = { .status = fovea_stereo_open(&stereo, &params) };

    if (stereo)
        m = match_with(stereo, &pair->pictures[0], &pair->pictures[1], params.width, params.height);
    fovea_stereo_close(&stereo);
    return m;
}

static int same_bits(const void *a, const void *b, size_t size)
{
    return !memcmp(a, b, size);
}

int match_is_same(const Match *a, const Match *b)
{
    return a->status == FOVEA_OK && b->status == FOVEA_OK &&
           same_bits(&a->measures, &b->measures, sizeof(a->measures)) &&
           same_bits(a->disparities, b->disparities, a->count * sizeof(float)) &&
           same_bits(a->confidences, b->confidences, a->count * sizeof(float));
}

void match_free(Match *match)
{
    free(match->disparities);
    free(match->confidences);
}

Video pair_random(FoveaStereoParams *params, uint32_t seed, int widest)
{
    const VideoFormat formats[] = { VIDEO_GRAY, VIDEO_420, VIDEO_NV12, VIDEO_RGB };
    uint32_t state = 977 * seed + 1;
    PairSpec spec = { .seed = seed, .format = formats[seed / 3 % COUNT_OF(formats)] };

    spec.width = random_between(&state, 8, widest);
    spec.height = random_between(&state, 8, widest > 128 ? 75 : MIN(widest, 41));
    spec.depth = random_between(&state, 8, 16);
    spec.noise = random_between(&state, 0, 4);
    *params =
        (FoveaStereoParams){ .preset = seed % 3, .leaves_holes = seed % 5 == 0, .threads = 1 };
    params->disparities = random_between(&state, 1, spec.width);
    params->min_disparity =
        random_between(&state, 1 - params->disparities, MIN(8, spec.width - params->disparities));
    spec.nearest = MIN(params->disparities, spec.width / 4);
    spec.shift = MIN(-params->min_disparity, spec.width / 4);
    if (seed % 7 == 2)
        params->disparities = params->min_disparity = 0;
    if (seed % 4 != 3)
        return pair_render(&spec);
    return video_make_as(&(VideoSpec){ spec.width, spec.height, spec.depth, 2,
                                       seed / 4 % PATTERN_COUNT, .seed = seed },
                         spec.format);
}
