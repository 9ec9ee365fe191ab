/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/destinations.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/common/text.h"

static int is_stdout(const char *path)
{
    return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"));
}

int destinations_on_stdout(const Destinations *to)
{
    return is_stdout(to->json) + is_stdout(to->csv) + is_stdout(to->junit) + is_stdout(to->report);
}

static int open_destination(Output *output, const char *path, FoveaOutputType type,
                            char *const *inputs, int count)
{
    if (output_check(path, inputs, count))
        return EXIT_BAD_INPUT;
    return output_open(output, path, type);
}

int destinations_open(Destinations *to, int logs, FoveaOutputType type, char *const *inputs,
                      int count)
{
    Path path;

    if (destinations_on_stdout(to) > 1)
        return cli_fail("only one result can be written to standard output");
    for (int i = 0; to->json && i < logs; i++) {
        if (!path_from_pattern(&path, to->json, i) && logs > 1)
            return cli_fail("with several encodes, --json needs a %%d, as in log%%d.json. For a "
                            "single summary, use --csv");
        if (open_destination(&to->logs[i], path.text, type, inputs, count))
            return EXIT_BAD_INPUT;
    }
    if (logs && to->json && path_from_pattern(&path, to->json, logs) && !access(path.text, F_OK))
        fprintf(stderr, "fovea: warning: '%s' is left over from another run\n",
                printable(path.text).text);
    if (open_destination(&to->csv_file, to->csv, FOVEA_OUTPUT_SUMMARY, inputs, count) ||
        open_destination(&to->junit_file, to->junit, FOVEA_OUTPUT_JUNIT, inputs, count))
        return EXIT_BAD_INPUT;
    return open_destination(&to->report_file, to->report, FOVEA_OUTPUT_REPORT, inputs, count);
}

void destinations_close(Destinations *to)
{
    for (int i = 0; i < COUNT_OF(to->logs); i++)
        output_discard(&to->logs[i]);
    output_discard(&to->csv_file);
    output_discard(&to->junit_file);
    output_discard(&to->report_file);
}
