/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "frame_mapper.h"
#include "options.h"

int ff_fovea_parse_enum(AVFilterContext *ctx, const char *option, const char *value,
                        const char *list)
{
    const char *name = list;

    for (int index = 0; *name; index++) {
        const size_t length = strcspn(name, ",");

        if (length == strlen(value) && !av_strncasecmp(name, value, length))
            return index;
        name += length + (name[length] == ',');
    }
    return REJECT(ctx, "Unknown %s '%s'. It can be: %s\n", option, value, list);
}

/* Moves a value, if there is one, to the end of a list joined by '|'. */
static int append(char **list, char **value)
{
    if (!*value)
        return 0;
    char *joined = av_asprintf("%s%s%s", *list ? *list : "", *list ? "|" : "", *value);

    av_freep(list);
    av_freep(value);
    *list = joined;
    return joined ? 0 : AVERROR(ENOMEM);
}

void ff_fovea_options_collect(CommonOptions *options)
{
    if (options->is_final)
        return;
    if (append(&options->earlier_gates, &options->gate) < 0 ||
        append(&options->earlier_allows, &options->allow) < 0)
        options->error = AVERROR(ENOMEM);
}

int ff_fovea_options_init(AVFilterContext *ctx, CommonOptions *options)
{
    ff_fovea_options_collect(options);
    options->is_final = 1;
    FFSWAP(char *, options->gate, options->earlier_gates);
    FFSWAP(char *, options->allow, options->earlier_allows);
    if (options->error)
        return options->error;
    if (options->log_fmt && !options->log_path)
        return REJECT(ctx, "log_fmt is set but log_path is not\n");
    if (!options->backend_name)
        return 0;
    const int backend = ff_fovea_parse_enum(ctx, "backend", options->backend_name, BACKEND_NAMES);

    if (backend < 0)
        return backend;
    options->backend = BACKEND_AUTO + backend;
    if (options->device >= 0 && options->backend <= FOVEA_BACKEND_CPU)
        return REJECT(ctx, "device is set, but backend does not name a GPU back end\n");
    return 0;
}

void ff_fovea_options_uninit(CommonOptions *options)
{
    av_freep(&options->earlier_gates);
    av_freep(&options->earlier_allows);
}
