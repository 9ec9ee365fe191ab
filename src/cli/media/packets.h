/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scans a video's packets without decoding them. */
#ifndef FOVEA_CLI_MEDIA_PACKETS_H
#define FOVEA_CLI_MEDIA_PACKETS_H

#include "cli/media/decoder.h"

/* The packets from one key frame to the next. Times are seconds from the first frame. */
typedef struct Gop {
    double time;
    int64_t bytes;
} Gop;

typedef struct PacketScan {
    int64_t bytes;
    char checksum[33]; /* of all packets, in hexadecimal */
    Gop *gops;
    int gop_count;
    double end_time;
    double gap_time; /* where the first gap of over 0.4 s starts; or NaN */
    int gaps;
    double declared_seconds, declared_bit_rate; /* from the manifest; 0 if unknown */
} PacketScan;

/*
 * Opens the input of `original` again to scan it. Returns 0, or an exit status after an error
 * message.
 */
int packets_scan(PacketScan *scan, const VideoDecoder *original);

/*
 * Opens the input of `original` again, and adds each packet's size to the one of `count` intervals
 * that holds its time. The last interval has no end. Returns as packets_scan() does.
 */
int packets_sum_intervals(int64_t *bytes, int count, double interval, const VideoDecoder *original);

/* Reads an open file's audio streams, and keeps the scan of the one with the most gaps. */
int packets_scan_audio(PacketScan *worst, AVFormatContext *file);

void packets_free(PacketScan *scan);

#endif
