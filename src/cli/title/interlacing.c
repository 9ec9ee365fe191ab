/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/title/interlacing.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "cli/common/text.h"

enum {
    PERIOD = 50,
    BURST = 12, /* frames that are examined in each period, of which two only give context */
    MIN_VOTES = 5
};

static int says(const AVFrame *frame, const char *key, const char *value)
{
    const AVDictionaryEntry *entry = av_dict_get(frame->metadata, key, NULL, 0);

    return entry && !strcmp(entry->value, value);
}

int interlace_check_add(InterlaceCheck *check, int number, const AVFrame *frame, int threads)
{
    const char *type = "lavfi.idet.single.current_frame";
    int ret = 0;

    if (number % PERIOD >= BURST)
        return 0;
    /* idet's defaults take much animation for interlaced, and miss repeats in lossy video. */
    if (!check->idet.graph &&
        (ret = filter_chain_open(&check->idet,
                                 text_format("scale=%d:%d,idet=intl_thres=1.3:rep_thres=1.5",
                                             frame->width, frame->height)
                                     .text,
                                 frame, threads)) < 0)
        return ret;
    if ((ret = filter_chain_apply(&check->idet, frame)) < 0 || number % PERIOD < 2)
        return ret == AVERROR(EAGAIN) ? 0 : MIN(ret, 0);
    check->examined++;
    check->progressive += says(check->idet.output, type, "progressive");
    check->combed[0] += says(check->idet.output, type, "tff");
    check->combed[1] += says(check->idet.output, type, "bff");
    check->repeats += !says(check->idet.output, "lavfi.idet.repeated.current_frame", "neither");
    return 0;
}

Deinterlacer interlace_check_result(const InterlaceCheck *check, int flags, AVRational rate,
                                    int is_forced)
{
    const int combed = MAX(check->combed[0], check->combed[1]),
              contrary = MIN(check->combed[0], check->combed[1]);
    const int has_order = combed >= MIN_VOTES && combed > 8 * contrary;
    const int is_flagged = flags & AV_FRAME_FLAG_INTERLACED;
    const int is_bff = has_order ? check->combed[1] > check->combed[0]
                                 : is_flagged && !(flags & AV_FRAME_FLAG_TOP_FIELD_FIRST);
    /* 3:2 pull-down repeats a field in two frames of five, which shows only in motion. */
    const int is_telecined =
        has_order && fabs(av_q2d(rate) - 30) < 0.1 && 5 * check->repeats > check->examined;
    /* Film is often stored with the flags of interlaced video. */
    const int is_interlaced =
        is_flagged ? check->progressive < MAX(MIN_VOTES, 10 * combed)
                   : has_order && combed > 2 * check->progressive && 3 * combed > check->examined;

    if (is_telecined)
        return (Deinterlacer){ is_bff ? "fieldmatch=order=bff,decimate"
                                      : "fieldmatch=order=tff,decimate",
                               { 4, 5 } };
    if (!is_interlaced && !is_forced)
        return NO_DEINTERLACER;
    return (Deinterlacer){ is_bff ? "bwdif=mode=send_field:parity=bff"
                                  : "bwdif=mode=send_field:parity=tff",
                           { 2, 1 } };
}
