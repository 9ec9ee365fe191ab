/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of cameras in the room of room.h, as a multi-view scene. */
#ifndef FOVEA_CLI_SYNTHETIC_ROOM_SCENE_H
#define FOVEA_CLI_SYNTHETIC_ROOM_SCENE_H

#include <fovea/scene.h>

#include "cli/synthetic/room.h"

/* The cameras stand 25 cm apart, and turn towards the middle of the room. */
SceneCamera room_camera(int index, int count, int width, int height);

/* Returns a scene without points, or NULL. It is read from a COLMAP model in a temporary folder. */
FoveaScene *room_scene_open(const SceneCamera *cameras, int count);

#endif
