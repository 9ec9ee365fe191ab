/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The headers of PCD and PLY files. */
#include <stdlib.h>
#include <string.h>

#include "depth/lidar/cloud.h"

enum {
    MAX_WORDS = 256,
    MAX_REPEATS = 1 << 20
};

typedef struct Line {
    const char *words[MAX_WORDS]; /* "" past the last */
    int count;
} Line;

/* Splits the next line into words, in place. Returns 0 at the end of the file. */
static int read_line(CloudFile *file, Line *line)
{
    char *text = file->at, *end = memchr(text, '\n', file->end - text), *rest = NULL;

    if (!end)
        return 0;
    *end = 0;
    file->at = end + 1;
    line->count = 0;
    for (int i = 0; i < MAX_WORDS; i++) {
        const char *word = line->count == i ? strtok_r(i ? NULL : text, " \t\r", &rest) : NULL;

        line->words[i] = word ? word : "";
        line->count += word != NULL;
    }
    return 1;
}

static int starts_with(const Line *line, const char *word)
{
    return !strcmp(line->words[0], word);
}

/* Returns -1 unless the word is a non-negative integer. */
static int64_t pose_key(const char *word)
{
    char *end = NULL;
    const long long value = strtoll(word, &end, 10);

    return end == word || *end || value < 0 ? -1 : value;
}

/* Returns 0 if the field's type, size or count is invalid. */
static int add_field(Layout *layout, const char *name, char type, int64_t size, int64_t repeats)
{
    const int is_valid = type && strchr("FIU", type) &&
                         (size == 4 || size == 8 || (type != 'F' && (size == 1 || size == 2))) &&
                         repeats >= 0 && repeats < MAX_REPEATS;

    if (!is_valid)
        return 0;
    if (*name >= 'x' && *name <= 'z' && !name[1] && repeats)
        layout->coordinates[*name - 'x'] =
            (Coordinate){ type, (int)size, layout->size, layout->columns };
    layout->size += size * repeats;
    layout->columns += repeats;
    return 1;
}

static Encoding encoding_of(const char *word)
{
    static const struct {
        const char *word;
        Encoding encoding;
    } encodings[] = { { "ascii", ENCODING_TEXT },
                      { "binary", ENCODING_LITTLE },
                      { "binary_little_endian", ENCODING_LITTLE },
                      { "binary_big_endian", ENCODING_BIG },
                      { "binary_compressed", ENCODING_LZF } };

    for (int i = 0; i < COUNT_OF(encodings); i++)
        if (!strcmp(word, encodings[i].word))
            return encodings[i].encoding;
    return ENCODING_NONE;
}

int fovea_read_pcd_header(CloudFile *file, Layout *layout)
{
    enum {
        FIELDS,
        SIZE,
        TYPE,
        COUNT,
        WIDTH,
        HEIGHT,
        POINTS,
        DATA,
        KEYS
    };
    static const char *const keys[KEYS] = { "FIELDS", "SIZE",   "TYPE",   "COUNT",
                                            "WIDTH",  "HEIGHT", "POINTS", "DATA" };
    Line lines[KEYS] = { { .count = 0 } }, line;

    while (!lines[DATA].count && read_line(file, &line))
        for (int key = 0; key < KEYS; key++)
            if (starts_with(&line, keys[key]))
                lines[key] = line;
    for (int key = 0; key < KEYS; key++)
        if (!lines[key].count &&
            (key <= TYPE || key == DATA || (key == WIDTH && !lines[POINTS].count)))
            return BROKEN_SCAN(file, "its header has no %s, or is cut off", keys[key]);
    for (int i = 1; i < lines[FIELDS].count; i++)
        if (!add_field(layout, lines[FIELDS].words[i], *lines[TYPE].words[i],
                       pose_key(lines[SIZE].words[i]),
                       lines[COUNT].count ? pose_key(lines[COUNT].words[i]) : 1))
            return BROKEN_SCAN(file, "the field '%.40s' has an invalid SIZE, TYPE or COUNT",
                               lines[FIELDS].words[i]);
    layout->encoding = encoding_of(lines[DATA].words[1]);
    if (lines[POINTS].count)
        layout->count = pose_key(lines[POINTS].words[1]);
    else if (__builtin_mul_overflow(pose_key(lines[WIDTH].words[1]),
                                    lines[HEIGHT].count ? pose_key(lines[HEIGHT].words[1]) : 1,
                                    &layout->count))
        layout->count = -1;
    return FOVEA_OK;
}

static int add_property(Layout *layout, const Line *line)
{
    static const struct {
        const char *names[2];
        char type;
        int size;
    } types[] = { { { "char", "int8" }, 'I', 1 },     { { "uchar", "uint8" }, 'U', 1 },
                  { { "short", "int16" }, 'I', 2 },   { { "ushort", "uint16" }, 'U', 2 },
                  { { "int", "int32" }, 'I', 4 },     { { "uint", "uint32" }, 'U', 4 },
                  { { "float", "float32" }, 'F', 4 }, { { "double", "float64" }, 'F', 8 } };

    for (int i = 0; i < 2 * COUNT_OF(types); i++)
        if (!strcmp(line->words[1], types[i / 2].names[i % 2]))
            return add_field(layout, line->words[2], types[i / 2].type, types[i / 2].size, 1);
    return 0;
}

int fovea_read_ply_header(CloudFile *file, Layout *layout)
{
    int is_in_vertex = 0, has_vertex = 0;
    Line line;

    while (read_line(file, &line)) {
        if (starts_with(&line, "end_header"))
            return FOVEA_OK;
        if (starts_with(&line, "format"))
            layout->encoding = encoding_of(line.words[1]);
        if (starts_with(&line, "element")) {
            is_in_vertex = !strcmp(line.words[1], "vertex");
            has_vertex |= is_in_vertex;
            if (is_in_vertex)
                layout->count = pose_key(line.words[2]);
            if (!has_vertex && pose_key(line.words[2]))
                return BROKEN_SCAN(
                    file, "its first element is '%.40s', and only 'vertex' is supported there",
                    line.words[1]);
        }
        if (starts_with(&line, "property") && is_in_vertex && !add_property(layout, &line))
            return BROKEN_SCAN(
                file, "its vertices have a property of the type '%.40s', which is not supported",
                line.words[1]);
    }
    return BROKEN_SCAN(file, "its header has no %s, or is cut off", "end_header");
}
