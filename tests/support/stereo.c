/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/stereo.h"

#include <stdlib.h>
#include <string.h>

#include "cli/synthetic/room.h"
#include "image/plane.h"

static SceneCamera camera_of(const PairSpec *spec, int is_right)
{
    return (SceneCamera){ spec->width,
                          spec->height,
                          { is_right * scene_baseline(spec->width, spec->nearest) },
                          .time = spec->time };
}

static void draw_plane(const FoveaPicture *picture, int index, const PairSpec *spec, int is_right)
{
    const SceneCamera camera = camera_of(spec, is_right);
    const Plane plane = picture_plane(picture, index);
    uint32_t state = 2 * spec->seed + is_right + 1;

    for (int y = 0; y < plane.height; y++) {
        void *row = (void *)plane_row(&plane, y);

        for (int x = 0; x < plane.width; x++) {
            const ScenePoint point =
                scene_point(&camera, x - is_right * spec->shift, y - is_right * spec->drop);
            const int noisy =
                (picture->layout == FOVEA_LAYOUT_RGB ? point.rgb[index] : point.gray) +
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

double pair_disparity(const PairSpec *spec, int x, int y)
{
    const SceneCamera camera = camera_of(spec, 0);
    return spec->nearest * SCENE_NEAREST / scene_point(&camera, x, y).depth - spec->shift;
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
    if (seed % 4 != 3)
        return pair_render(&spec);
    return video_make_as(&(VideoSpec){ spec.width, spec.height, spec.depth, 2,
                                       seed / 4 % PATTERN_COUNT, .seed = seed },
                         spec.format);
}
