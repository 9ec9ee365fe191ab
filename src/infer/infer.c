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

static int load_model(FoveaInfer *infer)
{
    const FoveaInferParams *p = &infer->params;
    const Runtime *runtime = fovea_runtime_get(&infer->log);

    if (!runtime)
        return FOVEA_ERROR_UNSUPPORTED;
    infer->chooses_provider = !p->provider || !strcasecmp(p->provider, "auto");
    const int provider = infer->chooses_provider
                             ? PROVIDER_CPU
                             : fovea_provider_find(runtime, p->provider, &infer->log);
    int status = provider < 0 ? provider : fovea_find_model(infer);

    if (status < 0)
        return status;
    const SessionParams session = { runtime,   infer->info.path, .provider = provider,
                                    p->device, p->threads,       infer->log };

    if ((status = fovea_session_open(&infer->session, &session)) < 0 ||
        (status = fovea_session_describe(&infer->session, &infer->signature, &infer->arena)) < 0)
        return status;
    infer->info.provider = fovea_provider_name(provider);
    return fovea_contract_bind(&infer->ports, &infer->signature, p->task, infer->info.path,
                               &infer->log);
}

static int bind_tokens(FoveaInfer *infer)
{
    Bindings *b = &infer->ports.bindings;

    infer->tokens = infer->params.tokens ? infer->params.tokens : FOVEA_MAX_TOKENS;
    if (b->input_count > infer->ports.contract->image_count) {
        b->inputs[1].dims[0] = 1;
        b->inputs[1].data = &infer->tokens;
    } else if (infer->params.tokens) {
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "tokens is set, but the model '%s' has no input num_tokens", infer->info.path);
    }
    return FOVEA_OK;
}

static int open_context(FoveaInfer *infer)
{
    FoveaInferParams *p = &infer->params;
    const char *fault = params_fault(p);

    if (fault)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "%s", fault);
    int status = fovea_cpu_resolve(&p->cpu, &infer->log);

    infer->info.cpu = p->cpu;
    infer->info.threads = p->threads = resolve_threads(p->threads);
    p->pixel_aspect = p->pixel_aspect > 0 ? p->pixel_aspect : 1;
    if (status < 0 || (status = load_model(infer)) < 0 || (status = bind_tokens(infer)) < 0 ||
        (status = fovea_check_input_size(infer)) < 0)
        return status;
    const Contract *contract = infer->ports.contract;

    infer->info.task = contract->task;
    infer->info.contract = contract->name;
    infer->info.normalization = p->normalization ? p->normalization : contract->normalization;
    if (!infer->info.normalization)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "The model '%s' does not tell which input it was trained on. Set normalize to "
                    "unit (RGB from 0 to 1), imagenet or symmetric (from -1 to 1)",
                    infer->info.path);
    infer->dsp = DSP_FOR_LEVEL(fovea_infer_dsp, p->cpu);
    infer->task = tasks[contract->task];
    if (!(infer->state = fovea_arena_alloc(&infer->arena, 1, infer->task->state_size)))
        return FAIL_MEMORY(&infer->log);
    if (infer->task->open && (status = infer->task->open(infer)) < 0)
        return status;
    return start_threads(&infer->slices, p->threads, &infer->log);
}

int fovea_infer_open(FoveaInfer **handle, const FoveaInferParams *given)
{
    FoveaInferParams params;

    *handle = NULL;
    if (!IMPORT_STRUCT(FoveaInferParams, &params, given, max_detections))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };
    FoveaInfer *infer = calloc(1, sizeof(*infer));

    if (!infer)
        return FAIL_MEMORY(&log);
    infer->log = log;
    infer->params = params;
    const int status = open_context(infer);

    if (status < 0)
        fovea_infer_close(&infer);
    *handle = infer;
    return status;
}

const FoveaInferInfo *fovea_infer_info(const FoveaInfer *infer)
{
    return &infer->info;
}

/* ---- Running ---- */

static void end_stage(FoveaInfer *infer, Stage stage, Stopwatch *watch)
{
    static const char *const names[STAGES] = { "preprocess", "network", "postprocess", "draw" };
    const int64_t ns = stopwatch_lap(watch);

    fovea_profile_add(&infer->profile, stage, names[stage], ns);
    *(stage == STAGE_NETWORK ? &infer->info.network_ns : &infer->info.other_ns) += ns;
}

static int choose_provider(FoveaInfer *infer, Stopwatch *watch)
{
    if (!infer->chooses_provider)
        return FOVEA_OK;
    const int status = fovea_choose_provider(&infer->session, &infer->ports.bindings);

    infer->chooses_provider = 0;
    infer->info.provider = fovea_provider_name(infer->session.params.provider);
    stopwatch_lap(watch);
    return status;
}

