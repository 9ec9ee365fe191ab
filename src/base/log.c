/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_MESSAGE = 8192 /* enough for the longest path and a sentence about it */
};

void fovea_log(const Log *log, FoveaLogLevel level, const char *format, ...)
{
    char message[MAX_MESSAGE];
    va_list args;

    if (!log->callback)
        return;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);

    fovea_mask_control_characters(message);
    log->callback(log->opaque, level, message);
}

void fovea_name_list_add(NameList *list, const char *name)
{
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? ", " : "", name);
}

const char *fovea_status_string(int status)
{
    switch (status) {
    case FOVEA_OK:
        return "success";
    case FOVEA_AGAIN:
        return "not ready";
    case FOVEA_END:
        return "end of the video";
    case FOVEA_ERROR_INVALID:
        return "invalid argument";
    case FOVEA_ERROR_MEMORY:
        return "out of memory";
    case FOVEA_ERROR_IO:
        return "input or output error";
    case FOVEA_ERROR_MODEL:
        return "unknown or broken model";
    case FOVEA_ERROR_UNSUPPORTED:
        return "not supported";
    case FOVEA_ERROR_DEVICE:
        return "GPU missing or failed";
    default:
        return "unknown status";
    }
}
