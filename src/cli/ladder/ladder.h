/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of `fovea ladder`, which all its steps share. */
#ifndef FOVEA_CLI_LADDER_LADDER_H
#define FOVEA_CLI_LADDER_LADDER_H

#include "base/arena.h"
#include "cli/common/cache.h"
#include "cli/common/curves.h"
#include "cli/common/size.h"
#include "cli/common/status.h"
#include "cli/common/text.h"
#include "cli/compare/encode.h"
#include "cli/ladder/encoders.h"
#include "cli/ladder/score.h"
#include "cli/title/title.h"

enum {
    MAX_SIZES = 16,
    MAX_CRFS = 16,
    MAX_RUNGS = 16,
    /* A step returns this if it needs encodes that other processes make, with --segment. */
    LADDER_WAITS = -3
};

/* What differs between the encodes of one ladder. */
typedef struct Encoding {
    Size size;
    double crf;
    const double *shot_crfs; /* one for each shot, in place of `crf`; or NULL */
    int64_t max_rate;        /* the rate cap in bits per second, or 0 */
} Encoding;

/* The frames of the title that an encode covers. */
typedef struct Coverage {
    const EncoderSettings *settings;
    Span *spans;
    double *weights; /* how many of the title's frames each frame of a span stands for; or NULL */
    int count, frames;
    int spans_per_part; /* each part is encoded and kept on its own */
    int subsample;      /* as in the quality filter */
    int lead_out;       /* frames that are encoded after each span, and do not count */
} Coverage;

typedef struct Trial {
    Encoding encoding;
    const Coverage *coverage;
    /* For each frame that is covered. A frame that was not scored has NaN. */
    double *scores, *vmafs;
    int *bytes;
    int delay;     /* the most frames by which the encoder holds one back */
    double weight; /* of all frames that were scored */
    int is_new;    /* not all of it came from the cache */

    /* Of the whole title, measured or estimated: */
    double kbps, score, vmaf, vmaf_p1;
    double score_error, rate_error; /* 95% intervals, in points and as a fraction */
    json_t *means;
} Trial;

typedef struct Rung {
    double target;
    const Trial *trial;     /* the promise */
    const Trial *delivered; /* or NULL */
    int encodes;            /* of the whole title, for the delivery */
    double peak_kbps;
} Rung;

typedef struct Ladder {
    /* From the options: */
    Title title;
    EncoderSettings settings;
    Score score;
    const char *metrics, *model;
    const char *matrix; /* for a source in RGB, or else NULL */
    Size sizes[MAX_SIZES];
    int is_required[MAX_SIZES], size_count; /* the largest size comes first */
    double crfs[MAX_CRFS];
    int crf_count, wanted_rungs;
    double floor, ceiling, target; /* the target is NaN for a ladder */
    double max_kbps, cap_ratio;    /* or 0 */
    int threads;
    int64_t memory;        /* for the encoders that run at once */
    int segment, segments; /* the K and N of --segment, or 0 */
    Cache cache;           /* of the trials' results */
    Cache encodes;         /* of the packets, and the results that go with them, for a package */

    Coverage whole;
    const Coverage *searched;        /* the samples, or the whole */
    const struct Sampling *sampling; /* or NULL */
    Trial *trials[MAX_POINTS];       /* of the search, without those that only served a package */
    int count;
    Rung rungs[MAX_RUNGS]; /* the lowest first */
    int rung_count;

    Status status;
    Text scored_model;     /* as "default" or "auto" was resolved */
    EncodeResult warnings; /* only its notes and diagnostics are used */
    json_t *owned;         /* an array that keeps the trials' JSON alive */
    Arena arena;
} Ladder;

static inline int is_same_size(Size a, Size b)
{
    return a.width == b.width && a.height == b.height;
}

/* The filter that makes an encode of this size from the source. */
static inline Text ladder_scale_filter(const Ladder *ladder, Size size)
{
    return text_format("scale=%d:%d%s%s", size.width, size.height,
                       ladder->matrix ? ":out_color_matrix=" : "",
                       ladder->matrix ? ladder->matrix : "");
}

#endif
