/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A libcuda.so.1 for tests, which is never installed. It runs the kernels as C, so it says nothing
 * of the PTX, of warps or of speed. It is stricter than the real one: work waits until something
 * waits for it, device memory is closed to the host, and a wrong context aborts.
 *
 * STAND_IN_FAIL=NAME:N makes the Nth call of a function fail, or with "cu" the Nth of any.
 * STAND_IN_SKIP=KERNEL leaves a kernel out in silence, as a faulty driver might.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "gpu/cuda_api.h"
#include "shaders/common/table.h"
#include "threads.h"

enum {
    LAUNCH_FAILED = 719,
    NOT_FOUND = 500,
    NO_BINARY_FOR_GPU = 209,
    HOST_MEMORY = 1,
    TEXTURE_ALIGNMENT = 14,
    ARGS_SIZE = 128,
    MAX_NESTING = 8,
    MAX_NODES = 2048,
};

#define HEAP_SIZE ((size_t)1 << 36)

/* CUDA_MEMCPY2D. */
typedef struct Side {
    size_t x, y;
    int kind;
    char *host, *device, *array;
    size_t pitch;
} Side;

typedef struct Copy {
    Side from, to;
    size_t width, height;
} Copy;

typedef struct Function {
    const char *name;
    void (*run)(const void *);
    int threads, buffers;
} Function;

typedef struct Stream {
    struct Context *context;
    struct Work *first, *last;
    int64_t queued, done;
} Stream;

typedef struct Event {
    Stream *stream;
    int64_t place;
    int was_queried;
} Event;

typedef struct Context {
    Stream legacy;
} Context;

/* A launch, a copy, or a wait. */
typedef struct Work {
    struct Work *next;
    const Function *function;
    int groups[2];
    uint64_t args[ARGS_SIZE / sizeof(uint64_t)];
    Copy copy;
    char *staged;
    Event awaited;
} Work;

typedef struct Allocation {
    struct Allocation *next;
    char *begin;
    size_t size;
    const Context *context; /* NULL if it is pinned */
} Allocation;

#define DECLARE(name, ...) int name(__VA_ARGS__);
CUDA_FUNCTIONS(DECLARE)

#define DECLARE_KERNEL(name, variant, ...) void name##_##variant(const void *);
KERNEL_TABLE(DECLARE_KERNEL)

#define DESCRIBE(name, variant, threads, buffers)                                                  \
    { #name "_" #variant, name##_##variant, threads, buffers },
static const Function functions[] = { KERNEL_TABLE(DESCRIBE) };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local Context *contexts[MAX_NESTING];
static _Thread_local int depth;
static Context primary = { .legacy.context = &primary };
static Allocation *allocations;
static char *heap;
static size_t heap_used;

/* For the tests to read. */
int stand_in_live_objects, stand_in_allocations, stand_in_primary_retains, stand_in_graph_launches;

/* ---- What all calls share ---- */

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "stand-in: %s needs %s\n", __func__, #condition);                      \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static int is_to_fail(const char *function)
{
    static char earlier[64];
    static long calls;
    const char *wish = getenv("STAND_IN_FAIL");
    const size_t length = wish ? strcspn(wish, ":") : 0;

    if (strcmp(earlier, wish ? wish : "") != 0)
        calls = 0;
    snprintf(earlier, sizeof(earlier), "%s", wish ? wish : "");
    return length && wish[length] && !strncmp(function, wish, length) &&
           ++calls == strtol(wish + length + 1, NULL, 10);
}

static void unlock(const int *is_locked)
{
    (void)is_locked;
    pthread_mutex_unlock(&lock);
}

#define LOCK                                                                                       \
    __attribute__((cleanup(unlock), unused)) const int is_locked = !pthread_mutex_lock(&lock)

/* Starts a call that needs a context and can fail. Calls that free an object never fail. */
#define ENTER                                                                                      \
    LOCK;                                                                                          \
    REQUIRE(depth > 0);                                                                            \
    if (is_to_fail(__func__))                                                                      \
    return strstr(__func__, "Alloc") ? CUDA_OUT_OF_MEMORY : LAUNCH_FAILED

static void *new_object(size_t size)
{
    void *object = calloc(1, size);

    REQUIRE(object);
    stand_in_live_objects++;
    return object;
}

static int free_object(void *object)
{
    stand_in_live_objects--;
    free(object);
    return 0;
}

static Context *current(void)
{
    REQUIRE(depth > 0);
    return contexts[depth - 1];
}

/* ---- Devices and contexts ---- */

int cuInit(unsigned flags)
{
    LOCK;
    if (!heap)
        heap = mmap(NULL, HEAP_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(heap != MAP_FAILED && !flags);
    return 0;
}

int cuGetErrorName(int error, const char **name)
{
    *name = error == CUDA_OUT_OF_MEMORY
                ? "CUDA_ERROR_OUT_OF_MEMORY"
                : (error == LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : "CUDA_ERROR_UNKNOWN");
    return 0;
}

int cuGetErrorString(int error, const char **text)
{
    return cuGetErrorName(error, text);
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return index != 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "stand-in");
    return device;
}

/* STAND_IN_MAJOR overrides the major compute capability. */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const char *major = getenv("STAND_IN_MAJOR");

    *value = attribute == TEXTURE_ALIGNMENT ? 512 : 0;
    if (attribute == CUDA_CAPABILITY_MAJOR)
        *value = major ? (int)strtol(major, NULL, 10) : 9;
    return device;
}

