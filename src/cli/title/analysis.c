/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/title/analysis.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/murmur3.h>
#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/compare/fingerprint.h"
#include "cli/media/decoder_range.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/filter_chain.h"
#include "cli/title/interlacing.h"

#define MIN_CUT     6.0  /* the mean change of 8-bit luma */
#define CUT_RATIO   2.0  /* to the change of the frames around it */
#define MIN_NOVELTY 0.3  /* of the picture's own contrast; less is a movement within a shot */
#define MAX_HOLD    0.3  /* seconds for which one frame may stay */
#define MAX_LAG     0.04 /* seconds by which a frame may come late */
#define MIN_SHOT    0.25 /* seconds */

enum {
    THUMBNAIL_WIDTH = 64,
    THUMBNAIL_HEIGHT = 36,
    MAX_FILLED_RATE = 60,
    CUT_RADIUS = 4 /* frames */
};

typedef struct Scan {
    Title *title;
    Status *status;
    InterlaceCheck *interlacing; /* or NULL */
    FilterChain shrinker;
    uint8_t previous[THUMBNAIL_HEIGHT][THUMBNAIL_WIDTH];
    struct AVMurMur3 *hash;
    json_t *pts, *changes, *shifts;
    json_t *candidates; /* for each frame, whether its change is large enough for a cut */
    double shift;
    int64_t last_duration;
} Scan;

static int refuse_length(const Title *title)
{
    return cli_fail("'%s' has over %d frames, which is the limit of a ladder", title->path,
                    MAX_TITLE_FRAMES);
}

/* ---- Each frame ---- */

static void hash_frame(struct AVMurMur3 *hash, const AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(frame->format);
    const int64_t tags[] = { frame->pts,         frame->width,
                             frame->format,      frame->colorspace,
                             frame->color_trc,   frame->color_primaries,
                             frame->color_range, frame->sample_aspect_ratio.num };

    av_murmur3_update(hash, (const uint8_t *)tags, sizeof(tags));
    for (int p = 0; p < av_pix_fmt_count_planes(frame->format); p++) {
        const int rows = ceil_shift(frame->height, p == 1 || p == 2 ? desc->log2_chroma_h : 0);
        const int bytes = av_image_get_linesize(frame->format, frame->width, p);

        for (int y = 0; y < rows; y++)
            av_murmur3_update(hash, frame->data[p] + (ptrdiff_t)y * frame->linesize[p], bytes);
    }
}

/* Returns the mean change from the previous thumbnail. */
static double measure_change(Scan *scan, const AVFrame *thumbnail, int *is_candidate)
{
    const int pixels = THUMBNAIL_WIDTH * THUMBNAIL_HEIGHT;
    int change = 0, sum = 0, contrast = 0;

    for (int y = 0; y < THUMBNAIL_HEIGHT; y++) {
        const uint8_t *row = thumbnail->data[0] + (ptrdiff_t)y * thumbnail->linesize[0];

        for (int x = 0; x < THUMBNAIL_WIDTH; x++) {
            change += abs(row[x] - scan->previous[y][x]);
            sum += row[x];
        }
        memcpy(scan->previous[y], row, THUMBNAIL_WIDTH);
    }
    for (int y = 0; y < THUMBNAIL_HEIGHT; y++)
        for (int x = 0; x < THUMBNAIL_WIDTH; x++)
            contrast += abs(scan->previous[y][x] - sum / pixels);
    *is_candidate = change >= MAX(MIN_CUT * pixels, MIN_NOVELTY * contrast);
    return (double)change / pixels;
}

