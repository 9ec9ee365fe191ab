/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/ladder_command.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "cli/common/errors.h"
#include "cli/ladder/ladder.h"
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

int ladder_describe_input(Ladder *ladder, const VideoDecoder *source)
{
    const Input *input = &source->input;
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (av_dict_count(input->options))
        av_bprintf(&line, " -f %s", input->file->iformat->name);
    for (const AVDictionaryEntry *option = NULL;
         (option = av_dict_iterate(input->options, option));) {
        av_bprintf(&line, " -%s", option->key);
        add_word(&line, " ", option->value);
    }
    av_bprintf(&line, " -i %s", input_url_prefix(ladder->source));
    add_word(&line, "", ladder->source);
    av_bprintf(&line, " -map 0:%d", source->stream->index);
    if (!av_bprint_is_complete(&line)) {
        av_bprint_finalize(&line, NULL);
        return cli_fail("out of memory");
    }
    return av_bprint_finalize(&line, &ladder->input_arguments) < 0 ? cli_fail("out of memory") : 0;
}

Text ladder_scale_filter(const Ladder *ladder, Size size)
{
    Text filter = text_format("scale=%d:%d", size.width, size.height);

    if (ladder->matrix)
        text_append(&filter, ":out_color_matrix=%s", ladder->matrix);
    return filter;
}

void ladder_command(AVBPrint *line, const Ladder *ladder, const Trial *trial)
{
    av_bprint_init(line, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(line, "ffmpeg%s", ladder->input_arguments);
    /* Nothing can be appended to a chain that ends in a label, but -s scales after any. */
    if (ladder->options.filter) {
        add_word(line, " -vf ", ladder->options.filter);
        av_bprintf(line, " -s %dx%d", trial->size.width, trial->size.height);
    } else {
        av_bprintf(line, " -vf %s", ladder_scale_filter(ladder, trial->size).text);
    }
    if (ladder->matrix)
        av_bprintf(line, " -colorspace %s", ladder->matrix);
    av_bprintf(line, " -pix_fmt %s -c:v %s", ladder->pixel_format, ladder->encoder->name);
    add_word(line, " -preset ", ladder->preset);
    av_bprintf(line, " -crf %g %dx%d-crf%g.mp4", trial->crf, trial->size.width, trial->size.height,
               trial->crf);
}
