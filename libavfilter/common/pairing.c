/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "libavfilter/buffersink.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"

#include "pairing.h"
#include "upstream_scale.h"

typedef struct QueuedFrame {
    AVFrame *frame;
    int is_disabled; /* the timeline option `enable` was off for this frame */
} QueuedFrame;

static InputLink *side_link(DistortedInput *in, FoveaSide side)
{
    return side == FOVEA_REFERENCE ? &in->owner->reference : &in->input;
}

static int pairing_error(const Pairing *p, int status)
{
    return status < 0 && p->error ? p->error : ff_fovea_error(status);
}

/* ---- Opening ---- */

static double ratio_or_zero(AVRational rate)
{
    return rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
}

static void release_frame(void *opaque, void *frame)
{
    av_frame_free((AVFrame **)&frame);
}

AVRational ff_fovea_reference_rate(const DistortedInput *in)
{
    return in->deinterlacer.graph ? av_buffersink_get_frame_rate(in->deinterlacer.sink)
                                  : ff_filter_link(in->owner->reference.link)->frame_rate;
}

static int open_pairing(DistortedInput *in)
{
    const Pairing *p = in->owner;
    const PairingHints *hints = &p->hints[in - p->inputs];
    const FoveaPairingParams params = {
        FOVEA_PAIRING_PARAMS_INIT,
        .sync = p->sync,
        .hold = p->hold == PAIRING_AUTO ? FOVEA_HOLD_AUTO
                                        : (p->hold ? FOVEA_HOLD_ALWAYS : FOVEA_HOLD_NEVER),
        .align =
            p->align == PAIRING_AUTO ? FOVEA_ALIGN_AUTO : (p->align ? p->align : FOVEA_ALIGN_OFF),
        .frame_rates = { in->input.link ? ratio_or_zero(ff_filter_link(in->input.link)->frame_rate)
                                        : 0,
                         ratio_or_zero(ff_fovea_reference_rate(in)) },
        .offset = hints->offset,
        .areas = { hints->areas[0], hints->areas[1] },
        .start_time = p->start_time,
        .end_time = p->end_time,
        .start_frame = p->start_frame,
        .end_frame = p->end_frame,
        .reads_all = { p->passes_distorted, p->passes_reference || !in->input.link },
        .repeats_last = p->repeats_last,
        .pairs_repeats = p->pairs_repeats,
        .opaque = in,
        .get_picture = ff_fovea_pairing_get_picture,
        .release = release_frame,
        .deinterlace = in->deinterlacer.graph ? NULL : ff_fovea_pairing_deinterlace,
        .device = p->mapper ? mapper_device(p->mapper) : NULL,
        .cpu = ff_fovea_cpu_level(),
        .log = ff_fovea_log_callback,
        .log_opaque = p->ctx,
    };

    fovea_pairing_close(&in->pairing);
    in->stats = NULL;
    const int status = fovea_pairing_open(&in->pairing, &params);

    if (status < 0)
        return ff_fovea_error(status);
    in->stats = fovea_pairing_stats(in->pairing);
    return 0;
}

static InputLink describe_link(AVFilterLink *link)
{
    return (InputLink){ link, link ? link->time_base : (AVRational){ 1, 1 }, .has_ended = !link };
}

int ff_fovea_pairing_init(Pairing *p, AVFilterContext *ctx)
{
    const int count = (int)ctx->nb_inputs - 1;

    p->ctx = ctx;
    p->reference = describe_link(ctx->inputs[p->reference_is_first ? 0 : count]);
    p->inputs = av_calloc(FFMAX(count, 1), sizeof(*p->inputs));
    if (!p->inputs)
        return AVERROR(ENOMEM);
    while (p->nb_inputs < FFMAX(count, 1)) {
        DistortedInput *in = &p->inputs[p->nb_inputs];

        in->owner = p;
        in->input = describe_link(count ? ctx->inputs[p->nb_inputs + p->reference_is_first] : NULL);
        p->nb_inputs++;
        for (int side = 0; side < 2; side++)
            if (!(in->queues[side] =
                      av_fifo_alloc2(1, sizeof(QueuedFrame), AV_FIFO_FLAG_AUTO_GROW)))
                return AVERROR(ENOMEM);
        const int ret = open_pairing(in);

        if (ret < 0)
            return ret;
    }
    return 0;
}

