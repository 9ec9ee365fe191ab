/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/package/muxer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavcodec/bsf.h>
#include <libavfilter/fovea/api/frames.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/hls.h"

#define AUDIO_PEAK 1.15 /* of the nominal bit rate, with the container's share */

/* Reads one video's parts as one stream. */
typedef struct Reader {
    AVFormatContext *file;
    AVBSFContext *filter;
    int part, first; /* the open part, and the number of its first frame */
    int64_t origin;  /* that frame's time stamp, in frames */
} Reader;

typedef struct Muxer {
    const PackageContents *contents;
    AVFormatContext *output;
    Reader readers[PACKAGE_MAX_VIDEOS];
    AVPacket *packet;
} Muxer;

/* ---- Video ---- */

static int open_part(Reader *reader, const PackageVideo *video)
{
    avformat_close_input(&reader->file);
    if (reader->part == video->part_count)
        return AVERROR_EOF;
    return avformat_open_input(&reader->file,
                               text_format("file:%s", video->parts[reader->part]).text,
                               av_find_input_format("mp4"), NULL);
}

/* The muxer can name the profile of HEVC only from headers in the format of Annex B. */
static int open_filter(Reader *reader)
{
    const AVCodecParameters *own = reader->file->streams[0]->codecpar;
    int ret = av_bsf_list_parse_str(own->codec_id == AV_CODEC_ID_HEVC ? "hevc_mp4toannexb" : NULL,
                                    &reader->filter);

    if (ret < 0 || (ret = avcodec_parameters_copy(reader->filter->par_in, own)) < 0)
        return ret;
    return av_bsf_init(reader->filter);
}

static int add_video(Muxer *m, int index)
{
    const PackageContents *contents = m->contents;
    Reader *reader = &m->readers[index];
    AVStream *stream = avformat_new_stream(m->output, NULL);
    int ret = stream ? open_part(reader, &contents->videos[index]) : AVERROR(ENOMEM);

    if (ret < 0 || (ret = avformat_find_stream_info(reader->file, NULL)) < 0 ||
        (ret = open_filter(reader)) < 0 ||
        (ret = avcodec_parameters_copy(stream->codecpar, reader->filter->par_out)) < 0)
        return ret;
    AVCodecParameters *own = stream->codecpar;

    /* Apple's players take HEVC only with its parameter sets in the header. */
    own->codec_tag = own->codec_id == AV_CODEC_ID_HEVC ? MKTAG('h', 'v', 'c', '1') : 0;
    own->bit_rate = (int64_t)ceil(1000 * contents->videos[index].peak_kbps);
    own->field_order = AV_FIELD_PROGRESSIVE;
    own->sample_aspect_ratio = stream->sample_aspect_ratio =
        av_mul_q(contents->shape, (AVRational){ own->height, own->width });
    stream->time_base = av_inv_q(contents->rate);
    stream->avg_frame_rate = contents->rate;
    return 0;
}

static int has_headers_of(const AVCodecParameters *a, const AVCodecParameters *b)
{
    return a->extradata_size == b->extradata_size &&
           (!a->extradata_size || !memcmp(a->extradata, b->extradata, a->extradata_size));
}

static int read_packet(Muxer *m, int index, int count)
{
    Reader *reader = &m->readers[index];
    int ret = av_read_frame(reader->file, m->packet);

    if (ret != AVERROR_EOF)
        return ret;
    reader->part++;
    reader->first = count;
    if ((ret = open_part(reader, &m->contents->videos[index])) < 0)
        return ret;
    if (has_headers_of(reader->file->streams[0]->codecpar, reader->filter->par_in))
        return av_read_frame(reader->file, m->packet);
    av_log(NULL, AV_LOG_ERROR, "The encoder changes its headers with the CRF\n");
    return AVERROR_INVALIDDATA;
}

