/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/packets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <libavutil/murmur3.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/decoder.h"

#define MAX_GAP 0.4 /* seconds beyond a packet's own duration */

static int add_packet(PacketScan *scan, const AVPacket *packet, double time, double duration)
{
    if (scan->gop_count && time > scan->end_time + MAX_GAP && packet->flags & AV_PKT_FLAG_KEY &&
        !scan->gaps++)
        scan->gap_time = scan->end_time;
    if ((packet->flags & AV_PKT_FLAG_KEY || !scan->gop_count) &&
        !av_dynarray2_add((void **)&scan->gops, &scan->gop_count, sizeof(Gop),
                          (const uint8_t *)&(Gop){ time, 0 }))
        return cli_fail("out of memory");
    scan->gops[scan->gop_count - 1].bytes += packet->size;
    scan->bytes += packet->flags & AV_PKT_FLAG_DISCARD ? 0 : packet->size;
    scan->end_time = MAX(scan->end_time, time + duration);
    return 0;
}

static int read_packets(PacketScan *scan, VideoDecoder *decoder, AVPacket *packet,
                        struct AVMurMur3 *hash)
{
    const double time_base = av_q2d(decoder->stream->time_base);
    int64_t first_pts = AV_NOPTS_VALUE;
    int status = 0;

    for (; !status && av_read_frame(decoder->file, packet) >= 0; av_packet_unref(packet)) {
        if (packet->stream_index != decoder->stream->index)
            continue;
        if (first_pts == AV_NOPTS_VALUE)
            first_pts = packet->pts;
        av_murmur3_update(hash, packet->data, packet->size);
        status = add_packet(scan, packet,
                            packet->pts == AV_NOPTS_VALUE
                                ? scan->end_time
                                : ((double)packet->pts - (double)first_pts) * time_base,
                            packet->duration > 0 ? (double)packet->duration * time_base
                                                 : 1 / av_q2d(decoder->rate));
    }
    return status;
}

int packets_scan(PacketScan *scan, const VideoDecoder *original)
{
    VideoDecoder decoder = { original->path, original->role, original->options, .threads = 1 };
    struct AVMurMur3 *hash = av_murmur3_alloc();
    AVPacket *packet = av_packet_alloc();
    uint8_t sum[16];
    int status = 0;

    *scan = (PacketScan){ .gap_time = NAN };
    if (!hash || !packet) {
        status = cli_fail("out of memory");
        goto end;
    }
    if ((status = decoder_rewind(&decoder)))
        goto end;
    const AVDictionaryEntry *rate =
        av_dict_get(decoder.stream->metadata, "variant_bitrate", NULL, 0);

    scan->declared_bit_rate = rate ? strtod(rate->value, NULL) : 0;
    scan->declared_seconds = (double)MAX(decoder.file->duration, 0) / AV_TIME_BASE;
    av_murmur3_init(hash);
    status = read_packets(scan, &decoder, packet, hash);
    av_murmur3_final(hash, sum);
    text_hex(scan->checksum, sum, COUNT_OF(sum));
end:
    av_packet_free(&packet);
    av_free(hash);
    decoder_close(&decoder);
    return status;
}

int packets_sum_intervals(int64_t *bytes, int count, double interval, const VideoDecoder *original)
{
    const double rounding = 1e-3; /* of time stamps, in seconds */
    VideoDecoder decoder = { original->path, original->role, original->options, .threads = 1 };
    AVPacket *packet = av_packet_alloc();
    const int status = packet ? decoder_rewind(&decoder) : cli_fail("out of memory");
    double start = NAN, next = 0;

    for (; packet && !status && av_read_frame(decoder.file, packet) >= 0; av_packet_unref(packet)) {
        if (packet->stream_index != decoder.stream->index || packet->flags & AV_PKT_FLAG_DISCARD)
            continue;
        const double time = packet->pts == AV_NOPTS_VALUE
                                ? next
                                : (double)packet->pts * av_q2d(decoder.stream->time_base);

        if (isnan(start))
            start = time;
        next = time + 1 / av_q2d(decoder.rate);
        bytes[(int)CLAMP((time - start + rounding) / interval, 0, count - 1)] += packet->size;
    }
    av_packet_free(&packet);
    decoder_close(&decoder);
    return status;
}

int packets_scan_audio(PacketScan *worst, AVFormatContext *file)
{
    PacketScan *scans = av_calloc(file->nb_streams + 1, sizeof(*scans));
    const unsigned count = scans ? file->nb_streams : 0;
    AVPacket *packet = av_packet_alloc();
    int status = scans && packet ? 0 : cli_fail("out of memory");

    for (unsigned i = 0; i < count; i++)
        file->streams[i]->discard = file->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO
                                        ? AVDISCARD_DEFAULT
                                        : AVDISCARD_ALL;
    for (; scans && packet && !status && av_read_frame(file, packet) >= 0;
         av_packet_unref(packet)) {
        const AVStream *stream = file->streams[packet->stream_index];
        const double time_base = av_q2d(stream->time_base);
        const double start = (double)MAX(file->start_time, 0) / AV_TIME_BASE;

        if (stream->discard != AVDISCARD_ALL && packet->pts != AV_NOPTS_VALUE &&
            (unsigned)stream->index < count)
            status =
                add_packet(&scans[stream->index], packet, (double)packet->pts * time_base - start,
                           (double)packet->duration * time_base);
    }
    for (unsigned i = 0; i < count; i++) {
        if (scans[i].gop_count &&
            (!worst->gop_count || scans[i].gaps > worst->gaps ||
             (scans[i].gaps == worst->gaps && scans[i].end_time < worst->end_time)))
            FFSWAP(PacketScan, *worst, scans[i]);
        packets_free(&scans[i]);
    }
    av_packet_free(&packet);
    av_free(scans);
    return status;
}

void packets_free(PacketScan *scan)
{
    av_freep(&scan->gops);
}
