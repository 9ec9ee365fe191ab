/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the entropies of two coarse planes. */
#include <math.h>

#include "metrics/speed_chroma/speed.h"

void fovea_speed_scorer_init(SpeedScorer *s, const SpeedPlan *p, FoveaCpuLevel cpu, Arena *arena)
{
    *s = (SpeedScorer){
        .plan = p,
        .dsp = DSP_FOR_LEVEL(fovea_speed_dsp, cpu),
        .band = ARENA_NEW(arena, double, speed_coarse_area(p)),
        .scratch = ARENA_NEW(arena, double, p->x.size),
        .distorted = ARENA_NEW(arena, SpeedBlock, p->block_count),
    };
    for (int c = 0; c < CHROMA_PLANES; c++)
        s->reference[c] = ARENA_NEW(arena, SpeedBlock, p->block_count);
}

static double compare_blocks(const SpeedBlock *reference, const SpeedBlock *distorted,
                             const SpeedPlan *plan)
{
    /*
     * For each mode, how much the distorted block's scale contributes to the weight of the
     * reference's entropy, and to that of its own.
     */
    static const double shares[][2] = { { 0, 1 },   { 0, 0 },    { 1, 1 },   { 0.5, 0.5 },
                                        { 0, 0.5 }, { 0, 0.25 }, { 0, 0.75 } };
    /*
     * In this mode libvmaf's roundings leave about this much between identical planes. The v1
     * models depend on that: they take an exact 0 to mean that nothing could be measured.
     */
    const int mode_with_residue = 5;
    const double residue = 1e-7;
    const double *share = shares[plan->mode];
    const double threshold = speed_entropy_of((1 + plan->noise_floor) * plan->noise);
    double sum = 0, min_score = 0;

    for (int i = 0; i < plan->block_count; i++) {
        const SpeedBlock a = reference[i], b = distorted[i];

        if (a.entropy < threshold && b.entropy < threshold)
            continue;
        sum += fabs(a.entropy * log(1 + a.scale + share[0] * (b.scale - a.scale)) -
                    b.entropy * log(1 + a.scale + share[1] * (b.scale - a.scale)));
        min_score = plan->mode == mode_with_residue ? residue : 0;
    }
    return fmax(sum / M_LN2 / plan->block_count, min_score);
}

static int find_blocks(SpeedBlock *blocks, const SpeedScorer *s, const double *coarse)
{
    const SpeedPlan *p = s->plan;

    fovea_speed_band(s->band, coarse, &p->x, &p->y, s->scratch);
    return s->dsp->describe(blocks, s->band, p->x.cropped, p->y.cropped, p->noise, s->scratch);
}

void fovea_speed_set_reference(SpeedScorer *s, int c, const double *coarse)
{
    s->is_regular[c] = find_blocks(s->reference[c], s, coarse);
}

void fovea_speed_compare(const SpeedScorer *s, int c, const double *coarse, SpeedSums *sums)
{
    sums->measured[c] = s->is_regular[c] && find_blocks(s->distorted, s, coarse);
    if (sums->measured[c])
        sums->score[c] = compare_blocks(s->reference[c], s->distorted, s->plan);
}
