/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/trials.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/compare/fingerprint.h"
#include "cli/ladder/pass.h"

#define MIN_PART_SECONDS 10
#define RATE_CAP         16e6 /* bits per second, at 1080p and 30 frames per second */
#define MIN_RATE_CAP     1e6
#define MAX_RATE_CAP     1e9

enum {
    MAX_PARTS = 64,
    BYTES_PER_PIXEL = 250 /* that an encoder needs, roughly */
};

typedef struct Request {
    Ladder *ladder;
    const Coverage *coverage;
    Trial **trials;
    int count, needs_packets;
    int keeps_packets; /* a trial of the whole title can become a rung of the package */
} Request;

int64_t ladder_rate_cap(const Ladder *ladder, Size size)
{
    const double pixel_rate = (double)size.width * size.height * av_q2d(ladder->title.rate);

    if (ladder->max_kbps || !isnan(ladder->target) || !ladder->settings.profile.cap)
        return 1000 * (int64_t)ladder->max_kbps;
    const double cap = RATE_CAP * pow(pixel_rate / (1920 * 1080 * 30), 0.75);

    return 10000 * (int64_t)ceil(1e-4 * CLAMP(cap, MIN_RATE_CAP, MAX_RATE_CAP));
}

int trials_cover_title(Ladder *ladder)
{
    const Title *title = &ladder->title;
    const double shortest = MAX(MIN_PART_SECONDS, title_time(title, title->frames) / MAX_PARTS);
    Span *spans = ARENA_NEW(&ladder->arena, Span, MAX_PARTS + 1), *last = spans;

    if (!spans)
        return cli_fail("out of memory");
    for (int shot = 1; shot < title->shot_count && ladder->settings.is_per_shot; shot++) {
        const int cut = title->shots[shot];

        if (title_seconds(title, (Span){ last->first, cut }) >= shortest &&
            title_seconds(title, (Span){ cut, title->frames }) >= shortest / 2) {
            last->end = cut;
            (++last)->first = cut;
        }
    }
    last->end = title->frames;
    ladder->whole = (Coverage){ &ladder->settings, spans, NULL, (int)(last - spans) + 1,
                                title->frames,     1,     1,    0 };
    return 0;
}

/* ---- Parts and their keys ---- */

static Coverage part_of(const Coverage *coverage, int index)
{
    const int first = index * coverage->spans_per_part;
    Coverage part = *coverage;

    part.spans += first;
    part.weights = part.weights ? part.weights + first : NULL;
    part.count = MIN(coverage->spans_per_part, coverage->count - first);
    part.frames = 0;
    for (int i = 0; i < part.count; i++)
        part.frames += part.spans[i].end - part.spans[i].first;
    return part;
}

static json_t *describe_encoding(const Ladder *ladder, const Coverage *part, const Encoding *e)
{
    const Title *title = &ladder->title;
    json_t *words =
        json_pack("[iisss?i]", e->size.width, e->size.height, part->settings->codec->name,
                  part->settings->pixel_format, ladder->matrix, part->settings->is_per_shot);
    AVDictionary *options = NULL;
    int failed = encoder_options(&options, part->settings, e->shot_crfs ? 0 : e->crf, e->max_rate);

    for (const AVDictionaryEntry *option = NULL; (option = av_dict_iterate(options, option));)
        failed |= json_array_append_new(
            words, json_text(text_format("%s=%s", option->key, option->value).text));
    av_dict_free(&options);
    for (int shot = 0; shot < title->shot_count && e->shot_crfs; shot++)
        if (title->shots[shot] >= part->spans->first &&
            title->shots[shot] < part->spans[part->count - 1].end)
            failed |= json_array_append_new(words, json_real(e->shot_crfs[shot]));
    for (int i = 0; i < part->count; i++)
        failed |= json_array_append_new(words,
                                        json_pack("[iif]", part->spans[i].first, part->spans[i].end,
                                                  part->weights ? part->weights[i] : 1));
    if (!failed)
        return words;
    json_decref(words);
    return NULL;
}

