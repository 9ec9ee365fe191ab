/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>

#include "cli/common/errors.h"
#include "cli/common/signals.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/input_raw.h"

#define RAW_EXTENSIONS "yuv,rgb"

enum {
    RAW_PROBE_SIZE = 1 << 16
};

/* The arguments of input_open(). */
typedef struct Request {
    const char *path, *role, *url;
    const InputOptions *options;
} Request;

/* ---- Names ---- */

InputKind input_kind(const char *path)
{
    struct stat entry;

    if (!stat(path, &entry))
        return S_ISREG(entry.st_mode) ? INPUT_FILE : INPUT_PIPE;
    if (!strcmp(path, "-"))
        return INPUT_STDIN;
    if (av_strstart(path, "http://", NULL) || av_strstart(path, "https://", NULL))
        return INPUT_URL;
    return av_filename_number_test(path) ? INPUT_SEQUENCE : INPUT_FILE;
}

int input_can_reopen(const char *path)
{
    const InputKind kind = input_kind(path);

    return kind != INPUT_PIPE && kind != INPUT_STDIN;
}

int input_need_reopen(const char *path, const char *user)
{
    if (input_can_reopen(path))
        return 0;
    return cli_fail("%s reads '%s' more than once, so it must be a plain file, not a pipe", user,
                    path);
}

static int may_be_raw(const char *path, const InputOptions *options)
{
    if (input_kind(path) == INPUT_SEQUENCE)
        return 0;
    return av_match_ext(path, RAW_EXTENSIONS) ||
           (options->size && (!input_can_reopen(path) || av_match_ext(path, "raw")));
}

int input_may_lack_rate(const char *path, const InputOptions *options)
{
    if (may_be_raw(path, options))
        return !raw_format_of(path, options).rate.num;
    return input_kind(path) == INPUT_SEQUENCE && !options->frame_rate;
}

const char *input_url_prefix(const char *path)
{
    const InputKind kind = input_kind(path);

    if (kind == INPUT_URL || kind == INPUT_STDIN)
        return "";
    return strchr(path, ':') || *path == '-' ? "file:" : "";
}

int input_check(const InputOptions *options, char *const *paths, int count)
{
    Size size;
    AVRational rate;
    int stdin_count = 0;

    if (options->size && av_parse_video_size(&size.width, &size.height, options->size) < 0)
        return cli_fail("--size takes the WxH of raw video, not '%s'", options->size);
    if (options->pixel_format &&
        av_image_get_buffer_size(av_get_pix_fmt(options->pixel_format), 2, 2, 1) < 0)
        return cli_fail("--raw-pix-fmt takes a pixel format such as yuv420p10le, not '%s'",
                        options->pixel_format);
    if (options->frame_rate && av_parse_video_rate(&rate, options->frame_rate) < 0)
        return cli_fail("--frame-rate takes a rate such as 25 or 30000/1001, not '%s'",
                        options->frame_rate);
    for (int i = 0; i < count; i++)
        stdin_count += input_kind(paths[i]) == INPUT_STDIN;
    return stdin_count > 1 ? cli_fail("only one input can be '-', which is standard input") : 0;
}

/* ---- Opening ---- */

static int fail(const Request *request, const char *cause)
{
    return cli_fail("cannot read the %s '%s': %s", request->role, request->path, cause);
}

static int fail_to_open(const Input *input, const Request *request, int error)
{
    const Text cause = ffmpeg_error_text(error);

    if (error == AVERROR_PROTOCOL_NOT_FOUND && input->kind == INPUT_URL)
        return fail(request, "this build lacks its protocol; https needs GnuTLS");
    if (error == AVERROR(ENOENT) && input->kind == INPUT_SEQUENCE)
        return fail(request,
                    "there is no such file, and no image of that pattern numbered from 0 to 4");
    if (error != AVERROR_INVALIDDATA && error != AVERROR_EOF && error != AVERROR(EINVAL))
        return fail(request, input->kind == INPUT_URL ? cause.text : av_err2str(error));
    if (av_match_ext(request->path, "mpd") && !av_find_input_format("dash"))
        return fail(request, "this build cannot read DASH, which needs libxml2");
    if (av_match_ext(request->path, "mpd,m3u8"))
        return cli_fail("cannot read the %s '%s': it is damaged, lists no media, or names segments "
                        "that cannot be read: %s",
                        request->role, request->path, cause.text);
    return fail(request, "it is damaged, or of a format that this build does not read");
}

/*
 * Opens `io`, and sets `format` unless the data is raw video. Flat pictures can look like some
 * containers, so a file with a raw extension is accepted only as Y4M. A pipe can hold any format.
 */
static int probe_container(Input *input, const Request *request, const AVInputFormat **format)
{
    AVDictionary *options = NULL;
    int ret = av_dict_set(&options, "rw_timeout", NETWORK_TIMEOUT, 0);

    if (ret >= 0)
        ret = avio_open2(&input->io, request->url, AVIO_FLAG_READ, NULL, &options);
    av_dict_free(&options);
    if (ret < 0)
        return fail_to_open(input, request, ret);
    const int score = av_probe_input_buffer2(input->io, format, "", NULL, 0, RAW_PROBE_SIZE);

    if (score < 0 && score != AVERROR_INVALIDDATA)
        return fail_to_open(input, request, score);
    if (score < AVPROBE_SCORE_EXTENSION || (av_match_ext(request->path, RAW_EXTENSIONS) &&
                                            strcmp((*format)->name, "yuv4mpegpipe") != 0))
        *format = NULL;
    return 0;
}

