/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* String helpers, and escaping of names for each log format. */
#ifndef FOVEA_BASE_TEXT_H
#define FOVEA_BASE_TEXT_H

#include <string.h>
#include <strings.h>

#include "base/arena.h"

/* Returns whether the first `length` bytes of `word` are `name`, ignoring case. */
static inline int is_named(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && !strncasecmp(word, name, length);
}

/* FNV-1a, for names of files. */
static inline uint64_t fovea_hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash;
}

/*
 * Replaces each control character by '?', so that a quoted name cannot start a new line or send
 * escape sequences to the terminal.
 */
void fovea_mask_control_characters(char *text);

/* ---- Escaping. Each function returns NULL if memory ran out. ---- */

/* Returns a quoted JSON string. If the text is not UTF-8, each non-ASCII byte becomes '?'. */
const char *fovea_json_string(const char *text, Arena *arena);

/* Returns an XML attribute name. Names have no escapes, so invalid characters become '_'. */
const char *fovea_xml_name(const char *text, Arena *arena);

/* Returns a CSV field, quoted if necessary, that a spreadsheet will not evaluate as a formula. */
const char *fovea_csv_field(const char *text, Arena *arena);

/* Returns MicroDVD subtitle text, in which that format's special characters become '_'. */
const char *fovea_subtitle_text(const char *text, Arena *arena);

#endif
