#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int cli_fail(const char *format, ...)
{
    va_list args;

    fputs("fovea: ", stderr);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputs("\n", stderr);
    return EXIT_BAD_INPUT;
}

int cli_parse_number(int *number, const char *option, const char *text, int least, int most)
{
    char *end = NULL;
    const long value = strtol(text, &end, 10);

    if (end == text || *end || value < least || value > most)
        return cli_fail("--%s takes a whole number from %d to %d, not '%s'", option, least, most,
                        text);
    *number = (int)value;
    return 0;
}

void cli_log(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    fprintf(stderr, "%s%s\n", level == FOVEA_LOG_INFO ? "" : "fovea: ", message);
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
