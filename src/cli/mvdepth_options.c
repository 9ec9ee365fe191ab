/* The command line of `fovea mvdepth`. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/mvdepth.h"

static const char usage[] =
    "Usage: fovea mvdepth [OPTION]... SCENE IMAGES OUT\n"
    "\n"
    "Makes a depth map for each view of SCENE, which is the folder of a COLMAP model or an\n"
    "AliceVision .sfm file, from the photographs in the folder IMAGES. OUT becomes a workspace "
    "for\n"
    "colmap stereo_fusion, and gets Meshroom's maps and points.ply. Views that are done there "
    "stay.\n"
    "\n"
    "  --preset NAME     fast, balanced or accurate [balanced]\n"
    "  --downscale N     make the maps so many times smaller [1]\n"
    "  --neighbours N    views to compare each with [6, 8 or 10, by the preset]\n"
    "  --min-depth X     nearest depth to search [by the sparse points]\n"
    "  --max-depth X     farthest, likewise\n"
    "  --tile N          side of the part of a map that is swept at once [1024]\n"
    "  --views A-B       only these, from 0 in the order of their names; A, or A- to the last\n"
    "  --backend NAME    cpu, cuda, vulkan or opencl [cpu]\n"
    "  --device N        the back end's device, as 'fovea doctor' numbers them [0]\n"
    "  --threads N       [one for each core]\n"
    "  --profile         print the time spent in each stage\n"
    "  --quiet           print no progress\n";

static int parse_depth(double *depth, const char *option, const char *text)
{
    char *end = NULL;

    *depth = strtod(text, &end);
    return *end || !(*depth > 0) ? cli_fail("--%s takes a positive number, not '%s'", option, text)
                                 : 0;
}

static int parse_views(Job *job, char *text)
{
    const char *first = strsep(&text, "-"), *last = text ? text : first;
    int status = cli_parse_number(&job->first, "views", first, 0, FOVEA_MAX_VIEWS - 1);

    job->end = 0;
    if (!status && *last) {
        status = cli_parse_number(&job->end, "views", last, job->first, FOVEA_MAX_VIEWS - 1);
        job->end++;
    }
    return status;
}

static int parse_preset(FoveaPreset *preset, const char *word)
{
    static const char *const names[] = { [FOVEA_PRESET_FAST] = "fast",
                                         [FOVEA_PRESET_BALANCED] = "balanced",
                                         [FOVEA_PRESET_ACCURATE] = "accurate" };

    for (*preset = 0; (int)*preset < COUNT_OF(names); ++*preset)
        if (!strcasecmp(word, names[*preset]))
            return 0;
    return cli_fail("unknown preset '%s'. The presets are: fast, balanced, accurate", word);
}

static int parse_backend(FoveaBackend *backend, const char *word)
{
    for (*backend = 0; fovea_backend_name(*backend); ++*backend)
        if (!strcasecmp(word, fovea_backend_name(*backend)))
            return 0;
    return cli_fail("unknown back end '%s'. The back ends are: cpu, cuda, vulkan, opencl", word);
}

static int parse_option(Job *job, int option, const char *word)
{
    FoveaMultiviewParams *p = &job->params;

    switch (option) {
    case 'p':
        return parse_preset(&p->preset, optarg);
    case 's':
        return cli_parse_number(&p->downscale, "downscale", optarg, 1, FOVEA_MAX_DOWNSCALE);
    case 'n':
        return cli_parse_number(&p->neighbours, "neighbours", optarg, 1, FOVEA_MAX_NEIGHBOURS);
    case 'm':
        return parse_depth(&p->min_depth, "min-depth", optarg);
    case 'M':
        return parse_depth(&p->max_depth, "max-depth", optarg);
    case 'T':
        return cli_parse_number(&p->tile, "tile", optarg, FOVEA_MIN_TILE, FOVEA_MAX_TILE);
    case 'v':
        return parse_views(job, optarg);
    case 'b':
        return parse_backend(&job->device.backend, optarg);
    case 'd':
        return cli_parse_number(&job->device.index, "device", optarg, 0, INT_MAX);
    case 't':
        return cli_parse_number(&p->threads, "threads", optarg, 1, FOVEA_MAX_THREADS);
    case 'P':
        p->profile = 1;
        return 0;
    case 'q':
        job->is_quiet = 1;
        return 0;
    case 'h':
        job->help = 1;
        fputs(usage, stdout);
        return 0;
    case ':':
        return cli_fail("%s needs a value", word);
    default:
        return cli_fail("unknown option '%s'; see 'fovea mvdepth --help'", word);
    }
}

int mvdepth_parse_options(Job *job, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "preset", required_argument, NULL, 'p' },
        { "downscale", required_argument, NULL, 's' },
        { "neighbours", required_argument, NULL, 'n' },
        { "min-depth", required_argument, NULL, 'm' },
        { "max-depth", required_argument, NULL, 'M' },
        { "tile", required_argument, NULL, 'T' },
        { "views", required_argument, NULL, 'v' },
        { "backend", required_argument, NULL, 'b' },
        { "device", required_argument, NULL, 'd' },
        { "threads", required_argument, NULL, 't' },
        { "profile", no_argument, NULL, 'P' },
        { "quiet", no_argument, NULL, 'q' },
        { "help", no_argument, NULL, 'h' },
        { NULL, 0, NULL, 0 },
    };

    *job = (Job){ .params = { FOVEA_MULTIVIEW_PARAMS_INIT }, .device = { FOVEA_DEVICE_INIT } };
    for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
        const int status = parse_option(job, option, argv[optind - 1]);

        if (status || job->help)
            return status;
    }
    if (argc - optind != 3 || !*argv[optind + 1] || !*argv[optind + 2])
        return cli_fail("give SCENE, IMAGES and OUT; see 'fovea mvdepth --help'");
    if (job->device.index && !job->device.backend)
        return cli_fail("--device is given, but --backend does not name a GPU's");
    job->scene_path = argv[optind];
    job->images = argv[optind + 1];
    job->out = argv[optind + 2];
    return 0;
}
