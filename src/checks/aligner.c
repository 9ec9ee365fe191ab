/*
 * Alignment as an edit distance. Each distorted frame in the queue is matched with a reference,
 * perhaps after some are skipped, or is called an added frame. The cheapest way through the whole
 * queue decides, but only for its first frame.
 */
#include <fovea/align.h>

#include <math.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/cpu.h"
#include "base/log.h"
#include "checks/sketch.h"

/*
 * Costs, in the units of a Likeness's distance. One clear mismatch pays for an edit, but not for
 * the two that would hide a single damaged frame.
 */
#define COST_MISMATCH  3.0F /* at most */
#define COST_EDIT      1.5F
#define COST_ADDED     1.0F  /* for each frame, beside the edit */
#define COST_UNRELATED 0.25F /* of a frame that is like no reference, wherever it goes */
#define TIE_BREAKER    0.01F /* of two frames that fit one reference best, the closer gets it */
#define SAME_COST      1e-4F

enum {
    PROOF_FRAMES = 8, /* the fewest that are seen after the longest run of added ones */
    SIDES = 2,
};

typedef struct Queue {
    Sketch *sketches;
    double *times;
    int size, first, count;
} Queue;

/* The least cost of the frames from one on, for each reference that it could be due at. */
typedef struct Costs {
    float *fresh, *while_adding;
} Costs;

struct FoveaAligner {
    Arena arena;
    Log log;
    Sketcher sketcher;
    int reach;
    Queue queues[SIDES];
    Likeness *likenesses; /* [distorted slot][reference slot] */
    Costs costs;
    float *matched; /* the same, of a frame that is matched there */
    int *due;       /* each distorted frame's reference, if there are no more edits */
    double shift;
    int added_run;
};

static int slot_of(const Queue *queue, int index)
{
    return (queue->first + index) % queue->size;
}

static double time_of(const Queue *queue, int index)
{
    return queue->times[slot_of(queue, index)];
}

static void drop_oldest(Queue *queue)
{
    queue->first = slot_of(queue, !!queue->count);
    queue->count -= !!queue->count;
}

static void allocate(FoveaAligner *a, FoveaCpuLevel cpu)
{
    const int frames = a->reach + a->reach / 2 + PROOF_FRAMES, references = frames + a->reach;

    fovea_sketcher_init(&a->sketcher, FOVEA_MAX_SIDE, cpu, &a->arena);
    for (int side = 0; side < SIDES; side++) {
        const int size = side == FOVEA_REFERENCE ? references : frames;
        a->queues[side] = (Queue){ .sketches = ARENA_NEW(&a->arena, Sketch, size),
                                   .times = ARENA_NEW(&a->arena, double, size),
                                   .size = size };
    }
    a->likenesses = ARENA_NEW(&a->arena, Likeness, (size_t)frames * references);
    a->costs.fresh = ARENA_NEW(&a->arena, float, references + 1);
    a->costs.while_adding = ARENA_NEW(&a->arena, float, references + 1);
    a->matched = ARENA_NEW(&a->arena, float, references + 1);
    a->due = ARENA_NEW(&a->arena, int, frames);
}

