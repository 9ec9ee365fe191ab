/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public interface of the stereo matcher: validates parameters and plans the work. */
#include "depth/stereo/stereo.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/abi.h"
#include "depth/common/context.h"
#include "gpu/gpu.h"

_Static_assert(FOVEA_MAX_DISPARITIES == SGM_MAX_LABELS, "a label is a disparity");

enum {
    DEFAULT_MEMORY = 4000,
    MIN_RANGE = 32,    /* an automatic range is at least this wide */
    MAX_WIDENINGS = 3, /* of an automatic range, for one pair */
    MEGABYTE = 1000000,
    MIN_SIDE = 2 * STEREO_RADIUS,
    PITCH_PADDING = 64, /* one vector past the last cell, plus the next row's margin */
};

/* The penalties scale with the costs, and so with the number of pixels compared per cell. */
static const struct {
    int samples;
    SgmPenalties penalties;
    int has_down_path, has_both_views, blend_radius;
} presets[] = {
    [FOVEA_PRESET_FAST] = { 1, { 7, 64 }, 0, 0, 1 },
    [FOVEA_PRESET_BALANCED] = { 2, { 12, 120 }, 1, 0, 2 },
    [FOVEA_PRESET_ACCURATE] = { 4, { 10, 100 }, 1, 1, 2 },
};

static int check_search(const FoveaStereoParams *p, const Log *log)
{
    const int64_t last = (int64_t)p->min_disparity + MAX(p->disparities, 1) - 1;

    if (p->disparities < 0 || p->disparities > FOVEA_MAX_DISPARITIES)
        return FAIL(log, FOVEA_ERROR_INVALID, "The search must have 1 to %d disparities, not %d",
                    FOVEA_MAX_DISPARITIES, p->disparities);
    if (p->disparities > p->width || p->min_disparity <= -p->width || last >= p->width)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The search from %d to %" PRId64
                    " is wider than a view, which has %d pixels. Lower disparities, or bring "
                    "min_disparity nearer to 0",
                    p->min_disparity, last, p->width);
    return FOVEA_OK;
}

/* Replaces each default by its value. */
static int resolve_params(FoveaStereoParams *p, const Log *log)
{
    if (MIN(p->width, p->height) < MIN_SIDE || MAX(p->width, p->height) > FOVEA_MAX_SIDE)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "A view of %dx%d cannot be matched: its width and height must be from %d to %d",
                    p->width, p->height, MIN_SIDE, FOVEA_MAX_SIDE);
    if ((unsigned)p->preset >= COUNT_OF(presets) ||
        (unsigned)p->packing > FOVEA_PACKING_RIGHT_ON_TOP)
        return FAIL(log, FOVEA_ERROR_INVALID, "The preset or the packing is unknown");
    if (!(p->temporal >= 0 && p->temporal <= 1))
        return FAIL(log, FOVEA_ERROR_INVALID, "temporal must be from 0 to 1");
    if ((unsigned)p->view > FOVEA_STEREO_VIEW_RECTIFIED ||
        !(p->pixel_aspect >= 0 && p->baseline >= 0 && isfinite(p->pixel_aspect + p->baseline)))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The view, the pixel aspect or the baseline is out of range");
    if (p->threads < 0 || p->max_memory < 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "threads and max_memory must not be negative");
    p->threads = resolve_threads(p->threads);
    p->has_min_disparity |= p->min_disparity || p->disparities;
    p->pixel_aspect = p->pixel_aspect > 0 ? p->pixel_aspect : 1;
    p->max_memory = p->max_memory ? p->max_memory : DEFAULT_MEMORY;
    const int status = check_search(p, log);

    if (status < 0)
        return status;
    return fovea_cpu_resolve(&p->cpu, log);
}