static int on_frame(void *opaque, int number, const AVFrame *frame)
{
    Scan *scan = opaque;
    const Title *title = scan->title;
    int ret = 0;

    if (number == MAX_TITLE_FRAMES)
        return refuse_length(title);
    if (!number)
        ret = filter_chain_open(
            &scan->shrinker,
            text_format("scale=%d:%d:flags=area,format=gray", THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT)
                .text,
            frame, 1);
    if (ret < 0 || (ret = filter_chain_apply(&scan->shrinker, frame)) < 0 ||
        (scan->interlacing && (ret = interlace_check_add(scan->interlacing, number, frame, 1)) < 0))
        return cli_fail("cannot analyse '%s': %s", title->path, ffmpeg_error_text(ret).text);
    int is_candidate;
    const double change = measure_change(scan, scan->shrinker.output, &is_candidate);

    hash_frame(scan->hash, frame);
    scan->last_duration = frame->duration;
    status_advance(scan->status, 1);
    if (((!number || title->shift != scan->shift) &&
         json_array_append_new(scan->shifts, json_real(title->shift))) ||
        json_array_append_new(scan->pts, json_integer(frame->pts)) ||
        json_array_append_new(scan->changes, json_real(number ? change : 0)) ||
        json_array_append_new(scan->candidates, json_boolean(is_candidate)))
        return cli_fail("out of memory");
    scan->shift = title->shift;
    return 0;
}

/* ---- Shots ---- */

static double change_at(const json_t *changes, int frame)
{
    return frame < 0 ? 0 : json_number_value(json_array_get(changes, frame));
}

/* Of the changes around it, the largest is left out, since that may be another cut. */
static int is_cut(const json_t *changes, int frame)
{
    const double change = change_at(changes, frame);
    int rivals = 0;

    for (int i = frame - CUT_RADIUS; i <= frame + CUT_RADIUS; i++)
        rivals += i != frame && CUT_RATIO * change_at(changes, i) > change;
    /* A flash changes the picture twice. */
    return rivals < 2 && change > 1.3 * change_at(changes, frame - 1) &&
           change > 1.3 * change_at(changes, frame + 1);
}

static json_t *find_shots(const Scan *scan, AVRational rate)
{
    const int frames = (int)json_array_size(scan->changes);
    const int shortest = MAX((int)lround(MIN_SHOT * av_q2d(rate)), 3);
    json_t *shots = json_pack("[i]", 0);

    for (int frame = shortest; frame <= frames - shortest; frame++) {
        if (!json_is_true(json_array_get(scan->candidates, frame)) || !is_cut(scan->changes, frame))
            continue;
        json_array_append_new(shots, json_integer(frame));
        frame += shortest - 1;
    }
    return shots;
}

/* ---- The whole title ---- */

static int scan_title(json_t **result, Title *title, InterlaceCheck *interlacing, Status *status)
{
    Scan scan = { title,        status,       interlacing,  .hash = av_murmur3_alloc(),
                  json_array(), json_array(), json_array(), json_array() };
    double seconds = NAN;
    uint8_t sum[16];
    char checksum[33];
    int error = scan.hash ? decoder_estimate_duration(&title->decoder, 0, &seconds)
                          : cli_fail("out of memory");

    if (error)
        goto end;
    av_murmur3_init(scan.hash);
    status_start(status, "Finding shots", seconds * av_q2d(title->rate));
    if ((error = title_scan(title, on_frame, &scan)))
        goto end;
    av_murmur3_final(scan.hash, sum);
    text_hex(checksum, sum, COUNT_OF(sum));
    json_decref(*result);
    *result = json_pack("{s:O, s:O, s:I, s:o, s:s, s:s?, s:b, s:b}", "pts", scan.pts, "shifts",
                        scan.shifts, "last_duration", (json_int_t)scan.last_duration, "shots",
                        find_shots(&scan, title->rate), "checksum", checksum, "added_filters",
                        title->added_filters, "can_seek", title->can_seek, "has_errors",
                        title->has_errors);
    if (!*result)
        error = cli_fail("out of memory");
end:
    filter_chain_close(&scan.shrinker);
    av_free(scan.hash);
    json_decref(scan.pts);
    json_decref(scan.changes);
    json_decref(scan.candidates);
    json_decref(scan.shifts);
    return error;
}

