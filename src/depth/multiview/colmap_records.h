/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads records of numbers from a file that is either lines of text or packed little-endian. The
 * first failure is logged with its place and stays, and from then on all values are 0.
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
    int64_t line, left; /* the latter is of a binary file's records */
    int next;           /* a text's character */
    const char *hint;   /* a likely cause, said after any fault; or NULL */
    char word[RECORD_MAX_WORD];
} Records;

void fovea_records_open(Records *r, const char *path, int is_binary, const Log *log);

/* Returns the status. */
int fovea_records_close(Records *r);

void fovea_records_fail(Records *r, const char *format, ...) PRINTF_LIKE(2, 3);

/* Goes to the next record, past blank lines and comments. Returns whether there is one. */
int fovea_records_next(Records *r);

/* In a text, goes to the next line whatever it holds. */
void fovea_records_next_line(Records *r);

/* Each is so many bytes in a binary file. The first is unsigned, but gives -1 for all bits set. */
int64_t fovea_records_integer(Records *r, int bytes);
double fovea_records_double(Records *r);

/* A text's word; or the rest of its line, or a binary file's string. They last until the next call.
 */
const char *fovea_records_word(Records *r);
const char *fovea_records_name(Records *r);

/* A list is counted in a binary file, and in a text it ends with the line. */
int64_t fovea_records_start_list(Records *r);
int fovea_records_has_more(Records *r, int64_t *left);

#endif
