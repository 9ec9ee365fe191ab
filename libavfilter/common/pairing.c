/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "libavfilter/buffersink.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"

#include "pairing.h"
#include "upstream_scale.h"

typedef struct QueuedInput {
    AVFrame *frame;
    int is_disabled; /* by the option `enable` */
} QueuedInput;

static InputLink *link_of(DistortedInput *in, FoveaSide side)
{
    return side == FOVEA_REFERENCE ? &in->owner->reference : &in->input;
}

static int error_of(const Pairing *p, int status)
{
    return status < 0 && p->error ? p->error : ff_fovea_error(status);
}

/* ---- Opening ---- */

static double rate_of(AVRational rate)
{
    return rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
}

static void release(void *opaque, void *frame)
{
    av_frame_free((AVFrame **)&frame);
}

static int open_pairing(DistortedInput *in)
{
    const Pairing *p = in->owner;
    const PairingHints *hints = &p->hints[in - p->inputs];
    const AVRational reference_rate = in->deinterlacer.graph
                                          ? av_buffersink_get_frame_rate(in->deinterlacer.sink)
                                          : ff_filter_link(p->reference.link)->frame_rate;
    const FoveaPairingParams params = {
        FOVEA_PAIRING_PARAMS_INIT,
        .sync = p->sync,
        .hold = p->hold == PAIRING_AUTO ? FOVEA_HOLD_AUTO
                                        : (p->hold ? FOVEA_HOLD_ALWAYS : FOVEA_HOLD_NEVER),
        .align =
            p->align == PAIRING_AUTO ? FOVEA_ALIGN_AUTO : (p->align ? p->align : FOVEA_ALIGN_OFF),
        .frame_rates = { in->input.link ? rate_of(ff_filter_link(in->input.link)->frame_rate) : 0,
                         rate_of(reference_rate) },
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
        .release = release,
        .deinterlace = in->deinterlacer.graph ? NULL : ff_fovea_pairing_deinterlace,
        .device = p->mapper ? mapper_device(p->mapper) : NULL,
        .cpu = ff_fovea_cpu_level(),
        .log = ff_fovea_log_callback,
        .log_opaque = p->ctx,
    };

    fovea_pairing_close(&in->pairing);
    in->stats = NULL;
    const int ret = ff_fovea_error(fovea_pairing_open(&in->pairing, &params));

    if (ret >= 0)
        in->stats = fovea_pairing_stats(in->pairing);
    return ret;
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
                      av_fifo_alloc2(1, sizeof(QueuedInput), AV_FIFO_FLAG_AUTO_GROW)))
                return AVERROR(ENOMEM);
        const int ret = open_pairing(in);

        if (ret < 0)
            return ret;
    }
    return 0;
}

/* ---- From the links to the queues ---- */

static double seconds_of(const InputLink *input, const AVFrame *frame)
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
        seconds_of(link_of(in, side), frame) < (side == FOVEA_REFERENCE ? offset : -offset);

    in->skipped[side] += is_skipped;
    if (is_skipped || in->stats->was_cut_off[side])
        return 0;
    QueuedInput queued = { av_frame_clone(frame), in->owner->ctx->is_disabled };
    const int ret = queued.frame ? av_fifo_write(in->queues[side], &queued, 1) : AVERROR(ENOMEM);

    if (ret < 0)
        av_frame_free(&queued.frame);
    return ret;
}

/* A frame of the reference goes to every input. */
static int distribute(DistortedInput *in, FoveaSide side, const AVFrame *frame)
{
    const Pairing *p = in->owner;
    InputLink *input = link_of(in, side);
    int ret = 0;

    if (!input->frames++)
        input->first_pts = frame->pts;
    for (int i = 0; i < p->nb_inputs && ret >= 0; i++)
        if (side == FOVEA_REFERENCE || in == &p->inputs[i])
            ret = enqueue(&p->inputs[i], side, frame);
    return ret;
}

int ff_fovea_pairing_push(Pairing *p, const AVFrame *distorted, const AVFrame *reference)
{
    if (!distorted) {
        p->reference.has_ended = p->inputs->input.has_ended = 1;
        return 0;
    }
    const int ret = distribute(p->inputs, FOVEA_DISTORTED, distorted);

    return ret < 0 ? ret : distribute(p->inputs, FOVEA_REFERENCE, reference);
}

