#include <math.h>

#include "libavfilter/filters.h"

#include "pairing.h"

/* Times this close are the same, even where no duration is known. */
#define SAME_TIME 1e-6

static void stamp(PairingInput *in, AVFrame *frame)
{
    const double unit = av_q2d(in->link->time_base);
    const AVRational rate = ff_filter_link(in->link)->frame_rate;
    const TimedFrame before = in->next;

    if (!in->frames)
        in->first_pts = frame->pts;
    in->next.frame = frame;
    if (frame->pts != AV_NOPTS_VALUE && in->first_pts != AV_NOPTS_VALUE)
        in->next.time = ((double)frame->pts - (double)in->first_pts) * unit;
    else
        in->next.time = before.time + before.duration;

    if (frame->duration > 0)
        in->next.duration = (double)frame->duration * unit;
    else if (in->next.time > before.time)
        in->next.duration = in->next.time - before.time;
    else if (rate.num > 0 && rate.den > 0)
        in->next.duration = av_q2d(av_inv_q(rate));
    in->frames++;
}

static int is_waiting(const PairingInput *in)
{
    return !in->next.frame && !in->ended;
}

static int fill(PairingInput *in)
{
    AVFrame *frame = NULL;
    int status = 0;

    if (!is_waiting(in))
        return 0;
    const int ret = ff_inlink_consume_frame(in->link, &frame);
    if (ret > 0)
        stamp(in, frame);
    else if (!ret && ff_inlink_acknowledge_status(in->link, &status, &in->end_pts))
        in->ended = 1;
    if (status && status != AVERROR_EOF)
        return status;
    return FFMIN(ret, 0);
}

/* Half of the shorter frame: more than any rounding of time stamps, and less than a real step. */
static double tolerance(const TimedFrame *a, const TimedFrame *b)
{
    return FFMAX(FFMIN(a->duration, b->duration) / 2 - SAME_TIME, SAME_TIME);
}

/*
 * Whether the next distorted frame replaces the one on screen before the next reference frame.
 * Containers give nominal durations and even equal time stamps, so being due is not enough.
 */
static int screen_changes(const Pairing *p)
{
    const TimedFrame *shown = &p->shown, *next = &p->distorted.next,
                     *reference = &p->reference.next;

    if (!reference->frame)
        return next->frame || shown->frame;
    if (!next->frame || !shown->frame)
        return !!next->frame;
    if (next->time > reference->time + tolerance(next, reference))
        return 0;

    const double shown_gap = fabs(shown->time - reference->time);
    if (fabs(next->time - reference->time) < shown_gap - SAME_TIME)
        return 1;
    if (!p->shown_is_paired && shown_gap <= tolerance(shown, reference))
        return 0;
    return next->time <= FFMAX(shown->time, reference->time) + SAME_TIME;
}

/* Nothing is held past the distorted video's end. */
static int is_on_screen(const Pairing *p)
{
    const TimedFrame *shown = &p->shown, *reference = &p->reference.next;

    return shown->frame &&
           (p->distorted.next.frame || !p->shown_is_paired ||
            reference->time < shown->time + shown->duration - tolerance(shown, reference));
}

static int make_pair(Pairing *p, Pair *pair)
{
    *pair =
        (Pair){ av_frame_clone(p->shown.frame), NULL, p->reference.next.time, !p->shown_is_paired };
    if (!pair->distorted)
        return AVERROR(ENOMEM);
    FFSWAP(AVFrame *, pair->reference, p->reference.next.frame);
    p->pairs++;
    p->repeats += p->shown_is_paired;
    p->shown_is_paired = 1;
    return 0;
}

int ff_fovea_pairing_next(Pairing *p, Pair *pair)
{
    while (1) {
        int ret = fill(&p->distorted);
        if (ret >= 0)
            ret = fill(&p->reference);
        if (ret < 0)
            return ret;
        if (is_waiting(&p->distorted) || is_waiting(&p->reference))
            return AVERROR(EAGAIN);

        if (screen_changes(p)) {
            if (p->shown_is_paired)
                av_frame_free(&p->shown.frame);
            *pair = (Pair){ .distorted = p->shown.frame, .is_first = 1 };
            p->shown = p->distorted.next;
            p->shown_is_paired = 0;
            p->distorted.next.frame = NULL;
            if (pair->distorted)
                return 0;
        } else if (!p->reference.next.frame) {
            return AVERROR_EOF;
        } else if (is_on_screen(p)) {
            return make_pair(p, pair);
        } else { /* the rest of a longer reference is only counted */
            av_frame_free(&p->reference.next.frame);
            if (++p->past_the_end > PAIRING_MAX_COUNTED) {
                ff_inlink_set_status(p->reference.link, AVERROR_EOF);
                p->reference.ended = 1;
            }
        }
    }
}

void ff_fovea_pairing_request(Pairing *p)
{
    if (is_waiting(&p->distorted))
        ff_inlink_request_frame(p->distorted.link);
    if (is_waiting(&p->reference))
        ff_inlink_request_frame(p->reference.link);
}

void ff_fovea_pairing_uninit(Pairing *p)
{
    av_frame_free(&p->distorted.next.frame);
    av_frame_free(&p->reference.next.frame);
    av_frame_free(&p->shown.frame);
}
