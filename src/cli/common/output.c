/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/output.h"

#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>

int is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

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

int output_open(Output *o, const char *path, FoveaOutputType type)
{
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, type, .log = print_error };

    *o = (Output){ .file = NULL };
    if (path && fovea_output_open(&o->output, &params) < 0)
        return EXIT_BAD_INPUT;
    av_strlcpy(o->path.text, path ? path : "", sizeof(o->path.text));
    o->file = path ? fovea_output_file(o->output) : NULL;
    return 0;
}

void output_discard(Output *o)
{
    fovea_output_discard(&o->output);
    o->file = NULL;
}

int output_close(Output *o, int status)
{
    if (!status && o->file && fovea_output_commit(&o->output) < 0)
        status = EXIT_BAD_INPUT;
    output_discard(o);
    return status;
}

int output_json(Output *o, const json_t *root, size_t style)
{
    if (!o->file)
        return 0;
    const int lacks_memory = !root || (json_dumpf(root, o->file, style) && !ferror(o->file));

    fputs("\n", o->file);
    return output_close(o, lacks_memory ? cli_fail("out of memory") : 0);
}

int output_name(Path *path, const char *pattern, int number)
{
    int has_number = 0;

    *path->text = 0;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'd')
            av_strlcatf(path->text, sizeof(path->text), "%d", number);
        else
            av_strlcatf(path->text, sizeof(path->text), "%c", *at);
        has_number |= at[0] == '%' && at[1] == 'd';
        at += at[0] == '%' && (at[1] == 'd' || at[1] == '%');
    }
    return has_number;
}

void put_markup(FILE *file, const char *text)
{
    const Path shown = printable(text);

    for (const char *at = shown.text; *at; at++)
        if (strchr("<>&\"'", *at))
            fprintf(file, "&#%d;", *at);
        else
            fputc(*at, file);
}

json_t *json_text(const char *text)
{
    json_t *json = json_string(text);

    return json ? json : json_string(printable(text).text);
}