StereoPlan fovea_stereo_plan(int width, int height, FoveaPreset preset, DisparityRange range)
{
    const int columns = ceil_shift(width, 1), rows = ceil_shift(height, 1);
    const int pitch = ALIGN_UP(columns, FOVEA_ALIGNMENT / 2) + PITCH_PADDING;
    const int labels = range_labels(range);

    return (StereoPlan){
        .shape = { width, height, columns, rows, pitch, range.min, labels,
                   presets[preset].samples },
        .sgm = { columns, rows, labels, pitch, presets[preset].penalties,
                 presets[preset].has_down_path },
        .has_both_views = presets[preset].has_both_views,
        .blend_radius = presets[preset].blend_radius,
        .level_pitch = 2 * pitch,
        .halvings = fovea_stereo_survey_halvings(width, height),
    };
}

/* Applies the caller's limits to the range that the pictures need. */
static DisparityRange range_to_search(const FoveaStereoParams *p, DisparityRange found)
{
    const int min = p->min_disparity, most = MIN(p->width, FOVEA_MAX_DISPARITIES);

    if (p->disparities)
        return (DisparityRange){ min, min + p->disparities - 1 };
    if (p->has_min_disparity)
        return (DisparityRange){ min, CLAMP(found.max, min, min + most - 1) };
    return found;
}

/* Returns whether the search fits in max_memory. */
static int set_search(FoveaStereo *s, DisparityRange range)
{
    const FoveaStereoParams *p = &s->params;

    s->plan = fovea_stereo_plan(p->width, p->height, p->preset, range);
    s->info.memory =
        (s->device.backend ? fovea_stereo_gpu_size : fovea_stereo_cpu_size)(s, &s->plan) +
        fovea_stereo_survey_size(s) + fovea_warps_size(&s->warps, &s->plan.shape) +
        (p->temporal > 0 ? fovea_stereo_temporal_size(&s->plan) : 0);
    return s->info.memory <= (int64_t)p->max_memory * MEGABYTE;
}

static int fail_max_memory(const FoveaStereo *s)
{
    const StereoShape *shape = &s->plan.shape;

    return FAIL(&s->log, FOVEA_ERROR_MEMORY,
                "Views of %dx%d with %d disparities need %" PRId64 " MB, and max_memory is %d MB",
                shape->width, shape->height, shape->labels,
                (s->info.memory + MEGABYTE - 1) / MEGABYTE, s->params.max_memory);
}

static int open_context(FoveaStereo *s)
{
    FoveaStereoParams *p = &s->params;
    int status = resolve_params(p, &s->log);

    if (status < 0)
        return status;
    status = import_device(&s->device, p->device, &s->log);
    if (status < 0)
        return status;
    s->info = (FoveaStereoInfo){ p->threads, p->cpu, s->device.backend, .device = NULL };
    status = p->rig ? fovea_stereo_rectify(&s->warps.raw, &s->info, p, &s->arena, &s->log) : 0;
    if (status < 0)
        return status;
    if (!set_search(s, range_to_search(p, (DisparityRange){ 0, MIN(p->width, MIN_RANGE) - 1 })))
        return fail_max_memory(s);
    status = start_threads(&s->slices, p->threads, &s->log);
    if (status < 0)
        return status;
    s->shot.exposure = SAME_EXPOSURE;
    s->warps.pixel_aspect = p->pixel_aspect;
    fovea_warps_init(&s->warps, &s->plan.shape, &s->arena);
    s->gray_tools = fovea_gray_tools_new(p->width, p->cpu, &s->slices, &s->arena);
    s->survey = fovea_stereo_survey_new(s);
    s->histogram = ARENA_NEW(&s->arena, uint32_t, SGM_MAX_LABELS * SGM_LEVELS);
    s->palette = ARENA_NEW(&s->arena, uint32_t, SGM_MAX_LABELS * SGM_LEVELS);
    s->depth_histogram = restores_maps(s) ? ARENA_NEW(&s->arena, uint32_t, DEPTH_BINS) : NULL;
    if (p->temporal > 0)
        s->temporal = fovea_stereo_temporal_new(&s->plan, p->temporal, &s->arena);
    if (s->arena.failed)
        return FAIL_MEMORY(&s->log);
    return s->device.backend ? fovea_stereo_gpu_open(s) : fovea_stereo_cpu_open(s);
}