int cuCtxPushCurrent_v2(void *context)
{
    REQUIRE(context && depth < MAX_NESTING);
    contexts[depth++] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context)
{
    *context = current();
    depth--;
    return 0;
}

int cuCtxCreate_v2(Context **context, unsigned flags, int device)
{
    LOCK;
    *context = new_object(sizeof(Context));
    (*context)->legacy.context = *context;
    return cuCtxPushCurrent_v2(*context);
}

int cuCtxDestroy_v2(Context *context)
{
    LOCK;
    for (const Allocation *a = allocations; a; a = a->next)
        REQUIRE(a->context != context);
    return free_object(context);
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    LOCK;
    *context = &primary;
    stand_in_primary_retains++;
    return device;
}

int cuCtxGetDevice(int *device)
{
    ENTER;
    *device = 0;
    return 0;
}

/* ---- Streams ---- */

static Stream *stream_of(void *handle)
{
    Stream *stream = handle ? handle : &current()->legacy;

    REQUIRE(stream->context == current());
    return stream;
}

static void copy_rows(const Copy *c)
{
    const char *from = c->from.kind == HOST_MEMORY ? c->from.host : c->from.device;
    char *to = c->to.kind == HOST_MEMORY ? c->to.host : c->to.device;

    for (size_t y = 0; y < c->height; y++)
        memcpy(to + y * c->to.pitch, from + y * c->from.pitch, c->width);
}

static void run_up_to(Stream *stream, int64_t place)
{
    for (; stream->done < place; stream->done++) {
        Work *work = stream->first;

        if (work->awaited.stream)
            run_up_to(work->awaited.stream, work->awaited.place);
        else if (work->function)
            stand_in_launch(work->function->run, work->args, work->groups[0], work->groups[1],
                            work->function->threads);
        else
            copy_rows(&work->copy);
        stream->first = work->next;
        free(work->staged);
        free_object(work);
    }
}

static int wait_for(Stream *stream, int64_t place)
{
    REQUIRE(!mprotect(heap, heap_used, PROT_READ | PROT_WRITE));
    run_up_to(stream, place);
    REQUIRE(!mprotect(heap, heap_used, PROT_NONE));
    return 0;
}

static Work *add_work(void *handle)
{
    Stream *stream = stream_of(handle);
    Work *work = new_object(sizeof(*work));

    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->queued++;
    return stream->last = work;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    ENTER;
    *stream = new_object(sizeof(Stream));
    ((Stream *)*stream)->context = current();
    return 0;
}

int cuStreamSynchronize(void *stream)
{
    LOCK;
    return wait_for(stream_of(stream), stream_of(stream)->queued);
}

int cuStreamDestroy_v2(void *stream)
{
    LOCK;
    REQUIRE(!stream_of(stream)->first);
    return free_object(stream);
}

int cuStreamWaitEvent(void *stream, void *event, unsigned flags)
{
    ENTER;
    add_work(stream)->awaited = *(const Event *)event;
    return 0;
}

int cuEventCreate(void **event, unsigned flags)
{
    ENTER;
    *event = new_object(sizeof(Event));
    return 0;
}

int cuEventDestroy_v2(void *event)
{
    LOCK;
    return free_object(event);
}

int cuEventRecord(void *event, void *stream)
{
    ENTER;
    *(Event *)event = (Event){ stream_of(stream), stream_of(stream)->queued, 0 };
    return 0;
}

int cuEventSynchronize(void *event)
{
    ENTER;
    return wait_for(((Event *)event)->stream, ((Event *)event)->place);
}

