/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Exports and imports a context's scores at full precision, so that segments of a video can be
 * scored separately and merged. A row holds the scores of one frame of one rendition.
 *
 * Score each segment with `start_frame` and `end_frame`. Then open one more context with the same
 * picture format, metrics, models and metric options, and add the segments in order:
 *
 *     FoveaRow row = { 0 };
 *
 *     while (fovea_quality_next_row(segment, 0, &row) == FOVEA_OK)
 *         fovea_quality_add_row(merged, 0, row.frame, row.time, row.values);
 *     fovea_quality_add_totals(merged, 0, fovea_quality_totals(segment, 0));
 *
 * The merged context gives the pools, aggregates and verdict of a single pass. Defects and counts
 * of unmatched frames are not in the rows: carry them over with fovea_quality_add_defect() and
 * fovea_quality_count_unmatched().
 *
 * Thread safety: as in quality.h, use each context from one thread at a time.
 */
#ifndef FOVEA_ROWS_H
#define FOVEA_ROWS_H

#include <stdint.h>

#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A row, and the state of the iteration that returned it. Zero it to start at the first row. */
typedef struct FoveaRow {
    int64_t frame;
    double time; /* in seconds */
    /* One for each of the info's series. Owned by the context, and valid until it is closed. */
    const double *values;
    int64_t count;        /* of the rows returned so far, including this one; do not change it */
    const void *position; /* private; do not change it */
} FoveaRow;

/*
 * Advances `row` to the next row of `rendition`, in the order in which rows were pulled or added.
 * `row` must be zeroed, or come from the previous call for the same context and rendition.
 *
 * Returns FOVEA_OK; FOVEA_END after the last row, leaving `row` unchanged; or FOVEA_ERROR_INVALID
 * if there is no such rendition.
 */
FOVEA_API int fovea_quality_next_row(const FoveaQuality *quality, int rendition, FoveaRow *row);

/*
 * Appends a row to `rendition`. Add rows in the order of their frames. `frame` counts from the
 * start of the whole video, and `time` is in seconds. `values` has one number for each of the
 * info's series, and is copied; pools skip NaN. The row counts in fovea_quality_scored(), but not
 * in the info's `frames` and `scored`, which count pulled frames.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_INVALID if there is no such rendition,
 * `values` is NULL, `frame` is not from 0 to 2^53, or `time` is not within 2^31 seconds of 0.
 */
FOVEA_API int fovea_quality_add_row(FoveaQuality *quality, int rendition, int64_t frame,
                                    double time, const double *values);

/*
 * Returns the sums behind the aggregates of `rendition`, one for each of the info's aggregates; or
 * NULL, after an error message, if there is no such rendition. The context owns the array, updates
 * it with each pull, and frees it when it is closed.
 */
FOVEA_API const double *fovea_quality_totals(const FoveaQuality *quality, int rendition);

/*
 * Adds `totals`, which fovea_quality_totals() returned for a segment, to those of `rendition`. The
 * array is not kept. An aggregate can differ from that of a single pass by the rounding of this
 * sum.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if there is no such rendition or `totals` is NULL.
 */
FOVEA_API int fovea_quality_add_totals(FoveaQuality *quality, int rendition, const double *totals);

/* Returns 1 if lower values of the context's lead series mean better quality, and otherwise 0. */
FOVEA_API int fovea_quality_lower_is_better(const FoveaQuality *quality);

/*
 * The same for the series with the name `series`, such as "cambi" in a stored log. An unknown name
 * gives 0. The name must not be NULL, and is not kept. Any thread may call this at any time.
 */
FOVEA_API int fovea_series_lower_is_better(const char *series);

#ifdef __cplusplus
}
#endif

#endif
