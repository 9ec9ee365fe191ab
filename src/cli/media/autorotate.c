/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/autorotate.h"

#include <math.h>
#include <string.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>
#include <libavutil/display.h>
#include <libavutil/intreadwrite.h>

#include "cli/media/filter_graph.h"

#define MATRIX_SIZE (9 * sizeof(int32_t))

/* Returns NULL unless the stream has at least `size` bytes of this side data. */
static const uint8_t *stream_side_data(const AVStream *stream, enum AVPacketSideDataType type,
                                       size_t size)
{
    const AVCodecParameters *p = stream->codecpar;
    const AVPacketSideData *data =
        av_packet_side_data_get(p->coded_side_data, p->nb_coded_side_data, type);

    return data && data->size >= size ? data->data : NULL;
}

static const int32_t *display_matrix(const AVStream *stream, const AVFrame *frame)
{
    const AVFrameSideData *data =
        frame ? av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX) : NULL;

    if (data && data->size >= MATRIX_SIZE)
        return (const int32_t *)data->data;
    return (const int32_t *)stream_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, MATRIX_SIZE);
}

/* The matrix maps (x, y) to (x m0 + y m3, x m1 + y m4). Angles are rounded to degrees. */
static void describe_rotation(char *filters, size_t size, const int32_t *m)
{
    const double angle = av_display_rotation_get(m);

    if (isnan(angle))
        return;
    const long clockwise = (360 - lround(angle)) % 360;
    const int is_transposed = clockwise % 180 != 0;

    if (clockwise % 90)
        av_strlcatf(filters, size, "rotate=%ld*PI/180,", clockwise);
    else
        av_strlcatf(filters, size, "%s%s%s", is_transposed ? "transpose=cclock_flip," : "",
                    m[is_transposed ? 3 : 0] < 0 ? "hflip," : "",
                    m[is_transposed ? 1 : 4] < 0 ? "vflip," : "");
}

/* Writes the filters that the frame needs, each followed by a comma. */
static void describe_filters(char *filters, size_t size, const AVStream *stream,
                             const AVFrame *frame)
{
    const uint8_t *crop =
        stream_side_data(stream, AV_PKT_DATA_FRAME_CROPPING, 4 * sizeof(uint32_t));
    const int32_t *matrix = display_matrix(stream, frame);

    *filters = 0;
    if (crop) {
        const unsigned top = AV_RL32(crop), bottom = AV_RL32(crop + 4), left = AV_RL32(crop + 8),
                       right = AV_RL32(crop + 12);

        if (top || bottom || left || right)
            av_strlcatf(filters, size, "crop=iw-%u:ih-%u:%u:%u,", left + right, top + bottom, left,
                        top);
    }
    if (matrix)
        describe_rotation(filters, size, matrix);
}

int autorotate_is_needed(const AVStream *stream, const AVFrame *frame)
{
    char filters[AUTOROTATE_CHAIN_SIZE / 2];

    describe_filters(filters, sizeof(filters), stream, frame);
    return *filters != 0;
}

static int rebuild(Autorotate *rotation, const char *chain, int threads)
{
    autorotate_free(rotation);
    if (!(rotation->graph = avfilter_graph_alloc()))
        return AVERROR(ENOMEM);
    rotation->graph->nb_threads = threads;
    const int ret = filter_graph_build(rotation->graph, chain, NULL);

    if (ret < 0)
        return ret;
    rotation->source = avfilter_graph_get_filter(rotation->graph, "buffer@in");
    rotation->sink = avfilter_graph_get_filter(rotation->graph, "buffersink@out");
    av_strlcpy(rotation->chain, chain, sizeof(rotation->chain));
    return 0;
}

int autorotate_apply(Autorotate *rotation, const AVStream *stream, AVFrame *frame, int threads)
{
    char filters[AUTOROTATE_CHAIN_SIZE / 2], chain[AUTOROTATE_CHAIN_SIZE] = "";
    int ret = 0;

    describe_filters(filters, sizeof(filters), stream, frame);
    if (!*filters)
        return 0;
    av_strlcatf(chain, sizeof(chain),
                "buffer@in=video_size=%dx%d:pix_fmt=%d:sar=%d/%d:colorspace=%d:range=%d:"
                "time_base=1,%sbuffersink@out",
                frame->width, frame->height, frame->format, frame->sample_aspect_ratio.num,
                FFMAX(frame->sample_aspect_ratio.den, 1), frame->colorspace, frame->color_range,
                filters);
    if (strcmp(chain, rotation->chain) != 0 && (ret = rebuild(rotation, chain, threads)) < 0)
        return ret;
    av_frame_remove_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if ((ret = av_buffersrc_add_frame(rotation->source, frame)) < 0)
        return ret;
    return av_buffersink_get_frame(rotation->sink, frame);
}

void autorotate_free(Autorotate *rotation)
{
    avfilter_graph_free(&rotation->graph);
    *rotation->chain = 0;
}