/* The first query of an event always reports that it is not ready. */
int cuEventQuery(void *event)
{
    Event *e = event;

    ENTER;
    return e->was_queried++ ? wait_for(e->stream, e->place) : CUDA_NOT_READY;
}

/* Each piece of work takes a millisecond. */
int cuEventElapsedTime(float *ms, void *start, void *end)
{
    const Event *last = end;

    ENTER;
    REQUIRE(last->stream->done >= last->place);
    *ms = (float)(last->place - ((const Event *)start)->place);
    return 0;
}

/* ---- Memory ---- */

static Allocation **find(const void *pointer)
{
    Allocation **link = &allocations;

    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->begin >= (*link)->size)
        link = &(*link)->next;
    return link;
}

static char *pointer_of(CudaPointer address)
{
    return heap + (address - (uintptr_t)heap);
}

static int is_on_device(const char *pointer, size_t size)
{
    const Allocation *a = *find(pointer);

    return a && a->context == current() && pointer + size <= a->begin + a->size;
}

static char *allocate(char *begin, size_t size, const Context *context)
{
    Allocation *a = new_object(sizeof(*a));

    *a = (Allocation){ allocations, memset(begin, STAND_IN_POISON, size), size, context };
    allocations = a;
    stand_in_allocations++;
    return begin;
}

int cuMemAlloc_v2(CudaPointer *pointer, size_t size)
{
    const size_t pages = ALIGN_UP(size, (size_t)1 << 16);

    ENTER;
    REQUIRE(heap_used + pages <= HEAP_SIZE &&
            !mprotect(heap + heap_used, pages, PROT_READ | PROT_WRITE));
    *pointer = (uintptr_t)allocate(heap + heap_used, size, current());
    REQUIRE(!mprotect(heap + heap_used, pages, PROT_NONE));
    heap_used += pages;
    return 0;
}

int cuMemAllocHost_v2(void **pointer, size_t size)
{
    ENTER;
    *pointer = allocate(new_object(size), size, NULL);
    return 0;
}

static int forget(const char *begin)
{
    Allocation **link = find(begin), *a = *link;

    REQUIRE(a && a->begin == begin && (!a->context || a->context == current()));
    *link = a->next;
    if (a->context)
        madvise(a->begin, a->size, MADV_DONTNEED);
    else
        free_object(a->begin);
    return free_object(a);
}

int cuMemFree_v2(CudaPointer pointer)
{
    LOCK;
    wait_for(stream_of(NULL), stream_of(NULL)->queued);
    return forget(pointer_of(pointer));
}

int cuMemFreeHost(void *pointer)
{
    LOCK;
    return forget(pointer);
}

/* As in the real driver, pageable memory is no longer accessed after the call returns. */
int cuMemcpy2DAsync_v2(const Copy *given, void *stream)
{
    Copy copy = *given;

    ENTER;
    for (const Side *side = &copy.from; side; side = side == &copy.from ? &copy.to : NULL)
        REQUIRE(side->kind == HOST_MEMORY ||
                is_on_device(side->device, (copy.height - 1) * side->pitch + copy.width));
    Work *work = add_work(stream);

    work->copy = copy;
    if (copy.from.kind == HOST_MEMORY && !*find(copy.from.host)) {
        work->staged = malloc(copy.width * copy.height);
        REQUIRE(work->staged);
        work->copy.from = copy.to =
            (Side){ .kind = HOST_MEMORY, .host = work->staged, .pitch = copy.width };
        copy_rows(&copy);
    } else if (copy.to.kind == HOST_MEMORY && !*find(copy.to.host)) {
        wait_for(stream_of(stream), stream_of(stream)->queued);
    }
    return 0;
}

int cuMemcpyHtoDAsync_v2(CudaPointer to, const void *from, size_t size, void *stream)
{
    return cuMemcpy2DAsync_v2(
        &(Copy){
            { .kind = HOST_MEMORY, .host = (char *)from }, { .device = pointer_of(to) }, size, 1 },
        stream);
}

int cuMemcpyDtoHAsync_v2(void *to, CudaPointer from, size_t size, void *stream)
{
    return cuMemcpy2DAsync_v2(
        &(Copy){ { .device = pointer_of(from) }, { .kind = HOST_MEMORY, .host = to }, size, 1 },
        stream);
}

/* ---- Kernels. A module is its PTX, which must have the function. ---- */

