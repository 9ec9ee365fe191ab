/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "cli/common/errors.h"

enum {
    MAX_OPTIONS = 48,
    MAX_SEGMENTS = 100000,
    FIRST_CODE = 256 /* above the codes of short options */
};

static Arena joined_texts; /* never freed, like the arguments themselves */

int options_parse_integer(int *integer, const char *name, const char *text, int min, int max)
{
    char *end = NULL;
    const long value = strtol(text, &end, 10);

    if (end == text || *end || value < min || value > max)
        return cli_fail("--%s takes an integer from %d to %d, not '%s'", name, min, max, text);
    *integer = (int)value;
    return 0;
}

static int refuse_list(const Option *option, int capacity, const char *text)
{
    if (capacity == 1)
        return cli_fail("--%s takes a number from %g to %g, not '%s'", option->name, option->min,
                        option->max, text);
    return cli_fail("--%s takes up to %d numbers from %g to %g, separated by commas, not '%s'",
                    option->name, capacity, option->min, option->max, text);
}

int options_parse_list(double *list, int capacity, int *count, const Option *option,
                       const char *text)
{
    char *end = NULL;

    *count = 0;
    for (const char *at = text; !end || *end; at = end + 1) {
        const double value = strtod(at, &end);

        if (end == at || (*end && *end != ',') || *count == capacity ||
            !(value >= option->min && value <= option->max))
            return refuse_list(option, capacity, text);
        list[(*count)++] = value;
    }
    return 0;
}

int options_parse_segment(int *number, int *count, const char *text)
{
    char *end = NULL;
    const long k = strtol(text, &end, 10), n = *end == '/' ? strtol(end + 1, &end, 10) : 0;

    if (*end || k < 1 || k > n || n > MAX_SEGMENTS)
        return cli_fail("--segment takes K/N, with K from 1 to N and N up to %d, not '%s'",
                        MAX_SEGMENTS, text);
    *number = (int)k;
    *count = (int)n;
    return 0;
}

static int set_value(const Option *option, const char *value)
{
    int count = 0;

    if (option->integer)
        return options_parse_integer(option->integer, option->name, value, (int)option->min,
                                     (int)option->max);
    if (option->number)
        return options_parse_list(option->number, 1, &count, option, value);
    if (option->flag) {
        *option->flag = 1;
        return 0;
    }
    if (!*value)
        return cli_fail("--%s needs a value", option->name);
    if (option->separator && *option->text)
        value =
            fovea_arena_printf(&joined_texts, "%s%s%s", *option->text, option->separator, value);
    *option->text = value;
    return value ? 0 : cli_fail("out of memory");
}

int options_parse(int argc, char **argv, const Option *options, const char *usage)
{
    struct option table[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };

    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++)
        table[1 + i] =
            (struct option){ options[i].name, options[i].flag ? no_argument : required_argument,
                             NULL, FIRST_CODE + i };
    for (int code; (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == 'h')
            return fputs(usage, stdout) < 0 ? EXIT_BAD_INPUT : OPTIONS_HELP_PRINTED;
        if (code == ':')
            return cli_fail("%s needs a value", argv[optind - 1]);
        if (code < FIRST_CODE)
            return cli_fail("unknown option '%s'; see 'fovea %s --help'", argv[optind - 1],
                            argv[0]);
        if (set_value(&options[code - FIRST_CODE], optarg))
            return EXIT_BAD_INPUT;
    }
    return 0;
}
