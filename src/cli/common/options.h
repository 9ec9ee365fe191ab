/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A command's options, from a table. */
#ifndef FOVEA_CLI_COMMON_OPTIONS_H
#define FOVEA_CLI_COMMON_OPTIONS_H

/* One of its pointers is set. A table ends with a NULL name. */
typedef struct Option {
    const char *name;
    const char **text;
    int *flag, *whole;
    double *real;
    double minimum, maximum;
    const char *joiner; /* a repeated text is joined by this, and does not replace the earlier */
} Option;

enum {
    OPTIONS_HELPED = -1 /* the usage was printed, and there is no more to do */
};

/* Returns 0, and leaves `optind` at the operands; or OPTIONS_HELPED; or an exit status after a
 * message. */
int options_parse(int argc, char **argv, const Option *options, const char *usage);

/* Numbers joined by commas, which `range` bounds and names. */
int options_parse_list(double *list, int room, int *count, const Option *range, const char *text);

#endif
