/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of point clouds share. A header is read into a Layout, which says where the
 * coordinates are. */
#ifndef FOVEA_DEPTH_LIDAR_CLOUD_H
#define FOVEA_DEPTH_LIDAR_CLOUD_H

#include <fovea/cloud.h>

#include "base/log.h"

typedef struct CloudFile {
    const char *path;
    const Log *log;
    char *at, *end; /* what is not read yet; a zero follows it */
    int64_t size;   /* of all the file, which may go on past `end` */
} CloudFile;

typedef enum Encoding {
    ENCODING_NONE,
    ENCODING_TEXT,
    ENCODING_LITTLE,
    ENCODING_BIG,
    ENCODING_LZF
} Encoding;

typedef struct Coordinate {
    char type; /* F, I or U; or 0 if the file lacks it */
    int size;
    int64_t offset, column; /* in a point's bytes, and among its numbers */
} Coordinate;

typedef struct Layout {
    Encoding encoding;
    int64_t count, size, columns; /* the last two are of a point */
    Coordinate coordinates[3];
} Layout;

#define BROKEN_SCAN(file, format, ...)                                                             \
    FAIL((file)->log, FOVEA_ERROR_INVALID, "Broken scan '%s': " format, (file)->path, __VA_ARGS__)

/* Each reads up to the points. */
int fovea_read_pcd_header(CloudFile *file, Layout *layout);
int fovea_read_ply_header(CloudFile *file, Layout *layout);

#endif
