/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/contract.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

#define IMAGE "1,3,H,W"
#define MAP   "1,1,H,W|1,H,W"

// clang-format off
static const Contract contracts[FAMILIES] = {
    { FAMILY_MOGE, "MoGe-2", FOVEA_TASK_DEPTH, FOVEA_NORMALIZE_UNIT, FILTER_ANTIALIASED, 1,
      .inputs = { { .shapes = IMAGE }, { "num_tokens", "|1", .is_optional = 1, .is_integer = 1 } },
      .outputs = { { .names = "points", .shapes = "1,H,W,3" }, { .names = "mask", .shapes = "1,H,W" },
                   { "normal", "1,H,W,3", .is_optional = 1 },
                   { "metric_scale|scale", "1||1,1", .is_optional = 1 } } },
    { FAMILY_ROMA, "TinyRoMa", FOVEA_TASK_MATCHING, FOVEA_NORMALIZE_UNIT, FILTER_BILINEAR, 2,
      .inputs = { { .shapes = IMAGE }, { .shapes = IMAGE } },
      .outputs = { { .names = "fine_flow", .shapes = "1,2,H,W" },
                   { .names = "fine_certainty", .shapes = "1,1,H,W" } } },
    { FAMILY_MASK_RCNN, "Mask R-CNN", FOVEA_TASK_DETECTION, FOVEA_NORMALIZE_UNIT, FILTER_ANTIALIASED, 1,
      .inputs = { { .shapes = IMAGE } },
      .outputs = { { .names = "boxes", .shapes = "N,4" }, { .names = "scores", .shapes = "N" } } },
    { FAMILY_YOLO, "YOLOv8", FOVEA_TASK_DETECTION, FOVEA_NORMALIZE_UNIT, FILTER_BILINEAR, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = "1,C,N" } } },
    { FAMILY_BIREFNET, "BiRefNet", FOVEA_TASK_MATTE, FOVEA_NORMALIZE_IMAGENET, FILTER_BILINEAR, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = "1,1,H,W" } } },
    { FAMILY_U2NET, "U2-Net", FOVEA_TASK_MATTE, FOVEA_NORMALIZE_IMAGENET, FILTER_BILINEAR, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = "1,1,H,W" } } },
    { FAMILY_DEPTH_ANYTHING, "Depth Anything V2", FOVEA_TASK_DEPTH, FOVEA_NORMALIZE_IMAGENET, FILTER_BICUBIC, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = "1,H,W" } } },
    { FAMILY_DEPTH, "a plain depth network", FOVEA_TASK_DEPTH, FOVEA_NORMALIZE_AUTO, FILTER_BILINEAR, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = MAP } } },
    { FAMILY_MASK, "a plain mask network", FOVEA_TASK_MATTE, FOVEA_NORMALIZE_AUTO, FILTER_BILINEAR, 1,
      .inputs = { { .shapes = IMAGE } }, .outputs = { { .shapes = MAP } } },
};
// clang-format on

static const struct {
    const char *purpose;
    Family fallback; /* for a model that is not recognised */
} tasks[] = {
    [FOVEA_TASK_DEPTH] = { "depth", FAMILY_DEPTH },
    [FOVEA_TASK_MATTE] = { "masks", FAMILY_MASK },
    [FOVEA_TASK_DETECTION] = { "detection", FAMILY_YOLO },
    [FOVEA_TASK_MATCHING] = { "matching", FAMILY_ROMA },
};

/* ---- Names and shapes ---- */

/* Returns the alternative after the one at `text`, or NULL. */
static const char *next_alternative(const char *text)
{
    const char *bar = strchr(text, '|');

    return bar ? bar + 1 : NULL;
}

/* Returns the tensor's index, or `count`. */
static int find_named(const Tensor *tensors, int count, const char *names)
{
    for (; names; names = next_alternative(names))
        for (int i = 0; i < count; i++)
            if (is_named(names, strcspn(names, "|"), tensors[i].name))
                return i;
    return count;
}

