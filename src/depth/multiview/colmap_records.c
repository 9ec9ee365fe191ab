/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/multiview/colmap_records.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "depth/multiview/scene.h"

void fovea_records_fail(Records *r, const char *format, ...)
{
    char text[512];
    va_list args;

    if (r->status < 0)
        return;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    r->status =
        FAIL(r->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ", %s %" PRId64 ": %s%s", r->path,
             r->is_binary ? "byte" : "line", r->is_binary ? (int64_t)ftello(r->file) : r->line,
             ferror(r->file) ? strerror(errno) : text, r->hint ? r->hint : "");
}

static void advance(Records *r)
{
    r->next = getc_unlocked(r->file);
    if (!r->next)
        fovea_records_fail(r, "it is binary or UTF-16. " SAVE_AS_UTF8);
}

void fovea_records_open(Records *r, const char *path, int is_binary, const Log *log)
{
    *r = (Records){ log, path, fopen(path, "rbe"), .is_binary = is_binary, .next = '\n' };
    if (!r->file)
        r->status =
            FAIL(log, FOVEA_ERROR_IO, "Cannot read the scene '%s': %s", path, strerror(errno));
    else if (is_binary)
        r->left = fovea_records_integer(r, sizeof(uint64_t));
    else
        (void)!fscanf(r->file, "\xef\xbb\xbf"); /* skips a byte order mark */
}

int fovea_records_close(Records *r)
{
    if (!r->file)
        return r->status;
    if (r->is_binary && getc(r->file) != EOF)
        fovea_records_fail(r, "there is extra data after the last record");
    if (ferror(r->file))
        fovea_records_fail(r, "it cannot be read");
    fclose(r->file);
    return r->status;
}

/* ---- Text ---- */

static int is_line_end(int c)
{
    return c == '\n' || c == '\r' || c == EOF;
}

/* Skips blanks, and returns whether the line holds anything more. */
static int line_has_more(Records *r)
{
    while (r->status == FOVEA_OK && (r->next == ' ' || r->next == '\t'))
        advance(r);
    return r->status == FOVEA_OK && !is_line_end(r->next);
}

void fovea_records_next_line(Records *r)
{
    if (r->is_binary || r->status < 0)
        return;
    if (line_has_more(r))
        fovea_records_fail(r, "'%.40s' is one value too many", fovea_records_word(r));
    const int end = r->next;

    advance(r);
    if (end == '\r' && r->next == '\n')
        advance(r);
    r->line++;
}

int fovea_records_next(Records *r)
{
    if (r->is_binary)
        return fovea_records_has_more(r, &r->left);
    while (r->status == FOVEA_OK && r->next != EOF) {
        fovea_records_next_line(r);
        if (line_has_more(r) && r->next != '#')
            return 1;
        while (r->status == FOVEA_OK && !is_line_end(r->next))
            advance(r);
    }
    return 0;
}

static const char *read_text(Records *r, int allows_blanks)
{
    size_t length = 0;

    if (!line_has_more(r))
        fovea_records_fail(r, r->next == EOF ? "the file is cut off" : "a value is missing");
    for (; r->status == FOVEA_OK && !is_line_end(r->next) &&
           (allows_blanks || (r->next != ' ' && r->next != '\t'));
         advance(r)) {
        r->word[length++] = (char)r->next;
        if (length == sizeof(r->word) - 1)
            fovea_records_fail(r, "a word is too long");
    }
    while (length && (r->word[length - 1] == ' ' || r->word[length - 1] == '\t'))
        length--;
    r->word[length] = 0;
    return r->word;
}

const char *fovea_records_word(Records *r)
{
    return read_text(r, 0);
}

/* ---- Text or binary ---- */

static uint64_t read_bytes(Records *r, int count)
{
    uint64_t bits = 0;

    for (int i = 0; i < count && r->status == FOVEA_OK; i++) {
        const int byte = getc_unlocked(r->file);

        if (byte == EOF)
            fovea_records_fail(r, "the file is cut off");
        bits |= (uint64_t)byte << 8 * i;
    }
    return r->status < 0 ? 0 : bits;
}

int64_t fovea_records_integer(Records *r, int bytes)
{
    if (r->is_binary)
        return (int64_t)read_bytes(r, bytes);
    char *end = NULL;
    const long long value = strtoll(fovea_records_word(r), &end, 10);

    if (*end || (bytes < 8 && (value < 0 || value >> 8 * bytes)))
        fovea_records_fail(r, "'%.40s' is not an integer in the allowed range", r->word);
    return r->status < 0 ? 0 : value;
}

double fovea_records_double(Records *r)
{
    double value = 0;

    if (r->is_binary) {
        const uint64_t bits = read_bytes(r, sizeof(value));

        memcpy(&value, &bits, sizeof(value));
    } else {
        char *end = NULL;

        value = strtod(fovea_records_word(r), &end);
        if (*end)
            fovea_records_fail(r, "'%.40s' is not a number", r->word);
    }
    if (!isfinite(value))
        fovea_records_fail(r, "a number is not finite");
    return r->status < 0 ? 0 : value;
}

const char *fovea_records_name(Records *r)
{
    if (!r->is_binary)
        return read_text(r, 1);
    for (size_t length = 0; (r->word[length] = (char)read_bytes(r, 1)); length++)
        if (length == sizeof(r->word) - 2)
            fovea_records_fail(r, "a name is too long");
    return r->word;
}

int64_t fovea_records_start_list(Records *r)
{
    return r->is_binary ? fovea_records_integer(r, sizeof(uint64_t)) : 0;
}

int fovea_records_has_more(Records *r, int64_t *left)
{
    if (!r->is_binary)
        return line_has_more(r);
    if (*left < 0)
        fovea_records_fail(r, "a count is too large");
    return r->status == FOVEA_OK && (*left)-- > 0;
}
