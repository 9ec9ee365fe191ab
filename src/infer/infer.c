/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public interface of inference: validates parameters, and takes a run through its steps. */
#include "infer/infer.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "depth/common/context.h"

typedef enum Stage {
    STAGE_PREPROCESS,
    STAGE_NETWORK,
    STAGE_POSTPROCESS,
    STAGE_DRAW,
    STAGES
} Stage;

static const Task *const tasks[] = {
    [FOVEA_TASK_DEPTH] = &fovea_depth_task,
    [FOVEA_TASK_MATTE] = &fovea_matte_task,
    [FOVEA_TASK_DETECTION] = &fovea_detection_task,
    [FOVEA_TASK_MATCHING] = &fovea_matching_task,
};

/* ---- Opening ---- */

static int is_within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static const char *params_fault(const FoveaInferParams *p)
{
    if ((unsigned)p->task > FOVEA_TASK_MATCHING ||
        (unsigned)p->normalization > FOVEA_NORMALIZE_SYMMETRIC ||
        (unsigned)p->depth_type > FOVEA_DEPTH_INVERSE ||
        (unsigned)p->activation > FOVEA_ACTIVATION_SIGMOID)
        return "The task, normalisation, depth type or activation is unknown";
    if (p->threads < 0 || p->device < 0)
        return "threads and device must not be negative";
    if (!is_within(p->threshold, 0, 1) || !is_within(p->iou, 0, 1) || !is_within(p->temporal, 0, 1))
        return "threshold, iou and temporal must be from 0 to 1";
    if (p->pixel_aspect != 0 && !is_within(p->pixel_aspect, 0.01, 100))
        return "The pixels' aspect ratio must be from 1:100 to 100:1";
    if (!is_within(p->depth_unit, 0, 1e9) || !is_within(p->focal, 0, 1e9) ||
        !is_within(p->fov, 0, 179))
        return "depth_unit, focal or fov is out of range";
    if (p->tokens && !is_within(p->tokens, FOVEA_MIN_TOKENS, FOVEA_MAX_TOKENS))
        return "tokens must be from 1200 to 3600";
    if (!is_within(p->max_detections, 0, FOVEA_MAX_DETECTIONS))
        return "max_detections must be at most 1000";
    return NULL;
}

static int load_model(FoveaInfer *n)
{
    const FoveaInferParams *p = &n->params;
    const Runtime *runtime = fovea_runtime_get(&n->log);

    if (!runtime)
        return FOVEA_ERROR_UNSUPPORTED;
    n->chooses_provider = !p->provider || !strcasecmp(p->provider, "auto");
    const int provider =
        n->chooses_provider ? PROVIDER_CPU : fovea_provider_find(runtime, p->provider, &n->log);
    int status = provider < 0 ? provider : fovea_find_model(n);

    if (status < 0)
        return status;
    const SessionParams session = { runtime,   n->info.path, .provider = provider,
                                    p->device, p->threads,   n->log };

    if ((status = fovea_session_open(&n->session, &session)) < 0 ||
        (status = fovea_session_describe(&n->session, &n->signature, &n->arena)) < 0)
        return status;
    n->info.provider = fovea_provider_name(provider);
    return fovea_contract_bind(&n->ports, &n->signature, p->task, n->info.path, &n->log);
}

static int bind_tokens(FoveaInfer *n)
{
    Bindings *b = &n->ports.bindings;

    n->tokens = n->params.tokens ? n->params.tokens : FOVEA_MAX_TOKENS;
    if (b->input_count > n->ports.contract->image_count) {
        b->inputs[1].dims[0] = 1;
        b->inputs[1].data = &n->tokens;
    } else if (n->params.tokens) {
        return FAIL(&n->log, FOVEA_ERROR_INVALID,
                    "tokens is set, but the model '%s' has no input num_tokens", n->info.path);
    }
    return FOVEA_OK;
}

