/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Per-pixel arithmetic on gray planes, whose samples are centred 16-bit integers. GPU kernels
 * include this too.
 *
 * A mesh describes a resampling. It has a node for every MESH_STEP pixels of the target in each
 * direction, which holds the x and y of the source in units of 1 / MESH_UNIT pixels. Positions
 * between nodes are interpolated.
 */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_GRAY_H
#define FOVEA_SHADERS_DEPTH_STEREO_GRAY_H

#include "shaders/common/kernel_c.h"

ENUM(MESH_LOG2_STEP = 3, MESH_STEP = 1 << MESH_LOG2_STEP);
ENUM(MESH_BITS = 7, MESH_UNIT = 1 << MESH_BITS);
ENUM(MESH_LIMIT = 1 << 23); /* of a node's magnitude; -MESH_LIMIT marks a node with no source */

ALWAYS_INLINE int mesh_nodes(int pixels)
{
    return (pixels - 1) / MESH_STEP + 2;
}

/* Interpolates one coordinate between two rows of nodes. The result is scaled by MESH_STEP. */
ALWAYS_INLINE int mesh_column(Buffer mesh, int width, int column, int y, int axis)
{
    const int at = 2 * (y / MESH_STEP * mesh_nodes(width) + column) + axis, down = y % MESH_STEP;

    return I32(load_u32(mesh, at)) * (MESH_STEP - down) +
           I32(load_u32(mesh, at + 2 * mesh_nodes(width))) * down;
}

ALWAYS_INLINE int mesh_between(int left, int right, int across)
{
    return (left * MESH_STEP + (right - left) * across + MESH_STEP * MESH_STEP / 2) >>
           2 * MESH_LOG2_STEP;
}

/* Returns a pixel's source x for axis 0, or its source y for axis 1. */
ALWAYS_INLINE int mesh_position(Buffer mesh, int width, int x, int y, int axis)
{
    return mesh_between(mesh_column(mesh, width, x / MESH_STEP, y, axis),
                        mesh_column(mesh, width, x / MESH_STEP + 1, y, axis), x % MESH_STEP);
}

ALWAYS_INLINE int gray_load(Buffer plane, int i)
{
    return I32(load_u16(plane, i) ^ 0x8000U) - 0x8000;
}

/* The greatest position that has a sample after it. */
ALWAYS_INLINE int gray_last_position(int pixels)
{
    return (pixels - 1) * MESH_UNIT - 1;
}

/* Samples a plane bilinearly. Its edges extend outwards. */
ALWAYS_INLINE int gray_sample(Buffer plane, int pitch, int width, int height, int x, int y)
{
    const int u = CLAMP(x, 0, gray_last_position(width)),
              v = CLAMP(y, 0, gray_last_position(height));
    const int at = (v >> MESH_BITS) * pitch + (u >> MESH_BITS);
    const int across = u & (MESH_UNIT - 1), down = v & (MESH_UNIT - 1);
    const int upper =
        gray_load(plane, at) * (MESH_UNIT - across) + gray_load(plane, at + 1) * across;
    const int lower = gray_load(plane, at + pitch) * (MESH_UNIT - across) +
                      gray_load(plane, at + pitch + 1) * across;

    return (upper * (MESH_UNIT - down) + lower * down + MESH_UNIT * MESH_UNIT / 2) >> 2 * MESH_BITS;
}

/* Returns the mean of 2x2 samples. Each is divided first, so that 16 bits hold the sum. */
ALWAYS_INLINE int gray_halve(Buffer plane, int pitch, int x, int y)
{
    const int at = 2 * (y * pitch + x);

    return (gray_load(plane, at) >> 2) + (gray_load(plane, at + 1) >> 2) +
           (gray_load(plane, at + pitch) >> 2) + (gray_load(plane, at + pitch + 1) >> 2);
}

/* Gives a view the exposure of the other. A gain of EXPOSURE_UNIT is 1. */
ENUM(EXPOSURE_BITS = 10, EXPOSURE_UNIT = 1 << EXPOSURE_BITS);

STRUCT(Exposure)
{
    int gain, bias;
};

ALWAYS_INLINE int gray_expose(Exposure e, int value)
{
    const int exposed = (value * e.gain >> EXPOSURE_BITS) + e.bias;

    return CLAMP(exposed, -0x8000, 0x7fff);
}

#endif
