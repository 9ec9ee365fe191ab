/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the trials and rungs of a ladder's JSON. */
#ifndef FOVEA_CLI_REPORT_LADDER_VALUES_H
#define FOVEA_CLI_REPORT_LADDER_VALUES_H

#include <jansson.h>
#include <math.h>

#include "cli/common/text.h"

/* Returns NaN if the object or the number is missing. */
static inline double number_at(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);

    return json_is_number(number) ? json_number_value(number) : NAN;
}

static inline int flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline Text size_text(const json_t *point)
{
    return text_format("%.0fx%.0f", number_at(point, "width"), number_at(point, "height"));
}

#endif
