/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a match tells of the pair: its range of disparities, and signs that it is not sound. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "depth/stereo/stereo.h"

/* ---- The range ---- */

/* A disparity, or with a rig its depth. */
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

FoveaRange fovea_stereo_depth_range(const FoveaStereo *stereo, const FoveaStereoRig *rig)
{
    return range_of(stereo, rig);
}

/*
 * Noise over a blank picture has chance matches, and the more the narrower the search. Without the
 * probes' word, a pair is valid only if more of its cells are convincing than chance would make.
 */
static double chance_fraction(int labels)
{
    return 0.005 + 1.5 / labels;
}

/* Faint noise has none of these. */
enum {
    MIN_EDGE = 4
};

/* Each valid cell counts with its first pixel. */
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
    m->valid = (double)count / s->rows / s->columns;
    m->disparity = range_of(stereo, NULL);
}

/* ---- The probes ---- */

enum {
    MAX_MATCH_COST = 16 * PROBE_SAMPLES, /* the best of many chance matches costs more */
    MIN_SHARPNESS =
        3 * PROBE_SAMPLES, /* of the cost on both sides, at a place that is well defined */
    MIN_CONTRAST = 6,      /* of the guide under a probe; anywhere would fit a plain one */
    MIN_PROBES = 6,
};

static int has_sharp_minimum(const Probe *p, int one_side, int other_side)
{
    return p->costs[PROBE_AT] <= MAX_MATCH_COST &&
           p->costs[one_side] + p->costs[other_side] - 2 * p->costs[PROBE_AT] >= 2 * MIN_SHARPNESS;
}

static double subpixel_dy(const Probe *p)
{
    const int above = p->costs[PROBE_ABOVE], below = p->costs[PROBE_BELOW];

    return p->dy +
           CLAMP(0.5 * (above - below) / (MAX(above, below) - p->costs[PROBE_AT]), -0.5, 0.5);
}

static int has_contrast(const FoveaStereo *stereo, int probe)
{
    const StereoShape s = stereo->plan.shape;
    int low = UINT8_MAX, high = 0;

    for (int i = 0; i < PROBE_SAMPLES; i++) {
        const int luma =
            (uint8_t)stereo->maps
                .guide[probe_y(s, probe, i, 0) / 2 * s.pitch + probe_x(s, probe, i) / 2];

        low = MIN(low, luma);
        high = MAX(high, luma);
    }
    return high - low >= MIN_CONTRAST;
}

/* How many of the probes around it are found in much the same way. */
static int support_of(const Probe *probes, const double *offsets, int probe, int width)
{
    int support = 0;

    for (int i = 0; i < PROBES; i++)
        support += i != probe && abs(i % PROBE_COLUMNS - probe % PROBE_COLUMNS) <= 1 &&
                   abs(i / PROBE_COLUMNS - probe / PROBE_COLUMNS) <= 1 &&
                   fabs(offsets[i] - offsets[probe]) <= 2 &&
                   abs(probes[i].shift - probes[probe].shift) <= width / 32;
    return support;
}

/* Of the values that are not NaN; or NaN, if those are few. */
static double percentile_of(const double *offsets, double percent, int is_absolute)
{
    double known[PROBES];
    int count = 0;

    for (int i = 0; i < PROBES; i++)
        if (!isnan(offsets[i]))
            known[count++] = is_absolute ? fabs(offsets[i]) : offsets[i];
    fovea_sort(known, count);
    return count >= MIN_PROBES ? fovea_percentile(known, count, percent) : NAN;
}

/* A probe is believed on the word of two around it, or of one and of most others. Noise has few
 * such. */