static int add_filters(Title *title, const char *filters)
{
    const char *own = title->options.filter;

    title->added_filters = fovea_arena_printf(&title->arena, "%s", filters);
    title->options.filter =
        fovea_arena_printf(&title->arena, "%s%s%s", own ? own : "", own ? "," : "", filters);
    title_release_frames(title);
    return title->arena.failed ? cli_fail("out of memory") : title_open(title);
}

/* The nominal frame rate; or the average one, if the frames come much faster. */
static AVRational rate_of(const Title *title, const json_t *pts)
{
    const size_t last = json_array_size(pts) - 1;
    const double span =
        (json_number_value(json_array_get(pts, last)) - json_number_value(json_array_get(pts, 0))) *
        av_q2d(title->time_base);

    return span > 0 && (double)last > 1.1 * span * av_q2d(title->rate) + 1
               ? av_d2q((double)last / span, 120000)
               : title->rate;
}

/*
 * Appends the filter for a constant frame rate, where a variable one will not do: a segment cannot
 * end within a frame that stays for long, and frames that crowd would fall behind the audio.
 * `speed` is the factor by which a deinterlacer changes the frame rate.
 */
static int even_out(Text *filters, const Title *title, const json_t *result, AVRational speed)
{
    const json_t *pts = json_object_get(result, "pts");
    const double unit = av_q2d(title->time_base);
    AVRational rate = rate_of(title, pts);
    const double period = 1 / av_q2d(rate);
    double longest = json_number_value(json_object_get(result, "last_duration")) * unit;
    double total = 0, lag = 0, worst_lag = 0;

    for (size_t i = 1; i < json_array_size(pts); i++) {
        const double gap = (json_number_value(json_array_get(pts, i)) -
                            json_number_value(json_array_get(pts, i - 1))) *
                           unit;

        longest = MAX(longest, gap);
        total += MAX(gap, 0);
        lag = MAX(lag + period - gap, 0);
        worst_lag = MAX(worst_lag, lag);
    }
    if (longest <= MAX(MAX_HOLD, 1.5 * period) && worst_lag <= MAX(MAX_LAG, 1.5 * period))
        return 0;
    rate =
        av_q2d(rate) > MAX_FILLED_RATE ? (AVRational){ MAX_FILLED_RATE, 1 } : av_mul_q(rate, speed);
    if ((total + longest) * av_q2d(rate) > MAX_TITLE_FRAMES)
        return refuse_length(title);
    text_append(filters, "%sfps=%d/%d", *filters->text ? "," : "", rate.num, rate.den);
    return 0;
}

static int analyse(json_t **result, Title *title, int deinterlace, Status *status)
{
    InterlaceCheck check = { .examined = 0 };
    const int error = scan_title(result, title, deinterlace ? &check : NULL, status);
    const Deinterlacer found =
        deinterlace ? interlace_check_result(&check, title->flags, title->rate, deinterlace > 0)
                    : NO_DEINTERLACER;
    Text filters = text_format("%s", found.filters);

    filter_chain_close(&check.idet);
    if (error || even_out(&filters, title, *result, found.speed))
        return EXIT_BAD_INPUT;
    if (!*filters.text)
        return 0;
    return add_filters(title, filters.text) ? EXIT_BAD_INPUT
                                            : scan_title(result, title, NULL, status);
}

/* Only a single file without a filter is sure to be unchanged if its size and time are. */
static CacheKey key_of(const Title *title, int deinterlace)
{
    const InputOptions *o = &title->options;
    struct stat file;

    if (o->filter || title->decoder.input.kind != INPUT_FILE || stat(title->path, &file) ||
        av_match_name(title->decoder.file->iformat->name, "hls,dash,concat,imf"))
        return cache_key(NULL);
    return cache_key(json_pack(
        "[soIIiiiiiii]", "title", fingerprint_of(title->path), (json_int_t)file.st_mtim.tv_sec,
        (json_int_t)file.st_mtim.tv_nsec, title->decoder.stream->index, title->first->width,
        title->first->height, title->first->format, title->rate.num, title->rate.den, deinterlace));
}

