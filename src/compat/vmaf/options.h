/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line of libvmaf's program. */
#ifndef FOVEA_COMPAT_VMAF_OPTIONS_H
#define FOVEA_COMPAT_VMAF_OPTIONS_H

#include "base/arena.h"
#include "compat/messages.h"
#include "compat/pictures.h"

/* The argument of a --model or a --feature. */
typedef struct Argument {
    struct Argument *next;
    char *text; /* a copy, which its parser may cut up */
} Argument;

typedef struct Options {
    Arena arena;
    const char *paths[INPUTS];
    PictureFormat raw;         /* zeros for Y4M */
    FoveaColor colors[INPUTS]; /* each has all of its tags or none */
    Argument *models, *features;
    const char *output;
    enum VmafOutputFormat format;
    VmafConfiguration config;
    unsigned frame_limit; /* 0 for none */
    unsigned skipped[INPUTS];
    int allows_two_depths;
    int is_quiet, has_no_prediction;
} Options;

/*
 * Returns FOVEA_OK; FOVEA_END after printing the help or the version; or an error. Free the arena
 * in any case.
 */
int options_parse(Options *options, int argc, char **argv, const Log *log);

#endif
