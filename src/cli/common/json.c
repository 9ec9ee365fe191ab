/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/json.h"

#include <math.h>

#include "base/file.h"
#include "cli/common/errors.h"
#include "cli/common/text.h"

json_t *json_read_result(const char *path)
{
    const FileKind kind = { "result", LARGE_FILE_MIB, .is_text = 1, FOVEA_ERROR_INVALID };
    Arena arena = { .blocks = NULL };
    FileData file;
    json_error_t error;
    json_t *root = NULL;

    if (fovea_file_read(&file, path, kind, &arena, &(Log){ cli_log, NULL }) == FOVEA_OK &&
        !(root = json_loadb(file.bytes, file.size, 0, &error)))
        cli_fail("'%s' is not a Fovea result: line %d: %s", path, error.line, error.text);
    fovea_arena_free(&arena);
    return root;
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

json_t *json_number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text)
{
    json_t *json = json_string(text);

    return json ? json : json_string(printable(text).text);
}
