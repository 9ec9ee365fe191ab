/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/models.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numeric.h"
#include "compat/messages.h"
#include "metrics/vmaf/vmaf.h"

static const Log silent = { NULL, NULL };

static int is_builtin(const char *name)
{
    for (int i = 0; fovea_builtin_model(i); i++)
        if (!strcasecmp(name, fovea_builtin_model(i)))
            return 1;
    return 0;
}

static int fail_unknown_version(const char *name, FoveaLogLevel level, const Log *log)
{
    NameList known = { "" };

    for (int i = 0; fovea_builtin_model(i); i++)
        fovea_name_list_add(&known, fovea_builtin_model(i));
    fovea_log(log, level, "There is no built-in model '%s'. The built-in models are: %s", name,
              *known.text ? known.text : "none");
    return FOVEA_ERROR_MODEL;
}

static int name_input(VmafModel *model, ModelInput *input, const Log *log)
{
    const VariantRequest *request = &input->feature.request;
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    const char *name =
        fovea_series_name(request->metric, &request->variant, input->output, &model->arena);

    c_locale_leave(locale);
    if (!name)
        return FAIL_MEMORY(log);
    input->series = name;
    return FOVEA_OK;
}

/* Stores the input's index in *index. Members share their inputs. */
static int add_input(VmafModel *model, const ModelFeature *feature, int *index, const Log *log)
{
    ModelInput input = { .feature.request.display = model->model.members->display };
    const char *debug = NULL;
    int status = fovea_resolve_feature(&input.feature.request, &input.output, feature,
                                       model->source, &debug, log);

    if (status < 0 || (status = compat_feature_set_defaults(&input.feature, log)) < 0 ||
        (status = name_input(model, &input, log)) < 0)
        return status;
    for (int i = 0; i < feature->option_count; i++)
        if (feature->options[i].name == debug)
            input.feature.request.variant.with_debug = feature->options[i].value == 1;
    for (*index = 0; *index < model->input_count; ++*index)
        if (!strcmp(model->inputs[*index].series, input.series))
            return FOVEA_OK;
    if (model->input_count == MODEL_MAX_FEATURES)
        return FAIL(log, FOVEA_ERROR_MODEL, "The model '%s' has more than %d distinct features",
                    model->source, MODEL_MAX_FEATURES);
    model->inputs[model->input_count++] = input;
    return FOVEA_OK;
}

static int add_member(VmafModel *model, int index, uint64_t flags, const Log *log)
{
    ModelMember *member = &model->model.members[index];
    int *inputs = ARENA_NEW(&model->arena, int, member->feature_count);
    int status = inputs ? FOVEA_OK : FAIL_MEMORY(log);

    fovea_model_adjust(member, !!(flags & VMAF_MODEL_FLAG_ENABLE_TRANSFORM),
                       !!(flags & VMAF_MODEL_FLAG_DISABLE_CLIP));
    model->member_inputs[index] = inputs;
    for (int f = 0; f < member->feature_count && status == FOVEA_OK; f++)
        status = add_input(model, &member->features[f], &inputs[f], log);
    return status;
}

static int parse(VmafModel *model, const char *source, int is_path, const Log *log)
{
    /* A file can have the name of a built-in model. */
    model->source = fovea_arena_printf(&model->arena, "%s%s",
                                       is_path && is_builtin(source) ? "./" : "", source);
    if (!model->source)
        return FAIL_MEMORY(log);
    return fovea_model_load(&model->model, model->source, &model->arena, log);
}

static int prepare(VmafModel *model, const VmafModelConfig *config, const Log *log)
{
    Arena *arena = &model->arena;
    const char *name = fovea_arena_printf(arena, "%s", config->name ? config->name : "vmaf");
    int status = FOVEA_OK;

    model->output_count = fovea_vmaf_output_count(&model->model);
    model->outputs = ARENA_NEW(arena, const char *, model->output_count);
    model->inputs = ARENA_NEW(arena, ModelInput, MODEL_MAX_FEATURES);
    model->member_inputs = ARENA_NEW(arena, int *, model->model.member_count);
    for (int o = 0; o < model->output_count && !arena->failed; o++)
        model->outputs[o] = fovea_vmaf_output_name(&model->model, name, o, arena);
    if (arena->failed)
        return FAIL_MEMORY(log);
    for (int m = 0; m < model->model.member_count && status == FOVEA_OK; m++)
        status = add_member(model, m, config->flags, log);
    return status;
}

/* Each half has its own parse, because the caller can overload or destroy either alone. */
static int split_collection(VmafModel *first, VmafModelCollection **collection,
                            const VmafModelConfig *config, const Log *log)
{
    first->model.member_count = 1;
    *collection = calloc(1, sizeof(**collection));
    if (!*collection)
        return FAIL_MEMORY(log);
    VmafModel *members = &(*collection)->members;
    const int status = parse(members, first->source, 0, log);

    if (status < 0)
        return status;
    if (members->model.member_count == 1)
        return FAIL(log, FOVEA_ERROR_MODEL, "The model '%s' changed while it was being read",
                    first->source);
    return prepare(members, config, log);
}

