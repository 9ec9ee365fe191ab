/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the readers of JSON scenes. The first error is logged, and kept in `status`. */
#ifndef FOVEA_DEPTH_MULTIVIEW_SCENE_JSON_H
#define FOVEA_DEPTH_MULTIVIEW_SCENE_JSON_H

#include <jansson.h>

#include "depth/multiview/scene.h"

typedef struct JsonReader {
    FoveaScene *scene;
    const char *path;
    int status;
    const char *list; /* the list being read; `index` is the current entry */
    size_t index;
} JsonReader;

/* Parses a file. The caller releases *root, which stays NULL on failure. */
int fovea_json_load(json_t **root, const char *path, const Log *log);

/* `key` may be empty, for a fault of the whole entry. */
void fovea_json_fail(JsonReader *r, const char *key, const char *fault);
void fovea_json_refuse(JsonReader *r, const char *what, const char *name);

/* Returns NaN unless the value is a finite number, or a string that holds one. */
double fovea_json_to_number(const json_t *json);

/* These fail if the key is missing. */
double fovea_json_number(JsonReader *r, const json_t *object, const char *key);
uint32_t fovea_json_integer(JsonReader *r, const json_t *object, const char *key, uint32_t limit);
void fovea_json_numbers(JsonReader *r, const json_t *object, const char *key, double *values,
                        size_t count);

/* These return `otherwise` if the key is missing or null, and fail for a value of another type. */
const char *fovea_json_text(JsonReader *r, const json_t *object, const char *key,
                            const char *otherwise);
int fovea_json_flag(JsonReader *r, const json_t *object, const char *key, int otherwise);

/*
 * Sets a camera's pose. `axes` has the camera's x, y and z in the world as its rows. Fails, naming
 * `key`, unless that is a rotation.
 */
void fovea_json_set_pose(JsonReader *r, const char *key, FoveaCamera *camera, double axes[3][3],
                         const double centre[3]);

int fovea_read_sfm(FoveaScene *scene, const json_t *root, const char *path);
int fovea_read_nerfstudio(FoveaScene *scene, const json_t *root, const char *path);

#endif
