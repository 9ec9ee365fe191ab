/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Temporal smoothing of disparities where the picture is static. Small changes are averaged. A jump
 * is accepted only if its match is reliable or if it persists. Where the picture moves, the new
 * disparity is used unchanged.
 */
#include <math.h>
#include <stdlib.h>

#include "depth/stereo/stereo.h"

enum {
    FINE_BITS = 4, /* extra precision, so that a slow average still converges */
    WEIGHT_ONE = 256,
    MAX_WEIGHT = 224, /* of the history */
    SMALL_CHANGE = 3 * SGM_LEVELS / 2 << FINE_BITS,
    RELIABLE_CHANGE = SGM_LEVELS / 2 << FINE_BITS, /* SMALL_CHANGE for a reliable match */
    MAX_REJECTIONS = 3,                            /* frames for which a jump is rejected */
    REJECTION_SHIFT = 24,
    /*
     * Thresholds on the change of the guide, summed over 3x3 cells. Up to STILL it is noise, and
     * from MOVING it is motion.
     */
    STILL = 9 * 3,
    MOVING = 9 * 6,
};

struct TemporalFilter {
    const StereoPlan *plan;
    int max_weight, has_history;
    int min_disparity, labels; /* the search range of the history */
    const StereoMaps *maps;
    uint8_t *guide, *changes, *weights; /* per cell; `guide` is the previous frame's */
    uint32_t *history; /* per pixel: the smoothed level, and its count of rejected jumps */
};

int64_t fovea_stereo_temporal_size(const StereoPlan *plan)
{
    return (int64_t)plan->shape.rows * plan->shape.pitch * (int64_t)(3 + sizeof(uint32_t[4]));
}

TemporalFilter *fovea_stereo_temporal_new(const StereoPlan *plan, double strength, Arena *arena)
{
    const size_t cells = (size_t)plan->shape.rows * plan->shape.pitch;
    TemporalFilter *s = ARENA_NEW(arena, TemporalFilter, 1);

    if (s)
        *s = (TemporalFilter){ .plan = plan,
                               .max_weight = (int)lround(strength * MAX_WEIGHT),
                               .guide = ARENA_NEW(arena, uint8_t, cells),
                               .changes = ARENA_NEW(arena, uint8_t, cells),
                               .weights = ARENA_NEW(arena, uint8_t, cells),
                               .history = ARENA_NEW(arena, uint32_t, 4 * cells) };
    return s;
}

/*
 * A moving object also changes the area that it occludes in the right view. That area lies to its
 * left and has no reliable match, so it counts as moving too.
 */
static void weigh_rows(void *temporal, int thread, int begin, int end)
{
    const TemporalFilter *t = temporal;
    const StereoShape s = t->plan->shape;

    (void)thread;
    for (int row = begin; row < end; row++) {
        const uint8_t *current = t->changes + row * s.pitch;
        const uint8_t *above = current - (row > 0 ? s.pitch : 0),
                      *below = current + (row + 1 < s.rows ? s.pitch : 0);
        const uint32_t *estimates = t->maps->estimates + row * s.pitch;

        for (int x = s.columns - 1, moving = 2 * s.columns; x >= 0; x--) {
            int change = 0;

            for (int i = -1; i <= 1; i++) {
                const int at = CLAMP(x + i, 0, s.columns - 1);

                change += above[at] + current[at] + below[at];
            }
            moving = change >= MOVING ? x : moving;
            if (moving - x <= s.labels / 2 && stereo_confidence(estimates[x]) <= STEREO_RELIABLE)
                change = MOVING;
            t->weights[row * s.pitch + x] =
                (uint8_t)(t->max_weight * CLAMP(MOVING - change, 0, MOVING - STILL) /
                          (MOVING - STILL));
        }
    }
}

static int history_level(uint32_t history)
{
    return (int)(history & ((1U << REJECTION_SHIFT) - 1));
}

static uint32_t smooth_pixel(uint32_t history, int level, int weight, int is_reliable)
{
    const int past = history_level(history), rejections = (int)(history >> REJECTION_SHIFT),
              now = level << FINE_BITS;

    if (MAX(past - now, now - past) <= (is_reliable ? RELIABLE_CHANGE : SMALL_CHANGE))
        return (past * weight + now * (WEIGHT_ONE - weight) + WEIGHT_ONE / 2) / WEIGHT_ONE;
    return !is_reliable && rejections < MAX_REJECTIONS * weight / MAX_WEIGHT
               ? history + (1U << REJECTION_SHIFT)
               : (uint32_t)now;
}

static void smooth_rows(void *temporal, int thread, int begin, int end)
{
    const TemporalFilter *t = temporal;
    const StereoShape s = t->plan->shape;

    (void)thread;
    for (int y = begin; y < end; y++) {
        const uint8_t *weights = t->weights + y / 2 * s.pitch;
        const uint32_t *estimates = t->maps->estimates + y / 2 * s.pitch;
        uint16_t *levels = t->maps->levels + y * t->plan->level_pitch;
        uint32_t *history = t->history + y * t->plan->level_pitch;

        for (int x = 0; x < s.width; x++) {
            history[x] = smooth_pixel(history[x], levels[x], t->has_history ? weights[x / 2] : 0,
                                      stereo_confidence(estimates[x / 2]) > STEREO_RELIABLE);
            levels[x] = (uint16_t)round_shift(history_level(history[x]), FINE_BITS);
        }
    }
}

/* Converts the history to the levels of a new search range. */
static void follow_range(TemporalFilter *t)
{
    const StereoShape *s = &t->plan->shape;
    const int shift = (t->min_disparity - s->min_disparity) * (SGM_LEVELS << FINE_BITS),
              last = (s->labels - 1) * (SGM_LEVELS << FINE_BITS);

    if (!shift && t->labels == s->labels)
        return;
    for (size_t i = 0; t->has_history && i < (size_t)s->height * t->plan->level_pitch; i++)
        t->history[i] = CLAMP(history_level(t->history[i]) + shift, 0, last);
    t->min_disparity = s->min_disparity;
    t->labels = s->labels;
}

/*
 * At a scene cut, most cells change or many reliable ones jump. The history is then dropped
 * everywhere, since areas that look unchanged, such as a plain wall, show something else too.
 */
void fovea_stereo_temporal_apply(TemporalFilter *t, SliceThreads *slices, const StereoMaps *maps)
{
    const StereoShape s = t->plan->shape;
    int changed = 0, reliable = 0, jumped = 0;

    follow_range(t);
    for (int row = 0; row < s.rows; row++) {
        for (int x = 0, at = row * s.pitch; x < s.columns; x++, at++) {
            const int is_reliable = stereo_confidence(maps->estimates[at]) > STEREO_RELIABLE;
            const int past = history_level(t->history[2 * (row * t->plan->level_pitch + x)]);

            t->changes[at] = (uint8_t)sgm_edge(maps->guide[at], t->guide[at]);
            t->guide[at] = (uint8_t)maps->guide[at];
            changed += 9 * t->changes[at] >= MOVING;
            reliable += is_reliable;
            jumped += is_reliable &&
                      abs(past - (sgm_level(maps->estimates[at]) << FINE_BITS)) > SMALL_CHANGE;
        }
    }
    t->has_history &= 2 * changed < s.rows * s.columns && 4 * jumped < reliable;
    t->maps = maps;
    if (reliable) {
        fovea_slice_threads_run(slices, weigh_rows, t, s.rows);
        fovea_slice_threads_run(slices, smooth_rows, t, s.height);
    }
    t->has_history = reliable != 0;
}
