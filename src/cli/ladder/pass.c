/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/pass.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/ladder/scorer.h"
#include "cli/ladder/trial_encoder.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/filter_chain.h"

typedef struct Rendition {
    struct Pass *pass;
    int index;
    FilterChain own_scaler, *scaler; /* renditions of one size share a scaler */
    TrialEncoder encoder;
} Rendition;

typedef struct Pass {
    Ladder *ladder;
    const Coverage *part;
    Timeline timeline;
    Span *spans;     /* with their lead-outs */
    uint8_t *counts; /* whether a frame of the timeline is not a lead-out */
    double *weights; /* of each frame that counts */
    int next;        /* the timeline's next frame */
    Rendition *renditions;
    int count;
    Scorer scorer;
    Arena arena;
} Pass;

/* ---- Setting up ---- */

static int make_timeline(Pass *p)
{
    const Title *title = &p->ladder->title;
    const Coverage *part = p->part;
    const EncoderSettings *settings = part->settings;
    Timeline *t = &p->timeline;
    const int most = part->frames + part->count * part->lead_out;
    int64_t tick = 0;
    int shot = 0;

    *t = (Timeline){ 0, ARENA_NEW(&p->arena, int64_t, most), ARENA_NEW(&p->arena, int, most),
                     ARENA_NEW(&p->arena, uint8_t, most), title->rate };
    p->spans = ARENA_NEW(&p->arena, Span, part->count);
    p->counts = ARENA_NEW(&p->arena, uint8_t, most);
    p->weights = ARENA_NEW(&p->arena, double, part->frames);
    if (p->arena.failed)
        return cli_fail("out of memory");
    for (int s = 0, counted = 0; s < part->count; s++) {
        const Span own = part->spans[s];
        const int next = s + 1 < part->count ? part->spans[s + 1].first : title->frames;

        p->spans[s] = (Span){ own.first, MIN(own.end + part->lead_out, next) };
        for (int frame = own.first; frame < p->spans[s].end; frame++, t->count++) {
            while (title->shots[shot + 1] <= frame)
                shot++;
            t->ticks[t->count] = tick;
            t->shots[t->count] = shot;
            t->is_key[t->count] =
                !t->count || (settings->is_per_shot && frame == title->shots[shot]) ||
                (settings->gop && title_starts_period(title, frame, settings->gop));
            if ((p->counts[t->count] = frame < own.end))
                p->weights[counted++] = part->weights ? part->weights[s] : 1;
            tick += title->ticks[frame + 1] - title->ticks[frame];
        }
    }
    return 0;
}

static int scale(const Ladder *ladder, FilterChain *scaler, const AVFrame *frame)
{
    const int ret = filter_chain_apply(scaler, frame);
    AVFrame *scaled = scaler->output;

    if (ret < 0)
        return cli_fail("cannot scale '%s': %s", ladder->title.path, ffmpeg_error_text(ret).text);
    scaled->pict_type = AV_PICTURE_TYPE_NONE;
    /* All rungs get exactly the source's shape, which DASH requires. */
    scaled->sample_aspect_ratio =
        av_mul_q(title_shape(&ladder->title), (AVRational){ scaled->height, scaled->width });
    return 0;
}

/* Leaves the title's first frame in the scaler's output. */
static int open_scaler(const Ladder *ladder, FilterChain *scaler, const char *format, Size size)
{
    const Text filters =
        text_format("%s,format=%s", ladder_scale_filter(ladder, size).text, format);
    const int ret = filter_chain_open(scaler, filters.text, ladder->title.first, ladder->threads);

    if (ret < 0)
        return cli_fail("cannot scale '%s': %s", ladder->title.path, ffmpeg_error_text(ret).text);
    return scale(ladder, scaler, ladder->title.first);
}

static int on_picture(void *opaque, AVFrame *picture)
{
    const Rendition *r = opaque;

    return r->pass->counts[r->encoder.shown - 1] ? scorer_add(&r->pass->scorer, r->index, picture)
                                                 : 0;
}

static int open_rendition(Pass *p, int index, const PassEncode *encode)
{
    Rendition *r = &p->renditions[index];

    *r = (Rendition){ p, index,
                      .encoder = { p->part->settings, encode->encoding, &p->timeline,
                                   p->ladder->threads, encode->path,
                                   ARENA_NEW(&p->arena, int, p->timeline.count), on_picture,
                                   .opaque = r } };
    if (p->arena.failed)
        return cli_fail("out of memory");
    for (const Rendition *other = p->renditions; other < r && !r->scaler; other++)
        if (is_same_size(other->encoder.encoding->size, encode->encoding->size))
            r->scaler = other->scaler;
    if (r->scaler)
        return 0;
    r->scaler = &r->own_scaler;
    return open_scaler(p->ladder, r->scaler, p->part->settings->pixel_format,
                       encode->encoding->size);
}

static int open_pass(Pass *p, const PassEncode *encodes, int count)
{
    const AVFrame *firsts[FOVEA_MAX_RENDITIONS + 1];

    if (!(p->renditions = ARENA_NEW(&p->arena, Rendition, count)))
        return cli_fail("out of memory");
    p->count = count;
    if (make_timeline(p))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < count; i++) {
        if (open_rendition(p, i, &encodes[i]))
            return EXIT_BAD_INPUT;
        firsts[i] = p->renditions[i].scaler->output;
    }
    firsts[count] = p->ladder->title.first;
    return scorer_open(&p->scorer, p->ladder, p->part->subsample, firsts, count);
}

