/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cli/common/json.h"
#include "cli/ladder/command.h"
#include "cli/ladder/estimate.h"
#include "cli/package/muxer.h"

enum {
    LADDER_FORMAT = 1
};

/* Trials with a CRF for each shot give up some of the mean on purpose, and are left out. */
static void mark_hull(const Ladder *ladder, uint8_t *is_on_hull)
{
    RatePoint points[MAX_POINTS];
    int count = 0;

    for (int i = 0; i < ladder->count; i++)
        if (!ladder->trials[i]->encoding.shot_crfs)
            points[count++] = (RatePoint){ ladder->trials[i]->kbps, ladder->trials[i]->score, i };
    for (count = curve_hull(points, count); count--;)
        is_on_hull[points[count].index] = 1;
}

static double worst_shot_score(const Ladder *ladder, const Trial *trial)
{
    double worst = INFINITY;

    for (int i = 0; i < ladder->title.shot_count && trial->coverage == &ladder->whole; i++)
        worst = MIN(worst, trial_shot_score(ladder, trial, i));
    return worst;
}

/* ---- JSON. Where memory runs out, `failed` is set. ---- */

static json_t *pack_rate(double kbps)
{
    return json_integer(llround(1000 * kbps));
}

static json_t *pack_trial(const Ladder *ladder, const Trial *trial)
{
    const Encoding *e = &trial->encoding;

    return json_pack(
        "{s:i, s:i, s:f, s:o, s:f, s:f, s:O, s:f, s:f, s:f, s:o, s:o, s:b}", "width", e->size.width,
        "height", e->size.height, "crf", e->crf, "bit_rate", pack_rate(trial->kbps), "vmaf",
        trial->vmaf, "vmaf_p1", trial->vmaf_p1, "means", trial->means, "score", trial->score,
        "score_error", trial->score_error, "bit_rate_error", trial->rate_error, "worst_shot",
        json_number_or_null(worst_shot_score(ladder, trial)), "max_bit_rate",
        e->max_rate ? json_integer(e->max_rate) : json_null(), "is_per_shot", e->shot_crfs != NULL);
}

static json_t *pack_points(const Ladder *ladder, int *failed)
{
    uint8_t is_on_hull[MAX_POINTS] = { 0 };
    json_t *points = json_array();

    mark_hull(ladder, is_on_hull);
    for (int i = 0; i < ladder->count; i++) {
        json_t *point = pack_trial(ladder, ladder->trials[i]);

        *failed |= json_object_set_new(point, "on_hull", json_boolean(is_on_hull[i]));
        *failed |= json_array_append_new(points, point);
    }
    return points;
}

static json_t *pack_rung(const Ladder *ladder, int index, int *failed)
{
    const Rung *rung = &ladder->rungs[index];
    const Trial *trial = rung->trial, *delivered = rung->delivered;
    const double *shot_crfs = trial->encoding.shot_crfs;
    json_t *object = pack_trial(ladder, trial);
    char *command = shot_crfs ? NULL : ladder_command(ladder, &trial->encoding);

    *failed |= json_object_set_new(object, "target", json_real(rung->target));
    *failed |= json_object_set_new(object, "command", command ? json_text(command) : json_null());
    av_free(command);
    if (shot_crfs) {
        json_t *crfs = json_array(), *scores = json_array();

        for (int i = 0; i < ladder->title.shot_count; i++)
            *failed |= json_array_append_new(crfs, json_real(shot_crfs[i])) |
                       json_array_append_new(scores, json_real(trial_shot_score(ladder, trial, i)));
        *failed |= json_object_set_new(object, "shot_crfs", crfs) |
                   json_object_set_new(object, "shot_scores", scores);
    }
    if (delivered)
        *failed |= json_object_set_new(
            object, "delivered",
            json_pack("{s:f, s:o, s:o, s:f, s:f, s:i, s:s}", "crf", delivered->encoding.crf,
                      "bit_rate", pack_rate(delivered->kbps), "peak_bit_rate",
                      pack_rate(rung->peak_kbps), "score", delivered->score, "vmaf",
                      delivered->vmaf, "encodes", rung->encodes, "playlist",
                      package_playlist_name(index).text));
    return object;
}

json_t *result_pack(const Ladder *ladder)
{
    const Title *title = &ladder->title;
    const Coverage *searched = ladder->searched;
    json_t *rungs = json_array(), *shots = json_array(), *samples = json_array();
    json_t *warnings = ladder->warnings.notes[FOVEA_REPORT_WARNING];
    int failed = 0;

    for (int i = 0; i < ladder->rung_count; i++)
        failed |= json_array_append_new(rungs, pack_rung(ladder, i, &failed));
    for (int i = 0; i < title->shot_count; i++)
        failed |=
            json_array_append_new(shots, json_pack("{s:i, s:f}", "frame", title->shots[i], "time",
                                                   title_time(title, title->shots[i])));
    for (int i = 0; i < searched->count && ladder->sampling; i++)
        failed |= json_array_append_new(
            samples,
            json_pack("{s:f, s:f, s:f}", "time", title_time(title, searched->spans[i].first),
                      "seconds", title_seconds(title, searched->spans[i]), "weight",
                      searched->weights[i]));
    json_t *root = json_pack(
        "{s:i, s:s, s:o, s:o, s:s, s:o, s:s, s:f, s:s?, s:i, s:i, s:f, s:o, s:o, s:o, s:o, s:o}",
        "fovea_ladder", LADDER_FORMAT, "version", fovea_version(), "source", json_text(title->path),
        "model", json_text(ladder->scored_model.text), "encoder", ladder->settings.profile.name,
        "preset", json_text(ladder->settings.preset ? ladder->settings.preset : ""), "score",
        ladder->score.name, "gop", ladder->settings.gop / av_q2d(title->rate), "added_filters",
        title->added_filters, "frames", searched->frames, "title_frames", title->frames, "seconds",
        title_time(title, title->frames), "warnings",
        warnings ? json_incref(warnings) : json_array(), "rungs", rungs, "points",
        pack_points(ladder, &failed), "samples", samples, "shots", shots);

    if (!failed)
        return root;
    json_decref(root);
    return NULL;
}

