/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Surveys a pair at a reduced size before it is matched, on the host. Probes give its alignment and
 * exposure. Dense matching over half the width in both directions then gives its disparities.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "depth/stereo/flood_fill.h"
#include "depth/stereo/stereo_cells.h"
#include "depth/stereo/stereo_objects.h"

enum {
    MAX_COARSE_PIXELS = 40000,
    MIN_COARSE_SIDE = 24,
    MIN_RELIABLE_CELLS = 5,                  /* in a region that is trusted */
    CELLS_PER_LARGE = 50,                    /* a region is large if it has one cell in this many */
    CERTAIN = STEREO_MAX_CONFIDENCE * 3 / 5, /* no object hides in such a cell */
    MIN_P2 = 60,    /* or the edges of a repeating pattern let a surface jump by a period */
    PRIOR_COST = 2, /* for each pixel that is compared */
    UNTRUSTED = INT16_MIN,
    CUT_CHANGE = 20, /* of a cell's guide */
};

struct StereoSurvey {
    FoveaStereo *stereo;
    const StereoDsp *dsp;
    StereoPlan plan; /* of the coarsest level */
    CellMatcher *cells;
    StereoPlan detail_plan; /* of the level before, if there is one; only features are computed */
    CellMatcher *detail;
    ObjectSearch objects;
    Pyramid pyramid;
    Probe probes[PROBES];
    GrayPlane aligned[2]; /* the right view at the coarsest level, and at that of `detail` */
    int32_t *mesh;
    uint16_t *coverage;
    uint8_t *previous, *visited; /* for each cell; `previous` is the last pair's guide */
    int16_t *trusted;            /* for each cell, its disparity at full size, or UNTRUSTED */
    uint32_t *priors;
    int *region;    /* indices of cells */
    int *histogram; /* of the trusted cells' labels */
};

/* Returns how many times the views are halved for the coarsest level. */
static int coarse_halvings(int width, int height)
{
    int n = 0;

    while ((width >> n) * (height >> n) > MAX_COARSE_PIXELS &&
           MIN(width, height) >> (n + 1) >= MIN_COARSE_SIDE)
        n++;
    return n;
}

int fovea_stereo_survey_halvings(int width, int height)
{
    return MAX(coarse_halvings(width, height) - (PYRAMID_LEVELS - 1), 0);
}

static StereoPlan coarse_plan(const StereoShape *full)
{
    const int n = coarse_halvings(full->width, full->height), width = full->width >> n;
    const int labels = MIN(width, SGM_MAX_LABELS);
    StereoPlan plan = fovea_stereo_plan(width, full->height >> n, FOVEA_PRESET_BALANCED,
                                        (DisparityRange){ -labels / 2, labels - 1 - labels / 2 });

    plan.min_p2 = MIN_P2;
    return plan;
}

static StereoPlan detail_plan(const StereoShape *full)
{
    const int n = MAX(coarse_halvings(full->width, full->height) - 1, 0);

    return fovea_stereo_plan(full->width >> n, full->height >> n, FOVEA_PRESET_FAST,
                             (DisparityRange){ 0, 0 });
}

/* The gray planes are those of the pyramid and the aligned ones, and the rest is about one more. */
int64_t fovea_stereo_survey_size(const FoveaStereo *stereo)
{
    const StereoPlan plans[] = { coarse_plan(&stereo->plan.shape),
                                 detail_plan(&stereo->plan.shape) };
    int64_t size = 0;

    for (int i = 0; i < COUNT_OF(plans); i++)
        size += fovea_cells_size(&plans[i], stereo->params.cpu, stereo->params.threads) +
                4 * (int64_t)fovea_gray_size(plans[i].shape.width, plans[i].shape.height);
    return size;
}

static int scale_of(const StereoSurvey *v)
{
    return 1 << (v->stereo->plan.halvings + v->pyramid.coarsest);
}

/* The coverage by a raw rig's views, which alignment hardly changes at this size. */
static void reduce_coverage(StereoSurvey *v)
{
    const StereoShape *s = &v->plan.shape, *full = &v->stereo->plan.shape;
    const int scale = scale_of(v);

    for (int row = 0; row < s->rows; row++)
        for (int x = 0; x < s->columns; x++)
            v->coverage[row * s->pitch + x] =
                v->stereo->warps
                    .coverage[MIN(row * scale + scale / 2, full->rows - 1) * full->pitch +
                              MIN(x * scale + scale / 2, full->columns - 1)];
}

