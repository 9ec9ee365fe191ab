/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/common/calibration_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/numeric.h"

#define BLANKS    " \t"
#define LINE_ENDS "\r\n"

int fovea_calibration_read(CalibrationFile *file, const char *path, Arena *arena, const Log *log)
{
    const FileKind kind = { "calibration file", 1, .is_text = 1, FOVEA_ERROR_INVALID };
    FileData data;
    const int status = fovea_file_read(&data, path, kind, arena, log);

    *file = (CalibrationFile){ path, log, data.bytes };
    return status;
}

/* Searches from the start of a line for `key`. Returns the text after its ':' or '=', or NULL. */
static const char *find(const char *line, const char *key)
{
    for (; *line; line += strcspn(line, LINE_ENDS)) {
        line += strspn(line, BLANKS LINE_ENDS);
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        const char *separator = line + strlen(key) + strspn(line + strlen(key), BLANKS);

        if (*separator == ':' || *separator == '=')
            return separator + 1;
    }
    return NULL;
}

int fovea_calibration_has(const CalibrationFile *file, const char *key)
{
    return find(file->text, key) != NULL;
}

const char *fovea_calibration_value(const CalibrationFile *file, const char *key)
{
    const char *value = find(file->text, key);

    return value ? value + strspn(value, BLANKS) : NULL;
}

/* The D_00 to D_03 of KITTI's raw data belong to its K_00 to K_03, and not to P_rect_00. */
int fovea_calibration_refuse_distortion(const CalibrationFile *file)
{
    static const char *const keys[] = { "k1", "k2",   "k3",    "k4",    "p1",
                                        "p2", "D",    "D0",    "D1",    "D2",
                                        "D3", "dist", "dist0", "dist1", "distortion" };

    for (int i = 0; i < COUNT_OF(keys); i++) {
        const char *at = find(file->text, keys[i]);

        for (; at && !strchr(LINE_ENDS "#", *at); at++) {
            if (*at == 'e' || *at == 'E')
                at += strspn(at + 1, "+-0123456789");
            else if (*at >= '1' && *at <= '9')
                return FAIL(file->log, FOVEA_ERROR_UNSUPPORTED,
                            UNUSABLE_CALIBRATION "it has the distortion %s, but this format is for "
                                                 "rectified pictures. Use OpenCV's or ROS's format",
                            file->path, keys[i]);
        }
    }
    return FOVEA_OK;
}

/* A comma is a separator only if a blank follows, since it could be a decimal comma. */
static const char *skip_separators(const char *at)
{
    for (at += strspn(at, BLANKS "[];"); at[0] == ',' && strspn(at + 1, BLANKS);)
        at += 1 + strspn(at + 1, BLANKS "[];");
    return at;
}

/*
 * With `is_repeat`, the key has been parsed before, and its numbers must equal those in `numbers`.
 */
static int parse(const CalibrationFile *file, const char *key, const char *at, double *numbers,
                 int count, int is_repeat)
{
    int found = 0;

    for (at = skip_separators(at); !strchr(LINE_ENDS "#", *at); found++) {
        char *end = NULL;
        const double number = strtod(at, &end);

        if (end == at || !isfinite(number) ||
            (skip_separators(end) == end && !strchr(LINE_ENDS "#", *end)))
            return FAIL(file->log, FOVEA_ERROR_INVALID,
                        BROKEN_CALIBRATION "%s has '%.*s', which is not a number", file->path, key,
                        (int)MIN(strcspn(at, BLANKS LINE_ENDS "];"), 40), at);
        if (found < count && is_repeat && numbers[found] != number)
            return FAIL(file->log, FOVEA_ERROR_INVALID,
                        BROKEN_CALIBRATION "%s appears twice with different numbers", file->path,
                        key);
        if (found < count)
            numbers[found] = number;
        at = skip_separators(end);
    }
    if (found != count)
        return FAIL(file->log, FOVEA_ERROR_INVALID, BROKEN_CALIBRATION "%s has %d numbers, not %d",
                    file->path, key, found, count);
    return FOVEA_OK;
}

int fovea_calibration_numbers(const CalibrationFile *file, const char *key, double *numbers,
                              int count)
{
    const char *at = find(file->text, key);
    int status = FOVEA_OK;

    if (!at)
        return FAIL(file->log, FOVEA_ERROR_INVALID, BROKEN_CALIBRATION "it has no %s", file->path,
                    key);
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(file->log);
    for (int is_repeat = 0; at; is_repeat = 1) {
        status = parse(file, key, at, numbers, count, is_repeat);
        if (status < 0)
            break;
        at = find(at + strcspn(at, LINE_ENDS), key);
    }
    c_locale_leave(locale);
    return status;
}
