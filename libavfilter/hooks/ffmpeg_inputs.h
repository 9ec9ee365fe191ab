/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Binds the unlabelled inputs of the filters that compare videos to one file each. This is linked
 * into the ffmpeg program, and the series in patches/ adds the calls.
 */
#ifndef AVFILTER_FOVEA_HOOKS_FFMPEG_INPUTS_H
#define AVFILTER_FOVEA_HOOKS_FFMPEG_INPUTS_H

#include "fftools/ffmpeg.h"

/* Marks an input of a parsed graph, if it is unlabelled and leads to a comparing filter. */
int fovea_mark_input(InputFilter *input, const AVFilterInOut *pad);

/*
 * Returns the main video of the first file whose main video is unused. NULL leaves the choice to
 * ffmpeg: the input is not marked, or the graph has more marked inputs than there are such files.
 */
InputStream *fovea_find_main_video(FilterGraph *graph, const InputFilter *input);

#endif
