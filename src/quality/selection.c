#include "quality/selection.h"

/* The output function of the SplitMix64 generator. Stored logs depend on it, so it never changes.
 */
static uint64_t scramble(uint64_t x)
{
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* One frame of each group, at a place that varies. A fixed one could always fall on a key frame. */
static int is_scored(const Selection *s, int64_t frame)
{
    return frame >= s->start && frame < s->end &&
           (uint64_t)frame % s->step == scramble(frame / s->step) % s->step;
}

Work fovea_selection_work(const Selection *selection, int64_t frame, int reach)
{
    if (is_scored(selection, frame))
        return WORK_SCORE;
    for (int i = -reach; i <= reach; i++)
        if (is_scored(selection, frame + i))
            return WORK_CONTEXT;
    return WORK_NONE;
}
