/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes coloured point clouds as binary PLY: a header, and then the points in any number of calls.
 * Write errors stay in the stream, where ferror() and fovea_output_commit() find them.
 *
 * Thread safety: these functions may run on several threads at once, for different streams.
 */
#ifndef FOVEA_PLY_H
#define FOVEA_PLY_H

#include <stdint.h>
#include <stdio.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Flags. Give the same ones for a file's header and for its points. */
#define FOVEA_PLY_NORMALS 1 /* each point has nx, ny and nz */
#define FOVEA_PLY_DOUBLE  2 /* x, y and z are doubles, as geographic coordinates need */

typedef struct FoveaPlyPoint {
    double position[3];
    float normal[3]; /* ignored without FOVEA_PLY_NORMALS */
    uint8_t rgb[3];
} FoveaPlyPoint;

/*
 * Writes the header of a cloud of `count` points. Its length does not depend on `count`, so a
 * caller that knows the count only at the end can seek back and write it again.
 */
FOVEA_API void fovea_ply_write_header(FILE *file, int flags, uint64_t count);

/* Appends `count` points. */
FOVEA_API void fovea_ply_write_points(FILE *file, int flags, const FoveaPlyPoint *points,
                                      size_t count);

#ifdef __cplusplus
}
#endif

#endif