/* Gives the side's next frame, which the caller then owns; AVERROR(EAGAIN); or AVERROR_EOF. */
static int read_queue(DistortedInput *in, FoveaSide side, QueuedInput *next)
{
    InputLink *input = link_of(in, side);
    AVFifo *queue = in->queues[side];

    while (av_fifo_can_read(queue) == in->read[side]) {
        AVFrame *frame = NULL;
        int status = 0, ret = 0;

        if (input->has_ended || in->owner->is_pushed)
            return input->has_ended ? AVERROR_EOF : AVERROR(EAGAIN);
        if ((ret = ff_inlink_consume_frame(input->link, &frame)) > 0)
            ret = distribute(in, side, frame);
        else if (!ret && ff_inlink_acknowledge_status(input->link, &status, &input->end_pts))
            ret = status == AVERROR_EOF ? 0 : status;
        else if (!ret)
            ret = AVERROR(EAGAIN);
        av_frame_free(&frame);
        input->has_ended = status != 0;
        input->is_wanted = ret == AVERROR(EAGAIN);
        if (ret < 0)
            return ret;
    }
    if (in->registration || in->fields.deinterlacer)
        return av_fifo_read(queue, next, 1);
    av_fifo_peek(queue, next, 1, in->read[side]++);
    return (next->frame = av_frame_clone(next->frame)) ? 0 : AVERROR(ENOMEM);
}

void ff_fovea_pairing_request(Pairing *p)
{
    for (int i = 0; i <= p->nb_inputs; i++) {
        InputLink *input = i < p->nb_inputs ? &p->inputs[i].input : &p->reference;

        if (input->is_wanted && !input->has_ended)
            ff_inlink_request_frame(input->link);
        input->is_wanted = 0;
    }
}

/* ---- From the queues to the pairing ---- */

/* Takes the frame, or NULL for the end. */
static int send_to_deinterlacer(DistortedInput *in, AVFrame *frame)
{
    Pairing *p = in->owner;
    const AVFrame *readable = frame;
    int ret = frame
                  ? ff_fovea_mapper_download(p->mapper, input_index(in, FOVEA_REFERENCE), &readable)
                  : 0;

    if (ret >= 0 &&
        (ret = ff_fovea_deinterlacer_send(&in->deinterlacer, readable)) == AVERROR_INPUT_CHANGED)
        av_log(p->ctx, AV_LOG_ERROR,
               "The reference is being deinterlaced, and changes its size or format\n");
    if (ret >= 0 && frame && in->interlaced &&
        (ret = av_fifo_write(in->interlaced, &frame, 1)) >= 0)
        return 0;
    av_frame_free(&frame);
    return ret;
}

/* Its time stamps are then in the link's time base, but `seconds` and `duration` are exact. */
static int read_deinterlaced(DistortedInput *in, AVFrame **frame, FoveaPairingFrame *described)
{
    const InputLink *input = &in->owner->reference;
    const AVRational unit = av_buffersink_get_time_base(in->deinterlacer.sink);
    int ret = 0;

    while ((ret = ff_fovea_deinterlacer_receive(&in->deinterlacer, frame)) == AVERROR(EAGAIN)) {
        QueuedInput next = { .frame = NULL };

        if (((ret = read_queue(in, FOVEA_REFERENCE, &next)) < 0 && ret != AVERROR_EOF) ||
            (ret = send_to_deinterlacer(in, next.frame)) < 0)
            return ret;
    }
    if (ret < 0)
        return ret;
    AVFrame *f = *frame;

    described->time =
        f->pts == AV_NOPTS_VALUE ? NAN : (double)f->pts * av_q2d(unit) - described->start;
    described->duration = 1 / av_q2d(av_buffersink_get_frame_rate(in->deinterlacer.sink));
    f->pts =
        av_rescale_q_rnd(f->pts, unit, input->time_base, AV_ROUND_NEAR_INF | AV_ROUND_PASS_MINMAX);
    f->duration = llrint(described->duration / av_q2d(input->time_base));
    return 0;
}

static int describe_next(DistortedInput *in, FoveaSide side, FoveaPairingFrame *described)
{
    const InputLink *input = link_of(in, side);
    const int is_deinterlaced = side == FOVEA_REFERENCE && in->fields.deinterlacer;
    QueuedInput next = { .frame = NULL };
    int ret = is_deinterlaced ? 0 : read_queue(in, side, &next);

    described->start = input->first_pts == AV_NOPTS_VALUE
                           ? 0
                           : (double)input->first_pts * av_q2d(input->time_base);
    if (ret < 0 || (is_deinterlaced && (ret = read_deinterlaced(in, &next.frame, described)) < 0))
        return ret;
    const AVFrame *frame = described->frame = next.frame;

    if (!is_deinterlaced) {
        described->time = seconds_of(input, frame);
        described->duration = (double)frame->duration * av_q2d(input->time_base);
    }
    described->width = frame->width;
    described->height = frame->height;
    described->sample_aspect_ratio = rate_of(frame->sample_aspect_ratio);
    described->size = FFMAX(
        av_image_get_buffer_size(ff_fovea_frame_format(frame), frame->width, frame->height, 1), 0);
    described->tags = ff_fovea_frame_tags(frame, input->link);
    described->is_interlaced = !!(frame->flags & AV_FRAME_FLAG_INTERLACED);
    described->bottom_field_first =
        described->is_interlaced && !(frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST);
    described->is_unscored = next.is_disabled;
    described->skipped = in->skipped[side];
    return 0;
}

