/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The outputs of the quality filter: each rendition's frames with their scores, and its maps. The
 * output lags a few frames behind the input, since several frames are scored at once.
 */
#include <string.h>

#include "libavfilter/video.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "../common/sei.h"
#include "quality.h"

#define KEY_PREFIX "lavfi.quality."

/* The maximum number of frames that may wait behind a pending score. */
#define MAX_WAITING 128

/* An entry of the output queue: a frame to send, a pair whose score is pending, or both. */
typedef struct Entry {
    AVFrame *frame;
    int64_t number;        /* of the pair's reference frame, or -1 if there is no pair */
    int64_t pts, duration; /* of the same frame */
} Entry;

#define NO_PAIR ((Entry){ .number = -1 })

int ff_quality_output_init(Rendition *r)
{
    const FoveaQualityInfo *info = rendition_info(r);

    r->output_queue = av_fifo_alloc2(info->queue_size, sizeof(Entry), AV_FIFO_FLAG_AUTO_GROW);
    r->keys = av_calloc(info->series_count + 1, sizeof(*r->keys));
    r->rolling_key = av_asprintf(KEY_PREFIX "%s_rolling_mean", info->series[info->lead_series]);
    if (!r->output_queue || !r->keys || !r->rolling_key)
        return AVERROR(ENOMEM);
    for (int i = 0; i < info->series_count; i++) {
        r->keys[i] = av_asprintf(KEY_PREFIX "%s", info->series[i]);
        if (!r->keys[i])
            return AVERROR(ENOMEM);
    }
    return 0;
}

/* ---- Queueing ---- */

/* Removes an earlier run's results, which an unscored frame would otherwise pass on as new. */
static void remove_stale_results(const QualityContext *s, const Rendition *r, AVFrame *frame)
{
    for (int i = 0; r->keys[i]; i++)
        av_dict_set(&frame->metadata, r->keys[i], NULL, 0);
    av_dict_set(&frame->metadata, r->rolling_key, NULL, 0);
    if (s->with_sei)
        ff_fovea_sei_remove(frame, KEY_PREFIX);
    if (s->with_regions)
        av_frame_remove_side_data(frame, AV_FRAME_DATA_REGIONS_OF_INTEREST);
}

/* Queues an entry with a new reference to the frame, which may be NULL. */
static int add_entry(const QualityContext *s, Rendition *r, Entry entry, const AVFrame *frame)
{
    const int is_pair = entry.number >= 0;

    if (!frame && !is_pair)
        return 0;
    if (frame) {
        entry.frame = av_frame_clone(frame);
        if (!entry.frame)
            return AVERROR(ENOMEM);
        if (!s->like_libvmaf)
            remove_stale_results(s, r, entry.frame);
    }
    const int ret = av_fifo_write(r->output_queue, &entry, 1);

    if (ret < 0) {
        av_frame_free(&entry.frame);
        return ret;
    }
    r->nb_pending += is_pair;
    r->nb_since_pair = is_pair ? 0 : r->nb_since_pair + 1;
    return 0;
}

/*
 * A reference that is deinterlaced for scoring is passed through interlaced. This queues its frames
 * up to `pts`. The last of them gets the entry's scores.
 */
static int add_interlaced(const QualityContext *s, Rendition *r, Entry entry, int64_t pts)
{
    AVFifo *interlaced = r->input->interlaced;
    AVFrame *last = NULL, *next;
    int ret;

    while (av_fifo_peek(interlaced, &next, 1, 0) >= 0 && next->pts <= pts) {
        ret = add_entry(s, r, NO_PAIR, last);
        av_frame_free(&last);
        if (ret < 0)
            return ret;
        av_fifo_read(interlaced, &last, 1);
    }
    ret = add_entry(s, r, entry, last);
    av_frame_free(&last);
    return ret;
}

