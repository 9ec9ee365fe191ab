/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What leaves the quality filter: each rendition's frames with their scores, and its maps. Frames
 * leave a few behind those that enter, since several are scored at once.
 */
#include <string.h>

#include "libavfilter/filters.h"
#include "libavfilter/video.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "../common/sei.h"
#include "quality.h"

#define KEY_PREFIX "lavfi.quality."

/* The most frames that may wait behind a score. */
#define MAX_WAITING 128

/* A frame that is to leave, a row that is being scored, or both. */
typedef struct Entry {
    AVFrame *frame;
    int64_t row;           /* its number, or -1 */
    int64_t pts, duration; /* of the row's reference frame */
} Entry;

int ff_quality_output_init(AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = rendition_info(&s->scoring, rendition);
    OutputQueue *o = &s->output_queues[rendition];

    o->waiting = av_fifo_alloc2(info->queue_size, sizeof(Entry), AV_FIFO_FLAG_AUTO_GROW);
    o->keys = av_calloc(info->series_count + 1, sizeof(*o->keys));
    o->rolling_key = av_asprintf(KEY_PREFIX "%s_rolling_mean", info->series[info->lead_series]);
    if (!o->waiting || !o->keys || !o->rolling_key)
        return AVERROR(ENOMEM);
    for (int i = 0; i < info->series_count; i++) {
        o->keys[i] = av_asprintf(KEY_PREFIX "%s", info->series[i]);
        if (!o->keys[i])
            return AVERROR(ENOMEM);
    }
    return 0;
}

/* Older results must not pass for those of a frame that is not scored now. */
static AVFrame *clean_copy(const QualityContext *s, const OutputQueue *o, const AVFrame *given)
{
    AVFrame *frame = av_frame_clone(given);

    if (!frame)
        return NULL;
    for (int i = 0; o->keys[i]; i++)
        av_dict_set(&frame->metadata, o->keys[i], NULL, 0);
    av_dict_set(&frame->metadata, o->rolling_key, NULL, 0);
    if (s->with_sei)
        ff_fovea_sei_remove(frame, KEY_PREFIX);
    if (s->with_regions)
        av_frame_remove_side_data(frame, AV_FRAME_DATA_REGIONS_OF_INTEREST);
    return frame;
}

/* Queues a row, a frame or both. The frame is copied. */
static int add_entry(const QualityContext *s, OutputQueue *o, Entry entry, const AVFrame *passed)
{
    if (!passed && entry.row < 0)
        return 0;
    if (passed &&
        !(entry.frame = s->like_libvmaf ? av_frame_clone(passed) : clean_copy(s, o, passed)))
        return AVERROR(ENOMEM);
    const int ret = av_fifo_write(o->waiting, &entry, 1);

    if (ret < 0)
        av_frame_free(&entry.frame);
    o->unscored_rows += entry.row >= 0;
    o->idle_run = entry.row >= 0 ? 0 : o->idle_run + 1;
    return ret;
}

/*
 * A reference that is deinterlaced passes on as it came. This queues its frames up to a time stamp,
 * the last of them with the entry's row.
 */
static int add_interlaced(const QualityContext *s, int rendition, Entry entry, int64_t pts)
{
    AVFifo *interlaced = s->pairing.inputs[rendition].interlaced;
    OutputQueue *o = &s->output_queues[rendition];
    AVFrame *last = NULL;
    int ret = 0;

    for (AVFrame *next; ret >= 0 && av_fifo_peek(interlaced, &next, 1, 0) >= 0 && next->pts <= pts;
         last = next) {
        av_fifo_drain2(interlaced, 1);
        ret = add_entry(s, o, (Entry){ .row = -1 }, last);
        av_frame_free(&last);
    }
    if (ret >= 0)
        ret = add_entry(s, o, entry, last);
    av_frame_free(&last);
    return ret;
}