/* Adds a frame of each side that is wanted. Returns AVERROR(EAGAIN) if it could add nothing. */
static int supply(DistortedInput *in)
{
    int result = AVERROR(EAGAIN);

    for (int side = FOVEA_REFERENCE; side >= FOVEA_DISTORTED; side--) {
        FoveaPairingFrame described = { FOVEA_PAIRING_FRAME_INIT };
        int ret = fovea_pairing_wants(in->pairing, side) ? describe_next(in, side, &described)
                                                         : AVERROR(EAGAIN);

        if (ret == AVERROR(EAGAIN))
            continue;
        result = 0;
        if (ret == AVERROR_EOF) {
            fovea_pairing_end(in->pairing, side);
            continue;
        }
        if (ret < 0)
            return ret;
        const int is_first = !in->stats->added[side];

        if ((ret = error_of(in->owner, fovea_pairing_add(in->pairing, side, &described))) < 0)
            return ret;
        if (is_first && !(in->first[side] = av_frame_clone(described.frame)))
            return AVERROR(ENOMEM);
    }
    return result;
}

/* ---- Registering ---- */

static void drop_queued(DistortedInput *in, FoveaSide side, size_t count)
{
    for (QueuedInput queued; count-- && av_fifo_read(in->queues[side], &queued, 1) >= 0;)
        av_frame_free(&queued.frame);
    in->read[side] = 0;
}

/* Begins again with the same frames, those of the reference deinterlaced. */
static int start_deinterlacing(DistortedInput *in, FoveaFields fields)
{
    Pairing *p = in->owner;
    const AVFrame *first = in->first[FOVEA_REFERENCE];
    int ret = ff_fovea_mapper_download(p->mapper, input_index(in, FOVEA_REFERENCE), &first);

    if (ret >= 0 &&
        (ret = ff_fovea_deinterlacer_open(&in->deinterlacer, &fields, first, p->reference.link,
                                          ff_fovea_threads(p->ctx))) == AVERROR_FILTER_NOT_FOUND)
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
        in->read[side] = 0;
    }
    return open_pairing(in);
}

static int register_input(DistortedInput *in)
{
    while (!in->registration) {
        const FoveaRegistration *found = NULL;
        const int status = fovea_pairing_register(in->pairing, &found);
        int ret = status == FOVEA_AGAIN ? supply(in) : error_of(in->owner, status);

        if (ret >= 0 && found && found->fields.deinterlacer) {
            ret = start_deinterlacing(in, found->fields);
        } else if (found) {
            in->registration = found;
            drop_queued(in, FOVEA_DISTORTED, in->read[FOVEA_DISTORTED]);
            drop_queued(in, FOVEA_REFERENCE, in->read[FOVEA_REFERENCE]);
        }
        if (ret < 0)
            return ret;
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
    for (int i = 0; i < 2 * p->nb_inputs; i++)
        av_frame_free(&p->inputs[i / 2].first[i % 2]);
}

/* ---- Steps ---- */

static void close_link(InputLink *input)
{
    if (!input->has_ended)
        ff_inlink_set_status(input->link, AVERROR_EOF);
    input->has_ended = 1;
}

/* Stops reading an endless video that no pairing needs any more. */
static void close_unread_links(Pairing *p, DistortedInput *in)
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

int ff_fovea_pairing_next(Pairing *p, int index, const FoveaPairingStep **step)
{
    DistortedInput *in = &p->inputs[index];
    int status = FOVEA_OK, ret = register_input(in);

    while (ret >= 0 && (status = fovea_pairing_next(in->pairing, step)) == FOVEA_AGAIN)
        ret = supply(in);
    if (status == FOVEA_ERROR_UNSUPPORTED && in->stats->late_areas->width) {
        const FoveaRect own = in->stats->late_areas[FOVEA_DISTORTED],
                        other = in->stats->late_areas[FOVEA_REFERENCE];

        ff_fovea_log_diagnostic(p->mapper->diag, AV_LOG_ERROR,
                                FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_CROP_FOUND_LATE, index,
                                                 FOVEA_WHOLE_VIDEO, own.width, own.height, own.x,
                                                 own.y, other.width, other.height, other.x,
                                                 other.y));
    }
    if (ret < 0 || status != FOVEA_OK)
        return ret < 0 ? ret : (status == FOVEA_END ? AVERROR_EOF : error_of(p, status));
    close_unread_links(p, in);
    return 0;
}

int ff_fovea_pairing_diagnose(const Pairing *p, int index, int is_final, Diagnostics *diag)
{
    const FoveaPairingReport report = { ff_fovea_diagnostic_list(diag),
                                        index,
                                        { diag->roles[0], diag->roles[1] },
                                        diag->done,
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
            avfilter_fovea_converter_uninit(&in->readable[side]);
        }
    }
    av_freep(&p->inputs);
    p->nb_inputs = 0;
}
