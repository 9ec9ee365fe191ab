/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/options.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"

static const char usage[] =
    "Usage: fovea ladder [OPTION]... SOURCE\n"
    "\n"
    "Finds the sizes and CRFs of rungs at even steps of VMAF, by trial encodes with the settings\n"
    "of the delivery. Prints an ffmpeg command for each rung, or makes a checked HLS and DASH\n"
    "package. Lists are separated by commas, and defaults are shown in brackets.\n"
    "\n"
    "The rungs:\n"
    "  --rungs N             number of rungs [5]\n"
    "  --floor X             score of the lowest rung [60]\n"
    "  --ceiling X           score of the highest rung [94]\n"
    "  --target X            instead of a ladder, find the CRF that gives this score at each\n"
    "                        size [the source's]. The exit status is 1 if none does\n"
    "  --score NAME          SERIES or SERIES.POOL, as in vmaf.p5 or xpsnr_y [vmaf.mean]\n"
    "  --sizes LIST          heights, as in 1080,720, or WxH [the source's and up to four "
    "smaller]\n"
    "  --require-sizes LIST  sizes that must each have a rung\n"
    "  --max-bit-rate RATE   limit on each rung's average, and its rate cap, as in 4500k or 6M\n"
    "  --per-shot            give each shot its own CRF, so that none falls far below the rung\n"
    "\n"
    "The encodes:\n"
    "  --encoder NAME        x264, x265, svtav1, vp9, aom, or another of FFmpeg's [the first of\n"
    "                        these three that is built in; x265 for HDR]\n"
    "  --preset NAME         encoder preset [medium; 8 for svtav1]\n"
    "  --encoder-options L   FFmpeg options as KEY=VALUE, separated by '|', as in tune=film\n"
    "  --gop X               seconds between key frames; 0 leaves them to the encoder [2]\n"
    "  --cap-ratio X         cap each rung's rate at X times its average [a cap for each size]\n"
    "  --pix-fmt NAME        pixel format [yuv420p; yuv420p10le for HDR, and with HEVC and AV1\n"
    "                        for any source of over 8 bits]\n"
    "\n"
    "The results:\n"
    "  --package FOLDER      encode the rungs and the audio as CMAF, with master.m3u8,\n"
    "                        manifest.mpd, report.html and ladder.json\n"
    "  --json FILE           write the trials and rungs, which 'fovea bdrate' can read; - is\n"
    "                        standard output\n"
    "  --report FILE         write an HTML report\n"
    "  --log FILE            append the progress to a file\n"
    "\n"
    "The search:\n"
    "  --samples N           number of samples; 0 encodes all of the source [as many as it needs]\n"
    "  --sample-seconds X    length of each sample, rounded to whole GOPs [2]\n"
    "  --crfs LIST           try these CRFs at every size first, and none outside their range\n"
    "  --model NAME          VMAF model, or auto [vmaf_v0.6.1; for HDR, hdr_vmaf_v1.1.8_3d0h]\n"
    "  --metrics LIST        metrics whose means go into --json, as in vmaf+psnr [vmaf]\n"
    "  --cache FOLDER        where finished trials are kept [~/.cache/fovea/ladder]\n"
    "  --no-cache            neither use nor keep such trials\n"
    "  --segment K/N         make only share K of N of the next encodes, as fovea-dask does\n"
    "  --threads N           threads for each encoder and for scoring [one per core]\n"
    "  --memory MIB          for decoded frames, and again for encoders [a quarter, up to 4096]\n"
    "\n"
    "The source:\n"
    "  --deinterlace MODE    auto, 1 or 0 [auto]\n"
    "  --source-filter F     FFmpeg filter chain for the source, applied after rotation\n"
    "  --source-stream S     stream specifier for the video, as in v:1 [the main video]\n"
    "  --audio-stream S      stream specifier for the package's audio, or none [the main audio]\n"
    "  --size WxH            size of a raw source [from its name]\n"
    "  --raw-pix-fmt NAME    pixel format of a raw source [from its name, or yuv420p]\n"
    "  --frame-rate R        frame rate of a raw source or image sequence [from the name, or 25]\n";

enum {
    DEFAULT_SIZES = 5,
    MIN_SIDE = 16,
    MAX_DEFAULT_MIB = 4096
};

/* ---- Before the source is open ---- */

