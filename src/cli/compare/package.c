/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/package.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavfilter/fovea/api/programs.h>
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/failures.h"
#include "cli/media/decoder.h"
#include "cli/media/hls.h"
#include "cli/media/input.h"
#include "cli/media/packets.h"

#define RATE_TOLERANCE 1.1  /* as Apple's authoring specification allows */
#define SAME_TIME      0.01 /* seconds */
#define LOST_TAIL      0.75 /* seconds; audio may outlast the video by less than this */

typedef struct Package {
    Comparison *comparison;
    Video video;
    int count;
    EncodeResult *variants[FOVEA_MAX_RENDITIONS]; /* those that can be read */
    PacketScan scans[FOVEA_MAX_RENDITIONS];
} Package;

/*
 * Sets `added` to NULL for a variant that cannot be read, which then fails without stopping the
 * others.
 */
static int add_variant(Package *package, const Video *video, EncodeResult **added)
{
    Comparison *c = package->comparison;
    PacketScan *scan = &package->scans[package->count];

    *added = NULL;
    if (comparison_add_encode(c, video))
        return EXIT_BAD_INPUT;
    cli_mute_errors(1);
    const int status =
        packets_scan(scan, &(VideoDecoder){ video->path, "encode", video->options, .threads = 1 });

    cli_mute_errors(0);
    if (status) {
        packets_free(scan);
        return comparison_fail_encode(c, c->count - 1);
    }
    *added = package->variants[package->count++] = &c->encodes[c->count - 1];
    return 0;
}

/* ---- Key frames ---- */

static double longest_gop(const PacketScan *scan)
{
    double longest = 0;

    for (int i = 0; i < scan->gop_count; i++)
        longest = MAX(longest, (i + 1 < scan->gop_count ? scan->gops[i + 1].time : scan->end_time) -
                                   scan->gops[i].time);
    return longest;
}

/*
 * Scene cuts may add key frames to one variant only, but two variants must share a key frame as
 * often as the longer GOP allows. Returns the time of the last shared key frame before they stop
 * doing so, or NaN.
 */
static double misaligned_from(const PacketScan *a, const PacketScan *b)
{
    const double longest = MAX(longest_gop(a), longest_gop(b)) + SAME_TIME;
    double common = 0;

    for (int i = 0, j = 0; i < a->gop_count && j < b->gop_count;) {
        const double first = a->gops[i].time, second = b->gops[j].time;

        if (MIN(first, second) - common > 1.5 * longest)
            return common;
        common = fabs(first - second) < SAME_TIME ? first : common;
        i += first < second + SAME_TIME;
        j += second < first + SAME_TIME;
    }
    return MIN(a->end_time, b->end_time) - common > 1.5 * longest ? common : NAN;
}

/* A variant is at fault if it lines up with fewer than half of the others. */
static int check_key_frames(const Package *package)
{
    for (int i = 0; i < package->count; i++) {
        double first = NAN;
        int misaligned = 0;

        for (int other = 0; other < package->count; other++) {
            const double time = misaligned_from(&package->scans[i], &package->scans[other]);

            misaligned += !isnan(time);
            first = fmin(first, time);
        }
        if (2 * misaligned > package->count - 1 &&
            ENCODE_DIAGNOSE(package->variants[i], FOVEA_DIAGNOSTIC_KEY_FRAMES_MISALIGNED, first))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

static int check_rate(EncodeResult *encode, double peak, double declared, double time)
{
    if (!(declared > 0) || peak <= RATE_TOLERANCE * declared)
        return 0;
    return ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_BIT_RATE_EXCEEDED, peak / 1000, declared / 1000,
                           time);
}

/* ---- HLS ---- */

/* `shared` lists the segments that are missing from the audio and subtitle renditions. */
static int add_hls_variant(Package *package, const HlsEntry *entry, const HlsCheck *shared)
{
    HlsCheck check = *shared;
    Video video = package->video;
    EncodeResult *encode = NULL;

    if (!(video.path = comparison_copy_text(package->comparison, entry->url)) ||
        add_variant(package, &video, &encode))
        return EXIT_BAD_INPUT;
    if (!encode)
        return 0;
    check.peak_bit_rate = 0;
    hls_check_segments(&check, video.path);
    if (check.missing && ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_SEGMENTS_MISSING, check.missing,
                                         check.first_missing.text, check.missing_time))
        return EXIT_BAD_INPUT;
    return check_rate(encode, check.peak_bit_rate, entry->bandwidth, check.peak_time);
}

