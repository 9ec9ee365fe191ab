/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a context the models and features of the command line. */
#ifndef FOVEA_COMPAT_VMAF_REQUESTS_H
#define FOVEA_COMPAT_VMAF_REQUESTS_H

#include "compat/vmaf/options.h"

typedef struct LoadedModel {
    struct LoadedModel *next;
    const char *source; /* its version or path */
    VmafModelConfig config;
    VmafModel *model;
    VmafModelCollection *collection; /* NULL unless it is one */
} LoadedModel;

/* The list is in the options' arena. Destroy its models even after a failure. */
int requests_use(LoadedModel **models, VmafContext *context, Options *options, const Log *log);

void requests_destroy(LoadedModel *models);

/* Returns the FoveaStatus for a result of libvmaf's interface, which has logged other failures. */
static inline int status_of(int error, const Log *log)
{
    return error == -ENOMEM ? FAIL_MEMORY(log) : error ? FOVEA_ERROR_INVALID : FOVEA_OK;
}

#endif
