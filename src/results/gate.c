/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/numeric.h"

#define SPACES " \t\r\n"

enum {
    BELOW = 1,
    AT = 2,
    ABOVE = 4,
};

/* An operator must come before any that is a prefix of it. */
static const struct {
    const char *text;
    int accepts;
} operators[] = {
    { ">=", ABOVE | AT }, { "<=", BELOW | AT }, { "==", AT },
    { ">", ABOVE },       { "<", BELOW },       { "=", AT },
};

/* Returns `length` without trailing white space. */
static int trimmed_length(const char *text, size_t length)
{
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return (int)length;
}

static int parse_condition(GateCondition *condition, const char *text, Arena *arena, const Log *log)
{
    const char *sign = text + strcspn(text, "<>=");
    const int operand_length = trimmed_length(text, sign - text);

    for (int i = 0; operand_length && i < COUNT_OF(operators); i++) {
        if (strncmp(sign, operators[i].text, strlen(operators[i].text)) != 0)
            continue;
        const char *number = sign + strlen(operators[i].text);
        char *end = NULL;

        number += strspn(number, SPACES);
        condition->bound = strtod(number, &end);
        if (end == number || end[strspn(end, SPACES)] || !isfinite(condition->bound))
            break;
        condition->accepts = operators[i].accepts;
        condition->operand = fovea_arena_printf(arena, "%.*s", operand_length, text);
        condition->text = fovea_arena_printf(arena, "%.*s%s%.*s", operand_length, text,
                                             operators[i].text, (int)(end - number), number);
        return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
    }
    return FAIL(
        log, FOVEA_ERROR_INVALID,
        "The gate's condition '%s' is not of the form SERIES.POOL>=NUMBER. The operators are "
        ">=, >, <=, < and ==, and conditions are joined by '|'",
        text);
}

static int parse(Gate *gate, char *text, Arena *arena, const Log *log)
{
    for (const char *piece; (piece = strsep(&text, "|\n"));) {
        piece += strspn(piece, SPACES);
        if (!*piece)
            continue;
        if (gate->count == GATE_MAX_CONDITIONS)
            return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "The gate has more than %d conditions",
                        GATE_MAX_CONDITIONS);
        const int status = parse_condition(&gate->conditions[gate->count++], piece, arena, log);

        if (status < 0)
            return status;
    }
    if (!gate->count)
        return FAIL(log, FOVEA_ERROR_INVALID, "The gate has no condition");
    return FOVEA_OK;
}

int fovea_gate_parse(Gate *gate, const char *text, Arena *arena, const Log *log)
{
    if (!text)
        return FOVEA_OK;
    if (fovea_is_utf16(text))
        return FAIL(log, FOVEA_ERROR_INVALID, "The gate is UTF-16. " SAVE_AS_UTF8);
    char *copy = fovea_arena_printf(arena, "%s", text);
    locale_t locale = copy ? c_locale_enter() : (locale_t)0;

    if (!locale)
        return FAIL_MEMORY(log);
    const int status = parse(gate, fovea_skip_byte_order_mark(copy), arena, log);
    c_locale_leave(locale);
    return status;
}

int fovea_gate_passes(const GateCondition *condition, double value)
{
    const int relation = (value < condition->bound ? BELOW : 0) |
                         (value == condition->bound ? AT : 0) |
                         (value > condition->bound ? ABOVE : 0);
    return (condition->accepts & relation) != 0;
}
