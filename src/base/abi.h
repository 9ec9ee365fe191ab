/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Imports a public struct from a caller that may have been built against another release. */
#ifndef FOVEA_BASE_ABI_H
#define FOVEA_BASE_ABI_H

#include <stddef.h>

/*
 * Copies the members that both sides know and zeroes the others. Returns 0 if `theirs` is NULL or
 * shorter than `min_size`, its size in the first release.
 */
int fovea_import_struct(void *ours, size_t size, const void *theirs, size_t min_size);

/* `last` is the member that ended the struct in the first release. */
#define IMPORT_STRUCT(type, ours, theirs, last)                                                    \
    fovea_import_struct(ours, sizeof(type), theirs,                                                \
                        offsetof(type, last) + sizeof(__typeof__((ours)->last)))

#endif
