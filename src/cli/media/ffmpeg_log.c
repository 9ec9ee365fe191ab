/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/ffmpeg_log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

#include "cli/common/signals.h"
#include "cli/common/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Text first_error;

/* If this fails, the decoder goes on in software, and the video is not at fault. */
static int is_starting_hwaccel(const AVCodecContext *codec)
{
    return codec->hwaccel && codec->hwaccel->pix_fmt != codec->pix_fmt;
}

/*
 * Counts an error of a demuxer or decoder. Returns whether the message came from reading an input.
 */
static int count_input_error(void *context)
{
    if (!context)
        return 0;
    const AVClass *class = *(const AVClass **)context;
    atomic_int *counter = NULL;

    if (class == avformat_get_class())
        counter = ((AVFormatContext *)context)->opaque;
    else if (class == avcodec_get_class() && !is_starting_hwaccel(context))
        counter = ((AVCodecContext *)context)->opaque;
    if (counter) {
        ++*counter;
        return 1;
    }
    /* A parser has no counter, but its messages do not explain a later failure either. */
    return class == avcodec_get_class() && !av_codec_is_encoder(((AVCodecContext *)context)->codec);
}

/* The wrappers of x264, x265 and SVT-AV1 only warn of a parameter that they then ignore. */
static int is_rejected_option(int level, const char *format)
{
    return level == AV_LOG_WARNING && (av_strstart(format, "Error parsing option", NULL) ||
                                       av_strstart(format, "Unknown option", NULL) ||
                                       av_strstart(format, "Invalid value for", NULL));
}

static void log_callback(void *context, int level, const char *format, va_list args)
{
    if (((level & UINT8_MAX) > AV_LOG_ERROR && !is_rejected_option(level, format)) ||
        count_input_error(context))
        return;
    pthread_mutex_lock(&lock);
    if (!*first_error.text)
        first_error = text_vformat(format, args);
    pthread_mutex_unlock(&lock);
}

void ffmpeg_log_capture(void)
{
    av_log_set_callback(log_callback);
}

static Text take_first_error(void)
{
    pthread_mutex_lock(&lock);
    const Text message = first_error;

    *first_error.text = 0;
    pthread_mutex_unlock(&lock);
    return message;
}

Text ffmpeg_error_text(int error)
{
    Text message = take_first_error();

    if (cli_was_interrupted())
        return (Text){ "the run was interrupted" };
    message.text[strcspn(message.text, "\n")] = 0;
    if (!*message.text)
        av_strerror(error, message.text, sizeof(message.text));
    return message;
}

int ffmpeg_log_has_error(void)
{
    pthread_mutex_lock(&lock);
    const int has_error = *first_error.text != 0;

    pthread_mutex_unlock(&lock);
    return has_error;
}

void ffmpeg_log_clear(void)
{
    take_first_error();
}
