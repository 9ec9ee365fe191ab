/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "../api/quality_results.h"

#include "quality.h"

void avfilter_fovea_set_hints(AVFilterContext *ctx, int rendition, const PairingHints *hints)
{
    ((QualityContext *)ctx->priv)->pairing.hints[rendition] = *hints;
}

const FoveaPairingStats *avfilter_fovea_pairing_stats(const AVFilterContext *ctx, int rendition)
{
    const Pairing *p = &((const QualityContext *)ctx->priv)->pairing;

    return rendition < p->nb_inputs ? p->inputs[rendition].stats : NULL;
}

const FoveaRegistration *avfilter_fovea_registration(const AVFilterContext *ctx, int rendition)
{
    const Pairing *p = &((const QualityContext *)ctx->priv)->pairing;

    return rendition < p->nb_inputs ? p->inputs[rendition].registration : NULL;
}

RenditionResult avfilter_fovea_rendition_result(const AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    const Rendition *own = &s->scoring.renditions[rendition];

    if (!own->engine)
        return (RenditionResult){ .quality = NULL };
    const ScoringFormat *common = &s->groups[own->engine - s->scoring.engines].common;
    const DistortedInput *in = &s->pairing.inputs[rendition];

    return (RenditionResult){ own->engine->quality,
                              own->index,
                              common->is_gray,
                              common->log2_chroma_width,
                              common->log2_chroma_height,
                              in->stats->missing,
                              in->stats->extra,
                              in->fields.deinterlacer != FOVEA_DEINTERLACER_NONE };
}

const FoveaDiagnostics *avfilter_fovea_result_diagnostics(const AVFilterContext *ctx)
{
    return ((const QualityContext *)ctx->priv)->scoring.diag.list;
}
