/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Times the peers on a cell's frames. `program` is the path of the peer's executable, if it has
 * one.
 */
#ifndef FOVEA_CLI_BENCH_PEERS_H
#define FOVEA_CLI_BENCH_PEERS_H

#include "cli/bench/cell.h"

void time_libvmaf(const char *program, const Cell *cell, Timing *timing);
void time_ffmpeg_libvmaf(const char *program, const Cell *cell, Timing *timing);
void time_zimg_libvmaf(const char *program, const Cell *cell, Timing *timing);
void time_psnr_filter(const char *program, const Cell *cell, Timing *timing);
void time_ssimulacra2(const char *program, const Cell *cell, Timing *timing);

/* Both return 0, or an exit status after an error message. */
int libvmaf_version(const char *program, char *version, size_t size);
int ssimulacra2_version(const char *program, char *version, size_t size);

#endif
