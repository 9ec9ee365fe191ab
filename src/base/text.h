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

/* ---- Escaping. Each function returns NULL if memory ran out. ---- */

/* With its quotes. If the text is not UTF-8, each byte outside ASCII becomes '?'. */
const char *fovea_json_string(const char *text, Arena *arena);

/* Series are attribute names in XML, which have no escapes: other characters become '_'. */
const char *fovea_xml_name(const char *text, Arena *arena);

/* Quoted where it must be, and never a formula to a spreadsheet. */
const char *fovea_csv_field(const char *text, Arena *arena);

/* The characters that MicroDVD gives a meaning become '_'. */
const char *fovea_subtitle_text(const char *text, Arena *arena);

#endif