/* `count` packets of this video have been written. */
static int copy_packet(Muxer *m, int index, int count)
{
    const PackageContents *contents = m->contents;
    const AVRational tick = av_inv_q(contents->rate);
    Reader *reader = &m->readers[index];
    AVPacket *packet = m->packet;
    int ret = read_packet(m, index, count);

    if (ret < 0 || (ret = av_bsf_send_packet(reader->filter, packet)) < 0 ||
        (ret = av_bsf_receive_packet(reader->filter, packet)) < 0)
        return ret;
    const int64_t pts = av_rescale_q(packet->pts, reader->file->streams[0]->time_base, tick);

    reader->origin = count == reader->first ? pts : reader->origin;
    const int64_t frame = reader->first + pts - reader->origin, decoded = count - contents->delay;

    if (frame < 0 || frame >= contents->frames)
        return AVERROR_INVALIDDATA;
    packet->pts = contents->ticks[frame];
    packet->dts = decoded < 0 ? decoded : contents->ticks[decoded];
    packet->duration = contents->ticks[frame + 1] - packet->pts;
    packet->stream_index = index;
    av_packet_rescale_ts(packet, tick, m->output->streams[index]->time_base);
    return av_interleaved_write_frame(m->output, packet);
}

/* ---- Audio ---- */

static int write_audio(void *opaque, AVPacket *packet)
{
    const Muxer *m = opaque;

    packet->stream_index = m->contents->count;
    av_packet_rescale_ts(packet, m->contents->audio->encoder.codec->time_base,
                         m->output->streams[packet->stream_index]->time_base);
    return av_interleaved_write_frame(m->output, packet);
}

static int add_audio(Muxer *m)
{
    AudioTrack *audio = m->contents->audio;
    const AVDictionaryEntry *language = av_dict_get(audio->stream->metadata, "language", NULL, 0);
    AVStream *stream = avformat_new_stream(m->output, NULL);
    const int ret = stream ? avcodec_parameters_from_context(stream->codecpar, audio->encoder.codec)
                           : AVERROR(ENOMEM);

    if (ret < 0)
        return ret;
    audio->encoder.on_packet = write_audio;
    audio->encoder.opaque = m;
    stream->time_base = audio->encoder.codec->time_base;
    stream->codecpar->bit_rate = (int64_t)(AUDIO_PEAK * (double)stream->codecpar->bit_rate);
    /* The muxer writes the tag into its XML as it is. */
    if (!language || language->value[strspn(language->value, "abcdefghijklmnopqrstuvwxyz-")])
        return 0;
    return av_dict_set(&stream->metadata, "language", language->value, 0);
}

/* ---- The manifests ---- */

static int set_options(const Muxer *m)
{
    const PackageContents *contents = m->contents;
    const int transfer = m->output->streams[0]->codecpar->color_trc;
    void *dash = m->output->priv_data;
    Text sets = { "id=0," };
    int ret = 0;

    if (avfilter_fovea_is_hdr(transfer))
        text_append(&sets,
                    "descriptor=<SupplementalProperty "
                    "schemeIdUri=\"urn:mpeg:mpegB:cicp:TransferCharacteristics\" value=\"%d\"/>,",
                    transfer);
    text_append(&sets, "streams=v%s", contents->audio ? " id=1,streams=a" : "");
    if ((ret = av_opt_set(dash, "adaptation_sets", sets.text, 0)) < 0 ||
        (ret = av_opt_set(dash, "dash_segment_type", "mp4", 0)) < 0 ||
        (ret = av_opt_set(dash, "format_options", "movflags=+cmaf", 0)) < 0 ||
        (ret = av_opt_set(dash, "hls_playlist", "1", 0)) < 0)
        return ret;
    return av_opt_set_int(
        dash, "seg_duration",
        av_rescale_q_rnd(contents->gop, av_inv_q(contents->rate), AV_TIME_BASE_Q, AV_ROUND_DOWN),
        0);
}

