/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Computes the mutual information of frames at given poses. The classic objective and coarse scores
 * merge the 64 bins in pairs, to give 32.
 */
#include <string.h>

#include "base/stats.h"
#include "depth/lidar/lidar.h"

enum {
    TABLED_COUNTS = 1024,
    RANK_SAMPLES = 4096,
};

void fovea_lidar_init_scoring(FoveaLidar *l)
{
    l->histograms = fovea_arena_reserve(&l->arena, (size_t)FOVEA_LIDAR_SLOTS * MAX_POSES,
                                        sizeof(uint32_t[LIDAR_HISTOGRAM]));
    l->entropies = ARENA_NEW(&l->arena, double, TABLED_COUNTS);
    for (int n = 1; l->entropies && n < TABLED_COUNTS; n++)
        l->entropies[n] = n * log(n);
}

/* ---- Value ranges and bins ---- */

static Interval interval_union(Interval a, Interval b)
{
    return (Interval){ MIN(a.low, b.low), MAX(a.high, b.high) };
}

/* Widens an interval of zero width, and replaces an empty one by [0, 1]. */
static Interval nonempty_interval(Interval interval)
{
    const double margin = 1e-6 * MAX(interval.low, 1);

    if (interval.low > interval.high)
        return (Interval){ 0, 1 };
    return interval.low < interval.high
               ? interval
               : (Interval){ interval.low - margin, interval.high + margin };
}

/* Gives each bin an equal share of the known pixels. The last bin has the smallest values. */
static void bin_by_rank(const FoveaLidar *l, Frame *f)
{
    const int pixels = l->view.width * l->view.height;
    double samples[RANK_SAMPLES];
    float edges[LIDAR_BINS] = { 0 };
    int known = 0, count = 0;

    for (int at = 0; at < pixels; at++)
        known += f->depths[at] > 0;
    for (int at = 0, seen = 0; at < pixels; at++)
        if (f->depths[at] > 0 && (int64_t)seen++ * RANK_SAMPLES >= (int64_t)count * known)
            samples[count++] = f->depths[at];
    fovea_sort(samples, count);
    for (int i = 0; i < LIDAR_BINS && count; i++)
        edges[i] = (float)samples[i * count / LIDAR_BINS];
    for (int at = 0; at < pixels; at++) {
        int rank = 0;

        for (int step = LIDAR_BINS / 2; step; step /= 2)
            rank += f->depths[at] >= edges[rank + step] ? step : 0;
        f->bins[at] = (uint8_t)(f->depths[at] > 0 ? LIDAR_BINS - 1 - rank : LIDAR_NO_DEPTH);
    }
}

static void bin_by_value(const FoveaLidar *l, Frame *f, Interval interval)
{
    const float *restrict depths = f->depths;
    uint8_t *restrict bins = f->bins;
    const int is_classic = l->view.is_classic;

    for (int at = 0, end = l->view.width * l->view.height; at < end; at++) {
        const double feature = is_classic ? depths[at] : 1.0 / depths[at];
        const double position =
            LIDAR_BINS * (feature - interval.low) / (interval.high - interval.low);
        const int bin = position >= 0 && position <= LIDAR_BINS ? (int)MIN(position, LIDAR_BINS - 1)
                                                                : LIDAR_OUTSIDE;

        bins[at] = (uint8_t)(depths[at] > 0 ? bin : LIDAR_NO_DEPTH);
    }
}

static void bin_depths(FoveaLidar *l, Frame *f, Interval interval)
{
    if (l->params.objective == FOVEA_OBJECTIVE_RELATIVE)
        bin_by_rank(l, f);
    else
        bin_by_value(l, f, interval);
    f->binned = interval;
    f->stamp = ++l->stamps;
}

int fovea_lidar_prepare(FoveaLidar *l, const int *slots, int count, int fitted)
{
    const FoveaLidarParams *p = &l->params;
    Interval values = { INFINITY, 0 }, ranges = values;
    Stopwatch watch = stopwatch_start(p->profile);

    if (fitted < 1 || fitted > count || count > FOVEA_LIDAR_SLOTS)
        return FAIL(&l->log, FOVEA_ERROR_INVALID,
                    "From 1 to %d frames are needed, besides those held out", FOVEA_LIDAR_SLOTS);
    for (int i = 0; i < count; i++) {
        if (slots[i] < 0 || slots[i] >= FOVEA_LIDAR_SLOTS || !l->frames[slots[i]].depths)
            return FAIL(&l->log, FOVEA_ERROR_INVALID, "Slot %d holds no frame", slots[i]);
        if (i < fitted) {
            values = interval_union(values, l->frames[slots[i]].values);
            ranges = interval_union(ranges, l->frames[slots[i]].ranges);
        }
    }
    if (p->max_depth > 0)
        values = ranges = l->view.is_classic ? (Interval){ p->min_depth, p->max_depth }
                                             : (Interval){ 1 / p->max_depth, 1 / p->min_depth };
    values = nonempty_interval(values);
    ranges = nonempty_interval(ranges);
    l->view.low = (float)ranges.low;
    l->view.scale = (float)(LIDAR_BINS / (ranges.high - ranges.low));
    for (int i = 0; i < count; i++) {
        Frame *f = &l->frames[slots[i]];

        if (f->binned.low != values.low || f->binned.high != values.high) {
            bin_depths(l, f, values);
            fovea_lidar_add_time(l, LIDAR_STAGE_INITIALISATION, stopwatch_lap(&watch));
        }
    }
    return FOVEA_OK;
}

