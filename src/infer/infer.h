/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Internals of a context. A run has three steps: preprocess.c fills the network's input, session.c
 * runs it, and the task turns its outputs into a result and maps. Maps stay at the network's
 * resolution until maps.c enlarges them for a drawing.
 */
#ifndef FOVEA_INFER_INFER_H
#define FOVEA_INFER_INFER_H

#include "base/profile.h"
#include "base/slice_threads.h"
#include "image/plane.h"
#include "infer/contract.h"
#include "infer/infer_dsp.h"

enum {
    MAX_MAPS = 10,
    MAX_DRAWN_MAPS = 4,
};

/* Converts pictures of one format to a tensor. */
typedef struct Input {
    Arena arena;
    FoveaPicture picture; /* the latest; the buffers are for its format */
    int width, height;    /* of the tensor */
    FoveaRect area;       /* that the picture fills; the rest is padding */
    double gain[2];       /* pixels of the tensor for each of the picture, across and down */
    float *tensor;
    ColorTransform transform;
    Taps columns[PLANES], rows[PLANES];
    struct InputScratch *scratch; /* for each thread */
} Input;

/* Planes of floats without padding between rows, which together cover the picture. */
typedef struct Maps {
    Arena arena;
    int width, height, picture_width, picture_height;
    float *planes[MAX_MAPS];
    Taps columns, rows;
    struct MapScratch *scratch; /* for each thread */
} Maps;

typedef struct Task {
    size_t state_size;
    int (*open)(FoveaInfer *infer); /* optional */
    int (*postprocess)(FoveaInfer *infer);
    /* Returns why this context cannot make a drawing, or NULL. */
    const char *(*drawing_fault)(const FoveaInfer *infer, const FoveaInferDrawing *drawing);
    int (*draw)(FoveaInfer *infer, const FoveaInferDrawing *drawing);
} Task;

extern const Task fovea_depth_task, fovea_matte_task, fovea_detection_task, fovea_matching_task;

struct FoveaInfer {
    Arena arena;
    Log log;
    FoveaInferParams params;
    FoveaInferInfo info;
    const InferDsp *dsp;
    SliceThreads slices;

    Session session;
    Signature signature;
    Ports ports;
    int chooses_provider; /* in the next run */
    int64_t tokens;

    Input inputs[2];
    Maps maps;
    const Task *task;
    void *state; /* the task's */
    FoveaInferResult result;
    int has_result;
    Profile profile;
};

static inline Family family_of(const FoveaInfer *infer)
{
    return infer->ports.contract->family;
}

static inline double threshold_of(const FoveaInfer *infer)
{
    return infer->params.threshold > 0 ? infer->params.threshold : 0.5;
}

#define OTHER_TASK "this kind of model has no such map"

/* ---- known_models.c ---- */

/* Sets info.path. */
int fovea_find_model(FoveaInfer *infer);

/* ---- input_size.c ---- */

/* Validates the size that the model or the parameters fix, if any. */
int fovea_check_input_size(const FoveaInfer *infer);

/* Sets an input's size, area and gain for its picture. */
void fovea_choose_input_size(const FoveaInfer *infer, int index, Input *in);

/* ---- preprocess.c ---- */

/* Fills an input from a picture, and binds it. */
int fovea_preprocess(FoveaInfer *infer, int index, const FoveaPicture *given);

/* ---- maps.c ---- */

static inline int map_size(const Maps *maps)
{
    return maps->width * maps->height;
}

/*
 * Makes `count` maps for the latest picture. Returns 1 if they are new and zeroed, 0 if they still
 * hold the previous run's values, or an error.
 */
int fovea_maps_reserve(FoveaInfer *infer, int64_t width, int64_t height, int count);

/* Copies the planes of an output to the maps from `first` on. Fails unless all are finite. */
int fovea_maps_copy(FoveaInfer *infer, int first, const Tensor *output);

/* Returns the fraction of a map that is above the threshold. */
double fovea_map_fraction_above(const Maps *maps, int index, double threshold);

/* Turns the enlarged rows, which it may change, into row y. Returns the number of overflows. */
typedef int (*RowWriter)(const FoveaInfer *infer, const FoveaInferDrawing *drawing,
                         float *const *rows, int y);

/* Enlarges `count` maps from `first` on to the picture's size. Returns the number of overflows. */
int fovea_maps_draw(FoveaInfer *infer, const FoveaInferDrawing *drawing, int first, int count,
                    RowWriter write);

static inline void *drawing_row(const FoveaInferDrawing *drawing, int plane, int y)
{
    return (char *)drawing->data[plane] + y * drawing->stride[plane];
}

/* Stores a row as floats, or with the drawing's scale. Returns the number of overflows. */
int fovea_store_values(const FoveaInfer *infer, const FoveaInferDrawing *drawing, int plane, int y,
                       const float *values);

#endif
