/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Defects, warnings and conversions. Each has a stable code, a severity, named values and the
 * frames concerned. doc/reference/diagnostics.md lists the codes.
 *
 * Use a list from one thread at a time. Functions that take no list are thread-safe.
 */
#ifndef FOVEA_DIAGNOSTICS_H
#define FOVEA_DIAGNOSTICS_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* New codes are added at the end. */
typedef enum FoveaDiagnosticCode {
    /* The list itself */
    FOVEA_DIAGNOSTIC_TOO_MANY_CONVERSIONS,

    /* Metrics and models */
    FOVEA_DIAGNOSTIC_MODEL_OPTIONS_UNUSED,
    FOVEA_DIAGNOSTIC_MODEL_OPTION_UNKNOWN,
    FOVEA_DIAGNOSTIC_CAMBI_SPEEDUP_IGNORED,
    FOVEA_DIAGNOSTIC_CAMBI_SOURCE_SIZE_IGNORED,
    FOVEA_DIAGNOSTIC_CAMBI_ENCODE_SIZE_IGNORED,
    FOVEA_DIAGNOSTIC_TOO_SMALL_FOR_SPEED_CHROMA,

    /* The checks of the pictures */
    FOVEA_DIAGNOSTIC_OUT_OF_STEP,
    FOVEA_DIAGNOSTIC_OFFSET_CHANGES,
    FOVEA_DIAGNOSTIC_UNRELATED_PICTURES,
    FOVEA_DIAGNOSTIC_LEVELS_DIFFER,
    FOVEA_DIAGNOSTIC_COLOR_LOST,
    FOVEA_DIAGNOSTIC_FLAT_REFERENCE,
    FOVEA_DIAGNOSTIC_REFERENCE_SOFTER,

    /* Pairing */
    FOVEA_DIAGNOSTIC_FRAMES_BEFORE_START,
    FOVEA_DIAGNOSTIC_FRAMES_IN_GAPS,
    FOVEA_DIAGNOSTIC_FRAMES_PAST_END,
    FOVEA_DIAGNOSTIC_EXTRA_FRAMES,
    FOVEA_DIAGNOSTIC_REST_NOT_READ,
    FOVEA_DIAGNOSTIC_RATES_DIFFER,
    FOVEA_DIAGNOSTIC_STARTS_DIFFER,
    FOVEA_DIAGNOSTIC_ALIGNED,
    FOVEA_DIAGNOSTIC_PAIRS_MISTIMED,
    FOVEA_DIAGNOSTIC_UNMATCHED_IN_SEGMENTS,

    /* Registration */
    FOVEA_DIAGNOSTIC_RATE_CONVERTED,
    FOVEA_DIAGNOSTIC_RETIMED,
    FOVEA_DIAGNOSTIC_TIME_STAMPS_IGNORED,
    FOVEA_DIAGNOSTIC_CROPPED,
    FOVEA_DIAGNOSTIC_CROP_FOUND_LATE,
    FOVEA_DIAGNOSTIC_TAG_INFERRED,
    FOVEA_DIAGNOSTIC_MATRIX_CONTRADICTED,
    FOVEA_DIAGNOSTIC_DEINTERLACED,
    FOVEA_DIAGNOSTIC_NO_MATCH,

    /* Tags */
    FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS,
    FOVEA_DIAGNOSTIC_HDR,
    FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER,
    FOVEA_DIAGNOSTIC_TRANSFERS_INCOMPATIBLE,
    FOVEA_DIAGNOSTIC_RANGE_UNTAGGED,
    FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED,
    FOVEA_DIAGNOSTIC_MATRIX_FROM_OTHER,
    FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE,

    /* Sizes and formats */
    FOVEA_DIAGNOSTIC_SCALED,
    FOVEA_DIAGNOSTIC_SIZE_CHANGES,
    FOVEA_DIAGNOSTIC_SHAPE_DIFFERS,
    FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE,
    FOVEA_DIAGNOSTIC_CONVERTED,
    FOVEA_DIAGNOSTIC_DEPTH_RAISED,
    FOVEA_DIAGNOSTIC_DEPTH_REDUCED,
    FOVEA_DIAGNOSTIC_CHROMA_NOT_COMPARED,
    FOVEA_DIAGNOSTIC_CAMBI_ENCODED_FORMAT,
    FOVEA_DIAGNOSTIC_CONVERTED_UPSTREAM,
    FOVEA_DIAGNOSTIC_AUTO_CONVERTED_UPSTREAM,
    FOVEA_DIAGNOSTIC_MADE_GRAY_UPSTREAM,
    FOVEA_DIAGNOSTIC_MATRIX_CHANGED_UPSTREAM,

    /* Devices */
    FOVEA_DIAGNOSTIC_DOWNLOADED,
    FOVEA_DIAGNOSTIC_DOWNLOADED_TO_CONVERT,
    FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE,
    FOVEA_DIAGNOSTIC_DECODED_ON_HOST,

    /* The run */
    FOVEA_DIAGNOSTIC_RUN_ABANDONED,
    FOVEA_DIAGNOSTIC_ENDED_EARLY,
    FOVEA_DIAGNOSTIC_METADATA_MISSING,
    FOVEA_DIAGNOSTIC_DECODING_ERRORS,
    FOVEA_DIAGNOSTIC_LADDER_SOURCE_DAMAGED,
    FOVEA_DIAGNOSTIC_LADDER_RANGE_LIMITED,
    FOVEA_DIAGNOSTIC_OPTION_IGNORED,
    FOVEA_DIAGNOSTIC_FLAG_UNLIKE_LIBVMAF,
    FOVEA_DIAGNOSTIC_POOL_UNLIKE_LIBVMAF,

    /* Depth maps */
    FOVEA_DIAGNOSTIC_VALUES_OUT_OF_RANGE,
    FOVEA_DIAGNOSTIC_MAP_SCALED,
    FOVEA_DIAGNOSTIC_MAP_CONVERTED,

    /* Stereo */
    FOVEA_DIAGNOSTIC_LAYOUT_DETECTED,
    FOVEA_DIAGNOSTIC_HALF_WIDTH_ASSUMED,
    FOVEA_DIAGNOSTIC_CALIBRATION_RESIZED,
    FOVEA_DIAGNOSTIC_KITTI_CAMERAS,
    FOVEA_DIAGNOSTIC_KITTI_COLOR_ASSUMED,
    FOVEA_DIAGNOSTIC_VIEWS_SWAPPED,
    FOVEA_DIAGNOSTIC_VERTICAL_OFFSET,
    FOVEA_DIAGNOSTIC_VERTICAL_ERROR,
    FOVEA_DIAGNOSTIC_SEARCH_TOO_NARROW,
    FOVEA_DIAGNOSTIC_FEW_MATCHES,
    FOVEA_DIAGNOSTIC_NO_MATCHES,

    /* Multi-view depth */
    FOVEA_DIAGNOSTIC_FRAMES_UNNAMED,
    FOVEA_DIAGNOSTIC_PHOTOGRAPHS_ROTATED,
    FOVEA_DIAGNOSTIC_VIEW_UNKNOWN,
    FOVEA_DIAGNOSTIC_VIEW_UNSOLVABLE,

    /* LiDAR calibration */
    FOVEA_DIAGNOSTIC_KITTI_CAMERA,
    FOVEA_DIAGNOSTIC_CALIBRATION_SIZE_UNKNOWN,
    FOVEA_DIAGNOSTIC_POSE_INVERTED,
    FOVEA_DIAGNOSTIC_RIG_DRIFTED,
    FOVEA_DIAGNOSTIC_FRAMES_UNMEASURED,
    FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO,

    /* Broken encodes and packages */
    FOVEA_DIAGNOSTIC_BLANK_FRAMES,
    FOVEA_DIAGNOSTIC_BLANK_REFERENCE,
    FOVEA_DIAGNOSTIC_FROZEN_FRAMES,
    FOVEA_DIAGNOSTIC_CHROMA_SWAPPED,
    FOVEA_DIAGNOSTIC_COLORS_DIFFER,
    FOVEA_DIAGNOSTIC_INPUTS_SWAPPED,
    FOVEA_DIAGNOSTIC_FRAMES_LOST,
    FOVEA_DIAGNOSTIC_FRAMES_INSERTED,
    FOVEA_DIAGNOSTIC_ENDS_EARLY,
    FOVEA_DIAGNOSTIC_PICTURE_LOST,
    FOVEA_DIAGNOSTIC_PICTURE_SHIFTED,
    FOVEA_DIAGNOSTIC_TAG_LOST,
    FOVEA_DIAGNOSTIC_INTERRUPTED,
    FOVEA_DIAGNOSTIC_SEGMENTS_MISSING,
    FOVEA_DIAGNOSTIC_KEY_FRAMES_MISALIGNED,
    FOVEA_DIAGNOSTIC_BIT_RATE_EXCEEDED,

    /* Choosing a model, and HDR */
    FOVEA_DIAGNOSTIC_MODEL_CHOSEN,
    FOVEA_DIAGNOSTIC_CONVERTED_TO_ICTCP,
    FOVEA_DIAGNOSTIC_PRIMARIES_DIFFER,

    /* Learned models */
    FOVEA_DIAGNOSTIC_NETWORK_RECOGNISED,
    FOVEA_DIAGNOSTIC_DEPTH_TYPE,
    FOVEA_DIAGNOSTIC_FOCAL_UNDETERMINED,
    FOVEA_DIAGNOSTIC_SPHERES_MISSED,
} FoveaDiagnosticCode;