/* ---- Scores ---- */

static double n_ln_n(const FoveaLidar *l, uint32_t n)
{
    return n < TABLED_COUNTS ? l->entropies[n] : n * log(n);
}

static double sum_of_entropies(const FoveaLidar *l, const uint32_t *counts, int size)
{
    double sums[4] = { 0 }; /* independent sums, which can be added in parallel */

    for (int i = 0; i < size; i += COUNT_OF(sums))
        for (int j = 0; j < COUNT_OF(sums); j++)
            sums[j] += n_ln_n(l, counts[i + j]);
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Adds a frame's counts, and its scores if it has enough pairs. A `shift` of 1 merges bin pairs. */
ALWAYS_INLINE void add_frame(const FoveaLidar *l, FoveaLidarScore *score, const uint32_t *histogram,
                             int shift)
{
    const int bins = LIDAR_BINS >> shift;
    uint32_t rows[LIDAR_BINS] = { 0 }, columns[LIDAR_BINS] = { 0 }, binned = 0, winners = 0,
             unpaired = 0;
    double joint = 0;

    for (int row = 0; row < bins; row++) {
        const uint32_t *first = histogram + (row << shift) * LIDAR_COLUMNS,
                       *second = first + LIDAR_COLUMNS;
        uint32_t cells[LIDAR_BINS], sum = 0;

        for (int i = 0; i < bins; i++) {
            cells[i] = shift ? first[2 * i] + first[2 * i + 1] + second[2 * i] + second[2 * i + 1]
                             : first[i];
            columns[i] += cells[i];
            sum += cells[i];
        }
        for (int i = MAX(row - (AGREEING_BINS >> shift), 0);
             i <= MIN(row + (AGREEING_BINS >> shift), bins - 1); i++)
            score->agreeing += cells[i];
        joint += sum ? sum_of_entropies(l, cells, bins) : 0;
        rows[row] = sum;
        binned += sum;
    }
    for (int i = 0; i < LIDAR_PROJECTED; i++)
        winners += histogram[i];
    for (int i = 0; i < LIDAR_COLUMNS; i++)
        unpaired += histogram[LIDAR_NO_DEPTH * LIDAR_COLUMNS + i];
    score->projected += histogram[LIDAR_PROJECTED];
    score->winners += winners;
    score->pairs += winners - unpaired;
    score->binned += binned;
    if (winners - unpaired < FOVEA_LEAST_PAIRS)
        return;
    const double all = n_ln_n(l, binned), of_camera = all - sum_of_entropies(l, rows, bins),
                 of_scan = all - sum_of_entropies(l, columns, bins);
    const double shared = MAX(of_camera + of_scan - (all - joint), 0);

    score->frames++;
    score->mi += binned ? shared / binned : 0;
    score->nmi += of_camera * of_scan > 0 ? shared / sqrt(of_camera * of_scan) : 0;
}

int fovea_lidar_evaluate(FoveaLidar *l, FoveaLidarScore *scores, const int *slots, int frames,
                         const FoveaPose *poses, int pose_count, Detail detail)
{
    int64_t stage_ns[LIDAR_STAGES] = { 0 };
    LidarPose singles[MAX_POSES] = { { { 0 } } };

    for (int p = 0; p < pose_count; p++)
        singles[p] = pose_to_float(&poses[p]);
    const int status = l->backend->count(l->backend, l->histograms, slots, frames, singles,
                                         pose_count, detail, stage_ns);
    Stopwatch watch = stopwatch_start(l->params.profile);

    for (int p = 0; p < pose_count; p++) {
        FoveaLidarScore *score = memset(&scores[p], 0, sizeof(*score));

        for (int f = 0; f < frames && status == FOVEA_OK; f++) {
            const uint32_t *histogram =
                l->histograms + (size_t)(f * pose_count + p) * LIDAR_HISTOGRAM;

            if (l->view.is_classic || detail == DETAIL_COARSE)
                add_frame(l, score, histogram, 1);
            else
                add_frame(l, score, histogram, 0);
        }
        score->mi = score->frames ? score->mi / score->frames : NAN;
        score->nmi = score->frames ? score->nmi / score->frames : NAN;
    }
    stage_ns[LIDAR_STAGE_HISTOGRAM] += stopwatch_lap(&watch);
    for (LidarStage stage = LIDAR_STAGE_PROJECTION; stage < LIDAR_STAGES; stage++)
        fovea_lidar_add_time(l, stage, stage_ns[stage]);
    return status;
}

int fovea_lidar_score(FoveaLidar *l, const int *slots, int count, const FoveaPose *pose,
                      const FoveaLidarScore **score)
{
    int status = fovea_lidar_prepare(l, slots, count, count);

    *score = NULL;
    if (status < 0)
        return status;
    status = fovea_lidar_evaluate(l, &l->score, slots, count, pose ? pose : &l->calibration.pose, 1,
                                  DETAIL_FULL);
    if (status < 0)
        return status;
    *score = &l->score;
    return FOVEA_OK;
}
