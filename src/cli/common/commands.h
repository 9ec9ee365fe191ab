/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subcommands of the fovea program. Each returns its exit status, or OPTIONS_HELP_PRINTED. */
#ifndef FOVEA_CLI_COMMON_COMMANDS_H
#define FOVEA_CLI_COMMON_COMMANDS_H

/* The commit that was built, or "unknown". The Makefile generates it. */
extern const char fovea_commit[];

int bdrate_main(int argc, char **argv);
int bench_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int ladder_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int models_main(int argc, char **argv);
int mvdepth_main(int argc, char **argv);

#endif
