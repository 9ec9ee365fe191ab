/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <libavutil/parseutils.h>

#include "base/log.h"
#include "base/util.h"
#include "cli/bench/workload.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"
#include "cli/common/size.h"
#include "cli/common/text.h"

static const char usage[] =
    "Usage: fovea bench [OPTION]... [SOURCE ENCODE]\n"
    "\n"
    "Times every combination of the lists below on frames held in memory, and prints the median\n"
    "of three runs. Without videos it generates a clip. Lists are separated by commas, and\n"
    "defaults are shown in brackets.\n"
    "\n"
    "  --sizes LIST        WxH, 720p, 1080p, 1440p, 2160p [576x324 and those four]\n"
    "  --backends LIST     cpu; cuda, vulkan or opencl, with frames already on the GPU; or\n"
    "                      cuda+upload and so on, with frames in host memory [cpu]\n"
    "  --cpu LIST          c, avx2, avxvnni, avx512bw, avx512, neon [all, without the slowest\n"
    "                      runs of c]\n"
    "  --metrics LIST      vmaf, vmaf+neg, ladder (five renditions), vif, adm, motion, vmaf_v1,\n"
    "                      vmaf_hdr, vmaf_float, psnr, xpsnr, ssim, ms_ssim, psnr_hvs,\n"
    "                      ciede2000, cambi, ssimulacra2;\n"
    "                      letterbox, held (each picture for 12 frames) and no_skipping, which\n"
    "                      are vmaf; compare and compare_ladder (CPU time, with decoding);\n"
    "                      stereo_fast, stereo, stereo_accurate, which take the two videos as\n"
    "                      left and right views; lidar (one pose of a million points) and\n"
    "                      lidar_fit (a complete fit) [all]\n"
    "  --model NAME        time this learned model instead, with each execution provider\n"
    "  --drive FOLDER      LiDAR input: calib.txt, depth/%06d.png and velodyne/%06d.bin\n"
    "  --disparities N     disparity range of the stereo search, or 0 for automatic [128]\n"
    "  --threads LIST      thread counts [1]\n"
    "  --frames N          frames in a run; a shorter video is looped [12]\n"
    "  --depth N           bit depth: 8, 10, 12 or 16 [the source's]\n"
    "  --libvmaf PATH      also time libvmaf's vmaf program on the same frames\n"
    "  --hdr-model FILE    the file of hdr_vmaf_v1.1.8_3d0h, which that program needs for "
    "vmaf_hdr\n"
    "  --libvmaf-cuda PATH also time a CUDA build of that program, beside the cuda back end\n"
    "  --ffmpeg PATH       also time an ffmpeg that has libvmaf, beside compare\n"
    "  --ssimulacra2 PATH  also time the SSIMULACRA 2 reference tool\n"
    "  --json FILE         also write the results as JSON; - is standard output\n"
    "  --compare FILE      show the change from the results of an earlier --json\n";