/* A container's limit counts as its memory. */
static int default_memory_mib(void)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    char line[32];

    if (file && fgets(line, sizeof(line), file) && av_isdigit(*line))
        bytes = MIN(bytes, strtoll(line, NULL, 10));
    if (file)
        fclose(file);
    return (int)MIN(bytes / 4 >> 20, MAX_DEFAULT_MIB);
}

/* As in ffmpeg, a plain number is in bits per second. */
static int parse_bit_rate(double *kbps, const char *text)
{
    char *unit = NULL;
    const double number = strtod(text, &unit);
    const int power = av_tolower(*unit) == 'k' ? 1 : (av_tolower(*unit) == 'm' ? 2 : 0);

    *kbps = floor(number * pow(1000, power - 1));
    if (unit[power > 0] || !(*kbps >= 10 && *kbps <= 1e6))
        return cli_fail("--max-bit-rate takes bits per second from 10k to 1000M, as in 4500k, not "
                        "'%s'",
                        text);
    return 0;
}

static int settle_score(Ladder *ladder, const char *text)
{
    if (score_parse(&ladder->score, text))
        return EXIT_BAD_INPUT;
    const int is_vmaf = ladder->score.scale == SCALE_VMAF;

    if (!is_vmaf && isnan(ladder->target) &&
        (isnan(ladder->ceiling) || (isnan(ladder->floor) && ladder->wanted_rungs > 1)))
        return cli_fail("with --score %s, give --floor and --ceiling, or --target", text);
    if (ladder->score.scale == SCALE_BELOW_1 && fmax(ladder->ceiling, ladder->target) >= 1)
        return cli_fail("%s is always below 1", ladder->score.series);
    if (isnan(ladder->ceiling))
        ladder->ceiling = 94;
    if (isnan(ladder->floor))
        ladder->floor = ladder->wanted_rungs > 1 ? 60 : 0;
    if (ladder->floor > ladder->ceiling)
        return cli_fail("--floor must not be above --ceiling");
    if (is_vmaf || av_stristr(text_format("+%s+", ladder->metrics).text,
                              text_format("+%s+", ladder->score.metric).text))
        return 0;
    ladder->metrics =
        fovea_arena_printf(&ladder->arena, "%s+%s", ladder->metrics, ladder->score.metric);
    return ladder->metrics ? 0 : cli_fail("out of memory");
}

static int check_combinations(const Ladder *ladder, const LadderOptions *o)
{
    if (o->crfs && !isnan(ladder->target))
        return cli_fail("--target chooses its own CRFs, so leave out --crfs");
    if (o->package && o->gop < 1)
        return cli_fail(
            "--package needs a --gop of at least 1 second, which is a segment's length");
    if (o->audio_stream && !o->package)
        return cli_fail("--audio-stream is for --package");
    if (o->has_no_cache && (o->cache || ladder->segments))
        return cli_fail("--no-cache cannot be used with --cache or --segment");
    if (o->json && o->report && !strcmp(o->json, "-") && !strcmp(o->report, "-"))
        return cli_fail("only one result can be written to standard output");
    if (ladder->settings.pixel_format &&
        av_get_pix_fmt(ladder->settings.pixel_format) == AV_PIX_FMT_NONE)
        return cli_fail("unknown pixel format '%s'", ladder->settings.pixel_format);
    return 0;
}

