/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The drop-in's messages and error codes. Inside it, functions return a FoveaStatus. */
#ifndef FOVEA_COMPAT_MESSAGES_H
#define FOVEA_COMPAT_MESSAGES_H

#include <errno.h>

#include "base/log.h"
#include "compat/include/libvmaf/libvmaf.h"

/* Returns a static log that prints the messages up to a level on standard error. */
const Log *compat_log(enum VmafLogLevel level);

/* The level for functions that take no context. Each new context sets it. */
extern _Atomic enum VmafLogLevel compat_default_level;

/* Converts a FoveaStatus to what libvmaf returns. */
static inline int compat_error(int status)
{
    if (status == FOVEA_OK)
        return 0;
    return status == FOVEA_ERROR_MEMORY ? -ENOMEM : -EINVAL;
}

#endif