static void close_pass(Pass *p)
{
    for (int i = 0; i < p->count; i++) {
        trial_encoder_close(&p->renditions[i].encoder);
        filter_chain_close(&p->renditions[i].own_scaler);
    }
    scorer_close(&p->scorer);
    fovea_arena_free(&p->arena);
}

/* ---- Running ---- */

static int on_frame(void *opaque, int number, const AVFrame *frame)
{
    Pass *p = opaque;

    (void)number;
    for (Rendition *r = p->renditions; r < p->renditions + p->count; r++)
        if ((r->scaler == &r->own_scaler && scale(p->ladder, r->scaler, frame)) ||
            trial_encoder_write(&r->encoder, r->scaler->output))
            return EXIT_BAD_INPUT;
    if (!p->counts[p->next++])
        return 0;
    status_advance(&p->ladder->status, p->count);
    return scorer_add(&p->scorer, p->count, frame) ? EXIT_BAD_INPUT : scorer_run(&p->scorer);
}

static int finish(Pass *p)
{
    for (int i = 0; i < p->count; i++)
        if (trial_encoder_finish(&p->renditions[i].encoder) || scorer_add(&p->scorer, i, NULL))
            return EXIT_BAD_INPUT;
    return scorer_add(&p->scorer, p->count, NULL) ? EXIT_BAD_INPUT : scorer_run(&p->scorer);
}

/* ---- The results ---- */

/* Rounded as the cache does, so that a trial from there is the same as one that was just made. */
static json_t *pack_number(double value)
{
    char text[32];

    snprintf(text, sizeof(text), "%.*g", CACHE_DIGITS, value);
    return json_number_or_null(strtod(text, NULL));
}

static json_t *pack_series(const Pass *p, const EncodeResult *result, int series)
{
    json_t *values = json_array();

    for (int i = 0; i < p->part->frames; i++)
        json_array_append_new(values, json_null());
    for (FoveaRow row = { 0 }; encode_next_row(result, &row);)
        json_array_set_new(values, row.frame, pack_number(row.values[series]));
    return values;
}

/* `series` is -1 for the sum of the weights. */
static json_t *weighted_sum(const Pass *p, const EncodeResult *result, int series)
{
    double sum = 0;

    for (FoveaRow row = { 0 }; encode_next_row(result, &row);)
        sum += p->weights[row.frame] * (series < 0 ? 1 : row.values[series]);
    return pack_number(sum);
}

static json_t *pack_record(const Pass *p, const TrialEncoder *encoder, const EncodeResult *result)
{
    const FoveaQualityInfo *info = encode_info(result);
    const Score *score = &p->ladder->score;
    const int series =
        score->scale == SCALE_VMAF ? info->lead_series : encode_series(result, score->series);
    json_t *bytes = json_array(), *sums = json_object();

    for (int i = 0; i < p->timeline.count; i++)
        if (p->counts[i])
            json_array_append_new(bytes, json_integer(encoder->bytes[i]));
    for (int s = 0; s < info->series_count; s++)
        json_object_set_new(sums, printable(info->series[s]).text, weighted_sum(p, result, s));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:i, s:o, s:O?}", "scores",
                     series < 0 ? NULL : pack_series(p, result, series), "vmafs",
                     pack_series(p, result, info->lead_series), "bytes", bytes, "sums", sums,
                     "weight", weighted_sum(p, result, -1), "delay", encoder->delay, "model",
                     json_text(info->models[0]), "warnings", result->notes[FOVEA_REPORT_WARNING]);
}

static int collect(const Pass *p, int index, PassEncode *encode)
{
    EncodeResult result = { .number = 0 };
    int status = scorer_result(&p->scorer, index, &result);

    if (!status && !(encode->record = pack_record(p, &p->renditions[index].encoder, &result)))
        status = cli_fail("out of memory");
    encode_free_notes(&result);
    return status;
}

int pass_run(Ladder *ladder, const Coverage *part, PassEncode *encodes, int count)
{
    Pass p = { ladder, part, .count = 0 };
    const int is_read_again = ladder->searched && part->frames == ladder->searched->frames;
    int status = open_pass(&p, encodes, count);

    if (!status)
        status = title_read(&ladder->title, p.spans, part->count, is_read_again, on_frame, &p);
    if (!status)
        status = finish(&p);
    for (int i = 0; i < count && !status; i++)
        status = collect(&p, i, &encodes[i]);
    close_pass(&p);
    return status;
}

static int test_scoring(const Ladder *ladder, const AVFrame *picture)
{
    const AVFrame *const firsts[] = { picture, ladder->title.first };
    Scorer scorer = { .graph = NULL };
    EncodeResult result = { .number = 0 };
    int status = scorer_open(&scorer, ladder, 1, firsts, 1);

    for (int i = 0; i < 4 && !status; i++)
        status = scorer_add(&scorer, i % 2, i < 2 ? firsts[i] : NULL);
    if (!status && !(status = scorer_run(&scorer)) &&
        !(status = scorer_result(&scorer, 0, &result)) && !encode_info(&result)->model_count)
        status = cli_fail("a ladder reports VMAF, so --metrics must include vmaf");
    encode_free_notes(&result);
    scorer_close(&scorer);
    return status;
}

int pass_test(Ladder *ladder, Size size)
{
    FilterChain scaler = { .graph = NULL };
    int status = open_scaler(ladder, &scaler, ladder->settings.pixel_format, size);

    if (!status && !(status = test_scoring(ladder, scaler.output)))
        status = trial_encoder_test(&ladder->settings, scaler.output, ladder->title.rate);
    filter_chain_close(&scaler);
    return status;
}
