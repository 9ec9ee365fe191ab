/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/comparison.h"

#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/text.h"
#include "cli/compare/advice.h"
#include "cli/compare/encode.h"
#include "cli/media/decoder.h"
#include "cli/media/graph_runner.h"

const char *const setting_names[SETTING_COUNT] = { "metrics",   "model",   "metric_options",
                                                   "scaler",    "gate",    "allow",
                                                   "sync",      "hold",    "align",
                                                   "subsample", "backend", "map" };

const char *comparison_copy_text(Comparison *c, const char *text)
{
    const char *copy = fovea_arena_printf(&c->arena, "%s", text);

    if (!copy)
        cli_fail("out of memory");
    return copy;
}

int comparison_headlines(const Comparison *c, const char **names)
{
    const FoveaQualityInfo *info = encode_info(c->encodes);
    int count = 0;

    names[count++] = info->series[info->lead_series];
    for (int i = 1; i < info->model_count && count < MAX_HEADLINES; i++)
        names[count++] = info->series[info->model_series[i]];
    for (int s = 0; s < info->series_count && count < MAX_HEADLINES; s++)
        if (s != info->lead_series &&
            av_match_name(
                info->series[s],
                "psnr_y,xpsnr_y,float_ssim,float_ms_ssim,psnr_hvs,ciede2000,cambi,ssimulacra2"))
            names[count++] = info->series[s];
    return count;
}

Text comparison_mismatch_text(const Comparison *c, const EncodeResult *encode)
{
    const FoveaDiagnostic *d = fovea_diagnostics_next(encode->diagnostics, NULL);
    Text text = { "most of its frames match nothing in the source" };

    while (d && d->code != FOVEA_DIAGNOSTIC_NO_MATCH)
        d = fovea_diagnostics_next(encode->diagnostics, d);
    if (d)
        fovea_diagnostic_text(d, advice_for(d->code, comparison_is_pairing_manual(c)), text.text,
                              sizeof(text.text));
    return text;
}

int comparison_open_context(Comparison *c, FoveaQualityParams params, FoveaQuality **quality)
{
    const char *models[FOVEA_MAX_MODELS + 2] = { NULL }, *model_list = c->settings[SETTING_MODEL];
    char *list = (char *)comparison_copy_text(c, model_list ? model_list : ""), *rest = NULL;

    if (!list)
        return EXIT_BAD_INPUT;
    for (int i = 0; i <= FOVEA_MAX_MODELS; i++)
        models[i] = av_strtok(i ? NULL : list, "|", &rest);
    params.metrics = c->settings[SETTING_METRICS];
    params.models = model_list ? models : NULL;
    params.metric_options = c->settings[SETTING_METRIC_OPTIONS];
    params.gate = c->settings[SETTING_GATE];
    params.allow = c->settings[SETTING_ALLOW];
    params.threads = 1;
    return fovea_quality_open(quality, &params) < 0 ? EXIT_BAD_INPUT : 0;
}

void comparison_reset(Comparison *c)
{
    runner_free(&c->runner);
    for (int i = 0; i < COUNT_OF(c->decoders); i++)
        decoder_close(&c->decoders[i]);
    av_buffer_unref(&c->device);
    c->outputs_past_end = 0;
}

void comparison_free(Comparison *c)
{
    comparison_reset(c);
    for (int i = 0; i < c->count; i++)
        encode_free_notes(&c->encodes[i]);
    fovea_arena_free(&c->arena);
}
