/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests an execution provider with a graph of one node. */
#include "infer/session.h"

/* A serialised ModelProto of opset 13: y = MatMul(x, x), for 2x2 floats. */
static const char model[] = "\x08\x07"
                            "\x42\x02\x10\x0d"
                            "\x3a\x40"
                            "\x0a\x11\x0a\x01x\x0a\x01x\x12\x01y\x22\x06MatMul"
                            "\x12\x01g"
                            "\x5a\x13\x0a\x01x\x12\x0e\x0a\x0c\x08\x01\x12\x08"
                            "\x0a\x02\x08\x02\x0a\x02\x08\x02"
                            "\x62\x13\x0a\x01y\x12\x0e\x0a\x0c\x08\x01\x12\x08"
                            "\x0a\x02\x08\x02\x0a\x02\x08\x02";

static int run_graph(Session *session)
{
    static const float square[] = { 7, 10, 15, 22 };
    float matrix[] = { 1, 2, 3, 4 };
    Bindings bindings = { { { "x", ONNX_FLOAT, 2, { 2, 2 }, matrix } }, { { .name = "y" } }, 1, 1 };
    const int status = fovea_session_run(session, &bindings);
    const float *got = bindings.outputs[0].data;

    for (int i = 0; i < COUNT_OF(square) && status == FOVEA_OK; i++)
        if (got[i] != square[i])
            return FAIL(&session->params.log, FOVEA_ERROR_MODEL,
                        "A matrix product has %g where it should have %g", got[i], square[i]);
    return status;
}

int fovea_runtime_test(const char *name, FoveaLogCallback callback, void *opaque)
{
    const Log log = { callback, opaque };
    const Runtime *runtime = fovea_runtime_get(&log);
    const int provider = runtime ? fovea_provider_find(runtime, name, &log) : -1;
    Session session;

    if (provider < 0)
        return FOVEA_ERROR_UNSUPPORTED;
    const SessionParams params = { runtime,  "built-in",   model,     sizeof(model) - 1,
                                   provider, .threads = 1, .log = log };
    const int status =
        fovea_session_open(&session, &params) < 0 ? FOVEA_ERROR_UNSUPPORTED : run_graph(&session);

    fovea_session_close(&session);
    return status;
}
