/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranks the streams of a file to find its main video. */
#include "libavutil/parseutils.h"

#include "../api/programs.h"

/* Added to a stream's pixel count to give its rank. The first two are ffmpeg's own weights. */
#define DEFAULT_BONUS 5000000
#define PACKETS_BONUS 100000000
#define MOTION_BONUS  (INT64_C(1) << 40)

#define MAX_THUMBNAIL_RATE 1.01 /* frames per second */

/* Returns the duration in seconds, or 0 if it is unknown. Matroska stores it in a tag. */
static double stream_duration(const AVStream *stream)
{
    const AVDictionaryEntry *tag = av_dict_get(stream->metadata, "DURATION", NULL, 0);
    int64_t microseconds = 0;

    if (tag && av_parse_time(&microseconds, tag->value, 1) >= 0)
        return (double)microseconds / AV_TIME_BASE;
    return stream->duration > 0 ? (double)stream->duration * av_q2d(stream->time_base) : 0;
}

/* Few muxers mark a thumbnail track, so a single frame or a very low rate counts too. */
static int is_thumbnail(const AVStream *stream)
{
    const double rate = stream->avg_frame_rate.den ? av_q2d(stream->avg_frame_rate) : 0;
    const double frames =
        stream->nb_frames > 1 ? (double)stream->nb_frames : rate * stream_duration(stream);

    return stream->disposition & (AV_DISPOSITION_TIMED_THUMBNAILS | AV_DISPOSITION_STILL_IMAGE) ||
           (frames > 0 && frames < 1.5) || (rate > 0 && rate < MAX_THUMBNAIL_RATE);
}

int64_t avfilter_fovea_video_rank(const AVStream *stream)
{
    const AVCodecParameters *par = stream->codecpar;

    if (par->codec_type != AVMEDIA_TYPE_VIDEO || par->codec_id == AV_CODEC_ID_LCEVC)
        return 0;
    if (stream->disposition & AV_DISPOSITION_ATTACHED_PIC)
        return 1;
    int64_t rank = 2 + (int64_t)par->width * par->height;

    if (stream->disposition & AV_DISPOSITION_DEFAULT)
        rank += DEFAULT_BONUS;
    if (stream->event_flags & AVSTREAM_EVENT_FLAG_NEW_PACKETS)
        rank += PACKETS_BONUS;
    return is_thumbnail(stream) ? rank : rank + MOTION_BONUS;
}
