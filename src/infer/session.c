/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/session.h"

#include <string.h>

static const OrtApi *api_of(const Session *s)
{
    return &s->params.runtime->api;
}

/* Logs and releases the runtime's status, if there is one. */
static int check(const Session *s, OrtStatus *status, int error, const char *verb)
{
    if (!status)
        return FOVEA_OK;
    const OrtApi *api = api_of(s);
    const char *cause = api->GetErrorCode(status) == ORT_INVALID_PROTOBUF
                            ? "it is truncated, or is not an ONNX file"
                            : api->GetErrorMessage(status);
    const int length = (int)strcspn(cause, "\n");

    if (s->params.provider == PROVIDER_CPU)
        fovea_log(&s->params.log, FOVEA_LOG_ERROR, "Cannot %s the model '%s': %.*s", verb,
                  s->params.path, length, cause);
    else
        fovea_log(&s->params.log, FOVEA_LOG_ERROR,
                  "Cannot %s the model '%s' with the execution provider %s: %.*s", verb,
                  s->params.path, fovea_provider_name(s->params.provider), length, cause);
    api->ReleaseStatus(status);
    return error;
}

static OrtStatus *set_options(const SessionParams *p, void *options)
{
    const OrtApi *api = &p->runtime->api;
    OrtStatus *status = api->SetIntraOpNumThreads(options, p->threads);

    /* Between runs, the cores are needed for decoding and for the steps around the network. */
    if (status ||
        (status = api->AddSessionConfigEntry(options, "session.force_spinning_stop", "1")))
        return status;
    return fovea_provider_append(p->runtime, options, p->provider, p->device, p->threads);
}

int fovea_session_open(Session *s, const SessionParams *p)
{
    const OrtApi *api = &p->runtime->api;
    void *options = NULL, *env = p->runtime->env;

    *s = (Session){ .params = *p };
    int status = check(s, api->CreateSessionOptions(&options), FOVEA_ERROR_MEMORY, "load");

    if (status < 0)
        return status;
    status = check(s, set_options(p, options), FOVEA_ERROR_UNSUPPORTED, "load");
    if (status == FOVEA_OK)
        status = check(
            s,
            p->bytes ? api->CreateSessionFromArray(env, p->bytes, p->size, options, &s->handle)
                     : api->CreateSession(env, p->path, options, &s->handle),
            FOVEA_ERROR_MODEL, "load");
    api->ReleaseSessionOptions(options);
    return status;
}

/* ---- What the file declares ---- */

static OrtStatus *read_shape(const OrtApi *api, void *shape, Tensor *tensor)
{
    size_t rank = 0;
    OrtStatus *status = api->GetTensorElementType(shape, &tensor->type);

    if (status || (status = api->GetDimensionsCount(shape, &rank)))
        return status;
    tensor->rank = (int)rank;
    return api->GetDimensions(shape, tensor->dims, MIN(rank, MAX_RANK));
}

/* Moves a string from the runtime's allocator to the arena. */
static OrtStatus *take_string(const Session *s, const char **copy, char *text, Arena *arena)
{
    *copy = fovea_arena_printf(arena, "%s", text);
    return api_of(s)->AllocatorFree(s->params.runtime->allocator, text);
}

static OrtStatus *describe_tensor(const Session *s, Tensor *tensor, int is_output, size_t index,
                                  Arena *arena)
{
    const OrtApi *api = api_of(s);
    void *type = NULL, *shape = NULL;
    char *name = NULL;
    OrtStatus *status = (is_output ? api->SessionGetOutputName : api->SessionGetInputName)(
        s->handle, index, s->params.runtime->allocator, &name);

    if (status || (status = take_string(s, &tensor->name, name, arena)) ||
        (status = (is_output ? api->SessionGetOutputTypeInfo
                             : api->SessionGetInputTypeInfo)(s->handle, index, &type)))
        return status;
    if (!(status = api->CastTypeInfoToTensorInfo(type, &shape)) && shape)
        status = read_shape(api, shape, tensor);
    api->ReleaseTypeInfo(type);
    return status;
}

