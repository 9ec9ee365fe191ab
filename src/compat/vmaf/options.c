/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/vmaf/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "image/color.h"
#include "metrics/vmaf/model.h"

static const char help[] =
    "Usage: vmaf -r REFERENCE -d DISTORTED [OPTION]...\n"
    "Scores two Y4M or raw YUV videos frame by frame. This is Fovea's stand-in for libvmaf's "
    "vmaf.\n"
    "\n"
    "  -r, --reference FILE\n"
    "  -d, --distorted FILE\n"
    "  -w, --width N               for raw YUV, which needs this and the next three\n"
    "  -h, --height N\n"
    "  -p, --pixel_format FORMAT   420, 422, 444 or 400\n"
    "  -b, --bitdepth N            8 to 16\n"
    "  -m, --model KEY=VALUE:...   version=NAME or path=FILE; and name=, enable_transform,\n"
    "                              disable_clip and FEATURE.OPTION=; repeatable\n"
    "      --feature NAME[=OPTION=VALUE:...]\n"
    "                              a further metric, such as psnr or cambi; repeatable\n"
    "      --aom_ctc VERSION       the metrics of AOM's common test conditions, v1.0 to v7.0\n"
    "      --nflx_ctc VERSION      those of Netflix's, v1.0\n"
    "  -n, --no_prediction         log the features, but no model's score\n"
    "  -o, --output FILE           the log\n"
    "      --xml, --json, --csv, --sub\n"
    "                              its format; XML by default\n"
    "      --frame_cnt N           stop after N frames\n"
    "      --frame_skip_ref N, --frame_skip_dist N\n"
    "                              leave out a video's first N frames\n"
    "      --subsample N           score every Nth frame\n"
    "      --threads N             by default, one for each core\n"
    "      --cpumask BITS          forbid AVX2 (8), AVX-512 (16), NEON (1) or all (-1)\n"
    "      --gpumask BITS          ignored\n"
    "  -q, --quiet                 show no progress\n"
    "  -v, --version\n"
    "      --help\n"
    "\n"
    "HDR models need all four tags of each video. Two PQ videos get such a model by default.\n"
    "      --color_range_ref, --color_range_dist           limited or full\n"
    "      --color_primaries_ref, --color_primaries_dist   bt709 or bt2020\n"
    "      --color_trc_ref, --color_trc_dist               bt709, smpte2084 (or pq) or hlg\n"
    "      --color_matrix_ref, --color_matrix_dist         bt709, bt2020nc or ictcp\n";

enum {
    TAG_RANGE,
    TAG_PRIMARIES,
    TAG_TRANSFER,
    TAG_MATRIX,
    TAGS
};

enum {
    RANGE_LIMITED = 1,
    RANGE_FULL,
};

/* The options that have no letter. */
enum {
    OPT_FEATURE = UCHAR_MAX + 1,
    OPT_AOM_CTC,
    OPT_NFLX_CTC,
    OPT_FRAME_COUNT,
    OPT_SUBSAMPLE,
    OPT_THREADS,
    OPT_CPU_MASK,
    OPT_GPU_MASK,
    OPT_HELP,
    OPT_SKIP,                                          /* plus the input */
    OPT_FORMAT = OPT_SKIP + INPUTS,                    /* plus the format */
    OPT_TAG = OPT_FORMAT + VMAF_OUTPUT_FORMAT_SUB + 1, /* plus TAGS * the input, plus the tag */
};

#define TAG_OPTIONS(name, tag)                                                                     \
    { "color_" name "_ref", required_argument, NULL, OPT_TAG + (tag) },                            \
    {                                                                                              \
        "color_" name "_dist", required_argument, NULL, OPT_TAG + TAGS + (tag)                     \
    }

