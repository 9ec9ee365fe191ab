/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the text options of FFmpeg's libvmaf filter. */
#include <stdlib.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "libvmaf.h"

#define REFUSE(diag, ...) (av_log((diag)->ctx, AV_LOG_ERROR, __VA_ARGS__), AVERROR(EINVAL))

static const struct {
    const char *theirs, *ours;
} features[] = {
    { "adm", "adm" },
    { "cambi", "cambi" },
    { "ciede", "ciede2000" },
    { "float_ms_ssim", "ms_ssim" },
    { "float_ssim", "ssim" },
    { "motion", "motion" },
    { "psnr", "psnr" },
    { "psnr_hvs", "psnr_hvs" },
    { "speed_chroma", "speed_chroma" },
    { "vif", "vif" },
};

/* One entry of a list, while it is read. */
typedef struct Reader {
    Requests *requests;
    FoveaQualityRequest *request;
    const AVDictionary *pairs;
    Diagnostics *diag;
    AVBPrint settings; /* as libfovea's metric_options */
} Reader;

/* NULL after a message. */
static const char *metric_named(Diagnostics *diag, const char *name, size_t length)
{
    AVBPrint known;

    av_bprint_init(&known, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(features); i++) {
        if (strlen(features[i].theirs) == length &&
            !av_strncasecmp(features[i].theirs, name, length))
            return features[i].ours;
        av_bprintf(&known, "%s%s", i ? ", " : "", features[i].theirs);
    }
    av_log(diag->ctx, AV_LOG_ERROR, "Unknown feature '%.*s'. This filter has: %s\n", (int)length,
           name, known.str);
    return NULL;
}

static int add_setting(Reader *r, const char *metric, const char *option, const char *value)
{
    if (!strcmp(option, "debug")) {
        DIAGNOSE(r->diag, FOVEA_DIAGNOSTIC_OPTION_IGNORED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 option, metric);
    } else if (!strcmp(metric, "cambi") && !strcmp(option, "heatmaps_path")) {
        if (r->requests->heatmaps_path && strcmp(r->requests->heatmaps_path, value) != 0)
            return REFUSE(r->diag, "There can be only one heatmaps_path\n");
        r->requests->heatmaps_path = value;
        r->request->draws_map = 1;
    } else {
        av_bprintf(&r->settings, "%s.%s=%s|", metric, option, value);
    }
    return 0;
}

static int read_flag(Reader *r, const AVDictionaryEntry *pair, int *flag)
{
    *flag = av_match_name(pair->value, "true,1");
    if (!*flag && !av_match_name(pair->value, "false,0"))
        return REFUSE(r->diag, "%s must be true or false, not '%s'\n", pair->key, pair->value);
    if (*flag && strcmp(pair->value, "true") != 0)
        DIAGNOSE(r->diag, FOVEA_DIAGNOSTIC_FLAG_UNLIKE_LIBVMAF, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 pair->key, pair->value);
    return 0;
}

static const char *value_of(const Reader *r, const char *key)
{
    const AVDictionaryEntry *pair = av_dict_get(r->pairs, key, NULL, 0);
    return pair ? pair->value : NULL;
}

static int read_model_pair(Reader *r, const AVDictionaryEntry *pair)
{
    const char *dot = strchr(pair->key, '.');

    if (dot) {
        const char *metric = metric_named(r->diag, pair->key, dot - pair->key);
        return metric ? add_setting(r, metric, dot + 1, pair->value) : AVERROR(EINVAL);
    }
    if (!av_strcasecmp(pair->key, "enable_transform"))
        return read_flag(r, pair, &r->request->enable_transform);
    if (!av_strcasecmp(pair->key, "disable_clip"))
        return read_flag(r, pair, &r->request->disable_clip);
    if (av_match_name(pair->key, "version,path,name"))
        return 0;
    return REFUSE(r->diag,
                  "Unknown key '%s' in a model. The keys are: version, path, name, "
                  "enable_transform, disable_clip, FEATURE.OPTION\n",
                  pair->key);
}