static int open_context(FoveaInfer *n)
{
    FoveaInferParams *p = &n->params;
    const char *fault = params_fault(p);

    if (fault)
        return FAIL(&n->log, FOVEA_ERROR_INVALID, "%s", fault);
    int status = fovea_cpu_resolve(&p->cpu, &n->log);

    n->info.cpu = p->cpu;
    n->info.threads = p->threads = resolve_threads(p->threads);
    p->pixel_aspect = p->pixel_aspect > 0 ? p->pixel_aspect : 1;
    if (status < 0 || (status = load_model(n)) < 0 || (status = bind_tokens(n)) < 0 ||
        (status = fovea_check_input_size(n)) < 0)
        return status;
    const Contract *contract = n->ports.contract;

    n->info.task = contract->task;
    n->info.contract = contract->name;
    n->info.normalization = p->normalization ? p->normalization : contract->normalization;
    if (!n->info.normalization)
        return FAIL(&n->log, FOVEA_ERROR_INVALID,
                    "The model '%s' does not tell which input it was trained on. Set normalize to "
                    "unit (RGB from 0 to 1), imagenet or symmetric (from -1 to 1)",
                    n->info.path);
    n->dsp = DSP_FOR_LEVEL(fovea_infer_dsp, p->cpu);
    n->task = tasks[contract->task];
    if (!(n->state = fovea_arena_alloc(&n->arena, 1, n->task->state_size)))
        return FAIL_MEMORY(&n->log);
    if (n->task->open && (status = n->task->open(n)) < 0)
        return status;
    return start_threads(&n->slices, p->threads, &n->log);
}

int fovea_infer_open(FoveaInfer **infer, const FoveaInferParams *given)
{
    FoveaInferParams params;

    *infer = NULL;
    if (!IMPORT_STRUCT(FoveaInferParams, &params, given, max_detections))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };
    FoveaInfer *n = calloc(1, sizeof(*n));

    if (!n)
        return FAIL_MEMORY(&log);
    n->log = log;
    n->params = params;
    const int status = open_context(n);

    if (status < 0)
        fovea_infer_close(&n);
    *infer = n;
    return status;
}

const FoveaInferInfo *fovea_infer_info(const FoveaInfer *n)
{
    return &n->info;
}

/* ---- Running ---- */

static void end_stage(FoveaInfer *n, Stage stage, Stopwatch *watch)
{
    static const char *const names[STAGES] = { "preprocess", "network", "postprocess", "draw" };
    const int64_t ns = stopwatch_lap(watch);

    fovea_profile_add(&n->profile, stage, names[stage], ns);
    *(stage == STAGE_NETWORK ? &n->info.network_ns : &n->info.other_ns) += ns;
}

static int choose_provider(FoveaInfer *n, Stopwatch *watch)
{
    if (!n->chooses_provider)
        return FOVEA_OK;
    const int status = fovea_choose_provider(&n->session, &n->ports.bindings);

    n->chooses_provider = 0;
    n->info.provider = fovea_provider_name(n->session.params.provider);
    stopwatch_lap(watch);
    return status;
}

int fovea_infer_run(FoveaInfer *n, const FoveaPicture *picture, const FoveaPicture *second,
                    const FoveaInferResult **result)
{
    Stopwatch watch = stopwatch_start(1);
    int status = FOVEA_OK;

    *result = NULL;
    n->has_result = 0;
    for (int i = 0; i < n->ports.contract->image_count; i++)
        if ((status = fovea_preprocess(n, i, i ? second : picture)) < 0)
            return status;
    n->info.input_width = n->inputs->width;
    n->info.input_height = n->inputs->height;
    end_stage(n, STAGE_PREPROCESS, &watch);
    if ((status = choose_provider(n, &watch)) < 0 ||
        (status = fovea_session_run(&n->session, &n->ports.bindings)) < 0)
        return status;
    end_stage(n, STAGE_NETWORK, &watch);
    n->result = (FoveaInferResult){ .valid = NAN,
                                    .depth = { NAN, NAN, NAN, NAN, NAN },
                                    .focal = NAN,
                                    .fov = NAN,
                                    .certainty = NAN,
                                    .flow_x = NAN,
                                    .flow_y = NAN };
    if ((status = fovea_contract_check_outputs(&n->ports, n->info.path, &n->log)) < 0 ||
        (status = n->task->postprocess(n)) < 0)
        return status;
    end_stage(n, STAGE_POSTPROCESS, &watch);
    n->has_result = 1;
    *result = &n->result;
    return FOVEA_OK;
}

