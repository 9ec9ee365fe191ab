/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a model, and finds it among the built-in ones or on disk. */
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <fovea/quality.h>

#include "base/file.h"
#include "base/numeric.h"
#include "image/color.h"
#include "metrics/vmaf/model.h"

/* The phone model is the default one with its transform turned on. */
static const char phone_name[] = "vmaf_v0.6.1_phone", phone_base[] = "vmaf_v0.6.1";

/*
 * Netflix made the v1 models for displays of 1080 and 2160 lines, and the hfr ones for 50 and 60
 * frames a second. Each takes the videos that are nearer to it than to the other.
 */
enum {
    MAX_HD_LONGER_SIDE = 2715,
    MAX_HD_SHORTER_SIDE = 1527,
    MIN_HIGH_FRAME_RATE = 40,
};

const char *fovea_model_choose(const char *source, const ModelVideo *video)
{
    static const char *const names[2][2][2] = {
        { { "vmaf_v1.0.16_3d0h", "vmaf_v1.0.16_1d5h_2160" },
          { "vmaf_v1.0.16_hfr_3d0h", "vmaf_v1.0.16_hfr_1d5h_2160" } },
        { { "hdr_vmaf_v1.1.8_3d0h", "hdr_vmaf_v1.1.8_1d5h_2160" },
          { "hdr_vmaf_v1.1.8_hfr_3d0h", "hdr_vmaf_v1.1.8_hfr_1d5h_2160" } },
    };
    const int is_hdr = is_hdr_transfer(video->transfer);
    const int is_uhd = MAX(video->width, video->height) > MAX_HD_LONGER_SIDE ||
                       MIN(video->width, video->height) > MAX_HD_SHORTER_SIDE;

    if (!strcasecmp(source, "default"))
        return is_hdr ? names[1][0][0] : "vmaf_v0.6.1";
    if (!strcasecmp(source, "auto"))
        return names[is_hdr][video->frame_rate >= MIN_HIGH_FRAME_RATE][is_uhd];
    return NULL;
}

static const BuiltinModel *find_embedded(const char *name)
{
    for (const BuiltinModel *m = fovea_embedded_models; m->name; m++)
        if (!strcasecmp(m->name, name))
            return m;
    return NULL;
}

const char *fovea_builtin_model(int index)
{
    int i = 0;

    for (; fovea_embedded_models[i].name; i++)
        if (i == index)
            return fovea_embedded_models[i].name;
    return i == index && find_embedded(phone_base) ? phone_name : NULL;
}

/* The file's name without its folder and ".json". */
static const char *name_of_path(const char *path, Arena *arena)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const size_t length = dot && !strcasecmp(dot, ".json") ? (size_t)(dot - name) : strlen(name);

    return fovea_arena_printf(arena, "%.*s", (int)length, name);
}

static int fail_unknown_model(const ModelReader *reader)
{
    NameList known = { "" };

    for (const MissingModel *m = fovea_missing_models; m->name; m++)
        if (!strcasecmp(m->name, reader->source))
            return FAIL(reader->log, FOVEA_ERROR_MODEL,
                        "The model %s is not in this build. Download %s, and name that file as the "
                        "model, or build Fovea again with its folder as --models-dir",
                        m->name, m->url);
    for (int i = 0; fovea_builtin_model(i); i++)
        fovea_name_list_add(&known, fovea_builtin_model(i));
    return FAIL(reader->log, FOVEA_ERROR_MODEL,
                "Unknown model '%s': there is no such file, and the built-in models are: %s",
                reader->source, known.text[0] ? known.text : "none");
}

static int load_file(Model *model, const ModelReader *reader)
{
    const FileKind kind = { "model file", MODEL_MAX_MIB, .is_text = 1, FOVEA_ERROR_MODEL };
    Arena arena = { .blocks = NULL };
    FileData file;

    if (access(reader->source, F_OK) && errno == ENOENT)
        return fail_unknown_model(reader);
    model->name = name_of_path(reader->source, reader->arena);
    if (!model->name)
        return FAIL_MEMORY(reader->log);
    int status = fovea_file_read(&file, reader->source, kind, &arena, reader->log);

    if (status == FOVEA_OK)
        status = fovea_model_parse_json(model, file.bytes, file.size, reader);
    fovea_arena_free(&arena);
    return status;
}

static int load(Model *model, const ModelReader *reader)
{
    const int is_phone = !strcasecmp(reader->source, phone_name);
    const BuiltinModel *builtin = find_embedded(is_phone ? phone_base : reader->source);

    if (!builtin)
        return load_file(model, reader);
    const int status =
        fovea_model_parse_json(model, (const char *)builtin->json, builtin->size, reader);
    if (status < 0)
        return status;
    model->name = is_phone ? phone_name : builtin->name;
    if (is_phone)
        model->members[0].transform.enabled = 1;
    return FOVEA_OK;
}

int fovea_model_load(Model *model, const char *source, Arena *arena, const Log *log)
{
    const ModelReader reader = { source, arena, log };
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    const int status = load(model, &reader);
    c_locale_leave(locale);
    return status;
}
