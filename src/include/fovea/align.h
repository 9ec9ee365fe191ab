/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Puts a distorted video back in step with its reference, by the content of its pictures: after an
 * offset, dropped frames or added ones. It keeps a small sketch of each picture, and no pixels.
 *
 * Keep both queues full while their videos last. Drop each reference once it is dealt with, and
 * place each distorted frame when its time has come: when it is due at the oldest reference.
 */
#ifndef FOVEA_ALIGN_H
#define FOVEA_ALIGN_H

#include <fovea/common.h>
#include <fovea/picture.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_ALIGN 250

typedef struct FoveaAligner FoveaAligner;

typedef enum FoveaSide {
    FOVEA_DISTORTED,
    FOVEA_REFERENCE,
} FoveaSide;

typedef struct FoveaAlignerParams {
    size_t struct_size;
    int reach; /* the most frames in a row that may be lost or added: 1 to FOVEA_MAX_ALIGN */
    FoveaCpuLevel cpu;
    FoveaLogCallback log;
    void *log_opaque;
} FoveaAlignerParams;

#define FOVEA_ALIGNER_PARAMS_INIT .struct_size = sizeof(FoveaAlignerParams)

FOVEA_API int fovea_aligner_open(FoveaAligner **aligner, const FoveaAlignerParams *params);

/* How many frames a full queue holds. */
FOVEA_API int fovea_aligner_queue_size(const FoveaAligner *aligner, FoveaSide side);

/* Pictures may differ in size and format. Returns FOVEA_AGAIN if the queue is full. */
FOVEA_API int fovea_aligner_add(FoveaAligner *aligner, FoveaSide side, const FoveaPicture *picture,
                                double time);

FOVEA_API void fovea_aligner_drop_reference(FoveaAligner *aligner);

/* What is to be added to a distorted frame's time, as far as the frames placed so far tell. */
FOVEA_API double fovea_aligner_shift(const FoveaAligner *aligner);

/*
 * Takes the oldest distorted frame off its queue, and may change the shift. Returns how many
 * references were lost before it, or -1 if it is an added frame that belongs to none.
 */
FOVEA_API int fovea_aligner_place(FoveaAligner *aligner);

FOVEA_API void fovea_aligner_close(FoveaAligner **aligner);

#ifdef __cplusplus
}
#endif

#endif
