#include <stdio.h>
#include <string.h>

#include <fovea/common.h>

#include "cli/cli.h"

static const char usage[] = "Usage: fovea COMMAND [OPTION]...\n"
                            "\n"
                            "  mvdepth    make depth maps of a scene, for COLMAP and Meshroom\n"
                            "  bench      time the metrics, beside libvmaf if it is at hand\n"
                            "  doctor     list the CPU levels and GPUs, and test each\n"
                            "  --version  print the version\n"
                            "\n"
                            "'fovea COMMAND --help' describes a command.\n";

static int run(int argc, char **argv)
{
    if (argc < 2) {
        fputs(usage, stderr);
        return EXIT_BAD_INPUT;
    }
    if (!strcmp(argv[1], "mvdepth"))
        return mvdepth_main(argc - 1, argv + 1);
    if (!strcmp(argv[1], "bench"))
        return bench_main(argc - 1, argv + 1);
    if (!strcmp(argv[1], "doctor"))
        return doctor_main(argc - 1, argv + 1);
    if (!strcmp(argv[1], "--version"))
        printf("fovea %s (%s)\n", fovea_version(), fovea_commit);
    else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
        fputs(usage, stdout);
    else
        return cli_fail("unknown command '%s'. The commands are: mvdepth, bench, doctor", argv[1]);
    return 0;
}

int main(int argc, char **argv)
{
    const int status = run(argc, argv);

    if (!status && (fflush(stdout) || ferror(stdout)))
        return cli_fail("cannot write to standard output");
    return status;
}
