/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is a block of its own, so that sanitizers see its bounds. */
typedef struct ArenaBlock {
    struct ArenaBlock *next;
} ArenaBlock;

/* Returns the size of a block with its header, or SIZE_MAX on overflow. */
static size_t block_size(size_t count, size_t size)
{
    size_t bytes = 0;

    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, FOVEA_ALIGNMENT, &bytes))
        return SIZE_MAX;
    return bytes;
}

/* Adds a block, which may be NULL, and returns the first aligned address after its header. */
static void *link_block(Arena *arena, ArenaBlock *block)
{
    if (!block) {
        arena->failed = 1;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block + FOVEA_ALIGNMENT - (uintptr_t)block % FOVEA_ALIGNMENT;
}

void *fovea_arena_alloc(Arena *arena, size_t count, size_t size)
{
    const size_t bytes = block_size(count, size);
    void *memory = NULL;

    if (bytes == SIZE_MAX || posix_memalign(&memory, FOVEA_ALIGNMENT, bytes))
        return link_block(arena, NULL);
    return link_block(arena, memset(memory, 0, bytes));
}

void *fovea_arena_reserve(Arena *arena, size_t count, size_t size)
{
    const size_t bytes = block_size(count, size);
    return link_block(arena, bytes == SIZE_MAX ? NULL : calloc(1, bytes));
}

char *fovea_arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);

    char *text = ARENA_NEW(arena, char, size);
    if (text) {
        va_start(args, format);
        vsnprintf(text, size, format, args);
        va_end(args);
    }
    return text;
}

void fovea_arena_free(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}