int ladder_parse_options(Ladder *ladder, LadderOptions *o, int argc, char **argv)
{
    InputOptions *source = &ladder->title.options;
    const char *score = "vmaf", *max_rate = NULL, *segment = NULL, *deinterlace = "auto";
    int memory = default_memory_mib();
    const Option options[] = {
        { "rungs", .integer = &ladder->wanted_rungs, .min = 1, .max = MAX_RUNGS },
        { "floor", .number = &ladder->floor, .max = 100 },
        { "ceiling", .number = &ladder->ceiling, .max = 100 },
        { "target", .number = &ladder->target, .max = 100 },
        { "score", .text = &score },
        { "sizes", .text = &o->sizes },
        { "require-sizes", .text = &o->required_sizes },
        { "max-bit-rate", .text = &max_rate },
        { "per-shot", .flag = &ladder->settings.is_per_shot },
        { "encoder", .text = &o->encoder },
        { "preset", .text = &o->preset },
        { "encoder-options", .text = &o->encoder_options, .separator = "|" },
        { "gop", .number = &o->gop, .max = 60 },
        { "cap-ratio", .number = &ladder->cap_ratio, .min = 1.2, .max = 100 },
        { "pix-fmt", .text = &ladder->settings.pixel_format },
        { "package", .text = &o->package },
        { "json", .text = &o->json },
        { "report", .text = &o->report },
        { "log", .text = &o->log },
        { "samples", .integer = &o->samples, .max = 1000 },
        { "sample-seconds", .number = &o->sample_seconds, .min = 0.1, .max = 3600 },
        { "crfs", .text = &o->crfs },
        { "model", .text = &ladder->model },
        { "metrics", .text = &ladder->metrics },
        { "cache", .text = &o->cache },
        { "no-cache", .flag = &o->has_no_cache },
        { "segment", .text = &segment },
        { "threads", .integer = &ladder->threads, .min = 1, .max = FOVEA_MAX_THREADS },
        { "memory", .integer = &memory, .max = 1 << 24 },
        { "deinterlace", .text = &deinterlace },
        { "source-filter", .text = &source->filter },
        { "source-stream", .text = &source->stream },
        { "audio-stream", .text = &o->audio_stream },
        { "size", .text = &source->size },
        { "raw-pix-fmt", .text = &source->pixel_format },
        { "frame-rate", .text = &source->frame_rate },
        { .name = NULL },
    };

    *o = (LadderOptions){ .gop = 2, .sample_seconds = 2, .samples = -1 };
    ladder->floor = ladder->ceiling = ladder->target = NAN;
    ladder->wanted_rungs = 5;
    ladder->metrics = "vmaf";
    const int status = options_parse(argc, argv, options, usage);

    if (status)
        return status;
    if (argc - optind != 1)
        return cli_fail("give one source; see 'fovea ladder --help'");
    if (!av_match_name(deinterlace, "auto,0,1"))
        return cli_fail("--deinterlace takes auto, 1 or 0, not '%s'", deinterlace);
    o->deinterlace = av_isdigit(*deinterlace) ? *deinterlace - '0' : -1;
    ladder->title.path = argv[optind];
    ladder->title.threads = ladder->threads;
    ladder->title.memory = ladder->memory = (int64_t)memory << 20;
    if (settle_score(ladder, score) || (max_rate && parse_bit_rate(&ladder->max_kbps, max_rate)) ||
        (segment && options_parse_segment(&ladder->segment, &ladder->segments, segment)) ||
        check_combinations(ladder, o) || input_check(source, argv + optind, 1))
        return EXIT_BAD_INPUT;
    return input_need_reopen(ladder->title.path, "a ladder");
}

/* ---- Sizes ---- */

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

static int add_size(Ladder *ladder, Size size, int is_required)
{
    int at = 0;

    while (at < ladder->size_count && !is_same_size(ladder->sizes[at], size))
        at++;
    if (at == MAX_SIZES)
        return cli_fail("a ladder can have up to %d sizes", MAX_SIZES);
    ladder->size_count += at == ladder->size_count;
    ladder->sizes[at] = size;
    ladder->is_required[at] |= is_required;
    return 0;
}

