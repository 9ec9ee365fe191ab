/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes result files safely. A result replaces only an empty file or an earlier result of the same
 * type, appears completely or not at all, and has one writer at a time. Standard output ("-"),
 * pipes and devices are written directly.
 */
#ifndef FOVEA_OUTPUT_H
#define FOVEA_OUTPUT_H

#include <stdio.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Use an output from one thread at a time. */
typedef struct FoveaOutput FoveaOutput;

typedef enum FoveaOutputType {
    FOVEA_OUTPUT_LOG, /* in any format, Fovea's or libvmaf's */
    FOVEA_OUTPUT_POSE,
    FOVEA_OUTPUT_SEGMENT,
    FOVEA_OUTPUT_LADDER,
    FOVEA_OUTPUT_BDRATE,
    FOVEA_OUTPUT_BENCHMARK,
    FOVEA_OUTPUT_REPORT,
    FOVEA_OUTPUT_JUNIT,
    FOVEA_OUTPUT_SUMMARY,
    /*
     * Replaces any file: the caller has checked that it may. A second writer waits for the first.
     */
    FOVEA_OUTPUT_OWNED,
    FOVEA_OUTPUT_CLOUD, /* a PLY file from fovea/ply.h */
    FOVEA_OUTPUT_SPHERES,
} FoveaOutputType;

typedef struct FoveaOutputParams {
    size_t struct_size;
    const char *path;
    FoveaOutputType type;
    int is_streamed; /* write in place, so that readers can follow the file as it grows */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaOutputParams;

#define FOVEA_OUTPUT_PARAMS_INIT .struct_size = sizeof(FoveaOutputParams)

/*
 * Locks the path and opens a file to write to. Call it before the work starts, to fail early.
 * Unless the output is streamed or its folder is not writable, an existing file stays intact until
 * the commit. End the output with fovea_output_commit() or fovea_output_discard().
 *
 * @return FOVEA_OK; FOVEA_ERROR_IO if the file cannot be written, holds something else, or is
 *     locked by another output of any process; FOVEA_ERROR_INVALID for a missing path or an unknown
 *     type; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_output_open(FoveaOutput **output, const FoveaOutputParams *params);

/* Returns the stream to write to. Do not close it. The commit checks it for write errors. */
FOVEA_API FILE *fovea_output_file(const FoveaOutput *output);

/* Returns whether the path held an earlier result, which this output replaces. */
FOVEA_API int fovea_output_replaces(const FoveaOutput *output);

/*
 * Moves the file into place. Frees the output and sets *output to NULL, even on failure.
 *
 * @param output Must point to an open output.
 * @return FOVEA_OK, or FOVEA_ERROR_IO if any write or the move has failed.
 */
FOVEA_API int fovea_output_commit(FoveaOutput **output);

/*
 * Frees the output, if any, and sets *output to NULL. An existing file stays as it was, unless the
 * output was being written in place.
 */
FOVEA_API void fovea_output_discard(FoveaOutput **output);

#ifdef __cplusplus
}
#endif

#endif
