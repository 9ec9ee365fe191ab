/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds out whether the distorted video was deinterlaced, and how. First it looks for combing in
 * the reference. If there is some, it runs each deinterlacer over a few reference frames, and keeps
 * the one whose output is closest to the distorted frames.
 */
#include <math.h>

#include "sync/context.h"

enum {
    COMB_FRAMES = 3, /* consecutive; five always include a combed frame of a telecine */
    COMB_COLUMNS = 96,
    TRIAL_FRAMES = 4, /* distorted frames: one telecine cycle */
    TRIAL_REFERENCES = 8,
    TRIAL_COLUMNS = 256,
};

/* Ratios of two errors. */
#define CLEAR_MOTION    1.15
#define CLEARLY_BETTER  0.85
#define SLIGHTLY_BETTER 0.98
#define SMOOTHER        0.92 /* a deinterlacer that blurs fits any lossy encode a little better */

/* ---- Whether the reference is interlaced ---- */

typedef enum Scan {
    SCAN_UNKNOWN,
    SCAN_PROGRESSIVE,
    SCAN_INTERLACED,
} Scan;

/* Returns how much one picture's odd rows differ from what another's even rows predict. */
static double field_difference(const Thumbnail *even, const Thumbnail *odd)
{
    const int width = even->width;
    double sum = 0;

    for (int y = 1; y + 1 < even->height; y += 2) {
        float row_sum = 0;

        for (int x = y * width; x < (y + 1) * width; x++)
            row_sum +=
                fabsf(even->values[x - width] + even->values[x + width] - 2 * odd->values[x]);
        sum += row_sum;
    }
    return sum / (even->height * width) + 0.05;
}

/*
 * A progressive frame's fields fit each other better than they fit the next frame's. Interlaced
 * fields are evenly spaced in time, so one of the next frame's fits as well.
 */
static Scan scan_of(const Thumbnail *a, const Thumbnail *b, int *bottom_field_first)
{
    const double within = MAX(field_difference(a, a), field_difference(b, b));
    const double first = field_difference(a, b), second = field_difference(b, a);

    *bottom_field_first = first < second;
    if (MAX(first, second) < CLEAR_MOTION * MIN(within, MIN(first, second)))
        return MIN(first, second) > within * (1 + CLEAR_MOTION) / 2 ? SCAN_PROGRESSIVE
                                                                    : SCAN_UNKNOWN;
    return MIN(first, second) > CLEAR_MOTION * within ? SCAN_PROGRESSIVE : SCAN_INTERLACED;
}

static int find_scan(FoveaPairing *p, int64_t first, int64_t end, Scan *scan,
                     int *bottom_field_first)
{
    *scan = SCAN_UNKNOWN;
    for (int64_t number = first; number < end && *scan != SCAN_INTERLACED; number++) {
        Thumbnail *now = &p->scratch[number & 1], *before = &p->scratch[~number & 1];
        FoveaPicture picture;
        int status = fovea_load_picture(
            p, FOVEA_REFERENCE, frame_of(p, FOVEA_REFERENCE, number)->given.frame, &picture);

        if (status < 0)
            return status;
        /* The middle of the picture is enough. Rows are not scaled, to keep the fields apart. */
        const int top = picture.height / 8 & ~1,
                  rows = MIN(picture.height - 2 * top, THUMBNAIL_MAX_SIDE);
        const ThumbnailSpec spec = { { 0, top, picture.width, rows }, COMB_COLUMNS, rows, 0 };

        if ((status = fovea_thumbnail_luma(&p->thumbnailer, now, &picture, &spec)) < 0)
            return status;
        if (number > first && now->height == before->height)
            *scan = MAX(*scan, scan_of(before, now, bottom_field_first));
    }
    return FOVEA_OK;
}

/* ---- Trying deinterlacers ---- */

typedef struct Trial {
    FoveaPairing *pairing;
    void *references[TRIAL_REFERENCES], *frames[TRIAL_FRAMES];
    int reference_count, frame_count;
    Thumbnail thumbnails[TRIAL_FRAMES];
} Trial;

typedef struct TrialResult {
    FoveaFields fields;
    double error; /* the geometric mean over the distorted frames */
    int uses_second_fields;
} TrialResult;

