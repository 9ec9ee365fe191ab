/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/encoders.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/log.h"
#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/text.h"

#define NAMED_PRESETS "ultrafast,superfast,veryfast,faster,fast,medium,slow,slower,veryslow,placebo"
#define NVENC_OPTIONS "rc=vbr|b=0|no-scenecut=1|forced-idr=1"

/* Present if FFmpeg was built with SVT-AV1. */
const char *svt_av1_get_version(void) __attribute__((weak));

// clang-format off
static const EncoderProfile profiles[] = {
    { "x264", "libx264", "crf", { 1, 51, 0.1, 16, 23, 46, 5.5 }, "preset", "medium",
      "sc_threshold=0|forced-idr=1", CAP_VBV, 0, 1 },
    { "x265", "libx265", "crf", { 1, 51, 0.1, 16, 24, 47, 5.5 }, "preset", "medium",
      "x265-params=open-gop=0:scenecut=0|forced-idr=1", CAP_VBV, 1, 1 },
    { "svtav1", "libsvtav1", "crf", { 1, 63, 1, 14, 35, 63, 12 }, "preset", "8",
      "flags=+cgop", CAP_VBV, 1, 0 },
    { "vp9", "libvpx-vp9", "crf", { 1, 63, 1, 12, 33, 63, 11 }, "cpu-used", "4",
      "", CAP_BIT_RATE, 0, 0 },
    { "aom", "libaom-av1", "crf", { 1, 63, 1, 12, 33, 63, 12 }, "cpu-used", "6",
      "", CAP_BIT_RATE, 1, 0 },
    { "h264_nvenc", "h264_nvenc", "cq", { 1, 51, 1, 16, 27, 51, 5.5 }, "preset", "p5",
      NVENC_OPTIONS, CAP_VBV, 0, 1 },
    { "hevc_nvenc", "hevc_nvenc", "cq", { 1, 51, 1, 16, 27, 51, 5.5 }, "preset", "p5",
      NVENC_OPTIONS, CAP_VBV, 1, 1 },
    { "av1_nvenc", "av1_nvenc", "cq", { 1, 63, 1, 18, 33, 63, 7 }, "preset", "p5",
      NVENC_OPTIONS, CAP_VBV, 1, 1 },
};

static const EncoderProfile mpeg_profile = {
    NULL, NULL, "q", { 1, 31, 1, 1, 4, 31, 5 }, "preset", NULL,
    "flags=+cgop|sc_threshold=1000000000|qmin=1", CAP_NONE, 0, 1
};
// clang-format on

enum {
    DEFAULT_PROFILES = 3 /* the first few can be chosen without --encoder */
};

static int is_encoder(const EncoderSettings *s, const char *names)
{
    return av_match_name(s->profile.word, names);
}

static const AVOption *find_option(const AVCodec *codec, const char *name)
{
    const AVClass *class = codec->priv_class;

    return class ? av_opt_find(&class, name, NULL, 0, AV_OPT_SEARCH_FAKE_OBJ) : NULL;
}

/* ---- Choosing ---- */

/* Describes an encoder that has no entry above. Returns whether it has a quality setting. */
static int guess_profile(EncoderProfile *profile, const AVCodec *codec)
{
    static const char *const names[] = { "crf", "cq", "qp" };
    const char *quality = NULL;
    double max = 51;

    for (int i = 0; i < COUNT_OF(names) && !quality; i++) {
        const AVOption *option = find_option(codec, names[i]);

        quality = option ? option->name : NULL;
        max = option && option->max <= UINT8_MAX ? option->max : max;
    }
    if (!quality && strstr(codec->name, "_qsv"))
        quality = "global_quality";
    *profile = (EncoderProfile){ .quality = quality,
                                 .crf = { 1, max, 1, round(0.3 * max), round(0.5 * max),
                                          round(0.95 * max), max / 8 },
                                 .preset_option = find_option(codec, "speed") ? "speed" : "preset",
                                 .options = "flags=+cgop" };
    if (av_match_name(codec->name, "mpeg1video,mpeg2video,mpeg4"))
        *profile = mpeg_profile;
    profile->word = profile->name = codec->name;
    return profile->quality != NULL;
}

static int takes_software_frames(const AVCodec *codec)
{
    return encoder_takes_format(codec, AV_PIX_FMT_YUV420P) ||
           encoder_takes_format(codec, AV_PIX_FMT_NV12);
}

