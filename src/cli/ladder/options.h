/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The options of `fovea ladder`. Functions return 0, OPTIONS_HELP_PRINTED, or an exit status after
 * an error message.
 */
#ifndef FOVEA_CLI_LADDER_OPTIONS_H
#define FOVEA_CLI_LADDER_OPTIONS_H

#include "cli/ladder/ladder.h"

/* Those that the Ladder does not hold as they are. Texts are NULL if they were not given. */
typedef struct LadderOptions {
    const char *encoder, *preset, *encoder_options, *sizes, *required_sizes, *crfs;
    const char *json, *report, *package, *audio_stream, *cache, *log;
    double gop, sample_seconds;
    int samples, deinterlace; /* -1 for auto */
    int has_no_cache;
} LadderOptions;

int ladder_parse_options(Ladder *ladder, LadderOptions *options, int argc, char **argv);

/* Settles the encoder, the format, the sizes and the CRFs, once the title is open. */
int ladder_fit_options(Ladder *ladder, const LadderOptions *options);

#endif
