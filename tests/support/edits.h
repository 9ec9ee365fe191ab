/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up footage, edited copies of it, and their pairing. */
#ifndef FOVEA_TESTS_EDITS_H
#define FOVEA_TESTS_EDITS_H

#include "support/video.h"

enum {
    MAX_EDITED_FRAMES = 512,
    BLACK_FRAME = -1,
    NO_PARTNER = -1,
};

/* How a video shows the footage, which is 320x180 and has a cut every 40 frames. */
typedef struct Framing {
    int width, height;
    FoveaRect area;  /* of the footage */
    FoveaRect place; /* in the picture, which is black elsewhere */
} Framing;

#define FOOTAGE_AREA  ((FoveaRect){ 0, 0, 320, 180 })
#define WHOLE_FOOTAGE ((Framing){ 320, 180, FOOTAGE_AREA, FOOTAGE_AREA })

typedef struct Clip {
    Framing framing;
    uint32_t footage; /* a seed */
    int noise;        /* its amplitude */
    int is_full_range;
    FoveaTags tags;
    double frame_rate;
    int count;
    int shows[MAX_EDITED_FRAMES];    /* a frame of the footage, or BLACK_FRAME */
    double times[MAX_EDITED_FRAMES]; /* added to those of the frame rate */
} Clip;

/* The first frames of the footage, at 25 a second. */
Clip plain_clip(uint32_t footage, int count);

/* 4:2:0. The caller frees it as a Video of one frame. */
Video clip_picture(const Clip *clip, int frame);

typedef struct Paired {
    int status;                      /* FOVEA_END, or an error */
    int partners[MAX_EDITED_FRAMES]; /* of each reference frame: a distorted one, or NO_PARTNER */
    int is_held[MAX_EDITED_FRAMES];
    int max_kept, kept; /* frames that had been added and not released, at most and at the end */
    FoveaRegistration registration;
    FoveaPairingStats stats;
} Paired;

/* Fills in the frame rates and the callbacks. Frames are added `lead` ahead of being asked for. */
Paired pair_clips(FoveaPairingParams params, const Clip *distorted, const Clip *reference,
                  int lead);

#endif