int fovea_infer_run(FoveaInfer *infer, const FoveaPicture *picture, const FoveaPicture *second,
                    const FoveaInferResult **result)
{
    Stopwatch watch = stopwatch_start(1);
    int status = FOVEA_OK;

    *result = NULL;
    infer->has_result = 0;
    for (int i = 0; i < infer->ports.contract->image_count; i++)
        if ((status = fovea_preprocess(infer, i, i ? second : picture)) < 0)
            return status;
    infer->info.input_width = infer->inputs->width;
    infer->info.input_height = infer->inputs->height;
    end_stage(infer, STAGE_PREPROCESS, &watch);
    if ((status = choose_provider(infer, &watch)) < 0 ||
        (status = fovea_session_run(&infer->session, &infer->ports.bindings)) < 0)
        return status;
    end_stage(infer, STAGE_NETWORK, &watch);
    infer->result = (FoveaInferResult){ .valid = NAN,
                                        .depth = { NAN, NAN, NAN, NAN, NAN },
                                        .focal = NAN,
                                        .fov = NAN,
                                        .certainty = NAN,
                                        .flow_x = NAN,
                                        .flow_y = NAN };
    if ((status = fovea_contract_check_outputs(&infer->ports, infer->info.path, &infer->log)) < 0 ||
        (status = infer->task->postprocess(infer)) < 0)
        return status;
    end_stage(infer, STAGE_POSTPROCESS, &watch);
    infer->has_result = 1;
    *result = &infer->result;
    return FOVEA_OK;
}

/* ---- Drawing ---- */

typedef struct Layout {
    int planes, pixel_size, sample_size;
} Layout;

static Layout layout_of(const FoveaInferDrawing *drawing)
{
    switch (drawing->output) {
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
        return (Layout){ 1, sample_bytes(drawing->bit_depth), sample_bytes(drawing->bit_depth) };
    default:
        return drawing->scale > 0 ? (Layout){ 1, 2, 2 }
                                  : (Layout){ 1, sizeof(float), sizeof(float) };
    }
}

static int import_drawing(const FoveaInfer *infer, FoveaInferDrawing *drawing,
                          const FoveaInferDrawing *given)
{
    const char *fault = NULL;

    if (!IMPORT_STRUCT(FoveaInferDrawing, drawing, given, stride))
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "The drawing or its struct_size is missing");
    if (!is_within(drawing->scale, 0, 1e30) || !is_within(drawing->baseline, 0, 1e9) ||
        isinf(drawing->color_min) || isinf(drawing->color_max) ||
        (drawing->bit_depth && !is_within(drawing->bit_depth, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH)))
        fault = "a number is out of range";
    else if (drawing->scale > 0 && drawing->output > FOVEA_INFER_CONFIDENCE)
        fault = "scale applies only to depth, disparity and confidence";
    else
        fault = infer->task->draw ? infer->task->drawing_fault(infer, drawing) : OTHER_TASK;
    if (fault)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "Cannot make this output with %s: %s",
                    infer->info.contract, fault);
    return FOVEA_OK;
}

int fovea_infer_check_drawing(const FoveaInfer *infer, const FoveaInferDrawing *drawing)
{
    return import_drawing(infer, &(FoveaInferDrawing){ FOVEA_INFER_DRAWING_INIT }, drawing);
}

int fovea_infer_draw(FoveaInfer *infer, const FoveaInferDrawing *given)
{
    Stopwatch watch = stopwatch_start(1);
    FoveaInferDrawing drawing;
    const int status = import_drawing(infer, &drawing, given);

    if (status < 0)
        return status;
    if (!infer->has_result)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "There is no result to draw");
    const Layout layout = layout_of(&drawing);

    for (int i = 0; i < layout.planes; i++)
        if (!drawing.data[i] ||
            llabs(drawing.stride[i]) < (ptrdiff_t)infer->maps.picture_width * layout.pixel_size ||
            ((uintptr_t)drawing.data[i] | (uintptr_t)drawing.stride[i]) % layout.sample_size)
            return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                        "The drawing lacks a plane, or has rows that overlap or are misaligned");
    const int overflows = infer->task->draw(infer, &drawing);

    end_stage(infer, STAGE_DRAW, &watch);
    return overflows;
}

void fovea_infer_log_profile(const FoveaInfer *infer)
{
    fovea_profile_log(&infer->profile, &infer->log);
}

void fovea_infer_close(FoveaInfer **handle)
{
    FoveaInfer *infer = *handle;

    if (!infer)
        return;
    fovea_session_close(&infer->session);
    fovea_slice_threads_stop(&infer->slices);
    for (int i = 0; i < COUNT_OF(infer->inputs); i++)
        fovea_arena_free(&infer->inputs[i].arena);
    fovea_arena_free(&infer->maps.arena);
    fovea_arena_free(&infer->arena);
    free(infer);
    *handle = NULL;
}