static int set_option(Input *input, const char *name, const char *value)
{
    return av_dict_set(&input->options, name, value, 0) < 0 ? cli_fail("out of memory") : 0;
}

static int set_rate(Input *input, const Request *request, AVRational rate)
{
    char text[32];

    input->lacks_rate = !rate.num;
    if (input->lacks_rate)
        rate = request->options->default_rate;
    snprintf(text, sizeof(text), "%d/%d", rate.num, rate.den);
    return rate.num ? set_option(input, "framerate", text) : 0;
}

static int configure_raw(Input *input, const Request *request)
{
    const RawFormat raw = raw_format_of(request->path, request->options);
    const char *pixel_format = av_get_pix_fmt_name(raw.pixel_format);
    const int64_t length = input->io->seekable ? avio_size(input->io) : 0;
    char size[32];

    if (!raw.width)
        return fail(request, "raw video needs a size: give --size WxH, or put it in the name");
    snprintf(size, sizeof(size), "%dx%d", raw.width, raw.height);
    input->raw_frame_size = av_image_get_buffer_size(raw.pixel_format, raw.width, raw.height, 1);
    if (input->raw_frame_size <= 0)
        return cli_fail("cannot read the %s '%s': %s %s is not a valid raw format", request->role,
                        request->path, size, pixel_format);
    if (length > 0 && length % input->raw_frame_size)
        return cli_fail("cannot read the %s '%s': its %" PRId64 " bytes are not a whole number of "
                        "%s %s frames, which have %d each. Check --size and --raw-pix-fmt",
                        request->role, request->path, length, size, pixel_format,
                        input->raw_frame_size);
    if (set_option(input, "video_size", size) || set_option(input, "pixel_format", pixel_format))
        return EXIT_BAD_INPUT;
    return set_rate(input, request, raw.rate);
}

/* Sets the demuxer's options, and its format if probing must not choose it. */
static int configure_demuxer(Input *input, const Request *request, const AVInputFormat **format)
{
    AVRational rate = { 0, 0 };

    if (input->kind == INPUT_SEQUENCE) {
        if (request->options->frame_rate)
            av_parse_video_rate(&rate, request->options->frame_rate);
        return set_rate(input, request, rate);
    }
    if (!may_be_raw(request->path, request->options))
        return 0;
    if (probe_container(input, request, format))
        return EXIT_BAD_INPUT;
    if (*format)
        return 0;
    *format = av_find_input_format("rawvideo");
    return configure_raw(input, request);
}

static int is_interrupted(void *unused)
{
    (void)unused;
    return cli_was_interrupted();
}

/* No protocol whitelist is set, so FFmpeg's default holds: a local playlist opens only files. */
static int open_demuxer(Input *input, const Request *request, const AVInputFormat *format)
{
    const char *pattern_type = input->kind == INPUT_SEQUENCE ? "sequence" : "none";
    AVDictionary *options = NULL;
    int ret = 0;

    if ((ret = av_dict_copy(&options, input->options, 0)) < 0 ||
        (ret = av_dict_set(&options, "pattern_type", pattern_type, 0)) < 0 ||
        (ret = av_dict_set(&options, "scan_all_pmts", "1", 0)) < 0 ||
        (ret = av_dict_set(&options, "rw_timeout", NETWORK_TIMEOUT, 0)) < 0)
        goto end;
    if (!(input->file = avformat_alloc_context())) {
        ret = AVERROR(ENOMEM);
        goto end;
    }
    input->file->pb = input->io;
    input->file->interrupt_callback.callback = is_interrupted;
    ret = avformat_open_input(&input->file, request->url, format, &options);
end:
    av_dict_free(&options);
    return ret < 0 ? fail_to_open(input, request, ret) : 0;
}

/*
 * FFmpeg takes the path of a playlist for a URL and for a template, in which these characters have
 * a meaning. A descriptor gives its folder a plain name. Returns NULL if there is no need.
 */
static char *plain_playlist_url(Input *input, const char *path)
{
    const char *name = av_basename(path);

    if (input->kind != INPUT_FILE || !av_match_ext(name, "m3u8,mpd") ||
        path + strcspn(path, "#?$") >= name)
        return NULL;
    input->folder = opendir(text_format("%.*s", (int)(name - path), path).text);
    return input->folder ? av_asprintf("file:/proc/self/fd/%d/%s", dirfd(input->folder), name)
                         : NULL;
}

int input_open(Input *input, const char *path, const char *role, const InputOptions *options)
{
    const AVInputFormat *format = NULL;
    int status = 0;

    *input = (Input){ .kind = options ? input_kind(path) : INPUT_FILE };
    char *url = input->kind == INPUT_STDIN ? av_strdup("fd:") : plain_playlist_url(input, path);

    if (!url)
        url = av_asprintf("%s%s", options ? input_url_prefix(path) : "file:", path);
    const Request request = { path, role, url, options };

    if (!url)
        return cli_fail("out of memory");
    ffmpeg_log_clear(); /* earlier messages are not about this input */
    if (options)
        status = configure_demuxer(input, &request, &format);
    if (!status)
        status = open_demuxer(input, &request, format);
    av_free(url);
    if (status)
        return status;
    if (input->kind != INPUT_SEQUENCE && !strcmp(input->file->iformat->name, "image2"))
        return set_option(input, "pattern_type", "none");
    return 0;
}

int input_is_playlist(const Input *input)
{
    return av_match_name(input->file->iformat->name, "dash,hls");
}

void input_close(Input *input)
{
    avformat_close_input(&input->file);
    avio_closep(&input->io);
    av_dict_free(&input->options);
    if (input->folder)
        closedir(input->folder);
    input->folder = NULL;
}
