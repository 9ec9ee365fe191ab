/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/delivery.h"

#include <math.h>

#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/compare/package.h"
#include "cli/compare/scoring.h"
#include "cli/ladder/prediction.h"
#include "cli/ladder/search.h"
#include "cli/ladder/trials.h"
#include "cli/package/muxer.h"

#define MAX_DISAGREEMENT                                                                           \
    0.5 /* in VMAF, between a rung as it was encoded and as it is read back                        \
         */

enum {
    MAX_ENCODES = 4,
    SEGMENT_OVERHEAD = 400, /* bytes of MP4 boxes and repeated headers */
    FRAME_OVERHEAD = 20
};

/* ---- Encoding ---- */

static double excess_rate(const Ladder *ladder, const Trial *trial)
{
    return ladder->max_kbps ? MAX(log(trial->kbps / ladder->max_kbps), 0) : 0;
}

/* In tolerances. A bit rate over the limit is worse than any score. */
static double miss_of(const Ladder *ladder, const Rung *rung, const Trial *trial)
{
    return fabs(trial->score - rung->trial->score) / ladder->score.tolerance +
           (excess_rate(ladder, trial) > 0 ? 1000 : 0);
}

/* The loss per unit of CRF: between two encodes of the title, or else that of the samples. */
static double slope_of(const Ladder *ladder, const Rung *rung, const Trial *a, const Trial *b)
{
    const double typical = predict_slope(ladder, rung->trial);

    if (!b || a->encoding.crf == b->encoding.crf)
        return typical;
    const double slope =
        (score_to_loss(&ladder->score, a->score) - score_to_loss(&ladder->score, b->score)) /
        (a->encoding.crf - b->encoding.crf);

    return CLAMP(slope, typical / 3, 3 * typical);
}

/* Returns whether the corrected encoding differs from the trial's. */
static int correct(const Ladder *ladder, const Rung *rung, const Trial *trial, double slope,
                   Encoding *next)
{
    const CrfScale *scale = &ladder->settings.profile.crf;
    const double loss = score_to_loss(&ladder->score, rung->trial->score) -
                        score_to_loss(&ladder->score, trial->score);
    double shift = loss / slope;

    if (ladder->max_kbps) {
        const double least = scale->doubling * log2(trial->kbps / (0.97 * ladder->max_kbps));

        shift = MAX(shift, excess_rate(ladder, trial) > 0 ? MAX(2 * least, scale->step) : least);
    }
    *next = trial->encoding;
    next->crf = encoder_round_crf(&ladder->settings, next->crf + shift);
    return !next->shot_crfs && next->crf != trial->encoding.crf;
}

/* The highest rate of a segment, as RFC 8216 has it: one of under half the length joins the last.
 */
static double peak_kbps(const Ladder *ladder, const Trial *trial)
{
    const Title *title = &ladder->title;
    const double half = 0.4 * ladder->settings.gop / av_q2d(title->rate);
    double peak = 0, bytes = 0;

    for (int first = 0, end = 1; end <= title->frames; end++) {
        bytes += trial->bytes[end - 1] + FRAME_OVERHEAD;
        if (end < title->frames && !title_starts_period(title, end, ladder->settings.gop))
            continue;
        bytes += SEGMENT_OVERHEAD;
        peak = MAX(peak, 8e-3 * bytes / title_seconds(title, (Span){ first, end }));
        if (title_seconds(title, (Span){ end, title->frames }) >= half) {
            first = end;
            bytes = 0;
        }
    }
    return peak;
}

static int finish_rung(Ladder *ladder, Rung *rung)
{
    const Trial *trial = rung->delivered;
    const int decimals = ladder->score.decimals;

    rung->peak_kbps = peak_kbps(ladder, trial);
    if (excess_rate(ladder, trial) > 0)
        return cli_fail("the rung of %.0f kbit/s does not keep to --max-bit-rate", trial->kbps);
    if (miss_of(ladder, rung, trial) <= 1)
        return 0;
    return encode_note(&ladder->warnings, FOVEA_REPORT_WARNING,
                       "The rung of %.0f kbit/s scores %.*f, and no CRF came nearer to %.*f",
                       trial->kbps, decimals, trial->score, decimals, rung->trial->score);
}

int delivery_encode(Ladder *ladder)
{
    Encoding encodings[MAX_RUNGS];
    Trial *trials[MAX_RUNGS];
    Rung *open[MAX_RUNGS];
    int count = ladder->rung_count;

    for (int i = 0; i < count; i++) {
        open[i] = &ladder->rungs[i];
        encodings[i] = open[i]->trial->encoding;
    }
    for (int round = 0; round < MAX_ENCODES && count; round++) {
        status_start(&ladder->status, round ? "Encoding again" : "Encoding the package",
                     (double)count * ladder->title.frames);
        const int status = search_try(ladder, &ladder->whole, encodings, count, 1, trials);
        const int encoded = count;

        if (status)
            return status;
        count = 0;
        for (int i = 0; i < encoded; i++) {
            Rung *rung = open[i];
            const double slope = slope_of(ladder, rung, trials[i], rung->delivered);

            rung->encodes++;
            if (!round || miss_of(ladder, rung, trials[i]) < miss_of(ladder, rung, rung->delivered))
                rung->delivered = trials[i];
            if (miss_of(ladder, rung, trials[i]) > 1 &&
                correct(ladder, rung, trials[i], slope, &encodings[count]))
                open[count++] = rung;
        }
    }
    for (int i = 0; i < ladder->rung_count; i++)
        if (finish_rung(ladder, &ladder->rungs[i]))
            return EXIT_BAD_INPUT;
    return 0;
}

