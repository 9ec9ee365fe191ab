/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What an input's name and options stand for, and opening its demuxer. Unless one says otherwise,
 * a function returns 0, or an exit status after a message.
 */
#ifndef FOVEA_CLI_MEDIA_INPUT_H
#define FOVEA_CLI_MEDIA_INPUT_H

#include <libavformat/avformat.h>

#define NETWORK_TIMEOUT "60000000" /* microseconds without any data */

/* How to read one input. All zeros is the default. The strings are borrowed. */
typedef struct InputOptions {
    const char *stream;       /* an ffmpeg stream specifier */
    const char *filter;       /* a filter chain, which runner_add_input() applies */
    const char *size;         /* of raw video, as WxH */
    const char *pixel_format; /* of raw video */
    const char *frame_rate;   /* of raw video or an image sequence */
    AVRational default_rate;  /* of those, if neither `frame_rate` nor the name has one */
} InputOptions;

typedef enum InputKind {
    INPUT_FILE,  /* also a name that leads to nothing */
    INPUT_PIPE,  /* any file that is not a regular one */
    INPUT_STDIN, /* "-" */
    INPUT_URL,   /* http or https */
    INPUT_SEQUENCE
} InputKind;

/* An open input. */
typedef struct Input {
    InputKind kind;
    AVFormatContext *file;
    AVIOContext *io;       /* if it was opened for probing, and not by the demuxer */
    AVDictionary *options; /* that ffmpeg needs to read the same frames */
    int raw_frame_size;    /* in bytes; 0 unless it is raw video */
    int lacks_rate;        /* it has the default rate */
} Input;

/* A file that exists under this very name is always that file. */
InputKind input_kind(const char *path);

/* Whether the name can be opened a second time. decoder_can_reopen() also knows live streams. */
int input_can_reopen(const char *path);

/* Refuses an input that cannot. `user` names what needs it, as in "a ladder". */
int input_need_reopen(const char *path, const char *user);

/* Whether it could turn out to need a default rate. */
int input_may_lack_rate(const char *path, const InputOptions *options);

/* What goes before the name to make FFmpeg's URL of it: "file:" or "". */
const char *input_url_prefix(const char *path);

/* Checks the syntax of the options, and that at most one input is standard input. */
int input_check(const InputOptions *options, char *const *paths, int count);

/* `role` is for messages. Without options, the name is only ever that of a file. */
int input_open(Input *input, const char *path, const char *role, const InputOptions *options);

/* Whether it is a DASH manifest or an HLS playlist. */
int input_is_playlist(const Input *input);

void input_close(Input *input);

#endif
