/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/picture_defects.h"

#include <math.h>
#include <stdlib.h>

/* In 8-bit steps, or their squares. */
#define BLANK_VARIANCE    1.0
#define FAITHFUL          0.98F /* a correlation that leaves little room for blur */
#define WRONG_CONTRAST    0.08  /* a confusion of ranges gives 0.14 or 0.16 */
#define WRONG_BRIGHTNESS  4.0
#define MIN_COLOR         9.0
#define KEPT_COLOR        0.1
#define WRONG_COLOR       50.0 /* more than a starved encode's chroma is off by */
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
    LEVEL_FRAMES = 24, /* with wrong levels, which are then a defect in a video of any length */
};

/* ---- Blank pictures ---- */

/* A logo or a subtitle on black has its variance in a few cells. */
static int fills_picture(const Signature *signature)
{
    int sum = 0;

    for (int i = 0; i < SIGNATURE_CELLS; i++)
        sum += abs(signature->cells[i]);
    const double deviation = sum / (4.0 * SIGNATURE_CELLS);

    return signature->variance > JUDGED_VARIANCE &&
           deviation * deviation > 0.3 * signature->variance;
}

/* ---- Overlays ---- */

/* A subtitle's box can outweigh a picture of low contrast, but leaves most of it as it is. */
static int differs_only_by_overlay(const SignaturePair *p)
{
    const double offset = 4 * (p->own->mean - p->reference->mean);
    const double limit = 4 * 0.3 * sqrt(p->reference->variance);
    int count = 0;

    for (int i = 0; i < SIGNATURE_CELLS; i++)
        count += fabs(p->own->cells[i] + offset - p->reference->cells[i]) > limit;
    return count < OVERLAY_SHARE * SIGNATURE_CELLS && fills_picture(p->reference);
}

/* ---- Colour ---- */

static double discolored_share(const SignaturePair *p)
{
    int count = 0;

    for (int i = 0; i < SIGNATURE_CHROMA_CELLS; i++) {
        const int cb = p->own->chroma[0][i] - p->reference->chroma[0][i];
        const int cr = p->own->chroma[1][i] - p->reference->chroma[1][i];

        count += (cb * cb + cr * cr) / 16.0 > WRONG_COLOR / 2;
    }
    return (double)count / SIGNATURE_CHROMA_CELLS;
}

static void check_color(FoveaFindings *found, const SignaturePair *p)
{
    const int16_t(*own)[SIGNATURE_CHROMA_CELLS] = p->own->chroma,
          (*other)[SIGNATURE_CHROMA_CELLS] = p->reference->chroma;
    int sums[2] = { 0, 0 };

    if (p->reference->color > MIN_COLOR && p->own->color < KEPT_COLOR * p->reference->color) {
        fovea_count_frame(&found->colorless, &found->colorless_frames, p->frame);
        return;
    }
    if (!p->own->has_chroma || !p->reference->has_chroma || p->correlation < 0.9F)
        return;
    for (int is_swapped = 0; is_swapped < 2; is_swapped++)
        for (int plane = 0; plane < 2; plane++)
            for (int i = 0; i < SIGNATURE_CHROMA_CELLS; i++)
                sums[is_swapped] += (own[plane][i] - other[plane ^ is_swapped][i]) *
                                    (own[plane][i] - other[plane ^ is_swapped][i]);
    const double error = sums[0] / (16.0 * SIGNATURE_CHROMA_CELLS);

    if (error > MIN_COLOR && sums[1] < sums[0] / 4)
        fovea_count_frame(&found->chroma_swapped, &found->chroma_swapped_frames, p->frame);
    else if (error > WRONG_COLOR && error > WRONG_COLOR_SHARE * p->reference->color &&
             discolored_share(p) > OVERLAY_SHARE)
        fovea_count_frame(&found->discolored, &found->discolored_frames, p->frame);
}

/* ---- Levels and sharpness ---- */

static void add_to(Totals *totals, const Signature *signature)
{
    totals->variance += signature->variance;
    totals->mean += signature->mean;
    totals->detail += signature->detail;
}

static void add_faithful(FaithfulFrames *sums, const SignatureDsp *dsp, const SignaturePair *p)
{
    fovea_count_frame(&sums->count, &sums->frames, p->frame);
    add_to(&sums->own, p->own);
    add_to(&sums->reference, p->reference);
    sums->step_product += dsp->dot(p->own->steps, p->reference->steps, SIGNATURE_CELLS);
    sums->step_energy += dsp->dot(p->reference->steps, p->reference->steps, SIGNATURE_CELLS);
}

static int are_wrong_levels(double contrast, double brightness)
{
    return fabs(contrast - 1) > WRONG_CONTRAST || fabs(brightness) > WRONG_BRIGHTNESS;
}

static void measure_levels(FoveaFindings *found, const FaithfulFrames *sums)
{
    found->contrast = sqrt(sums->own.variance / sums->reference.variance);
    found->brightness = (sums->own.mean - sums->reference.mean) / (double)sums->count;
    found->has_wrong_levels = are_wrong_levels(found->contrast, found->brightness);
    found->level_frames = sums->frames;
}

