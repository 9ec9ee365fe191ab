/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Steadies the levels over time, where the picture is still. A small change there is averaged, and
 * a jump must be convincing, or last, before it is believed. Where the picture moves, the new level
 * is taken as it is.
 */
#include <math.h>
#include <stdlib.h>

#include "depth/stereo/stereo.h"

enum {
    FINE_BITS = 4, /* of a kept level, so that a slow average still arrives */
    WEIGHT_ONE = 256,
    MAX_WEIGHT = 224, /* of the past */
    SMALL_CHANGE = 3 * SGM_LEVELS / 2 << FINE_BITS,
    SLIGHT_CHANGE = SGM_LEVELS / 2 << FINE_BITS, /* the same, for a convincing match */
    MAX_DOUBTS = 3,                              /* frames for which a jump is held off */
    DOUBT_SHIFT = 24,
    /* The change in the guide over 3x3 cells: up to the first it is noise, and from the second
     * motion. */
    STILL = 9 * 3,
    MOVING = 9 * 6,
};

struct Steadier {
    const StereoPlan *plan;
    int max_weight, has_past;
    const StereoMaps *maps;
    uint8_t *guide, *changes, *weights; /* for each cell; the guide is the last frame's */
    uint32_t *kept; /* for each pixel: its level, and how often that was doubted */
};

int64_t fovea_steadier_size(const StereoPlan *plan)
{
    return (int64_t)plan->shape.rows * plan->shape.pitch * (int64_t)(3 + sizeof(uint32_t[4]));
}

Steadier *fovea_steadier_new(const StereoPlan *plan, double strength, Arena *arena)
{
    const size_t cells = (size_t)plan->shape.rows * plan->shape.pitch;
    Steadier *s = ARENA_NEW(arena, Steadier, 1);

    if (s)
        *s = (Steadier){ .plan = plan,
                         .max_weight = (int)lround(strength * MAX_WEIGHT),
                         .guide = ARENA_NEW(arena, uint8_t, cells),
                         .changes = ARENA_NEW(arena, uint8_t, cells),
                         .weights = ARENA_NEW(arena, uint8_t, cells),
                         .kept = ARENA_NEW(arena, uint32_t, 4 * cells) };
    return s;
}

/* A moving thing also changes what the right view hides, which lies to its left and has no good
 * match. */
static void weigh_rows(void *steadier, int thread, int begin, int end)
{
    const Steadier *st = steadier;
    const StereoShape s = st->plan->shape;

    (void)thread;
    for (int row = begin; row < end; row++) {
        const uint8_t *middle = st->changes + row * s.pitch;
        const uint8_t *above = middle - (row > 0 ? s.pitch : 0),
                      *below = middle + (row + 1 < s.rows ? s.pitch : 0);
        const uint32_t *points = st->maps->points + row * s.pitch;

        for (int x = s.columns - 1, moving = 2 * s.columns; x >= 0; x--) {
            int change = 0;

            for (int i = -1; i <= 1; i++) {
                const int at = CLAMP(x + i, 0, s.columns - 1);

                change += above[at] + middle[at] + below[at];
            }
            moving = change >= MOVING ? x : moving;
            if (moving - x <= s.labels / 2 && stereo_confidence(points[x]) <= STEREO_CONVINCING)
                change = MOVING;
            st->weights[row * s.pitch + x] =
                (uint8_t)(st->max_weight * CLAMP(MOVING - change, 0, MOVING - STILL) /
                          (MOVING - STILL));
        }
    }
}

static int kept_level(uint32_t kept)
{
    return (int)(kept & ((1U << DOUBT_SHIFT) - 1));
}

static uint32_t steady_pixel(uint32_t kept, int level, int weight, int is_convincing)
{
    const int past = kept_level(kept), doubts = (int)(kept >> DOUBT_SHIFT),
              now = level << FINE_BITS;

    if (MAX(past - now, now - past) <= (is_convincing ? SLIGHT_CHANGE : SMALL_CHANGE))
        return (past * weight + now * (WEIGHT_ONE - weight) + WEIGHT_ONE / 2) / WEIGHT_ONE;
    return !is_convincing && doubts < MAX_DOUBTS * weight / MAX_WEIGHT ? kept + (1U << DOUBT_SHIFT)
                                                                       : (uint32_t)now;
}

static void steady_rows(void *steadier, int thread, int begin, int end)
{
    const Steadier *st = steadier;
    const StereoShape s = st->plan->shape;

    (void)thread;
    for (int y = begin; y < end; y++) {
        const uint8_t *weights = st->weights + y / 2 * s.pitch;
        const uint32_t *points = st->maps->points + y / 2 * s.pitch;
        uint16_t *levels = st->maps->levels + y * st->plan->level_pitch;
        uint32_t *kept = st->kept + y * st->plan->level_pitch;

        for (int x = 0; x < s.width; x++) {
            kept[x] = steady_pixel(kept[x], levels[x], st->has_past ? weights[x / 2] : 0,
                                   stereo_confidence(points[x / 2]) > STEREO_CONVINCING);
            levels[x] = (uint16_t)round_shift(kept_level(kept[x]), FINE_BITS);
        }
    }
}

/* At a cut most cells change, or many are convincingly elsewhere. What is not, such as a plain
 * wall, is another thing all the same. */
void fovea_steady(Steadier *st, SliceThreads *slices, const StereoMaps *maps)
{
    const StereoShape s = st->plan->shape;
    int changed = 0, convincing = 0, jumped = 0;

    for (int row = 0; row < s.rows; row++) {
        for (int x = 0, at = row * s.pitch; x < s.columns; x++, at++) {
            const int is_convincing = stereo_confidence(maps->points[at]) > STEREO_CONVINCING;
            const int past = kept_level(st->kept[2 * (row * st->plan->level_pitch + x)]);

            st->changes[at] = (uint8_t)sgm_edge(maps->guide[at], st->guide[at]);
            st->guide[at] = (uint8_t)maps->guide[at];
            changed += 9 * st->changes[at] >= MOVING;
            convincing += is_convincing;
            jumped += is_convincing &&
                      abs(past - (sgm_level(maps->points[at]) << FINE_BITS)) > SMALL_CHANGE;
        }
    }
    st->has_past &= 2 * changed < s.rows * s.columns && 4 * jumped < convincing;
    st->maps = maps;
    if (convincing) {
        fovea_slice_threads_run(slices, weigh_rows, st, s.rows);
        fovea_slice_threads_run(slices, steady_rows, st, s.height);
    }
    st->has_past = convincing != 0;
}
