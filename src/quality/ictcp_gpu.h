/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversion of image/hdr/ictcp.h on a GPU, with the same weights and tables. */
#ifndef FOVEA_QUALITY_ICTCP_GPU_H
#define FOVEA_QUALITY_ICTCP_GPU_H

#include "gpu/gpu.h"
#include "quality/conversions.h"

typedef struct IctcpGpu IctcpGpu;

/* For this many inputs. Sets arena->failed on failure. */
IctcpGpu *fovea_ictcp_gpu_new(Gpu *gpu, int inputs, Arena *arena);

void fovea_ictcp_gpu_record(IctcpGpu *s, int input, const DecodedPicture *decoded,
                            const GpuPlane *results);

#endif