int ff_quality_output_add(AVFilterContext *ctx, int rendition, const FoveaPairingStep *step)
{
    const QualityContext *s = ctx->priv;
    const DistortedInput *in = &s->pairing.inputs[rendition];
    const AVFrame *reference = step->reference;
    OutputQueue *o = &s->output_queues[rendition];
    Entry entry = { .row = -1 };

    if (reference && step->distorted && !s->like_libvmaf) {
        entry = (Entry){ NULL, step->number, reference->pts, reference->duration };
        o->end_pts = av_sat_add64(entry.pts, entry.duration);
    }
    if (in->interlaced && reference)
        return add_interlaced(s, rendition, entry, reference->pts);
    if (s->pairing.passes_reference)
        return add_entry(s, o, entry, reference);
    if (s->pairing.is_pushed || step->is_held ||
        (s->ends_with_reference && !reference && in->stats->is_over[FOVEA_REFERENCE]))
        return add_entry(s, o, entry, NULL);
    return add_entry(s, o, entry, step->distorted);
}

/* The links are gone by uninit. */
static AVFilterLink *open_output(const AVFilterContext *ctx, int index)
{
    const QualityContext *s = ctx->priv;

    if (s->is_closing || ff_outlink_get_status(ctx->outputs[index]))
        return NULL;
    return ctx->outputs[index];
}

/* Takes the frame, which may be NULL. */
static int send(const AVFilterContext *ctx, int index, AVFrame *frame)
{
    AVFilterLink *link = open_output(ctx, index);

    if (link && frame)
        return ff_filter_frame(link, frame);
    av_frame_free(&frame);
    return 0;
}

static int send_ready_frames(const AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    AVFifo *waiting = s->output_queues[rendition].waiting;
    int ret = 0;

    for (Entry entry; ret >= 0 && av_fifo_peek(waiting, &entry, 1, 0) >= 0 && entry.row < 0;) {
        av_fifo_drain2(waiting, 1);
        ret = send(ctx, rendition, entry.frame);
    }
    return ret;
}

static int label(const QualityContext *s, int rendition, AVFrame *frame, const double *values,
                 double rolling_mean)
{
    const OutputQueue *o = &s->output_queues[rendition];
    int ret = ff_fovea_set_metadata(frame, o->rolling_key, rolling_mean), count = 0;

    for (; o->keys[count] && ret >= 0; count++)
        ret = ff_fovea_set_metadata(frame, o->keys[count], values[count]);
    return ret >= 0 && s->with_sei ? ff_fovea_sei_attach(frame, o->keys, values, count) : ret;
}

/* Outside the area that is scored it is black. */
static int send_map(AVFilterLink *link, const FoveaMap *map, const Entry *entry,
                    const ScoringFormat *common)
{
    const int fits = link->w == common->picture.width && link->h == common->picture.height;
    const FoveaRect area = fits ? common->area : (FoveaRect){ 0, 0, link->w, link->h };
    AVFrame *frame = ff_get_video_buffer(link, link->w, link->h);

    if (!frame)
        return AVERROR(ENOMEM);
    frame->pts = entry->pts;
    frame->duration = entry->duration;
    if (area.width != link->w || area.height != link->h)
        memset(frame->data[0], 0, (size_t)frame->linesize[0] * link->h);
    fovea_map_draw(map, frame->data[0] + (ptrdiff_t)area.y * frame->linesize[0] + area.x,
                   frame->linesize[0], area.width, area.height);
    return ff_filter_frame(link, frame);
}

static int use_scores(AVFilterContext *ctx, int rendition, const Entry *entry,
                      const FoveaQualityScores *scores, const double *values)
{
    const QualityContext *s = ctx->priv;
    const FoveaMap *map =
        scores->maps ? &scores->maps[s->scoring.renditions[rendition].index] : NULL;
    AVFilterLink *map_link = s->with_map ? open_output(ctx, s->renditions + rendition) : NULL;
    const ScoringFormat *common =
        &s->groups[s->scoring.renditions[rendition].engine - s->scoring.engines].common;
    double mean = 0;
    int ret = ff_fovea_rolling_add(&s->output_queues[rendition].rolling, scores->time,
                                   values[rendition_info(&s->scoring, rendition)->lead_series],
                                   s->rolling_seconds, &mean);

    if (ret >= 0 && entry->frame)
        ret = label(s, rendition, entry->frame, values, mean);
    if (ret >= 0 && entry->frame && s->with_regions)
        ret = ff_fovea_mark_regions(entry->frame, map,
                                    ff_quality_area_in(entry->frame, common->area, common->picture),
                                    &s->regions);
    return ret >= 0 && map_link ? send_map(map_link, map, entry, common) : ret;
}