/* ---- Muxing ---- */

int delivery_mux(Ladder *ladder, AudioTrack *audio, const char *folder)
{
    const Title *title = &ladder->title;
    const int parts = coverage_parts(&ladder->whole);
    PackageContents contents = { .count = ladder->rung_count,
                                 title->frames,
                                 title->ticks,
                                 title->rate,
                                 title_shape(title),
                                 ladder->settings.gop,
                                 .audio = audio->stream ? audio : NULL };

    for (int i = 0; i < ladder->rung_count; i++) {
        const Rung *rung = &ladder->rungs[i];
        const char **paths = ARENA_NEW(&ladder->arena, const char *, parts);

        for (int p = 0; p < parts && paths; p++)
            paths[p] = fovea_arena_printf(&ladder->arena, "%s",
                                          trial_packets_path(ladder, rung->delivered, p).text);
        contents.videos[i] = (PackageVideo){ paths, parts, rung->delivered->kbps, rung->peak_kbps };
        contents.delay = MAX(contents.delay, rung->delivered->delay);
    }
    if (ladder->arena.failed)
        return cli_fail("out of memory");
    audio->shifts = title->shifts;
    audio->shift_count = title->shift_count;
    status_print(&ladder->status, "Writing the segments");
    int status = audio->stream ? audio_open(audio, title_time(title, title->frames)) : 0;

    if (!status)
        status = package_mux(&contents, folder);
    audio_close(audio);
    if (!status && audio->errors)
        status =
            encode_note(&ladder->warnings, FOVEA_REPORT_WARNING,
                        "The source's audio has %d damaged packet%s, where the package is silent",
                        audio->errors, audio->errors > 1 ? "s" : "");
    if (!status && audio->drops_channels)
        status = encode_note(&ladder->warnings, FOVEA_REPORT_WARNING,
                             "The source's audio does not say what its channels are, so the "
                             "package has the first two");
    return status;
}

/* ---- Checking ---- */

/* Only the package's own checks have run, so any diagnostic is a fault in it. */
static int check_manifest(Ladder *ladder, Comparison *c, const char *folder, const char *name)
{
    const Video video = { .path = comparison_copy_text(c, path_of(folder, "%s", name).text) };

    if (!video.path || comparison_add_package(c, &video))
        return EXIT_BAD_INPUT;
    if (c->failure_count || c->count != ladder->rung_count)
        return cli_fail("the package fails its check: %s cannot be read back with its %d rungs",
                        name, ladder->rung_count);
    for (const EncodeResult *encode = c->encodes; encode < c->encodes + c->count; encode++)
        if (encode->diagnostics)
            return cli_fail(
                "the package fails its check: %s: %s", name,
                json_string_value(json_array_get(encode->notes[FOVEA_REPORT_WARNING], 0)));
    return 0;
}

static int check_dash(Ladder *ladder, const char *folder)
{
    Comparison c = { .count = 0 };

    if (!av_find_input_format("dash"))
        return encode_note(&ladder->warnings, FOVEA_REPORT_WARNING,
                           "This build cannot read DASH, so only the HLS playlists were checked");
    const int status = check_manifest(ladder, &c, folder, PACKAGE_MANIFEST);

    comparison_free(&c);
    return status;
}

static void on_progress(void *opaque, double fraction)
{
    Status *status = opaque;

    status_advance(status, fraction > status->done ? fraction - status->done : 0);
}

int delivery_check(Ladder *ladder, const char *folder, Comparison *c)
{
    const Title *title = &ladder->title;
    const int is_regular = title->can_seek && title->ticks[title->frames] == title->frames;

    c->settings[SETTING_METRICS] = ladder->metrics;
    c->settings[SETTING_MODEL] = ladder->model;
    c->settings[SETTING_ALIGN] = "0";
    c->settings[SETTING_SYNC] = is_regular ? NULL : "index";
    c->source = (Video){ title->path, .options = title->options };
    c->runner = (GraphRunner){ ladder->threads, .on_progress = on_progress,
                               .progress_opaque = &ladder->status };
    status_start(&ladder->status, "Checking the package", 1);
    if (check_dash(ladder, folder) || check_manifest(ladder, c, folder, PACKAGE_PLAYLIST))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < c->count; i++)
        if (!(c->encodes[i].video.name = comparison_copy_text(c, package_playlist_name(i).text)))
            return EXIT_BAD_INPUT;
    if (comparison_run(c))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < c->count; i++) {
        const EncodeResult *encode = &c->encodes[i];
        const FoveaQualityInfo *info = encode_info(encode);
        const double vmaf = encode_pool(encode, info->series[info->lead_series], FOVEA_POOL_MEAN);

        if (encode->video.frames != title->frames || encode->video.errors ||
            !(fabs(vmaf - ladder->rungs[i].delivered->vmaf) <= MAX_DISAGREEMENT))
            return cli_fail("the package fails its check: %s plays %d frames at VMAF %.2f, but %d "
                            "were encoded at %.2f",
                            encode->video.name, (int)encode->video.frames, vmaf, title->frames,
                            ladder->rungs[i].delivered->vmaf);
    }
    return 0;
}
