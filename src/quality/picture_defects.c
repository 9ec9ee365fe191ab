/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/picture_defects.h"

#include <math.h>
#include <stdlib.h>

/* Levels are in 8-bit code values, and variances and errors in their squares. */
#define BLANK_VARIANCE    1.0
#define BLANK_DETAIL      256.0 /* above noise; a fine pattern also averages to flat cells */
#define HIGH_CORRELATION  0.98F /* leaves little room for blur */
#define WRONG_CONTRAST    0.08  /* a wrong range gives 0.14 or 0.16 */
#define WRONG_BRIGHTNESS  4.0
#define MIN_COLOR         9.0
#define KEPT_COLOR        0.1
#define WRONG_COLOR       50.0 /* above the chroma error of a very low bit rate */
#define WRONG_COLOR_SHARE 0.25
#define OVERLAY_SHARE     0.2  /* of the picture, which a logo or a subtitle can cover */
#define SHARPER           1.07 /* an encoder's own noise can add about 5% */
#define ROUNDING_DETAIL   0.25 /* more than rounding to 8 bits adds */
#define BANDING_DETAIL    2.0  /* more than the bands of a gradient have */
#define SLIGHTLY_SHARPER  1.05
#define AMPLIFIED         1.15 /* the energy of the reference's own detail, after a sharpener */
#define SCENE_CUT         0.5  /* a jump in the logarithm of the detail */

#define STILL_CHANGE   0.5 /* an encoder that refines a still picture changes it less */
#define CLEAR_CHANGE   2.0
#define FREEZE_SECONDS 0.4

enum {
    /* This many frames with wrong levels are a defect in a video of any length. */
    LEVEL_FRAMES = 24,
};

/* ---- Blank pictures ---- */

/* Returns whether the variance is spread over the picture, unlike that of a logo on black. */
static int fills_picture(const Signature *signature)
{
    int sum = 0;

    for (int i = 0; i < SIGNATURE_CELLS; i++)
        sum += abs(signature->cells[i]);
    const double deviation = sum / (4.0 * SIGNATURE_CELLS);

    return signature->variance > MIN_CHECKED_VARIANCE &&
           deviation * deviation > 0.3 * signature->variance;
}

/* ---- Overlays ---- */

/* A subtitle's box can dominate a low-contrast picture, but leaves most cells unchanged. */
static int differs_only_by_overlay(const SignaturePair *pair)
{
    const double offset = 4 * (pair->distorted->mean - pair->reference->mean);
    const double limit = 4 * 0.3 * sqrt(pair->reference->variance);
    int count = 0;

    for (int i = 0; i < SIGNATURE_CELLS; i++)
        count += fabs(pair->distorted->cells[i] + offset - pair->reference->cells[i]) > limit;
    return count < OVERLAY_SHARE * SIGNATURE_CELLS && fills_picture(pair->reference);
}

/* ---- Colour ---- */

static double discolored_share(const SignaturePair *pair)
{
    int count = 0;

    for (int i = 0; i < SIGNATURE_CHROMA_CELLS; i++) {
        const int cb = pair->distorted->chroma[0][i] - pair->reference->chroma[0][i];
        const int cr = pair->distorted->chroma[1][i] - pair->reference->chroma[1][i];

        count += (cb * cb + cr * cr) / 16.0 > WRONG_COLOR / 2;
    }
    return (double)count / SIGNATURE_CHROMA_CELLS;
}