/* ---- From the links to the queues ---- */

/* Seconds since the input's first frame, or NaN if unknown. */
static double frame_time(const InputLink *input, const AVFrame *frame)
{
    if (frame->pts == AV_NOPTS_VALUE || input->first_pts == AV_NOPTS_VALUE)
        return NAN;
    return ((double)frame->pts - (double)input->first_pts) * av_q2d(input->time_base);
}

static int enqueue(DistortedInput *in, FoveaSide side, const AVFrame *frame)
{
    const double offset = in->owner->hints[in - in->owner->inputs].offset;
    const int is_skipped =
        offset != 0 && !in->stats->added[side] && !av_fifo_can_read(in->queues[side]) &&
        frame_time(side_link(in, side), frame) < (side == FOVEA_REFERENCE ? offset : -offset);

    in->skipped[side] += is_skipped;
    if (is_skipped || in->stats->was_cut_off[side])
        return 0;
    QueuedFrame queued = { av_frame_clone(frame), in->owner->ctx->is_disabled };

    if (!queued.frame)
        return AVERROR(ENOMEM);
    const int ret = av_fifo_write(in->queues[side], &queued, 1);

    if (ret < 0)
        av_frame_free(&queued.frame);
    return ret;
}

/* Queues a distorted frame for its own input, or a reference frame for every input. */
static int distribute(DistortedInput *in, FoveaSide side, const AVFrame *frame)
{
    const Pairing *p = in->owner;
    InputLink *input = side_link(in, side);

    if (!input->frames++)
        input->first_pts = frame->pts;
    if (side == FOVEA_DISTORTED)
        return enqueue(in, side, frame);
    for (int i = 0; i < p->nb_inputs; i++) {
        const int ret = enqueue(&p->inputs[i], side, frame);

        if (ret < 0)
            return ret;
    }
    return 0;
}

int ff_fovea_pairing_push(Pairing *p, const AVFrame *distorted, const AVFrame *reference)
{
    if (!distorted) {
        p->reference.has_ended = p->inputs->input.has_ended = 1;
        return 0;
    }
    const int ret = distribute(p->inputs, FOVEA_DISTORTED, distorted);

    if (ret < 0)
        return ret;
    return distribute(p->inputs, FOVEA_REFERENCE, reference);
}

/* Queues the link's next frame or records its end. Returns AVERROR(EAGAIN) if it has neither. */
static int read_link(DistortedInput *in, FoveaSide side)
{
    InputLink *input = side_link(in, side);
    AVFrame *frame = NULL;
    int ret = ff_inlink_consume_frame(input->link, &frame), status = 0;

    input->needs_frame = 0;
    if (ret < 0)
        return ret;
    if (ret > 0) {
        ret = distribute(in, side, frame);
        av_frame_free(&frame);
        return ret;
    }
    if (ff_inlink_acknowledge_status(input->link, &status, &input->end_pts)) {
        input->has_ended = 1;
        return status == AVERROR_EOF ? 0 : status;
    }
    input->needs_frame = 1;
    return AVERROR(EAGAIN);
}

/* Gets a side's next frame, which the caller owns, or returns AVERROR(EAGAIN) or AVERROR_EOF. */
static int read_queue(DistortedInput *in, FoveaSide side, QueuedFrame *next)
{
    AVFifo *queue = in->queues[side];

    while (av_fifo_can_read(queue) == in->nb_peeked[side]) {
        if (side_link(in, side)->has_ended)
            return AVERROR_EOF;
        if (in->owner->is_pushed)
            return AVERROR(EAGAIN);
        const int ret = read_link(in, side);

        if (ret < 0)
            return ret;
    }
    if (in->registration || in->fields.deinterlacer)
        return av_fifo_read(queue, next, 1);
    av_fifo_peek(queue, next, 1, in->nb_peeked[side]++);
    next->frame = av_frame_clone(next->frame);
    return next->frame ? 0 : AVERROR(ENOMEM);
}

