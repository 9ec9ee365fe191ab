/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tests of the drop-in for libvmaf share. */
#ifndef FOVEA_TESTS_UNIT_COMPAT_H
#define FOVEA_TESTS_UNIT_COMPAT_H

#include <errno.h>

#include "compat/include/libvmaf/libvmaf.h"
#include "unit.h"

#define assert_ok(call)      assert_int_equal(call, 0)
#define assert_invalid(call) assert_int_equal(call, -EINVAL)

/* A context that prints nothing. */
VmafContext *open_vmaf(unsigned threads, unsigned subsample);

/* A dictionary of one option. */
VmafFeatureDictionary *dictionary_of(const char *key, const char *value);

#endif