/* An encode's detail jumps from frame to frame with their types and quantisers. An original's does
 * not. */
static void count_jumps(DefectFinder *f, const SignaturePair *p)
{
    double jumps[2];

    for (int side = 0; side < 2; side++) {
        const double now = log((side ? p->reference : p->own)->detail + 0.01);
        double *before = f->log_details[side];

        jumps[side] = fabs(now - 2 * before[0] + before[1]);
        before[1] = before[0];
        before[0] = now;
    }
    if (f->all.count > 2 && MAX(jumps[0], jumps[1]) < SCENE_CUT && jumps[0] != jumps[1]) {
        f->jumps++;
        f->reference_jumps += jumps[1] > jumps[0];
    }
}

/* The inputs are swapped if the reference is softer, jumps like an encode, and was not just
 * sharpened. */
void fovea_finish_levels(const DefectFinder *f, FoveaFindings *found, int with_levels)
{
    const FaithfulFrames *all = &f->all;

    found->contrast = found->sharpness = 1;
    found->compared_frames = all->frames;
    if (!all->count || !with_levels)
        return;
    const double energies = all->own.variance / all->reference.variance;
    const double gain = all->step_energy > 0 ? all->step_product / all->step_energy : 1;

    measure_levels(found, all);
    if (!found->has_wrong_levels && f->wrong_levels.count >= LEVEL_FRAMES)
        measure_levels(found, &f->wrong_levels);
    if (all->reference.detail > 0)
        found->sharpness = all->own.detail / all->reference.detail / energies;
    found->is_sharper = found->sharpness > SHARPER && all->own.detail - all->reference.detail >
                                                          ROUNDING_DETAIL * (double)all->count;
    found->seems_swapped = found->sharpness > SLIGHTLY_SHARPER &&
                           all->own.detail > BANDING_DETAIL * (double)all->count &&
                           gain * gain / energies < AMPLIFIED &&
                           3 * f->reference_jumps > 2 * f->jumps &&
                           (double)(2 * f->reference_jumps - f->jumps) > 3 * sqrt((double)f->jumps);
}

/* ---- Freezes ---- */

static double change_between(const SignatureDsp *dsp, const Signature *a, const Signature *b)
{
    const double covariance =
        dsp->dot(a->cells, b->cells, SIGNATURE_CELLS) / (16.0 * SIGNATURE_CELLS);

    return a->variance + b->variance - 2 * covariance + (a->mean - b->mean) * (a->mean - b->mean);
}

/* Noise that the encoder has removed also changes the reference alone, but does not lead it away.
 */
static void check_freeze(DefectFinder *f, FoveaFindings *found, const SignatureDsp *dsp,
                         const SignaturePair *p)
{
    const double own = change_between(dsp, p->own, &f->still);
    const double other = change_between(dsp, p->reference, &f->still_reference);
    const double lag = change_between(dsp, p->own, p->reference) -
                       change_between(dsp, p->own, &f->still_reference);

    if (f->has_still && other > CLEAR_CHANGE && own < 0.05 * other && lag > 0.6 * other) {
        f->stale_since = f->stale_count ? f->stale_since : p->time;
        fovea_count_frame(&f->stale_count, &f->stale, p->frame);
        if (p->time - f->stale_since < FREEZE_SECONDS)
            return;
        found->frozen_frames =
            FOVEA_FRAMES(found->frozen ? found->frozen_frames.first : f->stale.first, p->frame);
        found->frozen += f->stale_count - f->counted;
        f->counted = f->stale_count;
        return;
    }
    f->stale_count = f->counted = 0;
    if (f->has_still && own < STILL_CHANGE)
        return;
    f->still = *p->own;
    f->still_reference = *p->reference;
    f->has_still = 1;
}

void fovea_find_defects(DefectFinder *f, FoveaFindings *found, const SignatureDsp *dsp,
                        const SignaturePair *p)
{
    const int is_judged = p->reference->variance > JUDGED_VARIANCE;

    if (is_judged && p->own->variance < BLANK_VARIANCE) {
        fovea_count_frame(&found->blank, &found->blank_frames, p->frame);
        return;
    }
    if (p->reference->variance < BLANK_VARIANCE && fills_picture(p->own))
        fovea_count_frame(&found->over_blank, &found->over_blank_frames, p->frame);
    if (is_judged && !p->is_related && !differs_only_by_overlay(p))
        fovea_count_frame(&found->unrelated, &found->unrelated_frames, p->frame);
    if (is_judged && p->correlation > FAITHFUL) {
        add_faithful(&f->all, dsp, p);
        count_jumps(f, p);
        if (are_wrong_levels(sqrt(p->own->variance / p->reference->variance),
                             p->own->mean - p->reference->mean))
            add_faithful(&f->wrong_levels, dsp, p);
    }
    check_color(found, p);
    check_freeze(f, found, dsp, p);
}