static void measure_vertical_offset(FoveaStereo *stereo)
{
    const Probe *probes = stereo->maps.probes;
    double offsets[PROBES], accepted[PROBES];
    int found = 0, agreeing = 0, count = 0;

    for (int i = 0; i < PROBES; i++)
        offsets[i] =
            has_contrast(stereo, i) && has_sharp_minimum(&probes[i], PROBE_ABOVE, PROBE_BELOW)
                ? subpixel_dy(&probes[i])
                : NAN;
    const double median = percentile_of(offsets, 50, 0);

    for (int i = 0; i < PROBES; i++) {
        found += !isnan(offsets[i]);
        agreeing += fabs(offsets[i] - median) <= 1;
    }
    for (int i = 0; i < PROBES; i++) {
        const int agrees = 2 * agreeing > found && fabs(offsets[i] - median) <= 1;
        const int is_accepted =
            support_of(probes, offsets, i, stereo->plan.shape.width) >= (agrees ? 1 : 2);

        accepted[i] = is_accepted ? offsets[i] : NAN;
        count += is_accepted;
    }
    stereo->measures.vertical_offset = 3 * count > found ? percentile_of(accepted, 50, 0) : NAN;
    stereo->measures.vertical_error = 3 * count > found ? percentile_of(accepted, 80, 1) : NAN;
}

/* Returns the share that lies below both the search and 0, or NaN. */
static double measure_probes(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const double dy = stereo->measures.vertical_offset;
    int matched = 0, outside = 0, negative = 0;

    /* One that is found on another row than most is found wrongly. */
    for (int i = 0; i < PROBES; i++) {
        const Probe *p = &stereo->maps.probes[i];

        if (!has_contrast(stereo, i) || !has_sharp_minimum(p, PROBE_NEARER, PROBE_FARTHER) ||
            !(fabs(p->dy - dy) <= 1))
            continue;
        matched++;
        outside += p->shift < s->min_disparity - 1 || p->shift > s->min_disparity + s->labels;
        negative += p->shift < MIN(s->min_disparity, 0) - 1;
    }
    if (matched < MIN_PROBES)
        return NAN;
    stereo->measures.outside = (double)outside / matched;
    return (double)negative / matched;
}

/* ---- Which eye is which ---- */

enum {
    MIN_OCCLUSION = 2, /* cells */
    MIN_VOTES = 20,
};

/* The greatest step in the guide next to the left side of a cell. */
static int edge_near(const uint16_t *guide, int x, int columns)
{
    int strongest = 0;

    for (int at = MAX(x - 1, 1); at <= MIN(x + 1, columns - 1); at++)
        strongest = MAX(strongest, sgm_edge(guide[at], guide[at - 1]));
    return strongest;
}

/*
 * A left view has a strip, left of each near object, that the right view lacks. The strip is
 * background, so the object's outline is at its right end. With swapped views it is at the left.
 * Returns the share of such strips that say so, or NaN.
 */
static double reversed_outline_fraction(const FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    int votes = 0, reversed = 0;

    for (int row = 0; row < s->rows; row++) {
        const uint32_t *estimates = stereo->maps.estimates + row * s->pitch;
        const uint16_t *guide = stereo->maps.guide + row * s->pitch;

        for (int x = 0, last = -1; x < s->columns; x++) {
            if (!stereo_confidence(estimates[x]))
                continue;
            const int gap = x - last - 1;
            const int occluded =
                last < 0 || gap < MIN_OCCLUSION
                    ? 0
                    : (sgm_level(estimates[x]) - sgm_level(estimates[last])) / (2 * SGM_LEVELS);

            if (occluded >= MIN_OCCLUSION && gap <= 2 * occluded) {
                const int left = edge_near(guide, last + 1, s->columns),
                          right = edge_near(guide, x, s->columns);

                votes += left > 2 * right || right > 2 * left;
                reversed += left > 2 * right;
            }
            last = x;
        }
    }
    return votes >= MIN_VOTES ? (double)reversed / votes : NAN;
}

/*
 * A search from 0 up is for parallel cameras, which have no negative disparity unless they are
 * swapped. Outlines tell nothing if much of the scene is outside the search.
 */
static double detect_swap(const FoveaStereo *stereo, double negative)
{
    double evidence = negative;

    if (stereo->plan.shape.min_disparity < 0 && !(negative > 0.5))
        evidence = stereo->measures.outside > 0.25 || stereo->measures.valid == 0
                       ? NAN
                       : reversed_outline_fraction(stereo);
    return isnan(evidence) ? evidence : (double)(evidence > 0.5);
}

void fovea_stereo_measure(FoveaStereo *stereo)
{
    stereo->measures = (FoveaStereoMeasures){ .outside = NAN };
    measure_vertical_offset(stereo);
    measure_range(stereo);
    stereo->measures.swapped = detect_swap(stereo, measure_probes(stereo));
}
