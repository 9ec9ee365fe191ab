/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/classes.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    COCO_CLASSES = 80,
    COCO_BALL = 32,
};

/* Finds the next quoted name, and moves `text` past it. Returns its length, or -1 at the end. */
static int next_name(const char **text, const char **name)
{
    const char *quote = strpbrk(*text, "'\""), *end = quote ? strchr(quote + 1, *quote) : NULL;

    if (!end)
        return -1;
    *name = quote + 1;
    *text = end + 1;
    return (int)(end - *name);
}

static int count_names(const char *text)
{
    const char *name = NULL;
    int count = 0;

    while (text && next_name(&text, &name) >= 0)
        count++;
    return count;
}

static void read_names(Classes *c, const char *text, Arena *arena)
{
    for (int i = 0; i < c->count; i++) {
        const char *name = NULL;
        const int length = text ? next_name(&text, &name) : -1;

        if (length >= 0)
            c->names[i] = fovea_arena_printf(arena, "%.*s", length, name);
        else if (c->count == COCO_CLASSES && i == COCO_BALL)
            c->names[i] = "sports ball";
        else
            c->names[i] = c->count == 1 ? "sphere" : fovea_arena_printf(arena, "%d", i);
    }
}

/* Neither a "balloon" nor a "baseball bat" is one. */
static int is_sphere(const char *name)
{
    return !fnmatch("*sphere*", name, FNM_CASEFOLD) || !fnmatch("*ball", name, FNM_CASEFOLD) ||
           !fnmatch("*balls", name, FNM_CASEFOLD);
}

/* Returns whether the word is some class's name or number. */
static int want(Classes *c, const char *word, size_t length)
{
    char *end = NULL;
    const long number = strtol(word, &end, 10);
    int is_found = 0;

    for (int i = 0; i < c->count; i++) {
        const int matches = is_named(word, length, "all") || is_named(word, length, c->names[i]) ||
                            (length && end == word + length && number == i);

        c->is_wanted[i] |= matches;
        is_found |= matches;
    }
    return is_found;
}

static int choose(Classes *c, const char *wanted, const Log *log)
{
    NameList known = { "" }, spheres = { "" };

    for (int i = 0; i < c->count; i++) {
        fovea_name_list_add(&known, c->names[i]);
        c->is_wanted[i] = !wanted && (c->count == 1 || is_sphere(c->names[i]));
        if (c->is_wanted[i])
            fovea_name_list_add(&spheres, c->names[i]);
    }
    if (!wanted && c->count > 1 && !*spheres.text)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "No class of the model is a sphere or a ball. Set classes to some of: %s",
                    known.text);
    for (const char *word = wanted; word;) {
        const size_t length = strcspn(word, "|");

        if (!want(c, word, length))
            return FAIL(log, FOVEA_ERROR_INVALID, "The model has no class '%.*s'. It has: %s",
                        (int)length, word, known.text);
        word = word[length] ? word + length + 1 : NULL;
    }
    if (!wanted && c->count > 1)
        fovea_log(log, FOVEA_LOG_INFO, "Of %d classes, these are detected: %s", c->count,
                  spheres.text);
    return FOVEA_OK;
}

int fovea_classes_init(Classes *c, const char *names, int64_t count, const char *wanted,
                       Arena *arena, const Log *log)
{
    const int named = count_names(names);

    count = count < 0 ? named : count;
    if (count < 1 || count > MAX_CLASSES || (named && named != count))
        return FAIL(log, FOVEA_ERROR_MODEL,
                    "The model's output has scores for %" PRId64 " classes, and its metadata names "
                    "%d. Expected YOLOv8's output for detection, float32[1,4+classes,boxes]",
                    count, named);
    *c = (Classes){ (int)count, ARENA_NEW(arena, const char *, count),
                    ARENA_NEW(arena, uint8_t, count) };
    if (!arena->failed)
        read_names(c, names, arena);
    return arena->failed ? FAIL_MEMORY(log) : choose(c, wanted, log);
}
