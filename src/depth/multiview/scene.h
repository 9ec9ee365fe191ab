/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the scene file readers. */
#ifndef FOVEA_DEPTH_MULTIVIEW_SCENE_H
#define FOVEA_DEPTH_MULTIVIEW_SCENE_H

#include <fovea/scene.h>

#include "base/arena.h"
#include "base/log.h"

/* A growable array. It grows as items are read, so a bogus count in a file allocates nothing. */
typedef struct List {
    void *items;
    int count, capacity;
} List;

/* Appends a zeroed item and returns it, or NULL if out of memory. */
void *fovea_list_add(List *list, size_t size);

/*
 * For lists whose items start with a uint32_t id. Sorting returns a duplicate id, or NULL if there
 * is none. Finding needs a sorted list.
 */
const uint32_t *fovea_sort_by_id(List *list, size_t size);
void *fovea_find_by_id(const List *list, size_t size, uint32_t id);

typedef struct Intrinsics {
    uint32_t id;
    FoveaCamera camera; /* without a pose */
    FoveaLens lens;
} Intrinsics;

typedef struct ViewIndex {
    uint32_t id;
    int view;
} ViewIndex;

struct FoveaScene {
    Arena arena;
    Log log;
    FoveaSceneFormat format;
    List intrinsics, views, points;
    List view_indices;
    List tracks; /* each point's views in turn, as ints */
};

/* Each returns why its argument is invalid, as a lower-case clause, or NULL if it is valid. */
const char *fovea_intrinsics_fault(const FoveaCamera *camera);
const char *fovea_view_name_fault(const FoveaScene *scene, const char *name);

/* Copies the name. Returns NULL if out of memory. */
FoveaSceneView *fovea_scene_add_view(FoveaScene *scene, uint32_t id, const char *name);

/* Call after adding all views and before adding any point. `path` is used in messages. */
int fovea_scene_sort_views(FoveaScene *scene, const char *path);

/*
 * Adds a view to the last point's track. Returns FOVEA_AGAIN, with no message, for an unknown id.
 */
int fovea_scene_add_observation(FoveaScene *scene, uint32_t view_id);

/* Returns FOVEA_AGAIN, with no message, if the folder has no model. */
int fovea_read_colmap(FoveaScene *scene, const char *given);

#define SCENE_FORMATS "A scene is an .sfm file, a transforms.json, or the folder of a COLMAP model"
#define BROKEN_SCENE  "Broken scene file '%s'"

typedef int (*SceneReader)(FoveaScene *scene, const void *source);

/* Allocates a scene and has `read` fill it. On failure *scene is NULL. */
int fovea_scene_new(FoveaScene **scene, SceneReader read, const void *source, Log log);

#endif
