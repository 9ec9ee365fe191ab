/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vapoursynth/settings.h"

#include <string.h>

#include <fovea/checks.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

static const char *const clip_names[CLIPS] = { "reference", "distorted" };

/* Returns an argument's strings as one, or NULL if there are none. */
static char *join(Settings *s, const VSMap *arguments, const char *key, const char *separator)
{
    char *text = NULL;

    for (int i = 0; i < s->vs->mapNumElements(arguments, key); i++)
        text = fovea_arena_printf(&s->arena, "%s%s%s", text ? text : "", text ? separator : "",
                                  s->vs->mapGetData(arguments, key, i, NULL));
    return text;
}

static int read_options(Settings *s, const VSMap *arguments, const Log *log)
{
    /* The library refuses a list that is one too long. */
    const char **models = ARENA_NEW(&s->arena, const char *, FOVEA_MAX_MODELS + 2);
    char *names = join(s, arguments, "model", "|");

    s->params.metrics = join(s, arguments, "metrics", "+");
    s->params.metric_options = join(s, arguments, "metric_options", "|");
    if (s->arena.failed)
        return FAIL_MEMORY(log);
    s->params.models = names ? models : NULL;
    for (int i = 0; names && i <= FOVEA_MAX_MODELS; i++)
        models[i] = strsep(&names, "|");
    return FOVEA_OK;
}

static int check_clip(const Settings *s, int clip, const Log *log)
{
    const VSVideoInfo *video = s->vs->getVideoInfo(s->clips[clip]);

    if (!video->width || video->format.colorFamily == cfUndefined)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "The %s clip has a variable size or format. Make it constant with resize",
                    clip_names[clip]);
    if (video->format.sampleType != stInteger || video->format.bitsPerSample > FOVEA_MAX_DEPTH)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "The %s clip has %d-bit %s samples. Convert it to integers of 8 to 16 bits "
                    "with resize",
                    clip_names[clip], video->format.bitsPerSample,
                    video->format.sampleType == stInteger ? "integer" : "float");
    if (video->numFrames != s->frame_count)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The reference clip has %d frames, and the distorted clip has %d. Trim them to "
                    "the same frames",
                    s->frame_count, video->numFrames);
    return FOVEA_OK;
}

static void set_format(Settings *s, const Pair *first)
{
    const VSVideoInfo *video = s->vs->getVideoInfo(s->clips[REFERENCE]);
    FoveaQualityParams *params = &s->params;
    FoveaPicture pictures[CLIPS];
    const FoveaPicture *reference = &pictures[REFERENCE], *distorted = &pictures[DISTORTED];

    pair_pictures(first, s->vs, pictures);
    params->width = reference->width;
    params->height = reference->height;
    params->depth = MAX(reference->depth, distorted->depth);
    params->layout =
        reference->layout == FOVEA_LAYOUT_GRAY || distorted->layout == FOVEA_LAYOUT_GRAY
            ? FOVEA_LAYOUT_GRAY
            : FOVEA_LAYOUT_PLANAR;
    params->log2_chroma_width = reference->log2_chroma_width;
    params->log2_chroma_height = reference->log2_chroma_height;
    params->transfer = reference->color.transfer;
    params->frame_rate = video->fpsDen ? (double)video->fpsNum / (double)video->fpsDen : 0;
}

/* A key has only letters, digits and underscores, and a leading underscore is reserved. */
static int name_properties(Settings *s, const FoveaQualityInfo *info, const Log *log)
{
    s->properties = ARENA_NEW(&s->arena, const char *, info->series_count);
    for (int i = 0; i < info->series_count; i++) {
        const char *series = info->series[i];
        char *key =
            fovea_arena_printf(&s->arena, "%s%s", strspn(series, LETTERS) ? "" : "vmaf_", series);

        if (s->arena.failed)
            return FAIL_MEMORY(log);
        for (char *at = key; *(at += strspn(at, LETTERS "0123456789_"));)
            *at = '_';
        for (int other = 0; other < i; other++)
            if (!strcmp(key, s->properties[other]))
                return FAIL(log, FOVEA_ERROR_INVALID,
                            "The series '%s' and '%s' would both be the property %s",
                            info->series[other], series, key);
        s->properties[i] = key;
    }
    return FOVEA_OK;
}

static void log_diagnostics(const Settings *s, const FoveaDiagnostics *list)
{
    char text[1024] = "fovea.Score: ";
    const size_t start = strlen(text);

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(list, d));) {
        const int is_info = fovea_diagnostic_info(d->code)->severity == FOVEA_SEVERITY_INFO;

        if (fovea_diagnostic_text(d, NULL, text + start, sizeof(text) - start) == FOVEA_OK)
            s->vs->logMessage(is_info ? mtInformation : mtWarning, text, s->core);
    }
}

static int try_first_pair(Settings *s, const Pair *first, const Log *log)
{
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT };
    FoveaQualityParams params = s->params;
    FoveaQuality *quality = NULL;
    int status = FOVEA_OK;

    params.log = log->callback;
    params.log_opaque = log->opaque;
    if (fovea_diagnostics_open(&params.diagnostics, NULL) < 0)
        return FAIL_MEMORY(log);
    if ((status = fovea_quality_open(&quality, &params)) == FOVEA_OK &&
        (status = pair_push(first, s->vs, quality, frame, log)) == FOVEA_OK) {
        fovea_quality_diagnose(quality, 0, 0, params.diagnostics, 0);
        log_diagnostics(s, params.diagnostics);
        const FoveaQualityInfo *info = fovea_quality_info(quality);

        s->threads = info->threads;
        s->queue_size = info->queue_size;
        s->frames_before = info->frames_before;
        s->frames_after = info->frames_after;
        s->series_count = info->series_count;
        status = name_properties(s, info, log);
    }
    fovea_quality_close(&quality);
    fovea_diagnostics_close(&params.diagnostics);
    return status;
}

int settings_init(Settings *s, const VSMap *arguments, VSCore *core, const VSAPI *vs,
                  const Log *log)
{
    Pair first = { .number = 0 };
    char cause[1024] = "";
    VSCoreInfo core_info;

    vs->getCoreInfo(core, &core_info);
    *s = (Settings){ vs, core,
                     .params = { FOVEA_QUALITY_PARAMS_INIT, .threads = core_info.numThreads,
                                 .is_sparse = 1 } };
    for (int i = 0; i < CLIPS; i++)
        s->clips[i] = vs->mapGetNode(arguments, clip_names[i], 0, NULL);
    s->frame_count = vs->getVideoInfo(s->clips[REFERENCE])->numFrames;

    int status = read_options(s, arguments, log);

    for (int i = 0; i < CLIPS && status == FOVEA_OK; i++)
        if ((status = check_clip(s, i, log)) == FOVEA_OK &&
            !(first.frames[i] = vs->getFrame(0, s->clips[i], cause, sizeof(cause))))
            status = FAIL(log, FOVEA_ERROR_IO, "Cannot get frame 0 of the %s clip: %s",
                          clip_names[i], cause);
    if (status == FOVEA_OK) {
        set_format(s, &first);
        status = try_first_pair(s, &first, log);
    }
    pair_clear(&first, vs);
    return status;
}

void settings_free(Settings *s)
{
    for (int i = 0; i < CLIPS; i++)
        s->vs->freeNode(s->clips[i]);
    fovea_arena_free(&s->arena);
}