static int parse_sizes(Ladder *ladder, const char *list, Size source, int is_required)
{
    Text copy = printable(list);
    char *rest = copy.text;

    for (char *word, *end = NULL; (word = strsep(&rest, ","));) {
        const long height = strtol(word, &end, 10);
        Size size = size_with(source, (int)CLAMP(height, 0, FOVEA_MAX_SIDE));

        if ((*end && strcmp(end, "p") != 0 &&
             av_parse_video_size(&size.width, &size.height, word) < 0) ||
            MIN(size.width, size.height) < MIN_SIDE || (size.width | size.height) & 1)
            return cli_fail("--%ssizes takes heights, or WxH with even sides from %d, not '%s'",
                            is_required ? "require-" : "", MIN_SIDE, word);
        if (size.width > source.width || size.height > source.height)
            return cli_fail("the size '%s' is larger than the source, which is %dx%d", word,
                            source.width, source.height);
        if (add_size(ladder, size, is_required))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

static void add_default_sizes(Ladder *ladder, Size source)
{
    static const int heights[] = { 2160, 1440, 1080, 720, 540, 360, 240, 144 };
    const int source_height = MIN(source.width, source.height);

    add_size(ladder, size_with(source, source_height), 0);
    for (int i = 0; i < COUNT_OF(heights) && isnan(ladder->target); i++)
        if (heights[i] < 0.9 * source_height && ladder->size_count < DEFAULT_SIZES)
            add_size(ladder, size_with(source, heights[i]), 0);
}

static void sort_sizes(Ladder *ladder)
{
    Size *sizes = ladder->sizes;

    for (int i = 1; i < ladder->size_count; i++) {
        for (int j = i;
             j && sizes[j].width * sizes[j].height > sizes[j - 1].width * sizes[j - 1].height;
             j--) {
            FFSWAP(Size, sizes[j], sizes[j - 1]);
            FFSWAP(int, ladder->is_required[j], ladder->is_required[j - 1]);
        }
    }
}

static int settle_sizes(Ladder *ladder, const LadderOptions *o)
{
    const Size source = { ladder->title.first->width, ladder->title.first->height };
    int required = 0;

    if (!o->sizes)
        add_default_sizes(ladder, source);
    if ((o->sizes && parse_sizes(ladder, o->sizes, source, 0)) ||
        (o->required_sizes && parse_sizes(ladder, o->required_sizes, source, 1)))
        return EXIT_BAD_INPUT;
    if (!isnan(ladder->target))
        return 0;
    sort_sizes(ladder);
    for (int i = 0; i < ladder->size_count; i++)
        required += ladder->is_required[i];
    if (required > ladder->wanted_rungs)
        return cli_fail("%d required sizes need as many --rungs, not %d", required,
                        ladder->wanted_rungs);
    return 0;
}

/* ---- The encoder ---- */

static int settle_format(Ladder *ladder)
{
    const AVFrame *source = ladder->title.first;
    EncoderSettings *settings = &ladder->settings;
    const int is_hdr = avfilter_fovea_is_hdr(source->color_trc);
    const int is_deep = settings->profile.keeps_depth && avfilter_fovea_depth(source->format) > 8;
    /* Hardware encoders take the same samples with their chroma interleaved. */
    const enum AVPixelFormat choices[2][2] = { { AV_PIX_FMT_YUV420P, AV_PIX_FMT_NV12 },
                                               { AV_PIX_FMT_YUV420P10, AV_PIX_FMT_P010 } };
    const enum AVPixelFormat *formats = choices[is_hdr || is_deep];

    if (!settings->pixel_format)
        settings->pixel_format =
            av_get_pix_fmt_name(formats[!encoder_takes_format(settings->codec, formats[0]) &&
                                        encoder_takes_format(settings->codec, formats[1])]);
    if (!encoder_takes_format(settings->codec, av_get_pix_fmt(settings->pixel_format)))
        return cli_fail("the encoder %s does not take %s", settings->profile.word,
                        settings->pixel_format);
    /* FFmpeg would convert RGB with BT.601, and leave the encode untagged. */
    if (avfilter_fovea_is_rgb(source->format))
        ladder->matrix =
            is_hdr || source->color_primaries == AVCOL_PRI_BT2020 ? "bt2020nc" : "bt709";
    return 0;
}

static int parse_crfs(Ladder *ladder, const char *list)
{
    const EncoderProfile *profile = &ladder->settings.profile;

    if (options_parse_list(ladder->crfs, MAX_CRFS, &ladder->crf_count,
                           &(Option){ "crfs", .min = profile->crf.min, .max = profile->crf.max },
                           list))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < ladder->crf_count; i++) {
        if (profile->crf.step == 1 && ladder->crfs[i] != floor(ladder->crfs[i]))
            return cli_fail("%s takes only integer CRFs", profile->word);
        for (int j = 0; j < i; j++)
            if (ladder->crfs[j] == ladder->crfs[i])
                return cli_fail("--crfs has %g twice", ladder->crfs[i]);
    }
    return 0;
}

int ladder_fit_options(Ladder *ladder, const LadderOptions *o)
{
    const Title *title = &ladder->title;

    if (title->options.size && !title->decoder.input.raw_frame_size)
        return cli_fail("--size is for a raw source. The sizes of the encodes are --sizes");
    if (encoder_choose(&ladder->settings, o->encoder, o->preset, o->encoder_options,
                       avfilter_fovea_is_hdr(title->first->color_trc)) ||
        settle_format(ladder) || settle_sizes(ladder, o))
        return EXIT_BAD_INPUT;
    if (ladder->cap_ratio && ladder->settings.profile.cap != CAP_VBV)
        return cli_fail("--cap-ratio needs an encoder with a VBV, which %s lacks",
                        ladder->settings.profile.word);
    return o->crfs ? parse_crfs(ladder, o->crfs) : 0;
}