StereoSurvey *fovea_stereo_survey_new(FoveaStereo *stereo)
{
    const StereoShape *full = &stereo->plan.shape;
    Arena *arena = &stereo->arena;
    StereoSurvey *v = ARENA_NEW(arena, StereoSurvey, 1);

    if (!v)
        return NULL;
    v->stereo = stereo;
    v->dsp = DSP_FOR_LEVEL(fovea_stereo_dsp, stereo->params.cpu);
    v->plan = coarse_plan(full);
    v->cells = fovea_cells_new(&v->plan, stereo->params.cpu, &stereo->slices, arena);
    v->pyramid.coarsest = coarse_halvings(full->width, full->height) - stereo->plan.halvings;
    for (int i = VIEWS; i < VIEWS * (v->pyramid.coarsest + 1); i++) {
        const int n = stereo->plan.halvings + i / VIEWS;

        v->pyramid.planes[i / VIEWS][i % VIEWS] =
            fovea_gray_new(full->width >> n, full->height >> n, arena);
    }
    const StereoShape *s = &v->plan.shape;
    const size_t cells = (size_t)s->rows * s->pitch;

    const StereoShape *detail = &v->detail_plan.shape;

    v->detail_plan = detail_plan(full);
    v->detail = fovea_cells_new(&v->detail_plan, stereo->params.cpu, &stereo->slices, arena);
    v->aligned[0] = fovea_gray_new(s->width, s->height, arena);
    v->aligned[1] = fovea_gray_new(detail->width, detail->height, arena);
    v->mesh = fovea_arena_alloc(arena, mesh_size(detail->width, detail->height), 1);
    v->previous = ARENA_NEW(arena, uint8_t, cells);
    v->visited = ARENA_NEW(arena, uint8_t, cells);
    v->trusted = ARENA_NEW(arena, int16_t, cells);
    v->priors = ARENA_NEW(arena, uint32_t, cells);
    v->region = ARENA_NEW(arena, int, cells);
    v->histogram = ARENA_NEW(arena, int, s->labels);
    v->coverage = stereo->warps.raw ? ARENA_NEW(arena, uint16_t, cells) : NULL;
    if (v->coverage && !arena->failed)
        reduce_coverage(v);
    return v;
}

void fovea_stereo_survey_close(StereoSurvey *v)
{
    if (!v)
        return;
    fovea_cells_close(v->cells);
    fovea_cells_close(v->detail);
}

/* ---- Alignment and exposure ---- */

/* A first guess, from the whole of both views. They do not show quite the same things. */
static Exposure overall_exposure(const GrayPlane *planes)
{
    Probe all = { .is_inlier = 1 };

    for (int view = 0; view < VIEWS; view++) {
        const GrayPlane *p = &planes[view];
        const double count = (double)p->width * p->height;
        int64_t sum = 0, squares = 0;

        for (int y = 0; y < p->height; y++) {
            const int16_t *row = gray_row(p, y);

            for (int x = 0; x < p->width; x++) {
                sum += row[x];
                squares += row[x] * row[x];
            }
        }
        all.means[view] = (double)sum / count;
        all.variances[view] = (double)squares / count - all.means[view] * all.means[view];
    }
    return fovea_probes_exposure(&all, 1);
}

static void find_probes(void *survey, int thread, int begin, int end)
{
    StereoSurvey *v = survey;

    (void)thread;
    for (int i = begin; i < end; i++)
        fovea_probe_find(&v->probes[i], i, &v->pyramid, v->dsp);
}

static void measure_alignment(StereoSurvey *v, Findings *f)
{
    Pyramid *p = &v->pyramid;
    const GrayPlane *coarse = p->planes[p->coarsest];

    f->exposure = overall_exposure(coarse);
    p->features[LEFT] = fovea_cells_describe(v->cells, LEFT, &coarse[LEFT], SAME_EXPOSURE);
    p->features[RIGHT] = fovea_cells_describe(v->cells, RIGHT, &coarse[RIGHT], f->exposure);
    fovea_slice_threads_run(&v->stereo->slices, find_probes, v, PROBES);
    f->has_alignment = fovea_probes_fit(&f->alignment, v->probes);
    if (!f->has_alignment)
        return;
    f->alignment.offset *= 1 << v->stereo->plan.halvings;
    f->exposure = fovea_probes_exposure(v->probes, PROBES);
}

