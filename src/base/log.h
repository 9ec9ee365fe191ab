/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends messages to the caller's log callback. */
#ifndef FOVEA_BASE_LOG_H
#define FOVEA_BASE_LOG_H

#include <fovea/common.h>

#include "base/util.h"

typedef struct Log {
    FoveaLogCallback callback;
    void *opaque;
} Log;

void fovea_log(const Log *log, FoveaLogLevel level, const char *format, ...) PRINTF_LIKE(3, 4);

/* Logs an error and evaluates to `status`. */
#define FAIL(log, status, ...) (fovea_log(log, FOVEA_LOG_ERROR, __VA_ARGS__), (status))
#define FAIL_MEMORY(log)       FAIL(log, FOVEA_ERROR_MEMORY, "Out of memory")

/* A comma-separated list of valid names for an error message. It is truncated if too long. */
typedef struct NameList {
    char text[768];
} NameList;

void fovea_name_list_add(NameList *list, const char *name);

#endif
