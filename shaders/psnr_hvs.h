/* PSNR-HVS's kernel takes one plane, and gathers one FloatSum. */
#ifndef FOVEA_SHADERS_PSNR_HVS_H
#define FOVEA_SHADERS_PSNR_HVS_H

#include "metrics/psnr_hvs/psnr_hvs_block.h"
#include "shaders/planes.h"

STRUCT(HvsArgs)
{
    GpuAddress reference, distorted, sum;
    GpuAddress weights; /* the plane's HvsWeights */
    int across;         /* blocks */
    int pitch, depth;
};

#endif
