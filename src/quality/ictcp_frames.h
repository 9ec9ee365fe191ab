/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The CPU back end's pictures in ICtCp. Each is converted once, by the thread that measures its
 * frame. Only the reference's luma outlives that, since the next frames' motion reads it.
 */
#ifndef FOVEA_QUALITY_ICTCP_FRAMES_H
#define FOVEA_QUALITY_ICTCP_FRAMES_H

#include "quality/backend.h"

typedef struct IctcpFrames IctcpFrames;

/* `queue_size` is that of FoveaQualityInfo. Sets arena->failed on failure. */
IctcpFrames *fovea_ictcp_frames_new(const Plan *plan, int queue_size, Arena *arena);

/*
 * Converts what a job needs, and waits for the earlier references that its metrics read. Every
 * frame must pass through here, and those before it must have been started.
 */
void fovea_ictcp_frames_convert(IctcpFrames *frames, int thread, const Job *job, int64_t number);

/* Of a frame that is not this thread's, only the reference's luma may be read. */
FramePictures fovea_ictcp_frames_at(const IctcpFrames *frames, int64_t number);

#endif