static int shrink(const Trial *t, Thumbnail *thumbnail, FoveaSide side, void *frame,
                  const FoveaRect *areas)
{
    const ThumbnailSpec spec = { area_of(areas[side]), MIN(areas[0].width, TRIAL_COLUMNS),
                                 MIN(areas[0].height, areas[1].height), 0 };
    FoveaPicture picture;
    const int status = fovea_load_picture(t->pairing, side, frame, &picture);

    if (status < 0)
        return status;
    return fovea_thumbnail_luma(&t->pairing->thumbnailer, thumbnail, &picture, &spec);
}

/* Finds each distorted frame's lowest error among the even outputs and among the odd ones. */
static int compare_outputs(Trial *t, void *const *outputs, int count, const FoveaRect *areas,
                           double errors[][2], int *best_output)
{
    Thumbnail *output = t->pairing->scratch;
    double min_error = INFINITY;
    int status = FOVEA_OK;

    for (int i = 0; i < t->frame_count; i++) {
        errors[i][0] = errors[i][1] = INFINITY;
        status = shrink(t, &t->thumbnails[i], FOVEA_DISTORTED, t->frames[i], areas);
        if (status < 0)
            return status;
    }
    for (int n = 0; n < count; n++) {
        if ((status = shrink(t, output, FOVEA_REFERENCE, outputs[n], areas)) < 0)
            return status;
        for (int i = 0; i < t->frame_count; i++) {
            const double error = fovea_thumbnail_fit(output, &t->thumbnails[i]).error + 0.01;

            errors[i][n & 1] = MIN(errors[i][n & 1], error);
            if (i == t->frame_count / 2 && error < min_error) {
                min_error = error;
                *best_output = n;
            }
        }
    }
    return FOVEA_OK;
}

/*
 * Scores a deinterlacer's output. The geometry is refined first: it was fitted to interlaced
 * frames, where motion between the fields looks like a shift.
 */
static int score_outputs(Trial *t, void *const *outputs, int count, TrialResult *result)
{
    FoveaPairing *p = t->pairing;
    Geometry geometry = { { p->registration.areas[0], p->registration.areas[1] }, 1, 0 };
    PicturePair pair = { &p->thumbnailer, p->scratch, .sample_aspect_ratios = { 1, 1 } };
    double errors[TRIAL_FRAMES][2] = { 0 }, sum = 0;
    int best = 0, status = compare_outputs(t, outputs, count, geometry.areas, errors, &best);

    if (status < 0 ||
        (status = fovea_load_picture(p, FOVEA_DISTORTED, t->frames[t->frame_count / 2],
                                     &pair.pictures[FOVEA_DISTORTED])) < 0 ||
        (status = fovea_load_picture(p, FOVEA_REFERENCE, outputs[best],
                                     &pair.pictures[FOVEA_REFERENCE])) < 0 ||
        (status = fovea_geometry_refine(&pair, &geometry)) < 0)
        return status;
    if (!same_areas(geometry.areas, p->registration.areas) &&
        (status = compare_outputs(t, outputs, count, geometry.areas, errors, &best)) < 0)
        return status;
    for (int i = 0; i < t->frame_count; i++) {
        sum += log(MIN(errors[i][0], errors[i][1]));
        result->uses_second_fields |= errors[i][1] < CLEARLY_BETTER * errors[i][0];
    }
    result->error = exp(sum / t->frame_count);
    return FOVEA_OK;
}

/* Replaces `best` if this deinterlacer leaves less than `factor` times its error. */
static int try_deinterlacer(Trial *t, FoveaDeinterlacer deinterlacer, int bottom_field_first,
                            double factor, TrialResult *best)
{
    const FoveaPairingParams *params = &t->pairing->params;
    TrialResult result = { { deinterlacer, bottom_field_first,
                             deinterlacer != FOVEA_DEINTERLACER_FIELDMATCH, 0 },
                           INFINITY,
                           0 };
    void *outputs[2 * TRIAL_REFERENCES];
    const int count = params->deinterlace(params->opaque, &result.fields, t->references,
                                          t->reference_count, outputs);
    const int status = count > 0 ? score_outputs(t, outputs, count, &result) : count;

    for (int i = 0; i < count; i++)
        release_frame(t->pairing, &outputs[i]);
    if (result.error < factor * best->error)
        *best = result;
    return status;
}

static double rate_ratio(const FoveaPairing *p)
{
    return fovea_frame_rate(p, FOVEA_DISTORTED) / fovea_frame_rate(p, FOVEA_REFERENCE);
}

static int has_film_rate(const FoveaPairing *p)
{
    return fabs(rate_ratio(p) - 0.8) < 0.01;
}

