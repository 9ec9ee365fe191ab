/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads calibration files in which each line has a key and its numbers, such as "P2: 7.2e+02 0" or
 * "cam0=[1 0; 0 1]".
 */
#ifndef FOVEA_DEPTH_COMMON_CALIBRATION_FILE_H
#define FOVEA_DEPTH_COMMON_CALIBRATION_FILE_H

#include "base/arena.h"
#include "base/log.h"

typedef struct CalibrationFile {
    const char *path;
    const Log *log;
    const char *text;
} CalibrationFile;

int fovea_calibration_read(CalibrationFile *file, const char *path, Arena *arena, const Log *log);

int fovea_calibration_has(const CalibrationFile *file, const char *key);

/* Returns the text from the start of a key's value, or NULL. */
const char *fovea_calibration_value(const CalibrationFile *file, const char *key);

/* Fails unless the key is present with exactly `count` numbers. Other lines may hold anything. */
int fovea_calibration_numbers(const CalibrationFile *file, const char *key, double *numbers,
                              int count);

/* These files describe rectified pictures. Fails if one has distortion that is not all zeros. */
int fovea_calibration_refuse_distortion(const CalibrationFile *file);

/* The prefixes of error messages. Their argument is the path. */
#define BROKEN_CALIBRATION   "Broken calibration file '%s': "
#define UNUSABLE_CALIBRATION "Cannot use the calibration file '%s': "

#endif
