/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classes of a detection model: their names, and those that the user wants. */
#ifndef FOVEA_INFER_CLASSES_H
#define FOVEA_INFER_CLASSES_H

#include "base/arena.h"
#include "base/log.h"

enum {
    MAX_CLASSES = 10000
};

typedef struct Classes {
    int count;
    const char **names;
    uint8_t *is_wanted;
} Classes;

/*
 * `names` is NULL, or Ultralytics' metadata, as in "{0: 'person', 1: 'bicycle'}". `count` is
 * negative if the model does not give it. `wanted` is as in FoveaInferParams.
 */
int fovea_classes_init(Classes *classes, const char *names, int64_t count, const char *wanted,
                       Arena *arena, const Log *log);

#endif
