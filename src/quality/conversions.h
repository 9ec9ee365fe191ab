/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversions to ICtCp that a context's queued frames need: one for each format of picture. */
#ifndef FOVEA_QUALITY_CONVERSIONS_H
#define FOVEA_QUALITY_CONVERSIONS_H

#include <fovea/quality.h>

#include "image/hdr/ictcp.h"

typedef struct Conversion {
    IctcpPlan plan;
    int64_t id; /* counts from 1, and is never used again */
    struct Conversion *next;
    FoveaPicture format;
    int64_t last_frame;
    Arena arena;
} Conversion;

/* A picture that an HDR model reads, with its tags resolved. */
typedef struct DecodedPicture {
    FoveaPicture picture;
    const Conversion *conversion;
} DecodedPicture;

/* Initialise it to zero. */
typedef struct Conversions {
    Conversion *first;
    int64_t made;
} Conversions;

/*
 * Returns the conversion for a picture, or NULL if there is no memory. It is valid until the frame
 * with this index in the queue has been pulled.
 */
const Conversion *fovea_conversions_get(Conversions *list, const FoveaPicture *picture,
                                        const FoveaQualityInfo *info, int64_t frame);

void fovea_conversions_free(Conversions *list);

#endif
