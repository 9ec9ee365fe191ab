/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the stereo matcher's gray planes on the CPU. All threads share each step. */
#ifndef FOVEA_DEPTH_STEREO_STEREO_GRAY_H
#define FOVEA_DEPTH_STEREO_STEREO_GRAY_H

#include "base/arena.h"
#include "base/slice_threads.h"
#include "depth/stereo/stereo_dsp.h"
#include "image/rows.h"

/* A view within a picture. */
typedef struct StereoView {
    FoveaPicture picture;
    int x, y;
} StereoView;

typedef struct GrayTools GrayTools;

/* Both set `arena->failed` on failure. The tools serve planes of up to `width` columns. */
GrayTools *fovea_gray_tools_new(int width, FoveaCpuLevel cpu, SliceThreads *slices, Arena *arena);
GrayPlane fovea_gray_new(int width, int height, Arena *arena);

/* In bytes. */
size_t fovea_gray_size(int width, int height);

void fovea_gray_read(const GrayTools *tools, const GrayPlane *out, const StereoView *view);

/* Both planes have the same size. */
void fovea_gray_remap(const GrayTools *tools, const GrayPlane *out, const GrayPlane *in,
                      const int32_t *mesh);

/* The size of `out` is half that of `in`, rounded down. */
void fovea_gray_halve(const GrayTools *tools, const GrayPlane *out, const GrayPlane *in);

#endif
