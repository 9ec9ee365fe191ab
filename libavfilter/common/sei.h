/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Per-frame results as unregistered SEI, which can outlast an encode. doc/side-data.md has the
 * format. */
#ifndef AVFILTER_FOVEA_COMMON_SEI_H
#define AVFILTER_FOVEA_COMMON_SEI_H

#include "libavutil/frame.h"

/* Sets a metadata entry as all the filters write them. `key` is the whole key. */
int ff_fovea_set_metadata(AVFrame *frame, const char *key, double value);

/*
 * Attaches one message. The keys are those of the metadata, "lavfi.FILTER.NAME". The frame must
 * have none of that filter already.
 */
int ff_fovea_sei_attach(AVFrame *frame, char *const *keys, const double *values, int count);

/* Removes the messages whose keys start with this, such as "lavfi.quality.". */
void ff_fovea_sei_remove(AVFrame *frame, const char *prefix);

/*
 * Turns one item of the frame's side data into metadata, if it is a message of ours. Returns
 * AVERROR_PATCHWELCOME for a later version and AVERROR_INVALIDDATA for a broken one, and then sets
 * nothing.
 */
int ff_fovea_sei_to_metadata(AVFrame *frame, const AVFrameSideData *side_data);

#endif
