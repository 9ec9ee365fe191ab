#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is a block of its own, so that sanitizers see its bounds. */
typedef struct ArenaBlock {
    struct ArenaBlock *next;
    _Alignas(FOVEA_ALIGNMENT) char data[];
} ArenaBlock;

void *fovea_arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory = NULL;

    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(ArenaBlock), &bytes) ||
        posix_memalign(&memory, FOVEA_ALIGNMENT, bytes)) {
        arena->failed = 1;
        return NULL;
    }
    ArenaBlock *block = memset(memory, 0, bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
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
