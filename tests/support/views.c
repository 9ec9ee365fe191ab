/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/views.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "cli/synthetic/room_scene.h"
#include "image/plane.h"

Views views_render(int count, int width, int height, double radial)
{
    Views views = { .photos = video_make_as(
                        &(VideoSpec){ width, height, 8, count, .pattern = PATTERN_FLASH },
                        VIDEO_RGB) };

    for (int i = 0; i < count; i++) {
        views.cameras[i] = room_camera(i, count, width, height);
        views.cameras[i].radial = radial;
        for (int at = 0; at < width * height; at++) {
            const ScenePoint point = scene_point(&views.cameras[i], at % width, at / width);

            for (int c = 0; c < PLANES; c++) {
                const Plane plane = picture_plane(&views.photos.pictures[i], c);

                ((uint8_t *)plane_row(&plane, at / width))[at % width * plane.step] = point.rgb[c];
            }
        }
    }
    if (!(views.scene = room_scene_open(views.cameras, count)))
        abort();
    return views;
}

void views_free(Views *views)
{
    video_free(&views->photos);
    fovea_scene_close(&views->scene);
}

int views_open(FoveaMultiview **multiview, FoveaMultiviewParams params, const Views *views)
{
    params.struct_size = sizeof(params);
    params.scene = views->scene;
    params.min_depth = params.min_depth > 0 ? params.min_depth : 1.5;
    params.max_depth = 10;
    int status = fovea_multiview_open(multiview, &params);

    for (int i = 0; i < views->photos.frames && status == FOVEA_OK; i++)
        status = fovea_multiview_load(*multiview, i, &views->photos.pictures[i]);
    return status;
}

Solved solve_with(FoveaMultiview *multiview, int view)
{
    const FoveaCamera *c = &fovea_multiview_plan(multiview, view)->camera;
    Solved s = { .width = c->width, .count = c->width * c->height };

    s.map = (FoveaDepthMap){ reallocarray(NULL, s.count, sizeof(float)),
                             reallocarray(NULL, s.count, sizeof(float)) };
    s.status = fovea_multiview_solve(multiview, view, &s.map);
    return s;
}

Solved solve_view(FoveaMultiviewParams params, const Views *views, int view)
{
    FoveaMultiview *multiview = NULL;
    Solved s = { .status = views_open(&multiview, params, views) };

    if (s.status == FOVEA_OK)
        s = solve_with(multiview, view);
    fovea_multiview_close(&multiview);
    return s;
}

double solved_agree(const Solved *a, const Solved *b, double tolerance)
{
    int count = 0;

    for (int i = 0; i < a->count && a->status == FOVEA_OK && b->status == FOVEA_OK; i++)
        count += fabsf(a->map.depth[i] - b->map.depth[i]) <= tolerance * a->map.depth[i] ||
                 (isnan(a->map.depth[i]) && isnan(b->map.depth[i]));
    return (double)count / a->count;
}

void solved_free(Solved *solved)
{
    free(solved->map.depth);
    free(solved->map.similarity);
}
