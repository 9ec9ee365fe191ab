/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vapoursynth/pair.h"

#include <VSConstants4.h>

enum {
    RANGE_UNKNOWN = -1,
    RANGE_LIMITED,
    RANGE_FULL
};

/* Returns the H.273 code, or 0 for none. */
static int tag_of(const VSMap *properties, const char *key, const VSAPI *vs)
{
    int is_missing = 0;
    const int tag = vs->mapGetIntSaturated(properties, key, 0, &is_missing);

    return is_missing || tag == VSC_MATRIX_UNSPECIFIED ? 0 : tag;
}

/* VapourSynth translates the newer _Range to this property for plugins of API 4.0. */
static int range_of(const VSMap *properties, const VSAPI *vs)
{
    int is_missing = 0;
    const int64_t range = vs->mapGetInt(properties, "_ColorRange", 0, &is_missing);

    return is_missing ? RANGE_UNKNOWN : (range == VSC_RANGE_FULL ? RANGE_FULL : RANGE_LIMITED);
}

static FoveaPicture picture_of(const VSFrame *frame, const VSAPI *vs)
{
    const VSVideoFormat *format = vs->getVideoFrameFormat(frame);
    const VSMap *properties = vs->getFramePropertiesRO(frame);
    const int is_rgb = format->colorFamily == cfRGB, is_yuv = format->colorFamily == cfYUV;
    FoveaPicture picture = {
        FOVEA_PICTURE_INIT,
        .width = vs->getFrameWidth(frame, 0),
        .height = vs->getFrameHeight(frame, 0),
        .depth = format->bitsPerSample,
        .layout = is_yuv ? FOVEA_LAYOUT_PLANAR : (is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_GRAY),
        .log2_chroma_width = format->subSamplingW,
        .log2_chroma_height = format->subSamplingH,
        .color = { .matrix = is_yuv ? tag_of(properties, "_Matrix", vs) : 0,
                   .transfer = tag_of(properties, "_Transfer", vs),
                   .primaries = tag_of(properties, "_Primaries", vs),
                   .full_range = is_rgb ? RANGE_UNKNOWN : range_of(properties, vs) },
    };

    for (int i = 0; i < format->numPlanes; i++) {
        picture.data[i] = vs->getReadPtr(frame, i);
        picture.stride[i] = vs->getStride(frame, i);
    }
    return picture;
}

/* Whether it is near gamma 2.2 or 2.4, or unknown. Tools often mislabel these as each other. */
static int is_gamma(int transfer)
{
    return transfer < VSC_TRANSFER_LINEAR ||
           (transfer > VSC_TRANSFER_LOG_316 && transfer < VSC_TRANSFER_ST2084);
}

static void share_tag(int *a, int *b, int fallback)
{
    *a = *a ? *a : (*b ? *b : fallback);
    *b = *b ? *b : *a;
}

/* Encoders tag only full range, so a YUV reference does not take the other's. */
static void resolve_ranges(FoveaPicture *reference, FoveaPicture *distorted)
{
    int *range = &reference->color.full_range, *other = &distorted->color.full_range;

    if (*range == RANGE_UNKNOWN && reference->layout == FOVEA_LAYOUT_PLANAR)
        *range = RANGE_LIMITED;
    if (*other == RANGE_UNKNOWN)
        *other = *range != RANGE_UNKNOWN ? *range : distorted->layout == FOVEA_LAYOUT_GRAY;
    if (*range == RANGE_UNKNOWN)
        *range = *other;
}

void pair_pictures(const Pair *pair, const VSAPI *vs, FoveaPicture pictures[CLIPS])
{
    FoveaColor *a = &pictures[REFERENCE].color, *b = &pictures[DISTORTED].color;
    int has_rgb = 0;

    for (int i = 0; i < CLIPS; i++) {
        pictures[i] = picture_of(pair->frames[i], vs);
        has_rgb |= pictures[i].layout == FOVEA_LAYOUT_RGB;
    }
    share_tag(&a->matrix, &b->matrix, 0);
    share_tag(&a->primaries, &b->primaries, 0);
    if (is_gamma(a->transfer) && is_gamma(b->transfer))
        share_tag(&a->transfer, &b->transfer, has_rgb ? VSC_TRANSFER_IEC_61966_2_1 : 0);
    resolve_ranges(&pictures[REFERENCE], &pictures[DISTORTED]);
}

static int canonical_matrix(int matrix)
{
    return matrix == VSC_MATRIX_BT470_BG ? VSC_MATRIX_ST170_M : matrix;
}

/* Returns what differs, or NULL. SSIMULACRA 2 and HDR models read each frame by its own tags. */
static const char *find_mismatch(const FoveaPicture *a, const FoveaPicture *b, int reads)
{
    if (a->color.transfer != b->color.transfer &&
        !(is_gamma(a->color.transfer) && is_gamma(b->color.transfer)))
        return "transfer function";
    if (!(reads & (FOVEA_READS_LUMA | FOVEA_READS_CHROMA)) || a->layout == FOVEA_LAYOUT_RGB ||
        b->layout == FOVEA_LAYOUT_RGB)
        return NULL;
    if (canonical_matrix(a->color.matrix) != canonical_matrix(b->color.matrix))
        return "matrix";
    if (a->color.full_range != b->color.full_range)
        return "range";
    /* The library raises a depth by a shift, which is right only for limited range. */
    return a->color.full_range && a->depth != b->depth ? "bit depth, in full range" : NULL;
}

int pair_push(const Pair *pair, const VSAPI *vs, FoveaQuality *quality, FoveaQualityFrame frame,
              const Log *log)
{
    FoveaPicture pictures[CLIPS];
    const FoveaPicture *distorted = &pictures[DISTORTED];

    pair_pictures(pair, vs, pictures);
    const char *mismatch =
        find_mismatch(&pictures[REFERENCE], distorted, fovea_quality_info(quality)->reads);

    if (mismatch)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "Frame %d: the clips differ in their %s. Convert one with resize, or correct "
                    "its tag with std.SetFrameProps",
                    pair->number, mismatch);
    frame.reference = &pictures[REFERENCE];
    frame.distorted = &distorted;
    return fovea_quality_push(quality, &frame);
}

void pair_clear(Pair *pair, const VSAPI *vs)
{
    for (int i = 0; i < CLIPS; i++) {
        vs->freeFrame(pair->frames[i]);
        pair->frames[i] = NULL;
    }
}