/* Adds the attributes that Apple's players want, and that the muxer leaves out. */
static int complete_playlist(const Muxer *m, const char *folder)
{
    const PackageContents *contents = m->contents;
    const int transfer = m->output->streams[0]->codecpar->color_trc;
    const char *range = transfer == AVCOL_TRC_SMPTE2084
                            ? "PQ"
                            : (transfer == AVCOL_TRC_ARIB_STD_B67 ? "HLG" : "SDR");
    const int64_t audio_rate = contents->audio ? contents->audio->encoder.codec->bit_rate : 0;
    const AVDictionaryEntry *language =
        av_dict_get(m->output->streams[m->output->nb_streams - 1]->metadata, "language", NULL, 0);
    const Path path = path_of(folder, PACKAGE_PLAYLIST);
    char *text = NULL, *rest = NULL;
    const int ret = manifest_read(&text, path.text);
    Output output;
    int video = 0;

    if (ret < 0)
        return cli_fail("cannot read '%s': %s", path.text, av_err2str(ret));
    const int status = output_open(&output, path.text, FOVEA_OUTPUT_OWNED);

    for (char *at = text, *line; !status && (line = av_strtok(at, "\n", &rest)); at = NULL) {
        fputs(line, output.file);
        if (av_strstart(line, "#EXT-X-VERSION", NULL))
            fputs("\n#EXT-X-INDEPENDENT-SEGMENTS", output.file);
        if (av_strstart(line, "#EXT-X-MEDIA:", NULL) && language)
            fprintf(output.file, ",LANGUAGE=\"%s\"", language->value);
        if (av_strstart(line, "#EXT-X-STREAM-INF", NULL) && video < contents->count)
            fprintf(output.file, ",AVERAGE-BANDWIDTH=%" PRId64 ",FRAME-RATE=%.3f,VIDEO-RANGE=%s",
                    (int64_t)(1000 * contents->videos[video++].kbps) + audio_rate,
                    av_q2d(contents->rate), range);
        fputs("\n", output.file);
    }
    av_free(text);
    return output_close(&output, status);
}

/* ---- The whole ---- */

static int start(Muxer *m, const char *folder)
{
    int ret = avformat_alloc_output_context2(&m->output, NULL, "dash",
                                             text_format("file:%s/" PACKAGE_MANIFEST, folder).text);

    for (int i = 0; i < m->contents->count && ret >= 0; i++)
        ret = add_video(m, i);
    if (ret < 0 || (m->contents->audio && (ret = add_audio(m)) < 0) || (ret = set_options(m)) < 0)
        return ret;
    return avformat_write_header(m->output, NULL);
}

static int fail(int error)
{
    return cli_fail("cannot write the package: %s", ffmpeg_error_text(error).text);
}

static int mux(Muxer *m, const char *folder)
{
    const PackageContents *contents = m->contents;
    int ret = start(m, folder);

    for (int frame = 0; frame < contents->frames && ret >= 0; frame++) {
        for (int i = 0; i < contents->count && ret >= 0; i++)
            ret = copy_packet(m, i, frame);
        if (ret >= 0 && contents->audio &&
            audio_encode(contents->audio,
                         frame + 1 < contents->frames
                             ? (double)contents->ticks[frame] / av_q2d(contents->rate)
                             : INFINITY))
            return EXIT_BAD_INPUT;
    }
    if (ret < 0 || (ret = av_write_trailer(m->output)) < 0)
        return fail(ret);
    return complete_playlist(m, folder);
}

int package_mux(const PackageContents *contents, const char *folder)
{
    Muxer m = { contents, .packet = av_packet_alloc() };

    ffmpeg_log_clear();
    const int status = m.packet ? mux(&m, folder) : cli_fail("out of memory");

    for (int i = 0; i < contents->count; i++) {
        avformat_close_input(&m.readers[i].file);
        av_bsf_free(&m.readers[i].filter);
    }
    avformat_free_context(m.output);
    av_packet_free(&m.packet);
    return status;
}
