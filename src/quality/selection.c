/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/selection.h"

/* The output function of SplitMix64. Stored logs depend on it, so it must never change. */
static uint64_t scramble(uint64_t x)
{
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Picks a pseudo-random frame in each group. A fixed position could always be a key frame. */
int fovea_selection_has(const Selection *s, int64_t frame)
{
    return frame >= s->start && frame < s->end &&
           (uint64_t)frame % s->step == (s->takes_first ? 0 : scramble(frame / s->step) % s->step);
}

Work fovea_selection_context(const Selection *s, int64_t frame, int reach)
{
    for (int i = 1; i <= reach; i++)
        if (s->is_sparse || fovea_selection_has(s, frame - i) || fovea_selection_has(s, frame + i))
            return WORK_CONTEXT;
    return WORK_NONE;
}
