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

/* Takes it off the list. The error has been printed. */
static int remove_encode(Comparison *c, int index, const char *error)
{
    EncodeResult *o = &c->encodes[index];
    const Failure failure = { o->number, comparison_copy_text(c, video_name(&o->video).text),
                              comparison_copy_text(c, error) };

    if (!failure.name || !failure.error)
        return EXIT_BAD_INPUT;
    c->failures[c->failure_count++] = failure;
    encode_free_notes(o);
    memmove(o, o + 1, (--c->count - index) * sizeof(*o));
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
    int status = 0;

    while (c->count && !status)
        status = remove_encode(c, c->count - 1, error.text);
    return status;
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

/* With a pipe there is only one try, so the files are tested first. */
static int test_encodes(Comparison *c)
{
    int status = 0;

    for (int i = 0; i < c->count && !status; i++) {
        const Video *video = &c->encodes[i].video;
        VideoDecoder r = { video->path, "encode", video->options, .threads = 1 };

        cli_mute_errors(1);
        const int has_failed = input_can_reopen(r.path) && decoder_open(&r);

        cli_mute_errors(0);
        decoder_close(&r);
        status = has_failed ? comparison_fail_encode(c, i--) : 0;
    }
    return status;
}

/* The filter tests them only with the first frames. These would fail for any video. */
static int has_bad_settings(Comparison *c)
{
    const FoveaQualityParams ordinary = { FOVEA_QUALITY_PARAMS_INIT,
                                          1920,
                                          1080,
                                          8,
                                          .layout = FOVEA_LAYOUT_PLANAR,
                                          .log2_chroma_width = 1,
                                          .log2_chroma_height = 1 };
    FoveaQuality *quality = NULL;
    const int status = comparison_open_context(c, ordinary, &quality);

    fovea_quality_close(&quality);
    return status != 0;
}

int comparison_run_each(Comparison *c)
{
    int status = can_run_again(c) ? 0 : test_encodes(c);

    while (!status && c->count && (status = comparison_run(c))) {
        const int culprit = c->culprit;

        if (culprit < 0 || has_bad_settings(c))
            return status;
        comparison_reset(c);
        if (culprit < c->count && can_run_again(c))
            status = remove_encode(c, culprit, cli_last_error().text);
        else
            status = comparison_fail_all(c);
    }
    return status;
}
