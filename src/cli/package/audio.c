/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/package/audio.h"

#include <math.h>
#include <string.h>

#include <libavfilter/buffersink.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/filter_graph.h"

enum {
    CHANNEL_BIT_RATE = 64000,
    AAC_FRAME_SIZE = 1024
};

static int fail(const AudioTrack *audio, int error)
{
    return cli_fail("cannot encode the audio of '%s': %s. --audio-stream none leaves it out",
                    audio->source->path, ffmpeg_error_text(error).text);
}

static int rank_of(const AVStream *stream)
{
    return (stream->disposition & AV_DISPOSITION_DEFAULT ? 1000 : 1) +
           stream->codecpar->ch_layout.nb_channels;
}

int audio_choose(AudioTrack *audio, const VideoDecoder *source, const char *specifier)
{
    AVFormatContext *file = source->file;

    *audio = (AudioTrack){ .source = source };
    if (specifier && !strcmp(specifier, "none"))
        return 0;
    for (unsigned i = 0; i < file->nb_streams; i++) {
        AVStream *stream = file->streams[i];
        const int matches =
            specifier ? avformat_match_stream_specifier(file, stream, specifier) : 1;

        if (matches < 0)
            return cli_fail(
                "--audio-stream takes a stream specifier such as a:1, or none, not '%s'",
                specifier);
        if (!matches || stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO)
            continue;
        audio->others += audio->stream != NULL;
        if (!audio->stream || rank_of(stream) > rank_of(audio->stream))
            audio->stream = stream;
    }
    if (specifier && !audio->stream)
        return cli_fail("the source '%s' has no audio stream that matches '%s'", source->path,
                        specifier);
    return 0;
}

static int read_frame(AudioTrack *audio)
{
    av_frame_unref(audio->frame);
    const int ret = av_buffersink_get_frame(audio->sink, audio->frame);

    return ret == AVERROR_EOF ? 0 : ret;
}

/* Silence fills any gap, at the start and the end too. Players take mono, stereo and 5.1. */
int audio_open(AudioTrack *audio, double seconds, int has_jumps)
{
    const VideoDecoder *source = audio->source;
    const int channels = audio->stream->codecpar->ch_layout.nb_channels;
    const Text filters = text_format(
        "amovie=stream_index=%d,asetpts=%s-(%.6f)/TB,aresample=%d:async=1:first_pts=0,"
        "aformat=sample_fmts=fltp:channel_layouts=%s,apad,atrim=end=%.6f,abuffersink@out",
        audio->stream->index, has_jumps ? "STARTPTS+N/SR/TB" : "PTS",
        (double)source->first->pts * av_q2d(source->stream->time_base),
        audio->stream->codecpar->sample_rate == 44100 ? 44100 : 48000,
        channels == 1 ? "mono" : (channels > 4 ? "5.1" : "stereo"), seconds);
    int ret = 0;

    ffmpeg_log_clear();
    if (!(audio->graph = avfilter_graph_alloc()) || !(audio->frame = av_frame_alloc()))
        return cli_fail("out of memory");
    audio->graph->nb_threads = 1;
    if ((ret = filter_graph_build(
             audio->graph, filters.text,
             text_format("%s%s", input_url_prefix(source->path), source->path).text)) < 0)
        return fail(audio, ret);
    audio->sink = avfilter_graph_get_filter(audio->graph, "abuffersink@out");
    av_buffersink_set_frame_size(audio->sink, AAC_FRAME_SIZE);
    if ((ret = av_buffersink_get_frame(audio->sink, audio->frame)) < 0 ||
        (ret = encoder_open_audio(
             &audio->encoder, avcodec_find_encoder_by_name("aac"), audio->frame,
             (int64_t)CHANNEL_BIT_RATE * audio->frame->ch_layout.nb_channels)) < 0)
        return fail(audio, ret);
    return 0;
}

int audio_encode(AudioTrack *audio, double time)
{
    AVFrame *frame = audio->frame;
    int ret = 0;

    while (ret >= 0 && frame->buf[0] && (double)frame->pts < time * frame->sample_rate)
        if ((ret = encoder_write(&audio->encoder, frame)) >= 0)
            ret = read_frame(audio);
    if (ret >= 0 && isinf(time))
        ret = encoder_write(&audio->encoder, NULL);
    return ret < 0 ? fail(audio, ret) : 0;
}

void audio_close(AudioTrack *audio)
{
    encoder_close(&audio->encoder);
    avfilter_graph_free(&audio->graph);
    av_frame_free(&audio->frame);
}