static const Workload workloads[] = {
    { "vmaf", "vmaf", { "vmaf_v0.6.1" }, .series = "vmaf", .has_cuda_peer = 1 },
    { "vmaf+neg",
      "vmaf",
      { "vmaf_v0.6.1", "vmaf_v0.6.1neg" },
      .series = "vmaf_v0.6.1neg",
      .has_cuda_peer = 1 },
    { "ladder",
      "vmaf",
      { "vmaf_v0.6.1" },
      .series = "vmaf",
      .has_cuda_peer = 1,
      .is_slow_in_c = 1,
      .is_ladder = 1 },
    { "letterbox",
      "vmaf",
      { "vmaf_v0.6.1" },
      .series = "vmaf",
      .has_cuda_peer = 1,
      .clip = CLIP_LETTERBOX,
      .is_slow_in_c = 1 },
    { "held", "vmaf", { "vmaf_v0.6.1" }, .series = "vmaf", .has_cuda_peer = 1, .clip = CLIP_HELD },
    { "no_skipping",
      "vmaf",
      { "vmaf_v0.6.1" },
      .series = "vmaf",
      .disables_skipping = 1,
      .is_slow_in_c = 1 },
    { "compare", .peer = PEER_FFMPEG_LIBVMAF, .is_command = 1 },
    { "compare_ladder", .peer = PEER_FFMPEG_LIBVMAF, .is_command = 1, .is_ladder = 1 },
    { "vif", "vif", .series = "integer_vif_scale0", .feature = "vif" },
    { "adm", "adm", .series = "integer_adm2", .feature = "adm" },
    { "motion", "motion", .series = "integer_motion2", .feature = "motion" },
    { "vmaf_v1", "vmaf", { "vmaf_v1.0.16_3d0h" }, .series = "vmaf" },
    { "vmaf_hdr",
      "vmaf",
      { "hdr_vmaf_v1.1.8_3d0h" },
      .series = "vmaf",
      .peer = PEER_ZIMG_LIBVMAF,
      .clip = CLIP_HDR,
      .is_slow_in_c = 1 },
    { "vmaf_float", "vmaf", { "vmaf_float_v0.6.1" }, .series = "vmaf", .is_slow_in_c = 1 },
    { "psnr", "psnr", .series = "psnr_y", .peer = PEER_FFMPEG },
    { "xpsnr", "xpsnr", .series = "xpsnr_y", .peer = PEER_FFMPEG },
    { "ssim", "ssim", .series = "float_ssim", .feature = "float_ssim" },
    { "ms_ssim", "ms_ssim", .series = "float_ms_ssim", .feature = "float_ms_ssim",
      .is_slow_in_c = 1 },
    { "psnr_hvs", "psnr_hvs", .series = "psnr_hvs", .feature = "psnr_hvs" },
    { "ciede2000", "ciede2000", .series = "ciede2000", .feature = "ciede", .is_slow_in_c = 1 },
    { "cambi", "cambi", .series = "cambi", .feature = "cambi" },
    { "ssimulacra2", "ssimulacra2", .series = "ssimulacra2", .peer = PEER_SSIMULACRA2,
      .is_slow_in_c = 1 },
    { "stereo_fast", .is_stereo = 1, .preset = FOVEA_PRESET_FAST, .is_slow_in_c = 1 },
    { "stereo", .is_stereo = 1, .preset = FOVEA_PRESET_BALANCED, .is_slow_in_c = 1 },
    { "stereo_accurate", .is_stereo = 1, .preset = FOVEA_PRESET_ACCURATE, .is_slow_in_c = 1 },
    { "lidar", .is_lidar = 1 },
    { "lidar_fit", .is_lidar = 1, .is_fit = 1, .is_slow_in_c = 1 },
};

static const struct {
    const char *name;
    Size size;
} sizes[] = {
    { "576x324", { 576, 324 } }, { "720p", { 1280, 720 } },   { "1080p", { 1920, 1080 } },
    { "1440p", { 2560, 1440 } }, { "2160p", { 3840, 2160 } },
};

enum {
    MAX_FRAMES = 10000
};

static int parse_size(BenchOptions *options, int index, const char *word)
{
    Size *size = &options->sizes[index];

    for (int i = 0; i < COUNT_OF(sizes); i++) {
        if (!strcasecmp(word, sizes[i].name)) {
            *size = sizes[i].size;
            return 0;
        }
    }
    if (av_parse_video_size(&size->width, &size->height, word) < 0 ||
        MAX(size->width, size->height) > FOVEA_MAX_SIDE)
        return cli_fail("bad size '%s'. Give WxH up to %d a side, 720p, 1080p, 1440p or 2160p",
                        word, FOVEA_MAX_SIDE);
    return 0;
}

static int parse_level(BenchOptions *options, int index, const char *word)
{
    for (FoveaCpuLevel level = FOVEA_CPU_C; fovea_cpu_name(level); level++) {
        if (!strcasecmp(word, fovea_cpu_name(level))) {
            options->levels[index] = level;
            return 0;
        }
    }
    return cli_fail(
        "unknown CPU level '%s'. The levels are: c, avx2, avx512, neon, avx512bw, avxvnni", word);
}

static int parse_backend(BenchOptions *options, int index, const char *word)
{
    static const Place places[] = {
        { FOVEA_BACKEND_CPU, .name = "cpu" },
        { FOVEA_BACKEND_CUDA, .name = "cuda" },
        { FOVEA_BACKEND_VULKAN, .name = "vulkan" },
        { FOVEA_BACKEND_OPENCL, .name = "opencl" },
        { FOVEA_BACKEND_CUDA, .uploads = 1, .name = "cuda+upload" },
        { FOVEA_BACKEND_VULKAN, .uploads = 1, .name = "vulkan+upload" },
        { FOVEA_BACKEND_OPENCL, .uploads = 1, .name = "opencl+upload" },
    };
    NameList known = { "" };

    for (int i = 0; i < COUNT_OF(places); i++) {
        fovea_name_list_add(&known, places[i].name);
        options->backends[index] = places[i];
        if (!strcasecmp(word, places[i].name))
            return 0;
    }
    return cli_fail("unknown back end '%s'. The back ends are: %s", word, known.text);
}

