/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/offset_search.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/fovea/api/frames.h>

#include "cli/common/errors.h"
#include "cli/compare/comparison.h"
#include "cli/media/decoder.h"
#include "cli/media/graph_runner.h"

typedef struct OffsetSearch {
    GraphRunner runner;
    VideoDecoder decoders[2]; /* by FoveaSide */
    FoveaLocator *locator;
    double *offset;
} OffsetSearch;

static int on_frame(void *opaque, int side, AVFrame *frame)
{
    OffsetSearch *search = opaque;
    const FoveaPicture picture = avfilter_fovea_picture(frame);
    const double time =
        (double)frame->pts * av_q2d(av_buffersink_get_time_base(search->runner.sinks[side]));
    const int status = fovea_locator_add(search->locator, side, &picture, time, search->offset);

    if (status < 0)
        return EXIT_BAD_INPUT;
    return status == FOVEA_OK ? RUNNER_STOPPED : 0;
}

static int add_video(OffsetSearch *search, FoveaSide side, const VideoDecoder *original)
{
    VideoDecoder *decoder = &search->decoders[side];

    *decoder = (VideoDecoder){ original->path, original->role, original->options,
                               .threads = original->threads };
    if (decoder_open(decoder))
        return EXIT_BAD_INPUT;
    runner_add_chain(&search->runner, decoder,
                     "setpts=PTS-STARTPTS,scale=320:180:flags=area,format=yuv420p,");
    return 0;
}

int comparison_find_offset(const Comparison *c, int index, double *offset)
{
    OffsetSearch search = { { c->runner.threads, "Searching for the start", on_frame,
                              .opaque = &search },
                            .offset = offset };
    int status = EXIT_BAD_INPUT;

    *offset = 0;
    if (fovea_locator_open(&search.locator, cli_log, NULL) < 0 ||
        add_video(&search, FOVEA_DISTORTED, &c->decoders[index]) ||
        add_video(&search, FOVEA_REFERENCE, &c->decoders[c->count]) ||
        runner_configure(&search.runner))
        goto end;
    status = runner_run(&search.runner);
end:
    runner_free(&search.runner);
    decoder_close(&search.decoders[FOVEA_DISTORTED]);
    decoder_close(&search.decoders[FOVEA_REFERENCE]);
    fovea_locator_close(&search.locator);
    return status == RUNNER_STOPPED ? 0 : status;
}
