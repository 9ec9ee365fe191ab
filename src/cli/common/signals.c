/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/signals.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/util.h"

static atomic_int was_interrupted;

static void interrupt(int signal)
{
    (void)signal;
    was_interrupted = 1;
}

void cli_catch_signals(void)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESETHAND };
    struct sigaction old;

    for (int i = 0; i < COUNT_OF(signals); i++)
        if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

int cli_was_interrupted(void)
{
    return was_interrupted;
}
