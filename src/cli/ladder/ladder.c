/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea ladder`: its steps, in order. */
#include "cli/ladder/ladder.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "cli/compare/results.h"
#include "cli/ladder/delivery.h"
#include "cli/ladder/options.h"
#include "cli/ladder/pass.h"
#include "cli/ladder/per_shot.h"
#include "cli/ladder/result.h"
#include "cli/ladder/samples.h"
#include "cli/ladder/search.h"
#include "cli/ladder/trials.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/package/folder.h"
#include "cli/package/muxer.h"
#include "cli/report/report.h"
#include "cli/title/analysis.h"

#define JSON_STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(10))

typedef struct Job {
    Ladder ladder;
    LadderOptions options;
    Output json, report;
    PackageFolder folder;
    Comparison check; /* of the package */
    json_t *result;
} Job;

/* ---- Setting up. Whatever can fail does so before the long work. ---- */

static int open_package(Job *job)
{
    const LadderOptions *o = &job->options;
    const char *const paths[] = { job->ladder.title.path, o->json, o->report, o->log, o->cache };

    if (package_folder_open(&job->folder, o->package, job->ladder.segments > 0))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && package_folder_holds(&job->folder, paths[i]))
            return cli_fail("'%s' cannot be in the package's folder, which is replaced whole. It "
                            "gets its own ladder.json and report.html",
                            paths[i]);
    job->ladder.encodes.folder = job->folder.work;
    return 0;
}

static int open_outputs(Job *job)
{
    const LadderOptions *o = &job->options;
    Ladder *ladder = &job->ladder;
    char *source = (char *)ladder->title.path;

    if (output_check(o->json, &source, 1) || output_check(o->report, &source, 1) ||
        output_check(o->log, &source, 1) || (o->package && open_package(job)))
        return EXIT_BAD_INPUT;
    if (!ladder->segments && (output_open(&job->json, o->json, FOVEA_OUTPUT_LADDER) ||
                              output_open(&job->report, o->report, FOVEA_OUTPUT_REPORT)))
        return EXIT_BAD_INPUT;
    if (o->log && !(ladder->status.log = fopen(o->log, "ae")))
        return cli_fail("cannot write '%s': %s", o->log, strerror(errno));
    if (!o->has_no_cache && cache_open(&ladder->cache, o->cache))
        return EXIT_BAD_INPUT;
    if (ladder->segments && !*ladder->cache.folder.text)
        return cli_fail("--segment needs a --cache that all processes share");
    return 0;
}

static int test_audio(Job *job)
{
    const Title *title = &job->ladder.title;
    AudioTrack audio;
    int status = audio_choose(&audio, &title->decoder, job->options.audio_stream);

    if (status || !audio.stream)
        return status;
    if (title->edits_timeline)
        return cli_fail("--source-filter changes the video's timeline, so the audio would not fit. "
                        "Edit the source first, or give --audio-stream none");
    status = audio_open(&audio, 1);
    audio_close(&audio);
    if (status || !audio.others)
        return status;
    return encode_note(&job->ladder.warnings, FOVEA_REPORT_WARNING,
                       "The package has only stream %d of the source's %d audio streams. "
                       "--audio-stream chooses another",
                       audio.stream->index, audio.others + 1);
}

static void set_gop(Job *job)
{
    const double frames = job->options.gop * av_q2d(job->ladder.title.rate);

    job->ladder.settings.gop = frames > 0 ? (int)CLAMP(round(frames), 1, 1e6) : 0;
}

static int set_up(Job *job, int argc, char **argv)
{
    Ladder *ladder = &job->ladder;
    const int status = ladder_parse_options(ladder, &job->options, argc, argv);

    if (status)
        return status;
    if (!(ladder->owned = json_array()))
        return cli_fail("out of memory");
    if (title_open(&ladder->title) || ladder_fit_options(ladder, &job->options) ||
        open_outputs(job))
        return EXIT_BAD_INPUT;
    set_gop(job);
    if (pass_test(ladder, ladder->sizes[ladder->size_count - 1]))
        return EXIT_BAD_INPUT;
    return job->options.package ? test_audio(job) : 0;
}

/* ---- The work ---- */

static int analyse(Job *job)
{
    Ladder *ladder = &job->ladder;
    const Title *title = &ladder->title;

    if (title_analyse(&ladder->title, job->options.deinterlace, &ladder->cache, &ladder->status))
        return EXIT_BAD_INPUT;
    set_gop(job);
    status_print(&ladder->status, "%s: %dx%d, %d frame%s, %s, %d shot%s%s%s", title->path,
                 title->first->width, title->first->height, title->frames,
                 title->frames > 1 ? "s" : "", clock_text(title_time(title, title->frames)).text,
                 title->shot_count, title->shot_count > 1 ? "s" : "",
                 title->added_filters ? ", after " : "",
                 title->added_filters ? title->added_filters : "");
    if (job->options.package && title_time(title, title->frames) < 1)
        return cli_fail("'%s' is shorter than the one second that a package needs", title->path);
    if (title->has_errors &&
        encode_diagnose(&ladder->warnings,
                        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_LADDER_SOURCE_DAMAGED,
                                         FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO),
                        0))
        return EXIT_BAD_INPUT;
    return trials_cover_title(ladder);
}

static int encode(Job *job)
{
    Ladder *ladder = &job->ladder;
    int status = 0;

    if ((status = analyse(job)) ||
        (status = samples_choose(ladder, job->options.samples, job->options.sample_seconds)) ||
        (status = search_rungs(ladder)) ||
        (ladder->settings.is_per_shot && (status = per_shot_refine(ladder))))
        return status;
    if (job->options.package)
        status = delivery_encode(ladder);
    title_release_frames(&ladder->title);
    return status;
}

static int make_package(Job *job)
{
    const char *folder = job->folder.staging.text;
    AudioTrack audio;

    if (package_folder_stage(&job->folder) ||
        audio_choose(&audio, &job->ladder.title.decoder, job->options.audio_stream) ||
        delivery_mux(&job->ladder, &audio, folder) ||
        delivery_check(&job->ladder, folder, &job->check))
        return EXIT_BAD_INPUT;
    return comparison_add_defects(&job->check);
}

/* ---- The results ---- */

static int write_files(Job *job, Output *json, Output *report)
{
    const int status = output_json(json, job->result, JSON_STYLE);

    job->check.source.path = job->ladder.title.path;
    return status || !report->file ? status : report_write(&job->check, job->result, report);
}

/* The reports read the segments, so they are written before those move. */
static int publish_package(Job *job)
{
    const char *folder = job->folder.staging.text;
    Output json = { .file = NULL }, report = { .file = NULL };
    const int failed =
        output_open(&json, path_of(folder, "ladder.json").text, FOVEA_OUTPUT_LADDER) ||
        output_open(&report, path_of(folder, "report.html").text, FOVEA_OUTPUT_REPORT) ||
        write_files(job, &json, &report);

    output_discard(&json);
    output_discard(&report);
    return failed ? EXIT_BAD_INPUT : package_folder_publish(&job->folder);
}

static int has_warning(const EncodeResult *encode, const json_t *text)
{
    const json_t *warnings = encode->notes[FOVEA_REPORT_WARNING];

    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_equal(text, json_array_get(warnings, i)))
            return 1;
    return 0;
}

/* A warning that holds for all rungs is printed once. */
static void print_warnings(Job *job)
{
    const Comparison *c = &job->check;

    for (int e = -1; e < c->count; e++) {
        const EncodeResult *from = e < 0 ? &job->ladder.warnings : &c->encodes[e];
        const json_t *text = NULL;

        for (size_t i = 0; (text = json_array_get(from->notes[FOVEA_REPORT_WARNING], i)); i++) {
            int is_common = 1;

            for (int other = 0; other < c->count && e >= 0; other++)
                is_common &= has_warning(&c->encodes[other], text);
            if (e >= 0 && (has_warning(&job->ladder.warnings, text) || (is_common && e)))
                continue;
            status_print(&job->ladder.status, "fovea: warning: %s%s%s",
                         is_common ? "" : from->video.name, is_common ? "" : ": ",
                         json_string_value(text));
        }
    }
}

static int check_outcome(Job *job)
{
    Ladder *ladder = &job->ladder;
    int status = 0;

    for (const Rung *rung = ladder->rungs; rung < ladder->rungs + ladder->rung_count; rung++) {
        const Trial *trial = rung->trial;

        if (fabs(trial->score - ladder->target) > ladder->score.tolerance) {
            cli_fail("no CRF was found for %g at %dx%d: the nearest is %g, with %.*f",
                     ladder->target, trial->encoding.size.width, trial->encoding.size.height,
                     trial->encoding.crf, ladder->score.decimals, trial->score);
            status = EXIT_GATE_FAILED;
        }
    }
    for (int i = 0; i < job->check.count; i++) {
        const FoveaVerdict *verdict = encode_verdict(&job->check.encodes[i]);

        if (verdict && verdict->defect_count) {
            cli_fail("%s has the defect %s", job->check.encodes[i].video.name,
                     fovea_diagnostic_info(verdict->defects->code)->name);
            status = EXIT_GATE_FAILED;
        }
    }
    return status;
}

static int finish(Job *job)
{
    const LadderOptions *o = &job->options;
    FILE *file =
        destinations_on_stdout(&(Destinations){ o->json, .report = o->report }) ? stderr : stdout;

    if (o->package && make_package(job))
        return EXIT_BAD_INPUT;
    if (!(job->result = result_pack(&job->ladder)))
        return cli_fail("out of memory");
    const int status = write_files(job, &job->json, &job->report);

    if (o->package && publish_package(job))
        return EXIT_BAD_INPUT;
    progress_clear();
    print_warnings(job);
    result_print(file, &job->ladder);
    if (o->package)
        fprintf(file,
                "'%s' has " PACKAGE_PLAYLIST ", " PACKAGE_MANIFEST
                ", report.html and ladder.json\n",
                printable(o->package).text);
    const int outcome = check_outcome(job);

    return MAX(status, outcome);
}

static void free_job(Job *job)
{
    Ladder *ladder = &job->ladder;

    comparison_free(&job->check);
    json_decref(job->result);
    output_discard(&job->json);
    output_discard(&job->report);
    package_folder_close(&job->folder);
    if (ladder->status.log)
        fclose(ladder->status.log);
    title_close(&ladder->title);
    av_dict_free(&ladder->settings.extra);
    encode_free_notes(&ladder->warnings);
    json_decref(ladder->owned);
    fovea_arena_free(&ladder->arena);
}

int ladder_main(int argc, char **argv)
{
    Job job = { .result = NULL };

    ffmpeg_log_capture();
    setenv("SVT_LOG", "0", 0); /* SVT-AV1 prints without going through av_log() */
    int status = set_up(&job, argc, argv);

    if (!status)
        status = encode(&job);
    if (job.ladder.segments && (!status || status == LADDER_WAITS)) {
        puts(status ? "unfinished" : "finished");
        status = 0;
    } else if (!status) {
        status = finish(&job);
    }
    if (status == EXIT_BAD_INPUT && job.ladder.status.log)
        fprintf(job.ladder.status.log, "fovea: %s\n", cli_last_error().text);
    free_job(&job);
    return status;
}
