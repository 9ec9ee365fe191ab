/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>

int path_from_pattern(Path *path, const char *pattern, int number)
{
    int has_number = 0;

    *path->text = 0;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'd') {
            av_strlcatf(path->text, sizeof(path->text), "%d", number);
            has_number = 1;
            at++;
        } else {
            av_strlcatf(path->text, sizeof(path->text), "%c", *at);
            at += at[0] == '%' && at[1] == '%';
        }
    }
    return has_number;
}

int is_folder(const char *path)
{
    struct stat entry;

    return !stat(path, &entry) && S_ISDIR(entry.st_mode);
}

Path path_of(const char *folder, const char *format, ...)
{
    Path path;
    const size_t used = snprintf(path.text, sizeof(path.text), "%s/", folder);
    va_list args;

    va_start(args, format);
    if (used >= sizeof(path.text) ||
        used + vsnprintf(path.text + used, sizeof(path.text) - used, format, args) >=
            sizeof(path.text))
        *path.text = 0;
    va_end(args);
    return path;
}

int is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
