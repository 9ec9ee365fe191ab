/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/offset_search.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/fovea/api/frames.h>

#include "cli/common/errors.h"
#include "cli/compare/comparison.h"
#include "cli/media/decoder.h"
#include "cli/media/graph_runner.h"

typedef struct OffsetSearch {
    GraphRunner feed;
    VideoDecoder decoders[2]; /* by FoveaSide */
    FoveaLocator *locator;
    double *offset;
} OffsetSearch;

static int on_frame(void *opaque, int side, AVFrame *frame)
{
    OffsetSearch *s = opaque;
    const FoveaPicture picture = avfilter_fovea_picture(frame);
    const double time =
        (double)frame->pts * av_q2d(av_buffersink_get_time_base(s->feed.sinks[side]));
    const int status = fovea_locator_add(s->locator, side, &picture, time, s->offset);

    if (status < 0)
        return EXIT_BAD_INPUT;
    return status == FOVEA_OK ? RUNNER_STOPPED : 0;
}

static int add_video(OffsetSearch *s, FoveaSide side, const VideoDecoder *original)
{
    VideoDecoder *r = &s->decoders[side];

    *r = (VideoDecoder){ original->path, original->role, original->options,
                         .threads = original->threads };
    if (decoder_open(r))
        return EXIT_BAD_INPUT;
    runner_add_chain(&s->feed, r, "setpts=PTS-STARTPTS,scale=320:180:flags=area,format=yuv420p,");
    return 0;
}

int comparison_find_offset(const Comparison *c, int index, double *offset)
{
    OffsetSearch s = { { c->feed.threads, "Searching for the start", on_frame, .opaque = &s },
                       .offset = offset };
    int status = EXIT_BAD_INPUT;

    *offset = 0;
    if (fovea_locator_open(&s.locator, cli_log, NULL) < 0 ||
        add_video(&s, FOVEA_DISTORTED, &c->decoders[index]) ||
        add_video(&s, FOVEA_REFERENCE, &c->decoders[c->count]) || runner_configure(&s.feed))
        goto end;
    status = runner_run(&s.feed);
end:
    runner_free(&s.feed);
    decoder_close(&s.decoders[FOVEA_DISTORTED]);
    decoder_close(&s.decoders[FOVEA_REFERENCE]);
    fovea_locator_close(&s.locator);
    return status == RUNNER_STOPPED ? 0 : status;
}