void ff_fovea_pairing_request(Pairing *p)
{
    for (int i = 0; i <= p->nb_inputs; i++) {
        InputLink *input = i < p->nb_inputs ? &p->inputs[i].input : &p->reference;

        if (input->needs_frame && !input->has_ended)
            ff_inlink_request_frame(input->link);
        input->needs_frame = 0;
    }
}

/* ---- From the queues to the pairing ---- */

/* Takes ownership of the frame. NULL ends the video. */
static int send_to_deinterlacer(DistortedInput *in, AVFrame *frame)
{
    const Pairing *p = in->owner;
    const AVFrame *sw_frame = frame;

    if (!frame)
        return ff_fovea_deinterlacer_send(&in->deinterlacer, NULL);
    int ret = ff_fovea_mapper_download(p->mapper, input_index(in, FOVEA_REFERENCE), &sw_frame);

    if (ret < 0)
        goto end;
    ret = ff_fovea_deinterlacer_send(&in->deinterlacer, sw_frame);
    if (ret == AVERROR_INPUT_CHANGED)
        av_log(p->ctx, AV_LOG_ERROR,
               "The reference changes its size or format while it is being deinterlaced\n");
    if (ret < 0 || !in->interlaced)
        goto end;
    if ((ret = av_fifo_write(in->interlaced, &frame, 1)) >= 0)
        return 0;

end:
    av_frame_free(&frame);
    return ret;
}

/*
 * Gets the next deinterlaced reference frame. Its timestamps are rounded to the link's time base,
 * but the time and duration in `desc` are exact.
 */
static int read_deinterlaced(DistortedInput *in, AVFrame **frame, FoveaPairingFrame *desc)
{
    const InputLink *input = &in->owner->reference;
    const AVRational sink_time_base = av_buffersink_get_time_base(in->deinterlacer.sink);
    int ret = 0;

    while ((ret = ff_fovea_deinterlacer_receive(&in->deinterlacer, frame)) == AVERROR(EAGAIN)) {
        QueuedFrame next = { .frame = NULL };

        ret = read_queue(in, FOVEA_REFERENCE, &next);
        if (ret < 0 && ret != AVERROR_EOF)
            return ret;
        if ((ret = send_to_deinterlacer(in, next.frame)) < 0)
            return ret;
    }
    if (ret < 0)
        return ret;
    AVFrame *f = *frame;

    desc->time =
        f->pts == AV_NOPTS_VALUE ? NAN : (double)f->pts * av_q2d(sink_time_base) - desc->start;
    desc->duration = 1 / av_q2d(av_buffersink_get_frame_rate(in->deinterlacer.sink));
    f->pts = av_rescale_q_rnd(f->pts, sink_time_base, input->time_base,
                              AV_ROUND_NEAR_INF | AV_ROUND_PASS_MINMAX);
    f->duration = llrint(desc->duration / av_q2d(input->time_base));
    return 0;
}

/* Gets a side's next frame, described for fovea_pairing_add(). */
static int get_next_frame(DistortedInput *in, FoveaSide side, FoveaPairingFrame *desc)
{
    const InputLink *input = side_link(in, side);
    const int is_deinterlaced = side == FOVEA_REFERENCE && in->fields.deinterlacer;
    QueuedFrame next = { .frame = NULL };
    int ret = is_deinterlaced ? 0 : read_queue(in, side, &next);

    desc->start = input->first_pts == AV_NOPTS_VALUE
                      ? 0
                      : (double)input->first_pts * av_q2d(input->time_base);
    if (ret < 0 || (is_deinterlaced && (ret = read_deinterlaced(in, &next.frame, desc)) < 0))
        return ret;
    const AVFrame *frame = desc->frame = next.frame;

    if (!is_deinterlaced) {
        desc->time = frame_time(input, frame);
        desc->duration = (double)frame->duration * av_q2d(input->time_base);
    }
    desc->width = avfilter_fovea_visible_area(frame).width;
    desc->height = avfilter_fovea_visible_area(frame).height;
    desc->sample_aspect_ratio = ratio_or_zero(frame->sample_aspect_ratio);
    desc->size = FFMAX(
        av_image_get_buffer_size(ff_fovea_frame_format(frame), frame->width, frame->height, 1), 0);
    desc->tags = ff_fovea_frame_tags(frame, input->link);
    desc->is_interlaced = !!(frame->flags & AV_FRAME_FLAG_INTERLACED);
    desc->bottom_field_first =
        desc->is_interlaced && !(frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST);
    desc->is_unscored = next.is_disabled;
    desc->skipped = in->skipped[side];
    return 0;
}

