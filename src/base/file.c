/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CANNOT_READ "Cannot read the %s '%s': "

char *fovea_skip_byte_order_mark(char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) != 0 ? text : text + 3;
}

int fovea_is_utf16(const char *text)
{
    return !strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2);
}

/* Returns 0 or an errno value. A pipe has no size, so the buffer doubles until the data fits. */
static int read_bytes(FileData *file, FILE *stream, size_t max_size, Arena *arena)
{
    struct stat entry;

    if (fstat(fileno(stream), &entry))
        return errno;
    if ((uint64_t)entry.st_size > max_size)
        return EFBIG;
    for (size_t capacity = entry.st_size + 1;; capacity = MIN(2 * capacity, max_size + 1)) {
        char *bytes = fovea_arena_reserve(arena, capacity + 1, 1);

        if (!bytes)
            return ENOMEM;
        file->bytes = file->size ? memcpy(bytes, file->bytes, file->size) : bytes;
        file->size += fread(bytes + file->size, 1, capacity - file->size, stream);
        if (ferror(stream))
            return errno;
        if (file->size < capacity || file->size > max_size)
            return file->size > max_size ? EFBIG : 0;
    }
}

int fovea_file_read(FileData *file, const char *path, FileKind kind, Arena *arena, const Log *log)
{
    FILE *stream = fopen(path, "rbe");

    *file = (FileData){ NULL, 0 };
    const int error = stream ? read_bytes(file, stream, (size_t)kind.max_mib << 20, arena) : errno;

    if (stream)
        fclose(stream);
    if (error == ENOMEM)
        return FAIL_MEMORY(log);
    if (error == EFBIG)
        return FAIL(log, kind.refusal, CANNOT_READ "it is larger than %d MiB", kind.name, path,
                    kind.max_mib);
    if (error || !file->bytes)
        return FAIL(log, FOVEA_ERROR_IO, CANNOT_READ "%s", kind.name, path, strerror(error));
    if (!kind.is_text)
        return FOVEA_OK;
    if (strlen(file->bytes) != file->size)
        return FAIL(log, kind.refusal, CANNOT_READ "it is binary or UTF-16. " SAVE_AS_UTF8,
                    kind.name, path);
    char *text = fovea_skip_byte_order_mark(file->bytes);

    *file = (FileData){ text, file->size - (text - file->bytes) };
    return FOVEA_OK;
}

int fovea_cache_path(char *path, size_t size, const char *name)
{
    static const char *const places[][2] = { { "FOVEA_CACHE", "" },
                                             { "XDG_CACHE_HOME", "/fovea" },
                                             { "HOME", "/.cache/fovea" } };

    for (int i = 0; i < COUNT_OF(places); i++) {
        const char *root = getenv(places[i][0]);

        if (root && *root &&
            (size_t)snprintf(path, size, "%s%s/%s", root, places[i][1], name) < size)
            return 1;
    }
    *path = 0;
    return 0;
}

void fovea_make_parent_folders(const char *path)
{
    char copy[PATH_MAX];

    snprintf(copy, sizeof(copy), "%s", path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(copy, 0777);
        *slash = '/';
    }
}
