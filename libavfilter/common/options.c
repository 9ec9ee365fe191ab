/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavutil/avstring.h"
#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "options.h"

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

void ff_fovea_gate_options_collect(GateOptions *o)
{
    if (!o->is_final &&
        (append(&o->earlier[0], &o->gate) < 0 || append(&o->earlier[1], &o->allow) < 0))
        o->error = AVERROR(ENOMEM);
}

int ff_fovea_gate_options_finish(GateOptions *o)
{
    ff_fovea_gate_options_collect(o);
    o->is_final = 1;
    FFSWAP(char *, o->gate, o->earlier[0]);
    FFSWAP(char *, o->allow, o->earlier[1]);
    return o->error;
}

void ff_fovea_gate_options_uninit(GateOptions *o)
{
    av_freep(&o->earlier[0]);
    av_freep(&o->earlier[1]);
}
