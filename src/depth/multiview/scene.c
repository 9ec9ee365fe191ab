/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/multiview/scene.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fovea/picture.h>
#include <fovea/rig.h>

#include "base/numeric.h"
#include "depth/multiview/scene_json.h"

/* ---- Lists ---- */

void *fovea_list_add(List *list, size_t size)
{
    if (list->count == list->capacity) {
        const int capacity = list->capacity < INT_MAX / 2 ? MAX(2 * list->capacity, 16) : 0;
        void *items = capacity ? reallocarray(list->items, capacity, size) : NULL;

        if (!items)
            return NULL;
        *list = (List){ items, list->count, capacity };
    }
    return memset((char *)list->items + list->count++ * size, 0, size);
}

static int compare_ids(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

const uint32_t *fovea_sort_by_id(List *list, size_t size)
{
    const char *items = list->items;

    if (list->count)
        qsort(list->items, list->count, size, compare_ids);
    for (int i = 1; i < list->count; i++)
        if (!compare_ids(items + (i - 1) * size, items + i * size))
            return (const uint32_t *)(items + i * size);
    return NULL;
}

void *fovea_find_by_id(const List *list, size_t size, uint32_t id)
{
    return list->count ? bsearch(&id, list->items, list->count, size, compare_ids) : NULL;
}

/* ---- Helpers for the file readers ---- */

const char *fovea_intrinsics_fault(const FoveaCamera *c)
{
    if (MIN(c->width, c->height) < 1 || MAX(c->width, c->height) > FOVEA_MAX_SIDE)
        return "a camera's width and height must be from 1 to 16384";
    if (!(c->fx > 0 && c->fy > 0 && isfinite(c->fx + c->fy)))
        return "a focal length must be positive";
    return NULL;
}

const char *fovea_view_name_fault(const FoveaScene *scene, const char *name)
{
    if (scene->views.count == FOVEA_MAX_VIEWS)
        return "a scene can have at most 20000 views";
    while ((unsigned char)*name >= ' ')
        name++;
    return *name ? "a photograph's name has a control character" : NULL;
}

/* Accepts Windows path separators too. */
static const char *file_name_of(const char *path)
{
    for (size_t length = 0; path[length = strcspn(path, "/\\")];)
        path += length + 1;
    return path;
}

FoveaSceneView *fovea_scene_add_view(FoveaScene *scene, uint32_t id, const char *name)
{
    char *copy = fovea_arena_printf(&scene->arena, "%s", name);
    FoveaSceneView *view = copy ? fovea_list_add(&scene->views, sizeof(*view)) : NULL;

    if (!view)
        return NULL;
    for (char *c = copy; (c = strchr(c, '\\'));)
        *c = '/';
    *view = (FoveaSceneView){ copy, file_name_of(copy), .id = id };
    return view;
}

static int compare_views(const void *first, const void *second)
{
    const FoveaSceneView *a = first, *b = second;
    const int by_file = strcmp(a->file_name, b->file_name),
              by_name = by_file ? by_file : strcmp(a->name, b->name);

    return by_name ? by_name : compare_ids(&a->id, &b->id);
}

int fovea_scene_sort_views(FoveaScene *scene, const char *path)
{
    const FoveaSceneView *views = scene->views.items;

    if (!scene->views.count)
        return FAIL(&scene->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ": it has no views", path);
    qsort(scene->views.items, scene->views.count, sizeof(*views), compare_views);
    for (int i = 0; i < scene->views.count; i++) {
        ViewIndex *index = fovea_list_add(&scene->view_indices, sizeof(*index));

        if (!index)
            return FAIL_MEMORY(&scene->log);
        if (i && *views[i].name && !strcmp(views[i].name, views[i - 1].name))
            return FAIL(&scene->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ": two views are named '%s'",
                        path, views[i].name);
        *index = (ViewIndex){ views[i].id, i };
    }
    const uint32_t *repeated = fovea_sort_by_id(&scene->view_indices, sizeof(ViewIndex));

    if (repeated)
        return FAIL(&scene->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ": two views have the id %u",
                    path, *repeated);
    return FOVEA_OK;
}

int fovea_scene_add_observation(FoveaScene *scene, uint32_t view_id)
{
    const ViewIndex *index = fovea_find_by_id(&scene->view_indices, sizeof(*index), view_id);

    if (!index)
        return FOVEA_AGAIN;
    int *entry = fovea_list_add(&scene->tracks, sizeof(*entry));

    if (!entry)
        return FAIL_MEMORY(&scene->log);
    *entry = index->view;
    ((FoveaScenePoint *)scene->points.items)[scene->points.count - 1].view_count++;
    ((FoveaSceneView *)scene->views.items)[index->view].point_count++;
    return FOVEA_OK;
}

/* ---- The public interface ---- */

/* Points each point at its list of views, and builds each view's list of points. */
static int link_tracks(FoveaScene *scene)
{
    FoveaSceneView *views = scene->views.items;
    FoveaScenePoint *points = scene->points.items;
    int *lists = ARENA_NEW(&scene->arena, int, scene->tracks.count);

    if (!lists)
        return FAIL_MEMORY(&scene->log);
    for (int v = 0, used = 0; v < scene->views.count; v++) {
        views[v].points = lists + used;
        used += views[v].point_count;
        views[v].point_count = 0;
    }
    for (int p = 0, used = 0; p < scene->points.count && scene->tracks.count;
         used += points[p++].view_count) {
        points[p].views = (const int *)scene->tracks.items + used;
        for (int i = 0; i < points[p].view_count; i++) {
            FoveaSceneView *view = &views[points[p].views[i]];

            lists[view->points - lists + view->point_count++] = p;
        }
    }
    return FOVEA_OK;
}

static int read_file(FoveaScene *scene, const char *path)
{
    json_t *root = NULL;
    int status = fovea_json_load(&root, path, &scene->log);

    if (status < 0)
        return status;
    status = (json_object_get(root, "frames") ? fovea_read_nerfstudio : fovea_read_sfm)(scene, root,
                                                                                        path);
    json_decref(root);
    return status;
}

static int read_folder(FoveaScene *scene, const char *folder)
{
    const int status = fovea_read_colmap(scene, folder);

    if (status != FOVEA_AGAIN)
        return status;
    const char *path = fovea_arena_printf(&scene->arena, "%s/transforms.json", folder);

    if (!path)
        return FAIL_MEMORY(&scene->log);
    if (access(path, F_OK))
        return FAIL(&scene->log, FOVEA_ERROR_IO,
                    "The folder '%s' has no COLMAP model (cameras.bin or cameras.txt), and no "
                    "transforms.json",
                    folder);
    return read_file(scene, path);
}

static int read_scene(FoveaScene *scene, const void *source)
{
    const char *path = source;
    struct stat file;

    if (stat(path, &file))
        return FAIL(&scene->log, FOVEA_ERROR_IO, "Cannot read the scene '%s': %s", path,
                    strerror(errno));
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(&scene->log);
    const int status = (S_ISDIR(file.st_mode) ? read_folder : read_file)(scene, path);

    c_locale_leave(locale);
    if (status < 0)
        return status;
    return link_tracks(scene);
}

int fovea_scene_new(FoveaScene **scene, SceneReader read, const void *source, Log log)
{
    *scene = calloc(1, sizeof(**scene));
    if (!*scene)
        return FAIL_MEMORY(&log);
    (*scene)->log = log;
    const int status = read(*scene, source);

    if (status < 0)
        fovea_scene_close(scene);
    return status;
}

int fovea_scene_open(FoveaScene **scene, const char *path, FoveaLogCallback callback,
                     void *log_opaque)
{
    return fovea_scene_new(scene, read_scene, path ? path : "", (Log){ callback, log_opaque });
}

FoveaSceneFormat fovea_scene_format(const FoveaScene *scene)
{
    return scene->format;
}

int fovea_scene_resize_view(FoveaScene *scene, int index, int width, int height)
{
    if (!fovea_scene_view(scene, index) || !fovea_scene_view(scene, index)->has_pose ||
        MAX(width, height) > FOVEA_MAX_SIDE)
        return FOVEA_ERROR_INVALID;
    return fovea_camera_resize(&((FoveaSceneView *)scene->views.items)[index].camera, width, height,
                               NULL, NULL);
}

const FoveaSceneView *fovea_scene_view(const FoveaScene *scene, int index)
{
    return index >= 0 && index < scene->views.count
               ? (const FoveaSceneView *)scene->views.items + index
               : NULL;
}

const FoveaScenePoint *fovea_scene_point(const FoveaScene *scene, int index)
{
    return index >= 0 && index < scene->points.count
               ? (const FoveaScenePoint *)scene->points.items + index
               : NULL;
}

int fovea_scene_view_count(const FoveaScene *scene)
{
    return scene->views.count;
}

static size_t common_suffix_length(const char *a, const char *b)
{
    const size_t a_length = strlen(a), b_length = strlen(b);
    size_t length = 0;

    while (length < MIN(a_length, b_length) && a[a_length - 1 - length] == b[b_length - 1 - length])
        length++;
    return length;
}

int fovea_scene_find(const FoveaScene *scene, const char *path)
{
    const FoveaSceneView *views = scene->views.items;
    const char *file_name = file_name_of(path);
    int found = FOVEA_NO_VIEW;
    size_t longest = 0;

    for (int i = 0; i < scene->views.count; i++) {
        const size_t length = strcmp(views[i].file_name, file_name) != 0
                                  ? 0
                                  : common_suffix_length(views[i].name, path);

        if (length && length >= longest)
            found = length > longest ? i : FOVEA_SEVERAL_VIEWS;
        longest = MAX(longest, length);
    }
    return found;
}

void fovea_scene_close(FoveaScene **scene)
{
    FoveaScene *s = *scene;

    if (!s)
        return;
    free(s->intrinsics.items);
    free(s->views.items);
    free(s->points.items);
    free(s->view_indices.items);
    free(s->tracks.items);
    fovea_arena_free(&s->arena);
    free(s);
    *scene = NULL;
}
