/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens and closes a context, and checks the features and pictures that it is given. */
#include "compat/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compat/extraction.h"
#include "compat/include/libvmaf/version.h"
#include "compat/models.h"
#include "quality/context.h"

#define TEXT_OF(number) #number
#define DOTTED(a, b, c) TEXT_OF(a) "." TEXT_OF(b) "." TEXT_OF(c)

enum {
    DISPLAY_SLACK = 2 /* by which two pictures' sides may differ at an HDR model's display size */
};

const char *vmaf_version(void)
{
    return DOTTED(VMAF_API_VERSION_MAJOR, VMAF_API_VERSION_MINOR,
                  VMAF_API_VERSION_PATCH) "+fovea." FOVEA_VERSION;
}

int vmaf_init(VmafContext **vmaf, VmafConfiguration cfg)
{
    if (!vmaf)
        return -EINVAL;
    *vmaf = malloc(sizeof(**vmaf));
    if (!*vmaf)
        return -ENOMEM;
    cfg.n_subsample = MAX(cfg.n_subsample, 1);
    **vmaf = (VmafContext){ .lock = PTHREAD_MUTEX_INITIALIZER,
                            .config = cfg,
                            .log = compat_log(cfg.log_level),
                            .opened = clock() };
    compat_default_level = cfg.log_level;
    return 0;
}

int vmaf_close(VmafContext *vmaf)
{
    if (!vmaf)
        return -EINVAL;
    compat_extraction_close(vmaf);
    compat_pool_close(&vmaf->pool);
    compat_dictionary_free_adopted(&vmaf->adopted);
    compat_series_free(vmaf->series);
    compat_series_free(&vmaf->indices);
    fovea_arena_free(&vmaf->arena);
    pthread_mutex_destroy(&vmaf->lock);
    free(vmaf->requests);
    free(vmaf);
    return 0;
}

/* ---- Features ---- */

/* As in libvmaf, the first of two features with the same series keeps its options. */
static void merge_request(const VmafContext *c, VariantRequest *kept, const VariantRequest *added)
{
    const Metric *metric = kept->metric;

    for (int i = 0; i < metric->option_count; i++)
        if (kept->variant.options[i] != added->variant.options[i])
            fovea_log(c->log, FOVEA_LOG_WARNING,
                      "%s is named twice, and its option %s keeps the earlier value, %g",
                      metric->name, metric->options[i].name, kept->variant.options[i]);
    kept->variant.with_debug |= added->variant.with_debug;
    kept->variant.draws_map |= added->variant.draws_map;
}

static int use_heatmaps(VmafContext *c, const char *path)
{
    if (c->heatmaps_path && strcmp(c->heatmaps_path, path) != 0)
        return FAIL(c->log, FOVEA_ERROR_INVALID, "There can be only one heatmaps_path");
    if (!c->heatmaps_path && c->indices.count)
        return FAIL(c->log, FOVEA_ERROR_INVALID, "Set heatmaps_path before the first picture");
    c->heatmaps_path = fovea_arena_printf(&c->arena, "%s", path);
    return c->heatmaps_path ? FOVEA_OK : FAIL_MEMORY(c->log);
}

static int append_request(VmafContext *c, const VariantRequest *request)
{
    if (c->indices.count)
        return FAIL(c->log, FOVEA_ERROR_INVALID,
                    "The feature %s comes too late: name all features before the first picture",
                    request->metric->name);
    VariantRequest *requests = reallocarray(c->requests, c->request_count + 1, sizeof(*requests));

    if (!requests)
        return FAIL_MEMORY(c->log);
    c->requests = requests;
    c->requests[c->request_count++] = *request;
    return FOVEA_OK;
}

