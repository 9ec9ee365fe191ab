/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/pictures.h"

#include <inttypes.h>

#include "base/abi.h"
#include "gpu/gpu.h"
#include "image/bit_depth.h"

typedef struct Importer {
    const FoveaQuality *quality;
    const char *role;
    const FoveaScaler *scaler; /* of the picture being imported, or NULL */
} Importer;

#define FAIL_PICTURE(in, format, ...)                                                              \
    FAIL(&(in)->quality->log, FOVEA_ERROR_INVALID, "Frame %" PRId64 ": the %s picture" format,     \
         (in)->quality->pushed, (in)->role, __VA_ARGS__)

static int import_struct(const Importer *in, FoveaPicture *picture, const FoveaPicture *given)
{
    if (!IMPORT_STRUCT(FoveaPicture, picture, given, stride))
        return FAIL_PICTURE(in, "%s", " or its struct_size is missing");
    return FOVEA_OK;
}

static int import(const Importer *in, FoveaPicture *picture, const FoveaPicture *given,
                  int max_depth)
{
    const FoveaQualityInfo *info = &in->quality->info;

    if (import_struct(in, picture, given) < 0)
        return FOVEA_ERROR_INVALID;
    if (!info->backend && !in->scaler &&
        (picture->width != info->width || picture->height != info->height))
        return FAIL_PICTURE(in, " is %dx%d, not %dx%d", picture->width, picture->height,
                            info->width, info->height);
    if (picture->depth > max_depth)
        return FAIL_PICTURE(in, " has %d bits; the video has %d", picture->depth, info->depth);
    if ((picture->encoded_width || picture->encoded_height) &&
        (MIN(picture->encoded_width, picture->encoded_height) < 1 ||
         MAX(picture->encoded_width, picture->encoded_height) > FOVEA_MAX_SIDE))
        return FAIL_PICTURE(in, " cannot have been encoded at %dx%d", picture->encoded_width,
                            picture->encoded_height);
    return FOVEA_OK;
}

static int check_planes(const Importer *in, const FoveaPicture *picture, int count)
{
    const char *fault = fovea_gpu_picture_fault(&in->quality->device, picture, count);
    return fault ? FAIL_PICTURE(in, " %s", fault) : FOVEA_OK;
}

static int check_yuv(const Importer *in, const FoveaPicture *picture)
{
    const Plan *plan = &in->quality->plan;
    const FoveaQualityParams *format = &plan->passes[PASS_PUSHED].params;
    const int with_chroma = in->quality->info.reads & FOVEA_READS_CHROMA;

    if (picture->layout == FOVEA_LAYOUT_RGB)
        return FAIL_PICTURE(in, "%s", " is RGB, and these metrics need YUV");
    if (with_chroma &&
        (!has_chroma(picture->layout) || picture->log2_chroma_width != format->log2_chroma_width ||
         picture->log2_chroma_height != format->log2_chroma_height))
        return FAIL_PICTURE(in, "%s",
                            "'s chroma is missing, or is not subsampled as the video's is");
    return check_planes(in, picture, with_chroma ? PLANES : 1);
}

