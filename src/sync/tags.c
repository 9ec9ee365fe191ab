/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Infers a missing range, matrix or HDR transfer tag from the pictures. It converts small
 * thumbnails of a pair to one colour space under each possible range and matrix, and takes the
 * combination with the least error if that is clearly better than the current one.
 */
#include <math.h>

#include "sync/context.h"

/* ITU-T H.273 */
enum {
    MATRIX_BT709 = 1,
    MATRIX_BT601 = 5,
    MATRIX_SMPTE170M = 6,
    MATRIX_BT2020 = 9,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

enum {
    COLUMNS = 32,
    ROWS = 18,
    CELLS = COLUMNS * ROWS,
    MATRICES = 3,
};

/* In squared 8-bit steps. */
#define CLEAR_DIFFERENCE 0.25
#define ROUNDING_ERROR   0.7

/* In 8-bit steps: libswscale's fast conversions shift levels by up to this much. */
#define ROUNDING_BIAS 1.5

static const struct {
    int code;
    float red, blue;
} matrices[MATRICES] = { { MATRIX_BT601, 0.299F, 0.114F },
                         { MATRIX_BT709, 0.2126F, 0.0722F },
                         { MATRIX_BT2020, 0.2627F, 0.0593F } };

/* An interpretation of one side's samples. `matrix` is an index into `matrices`. */
typedef struct Encoding {
    int matrix, is_full;
} Encoding;

typedef struct Samples {
    const Thumbnail *planes[SIDES];
    int is_rgb[SIDES];
    float values[SIDES][PLANES][CELLS]; /* the output of convert_side() */
} Samples;

/* Returns the code's index in `matrices`, or -1. */
static int find_matrix(int code)
{
    for (int i = 0; i < MATRICES; i++)
        if (matrices[i].code == (code == MATRIX_SMPTE170M ? MATRIX_BT601 : code))
            return i;
    return -1;
}

const char *fovea_matrix_name(int matrix)
{
    return matrix == MATRIX_BT709 ? "BT.709" : (matrix == MATRIX_BT2020 ? "BT.2020" : "BT.601");
}

const char *fovea_transfer_name(int transfer)
{
    return transfer == TRANSFER_PQ ? "PQ" : "HLG";
}

/* Converts a side to limited-range BT.709. */
static void convert_side(Samples *s, FoveaSide side, Encoding encoding)
{
    const Thumbnail *planes = s->planes[side];
    const float kr = matrices[encoding.matrix].red, kb = matrices[encoding.matrix].blue;
    const float to_r = matrices[1].red, to_b = matrices[1].blue;

    for (int i = 0; i < CELLS; i++) {
        float r = planes[0].values[i] / 255, g = planes[1].values[i] / 255,
              b = planes[2].values[i] / 255;

        if (!s->is_rgb[side]) {
            const float y = encoding.is_full ? r : (planes[0].values[i] - 16) / 219;
            const float chroma_range = encoding.is_full ? 255 : 224;

            r = y + 2 * (1 - kr) * (planes[2].values[i] - 128) / chroma_range;
            b = y + 2 * (1 - kb) * (planes[1].values[i] - 128) / chroma_range;
            g = (y - kr * r - kb * b) / (1 - kr - kb);
        }
        const float y = to_r * r + (1 - to_r - to_b) * g + to_b * b;

        s->values[side][0][i] = 219 * y;
        s->values[side][1][i] = 112 * (b - y) / (1 - to_b);
        s->values[side][2][i] = 112 * (r - y) / (1 - to_r);
    }
}

typedef struct Mismatch {
    double error, luma_error;
    double fitted_error; /* if each plane could have any contrast and brightness */
    LinearFit fit;       /* of the luma alone */
} Mismatch;

static Mismatch measure_mismatch(Samples *s, const Encoding *encodings)
{
    Mismatch mismatch = { .error = 0 };

    for (int side = 0; side < SIDES; side++)
        convert_side(s, side, encodings[side]);
    for (int plane = 0; plane < PLANES; plane++) {
        const LinearFit fit = fovea_thumbnail_fit(
            &(Thumbnail){ COLUMNS, ROWS, s->values[FOVEA_REFERENCE][plane], 0 },
            &(Thumbnail){ COLUMNS, ROWS, s->values[FOVEA_DISTORTED][plane], 0 });
        float sum = 0, squares = 0;

        for (int i = 0; i < CELLS; i++) {
            const float difference = s->values[0][plane][i] - s->values[1][plane][i];

            sum += difference;
            squares += difference * difference;
        }
        const double bias = fabsf(sum) / CELLS, excess = MAX(bias - ROUNDING_BIAS, 0);

        mismatch.error +=
            (MAX(squares / CELLS - bias * bias, 0) + excess * excess) * (plane ? 0.25 : 1);
        mismatch.fitted_error += fit.error * (plane ? 0.25 : 1);
        if (!plane) {
            mismatch.luma_error = mismatch.error;
            mismatch.fit = fit;
        }
    }
    return mismatch;
}

/*
 * Returns whether `a` has far less error than `b`, and no more than coding or colour grading
 * explains.
 */
static int is_clearly_better(const Mismatch *a, const Mismatch *b)
{
    return a->error < 0.5 * b->error && b->error - a->error > CLEAR_DIFFERENCE &&
           a->error < 1.5 * b->fitted_error + CLEAR_DIFFERENCE &&
           a->luma_error < 2 * a->fit.error + ROUNDING_ERROR &&
           a->fit.error < 0.05 * a->fit.variance + ROUNDING_ERROR;
}

/*
 * An untagged side uses what was inferred earlier, or else the other side's tag. But the reference
 * never inherits full range, since encoders tag full range and seldom tag limited range.
 */
static void current_encodings(const FoveaPairing *p, const FoveaTags *tags, const int *is_rgb,
                              Encoding *encodings)
{
    const FoveaTags *inferred = p->registration.tags;
    int codes[SIDES];
    FoveaColorRange ranges[SIDES];

    for (int side = 0; side < SIDES; side++) {
        codes[side] =
            is_rgb[side] ? 0 : (tags[side].matrix ? tags[side].matrix : inferred[side].matrix);
        ranges[side] =
            is_rgb[side] ? 0 : (tags[side].range ? tags[side].range : inferred[side].range);
    }
    for (int side = 0; side < SIDES; side++) {
        const int code = codes[side] ? codes[side] : codes[!side];

        encodings[side].matrix = code ? find_matrix(code) : 0;
        encodings[side].is_full =
            (ranges[side] || side == FOVEA_REFERENCE ? ranges[side] : ranges[!side]) ==
            FOVEA_RANGE_FULL;
    }
}

/* Tries every value of the untagged properties. A change from the current value has a penalty. */
static Mismatch find_best(Samples *s, const FoveaTags *tags, const Encoding *current,
                          Encoding *best)
{
    enum {
        CHOICES = 2 * MATRICES
    };
    Mismatch best_mismatch = { .error = INFINITY };
    double min_cost = INFINITY;

    for (int choice = 0; choice < CHOICES * CHOICES; choice++) {
        const Encoding encodings[SIDES] = { { choice % CHOICES / 2, choice % 2 },
                                            { choice / CHOICES / 2, choice / CHOICES % 2 } };
        double factor = 1;

        for (int side = 0; side < SIDES; side++) {
            if (encodings[side].matrix != current[side].matrix)
                factor *= tags[side].matrix || s->is_rgb[side] ? INFINITY
                                                               : 1.2 + 0.1 * encodings[side].matrix;
            if (encodings[side].is_full != current[side].is_full)
                factor *= tags[side].range || s->is_rgb[side] ? INFINITY : 1.4;
        }
        if (isinf(factor))
            continue;
        const Mismatch mismatch = measure_mismatch(s, encodings);

        if ((mismatch.error + 0.02) * factor < min_cost) {
            min_cost = (mismatch.error + 0.02) * factor;
            best_mismatch = mismatch;
            best[0] = encodings[0];
            best[1] = encodings[1];
        }
    }
    return best_mismatch;
}

static void store_inferred_tags(FoveaPairing *p, const Samples *s, const FoveaTags *tags,
                                const Encoding *current, const Encoding *best)
{
    const int changes_matrix =
        best[0].matrix != current[0].matrix || best[1].matrix != current[1].matrix;
    const int changes_range =
        best[0].is_full != current[0].is_full || best[1].is_full != current[1].is_full;

    for (int side = 0; side < SIDES; side++) {
        FoveaTags *inferred = &p->registration.tags[side];

        if (changes_matrix && !tags[side].matrix && !s->is_rgb[side])
            inferred->matrix = matrices[best[side].matrix].code;
        if (changes_range && !tags[side].range && !s->is_rgb[side])
            inferred->range = best[side].is_full ? FOVEA_RANGE_FULL : FOVEA_RANGE_LIMITED;
    }
}

/* Returns the matrix that the distorted pictures use if it differs from their tag, or 0. */
static int contradicting_matrix(Samples *s, const Encoding *current, const Mismatch *mismatch)
{
    Mismatch best = *mismatch;
    int code = 0;

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        const Encoding encodings[SIDES] = { { matrix, current[FOVEA_DISTORTED].is_full },
                                            current[FOVEA_REFERENCE] };
        const Mismatch other = measure_mismatch(s, encodings);

        if (other.error < best.error && other.error < 0.25 * mismatch->error &&
            is_clearly_better(&other, mismatch)) {
            best = other;
            code = matrices[matrix].code;
        }
    }
    return code;
}

