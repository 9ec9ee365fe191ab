/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Owns many allocations and frees them together, so that set-up code needs no clean-up paths. */
#ifndef FOVEA_BASE_ARENA_H
#define FOVEA_BASE_ARENA_H

#include "base/util.h"

typedef struct Arena {
    struct ArenaBlock *blocks;
    int failed; /* stays set once an allocation has failed: one check can follow several calls */
} Arena;

/* Returns zeroed memory that is aligned to FOVEA_ALIGNMENT, or NULL on failure. */
void *fovea_arena_alloc(Arena *arena, size_t count, size_t size);
/* The same, for memory that may go unused: pages that are never written cost nothing. */
void *fovea_arena_reserve(Arena *arena, size_t count, size_t size);
char *fovea_arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void fovea_arena_free(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)fovea_arena_alloc(arena, count, sizeof(type)))

#endif
