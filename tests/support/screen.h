/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Videos like a screen capture, in which a tile that is wrongly skipped changes a sum. */
#ifndef FOVEA_TESTS_SCREEN_H
#define FOVEA_TESTS_SCREEN_H

#include "support/video.h"

/*
 * Makes a reference and its renditions, `count` videos in all, from the first frame of each video
 * in `starts`. Each frame is a copy of the one before with a few edits, or none: dots, lines, flat
 * boxes, and boxes that are copied from the reference. The pictures must be planar.
 */
void screen_make(Video *videos, const Video *starts, int count, int frames, uint32_t seed);

#endif