/*
 * Equal code values mean that only the tag was lost; a tone map changes them. Black stays black,
 * so the first pictures with detail must confirm that.
 */
static void infer_transfer(FoveaPairing *p, const FoveaTags *tags, const Mismatch *mismatch)
{
    const int is_same = mismatch->luma_error < 2 + 0.02 * mismatch->fit.variance;
    const int is_detailed = mismatch->fit.variance > DETAILED_VARIANCE;
    const int is_related = is_detailed && (mismatch->fit.error < 0.2 * mismatch->fit.variance ||
                                           !p->progress.is_transfer_confirmed);

    p->progress.is_transfer_confirmed |= is_same && is_detailed;
    for (int side = 0; side < SIDES; side++) {
        const int other = tags[!side].transfer;

        if (!tags[side].transfer && (other == TRANSFER_PQ || other == TRANSFER_HLG) &&
            (is_same || is_related))
            p->registration.tags[side].transfer = is_same ? other : 0;
    }
}

int fovea_infer_tags(FoveaPairing *p, const int64_t *numbers)
{
    Samples s;
    FoveaTags tags[SIDES];
    Encoding current[SIDES], best[SIDES];
    PicturePair pair;
    int status = fovea_load_pair(p, numbers, &pair);

    if (status < 0)
        return status;
    for (int side = 0; side < SIDES; side++) {
        const FoveaPicture *picture = &pair.pictures[side];
        const ThumbnailSpec spec = { fovea_common_area(p, side, picture), COLUMNS, ROWS, 1 };

        if (picture->layout == FOVEA_LAYOUT_GRAY)
            return FOVEA_OK;
        tags[side] = frame_of(p, side, numbers[side])->given.tags;
        s.planes[side] = &p->scratch[side * PLANES];
        s.is_rgb[side] = picture->layout == FOVEA_LAYOUT_RGB;
        status = fovea_thumbnail_planes(&p->thumbnailer, &p->scratch[side * PLANES], PLANES,
                                        picture, &spec);
        if (status < 0)
            return status;
    }
    current_encodings(p, tags, s.is_rgb, current);
    if (current[0].matrix < 0 || current[1].matrix < 0)
        return FOVEA_OK;
    Mismatch mismatch = measure_mismatch(&s, current);

    p->progress.contradicted_matrix = 0;
    if (mismatch.error > CLEAR_DIFFERENCE) {
        const Mismatch other = find_best(&s, tags, current, best);

        if (is_clearly_better(&other, &mismatch)) {
            store_inferred_tags(p, &s, tags, current, best);
            mismatch = other;
        } else if (tags[FOVEA_DISTORTED].matrix && !s.is_rgb[FOVEA_DISTORTED]) {
            p->progress.contradicted_matrix = contradicting_matrix(&s, current, &mismatch);
        }
    }
    if (!tags[FOVEA_DISTORTED].range && !s.is_rgb[FOVEA_DISTORTED] &&
        current[FOVEA_DISTORTED].is_full && !p->registration.tags[FOVEA_DISTORTED].range &&
        mismatch.luma_error < 2 * mismatch.fit.error + ROUNDING_ERROR)
        p->registration.tags[FOVEA_DISTORTED].range = FOVEA_RANGE_FULL;
    infer_transfer(p, tags, &mismatch);
    return FOVEA_OK;
}
