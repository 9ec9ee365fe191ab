/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model is parsed once, so that a context that uses it costs little to open. */
#ifndef FOVEA_COMPAT_MODELS_H
#define FOVEA_COMPAT_MODELS_H

#include "compat/features.h"
#include "compat/include/libvmaf/model.h"

typedef struct ModelInput {
    Feature feature;
    int output;         /* of the feature's metric */
    const char *series; /* the name of that output with the feature's options */
} ModelInput;

struct VmafModel {
    Arena arena;
    Model model;
    const char *source;
    ModelInput *inputs; /* the distinct features of all members */
    int input_count;
    int **member_inputs;  /* [member][feature], as indices of `inputs` */
    const char **outputs; /* the names of the model's series */
    int output_count;
};

/* It includes the first member, whose score is reported through a VmafModel of its own. */
struct VmafModelCollection {
    VmafModel members;
};

/*
 * Loads a model, and a collection too if the file is one. `source` is a path or a built-in name.
 * An unknown name is logged at `level`. Returns a FoveaStatus. A failure leaves both pointers NULL.
 */
int compat_model_load(VmafModel **model, VmafModelCollection **collection,
                      const VmafModelConfig *config, const char *source, int is_path,
                      FoveaLogLevel level, const Log *log);

#endif
