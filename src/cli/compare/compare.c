/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea compare`. */
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"
#include "cli/common/path.h"
#include "cli/common/signals.h"
#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"
#include "cli/compare/encode.h"
#include "cli/compare/failures.h"
#include "cli/compare/folders.h"
#include "cli/compare/jobs.h"
#include "cli/compare/package.h"
#include "cli/compare/results.h"
#include "cli/compare/scoring.h"
#include "cli/compare/segments.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/input.h"

static const char usage[] =
    "Usage: fovea compare [OPTION]... SOURCE ENCODE...\n"
    "       fovea compare [OPTION]... SOURCE_FOLDER ENCODE_FOLDER\n"
    "\n"
    "Scores up to 64 encodes against their source, which is decoded once. The exit status is 1\n"
    "if a gate fails, and 2 after an error. Defaults are shown in brackets.\n"
    "\n"
    "An input is a file, a DASH or HLS playlist, an http(s) URL, an image sequence such as\n"
    "s%04d.png, raw video such as s_640x360.yuv, or - for standard input. Each video variant of\n"
    "a playlist counts as one encode. The videos in two folders are matched by name.\n"
    "\n"
    "  --metrics LIST      metrics separated by '+', as in vmaf+psnr+ssim [vmaf]\n"
    "  --model LIST        VMAF model names or JSON files, separated by '|'; or auto\n"
    "                      [vmaf_v0.6.1; for HDR, hdr_vmaf_v1.1.8_3d0h]\n"
    "  --gate LIST         conditions separated by '|', as in 'vmaf.mean>=80|vmaf.p1>=60'\n"
    "  --allow LIST        defects that do not fail the gate, separated by '|'; or all\n"
    "  --json FILE         write per-frame scores. With several encodes, %d in FILE becomes\n"
    "                      the encode's number, from 0. For folders, write one summary\n"
    "  --csv FILE          write a summary with one row for each encode\n"
    "  --report FILE       write an HTML report with charts and the worst scenes\n"
    "  --junit FILE        write the gate results as JUnit XML, for a CI server\n"
    "  --strict            treat a video with decoding errors as an error (exit status 2)\n"
    "  --segment K/N       score part K of N, from 1, and write it to --json for 'fovea merge'\n"
    "  --jobs N            score N segments side by side and merge them, for more decoders [1]\n"
    "  --hwaccel NAME      decode and score on a GPU: cuda or vulkan\n"
    "  --backend NAME      score on cpu, cuda, vulkan or opencl\n"
    "  --threads N         threads for scoring and at most for each decoder [one per core]\n"
    "  --sync MODE         how to pair frames: auto, time or index [auto]\n"
    "  --hold MODE         where the encode has a gap, score the frame that stays on screen:\n"
    "                      auto, 1 or 0 [auto]\n"
    "  --align MODE        auto; N to follow at most N dropped or added frames in a row; or 0\n"
    "                      to trust time stamps, sizes and tags [auto]\n"
    "  --subsample N       score one frame in N\n"
    "  --scaler NAME       scaling algorithm: bicubic, lanczos, bilinear and others [bicubic]\n"
    "  --metric-options L  METRIC.OPTION=VALUE settings, separated by '|'\n"
    "  --source-filter F   FFmpeg filter chain for the source, applied after rotation\n"
    "  --encode-filter F   FFmpeg filter chain for each encode\n"
    "  --source-stream S   stream specifier for the source, as in v:1 [the main video]\n"
    "  --encode-stream S   stream specifier for each encode [the main video]\n"
    "  --size WxH          size of raw video [from its name]\n"
    "  --raw-pix-fmt NAME  pixel format of raw video [from its name, or yuv420p]\n"
    "  --frame-rate R      frame rate of raw video and image sequences [from the name, or that\n"
    "                      of another input]\n";

/* Also replaces "auto" with NULL, since it is the default. */
static int check_settings(Comparison *c)
{
    const char **settings = c->settings;
    int number = 0;

    for (Setting i = SETTING_HOLD; i <= SETTING_ALIGN; i++)
        if (settings[i] && !strcmp(settings[i], "auto"))
            settings[i] = NULL;
    if (settings[SETTING_HOLD] && !av_match_name(settings[SETTING_HOLD], "0,1"))
        return cli_fail("--hold takes auto, 1 or 0, not '%s'", settings[SETTING_HOLD]);
    if (settings[SETTING_ALIGN] &&
        options_parse_integer(&number, "align", settings[SETTING_ALIGN], 0, FOVEA_MAX_ALIGN))
        return EXIT_BAD_INPUT;
    if (settings[SETTING_SUBSAMPLE])
        return options_parse_integer(&number, "subsample", settings[SETTING_SUBSAMPLE], 1, INT_MAX);
    return 0;
}

/* `option` is the one that asked for segments. */
static int check_can_split(const Comparison *c, const char *option)
{
    if (c->source.options.filter || c->encodes[0].video.options.filter)
        return cli_fail("%s cannot be used with --source-filter or --encode-filter, since "
                        "a filter can depend on every frame from the start",
                        option);
    for (int i = -1; i < c->count; i++) {
        const char *path = i < 0 ? c->source.path : c->encodes[i].video.path;

        if (input_kind(path) == INPUT_URL)
            return cli_fail("%s cannot take the URL '%s', since 'fovea merge' identifies "
                            "videos by their files. Download it first",
                            option, path);
        if (input_need_reopen(path, option))
            return EXIT_BAD_INPUT;
    }
    if (!comparison_can_seek(c) || c->settings[SETTING_SUBSAMPLE])
        return cli_fail("%s cannot be used with --subsample or --sync, which need "
                        "every frame from the start",
                        option);
    return 0;
}

static int check_segment(Comparison *c, const Destinations *to, const char *segment)
{
    if (options_parse_segment(&c->segment, &c->segments, segment))
        return EXIT_BAD_INPUT;
    if (!to->json || to->report || to->junit || to->csv || to->is_strict)
        return cli_fail(
            "--segment needs --json. Give --report, --junit, --csv and --strict to 'fovea merge'");
    return check_can_split(c, "--segment");
}

/* Unlike a whole comparison, a segment fails if any encode does. */
static int score_segment(Comparison *c, char **paths, int path_count, Destinations *to,
                         const char *segment)
{
    Path path;

    if (c->failure_count || check_segment(c, to, segment))
        return EXIT_BAD_INPUT;
    const int files = path_from_pattern(&path, to->json, 0) ? c->count : 1;

    if (destinations_open(to, files, FOVEA_OUTPUT_SEGMENT, paths, path_count) || comparison_run(c))
        return EXIT_BAD_INPUT;
    return segment_write(c, to->logs, files);
}

/* `paths` holds the source and then `count` encodes. */
static int compare_files(Comparison *c, char **paths, int count, Destinations *to,
                         const char *segment)
{
    Video encode = c->encodes->video;

    if (input_check(&c->source.options, paths, 1 + count))
        return EXIT_BAD_INPUT;
    c->source.path = paths[0];
    for (int i = 1; i <= count; i++) {
        encode.path = paths[i];
        if (comparison_add_package(c, &encode))
            return EXIT_BAD_INPUT;
    }
    if (segment)
        return score_segment(c, paths, 1 + count, to, segment);
    if (c->segments && (c->failure_count || check_can_split(c, "--jobs")))
        return EXIT_BAD_INPUT;
    if (destinations_open(to, c->count + c->failure_count, FOVEA_OUTPUT_LOG, paths, 1 + count))
        return EXIT_BAD_INPUT;
    if (c->segments)
        return jobs_compare(c, to);
    if (comparison_run_each(c))
        return EXIT_BAD_INPUT;
    return comparison_finish(c, to);
}

static int compare(Comparison *c, Destinations *to, int argc, char **argv)
{
    const char *segment = NULL, *encode_filter = NULL, *encode_stream = NULL;
    int jobs = 1;
    InputOptions *source = &c->source.options;
    const Option options[] = {
        { "metrics", .text = &c->settings[SETTING_METRICS], .separator = "+" },
        { "model", .text = &c->settings[SETTING_MODEL], .separator = "|" },
        { "gate", .text = &c->settings[SETTING_GATE], .separator = "|" },
        { "allow", .text = &c->settings[SETTING_ALLOW], .separator = "|" },
        { "json", .text = &to->json },
        { "csv", .text = &to->csv },
        { "report", .text = &to->report },
        { "junit", .text = &to->junit },
        { "strict", .flag = &to->is_strict },
        { "segment", .text = &segment },
        { "jobs", .integer = &jobs, .min = 1, .max = MAX_JOBS },
        { "hwaccel", .text = &c->hwaccel },
        { "backend", .text = &c->settings[SETTING_BACKEND] },
        { "threads", .integer = &c->runner.threads, .min = 1, .max = FOVEA_MAX_THREADS },
        { "sync", .text = &c->settings[SETTING_SYNC] },
        { "hold", .text = &c->settings[SETTING_HOLD] },
        { "align", .text = &c->settings[SETTING_ALIGN] },
        { "subsample", .text = &c->settings[SETTING_SUBSAMPLE] },
        { "scaler", .text = &c->settings[SETTING_SCALER] },
        { "metric-options", .text = &c->settings[SETTING_METRIC_OPTIONS], .separator = "|" },
        { "source-filter", .text = &source->filter },
        { "encode-filter", .text = &encode_filter },
        { "source-stream", .text = &source->stream },
        { "encode-stream", .text = &encode_stream },
        { "size", .text = &source->size },
        { "raw-pix-fmt", .text = &source->pixel_format },
        { "frame-rate", .text = &source->frame_rate },
        { .name = NULL },
    };
    int status = options_parse(argc, argv, options, usage);
    const int count = argc - optind - 1;

    if (status)
        return status;
    if (count < 1 || count > FOVEA_MAX_RENDITIONS)
        return cli_fail("give a source and from 1 to %d encodes; see 'fovea compare --help'",
                        FOVEA_MAX_RENDITIONS);
    if (check_settings(c))
        return EXIT_BAD_INPUT;
    if (jobs > 1 && (segment || is_folder(argv[optind])))
        return cli_fail("--jobs cannot be used with --segment, or with folders");
    c->segments = jobs > 1 ? jobs : 0;
    c->runner.label = "Scoring";
    c->encodes->video.options = *source;
    c->encodes->video.options.filter = encode_filter;
    c->encodes->video.options.stream = encode_stream;
    if (!is_folder(argv[optind]))
        return compare_files(c, argv + optind, count, to, segment);
    if (count != 1 || !is_folder(argv[optind + 1]) || segment)
        return cli_fail("a folder of sources needs exactly one folder of encodes, and cannot be "
                        "used with --segment");
    if (input_check(source, NULL, 0))
        return EXIT_BAD_INPUT;
    return compare_folders(c, argv + optind, to);
}

int compare_main(int argc, char **argv)
{
    Comparison c = { .count = 0 };
    Destinations to = { .json = NULL };

    ffmpeg_log_capture();
    cli_catch_signals();
    const int status = compare(&c, &to, argc, argv);

    destinations_close(&to);
    comparison_free(&c);
    return status;
}