static const struct option long_options[] = {
    { "reference", required_argument, NULL, 'r' },
    { "distorted", required_argument, NULL, 'd' },
    { "width", required_argument, NULL, 'w' },
    { "height", required_argument, NULL, 'h' },
    { "pixel_format", required_argument, NULL, 'p' },
    { "bitdepth", required_argument, NULL, 'b' },
    { "model", required_argument, NULL, 'm' },
    { "feature", required_argument, NULL, OPT_FEATURE },
    { "aom_ctc", required_argument, NULL, OPT_AOM_CTC },
    { "nflx_ctc", required_argument, NULL, OPT_NFLX_CTC },
    { "no_prediction", no_argument, NULL, 'n' },
    { "output", required_argument, NULL, 'o' },
    { "xml", no_argument, NULL, OPT_FORMAT + VMAF_OUTPUT_FORMAT_XML },
    { "json", no_argument, NULL, OPT_FORMAT + VMAF_OUTPUT_FORMAT_JSON },
    { "csv", no_argument, NULL, OPT_FORMAT + VMAF_OUTPUT_FORMAT_CSV },
    { "sub", no_argument, NULL, OPT_FORMAT + VMAF_OUTPUT_FORMAT_SUB },
    { "frame_cnt", required_argument, NULL, OPT_FRAME_COUNT },
    { "frame_skip_ref", required_argument, NULL, OPT_SKIP + INPUT_REFERENCE },
    { "frame_skip_dist", required_argument, NULL, OPT_SKIP + INPUT_DISTORTED },
    { "subsample", required_argument, NULL, OPT_SUBSAMPLE },
    { "threads", required_argument, NULL, OPT_THREADS },
    { "cpumask", required_argument, NULL, OPT_CPU_MASK },
    { "gpumask", required_argument, NULL, OPT_GPU_MASK },
    { "quiet", no_argument, NULL, 'q' },
    { "version", no_argument, NULL, 'v' },
    { "help", no_argument, NULL, OPT_HELP },
    TAG_OPTIONS("range", TAG_RANGE),
    TAG_OPTIONS("primaries", TAG_PRIMARIES),
    TAG_OPTIONS("trc", TAG_TRANSFER),
    TAG_OPTIONS("matrix", TAG_MATRIX),
    { NULL, 0, NULL, 0 },
};

/* A list of them ends with a NULL name. */
typedef struct Keyword {
    const char *name;
    int value;
} Keyword;

static const Keyword layouts[] = {
    { "420", VMAF_PIX_FMT_YUV420P },
    { "422", VMAF_PIX_FMT_YUV422P },
    { "444", VMAF_PIX_FMT_YUV444P },
    { "400", VMAF_PIX_FMT_YUV400P },
    { NULL, 0 },
};

static const Keyword tag_names[TAGS][7] = {
    [TAG_RANGE] = { { "limited", RANGE_LIMITED }, { "full", RANGE_FULL }, { "unknown", 0 } },
    [TAG_PRIMARIES] = { { "bt709", PRIMARIES_BT709 },
                        { "bt2020", PRIMARIES_BT2020 },
                        { "unknown", 0 } },
    [TAG_TRANSFER] = { { "bt709", TRANSFER_BT709 },
                       { "smpte2084", TRANSFER_PQ },
                       { "pq", TRANSFER_PQ },
                       { "arib-std-b67", TRANSFER_HLG },
                       { "hlg", TRANSFER_HLG },
                       { "unknown", 0 } },
    [TAG_MATRIX] = { { "bt709", MATRIX_BT709 },
                     { "bt2020nc", MATRIX_BT2020 },
                     { "ictcp", MATRIX_ICTCP },
                     { "unknown", 0 } },
};

static const Keyword aom_versions[] = {
    { "v1.0", 1 }, { "v2.0", 2 }, { "v3.0", 3 }, { "v4.0", 4 },
    { "v5.0", 5 }, { "v6.0", 6 }, { "v7.0", 7 }, { NULL, 0 },
};
static const Keyword netflix_versions[] = { { "v1.0", 1 }, { NULL, 0 } };

enum {
    AOM_TWO_DEPTHS = 6 /* from this version on, the videos can differ in depth */
};

