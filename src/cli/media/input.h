/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Interprets an input's name and options, and opens its demuxer. Unless stated otherwise, functions
 * return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_MEDIA_INPUT_H
#define FOVEA_CLI_MEDIA_INPUT_H

#include <dirent.h>

#include <libavformat/avformat.h>

#define NETWORK_TIMEOUT "60000000" /* microseconds without any data */

/* How to read one input. All zeros is the default. The strings are borrowed. */
typedef struct InputOptions {
    const char *stream;       /* an ffmpeg stream specifier */
    const char *filter;       /* a filter chain, which runner_add_input() applies */
    const char *size;         /* of raw video, as WxH */
    const char *pixel_format; /* of raw video */
    const char *frame_rate;   /* of raw video or an image sequence */
    AVRational default_rate;  /* used if neither `frame_rate` nor the name gives a rate */
} InputOptions;

typedef enum InputKind {
    INPUT_FILE,  /* also a path that does not exist */
    INPUT_PIPE,  /* any file that is not a regular one */
    INPUT_STDIN, /* "-" */
    INPUT_URL,   /* http or https */
    INPUT_SEQUENCE
} InputKind;

/* An open input. */
typedef struct Input {
    InputKind kind;
    AVFormatContext *file;
    AVIOContext *io;       /* set if the file was opened for probing, and not by the demuxer */
    AVDictionary *options; /* the demuxer options that ffmpeg needs to read the same frames */
    int raw_frame_size;    /* in bytes; 0 unless it is raw video */
    int lacks_rate;        /* it has no frame rate of its own, and uses the default */
    DIR *folder;           /* of a playlist whose path FFmpeg would misread */
} Input;

/* If a file exists under exactly this name, the name always means that file. */
InputKind input_kind(const char *path);

/* Whether the name can be opened a second time. decoder_can_reopen() also knows live streams. */
int input_can_reopen(const char *path);

/* Fails for an input that cannot be reopened. `user` names what needs that, as in "a ladder". */
int input_need_reopen(const char *path, const char *user);

/* Whether the input might need a default frame rate. */
int input_may_lack_rate(const char *path, const InputOptions *options);

/* Returns the prefix that makes the name an FFmpeg URL: "file:" or "". */
const char *input_url_prefix(const char *path);

/* Checks the syntax of the options, and that at most one input is standard input. */
int input_check(const InputOptions *options, char *const *paths, int count);

/* `role` names the input in messages. If `options` is NULL, the name is always taken as a file. */
int input_open(Input *input, const char *path, const char *role, const InputOptions *options);

/* Whether the input is a DASH manifest or an HLS playlist. */
int input_is_playlist(const Input *input);

void input_close(Input *input);

#endif