typedef enum FoveaSeverity {
    FOVEA_SEVERITY_INFO,    /* a conversion: something was done to an input, or assumed about it */
    FOVEA_SEVERITY_WARNING, /* the result may mislead */
    /* A viewer would see it and the score does not show it, or the score means nothing. It fails
     * any gate. */
    FOVEA_SEVERITY_DEFECT,
} FoveaSeverity;

#define FOVEA_MAX_DIAGNOSTIC_VALUES 8

/*
 * What all diagnostics with one code share. It can grow at its end.
 *
 * A template is text with these placeholders:
 *   {name}            the value
 *   {name:.2f}        a number, as by printf: an optional + and precision, then d, f or g
 *   {name=text|A|B}   A if {name} would give that text, and otherwise B
 */
typedef struct FoveaDiagnosticInfo {
    const char *name; /* stable, in snake_case */
    FoveaSeverity severity;
    /*
     * The values' names, in their order and ending with NULL. "frame" is always the number of a
     * reference frame, and "count" always a number of occurrences.
     */
    const char *values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1];
    const char *message; /* a template; it states the fact, and its wording can change */
} FoveaDiagnosticInfo;

/* Static data, or NULL past the last code. */
FOVEA_API const FoveaDiagnosticInfo *fovea_diagnostic_info(FoveaDiagnosticCode code);

