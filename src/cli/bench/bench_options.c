/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line of `fovea bench`. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <libavutil/parseutils.h>

#include "base/log.h"
#include "cli/bench/bench.h"

static const char usage[] =
    "Usage: fovea bench [OPTION]... [SOURCE ENCODE]\n"
    "\n"
    "Times every combination of the lists below on frames held in memory, and gives the median of\n"
    "three runs. Without two videos it makes a clip. Lists are joined by commas.\n"
    "\n"
    "  --sizes LIST        WxH, 720p, 1080p, 1440p, 2160p [576x324 and those four]\n"
    "  --backends LIST     cpu; cuda, vulkan, opencl, with frames that the device holds; or\n"
    "                      cuda+upload and so on, with frames from the host [cpu]\n"
    "  --cpu LIST          c, avx2, avx512, neon, avx512bw [all, but not the slowest cells of c]\n"
    "  --metrics LIST      vmaf, vmaf+neg, ladder (five renditions), vif, adm, motion, vmaf_v1,\n"
    "                      psnr, ssim, ms_ssim, psnr_hvs, ciede2000, cambi, ssimulacra2; and\n"
    "                      stereo_fast, stereo, stereo_accurate, for which two videos are the\n"
    "                      left view and the right; lidar, which times a pose of a million\n"
    "                      points, and lidar_fit, a whole fit [all]\n"
    "  --drive FOLDER      the LiDAR's frames: calib.txt, depth/%06d.png and velodyne/%06d.bin\n"
    "  --disparities N     of stereo's search [128]\n"
    "  --threads LIST      [1]\n"
    "  --frames N          frames in a run; a shorter video is looped [12]\n"
    "  --depth N           8, 10, 12 or 16 [the source's]\n"
    "  --libvmaf PATH      libvmaf's vmaf program, to time on the same frames\n"
    "  --libvmaf-cuda PATH the same, built with CUDA, to time beside the cuda back end\n"
    "  --ssimulacra2 PATH  SSIMULACRA 2's reference tool, likewise\n"
    "  --json FILE         also write the results as JSON; - is standard output\n"
    "  --compare FILE      show the change from an earlier --json\n";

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
    { "vif", "vif", .series = "integer_vif_scale0", .feature = "vif" },
    { "adm", "adm", .series = "integer_adm2", .feature = "adm" },
    { "motion", "motion", .series = "integer_motion2", .feature = "motion" },
    { "vmaf_v1", "vmaf", { "vmaf_v1.0.16_3d0h" }, .series = "vmaf" },
    { "psnr", "psnr", .series = "psnr_y", .peer = PEER_FFMPEG },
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

static int parse_size(BenchOptions *o, int index, const char *word)
{
    Size *size = &o->sizes[index];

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

static int parse_level(BenchOptions *o, int index, const char *word)
{
    for (FoveaCpuLevel level = FOVEA_CPU_C; fovea_cpu_name(level); level++) {
        if (!strcasecmp(word, fovea_cpu_name(level))) {
            o->levels[index] = level;
            return 0;
        }
    }
    return cli_fail("unknown CPU level '%s'. The levels are: c, avx2, avx512, neon, avx512bw",
                    word);
}

static int parse_backend(BenchOptions *o, int index, const char *word)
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
        o->backends[index] = places[i];
        if (!strcasecmp(word, places[i].name))
            return 0;
    }
    return cli_fail("unknown back end '%s'. The back ends are: %s", word, known.text);
}

static int parse_workload(BenchOptions *o, int index, const char *word)
{
    NameList known = { "" };

    for (int i = 0; i < COUNT_OF(workloads); i++) {
        fovea_name_list_add(&known, workloads[i].name);
        if (!strcasecmp(word, workloads[i].name)) {
            o->workloads[index] = &workloads[i];
            return 0;
        }
    }
    return cli_fail("unknown metric '%s'. The metrics are: %s", word, known.text);
}

static int parse_threads(BenchOptions *o, int index, const char *word)
{
    return cli_parse_number(&o->threads[index], "threads", word, 1, FOVEA_MAX_THREADS);
}

