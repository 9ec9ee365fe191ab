/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea ladder`: its options and its output. */
#include "cli/ladder/ladder.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>

#include "base/log.h"
#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/curves.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/encode.h"
#include "cli/ladder/ladder_command.h"
#include "cli/ladder/ladder_search.h"
#include "cli/ladder/ladder_trials.h"
#include "cli/media/decoder.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/graph_runner.h"
#include "cli/media/input.h"

static const char usage[] =
    "Usage: fovea ladder [OPTION]... SOURCE\n"
    "\n"
    "Encodes samples of the source at several sizes and CRFs, scores them, and proposes rungs at\n"
    "even steps of VMAF, each with its ffmpeg command. Lists are separated by commas, and\n"
    "defaults are shown in brackets.\n"
    "\n"
    "  --encoder NAME      x264, x265 or svtav1 [the first that is built in; x265 for HDR]\n"
    "  --preset NAME       encoder preset [medium; 8 for svtav1]\n"
    "  --sizes LIST        heights, as in 1080,720, or WxH [the source's and up to four smaller]\n"
    "  --crfs LIST         CRFs to try [five that suit the encoder]\n"
    "  --rungs N           number of rungs [5]\n"
    "  --floor X           VMAF of the lowest rung [60]\n"
    "  --ceiling X         VMAF of the highest rung [94]\n"
    "  --target X          instead of a ladder, find the CRF that gives this VMAF within 0.5,\n"
    "                      in at most six trials for each size. The default size is then the\n"
    "                      source's. The exit status is 1 if no CRF is found\n"
    "  --samples N         number of samples, spread over the source; 0 encodes all of it [6]\n"
    "  --sample-seconds X  length of each sample [4]\n"
    "  --pix-fmt NAME      pixel format of the encodes [yuv420p; yuv420p10le for HDR, and except\n"
    "                      with x264 for any source of over 8 bits]\n"
    "  --model NAME        VMAF model, or auto [vmaf_v0.6.1; for HDR, hdr_vmaf_v1.1.8_3d0h]\n"
    "  --metrics LIST      metrics whose means go into --json, as in vmaf+psnr [vmaf]\n"
    "  --json FILE         write the trials and rungs, which 'fovea bdrate' can read; - is\n"
    "                      standard output\n"
    "  --threads N         number of threads [one per core]\n"
    "  --source-filter F   FFmpeg filter chain for the source, applied after rotation\n"
    "  --source-stream S   stream specifier for the source, as in v:1 [the main video]\n"
    "  --size WxH          size of a raw source [from its name]\n"
    "  --raw-pix-fmt NAME  pixel format of a raw source [from its name, or yuv420p]\n"
    "  --frame-rate R      frame rate of a raw source or image sequence [from the name, or 25]\n";

enum {
    LADDER_FORMAT = 1,
    DEFAULT_SIZES = 5,
    MAX_TRIALS = 6, /* for each size, with --target */
    MIN_SIDE = 16
};

#define NAMED_PRESETS "ultrafast,superfast,veryfast,faster,fast,medium,slow,slower,veryslow,placebo"

static const Encoder encoders[] = {
    { "x264", "libx264", "medium", { 18, 23, 28, 33, 38 }, 1, 51, 0.1, 0.12, 0 },
    { "x265", "libx265", "medium", { 18, 24, 29, 34, 39 }, 1, 51, 0.1, 0.11, 1 },
    { "svtav1", "libsvtav1", "8", { 20, 32, 42, 52, 61 }, 1, 63, 1, 0.05, 1 },
};

typedef struct Job {
    Ladder ladder;
    Size sizes[MAX_SIZES];
    double crfs[MAX_CRFS], target;
    int size_count, crf_count;
    RungPlan plan;
    const char *json;
    Output output;
} Job;

/* ---- Setting up ---- */

static int choose_encoder(Ladder *ladder, const char *word, int is_hdr)
{
    NameList built = { "" };

    /* Few players take H.264 with the 10 bits that HDR needs, so x264 is then the last choice. */
    for (int i = 0; i < COUNT_OF(encoders) && !ladder->encoder; i++) {
        const Encoder *encoder = &encoders[(i + is_hdr) % COUNT_OF(encoders)];

        if (!avcodec_find_encoder_by_name(encoder->name))
            continue;
        fovea_name_list_add(&built, encoder->word);
        ladder->encoder =
            !word || !av_strcasecmp(word, encoder->word) || !av_strcasecmp(word, encoder->name)
                ? encoder
                : NULL;
    }
    if (!ladder->encoder)
        return *built.text
                   ? cli_fail("this build has no encoder '%s'. It has: %s", word, built.text)
                   : cli_fail("this build has none of x264, x265 and SVT-AV1");
    ladder->preset = ladder->preset ? ladder->preset : ladder->encoder->preset;
    if (!av_isdigit(*ladder->encoder->preset) && !av_match_name(ladder->preset, NAMED_PRESETS))
        return cli_fail("unknown preset '%s'. The presets are: " NAMED_PRESETS, ladder->preset);
    if (av_isdigit(*ladder->encoder->preset) &&
        ladder->preset[strspn(ladder->preset, "-0123456789")])
        return cli_fail("the presets of %s are numbers, and not '%s'", ladder->encoder->word,
                        ladder->preset);
    return 0;
}

/*
 * Scales the source to `height`, which means the shorter side so that it also suits portrait video.
 * Both sides are made even.
 */
static Size size_with(Size source, int height)
{
    const double factor = (double)height / MIN(source.width, source.height);

    return (Size){ 2 * (int)(source.width * factor / 2 + 0.499),
                   2 * (int)(source.height * factor / 2 + 0.499) };
}

static int parse_sizes(Job *job, const char *list, Size source)
{
    Text copy = printable(list);
    char *rest = copy.text;

    for (char *word, *end = NULL; (word = strsep(&rest, ",")); job->size_count++) {
        const long height = strtol(word, &end, 10);
        Size size = size_with(source, (int)CLAMP(height, 0, FOVEA_MAX_SIDE));

        if (job->size_count == MAX_SIZES ||
            (*end && strcmp(end, "p") != 0 &&
             av_parse_video_size(&size.width, &size.height, word) < 0) ||
            MIN(size.width, size.height) < MIN_SIDE || (size.width | size.height) & 1)
            return cli_fail(
                "--sizes takes up to %d heights, or WxH with even sides from %d, not '%s'",
                MAX_SIZES, MIN_SIDE, word);
        if (size.width > source.width || size.height > source.height)
            return cli_fail("the size '%s' is larger than the source, which is %dx%d", word,
                            source.width, source.height);
        job->sizes[job->size_count] = size;
    }
    return 0;
}

static void choose_sizes(Job *job, Size source)
{
    static const int heights[] = { 2160, 1440, 1080, 720, 540, 360, 240, 144 };
    const int source_height = MIN(source.width, source.height);

    job->sizes[job->size_count++] = size_with(source, source_height);
    for (int i = 0; i < COUNT_OF(heights) && job->size_count < DEFAULT_SIZES && isnan(job->target);
         i++)
        if (heights[i] < 0.9 * source_height)
            job->sizes[job->size_count++] = size_with(source, heights[i]);
}

/*
 * Samples are cut before the source's filter runs, which would break a filter that edits the
 * timeline.
 */
static int edits_timeline(const AVFilterGraph *graph)
{
    for (unsigned i = 0; i < graph->nb_filters; i++)
        if (av_match_name(graph->filters[i]->filter->name, "trim,select,tpad,loop,concat"))
            return 1;
    return 0;
}

static int keep_frame(void *opaque, int output, AVFrame *frame)
{
    (void)output;
    av_frame_move_ref(opaque, frame);
    return RUNNER_STOPPED;
}

/* Gets the source's first frame, after rotation and filtering. */
static int probe_source(Ladder *ladder, AVFrame *first)
{
    VideoDecoder decoder = { ladder->source, "source", ladder->options, .threads = 1 };
    GraphRunner runner = { .threads = 1, .on_frame = keep_frame, .opaque = first };

    int status = EXIT_BAD_INPUT;

    if (decoder_open(&decoder) || decoder_need_reopen(&decoder, "a ladder") ||
        ladder_describe_input(ladder, &decoder))
        goto end;
    if (ladder->options.size && !decoder.input.raw_frame_size) {
        cli_fail("--size is for a raw source. The sizes of the encodes are --sizes");
        goto end;
    }
    runner_add_chain(&runner, &decoder, "");
    if ((status = runner_configure(&runner)))
        goto end;
    if (edits_timeline(runner.graph))
        ladder->samples = 0;
    status = runner_run(&runner);
    if (!status)
        status = cli_fail("--source-filter leaves no frame of '%s'", ladder->source);
    else if (status == RUNNER_STOPPED)
        status = 0;
end:
    runner_free(&runner);
    decoder_close(&decoder);
    return status;
}

static void choose_format(Ladder *ladder, const AVFrame *source)
{
    const int is_hdr = avfilter_fovea_is_hdr(source->color_trc);
    const int is_deep = ladder->encoder->keeps_depth && avfilter_fovea_depth(source->format) > 8;

    if (!ladder->pixel_format)
        ladder->pixel_format = is_hdr || is_deep ? "yuv420p10le" : "yuv420p";
    /* FFmpeg would convert RGB with BT.601, and leave the encode untagged. */
    if (avfilter_fovea_is_rgb(source->format))
        ladder->matrix =
            is_hdr || source->color_primaries == AVCOL_PRI_BT2020 ? "bt2020nc" : "bt709";
}

/* Settles the encoder, the format and the sizes, whose defaults depend on the source. */
static int fit_to_source(Job *job, const char *encoder, const char *sizes)
{
    Ladder *ladder = &job->ladder;
    AVFrame *first = av_frame_alloc();

    if (!first)
        return cli_fail("out of memory");
    int status = probe_source(ladder, first);

    if (status ||
        (status = choose_encoder(ladder, encoder, avfilter_fovea_is_hdr(first->color_trc))))
        goto end;
    choose_format(ladder, first);
    if (sizes)
        status = parse_sizes(job, sizes, (Size){ first->width, first->height });
    else
        choose_sizes(job, (Size){ first->width, first->height });
end:
    av_frame_free(&first);
    return status;
}

static int parse_crfs(Job *job, const char *list)
{
    const Encoder *encoder = job->ladder.encoder;

    job->crf_count = DEFAULT_CRFS;
    memcpy(job->crfs, encoder->crfs, sizeof(encoder->crfs));
    if (list && options_parse_list(
                    job->crfs, MAX_CRFS, &job->crf_count,
                    &(Option){ "crfs", .min = encoder->min_crf, .max = encoder->max_crf }, list))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < job->crf_count; i++)
        if (encoder->crf_step == 1 && job->crfs[i] != floor(job->crfs[i]))
            return cli_fail("%s takes only integer CRFs", encoder->word);
    return 0;
}

static int configure(Job *job, int argc, char **argv)
{
    Ladder *ladder = &job->ladder;
    const char *encoder = NULL, *sizes = NULL, *crfs = NULL;
    const Option options[] = {
        { "encoder", .text = &encoder },
        { "preset", .text = &ladder->preset },
        { "sizes", .text = &sizes },
        { "crfs", .text = &crfs },
        { "rungs", .integer = &job->plan.wanted, .min = 1, .max = MAX_RUNGS },
        { "floor", .number = &job->plan.floor, .max = 100 },
        { "ceiling", .number = &job->plan.ceiling, .max = 100 },
        { "target", .number = &job->target, .max = 100 },
        { "samples", .integer = &ladder->samples, .max = 1000 },
        { "sample-seconds", .number = &ladder->sample_seconds, .min = 0.1, .max = 3600 },
        { "pix-fmt", .text = &ladder->pixel_format },
        { "model", .text = &ladder->model },
        { "metrics", .text = &ladder->metrics },
        { "json", .text = &job->json },
        { "threads", .integer = &ladder->threads, .min = 1, .max = FOVEA_MAX_THREADS },
        { "source-filter", .text = &ladder->options.filter },
        { "source-stream", .text = &ladder->options.stream },
        { "size", .text = &ladder->options.size },
        { "raw-pix-fmt", .text = &ladder->options.pixel_format },
        { "frame-rate", .text = &ladder->options.frame_rate },
        { .name = NULL },
    };
    const int status = options_parse(argc, argv, options, usage);

    if (status)
        return status;
    if (argc - optind != 1)
        return cli_fail("give one source; see 'fovea ladder --help'");
    if (job->plan.floor > job->plan.ceiling)
        return cli_fail("--floor must not be above --ceiling");
    if (crfs && !isnan(job->target))
        return cli_fail("--target chooses its own CRFs, so leave out --crfs");
    if (ladder->pixel_format && av_get_pix_fmt(ladder->pixel_format) == AV_PIX_FMT_NONE)
        return cli_fail("unknown pixel format '%s'", ladder->pixel_format);
    ladder->source = argv[optind];
    if (input_check(&ladder->options, argv + optind, 1) ||
        input_need_reopen(ladder->source, "a ladder") ||
        output_check(job->json, argv + optind, 1) ||
        output_open(&job->output, job->json, FOVEA_OUTPUT_LADDER) ||
        fit_to_source(job, encoder, sizes))
        return EXIT_BAD_INPUT;
    return parse_crfs(job, crfs);
}

/* ---- The result ---- */

static int is_among(const RatePoint *points, int count, int index)
{
    while (count && points[count - 1].index != index)
        count--;
    return count > 0;
}

static void print_trial(FILE *file, const Trial *trial, const char *remark)
{
    fprintf(file, "%5dx%-5d %5g %9.0f %7.2f %7.2f%s\n", trial->size.width, trial->size.height,
            trial->crf, trial->kbps, trial->score, trial->p1, remark);
}

static void print_result(FILE *file, const Job *job, const RatePoint *hull, int hull_count)
{
    static const char head[] = "    size      crf    kbit/s    vmaf      p1\n";
    const Ladder *ladder = &job->ladder;

    fprintf(file, "%d trials of %" PRId64 " frames with %s, scored by %s\n%s", ladder->count,
            ladder->frames, ladder->encoder->name, printable(ladder->scored_model.text).text, head);
    for (int i = 0; i < ladder->count; i++)
        print_trial(file, &ladder->trials[i],
                    isnan(job->target) && is_among(hull, hull_count, i) ? "  on the hull" : "");
    fprintf(file, "\n%s\n%s", isnan(job->target) ? "The rungs" : "Nearest to the target", head);
    for (int i = 0; i < job->plan.count; i++)
        print_trial(file, job->plan.rungs[i], "");
    fputs("\n", file);
    for (int i = 0; i < job->plan.count; i++) {
        AVBPrint command;

        ladder_command(&command, ladder, job->plan.rungs[i]);
        fprintf(file, "%s\n", command.str);
        av_bprint_finalize(&command, NULL);
    }
}

/* Takes ownership of `value`. */
static json_t *pack_trial(const Trial *trial, const char *key, json_t *value)
{
    return json_pack("{s:i, s:i, s:f, s:I, s:f, s:f, s:O, s:o}", "width", trial->size.width,
                     "height", trial->size.height, "crf", trial->crf, "bit_rate",
                     (json_int_t)llround(1000 * trial->kbps), "vmaf", trial->score, "vmaf_p1",
                     trial->p1, "means", trial->means, key, value);
}

static int write_result(Job *job, const RatePoint *hull, int hull_count)
{
    const Ladder *ladder = &job->ladder;
    json_t *points = json_array(), *rungs = json_array();
    int failed = 0;

    for (int i = 0; i < ladder->count; i++)
        failed |=
            json_array_append_new(points, pack_trial(&ladder->trials[i], "on_hull",
                                                     json_boolean(is_among(hull, hull_count, i))));
    for (int i = 0; i < job->plan.count; i++) {
        AVBPrint command;

        ladder_command(&command, ladder, job->plan.rungs[i]);
        failed |= json_array_append_new(
            rungs, pack_trial(job->plan.rungs[i], "command", json_text(command.str)));
        av_bprint_finalize(&command, NULL);
    }
    json_t *root =
        json_pack("{s:i, s:s, s:o, s:o, s:s, s:o, s:I, s:o, s:o}", "fovea_ladder", LADDER_FORMAT,
                  "version", fovea_version(), "source", json_text(ladder->source), "model",
                  json_text(ladder->scored_model.text), "encoder", ladder->encoder->name, "preset",
                  json_text(ladder->preset), "frames", (json_int_t)ladder->frames, "points", points,
                  "rungs", rungs);
    const int status =
        output_json(&job->output, failed ? NULL : root, JSON_INDENT(2) | JSON_REAL_PRECISION(10));

    json_decref(root);
    return status;
}

static int report_result(Job *job)
{
    const json_t *warnings = job->ladder.warnings.notes[FOVEA_REPORT_WARNING];
    RatePoint hull[MAX_POINTS];
    const int hull_count = ladder_hull(&job->ladder, NULL, hull);
    int status = job->json ? write_result(job, hull, hull_count) : 0;

    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(stderr, "fovea: warning: %s\n", json_string_value(json_array_get(warnings, i)));
    print_result(job->json && !strcmp(job->json, "-") ? stderr : stdout, job, hull, hull_count);
    for (int i = 0; i < job->plan.count; i++) {
        const Trial *trial = job->plan.rungs[i];

        if (fabs(trial->score - job->target) > TARGET_TOLERANCE) {
            cli_fail("no CRF was found for %g at %dx%d: the nearest is %g, with %.2f", job->target,
                     trial->size.width, trial->size.height, trial->crf, trial->score);
            status = MAX(status, EXIT_GATE_FAILED);
        }
    }
    return status;
}

static int run(Job *job)
{
    Ladder *ladder = &job->ladder;

    if (!isnan(job->target)) {
        for (int i = 0; i < job->size_count; i++)
            if (ladder_find(ladder, job->sizes[i], job->target, MAX_TRIALS,
                            &job->plan.rungs[job->plan.count++]))
                return EXIT_BAD_INPUT;
        return report_result(job);
    }
    for (int i = 0; i < job->size_count; i++)
        if (ladder_try(ladder, job->sizes[i], job->crfs, job->crf_count))
            return EXIT_BAD_INPUT;
    if (ladder_find_rungs(ladder, job->sizes, job->size_count, &job->plan))
        return EXIT_BAD_INPUT;
    return report_result(job);
}

int ladder_main(int argc, char **argv)
{
    Job job = { { .samples = 6, .sample_seconds = 4 },
                .target = NAN,
                .plan = { 60, 94, .wanted = 5 } };

    ffmpeg_log_capture();
    setenv("SVT_LOG", "0", 0); /* SVT-AV1 prints without going through av_log() */
    int status = configure(&job, argc, argv);

    if (!status)
        status = run(&job);
    for (int i = 0; i < job.ladder.count; i++)
        json_decref(job.ladder.trials[i].means);
    output_discard(&job.output);
    av_free(job.ladder.input_arguments);
    encode_free_notes(&job.ladder.warnings);
    return status;
}
