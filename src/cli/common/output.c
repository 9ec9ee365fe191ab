/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/output.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "cli/common/errors.h"
#include "cli/common/path.h"

int output_check(const char *path, char *const *inputs, int count)
{
    for (int i = 0; path && strcmp(path, "-") != 0 && i < count; i++)
        if (is_same_file(path, inputs[i]))
            return cli_fail("cannot write '%s': it is one of the inputs", path);
    return 0;
}

static void print_error(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    (void)level;
    cli_fail("%c%s", av_tolower(*message), message + 1);
}

int output_open(Output *output, const char *path, FoveaOutputType type)
{
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, type, .log = print_error };

    *output = (Output){ .file = NULL };
    if (!path)
        return 0;
    if (fovea_output_open(&output->handle, &params) < 0)
        return EXIT_BAD_INPUT;
    av_strlcpy(output->path.text, path, sizeof(output->path.text));
    output->file = fovea_output_file(output->handle);
    return 0;
}

void output_discard(Output *output)
{
    fovea_output_discard(&output->handle);
    output->file = NULL;
}

int output_close(Output *output, int status)
{
    if (!status && output->file && fovea_output_commit(&output->handle) < 0)
        status = EXIT_BAD_INPUT;
    output_discard(output);
    return status;
}

int output_json(Output *output, const json_t *root, size_t style)
{
    if (!output->file)
        return 0;
    const int is_out_of_memory =
        !root || (json_dumpf(root, output->file, style) && !ferror(output->file));

    fputs("\n", output->file);
    return output_close(output, is_out_of_memory ? cli_fail("out of memory") : 0);
}