/* As in ffmpeg, each time stamp is rounded to the frame rate. No frame is dropped. */
static void set_ticks(Title *title, int64_t last_duration)
{
    const int frames = title->frames;
    const int64_t *pts = title->pts;

    for (int i = 1; i <= frames; i++) {
        const int64_t time = i < frames ? pts[i] : av_sat_add64(pts[i - 1], last_duration);
        const int64_t due =
            av_rescale_q(av_sat_sub64(time, pts[0]), title->time_base, av_inv_q(title->rate));

        title->ticks[i] = MAX(MIN(due, INT64_C(1) << 40), title->ticks[i - 1] + 1);
        title->can_seek &= i == frames || pts[i] > pts[i - 1];
    }
}

static int unpack(Title *title, const json_t *result)
{
    const json_t *pts = json_object_get(result, "pts"), *shots = json_object_get(result, "shots");
    const json_t *shifts = json_object_get(result, "shifts");

    title->shift_count = (int)json_array_size(shifts);
    title->shifts = ARENA_NEW(&title->arena, double, title->shift_count + 1);
    title->frames = (int)json_array_size(pts);
    title->shot_count = (int)json_array_size(shots);
    title->pts = ARENA_NEW(&title->arena, int64_t, title->frames);
    title->ticks = ARENA_NEW(&title->arena, int64_t, title->frames + 1);
    title->shots = ARENA_NEW(&title->arena, int, title->shot_count + 1);
    if (title->arena.failed)
        return cli_fail("out of memory");
    for (int i = 0; i < title->frames; i++)
        title->pts[i] = json_integer_value(json_array_get(pts, i));
    for (int i = 0; i < title->shift_count; i++)
        title->shifts[i] = json_number_value(json_array_get(shifts, i));
    for (int i = 0; i < title->shot_count; i++)
        title->shots[i] = (int)json_integer_value(json_array_get(shots, i));
    title->shots[title->shot_count] = title->frames;
    title->has_errors = json_is_true(json_object_get(result, "has_errors"));
    /* Any filter but bwdif can depend on all frames from the start. */
    title->can_seek =
        json_is_true(json_object_get(result, "can_seek")) &&
        (!title->options.filter || (av_strstart(title->options.filter, "bwdif", NULL) &&
                                    !strchr(title->options.filter, ',')));
    snprintf(title->checksum, sizeof(title->checksum), "%s", json_text_at(result, "checksum"));
    title->rate = rate_of(title, pts);
    set_ticks(title, json_integer_value(json_object_get(result, "last_duration")));
    return 0;
}

static int is_valid(const json_t *result)
{
    const json_t *shots = json_object_get(result, "shots");
    const json_int_t frames = (json_int_t)json_array_size(json_object_get(result, "pts"));
    json_int_t last = -1;

    for (size_t i = 0; i < json_array_size(shots); i++) {
        const json_int_t first = json_integer_value(json_array_get(shots, i));

        if (first <= last || (!i && first))
            return 0;
        last = first;
    }
    return last >= 0 && last < frames;
}

int title_analyse(Title *title, int deinterlace, const Cache *cache, Status *status)
{
    const CacheKey key = key_of(title, deinterlace);
    json_t *result = cache_load(cache, key);
    int error = 0;

    if (!is_valid(result)) {
        if (!(error = analyse(&result, title, deinterlace, status)))
            error = cache_save(cache, key, result);
    } else if (*json_text_at(result, "added_filters")) {
        error = add_filters(title, json_text_at(result, "added_filters"));
    }
    if (!error)
        error = unpack(title, result);
    json_decref(result);
    return error;
}