/* Computes the features of the corrected views, for the coarse match and the search for objects. */
static void describe_views(StereoSurvey *v, const Findings *f)
{
    const Pyramid *p = &v->pyramid;
    const GrayTools *tools = v->stereo->gray_tools;
    const int zoom = p->coarsest ? 2 : 1;
    const GrayPlane *detail = p->planes[p->coarsest + 1 - zoom];
    const GrayPlane *right = &detail[RIGHT], *coarse_right = &p->planes[p->coarsest][RIGHT];
    const Alignment reduced = { f->alignment.offset * zoom / scale_of(v), f->alignment.roll,
                                f->alignment.zoom };

    if (f->has_alignment && alignment_change(&reduced, &(Alignment){ 0, 0, 0 },
                                             &v->detail_plan.shape) > MIN_MISALIGNMENT) {
        fovea_alignment_mesh(v->mesh, &v->detail_plan.shape, &reduced,
                             v->stereo->params.pixel_aspect);
        fovea_gray_remap(tools, &v->aligned[1], right, v->mesh);
        right = &v->aligned[1];
        coarse_right = &v->aligned[2 - zoom];
        if (zoom > 1)
            fovea_gray_halve(tools, coarse_right, right);
    }
    fovea_cells_describe(v->cells, RIGHT, coarse_right, f->exposure);
    v->objects = (ObjectSearch){
        v->dsp,
        detail,
        { fovea_cells_describe(v->detail, LEFT, &detail[LEFT], SAME_EXPOSURE),
          fovea_cells_describe(v->detail, RIGHT, right, f->exposure) },
        .cells = &v->plan.shape,
        .zoom = zoom,
        .visited = v->visited,
        .region = v->region,
    };
}

/* ---- Disparities ---- */

/* The padding between rows holds no estimates. */
static int is_same_surface(const void *opaque, int from, int to)
{
    const uint32_t *estimates = opaque;

    return stereo_is_connected(estimates[from], estimates[to]);
}

/*
 * False matches form small regions, or regions with few reliable cells. Returns the range of the
 * large regions' disparities, which may be empty.
 */
static DisparityRange find_trusted_cells(const StereoSurvey *v, const uint32_t *estimates)
{
    const StereoShape *s = &v->plan.shape;
    DisparityRange large = { INT16_MAX, INT16_MIN };

    memset(v->visited, 0, (size_t)s->rows * s->pitch);
    for (int at = 0; at < s->rows * s->pitch; at++)
        v->trusted[at] = UNTRUSTED;
    for (int at = 0; at < s->rows * s->pitch; at++) {
        if (v->visited[at] || !stereo_confidence(estimates[at]))
            continue;
        const int count = flood_fill(v->region, v->visited, s, at, is_same_surface, estimates);
        int reliable = 0;

        for (int i = 0; i < count; i++)
            reliable += stereo_confidence(estimates[v->region[i]]) > STEREO_RELIABLE;
        if (reliable < MIN_RELIABLE_CELLS || 4 * reliable < count)
            continue;
        const int is_large = count * CELLS_PER_LARGE >= s->rows * s->columns;

        for (int i = 0; i < count; i++) {
            const int disparity =
                (s->min_disparity + sgm_label(estimates[v->region[i]])) * scale_of(v);

            v->trusted[v->region[i]] = (int16_t)disparity;
            if (is_large)
                large = (DisparityRange){ MIN(large.min, disparity), MAX(large.max, disparity) };
        }
    }
    return large;
}

/*
 * Parts that only one view sees can match each other, at any disparity. So a small region far from
 * the large ones counts only if the search for objects finds it again.
 */
static void drop_outliers(const StereoSurvey *v, DisparityRange large)
{
    const int margin = (large.max - large.min) / 2 + 2 * scale_of(v);

    for (int at = 0; large.min <= large.max && at < v->plan.shape.rows * v->plan.shape.pitch; at++)
        if (v->trusted[at] < large.min - margin || v->trusted[at] > large.max + margin)
            v->trusted[at] = UNTRUSTED;
}

/* Fills in the histogram. Returns the range of the trusted cells' labels, which may be empty. */
static DisparityRange count_trusted_cells(const StereoSurvey *v)
{
    const StereoShape *s = &v->plan.shape;
    const int shift = floor_log2(scale_of(v));
    DisparityRange range = { s->labels, -1 };

    memset(v->histogram, 0, s->labels * sizeof(*v->histogram));
    for (int at = 0; at < s->rows * s->pitch; at++) {
        if (v->trusted[at] == UNTRUSTED)
            continue;
        const int label = CLAMP((v->trusted[at] >> shift) - s->min_disparity, 0, s->labels - 1);

        v->histogram[label]++;
        range = (DisparityRange){ MIN(range.min, label), MAX(range.max, label) };
    }
    return range;
}