static int use_feature(VmafContext *c, const Feature *feature)
{
    VariantRequest request = feature->request;
    int status = FOVEA_OK;

    if (compat_feature_has_bad_value(feature))
        return FOVEA_ERROR_INVALID;
    if (feature->heatmaps_path && (status = use_heatmaps(c, feature->heatmaps_path)) < 0)
        return status;
    request.variant.draws_map = feature->heatmaps_path != NULL;
    for (int i = 0; i < c->request_count; i++) {
        if (!compat_requests_collide(&c->requests[i], &request))
            continue;
        if (c->requests[i].display != request.display)
            return FAIL(c->log, FOVEA_ERROR_UNSUPPORTED,
                        "An HDR model needs %s, and its series would have the names of another's",
                        request.metric->name);
        merge_request(c, &c->requests[i], &request);
        return FOVEA_OK;
    }
    return append_request(c, &request);
}

static int use_model(VmafContext *c, const VmafModel *model)
{
    const int display = model->model.members->display;
    int status = FOVEA_OK;

    pthread_mutex_lock(&c->lock);
    if (c->has_model && c->display != display)
        status = FAIL(c->log, FOVEA_ERROR_UNSUPPORTED,
                      "The model '%s' cannot share a run with the earlier ones: all or none must "
                      "be for HDR, and for the same display",
                      model->source);
    for (int i = 0; i < model->input_count && status == FOVEA_OK; i++) {
        c->has_model = 1;
        c->display = display;
        status = use_feature(c, &model->inputs[i].feature);
    }
    return unlock_with(c, status);
}

int vmaf_use_features_from_model(VmafContext *vmaf, VmafModel *model)
{
    return vmaf && model ? use_model(vmaf, model) : -EINVAL;
}

int vmaf_use_features_from_model_collection(VmafContext *vmaf,
                                            VmafModelCollection *model_collection)
{
    return vmaf && model_collection ? use_model(vmaf, &model_collection->members) : -EINVAL;
}

int vmaf_use_feature(VmafContext *vmaf, const char *feature_name, VmafFeatureDictionary *opts_dict)
{
    Feature feature;

    if (!vmaf || !feature_name)
        return -EINVAL;
    if (!strcmp(feature_name, "null")) /* libvmaf's feature that computes nothing */
        return vmaf_feature_dictionary_free(&opts_dict);
    int status = compat_feature_init(&feature, feature_name, FOVEA_LOG_ERROR, vmaf->log);

    if (status < 0)
        return compat_error(status);
    pthread_mutex_lock(&vmaf->lock);
    if ((status = compat_feature_set_options(&feature, opts_dict, &vmaf->arena, vmaf->log)) == 0)
        status = use_feature(vmaf, &feature);
    /* libvmaf frees it after such a failure, but tells callers to. Some do, and some do not. */
    if (status < 0)
        compat_dictionary_adopt(&vmaf->adopted, opts_dict);
    else
        vmaf_feature_dictionary_free(&opts_dict);
    return unlock_with(vmaf, status);
}

/* ---- Pictures ---- */

int vmaf_preallocate_pictures(VmafContext *vmaf, VmafPictureConfiguration cfg)
{
    const PictureFormat format = { cfg.pic_params.pix_fmt, cfg.pic_params.bpc, cfg.pic_params.w,
                                   cfg.pic_params.h };
    PicturePool *pool = NULL;

    if (!vmaf || !cfg.pic_cnt)
        return -EINVAL;
    const int status = compat_pool_open(&pool, format);

    if (status < 0)
        return compat_error(status);
    pthread_mutex_lock(&vmaf->lock);
    compat_pool_close(&vmaf->pool);
    vmaf->pool = pool;
    return unlock_with(vmaf, FOVEA_OK);
}

int vmaf_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic)
{
    if (!vmaf || !pic)
        return -EINVAL;
    *pic = (VmafPicture){ .ref = NULL };
    pthread_mutex_lock(&vmaf->lock);
    return unlock_with(vmaf, vmaf->pool ? compat_pool_fetch(vmaf->pool, pic) : FOVEA_ERROR_INVALID);
}