int fovea_session_describe(const Session *s, Signature *signature, Arena *arena)
{
    size_t inputs = 0, outputs = 0;
    OrtStatus *status = api_of(s)->SessionGetInputCount(s->handle, &inputs);

    if (!status)
        status = api_of(s)->SessionGetOutputCount(s->handle, &outputs);
    *signature = (Signature){ ARENA_NEW(arena, Tensor, inputs), ARENA_NEW(arena, Tensor, outputs),
                              (int)inputs, (int)outputs };
    for (size_t i = 0; i < inputs && !status && !arena->failed; i++)
        status = describe_tensor(s, &signature->inputs[i], 0, i, arena);
    for (size_t i = 0; i < outputs && !status && !arena->failed; i++)
        status = describe_tensor(s, &signature->outputs[i], 1, i, arena);
    if (status)
        return check(s, status, FOVEA_ERROR_MODEL, "read");
    return arena->failed ? FAIL_MEMORY(&s->params.log) : FOVEA_OK;
}

const char *fovea_session_metadata(const Session *s, const char *key, Arena *arena)
{
    const OrtApi *api = api_of(s);
    const char *copy = NULL;
    void *metadata = NULL;
    char *value = NULL;
    OrtStatus *status = api->SessionGetModelMetadata(s->handle, &metadata);

    if (!status) {
        status = api->ModelMetadataLookupCustomMetadataMap(metadata, s->params.runtime->allocator,
                                                           key, &value);
        api->ReleaseModelMetadata(metadata);
    }
    if (value)
        status = take_string(s, &copy, value, arena);
    arena->failed |= status != NULL;
    api->ReleaseStatus(status);
    return copy;
}

/* ---- Running ---- */

static void release_values(const Session *s, void **values)
{
    for (int i = 0; i < MAX_TENSORS; i++) {
        if (values[i])
            api_of(s)->ReleaseValue(values[i]);
        values[i] = NULL;
    }
}

static OrtStatus *wrap_input(const Session *s, const Tensor *input, void **value)
{
    const size_t size = input->type == ONNX_INT64 ? sizeof(int64_t) : sizeof(float);

    return api_of(s)->CreateTensorWithDataAsOrtValue(s->params.runtime->memory_info, input->data,
                                                     element_count(input) * size, input->dims,
                                                     input->rank, input->type, value);
}

static OrtStatus *unwrap_output(const OrtApi *api, void *value, Tensor *output)
{
    void *shape = NULL;
    OrtStatus *status = api->GetTensorTypeAndShape(value, &shape);

    if (status)
        return status;
    status = read_shape(api, shape, output);
    api->ReleaseTensorTypeAndShapeInfo(shape);
    return status ? status : api->GetTensorMutableData(value, &output->data);
}

int fovea_session_run(Session *s, Bindings *b)
{
    const char *input_names[MAX_TENSORS] = { NULL }, *output_names[MAX_TENSORS] = { NULL };
    void *inputs[MAX_TENSORS] = { NULL };
    OrtStatus *status = NULL;

    release_values(s, s->outputs);
    for (int i = 0; i < b->input_count && !status; i++) {
        input_names[i] = b->inputs[i].name;
        status = wrap_input(s, &b->inputs[i], &inputs[i]);
    }
    for (int i = 0; i < b->output_count; i++)
        output_names[i] = b->outputs[i].name;
    if (!status)
        status = api_of(s)->Run(s->handle, NULL, input_names, inputs, b->input_count, output_names,
                                b->output_count, s->outputs);
    for (int i = 0; i < b->output_count && !status; i++)
        status = unwrap_output(api_of(s), s->outputs[i], &b->outputs[i]);
    release_values(s, inputs);
    return check(s, status, FOVEA_ERROR_MODEL, "run");
}

void fovea_session_close(Session *s)
{
    release_values(s, s->outputs);
    if (s->handle)
        api_of(s)->ReleaseSession(s->handle);
    s->handle = NULL;
}