int ff_quality_output_add(const QualityContext *s, Rendition *r, const FoveaPairingStep *step)
{
    const AVFrame *reference = step->reference;
    Entry entry = NO_PAIR;

    if (reference && step->distorted && !s->like_libvmaf) {
        entry = (Entry){ NULL, step->number, reference->pts, reference->duration };
        r->end_pts = av_sat_add64(entry.pts, entry.duration);
    }
    if (r->input->interlaced && reference)
        return add_interlaced(s, r, entry, reference->pts);
    if (s->pairing.passes_reference)
        return add_entry(s, r, entry, reference);
    if (s->pairing.is_pushed || step->is_held ||
        (s->ends_with_reference && !reference && r->input->stats->is_over[FOVEA_REFERENCE]))
        return add_entry(s, r, entry, NULL);
    return add_entry(s, r, entry, step->distorted);
}

/* ---- Sending ---- */

/* Returns an output's link, or NULL if it is closed. The links are gone by uninit. */
static AVFilterLink *live_output(const AVFilterContext *ctx, int index)
{
    const QualityContext *s = ctx->priv;

    if (s->is_closing || ff_outlink_get_status(ctx->outputs[index]))
        return NULL;
    return ctx->outputs[index];
}

/* Takes ownership of the frame, which may be NULL. */
static int send_frame(const AVFilterContext *ctx, const Rendition *r, AVFrame *frame)
{
    AVFilterLink *link = live_output(ctx, r->index);

    if (link && frame)
        return ff_filter_frame(link, frame);
    av_frame_free(&frame);
    return 0;
}

/* Sends the frames that come before the first pending score. */
static int send_ready_frames(const AVFilterContext *ctx, const Rendition *r)
{
    Entry entry;

    while (av_fifo_peek(r->output_queue, &entry, 1, 0) >= 0 && entry.number < 0) {
        av_fifo_drain2(r->output_queue, 1);
        const int ret = send_frame(ctx, r, entry.frame);

        if (ret < 0)
            return ret;
    }
    return 0;
}

/*
 * A score needs the next pair, for motion. Across a long gap, frames would pile up behind it, so
 * this sends them all. The entries of pending scores stay queued, without their frames.
 */
static int send_all_frames(const AVFilterContext *ctx, Rendition *r)
{
    for (size_t left = av_fifo_can_read(r->output_queue); left; left--) {
        Entry entry;

        av_fifo_read(r->output_queue, &entry, 1);
        r->nb_sent_early += entry.frame && entry.number >= 0;
        const int ret = send_frame(ctx, r, entry.frame);

        if (ret < 0)
            return ret;
        entry.frame = NULL;
        if (entry.number >= 0)
            av_fifo_write(r->output_queue, &entry, 1);
    }
    return 0;
}

/*
 * The map is black outside the scored area. Its link has the reference's size, which for hardware
 * frames includes what they crop.
 */