/* An HDR model converts each picture by itself, so on its own it needs only the same shape. */
static int can_compare(const VmafContext *c, const PictureFormat *formats)
{
    FoveaPicture shown[INPUTS];
    int is_converted = c->display;

    for (int i = 0; i < c->request_count; i++)
        is_converted = is_converted && c->requests[i].display;
    if (!is_converted)
        return same_format(formats[0], formats[1]);
    for (int i = 0; i < INPUTS; i++)
        shown[i] = fovea_display_format((int)formats[i].width, (int)formats[i].height, c->display);
    return abs(shown[0].width - shown[1].width) <= DISPLAY_SLACK &&
           abs(shown[0].height - shown[1].height) <= DISPLAY_SLACK;
}

static int check_pictures(VmafContext *c, VmafPicture *const *pictures, unsigned index)
{
    static const char *const roles[INPUTS] = { "reference", "distorted" };

    for (int i = 0; i < INPUTS; i++) {
        const PictureFormat format = format_of(pictures[i]);

        if (!compat_picture_is_intact(pictures[i]))
            return FAIL(c->log, FOVEA_ERROR_INVALID,
                        "Frame %u: the %s picture was not allocated by this library, or its struct "
                        "has been changed or released",
                        index, roles[i]);
        if (c->indices.count && !same_format(format, c->formats[i]))
            return FAIL(c->log, FOVEA_ERROR_INVALID,
                        "Frame %u: the %s picture is %s, but the video began as %s", index,
                        roles[i], compat_format_text(format).text,
                        compat_format_text(c->formats[i]).text);
        if (c->display && !pictures[i]->ref->color.transfer)
            return FAIL(c->log, FOVEA_ERROR_UNSUPPORTED,
                        "An HDR model needs colour tags, which libvmaf 3.2's pictures do not have. "
                        "Use Fovea's own vmaf program or FFmpeg");
        c->formats[i] = format;
    }
    if (pictures[0]->ref == pictures[1]->ref)
        return FAIL(c->log, FOVEA_ERROR_INVALID, "Frame %u: one picture is given twice", index);
    if (!can_compare(c, c->formats))
        return FAIL(c->log, FOVEA_ERROR_INVALID,
                    "The reference is %s, but the distorted video is %s",
                    compat_format_text(c->formats[0]).text, compat_format_text(c->formats[1]).text);
    if (!isnan(compat_series_value(&c->indices, index)))
        return FAIL(c->log, FOVEA_ERROR_INVALID, "Frame %u has already been read", index);
    return FOVEA_OK;
}

static void warn_of_order(VmafContext *c, unsigned index)
{
    if (c->indices.count && index != c->last_index + 1 && !c->has_warned_of_order && c->quality &&
        c->quality->plan.reach) {
        fovea_log(c->log, FOVEA_LOG_WARNING,
                  "Frame %u follows frame %u. Motion is measured in the order of the pictures, "
                  "whatever their indices",
                  index, c->last_index);
        c->has_warned_of_order = 1;
    }
    c->last_index = index;
}

static int read_pictures(VmafContext *c, VmafPicture *ref, VmafPicture *dist, unsigned index)
{
    if (c->is_flushed)
        return FAIL(c->log, FOVEA_ERROR_INVALID, "The context has already been flushed");
    if (!ref) {
        c->is_flushed = 1;
        return compat_extraction_flush(c);
    }
    int status = check_pictures(c, (VmafPicture *[]){ ref, dist }, index);

    if (status < 0)
        return status;
    if (compat_series_reserve(&c->indices) < 0)
        return FAIL_MEMORY(c->log);
    if ((status = compat_extraction_add(c, &(QueuedFrame){ { ref->ref, dist->ref }, index })) < 0)
        return status;
    *ref = *dist = (VmafPicture){ .ref = NULL };
    warn_of_order(c, index);
    return compat_series_add(&c->indices, index, 0);
}

int vmaf_read_pictures(VmafContext *vmaf, VmafPicture *ref, VmafPicture *dist, unsigned index)
{
    if (!vmaf || !ref != !dist)
        return -EINVAL;
    pthread_mutex_lock(&vmaf->lock);
    return unlock_with(vmaf, read_pictures(vmaf, ref, dist, index));
}