static int check_color(const Importer *in, FoveaPicture *picture, FoveaPicture *original)
{
    const Plan *plan = &in->quality->plan;
    int status = FOVEA_OK;

    if (picture->original) {
        if ((status = import(&(Importer){ in->quality, in->role, NULL }, original,
                             picture->original, FOVEA_MAX_DEPTH)) < 0)
            return status;
        picture->original = original;
        picture = original;
    }
    if ((status = check_planes(in, picture, PLANES)) < 0)
        return status;
    for (int m = 0; m < plan->metric_count; m++) {
        const PlannedMetric *planned = &plan->metrics[m];

        if (!planned->metric->accept)
            continue;
        status = planned->metric->accept(&planned->setup, picture, in->role, &in->quality->log);
        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

static int check_scaler(const Importer *in, const FoveaPicture *picture)
{
    const FoveaQualityInfo *info = &in->quality->info;
    const int status = check_planes(in, picture, PLANES);

    if (status < 0)
        return status;
    if (info->depth > FOVEA_MAX_SCALER_DEPTH || !has_chroma(picture->layout))
        return FAIL_PICTURE(in, " has a scaler, which needs YUV of up to %d bits",
                            FOVEA_MAX_SCALER_DEPTH);
    for (int i = 0; i < 2; i++) {
        const Plane plane = picture_plane(picture, i);
        const ScalerAxis *x = &in->scaler->horizontal[i], *y = &in->scaler->vertical[i];

        if (x->input_size != plane.width || x->size != ceil_shift(info->width, plane.log2_width) ||
            y->input_size != plane.height || y->size != ceil_shift(info->height, plane.log2_height))
            return FAIL_PICTURE(in, "'s scaler is not for %dx%d to %dx%d, or not for its chroma",
                                picture->width, picture->height, info->width, info->height);
    }
    return FOVEA_OK;
}

static int import_and_check(const Importer *in, FoveaPicture *picture, FoveaPicture *original,
                            const FoveaPicture *given)
{
    const FoveaQuality *quality = in->quality;
    const int reads = quality->info.reads;
    int status = import(in, picture, given, quality->info.depth);

    if (status < 0 || (in->scaler && (status = check_scaler(in, picture)) < 0))
        return status;
    if (reads & (FOVEA_READS_LUMA | FOVEA_READS_CHROMA) && (status = check_yuv(in, picture)) < 0)
        return status;
    if (reads & FOVEA_READS_COLOR && (status = check_color(in, picture, original)) < 0)
        return status;
    if ((quality->checker && !quality->plan.display) ||
        (quality->info.backend && reads & FOVEA_READS_COLOR))
        return check_planes(in, picture, PLANES);
    return FOVEA_OK;
}

static int import_decoded(const Importer *in, FoveaQuality *q, DecodedPicture *decoded,
                          const FoveaPicture *pushed)
{
    FoveaPicture *picture = &decoded->picture;
    int status = import_struct(in, picture, pushed->decoded ? pushed->decoded : pushed);

    if (status < 0 || (status = check_planes(in, picture, PLANES)) < 0 ||
        (status = fovea_ictcp_resolve_tags(picture, in->role, &q->log)) < 0)
        return status;
    decoded->conversion = fovea_conversions_get(&q->conversions, picture, &q->info, q->pushed);
    return decoded->conversion ? FOVEA_OK : FAIL_MEMORY(&q->log);
}

/* Such pictures would be scored as white or black, on which every encode looks perfect. */
static int check_depth(const Importer *in, const FoveaPicture *picture, int is_reference)
{
    const FoveaQuality *q = in->quality;

    if (picture->is_on_device || fovea_gpu_picture_fault(&q->device, picture, 1))
        return FOVEA_OK;
    if (fovea_picture_has_more_bits(picture))
        return FAIL_PICTURE(in, " has many samples that exceed %d bits. Check its bit depth",
                            picture->depth);
    /* A broken encode can hold anything, and must still get its score. */
    if (is_reference && q->checker && !fovea_gpu_picture_fault(&q->device, picture, PLANES) &&
        fovea_picture_has_fewer_bits(picture))
        return FAIL_PICTURE(in, " has samples that are too small for %d bits. Check its bit depth",
                            picture->depth);
    return FOVEA_OK;
}

int fovea_import_pictures(Job *job, const FoveaQualityFrame *frame, FoveaQuality *quality)
{
    const int count = 1 + quality->info.renditions;
    const int is_read = has_pass(&quality->plan, PASS_PUSHED);
    const int is_scored =
        !frame->is_unscored && fovea_quality_selects(quality, quality->pushed + frame->skipped);
    FoveaPicture *pictures = job->pictures;

    for (int p = 0; p < count; p++) {
        const FoveaPicture *given = p ? frame->distorted[p - 1] : frame->reference;
        const Importer in = { quality, p ? "distorted" : "reference",
                              is_read && p && given && frame->scalers ? frame->scalers[p - 1]
                                                                      : NULL };

        job->scalers[p] = in.scaler;
        /* The reference stands in for an absent rendition, which is never scored. */
        if (p && !given) {
            pictures[p] = pictures[0];
            continue;
        }
        int status = is_read ? import_and_check(&in, &pictures[p], &pictures[count + p], given)
                             : import_struct(&in, &pictures[p], given);

        if (status < 0 || (job->decoded && (status = import_decoded(&in, quality, &job->decoded[p],
                                                                    &pictures[p])) < 0))
            return status;
        if (is_scored && (status = check_depth(&in, &pictures[p], !p)) < 0)
            return status;
    }
    return FOVEA_OK;
}
