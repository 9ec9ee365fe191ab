/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of scenes share. */
#ifndef FOVEA_DEPTH_MULTIVIEW_SCENE_H
#define FOVEA_DEPTH_MULTIVIEW_SCENE_H

#include <fovea/scene.h>

#include "base/arena.h"
#include "base/log.h"

/* It grows as a file is read, so a false count in the file takes no memory. */
typedef struct List {
    void *items;
    int count, capacity;
} List;

/* Returns a new last item, as zeros; or NULL. */
void *fovea_list_add(List *list, size_t size);

/* The items of these two lists start with a uint32_t. Sorting returns a repeated one, or NULL. */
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
    List intrinsics, views, points;
    List view_indices;
    List tracks; /* each point's views in turn, as ints */
};

/* Why a camera or a name cannot be, as a sentence without its stop; or NULL. */
const char *fovea_intrinsics_fault(const FoveaCamera *camera);
const char *fovea_view_name_fault(const FoveaScene *scene, const char *name);

/* Copies the name. NULL if memory ran out. */
FoveaSceneView *fovea_scene_add_view(FoveaScene *scene, uint32_t id, const char *name);

/* Once all views are added, and before any point. `path` is of their file. */
int fovea_scene_sort_views(FoveaScene *scene, const char *path);

/* Adds a view to the last point's track. Returns FOVEA_AGAIN, in silence, if there is no such view.
 */
int fovea_scene_add_observation(FoveaScene *scene, uint32_t view_id);

int fovea_read_colmap(FoveaScene *scene, const char *given);
int fovea_read_sfm(FoveaScene *scene, const char *path);

#define BROKEN_SCENE "Broken scene file '%s'"

#endif
