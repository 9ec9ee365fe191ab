/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include <fovea/common.h>

#include "base/log.h"
#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"

static const struct {
    const char *name, *purpose;
    int (*run)(int argc, char **argv);
} commands[] = {
    { "compare", "score encodes against their source, with gates and a report", compare_main },
    { "merge", "merge the segments of a comparison into one result", merge_main },
    { "ladder", "propose a bit-rate ladder from trial encodes", ladder_main },
    { "bdrate", "compare two encoders by BD-rate", bdrate_main },
    { "mvdepth", "compute multi-view depth maps for COLMAP and Meshroom", mvdepth_main },
    { "models", "list the learned models, or download one", models_main },
    { "bench", "time the metrics, optionally against libvmaf", bench_main },
    { "doctor", "list the CPU levels and GPUs, and test each", doctor_main },
};

static void print_usage(FILE *file)
{
    fputs("Usage: fovea COMMAND [OPTION]...\n\n", file);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-10s %s\n", commands[i].name, commands[i].purpose);
    fputs("  --version  print the version\n\n'fovea COMMAND --help' describes a command.\n", file);
}

static int run(int argc, char **argv)
{
    NameList known = { "" };

    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(argv[1], commands[i].name)) {
            const int status = commands[i].run(argc - 1, argv + 1);

            return status == OPTIONS_HELP_PRINTED ? 0 : status;
        }
        fovea_name_list_add(&known, commands[i].name);
    }
    if (!strcmp(argv[1], "--version"))
        printf("fovea %s (%s)\n", fovea_version(), fovea_commit);
    else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
        print_usage(stdout);
    else
        return cli_fail("unknown command '%s'. The commands are: %s", argv[1], known.text);
    return 0;
}

int main(int argc, char **argv)
{
    const int status = run(argc, argv);

    if (status != EXIT_BAD_INPUT && (fflush(stdout) || ferror(stdout)))
        return cli_fail("cannot write to standard output");
    return status;
}
