/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a run finish writing its results when it is interrupted. */
#ifndef FOVEA_CLI_COMMON_SIGNALS_H
#define FOVEA_CLI_COMMON_SIGNALS_H

/* After this call, the first SIGINT, SIGTERM or SIGHUP only sets a flag. */
void cli_catch_signals(void);
int cli_was_interrupted(void);

#endif