/* Scripts look for the start of these messages. */
static int read_model(Reader *r)
{
    const char *version = value_of(r, "version");
    AVBPrint known;
    int ret = 0, is_known = 0;

    for (const AVDictionaryEntry *pair = NULL;
         ret >= 0 && (pair = av_dict_iterate(r->pairs, pair));)
        ret = read_model_pair(r, pair);
    if (ret < 0)
        return ret;
    r->request->name = value_of(r, "name");
    r->request->model = version ? version : value_of(r, "path");
    if (!r->request->model)
        return REFUSE(r->diag, "could not load libvmaf model: it has neither version nor path\n");

    av_bprint_init(&known, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (int i = 0; version && fovea_builtin_model(i); i++) {
        is_known |= !av_strcasecmp(version, fovea_builtin_model(i));
        av_bprintf(&known, "%s%s", i ? ", " : "", fovea_builtin_model(i));
    }
    if (version && !is_known)
        return REFUSE(r->diag, "could not load libvmaf model with version %s. There are: %s\n",
                      version, known.str);
    return 0;
}

static int read_feature(Reader *r)
{
    const char *name = value_of(r, "name");
    int ret = 0;

    if (!name)
        return REFUSE(r->diag, "A feature needs a name, as in feature=name=psnr\n");
    const char *metric = r->request->metric = metric_named(r->diag, name, strlen(name));
    if (!metric)
        return AVERROR(EINVAL);
    if (!strcmp(metric, "psnr")) /* which the quality filter has on */
        av_bprintf(&r->settings, "psnr.enable_apsnr=0|");
    for (const AVDictionaryEntry *pair = NULL;
         ret >= 0 && (pair = av_dict_iterate(r->pairs, pair));)
        if (pair->value != name)
            ret = add_setting(r, metric, pair->key, pair->value);
    return ret;
}

static int add_request(Requests *requests, Diagnostics *diag, const char *text,
                       int (*read)(Reader *))
{
    if (requests->count == MAX_REQUESTS)
        return REFUSE(diag, "More than %d models and features\n", MAX_REQUESTS);

    const int index = requests->count++;
    AVDictionary **pairs = &requests->pairs[index];
    Reader r = { .requests = requests, .request = &requests->entries[index], .diag = diag };
    int ret = av_dict_parse_string(pairs, text, "=", ":", 0);

    if (ret == AVERROR(EINVAL))
        return REFUSE(diag, "'%s' is not of the form KEY=VALUE:KEY=VALUE\n", text);
    *r.request = (FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT };
    requests->list[index] = r.request;
    r.pairs = *pairs;
    av_bprint_init(&r.settings, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (ret >= 0)
        ret = read(&r);
    const int finalized = av_bprint_finalize(&r.settings, &requests->settings[index]);
    r.request->metric_options = requests->settings[index];
    return ret < 0 ? ret : finalized;
}

static int add_list(Requests *requests, Diagnostics *diag, const char *text, int (*read)(Reader *))
{
    char *copy = av_strdup(text ? text : ""), *rest = NULL;
    int ret = copy ? 0 : AVERROR(ENOMEM);

    for (char *from = copy, *entry; ret >= 0 && (entry = av_strtok(from, "|", &rest)); from = NULL)
        ret = add_request(requests, diag, entry, read);
    av_free(copy);
    return ret;
}

int ff_libvmaf_parse_requests(Requests *requests, Diagnostics *diag, const char *models,
                              const char *feature_list)
{
    int ret = add_list(requests, diag, models, read_model);

    if (ret >= 0)
        ret = add_list(requests, diag, feature_list, read_feature);
    if (ret >= 0 && !requests->count)
        return REFUSE(diag, "There is neither a model nor a feature to compute\n");
    return ret;
}

void ff_libvmaf_free_requests(Requests *requests)
{
    while (requests->count--) {
        av_dict_free(&requests->pairs[requests->count]);
        av_freep(&requests->settings[requests->count]);
    }
    requests->count = 0;
}

static int find_pool(Pool *pool, const char *text)
{
    const char *number = NULL;
    char *end = NULL;

    *pool = (Pool){ .percent = -1 };
    for (; fovea_pool_name(pool->kind); pool->kind++)
        if (!av_strcasecmp(text, fovea_pool_name(pool->kind)))
            return 1;
    if ((!av_stristart(text, "perc", &number) && !av_stristart(text, "p", &number)) ||
        !av_isdigit(*number))
        return 0;
    pool->percent = (double)strtol(number, &end, 10);
    return !*end && pool->percent <= 100;
}

int ff_libvmaf_parse_pool(Pool *pool, Diagnostics *diag, const char *text)
{
    if (!find_pool(pool, text ? text : "mean"))
        return REFUSE(
            diag,
            "Unknown pool '%s'. It can be: mean, harmonic_mean, min, max, median, stddev, "
            "or a whole percentile as in perc5\n",
            text);
    if (text && av_strcasecmp(text, "mean") != 0 && strcmp(text, "min") != 0 &&
        strcmp(text, "harmonic_mean") != 0)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_POOL_UNLIKE_LIBVMAF, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
                 "pool", text);
    return 0;
}