/* What the common test conditions stand for, in the order of their logs. */
static const struct {
    int conditions;
    int first_version, last_version;
    int option;
    const char *argument;
} presets[] = {
    { OPT_AOM_CTC, 1, 7, 'm', "version=vmaf_v0.6.1" },
    { OPT_AOM_CTC, 1, 7, 'm', "version=vmaf_v0.6.1neg:name=vmaf_neg" },
    { OPT_AOM_CTC, 1, 7, OPT_FEATURE, "psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5" },
    { OPT_AOM_CTC, 1, 7, OPT_FEATURE, "ciede" },
    { OPT_AOM_CTC, 1, 6, OPT_FEATURE, "float_ssim=enable_db=true:clip_db=true" },
    { OPT_AOM_CTC, 7, 7, OPT_FEATURE, "float_ssim=enable_db=true:clip_db=true:scale=1" },
    { OPT_AOM_CTC, 1, 7, OPT_FEATURE, "float_ms_ssim=enable_db=true:clip_db=true" },
    { OPT_AOM_CTC, 1, 7, OPT_FEATURE, "psnr_hvs" },
    { OPT_AOM_CTC, 3, 7, OPT_FEATURE, "cambi" },
    { OPT_NFLX_CTC, 1, 1, 'm', "version=vmaf_4k_v0.6.1" },
    { OPT_NFLX_CTC, 1, 1, 'm', "version=vmaf_4k_v0.6.1neg:name=vmaf_neg" },
    { OPT_NFLX_CTC, 1, 1, OPT_FEATURE, "psnr=enable_apsnr=true" },
    { OPT_NFLX_CTC, 1, 1, OPT_FEATURE, "float_ssim=enable_db=true:clip_db=true" },
    { OPT_NFLX_CTC, 1, 1, OPT_FEATURE, "cambi" },
};

typedef struct Parser {
    Options *options;
    const Log *log;
    int option; /* the current one, whose argument is optarg */
    int tags[INPUTS][TAGS];
} Parser;

static const char *name_of(int option)
{
    const struct option *entry = long_options;

    while (entry->name && entry->val != option)
        entry++;
    return entry->name;
}

static int parse_keyword(const Parser *p, const Keyword *keywords, int *value)
{
    NameList known = { "" };

    for (; keywords->name; keywords++) {
        if (!strcmp(optarg, keywords->name)) {
            *value = keywords->value;
            return FOVEA_OK;
        }
        fovea_name_list_add(&known, keywords->name);
    }
    return FAIL(p->log, FOVEA_ERROR_INVALID, "--%s is '%s', but must be one of: %s",
                name_of(p->option), optarg, known.text);
}

/* As in libvmaf's program, 0x starts a hexadecimal number and 0 an octal one. */
static int parse_number(const Parser *p, long long min, long long max, unsigned *value)
{
    char *end = NULL;
    const long long number = strtoll(optarg, &end, 0);

    if (*end || end == optarg || number < min || number > max)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "--%s is '%s', but must be a whole number from %lld to %lld",
                    name_of(p->option), optarg, min, max);
    *value = (unsigned)number;
    return FOVEA_OK;
}

static int add_argument(const Parser *p, int option, const char *text)
{
    Options *o = p->options;
    Argument **link = option == 'm' ? &o->models : &o->features;

    while (*link)
        link = &(*link)->next;
    *link = ARENA_NEW(&o->arena, Argument, 1);
    if (!*link || !((*link)->text = fovea_arena_printf(&o->arena, "%s", text)))
        return FAIL_MEMORY(p->log);
    return FOVEA_OK;
}

static int add_preset(const Parser *p, const Keyword *versions)
{
    int version = 0, status = parse_keyword(p, versions, &version);

    p->options->allows_two_depths |= p->option == OPT_AOM_CTC && version >= AOM_TWO_DEPTHS;
    for (int i = 0; i < COUNT_OF(presets) && status == FOVEA_OK; i++)
        if (presets[i].conditions == p->option && version >= presets[i].first_version &&
            version <= presets[i].last_version)
            status = add_argument(p, presets[i].option, presets[i].argument);
    return status;
}

