/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/libvmaf.h>

#include "base/numeric.h"
#include "compat/messages.h"
#include "quality/options.h"

typedef struct DictionaryEntry {
    struct DictionaryEntry *next;
    const char *key, *value;
} DictionaryEntry;

static const Metric *metric_of(const FoveaLibvmafFeature *feature)
{
    int m = 0;

    while (strcmp(fovea_metrics[m]->name, feature->metric) != 0)
        m++;
    return fovea_metrics[m];
}

int compat_feature_set_defaults(Feature *feature, const Log *log)
{
    const Metric *metric = feature->request.metric;
    const FoveaLibvmafFeature *known = NULL;
    MetricVariant defaults = fovea_options_default(metric);
    UserOptions options = { .setting_count = 0 };
    Arena arena = { .blocks = NULL };
    int status = FOVEA_OK;

    for (int i = 0; (known = fovea_libvmaf_feature(i)); i++)
        if (*known->metric_options && metric_of(known) == metric)
            status = fovea_options_parse(&options, known->metric_options, &arena, log);
    fovea_options_override(&options, metric, &defaults);
    fovea_arena_free(&arena);
    for (int i = 0; i < metric->option_count; i++)
        if (feature->request.variant.options[i] == metric->options[i].fallback)
            feature->request.variant.options[i] = defaults.options[i];
    return status;
}

int compat_feature_init(Feature *feature, const char *name, FoveaLogLevel level, const Log *log)
{
    const FoveaLibvmafFeature *known = NULL;
    NameList names = { "" };

    for (int i = 0; (known = fovea_libvmaf_feature(i)); i++) {
        if (!strcmp(known->name, name)) {
            const Metric *metric = metric_of(known);

            *feature = (Feature){ .request = { metric, fovea_options_default(metric), 0 } };
            feature->request.variant.is_named = 1;
            return compat_feature_set_defaults(feature, log);
        }
        fovea_name_list_add(&names, known->name);
    }
    fovea_log(log, level, "Unknown feature '%s'. The features are: %s", name, names.text);
    return FOVEA_ERROR_INVALID;
}

static void set_option(Feature *feature, const DictionaryEntry *entry, Arena *arena, const Log *log)
{
    const Metric *metric = feature->request.metric;
    MetricVariant *variant = &feature->request.variant;
    const int index = fovea_option_index(metric, entry->key);

    if (index >= 0)
        variant->options[index] = fovea_option_parse(metric, index, entry->value, log);
    else if (!strcmp(entry->key, "debug"))
        variant->with_debug = fovea_model_option_value(entry->value) == 1;
    else if (!strcmp(entry->key, "heatmaps_path") && metric == fovea_metrics[METRIC_INDEX_cambi])
        feature->heatmaps_path = fovea_arena_printf(arena, "%s", entry->value);
    else
        fovea_log(log, FOVEA_LOG_WARNING, "%s has no option '%s', so it is ignored", metric->name,
                  entry->key);
}

int compat_feature_set_options(Feature *feature, const VmafFeatureDictionary *options, Arena *arena,
                               const Log *log)
{
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    for (const DictionaryEntry *e = options ? options->entries : NULL; e; e = e->next)
        set_option(feature, e, arena, log);
    c_locale_leave(locale);
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

int compat_feature_has_bad_value(const Feature *feature)
{
    for (int i = 0; i < feature->request.metric->option_count; i++)
        if (isnan(feature->request.variant.options[i]))
            return 1;
    return 0;
}

int compat_requests_collide(const VariantRequest *a, const VariantRequest *b)
{
    const Metric *metric = a->metric;

    for (int i = 0; i < metric->option_count; i++)
        if (metric->options[i].suffix && a->variant.options[i] != b->variant.options[i])
            return 0;
    return metric == b->metric;
}

const char *compat_logged_name(const char *name)
{
    int output = 0;
    const Metric *metric = fovea_find_output(name, &output);

    return metric ? metric->outputs[output].name : name;
}

/* ---- Dictionaries ---- */

static int set_entry(VmafFeatureDictionary *dictionary, const char *key, const char *value)
{
    DictionaryEntry *entry = ARENA_NEW(&dictionary->arena, DictionaryEntry, 1);
    DictionaryEntry **link = &dictionary->entries;

    if (!entry || !(entry->key = fovea_arena_printf(&dictionary->arena, "%s", key)) ||
        !(entry->value = fovea_arena_printf(&dictionary->arena, "%s", value)))
        return -ENOMEM;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    entry->next = *link ? (*link)->next : NULL;
    *link = entry;
    return 0;
}

int vmaf_feature_dictionary_set(VmafFeatureDictionary **dict, const char *key, const char *val)
{
    if (!dict || !key || !val)
        return -EINVAL;
    if (!*dict && !(*dict = calloc(1, sizeof(**dict))))
        return -ENOMEM;
    const int error = set_entry(*dict, key, val);

    if (!(*dict)->entries)
        vmaf_feature_dictionary_free(dict);
    return error;
}

int vmaf_feature_dictionary_free(VmafFeatureDictionary **dict)
{
    if (!dict)
        return -EINVAL;
    if (*dict && !(*dict)->is_adopted) {
        fovea_arena_free(&(*dict)->arena);
        free(*dict);
    }
    *dict = NULL;
    return 0;
}

void compat_dictionary_adopt(VmafFeatureDictionary **list, VmafFeatureDictionary *dictionary)
{
    if (!dictionary || dictionary->is_adopted)
        return;
    dictionary->is_adopted = 1;
    dictionary->next_adopted = *list;
    *list = dictionary;
}

void compat_dictionary_free_adopted(VmafFeatureDictionary **list)
{
    while (*list) {
        VmafFeatureDictionary *dictionary = *list;

        *list = dictionary->next_adopted;
        dictionary->is_adopted = 0;
        vmaf_feature_dictionary_free(&dictionary);
    }
}
