/* Which of a file's streams is its main video. The ffmpeg program and the fovea command share it.
 */
#ifndef AVFILTER_FOVEA_HOOKS_MAIN_VIDEO_H
#define AVFILTER_FOVEA_HOOKS_MAIN_VIDEO_H

#include "libavformat/avformat.h"

/*
 * Ranks a stream: the first with the highest rank is the main video. 0 means that it is no video.
 * Moving pictures rank above thumbnails, and those above cover art. Within each class the order is
 * that of ffmpeg's automatic stream selection.
 */
int64_t avfilter_fovea_video_rank(const AVStream *stream);

#endif