/* ---- Text ---- */

static void print_head(FILE *file, const Ladder *ladder, const char *more)
{
    const int is_mean = isnan(ladder->score.percentile) && !ladder->score.is_harmonic;

    fprintf(file, "    size      crf    kbit/s%s %7s%s %7s%s\n", ladder->sampling ? "     " : "",
            is_mean ? ladder->score.series : ladder->score.name, ladder->sampling ? "      " : "",
            ladder->score.scale == SCALE_VMAF && is_mean ? "p1" : "vmaf", more);
}

static void print_trial(FILE *file, const Ladder *ladder, const Trial *trial, const char *more)
{
    const Score *score = &ladder->score;
    const int is_mean = isnan(score->percentile) && !score->is_harmonic;
    const int width = (int)strlen(is_mean ? score->series : score->name);
    const int has_errors = trial->coverage != &ladder->whole, pad = ladder->sampling != NULL;

    fprintf(file, "%5dx%-5d %5s %9.0f%-*s %*.*f%-*s %7.2f%s\n", trial->encoding.size.width,
            trial->encoding.size.height,
            trial->encoding.shot_crfs ? "shots" : text_format("%g", trial->encoding.crf).text,
            trial->kbps, 5 * pad + has_errors,
            has_errors ? text_format(" ±%.0f%%", ceil(100 * trial->rate_error)).text : "",
            MAX(width, 7), score->decimals, trial->score, 6 * pad + has_errors,
            has_errors ? text_format(" ±%.*f", score->decimals, trial->score_error).text : "",
            score->scale == SCALE_VMAF && is_mean ? trial->vmaf_p1 : trial->vmaf, more);
}

static int by_size_and_rate(const void *first, const void *second)
{
    const RatePoint *a = first, *b = second;

    if (a->quality != b->quality)
        return a->quality < b->quality ? 1 : -1;
    return (a->kbps < b->kbps) - (a->kbps > b->kbps);
}

static void print_trials(FILE *file, const Ladder *ladder)
{
    uint8_t is_on_hull[MAX_POINTS] = { 0 };
    RatePoint order[MAX_POINTS];

    mark_hull(ladder, is_on_hull);
    for (int i = 0; i < ladder->count; i++)
        order[i] =
            (RatePoint){ ladder->trials[i]->kbps, ladder->trials[i]->encoding.size.width, i };
    qsort(order, ladder->count, sizeof(*order), by_size_and_rate);
    fprintf(file, "%d trials of %d frames with %s, scored by %s\n", ladder->count,
            ladder->searched->frames, ladder->settings.profile.name,
            printable(ladder->scored_model.text).text);
    if (ladder->sampling)
        fprintf(file, "The figures predict all %d frames from %d samples, with 95%% intervals\n",
                ladder->title.frames, ladder->searched->count);
    print_head(file, ladder, "");
    for (const RatePoint *p = order; p < order + ladder->count; p++)
        print_trial(file, ladder, ladder->trials[p->index],
                    isnan(ladder->target) && is_on_hull[p->index] ? "  on the hull" : "");
}

void result_print(FILE *file, const Ladder *ladder)
{
    const Rung *rungs = ladder->rungs, *end = rungs + ladder->rung_count;
    const int is_per_shot = ladder->settings.is_per_shot;

    print_trials(file, ladder);
    fprintf(file, "\n%s\n", isnan(ladder->target) ? "The rungs" : "Nearest to the target");
    print_head(file, ladder, is_per_shot ? "  worst shot" : "");
    for (const Rung *rung = rungs; rung < end; rung++) {
        const double worst = worst_shot_score(ladder, rung->trial);

        print_trial(file, ladder, rung->trial,
                    is_per_shot ? text_format(" %11.*f", ladder->score.decimals, worst).text : "");
    }
    if (rungs->delivered) {
        fputs("\nDelivered\n", file);
        print_head(file, ladder, "  peak kbit/s");
        for (const Rung *rung = rungs; rung < end; rung++)
            print_trial(file, ladder, rung->delivered,
                        text_format(" %12.0f", rung->peak_kbps).text);
    }
    fputs("\n", file);
    if (is_per_shot && !rungs->delivered)
        fputs("--json lists each shot's CRF, and --package encodes the rungs.\n", file);
    for (const Rung *rung = rungs; rung < end && !is_per_shot && !rung->delivered; rung++) {
        char *command = ladder_command(ladder, &rung->trial->encoding);

        fprintf(file, "%s\n", command ? command : "");
        av_free(command);
    }
}
