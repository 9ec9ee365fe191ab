#include "cli/output.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/random_seed.h>

int is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int fail(const char *path, int error)
{
    return cli_fail("cannot write '%s': %s", path, strerror(error));
}

/* A link stays one, and what it leads to is replaced. */
static void locate(Output *o, const char *path)
{
    struct stat entry;

    o->is_direct = !strcmp(path, "-") || !strcmp(path, "/dev/stdout") ||
                   (!stat(path, &entry) && !S_ISREG(entry.st_mode));
    if (o->is_direct || !realpath(path, o->path.text))
        av_strlcpy(o->path.text, path, sizeof(o->path.text));
    o->partial = o->path;
}

int output_check(const char *path, char *const *inputs, int count)
{
    struct stat entry;
    Output o;

    if (!path || !strcmp(path, "-"))
        return 0;
    for (int i = 0; i < count; i++)
        if (is_same_file(path, inputs[i]))
            return cli_fail("cannot write '%s': it is one of the inputs", path);
    if (!stat(path, &entry) && S_ISDIR(entry.st_mode))
        return fail(path, EISDIR);
    locate(&o, path);
    return access(o.is_direct ? path : dirname(o.partial.text), W_OK) ? fail(path, errno) : 0;
}

int output_open(Output *o, const char *path, const char *folder)
{
    locate(o, path);
    if (!o->is_direct)
        o->partial = path_of(folder ? folder : dirname(o->partial.text), ".fovea-%08x%08x.part",
                             av_get_random_seed(), av_get_random_seed());
    o->file = strcmp(path, "-") != 0 ? fopen(o->partial.text, o->is_direct ? "ae" : "wxe") : stdout;
    return o->file ? 0 : fail(path, errno);
}

int output_close(Output *o, int status)
{
    int error =
        fflush(o->file) || ferror(o->file) || (!o->is_direct && fsync(fileno(o->file))) ? errno : 0;

    error = o->file != stdout && fclose(o->file) && !error ? errno : error;
    if (!o->is_direct && !status && !error && rename(o->partial.text, o->path.text))
        error = errno;
    if (!o->is_direct && (status || error))
        unlink(o->partial.text);
    return status || !error ? status : fail(o->path.text, error);
}

int output_json(const char *path, const json_t *root, size_t style)
{
    Output output;
    const int status = root ? output_open(&output, path, NULL) : cli_fail("out of memory");

    if (status || !root)
        return status;
    const int is_lacking = json_dumpf(root, output.file, style) && !ferror(output.file);

    fputs("\n", output.file);
    return output_close(&output, is_lacking ? cli_fail("out of memory") : 0);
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