/* The code with this name, or -1. */
FOVEA_API int fovea_diagnostic_find(const char *name);

/* Numbers of reference frames, both inclusive. Frames between them need not all be concerned. */
typedef struct FoveaFrameRange {
    int64_t first, last; /* negative for the whole video */
} FoveaFrameRange;

typedef enum FoveaValueType {
    FOVEA_VALUE_NONE, /* ends a list of values */
    FOVEA_VALUE_INTEGER,
    FOVEA_VALUE_DOUBLE,
    FOVEA_VALUE_TEXT,
} FoveaValueType;

/* Only the member that `type` names is read. */
typedef struct FoveaValue {
    FoveaValueType type;
    int64_t integer;
    double number;
    const char *text; /* not NULL */
} FoveaValue;

#define FOVEA_ALL_RENDITIONS (-1)

typedef struct FoveaDiagnostic {
    FoveaDiagnosticCode code;
    int rendition; /* or FOVEA_ALL_RENDITIONS */
    FoveaFrameRange frames;
    const FoveaValue *values; /* one for each name in its info, then one of FOVEA_VALUE_NONE */
} FoveaDiagnostic;

/*
 * Writes the message and then `advice`, a template that starts with its own punctuation, or NULL.
 * The text is cut to fit `size` bytes, which must be at least 1. Numbers do not depend on the
 * locale, and control characters in values become '?'.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_INVALID for an unknown code, a wrong number
 * of values or a malformed placeholder. `text` is always terminated. No message is logged.
 */
FOVEA_API int fovea_diagnostic_text(const FoveaDiagnostic *diagnostic, const char *advice,
                                    char *text, size_t size);

/* ---- Lists ---- */

typedef struct FoveaDiagnostics FoveaDiagnostics;

/*
 * The limit for each rendition. A stream that keeps changing size could otherwise add them without
 * end.
 */
#define FOVEA_MAX_CONVERSIONS 100

typedef struct FoveaDiagnosticsParams {
    size_t struct_size;
    /* Optional. Called from fovea_diagnostics_add() for each diagnostic that is new to the list. */
    void (*added)(void *opaque, const FoveaDiagnostic *diagnostic);
    void *added_opaque;
    FoveaLogCallback log; /* optional; gets the list's first error */
    void *log_opaque;
} FoveaDiagnosticsParams;

#define FOVEA_DIAGNOSTICS_PARAMS_INIT .struct_size = sizeof(FoveaDiagnosticsParams)

/*
 * Makes an empty list, which the caller closes. `params` may be NULL. Returns FOVEA_OK,
 * FOVEA_ERROR_INVALID or FOVEA_ERROR_MEMORY; after an error *list is NULL.
 */
