/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdatomic.h>

#include "../api/programs.h"
#include "exit_status.h"

static atomic_int attached, failed, interrupted;

void avfilter_fovea_interrupt(void)
{
    interrupted = 1;
}

int ff_fovea_is_interrupted(void)
{
    return interrupted;
}

void avfilter_fovea_attach(void)
{
    attached = 1;
}

int avfilter_fovea_exit_status(int status)
{
    return status ? status : failed;
}

int ff_fovea_fail_at_exit(int error)
{
    failed = 1;
    return attached ? 0 : error;
}
