/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Aligns a distorted video with its reference by the content of its pictures, after an offset,
 * dropped frames or added frames. It keeps a small thumbnail of each picture, and no pixels. For an
 * interface that also holds and pairs the frames, see pairing.h.
 *
 * Keep both queues full until their videos end. Drop each reference frame once you are done with
 * it. Place each distorted frame when its time, plus the shift, reaches the oldest reference
 * frame's.
 */
#ifndef FOVEA_ALIGN_H
#define FOVEA_ALIGN_H

#include <fovea/common.h>
#include <fovea/picture.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_ALIGN 250

/* Use an aligner from one thread at a time. */
typedef struct FoveaAligner FoveaAligner;

typedef enum FoveaSide {
    FOVEA_DISTORTED,
    FOVEA_REFERENCE,
} FoveaSide;

typedef struct FoveaAlignerParams {
    size_t struct_size;
    int reach; /* the longest run of lost or added frames: 1 to FOVEA_MAX_ALIGN */
    FoveaCpuLevel cpu;
    FoveaLogCallback log;
    void *log_opaque;
} FoveaAlignerParams;

#define FOVEA_ALIGNER_PARAMS_INIT .struct_size = sizeof(FoveaAlignerParams)

/*
 * Creates an aligner, which you free with fovea_aligner_close().
 *
 * @return FOVEA_OK; FOVEA_ERROR_INVALID if `reach` is out of range; FOVEA_ERROR_UNSUPPORTED for the
 *     CPU level; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_aligner_open(FoveaAligner **aligner, const FoveaAlignerParams *params);

/* Returns the number of frames that a side's queue holds when it is full. */
FOVEA_API int fovea_aligner_queue_size(const FoveaAligner *aligner, FoveaSide side);

/*
 * Appends a frame to a side's queue.
 *
 * @param picture In host memory, of any size and format. It is read only during the call.
 * @param time The frame's time in seconds.
 * @return FOVEA_OK; FOVEA_AGAIN if the queue is full; FOVEA_ERROR_INVALID for an invalid picture;
 *     or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_aligner_add(FoveaAligner *aligner, FoveaSide side, const FoveaPicture *picture,
                                double time);

/* Removes the oldest reference frame from its queue, if there is one. */
FOVEA_API void fovea_aligner_drop_reference(FoveaAligner *aligner);

/* Returns the seconds to add to a distorted frame's time, going by the frames placed so far. */
FOVEA_API double fovea_aligner_shift(const FoveaAligner *aligner);

/*
 * Removes the oldest distorted frame from its queue, and may change the shift.
 *
 * @return The number of reference frames that were lost before it; -1 if it is an added frame with
 *     no reference frame of its own; or 0 if the queue is empty. This is not a FoveaStatus.
 */
FOVEA_API int fovea_aligner_place(FoveaAligner *aligner);

/* Frees the aligner and sets *aligner to NULL. */
FOVEA_API void fovea_aligner_close(FoveaAligner **aligner);

#ifdef __cplusplus
}
#endif

#endif
