/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model that is loaded for one execution provider. */
#ifndef FOVEA_INFER_SESSION_H
#define FOVEA_INFER_SESSION_H

#include "base/arena.h"
#include "infer/runtime.h"

enum {
    MAX_RANK = 6,
    MAX_TENSORS = 4, /* that one run passes in, or takes out */
};

typedef struct Tensor {
    const char *name;
    int type;               /* ONNX's code, or 0 if it is not a tensor */
    int rank;               /* may exceed MAX_RANK; 0 also if the file does not give it */
    int64_t dims[MAX_RANK]; /* negative where the file leaves one open */
    void *data;
} Tensor;

/* What the file declares. */
typedef struct Signature {
    Tensor *inputs, *outputs;
    int input_count, output_count;
} Signature;

/* What a run passes in and takes out. The caller sets the inputs, and the outputs' names. */
typedef struct Bindings {
    Tensor inputs[MAX_TENSORS], outputs[MAX_TENSORS];
    int input_count, output_count;
} Bindings;

typedef struct SessionParams {
    const Runtime *runtime;
    const char *path;
    const void *bytes; /* if set, the model itself; `path` is then only its name in messages */
    size_t size;
    Provider provider;
    int device, threads;
    Log log;
} SessionParams;

typedef struct Session {
    SessionParams params;
    void *handle;
    void *outputs[MAX_TENSORS]; /* of the latest run */
} Session;

static inline size_t element_count(const Tensor *tensor)
{
    size_t count = 1;

    for (int i = 0; i < MIN(tensor->rank, MAX_RANK); i++)
        count *= (size_t)tensor->dims[i];
    return count;
}

/*
 * Returns FOVEA_ERROR_UNSUPPORTED if the provider does not start, and FOVEA_ERROR_MODEL if it
 * cannot load the model. The session can be closed even after a failure.
 */
int fovea_session_open(Session *session, const SessionParams *params);

int fovea_session_describe(const Session *session, Signature *signature, Arena *arena);

/* Returns a value of the model's metadata, or NULL if it has none. */
const char *fovea_session_metadata(const Session *session, const char *key, Arena *arena);

/* The outputs' data is valid until the session's next run. */
int fovea_session_run(Session *session, Bindings *bindings);

void fovea_session_close(Session *session);

/* ---- provider_choice.c ---- */

/*
 * Replaces a session on the CPU by one with the fastest provider for these inputs. It times them
 * only if there are several, and no earlier choice is in the cache. Outputs become invalid.
 */
int fovea_choose_provider(Session *session, const Bindings *bindings);

#endif
