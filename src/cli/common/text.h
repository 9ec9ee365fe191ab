/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short text for messages, tables and reports. */
#ifndef FOVEA_CLI_COMMON_TEXT_H
#define FOVEA_CLI_COMMON_TEXT_H

#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

/* One line of text that can be returned by value. Longer text is truncated. */
typedef struct Text {
    char text[4096];
} Text;

Text text_format(const char *format, ...) PRINTF_LIKE(1, 2);
Text text_vformat(const char *format, va_list args) PRINTF_LIKE(1, 0);
void text_append(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * Replaces control characters and invalid UTF-8 with '?', so that the text can be shown anywhere.
 */
Text printable(const char *text);

/* Formats a time as [H:]M:SS.T. */
Text clock_text(double seconds);

/* Writes text escaped for XML or HTML, for use in an element or between double quotes. */
void put_markup(FILE *file, const char *text);

/* Writes two hexadecimal digits for each byte, and a NUL. */
void text_hex(char *text, const unsigned char *bytes, int count);

#endif