FOVEA_API int fovea_diagnostics_open(FoveaDiagnostics **list, const FoveaDiagnosticsParams *params);

/*
 * Copies a diagnostic and its values into the list. If that has one with the same code, rendition
 * and values, only its frames are extended, which allocates and formats nothing. Conversions beyond
 * FOVEA_MAX_CONVERSIONS are replaced by one FOVEA_DIAGNOSTIC_TOO_MANY_CONVERSIONS.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for an unknown code, a wrong number of values or frames in
 * the wrong order; or FOVEA_ERROR_MEMORY, also if `list` is NULL because it could not be opened.
 */
FOVEA_API int fovea_diagnostics_add(FoveaDiagnostics *list, const FoveaDiagnostic *diagnostic);

/* The first error of any addition, or FOVEA_OK. So one check can follow many additions. */
FOVEA_API int fovea_diagnostics_status(const FoveaDiagnostics *list);

/*
 * The diagnostic after `previous`, in the order of addition: the first for NULL, and NULL after the
 * last or if `list` is NULL. It belongs to the list, and is valid until that is closed.
 */
FOVEA_API const FoveaDiagnostic *fovea_diagnostics_next(const FoveaDiagnostics *list,
                                                        const FoveaDiagnostic *previous);

/* Frees the list, which may be NULL, and clears the pointer. */
FOVEA_API void fovea_diagnostics_close(FoveaDiagnostics **list);

/* Counts a frame, and extends the range of those counted. Frames must come in order. */
static inline void fovea_count_frame(int64_t *count, FoveaFrameRange *frames, int64_t frame)
{
    if (!(*count)++)
        frames->first = frame;
    frames->last = frame;
}

#ifdef __cplusplus
}
#else

/* ---- Shorthand for C11 ---- */

#define FOVEA_FRAMES(first, last) ((FoveaFrameRange){ first, last })
#define FOVEA_WHOLE_VIDEO         FOVEA_FRAMES(-1, -1)

/*
 * FOVEA_DIAGNOSTIC(code, rendition, frames, values...) points to a diagnostic that lasts until the
 * end of the enclosing block. Each value is an integer, a floating-point number or a string.
 */
#define FOVEA_DIAGNOSTIC(...)                                                                      \
    FOVEA_DIAGNOSTIC_(__VA_ARGS__, FOVEA_END_, FOVEA_END_, FOVEA_END_, FOVEA_END_, FOVEA_END_,     \
                      FOVEA_END_, FOVEA_END_, FOVEA_END_, FOVEA_END_, FOVEA_END_)

/* FOVEA_DIAGNOSE(list, code, rendition, frames, values...) adds one to a list. */
#define FOVEA_DIAGNOSE(list, ...) fovea_diagnostics_add(list, FOVEA_DIAGNOSTIC(__VA_ARGS__))

static inline FoveaValue fovea_integer_value(int64_t integer)
{
    return (FoveaValue){ .type = FOVEA_VALUE_INTEGER, .integer = integer };
}

static inline FoveaValue fovea_double_value(double number)
{
    return (FoveaValue){ .type = FOVEA_VALUE_DOUBLE, .number = number };
}

/* NULL gives "unknown". */
static inline FoveaValue fovea_text_value(const char *text)
{
    return (FoveaValue){ .type = FOVEA_VALUE_TEXT, .text = text ? text : "unknown" };
}

static inline FoveaValue fovea_no_value(const FoveaValue *end)
{
    (void)end;
    return (FoveaValue){ .type = FOVEA_VALUE_NONE };
}

// clang-format off
#define FOVEA_END_ ((const FoveaValue *)0)
#define FOVEA_VALUE_(x) _Generic((x),                          \
    float: fovea_double_value, double: fovea_double_value,     \
    char *: fovea_text_value, const char *: fovea_text_value,  \
    const FoveaValue *: fovea_no_value, default: fovea_integer_value)(x)
#define FOVEA_DIAGNOSTIC_(code, rendition, frames, a, b, c, d, e, f, g, h, end, ...) \
    (&(FoveaDiagnostic){ code, rendition, frames, (FoveaValue[]){                    \
        FOVEA_VALUE_(a), FOVEA_VALUE_(b), FOVEA_VALUE_(c), FOVEA_VALUE_(d),          \
        FOVEA_VALUE_(e), FOVEA_VALUE_(f), FOVEA_VALUE_(g), FOVEA_VALUE_(h), FOVEA_VALUE_(end) } })
// clang-format on

#endif

#endif
