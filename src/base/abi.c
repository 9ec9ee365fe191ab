/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/abi.h"

#include <string.h>

#include <fovea/common.h>

#include "base/util.h"

const char *fovea_version(void)
{
    return FOVEA_VERSION;
}

int fovea_import_struct(void *ours, size_t size, const void *theirs, size_t min_size)
{
    const size_t their_size = theirs ? *(const size_t *)theirs : 0;

    memset(ours, 0, size);
    if (!theirs || their_size < min_size)
        return 0;
    memcpy(ours, theirs, MIN(size, their_size));
    return 1;
}
