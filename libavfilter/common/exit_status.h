/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* State that the filters share with the program: its exit status, and whether it was stopped. */
#ifndef AVFILTER_FOVEA_COMMON_EXIT_STATUS_H
#define AVFILTER_FOVEA_COMMON_EXIT_STATUS_H

/*
 * Makes the program fail when it exits. Returns 0 if the program has called
 * avfilter_fovea_attach(): it can then finish its outputs first. Otherwise returns `error`, for the
 * filter to pass on if it can.
 */
int ff_fovea_fail_at_exit(int error);

int ff_fovea_is_interrupted(void);

#endif
