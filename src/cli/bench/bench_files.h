/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* H.264 files of the benchmark's clip, for timing whole commands. */
#ifndef FOVEA_CLI_BENCH_BENCH_FILES_H
#define FOVEA_CLI_BENCH_BENCH_FILES_H

#include "cli/bench/bench_clip.h"

/*
 * Fills in `clip->files`, unless it has them: the source at CRF 14, and renditions at CRF 23 from
 * its full size down to a third of it. Returns 0 or an AVERROR.
 */
int clip_encode_files(Clip *clip);

#endif
