/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/util.h"

Text text_vformat(const char *format, va_list args)
{
    Text line;

    vsnprintf(line.text, sizeof(line.text), format, args);
    return line;
}

Text text_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const Text line = text_vformat(format, args);

    va_end(args);
    return line;
}

void text_append(Text *text, const char *format, ...)
{
    const size_t used = strlen(text->text);
    va_list args;

    va_start(args, format);
    vsnprintf(text->text + used, sizeof(text->text) - used, format, args);
    va_end(args);
}

Text printable(const char *text)
{
    Text shown;
    const uint8_t *at = (const uint8_t *)text, *end = at + strnlen(text, sizeof(shown.text) - 1);
    char *out = shown.text;

    while (at < end) {
        const uint8_t *start = at;
        int32_t code = 0;

        if (av_utf8_decode(&code, &at, end, 0) < 0 || code < ' ' || (code >= 0x7f && code < 0xa0))
            *out++ = '?';
        else
            out = mempcpy(out, start, at - start);
    }
    *out = 0;
    return shown;
}

Text clock_text(double seconds)
{
    const int64_t tenths = llround(10 * MAX(seconds, 0)), hours = tenths / 36000;
    Text clock = { "" };

    if (hours)
        text_append(&clock, "%" PRId64 ":", hours);
    text_append(&clock, "%0*d:%02d.%d", hours ? 2 : 1, (int)(tenths / 600 % 60),
                (int)(tenths / 10 % 60), (int)(tenths % 10));
    return clock;
}

void put_markup(FILE *file, const char *text)
{
    const Text shown = printable(text);

    for (const char *at = shown.text; *at; at++)
        if (strchr("<>&\"'", *at))
            fprintf(file, "&#%d;", *at);
        else
            fputc(*at, file);
}

void text_hex(char *text, const unsigned char *bytes, int count)
{
    for (int i = 0; i < count; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}
