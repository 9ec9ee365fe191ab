/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Per-frame results as frame metadata, and as unregistered SEI, which can survive an encode.
 * doc/reference/formats.md describes the SEI format.
 */
#ifndef AVFILTER_FOVEA_COMMON_SEI_H
#define AVFILTER_FOVEA_COMMON_SEI_H

#include "libavutil/frame.h"

/* Sets one metadata entry. Keys have the form "lavfi.FILTER.NAME". */
int ff_fovea_set_metadata(AVFrame *frame, const char *key, double value);

/*
 * Sets a metadata entry for each value and, with `with_sei`, attaches one SEI message with all of
 * them. The frame must not have a message from the same filter already.
 */
int ff_fovea_attach_values(AVFrame *frame, char *const *keys, const double *values, int count,
                           int with_sei);

/* Removes the SEI messages whose keys start with a prefix, such as "lavfi.quality.". */
void ff_fovea_sei_remove(AVFrame *frame, const char *prefix);

/*
 * Converts one item of the frame's side data to metadata, if it is a Fovea SEI message. Returns
 * AVERROR_PATCHWELCOME for a later version and AVERROR_INVALIDDATA for a malformed message, and
 * then sets nothing.
 */
int ff_fovea_sei_to_metadata(AVFrame *frame, const AVFrameSideData *side_data);

#endif