static void add_objects(StereoSurvey *v, const uint32_t *estimates)
{
    const StereoShape *s = &v->plan.shape;
    const DisparityRange labels = count_trusted_cells(v);
    const int zoom = v->objects.zoom;

    if (labels.min > labels.max)
        return;
    v->objects.known = (DisparityRange){ (s->min_disparity + labels.min - 1) * zoom,
                                         (s->min_disparity + labels.max + 1) * zoom };
    for (int at = 0; at < s->rows * s->pitch; at++)
        v->visited[at] =
            (v->trusted[at] != UNTRUSTED && stereo_confidence(estimates[at]) > CERTAIN) ||
            (v->coverage && !(v->coverage[at] & STEREO_IN_LEFT));
    fovea_objects_find(&v->objects, v->trusted, scale_of(v) / zoom);
    count_trusted_cells(v);
}

/* A trusted cell expects the disparities of the trusted cells around it. Others expect any. */
static uint32_t prior_of(const StereoSurvey *v, int column, int row, int margin)
{
    const StereoShape *s = &v->plan.shape;
    int low = v->trusted[row * s->pitch + column], high = low;

    if (low == UNTRUSTED)
        return (uint32_t)INT16_MAX << 16 | (uint16_t)INT16_MIN;
    for (int y = MAX(row - 1, 0); y <= MIN(row + 1, s->rows - 1); y++) {
        for (int x = MAX(column - 1, 0); x <= MIN(column + 1, s->columns - 1); x++) {
            const int disparity = v->trusted[y * s->pitch + x];

            low = disparity == UNTRUSTED ? low : MIN(low, disparity);
            high = MAX(high, disparity);
        }
    }
    return (uint32_t)(high + margin) << 16 | (uint16_t)(low - margin);
}

static Priors find_priors(const StereoSurvey *v)
{
    const StereoShape *s = &v->plan.shape;
    const int scale = scale_of(v);

    for (int row = 0; row < s->rows; row++)
        for (int x = 0; x < s->columns; x++)
            v->priors[row * s->columns + x] = prior_of(v, x, row, scale);
    return (Priors){ { floor_log2(scale), s->columns, s->rows,
                       PRIOR_COST * v->stereo->plan.shape.samples },
                     v->priors };
}

/*
 * Lens distortion takes probes off the fit, and so does a false match in a repeating pattern. Only
 * the first has the disparity that dense matching finds there.
 */
static double vertical_error(const StereoSurvey *v)
{
    const int unit = 1 << v->stereo->plan.halvings;
    double errors[PROBES];
    int count = 0;

    for (const Probe *p = v->probes; p < v->probes + PROBES; p++) {
        const int dense = v->trusted[p->row / 2 * v->plan.shape.pitch + p->column / 2];

        if (p->weight > 0 && (p->is_inlier || fabs(p->disparity * unit - dense) <= 2 * scale_of(v)))
            errors[count++] = fabs(p->dy) * unit;
    }
    fovea_sort(errors, count);
    return fovea_percentile(errors, count, 80);
}

static int is_cut(const StereoSurvey *v, const uint16_t *guide)
{
    const StereoShape *s = &v->plan.shape;
    int changed = 0;

    for (int row = 0; row < s->rows; row++) {
        for (int at = row * s->pitch; at < row * s->pitch + s->columns; at++) {
            changed += sgm_edge(guide[at], v->previous[at]) > CUT_CHANGE;
            v->previous[at] = (uint8_t)guide[at];
        }
    }
    return 2 * changed > s->rows * s->columns;
}

int fovea_stereo_survey(StereoSurvey *v, const GrayPlane *views, Findings *f)
{
    const StereoShape *s = &v->plan.shape;
    Pyramid *p = &v->pyramid;
    StereoMaps maps;

    memcpy(p->planes[0], views, sizeof(p->planes[0]));
    for (int i = 0; i < VIEWS * p->coarsest; i++)
        fovea_gray_halve(v->stereo->gray_tools, &p->planes[i / VIEWS + 1][i % VIEWS],
                         &p->planes[i / VIEWS][i % VIEWS]);
    *f = (Findings){ .histogram = v->histogram,
                     .bins = s->labels,
                     .first_bin = s->min_disparity,
                     .step = scale_of(v) };
    measure_alignment(v, f);
    describe_views(v, f);
    if (!fovea_cells_choose(v->cells, NO_PRIORS))
        return FAIL_MEMORY(&v->stereo->log);
    fovea_cells_clean(v->cells, v->coverage, &maps);
    drop_outliers(v, find_trusted_cells(v, maps.estimates));
    add_objects(v, maps.estimates);
    f->vertical_error = f->has_alignment ? vertical_error(v) : NAN;
    f->priors = find_priors(v);
    f->is_cut = is_cut(v, maps.guide);
    return FOVEA_OK;
}