static int has_shape(const Tensor *tensor, const char *shape)
{
    int rank = 0;

    for (; *shape && *shape != '|'; rank++) {
        const int64_t size = rank < MIN(tensor->rank, MAX_RANK) ? tensor->dims[rank] : -1;

        if (isdigit((unsigned char)*shape) && size >= 0 && size != strtol(shape, NULL, 10))
            return 0;
        shape += strcspn(shape, ",|");
        shape += *shape == ',';
    }
    return rank == tensor->rank;
}

static int fits(const Tensor *tensor, const TensorSpec *spec)
{
    for (const char *shape = spec->shapes; shape; shape = next_alternative(shape))
        if (has_shape(tensor, shape))
            return tensor->type == (spec->is_integer ? ONNX_INT64 : ONNX_FLOAT);
    return 0;
}

/* ---- Messages ---- */

static const char *type_name(int type)
{
    static const char *const names[] = { "non-tensor", "float32", "uint8",   "int8",
                                         "uint16",     "int16",   "int32",   "int64",
                                         "string",     "bool",    "float16", "float64" };

    return type >= 0 && type < COUNT_OF(names) ? names[type] : "other";
}

static NameList list_tensors(const Tensor *tensors, int count)
{
    NameList list = { "" };

    for (const Tensor *t = tensors; t < tensors + MIN(count, 2 * MAX_TENSORS); t++) {
        char text[256];
        int length = snprintf(text, sizeof(text), "%.40s %s[", t->name, type_name(t->type));

        for (int i = 0; i < MIN(t->rank, MAX_RANK); i++) {
            if (t->dims[i] < 0)
                length += snprintf(text + length, sizeof(text) - length, "?,");
            else
                length +=
                    snprintf(text + length, sizeof(text) - length, "%" PRId64 ",", t->dims[i]);
        }
        length -= t->rank > 0;
        snprintf(text + length, sizeof(text) - length, "]");
        fovea_name_list_add(&list, text);
    }
    return list;
}

static NameList list_specs(const TensorSpec *specs)
{
    NameList list = { "" };

    for (const TensorSpec *s = specs; s < specs + MAX_TENSORS && s->shapes; s++) {
        const char *name = s->names ? s->names : "";
        char text[128];

        snprintf(text, sizeof(text), "%s%.*s%s%s[%.*s]", s->is_optional ? "optionally " : "",
                 (int)strcspn(name, "|"), name, *name ? " " : "",
                 type_name(s->is_integer ? ONNX_INT64 : ONNX_FLOAT), (int)strcspn(s->shapes, "|"),
                 s->shapes);
        fovea_name_list_add(&list, text);
    }
    return list;
}

/* ---- Recognition ---- */

static int has_output(const Signature *s, const char *names)
{
    return find_named(s->outputs, s->output_count, names) < s->output_count;
}

/* Its exports name their tensors in many ways, but all work on patches of 14 pixels. */
static int is_depth_anything(const Signature *s)
{
    const Tensor *image = s->inputs;

    if (s->output_count != 1 || s->outputs->rank != 3 || image->rank != 4)
        return 0;
    if (image->dims[2] < 0 || image->dims[3] < 0)
        return has_output(s, "depth|predicted_depth");
    return image->dims[2] % 14 == 0 && image->dims[3] % 14 == 0 &&
           (MIN(image->dims[2], image->dims[3]) == 518 || has_output(s, "depth|predicted_depth"));
}

/* Returns FAMILIES if nothing tells. A model that is recognised can still break its contract. */
static Family recognise(const Signature *s)
{
    if (!s->input_count || !s->output_count)
        return FAMILIES;
    if (has_output(s, "points"))
        return FAMILY_MOGE;
    if (has_output(s, "fine_flow"))
        return FAMILY_ROMA;
    if (has_output(s, "boxes") && has_output(s, "scores"))
        return FAMILY_MASK_RCNN;
    if (!strcmp(s->inputs->name, "images") && s->outputs->rank == 3 && has_output(s, "output0"))
        return FAMILY_YOLO;
    if (!strcmp(s->inputs->name, "input_image") && has_output(s, "output_image"))
        return FAMILY_BIREFNET;
    if (s->output_count == 7 && s->outputs->rank == 4)
        return FAMILY_U2NET;
    if (is_depth_anything(s))
        return FAMILY_DEPTH_ANYTHING;
    if (strcasestr(s->outputs->name, "depth") || strcasestr(s->outputs->name, "disp"))
        return FAMILY_DEPTH;
    return FAMILIES;
}