static int parse_workload(BenchOptions *options, int index, const char *word)
{
    NameList known = { "" };

    for (int i = 0; i < COUNT_OF(workloads); i++) {
        fovea_name_list_add(&known, workloads[i].name);
        if (!strcasecmp(word, workloads[i].name)) {
            options->workloads[index] = &workloads[i];
            return 0;
        }
    }
    return cli_fail("unknown metric '%s'. The metrics are: %s", word, known.text);
}

static int parse_threads(BenchOptions *options, int index, const char *word)
{
    return options_parse_integer(&options->threads[index], "threads", word, 1, FOVEA_MAX_THREADS);
}

/* Leaves the default list if `text` is NULL. */
static int parse_list(BenchOptions *options, int *count, const char *text,
                      int (*parse)(BenchOptions *, int, const char *))
{
    if (!text)
        return 0;
    Text copy = text_format("%s", text);

    *count = 0;
    for (char *rest = copy.text; rest; ++*count) {
        if (*count == BENCH_MAX_LIST)
            return cli_fail("a list can have at most %d entries", BENCH_MAX_LIST);
        if (parse(options, *count, strsep(&rest, ",")))
            return EXIT_BAD_INPUT;
    }
    return 0;
}

static void set_defaults(BenchOptions *options)
{
    *options = (BenchOptions){
        .threads = { 1 }, .thread_count = 1, .backend_count = 1, .frames = 12, .disparities = 128
    };
    for (int i = 0; i < COUNT_OF(sizes); i++)
        options->sizes[options->size_count++] = sizes[i].size;
    for (int i = 0; i < COUNT_OF(workloads); i++)
        options->workloads[options->workload_count++] = &workloads[i];
    for (FoveaCpuLevel level = FOVEA_CPU_C; fovea_cpu_name(level); level++)
        options->levels[options->level_count++] = level;
}

int bench_parse_options(BenchOptions *options, int argc, char **argv)
{
    const char *size_list = NULL, *backends = NULL, *levels = NULL, *metrics = NULL,
               *threads = NULL;
    const Option table[] = {
        { "sizes", .text = &size_list },
        { "backends", .text = &backends },
        { "cpu", .text = &levels },
        { "metrics", .text = &metrics },
        { "threads", .text = &threads },
        { "frames", .integer = &options->frames, .min = 2, .max = MAX_FRAMES },
        { "depth", .integer = &options->depth, .min = FOVEA_MIN_DEPTH, .max = FOVEA_MAX_DEPTH },
        { "disparities", .integer = &options->disparities, .min = 0, .max = FOVEA_MAX_DISPARITIES },
        { "libvmaf", .text = &options->programs[PEER_LIBVMAF] },
        { "hdr-model", .text = &options->hdr_model },
        { "libvmaf-cuda", .text = &options->programs[PEER_LIBVMAF_CUDA] },
        { "ffmpeg", .text = &options->programs[PEER_FFMPEG_LIBVMAF] },
        { "ssimulacra2", .text = &options->programs[PEER_SSIMULACRA2] },
        { "model", .text = &options->model },
        { "drive", .text = &options->drive },
        { "json", .text = &options->json },
        { "compare", .text = &options->compare },
        { .name = NULL },
    };

    set_defaults(options);
    const int status = options_parse(argc, argv, table, usage);

    if (status)
        return status;
    if (options->model && (metrics || backends || (levels && strchr(levels, ','))))
        return cli_fail("--model takes no --metrics or --backends, and only one --cpu");
    if (options->model) {
        options->workload_count = 0;
        size_list = size_list ? size_list : "1080p";
    }
    if (parse_list(options, &options->size_count, size_list, parse_size) ||
        parse_list(options, &options->backend_count, backends, parse_backend) ||
        parse_list(options, &options->level_count, levels, parse_level) ||
        parse_list(options, &options->workload_count, metrics, parse_workload) ||
        parse_list(options, &options->thread_count, threads, parse_threads))
        return EXIT_BAD_INPUT;
    options->programs[PEER_ZIMG_LIBVMAF] = options->programs[PEER_LIBVMAF];
    options->levels_are_given = levels != NULL;
    if (options->depth % 2 || options->depth == 14)
        return cli_fail("--depth takes 8, 10, 12 or 16");
    if (argc - optind != 0 && argc - optind != SIDES)
        return cli_fail("give two videos, the source and its encode, or none");
    for (int side = 0; optind + side < argc; side++)
        options->files[side] = argv[optind + side];
    return 0;
}
