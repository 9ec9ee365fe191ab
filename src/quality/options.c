/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

MetricVariant fovea_options_default(const Metric *metric)
{
    MetricVariant variant = { .with_debug = metric->debugs_by_default };

    for (int i = 0; i < metric->option_count; i++)
        variant.options[i] = metric->options[i].fallback;
    return variant;
}

int fovea_option_index(const Metric *metric, const char *name)
{
    for (int i = 0; i < metric->option_count; i++)
        if (!strcmp(metric->options[i].name, name))
            return i;
    return -1;
}

/* Returns the value, or NaN if it is not valid for this option. */
static double checked_value(const MetricOption *option, const ModelOption *given)
{
    const double value = given->value;

    if (option->type == OPTION_KEYWORD) {
        for (int i = 0; given->text && option->keywords[i]; i++)
            if (!strcasecmp(given->text, option->keywords[i]))
                return i;
        return NAN;
    }
    if (value == option->fallback)
        return value;
    if (value < option->min || value > option->max)
        return NAN;
    return option->type == OPTION_REAL || value == floor(value) ? value : NAN;
}

/* Describes the valid values, for the end of a "must be" message. */
static NameList allowed_values(const MetricOption *option)
{
    NameList list = { "" };

    for (int i = 0; option->type == OPTION_KEYWORD && option->keywords[i]; i++)
        fovea_name_list_add(&list, option->keywords[i]);
    if (option->type != OPTION_KEYWORD)
        snprintf(list.text, sizeof(list.text), "a %snumber from %g to %g",
                 option->type == OPTION_REAL ? "" : "whole ", option->min, option->max);
    return list;
}

#define MUST_BE "%s must be %s%s"
#define MUST_BE_ARGUMENTS(option)                                                                  \
    (option)->name, (option)->type == OPTION_KEYWORD ? "one of: " : "", allowed_values(option).text

int fovea_options_of_feature(MetricVariant *variant, const Metric *metric,
                             const ModelFeature *feature, const char *source, const char **ignored,
                             const Log *log)
{
    for (int i = 0; i < feature->option_count; i++) {
        const int index = fovea_option_index(metric, feature->options[i].name);

        if (!strcmp(feature->options[i].name, "debug")) {
            *ignored = feature->options[i].name;
            continue;
        }
        if (index < 0)
            return FAIL(log, FOVEA_ERROR_MODEL,
                        "Cannot score with the model '%s': Fovea's %s has no option '%s'", source,
                        metric->name, feature->options[i].name);
        variant->options[index] = checked_value(&metric->options[index], &feature->options[i]);
        if (isnan(variant->options[index]))
            return FAIL(log, FOVEA_ERROR_MODEL, "Broken model file '%s': " MUST_BE, source,
                        MUST_BE_ARGUMENTS(&metric->options[index]));
    }
    return FOVEA_OK;
}

static int fail_unknown_metric(const char *name, const Log *log)
{
    NameList known = { "" };

    for (int m = 0; m < METRIC_COUNT; m++)
        if (fovea_metrics[m]->option_count)
            fovea_name_list_add(&known, fovea_metrics[m]->name);
    return FAIL(log, FOVEA_ERROR_INVALID,
                "There are no options for '%s'. These metrics have some: %s", name, known.text);
}

static int fail_unknown_option(const Metric *metric, const char *name, const Log *log)
{
    NameList known = { "" };

    for (int i = 0; i < metric->option_count; i++)
        fovea_name_list_add(&known, metric->options[i].name);
    return FAIL(log, FOVEA_ERROR_INVALID, "Unknown option '%s'. The options of %s are: %s", name,
                metric->name, known.text);
}

double fovea_option_parse(const Metric *metric, int index, const char *text, const Log *log)
{
    const MetricOption *option = &metric->options[index];
    const double value =
        checked_value(option, &(ModelOption){ option->name, fovea_model_option_value(text), text });

    if (isnan(value))
        fovea_log(log, FOVEA_LOG_ERROR, "Bad value '%s': %s." MUST_BE, text, metric->name,
                  MUST_BE_ARGUMENTS(option));
    return value;
}

/* Parses METRIC.OPTION=VALUE. Modifies `setting`. */
static int parse_setting(UserOptions *user, char *setting, const Log *log)
{
    char *name = strchr(setting, '.'), *text = strchr(setting, '=');
    int m = 0;

    if (!name || !text || text < name)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The metric option '%s' is not of the form METRIC.OPTION=VALUE", setting);
    *name++ = *text++ = '\0';
    while (m < METRIC_COUNT && strcasecmp(setting, fovea_metrics[m]->name) != 0)
        m++;
    if (m == METRIC_COUNT || !fovea_metrics[m]->option_count)
        return fail_unknown_metric(setting, log);
    const int index = fovea_option_index(fovea_metrics[m], name);
    if (index < 0)
        return fail_unknown_option(fovea_metrics[m], name, log);

    user->given[m] |= 1U << index;
    user->values[m][index] = fovea_option_parse(fovea_metrics[m], index, text, log);
    return isnan(user->values[m][index]) ? FOVEA_ERROR_INVALID : FOVEA_OK;
}

int fovea_options_parse(UserOptions *user, const char *text, Arena *arena, const Log *log)
{
    char *settings = fovea_arena_printf(arena, "%s", text ? text : ""), *rest = NULL;

    if (settings)
        user->settings = ARENA_NEW(arena, const char *, strlen(settings) / 2 + 1);
    if (arena->failed)
        return FAIL_MEMORY(log);
    for (char *setting; (setting = strtok_r(settings, "| \t\r\n", &rest)); settings = NULL) {
        user->settings[user->setting_count++] = fovea_arena_printf(arena, "%s", setting);
        if (arena->failed)
            return FAIL_MEMORY(log);
        const int status = parse_setting(user, setting, log);

        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

void fovea_options_override(const UserOptions *user, const Metric *metric, MetricVariant *variant)
{
    for (int m = 0; m < METRIC_COUNT; m++) {
        if (fovea_metrics[m] != metric)
            continue;
        variant->given |= user->given[m];
        for (int i = 0; i < metric->option_count; i++)
            if (user->given[m] >> i & 1)
                variant->options[i] = user->values[m][i];
    }
}