static CacheKey key_of(const Ladder *ladder, const Trial *trial, int index)
{
    const Coverage part = part_of(trial->coverage, index);

    return cache_key(json_pack("[siiooosio]", ladder->title.checksum, ladder->title.rate.num,
                               ladder->title.rate.den, json_text(ladder->metrics),
                               json_text(ladder->model ? ladder->model : ""),
                               fingerprints_of_models(ladder->model), ladder->score.series,
                               part.subsample, describe_encoding(ladder, &part, &trial->encoding)));
}

Path trial_packets_path(const Ladder *ladder, const Trial *trial, int part)
{
    return path_of(ladder->encodes.folder.text, "%s.mp4", key_of(ladder, trial, part).text);
}

/* ---- Results ---- */

static double number_at(const json_t *record, const char *key, int index)
{
    const json_t *value = json_array_get(json_object_get(record, key), index);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Adds a part's results to its trial. `means` holds weighted sums until all parts are there. */
static int add_record(Ladder *ladder, Trial *trial, int index, const json_t *record)
{
    const json_t *warnings = json_object_get(record, "warnings");
    const int frames = part_of(trial->coverage, index).frames;
    const char *text = NULL;
    json_t *sum = NULL;
    int first = 0;

    for (int i = 0; i < index; i++)
        first += part_of(trial->coverage, i).frames;
    for (int i = 0; i < frames; i++) {
        trial->scores[first + i] = number_at(record, "scores", i);
        trial->vmafs[first + i] = number_at(record, "vmafs", i);
        trial->bytes[first + i] = (int)fmax(number_at(record, "bytes", i), 0);
    }
    json_object_foreach (json_object_get(record, "sums"), text, sum) {
        const double before = json_number_value(json_object_get(trial->means, text));

        if (json_is_number(sum) &&
            json_object_set_new(trial->means, text, json_real(before + json_number_value(sum))))
            return cli_fail("out of memory");
    }
    trial->weight += json_number_value(json_object_get(record, "weight"));
    trial->delay = MAX(trial->delay, (int)json_integer_value(json_object_get(record, "delay")));
    ladder->scored_model = text_format("%s", json_text_at(record, "model"));
    for (size_t i = 0; (text = json_string_value(json_array_get(warnings, i))); i++)
        if (encode_note(&ladder->warnings, FOVEA_REPORT_WARNING, "%s", text))
            return EXIT_BAD_INPUT;
    return 0;
}

/* Two runs of an encoder can differ, so packets go only with the record that lies beside them. */
static json_t *load_record(const Request *r, const Trial *trial, int index)
{
    const Ladder *ladder = r->ladder;
    const CacheKey key = key_of(ladder, trial, index);
    json_t *record = NULL;

    if (r->keeps_packets && !access(trial_packets_path(ladder, trial, index).text, R_OK))
        record = cache_load(&ladder->encodes, key);
    if (!record && !r->needs_packets)
        record = cache_load(&ladder->cache, key);
    if (json_array_size(json_object_get(record, "scores")) ==
        (size_t)part_of(r->coverage, index).frames)
        return record;
    json_decref(record);
    return NULL;
}

static int save_record(const Request *r, Trial *trial, int index, const PassEncode *encode)
{
    const CacheKey key = key_of(r->ladder, trial, index);

    if (encode->path && rename(encode->path, trial_packets_path(r->ladder, trial, index).text))
        return cli_fail("cannot write '%s': %s", encode->path, strerror(errno));
    if ((encode->path && cache_save(&r->ladder->encodes, key, encode->record)) ||
        cache_save(&r->ladder->cache, key, encode->record))
        return EXIT_BAD_INPUT;
    return add_record(r->ladder, trial, index, encode->record);
}

/* ---- Encoding ---- */

static int encode_batch(const Request *r, int index, Trial **batch, int count)
{
    const Coverage part = part_of(r->coverage, index);
    PassEncode encodes[FOVEA_MAX_RENDITIONS];
    Arena arena = { .blocks = NULL };

    for (int i = 0; i < count; i++) {
        const Path path = trial_packets_path(r->ladder, batch[i], index);

        encodes[i] = (PassEncode){ .encoding = &batch[i]->encoding };
        if (r->keeps_packets)
            encodes[i].path = fovea_arena_printf(&arena, "%s.%d", path.text, r->ladder->segment);
    }
    int status =
        arena.failed ? cli_fail("out of memory") : pass_run(r->ladder, &part, encodes, count);

    for (int i = 0; i < count; i++) {
        if (!status)
            status = save_record(r, batch[i], index, &encodes[i]);
        json_decref(encodes[i].record);
    }
    fovea_arena_free(&arena);
    return status;
}

/* Where there are enough parts, a process takes all trials of its own, so that they share a pass.
 */
static int is_ours(const Request *r, int trial, int part)
{
    const int segments = r->ladder->segments, parts = coverage_parts(r->coverage);

    return !segments || (parts >= 2 * segments ? part : trial * parts + part) % segments ==
                            r->ladder->segment - 1;
}

static int run_part(const Request *r, int index, int *waits)
{
    Ladder *ladder = r->ladder;
    Trial *batch[FOVEA_MAX_RENDITIONS];
    int64_t memory = 0;
    int count = 0, status = 0;

    for (int i = 0; i < r->count && !status; i++) {
        Trial *trial = r->trials[i];
        json_t *record = load_record(r, trial, index);
        const int64_t needed =
            (int64_t)BYTES_PER_PIXEL * trial->encoding.size.width * trial->encoding.size.height;

        if (record || !is_ours(r, i, index)) {
            status = record ? add_record(ladder, trial, index, record) : 0;
            ladder->status.total -= part_of(r->coverage, index).frames;
            *waits |= !record;
            json_decref(record);
            continue;
        }
        if (count == FOVEA_MAX_RENDITIONS ||
            (count && !r->needs_packets && memory + needed > ladder->memory)) {
            status = encode_batch(r, index, batch, count);
            memory = count = 0;
        }
        trial->is_new = 1;
        batch[count++] = trial;
        memory += needed;
    }
    return status || !count ? status : encode_batch(r, index, batch, count);
}

static Trial *new_trial(Ladder *ladder, const Coverage *coverage, const Encoding *encoding)
{
    Arena *arena = &ladder->arena;
    Trial *trial = ARENA_NEW(arena, Trial, 1);

    if (!trial)
        return NULL;
    *trial = (Trial){ *encoding,
                      coverage,
                      ARENA_NEW(arena, double, coverage->frames),
                      ARENA_NEW(arena, double, coverage->frames),
                      ARENA_NEW(arena, int, coverage->frames),
                      .means = json_object() };
    return json_array_append_new(ladder->owned, trial->means) || arena->failed ? NULL : trial;
}

int trials_run(Ladder *ladder, const Coverage *coverage, const Encoding *encodings, int count,
               int needs_packets, Trial **trials)
{
    const int keeps_packets = coverage == &ladder->whole && *ladder->encodes.folder.text;
    const Request request = { ladder, coverage, trials, count, needs_packets, keeps_packets };
    int waits = 0;

    for (int i = 0; i < count; i++)
        if (!(trials[i] = new_trial(ladder, coverage, &encodings[i])))
            return cli_fail("out of memory");
    for (int part = 0; part < coverage_parts(coverage); part++)
        if (run_part(&request, part, &waits))
            return EXIT_BAD_INPUT;
    for (int i = 0; i < count; i++) {
        const char *series = NULL;
        json_t *sum = NULL;

        json_object_foreach (trials[i]->means, series, sum) {
            json_real_set(sum, json_real_value(sum) / trials[i]->weight);
        }
    }
    return waits ? LADDER_WAITS : 0;
}
