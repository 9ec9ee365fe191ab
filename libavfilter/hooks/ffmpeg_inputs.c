/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "../api/programs.h"
#include "ffmpeg_inputs.h"

#define COMPARING_FILTERS "quality,libvmaf,libvmaf_cuda,stereodepth,densematch"

static int contains(const AVFilterContext **list, unsigned count, const AVFilterContext *filter)
{
    for (unsigned i = 0; i < count; i++)
        if (list[i] == filter)
            return 1;
    return 0;
}

/* A breadth-first search, since a graph can have cycles. Returns 0, 1 or an AVERROR. */
static int leads_to_comparison(const AVFilterContext *start)
{
    const AVFilterContext **queue = av_calloc(start->graph->nb_filters, sizeof(AVFilterContext *));
    unsigned count = 0;
    int is_found = 0;

    if (!queue)
        return AVERROR(ENOMEM);
    queue[count++] = start;
    for (unsigned i = 0; i < count && !is_found; i++) {
        is_found = av_match_name(queue[i]->filter->name, COMPARING_FILTERS);
        for (unsigned j = 0; j < queue[i]->nb_outputs; j++) {
            const AVFilterLink *link = queue[i]->outputs[j];

            if (link && !contains(queue, count, link->dst))
                queue[count++] = link->dst;
        }
    }
    av_free(queue);
    return is_found;
}

int fovea_mark_input(InputFilter *input, const AVFilterInOut *pad)
{
    if (pad->name ||
        avfilter_pad_get_type(pad->filter_ctx->input_pads, pad->pad_idx) != AVMEDIA_TYPE_VIDEO)
        return 0;
    const int ret = leads_to_comparison(pad->filter_ctx);

    input->fovea_wants_main_video = ret > 0;
    return FFMIN(ret, 0);
}

/* Returns the file's main video, or NULL if that is in use or the file has only cover art. */
static InputStream *unused_main_video(const InputFile *file)
{
    InputStream *best = NULL;
    int64_t best_rank = 0;

    for (int i = 0; i < file->nb_streams; i++) {
        InputStream *stream = file->streams[i];
        const int64_t rank = avfilter_fovea_video_rank(stream->st);

        if (rank > best_rank && stream->user_set_discard != AVDISCARD_ALL &&
            !(stream->st->disposition & AV_DISPOSITION_ATTACHED_PIC)) {
            best = stream;
            best_rank = rank;
        }
    }
    /* ffmpeg discards a stream until something uses it. */
    return best && best->st->discard == AVDISCARD_ALL ? best : NULL;
}

InputStream *fovea_find_main_video(FilterGraph *graph, const InputFilter *input)
{
    InputStream *first = NULL;
    int wanted = 1, available = 0;

    if (!input->fovea_wants_main_video)
        return NULL;
    /* Inputs are bound in order, so those after this one still need a file. */
    for (int i = graph->nb_inputs - 1; graph->inputs[i] != input; i--)
        wanted += graph->inputs[i]->fovea_wants_main_video;
    for (int i = nb_input_files - 1; i >= 0; i--) {
        InputStream *stream = unused_main_video(input_files[i]);

        if (stream) {
            first = stream;
            available++;
        }
    }
    if (available >= wanted)
        return first;
    for (int i = 0; i < graph->nb_inputs; i++)
        graph->inputs[i]->fovea_wants_main_video = 0;
    return NULL;
}
