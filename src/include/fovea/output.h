/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Result files. A result replaces only an empty file or an earlier result of its type, appears
 * whole or not at all, and has one writer at a time. Standard output ("-"), pipes and devices are
 * written as they are.
 */
#ifndef FOVEA_OUTPUT_H
#define FOVEA_OUTPUT_H

#include <stdio.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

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
    /* The caller has made sure that an earlier file may be replaced. Its writers take turns. */
    FOVEA_OUTPUT_OWNED,
} FoveaOutputType;

typedef struct FoveaOutputParams {
    size_t struct_size;
    const char *path;
    FoveaOutputType type;
    int is_streamed; /* it is written in place, for readers that follow it */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaOutputParams;

#define FOVEA_OUTPUT_PARAMS_INIT .struct_size = sizeof(FoveaOutputParams)

/*
 * Claims the path, so open it before the work starts. Unless it is streamed, an earlier file stays
 * until the output is committed. Nothing in `params` is kept but the callback.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if the file cannot be written, holds something else, or is
 * claimed by another output of any process; FOVEA_ERROR_INVALID; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_output_open(FoveaOutput **output, const FoveaOutputParams *params);

/* It belongs to the output. Write errors can be left in it. */
FOVEA_API FILE *fovea_output_file(const FoveaOutput *output);

/* Whether committing it would replace an earlier result. */
FOVEA_API int fovea_output_replaces(const FoveaOutput *output);

/* Puts the file in place, frees the output and clears the pointer. Fails if any write has failed.
 */
FOVEA_API int fovea_output_commit(FoveaOutput **output);

/* Frees the output, which may be NULL, and leaves an earlier file as it was. */
FOVEA_API void fovea_output_discard(FoveaOutput **output);

#ifdef __cplusplus
}
#endif

#endif
