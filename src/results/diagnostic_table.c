/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One row for each code. A code's name, and the names and order of its values, never change. */
#include <string.h>

#include <fovea/diagnostics.h>

#include "results/diagnostics.h"

#define INFO    FOVEA_SEVERITY_INFO
#define WARNING FOVEA_SEVERITY_WARNING
#define DEFECT  FOVEA_SEVERITY_DEFECT

// clang-format off
static const FoveaDiagnosticInfo table[] = {
    /* The list itself */
    [FOVEA_DIAGNOSTIC_TOO_MANY_CONVERSIONS] = {
        "too_many_conversions", WARNING, { "limit" },
        "Only the first {limit} conversions are listed" },

    /* Metrics and models */
    [FOVEA_DIAGNOSTIC_MODEL_OPTIONS_UNUSED] = {
        "model_options_unused", WARNING, { "model", "metric" },
        "The model '{model}' does not use {metric}, whose options are ignored" },
    [FOVEA_DIAGNOSTIC_MODEL_OPTION_UNKNOWN] = {
        "model_option_unknown", WARNING, { "model", "option" },
        "The model '{model}' sets the option '{option}', which changes no score and is ignored" },
    [FOVEA_DIAGNOSTIC_CAMBI_SPEEDUP_IGNORED] = {
        "cambi_speedup_ignored", WARNING, { NULL },
        "cambi ignores a cambi_high_res_speedup other than 1080, 1440 or 2160" },
    [FOVEA_DIAGNOSTIC_CAMBI_SOURCE_SIZE_IGNORED] = {
        "cambi_source_size_ignored", WARNING, { NULL },
        "cambi ignores src_width and src_height without full_ref" },
    [FOVEA_DIAGNOSTIC_CAMBI_ENCODE_SIZE_IGNORED] = {
        "cambi_encode_size_ignored", WARNING,
        { "encode_width", "encode_height", "width", "height" },
        "cambi ignores the encode's size of {encode_width}x{encode_height}, which exceeds the "
        "picture's {width}x{height}" },
    [FOVEA_DIAGNOSTIC_TOO_SMALL_FOR_SPEED_CHROMA] = {
        "too_small_for_speed_chroma", WARNING, { "width", "height" },
        "A picture of {width}x{height} is too small for speed_chroma, so that feature is 0. "
        "A VMAF v1 model then estimates the colour error from the luma" },

    /* The checks of the pictures */
    [FOVEA_DIAGNOSTIC_OUT_OF_STEP] = {
        "out_of_step", DEFECT, { "frame", "offset", "distance", "direction" },
        "The pictures are out of step from frame {frame}, by an offset of {offset:+d}: the "
        "distorted video is {distance} frame{distance=1||s} {direction}, as after a "
        "{direction=ahead|cut or a drop|doubled or added frame}, and scores too low" },
    [FOVEA_DIAGNOSTIC_OFFSET_CHANGES] = {
        "offset_changes", WARNING, { "count" },
        "The offset between the pictures changes {count} times" },
    [FOVEA_DIAGNOSTIC_UNRELATED_PICTURES] = {
        "unrelated_pictures", DEFECT, { "count", "total" },
        "{count} of {total} pictures do not match the reference at all. It may be another video or "
        "far out of step; or one side has a rotation tag" },
    [FOVEA_DIAGNOSTIC_LEVELS_DIFFER] = {
        "levels_differ", DEFECT, { "contrast", "brightness" },
        "The levels differ: the distorted luma has {contrast:.2f} times the reference's contrast, "
        "and its mean is off by {brightness:+.1f} of 255. A wrong range tag gives 1.16 or 0.86" },
    [FOVEA_DIAGNOSTIC_COLOR_LOST] = {
        "color_lost", DEFECT, { "count", "total" },
        "{count} of {total} distorted frames have lost their colour. VMAF does not detect this, "
        "but psnr_cb does" },
    [FOVEA_DIAGNOSTIC_FLAT_REFERENCE] = {
        "flat_reference", WARNING, { "count", "total" },
        "{count} of {total} reference frames are flat. VMAF is high for those, whatever the "
        "distorted picture shows" },
    [FOVEA_DIAGNOSTIC_REFERENCE_SOFTER] = {
        "reference_softer", WARNING, { "sharpness" },
        "The reference is softer than the distorted video, which has {sharpness:.2f} times its "
        "fine detail. The inputs may be swapped" },

    /* Pairing */
    [FOVEA_DIAGNOSTIC_FRAMES_BEFORE_START] = {
        "frames_before_start", WARNING, { "count", "total", "role", "other_role", "action" },
        "{count} of {total} {role} frames lie before the {other_role} video's start, and were not "
        "{action}" },
    [FOVEA_DIAGNOSTIC_FRAMES_IN_GAPS] = {
        "frames_in_gaps", WARNING, { "count", "total", "role", "other_role", "action", "held" },
        "{count} of {total} {role} frames have no {other_role} frame at their time. These "
        "unmatched frames were {held=1||not }{action}{held=1| against the one before|}" },
    [FOVEA_DIAGNOSTIC_FRAMES_PAST_END] = {
        "frames_past_end", WARNING, { "count", "total", "role", "other_role", "action" },
        "{count} of {total} {role} frames lie past the {other_role} video's end, and were not "
        "{action}" },
    [FOVEA_DIAGNOSTIC_EXTRA_FRAMES] = {
        "extra_frames", WARNING, { "count", "total", "role", "other_role", "action" },
        "{count} of {total} {role} frames have no {other_role} frame at their time, and were not "
        "{action}" },
    [FOVEA_DIAGNOSTIC_REST_NOT_READ] = {
        "rest_not_read", WARNING, { "limit", "role", "other_role", "action" },
        "More than {limit} {role} frames lie past the {other_role} video's end. They were not "
        "{action}, and the rest was not read" },
    [FOVEA_DIAGNOSTIC_RATES_DIFFER] = {
        "rates_differ", WARNING, { "role", "rate", "other_role", "other_rate" },
        "The {role} video has {rate:.5g} frames a second and the {other_role} {other_rate:.5g}" },
    [FOVEA_DIAGNOSTIC_STARTS_DIFFER] = {
        "starts_differ", INFO, { "role", "start", "other_role", "other_start" },
        "The starts differ: the {role} video's is at {start:.3f} s and the {other_role}'s at "
        "{other_start:.3f} s. Each is timed from its own first frame" },
    [FOVEA_DIAGNOSTIC_ALIGNED] = {
        "aligned", INFO, { "frame", "role", "lost", "added" },
        "Aligned by content from frame {frame} on: the {role} video has lost {lost} frames and "
        "added {added}" },
    [FOVEA_DIAGNOSTIC_PAIRS_MISTIMED] = {
        "pairs_mistimed", WARNING, { "count", "total", "frame" },
        "{count} of {total} pairs, from number {frame} on, are of frames with different times: the "
        "timestamps are rounded, or the starts, rates or lengths differ" },
    [FOVEA_DIAGNOSTIC_UNMATCHED_IN_SEGMENTS] = {
        "unmatched_in_segments", WARNING, { "missing", "total", "extra" },
        "In all, {missing} of the source's {total} frames have no match in the encode, "
        "and {extra} of the encode's were not scored" },

    /* Registration */
    [FOVEA_DIAGNOSTIC_RATE_CONVERTED] = {
        "rate_converted", INFO,
        { "role", "rate", "other_role", "other_rate" },
        "The {role} video has {rate:.5g} frames a second and the {other_role} {other_rate:.5g}. "
        "Only the frames that it kept are compared" },
    [FOVEA_DIAGNOSTIC_RETIMED] = {
        "retimed", INFO, { "role", "rate", "other_role", "other_rate" },
        "The {role} video has the same pictures at {rate:.5g} frames a second as the {other_role} "
        "at {other_rate:.5g}, so frames are paired in their order" },
    [FOVEA_DIAGNOSTIC_TIME_STAMPS_IGNORED] = {
        "time_stamps_ignored", INFO, { "frame" },
        "The timestamps disagree with the pictures, first at frame {frame}. There, frames are "
        "paired in their order" },
    [FOVEA_DIAGNOSTIC_CROPPED] = {
        "cropped", INFO,
        { "role", "width", "height", "x", "y", "picture_width", "picture_height" },
        "Only the area that both videos show is scored: {width}x{height}+{x}+{y} of the {role} "
        "video's {picture_width}x{picture_height}" },
    [FOVEA_DIAGNOSTIC_CROP_FOUND_LATE] = {
        "crop_found_late", DEFECT,
        { "width", "height", "x", "y", "reference_width", "reference_height", "reference_x",
          "reference_y" },
        "The videos have only {width}x{height}+{x}+{y} of the distorted one and "
        "{reference_width}x{reference_height}+{reference_x}+{reference_y} of the reference in "
        "common. Their first frames had too little detail to show that before scoring began" },
    [FOVEA_DIAGNOSTIC_TAG_INFERRED] = {
        "tag_inferred", INFO, { "role", "tag", "value" },
        "The {role} video has no {tag} tag, and its pictures show that it is {value}" },
    [FOVEA_DIAGNOSTIC_MATRIX_CONTRADICTED] = {
        "matrix_contradicted", DEFECT, { "role", "matrix" },
        "The {role} video's matrix tag is obeyed, but its pictures have {matrix}. A player shows "
        "wrong colours" },
    [FOVEA_DIAGNOSTIC_DEINTERLACED] = {
        "deinterlaced", INFO, { "filter", "first_field", "double_rate", "decimated" },
        "The reference is made progressive as the distorted video was, by {filter}"
        "{decimated=1| and decimate|}{double_rate=1| at the field rate|}, {first_field} field "
        "first" },
    [FOVEA_DIAGNOSTIC_NO_MATCH] = {
        "no_match", DEFECT, { "count", "total", "offsets" },
        "{count} of {total} distorted frames match nothing in the reference, after trying "
        "{offsets}, crops, bars and scaling. It may be another video, or rotated or flipped" },

    /* Tags */
    [FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS] = {
        "interlacing_differs", WARNING, { "role" },
        "Only the {role} video is interlaced. If the other was deinterlaced, the scores count that "
        "as damage" },
    [FOVEA_DIAGNOSTIC_HDR] = {
        "hdr", DEFECT, { "transfer" },
        "The reference is HDR ({transfer}), and the model was fitted to SDR, so its scores mean "
        "nothing. Name an HDR model, or none" },
    [FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER] = {
        "transfers_differ", WARNING, { "transfer", "reference_transfer" },
        "The distorted video has the transfer curve {transfer} and the reference "
        "{reference_transfer}" },
    [FOVEA_DIAGNOSTIC_TRANSFERS_INCOMPATIBLE] = {
        "transfers_incompatible", DEFECT, { "transfer", "reference_transfer" },
        "The distorted video has the transfer curve {transfer} and the reference "
        "{reference_transfer}. Their code values are not comparable, so any score would be "
        "meaningless" },
    [FOVEA_DIAGNOSTIC_RANGE_UNTAGGED] = {
        "range_untagged", DEFECT, { "role" },
        "The {role} video has no range tag, and is taken as full range like the other. If it is "
        "limited, the scores are wrong" },
    [FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED] = {
        "matrix_untagged", WARNING, { NULL },
        "No YUV matrix is tagged. RGB is made with BT.709 from a width of 1280 or a height of 577, "
        "and otherwise with BT.601" },
    [FOVEA_DIAGNOSTIC_MATRIX_FROM_OTHER] = {
        "matrix_from_other", INFO, { "role", "matrix" },
        "The {role} video has no matrix tag, and takes the other's, {matrix}" },
    [FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE] = {
        "gray_as_full_range", INFO, { "role" },
        "The {role} video is gray, and is taken as full range for its colour" },

    /* Sizes and formats */
    [FOVEA_DIAGNOSTIC_SCALED] = {
        "scaled", INFO,
        { "role", "from_width", "from_height", "to_width", "to_height", "scaler", "on_device" },
        "The {role} video is scaled from {from_width}x{from_height} to {to_width}x{to_height} "
        "({scaler}{on_device=1|, on the device|})" },
    [FOVEA_DIAGNOSTIC_SIZE_CHANGES] = {
        "size_changes", WARNING, { "role" },
        "The {role} video changes its size, and is scaled to that of its first frame" },
    [FOVEA_DIAGNOSTIC_SHAPE_DIFFERS] = {
        "shape_differs", DEFECT, { "role" },
        "The {role} video has another aspect ratio than the reference, so a player shows it "
        "stretched, or it is cropped or rotated" },
    [FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE] = {
        "larger_than_reference", WARNING, { "role" },
        "The {role} video is larger than the reference, and shrinking it hides damage. The inputs "
        "may be swapped" },
    [FOVEA_DIAGNOSTIC_CONVERTED] = {
        "converted", INFO, { "role", "from", "to" },
        "The {role} video is converted from {from} to {to}" },
    [FOVEA_DIAGNOSTIC_DEPTH_RAISED] = {
        "depth_raised", INFO, { "role", "from_depth", "to_depth" },
        "The {role} video is raised from {from_depth} to {to_depth} bits by a shift" },
    [FOVEA_DIAGNOSTIC_DEPTH_REDUCED] = {
        "depth_reduced", WARNING, { "role", "depth" },
        "The {role} video has a higher bit depth after its first frame, and is reduced to "
        "{depth} bits" },
    [FOVEA_DIAGNOSTIC_CHROMA_NOT_COMPARED] = {
        "chroma_not_compared", WARNING, { "role" },
        "The {role} video has chroma that is not compared, since the other is gray" },
    [FOVEA_DIAGNOSTIC_CAMBI_ENCODED_FORMAT] = {
        "cambi_encoded_format", INFO, { "role", "width", "height", "depth" },
        "The {role} video counts for cambi as encoded at {width}x{height} and {depth} bits, unless "
        "its options say otherwise" },
    [FOVEA_DIAGNOSTIC_CONVERTED_UPSTREAM] = {
        "converted_upstream", INFO,
        { "role", "from_format", "from_matrix", "from_range", "to_format", "to_matrix", "to_range"
          },
        "FFmpeg converted the {role} video from {from_format} (matrix {from_matrix}, range "
        "{from_range}) to {to_format} (matrix {to_matrix}, range {to_range})" },
    [FOVEA_DIAGNOSTIC_AUTO_CONVERTED_UPSTREAM] = {
        "auto_converted_upstream", WARNING,
        { "role", "from_format", "from_matrix", "from_range", "to_format", "to_matrix", "to_range"
          },
        "FFmpeg converted the {role} video from {from_format} (matrix {from_matrix}, range "
        "{from_range}) to {to_format} (matrix {to_matrix}, range {to_range})" },
    [FOVEA_DIAGNOSTIC_MADE_GRAY_UPSTREAM] = {
        "made_gray_upstream", DEFECT, { "role" },
        "The {role} video was made full-range gray, and the other is not full range, so the scores "
        "are wrong" },
    [FOVEA_DIAGNOSTIC_MATRIX_CHANGED_UPSTREAM] = {
        "matrix_changed_upstream", WARNING, { "role", "matrix" },
        "The {role} video was converted to the matrix {matrix}, and the other has no tag. Unless "
        "it has that matrix too, their luma differs where there is colour" },

    /* Devices */
    [FOVEA_DIAGNOSTIC_DOWNLOADED] = {
        "downloaded", INFO, { "role" },
        "The {role} video is copied to the host to be read there" },
    [FOVEA_DIAGNOSTIC_DOWNLOADED_TO_CONVERT] = {
        "downloaded_to_convert", INFO, { "role" },
        "The {role} video is copied to the host to be converted there, which is slow" },
    [FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE] = {
        "downloaded_from_other_device", INFO, { "role" },
        "The {role} video is copied to the host from another device or context, which is slow" },
    [FOVEA_DIAGNOSTIC_DECODED_ON_HOST] = {
        "decoded_on_host", INFO, { "role" },
        "The {role} is decoded on the host, and uploaded" },

    /* The run */
    [FOVEA_DIAGNOSTIC_RUN_ABANDONED] = {
        "run_abandoned", DEFECT, { NULL },
        "The run was aborted where an input changed its size, format or tags" },
    [FOVEA_DIAGNOSTIC_ENDED_EARLY] = {
        "ended_early", DEFECT, { "frame", "wanted" },
        "The scoring ended at frame {frame}" },
    [FOVEA_DIAGNOSTIC_METADATA_MISSING] = {
        "metadata_missing", WARNING, { "count" },
        "{count} frames left without their scores as metadata, ahead of a long gap. The log and "
        "the pools have them" },
    [FOVEA_DIAGNOSTIC_DECODING_ERRORS] = {
        "decoding_errors", DEFECT, { "role", "count" },
        "The {role} video has {count} decoding error{count=1||s}. Its frames are scored as this "
        "decoder conceals them, or are missing" },
    [FOVEA_DIAGNOSTIC_LADDER_SOURCE_DAMAGED] = {
        "ladder_source_damaged", WARNING, { NULL },
        "The source has decoding errors" },
    [FOVEA_DIAGNOSTIC_LADDER_RANGE_LIMITED] = {
        "ladder_range_limited", WARNING, { "min_score", "max_score", "min_rung", "max_rung" },
        "The trials score from {min_score:.1f} to {max_score:.1f}, so the rungs go only from "
        "{min_rung:.1f} to {max_rung:.1f}" },
    [FOVEA_DIAGNOSTIC_OPTION_IGNORED] = {
        "option_ignored", WARNING, { "option", "metric" },
        "The option {option} of {metric} is ignored" },
    [FOVEA_DIAGNOSTIC_FLAG_UNLIKE_LIBVMAF] = {
        "flag_unlike_libvmaf", WARNING, { "option", "value" },
        "{option}={value} is applied. The real libvmaf accepts only the word true" },
    [FOVEA_DIAGNOSTIC_POOL_UNLIKE_LIBVMAF] = {
        "pool_unlike_libvmaf", WARNING, { "option", "value" },
        "{option}={value} is applied. The real libvmaf would give the mean instead" },

    /* Depth maps */
    [FOVEA_DIAGNOSTIC_VALUES_OUT_OF_RANGE] = {
        "values_out_of_range", WARNING, { "count", "scale", "limit" },
        "{count} pixels were written as 0, for unknown" },
    [FOVEA_DIAGNOSTIC_MAP_SCALED] = {
        "map_scaled", WARNING,
        { "from_width", "from_height", "to_width", "to_height", "clipped", "format" },
        "FFmpeg scales the map from {from_width}x{from_height} to {to_width}x{to_height}, which "
        "{clipped=1|clips its values at 1|leaves its values as they were}" },
    [FOVEA_DIAGNOSTIC_MAP_CONVERTED] = {
        "map_converted", WARNING, { "from_format", "to_format", "clipped" },
        "FFmpeg converts the map from {from_format} to {to_format}, which {clipped=1|clips its "
        "values at 1|changes its values}" },

    /* Stereo */
    [FOVEA_DIAGNOSTIC_LAYOUT_DETECTED] = {
        "layout_detected", INFO, { "layout", "first_view" },
        "By its side data and its shape, the video has the layout {layout}, with the {first_view} "
        "view first" },
    [FOVEA_DIAGNOSTIC_HALF_WIDTH_ASSUMED] = {
        "half_width_assumed", WARNING, { NULL },
        "The views are taken to be of half width. If they are not, depths are wrong" },
    [FOVEA_DIAGNOSTIC_CALIBRATION_RESIZED] = {
        "calibration_resized", INFO,
        { "from_width", "from_height", "to_width", "to_height", "change" },
        "The calibration is for views of {from_width}x{from_height}. These are "
        "{to_width}x{to_height}, and are taken to be {change}" },
    [FOVEA_DIAGNOSTIC_KITTI_CAMERAS] = {
        "kitti_cameras", INFO, { "left", "right", "cameras" },
        "The calibration is that of KITTI's cameras {left} and {right}" },
    [FOVEA_DIAGNOSTIC_KITTI_COLOR_ASSUMED] = {
        "kitti_color_assumed", INFO, { NULL },
        "The views are gray, and are taken as those of KITTI's colour cameras" },
    [FOVEA_DIAGNOSTIC_VIEWS_SWAPPED] = {
        "views_swapped", DEFECT, { "swap" },
        "The views seem to be the wrong way round" },
    [FOVEA_DIAGNOSTIC_VERTICAL_OFFSET] = {
        "vertical_offset", DEFECT, { "pixels", "direction" },
        "The right view shows things {pixels:.1f} pixels {direction} than the left. That was "
        "corrected for matching" },
    [FOVEA_DIAGNOSTIC_VERTICAL_ERROR] = {
        "vertical_error", DEFECT, { "pixels" },
        "In parts of the picture the views are {pixels:.1f} pixels apart vertically, as if one "
        "were rotated or zoomed. Roll and zoom were corrected for matching, but lens distortion "
        "needs a calibration" },
    [FOVEA_DIAGNOSTIC_SEARCH_TOO_NARROW] = {
        "search_too_narrow", DEFECT, { "count", "total", "min", "max" },
        "In {count} of {total} frames a part of the scene lies outside the search, from {min} to "
        "{max}, and has wrong values" },
    [FOVEA_DIAGNOSTIC_FEW_MATCHES] = {
        "few_matches", DEFECT, { "percent" },
        "Only {percent:.0f}% of a picture could be matched. The views may lack texture, be noisy, "
        "or not be a rectified pair" },
    [FOVEA_DIAGNOSTIC_NO_MATCHES] = {
        "no_matches", DEFECT, { "count", "total" },
        "In {count} of {total} frames almost nothing could be matched, so they were not measured" },

    /* Multi-view depth */
    [FOVEA_DIAGNOSTIC_FRAMES_UNNAMED] = {
        "frames_unnamed", WARNING, { "first_name", "second_name" },
        "The frames have no names, and are taken in the order of the views' file names whatever "
        "their folders: '{first_name}', '{second_name}' and so on" },
    [FOVEA_DIAGNOSTIC_PHOTOGRAPHS_ROTATED] = {
        "photographs_rotated", WARNING, { NULL },
        "FFmpeg rotates the photographs upright, but a scene describes them as they are stored" },
    [FOVEA_DIAGNOSTIC_VIEW_UNKNOWN] = {
        "view_unknown", DEFECT, { "name" },
        "The scene has no view named '{name}', so its map is empty" },
    [FOVEA_DIAGNOSTIC_VIEW_UNSOLVABLE] = {
        "view_unsolvable", WARNING, { "name", "reason" },
        "The map of '{name}' is empty, since that view {reason}" },

    /* LiDAR calibration */
    [FOVEA_DIAGNOSTIC_KITTI_CAMERA] = {
        "kitti_camera", INFO, { "camera" },
        "The calibration is that of KITTI's camera {camera}" },
    [FOVEA_DIAGNOSTIC_CALIBRATION_SIZE_UNKNOWN] = {
        "calibration_size_unknown", WARNING, { "width", "height", "cx", "cy" },
        "The calibration gives no size, and the depth maps may have been scaled or cropped: they "
        "have {width}x{height}, and the principal point is ({cx:.0f}, {cy:.0f}). If so, every pose "
        "is wrong" },
    [FOVEA_DIAGNOSTIC_POSE_INVERTED] = {
        "pose_inverted", DEFECT, { "inverse" },
        "The pose must lead from the LiDAR to the camera, and its inverse fits much better" },
    [FOVEA_DIAGNOSTIC_RIG_DRIFTED] = {
        "rig_drifted", WARNING, { "frame", "degrees" },
        "The rig has drifted: at frame {frame} the pose is {degrees:.2f} degrees off" },
    [FOVEA_DIAGNOSTIC_FRAMES_UNMEASURED] = {
        "frames_unmeasured", DEFECT, { "count", "total" },
        "{count} of {total} frames could not be measured: too few of their points fall on usable "
        "depth values" },
    [FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO] = {
        "scores_all_zero", DEFECT, { NULL },
        "Every score is 0" },

    /* Broken encodes and packages */
    [FOVEA_DIAGNOSTIC_BLANK_FRAMES] = {
        "blank_frames", DEFECT, { "count", "total" },
        "{count} of {total} distorted frames are black or blank where the reference has a picture" },
    [FOVEA_DIAGNOSTIC_BLANK_REFERENCE] = {
        "blank_reference", DEFECT, { "count", "total" },
        "In {count} of {total} frames the reference is black or blank, and the scores there mean "
        "nothing" },
    [FOVEA_DIAGNOSTIC_FROZEN_FRAMES] = {
        "frozen_frames", DEFECT, { "count", "total" },
        "{count} of {total} distorted frames are frozen while the reference moves" },
    [FOVEA_DIAGNOSTIC_CHROMA_SWAPPED] = {
        "chroma_swapped", DEFECT, { "count", "total" },
        "{count} of {total} distorted frames have their Cb and Cr planes swapped" },
    [FOVEA_DIAGNOSTIC_COLORS_DIFFER] = {
        "colors_differ", DEFECT, { "count", "total" },
        "{count} of {total} distorted frames differ in colour from the reference" },
    [FOVEA_DIAGNOSTIC_INPUTS_SWAPPED] = {
        "inputs_swapped", DEFECT, { "sharpness" },
        "The inputs are swapped: the reference looks like an encode of the distorted video, which "
        "has {sharpness:.2f} times its fine detail" },
    [FOVEA_DIAGNOSTIC_FRAMES_LOST] = {
        "frames_lost", DEFECT, { "role", "count" },
        "The {role} video has lost {count} frame{count=1||s}" },
    [FOVEA_DIAGNOSTIC_FRAMES_INSERTED] = {
        "frames_inserted", DEFECT, { "role", "count" },
        "The {role} video pauses for {count} repeated or inserted frames" },
    [FOVEA_DIAGNOSTIC_ENDS_EARLY] = {
        "ends_early", DEFECT, { "role", "other_role" },
        "The {role} video ends before the {other_role}" },
    [FOVEA_DIAGNOSTIC_PICTURE_LOST] = {
        "picture_lost", DEFECT, { "columns", "rows" },
        "The distorted video has lost {columns} columns and {rows} rows of the reference's picture" },
    [FOVEA_DIAGNOSTIC_PICTURE_SHIFTED] = {
        "picture_shifted", DEFECT, { "x", "y" },
        "The distorted picture is shifted by {x:+d} samples across and {y:+d} down" },
    [FOVEA_DIAGNOSTIC_TAG_LOST] = {
        "tag_lost", DEFECT, { "tag", "value" },
        "The distorted video has lost the {tag} tag, {value}. A player shows it with wrong levels" },
    [FOVEA_DIAGNOSTIC_INTERRUPTED] = {
        "interrupted", DEFECT, { NULL },
        "The run was interrupted" },
    [FOVEA_DIAGNOSTIC_SEGMENTS_MISSING] = {
        "segments_missing", DEFECT, { "count", "name", "time" },
        "{count} segment{count=1| is|s are} missing from {time:.3f} s on: {name}" },
    [FOVEA_DIAGNOSTIC_KEY_FRAMES_MISALIGNED] = {
        "key_frames_misaligned", DEFECT, { "time" },
        "From {time:.3f} s on, the key frames do not line up with those of the other variants" },
    [FOVEA_DIAGNOSTIC_BIT_RATE_EXCEEDED] = {
        "bit_rate_exceeded", DEFECT, { "peak", "declared", "time" },
        "The variant needs {peak:.0f} kbit/s at {time:.3f} s, and the package declares {declared:.0f}" },

    /* Choosing a model, and HDR */
    [FOVEA_DIAGNOSTIC_MODEL_CHOSEN] = {
        "model_chosen", INFO, { "model", "video" },
        "The model {model} is used, since the video is {video}" },
    [FOVEA_DIAGNOSTIC_CONVERTED_TO_ICTCP] = {
        "converted_to_ictcp", INFO, { "width", "height" },
        "For VMAF, both videos are converted to PQ ICtCp at {width}x{height}" },
    [FOVEA_DIAGNOSTIC_PRIMARIES_DIFFER] = {
        "primaries_differ", WARNING, { "primaries", "reference_primaries" },
        "The distorted video is tagged with the primaries {primaries} and the reference "
        "{reference_primaries}. Each is converted by its own tag, so a wrong one lowers the score" },

    /* Learned models */
    [FOVEA_DIAGNOSTIC_NETWORK_RECOGNISED] = {
        "network_recognised", INFO, { "kind", "width", "height", "provider" },
        "The model is taken as {kind}, and runs at {width}x{height} with the execution provider "
        "{provider}" },
    [FOVEA_DIAGNOSTIC_DEPTH_TYPE] = {
        "depth_type", INFO, { "type" },
        "The model gives {type} depth{type=metric|, in metres|, with an unknown scale}"
        "{type=inverse| and offset|}" },
    [FOVEA_DIAGNOSTIC_FOCAL_UNDETERMINED] = {
        "focal_undetermined", DEFECT, { "count", "total" },
        "{count} of {total} frames are too flat to show the focal length, so their depth is not "
        "metric" },
    [FOVEA_DIAGNOSTIC_SPHERES_MISSED] = {
        "spheres_missed", WARNING, { "count", "total" },
        "{count} of {total} frames have no sphere, and are left out of the JSON file" },
};
// clang-format on

const FoveaDiagnosticInfo *fovea_diagnostic_info(FoveaDiagnosticCode code)
{
    return (unsigned)code < (unsigned)COUNT_OF(table) ? &table[code] : NULL;
}

_Static_assert(COUNT_OF(table) <= MAX_DIAGNOSTIC_CODES,
               "every code fits in arrays indexed by code");

int fovea_diagnostic_find(const char *name)
{
    for (int code = 0; code < COUNT_OF(table); code++)
        if (!strcmp(table[code].name, name))
            return code;
    return -1;
}