int cuModuleLoadData(void **module, const void *text)
{
    if (!strstr(text, ".entry "))
        return NO_BINARY_FOR_GPU;
    ENTER;
    *module = new_object(sizeof(text));
    *(const void **)*module = text;
    return 0;
}

int cuModuleUnload(void *module)
{
    LOCK;
    return free_object(module);
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    char entry[128];

    ENTER;
    snprintf(entry, sizeof(entry), ".entry %s(", name);
    for (int i = 0; i < COUNT_OF(functions); i++) {
        *function = (void *)&functions[i];
        if (!strcmp(functions[i].name, name) && strstr(*(const char **)module, entry))
            return 0;
    }
    return NOT_FOUND;
}

/* Kernels only read their own arguments, but this copies as many as any can have. */
static Work describe_launch(const CudaKernelNode *node)
{
    const Function *f = node->function;
    Work work = { .function = f, .groups = { (int)node->grid[0], (int)node->grid[1] } };

    REQUIRE(node->grid[0] && node->grid[1] && node->grid[1] <= UINT16_MAX && node->grid[2] == 1);
    REQUIRE((int)node->block[0] == f->threads && node->block[1] == 1 && node->block[2] == 1);
    REQUIRE(!node->shared_bytes && !node->extra);
    memcpy(work.args, node->args[0], sizeof(work.args));
    return work;
}

static void add_launch(void *stream, const Work *work)
{
    const char *skipped = getenv("STAND_IN_SKIP");

    for (int i = 0; i < work->function->buffers; i++)
        REQUIRE(!work->args[i] || is_on_device(pointer_of(work->args[i]), 1));
    if (!skipped || strcmp(skipped, work->function->name) != 0)
        *add_work(stream) = *work;
}

int cuLaunchKernel(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared,
                   void *stream, void **args, void **extra)
{
    ENTER;
    const Work work = describe_launch(&(CudaKernelNode){ function,
                                                         { groups_x, groups_y, groups_z },
                                                         { threads_x, threads_y, threads_z },
                                                         shared,
                                                         args,
                                                         extra });

    add_launch(stream, &work);
    return 0;
}

/* ---- Graphs. The latest node that is ready runs first, so that a missing dependency shows. ----
 */

typedef struct Node {
    Work work;
    struct Node *dependencies[MAX_NODES];
    size_t dependency_count;
    int is_launched;
} Node;

typedef struct Graph {
    Node *nodes[MAX_NODES];
    int count;
} Graph;

int cuGraphCreate(void **graph, unsigned flags)
{
    ENTER;
    *graph = new_object(sizeof(Graph));
    return 0;
}

int cuGraphDestroy(void *handle)
{
    Graph *graph = handle;

    LOCK;
    for (int i = 0; i < graph->count; i++)
        free_object(graph->nodes[i]);
    return free_object(graph);
}

int cuGraphAddKernelNode(void **handle, void *graph, void *const *dependencies, size_t count,
                         const CudaKernelNode *params)
{
    Graph *g = graph;

    ENTER;
    REQUIRE(g->count < MAX_NODES && count <= (size_t)g->count);
    Node *node = *handle = g->nodes[g->count++] = new_object(sizeof(Node));

    node->work = describe_launch(params);
    for (; node->dependency_count < count; node->dependency_count++)
        node->dependencies[node->dependency_count] = dependencies[node->dependency_count];
    return 0;
}

/* An executable graph only points to its graph. */
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags)
{
    ENTER;
    *executable = new_object(sizeof(graph));
    *(void **)*executable = graph;
    return 0;
}

int cuGraphExecDestroy(void *executable)
{
    LOCK;
    return free_object(executable);
}

int cuGraphExecKernelNodeSetParams(void *executable, void *node, const CudaKernelNode *params)
{
    ENTER;
    ((Node *)node)->work = describe_launch(params);
    return 0;
}

static int is_ready(const Node *node)
{
    for (size_t i = 0; i < node->dependency_count; i++)
        if (!node->dependencies[i]->is_launched)
            return 0;
    return !node->is_launched;
}

int cuGraphLaunch(void *executable, void *stream)
{
    const Graph *graph = *(Graph **)executable;

    ENTER;
    for (int i = 0; i < graph->count; i++)
        graph->nodes[i]->is_launched = 0;
    for (int launched = 0; launched < graph->count; launched++) {
        int i = graph->count - 1;

        while (!is_ready(graph->nodes[i]))
            i--;
        add_launch(stream, &graph->nodes[i]->work);
        graph->nodes[i]->is_launched = 1;
    }
    stand_in_graph_launches++;
    return 0;
}
