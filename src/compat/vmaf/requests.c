/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/vmaf/requests.h"

#include <string.h>

#include "compat/models.h"
#include "image/color.h"

/* One KEY=VALUE of an argument. */
typedef struct Setting {
    struct Setting *next;
    char *key;
    const char *value; /* NULL without the equals sign */
} Setting;

/* Cuts up a text at its colons. Failure sets arena->failed. */
static Setting *split_settings(char *text, Arena *arena)
{
    Setting *first = NULL, **link = &first;

    while (text && (*link = ARENA_NEW(arena, Setting, 1))) {
        char *setting = strsep(&text, ":");

        (*link)->key = strsep(&setting, "=");
        (*link)->value = setting;
        link = &(*link)->next;
    }
    return first;
}

static int set_flag(VmafModelConfig *config, uint64_t flag, const Setting *s, const Log *log)
{
    if (!s->value || !strcmp(s->value, "true"))
        config->flags |= flag;
    else if (strcmp(s->value, "false") != 0)
        return FAIL(log, FOVEA_ERROR_INVALID, "%s must be true or false, not '%s'", s->key,
                    s->value);
    return FOVEA_OK;
}

static int load_model(LoadedModel *loaded, const Setting *settings, const Log *log)
{
    const char *version = NULL, *path = NULL;
    int status = FOVEA_OK;

    loaded->config.name = "vmaf";
    for (const Setting *s = settings; s && status == FOVEA_OK; s = s->next) {
        if (!strcmp(s->key, "enable_transform"))
            status = set_flag(&loaded->config, VMAF_MODEL_FLAG_ENABLE_TRANSFORM, s, log);
        else if (!strcmp(s->key, "disable_clip"))
            status = set_flag(&loaded->config, VMAF_MODEL_FLAG_DISABLE_CLIP, s, log);
        else if (s->value && !strcmp(s->key, "version"))
            version = s->value;
        else if (s->value && !strcmp(s->key, "path"))
            path = s->value;
        else if (s->value && !strcmp(s->key, "name"))
            loaded->config.name = s->value;
        else if (!s->value || !strchr(s->key, '.'))
            status = FAIL(log, FOVEA_ERROR_INVALID,
                          "--model has '%s', but takes only version=, path=, name=, "
                          "enable_transform, disable_clip and FEATURE.OPTION=",
                          s->key);
    }
    if (status < 0)
        return status;
    loaded->source = version ? version : path;
    if (!loaded->source)
        return FAIL(log, FOVEA_ERROR_INVALID, "--model needs version=NAME or path=FILE");
    return compat_model_load(&loaded->model, &loaded->collection, &loaded->config, loaded->source,
                             !version, FOVEA_LOG_ERROR, log);
}

static int overload_model(LoadedModel *loaded, const Setting *settings)
{
    int error = 0;

    for (const Setting *s = settings; s && !error; s = s->next) {
        VmafFeatureDictionary *options = NULL;
        char *option = s->key;
        const char *feature = strsep(&option, ".");

        if (!option || (error = vmaf_feature_dictionary_set(&options, option, s->value)))
            continue;
        error = loaded->collection ? vmaf_model_collection_feature_overload(
                                         loaded->model, &loaded->collection, feature, options)
                                   : vmaf_model_feature_overload(loaded->model, feature, options);
        if (error)
            vmaf_feature_dictionary_free(&options);
    }
    return error;
}

/* Rejects what the model could not score, while the message can still name the options. */
static int check_model(const LoadedModel *loaded, const LoadedModel *list, const Options *options,
                       const Log *log)
{
    for (; list != loaded; list = list->next)
        if (!strcmp(list->config.name, loaded->config.name))
            return FAIL(log, FOVEA_ERROR_INVALID,
                        "Two models are called '%s'. Give one another name, as in --model "
                        "version=vmaf_v0.6.1neg:name=vmaf_neg",
                        loaded->config.name);
    for (int i = 0; i < INPUTS; i++)
        if (loaded->model->model.members->display && !options->colors[i].transfer)
            return FAIL(log, FOVEA_ERROR_INVALID,
                        "The model '%s' is for HDR, and needs the colour tags of '%s'. See the "
                        "--color options in vmaf --help",
                        loaded->source, options->paths[i]);
    if (!loaded->model->model.members->display &&
        is_hdr_transfer(options->colors[INPUT_REFERENCE].transfer))
        fovea_log(log, FOVEA_LOG_WARNING,
                  "The reference is HDR, but the model '%s' is for SDR and ignores its tags",
                  loaded->source);
    return FOVEA_OK;
}

static int use_models(LoadedModel **list, VmafContext *context, Options *options, const Log *log)
{
    LoadedModel **link = list;

    for (const Argument *argument = options->models; argument; argument = argument->next) {
        const Setting *settings = split_settings(argument->text, &options->arena);
        LoadedModel *loaded = *link = ARENA_NEW(&options->arena, LoadedModel, 1);

        if (!loaded || options->arena.failed)
            return FAIL_MEMORY(log);
        int status = load_model(loaded, settings, log);

        if (status < 0 || (status = check_model(loaded, *list, options, log)) < 0)
            return status;
        int error = overload_model(loaded, settings);

        if (!error)
            error = vmaf_use_features_from_model(context, loaded->model);
        if (!error && loaded->collection)
            error = vmaf_use_features_from_model_collection(context, loaded->collection);
        if (error)
            return status_of(error, log);
        link = &loaded->next;
    }
    return FOVEA_OK;
}

static int use_feature(VmafContext *context, char *text, Arena *arena, const Log *log)
{
    const char *name = strsep(&text, "=");
    const Setting *settings = split_settings(text, arena);
    VmafFeatureDictionary *options = NULL;
    int status = arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;

    for (const Setting *s = settings; s && status == FOVEA_OK; s = s->next)
        status = s->value ? status_of(vmaf_feature_dictionary_set(&options, s->key, s->value), log)
                          : FAIL(log, FOVEA_ERROR_INVALID,
                                 "--feature %s has '%s', which is not of the form OPTION=VALUE",
                                 name, s->key);
    if (status == FOVEA_OK)
        status = status_of(vmaf_use_feature(context, name, options), log);
    if (status < 0)
        vmaf_feature_dictionary_free(&options);
    return status;
}

int requests_use(LoadedModel **models, VmafContext *context, Options *options, const Log *log)
{
    int status = use_models(models, context, options, log);

    for (const Argument *a = options->features; a && status == FOVEA_OK; a = a->next)
        status = use_feature(context, a->text, &options->arena, log);
    return status;
}

void requests_destroy(LoadedModel *models)
{
    for (; models; models = models->next) {
        vmaf_model_destroy(models->model);
        vmaf_model_collection_destroy(models->collection);
    }
}
