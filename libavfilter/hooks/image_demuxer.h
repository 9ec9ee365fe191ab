/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A hook for FFmpeg's image2 demuxer, which reads stereo photographs as plain JPEG files. An MPO
 * file gets a second stream for its right view, and a JPS file gets Stereo3D side data. It is
 * inline because libavformat does not link libavfilter.
 */
#ifndef AVFILTER_FOVEA_HOOKS_IMAGE_DEMUXER_H
#define AVFILTER_FOVEA_HOOKS_IMAGE_DEMUXER_H

#include "libavformat/avformat.h"
#include "libavformat/demux.h"
#include "libavformat/img2.h"
#include "libavformat/internal.h"
#include "libavutil/mem.h"
#include "libavutil/stereo3d.h"

#include "mpo.h"

/* Without a descriptor, which the decoder reads, the views are side by side for crossed eyes. */
static inline int ff_fovea_tag_jps(AVPacket *pkt)
{
    size_t size = 0;

    if (jpeg_find_segment((JpegBytes){ pkt->data, pkt->size }, 3, "_JPSJPS_", 8).size)
        return 0;
    AVStereo3D *stereo3d = av_stereo3d_alloc_size(&size);

    if (!stereo3d)
        return AVERROR(ENOMEM);
    stereo3d->type = AV_STEREO3D_SIDEBYSIDE;
    stereo3d->flags = AV_STEREO3D_FLAG_INVERT;
    const int ret = av_packet_add_side_data(pkt, AV_PKT_DATA_STEREO3D, (uint8_t *)stereo3d, size);

    if (ret < 0)
        av_free(stereo3d);
    return ret;
}

static inline int ff_fovea_add_right_stream(AVFormatContext *s)
{
    const AVStream *left = s->streams[0];
    AVStream *right = avformat_new_stream(s, NULL);

    if (!right)
        return AVERROR(ENOMEM);
    avpriv_set_pts_info(right, 64, left->time_base.num, left->time_base.den);
    right->start_time = left->start_time;
    right->duration = left->duration;
    right->avg_frame_rate = left->avg_frame_rate;
    right->r_frame_rate = left->r_frame_rate;
    return avcodec_parameters_copy(right->codecpar, left->codecpar);
}

/* Queues the left view, and leaves the right one in `pkt`. */
static inline int ff_fovea_split_mpo(AVFormatContext *s, AVPacket *pkt)
{
    JpegBytes views[2];
    int ret = mpo_find_views(views, (JpegBytes){ pkt->data, pkt->size });

    if (ret < 0)
        av_log(s, AV_LOG_ERROR, "A view of this MPO file is damaged or cut off\n");
    if (ret <= 0)
        return 0;
    if (s->nb_streams < 2 && (ret = ff_fovea_add_right_stream(s)) < 0)
        return ret;
    AVPacket *left = av_packet_clone(pkt);

    if (!left)
        return AVERROR(ENOMEM);
    left->data += views[0].data - pkt->data;
    left->size = (int)views[0].size;
    pkt->data += views[1].data - pkt->data;
    pkt->size = (int)views[1].size;
    pkt->stream_index = 1;
    ret = ff_buffer_packet(s, left);
    av_packet_free(&left);
    return ret;
}

static inline int ff_fovea_read_image(AVFormatContext *s, AVPacket *pkt)
{
    const int ret = ff_img_read_packet(s, pkt);

    if (ret < 0 || s->streams[0]->codecpar->codec_id != AV_CODEC_ID_MJPEG)
        return ret;
    if (av_match_ext(s->url, "jps"))
        return ff_fovea_tag_jps(pkt);
    return av_match_ext(s->url, "mpo") ? ff_fovea_split_mpo(s, pkt) : ret;
}

#endif