static int fail_unknown_encoder(const char *word)
{
    NameList built = { "" };

    for (int i = 0; i < COUNT_OF(profiles); i++)
        if (avcodec_find_encoder_by_name(profiles[i].name))
            fovea_name_list_add(&built, profiles[i].word);
    if (!word)
        return cli_fail("this build has none of x264, x265 and SVT-AV1. Name an --encoder");
    return cli_fail("this build has no encoder '%s'%s%s", word, *built.text ? ". It has: " : "",
                    built.text);
}

static int find_encoder(EncoderSettings *s, const char *word, int is_hdr)
{
    for (int i = 0; i < (word ? COUNT_OF(profiles) : DEFAULT_PROFILES); i++) {
        /* Few players take H.264 with the 10 bits that HDR needs, so x264 is then the last choice.
         */
        s->profile = profiles[word ? i : (i + is_hdr) % DEFAULT_PROFILES];
        if ((!word || av_match_name(word, s->profile.word) ||
             av_match_name(word, s->profile.name) ||
             (av_match_name(word, "libaom") && is_encoder(s, "aom"))) &&
            (s->codec = avcodec_find_encoder_by_name(s->profile.name)))
            return 0;
    }
    s->codec = avcodec_find_encoder_by_name(word);
    if (!s->codec || s->codec->type != AVMEDIA_TYPE_VIDEO)
        return fail_unknown_encoder(word);
    if (!guess_profile(&s->profile, s->codec))
        return cli_fail("the encoder %s has no quality setting, such as a CRF", word);
    if (!takes_software_frames(s->codec))
        return cli_fail("the encoder %s does not take 4:2:0 frames from memory", word);
    return 0;
}

static int check_preset(const EncoderSettings *s)
{
    if (is_encoder(s, "x264,x265") && !av_match_name(s->preset, NAMED_PRESETS))
        return cli_fail("unknown preset '%s'. The presets are: " NAMED_PRESETS, s->preset);
    if (is_encoder(s, "svtav1,vp9,aom") && s->preset[strspn(s->preset, "-0123456789")])
        return cli_fail("the presets of %s are numbers, and not '%s'", s->profile.word, s->preset);
    if (s->preset && !find_option(s->codec, s->profile.preset_option))
        return cli_fail("the encoder %s has no presets", s->profile.word);
    return 0;
}

/* ---- Options ---- */

static int holds_parameters(const char *key)
{
    return strstr(key, "-params") || strstr(key, "opts");
}

/* A list of parameters is appended to, so that the later ones win. */
static int set_option(AVDictionary **options, const char *key, const char *value)
{
    const int appends = (holds_parameters(key) || !strcmp(key, "flags")) &&
                        av_dict_get(*options, key, NULL, AV_DICT_MATCH_CASE);
    const Text text = text_format("%s%s", appends && holds_parameters(key) ? ":" : "", value);

    return av_dict_set(options, key, text.text, appends ? AV_DICT_APPEND : 0) < 0
               ? cli_fail("out of memory")
               : 0;
}

/* Options are separated by '|' or, as in FFmpeg, by ':'. A list of parameters keeps its ':'. */
static int parse_options(AVDictionary **options, const char *list)
{
    for (const char *at = list; *at;) {
        const size_t key_length = strcspn(at, "=|: ");
        const Text key = text_format("%.*s", (int)key_length, at);

        if (!key_length || at[key_length] != '=' || *at == '-')
            return cli_fail("--encoder-options takes KEY=VALUE settings separated by '|', as in "
                            "'tune=film|bf=2', not '%s'",
                            list);
        at += key_length + 1;
        const size_t length = strcspn(at, holds_parameters(key.text) ? "|" : "|:");

        if (set_option(options, key.text, text_format("%.*s", (int)length, at).text))
            return EXIT_BAD_INPUT;
        at += length + !!at[length];
    }
    return 0;
}

static int refuse_own_option(const EncoderSettings *s, const char *key)
{
    static const struct {
        const char *keys, *owner;
    } own[] = {
        { "crf,cq,qp,q,qscale,global_quality,b,bitrate,tbr,rc,lossless,pass", "the search" },
        { "g,keyint,keyint_min,min-keyint,open-gop,open_gop,intra-refresh,irefresh-type", "--gop" },
        { "maxrate,vbv-maxrate,mbr", "--max-bit-rate" },
        { "threads", "--threads" },
        { "pix_fmt,pixel_format", "--pix-fmt" },
        { "s,video_size", "--sizes" },
    };

    if (!strcmp(key, s->profile.preset_option))
        return cli_fail("give the preset with --preset, not in --encoder-options");
    for (int i = 0; i < COUNT_OF(own); i++)
        if (av_match_name(key, own[i].keys))
            return cli_fail("--encoder-options cannot set '%s', which %s decides", key,
                            own[i].owner);
    return 0;
}

