/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps an error message for VapourSynth. */
#ifndef FOVEA_VAPOURSYNTH_ERROR_H
#define FOVEA_VAPOURSYNTH_ERROR_H

#include <stdio.h>

#include "base/log.h"

typedef struct ErrorText {
    char text[4096];
} ErrorText;

static inline void keep_error(void *opaque, FoveaLogLevel level, const char *message)
{
    ErrorText *error = opaque;

    if (level == FOVEA_LOG_ERROR)
        snprintf(error->text, sizeof(error->text), "fovea.Score: %s", message);
}

/* Returns a log that keeps its last error, and drops other messages. */
static inline Log error_log(ErrorText *error)
{
    return (Log){ keep_error, error };
}

#endif
