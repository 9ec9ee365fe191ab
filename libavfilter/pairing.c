#include <math.h>

#include "libavfilter/filters.h"
#include "libavutil/mem.h"

#include "pairing.h"

/* Times this close are the same, even where no duration is known. */
#define SAME_TIME 1e-6

/* ---- Reading the inputs ---- */

static int init_input(PairingInput *in, AVFilterLink *link, const FoveaAligner *aligner,
                      FoveaSide side)
{
    in->link = link;
    in->rate = ff_filter_link(link)->frame_rate;
    in->wanted = aligner ? fovea_aligner_queue_size(aligner, side) : 1;
    in->ahead = av_fifo_alloc2(in->wanted, sizeof(TimedFrame), 0);
    return in->ahead ? 0 : AVERROR(ENOMEM);
}

int ff_fovea_pairing_init(Pairing *p, AVFilterContext *ctx)
{
    const FoveaAlignerParams params = { FOVEA_ALIGNER_PARAMS_INIT, .reach = p->align,
                                        .cpu = ff_fovea_cpu_level(), .log = ff_fovea_log,
                                        .log_opaque = ctx };
    int ret = 0;

    p->lanes = av_calloc(FFMAX(ctx->nb_inputs - 1, 1), sizeof(*p->lanes));
    if (!p->lanes)
        return AVERROR(ENOMEM);
    p->nb_lanes = (int)ctx->nb_inputs - 1;
    for (int i = 0; i < p->nb_lanes && ret >= 0; i++) {
        if (p->align)
            ret = ff_fovea_error(fovea_aligner_open(&p->lanes[i].aligner, &params));
        if (ret >= 0)
            ret = init_input(&p->lanes[i].input, ctx->inputs[i + p->reference_is_first],
                             p->lanes[i].aligner, FOVEA_DISTORTED);
    }
    return ret < 0 ? ret
                   : init_input(&p->reference, ctx->inputs[p->reference_is_first ? 0 : p->nb_lanes],
                                p->lanes->aligner, FOVEA_REFERENCE);
}

static TimedFrame stamp(PairingInput *in, AVFrame *frame, SyncMode sync)
{
    const double unit = av_q2d(in->link->time_base);
    const Span before = in->latest;
    Span *now = &in->latest;

    if (!in->frames) {
        in->first_pts = frame->pts;
        in->start = frame->pts == AV_NOPTS_VALUE ? 0 : (double)frame->pts * unit;
    }
    if (frame->pts != AV_NOPTS_VALUE && in->first_pts != AV_NOPTS_VALUE)
        now->time = ((double)frame->pts - (double)in->first_pts) * unit;
    else
        now->time = before.time + before.duration;

    if (frame->duration > 0)
        now->duration = (double)frame->duration * unit;
    else if (now->time > before.time)
        now->duration = now->time - before.time;
    else if (in->rate.num > 0 && in->rate.den > 0)
        now->duration = av_q2d(av_inv_q(in->rate));

    const Span clocks[] = { [SYNC_AUTO] = *now,
                            [SYNC_TIME] = { in->start + now->time, now->duration },
                            [SYNC_INDEX] = { (double)in->frames, 1 } };
    in->frames++;
    return (TimedFrame){ frame, clocks[sync], now->time, in->link->dst->is_disabled };
}

static int is_in_range(const Pairing *p, double seconds)
{
    return (p->start_time == 0 || seconds >= p->start_time) &&
           (p->end_time == 0 || seconds < p->end_time);
}

/* Shows a frame to the aligners of `count` lanes. */
static int show_to_aligners(PairingInput *in, const TimedFrame *timed, FoveaSide side,
                            const Lane *lanes, int count)
{
    const AVFrame *frame = timed->frame;
    int ret = ff_fovea_download(&in->download, &frame);

    if (ret >= 0 && !ff_fovea_reads_format(frame->format)) {
        const Form from = { frame->width, frame->height, frame->format, frame->colorspace,
                            frame->color_range };
        const Form to = { frame->width, frame->height, AV_PIX_FMT_GRAY8, AVCOL_SPC_UNSPECIFIED,
                          AVCOL_RANGE_JPEG };

        ret = ff_fovea_convert(&in->readable, frame, &from, &to, "bilinear", 1);
        frame = in->readable.output;
    }
    for (int i = 0; i < count && ret >= 0; i++) {
        const FoveaPicture picture = ff_fovea_picture(frame);
        ret =
            ff_fovea_error(fovea_aligner_add(lanes[i].aligner, side, &picture, timed->clock.time));
    }
    return ret;
}

static int is_waiting(const PairingInput *in)
{
    return !in->ended && av_fifo_can_read(in->ahead) < in->wanted;
}

