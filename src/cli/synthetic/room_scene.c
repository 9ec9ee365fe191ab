/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/synthetic/room_scene.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

SceneCamera room_camera(int index, int count, int width, int height)
{
    const double place = 0.25 * (index - (count - 1) / 2.0);

    return (SceneCamera){
        width, height, { place, 0.1 * (index % 2) - 0.2, 0.05 * (index % 3) }, .yaw = -place / 5
    };
}

static void print_camera(FILE *cameras, FILE *images, const SceneCamera *c, int id)
{
    const double *at = c->position;

    fprintf(cameras, "%d SIMPLE_RADIAL %d %d %.17g %g %g %g\n", id, c->width, c->height,
            scene_focal(c->width), c->width / 2.0, c->height / 2.0, c->radial);
    fprintf(images, "%d %.17g 0 %.17g 0 %.17g %.17g %.17g %d %d.png\n\n", id, cos(c->yaw / 2),
            -sin(c->yaw / 2), sin(c->yaw) * at[2] - cos(c->yaw) * at[0], -at[1],
            -sin(c->yaw) * at[0] - cos(c->yaw) * at[2], id, id);
}

FoveaScene *room_scene_open(const SceneCamera *cameras, int count)
{
    static const char *const names[] = { "cameras", "images", "points3D" };
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX - 32], paths[COUNT_OF(names)][PATH_MAX];
    FILE *files[COUNT_OF(names)];
    FoveaScene *scene = NULL;
    int is_written = 1;

    snprintf(folder, sizeof(folder), "%s/fovea-scene-XXXXXX",
             parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(folder))
        return NULL;
    for (int i = 0; i < COUNT_OF(names); i++) {
        snprintf(paths[i], sizeof(paths[i]), "%s/%s.txt", folder, names[i]);
        files[i] = fopen(paths[i], "w");
    }
    for (int i = 0; i < count && files[0] && files[1]; i++)
        print_camera(files[0], files[1], &cameras[i], i);
    for (int i = 0; i < COUNT_OF(names); i++)
        is_written &= files[i] && !fclose(files[i]);
    if (is_written)
        fovea_scene_open(&scene, folder, NULL, NULL);
    for (int i = 0; i < COUNT_OF(names); i++)
        remove(paths[i]);
    remove(folder);
    return scene;
}