int fovea_stereo_open(FoveaStereo **stereo, const FoveaStereoParams *given)
{
    FoveaStereoParams params;

    *stereo = NULL;
    if (!IMPORT_STRUCT(FoveaStereoParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID; /* the log callback cannot be read either */

    const Log log = { params.log, params.log_opaque };
    FoveaStereo *s = calloc(1, sizeof(*s));
    if (!s)
        return FAIL_MEMORY(&log);
    s->log = log;
    s->params = params;
    const int status = open_context(s);
    if (status < 0)
        fovea_stereo_close(&s);
    *stereo = s;
    return status;
}

const FoveaStereoInfo *fovea_stereo_info(const FoveaStereo *s)
{
    return &s->info;
}

static int import_view(const FoveaStereo *s, StereoView *view, const FoveaPicture *given,
                       int is_right)
{
    const FoveaPacking packing = s->params.packing;
    const int is_beside =
        packing == FOVEA_PACKING_LEFT_RIGHT || packing == FOVEA_PACKING_RIGHT_LEFT;
    const int is_stacked = packing && !is_beside;
    const int is_second =
        is_right != (packing == FOVEA_PACKING_RIGHT_LEFT || packing == FOVEA_PACKING_RIGHT_ON_TOP);
    const int width = s->params.width << is_beside, height = s->params.height << is_stacked;
    const char *role = packing ? "packed" : (is_right ? "right" : "left");
    FoveaPicture *picture = &view->picture;

    if (!IMPORT_STRUCT(FoveaPicture, picture, given, stride))
        return FAIL(&s->log, FOVEA_ERROR_INVALID, "The %s picture or its struct_size is missing",
                    role);
    if (picture->width != width || picture->height != height)
        return FAIL(&s->log, FOVEA_ERROR_INVALID, "The %s picture is %dx%d, not %dx%d", role,
                    picture->width, picture->height, width, height);
    const char *fault = fovea_gpu_picture_fault(&s->device, picture,
                                                picture->layout == FOVEA_LAYOUT_RGB ? PLANES : 1);

    if (fault)
        return FAIL(&s->log, FOVEA_ERROR_INVALID, "The %s picture %s", role, fault);
    view->x = is_second && is_beside ? s->params.width : 0;
    view->y = is_second && is_stacked ? s->params.height : 0;
    return FOVEA_OK;
}

void fovea_stereo_add_time(FoveaStereo *s, StereoStage stage, int64_t ns)
{
    static const char *const names[STEREO_STAGES] = { "features", "probes", "paths",   "clean",
                                                      "blend",    "steady", "measure", "draw" };

    if (s->params.profile)
        fovea_profile_add(&s->profile, stage, names[stage], ns);
}

static int is_blank(const FoveaPicture *picture)
{
    const Plane plane = picture_plane(picture, picture->layout == FOVEA_LAYOUT_RGB);
    int low = INT_MAX, high = 0;

    if (picture->is_on_device)
        return 0;
    for (int y = 0; y < plane.height; y += 4) {
        for (int x = 0; x < plane.width * plane.step; x += 4 * plane.step) {
            const void *row = plane_row(&plane, y);
            const int value = plane.depth > 8
                                  ? ((const uint16_t *)row)[x] >> (plane.shift + plane.depth - 8)
                                  : ((const uint8_t *)row)[x];

            low = MIN(low, value);
            high = MAX(high, value);
        }
        if (high - low > 4)
            return 0;
    }
    return 1;
}

static int survey_pair(FoveaStereo *s, const StereoView *views, int64_t *stage_ns)
{
    GrayPlane reduced[VIEWS];
    int status = s->matcher->load(s->matcher, views, reduced, stage_ns);
    Stopwatch watch = stopwatch_start(s->params.profile);

    if (status < 0 || (status = fovea_stereo_survey(s->survey, reduced, &s->findings)) < 0)
        return status;
    fovea_stereo_follow_shot(s);
    fovea_warps_align(&s->warps, &s->plan.shape, &s->shot.alignment);
    stage_ns[STEREO_STAGE_PROBES] += stopwatch_lap(&watch);
    return FOVEA_OK;
}

/*
 * Only a match that covers the scene tells swapped views from a scene behind the screen. If the
 * caller's range misses much of the scene, that takes a match of its own.
 */
static int match_pair(FoveaStereo *s, StereoMaps *maps, double *swapped, int64_t *stage_ns)
{
    const DisparityRange range = range_to_search(&s->params, s->shot.range);
    const int misses = fovea_stereo_fraction_outside(&s->findings, range.min, range.max) > 0.25;
    int status = FOVEA_OK;

    *swapped = NAN;
    if (misses && set_search(s, s->shot.range)) {
        if ((status = s->matcher->match(s->matcher, maps, stage_ns)) < 0)
            return status;
        *swapped = fovea_stereo_detect_swap(s, maps);
    }
    for (int i = 0; !i || (i <= MAX_WIDENINGS && fovea_stereo_widen_range(s, maps)); i++) {
        if (!set_search(s, range_to_search(&s->params, s->shot.range)))
            return fail_max_memory(s);
        if ((status = s->matcher->match(s->matcher, maps, stage_ns)) < 0)
            return status;
    }
    Stopwatch watch = stopwatch_start(s->params.profile);

    if (!misses)
        *swapped = fovea_stereo_detect_swap(s, maps);
    stage_ns[STEREO_STAGE_MEASURE] += stopwatch_lap(&watch);
    return FOVEA_OK;
}

int fovea_stereo_match(FoveaStereo *s, const FoveaPicture *left, const FoveaPicture *right,
                       const FoveaStereoMeasures **measures)
{
    int64_t stage_ns[STEREO_STAGES] = { 0 };
    StereoView views[2];
    StereoMaps maps;
    double swapped = NAN;
    int status = import_view(s, &views[0], left, 0);

    *measures = NULL;
    s->maps.levels = NULL;
    if (status < 0)
        return status;
    status = import_view(s, &views[1], s->params.packing ? left : right, 1);
    if (status < 0)
        return status;
    if ((status = survey_pair(s, views, stage_ns)) < 0 ||
        (status = match_pair(s, &maps, &swapped, stage_ns)) < 0)
        return status;
    Stopwatch watch = stopwatch_start(s->params.profile);

    s->maps = maps;
    if (s->temporal) {
        fovea_stereo_temporal_apply(s->temporal, &s->slices, &maps);
        fovea_stereo_add_time(s, STEREO_STAGE_TEMPORAL, stopwatch_lap(&watch));
    }
    fovea_stereo_measure(s);
    s->measures.swapped = s->measures.valid > 0 ? swapped : NAN;
    s->measures.is_blank = is_blank(&views[0].picture) && is_blank(&views[1].picture);
    fovea_stereo_add_time(s, STEREO_STAGE_MEASURE,
                          stage_ns[STEREO_STAGE_MEASURE] + stopwatch_lap(&watch));
    for (StereoStage stage = 0; stage <= STEREO_STAGE_BLEND; stage++)
        fovea_stereo_add_time(s, stage, stage_ns[stage]);
    *measures = &s->measures;
    return FOVEA_OK;
}

void fovea_stereo_log_profile(const FoveaStereo *s)
{
    if (s->params.profile)
        fovea_profile_log(&s->profile, &s->log);
}

void fovea_stereo_close(FoveaStereo **stereo)
{
    FoveaStereo *s = *stereo;

    if (!s)
        return;
    if (s->matcher)
        s->matcher->close(s->matcher);
    fovea_stereo_survey_close(s->survey);
    fovea_slice_threads_stop(&s->slices);
    fovea_arena_free(&s->arena);
    free(s);
    *stereo = NULL;
}
