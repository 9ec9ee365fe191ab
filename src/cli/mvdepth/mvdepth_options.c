/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line of `fovea mvdepth`. */
#include <float.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"
#include "cli/common/text.h"
#include "cli/mvdepth/mvdepth.h"

static const char usage[] =
    "Usage: fovea mvdepth [OPTION]... SCENE IMAGES OUT\n"
    "\n"
    "Computes a depth map for each view of SCENE, from the photographs in the folder IMAGES.\n"
    "SCENE is the folder of a COLMAP model, an AliceVision .sfm file, or nerfstudio's\n"
    "transforms.json. OUT receives the fused cloud points.ply, a workspace for colmap\n"
    "stereo_fusion, and Meshroom's maps. Views that are already solved in OUT are kept.\n"
    "Defaults are shown in brackets.\n"
    "\n"
    "  --preset NAME     fast, balanced or accurate [balanced]\n"
    "  --downscale N     make the maps N times smaller than the photographs [1]\n"
    "  --neighbours N    views to match each view against [6, 8 or 10, by preset]\n"
    "  --min-depth X     nearest depth to search [from the sparse points]\n"
    "  --max-depth X     farthest depth to search [from the sparse points]\n"
    "  --masks FOLDER    masks named like photo.jpg.png, whose black pixels get no depth\n"
    "  --matte MODEL     make the masks with this learned model, as the matte filter does\n"
    "  --tile N          side of the tiles in which a map is computed [1024]\n"
    "  --views A-B       solve only these views, counted from 0 in name order. A is one view,\n"
    "                    and A- runs to the last\n"
    "  --segment K/N     solve only part K of N, from 1, of the views\n"
    "  --backend NAME    cpu, cuda, vulkan or opencl [cpu]\n"
    "  --device N        GPU of that back end, as numbered by 'fovea doctor' [0]\n"
    "  --threads N       number of threads [one per core]\n"
    "  --profile         print the time spent in each stage\n"
    "  --quiet           print no progress\n";

static int parse_views(Job *job, const char *given)
{
    Text copy = printable(given);
    char *text = copy.text;
    const char *first = strsep(&text, "-"), *last = text ? text : first;
    if (options_parse_integer(&job->first, "views", first, 0, FOVEA_MAX_VIEWS - 1))
        return EXIT_BAD_INPUT;
    if (!*last)
        return 0;
    if (options_parse_integer(&job->end, "views", last, job->first, FOVEA_MAX_VIEWS - 1))
        return EXIT_BAD_INPUT;
    job->end++;
    return 0;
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

int mvdepth_parse_options(Job *job, int argc, char **argv)
{
    FoveaMultiviewParams *p = &job->params;
    const char *preset = "balanced", *backend = "cpu", *views = NULL, *segment = NULL;
    const Option options[] = {
        { "preset", .text = &preset },
        { "downscale", .integer = &p->downscale, .min = 1, .max = FOVEA_MAX_DOWNSCALE },
        { "neighbours", .integer = &p->neighbours, .min = 1, .max = FOVEA_MAX_NEIGHBOURS },
        { "min-depth", .number = &p->min_depth, .min = FLT_MIN, .max = FLT_MAX },
        { "max-depth", .number = &p->max_depth, .min = FLT_MIN, .max = FLT_MAX },
        { "masks", .text = &job->masks },
        { "matte", .text = &job->matte_model },
        { "tile", .integer = &p->tile, .min = FOVEA_MIN_TILE, .max = FOVEA_MAX_TILE },
        { "views", .text = &views },
        { "segment", .text = &segment },
        { "backend", .text = &backend },
        { "device", .integer = &job->device.index, .max = INT_MAX },
        { "threads", .integer = &p->threads, .min = 1, .max = FOVEA_MAX_THREADS },
        { "profile", .flag = &p->profile },
        { "quiet", .flag = &job->is_quiet },
        { .name = NULL },
    };

    *job = (Job){ .params = { FOVEA_MULTIVIEW_PARAMS_INIT },
                  .device = { FOVEA_DEVICE_INIT },
                  .workspace = "" };
    const int status = options_parse(argc, argv, options, usage);

    if (status)
        return status;
    if (job->masks && job->matte_model)
        return cli_fail("give --masks or --matte, but not both");
    if (views && segment)
        return cli_fail("give --views or --segment, but not both");
    if (parse_preset(&p->preset, preset) || parse_backend(&job->device.backend, backend) ||
        (views && parse_views(job, views)) ||
        (segment && options_parse_segment(&job->segment, &job->segments, segment)))
        return EXIT_BAD_INPUT;
    if (argc - optind != 3 || !*argv[optind + 1] || !*argv[optind + 2])
        return cli_fail("give SCENE, IMAGES and OUT; see 'fovea mvdepth --help'");
    if (job->device.index && !job->device.backend)
        return cli_fail("--device is given, but --backend is not a GPU back end");
    job->scene_path = argv[optind];
    job->images = argv[optind + 1];
    job->out = argv[optind + 2];
    return 0;
}
