/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statistics of a match: its range of disparities or depths, and what the survey has found. */
#include <math.h>
#include <string.h>

#include "base/geometry.h"
#include "depth/stereo/stereo.h"

/* The part of the picture outside the search that false matches do not reach. */
#define MAX_OUTSIDE 0.005

/* Returns a level's disparity, or its depth if there is a rig. */
static double value_of(const StereoShape *s, const FoveaStereoRig *rig, int level)
{
    return rig ? fovea_stereo_depth(rig, disparity_of(s, level)) : disparity_of(s, level);
}

static FoveaRange range_of(const FoveaStereo *stereo, const FoveaStereoRig *rig)
{
    const StereoShape *s = &stereo->plan.shape;
    const uint32_t *histogram = stereo->histogram;
    FoveaRange range = { NAN, NAN, NAN, NAN, NAN };
    int64_t count = 0, passed = 0;
    double sum = 0;

    for (int level = 0; level < level_count(s); level++)
        count += isnan(value_of(s, rig, level)) ? 0 : histogram[level];
    for (int i = 0; i < level_count(s); i++) {
        const int level = rig ? level_count(s) - 1 - i : i; /* so that the values rise */
        const double value = value_of(s, rig, level);

        if (!histogram[level] || isnan(value))
            continue;
        range.min = passed ? range.min : value;
        range.p1 = passed > count / 100 ? range.p1 : value;
        range.p99 = passed >= count - count / 100 ? range.p99 : value;
        range.max = value;
        passed += histogram[level];
        sum += value * histogram[level];
    }
    range.mean = count ? sum / (double)count : NAN;
    return range;
}

/* A float's bits rise with its value. Bins are 0.1% wide, and start at 2^-12 metres. */
enum {
    DEPTH_BIN_SHIFT = 13,
    FIRST_DEPTH_BIN = (127 - 12) << (23 - DEPTH_BIN_SHIFT),
};

static int depth_bin(float depth)
{
    int32_t bits = 0;

    memcpy(&bits, &depth, sizeof(bits));
    return CLAMP((bits >> DEPTH_BIN_SHIFT) - FIRST_DEPTH_BIN, 0, DEPTH_BINS - 1);
}

/* Returns the depth that `rank` cells do not reach. */
static double depth_at_rank(const uint32_t *histogram, int64_t rank, const FoveaRange *range)
{
    int32_t bin = 0;
    float depth = 0;

    for (int64_t passed = histogram[0]; passed <= rank; passed += histogram[bin])
        bin++;
    const int32_t bits = (2 * (bin + FIRST_DEPTH_BIN) + 1) << (DEPTH_BIN_SHIFT - 1);

    memcpy(&depth, &bits, sizeof(depth));
    return CLAMP(depth, range->min, range->max);
}

/* Along a raw camera's axis, a depth depends on the pixel as well as on its level. */
static FoveaRange camera_depth_range(const FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    FoveaRange range = { NAN, NAN, NAN, NAN, NAN };
    int64_t count = 0;
    double sum = 0;

    memset(stereo->depth_histogram, 0, DEPTH_BINS * sizeof(uint32_t));
    for (int row = 0; stereo->maps.levels && stereo->measures.valid > 0 && row < s->rows; row++) {
        for (int x = 0; x < s->columns; x++) {
            const int level = stereo->maps.levels[2 * (row * stereo->plan.level_pitch + x)];
            const double depth =
                value_of(s, &stereo->info.rig, level) * camera_depth_ratio(stereo, 2 * x, 2 * row);

            if (!stereo_confidence(stereo->maps.estimates[row * s->pitch + x]) || !(depth > 0))
                continue;
            range.min = range.min < depth ? range.min : depth;
            range.max = range.max > depth ? range.max : depth;
            stereo->depth_histogram[depth_bin((float)depth)]++;
            sum += depth;
            count++;
        }
    }
    if (!count)
        return range;
    range.mean = sum / (double)count;
    range.p1 = depth_at_rank(stereo->depth_histogram, count / 100, &range);
    range.p99 = depth_at_rank(stereo->depth_histogram, count - 1 - count / 100, &range);
    return range;
}

FoveaRange fovea_stereo_depth_range(const FoveaStereo *stereo, const FoveaStereoRig *rig)
{
    if (restores_maps(stereo))
        return camera_depth_range(stereo);
    return range_of(stereo, stereo->info.rig.focal > 0 ? &stereo->info.rig : rig);
}

/*
 * Noise on a blank picture gives chance matches, and more of them with a narrower search. Unless
 * the probes have matched, a pair is valid only if its fraction of reliable cells exceeds this.
 */
static double chance_fraction(int labels)
{
    return 0.005 + 1.5 / labels;
}

/* The guide difference that a reliable cell needs. Faint noise never reaches it. */
enum {
    MIN_EDGE = 4
};

/* Each valid cell is represented by its top-left pixel. */
static void measure_range(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    FoveaStereoMeasures *m = &stereo->measures;
    uint32_t *histogram = stereo->histogram;
    int count = 0, reliable = 0, textured = 0;

    memset(histogram, 0, level_count(s) * sizeof(*histogram));
    for (int row = 0; row < s->rows; row++) {
        const uint32_t *estimates = stereo->maps.estimates + row * s->pitch;
        const uint16_t *guide = stereo->maps.guide + row * s->pitch;
        const uint16_t *levels = stereo->maps.levels + 2 * row * stereo->plan.level_pitch;

        for (int x = 0, columns = s->columns; x < columns; x++) {
            textured += guide[x] < STEREO_BLANK;
            reliable += stereo_confidence(estimates[x]) > STEREO_RELIABLE &&
                        sgm_edge(guide[x], guide[MAX(x - 2, 0)]) >= MIN_EDGE;
            if (stereo_confidence(estimates[x]))
                histogram[levels[2 * x]]++;
        }
    }
    if (isnan(m->vertical_offset) && reliable <= textured * chance_fraction(s->labels))
        memset(histogram, 0, level_count(s) * sizeof(*histogram));
    for (int level = 0; level < level_count(s); level++)
        count += (int)histogram[level];
    m->valid = (double)count / MAX(stereo->warps.covered_cells, 1);
    m->disparity = range_of(stereo, NULL);
}

void fovea_stereo_measure(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const Findings *f = &stereo->findings;
    FoveaStereoMeasures *m = &stereo->measures;

    memset(m, 0, sizeof(*m));
    m->vertical_offset = m->vertical_error = m->roll = m->zoom = NAN;
    if (f->has_alignment) {
        m->vertical_offset = f->alignment.offset;
        m->vertical_error = f->vertical_error;
        m->roll = atan(f->alignment.roll / stereo->params.pixel_aspect) / DEGREE;
        m->zoom = 100 * f->alignment.zoom;
    }
    m->min_disparity = s->min_disparity;
    m->disparities = s->labels;
    m->outside = fovea_stereo_fraction_missed(stereo);
    m->is_too_narrow = m->outside > MAX_OUTSIDE;
    measure_range(stereo);
}