static void check_color(FoveaFindings *found, const SignaturePair *pair)
{
    const int16_t(*distorted)[SIGNATURE_CHROMA_CELLS] = pair->distorted->chroma,
          (*reference)[SIGNATURE_CHROMA_CELLS] = pair->reference->chroma;
    int sums[2] = { 0, 0 };

    if (pair->reference->color > MIN_COLOR &&
        pair->distorted->color < KEPT_COLOR * pair->reference->color) {
        fovea_count_frame(&found->colorless, &found->colorless_frames, pair->frame);
        return;
    }
    if (!pair->distorted->has_chroma || !pair->reference->has_chroma || pair->correlation < 0.9F)
        return;
    for (int is_swapped = 0; is_swapped < 2; is_swapped++)
        for (int plane = 0; plane < 2; plane++)
            for (int i = 0; i < SIGNATURE_CHROMA_CELLS; i++)
                sums[is_swapped] += (distorted[plane][i] - reference[plane ^ is_swapped][i]) *
                                    (distorted[plane][i] - reference[plane ^ is_swapped][i]);
    const double error = sums[0] / (16.0 * SIGNATURE_CHROMA_CELLS);

    if (error > MIN_COLOR && sums[1] < sums[0] / 4)
        fovea_count_frame(&found->chroma_swapped, &found->chroma_swapped_frames, pair->frame);
    else if (error > WRONG_COLOR && error > WRONG_COLOR_SHARE * pair->reference->color &&
             discolored_share(pair) > OVERLAY_SHARE)
        fovea_count_frame(&found->discolored, &found->discolored_frames, pair->frame);
}

/* ---- Levels and sharpness ---- */

static void add_to(Totals *totals, const Signature *signature)
{
    totals->variance += signature->variance;
    totals->mean += signature->mean;
    totals->detail += signature->detail;
}

static void add_correlated(CorrelatedFrames *sums, const SignatureDsp *dsp,
                           const SignaturePair *pair)
{
    fovea_count_frame(&sums->count, &sums->frames, pair->frame);
    add_to(&sums->distorted, pair->distorted);
    add_to(&sums->reference, pair->reference);
    sums->step_product += dsp->dot(pair->distorted->steps, pair->reference->steps, SIGNATURE_CELLS);
    sums->step_energy += dsp->dot(pair->reference->steps, pair->reference->steps, SIGNATURE_CELLS);
}

static int are_wrong_levels(double contrast, double brightness)
{
    return fabs(contrast - 1) > WRONG_CONTRAST || fabs(brightness) > WRONG_BRIGHTNESS;
}

static void measure_levels(FoveaFindings *found, const CorrelatedFrames *sums)
{
    found->contrast = sqrt(sums->distorted.variance / sums->reference.variance);
    found->brightness = (sums->distorted.mean - sums->reference.mean) / (double)sums->count;
    found->has_wrong_levels = are_wrong_levels(found->contrast, found->brightness);
    found->level_frames = sums->frames;
}

/*
 * Counts which side's detail fluctuates more. An encode's detail jumps from frame to frame with the
 * frame type and quantiser; an original's does not.
 */
static void count_jumps(DefectFinder *finder, const SignaturePair *pair)
{
    double jumps[2];

    for (int side = 0; side < 2; side++) {
        const double now = log((side ? pair->reference : pair->distorted)->detail + 0.01);
        double *before = finder->log_details[side];

        jumps[side] = fabs(now - 2 * before[0] + before[1]);
        before[1] = before[0];
        before[0] = now;
    }
    if (finder->all.count > 2 && MAX(jumps[0], jumps[1]) < SCENE_CUT && jumps[0] != jumps[1]) {
        finder->jumps++;
        finder->reference_jumps += jumps[1] > jumps[0];
    }
}

/*
 * The inputs count as swapped if the reference is softer and its detail jumps like an encode's,
 * unless the distorted video was merely sharpened.
 */
