/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a scene of a rig's cameras. */
#include <stdio.h>

#include <fovea/rig.h>

#include "depth/multiview/scene.h"

static int add_cameras(FoveaScene *scene, const void *source)
{
    const FoveaRig *rig = source;

    scene->format = FOVEA_SCENE_RIG;
    if (!rig || rig->struct_size < sizeof(*rig) || rig->camera_count > FOVEA_MAX_RIG_CAMERAS)
        return FAIL(&scene->log, FOVEA_ERROR_INVALID, "The rig or its struct_size is missing");
    if (!rig->has_poses)
        return FAIL(&scene->log, FOVEA_ERROR_INVALID,
                    "The calibration must have two or more cameras, and the poses between them");
    for (int i = 0; i < rig->camera_count; i++) {
        const char *fault = fovea_intrinsics_fault(&rig->cameras[i]);
        char name[16];

        if (fault)
            return FAIL(&scene->log, FOVEA_ERROR_INVALID, "Cannot use the rig: %s", fault);
        snprintf(name, sizeof(name), "cam%02d", i); /* views are sorted by name */
        FoveaSceneView *view = fovea_scene_add_view(scene, i, name);

        if (!view)
            return FAIL_MEMORY(&scene->log);
        view->has_pose = 1;
        view->camera = rig->cameras[i];
        view->lens = rig->lenses[i];
    }
    return fovea_scene_sort_views(scene, "rig");
}

int fovea_scene_from_rig(FoveaScene **scene, const FoveaRig *rig, FoveaLogCallback callback,
                         void *log_opaque)
{
    return fovea_scene_new(scene, add_cameras, rig, (Log){ callback, log_opaque });
}
