/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Helpers for the JSON that the command reads and writes. */
#ifndef FOVEA_CLI_COMMON_JSON_H
#define FOVEA_CLI_COMMON_JSON_H

#include <jansson.h>

/* Reads a JSON file that Fovea wrote. Returns NULL after an error message. */
json_t *json_read_result(const char *path);

/* Makes a JSON string. Text that is not UTF-8 goes through printable() first. */
json_t *json_text(const char *text);

/* Returns the string member `key`, or "" if there is none. */
const char *json_text_at(const json_t *object, const char *key);

/* Returns JSON's null for NaN and infinity. */
json_t *json_number_or_null(double value);

#endif
