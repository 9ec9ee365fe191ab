/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static int is_ascii(char c)
{
    return (unsigned char)c < 0x80;
}

static int is_not_control(char c)
{
    return (unsigned char)c >= ' ' && c != 0x7f;
}

static int is_xml_name_char(char c)
{
    return strchr(LETTERS "0123456789.-", c) != NULL;
}

static int is_subtitle_char(char c)
{
    return !strchr("{}|\r\n", c);
}

static char *replace_invalid(char *text, int (*is_valid)(char), char replacement)
{
    for (char *c = text; c && *c; c++)
        if (!is_valid(*c))
            *c = replacement;
    return text;
}

void fovea_mask_control_characters(char *text)
{
    replace_invalid(text, is_not_control, '?');
}

const char *fovea_json_string(const char *text, Arena *arena)
{
    json_t *string = json_string(text);

    if (!string)
        string = json_string(replace_invalid(fovea_arena_printf(arena, "%s", text), is_ascii, '?'));
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    const char *quoted = dumped ? fovea_arena_printf(arena, "%s", dumped) : NULL;

    arena->failed |= !dumped;
    free(dumped);
    json_decref(string);
    return quoted;
}

const char *fovea_xml_name(const char *text, Arena *arena)
{
    const int needs_prefix = !strspn(text, LETTERS) || !strcmp(text, "frameNum");
    return replace_invalid(fovea_arena_printf(arena, "%s%s", needs_prefix ? "_" : "", text),
                           is_xml_name_char, '_');
}

const char *fovea_csv_field(const char *text, Arena *arena)
{
    const int is_formula = strspn(text, "=+-@\t\r") > 0;

    if (!is_formula && !strpbrk(text, ",;\"\r\n"))
        return text;
    char *field = ARENA_NEW(arena, char, 2 * strlen(text) + sizeof("\"'\""));
    if (!field)
        return NULL;
    char *end = stpcpy(field, is_formula ? "\"'" : "\"");

    for (; *text; text++) {
        if (*text == '"')
            *end++ = '"';
        *end++ = *text;
    }
    *end = '"';
    return field;
}

const char *fovea_subtitle_text(const char *text, Arena *arena)
{
    return replace_invalid(fovea_arena_printf(arena, "%s", text), is_subtitle_char, '_');
}