static int send_map(AVFilterLink *link, const FoveaMap *map, const Entry *entry,
                    const ScoringFormat *fmt, FoveaRect visible)
{
    const int same_size =
        visible.width == fmt->picture.width && visible.height == fmt->picture.height &&
        visible.x + visible.width <= link->w && visible.y + visible.height <= link->h;
    const FoveaRect area = same_size
                               ? (FoveaRect){ visible.x + fmt->area.x, visible.y + fmt->area.y,
                                              fmt->area.width, fmt->area.height }
                               : (FoveaRect){ 0, 0, link->w, link->h };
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

/* Attaches the scores to the entry's frame, if it has one, and sends the map. */
static int apply_scores(AVFilterContext *ctx, Rendition *r, const Entry *entry,
                        const FoveaQualityScores *scores, const double *values)
{
    const QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = rendition_info(r);
    const ScoringFormat *fmt = &r->engine->format;
    const FoveaMap *map = scores->maps ? &scores->maps[r->slot] : NULL;
    AVFilterLink *map_link = s->with_map ? live_output(ctx, s->nb_renditions + r->index) : NULL;
    AVFrame *frame = entry->frame;
    double mean = 0;
    int ret = ff_fovea_rolling_add(&r->rolling, scores->time, values[info->lead_series],
                                   s->rolling_seconds, &mean);

    if (ret < 0)
        return ret;
    if (frame) {
        FoveaRect area = avfilter_fovea_rescale_area(frame, fmt->area, fmt->picture);

        area.x += avfilter_fovea_visible_area(frame).x;
        area.y += avfilter_fovea_visible_area(frame).y;
        if ((ret = ff_fovea_set_metadata(frame, r->rolling_key, mean)) < 0 ||
            (ret = ff_fovea_attach_values(frame, r->keys, values, info->series_count,
                                          s->with_sei)) < 0)
            return ret;
        if (s->with_regions && (ret = ff_fovea_mark_regions(frame, map, area, &s->regions)) < 0)
            return ret;
    }
    return map_link ? send_map(map_link, map, entry, fmt, r->visible_reference) : 0;
}

int ff_quality_output_scores(AVFilterContext *ctx, Rendition *r, const FoveaQualityScores *scores,
                             const double *values)
{
    Entry entry;
    int ret = send_ready_frames(ctx, r);

    if (ret < 0)
        return ret;
    if (av_fifo_peek(r->output_queue, &entry, 1, 0) < 0 || entry.number != scores->frame)
        return 0;
    av_fifo_drain2(r->output_queue, 1);
    r->nb_pending--;
    if (values && (ret = apply_scores(ctx, r, &entry, scores, values)) < 0) {
        av_frame_free(&entry.frame);
        return ret;
    }
    return send_frame(ctx, r, entry.frame);
}

/* The last output stays open until the summary is printed, since a program may stop at its EOF. */
static void close_output(const AVFilterContext *ctx, int index, int64_t pts)
{
    const QualityContext *s = ctx->priv;
    AVFilterLink *link = live_output(ctx, index);
    int nb_live = 0;

    for (unsigned i = 0; i < ctx->nb_outputs; i++)
        nb_live += !!live_output(ctx, (int)i);
    if (link && (nb_live > 1 || s->base.has_ended))
        ff_outlink_set_status(link, AVERROR_EOF, pts);
}

int ff_quality_output_flush(AVFilterContext *ctx, Rendition *r)
{
    const QualityContext *s = ctx->priv;
    const int distorted_is_over = side_is_over(r, FOVEA_DISTORTED);
    const int reference_is_over = side_is_over(r, FOVEA_REFERENCE);
    int ret;

    if (r->input->interlaced && reference_is_over &&
        (ret = add_interlaced(s, r, NO_PAIR, INT64_MAX)) < 0)
        return ret;
    ret = r->nb_since_pair > MAX_WAITING ? send_all_frames(ctx, r) : send_ready_frames(ctx, r);
    if (ret < 0)
        return ret;
    if (r->nb_pending || s->pairing.is_pushed)
        return 0;
    if (s->with_map && (distorted_is_over || reference_is_over))
        close_output(ctx, s->nb_renditions + r->index, r->end_pts);
    if (s->pairing.passes_reference && reference_is_over)
        close_output(ctx, r->index, s->pairing.reference.end_pts);
    if (!s->pairing.passes_reference && distorted_is_over)
        close_output(ctx, r->index, r->input->input.end_pts);
    return 0;
}

void ff_quality_output_uninit(Rendition *r)
{
    for (Entry entry; r->output_queue && av_fifo_read(r->output_queue, &entry, 1) >= 0;)
        av_frame_free(&entry.frame);
    av_fifo_freep2(&r->output_queue);
    for (int i = 0; r->keys && r->keys[i]; i++)
        av_free(r->keys[i]);
    av_freep(&r->keys);
    av_freep(&r->rolling_key);
    ff_fovea_rolling_uninit(&r->rolling);
}
