/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/advice.h"

#include "base/util.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long strings span lines
// clang-format off
static const char *const advice[] = {
    [FOVEA_DIAGNOSTIC_NO_MATCH] =
        ". --source-filter can repeat what was done to it",
    [FOVEA_DIAGNOSTIC_LEVELS_DIFFER] =
        ", and --encode-filter setparams=range=tv or pc can correct it. VMAF rewards higher "
        "contrast",
    [FOVEA_DIAGNOSTIC_REFERENCE_SOFTER] =
        ": the source must be the first file. If it is, the encode is sharpened or noisy, which "
        "the NEG and v1 models do not reward",
    [FOVEA_DIAGNOSTIC_INPUTS_SWAPPED] =
        ". The source must be the first file",
    [FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS] =
        ": give the same filter, such as bwdif, with --{role=reference|source|encode}-filter",
    [FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER] =
        ". Unless one was really converted, give both the same with --encode-filter "
        "setparams=color_trc={reference_transfer}",
    [FOVEA_DIAGNOSTIC_RANGE_UNTAGGED] =
        "; --{role=reference|source|encode}-filter setparams=range=tv tags it",
    [FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED] =
        ". --source-filter setparams=colorspace=NAME can tag it",
    [FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE] =
        "; --{role=reference|source|encode}-filter setparams=range=tv tags it as limited",
    [FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE] =
        ": the source must be the first file",
    [FOVEA_DIAGNOSTIC_MADE_GRAY_UPSTREAM] =
        ". extractplanes=y keeps the levels",
    [FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE] =
        ". Give --hwaccel and --backend the same value",
    [FOVEA_DIAGNOSTIC_LADDER_RANGE_LIMITED] =
        ". The sizes, the range of CRFs and the rate cap allow no more",
};
// clang-format on
// NOLINTEND(bugprone-suspicious-missing-comma)

const char *advice_for(FoveaDiagnosticCode code, int is_pairing_manual)
{
    if (is_pairing_manual &&
        (code == FOVEA_DIAGNOSTIC_OUT_OF_STEP || code == FOVEA_DIAGNOSTIC_NO_MATCH))
        return ". Leave out --align and --sync to pair frames by their content";
    return (int)code < COUNT_OF(advice) ? advice[code] : NULL;
}