/*
 * One video playlist can be listed with several audio groups. Only the entry with the lowest
 * bandwidth is used.
 */
static int is_repeated(const HlsList *variants, int index)
{
    const HlsEntry *entry = &variants->entries[index];

    for (const HlsEntry *other = variants->entries; other < variants->entries + variants->count;
         other++)
        if (!strcmp(other->url, entry->url) &&
            (other->bandwidth < entry->bandwidth ||
             (other->bandwidth == entry->bandwidth && other < entry)))
            return 1;
    return 0;
}

static int has_url(const HlsList *list, const char *url)
{
    for (int i = 0; i < list->count; i++)
        if (!strcmp(list->entries[i].url, url))
            return 1;
    return 0;
}

static int add_hls(Package *package, const HlsPlaylist *master)
{
    const HlsEntry *variants = master->variants.entries;
    HlsCheck shared = { .missing = 0 };
    int videos = 0;

    if (master->variants.count > 16 * FOVEA_MAX_RENDITIONS)
        return cli_fail("'%s' has too many variants: the limit is %d encodes", package->video.path,
                        FOVEA_MAX_RENDITIONS);
    for (int i = 0; i < master->renditions.count; i++)
        hls_check_segments(&shared, master->renditions.entries[i].url);
    for (int i = 0; i < master->variants.count; i++)
        if (variants[i].is_audio_only && !has_url(&master->renditions, variants[i].url))
            hls_check_segments(&shared, variants[i].url);
    for (int i = 0; i < master->variants.count; i++) {
        if (variants[i].is_audio_only || is_repeated(&master->variants, i))
            continue;
        if (add_hls_variant(package, &variants[i], &shared))
            return EXIT_BAD_INPUT;
        videos++;
    }
    if (videos)
        return 0;
    return add_hls_variant(package, &(HlsEntry){ .url = (char *)package->video.path }, &shared);
}

/* ---- DASH ---- */

/* Returns the seconds of an xs:duration attribute such as PT1M4.0S, or 0. */
static double duration_attribute(const char *manifest, const char *name)
{
    const char *at = strstr(manifest, name);
    double seconds = 0;

    if (!at || !(at = strpbrk(at + strlen(name), "T>")) || *at++ != 'T')
        return 0;
    for (char *unit; av_isdigit(*at); at = unit + 1) {
        const double number = strtod(at, &unit);

        if (!*unit)
            break;
        seconds += number * (*unit == 'H' ? 3600 : (*unit == 'M' ? 60 : 1));
    }
    return seconds;
}

/*
 * DASH promises that playback from any key frame does not stall at the declared rate, once
 * minBufferTime is buffered. Returns the lowest rate at which each GOP has arrived by its end.
 */
static double needed_rate(const PacketScan *scan, double buffer_seconds, double *time)
{
    enum {
        MAX_GOPS = 512 /* checked from each starting point */
    };
    double needed = 0;

    for (int first = 0; first < scan->gop_count; first++) {
        double bits = 0;

        for (int i = first; i < MIN(first + MAX_GOPS, scan->gop_count); i++) {
            const double end = i + 1 < scan->gop_count ? scan->gops[i + 1].time : scan->end_time;
            const double rate = (bits += 8 * (double)scan->gops[i].bytes) /
                                (buffer_seconds + end - scan->gops[first].time);

            *time = rate > needed ? scan->gops[first].time : *time;
            needed = MAX(needed, rate);
        }
    }
    return needed;
}

