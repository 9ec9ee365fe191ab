/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The task of detection: picks the best boxes of YOLOv8 or Mask R-CNN, and the sphere in each. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "infer/classes.h"
#include "infer/infer.h"

enum {
    BOX_ROWS = 4, /* of YOLOv8's output, before the classes */
    USUAL_MAX_DETECTIONS = 100,
    MAX_CANDIDATES = 1 << 22,
};

/* In the network's input. */
typedef struct Box {
    float left, top, right, bottom;
} Box;

typedef struct Candidate {
    Box box;
    float score;
    int label;
} Candidate;

typedef struct Detector {
    Classes classes;
    float threshold, iou;
    int max_detections;
    int capacity; /* of the next three */
    float *scores, *labels;
    Candidate *candidates;
    FoveaDetection *detections;
} Detector;

static int refuse_layout(const FoveaInfer *infer, const Tensor *output)
{
    return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                "The model '%s' cannot be used for detection. Expected, as for YOLOv8: one output, "
                "float32[1,4+classes,boxes], without suppression. Found: %d, the first being "
                "[1,%" PRId64 ",%" PRId64 "]",
                infer->info.path, infer->signature.output_count, output->dims[1], output->dims[2]);
}

/* YOLOv5, and exports that include the suppression, have a row for each box instead. */
static int open_yolo(FoveaInfer *infer, Detector *d)
{
    const Tensor *output = infer->ports.outputs[0];
    const int64_t rows = output->rank ? output->dims[1] : -1,
                  boxes = output->rank ? output->dims[2] : -1;
    const char *names = fovea_session_metadata(&infer->session, "names", &infer->arena);

    if (infer->signature.output_count != 1 || (rows >= 0 && rows <= BOX_ROWS) ||
        (boxes >= 0 && boxes < rows))
        return refuse_layout(infer, output);
    return fovea_classes_init(&d->classes, names, rows - BOX_ROWS, infer->params.classes,
                              &infer->arena, &infer->log);
}

static int open_detector(FoveaInfer *infer)
{
    const FoveaInferParams *p = &infer->params;
    const int takes_first = family_of(infer) == FAMILY_MASK_RCNN && p->threshold == 0;
    Detector *d = infer->state;

    d->threshold = takes_first ? 0 : (float)threshold_of(infer);
    d->iou = p->iou > 0 ? (float)p->iou : 0.5F;
    d->max_detections = takes_first ? 1 : USUAL_MAX_DETECTIONS;
    d->max_detections = p->max_detections ? p->max_detections : d->max_detections;
    d->detections = ARENA_NEW(&infer->arena, FoveaDetection, d->max_detections);
    if (family_of(infer) == FAMILY_YOLO)
        return open_yolo(infer, d);
    return fovea_classes_init(&d->classes, NULL, 1, p->classes, &infer->arena, &infer->log);
}

/* ---- Candidates. Each function returns their number, or an error. ---- */

static int reserve(FoveaInfer *infer, Detector *d, int64_t count)
{
    if (count > MAX_CANDIDATES)
        return FAIL(&infer->log, FOVEA_ERROR_MODEL, "The model '%s' has given over %d boxes",
                    infer->info.path, MAX_CANDIDATES);
    if (count > d->capacity || !d->capacity) {
        const int capacity = (int)MAX(2 * count, FOVEA_MAX_DETECTIONS);

        d->scores = fovea_arena_reserve(&infer->arena, capacity, sizeof(float));
        d->labels = fovea_arena_reserve(&infer->arena, capacity, sizeof(float));
        d->candidates = fovea_arena_reserve(&infer->arena, capacity, sizeof(Candidate));
        d->capacity = capacity;
    }
    return infer->arena.failed ? FAIL_MEMORY(&infer->log) : FOVEA_OK;
}

