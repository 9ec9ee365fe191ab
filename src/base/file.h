/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a whole input file into memory, up to a size limit; and finds and creates folders. */
#ifndef FOVEA_BASE_FILE_H
#define FOVEA_BASE_FILE_H

#include "base/arena.h"
#include "base/log.h"

/* The limit for files that grow with the job: scans, scenes and results. Sizes still fit an int. */
enum {
    LARGE_FILE_MIB = 2000
};

typedef struct FileKind {
    const char *name; /* as in "Cannot read the ..." */
    int max_mib;
    int is_text; /* NUL bytes are an error, and a byte order mark is dropped */
    int refusal; /* the error for a file that is too large or is not text */
} FileKind;

typedef struct FileData {
    char *bytes; /* NUL-terminated */
    size_t size;
} FileData;

int fovea_file_read(FileData *file, const char *path, FileKind kind, Arena *arena, const Log *log);

/* Skips a UTF-8 byte order mark, which Windows editors write. */
char *fovea_skip_byte_order_mark(char *text);

/* Returns whether the text has a UTF-16 byte order mark. PowerShell's '>' writes such files. */
int fovea_is_utf16(const char *text);

#define SAVE_AS_UTF8 "Save it as UTF-8 text"

/* Writes the path of `name` in the user's cache. Returns 0, with an empty path, if there is none.
 */
int fovea_cache_path(char *path, size_t size, const char *name);

/* Creates the folders that lead to `path`. A failure shows when the file itself is opened. */
void fovea_make_parent_folders(const char *path);

#endif
