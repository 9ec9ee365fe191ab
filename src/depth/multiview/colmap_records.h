/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the records of a COLMAP file, which is either lines of text or packed little-endian binary.
 * The first error is logged with its position and kept in `status`. All later values are 0.
 */
#ifndef FOVEA_DEPTH_MULTIVIEW_COLMAP_RECORDS_H
#define FOVEA_DEPTH_MULTIVIEW_COLMAP_RECORDS_H

#include <stdio.h>

#include "base/log.h"

enum {
    RECORD_MAX_WORD = 4096
};

typedef struct Records {
    const Log *log;
    const char *path;
    FILE *file;
    int is_binary, status;
    int64_t line, left; /* `left` counts a binary file's unread records */
    int next;           /* the next character of a text file */
    const char *hint;   /* a likely cause, appended to any error; or NULL */
    char word[RECORD_MAX_WORD];
} Records;

void fovea_records_open(Records *r, const char *path, int is_binary, const Log *log);

/* Returns the first error, or FOVEA_OK. */
int fovea_records_close(Records *r);

void fovea_records_fail(Records *r, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves to the next record, skipping blank lines and comments. Returns 0 if there is none. */
int fovea_records_next(Records *r);

/* In a text file, moves to the next line, even if it is blank or a comment. */
void fovea_records_next_line(Records *r);

/*
 * Reads an unsigned integer, which takes `bytes` bytes in a binary file. An 8-byte one is returned
 * as signed, so all ones gives -1.
 */
int64_t fovea_records_integer(Records *r, int bytes);
double fovea_records_double(Records *r);

/*
 * The first reads one word of a text file. The second reads the rest of the line, or a binary
 * file's zero-terminated string. The result is valid until the next call.
 */
const char *fovea_records_word(Records *r);
const char *fovea_records_name(Records *r);

/* In a binary file a list starts with its length. In a text file it ends with the line. */
int64_t fovea_records_start_list(Records *r);
int fovea_records_has_more(Records *r, int64_t *left);

#endif