/* ---- Drawing ---- */

typedef struct Layout {
    int planes, pixel_size, sample_size;
} Layout;

static Layout layout_of(const FoveaInferDrawing *d)
{
    switch (d->output) {
    case FOVEA_INFER_COLOR:
        return (Layout){ 1, 3, 1 };
    case FOVEA_INFER_POINTS:
        return (Layout){ 1, 3 * sizeof(float), sizeof(float) };
    case FOVEA_INFER_NORMAL:
    case FOVEA_INFER_WARP:
    case FOVEA_INFER_FLOW:
        return (Layout){ 3, sizeof(float), sizeof(float) };
    case FOVEA_INFER_MASK:
    case FOVEA_INFER_SOFT_MASK:
        return (Layout){ 1, 1, 1 };
    case FOVEA_INFER_ALPHA:
        return (Layout){ 1, sample_bytes(d->bit_depth), sample_bytes(d->bit_depth) };
    default:
        return d->scale > 0 ? (Layout){ 1, 2, 2 } : (Layout){ 1, sizeof(float), sizeof(float) };
    }
}

static int import_drawing(const FoveaInfer *n, FoveaInferDrawing *d, const FoveaInferDrawing *given)
{
    const char *fault = NULL;

    if (!IMPORT_STRUCT(FoveaInferDrawing, d, given, stride))
        return FAIL(&n->log, FOVEA_ERROR_INVALID, "The drawing or its struct_size is missing");
    if (!is_within(d->scale, 0, 1e30) || !is_within(d->baseline, 0, 1e9) || isinf(d->color_min) ||
        isinf(d->color_max) ||
        (d->bit_depth && !is_within(d->bit_depth, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH)))
        fault = "a number is out of range";
    else if (d->scale > 0 && d->output > FOVEA_INFER_CONFIDENCE)
        fault = "scale applies only to depth, disparity and confidence";
    else
        fault = n->task->draw ? n->task->drawing_fault(n, d) : OTHER_TASK;
    if (fault)
        return FAIL(&n->log, FOVEA_ERROR_INVALID, "Cannot make this output with %s: %s",
                    n->info.contract, fault);
    return FOVEA_OK;
}

int fovea_infer_check_drawing(const FoveaInfer *n, const FoveaInferDrawing *drawing)
{
    return import_drawing(n, &(FoveaInferDrawing){ FOVEA_INFER_DRAWING_INIT }, drawing);
}

int fovea_infer_draw(FoveaInfer *n, const FoveaInferDrawing *given)
{
    Stopwatch watch = stopwatch_start(1);
    FoveaInferDrawing d;
    const int status = import_drawing(n, &d, given);

    if (status < 0)
        return status;
    if (!n->has_result)
        return FAIL(&n->log, FOVEA_ERROR_INVALID, "There is no result to draw");
    const Layout layout = layout_of(&d);

    for (int i = 0; i < layout.planes; i++)
        if (!d.data[i] ||
            llabs(d.stride[i]) < (ptrdiff_t)n->maps.picture_width * layout.pixel_size ||
            ((uintptr_t)d.data[i] | (uintptr_t)d.stride[i]) % layout.sample_size)
            return FAIL(&n->log, FOVEA_ERROR_INVALID,
                        "The drawing lacks a plane, or has rows that overlap or are misaligned");
    const int overflows = n->task->draw(n, &d);

    end_stage(n, STAGE_DRAW, &watch);
    return overflows;
}

void fovea_infer_log_profile(const FoveaInfer *n)
{
    fovea_profile_log(&n->profile, &n->log);
}

void fovea_infer_close(FoveaInfer **infer)
{
    FoveaInfer *n = *infer;

    if (!n)
        return;
    fovea_session_close(&n->session);
    fovea_slice_threads_stop(&n->slices);
    for (int i = 0; i < COUNT_OF(n->inputs); i++)
        fovea_arena_free(&n->inputs[i].arena);
    fovea_arena_free(&n->maps.arena);
    fovea_arena_free(&n->arena);
    free(n);
    *infer = NULL;
}