/* The input is that of `count` lanes: all of them, if it is the reference. */
static int fill(Pairing *p, PairingInput *in, const Lane *lanes, int count)
{
    const FoveaSide side = in == &p->reference ? FOVEA_REFERENCE : FOVEA_DISTORTED;
    AVFrame *frame = NULL;
    int ret = 0, status = 0;

    while (ret >= 0 && is_waiting(in) && (ret = ff_inlink_consume_frame(in->link, &frame)) > 0) {
        const TimedFrame timed = stamp(in, frame, p->sync);

        av_fifo_write(in->ahead, &timed, 1);
        in->counted += is_in_range(p, timed.seconds);
        if (p->align)
            ret = show_to_aligners(in, &timed, side, lanes, count);
    }
    if (ret >= 0 && is_waiting(in) && ff_inlink_acknowledge_status(in->link, &status, &in->end_pts))
        in->ended = 1;
    if (ret < 0 || (status && status != AVERROR_EOF))
        return ret < 0 ? ret : status;
    return is_waiting(in) ? AVERROR(EAGAIN) : 0;
}

int ff_fovea_pairing_fill(Pairing *p)
{
    int ret = fill(p, &p->reference, p->lanes, p->nb_lanes);

    for (int i = 0; i < p->nb_lanes && (!ret || ret == AVERROR(EAGAIN)); i++) {
        const int own = fill(p, &p->lanes[i].input, &p->lanes[i], 1);
        ret = own ? own : ret;
    }
    return ret;
}

void ff_fovea_pairing_request(const Pairing *p)
{
    for (int i = 0; i < p->nb_lanes; i++)
        if (is_waiting(&p->lanes[i].input))
            ff_inlink_request_frame(p->lanes[i].input.link);
    if (is_waiting(&p->reference))
        ff_inlink_request_frame(p->reference.link);
}

static TimedFrame peek(const PairingInput *in)
{
    TimedFrame next = { .frame = NULL };

    av_fifo_peek(in->ahead, &next, 1, 0);
    return next;
}

const AVFrame *ff_fovea_pairing_peek(const PairingInput *in)
{
    return peek(in).frame;
}

static void count_past_the_end(PairingInput *in, int is_passed_on)
{
    if (++in->past_the_end <= PAIRING_MAX_COUNTED || is_passed_on || in->ended)
        return;
    ff_inlink_set_status(in->link, AVERROR_EOF);
    in->ended = in->was_cut_off = 1;
}

/* ---- What is on a lane's screen ---- */

static TimedFrame next_of(const Lane *lane)
{
    TimedFrame next = peek(&lane->input);

    if (lane->aligner)
        next.clock.time += fovea_aligner_shift(lane->aligner);
    return next;
}

/* Half of the shorter frame: more than any rounding of time stamps, and less than a real step. */
static double tolerance(Span a, Span b)
{
    return FFMAX(FFMIN(a.duration, b.duration) / 2 - SAME_TIME, SAME_TIME);
}

/* Nothing is held past the distorted video's end. A frame's only chance is given some slack. */
static int last_frame_is_gone(const Lane *lane, Span reference)
{
    const Span shown = lane->shown.clock;
    const double slack = tolerance(shown, reference) * (lane->shown_is_paired ? -1 : 1);

    return reference.time >= shown.time + shown.duration + slack;
}

/*
 * Whether the next distorted frame replaces the one on screen before this reference frame.
 * Containers give nominal durations and even equal time stamps, so being due is not enough.
 */
static int screen_changes(const Lane *lane, const TimedFrame *next_frame, Span reference)
{
    const Span shown = lane->shown.clock, next = next_frame->clock;

    if (!next_frame->frame)
        return lane->shown.frame && last_frame_is_gone(lane, reference);
    if (next.time > reference.time + tolerance(next, reference))
        return 0;

    const double shown_gap = fabs(shown.time - reference.time);
    if (!lane->shown.frame || fabs(next.time - reference.time) < shown_gap - SAME_TIME)
        return 1;
    if (!lane->shown_is_paired && shown_gap <= tolerance(shown, reference))
        return 0;
    return next.time <= FFMAX(shown.time, reference.time) + SAME_TIME;
}

/* Lets the aligner judge the next frame, which is due. Returns whether that has no reference. */
static int is_added_frame(const Pairing *p, Lane *lane)
{
    const int skipped = fovea_aligner_place(lane->aligner);

    if (skipped && !lane->skipped && !lane->added)
        lane->first_edit = p->rows;
    lane->skipped += FFMAX(skipped, 0);
    lane->added += skipped < 0;
    lane->next_is_placed = skipped >= 0;
    return skipped < 0;
}

static void lend(Pairing *p, TimedFrame *timed)
{
    p->lent = timed->frame;
    p->lent_counts = is_in_range(p, timed->seconds);
    timed->frame = NULL;
}

