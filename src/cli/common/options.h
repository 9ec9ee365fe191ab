/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Parses a command's options from a table. Functions return 0, or an exit status after an error
 * message.
 */
#ifndef FOVEA_CLI_COMMON_OPTIONS_H
#define FOVEA_CLI_COMMON_OPTIONS_H

/* Exactly one of `text`, `flag`, `integer` and `number` is set. A NULL name ends a table. */
typedef struct Option {
    const char *name;
    const char **text;
    int *flag, *integer;
    double *number;
    double min, max;
    const char *separator; /* if set, a repeated option appends to the text after this separator */
} Option;

enum {
    OPTIONS_HELP_PRINTED = -1
};

/*
 * Leaves `optind` at the first operand. For --help, prints `usage` and returns
 * OPTIONS_HELP_PRINTED.
 */
int options_parse(int argc, char **argv, const Option *options, const char *usage);

/* `name` is the option's, for the error message. */
int options_parse_integer(int *integer, const char *name, const char *text, int min, int max);

/*
 * Parses comma-separated numbers. `option` gives their range, and the name for the error message.
 */
int options_parse_list(double *list, int capacity, int *count, const Option *option,
                       const char *text);

/* Parses the "K/N" of --segment, with K from 1 to N. */
int options_parse_segment(int *number, int *count, const char *text);

#endif
