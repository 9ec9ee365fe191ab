/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A progress bar on standard error, drawn only if that is a terminal. */
#ifndef FOVEA_CLI_COMMON_PROGRESS_H
#define FOVEA_CLI_COMMON_PROGRESS_H

/* `fraction` runs from 0 to 1. NaN means unknown, and draws only the label. */
void progress_draw(const char *label, double fraction);

/* The same with the caller's own estimate, which is negative if there is none. */
void progress_draw_estimate(const char *label, double fraction, int seconds_left);

void progress_clear(void);

#endif
