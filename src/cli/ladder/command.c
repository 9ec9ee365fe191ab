/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/command.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

#include "cli/media/decoder.h"
#include "cli/media/input.h"

/* Appends `prefix`, and then `word` quoted for a POSIX shell. */
static void add_word(AVBPrint *line, const char *prefix, const char *word)
{
    const int is_plain =
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./_")];

    av_bprintf(line, "%s%s", prefix, is_plain ? "" : "'");
    for (; *word; word++)
        av_bprintf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
    av_bprintf(line, "%s", is_plain ? "" : "'");
}

static void add_options(AVBPrint *line, const AVDictionary *options)
{
    for (const AVDictionaryEntry *option = NULL; (option = av_dict_iterate(options, option));) {
        add_word(line, " -", option->key);
        av_bprintf(line, "%s", av_match_name(option->key, "b,q,profile") ? ":v" : "");
        add_word(line, " ", option->value);
    }
}

static void add_input(AVBPrint *line, const VideoDecoder *source)
{
    if (av_dict_count(source->input.options))
        av_bprintf(line, " -f %s", source->file->iformat->name);
    add_options(line, source->input.options);
    av_bprintf(line, " -i %s", input_url_prefix(source->path));
    add_word(line, "", source->path);
    av_bprintf(line, " -map 0:%d", source->stream->index);
}

char *ladder_command(const Ladder *ladder, const Encoding *e)
{
    const Title *title = &ladder->title;
    const EncoderSettings *settings = &ladder->settings;
    AVDictionary *options = NULL;
    char *text = NULL;
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&line, "ffmpeg");
    add_input(&line, &title->decoder);
    /* Nothing can be appended to a chain that ends in a label, but -s scales after any. */
    if (title->options.filter) {
        add_word(&line, " -vf ", title->options.filter);
        av_bprintf(&line, " -s %dx%d", e->size.width, e->size.height);
    } else {
        av_bprintf(&line, " -vf %s", ladder_scale_filter(ladder, e->size).text);
    }
    if (ladder->matrix)
        av_bprintf(&line, " -colorspace %s", ladder->matrix);
    av_bprintf(&line, " -pix_fmt %s -c:v %s", settings->pixel_format, settings->profile.name);
    const int failed = encoder_options(&options, settings, e->crf, e->max_rate);

    add_options(&line, options);
    av_dict_free(&options);
    /* Where frames are missing, -g would count too slowly. */
    if (settings->gop && title->ticks[title->frames - 1] >= title->frames)
        av_bprintf(&line, " -force_key_frames 'expr:gte(t+0.0001,n_forced*%d*%d/%d)'",
                   settings->gop, title->rate.den, title->rate.num);
    av_bprintf(&line, " %dx%d-crf%g.mp4", e->size.width, e->size.height, e->crf);
    av_bprint_finalize(&line, !failed && av_bprint_is_complete(&line) ? &text : NULL);
    return text;
}