/*
 * Brings a lane's screen up to the reference frame, which is NULL past the last one. It stops early
 * to lend out a frame that has had no partner.
 */
static int catch_up(Pairing *p, Lane *lane, const TimedFrame *reference)
{
    while (!p->lent) {
        const int ret = fill(p, &lane->input, lane, 1);
        TimedFrame next = next_of(lane);

        if (ret < 0)
            return ret;
        if (reference->frame ? !screen_changes(lane, &next, reference->clock) : lane_is_over(lane))
            break;
        if (reference->frame && next.frame && lane->aligner && !lane->next_is_placed) {
            /* Frames leave in their order, so a shown one that is still unpaired must go first. */
            if (lane->shown.frame && !lane->shown_is_paired) {
                lend(p, &lane->shown);
            } else if (is_added_frame(p, lane)) {
                lend(p, &next);
                av_fifo_drain2(lane->input.ahead, 1);
            }
            continue;
        }
        if (lane->shown_is_paired)
            av_frame_free(&lane->shown.frame);
        lend(p, &lane->shown);
        lane->shown = next;
        lane->shown_is_paired = lane->next_is_placed = 0;
        av_fifo_drain2(lane->input.ahead, !!next.frame);
    }
    return 0;
}

/* ---- Steps ---- */

static Partner take_partner(const Pairing *p, Lane *lane)
{
    const int is_first = !lane->shown_is_paired;

    if (!lane->shown.frame) {
        *(lane_is_over(lane) ? &lane->after_end
                             : (lane->pairs ? &lane->in_gaps : &lane->before_start)) +=
            p->lent_counts;
        return (Partner){ NULL, 0 };
    }
    lane->in_gaps += !is_first && p->lent_counts;
    lane->shown_is_paired = 1;
    lane->pairs += is_first || p->hold;
    return (Partner){ is_first || p->hold ? lane->shown.frame : NULL, is_first };
}

static void take_row(Pairing *p, const TimedFrame *reference, PairingStep *step)
{
    int all_are_over = p->nb_lanes > 0;

    p->lent = reference->frame;
    p->lent_counts = is_in_range(p, reference->seconds);
    av_fifo_drain2(p->reference.ahead, 1);
    step->reference = reference->frame;
    step->number = p->rows++;
    step->seconds = reference->seconds;
    step->is_disabled = p->lanes->shown.is_disabled || !p->lent_counts;
    for (int i = 0; i < p->nb_lanes; i++) {
        step->partners[i] = take_partner(p, &p->lanes[i]);
        all_are_over &= lane_is_over(&p->lanes[i]);
        if (p->align)
            fovea_aligner_drop_reference(p->lanes[i].aligner);
    }
    if (all_are_over)
        count_past_the_end(&p->reference, p->passes_reference);
}

int ff_fovea_pairing_next(Pairing *p, PairingStep *step)
{
    int ret = ff_fovea_pairing_fill(p), is_blocked = 0;
    const TimedFrame reference = peek(&p->reference);

    av_frame_free(&p->lent);
    step->reference = step->loose = NULL;
    if (ret == AVERROR(EAGAIN) && !is_waiting(&p->reference))
        ret = 0; /* the other lanes can go on */
    for (int i = 0; i < p->nb_lanes && ret >= 0; i++) {
        ret = catch_up(p, &p->lanes[i], &reference);
        if (ret == AVERROR(EAGAIN)) {
            is_blocked = 1;
            ret = 0;
        } else if (p->lent) {
            step->loose = p->lent;
            step->lane = i;
            p->lanes[i].extra += p->lent_counts;
            if (!reference.frame)
                count_past_the_end(&p->lanes[i].input, p->passes_others);
            return 0;
        }
    }
    if (ret < 0 || is_blocked)
        return ret < 0 ? ret : AVERROR(EAGAIN);
    if (!reference.frame)
        return AVERROR_EOF;
    take_row(p, &reference, step);
    return 0;
}

static void uninit_input(PairingInput *in)
{
    for (TimedFrame timed; in->ahead && av_fifo_read(in->ahead, &timed, 1) >= 0;)
        av_frame_free(&timed.frame);
    av_fifo_freep2(&in->ahead);
    ff_fovea_download_uninit(&in->download);
    ff_fovea_converter_uninit(&in->readable);
}

void ff_fovea_pairing_uninit(Pairing *p)
{
    for (int i = 0; i < p->nb_lanes; i++) {
        uninit_input(&p->lanes[i].input);
        av_frame_free(&p->lanes[i].shown.frame);
        fovea_aligner_close(&p->lanes[i].aligner);
    }
    uninit_input(&p->reference);
    av_frame_free(&p->lent);
    av_freep(&p->lanes);
}
