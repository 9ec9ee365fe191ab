/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the GPU tests share. Each test runs on the device that the command line names. */
#ifndef FOVEA_TESTS_GPU_GPU_TESTS_H
#define FOVEA_TESTS_GPU_GPU_TESTS_H

#include "unit/unit.h"

extern FoveaDevice device;
extern int is_brief; /* for a simulator or a sanitizer: a few small pictures */

int test_scoring(void);
int test_maps(void);
int test_matching(void);
int test_solving(void);
int test_calibrating(void);
int test_failures(void); /* these need the stand-in driver */

#endif
