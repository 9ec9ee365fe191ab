/* `fovea compare`. */
#include <getopt.h>

#include <libavutil/avstring.h>

#include "cli/comparison.h"
#include "cli/options.h"

static const char usage[] =
    "Usage: fovea compare [OPTION]... SOURCE ENCODE...\n"
    "\n"
    "Scores up to 64 encodes against their source, which is decoded once. The exit status is 1 if\n"
    "a gate fails. An input is a file, a DASH or HLS playlist, an http(s) URL, an image sequence\n"
    "such as s%04d.png, raw video such as s_640x360.yuv, or - for standard input.\n"
    "\n"
    "  --metrics LIST      joined by '+', as in vmaf+psnr+ssim [vmaf]\n"
    "  --model LIST        VMAF models, joined by '|': names or JSON files [vmaf_v0.6.1]\n"
    "  --gate LIST         conditions joined by '|', as in 'vmaf.mean>=80|vmaf.p1>=60'\n"
    "  --json FILE         each frame's scores; with several encodes, %d is the number from 0\n"
    "  --report FILE       a page of HTML, with charts and the worst scenes\n"
    "  --junit FILE        the gates, for a CI server\n"
    "  --strict            refuse a video with decoding errors, and do not only count them\n"
    "  --segment K/N       score the Kth of N parts, from 1, into --json, for 'fovea merge'\n"
    "  --hwaccel NAME      decode and score on a GPU: cuda or vulkan\n"
    "  --backend NAME      score on cpu, cuda, vulkan or opencl\n"
    "  --threads N         for the scores and for each decoder [one for each core]\n"
    "  --sync MODE         pair frames by auto, time or index [auto]\n"
    "  --hold MODE         score the frame still on screen in a gap: auto, 1 or 0 [auto]\n"
    "  --align MODE        auto; N to follow only so many lost or added frames in a row; or 0 to\n"
    "                      trust time stamps, sizes and tags [auto]\n"
    "  --subsample N       score one frame in N\n"
    "  --scaler NAME       bicubic, lanczos, bilinear and others [bicubic]\n"
    "  --metric-options L  METRIC.OPTION=VALUE, joined by '|'\n"
    "  --source-filter F   an FFmpeg filter chain for the source, applied after rotation\n"
    "  --encode-filter F   the same for each encode\n"
    "  --source-stream S   an ffmpeg stream specifier, as in v:1 [the main video]\n"
    "  --encode-stream S   the same for each encode\n"
    "  --size WxH          of raw video [from its name]\n"
    "  --raw-pix-fmt NAME  of raw video [from its name, or yuv420p]\n"
    "  --frame-rate R      of raw video and image sequences [from the name, or another input's]\n";

/* "auto" is the default, and is stored as that. */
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
        cli_parse_number(&number, "align", settings[SETTING_ALIGN], 0, FOVEA_MAX_ALIGN))
        return EXIT_BAD_INPUT;
    if (settings[SETTING_SUBSAMPLE])
        return cli_parse_number(&number, "subsample", settings[SETTING_SUBSAMPLE], 1, INT_MAX);
    return 0;
}

static int check_segment(Comparison *c, const Destinations *to, const char *segment)
{
    if (cli_parse_segment(&c->segment, &c->segments, segment))
        return EXIT_BAD_INPUT;
    if (!to->json || to->report || to->junit || to->is_strict)
        return cli_fail(
            "--segment needs --json. Give --report, --junit and --strict to 'fovea merge'");
    if (c->source.options.filter || c->encodes[0].video.options.filter)
        return cli_fail("--segment cannot go with --source-filter or --encode-filter, since a "
                        "filter can depend on every frame from the start");
    for (int i = -1; i < c->count; i++) {
        const char *path = i < 0 ? c->source.path : c->encodes[i].video.path;

        if (input_kind(path) == INPUT_URL)
            return cli_fail("--segment cannot take the URL '%s', since 'fovea merge' identifies "
                            "videos by their files. Download it first",
                            path);
        if (input_need_reopen(path, "--segment"))
            return EXIT_BAD_INPUT;
    }
    if (!comparison_can_seek(c) || c->settings[SETTING_SUBSAMPLE])
        return cli_fail("--segment cannot go with --subsample or --sync, which need "
                        "every frame from the start");
    return 0;
}

static int compare(Comparison *c, int argc, char **argv)
{
    Destinations to = { .json = NULL };
    const char *segment = NULL, *encode_filter = NULL, *encode_stream = NULL;
    InputOptions *source = &c->source.options;
    const Option options[] = {
        { "metrics", .text = &c->settings[SETTING_METRICS] },
        { "model", .text = &c->settings[SETTING_MODEL] },
        { "gate", .text = &c->settings[SETTING_GATE] },
        { "json", .text = &to.json },
        { "report", .text = &to.report },
        { "junit", .text = &to.junit },
        { "strict", .flag = &to.is_strict },
        { "segment", .text = &segment },
        { "hwaccel", .text = &c->hwaccel },
        { "backend", .text = &c->settings[SETTING_BACKEND] },
        { "threads", .whole = &c->feed.threads, .least = 1, .most = FOVEA_MAX_THREADS },
        { "sync", .text = &c->settings[SETTING_SYNC] },
        { "hold", .text = &c->settings[SETTING_HOLD] },
        { "align", .text = &c->settings[SETTING_ALIGN] },
        { "subsample", .text = &c->settings[SETTING_SUBSAMPLE] },
        { "scaler", .text = &c->settings[SETTING_SCALER] },
        { "metric-options", .text = &c->settings[SETTING_METRIC_OPTIONS] },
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
    c->source.path = argv[optind];
    for (; c->count < count; c->count++) {
        Video *encode = &c->encodes[c->count].video;

        encode->path = argv[optind + 1 + c->count];
        encode->options = *source;
        encode->options.filter = encode_filter;
        encode->options.stream = encode_stream;
    }
    if (input_check(source, argv + optind, 1 + count) ||
        (segment && check_segment(c, &to, segment)) ||
        destinations_check(&to, c, count, !segment, argv + optind, 1 + count))
        return EXIT_BAD_INPUT;
    c->feed.label = "Scoring";
    if ((status = comparison_run(c)))
        return status;
    return segment ? segment_write(c, to.json) : comparison_conclude(c, &to);
}

int compare_main(int argc, char **argv)
{
    Comparison c = { .count = 0 };

    cli_listen_to_ffmpeg();
    const int status = compare(&c, argc, argv);

    comparison_free(&c);
    return status;
}
