/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes finished encodes as CMAF segments with HLS and DASH manifests, by FFmpeg's DASH muxer. */
#ifndef FOVEA_CLI_PACKAGE_MUXER_H
#define FOVEA_CLI_PACKAGE_MUXER_H

#include <stdint.h>

#include "cli/common/text.h"
#include "cli/package/audio.h"

#define PACKAGE_PLAYLIST "master.m3u8"
#define PACKAGE_MANIFEST "manifest.mpd"

enum {
    PACKAGE_MAX_DELAY = 32, /* the frames by which an encoder may hold one back */
    PACKAGE_MAX_VIDEOS = 16
};

typedef struct PackageVideo {
    /*
     * MP4 files that follow each other, each with one packet for each frame. Their time stamps
     * count frames, and each starts with a key frame.
     */
    const char *const *parts;
    int part_count;
    double kbps, peak_kbps;
} PackageVideo;

typedef struct PackageContents {
    PackageVideo videos[PACKAGE_MAX_VIDEOS];
    int count;
    int frames;
    const int64_t *ticks; /* the time of each frame and of the end, in units of 1 / rate */
    AVRational rate;
    AVRational shape;  /* the display aspect ratio */
    int gop;           /* in ticks; each segment is one GOP */
    int delay;         /* the most of any video */
    AudioTrack *audio; /* open; or NULL */
} PackageContents;

/* Returns 0, or an exit status after an error message. */
int package_mux(const PackageContents *contents, const char *folder);

/* The name of a video's HLS media playlist. */
static inline Text package_playlist_name(int video)
{
    return text_format("media_%d.m3u8", video);
}

#endif
