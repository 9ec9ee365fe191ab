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

static int take_picture(void *opaque, int side, AVFrame *frame)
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

static int add_video(OffsetSearch *s, FoveaSide side, const VideoDecoder *model)
{
    VideoDecoder *r = &s->decoders[side];
    AVFilterContext *last = runner_add_filter(&s->feed, "null");

    *r = (VideoDecoder){ model->path, model->role, model->options, .threads = model->threads };
    if (decoder_open(r))
        return EXIT_BAD_INPUT;
    if (last && (s->feed.error = avfilter_init_str(last, NULL)) >= 0) {
        runner_add_input(&s->feed, r,
                         "setpts=PTS-STARTPTS,scale=320:180:flags=area,format=yuv420p,", last, 0);
        runner_add_output(&s->feed, last, 0);
    }
    return 0;
}

int comparison_find_offset(const Comparison *c, int index, double *offset)
{
    OffsetSearch s = { { c->feed.threads, "Searching for the start", take_picture, .opaque = &s },
                       .offset = offset };
    int status = fovea_locator_open(&s.locator, cli_log, NULL) < 0 ? EXIT_BAD_INPUT : 0;

    *offset = 0;
    status = status ? status : add_video(&s, FOVEA_DISTORTED, &c->decoders[index]);
    status = status ? status : add_video(&s, FOVEA_REFERENCE, &c->decoders[c->count]);
    status = status ? status : runner_configure(&s.feed);
    status = status ? status : runner_run(&s.feed);
    runner_free(&s.feed);
    decoder_close(&s.decoders[FOVEA_DISTORTED]);
    decoder_close(&s.decoders[FOVEA_REFERENCE]);
    fovea_locator_close(&s.locator);
    return status == RUNNER_STOPPED ? 0 : status;
}
