/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Parses HLS playlists to find what FFmpeg's demuxer ignores: missing segments and declared bit
 * rates.
 */
#ifndef FOVEA_CLI_MEDIA_HLS_H
#define FOVEA_CLI_MEDIA_HLS_H

#include <stdint.h>

#include "cli/common/text.h"

/* A variant, a rendition or a segment. */
typedef struct HlsEntry {
    char *url;
    double bandwidth; /* of a variant, in bits per second */
    int is_audio_only;
    double seconds;      /* of a segment; 0 for an initialisation section */
    int64_t length, end; /* of its byte range, or 0 */
} HlsEntry;

typedef struct HlsList {
    HlsEntry *entries;
    int count;
} HlsList;

typedef struct HlsPlaylist {
    HlsList variants, renditions, segments;
    double target_duration;
} HlsPlaylist;

/* Returns 0 or an AVERROR. Call hls_free() in either case. */
int hls_read(HlsPlaylist *playlist, const char *path);
void hls_free(HlsPlaylist *playlist);

typedef struct HlsCheck {
    int missing;
    Text first_missing;
    double missing_time;
    double peak_bit_rate, peak_time;
} HlsCheck;

/*
 * Adds a media playlist's missing segments to `check`, and measures its peak rate as RFC 8216
 * defines it.
 */
void hls_check_segments(HlsCheck *check, const char *path);

/* Reads a local file or a URL. Free `text` with av_free(). Returns 0 or an AVERROR. */
int manifest_read(char **text, const char *path);

#endif