int compat_model_load(VmafModel **model, VmafModelCollection **collection,
                      const VmafModelConfig *config, const char *source, int is_path,
                      FoveaLogLevel level, const Log *log)
{
    *model = NULL;
    *collection = NULL;
    if (!is_path && !is_builtin(source))
        return fail_unknown_version(source, level, log);
    *model = calloc(1, sizeof(**model));
    if (!*model)
        return FAIL_MEMORY(log);
    int status = parse(*model, source, is_path, log);

    if (status == FOVEA_OK && (*model)->model.member_count > 1)
        status = split_collection(*model, collection, config, log);
    if (status == FOVEA_OK && (status = prepare(*model, config, log)) == FOVEA_OK)
        return FOVEA_OK;
    vmaf_model_destroy(*model);
    vmaf_model_collection_destroy(*collection);
    *model = NULL;
    *collection = NULL;
    return status;
}

/*
 * Wants a collection if `collection` is set. Callers try a name and then a path, and a model and
 * then a collection, so the first of each fails without an error message.
 */
static int load_kind(VmafModel **model, VmafModelCollection **collection,
                     const VmafModelConfig *config, const char *source, int is_path)
{
    const Log *log = compat_log(compat_default_level);
    VmafModelCollection *loaded = NULL;

    if (collection)
        *collection = NULL;
    if (model)
        *model = NULL;
    if (!model || !config || !source)
        return -EINVAL;
    const int status =
        compat_model_load(model, &loaded, config, source, is_path, FOVEA_LOG_WARNING, log);

    if (status < 0)
        return compat_error(status);
    if (!loaded == !collection) {
        if (collection)
            *collection = loaded;
        return 0;
    }
    if (collection)
        fovea_log(log, FOVEA_LOG_ERROR, "The model '%s' is not a collection", source);
    vmaf_model_collection_destroy(loaded);
    vmaf_model_destroy(*model);
    *model = NULL;
    return -EINVAL;
}

int vmaf_model_load(VmafModel **model, VmafModelConfig *cfg, const char *version)
{
    return load_kind(model, NULL, cfg, version, 0);
}

int vmaf_model_load_from_path(VmafModel **model, VmafModelConfig *cfg, const char *path)
{
    return load_kind(model, NULL, cfg, path, 1);
}

int vmaf_model_collection_load(VmafModel **model, VmafModelCollection **model_collection,
                               VmafModelConfig *cfg, const char *version)
{
    return model_collection ? load_kind(model, model_collection, cfg, version, 0) : -EINVAL;
}

int vmaf_model_collection_load_from_path(VmafModel **model, VmafModelCollection **model_collection,
                                         VmafModelConfig *cfg, const char *path)
{
    return model_collection ? load_kind(model, model_collection, cfg, path, 1) : -EINVAL;
}

/*
 * A metric can feed several inputs, and only the first one logs its messages. libaom repeats its
 * overloads for each picture, so one that changes nothing allocates nothing.
 */
static int overload(VmafModel *model, const Metric *metric, const VmafFeatureDictionary *options,
                    const Log *log)
{
    int status = FOVEA_OK;

    for (int i = 0; i < model->input_count && status == FOVEA_OK; i++) {
        ModelInput *input = &model->inputs[i];
        const VariantRequest before = input->feature.request;

        if (before.metric != metric)
            continue;
        status = compat_feature_set_options(&input->feature, options, &model->arena, log);
        if (status == FOVEA_OK && !compat_feature_has_bad_value(&input->feature) &&
            !compat_requests_collide(&before, &input->feature.request))
            status = name_input(model, input, log);
        if (status < 0)
            input->feature.request = before;
        log = &silent;
    }
    return status;
}

static int overload_both(VmafModel *model, VmafModelCollection *collection, const char *name,
                         VmafFeatureDictionary *options)
{
    const Log *log = compat_log(compat_default_level);
    Feature named;

    if (!model || !name || !options)
        return -EINVAL;
    int status = compat_feature_init(&named, name, FOVEA_LOG_WARNING, log);

    if (status == FOVEA_OK)
        status = overload(model, named.request.metric, options, log);
    if (status == FOVEA_OK && collection)
        status = overload(&collection->members, named.request.metric, options, &silent);
    return status == FOVEA_ERROR_MEMORY ? -ENOMEM : vmaf_feature_dictionary_free(&options);
}

int vmaf_model_feature_overload(VmafModel *model, const char *feature_name,
                                VmafFeatureDictionary *opts_dict)
{
    return overload_both(model, NULL, feature_name, opts_dict);
}

int vmaf_model_collection_feature_overload(VmafModel *model, VmafModelCollection **model_collection,
                                           const char *feature_name,
                                           VmafFeatureDictionary *opts_dict)
{
    if (!model_collection || !*model_collection)
        return -EINVAL;
    return overload_both(model, *model_collection, feature_name, opts_dict);
}

void vmaf_model_destroy(VmafModel *model)
{
    if (model)
        fovea_arena_free(&model->arena);
    free(model);
}

void vmaf_model_collection_destroy(VmafModelCollection *model_collection)
{
    if (model_collection)
        fovea_arena_free(&model_collection->members.arena);
    free(model_collection);
}
