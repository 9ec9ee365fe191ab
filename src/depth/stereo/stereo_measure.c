/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statistics of a match: its disparity range, and signs of misaligned or swapped views. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "depth/stereo/stereo.h"

/* ---- Disparity range ---- */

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

FoveaRange fovea_stereo_depth_range(const FoveaStereo *stereo, const FoveaStereoRig *rig)
{
    return range_of(stereo, rig);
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
    m->valid = (double)count / s->rows / s->columns;
    m->disparity = range_of(stereo, NULL);
}

/* ---- Probes ---- */

enum {
    MAX_MATCH_COST = 16 * PROBE_SAMPLES, /* the best of many chance matches costs more */
    MIN_SHARPNESS = 3 * PROBE_SAMPLES,   /* cost increase on both sides of a well-defined minimum */
    MIN_CONTRAST = 6, /* of the guide under a probe; a flat patch matches anywhere */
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

/* Returns how many adjacent probes have about the same displacement. */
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

/* Returns a percentile of the values that are not NaN, or NaN if there are too few. */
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

/*
 * A probe is accepted if two adjacent probes support it, or if one does and it agrees with the
 * majority. Few matches of noise pass this test.
 */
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

/*
 * Sets measures.outside. Returns the fraction of probes whose disparity is both negative and below
 * the search range, or NaN if too few have matched.
 */
static double measure_probes(FoveaStereo *stereo)
{
    const StereoShape *s = &stereo->plan.shape;
    const double dy = stereo->measures.vertical_offset;
    int matched = 0, outside = 0, negative = 0;

    /* A probe that matches on a different row from the majority is a false match. */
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

/* ---- Detecting swapped views ---- */

enum {
    MIN_OCCLUSION = 2, /* cells */
    MIN_VOTES = 20,
};

/* Returns the largest guide difference near the left edge of cell x. */
static int edge_near(const uint16_t *guide, int x, int columns)
{
    int strongest = 0;

    for (int at = MAX(x - 1, 1); at <= MIN(x + 1, columns - 1); at++)
        strongest = MAX(strongest, sgm_edge(guide[at], guide[at - 1]));
    return strongest;
}

/*
 * Left of each near object, the left view has a strip that is occluded in the right view. The strip
 * is background, so the object's outline is at its right end. With swapped views the outline is at
 * the left end. Returns the fraction of strips that look swapped, or NaN if there are too few.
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
 * A search that starts at 0 or above implies parallel cameras, which give negative disparities only
 * if swapped. Other searches use the outlines, which are no evidence if much of the scene is
 * outside the search range.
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