static int check_gaps(EncodeResult *encode, const PacketScan *scan, const char *manifest,
                      const char *name)
{
    const double duration = duration_attribute(manifest, "mediaPresentationDuration");
    const int count = scan->gaps + (scan->gop_count && scan->end_time < duration - LOST_TAIL);

    if (!count)
        return 0;
    return ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_SEGMENTS_MISSING, count, name,
                           scan->gaps ? scan->gap_time : scan->end_time);
}

static int add_representation(Package *package, int index, const char *manifest,
                              const PacketScan *audio)
{
    const PacketScan *scan = &package->scans[package->count];
    Video video = package->video;
    EncodeResult *encode = NULL;
    double time = 0;

    if (!(video.options.stream =
              comparison_copy_text(package->comparison, text_format("%d", index).text)))
        return EXIT_BAD_INPUT;
    video.is_variant = 1;
    if (add_variant(package, &video, &encode))
        return EXIT_BAD_INPUT;
    if (!encode)
        return 0;
    if (check_gaps(encode, scan, manifest, "the video") ||
        check_gaps(encode, audio, manifest, "the audio"))
        return EXIT_BAD_INPUT;
    const double needed = needed_rate(scan, duration_attribute(manifest, "minBufferTime"), &time);

    return check_rate(encode, needed, scan->declared_bit_rate, time);
}

static int add_dash(Package *package, AVFormatContext *file)
{
    PacketScan audio = { .gaps = 0 };
    char *manifest = NULL;
    const int ret = manifest_read(&manifest, package->video.path);
    int videos = 0;

    if (ret < 0)
        return cli_fail("cannot read the encode '%s': %s", package->video.path, av_err2str(ret));
    int status = packets_scan_audio(&audio, file);

    for (unsigned i = 0; i < file->nb_streams && !status && manifest; i++) {
        const AVStream *stream = file->streams[i];

        /* JPEG tiles are for a player's seek bar. */
        if (avfilter_fovea_video_rank(stream) < 2 ||
            stream->codecpar->codec_id == AV_CODEC_ID_MJPEG)
            continue;
        status = add_representation(package, (int)i, manifest, &audio);
        videos++;
    }
    av_free(manifest);
    packets_free(&audio);
    if (status || videos)
        return status;
    return comparison_add_encode(package->comparison, &package->video);
}

/* ---- Detecting a package ---- */

/* An input that cannot be opened here is added unchanged, and fails when it is read. */
static int add_variants(Package *package)
{
    VideoDecoder probe = { package->video.path, "encode", package->video.options, .threads = 1 };
    HlsPlaylist master = { .target_duration = 0 };
    int status = 0;

    cli_mute_errors(1);
    const int is_open = !input_open(&probe.input, probe.path, probe.role, &package->video.options);
    const char *format = is_open ? probe.input.file->iformat->name : "";

    cli_mute_errors(0);
    probe.file = probe.input.file;
    const int can_reopen = !is_open || decoder_can_reopen(&probe);

    if (can_reopen && !strcmp(format, "dash"))
        status = add_dash(package, probe.file);
    else if (can_reopen && (is_open ? !strcmp(format, "hls") : av_match_ext(probe.path, "m3u8")) &&
             hls_read(&master, probe.path) >= 0)
        status = add_hls(package, &master);
    else
        status = comparison_add_encode(package->comparison, &package->video);
    hls_free(&master);
    decoder_close(&probe);
    return status;
}

int comparison_add_package(Comparison *c, const Video *video)
{
    Package package = { c, *video, .count = 0 };

    if (video->options.stream || !input_can_reopen(video->path))
        return comparison_add_encode(c, video);
    int status = add_variants(&package);

    if (!status)
        status = check_key_frames(&package);
    for (int i = 0; i < package.count; i++)
        packets_free(&package.scans[i]);
    return status;
}
