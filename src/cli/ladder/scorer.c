/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/scorer.h"

#include <errno.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavfilter/fovea/api/programs.h>
#include <libavutil/opt.h>

#include "cli/common/errors.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/filter_chain.h"

static int fail(int error)
{
    return cli_fail("%s", ffmpeg_error_text(error).text);
}

/* The pictures are known to belong together, so nothing is searched for or checked. */
static int add_filter(Scorer *s, const Ladder *ladder, int subsample)
{
    const Text options =
        text_format("renditions=%d:subsample=%d:sync=index:align=0:checks=0", s->count, subsample);
    int ret = 0;

    s->filter = avfilter_graph_alloc_filter(s->graph, avfilter_get_by_name("quality"), "quality");
    if (!s->filter)
        return AVERROR(ENOMEM);
    if ((ret = av_opt_set(s->filter, "metrics", ladder->metrics, AV_OPT_SEARCH_CHILDREN)) < 0 ||
        (ladder->model &&
         (ret = av_opt_set(s->filter, "model", ladder->model, AV_OPT_SEARCH_CHILDREN)) < 0))
        return ret;
    return avfilter_init_str(s->filter, options.text);
}

int scorer_open(Scorer *s, const Ladder *ladder, int subsample, const AVFrame *const *firsts,
                int count)
{
    avfilter_fovea_attach();
    s->count = count;
    if (!(s->graph = avfilter_graph_alloc()) || !(s->frame = av_frame_alloc()))
        return cli_fail("out of memory");
    s->graph->nb_threads = ladder->threads;
    int ret = add_filter(s, ladder, subsample);

    for (int i = 0; i <= count && ret >= 0; i++)
        if ((ret = filter_add_source(&s->inputs[i], s->graph, firsts[i], ladder->title.rate)) >= 0)
            ret = avfilter_link(s->inputs[i], 0, s->filter, i);
    for (int i = 0; i < count && ret >= 0; i++)
        if ((ret = avfilter_graph_create_filter(&s->outputs[i], avfilter_get_by_name("buffersink"),
                                                "out", NULL, NULL, s->graph)) >= 0)
            ret = avfilter_link(s->filter, i, s->outputs[i], 0);
    if (ret >= 0)
        ret = avfilter_graph_config(s->graph, NULL);
    return ret < 0 ? fail(ret) : 0;
}

int scorer_add(Scorer *s, int input, const AVFrame *picture)
{
    int ret = picture ? av_frame_ref(s->frame, picture) : 0;

    s->frame->pts = s->frames[input]++;
    s->frame->duration = 1;
    if (ret >= 0)
        ret = av_buffersrc_add_frame_flags(s->inputs[input], picture ? s->frame : NULL,
                                           AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);
    av_frame_unref(s->frame);
    return ret < 0 && ret != AVERROR_EOF ? fail(ret) : 0;
}

int scorer_run(Scorer *s)
{
    for (int i = 0; i < s->count; i++) {
        int ret = 0;

        while ((ret = av_buffersink_get_frame(s->outputs[i], s->frame)) >= 0)
            av_frame_unref(s->frame);
        if (ret != AVERROR(EAGAIN) && ret != AVERROR_EOF)
            return fail(ret);
    }
    return 0;
}

int scorer_result(const Scorer *s, int input, EncodeResult *result)
{
    const FoveaDiagnostics *found = avfilter_fovea_result_diagnostics(s->filter);

    result->result = avfilter_fovea_rendition_result(s->filter, input);
    if (!result->result.quality)
        return fail(AVERROR_EOF);
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(found, d));)
        if ((d->rendition == input || d->rendition == FOVEA_ALL_RENDITIONS) &&
            d->code != FOVEA_DIAGNOSTIC_DECODING_ERRORS && encode_diagnose(result, d, 0))
            return EXIT_BAD_INPUT;
    return 0;
}

void scorer_close(Scorer *s)
{
    avfilter_graph_free(&s->graph);
    av_frame_free(&s->frame);
}