/* ---- Binding ---- */

/* Returns whether the model has the tensors. `found`, unless NULL, gets one for each spec. */
static int bind_tensors(Tensor *bound, int *bound_count, Tensor **found, const TensorSpec *specs,
                        const Tensor *tensors, int count)
{
    for (int i = 0; i < MAX_TENSORS && specs[i].shapes; i++) {
        const int index = specs[i].names ? find_named(tensors, count, specs[i].names) : i;

        if (index >= count && specs[i].is_optional)
            continue;
        if (index >= count)
            return 0;
        const Tensor *tensor = &tensors[index];

        /* A file need not give an output's shape, which is checked again after each run. */
        if (!fits(tensor, &specs[i]) && !(found && !tensor->rank && tensor->type == ONNX_FLOAT))
            return 0;
        if (found)
            found[i] = &bound[*bound_count];
        bound[(*bound_count)++] = *tensor;
    }
    return 1;
}

int fovea_contract_bind(Ports *ports, const Signature *s, FoveaTask task, const char *path,
                        const Log *log)
{
    const NameList inputs = list_tensors(s->inputs, s->input_count),
                   outputs = list_tensors(s->outputs, s->output_count);
    const Family family = recognise(s);
    Bindings *b = &ports->bindings;

    if (family == FAMILIES && task == FOVEA_TASK_AUTO)
        return FAIL(log, FOVEA_ERROR_MODEL,
                    "The model '%s' is of no known kind. It takes %s, and gives %s", path,
                    inputs.text, outputs.text);
    const Contract *own = family == FAMILIES ? NULL : &contracts[family];
    const Contract *c = own && (task == FOVEA_TASK_AUTO || own->task == task)
                            ? own
                            : &contracts[tasks[task].fallback];
    /* BiRefNet's earlier outputs are coarser predictions. */
    const int skipped = c->family == FAMILY_BIREFNET ? s->output_count - 1 : 0;
    char kind[128] = "";

    *ports = (Ports){ .contract = c };
    if (own && own != c)
        snprintf(kind, sizeof(kind), " It is %s, for %s.", own->name, tasks[own->task].purpose);
    if (!*kind &&
        bind_tensors(b->inputs, &b->input_count, NULL, c->inputs, s->inputs, s->input_count) &&
        b->input_count == s->input_count &&
        bind_tensors(b->outputs, &b->output_count, ports->outputs, c->outputs, s->outputs + skipped,
                     s->output_count - skipped))
        return FOVEA_OK;
    return FAIL(
        log, FOVEA_ERROR_MODEL,
        "The model '%s' cannot be used for %s.%s Expected, as for %s: %s -> %s. Found: %s -> %s",
        path, tasks[c->task].purpose, kind, c->name, list_specs(c->inputs).text,
        list_specs(c->outputs).text, inputs.text, outputs.text);
}

int fovea_contract_check_outputs(const Ports *ports, const char *path, const Log *log)
{
    const Contract *c = ports->contract;
    const Bindings *b = &ports->bindings;

    for (int i = 0; i < MAX_TENSORS; i++)
        if (ports->outputs[i] && !fits(ports->outputs[i], &c->outputs[i]))
            return FAIL(log, FOVEA_ERROR_MODEL,
                        "The model '%s' has given other outputs than %s. Expected: %s. Found: %s",
                        path, c->name, list_specs(c->outputs).text,
                        list_tensors(b->outputs, b->output_count).text);
    return FOVEA_OK;
}

/* The runtime does not show the graph, so this looks for a NodeProto's field 4, `op_type`. */
int fovea_model_has_operator(const char *path, const char *type)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    char field[64];

    if (descriptor < 0)
        return 0;
    const size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    const int length = snprintf(field, sizeof(field), "\x22%c%s", (int)strlen(type), type);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int is_found = bytes != MAP_FAILED && memmem(bytes, size, field, length);

    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    close(descriptor);
    return is_found;
}
