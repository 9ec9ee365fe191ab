/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/adler32.h>

#include "base/util.h"
#include "cli/common/path.h"
#include "cli/media/input.h"

static json_t *fingerprint_of_file(const char *path)
{
    enum {
        PIECES = 32,
        PIECE = 1 << 15
    };
    FILE *file = fopen(path, "rbe");
    uint8_t piece[PIECE];
    struct stat entry;
    AVAdler checksum = 1;

    if (!file)
        return NULL;
    const int is_regular = !fstat(fileno(file), &entry) && S_ISREG(entry.st_mode);

    for (int i = 0; i < PIECES && is_regular; i++)
        if (!fseeko(file, MAX(entry.st_size - PIECE, 0) * i / (PIECES - 1), SEEK_SET))
            checksum = av_adler32_update(checksum, piece, fread(piece, 1, PIECE, file));
    fclose(file);
    return is_regular ? json_sprintf("%" PRId64 "-%08" PRIx32, (int64_t)entry.st_size, checksum)
                      : NULL;
}

/* Combines the first image's fingerprint with the number and total size of all images. */
static json_t *fingerprint_of_sequence(const char *pattern)
{
    const int last_start = 4; /* as in the image2 demuxer */
    json_t *first = NULL;
    int64_t count = 0, bytes = 0;
    struct stat entry;
    Path path;

    for (int i = 0; av_get_frame_filename(path.text, sizeof(path.text), pattern, i) >= 0; i++) {
        if (!stat(path.text, &entry)) {
            first = count++ ? first : fingerprint_of_file(path.text);
            bytes += entry.st_size;
        } else if (count || i == last_start) {
            break;
        }
    }
    return first ? json_pack("[oII]", first, (json_int_t)count, (json_int_t)bytes) : NULL;
}

json_t *fingerprint_of(const char *path)
{
    return input_kind(path) == INPUT_SEQUENCE ? fingerprint_of_sequence(path)
                                              : fingerprint_of_file(path);
}

json_t *fingerprints_of_models(const char *list)
{
    json_t *fingerprints = json_array();

    for (const char *at = list; at && *at; at += strcspn(at, "|") + !!strchr(at, '|')) {
        Path path;

        snprintf(path.text, sizeof(path.text), "%.*s", (int)strcspn(at, "|"), at);
        json_array_append_new(fingerprints, fingerprint_of_file(path.text));
    }
    return fingerprints;
}
