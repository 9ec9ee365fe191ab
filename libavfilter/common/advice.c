/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The advice that the filters append to libfovea's diagnostics, in terms of FFmpeg's options. */
#include "diagnostics.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long strings span lines
// clang-format off
static const char *const advice[] = {
    [FOVEA_DIAGNOSTIC_CROP_FOUND_LATE] =
        ". Put crop={width}:{height}:{x}:{y} before the distorted input and "
        "crop={reference_width}:{reference_height}:{reference_x}:{reference_y} before the "
        "reference",
    [FOVEA_DIAGNOSTIC_NO_MATCH] =
        ". ffmpeg applies a rotation tag unless -noautorotate comes before that input. fovea "
        "compare finds longer offsets",
    [FOVEA_DIAGNOSTIC_UNRELATED_PICTURES] =
        ", which ffmpeg applies unless -noautorotate comes before that input",
    [FOVEA_DIAGNOSTIC_LEVELS_DIFFER] =
        ", and setparams=range can correct it. VMAF rewards higher contrast",
    [FOVEA_DIAGNOSTIC_REFERENCE_SOFTER] =
        ": the reference must be the last input. If it is, the encode is sharpened or noisy, "
        "which the NEG and v1 models do not reward",
    [FOVEA_DIAGNOSTIC_INPUTS_SWAPPED] =
        ". The reference must be the last input",
    [FOVEA_DIAGNOSTIC_PAIRS_MISTIMED] =
        ". Leave out ts_sync_mode to pair frames by their content",
    [FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS] =
        ": put the same filter, such as bwdif, before this input",
    [FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER] =
        ". Unless one was really converted, tag both alike with setparams=color_trc",
    [FOVEA_DIAGNOSTIC_TRANSFERS_INCOMPATIBLE] =
        ". Convert one of them. If only a tag is wrong or missing, tag both alike with "
        "setparams=color_trc",
    [FOVEA_DIAGNOSTIC_RANGE_UNTAGGED] =
        ". Tag it with setparams=range=tv",
    [FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED] =
        ". Tag it with setparams",
    [FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE] =
        ". If that is wrong, tag it with setparams",
    [FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE] =
        ": the reference must be the last input",
    [FOVEA_DIAGNOSTIC_MADE_GRAY_UPSTREAM] =
        ". extractplanes=y keeps the levels",
    [FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE] =
        ". Inputs that come from hwupload or a decoder share the device that -init_hw_device opens",
    [FOVEA_DIAGNOSTIC_ENDED_EARLY] =
        ", before end_frame {wanted}",
    [FOVEA_DIAGNOSTIC_VALUES_OUT_OF_RANGE] =
        ": with scale={scale} a 16-bit integer holds only values from 0 to {limit}",
    [FOVEA_DIAGNOSTIC_MAP_SCALED] =
        ". Scale the video before the filter instead. For maps of several sizes, use "
        "-noautoscale and a file format that supports {format}",
    [FOVEA_DIAGNOSTIC_MAP_CONVERTED] =
        ". {clipped=1|Write floats to PFM or EXR, set scale=256 for 16-bit PNG or FFV1|Write PNG, or "
        "FFV1 with -c:v ffv1}, or set output=color for viewing",
    [FOVEA_DIAGNOSTIC_HALF_WIDTH_ASSUMED] =
        ": set layout=sbs",
    [FOVEA_DIAGNOSTIC_KITTI_CAMERAS] =
        " (cameras={cameras})",
    [FOVEA_DIAGNOSTIC_KITTI_COLOR_ASSUMED] =
        ". Set cameras=gray if they are from image_00 and image_01, and otherwise cameras=color",
    [FOVEA_DIAGNOSTIC_VIEWS_SWAPPED] =
        ": try swap={swap}",
    [FOVEA_DIAGNOSTIC_SEARCH_TOO_NARROW] =
        ". Change disparities and min_disparity, or leave both out",
    [FOVEA_DIAGNOSTIC_FRAMES_UNNAMED] =
        ". Put -export_path_metadata 1 before the input",
    [FOVEA_DIAGNOSTIC_PHOTOGRAPHS_ROTATED] =
        ". Put -noautorotate before the input",
    [FOVEA_DIAGNOSTIC_FOCAL_UNDETERMINED] =
        ". Set focal or fov",
    [FOVEA_DIAGNOSTIC_KITTI_CAMERA] =
        " (camera={camera})",
    [FOVEA_DIAGNOSTIC_POSE_INVERTED] =
        ": pose='{inverse}'",
    [FOVEA_DIAGNOSTIC_RIG_DRIFTED] =
        ". mode=solve finds the new pose",
    [FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO] =
        ". The depths may lie outside min_depth and max_depth, or not be in metres: see "
        "depth_scale",
};
// clang-format on
// NOLINTEND(bugprone-suspicious-missing-comma)

const char *ff_fovea_advice(AdviceVariant variant, FoveaDiagnosticCode code)
{
    if (variant == ADVICE_LIMITED_ALIGN &&
        (code == FOVEA_DIAGNOSTIC_OUT_OF_STEP || code == FOVEA_DIAGNOSTIC_NO_MATCH))
        return ". Leave out align and sync to pair frames by their content";
    if (variant == ADVICE_FRAMESYNC && code == FOVEA_DIAGNOSTIC_OUT_OF_STEP)
        code = FOVEA_DIAGNOSTIC_PAIRS_MISTIMED;
    return (size_t)code < FF_ARRAY_ELEMS(advice) ? advice[code] : NULL;
}
