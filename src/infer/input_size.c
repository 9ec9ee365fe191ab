/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The size of a network's input, and the picture's place in it. */
#include <inttypes.h>
#include <math.h>

#include "infer/infer.h"

enum {
    PATCH = 14, /* of DINOv2, in MoGe-2 and Depth Anything */
    DEPTH_ANYTHING_SIDE = 518,
    STRIDE = 32, /* of the convolutional networks */
    USUAL_SIDE = 640,
    BIREFNET_SIDE = 1024,
    U2NET_SIDE = 320,
    ROMA_HEIGHT = 480,
    MAX_ROMA_PIXELS = 1920 * 1088, /* its correlation volume then takes 4 GB */
};

typedef struct Size {
    int64_t width, height;
} Size;

/* A side that is not positive is left open. */
static Size declared_size(const FoveaInfer *infer, int index)
{
    const Tensor *image = &infer->signature.inputs[index];

    return (Size){ image->dims[3], image->dims[2] };
}

static int multiple_of(const FoveaInfer *infer)
{
    if (family_of(infer) == FAMILY_DEPTH_ANYTHING)
        return PATCH;
    return family_of(infer) == FAMILY_ROMA || family_of(infer) == FAMILY_YOLO ? STRIDE : 1;
}

int fovea_check_input_size(const FoveaInfer *infer)
{
    const Size given = { infer->params.input_width, infer->params.input_height };

    for (int i = 0; i < infer->ports.contract->image_count; i++) {
        const Size own = declared_size(infer, i);

        if (MAX(own.width, own.height) > FOVEA_MAX_INPUT_SIDE || !own.width || !own.height)
            return FAIL(&infer->log, FOVEA_ERROR_MODEL,
                        "The model '%s' takes %" PRId64 "x%" PRId64
                        " pixels, but a side must be from 1 to %d",
                        infer->info.path, own.width, own.height, FOVEA_MAX_INPUT_SIDE);
        if (given.width && ((own.width > 0 && own.width != given.width) ||
                            (own.height > 0 && own.height != given.height)))
            return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                        "size is set, but the model '%s' takes only %" PRId64 "x%" PRId64,
                        infer->info.path, own.width, own.height);
    }
    if (!given.width && !given.height)
        return FOVEA_OK;
    if (MIN(given.width, given.height) < 1 || MAX(given.width, given.height) > FOVEA_MAX_INPUT_SIDE)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "Each side of size must be from 1 to %d",
                    FOVEA_MAX_INPUT_SIDE);
    if (given.width % multiple_of(infer) || given.height % multiple_of(infer))
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "For %s, each side of size must be a multiple of %d",
                    infer->ports.contract->name, multiple_of(infer));
    if (family_of(infer) == FAMILY_ROMA && given.width * given.height > MAX_ROMA_PIXELS)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "For TinyRoMa, size can have at most the pixels of 1920x1088, which need 4 GB");
    return FOVEA_OK;
}

/* Scales a shape, no further than the limit allows, and rounds its sides to a multiple. */
static Size scaled(double width, double height, double factor, int multiple)
{
    const int longest = FOVEA_MAX_INPUT_SIDE - FOVEA_MAX_INPUT_SIDE % multiple;
    const double step = MIN(factor, longest / MAX(width, height)) / multiple;

    return (Size){ MAX(llrint(width * step), 1) * multiple,
                   MAX(llrint(height * step), 1) * multiple };
}

/* For a picture that is shown at this size. */
static Size usual_size(const FoveaInfer *infer, double width, double height)
{
    switch (family_of(infer)) {
    case FAMILY_MOGE:
        return scaled(width, height, MIN(PATCH * sqrt((double)infer->tokens / (width * height)), 1),
                      1);
    case FAMILY_MASK_RCNN:
        return scaled(width, height, 1, 1);
    case FAMILY_DEPTH_ANYTHING:
        return scaled(width, height, DEPTH_ANYTHING_SIDE / MIN(width, height), PATCH);
    case FAMILY_YOLO:
        return (Size){ USUAL_SIDE, USUAL_SIDE };
    case FAMILY_ROMA:
        return width < height ? (Size){ ROMA_HEIGHT, USUAL_SIDE }
                              : (Size){ USUAL_SIDE, ROMA_HEIGHT };
    case FAMILY_BIREFNET:
        return (Size){ BIREFNET_SIDE, BIREFNET_SIDE };
    case FAMILY_U2NET:
        return (Size){ U2NET_SIDE, U2NET_SIDE };
    default:
        return scaled(width, height, USUAL_SIDE / MAX(width, height), STRIDE);
    }
}

void fovea_choose_input_size(const FoveaInfer *infer, int index, Input *in)
{
    const double aspect = infer->params.pixel_aspect;
    const double width = in->picture.width * aspect, height = in->picture.height;
    const Size own = declared_size(infer, index);
    const int is_fixed = infer->params.input_width || own.width > 0 || own.height > 0;
    Size size = { infer->params.input_width, infer->params.input_height };

    if (!size.width)
        size = index ? (Size){ infer->inputs->width, infer->inputs->height }
                     : usual_size(infer, width, height);
    in->width = (int)(own.width > 0 ? own.width : size.width);
    in->height = (int)(own.height > 0 ? own.height : size.height);
    in->area = (FoveaRect){ 0, 0, in->width, in->height };
    in->gain[0] = (double)in->width / in->picture.width;
    in->gain[1] = (double)in->height / in->picture.height;
    /* Stretching would turn spheres into ellipses, and break MoGe-2's camera model. */
    if (family_of(infer) != FAMILY_YOLO &&
        !(is_fixed && (family_of(infer) == FAMILY_MOGE || family_of(infer) == FAMILY_MASK_RCNN)))
        return;
    const double gain = MIN(in->width / width, in->height / height);
    const Size fitted = scaled(width, height, gain, 1);

    in->area =
        (FoveaRect){ (int)(in->width - fitted.width) / 2, (int)(in->height - fitted.height) / 2,
                     (int)fitted.width, (int)fitted.height };
    in->gain[0] = gain * aspect;
    in->gain[1] = gain;
}
