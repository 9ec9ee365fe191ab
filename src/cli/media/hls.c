/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/hls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavformat/url.h>
#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

#include "base/file.h"
#include "base/util.h"
#include "cli/common/path.h"
#include "cli/common/text.h"
#include "cli/media/input.h"

enum {
    MAX_MANIFEST_BYTES = 64 << 20
};

static int open_url(AVIOContext **io, const char *path)
{
    char *url = av_asprintf("%s%s", input_kind(path) == INPUT_URL ? "" : "file:", path);
    AVDictionary *options = NULL;
    if (!url)
        return AVERROR(ENOMEM);
    int ret = av_dict_set(&options, "rw_timeout", NETWORK_TIMEOUT, 0);

    if (ret >= 0)
        ret = avio_open2(io, url, AVIO_FLAG_READ, NULL, &options);
    av_dict_free(&options);
    av_free(url);
    return ret;
}

int manifest_read(char **text, const char *path)
{
    AVIOContext *io = NULL;
    AVBPrint buffer;
    int ret = open_url(&io, path);

    *text = NULL;
    if (ret < 0)
        return ret;
    av_bprint_init(&buffer, 0, AV_BPRINT_SIZE_UNLIMITED);
    ret = avio_read_to_bprint(io, &buffer, MAX_MANIFEST_BYTES);
    avio_closep(&io);
    const int finalized = av_bprint_finalize(&buffer, ret < 0 ? NULL : text);

    return ret < 0 ? ret : finalized;
}

/* ---- Parsing ---- */

/* Returns an attribute's value from a list such as A=1,B="x,y", or "" if it is absent. */
static Text attribute_of(const char *list, const char *name)
{
    Text value = { "" };

    for (const char *at = list, *start; (start = strchr(at, '='));) {
        const int is_quoted = *++start == '"';
        const size_t length = strcspn(start + is_quoted, is_quoted ? "\"" : ",");

        if (av_strstart(at, name, NULL) && at + strlen(name) + 1 == start)
            value = text_format("%.*s", (int)length, start + is_quoted);
        at = start + is_quoted + length;
        at += strspn(at, "\", ");
    }
    return value;
}

/* As in ffmpeg, a local playlist names only local files, and one on a server only URLs. */
static char *resolve_url(const char *base, const char *name)
{
    const char *slash = strrchr(base, '/');
    Path url = { "" };

    if (input_kind(base) == INPUT_URL) {
        if (ff_make_absolute_url(url.text, sizeof(url.text), base, name) < 0 ||
            input_kind(url.text) != INPUT_URL)
            return av_strdup("");
        return av_strdup(url.text);
    }
    if (*name == '/')
        return av_strdup(name);
    if (!slash)
        return av_asprintf("%s%s", strchr(name, ':') || *name == '-' ? "./" : "", name);
    return av_asprintf("%.*s/%s", (int)(slash - base), base, name);
}

static int add_entry(HlsList *list, HlsEntry entry, const char *base, const char *name)
{
    if (!*name)
        return 0;
    entry.url = resolve_url(base, name);
    HlsEntry *entries =
        entry.url ? av_realloc_array(list->entries, FFALIGN(list->count + 1, 256), sizeof(entry))
                  : NULL;

    if (!entries) {
        av_free(entry.url);
        return AVERROR(ENOMEM);
    }
    entries[list->count++] = entry;
    list->entries = entries;
    return 0;
}

static int lists_only_audio(const char *attributes)
{
    Text codecs = attribute_of(attributes, "CODECS");
    char *rest = NULL;
    int is_audio = 0;

    for (char *at = codecs.text, *codec; (codec = av_strtok(at, ", ", &rest)); at = NULL) {
        codec[strcspn(codec, ".")] = 0;
        if (!(is_audio = av_match_name(
                  codec, "mp4a,ac-3,ec-3,ac-4,opus,flac,alac,dtsc,dtse,dtsx,mhm1,mha1")))
            break;
    }
    return is_audio;
}

typedef struct Parser {
    HlsPlaylist *playlist;
    const char *path;
    HlsEntry next; /* what the tags so far say about the next URI */
    int is_variant;
    int64_t range_end;
} Parser;

