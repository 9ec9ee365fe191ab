/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's frames, which a filter graph decodes or generates, and scales. */
#ifndef FOVEA_CLI_BENCH_BENCH_CLIP_H
#define FOVEA_CLI_BENCH_BENCH_CLIP_H

#include <stdio.h>

#include <libavfilter/fovea/api/device.h>
#include <libavfilter/fovea/api/frames.h>

#include "cli/bench/bench_options.h"
#include "cli/bench/workload.h"
#include "cli/common/size.h"

/* Decoded frames, all in memory. */
typedef struct Clip {
    Size size;
    int is_rgb;
    int depth, count;
    AVFrame **frames[SIDE_ENCODE + BENCH_RUNGS];
    FILE *files[SIDE_ENCODE + BENCH_RUNGS]; /* see bench_files.h */
} Clip;

/* Loops a video that is too short. Returns 0, or an exit status after an error message. */
int clip_load(Clip *clip, const BenchOptions *options, Size size, ClipKind kind);

/* Gives a clip with a size and a count its blank frames. Returns whether there was memory. */
int clip_allocate(Clip *clip, enum AVPixelFormat format);

/*
 * Adds copies of the encode, each in its own memory like the renditions of a ladder. Returns as
 * above.
 */
int clip_add_rungs(Clip *clip);

/* Copies a clip with rungs, at 1, 2/3, 1/2, 1/3 and 1/4 of its size. Returns 0 or an AVERROR. */
int clip_scale_rungs(Clip *copy, const Clip *clip);

/* Copies the first `sides` of a clip to the device of this name. Returns 0 or an AVERROR. */
int clip_upload(Clip *copy, Device *device, const Clip *clip, int sides, FoveaBackend backend,
                const char *name);

void clip_free(Clip *clip);

#endif