static int list_yolo(FoveaInfer *infer, Detector *d)
{
    const Tensor *output = infer->ports.outputs[0];
    const size_t boxes = output->dims[2];
    const float *x = output->data, *y = x + boxes, *width = y + boxes, *height = width + boxes;
    const int status = output->dims[1] == BOX_ROWS + d->classes.count
                           ? reserve(infer, d, output->dims[2])
                           : refuse_layout(infer, output);
    int count = 0;

    if (status < 0)
        return status;
    memset(d->scores, 0, boxes * sizeof(*d->scores));
    for (int c = 0; c < d->classes.count; c++)
        if (d->classes.is_wanted[c])
            infer->dsp->keep_best(d->scores, d->labels, x + (BOX_ROWS + c) * boxes, (float)c,
                                  (int)boxes);
    for (size_t i = 0; i < boxes; i++)
        if (d->scores[i] > d->threshold)
            d->candidates[count++] = (Candidate){ { x[i] - width[i] / 2, y[i] - height[i] / 2,
                                                    x[i] + width[i] / 2, y[i] + height[i] / 2 },
                                                  d->scores[i],
                                                  (int)d->labels[i] };
    return count;
}

static int list_mask_rcnn(FoveaInfer *infer, Detector *d)
{
    const Tensor *boxes = infer->ports.outputs[RCNN_BOXES],
                 *scores = infer->ports.outputs[RCNN_SCORES];
    const int status = reserve(infer, d, scores->dims[0]);
    int count = 0;

    if (status < 0)
        return status;
    if (boxes->dims[0] != scores->dims[0])
        return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                    "The model '%s' has given %" PRId64 " boxes and %" PRId64 " scores",
                    infer->info.path, boxes->dims[0], scores->dims[0]);
    for (int i = 0; i < scores->dims[0]; i++) {
        const float *b = (const float *)boxes->data + 4 * i,
                    score = ((const float *)scores->data)[i];

        if (score > d->threshold)
            d->candidates[count++] = (Candidate){ { b[0], b[1], b[2], b[3] }, score, 0 };
    }
    return count;
}

/* ---- Non-maximum suppression ---- */

static float area_of(Box b)
{
    return MAX(b.right - b.left, 0) * MAX(b.bottom - b.top, 0);
}

static int overlaps(Box a, Box b, float iou)
{
    const float common = area_of((Box){ MAX(a.left, b.left), MAX(a.top, b.top),
                                        MIN(a.right, b.right), MIN(a.bottom, b.bottom) });

    return common > iou * (area_of(a) + area_of(b) - common);
}

/* Returns the best candidate, and removes it and those that overlap it. */
static Candidate take_best(Candidate *list, int *count, float iou)
{
    int best = 0, kept = 0;

    for (int i = 1; i < *count; i++)
        best = list[i].score > list[best].score ? i : best;
    const Candidate taken = list[best];

    for (int i = 0; i < *count; i++)
        if (i != best && !overlaps(taken.box, list[i].box, iou))
            list[kept++] = list[i];
    *count = kept;
    return taken;
}

/* The sphere touches the box's top and left, as in AliceVision. */
static FoveaDetection to_picture(const FoveaInfer *infer, const Candidate *c, const char *label)
{
    const Input *in = infer->inputs;
    const double width = in->picture.width, height = in->picture.height,
                 aspect = infer->params.pixel_aspect;
    const double left = CLAMP((c->box.left - (double)in->area.x) / in->gain[0], 0, width),
                 top = CLAMP((c->box.top - (double)in->area.y) / in->gain[1], 0, height),
                 right = CLAMP((c->box.right - (double)in->area.x) / in->gain[0], 0, width),
                 bottom = CLAMP((c->box.bottom - (double)in->area.y) / in->gain[1], 0, height);
    const double radius = MIN((right - left) * aspect, bottom - top) / 2;

    return (FoveaDetection){ left,         top,    right,    bottom, left + radius / aspect,
                             top + radius, radius, c->score, label };
}

static int postprocess(FoveaInfer *infer)
{
    Detector *d = infer->state;
    int count = family_of(infer) == FAMILY_YOLO ? list_yolo(infer, d) : list_mask_rcnn(infer, d);
    int *found = &infer->result.detection_count;

    infer->result.detections = d->detections;
    while (count > 0 && *found < d->max_detections) {
        const Candidate best = take_best(d->candidates, &count, d->iou);
        const Box *box = &best.box;

        if (!(best.score < 1.01F) || !isfinite(box->left + box->top + box->right + box->bottom))
            return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                        "The model '%s' has given a score above 1, or a box that is not finite",
                        infer->info.path);
        d->detections[*found] = to_picture(infer, &best, d->classes.names[best.label]);
        *found += d->detections[*found].radius > 0; /* it may lie in the padding */
    }
    return MIN(count, FOVEA_OK);
}

const Task fovea_detection_task = { sizeof(Detector), open_detector, postprocess, NULL, NULL };