static int parse_list(BenchOptions *o, int *count, char *list,
                      int (*parse)(BenchOptions *, int, const char *))
{
    int status = 0;

    for (*count = 0; list && !status; ++*count) {
        if (*count == BENCH_MAX_LIST)
            return cli_fail("a list can have at most %d entries", BENCH_MAX_LIST);
        status = parse(o, *count, strsep(&list, ","));
    }
    return status;
}

static int parse_option(BenchOptions *o, int option, const char *word)
{
    switch (option) {
    case 's':
        return parse_list(o, &o->size_count, optarg, parse_size);
    case 'b':
        return parse_list(o, &o->backend_count, optarg, parse_backend);
    case 'L':
        o->programs[PEER_LIBVMAF_CUDA] = optarg;
        return 0;
    case 'c':
        o->levels_are_given = 1;
        return parse_list(o, &o->level_count, optarg, parse_level);
    case 'm':
        return parse_list(o, &o->workload_count, optarg, parse_workload);
    case 't':
        return parse_list(o, &o->thread_count, optarg, parse_threads);
    case 'f':
        return cli_parse_number(&o->frames, "frames", optarg, 2, MAX_FRAMES);
    case 'D':
        return cli_parse_number(&o->disparities, "disparities", optarg, 1, FOVEA_MAX_DISPARITIES);
    case 'd':
        if (cli_parse_number(&o->depth, "depth", optarg, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH))
            return EXIT_BAD_INPUT;
        return o->depth % 2 || o->depth == 14 ? cli_fail("--depth takes 8, 10, 12 or 16") : 0;
    case 'l':
    case '2':
        o->programs[option == 'l' ? PEER_LIBVMAF : PEER_SSIMULACRA2] = optarg;
        return 0;
    case 'r':
        o->drive = optarg;
        return 0;
    case 'j':
        o->json = optarg;
        return 0;
    case 'o':
        o->compare = optarg;
        return 0;
    case 'h':
        o->help = 1;
        fputs(usage, stdout);
        return 0;
    case ':':
        return cli_fail("%s needs a value", word);
    default:
        return cli_fail("unknown option '%s'; see 'fovea bench --help'", word);
    }
}

int bench_parse_options(BenchOptions *o, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "sizes", required_argument, NULL, 's' },
        { "backends", required_argument, NULL, 'b' },
        { "cpu", required_argument, NULL, 'c' },
        { "metrics", required_argument, NULL, 'm' },
        { "threads", required_argument, NULL, 't' },
        { "frames", required_argument, NULL, 'f' },
        { "depth", required_argument, NULL, 'd' },
        { "disparities", required_argument, NULL, 'D' },
        { "libvmaf", required_argument, NULL, 'l' },
        { "libvmaf-cuda", required_argument, NULL, 'L' },
        { "ssimulacra2", required_argument, NULL, '2' },
        { "drive", required_argument, NULL, 'r' },
        { "json", required_argument, NULL, 'j' },
        { "compare", required_argument, NULL, 'o' },
        { "help", no_argument, NULL, 'h' },
        { NULL, 0, NULL, 0 },
    };

    *o = (BenchOptions){
        .threads = { 1 }, .thread_count = 1, .backend_count = 1, .frames = 12, .disparities = 128
    };
    for (int i = 0; i < COUNT_OF(sizes); i++)
        o->sizes[o->size_count++] = sizes[i].size;
    for (int i = 0; i < COUNT_OF(workloads); i++)
        o->workloads[o->workload_count++] = &workloads[i];
    for (FoveaCpuLevel level = FOVEA_CPU_C; fovea_cpu_name(level); level++)
        o->levels[o->level_count++] = level;

    for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
        const int status = parse_option(o, option, argv[optind - 1]);
        if (status || o->help)
            return status;
    }
    if (argc - optind != 0 && argc - optind != SIDES)
        return cli_fail("give two videos, the source and its encode, or none");
    for (int side = 0; optind + side < argc; side++)
        o->files[side] = argv[optind + side];
    return 0;
}