/* Gives libfovea a side's next frame or its end. Returns AVERROR(EAGAIN) if there is neither. */
static int feed_side(DistortedInput *in, FoveaSide side)
{
    FoveaPairingFrame desc = { FOVEA_PAIRING_FRAME_INIT };
    const int ret = get_next_frame(in, side, &desc);

    if (ret == AVERROR_EOF) {
        fovea_pairing_end(in->pairing, side);
        return 0;
    }
    if (ret < 0)
        return ret;
    const int is_first = !in->stats->added[side];
    const int status = fovea_pairing_add(in->pairing, side, &desc);

    if (status < 0)
        return pairing_error(in->owner, status);
    if (is_first && !(in->first[side] = av_frame_clone(desc.frame)))
        return AVERROR(ENOMEM);
    return 0;
}

/* Feeds each side that libfovea asks for. Returns AVERROR(EAGAIN) if none could be fed. */
static int feed_pairing(DistortedInput *in)
{
    int has_fed = 0;

    for (int side = FOVEA_REFERENCE; side >= FOVEA_DISTORTED; side--) {
        if (!fovea_pairing_wants(in->pairing, side))
            continue;
        const int ret = feed_side(in, side);

        if (ret < 0 && ret != AVERROR(EAGAIN))
            return ret;
        has_fed |= ret >= 0;
    }
    return has_fed ? 0 : AVERROR(EAGAIN);
}

/* ---- Registering ---- */

static void drop_queued(DistortedInput *in, FoveaSide side, size_t count)
{
    for (QueuedFrame queued; count-- && av_fifo_read(in->queues[side], &queued, 1) >= 0;)
        av_frame_free(&queued.frame);
    in->nb_peeked[side] = 0;
}

/* Restarts the pairing on the queued frames, with the reference deinterlaced. */
static int start_deinterlacing(DistortedInput *in, FoveaFields fields)
{
    Pairing *p = in->owner;
    const AVFrame *first = in->first[FOVEA_REFERENCE];
    int ret = ff_fovea_mapper_download(p->mapper, input_index(in, FOVEA_REFERENCE), &first);

    if (ret < 0)
        return ret;
    ret = ff_fovea_deinterlacer_open(&in->deinterlacer, &fields, first, p->reference.link,
                                     ff_fovea_threads(p->ctx));
    if (ret == AVERROR_FILTER_NOT_FOUND)
        av_log(
            p->ctx, AV_LOG_ERROR, "The reference needs the filter %s%s, which this FFmpeg lacks\n",
            fovea_deinterlacer_name(fields.deinterlacer), fields.decimates ? " and decimate" : "");
    if (ret < 0)
        return ret;
    if (p->passes_reference &&
        !(in->interlaced = av_fifo_alloc2(1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW)))
        return AVERROR(ENOMEM);
    in->fields = fields;
    for (int side = 0; side < 2; side++) {
        av_frame_free(&in->first[side]);
        in->nb_peeked[side] = 0;
    }
    return open_pairing(in);
}

static int register_input(DistortedInput *in)
{
    while (!in->registration) {
        const FoveaRegistration *registration = NULL;
        const int status = fovea_pairing_register(in->pairing, &registration);
        int ret;

        if (status == FOVEA_AGAIN) {
            if ((ret = feed_pairing(in)) < 0)
                return ret;
        } else if (status < 0) {
            return pairing_error(in->owner, status);
        } else if (registration->fields.deinterlacer) {
            if ((ret = start_deinterlacing(in, registration->fields)) < 0)
                return ret;
        } else {
            in->registration = registration;
            for (int side = 0; side < 2; side++)
                drop_queued(in, side, in->nb_peeked[side]);
        }
    }
    return 0;
}

