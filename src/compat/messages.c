/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/messages.h"

_Atomic enum VmafLogLevel compat_default_level = VMAF_LOG_LEVEL_INFO;

static void print_message(void *most_verbose, FoveaLogLevel level, const char *message)
{
    static const char *const names[] = {
        [FOVEA_LOG_ERROR] = "ERROR",
        [FOVEA_LOG_WARNING] = "WARNING",
        [FOVEA_LOG_INFO] = "INFO",
    };

    if (level <= *(const FoveaLogLevel *)most_verbose)
        fprintf(stderr, "libvmaf %s %s\n", names[level], message);
}

const Log *compat_log(enum VmafLogLevel level)
{
    static FoveaLogLevel levels[] = { FOVEA_LOG_ERROR, FOVEA_LOG_WARNING, FOVEA_LOG_INFO };
    static const Log logs[] = {
        [VMAF_LOG_LEVEL_NONE] = { NULL, NULL },
        [VMAF_LOG_LEVEL_ERROR] = { print_message, &levels[0] },
        [VMAF_LOG_LEVEL_WARNING] = { print_message, &levels[1] },
        [VMAF_LOG_LEVEL_INFO] = { print_message, &levels[2] },
    };

    return &logs[CLAMP((int)level, VMAF_LOG_LEVEL_NONE, VMAF_LOG_LEVEL_INFO)];
}
