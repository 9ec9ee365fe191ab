/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/input_raw.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/common/text.h"
#include "cli/media/input.h"

#define DIGITS "0123456789"

/*
 * A bare number after the size could also be a take or a bit depth, so only these count as rates.
 */
#define COMMON_RATES "23.976,23.98,24,25,29.97,30,48,50,59.94,60,100,119.88,120"

typedef struct NameFields {
    RawFormat format;
    const char *chroma; /* as in "420" */
    int depth;
} NameFields;

/* Rates such as 29.97 stand for multiples of 1000/1001. */
static AVRational rate_of(double value)
{
    const double nominal = round(value * 1.001);

    if (!(value > 0 && value < 1e5))
        return (AVRational){ 0, 0 };
    if (fabs(value - nominal / 1.001) < 0.005 && value != nominal)
        return (AVRational){ (int)nominal * 1000, 1001 };
    return av_d2q(value, 1001000);
}

/* Finds WxH anywhere in a word. Returns what follows it, or NULL. */
static const char *parse_size(RawFormat *format, const char *word)
{
    for (const char *at = word; *(at += strcspn(at, DIGITS)); at += strspn(at, DIGITS)) {
        char *end = NULL;
        const long width = strtol(at, &end, 10);

        if (end[0] != 'x' || !av_isdigit(end[1]))
            continue;
        const long height = strtol(end + 1, &end, 10);

        /* Smaller numbers are an aspect ratio, such as 16x9. */
        if (MIN(width, height) < 16 || MAX(width, height) > INT_MAX)
            continue;
        format->width = (int)width;
        format->height = (int)height;
        return end;
    }
    return NULL;
}

static void parse_word(NameFields *fields, const char *word, int follows_size)
{
    const int is_chroma = av_match_name(word, "420,422,444,p420,p422,p444,i420,i422,i444,"
                                              "420p,422p,444p,yuv420,yuv422,yuv444");
    char *unit = NULL, prefixed[32];
    const double number = av_isdigit(*word) ? strtod(word, &unit) : 0;

    snprintf(prefixed, sizeof(prefixed), "%s%s", av_isdigit(*word) ? "yuv" : "", word);
    if (is_chroma)
        fields->chroma = word + strcspn(word, DIGITS);
    else if (av_get_pix_fmt(prefixed) != AV_PIX_FMT_NONE)
        fields->format.pixel_format = av_get_pix_fmt(prefixed);
    else if (unit && av_match_name(unit, "b,bit,bits") && number >= 8 && number <= 16)
        fields->depth = (int)number;
    else if ((unit && av_match_name(unit, "fps,hz")) ||
             (follows_size && av_match_name(word, COMMON_RATES)))
        fields->format.rate = rate_of(number);
}

/* A depth also applies to a planar format that is named without one, as in yuv422p_10bit. */
static enum AVPixelFormat pixel_format_of(const NameFields *fields, enum AVPixelFormat fallback)
{
    enum AVPixelFormat format = fields->format.pixel_format;
    char name[32];

    if (format == AV_PIX_FMT_NONE && fields->chroma) {
        snprintf(name, sizeof(name), "yuv%.3sp", fields->chroma);
        format = av_get_pix_fmt(name);
    }
    if (format == AV_PIX_FMT_NONE)
        format = fallback;
    snprintf(name, sizeof(name), "%s%dle", av_get_pix_fmt_name(format), fields->depth);
    return av_get_pix_fmt(name) == AV_PIX_FMT_NONE ? format : av_get_pix_fmt(name);
}

/* Recognises the dot in 29.97. Other dots separate words, as in 1920x1080.25 and 25.420. */
static int is_decimal_point(const char *name, const char *dot)
{
    const char *start = dot, *end = dot + 1 + strspn(dot + 1, DIGITS);

    while (start > name && av_isdigit(start[-1]))
        start--;
    const int is_chroma = end == dot + 4 && dot[1] == '4';

    return start < dot && end > dot + 1 && *end != 'x' && !is_chroma &&
           (start == name || start[-1] != 'x');
}

static RawFormat parse_name(const char *path)
{
    NameFields fields = { .format.pixel_format = AV_PIX_FMT_NONE };
    Text name = printable(av_basename(path));
    char *extension = strrchr(name.text, '.'), *rest = NULL;
    int follows_size = 0;

    if (extension)
        *extension = 0;
    for (char *at = name.text; *at; at++)
        *at = (char)(*at == '.' && !is_decimal_point(name.text, at) ? '_' : av_tolower(*at));
    for (char *start = name.text, *word; (word = av_strtok(start, "_-, ", &rest)); start = NULL) {
        const char *tail = parse_size(&fields.format, word);

        /* The rate can be joined to the size, as in 1920x1080p50. */
        if (tail)
            parse_word(&fields, tail + strspn(tail, "px@"), 1);
        else
            parse_word(&fields, word, follows_size);
        follows_size = tail != NULL;
    }
    fields.format.pixel_format =
        pixel_format_of(&fields, av_match_ext(path, "rgb") ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_YUV420P);
    return fields.format;
}

RawFormat raw_format_of(const char *path, const InputOptions *options)
{
    RawFormat format = parse_name(path);

    if (options->size)
        av_parse_video_size(&format.width, &format.height, options->size);
    if (options->pixel_format)
        format.pixel_format = av_get_pix_fmt(options->pixel_format);
    if (options->frame_rate)
        av_parse_video_rate(&format.rate, options->frame_rate);
    return format;
}