int fovea_aligner_open(FoveaAligner **aligner, const FoveaAlignerParams *given)
{
    FoveaAlignerParams params;

    *aligner = NULL;
    if (!IMPORT_STRUCT(FoveaAlignerParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };
    if (params.reach < 1 || params.reach > FOVEA_MAX_ALIGN)
        return FAIL(&log, FOVEA_ERROR_INVALID, "Alignment reaches from 1 to %d frames, not %d",
                    FOVEA_MAX_ALIGN, params.reach);
    const int status = fovea_cpu_settle(&params.cpu, &log);
    if (status < 0)
        return status;

    FoveaAligner *a = *aligner = calloc(1, sizeof(*a));
    if (a) {
        a->log = log;
        a->reach = params.reach;
        allocate(a, params.cpu);
    }
    if (a && !a->arena.failed)
        return FOVEA_OK;
    fovea_aligner_close(aligner);
    return FAIL_MEMORY(&log);
}

int fovea_aligner_queue_size(const FoveaAligner *a, FoveaSide side)
{
    return a->queues[side == FOVEA_REFERENCE].size;
}

static Likeness *likeness_of(const FoveaAligner *a, int frame, int reference)
{
    const Queue *references = &a->queues[FOVEA_REFERENCE];
    return &a->likenesses[slot_of(&a->queues[FOVEA_DISTORTED], frame) * references->size +
                          slot_of(references, reference)];
}

static void compare(const FoveaAligner *a, int frame, int reference)
{
    const Queue *frames = &a->queues[FOVEA_DISTORTED], *references = &a->queues[FOVEA_REFERENCE];

    *likeness_of(a, frame, reference) =
        fovea_sketch_compare(a->sketcher.dsp, &frames->sketches[slot_of(frames, frame)],
                             &references->sketches[slot_of(references, reference)]);
}

int fovea_aligner_add(FoveaAligner *a, FoveaSide side, const FoveaPicture *given, double time)
{
    const int is_reference = side == FOVEA_REFERENCE;
    Queue *queue = &a->queues[is_reference];
    FoveaPicture picture;
    const char *fault = IMPORT_STRUCT(FoveaPicture, &picture, given, stride)
                            ? fovea_picture_fault(&picture, PLANES)
                            : "is missing, or lacks its struct_size";

    if (fault)
        return FAIL(&a->log, FOVEA_ERROR_INVALID, "A picture that is to be aligned %s", fault);
    if (queue->count == queue->size)
        return FOVEA_AGAIN;
    const int index = queue->count++;
    fovea_sketch(&queue->sketches[slot_of(queue, index)], &a->sketcher, &picture);
    queue->times[slot_of(queue, index)] = time;
    for (int other = 0; other < a->queues[!is_reference].count; other++)
        compare(a, is_reference ? other : index, is_reference ? index : other);
    return FOVEA_OK;
}

void fovea_aligner_drop_reference(FoveaAligner *a)
{
    drop_oldest(&a->queues[FOVEA_REFERENCE]);
}

double fovea_aligner_shift(const FoveaAligner *a)
{
    return a->shift;
}

/* Fills in `due`. Returns how many frames have all the references in view that they could reach. */
static int find_due(const FoveaAligner *a)
{
    const Queue *frames = &a->queues[FOVEA_DISTORTED], *references = &a->queues[FOVEA_REFERENCE];
    const int has_ended = references->count < references->size;
    int count = 1;

    for (int at = a->due[0] = 0; count < frames->count; a->due[count++] = at) {
        const double time = time_of(frames, count) + a->shift;

        while (at + 1 < references->count &&
               2 * time > time_of(references, at) + time_of(references, at + 1))
            at++;
        /* Past the last reference, each frame takes one step. */
        if (a->due[count - 1] >= references->count - 1)
            at++;
        if (!has_ended && at + a->reach >= references->count)
            break;
    }
    return count;
}

/* Fills in `matched`, given the costs of the next frame, which is due `step` references later. */
static void match(const FoveaAligner *a, int frame, int step)
{
    const int count = a->queues[FOVEA_REFERENCE].count;
    Likeness best = { 0, INFINITY };

    for (int i = 0; i < count; i++)
        best =
            likeness_of(a, frame, i)->distance < best.distance ? *likeness_of(a, frame, i) : best;
    for (int i = 0; i < count; i++) {
        const Likeness *own = likeness_of(a, frame, i);
        const float excess = own->distance - best.distance - SKETCH_DOUBT;
        const float cost = CLAMP(excess, 0, COST_MISMATCH) + TIE_BREAKER * own->distance;

        a->matched[i] = (best.correlation < SKETCH_RELATED ? COST_UNRELATED : cost) +
                        a->costs.fresh[MIN(i + step, count)];
    }
    a->matched[count] = COST_ADDED + a->costs.fresh[count];
}

/* Turns the costs of the next frame into those of the one that has just been matched. */
static void step_back(const FoveaAligner *a)
{
    float after_skip = INFINITY;

    for (int i = a->queues[FOVEA_REFERENCE].count; i >= 0; i--) {
        const float used = MIN(a->matched[i], COST_EDIT + after_skip);
        const float added = COST_ADDED + a->costs.while_adding[i];

        a->costs.fresh[i] = MIN(used, COST_EDIT + added);
        a->costs.while_adding[i] = MIN(used, added);
        after_skip = MIN(after_skip, a->matched[i]);
    }
}

static int decide(const FoveaAligner *a)
{
    const int frames = find_due(a), references = a->queues[FOVEA_REFERENCE].count;
    int skipped = 0;

    for (int i = 0; i <= references; i++)
        a->costs.fresh[i] = a->costs.while_adding[i] = 0;
    for (int frame = frames - 1; frame >= 0; frame--) {
        match(a, frame, frame + 1 < frames ? a->due[frame + 1] - a->due[frame] : 0);
        if (frame)
            step_back(a);
    }
    /* Where an edit could as well come later, as between two equal frames, it does. */
    float least = a->matched[0] - SAME_COST;
    for (int i = 1; i <= a->reach && i < references; i++) {
        if (COST_EDIT + a->matched[i] < least) {
            least = COST_EDIT + a->matched[i];
            skipped = i;
        }
    }
    const float added = (a->added_run ? 0 : COST_EDIT) + COST_ADDED + a->costs.while_adding[0];
    return added < least && a->added_run < a->reach ? -1 : skipped;
}

int fovea_aligner_place(FoveaAligner *a)
{
    Queue *frames = &a->queues[FOVEA_DISTORTED];
    const Queue *references = &a->queues[FOVEA_REFERENCE];
    const int skipped = frames->count && references->count ? decide(a) : 0;

    if (skipped > 0)
        a->shift = time_of(references, skipped) - time_of(frames, 0);
    else if (skipped < 0 && frames->count > 1)
        a->shift -= time_of(frames, 1) - time_of(frames, 0);
    a->added_run = skipped < 0 ? a->added_run + 1 : 0;
    drop_oldest(frames);
    return skipped;
}

void fovea_aligner_close(FoveaAligner **aligner)
{
    if (*aligner)
        fovea_arena_free(&(*aligner)->arena);
    free(*aligner);
    *aligner = NULL;
}
