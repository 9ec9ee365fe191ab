/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a FoveaScaler that gives the same samples as a Converter, so that libfovea can scale rows
 * as it reads them. libswscale's weights are private and vary between releases, so they are
 * measured, by converting small pictures of impulses.
 */
#ifndef AVFILTER_FOVEA_QUALITY_UPSCALER_H
#define AVFILTER_FOVEA_QUALITY_UPSCALER_H

#include <fovea/scaler.h>

#include "../api/converter.h"

typedef struct Upscaler {
    FrameFormat from, to;
    enum AVChromaLocation chroma_location;
    AVBufferRef *scaler; /* its data is the FoveaScaler. NULL if a Converter must do the work */
} Upscaler;

/* Sets `scaler` for a frame, which is treated as `from`. An Upscaler starts zeroed. */
int ff_fovea_upscaler_update(void *log_ctx, Upscaler *upscaler, const AVFrame *frame,
                             const FrameFormat *from, const FrameFormat *to, const char *method);

void ff_fovea_upscaler_uninit(Upscaler *upscaler);

#endif
