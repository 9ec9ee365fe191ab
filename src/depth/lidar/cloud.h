/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shared by the point cloud readers. A header is parsed into a Layout, which locates the
 * coordinates.
 */
#ifndef FOVEA_DEPTH_LIDAR_CLOUD_H
#define FOVEA_DEPTH_LIDAR_CLOUD_H

#include <fovea/cloud.h>

#include "base/log.h"

typedef struct CloudFile {
    const char *path;
    const Log *log;
    char *at, *end;       /* the unread bytes, which are followed by a zero */
    int64_t size;         /* of the whole file, which may extend past `end` */
    const double *origin; /* is subtracted from each point */
} CloudFile;

typedef enum Encoding {
    ENCODING_NONE,
    ENCODING_TEXT,
    ENCODING_LITTLE,
    ENCODING_BIG,
    ENCODING_LZF
} Encoding;

typedef struct Coordinate {
    char type; /* F (float), I (signed) or U (unsigned); 0 if the file lacks this coordinate */
    int size;
    int64_t offset, column; /* within a point: in bytes, and in numbers */
} Coordinate;

typedef struct Layout {
    Encoding encoding;
    int64_t count, size, columns; /* points; bytes per point; numbers per point */
    Coordinate coordinates[3];
} Layout;

#define BROKEN_SCAN(file, format, ...)                                                             \
    FAIL((file)->log, FOVEA_ERROR_INVALID, "Broken scan '%s': " format, (file)->path, __VA_ARGS__)

/* As fovea_cloud_read(), but relative to `origin`, which keeps geographic coordinates precise. */
int fovea_cloud_read_relative(FoveaCloud *cloud, const char *path, const double origin[3],
                              const Log *log);

/* Each parses a header and leaves `file` at the first point. */
int fovea_read_pcd_header(CloudFile *file, Layout *layout);
int fovea_read_ply_header(CloudFile *file, Layout *layout);

#endif
