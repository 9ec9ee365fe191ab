/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Runs a batch's branches side by side, in a CUDA graph. From one frame to the next only a few
 * addresses change, so the graph is updated and not rebuilt.
 */
#include <string.h>

#include "gpu/cuda.h"

void fovea_cuda_graph_free(const Cuda *c, CudaGraph *graph)
{
    if (graph->executable)
        c->api.cuGraphExecDestroy(graph->executable);
    if (graph->graph)
        c->api.cuGraphDestroy(graph->graph);
    graph->executable = graph->graph = NULL;
    graph->count = 0;
}

/* `args` must point to a pointer to the command's arguments. */
static CudaKernelNode describe_node(const Cuda *c, const Command *command, void **args)
{
    return (CudaKernelNode){ .function = c->functions[command->run.kernel],
                             .grid = { command->run.grid.x, command->run.grid.y, 1 },
                             .block = { fovea_gpu_threads(command->run.kernel), 1, 1 },
                             .args = args };
}

static int has_same_kernels(const CudaGraph *graph, const Command *commands, const Command *end)
{
    const CudaNode *node = graph->nodes;

    for (const Command *command = commands; command < end; command++) {
        if (command->kind != COMMAND_RUN)
            continue;
        if (command->run.kernel != node->command.run.kernel ||
            command->run.dependency != node->command.run.dependency)
            return 0;
        node++;
    }
    return 1;
}

static void update(Gpu *gpu, const CudaGraph *graph, Command *commands, const Command *end)
{
    CudaNode *node = graph->nodes;

    for (Command *command = commands; command < end; command++) {
        if (command->kind != COMMAND_RUN)
            continue;
        if (command->run.grid.x != node->command.run.grid.x ||
            command->run.grid.y != node->command.run.grid.y ||
            memcmp(command->run.args, node->command.run.args, command->run.size) != 0) {
            void *args = command->run.args;
            const CudaKernelNode params = describe_node(gpu->priv, command, &args);

            (void)CALL(cuGraphExecKernelNodeSetParams(graph->executable, node->handle, &params));
            node->command = *command;
        }
        node++;
    }
}

/* `dependencies` lists each branch's last node: first those before the last join, then the rest. */
static void add_nodes(Gpu *gpu, CudaGraph *graph, Command *commands, const Command *end)
{
    void **joined = graph->dependencies, **open = joined, **next = joined;

    for (Command *command = commands; command < end; command++) {
        if (command->kind != COMMAND_RUN)
            continue;
        const int continues = command->run.dependency == DEPENDS_ON_PREVIOUS;
        void *args = command->run.args;
        const CudaKernelNode params = describe_node(gpu->priv, command, &args);
        CudaNode *node = &graph->nodes[graph->count++];

        if (command->run.dependency == DEPENDS_ON_ALL) {
            joined = open;
            open = next;
        }
        next -= continues;
        const size_t count = continues ? 1 : open - joined;

        node->command = *command;
        (void)CALL(cuGraphAddKernelNode(&node->handle, graph->graph,
                                        count ? (continues ? next : joined) : NULL, count,
                                        &params));
        *next++ = node->handle;
    }
}

static void build(Gpu *gpu, CudaGraph *graph, Command *commands, const Command *end, int count)
{
    fovea_cuda_graph_free(gpu->priv, graph);
    if (count > graph->capacity) {
        graph->capacity = 2 * count;
        graph->nodes = ARENA_NEW(&gpu->arena, CudaNode, graph->capacity);
        graph->dependencies = ARENA_NEW(&gpu->arena, void *, graph->capacity);
    }
    if (gpu->arena.failed)
        gpu->status = FAIL_MEMORY(&gpu->log);
    if (!CALL(cuGraphCreate(&graph->graph, 0)))
        return;
    add_nodes(gpu, graph, commands, end);
    (void)CALL(cuGraphInstantiateWithFlags(&graph->executable, graph->graph, 0));
}

int fovea_cuda_graph_launch(Gpu *gpu, CudaGraph *graph, Batch *batch)
{
    Command *const commands = batch->commands;
    const Command *end = commands;
    int count = 0, has_branches = 0;

    /* Uploads are on a stream of their own. */
    for (;
         end < commands + batch->count && (end->kind == COMMAND_RUN || end->kind == COMMAND_UPLOAD);
         end++) {
        count += end->kind == COMMAND_RUN;
        has_branches |= end->kind == COMMAND_RUN && end->run.dependency == DEPENDS_ON_JOIN;
    }
    const int recurs = count == graph->previous_count;

    graph->previous_count = count;
    if (!has_branches || gpu->status < 0)
        return 0;
    if (count == graph->count && has_same_kernels(graph, commands, end))
        update(gpu, graph, commands, end);
    else if (recurs)
        build(gpu, graph, commands, end, count);
    else
        return 0;
    (void)CALL(cuGraphLaunch(graph->executable, ((Cuda *)gpu->priv)->stream));
    return (int)(end - commands);
}
