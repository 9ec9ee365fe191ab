/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A contract is what one family of models takes and gives. */
#ifndef FOVEA_INFER_CONTRACT_H
#define FOVEA_INFER_CONTRACT_H

#include "infer/resize.h"
#include "infer/session.h"

typedef enum Family {
    FAMILY_MOGE,
    FAMILY_ROMA,
    FAMILY_MASK_RCNN,
    FAMILY_YOLO,
    FAMILY_BIREFNET,
    FAMILY_U2NET,
    FAMILY_DEPTH_ANYTHING,
    FAMILY_DEPTH,
    FAMILY_MASK,
    FAMILIES
} Family;

/* The positions of the outputs in a contract. A family with one output has it first. */
enum {
    MOGE_POINTS = 0,
    MOGE_MASK,
    MOGE_NORMAL,
    MOGE_SCALE,

    ROMA_FLOW = 0,
    ROMA_CERTAINTY,

    RCNN_BOXES = 0,
    RCNN_SCORES,
};

typedef struct TensorSpec {
    const char *names;  /* alternatives joined by '|'; NULL takes the tensor at the same position */
    const char *shapes; /* alternatives too, such as "1,H,W|1,1,H,W"; a letter is any size */
    int is_optional, is_integer;
} TensorSpec;

typedef struct Contract {
    Family family;
    const char *name;
    FoveaTask task;
    FoveaNormalization normalization; /* AUTO if the file does not tell */
    ResizeFilter filter;
    int image_count; /* the images come first among the inputs */
    TensorSpec inputs[MAX_TENSORS], outputs[MAX_TENSORS]; /* each ends where `shapes` is NULL */
} Contract;

/* A model's tensors, in the order of its contract. */
typedef struct Ports {
    const Contract *contract;
    Bindings bindings;
    Tensor *outputs[MAX_TENSORS]; /* into `bindings`; NULL for an optional one that is absent */
} Ports;

/* Recognises a model and checks what it declares. Do not move `ports` afterwards. */
int fovea_contract_bind(Ports *ports, const Signature *signature, FoveaTask task, const char *path,
                        const Log *log);

/* Checks the outputs of a run, which have the sizes that the file left open. */
int fovea_contract_check_outputs(const Ports *ports, const char *path, const Log *log);

/* Whether an ONNX file has a node of this type. */
int fovea_model_has_operator(const char *path, const char *type);

#endif
