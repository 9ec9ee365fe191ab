/* The frames of a file's video, through FFmpeg's libraries. */
#ifndef FOVEA_CLI_READER_H
#define FOVEA_CLI_READER_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct Reader {
    /* Set before it is opened: */
    const char *path, *role; /* the latter is for messages, as in "photograph" */
    int refuses_damage;

    AVFormatContext *file;
    AVStream *stream;
    AVCodecContext *decoder;
    AVPacket *packet;
} Reader;

/* These return 0, or an exit status after a message. The name needs no escaping. */
int reader_open(Reader *reader);

/* At the end the frame stays empty. */
int reader_next(Reader *reader, AVFrame *frame);

void reader_close(Reader *reader);

#endif