int ff_fovea_pairing_register(Pairing *p)
{
    int result = 0;

    for (int i = 0; i < p->nb_inputs; i++) {
        const int ret = register_input(&p->inputs[i]);

        if (ret < 0 && ret != AVERROR(EAGAIN))
            return ret;
        result = FFMIN(result, ret);
    }
    return result;
}

void ff_fovea_pairing_free_first_frames(Pairing *p)
{
    for (int i = 0; i < p->nb_inputs; i++)
        for (int side = 0; side < 2; side++)
            av_frame_free(&p->inputs[i].first[side]);
}

/* ---- Steps ---- */

static void close_link(InputLink *input)
{
    if (!input->has_ended)
        ff_inlink_set_status(input->link, AVERROR_EOF);
    input->has_ended = 1;
}

/* Closes the inputs that no pairing needs any more, since they may be endless. */
static void close_unneeded_links(Pairing *p, DistortedInput *in)
{
    int reads_reference = 0;

    for (int side = 0; side < 2; side++)
        if (in->stats->was_cut_off[side])
            drop_queued(in, side, SIZE_MAX);
    if (in->stats->was_cut_off[FOVEA_DISTORTED])
        close_link(&in->input);
    for (int i = 0; i < p->nb_inputs; i++)
        reads_reference |= !p->inputs[i].stats->was_cut_off[FOVEA_REFERENCE];
    if (!reads_reference)
        close_link(&p->reference);
}

static void log_late_crop(const Pairing *p, int index)
{
    const FoveaRect *areas = p->inputs[index].stats->late_areas;
    const FoveaRect dist = areas[FOVEA_DISTORTED], ref = areas[FOVEA_REFERENCE];

    ff_fovea_log_diagnostic(p->mapper->diag, AV_LOG_ERROR,
                            FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_CROP_FOUND_LATE, index,
                                             FOVEA_WHOLE_VIDEO, dist.width, dist.height, dist.x,
                                             dist.y, ref.width, ref.height, ref.x, ref.y));
}

int ff_fovea_pairing_next(Pairing *p, int index, const FoveaPairingStep **step)
{
    DistortedInput *in = &p->inputs[index];
    int status, ret;

    if ((ret = register_input(in)) < 0)
        return ret;
    while ((status = fovea_pairing_next(in->pairing, step)) == FOVEA_AGAIN)
        if ((ret = feed_pairing(in)) < 0)
            return ret;
    if (status == FOVEA_END)
        return AVERROR_EOF;
    if (status == FOVEA_ERROR_UNSUPPORTED && in->stats->late_areas->width)
        log_late_crop(p, index);
    if (status < 0)
        return pairing_error(p, status);
    close_unneeded_links(p, in);
    return 0;
}

int ff_fovea_pairing_diagnose(const Pairing *p, int index, int is_final, Diagnostics *diag)
{
    const FoveaPairingReport report = { ff_fovea_diagnostic_list(diag),
                                        index,
                                        { diag->roles[0], diag->roles[1] },
                                        diag->action,
                                        is_final };

    return ff_fovea_error(fovea_pairing_diagnose(p->inputs[index].pairing, &report));
}

void ff_fovea_pairing_uninit(Pairing *p)
{
    ff_fovea_pairing_free_first_frames(p);
    for (DistortedInput *in = p->inputs; in && in < p->inputs + p->nb_inputs; in++) {
        fovea_pairing_close(&in->pairing);
        ff_fovea_deinterlacer_close(&in->deinterlacer);
        for (AVFrame *frame; in->interlaced && av_fifo_read(in->interlaced, &frame, 1) >= 0;)
            av_frame_free(&frame);
        av_fifo_freep2(&in->interlaced);
        for (int side = 0; side < 2; side++) {
            if (in->queues[side])
                drop_queued(in, side, SIZE_MAX);
            av_fifo_freep2(&in->queues[side]);
            avfilter_fovea_converter_uninit(&in->converters[side]);
        }
    }
    av_freep(&p->inputs);
    p->nb_inputs = 0;
}