/* Tries the deinterlacers and field orders. A rate ratio of 4:5 favours inverse telecine. */
static int run_trial(Trial *t, int bottom_field_first, TrialResult *best)
{
    const int is_film = has_film_rate(t->pairing);
    const double enough = is_film ? SLIGHTLY_BETTER : CLEARLY_BETTER;
    TrialResult unfiltered = { .error = INFINITY };
    int status = score_outputs(t, t->references, t->reference_count, &unfiltered);

    *best = unfiltered;
    if (status < 0 ||
        (status = try_deinterlacer(t, FOVEA_DEINTERLACER_FIELDMATCH, bottom_field_first, enough,
                                   best)) < 0 ||
        (status = try_deinterlacer(t, FOVEA_DEINTERLACER_BWDIF, bottom_field_first,
                                   is_film ? CLEARLY_BETTER : 1, best)) < 0)
        return status;
    for (FoveaDeinterlacer d = FOVEA_DEINTERLACER_YADIF;
         best->fields.doubles_rate && d < FOVEA_DEINTERLACER_FIELDMATCH && status >= 0; d++)
        status = try_deinterlacer(t, d, bottom_field_first,
                                  d == FOVEA_DEINTERLACER_YADIF ? SLIGHTLY_BETTER : SMOOTHER, best);
    if (status >= 0 && best->fields.deinterlacer)
        status = try_deinterlacer(t, best->fields.deinterlacer, !bottom_field_first,
                                  SLIGHTLY_BETTER, best);
    if (best->error > enough * unfiltered.error)
        *best = unfiltered;
    return status;
}

static int collect(const FoveaPairing *p, FoveaSide side, int64_t first, int64_t end, void **frames)
{
    first = MAX(first, 0);
    for (int64_t number = first; number < end; number++)
        frames[number - first] = frame_of(p, side, number)->given.frame;
    return (int)(end - first);
}

int fovea_find_deinterlacer(FoveaPairing *p, const int64_t *numbers, const int64_t *ends)
{
    const FoveaPairingFrame *reference =
        &frame_of(p, FOVEA_REFERENCE, numbers[FOVEA_REFERENCE])->given;
    const int64_t end = MIN(numbers[FOVEA_REFERENCE] + TRIAL_REFERENCES / 2, ends[FOVEA_REFERENCE]);
    const int64_t frames_end =
        MIN(numbers[FOVEA_DISTORTED] + TRIAL_FRAMES / 2, ends[FOVEA_DISTORTED]);
    const int scanned = reference->is_interlaced || has_film_rate(p) || rate_ratio(p) > 1.9
                            ? TRIAL_REFERENCES
                            : COMB_FRAMES - 1;
    FoveaFields *fields = &p->registration.fields;
    Trial t = { .pairing = p };
    TrialResult best;
    Scan scan = SCAN_UNKNOWN;
    int bottom_field_first = 0;
    int status = find_scan(p, MAX(end - scanned, 0), end, &scan, &bottom_field_first);

    p->registration.knows_fields = scan != SCAN_UNKNOWN;
    if (status < 0 || scan != SCAN_INTERLACED)
        return status;
    t.reference_count = collect(p, FOVEA_REFERENCE, end - TRIAL_REFERENCES, end, t.references);
    t.frame_count = collect(p, FOVEA_DISTORTED, frames_end - TRIAL_FRAMES, frames_end, t.frames);
    status = run_trial(
        &t, reference->is_interlaced ? reference->bottom_field_first : bottom_field_first, &best);
    for (int i = 0; i < TRIAL_FRAMES; i++)
        fovea_thumbnail_free(&t.thumbnails[i]);
    *fields = best.fields;
    fields->doubles_rate &= best.uses_second_fields || rate_ratio(p) > 1.1;
    fields->decimates =
        fields->deinterlacer == FOVEA_DEINTERLACER_FIELDMATCH && rate_ratio(p) < 0.9;
    return status;
}

FoveaFields fovea_guess_deinterlacer(const FoveaPairing *p)
{
    const int is_film = has_film_rate(p);

    return (FoveaFields){ is_film ? FOVEA_DEINTERLACER_FIELDMATCH : FOVEA_DEINTERLACER_BWDIF,
                          frame_of(p, FOVEA_REFERENCE, 0)->given.bottom_field_first,
                          rate_ratio(p) > 1.1, is_film };
}
