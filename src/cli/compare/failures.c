/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/failures.h"

#include <string.h>

#include "cli/common/errors.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/scoring.h"
#include "cli/media/decoder.h"
#include "cli/media/input.h"

int comparison_add_encode(Comparison *c, const Video *video)
{
    const int number = c->count + c->failure_count;

    if (number == FOVEA_MAX_RENDITIONS)
        return cli_fail("with '%s' there are more than %d encodes of one source", video->path,
                        FOVEA_MAX_RENDITIONS);
    c->encodes[c->count++] = (EncodeResult){ .video = *video, .number = number };
    return 0;
}

/* Moves an encode to the failures. The error has already been printed. */
static int remove_encode(Comparison *c, int index, const char *error)
{
    EncodeResult *encode = &c->encodes[index];
    const Failure failure = { encode->number,
                              comparison_copy_text(c, video_name(&encode->video).text),
                              comparison_copy_text(c, error) };

    if (!failure.name || !failure.error)
        return EXIT_BAD_INPUT;
    c->failures[c->failure_count++] = failure;
    encode_free_notes(encode);
    memmove(encode, encode + 1, (--c->count - index) * sizeof(*encode));
    return 0;
}

int comparison_fail_encode(Comparison *c, int index)
{
    const Text error = cli_last_error();

    cli_fail("%s", error.text);
    return remove_encode(c, index, error.text);
}

int comparison_fail_all(Comparison *c)
{
    const Text error = cli_last_error();

    while (c->count)
        if (remove_encode(c, c->count - 1, error.text))
            return EXIT_BAD_INPUT;
    return 0;
}

const Failure *comparison_failure(const Comparison *c, int number)
{
    for (int i = 0; i < c->failure_count; i++)
        if (c->failures[i].number == number)
            return &c->failures[i];
    return NULL;
}

static int can_run_again(const Comparison *c)
{
    for (int i = 0; i < c->count; i++)
        if (!input_can_reopen(c->encodes[i].video.path))
            return 0;
    return input_can_reopen(c->source.path);
}

/* A pipe allows only one run, so the encodes that are files are tested before it. */
static int test_encodes(Comparison *c)
{
    for (int i = 0; i < c->count; i++) {
        const Video *video = &c->encodes[i].video;
        VideoDecoder decoder = { video->path, "encode", video->options, .threads = 1 };

        cli_mute_errors(1);
        const int has_failed = input_can_reopen(decoder.path) && decoder_open(&decoder);

        cli_mute_errors(0);
        decoder_close(&decoder);
        if (has_failed && comparison_fail_encode(c, i--))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

/*
 * The filter checks its settings only at the first frames. This finds those that would fail for any
 * video.
 */
static int has_bad_settings(Comparison *c)
{
    const FoveaQualityParams typical = { FOVEA_QUALITY_PARAMS_INIT,
                                         1920,
                                         1080,
                                         8,
                                         .layout = FOVEA_LAYOUT_PLANAR,
                                         .log2_chroma_width = 1,
                                         .log2_chroma_height = 1 };
    FoveaQuality *quality = NULL;
    const int status = comparison_open_context(c, typical, &quality);

    fovea_quality_close(&quality);
    return status != 0;
}

int comparison_run_each(Comparison *c)
{
    if (!can_run_again(c) && test_encodes(c))
        return EXIT_BAD_INPUT;
    while (c->count && comparison_run(c)) {
        const int culprit = c->culprit;

        if (culprit < 0 || has_bad_settings(c))
            return EXIT_BAD_INPUT;
        comparison_reset(c);
        if (culprit >= c->count || !can_run_again(c))
            return comparison_fail_all(c);
        if (remove_encode(c, culprit, cli_last_error().text))
            return EXIT_BAD_INPUT;
    }
    return 0;
}