static int check_extra_options(const EncoderSettings *s)
{
    for (const AVDictionaryEntry *e = NULL; (e = av_dict_iterate(s->extra, e));) {
        Text list = text_format("%s", holds_parameters(e->key) ? e->value : "");
        char *rest = NULL;

        if (refuse_own_option(s, e->key))
            return EXIT_BAD_INPUT;
        for (char *at = list.text, *key; (key = av_strtok(at, ":", &rest)); at = NULL) {
            key[strcspn(key, "=")] = 0;
            if (refuse_own_option(s, key))
                return EXIT_BAD_INPUT;
        }
    }
    return 0;
}

int encoder_choose(EncoderSettings *s, const char *word, const char *preset, const char *extra,
                   int is_hdr)
{
    if (find_encoder(s, word, is_hdr))
        return EXIT_BAD_INPUT;
    s->preset = preset ? preset : s->profile.preset;
    if (check_preset(s) || (extra && parse_options(&s->extra, extra)))
        return EXIT_BAD_INPUT;
    return check_extra_options(s);
}

int encoder_takes_format(const AVCodec *codec, enum AVPixelFormat format)
{
    const void *list = NULL;
    int count = 0;

    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_PIX_FORMAT, 0, &list, &count);
    for (int i = 0; i < count; i++)
        if (((const enum AVPixelFormat *)list)[i] == format)
            return 1;
    return !list;
}

int encoder_options(AVDictionary **options, const EncoderSettings *s, double crf, int64_t max_rate)
{
    const EncoderProfile *profile = &s->profile;
    Text list = text_format("%s=%g", profile->quality, crf);

    if (s->preset && set_option(options, profile->preset_option, s->preset))
        return EXIT_BAD_INPUT;
    if (profile->cap == CAP_VBV && max_rate)
        text_append(&list, "|maxrate=%" PRId64 "|bufsize=%" PRId64, max_rate, max_rate);
    if (profile->cap == CAP_BIT_RATE)
        text_append(&list, "|b=%" PRId64, max_rate);
    if (s->gop)
        text_append(&list, "|g=%d|keyint_min=%d", s->gop, s->gop);
    /* The parameter sets must not depend on the CRF, since the shots share them. */
    if (s->is_per_shot && is_encoder(s, "x264"))
        text_append(&list, "|x264-params=stitchable=1");
    if (s->gop || strstr(profile->name, "_nvenc"))
        text_append(&list, "|%s", profile->options);
    if (parse_options(options, list.text))
        return EXIT_BAD_INPUT;
    for (const AVDictionaryEntry *e = NULL; (e = av_dict_iterate(s->extra, e));)
        if (set_option(options, e->key, e->value))
            return EXIT_BAD_INPUT;
    return 0;
}

/* From SVT-AV1 3.0, lp is a level of parallelism instead of a number of cores. */
static int svt_parallelism(int threads)
{
    static const int cores[] = { 1, 2, 8, 12, 16, 20 };
    const char *version = svt_av1_get_version ? svt_av1_get_version() : "";
    int level = 1;

    if (strtol(version + (*version == 'v'), NULL, 10) < 3)
        return threads;
    while (level < COUNT_OF(cores) && cores[level] <= threads)
        level++;
    return level;
}

int encoder_add_run_options(AVDictionary **options, const EncoderSettings *s, int threads)
{
    /* To x265, FFmpeg's threads are frames that are encoded at once, of which it allows 16. */
    Text list = text_format("threads=%d", is_encoder(s, "x265") ? 0 : threads);

    /* Its 2 kB of SEI with the settings would be repeated in every segment. */
    if (is_encoder(s, "x265"))
        text_append(&list, "|x265-params=log-level=none:info=0");
    if (is_encoder(s, "x265") && threads)
        text_append(&list, ":pools=%d", threads);
    if (is_encoder(s, "svtav1") && threads)
        text_append(&list, "|svtav1-params=lp=%d", svt_parallelism(threads));
    /* Only the ffmpeg program knows -q. Here each frame carries its quantiser. */
    if (!strcmp(s->profile.quality, "q")) {
        av_dict_set(options, "q", NULL, 0);
        text_append(&list, "|flags=+qscale");
    }
    return parse_options(options, list.text);
}

double encoder_round_crf(const EncoderSettings *s, double crf)
{
    const CrfScale *scale = &s->profile.crf;

    return round(CLAMP(crf, scale->min, scale->max) / scale->step) / round(1 / scale->step);
}
