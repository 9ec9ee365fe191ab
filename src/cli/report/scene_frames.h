/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads one pair of frames again, as it was scored, and makes its damage map. */
#ifndef FOVEA_CLI_REPORT_SCENE_FRAMES_H
#define FOVEA_CLI_REPORT_SCENE_FRAMES_H

#include <libavutil/frame.h>

#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

enum {
    FRAME_ENCODE,
    FRAME_MAP,
    FRAME_SOURCE,
    SCENE_FRAMES
};

typedef struct SceneFrames {
    /* Each shows the scored area, at its size in the source. The map is gray, the others sRGB. */
    AVFrame *frames[SCENE_FRAMES];
    FoveaRect area; /* in the source */
    AVRational sample_aspect_ratio;
    int is_tone_mapped;
} SceneFrames;

/* Returns the metric whose map shows an encode's damage. */
const char *scene_map_metric(const EncodeResult *encode);

/* Returns NULL, or a sentence on what failed. Free the frames in either case. */
const char *scene_frames_read(SceneFrames *out, const Comparison *c, const EncodeResult *encode,
                              double time);

void scene_frames_free(SceneFrames *frames);

/* Returns a new reference to a part of a frame, or NULL. */
AVFrame *scene_crop(const AVFrame *frame, FoveaRect part);

#endif