static int parse_line(Parser *parser, const char *line)
{
    const char *rest = NULL;
    char *end = NULL;

    if (av_strstart(line, "#EXT-X-MEDIA:", &rest))
        return add_entry(&parser->playlist->renditions, (HlsEntry){ .url = NULL }, parser->path,
                         attribute_of(rest, "URI").text);
    if (av_strstart(line, "#EXT-X-MAP:", &rest))
        return add_entry(&parser->playlist->segments, (HlsEntry){ .url = NULL }, parser->path,
                         attribute_of(rest, "URI").text);
    if (av_strstart(line, "#EXT-X-STREAM-INF:", &rest)) {
        parser->next = (HlsEntry){ .bandwidth = strtod(attribute_of(rest, "BANDWIDTH").text, NULL),
                                   .is_audio_only = lists_only_audio(rest) };
        parser->is_variant = 1;
    } else if (av_strstart(line, "#EXT-X-TARGETDURATION:", &rest)) {
        parser->playlist->target_duration = strtod(rest, NULL);
    } else if (av_strstart(line, "#EXTINF:", &rest)) {
        parser->next.seconds = strtod(rest, NULL);
    } else if (av_strstart(line, "#EXT-X-BYTERANGE:", &rest)) {
        parser->next.length = strtoll(rest, &end, 10);
        parser->next.end = parser->range_end = av_sat_add64(
            *end == '@' ? strtoll(end + 1, NULL, 10) : parser->range_end, parser->next.length);
    }
    if (*line == '#')
        return 0;
    const int ret =
        add_entry(parser->is_variant ? &parser->playlist->variants : &parser->playlist->segments,
                  parser->next, parser->path, line);

    parser->next = (HlsEntry){ .url = NULL };
    parser->is_variant = 0;
    return ret;
}

int hls_read(HlsPlaylist *playlist, const char *path)
{
    Parser parser = { playlist, path, .is_variant = 0 };
    char *text = NULL, *rest = NULL;
    int ret = manifest_read(&text, path);

    *playlist = (HlsPlaylist){ .target_duration = 0 };
    if (ret < 0)
        return ret;
    for (char *at = fovea_skip_byte_order_mark(text), *line;
         ret >= 0 && (line = av_strtok(at, "\r\n", &rest)); at = NULL) {
        for (char *end = line + strlen(line); end > line && av_isspace(end[-1]);)
            *--end = 0;
        ret = *line ? parse_line(&parser, line) : 0;
    }
    av_free(text);
    return ret;
}

void hls_free(HlsPlaylist *playlist)
{
    HlsList *const lists[] = { &playlist->variants, &playlist->renditions, &playlist->segments };

    for (int i = 0; i < COUNT_OF(lists); i++) {
        while (lists[i]->count)
            av_free(lists[i]->entries[--lists[i]->count].url);
        av_freep(&lists[i]->entries);
    }
}

/* ---- Checking ---- */

/* Returns whether a segment exists, and sets its length. A server need not report the size. */
static int find_segment(HlsEntry *segment)
{
    AVIOContext *io = NULL;

    if (open_url(&io, segment->url) < 0)
        return 0;
    const int64_t size = avio_size(io);

    avio_closep(&io);
    segment->length = segment->length ? segment->length : MAX(size, 0);
    return size < 0 || size >= MAX(segment->end, 1);
}

static void measure_peak(HlsCheck *check, const HlsPlaylist *playlist)
{
    const HlsEntry *end = playlist->segments.entries + playlist->segments.count;
    double time = 0;

    for (const HlsEntry *first = playlist->segments.entries; first < end;
         time += first++->seconds) {
        double seconds = 0, bits = 0;

        for (const HlsEntry *s = first; s < MIN(end, first + 64) && s->seconds > 0 &&
                                        (seconds += s->seconds) <= 1.5 * playlist->target_duration;
             s++) {
            bits += 8 * (double)s->length;
            if (seconds >= 0.5 * playlist->target_duration &&
                bits / seconds > check->peak_bit_rate) {
                check->peak_bit_rate = bits / seconds;
                check->peak_time = time;
            }
        }
    }
}

void hls_check_segments(HlsCheck *check, const char *path)
{
    HlsPlaylist playlist;
    double time = 0;

    if (hls_read(&playlist, path) < 0 && !check->missing++)
        check->first_missing = printable(path);
    for (int i = 0; i < playlist.segments.count; i++) {
        HlsEntry *segment = &playlist.segments.entries[i];

        if (!find_segment(segment) && !check->missing++) {
            check->first_missing = printable(segment->url);
            check->missing_time = time;
        }
        time += segment->seconds;
    }
    measure_peak(check, &playlist);
    hls_free(&playlist);
}
