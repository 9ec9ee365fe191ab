/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavfilter/filters.h"

#include "deinterlacer.h"

static void describe_filters(char *text, size_t size, const FoveaFields *fields)
{
    const char *name = fovea_deinterlacer_name(fields->deinterlacer);
    const char *parity = fields->bottom_field_first ? "bff" : "tff";

    if (fields->deinterlacer == FOVEA_DEINTERLACER_FIELDMATCH)
        snprintf(text, size, "%s=order=%s%s", name, parity, fields->decimates ? ",decimate" : "");
    else /* In all these filters, mode 0 outputs one frame per frame, and mode 1 one per field. */
        snprintf(text, size, "%s=mode=%d:parity=%s", name, !!fields->doubles_rate, parity);
}

int ff_fovea_deinterlacer_open(Deinterlacer *d, const FoveaFields *fields, const AVFrame *first,
                               AVFilterLink *link, int threads)
{
    const AVRational link_rate = ff_filter_link(link)->frame_rate;
    const AVRational rate =
        link_rate.num > 0 && link_rate.den > 0 ? link_rate : (AVRational){ 30000, 1001 };
    char filters[64], text[320];

    if (!avfilter_get_by_name(fovea_deinterlacer_name(fields->deinterlacer)) ||
        (fields->decimates && !avfilter_get_by_name("decimate")))
        return AVERROR_FILTER_NOT_FOUND;
    describe_filters(filters, sizeof(filters), fields);
    snprintf(text, sizeof(text),
             "buffer@in=video_size=%dx%d:pix_fmt=%d:colorspace=%d:range=%d:time_base=%d/%d:"
             "frame_rate=%d/%d:sar=%d/%d,%s,buffersink@out",
             first->width, first->height, first->format, first->colorspace, first->color_range,
             link->time_base.num, link->time_base.den, rate.num, rate.den,
             first->sample_aspect_ratio.num, FFMAX(first->sample_aspect_ratio.den, 1), filters);
    *d = (Deinterlacer){ .width = first->width, .height = first->height, .format = first->format };
    const int ret = ff_fovea_graph_open(&d->graph, text, threads);

    if (ret < 0)
        return ret;
    d->source = avfilter_graph_get_filter(d->graph, "buffer@in");
    d->sink = avfilter_graph_get_filter(d->graph, "buffersink@out");
    return 0;
}

int ff_fovea_deinterlacer_send(Deinterlacer *d, const AVFrame *frame)
{
    if (frame &&
        (frame->width != d->width || frame->height != d->height || frame->format != d->format))
        return AVERROR_INPUT_CHANGED;
    return av_buffersrc_add_frame_flags(d->source, (AVFrame *)frame,
                                        AV_BUFFERSRC_FLAG_KEEP_REF |
                                            AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);
}

int ff_fovea_deinterlacer_receive(Deinterlacer *d, AVFrame **frame)
{
    *frame = av_frame_alloc();
    if (!*frame)
        return AVERROR(ENOMEM);
    const int ret = av_buffersink_get_frame(d->sink, *frame);

    if (ret < 0) {
        av_frame_free(frame);
        return ret;
    }
    /* fieldmatch leaves the flag on frames that it has not changed. */
    (*frame)->flags &= ~AV_FRAME_FLAG_INTERLACED;
    return 0;
}

void ff_fovea_deinterlacer_close(Deinterlacer *d)
{
    avfilter_graph_free(&d->graph);
}
