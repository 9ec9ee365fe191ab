/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a user's file whole, up to the limit of its kind. */
#ifndef FOVEA_BASE_FILE_H
#define FOVEA_BASE_FILE_H

#include "base/arena.h"
#include "base/log.h"

/* For the kinds that grow with a job: scans, scenes and results. Their sizes still fit an int. */
enum {
    LARGE_FILE_MIB = 2000
};

typedef struct FileKind {
    const char *name; /* as in "Cannot read the ..." */
    int max_mib;
    int is_text; /* it then has no zero byte, and a byte order mark is dropped */
    int refusal; /* the status for a file that is too large, or no text */
} FileKind;

typedef struct FileData {
    char *bytes; /* a zero follows them */
    size_t size;
} FileData;

int fovea_file_read(FileData *file, const char *path, FileKind kind, Arena *arena, const Log *log);

/* Windows editors start UTF-8 with a byte order mark. */
char *fovea_skip_byte_order_mark(char *text);

/* By its byte order mark. Windows PowerShell's '>' writes such files. */
int fovea_is_utf16(const char *text);

#define SAVE_AS_UTF8 "Save it as UTF-8 text"

#endif
