/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the options `model`, `feature` and `pool`, in the syntax of FFmpeg's libvmaf filter. */
#include <stdlib.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "libvmaf.h"

/* The state while one model or feature is parsed. */
typedef struct Parser {
    Requests *requests;
    FoveaQualityRequest *request;
    const AVDictionary *dict;
    Diagnostics *diag;
    AVBPrint metric_options; /* in libfovea's syntax */
} Parser;

/* Logs an error and returns NULL if there is no such feature. */
static const FoveaLibvmafFeature *find_feature(Diagnostics *diag, const char *name, size_t length)
{
    const FoveaLibvmafFeature *feature = NULL;
    AVBPrint known;

    av_bprint_init(&known, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (int i = 0; (feature = fovea_libvmaf_feature(i)); i++) {
        if (strlen(feature->name) == length && !av_strncasecmp(feature->name, name, length))
            return feature;
        av_bprintf(&known, "%s%s", i ? ", " : "", feature->name);
    }
    av_log(diag->ctx, AV_LOG_ERROR, "Unknown feature '%.*s'. This filter has: %s\n", (int)length,
           name, known.str);
    return NULL;
}

static int add_metric_option(Parser *p, const char *metric, const char *option, const char *value)
{
    if (!strcmp(option, "debug")) {
        DIAGNOSE(p->diag, FOVEA_DIAGNOSTIC_OPTION_IGNORED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 option, metric);
    } else if (!strcmp(metric, "cambi") && !strcmp(option, "heatmaps_path")) {
        if (p->requests->heatmaps_path && strcmp(p->requests->heatmaps_path, value) != 0)
            return REJECT(p->diag->ctx, "There can be only one heatmaps_path\n");
        p->requests->heatmaps_path = value;
        p->request->draws_map = 1;
    } else {
        av_bprintf(&p->metric_options, "%s.%s=%s|", metric, option, value);
    }
    return 0;
}

static int parse_flag(Parser *p, const AVDictionaryEntry *entry, int *flag)
{
    *flag = av_match_name(entry->value, "true,1");
    if (!*flag && !av_match_name(entry->value, "false,0"))
        return REJECT(p->diag->ctx, "%s must be true or false, not '%s'\n", entry->key,
                      entry->value);
    if (*flag && strcmp(entry->value, "true") != 0)
        DIAGNOSE(p->diag, FOVEA_DIAGNOSTIC_FLAG_UNLIKE_LIBVMAF, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 entry->key, entry->value);
    return 0;
}

static const char *get_value(const Parser *p, const char *key)
{
    const AVDictionaryEntry *entry = av_dict_get(p->dict, key, NULL, 0);
    return entry ? entry->value : NULL;
}

static int parse_model_entry(Parser *p, const AVDictionaryEntry *entry)
{
    const char *dot = strchr(entry->key, '.');

    if (dot) {
        const FoveaLibvmafFeature *feature = find_feature(p->diag, entry->key, dot - entry->key);
        return feature ? add_metric_option(p, feature->metric, dot + 1, entry->value)
                       : AVERROR(EINVAL);
    }
    if (!av_strcasecmp(entry->key, "enable_transform"))
        return parse_flag(p, entry, &p->request->enable_transform);
    if (!av_strcasecmp(entry->key, "disable_clip"))
        return parse_flag(p, entry, &p->request->disable_clip);
    if (av_match_name(entry->key, "version,path,name"))
        return 0;
    return REJECT(p->diag->ctx,
                  "Unknown key '%s' in a model. The keys are: version, path, name, "
                  "enable_transform, disable_clip, FEATURE.OPTION\n",
                  entry->key);
}

/* Scripts match "could not load libvmaf model" at the start of these messages. */
static int parse_model(Parser *p)
{
    const char *version = get_value(p, "version");
    AVBPrint known;
    int ret, is_known = version && av_match_name(version, "default,auto");

    for (const AVDictionaryEntry *entry = NULL; (entry = av_dict_iterate(p->dict, entry));)
        if ((ret = parse_model_entry(p, entry)) < 0)
            return ret;
    p->request->name = get_value(p, "name");
    p->request->model = version ? version : get_value(p, "path");
    if (!p->request->model)
        return REJECT(p->diag->ctx,
                      "could not load libvmaf model: it has neither version nor path\n");

    av_bprint_init(&known, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (int i = 0; version && fovea_builtin_model(i); i++) {
        is_known |= !av_strcasecmp(version, fovea_builtin_model(i));
        av_bprintf(&known, "%s%s", i ? ", " : "", fovea_builtin_model(i));
    }
    if (version && !is_known)
        return REJECT(p->diag->ctx,
                      "could not load libvmaf model with version %s. The versions are: %s\n",
                      version, known.str);
    return 0;
}

static int parse_feature(Parser *p)
{
    const char *name = get_value(p, "name");
    int ret;

    if (!name)
        return REJECT(p->diag->ctx, "A feature needs a name, as in feature=name=psnr\n");
    const FoveaLibvmafFeature *feature = find_feature(p->diag, name, strlen(name));
    if (!feature)
        return AVERROR(EINVAL);
    const char *metric = p->request->metric = feature->metric;

    av_bprintf(&p->metric_options, "%s|", feature->metric_options);
    for (const AVDictionaryEntry *entry = NULL; (entry = av_dict_iterate(p->dict, entry));)
        if (entry->value != name &&
            (ret = add_metric_option(p, metric, entry->key, entry->value)) < 0)
            return ret;
    return 0;
}

static int add_request(Requests *requests, Diagnostics *diag, const char *text,
                       int (*parse)(Parser *))
{
    /* libvmaf's feature `null` computes nothing. */
    if (parse == parse_feature && !av_strcasecmp(text, "name=null"))
        return 0;
    if (requests->count == MAX_REQUESTS)
        return REJECT(diag->ctx, "There are more than %d models and features\n", MAX_REQUESTS);

    const int index = requests->count++;
    AVDictionary **dict = &requests->dicts[index];
    Parser p = { .requests = requests, .request = &requests->entries[index], .diag = diag };
    int ret = av_dict_parse_string(dict, text, "=", ":", 0);

    if (ret == AVERROR(EINVAL))
        return REJECT(diag->ctx, "'%s' is not of the form KEY=VALUE:KEY=VALUE\n", text);
    if (ret < 0)
        return ret;
    *p.request = (FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT };
    requests->list[index] = p.request;
    p.dict = *dict;
    av_bprint_init(&p.metric_options, 0, AV_BPRINT_SIZE_UNLIMITED);
    if ((ret = parse(&p)) < 0) {
        av_bprint_finalize(&p.metric_options, NULL);
        return ret;
    }
    ret = av_bprint_finalize(&p.metric_options, &requests->metric_options[index]);
    p.request->metric_options = requests->metric_options[index];
    return ret;
}

static int add_list(Requests *requests, Diagnostics *diag, const char *text, int (*parse)(Parser *))
{
    char *copy = av_strdup(text ? text : ""), *saveptr = NULL;
    int ret = 0;

    if (!copy)
        return AVERROR(ENOMEM);
    for (char *item = av_strtok(copy, "|", &saveptr); item; item = av_strtok(NULL, "|", &saveptr))
        if ((ret = add_request(requests, diag, item, parse)) < 0)
            break;
    av_free(copy);
    return ret;
}

int ff_libvmaf_parse_requests(Requests *requests, Diagnostics *diag, const char *models,
                              const char *features)
{
    int ret;

    if ((ret = add_list(requests, diag, models, parse_model)) < 0 ||
        (ret = add_list(requests, diag, features, parse_feature)) < 0)
        return ret;
    if (!requests->count)
        return REJECT(diag->ctx, "There is neither a model nor a feature to compute\n");
    return 0;
}

void ff_libvmaf_free_requests(Requests *requests)
{
    while (requests->count--) {
        av_dict_free(&requests->dicts[requests->count]);
        av_freep(&requests->metric_options[requests->count]);
    }
    requests->count = 0;
}

static int find_pool(Pool *pool, const char *text)
{
    const char *number = NULL;
    char *end = NULL;

    *pool = (Pool){ .percentile = -1 };
    for (; fovea_pool_name(pool->method); pool->method++)
        if (!av_strcasecmp(text, fovea_pool_name(pool->method)))
            return 1;
    if ((!av_stristart(text, "perc", &number) && !av_stristart(text, "p", &number)) ||
        !av_isdigit(*number))
        return 0;
    pool->percentile = (double)strtol(number, &end, 10);
    return !*end && pool->percentile <= 100;
}

int ff_libvmaf_parse_pool(Pool *pool, Diagnostics *diag, const char *text)
{
    if (!find_pool(pool, text ? text : "mean"))
        return REJECT(
            diag->ctx,
            "Unknown pool '%s'. It can be: mean, harmonic_mean, min, max, median, stddev, "
            "or an integer percentile as in perc5\n",
            text);
    if (text && av_strcasecmp(text, "mean") != 0 && strcmp(text, "min") != 0 &&
        strcmp(text, "harmonic_mean") != 0)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_POOL_UNLIKE_LIBVMAF, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 "pool", text);
    return 0;
}
