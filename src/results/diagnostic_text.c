/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats a diagnostic as a message, from its template, or as JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numeric.h"
#include "base/text.h"
#include "results/diagnostics.h"

enum {
    NUMBER_SIZE = 64
};

/* A NUL-terminated string in a fixed buffer. Text that does not fit is dropped. */
typedef struct Text {
    char *data;
    size_t size, length;
} Text;

static void append(Text *text, const char *part, size_t length)
{
    length = MIN(length, text->size - 1 - text->length);
    memcpy(text->data + text->length, part, length);
    text->length += length;
    text->data[text->length] = '\0';
}

/* Returns the value as text. Numbers are written to `number`, a buffer of NUMBER_SIZE bytes. */
static const char *plain_value(const FoveaValue *value, char *number)
{
    if (value->type == FOVEA_VALUE_TEXT)
        return value->text;
    if (value->type == FOVEA_VALUE_INTEGER)
        snprintf(number, NUMBER_SIZE, "%" PRId64, value->integer);
    else
        snprintf(number, NUMBER_SIZE, "%g", value->number);
    return number;
}

/* Appends the value in a format such as "+.2f}". Returns 0 if the format is malformed. */
static int append_formatted(Text *text, const FoveaValue *value, const char *format)
{
    const int has_sign = *format == '+';
    const double x = value->type == FOVEA_VALUE_INTEGER ? (double)value->integer : value->number;
    char number[NUMBER_SIZE];
    int precision = 6;

    format += has_sign;
    if (format[0] == '.' && format[1] >= '0' && format[1] <= '9') {
        precision = format[1] - '0';
        format += 2;
    }
    if (value->type == FOVEA_VALUE_TEXT || !strchr("dfg", format[0]) || format[1] != '}')
        return 0;
    if (*format == 'g')
        snprintf(number, sizeof(number), has_sign ? "%+.*g" : "%.*g", precision, x);
    else
        snprintf(number, sizeof(number), has_sign ? "%+.*f" : "%.*f",
                 *format == 'd' ? 0 : precision, x);
    append(text, number, strlen(number));
    return 1;
}

/* Appends one branch of a choice such as "1|frame|frames}". Returns 0 if it is malformed. */
static int append_choice(Text *text, const char *value, const char *choice)
{
    const size_t length = strcspn(choice, "|}");

    if (choice[length] != '|')
        return 0;
    const char *chosen = choice + length + 1, *separator = chosen + strcspn(chosen, "|}");
    if (*separator != '|')
        return 0;
    if (strlen(value) != length || strncmp(value, choice, length) != 0)
        chosen = separator + 1;
    append(text, chosen, strcspn(chosen, "|}"));
    return 1;
}

/* Expands the placeholder at `name`, which has a closing brace. Returns 0 if it is malformed. */
static int append_placeholder(Text *text, const FoveaDiagnostic *d, const char *name)
{
    const char *rest = name + strcspn(name, ":=}");
    char key[NUMBER_SIZE], number[NUMBER_SIZE];

    snprintf(key, sizeof(key), "%.*s", (int)(rest - name), name);
    const int index = fovea_diagnostic_value_index(d->code, key);
    if (index < 0)
        return 0;
    if (*rest == ':')
        return append_formatted(text, &d->values[index], rest + 1);

    const char *value = plain_value(&d->values[index], number);
    if (*rest == '=')
        return append_choice(text, value, rest + 1);
    append(text, value, strlen(value));
    return 1;
}

/* Appends the expanded template. Returns 0 if it is malformed. */
static int expand(Text *text, const FoveaDiagnostic *d, const char *template)
{
    for (const char *at = template;;) {
        const size_t length = strcspn(at, "{}");

        append(text, at, length);
        at += length;
        if (!*at)
            return 1;
        const char *end = at + 1 + strcspn(at + 1, "{}");
        if (*at != '{' || *end != '}' || !append_placeholder(text, d, at + 1))
            return 0;
        at = end + 1;
    }
}

int fovea_diagnostic_text(const FoveaDiagnostic *d, const char *advice, char *data, size_t size)
{
    Text text = { data, size, 0 };

    if (!size)
        return FOVEA_ERROR_INVALID;
    *data = '\0';
    if (fovea_diagnostic_check(d) < 0)
        return FOVEA_ERROR_INVALID;
    locale_t before = c_locale_enter();
    if (!before)
        return FOVEA_ERROR_MEMORY;
    const int is_valid = expand(&text, d, fovea_diagnostic_info(d->code)->message) &&
                         (!advice || expand(&text, d, advice));

    c_locale_leave(before);
    fovea_mask_control_characters(data);
    return is_valid ? FOVEA_OK : FOVEA_ERROR_INVALID;
}

/* The next two functions need the C locale, and return NULL if memory ran out. */
static const char *json_value(const FoveaValue *value, Arena *arena)
{
    if (value->type == FOVEA_VALUE_TEXT)
        return fovea_json_string(value->text, arena);
    if (value->type == FOVEA_VALUE_INTEGER)
        return fovea_arena_printf(arena, "%" PRId64, value->integer);
    return isfinite(value->number) ? fovea_arena_printf(arena, "%.15g", value->number) : "null";
}

static const char *json_members(const FoveaDiagnostic *d, Arena *arena)
{
    const char *const *names = fovea_diagnostic_info(d->code)->values;
    const char *members = "";

    for (int i = 0; names[i] && members; i++) {
        const char *value = json_value(&d->values[i], arena);

        if (!value)
            return NULL;
        members = fovea_arena_printf(arena, "%s \"%s\": %s%s", members, names[i], value,
                                     names[i + 1] ? "," : " ");
    }
    return members;
}

const char *fovea_diagnostic_json(const FoveaDiagnostic *d, Arena *arena)
{
    static const char *const severities[] = { "info", "warning", "defect" };
    const FoveaDiagnosticInfo *info = fovea_diagnostic_info(d->code);
    char text[DIAGNOSTIC_TEXT_SIZE], frames[2 * NUMBER_SIZE] = "";

    if (fovea_diagnostic_text(d, NULL, text, sizeof(text)) < 0)
        return NULL;
    locale_t before = c_locale_enter();
    if (!before)
        return NULL;
    const char *members = json_members(d, arena), *message = fovea_json_string(text, arena);

    c_locale_leave(before);
    if (!members || !message)
        return NULL;
    if (d->frames.first >= 0)
        snprintf(frames, sizeof(frames), ", \"first_frame\": %" PRId64 ", \"last_frame\": %" PRId64,
                 d->frames.first, d->frames.last);
    return fovea_arena_printf(
        arena, "{ \"code\": \"%s\", \"severity\": \"%s\", \"message\": %s, \"values\": {%s}%s }",
        info->name, severities[info->severity], message, members, frames);
}
