/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavfilter/formats.h"
#include "libswscale/swscale.h"

#include "device.h"
#include "formats.h"

/* Links that share a list negotiate the same value. */
int ff_fovea_accept_formats_if(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs, int nb_outs,
                               int (*accepts)(enum AVPixelFormat format))
{
    AVFilterFormats *formats = NULL;
    int ret;

    for (const AVPixFmtDescriptor *desc = NULL; (desc = av_pix_fmt_desc_next(desc));) {
        const enum AVPixelFormat format = av_pix_fmt_desc_get_id(desc);

        if (!sws_isSupportedInput(format) && ff_fovea_backend_of(format) == FOVEA_BACKEND_CPU)
            continue;
        if ((!accepts || accepts(format)) && (ret = ff_add_format(&formats, format)) < 0)
            return ret;
    }
    if ((ret = ff_formats_ref(formats, &in->formats)) < 0 ||
        (ret = ff_formats_ref(ff_all_color_spaces(), &in->color_spaces)) < 0 ||
        (ret = ff_formats_ref(ff_all_color_ranges(), &in->color_ranges)) < 0)
        return ret;
    for (int i = 0; i < nb_outs; i++)
        if ((ret = ff_formats_ref(in->formats, &outs[i]->formats)) < 0 ||
            (ret = ff_formats_ref(in->color_spaces, &outs[i]->color_spaces)) < 0 ||
            (ret = ff_formats_ref(in->color_ranges, &outs[i]->color_ranges)) < 0)
            return ret;
    return 0;
}

int ff_fovea_accept_all_formats(AVFilterFormatsConfig *in, AVFilterFormatsConfig **outs,
                                int nb_outs)
{
    return ff_fovea_accept_formats_if(in, outs, nb_outs, NULL);
}

int ff_fovea_set_format(AVFilterFormatsConfig *out, enum AVPixelFormat format)
{
    int ret = ff_formats_ref(ff_make_formats_list_singleton(format), &out->formats);

    if (ret < 0 || (ret = ff_formats_ref(ff_all_color_spaces(), &out->color_spaces)) < 0)
        return ret;
#if FOVEA_HAS_ALPHA_MODES
    /* With the input's alpha mode, FFmpeg would premultiply a map for EXR, and so clip it. */
    if ((ret = ff_formats_ref(ff_all_alpha_modes(), &out->alpha_modes)) < 0)
        return ret;
#endif
    return ff_formats_ref(ff_all_color_ranges(), &out->color_ranges);
}

int ff_fovea_require_straight_alpha(AVFilterFormatsConfig *config)
{
#if FOVEA_HAS_ALPHA_MODES
    return ff_formats_ref(ff_make_formats_list_singleton(AVALPHA_MODE_STRAIGHT),
                          &config->alpha_modes);
#else
    return 0;
#endif
}
