/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "cli/common/cli.h"

enum {
    MAX_OPTIONS = 32,
    FIRST_CODE = 256 /* past the letters */
};

int options_parse_list(double *list, int room, int *count, const Option *range, const char *text)
{
    char *end = NULL;

    *count = 0;
    for (const char *at = text; !end || *end; at = end + 1) {
        const double value = strtod(at, &end);

        if (end == at || (*end && *end != ',') || *count == room ||
            !(value >= range->minimum && value <= range->maximum))
            return room > 1 ? cli_fail("--%s takes up to %d numbers from %g to %g, joined by "
                                       "commas, not '%s'",
                                       range->name, room, range->minimum, range->maximum, text)
                            : cli_fail("--%s takes a number from %g to %g, not '%s'", range->name,
                                       range->minimum, range->maximum, text);
        list[(*count)++] = value;
    }
    return 0;
}

static Arena joined_texts; /* they last as long as the arguments do */

static int take(const Option *o, const char *value)
{
    int count = 0;

    if (o->whole)
        return cli_parse_number(o->whole, o->name, value, (int)o->minimum, (int)o->maximum);
    if (o->real)
        return options_parse_list(o->real, 1, &count, o, value);
    if (o->flag)
        *o->flag = 1;
    else if (*value && o->joiner && *o->text)
        return (*o->text = fovea_arena_printf(&joined_texts, "%s%s%s", *o->text, o->joiner, value))
                   ? 0
                   : cli_fail("out of memory");
    else if (*value)
        *o->text = value;
    else
        return cli_fail("--%s needs a value", o->name);
    return 0;
}

int options_parse(int argc, char **argv, const Option *options, const char *usage)
{
    struct option table[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };
    int status = 0;

    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++)
        table[1 + i] =
            (struct option){ options[i].name, options[i].flag ? no_argument : required_argument,
                             NULL, FIRST_CODE + i };
    for (int code; !status && (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == 'h')
            status = fputs(usage, stdout) < 0 ? EXIT_BAD_INPUT : OPTIONS_HELPED;
        else if (code == ':')
            status = cli_fail("%s needs a value", argv[optind - 1]);
        else if (code < FIRST_CODE)
            status =
                cli_fail("unknown option '%s'; see 'fovea %s --help'", argv[optind - 1], argv[0]);
        else
            status = take(&options[code - FIRST_CODE], optarg);
    }
    return status;
}