static int parse_option(Parser *p)
{
    Options *o = p->options;
    unsigned mask = 0;
    int status = FOVEA_OK, keyword = 0;

    switch (p->option) {
    case 'r':
    case 'd':
        o->paths[p->option == 'r' ? INPUT_REFERENCE : INPUT_DISTORTED] = optarg;
        return FOVEA_OK;
    case 'w':
        return parse_number(p, 1, FOVEA_MAX_SIDE, &o->raw.width);
    case 'h':
        return parse_number(p, 1, FOVEA_MAX_SIDE, &o->raw.height);
    case 'b':
        return parse_number(p, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH, &o->raw.depth);
    case 'p':
        status = parse_keyword(p, layouts, &keyword);
        o->raw.layout = keyword;
        return status;
    case 'm':
    case OPT_FEATURE:
        return add_argument(p, p->option, optarg);
    case OPT_AOM_CTC:
        return add_preset(p, aom_versions);
    case OPT_NFLX_CTC:
        return add_preset(p, netflix_versions);
    case 'n':
        o->has_no_prediction = 1;
        return FOVEA_OK;
    case 'o':
        o->output = optarg;
        return FOVEA_OK;
    case OPT_FRAME_COUNT:
        return parse_number(p, 0, UINT_MAX, &o->frame_limit);
    case OPT_SKIP + INPUT_REFERENCE:
    case OPT_SKIP + INPUT_DISTORTED:
        return parse_number(p, 0, UINT_MAX, &o->skipped[p->option - OPT_SKIP]);
    case OPT_SUBSAMPLE:
        return parse_number(p, 0, UINT_MAX, &o->config.n_subsample);
    case OPT_THREADS:
        return parse_number(p, 0, UINT_MAX, &o->config.n_threads);
    case OPT_CPU_MASK:
    case OPT_GPU_MASK:
        status = parse_number(p, INT_MIN, UINT_MAX, &mask);
        *(p->option == OPT_CPU_MASK ? &o->config.cpumask : &o->config.gpumask) = mask;
        return status;
    case 'q':
        o->is_quiet = 1;
        return FOVEA_OK;
    case 'v':
        fprintf(stderr, "%s\n", vmaf_version()); /* scripts look for it there */
        return FOVEA_END;
    case OPT_HELP:
        fputs(help, stdout);
        return FOVEA_END;
    case '?':
        return FOVEA_ERROR_INVALID; /* getopt has said why */
    default:
        break;
    }
    if (p->option < OPT_TAG) {
        o->format = p->option - OPT_FORMAT;
        return FOVEA_OK;
    }
    const int input = (p->option - OPT_TAG) / TAGS, tag = (p->option - OPT_TAG) % TAGS;

    return parse_keyword(p, tag_names[tag], &p->tags[input][tag]);
}

static int resolve_tags(const Parser *p, int input)
{
    const int *tags = p->tags[input];
    int given = 0, missing = 0;

    for (int t = 0; t < TAGS; t++)
        *(tags[t] ? &given : &missing) = OPT_TAG + TAGS * input + t;
    if (given && missing)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "--%s needs --%s too: give all four colour tags of a video, or none",
                    name_of(given), name_of(missing));
    p->options->colors[input] = (FoveaColor){ tags[TAG_MATRIX], tags[TAG_TRANSFER],
                                              tags[TAG_PRIMARIES], tags[TAG_RANGE] == RANGE_FULL };
    return FOVEA_OK;
}

static int complete(const Parser *p)
{
    const Options *o = p->options;
    const int raw_options = !!o->raw.width + !!o->raw.height + !!o->raw.layout + !!o->raw.depth;

    if (!o->paths[INPUT_REFERENCE] || !o->paths[INPUT_DISTORTED])
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "Name both videos, with --reference and --distorted. See vmaf --help");
    if (raw_options % 4)
        return FAIL(p->log, FOVEA_ERROR_INVALID,
                    "Raw YUV needs all of --width, --height, --pixel_format and --bitdepth");
    if (resolve_tags(p, INPUT_REFERENCE) < 0 || resolve_tags(p, INPUT_DISTORTED) < 0)
        return FOVEA_ERROR_INVALID;
    if (o->models || o->has_no_prediction)
        return FOVEA_OK;
    const int is_hdr = is_hdr_transfer(o->colors[INPUT_REFERENCE].transfer) &&
                       is_hdr_transfer(o->colors[INPUT_DISTORTED].transfer);
    char text[64];

    snprintf(text, sizeof(text), "version=%s",
             fovea_model_choose("default", &(ModelVideo){ .transfer = is_hdr ? TRANSFER_PQ : 0 }));
    return add_argument(p, 'm', text);
}

int options_parse(Options *options, int argc, char **argv, const Log *log)
{
    Parser p = { .options = options, .log = log };

    *options =
        (Options){ .format = VMAF_OUTPUT_FORMAT_XML, .config.log_level = VMAF_LOG_LEVEL_WARNING };
    while ((p.option = getopt_long(argc, argv, "r:d:w:h:p:b:m:o:nqv", long_options, NULL)) >= 0) {
        const int status = parse_option(&p);

        if (status != FOVEA_OK)
            return status;
    }
    if (optind < argc)
        return FAIL(log, FOVEA_ERROR_INVALID, "'%s' belongs to no option. See vmaf --help",
                    argv[optind]);
    return complete(&p);
}