int ff_quality_output_deliver(AVFilterContext *ctx, int rendition, const FoveaQualityScores *scores,
                              const double *values)
{
    const QualityContext *s = ctx->priv;
    OutputQueue *o = &s->output_queues[rendition];
    Entry entry;
    int ret = send_ready_frames(ctx, rendition);

    if (ret < 0 || av_fifo_peek(o->waiting, &entry, 1, 0) < 0 || entry.row != scores->frame)
        return ret;
    av_fifo_drain2(o->waiting, 1);
    o->unscored_rows--;
    ret = values ? use_scores(ctx, rendition, &entry, scores, values) : 0;
    if (ret < 0)
        av_frame_free(&entry.frame);
    return ret < 0 ? ret : send(ctx, rendition, entry.frame);
}

/*
 * A score needs the next row, for motion. Across a long gap the frames would pile up behind it, so
 * they are sent on. The rows among them stay, for the log.
 */
static int send_all_frames(const AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    OutputQueue *o = &s->output_queues[rendition];
    int ret = 0;

    for (size_t left = av_fifo_can_read(o->waiting); left && ret >= 0; left--) {
        Entry entry;

        av_fifo_read(o->waiting, &entry, 1);
        o->sent_unscored += entry.frame && entry.row >= 0;
        ret = send(ctx, rendition, entry.frame);
        entry.frame = NULL;
        if (entry.row >= 0)
            av_fifo_write(o->waiting, &entry, 1);
    }
    return ret;
}

static void end_output(const AVFilterContext *ctx, int index, int64_t pts)
{
    AVFilterLink *link = open_output(ctx, index);

    if (link)
        ff_outlink_set_status(link, AVERROR_EOF, pts);
}

static int open_output_count(const AVFilterContext *ctx)
{
    int count = 0;

    for (unsigned i = 0; i < ctx->nb_outputs; i++)
        count += !!open_output(ctx, (int)i);
    return count;
}

/* The last output stays open until the summary is made: with its end a program may stop. */
int ff_quality_output_flush(AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    const OutputQueue *o = &s->output_queues[rendition];
    const DistortedInput *in = &s->pairing.inputs[rendition];
    const int own_is_over = input_is_over(s, rendition, FOVEA_DISTORTED);
    const int reference_is_over = input_is_over(s, rendition, FOVEA_REFERENCE);
    const int kept_open = !s->scoring.life.has_ended;
    int ret = in->interlaced && reference_is_over
                  ? add_interlaced(s, rendition, (Entry){ .row = -1 }, INT64_MAX)
                  : 0;

    if (ret >= 0)
        ret = o->idle_run > MAX_WAITING ? send_all_frames(ctx, rendition)
                                        : send_ready_frames(ctx, rendition);
    if (ret < 0 || o->unscored_rows || s->pairing.is_pushed)
        return ret;
    if (s->with_map && (own_is_over || reference_is_over) && open_output_count(ctx) > kept_open)
        end_output(ctx, s->renditions + rendition, o->end_pts);
    if ((s->pairing.passes_reference ? reference_is_over : own_is_over) &&
        open_output_count(ctx) > kept_open)
        end_output(ctx, rendition,
                   s->pairing.passes_reference ? s->pairing.reference.end_pts : in->input.end_pts);
    return 0;
}

void ff_quality_output_uninit(OutputQueue *o)
{
    for (Entry entry; o->waiting && av_fifo_read(o->waiting, &entry, 1) >= 0;)
        av_frame_free(&entry.frame);
    av_fifo_freep2(&o->waiting);
    for (int i = 0; o->keys && o->keys[i]; i++)
        av_free(o->keys[i]);
    av_freep(&o->keys);
    av_freep(&o->rolling_key);
    ff_fovea_rolling_uninit(&o->rolling);
    ff_quality_conformer_uninit(&o->conformer);
}