void fovea_finish_levels(const DefectFinder *finder, FoveaFindings *found, int with_levels)
{
    const CorrelatedFrames *all = &finder->all;

    found->contrast = found->sharpness = 1;
    found->compared_frames = all->frames;
    if (!all->count || !with_levels)
        return;
    const double energies = all->distorted.variance / all->reference.variance;
    const double gain = all->step_energy > 0 ? all->step_product / all->step_energy : 1;

    measure_levels(found, all);
    if (!found->has_wrong_levels && finder->wrong_levels.count >= LEVEL_FRAMES)
        measure_levels(found, &finder->wrong_levels);
    if (all->reference.detail > 0)
        found->sharpness = all->distorted.detail / all->reference.detail / energies;
    found->is_sharper =
        found->sharpness > SHARPER &&
        all->distorted.detail - all->reference.detail > ROUNDING_DETAIL * (double)all->count;
    found->seems_swapped =
        found->sharpness > SLIGHTLY_SHARPER &&
        all->distorted.detail > BANDING_DETAIL * (double)all->count &&
        gain * gain / energies < AMPLIFIED && 3 * finder->reference_jumps > 2 * finder->jumps &&
        (double)(2 * finder->reference_jumps - finder->jumps) > 3 * sqrt((double)finder->jumps);
}

/* ---- Freezes ---- */

static double change_between(const SignatureDsp *dsp, const Signature *a, const Signature *b)
{
    const double covariance =
        dsp->dot(a->cells, b->cells, SIGNATURE_CELLS) / (16.0 * SIGNATURE_CELLS);

    return a->variance + b->variance - 2 * covariance + (a->mean - b->mean) * (a->mean - b->mean);
}

/*
 * A frame is frozen if it stays the same while the reference moves away from it. Noise that the
 * encoder removed also changes only the reference, but does not increase the distance between the
 * two.
 */
static void check_freeze(DefectFinder *finder, FoveaFindings *found, const SignatureDsp *dsp,
                         const SignaturePair *pair)
{
    const double distorted_change = change_between(dsp, pair->distorted, &finder->still);
    const double reference_change = change_between(dsp, pair->reference, &finder->still_reference);
    const double lag = change_between(dsp, pair->distorted, pair->reference) -
                       change_between(dsp, pair->distorted, &finder->still_reference);

    if (finder->has_still && reference_change > CLEAR_CHANGE &&
        distorted_change < 0.05 * reference_change && lag > 0.6 * reference_change) {
        finder->stale_since = finder->stale_count ? finder->stale_since : pair->time;
        fovea_count_frame(&finder->stale_count, &finder->stale, pair->frame);
        if (pair->time - finder->stale_since < FREEZE_SECONDS)
            return;
        found->frozen_frames = FOVEA_FRAMES(
            found->frozen ? found->frozen_frames.first : finder->stale.first, pair->frame);
        found->frozen += finder->stale_count - finder->counted;
        finder->counted = finder->stale_count;
        return;
    }
    finder->stale_count = finder->counted = 0;
    if (finder->has_still && distorted_change < STILL_CHANGE)
        return;
    finder->still = *pair->distorted;
    finder->still_reference = *pair->reference;
    finder->has_still = 1;
}

void fovea_find_defects(DefectFinder *finder, FoveaFindings *found, const SignatureDsp *dsp,
                        const SignaturePair *pair)
{
    const int has_detail = pair->reference->variance > MIN_CHECKED_VARIANCE;

    if (has_detail && pair->distorted->variance < BLANK_VARIANCE) {
        fovea_count_frame(&found->blank, &found->blank_frames, pair->frame);
        return;
    }
    if (pair->reference->variance < BLANK_VARIANCE && pair->reference->detail < BLANK_DETAIL &&
        fills_picture(pair->distorted))
        fovea_count_frame(&found->over_blank, &found->over_blank_frames, pair->frame);
    if (has_detail && !pair->is_related && !differs_only_by_overlay(pair))
        fovea_count_frame(&found->unrelated, &found->unrelated_frames, pair->frame);
    if (has_detail && pair->correlation > HIGH_CORRELATION) {
        add_correlated(&finder->all, dsp, pair);
        count_jumps(finder, pair);
        if (are_wrong_levels(sqrt(pair->distorted->variance / pair->reference->variance),
                             pair->distorted->mean - pair->reference->mean))
            add_correlated(&finder->wrong_levels, dsp, pair);
    }
    check_freeze(finder, found, dsp, pair);
    /* A frozen frame has the colours of an earlier moment. */
    if (!finder->stale_count)
        check_color(found, pair);
}
